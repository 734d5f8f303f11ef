//! Constant folding. The binder needs it too, since a function may depend on its constant arguments.

use hivelet_serde::{Block, Value};

use crate::execution::evaluate;
use crate::plan::{Expr, Op};

/// Simplifies the outermost operation of `expr`, whose operands are folded already.
pub(super) fn fold(expr: &mut Expr) {
    match &expr.op {
        Op::And | Op::Or => {
            let decisive = Some(Value::Boolean(expr.op == Op::Or));
            if let Some(found) = expr.args.iter().find(|arg| arg.value() == decisive) {
                *expr = found.clone();
            } else {
                expr.args.retain(|arg| !matches!(arg.value(), Some(Value::Boolean(_))));
                *expr = Expr::logical(expr.op.clone(), std::mem::take(&mut expr.args));
            }
        }
        Op::Case => fold_case(expr),
        _ => {}
    }
    let constant = !matches!(expr.op, Op::Column(_) | Op::Outer(..) | Op::Constant(_))
        && expr.args.iter().all(|arg| arg.as_constant().is_some());
    // A failure is left for run time, because no row may ever reach this expression.
    if constant
        && !expr.is_volatile()
        && let Ok(value) = evaluate(expr, &Block::new(Vec::new(), 1))
    {
        *expr = Expr::constant(value);
    }
}

fn fold_case(expr: &mut Expr) {
    let mut args = std::mem::take(&mut expr.args).into_iter();
    while let Some(first) = args.next() {
        match (first.value(), args.next()) {
            (_, None) => expr.args.push(first),
            (None, Some(result)) => expr.args.extend([first, result]),
            (Some(Value::Boolean(true)), Some(result)) => {
                expr.args.push(result);
                break;
            }
            (Some(_), Some(_)) => {}
        }
    }
    if expr.args.len() == 1 {
        *expr = expr.args.remove(0);
    }
}
