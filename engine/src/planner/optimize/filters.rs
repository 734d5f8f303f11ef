//! Moves each condition as near to the scans as it can go.

use std::collections::HashSet;
use std::ops::Range;

use hivelet_serde::Value;

use super::predicates::{equal_columns, implied, rejects_nulls, transferred};
use crate::plan::{Expr, Join, JoinKind, Op, Plan};
use crate::planner::fold::fold;

pub(super) fn push_down(plan: &mut Plan) {
    push(plan, Vec::new());
}

/// Makes `plan` yield only the rows that meet `conditions`, none of which is volatile.
fn push(plan: &mut Plan, mut conditions: Vec<Expr>) {
    conditions.retain(|condition| condition.value() != Some(Value::Boolean(true)));
    if conditions.iter().any(|condition| condition.value().is_some()) {
        *plan = plan.emptied();
        return;
    }
    match plan {
        Plan::Filter(input, condition) => {
            let (volatile, mut below): (Vec<_>, Vec<_>) =
                condition.clone().into_conjuncts().into_iter().partition(Expr::is_volatile);
            below.append(&mut conditions);
            push(input, below);
            *plan = std::mem::take(&mut **input).filter(volatile);
        }
        Plan::Scan(scan) => scan.filter = Expr::all(scan.filter.take().into_iter().chain(conditions.drain(..))),
        Plan::Project(input, exprs) => push(input, restated(&mut conditions, exprs)),
        Plan::Aggregate(input, aggregate) if aggregate.grouping_sets.is_empty() && !aggregate.keys.is_empty() => {
            push(input, restated(&mut conditions, &aggregate.keys));
        }
        Plan::Window(input, window) => {
            let keys: Vec<_> = window.partition_by.iter().filter_map(Expr::as_column).collect();
            let on_keys = |condition: &mut Expr| condition.columns().iter().all(|column| keys.contains(column));
            push(input, conditions.extract_if(.., on_keys).collect());
        }
        Plan::Lateral(input, _) => push(input, take_within(&mut conditions, &(0..input.width()))),
        Plan::Sort(input, sort) if sort.limit.is_none() => push(input, std::mem::take(&mut conditions)),
        Plan::Union(inputs) => {
            inputs.iter_mut().for_each(|input| push(input, conditions.clone()));
            conditions.clear();
        }
        Plan::Join(left, right, join) => push_into_join(left, right, join, &mut conditions),
        _ => plan.inputs_mut().into_iter().for_each(push_down),
    }
    plan.replace(|plan| plan.filter(conditions));
}

/// Takes the conditions that can be restated over the input of `exprs`, and restates them.
fn restated(conditions: &mut Vec<Expr>, exprs: &[Expr]) -> Vec<Expr> {
    // Writing a column out at each use could otherwise double or deepen a condition at every level of subquery.
    const MOST_GROWTH: usize = 2000;
    const MOST_HEIGHT: usize = 100;
    let movable = |condition: &mut Expr| {
        let mut inputs = Vec::new();
        condition.walk(&mut |expr| inputs.extend(expr.as_column().map(|index| exprs.get(index))));
        let Some(mut inputs) = inputs.into_iter().collect::<Option<Vec<_>>>() else { return false };
        inputs.retain(|input| !input.args.is_empty() || input.is_volatile());
        let spare_height = MOST_HEIGHT.saturating_sub(condition.height());
        inputs.iter().all(|input| !input.is_volatile() && input.height() <= spare_height)
            && inputs.iter().map(|input| input.size()).sum::<usize>() <= MOST_GROWTH
    };
    let restate = |mut condition: Expr| {
        condition.substitute(exprs);
        condition.rewrite(&mut fold);
        condition.into_conjuncts()
    };
    conditions.extract_if(.., movable).flat_map(restate).collect()
}

/// Takes the conditions that read only `columns`, and adds what the others imply for those columns.
fn take_within(conditions: &mut Vec<Expr>, columns: &Range<usize>) -> Vec<Expr> {
    let mut taken: Vec<_> =
        conditions.extract_if(.., |condition| condition.reads_only(columns) && !condition.is_volatile()).collect();
    let disjunctions = conditions.iter().filter(|condition| condition.op == Op::Or);
    add_new(&mut taken, disjunctions.filter_map(|condition| implied(condition, columns)));
    taken
}

/// Adds those of the `deduced` conditions that say something new.
fn add_new(conditions: &mut Vec<Expr>, deduced: impl IntoIterator<Item = Expr>) {
    let mut known: HashSet<_> = conditions.iter().map(Expr::fingerprint).collect();
    conditions.extend(deduced.into_iter().filter(|condition| known.insert(condition.fingerprint())));
}

/// Leaves in `above` the conditions that must wait until after the join.
fn push_into_join(left: &mut Plan, right: &mut Plan, join: &mut Join, above: &mut Vec<Expr>) {
    use JoinKind::{Anti, Full, Inner, Left, Mark, Right, Semi, Single};
    let width = left.width();
    let sides = [0..width, width..usize::MAX];
    let [needs_left, needs_right] =
        sides.each_ref().map(|side| above.iter().any(|condition| rejects_nulls(condition, side)));
    join.kind = match (join.kind, needs_left, needs_right) {
        (Left, _, true) | (Right, true, _) | (Full, true, true) => Inner,
        (Full, true, _) => Left,
        (Full, _, true) => Right,
        (kind, ..) => kind,
    };
    let mut on = join.condition.take().map_or(Vec::new(), Expr::into_conjuncts);
    if join.kind == Inner {
        take_inner_conditions(left, &mut on);
    }
    if matches!(join.kind, Inner | Semi) {
        on.append(above);
    }
    // A side that keeps its unpaired rows is filtered by WHERE, and one that does not by ON.
    let keeps_unpaired = [matches!(join.kind, Left | Single | Anti | Mark), join.kind == Right];
    let mut below = [Vec::new(), Vec::new()];
    if join.kind != Full {
        for side in (0..2).filter(|&side| keeps_unpaired[side]) {
            below[side] = take_within(above, &sides[side]);
        }
        let deduced = transferred(on.iter().chain(below.iter().flatten()), &equal_columns(&on));
        for side in (0..2).filter(|&side| !keeps_unpaired[side]) {
            below[side] = take_within(&mut on, &sides[side]);
            add_new(&mut below[side], deduced.iter().filter(|condition| condition.reads_only(&sides[side])).cloned());
        }
    }
    join.condition = Expr::all(on);
    let [for_left, for_right] = below;
    push(left, for_left);
    push(right, for_right.into_iter().map(|condition| condition.renumbered(|index| index - width)).collect());
}

/// Gathers the conditions of a chain of inner joins, so that a filter on one table can reach all that it is joined to.
fn take_inner_conditions(plan: &mut Plan, conditions: &mut Vec<Expr>) {
    if let Plan::Join(left, _, join @ Join { kind: JoinKind::Inner, .. }) = plan {
        conditions.extend(join.condition.take_if(|on| !on.is_volatile()).into_iter().flat_map(Expr::into_conjuncts));
        take_inner_conditions(left, conditions);
    }
}
