//! Guesses at how many rows a plan yields, from the sizes of its files and the shapes of its conditions.

use hivelet_serde::DataType;

use crate::plan::{Expr, FileGroup, JoinKind, Op, Plan};

#[derive(Clone, Copy)]
pub(super) struct Estimate {
    pub rows: f64,
    /// The rows of its largest table before any filter: how many values a key that identifies its rows can have.
    pub unfiltered: f64,
}

impl Estimate {
    fn exactly(rows: f64) -> Self {
        Self { rows: rows.max(1.0), unfiltered: rows.max(1.0) }
    }

    pub(super) fn times(self, share: f64) -> Self {
        Self { rows: (self.rows * share).max(1.0), ..self }
    }

    /// How many values the key of a join with `other` has, if it identifies the rows of the smaller table.
    pub(super) fn key_values(self, other: Self) -> f64 {
        self.unfiltered.min(other.unfiltered)
    }

    /// The pairs with `other` that agree on a key with so many `values`.
    pub(super) fn paired(self, other: Self, values: f64) -> Self {
        Self {
            rows: (self.rows * other.rows / values).clamp(1.0, 1e100),
            unfiltered: self.unfiltered.max(other.unfiltered),
        }
    }
}

pub(super) fn estimate(plan: &Plan) -> Estimate {
    /// How many rows a group is taken to have.
    const GROUP: f64 = 4.0;
    match plan {
        Plan::Scan(scan) => Estimate::exactly(scan.groups.iter().map(rows_in).sum())
            .times(scan.filter.iter().map(selectivity).product()),
        Plan::Values(block) => Estimate::exactly(block.len() as f64),
        Plan::Shared(source) => estimate(source),
        Plan::Filter(input, condition) => estimate(input).times(selectivity(condition)),
        Plan::Aggregate(_, aggregate) if aggregate.keys.is_empty() => Estimate::exactly(1.0),
        Plan::Aggregate(input, _) => {
            let input = estimate(input);
            Estimate { unfiltered: (input.unfiltered / GROUP).max(1.0), ..input.times(1.0 / GROUP) }
        }
        Plan::Limit(input, limit) => {
            let input = estimate(input);
            input.times((limit.count as f64 / input.rows).min(1.0))
        }
        Plan::Lateral(input, _) => estimate(input).times(GROUP),
        Plan::Union(inputs) => {
            let sum =
                |a: Estimate, b: Estimate| Estimate { rows: a.rows + b.rows, unfiltered: a.unfiltered + b.unfiltered };
            inputs.iter().map(estimate).fold(Estimate { rows: 0.0, unfiltered: 0.0 }, sum)
        }
        Plan::Join(left, right, join) => {
            let (left, right) = (estimate(left), estimate(right));
            let on = join.condition.iter().flat_map(Expr::conjuncts);
            let keyed = !join.keys.is_empty() || on.clone().any(is_equality);
            let share = on.filter(|condition| !is_equality(condition)).map(selectivity).product();
            let pairs = left.paired(right, if keyed { left.key_values(right) } else { 1.0 }).times(share);
            match join.kind {
                JoinKind::Inner => pairs,
                JoinKind::Left => Estimate { rows: pairs.rows.max(left.rows), ..pairs },
                JoinKind::Right => Estimate { rows: pairs.rows.max(right.rows), ..pairs },
                JoinKind::Full => Estimate { rows: pairs.rows.max(left.rows).max(right.rows), ..pairs },
                JoinKind::Semi => Estimate { rows: pairs.rows.min(left.rows), ..left },
                JoinKind::Anti => left.times(0.5),
                JoinKind::Mark | JoinKind::Single => left,
            }
        }
        _ => plan.inputs().first().map_or(Estimate::exactly(1.0), |input| estimate(input)),
    }
}

pub(super) fn is_equality(condition: &Expr) -> bool {
    matches!(condition.function(), Some("=" | "<=>"))
}

/// The share of rows that `condition` is taken to keep.
pub(super) fn selectivity(condition: &Expr) -> f64 {
    const ONE_VALUE: f64 = 0.1;
    let parts = condition.args.iter().map(selectivity);
    match (&condition.op, condition.function()) {
        (Op::And, _) => parts.product(),
        (Op::Or, _) => 1.0 - parts.map(|share| 1.0 - share).product::<f64>(),
        (_, Some("not")) => 1.0 - parts.product::<f64>(),
        (_, Some("=" | "<=>" | "like" | "rlike" | "isnull")) => ONE_VALUE,
        (_, Some("in")) => (ONE_VALUE * (condition.args.len() - 1) as f64).min(0.5),
        (_, Some("!=" | "isnotnull")) => 1.0 - ONE_VALUE,
        _ => 0.4,
    }
}

fn rows_in(group: &FileGroup) -> f64 {
    let row_bytes: f64 = group.table.schema().iter().map(|field| value_bytes(&field.data_type)).sum();
    group.files.iter().map(|file| file.size() as f64).sum::<f64>() / row_bytes.max(1.0)
}

/// About how many bytes a value takes.
pub(super) fn value_bytes(data_type: &DataType) -> f64 {
    match data_type {
        DataType::Struct(fields) => fields.iter().map(|field| value_bytes(&field.data_type)).sum(),
        _ if data_type.is_nested() => 64.0,
        DataType::String | DataType::Varchar(_) | DataType::Binary => 20.0,
        _ => 8.0,
    }
}
