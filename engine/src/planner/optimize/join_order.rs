//! Chooses the order of inner joins, and where semi joins stand among them.

use std::ops::Range;

use super::estimate::{Estimate, estimate, is_equality, selectivity};
use super::predicates::{equal_columns, equated_columns};
use crate::plan::{Expr, Join, JoinKind, Plan};

fn is_movable(join: &Join) -> bool {
    join.kind == JoinKind::Inner && join.keys.is_empty() && !join.condition.iter().any(Expr::is_volatile)
}

/// Applies `key IN (a few rows)` to the table that has the key, before that table is joined to others.
pub(super) fn sink_semi_joins(plan: &mut Plan) {
    plan.rewrite(&mut |plan| {
        let Plan::Join(left, right, join @ Join { kind: JoinKind::Semi, .. }) = plan else { return };
        let width = left.width();
        let mut used: Vec<_> =
            join.keys.iter().map(|key| &key.left).chain(&join.condition).flat_map(Expr::columns).collect();
        used.retain(|&column| column < width);
        let (table, columns) = smallest_with(left, 0..width, &used);
        let volatile = join.keys.iter().map(|key| &key.left).chain(&join.condition).any(Expr::is_volatile);
        if columns.len() == width || volatile || estimate(right).rows >= estimate(table).rows {
            return;
        }
        let moved = |index: usize| if index < width { index - columns.start } else { index - width + columns.len() };
        join.keys.iter_mut().map(|key| &mut key.left).chain(&mut join.condition).for_each(|expr| expr.renumber(&moved));
        table.replace(|table| Plan::Join(Box::new(table), std::mem::take(right), join.clone()));
        *plan = std::mem::take(&mut **left);
    });
}

/// The lowest input of a tree of inner joins that has all the `used` columns, and which of the tree's `columns` it has.
fn smallest_with<'p>(plan: &'p mut Plan, columns: Range<usize>, used: &[usize]) -> (&'p mut Plan, Range<usize>) {
    let side = match &*plan {
        Plan::Join(left, _, join) if is_movable(join) => {
            let middle = columns.start + left.width();
            let sides = [columns.start..middle, middle..columns.end];
            sides.into_iter().enumerate().find(|(_, side)| used.iter().all(|column| side.contains(column)))
        }
        _ => None,
    };
    match side {
        Some((input, side)) => smallest_with(plan.inputs_mut().swap_remove(input), side, used),
        None => (plan, columns),
    }
}

/// Some of the tables, joined.
struct Part {
    plan: Plan,
    /// For each of its columns, the position that it had before the joins were reordered.
    columns: Vec<usize>,
    estimate: Estimate,
}

/// Columns that must all be equal.
struct Class {
    columns: Vec<usize>,
    /// One of the equalities, as a pattern for others.
    equality: Expr,
    /// About how many values they have: no more than the smallest of their tables has rows.
    values: f64,
}

/// Joins, again and again, the two parts that give the fewest rows. Parts with no equality between them come last.
pub(super) fn reorder(plan: &mut Plan) {
    if !matches!(plan, Plan::Join(_, _, join) if is_movable(join)) {
        return plan.inputs_mut().into_iter().for_each(reorder);
    }
    let (mut parts, mut conditions) = (Vec::new(), Vec::new());
    let width = flatten(std::mem::take(plan), 0, &mut parts, &mut conditions);
    let mut owners: Vec<_> =
        parts.iter().enumerate().flat_map(|(index, part)| vec![index; part.columns.len()]).collect();
    let mut classes = Vec::new();
    for columns in equal_columns(&conditions) {
        // Two columns of one table in a class would need a filter of their own, so its equalities stay as written.
        if columns.windows(2).all(|pair| owners[pair[0]] != owners[pair[1]]) {
            let within =
                |condition: &mut Expr| equated_columns(condition).is_some_and(|[left, _]| columns.contains(&left));
            let equality = conditions.extract_if(.., within).last().expect("a class comes from an equality");
            let values =
                columns.iter().map(|&column| parts[owners[column]].estimate.unfiltered).fold(f64::MAX, f64::min);
            classes.push(Class { columns, equality, values });
        }
    }
    let mut conditions: Vec<_> = conditions.into_iter().map(|condition| (condition.columns(), condition)).collect();
    while parts.len() > 1 {
        let (pair, estimate) = best_pair(&parts, &owners, &classes, &conditions);
        let mut on = Vec::new();
        for class in &classes {
            if let [Some(&left), Some(&right)] =
                pair.map(|part| class.columns.iter().find(|&&column| owners[column] == part))
            {
                let args = [left, right].map(|column| Expr::column(column, class.equality.args[0].data_type.clone()));
                on.push(Expr { args: args.into(), ..class.equality.clone() });
            }
        }
        let ready =
            conditions.extract_if(.., |(columns, _)| columns.iter().all(|&column| pair.contains(&owners[column])));
        on.extend(ready.map(|(_, condition)| condition));
        let right = parts.remove(pair[1]);
        for owner in &mut owners {
            *owner = if *owner == pair[1] { pair[0] } else { *owner - usize::from(*owner > pair[1]) };
        }
        let left = &mut parts[pair[0]];
        left.columns.extend(right.columns);
        let positions = positions(&left.columns, width);
        on.iter_mut().for_each(|condition| condition.renumber(&|column| positions[column]));
        left.plan.replace(|plan| plan.join(JoinKind::Inner, right.plan, Vec::new(), on));
        left.estimate = estimate;
    }
    let whole = parts.remove(0);
    *plan = whole.plan.pick(positions(&whole.columns, width));
}

/// Where each of `width` columns stands in `columns`.
fn positions(columns: &[usize], width: usize) -> Vec<usize> {
    let mut positions = vec![0; width];
    columns.iter().enumerate().for_each(|(position, &column)| positions[column] = position);
    positions
}

/// Takes apart a tree of inner joins whose first column is `start`, and gives the position after its last.
fn flatten(plan: Plan, start: usize, parts: &mut Vec<Part>, conditions: &mut Vec<Expr>) -> usize {
    match plan {
        Plan::Join(left, right, join) if is_movable(&join) => {
            let middle = flatten(*left, start, parts, conditions);
            let on = join.condition.into_iter().flat_map(Expr::into_conjuncts);
            conditions.extend(on.map(|condition| condition.renumbered(|column| start + column)));
            flatten(*right, middle, parts, conditions)
        }
        mut plan => {
            reorder(&mut plan);
            let end = start + plan.width();
            parts.push(Part { columns: (start..end).collect(), estimate: estimate(&plan), plan });
            end
        }
    }
}

/// The two parts to join next, in ascending order, and what that gives.
fn best_pair(
    parts: &[Part],
    owners: &[usize],
    classes: &[Class],
    conditions: &[(Vec<usize>, Expr)],
) -> ([usize; 2], Estimate) {
    let parts_of = |columns: &[usize]| {
        let mut parts: Vec<_> = columns.iter().map(|&column| owners[column]).collect();
        parts.sort_unstable();
        parts.dedup();
        parts
    };
    // For each pair that something links: how many values its key has, if it has one, and what else the join keeps.
    let mut links = std::collections::BTreeMap::new();
    let mut link = |pair: [usize; 2], values: Option<f64>, share: f64| {
        let (known, kept): &mut (Option<f64>, f64) = links.entry(pair).or_insert((None, 1.0));
        *known = values.map(|values| values * known.unwrap_or(1.0)).or(*known);
        *kept *= share;
    };
    for class in classes {
        let members = parts_of(&class.columns);
        for (index, &first) in members.iter().enumerate() {
            members[index + 1..].iter().for_each(|&second| link([first, second], Some(class.values), 1.0));
        }
    }
    for (columns, condition) in conditions {
        match parts_of(columns)[..] {
            [first, second] if is_equality(condition) => link([first, second], Some(f64::INFINITY), 1.0),
            [first, second] => link([first, second], None, selectivity(condition)),
            _ => {}
        }
    }
    let mut by_size: Vec<_> = (0..parts.len()).collect();
    by_size.sort_by(|&a, &b| parts[a].estimate.rows.total_cmp(&parts[b].estimate.rows));
    link([by_size[0].min(by_size[1]), by_size[0].max(by_size[1])], None, 1.0);

    let candidates = links.into_iter().map(|(pair, (values, share))| {
        let [left, right] = pair.map(|part| parts[part].estimate);
        let joined = left.paired(right, values.map_or(1.0, |values| values.min(left.key_values(right)))).times(share);
        (values.is_none(), pair, joined)
    });
    let best = candidates.min_by(|a, b| a.0.cmp(&b.0).then(a.2.rows.total_cmp(&b.2.rows)));
    best.map(|(_, pair, joined)| (pair, joined)).expect("the two smallest parts are a candidate")
}
