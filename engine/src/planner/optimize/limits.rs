//! Tells the operators below a `LIMIT` how few rows are needed.

use crate::plan::{Limit, Plan};

pub(super) fn push_down(plan: &mut Plan) {
    plan.rewrite(&mut |plan| match plan {
        Plan::Limit(_, Limit { count: 0, .. }) => *plan = plan.emptied(),
        Plan::Limit(input, limit) => only_first(input, limit.offset.saturating_add(limit.count)),
        _ => {}
    });
}

/// Lets `plan` stop after `rows` rows. A sort then keeps only that many as it goes.
fn only_first(plan: &mut Plan, rows: usize) {
    match plan {
        Plan::Sort(_, sort) => sort.limit = Some(sort.limit.map_or(rows, |known| known.min(rows))),
        Plan::Project(input, _) => only_first(input, rows),
        Plan::Union(inputs) => inputs.iter_mut().for_each(|input| only_first(input, rows)),
        _ => {}
    }
}
