//! The optimizer: a list of short passes. `SET hivelet.optimize.<name>=false` turns one off, and never changes the rows.

mod estimate;
mod filters;
mod hash_joins;
mod join_order;
mod limits;
mod predicates;
mod projections;
mod prune;
mod repeats;
mod shared_source;
mod simplify;

use hivelet_serde::Result;
pub(super) use predicates::implied;
pub(super) use shared_source::optimize_source;

use super::Planner;
use crate::plan::Plan;

/// The names of the optimizer's passes, in their order.
pub fn pass_names() -> impl Iterator<Item = &'static str> {
    BEFORE_LISTING.into_iter().chain(AFTER_LISTING).map(|(name, _)| name)
}

type Pass = (&'static str, fn(&mut Plan));

const PUSHDOWN: Pass = ("pushdown", filters::push_down);
const PRUNE: Pass = ("prune", prune::prune);

/// These bring filters to the scans, so that only the partitions that can match are listed.
const BEFORE_LISTING: [Pass; 3] =
    [("fold", simplify::fold_constants), ("factor", simplify::factor_disjunctions), PUSHDOWN];

/// These may weigh the sizes of the files.
const AFTER_LISTING: [Pass; 8] = [
    ("semijoin", join_order::sink_semi_joins),
    ("joinorder", join_order::reorder),
    ("hashjoin", hash_joins::find_keys),
    ("limit", limits::push_down),
    PRUNE,
    ("merge", projections::merge),
    ("buildside", hash_joins::choose_build_sides),
    ("share", repeats::share),
];

pub(super) fn optimize(plan: &mut Plan, planner: &Planner) -> Result<()> {
    run(plan, &BEFORE_LISTING, planner);
    planner.list_files(plan)?;
    run(plan, &AFTER_LISTING, planner);
    Ok(())
}

fn run(plan: &mut Plan, passes: &[Pass], planner: &Planner) {
    let enabled = passes.iter().filter(|(name, _)| planner.flag(&format!("hivelet.optimize.{name}"), true));
    enabled.for_each(|(_, pass)| pass(plan));
}
