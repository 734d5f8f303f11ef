//! What can be deduced from conditions.

use std::collections::BTreeMap;
use std::ops::Range;

use hivelet_serde::DataType;

use crate::plan::{Expr, Op};

/// The operators that give NULL whenever an operand is NULL.
const STRICT: [&str; 16] =
    ["=", "!=", "<", "<=", ">", ">=", "+", "-", "*", "/", "%", "div", "not", "like", "rlike", "cast"];

/// A condition on the `columns` alone that holds wherever `condition` does, if there is a useful one.
pub(in crate::planner) fn implied(condition: &Expr, columns: &Range<usize>) -> Option<Expr> {
    let parts = condition.args.iter().map(|arg| implied(arg, columns));
    match condition.op {
        Op::And => Expr::all(parts.flatten()),
        Op::Or => Some(Expr::logical(Op::Or, parts.collect::<Option<_>>()?)),
        _ => (condition.reads_only(columns) && !condition.is_volatile()).then(|| condition.clone()),
    }
}

/// Whether `condition` is sure to fail a row in which all of `columns` are NULL.
pub(super) fn rejects_nulls(condition: &Expr, columns: &Range<usize>) -> bool {
    match condition.op {
        Op::And => condition.args.iter().any(|arg| rejects_nulls(arg, columns)),
        Op::Or => condition.args.iter().all(|arg| rejects_nulls(arg, columns)),
        _ if condition.function() == Some("isnotnull") => is_null(&condition.args[0], columns),
        _ => is_null(condition, columns),
    }
}

fn is_null(expr: &Expr, null_columns: &Range<usize>) -> bool {
    match &expr.op {
        Op::Column(index) => null_columns.contains(index),
        Op::Field(_) => is_null(&expr.args[0], null_columns),
        Op::Call(function) if &*function.name == "in" => is_null(&expr.args[0], null_columns),
        Op::Call(function) => {
            STRICT.contains(&&*function.name) && expr.args.iter().any(|arg| is_null(arg, null_columns))
        }
        _ => false,
    }
}

/// The two columns that `condition` equates, if each can stand for the other. `0.0` cannot stand for `-0.0`.
pub(super) fn equated_columns(condition: &Expr) -> Option<[usize; 2]> {
    let [left, right] = &condition.args[..] else { return None };
    let exact = !left.data_type.contains(&|data_type| matches!(data_type, DataType::Float | DataType::Double));
    let same = condition.function() == Some("=") && left.data_type == right.data_type && exact;
    Some([left.as_column()?, right.as_column()?]).filter(|[left, right]| same && left != right)
}

/// The sets of columns that `conditions` make equal, each in ascending order.
pub(super) fn equal_columns<'e>(conditions: impl IntoIterator<Item = &'e Expr>) -> Vec<Vec<usize>> {
    let mut set_of = BTreeMap::new();
    for pair in conditions.into_iter().filter_map(equated_columns) {
        let [kept, dropped] = pair.map(|column| *set_of.entry(column).or_insert(column));
        set_of.values_mut().filter(|set| **set == dropped).for_each(|set| *set = kept);
    }
    let mut sets = BTreeMap::<_, Vec<_>>::new();
    set_of.into_iter().for_each(|(column, set)| sets.entry(set).or_default().push(column));
    sets.into_values().collect()
}

/// Each of `conditions` that reads one column, restated for the others in its set.
pub(super) fn transferred<'e>(conditions: impl IntoIterator<Item = &'e Expr>, sets: &[Vec<usize>]) -> Vec<Expr> {
    let mut restated = Vec::new();
    for condition in conditions.into_iter().filter(|condition| !sets.is_empty() && !condition.is_volatile()) {
        if let [column] = condition.columns()[..]
            && let Some(set) = sets.iter().find(|set| set.contains(&column))
        {
            let others = set.iter().filter(|&&other| other != column);
            restated.extend(others.map(|&other| condition.clone().renumbered(|_| other)));
        }
    }
    restated
}
