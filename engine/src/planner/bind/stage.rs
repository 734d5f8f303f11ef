//! One SELECT while it is being built.
//!
//! Its expressions are bound against an imagined row: the columns of `FROM`, and after them a *slot* for each
//! aggregate, window function and subquery. [`Stage::place`] then turns such an expression into one over the real
//! plan, and adds the operators that compute its slots when they are first needed.

use std::hash::BuildHasher;

use foldhash::HashMap;
use foldhash::fast::FixedState;
use hivelet_parser::ast;
use hivelet_serde::{DataType, Error, Result};

use super::scope::Scope;
use super::subquery::Subquery;
use super::{Binder, Rows};
use crate::plan::{Aggregate, AggregateCall, Expr, ExprSet, GroupingSet, Op, Plan, SortKey, Window, WindowCall};

pub(super) struct Stage<'b, 'a> {
    pub binder: Binder<'b, 'a>,
    pub plan: Plan,
    /// The columns of `FROM`.
    pub scope: Scope,
    pub slots: Vec<Slot>,
    /// The slots that may be shared, by a hash that equal ones have in common.
    alike: HashMap<u64, Vec<usize>>,
    /// How many of the slots are window functions.
    pub window_count: usize,
    /// Where the plan has each column of the imagined row.
    pub positions: Vec<Option<usize>>,
    /// The keys of `GROUP BY` or `DISTINCT`.
    pub keys: ExprSet,
    /// What has made those keys the plan's first columns, if anything has yet.
    pub grouped_by: Option<&'static str>,
    /// The select list's names, once it is bound.
    pub aliases: HashMap<String, Vec<Expr>>,
    pub windows: &'b [(ast::Ident, ast::Window)],
    /// The window whose function's arguments are being bound. In `sum(lag(x)) OVER w`, it is `lag`'s too.
    pub enclosing_window: Option<ast::Window>,
    /// The keys of `GROUP BY` as they are written.
    pub written_keys: &'b [ast::Expr],
}

/// A value that takes an operator to compute.
#[derive(Clone)]
pub(super) enum Slot {
    Aggregate(AggregateCall),
    GroupingId,
    Window(WindowOrder, WindowCall),
    Subquery(Box<Subquery>),
    /// An expression that must be computed once, however often it is used.
    Once(Expr),
}

impl Slot {
    fn fingerprint(&self) -> u64 {
        let exprs = match self {
            Self::Aggregate(AggregateCall { args, .. }) | Self::Window(_, WindowCall { args, .. }) => args,
            Self::Once(expr) => std::slice::from_ref(expr),
            Self::GroupingId | Self::Subquery(_) => &[],
        };
        FixedState::default().hash_one(exprs.iter().map(Expr::fingerprint).collect::<Vec<_>>())
    }
}

#[derive(Clone, PartialEq)]
pub(super) struct WindowOrder {
    pub partition_by: Vec<Expr>,
    pub order_by: Vec<SortKey>,
}

impl<'b, 'a> Stage<'b, 'a> {
    pub(super) fn new(binder: Binder<'b, 'a>, Rows { plan, scope }: Rows) -> Self {
        let positions = (0..scope.len()).map(Some).collect();
        let (slots, keys, aliases) = Default::default();
        Self {
            binder,
            plan,
            scope,
            slots,
            alike: HashMap::default(),
            window_count: 0,
            positions,
            keys,
            grouped_by: None,
            aliases,
            windows: &[],
            enclosing_window: None,
            written_keys: &[],
        }
    }

    /// The column of the imagined row for `slot`. Equal aggregates and window functions share one.
    pub(super) fn slot(&mut self, slot: Slot, data_type: DataType) -> Expr {
        let is_key = |index| self.keys.iter().any(|key| key.columns().contains(&(self.scope.len() + index)));
        let alike = self.alike.entry(slot.fingerprint()).or_default();
        let same = alike.iter().copied().find(|&index| match (&self.slots[index], &slot) {
            (Slot::Aggregate(known), Slot::Aggregate(call)) => known == call,
            (Slot::Window(known_order, known), Slot::Window(order, call)) => known_order == order && known == call,
            (Slot::GroupingId, Slot::GroupingId) => true,
            (Slot::Once(known), Slot::Once(expr)) => known == expr && is_key(index),
            _ => false,
        });
        let index = same.unwrap_or_else(|| {
            alike.push(self.slots.len());
            self.window_count += usize::from(matches!(slot, Slot::Window(..)));
            self.slots.push(slot);
            self.positions.push(None);
            self.slots.len() - 1
        });
        Expr::column(self.scope.len() + index, data_type)
    }

    /// An expression for the value of `expr` that is safe to copy: not random, and too small to blow up.
    pub(super) fn reusable(&mut self, expr: Expr) -> Expr {
        const LARGEST_COPY: usize = 64;
        if !expr.is_volatile() && expr.size() <= LARGEST_COPY {
            return expr;
        }
        let data_type = expr.data_type.clone();
        self.slot(Slot::Once(expr), data_type)
    }

    /// The slot that `expr` stands for, if it is one.
    pub(super) fn slot_of(&self, expr: &Expr) -> Option<&Slot> {
        self.slots.get(expr.as_column()?.checked_sub(self.scope.len())?)
    }

    /// `expr` over the plan's columns.
    pub(super) fn place(&mut self, expr: &Expr) -> Result<Expr> {
        let key = self.grouped_by.and_then(|_| self.keys.position(expr));
        let position = match (&expr.op, key) {
            (Op::Constant(_), _) => return Ok(expr.clone()),
            (_, Some(key)) => key,
            (&Op::Column(index), None) => match self.positions[index] {
                Some(position) => position,
                None => self.compute(index)?,
            },
            (op, None) => {
                return Ok(Expr {
                    op: op.clone(),
                    args: self.place_all(&expr.args)?,
                    data_type: expr.data_type.clone(),
                });
            }
        };
        Ok(Expr::column(position, expr.data_type.clone()))
    }

    pub(super) fn place_all(&mut self, exprs: &[Expr]) -> Result<Vec<Expr>> {
        exprs.iter().map(|expr| self.place(expr)).collect()
    }

    pub(super) fn place_order(&mut self, keys: &[SortKey]) -> Result<Vec<SortKey>> {
        keys.iter().map(|key| Ok(SortKey { expr: self.place(&key.expr)?, ..*key })).collect()
    }

    /// Adds what computes column `index` of the imagined row, and gives its position in the plan.
    pub(super) fn compute(&mut self, index: usize) -> Result<usize> {
        self.plan.check_height()?;
        let slot = index.checked_sub(self.scope.len()).map(|slot| self.slots[slot].clone());
        let value = match (slot, self.grouped_by) {
            (Some(Slot::Once(expr)), _) => self.place(&expr)?,
            (Some(Slot::Subquery(subquery)), _) => self.join_subquery(*subquery)?,
            (Some(Slot::Window(order, call)), None | Some("GROUP BY")) => {
                self.place_all(&call.args)?;
                return self.add_window(&order, index);
            }
            (None, Some("GROUP BY")) => {
                let name = &self.scope[index].field.name;
                return Err(Error::invalid(format!("column {name} must be in GROUP BY or inside an aggregate")));
            }
            (Some(Slot::GroupingId), _) => {
                return Err(Error::invalid("GROUPING__ID and grouping() need ROLLUP, CUBE or GROUPING SETS"));
            }
            _ => return Err(Error::invalid("with SELECT DISTINCT, only selected values can be sorted by")),
        };
        let position = value.as_column().unwrap_or_else(|| {
            self.plan.replace(|plan| plan.extend([value]));
            self.plan.width() - 1
        });
        self.positions[index] = Some(position);
        Ok(position)
    }

    /// Computes every window function over `order`, and gives the position of the one in column `wanted`.
    fn add_window(&mut self, order: &WindowOrder, wanted: usize) -> Result<usize> {
        let (partition_by, order_by) = (self.place_all(&order.partition_by)?, self.place_order(&order.order_by)?);
        let (mut columns, mut calls) = (Vec::new(), Vec::new());
        for column in self.scope.len()..self.positions.len() {
            if let Slot::Window(over, call) = &self.slots[column - self.scope.len()]
                && over == order
                && self.positions[column].is_none()
                && (column == wanted || !call.args.iter().any(|arg| self.awaits_window(arg)))
            {
                let call = call.clone();
                calls.push(WindowCall { args: self.place_all(&call.args)?, ..call });
                columns.push(column);
            }
        }
        let width = self.plan.width();
        for (&column, position) in columns.iter().zip(width..) {
            self.positions[column] = Some(position);
        }
        self.plan.replace(|plan| Plan::Window(Box::new(plan), Window { partition_by, order_by, calls }));
        Ok(width + columns.partition_point(|&column| column < wanted))
    }

    /// Whether `expr` needs a window function that is not computed yet.
    fn awaits_window(&self, expr: &Expr) -> bool {
        expr.contains(&|part| match (self.slot_of(part), part.as_column().and_then(|index| self.positions[index])) {
            (Some(Slot::Window(..)), None) => true,
            (Some(Slot::Once(value)), None) => self.awaits_window(value),
            _ => false,
        })
    }

    /// Groups by `self.keys` and computes every aggregate. Afterwards nothing else of the input is in reach.
    pub(super) fn group(&mut self, grouping_sets: Vec<GroupingSet>) -> Result<()> {
        let keys = self.place_all(&self.keys.clone())?;
        let first_call = keys.len() + usize::from(!grouping_sets.is_empty());
        let mut positions = vec![None; self.positions.len()];
        let mut calls = Vec::new();
        for (slot, position) in self.slots.clone().into_iter().zip(&mut positions[self.scope.len()..]) {
            match slot {
                Slot::Aggregate(call) => {
                    *position = Some(first_call + calls.len());
                    calls.push(AggregateCall { args: self.place_all(&call.args)?, ..call });
                }
                Slot::GroupingId if !grouping_sets.is_empty() => *position = Some(keys.len()),
                _ => {}
            }
        }
        self.plan.replace(|plan| Plan::Aggregate(Box::new(plan), Aggregate { keys, grouping_sets, calls }));
        (self.positions, self.grouped_by) = (positions, Some("GROUP BY"));
        Ok(())
    }

    /// Keeps one row for each value of `keys`. Afterwards nothing else is in reach.
    pub(super) fn distinct(&mut self, keys: Vec<Expr>) -> Result<()> {
        let placed = self.place_all(&keys)?;
        self.plan.replace(|plan| plan.distinct(placed));
        self.positions.fill(None);
        (self.keys, self.grouped_by) = (keys.into(), Some("DISTINCT"));
        Ok(())
    }
}
