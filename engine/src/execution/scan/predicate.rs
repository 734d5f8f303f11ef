//! Finds the conditions in a filter that a file's statistics can rule out.

use hivelet_serde::{Column, Comparison, Predicate};

use crate::plan::{Expr, Op, Scan, ScanField};

/// Each comparison's name, and what it is with its operands swapped.
const COMPARISONS: [(&str, Comparison, Comparison); 6] = [
    ("=", Comparison::Equal, Comparison::Equal),
    ("!=", Comparison::NotEqual, Comparison::NotEqual),
    ("<", Comparison::Less, Comparison::Greater),
    ("<=", Comparison::LessOrEqual, Comparison::GreaterOrEqual),
    (">", Comparison::Greater, Comparison::Less),
    (">=", Comparison::GreaterOrEqual, Comparison::LessOrEqual),
];

/// Whether `condition` only compares columns and constants.
pub fn is_plain(condition: &Expr) -> bool {
    let compares =
        |name: &str| matches!(name, "in" | "isnull" | "isnotnull") || COMPARISONS.iter().any(|entry| entry.0 == name);
    !condition.contains(&|expr| matches!(&expr.op, Op::Call(function) if !compares(&function.name)))
}

/// A predicate on the table's data columns that holds wherever `condition` is true.
pub fn implied(condition: &Expr, scan: &Scan) -> Option<Predicate> {
    let parts = condition.args.iter().map(|arg| implied(arg, scan));
    let name = match &condition.op {
        Op::And => return Some(Predicate::And(parts.flatten().collect())),
        Op::Or => return parts.collect::<Option<_>>().map(Predicate::Or),
        Op::Call(function) => &*function.name,
        _ => return None,
    };
    let column = |expr: &Expr| data_column(scan, expr.as_column()?);
    let constant = |expr: &Expr, like: &Expr| expr.as_constant().filter(|_| expr.data_type == like.data_type).cloned();
    match (name, condition.args.as_slice()) {
        ("isnull", [value]) => column(value).map(Predicate::IsNull),
        ("isnotnull", [value]) => column(value).map(Predicate::IsNotNull),
        ("in", [value, items @ ..]) if !items.is_empty() => {
            let items = items.iter().map(|item| constant(item, value)).collect::<Option<Vec<_>>>()?;
            Some(Predicate::In(column(value)?, Column::concat(&items).ok()?))
        }
        (_, [left, right]) => {
            let &(_, straight, swapped) = COMPARISONS.iter().find(|entry| entry.0 == name)?;
            let compare = |value, comparison, other| {
                Some(Predicate::Compare(column(value)?, comparison, constant(other, value)?))
            };
            compare(left, straight, right).or_else(|| compare(right, swapped, left))
        }
        _ => None,
    }
}

/// The predicates that say that a column of the scan lies between two values.
pub fn within(scan: &Scan, column: usize, bounds: Option<&[Column; 2]>) -> Vec<Predicate> {
    let Some((column, [low, high])) = data_column(scan, column).zip(bounds.cloned()) else { return Vec::new() };
    vec![
        Predicate::Compare(column, Comparison::GreaterOrEqual, low),
        Predicate::Compare(column, Comparison::LessOrEqual, high),
    ]
}

fn data_column(scan: &Scan, column: usize) -> Option<usize> {
    if let ScanField::Data { index, .. } = scan.columns[column].source { Some(index) } else { None }
}
