//! The one source that all branches of a multi-insert read.

use std::collections::BTreeSet;
use std::sync::Arc;

use hivelet_serde::Result;

use super::{PRUNE, PUSHDOWN, optimize, run};
use crate::plan::{Expr, Op, Plan};
use crate::planner::Planner;

/// Optimizes `source` for the rows and columns that any of `branches` needs. They read it as [`Plan::Shared`].
pub(in crate::planner) fn optimize_source(
    mut source: Plan,
    branches: &mut [&mut Plan],
    planner: &Planner,
) -> Result<()> {
    let (mut filters, mut columns) = (Vec::new(), BTreeSet::new());
    for branch in branches.iter_mut() {
        run(branch, &[PUSHDOWN], planner);
        for_each_reader(branch, &mut |reader| {
            let conditions = if let Plan::Filter(_, condition) = reader { condition.conjuncts() } else { &[] };
            filters.push(Expr::all(conditions.iter().filter(|condition| !condition.is_volatile()).cloned()));
        });
        run(branch, &[PRUNE], planner);
        for_each_reader(branch, &mut |reader| match reader {
            Plan::Project(_, exprs) => columns.extend(exprs.iter().flat_map(Expr::columns)),
            _ => columns.extend(0..source.width()),
        });
    }
    let filter = filters.into_iter().collect::<Option<_>>().map(|filters| Expr::logical(Op::Or, filters));
    let columns = Vec::from_iter(columns);
    source = source.filter(filter).pick(columns.iter().copied());
    optimize(&mut source, planner)?;

    let source = Arc::new(source);
    for branch in branches {
        for_each_reader(branch, &mut |reader| {
            if let Plan::Project(_, exprs) = reader {
                exprs
                    .iter_mut()
                    .for_each(|expr| expr.renumber(&|column| columns.partition_point(|&kept| kept < column)));
            }
        });
        branch.rewrite(&mut |plan| {
            if let Plan::Shared(shared) = plan {
                *shared = source.clone();
            }
        });
    }
    Ok(())
}

/// Visits each filter or projection straight over the source, and the source itself where there is neither.
fn for_each_reader(plan: &mut Plan, visit: &mut impl FnMut(&mut Plan)) {
    match plan {
        Plan::Filter(input, _) | Plan::Project(input, _) if matches!(**input, Plan::Shared(_)) => visit(plan),
        Plan::Shared(_) => visit(plan),
        _ => plan.inputs_mut().into_iter().for_each(|input| for_each_reader(input, visit)),
    }
}
