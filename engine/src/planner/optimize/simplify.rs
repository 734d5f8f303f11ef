//! Passes over single expressions.

use crate::plan::{Expr, Op, Plan};
use crate::planner::fold::fold;

/// Folds the constants that views and subqueries give to the queries around them.
pub(super) fn fold_constants(plan: &mut Plan) {
    plan.rewrite(&mut |plan| {
        let [Plan::Project(_, inputs)] = plan.inputs()[..] else { return };
        let constants: Vec<_> = inputs.iter().map(|input| input.as_constant().cloned()).collect();
        if constants.iter().all(Option::is_none) {
            return;
        }
        for expr in plan.exprs_mut() {
            expr.rewrite(&mut |expr| match expr.as_column().and_then(|index| constants[index].clone()) {
                Some(value) => *expr = Expr::constant(value),
                None => fold(expr),
            });
        }
    });
}

/// Turns `(a AND b) OR (a AND c)` into `a AND (b OR c)`, so that `a` can be a join key or reach a scan.
pub(super) fn factor_disjunctions(plan: &mut Plan) {
    plan.rewrite_exprs(&mut |expr| {
        if expr.op != Op::Or || expr.is_volatile() {
            return;
        }
        let branches: Vec<_> = expr.args.iter().map(|arg| arg.clone().into_conjuncts()).collect();
        let mut common = branches[0].clone();
        common.retain(|conjunct| branches[1..].iter().all(|branch| branch.contains(conjunct)));
        if !common.is_empty() {
            let rest = |branch: Vec<Expr>| {
                Expr::logical(Op::And, branch.into_iter().filter(|part| !common.contains(part)).collect())
            };
            let mut rest = Expr::logical(Op::Or, branches.into_iter().map(rest).collect());
            fold(&mut rest);
            common.push(rest);
            *expr = Expr::logical(Op::And, common);
            fold(expr);
        }
    });
}
