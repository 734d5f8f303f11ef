//! `GROUP BY`, its grouping sets, and `grouping()`.

use hivelet_parser::Span;
use hivelet_parser::ast::{self, ExprKind, Grouping, Literal};
use hivelet_serde::{DataType, Error, Result};

use super::expr::Clause;
use super::stage::{Slot, Stage};
use crate::plan::{Expr, GroupingSet};

/// `GROUPING__ID` has a bit for each key.
const MAX_KEYS: usize = 31;
const MAX_CUBE_KEYS: usize = 12;

const GROUP_BY: Clause = Clause::Row("GROUP BY");

impl Stage<'_, '_> {
    /// Binds the keys, and gives the grouping sets if there are any.
    pub(super) fn bind_group_by(&mut self, select: &ast::Select, span: Span) -> Result<Vec<GroupingSet>> {
        let written = select.group_by.iter().map(|key| self.add_key(key, select)).collect::<Result<Vec<_>>>()?;
        let too_many = |most| format!("at most {most} keys may be grouped in this way");
        let sets: Vec<Vec<usize>> = match &select.grouping {
            None => return Ok(Vec::new()),
            Some(Grouping::Cube) if written.len() > MAX_CUBE_KEYS => {
                return Err(self.binder.limit(span, too_many(MAX_CUBE_KEYS)));
            }
            Some(Grouping::Cube) => {
                let subset = |mask: u32| {
                    (0..).zip(&written).filter(|(bit, _)| mask >> bit & 1 == 0).map(|(_, &key)| key).collect()
                };
                (0..1 << written.len()).map(subset).collect()
            }
            Some(Grouping::Rollup) => {
                (0..=written.len().min(MAX_KEYS)).rev().map(|len| written[..len].to_vec()).collect()
            }
            Some(Grouping::Sets(sets)) if sets.len() > 1 << MAX_CUBE_KEYS => {
                return Err(self
                    .binder
                    .limit(span, format!("there may be at most {} grouping sets", 1 << MAX_CUBE_KEYS)));
            }
            Some(Grouping::Sets(sets)) => {
                let set = |set: &Vec<_>| set.iter().map(|key| self.set_key(key, select)).collect();
                sets.iter().map(set).collect::<Result<_>>()?
            }
        };
        if self.keys.len().max(written.len()) > MAX_KEYS {
            return Err(self.binder.limit(span, too_many(MAX_KEYS)));
        }
        let count = self.keys.len();
        let numbered = |set: Vec<usize>| GroupingSet {
            keys: (0..count).filter(|key| set.contains(key)).collect(),
            id: (0..count).fold(0, |id, key| id << 1 | i32::from(!set.contains(&key))),
        };
        Ok(sets.into_iter().map(numbered).collect())
    }

    /// The position of `key` among the keys, which gain it if it is new.
    fn add_key(&mut self, key: &ast::Expr, select: &ast::Select) -> Result<usize> {
        let planner = self.binder.planner;
        let bound = match key.kind {
            ExprKind::Literal(Literal::Int(position))
                if planner.flag("hive.groupby.position.alias", false)
                    || planner.flag("hive.groupby.orderby.position.alias", false) =>
            {
                let item = self.binder.at(key.span, nth(&select.items, position))?;
                self.bind(&item.expr, GROUP_BY)?
            }
            _ => self.bind(key, GROUP_BY)?,
        };
        Ok(self.keys.insert(&bound))
    }

    /// With no keys before `GROUPING SETS`, the sets themselves say what the keys are.
    fn set_key(&mut self, key: &ast::Expr, select: &ast::Select) -> Result<usize> {
        let known = self.keys.len();
        match self.add_key(key, select)? {
            position if position < known || select.group_by.is_empty() => Ok(position),
            _ => Err(self.binder.error(key.span, "a grouping set may hold only the keys of GROUP BY")),
        }
    }

    /// `grouping(keys)`: a bit for each of `keys`, set if the row's grouping set lacks it.
    pub(super) fn grouping(&mut self, keys: &[Expr]) -> Result<Expr> {
        let (binder, id) = (self.binder, self.slot(Slot::GroupingId, DataType::Int));
        let by = |name, left, right: usize| binder.call(name, vec![left, Expr::literal(right as i32, DataType::Int)]);
        let mut bits = None;
        for key in keys.iter().take(MAX_KEYS) {
            let from_last = self.keys.iter().rev().position(|known| known == key);
            let from_last = from_last.ok_or_else(|| Error::invalid("grouping() takes only the keys of GROUP BY"))?;
            let bit = by("&", by("shiftright", id.clone(), from_last)?, 1)?;
            bits = Some(match bits {
                Some(higher) => binder.call("+", vec![by("*", higher, 2)?, bit])?,
                None => bit,
            });
        }
        Ok(bits.unwrap_or(id))
    }
}

/// The item of a select list that a number in `GROUP BY` or `ORDER BY` stands for.
pub(super) fn nth<T>(items: &[T], position: i32) -> Result<&T> {
    let item = usize::try_from(position - 1).ok().and_then(|index| items.get(index));
    item.ok_or_else(|| Error::invalid(format!("there is no column {position}: the select list has {}", items.len())))
}
