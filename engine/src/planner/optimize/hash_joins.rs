//! Decides how each join runs.

use super::estimate::{estimate, is_equality, value_bytes};
use crate::plan::{Expr, JoinKey, NullKeys, Plan, Side};
use crate::planner::bind::{cast, key_type};

/// Makes a hash key of each equality between the two sides.
pub(super) fn find_keys(plan: &mut Plan) {
    plan.rewrite(&mut |plan| {
        let Plan::Join(left, _, join) = plan else { return };
        let width = left.width();
        let mut rest = join.condition.take().map_or(Vec::new(), Expr::into_conjuncts);
        rest.retain(|condition| as_key(condition, width).map(|key| join.keys.push(key)).is_none());
        join.condition = Expr::all(rest);
    });
}

/// `condition` as a key of a join whose left side has `width` columns.
fn as_key(condition: &Expr, width: usize) -> Option<JoinKey> {
    let [first, second] = &condition.args[..] else { return None };
    let splits =
        |(left, right): &(&Expr, &Expr)| left.reads_only(&(0..width)) && right.reads_only(&(width..usize::MAX));
    let (left, right) = [(first, second), (second, first)].into_iter().find(splits)?;
    if !is_equality(condition) || left.as_constant().or(right.as_constant()).is_some() {
        return None;
    }
    let data_type = key_type(&left.data_type, &right.data_type).ok()?;
    Some(JoinKey {
        left: cast(left.clone(), &data_type).ok()?,
        right: cast(right.clone().renumbered(|index| index - width), &data_type).ok()?,
        nulls: if condition.function() == Some("=") { NullKeys::Differ } else { NullKeys::Equal },
    })
}

/// Holds the smaller side of each join in memory.
pub(super) fn choose_build_sides(plan: &mut Plan) {
    /// What a hash table spends on a row, apart from its values.
    const ENTRY_BYTES: f64 = 32.0;
    let bytes = |side: &Plan| {
        estimate(before_grouping(side)).rows * (ENTRY_BYTES + side.types().iter().map(value_bytes).sum::<f64>())
    };
    plan.rewrite(&mut |plan| {
        if let Plan::Join(left, right, join) = plan {
            join.build = if bytes(left) < bytes(right) { Side::Left } else { Side::Right };
        }
    });
}

/// Groups are weighed by the rows that go into them: on the side that is not held, the other side's keys filter those.
fn before_grouping(plan: &Plan) -> &Plan {
    match plan {
        Plan::Project(input, _) => before_grouping(input),
        Plan::Aggregate(input, aggregate) if !aggregate.keys.is_empty() => input,
        _ => plan,
    }
}
