//! Drops the columns, struct fields and calls that nothing uses.

use std::collections::{BTreeMap, BTreeSet};

use hivelet_serde::Block;

use crate::plan::{Expr, JoinKind, Op, Plan, ScanField};

/// The columns that are used, each with the paths of its used fields. The empty path is the whole value.
#[derive(Clone, Default)]
struct Used(BTreeMap<usize, BTreeSet<Vec<usize>>>);

impl Used {
    fn all(width: usize) -> Self {
        Self((0..width).map(|column| (column, BTreeSet::from([Vec::new()]))).collect())
    }

    /// Notes that the field at `path` of `expr` is used.
    fn add(&mut self, expr: &Expr, path: &[usize]) {
        match expr.op {
            Op::Column(column) => _ = self.0.entry(column).or_default().insert(path.to_vec()),
            Op::Field(field) => self.add(&expr.args[0], &[&[field], path].concat()),
            _ => expr.args.iter().for_each(|arg| self.add(arg, &[])),
        }
    }

    /// Takes the columns from `first` on, numbered from 0.
    fn split_off(&mut self, first: usize) -> Self {
        Self(self.0.split_off(&first).into_iter().map(|(column, paths)| (column - first, paths)).collect())
    }

    fn columns(&self) -> Vec<usize> {
        self.0.keys().copied().collect()
    }

    /// Keeps the `items` that are used.
    fn retain<T>(&self, items: &mut Vec<T>) {
        let mut column = 0..;
        items.retain(|_| column.next().is_some_and(|column| self.0.contains_key(&column)));
    }
}

pub(super) fn prune(plan: &mut Plan) {
    narrow(plan, Used::all(plan.width()));
}

/// Makes `plan` yield at least the `used` columns, and gives the former positions of those that it now yields.
fn narrow(plan: &mut Plan, mut used: Used) -> Vec<usize> {
    match plan {
        Plan::Scan(scan) => {
            scan.filter.iter().for_each(|filter| used.add(filter, &[]));
            used.retain(&mut scan.columns);
            for (column, used) in scan.columns.iter_mut().zip(used.0.values()) {
                if let ScanField::Data { paths, .. } = &mut column.source {
                    *paths = used.iter().cloned().collect();
                    paths.dedup_by(|path, earlier| path.starts_with(earlier));
                    paths.retain(|path| !path.is_empty());
                }
            }
            let kept = used.columns();
            renumber(&mut scan.filter, &kept);
            kept
        }
        Plan::Values(block) => {
            let mut columns = block.columns().to_vec();
            used.retain(&mut columns);
            *block = Block::new(columns, block.len());
            used.columns()
        }
        Plan::Project(input, exprs) => {
            used.retain(exprs);
            let mut below = Used::default();
            for (expr, paths) in exprs.iter().zip(used.0.values()) {
                paths.iter().for_each(|path| below.add(expr, path));
            }
            renumber(exprs, &narrow(input, below));
            used.columns()
        }
        Plan::Aggregate(_, aggregate) => {
            let keys = aggregate.key_width();
            let calls = used.split_off(keys);
            calls.retain(&mut aggregate.calls);
            narrow_input(plan, Used::default());
            followed_by((0..keys).collect(), keys, calls.columns())
        }
        Plan::Window(input, window) => {
            let width = input.width();
            let calls = used.split_off(width);
            calls.retain(&mut window.calls);
            if window.calls.is_empty() {
                *plan = std::mem::take(&mut **input);
                return narrow(plan, used);
            }
            followed_by(narrow_input(plan, used), width, calls.columns())
        }
        Plan::Lateral(input, lateral) => {
            let (width, generated) = (input.width(), lateral.types.len());
            used.split_off(width);
            followed_by(narrow_input(plan, used), width, 0..generated)
        }
        Plan::Join(left, right, join) => {
            let width = left.width();
            if join.kind == JoinKind::Mark {
                used.split_off(width);
            }
            join.condition.iter().for_each(|condition| used.add(condition, &[]));
            let mut used_right = used.split_off(width);
            for key in &join.keys {
                used.add(&key.left, &[]);
                used_right.add(&key.right, &[]);
            }
            let (kept_left, kept_right) = (narrow(left, used), narrow(right, used_right));
            renumber(join.keys.iter_mut().map(|key| &mut key.left), &kept_left);
            renumber(join.keys.iter_mut().map(|key| &mut key.right), &kept_right);
            let kept = followed_by(kept_left.clone(), width, kept_right);
            renumber(&mut join.condition, &kept);
            match join.kind {
                JoinKind::Semi | JoinKind::Anti => kept_left,
                JoinKind::Mark => followed_by(kept_left, width, [0]),
                _ => kept,
            }
        }
        Plan::Union(inputs) => {
            for input in inputs {
                let kept = narrow(input, used.clone());
                input.replace(|input| input.pick(used.0.keys().map(|&column| position(&kept, column))));
            }
            used.columns()
        }
        Plan::Shared(_) => {
            plan.replace(|shared| shared.pick(used.columns()));
            used.columns()
        }
        Plan::Transform(input, transform) => {
            prune(input);
            (0..transform.output.len()).collect()
        }
        Plan::Filter(..) | Plan::Sort(..) | Plan::Limit(..) => narrow_input(plan, used),
    }
}

/// Narrows the one input of `plan` to the `used` columns and those of its own expressions.
fn narrow_input(plan: &mut Plan, mut used: Used) -> Vec<usize> {
    plan.exprs().into_iter().for_each(|expr| used.add(expr, &[]));
    let kept = narrow(plan.inputs_mut()[0], used);
    renumber(plan.exprs_mut(), &kept);
    kept
}

fn followed_by(mut kept: Vec<usize>, first: usize, more: impl IntoIterator<Item = usize>) -> Vec<usize> {
    kept.extend(more.into_iter().map(|column| first + column));
    kept
}

fn position(kept: &[usize], column: usize) -> usize {
    kept.partition_point(|&earlier| earlier < column)
}

fn renumber<'e>(exprs: impl IntoIterator<Item = &'e mut Expr>, kept: &[usize]) {
    exprs.into_iter().for_each(|expr| expr.renumber(&|column| position(kept, column)));
}
