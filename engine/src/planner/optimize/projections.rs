//! Removes the projections that views, subqueries and other passes leave behind.

use crate::plan::{Expr, Plan};

/// Merges a projection into the projection or aggregate above it, unless something would then be computed twice.
pub(super) fn merge(plan: &mut Plan) {
    plan.rewrite(&mut |plan| {
        if matches!(plan, Plan::Project(..) | Plan::Aggregate(..))
            && let [Plan::Project(_, inner)] = plan.inputs()[..]
        {
            let inner = inner.clone();
            if can_absorb(&plan.exprs(), &inner) {
                plan.exprs_mut().into_iter().for_each(|expr| expr.substitute(&inner));
                plan.inputs_mut()[0].replace(|mut merged| std::mem::take(merged.inputs_mut()[0]));
            }
        }
        plan.replace(|plan| match plan {
            Plan::Project(input, exprs) => input.project(exprs),
            plan => plan,
        });
    });
}

fn can_absorb(outer: &[&Expr], inner: &[Expr]) -> bool {
    /// Past this, merging saves nothing, and would only deepen the recursion.
    const LARGEST: usize = 100;
    let mut uses = vec![0; inner.len()];
    for expr in outer {
        expr.walk(&mut |expr| expr.as_column().into_iter().for_each(|column| uses[column] += 1));
    }
    let only_picks = outer.iter().all(|expr| expr.as_column().is_some());
    inner.iter().zip(uses).all(|(expr, uses)| expr.is_trivial() || uses <= 1 && (only_picks || expr.size() <= LARGEST))
}
