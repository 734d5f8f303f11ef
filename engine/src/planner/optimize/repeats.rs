//! Computes once the groups that a query reads twice, as it may through `WITH` or a view.

use std::sync::Arc;

use crate::plan::Plan;

/// Only aggregates are shared: they are small beside their input, and other rows are as cheap to read again as to keep.
pub(super) fn share(plan: &mut Plan) {
    let mut repeated = Vec::new();
    find(plan, &mut Vec::new(), &mut repeated);
    replace(plan, &repeated);
}

fn find<'a>(plan: &'a Plan, seen: &mut Vec<&'a Plan>, repeated: &mut Vec<Arc<Plan>>) {
    if matches!(plan, Plan::Aggregate(..)) {
        if seen.contains(&plan) && is_deterministic(plan) {
            return repeated.push(Arc::new(plan.clone()));
        }
        seen.push(plan);
    }
    plan.inputs().into_iter().for_each(|input| find(input, seen, repeated));
}

fn replace(plan: &mut Plan, repeated: &[Arc<Plan>]) {
    match repeated.iter().find(|shared| ***shared == *plan) {
        Some(shared) => *plan = Plan::Shared(shared.clone()),
        None => plan.inputs_mut().into_iter().for_each(|input| replace(input, repeated)),
    }
}

fn is_deterministic(plan: &Plan) -> bool {
    let repeats = match plan {
        Plan::Transform(..) => false,
        Plan::Lateral(_, lateral) => lateral.function.deterministic,
        _ => true,
    };
    repeats && !plan.exprs().iter().any(|expr| expr.is_volatile()) && plan.inputs().into_iter().all(is_deterministic)
}
