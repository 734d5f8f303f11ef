//! Computes once what the expressions of one operator have in common.

use std::collections::HashMap;

use crate::plan::{Expr, Op, Plan};

pub(super) fn share_subexpressions(plan: &mut Plan) {
    plan.rewrite(&mut |plan| {
        if matches!(plan, Plan::Project(..) | Plan::Aggregate(..)) {
            share(plan);
        }
    });
}

/// Moves the largest repeated subexpressions into a projection below `plan`.
fn share(plan: &mut Plan) {
    let mut counts = HashMap::new();
    plan.exprs_mut().into_iter().for_each(|expr| count(expr, &mut counts));
    if counts.values().all(|&count| count < 2) {
        return;
    }
    let width = plan.inputs()[0].width();
    let mut shared = Vec::new();
    plan.exprs_mut().into_iter().for_each(|expr| extract(expr, &counts, width, &mut shared));
    let input = plan.inputs_mut().swap_remove(0);
    input.replace(|input| input.extend(shared));
}

/// The operands that are computed for every row. A later one may be guarded by an earlier.
fn unguarded(expr: &Expr) -> usize {
    if matches!(expr.op, Op::And | Op::Or | Op::Case | Op::Coalesce) { 1 } else { expr.args.len() }
}

/// Counts each subexpression by its fingerprint. What is inside a repeat is computed with it, so it is not counted again.
fn count(expr: &Expr, counts: &mut HashMap<u64, usize>) {
    if expr.is_trivial() {
        return;
    }
    let seen = counts.entry(expr.fingerprint()).or_default();
    *seen += usize::from(!expr.is_volatile());
    if *seen < 2 {
        expr.args[..unguarded(expr)].iter().for_each(|arg| count(arg, counts));
    }
}

fn extract(expr: &mut Expr, counts: &HashMap<u64, usize>, width: usize, shared: &mut Vec<Expr>) {
    if counts.get(&expr.fingerprint()).is_none_or(|&count| count < 2) || expr.is_volatile() {
        let unguarded = unguarded(expr);
        return expr.args[..unguarded].iter_mut().for_each(|arg| extract(arg, counts, width, shared));
    }
    let index = shared.iter().position(|known| known == expr).unwrap_or(shared.len());
    let repeated = std::mem::replace(expr, Expr::column(width + index, expr.data_type.clone()));
    shared.extend((index == shared.len()).then_some(repeated));
}
