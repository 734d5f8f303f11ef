//! Exact percentiles, from a count of each value.

use hashbrown::HashMap;
use hivelet_serde::function::{Aggregate, Call, Functions};
use hivelet_serde::{DataType, Error, Result, Slot, Value};

use crate::cast_column;
use crate::key::{double_order, ordered_double};

pub(super) fn register(functions: &mut Functions) {
    let description = "The value at fraction `p` of the way, interpolated. `p` is a constant or an array of them.";
    functions.aggregate("percentile(x, p)", description, |call| exact(call, interpolated)).alias("percentile_cont");
    let description = "The first value that at least a fraction `p` of the values do not exceed.";
    functions.aggregate("percentile_disc(x, p)", description, |call| exact(call, discrete));
}

/// The constant fractions that a call asks for.
#[derive(Clone)]
pub(super) enum Fractions {
    One(f64),
    Several(Vec<f64>),
}

impl Fractions {
    /// Reads the second argument.
    pub(super) fn of(call: &Call) -> Result<Self> {
        let constant = call.arguments[1].constant.as_ref().ok_or_else(|| Error::invalid("p must be a constant"))?;
        let wanted =
            if constant.data_type().is_nested() { DataType::array(DataType::Double) } else { DataType::Double };
        let fraction = |value: Value| match value {
            Value::Double(fraction) if (0.0..=1.0).contains(&fraction) => Ok(fraction),
            _ => Err(Error::invalid(format!("p must be from 0 to 1, but is {value}"))),
        };
        match cast_column(constant, &wanted)?.value(0) {
            Value::Array(items) => items.iter().map(fraction).collect::<Result<_>>().map(Self::Several),
            value => fraction(value).map(Self::One),
        }
    }

    pub(super) fn data_type(&self) -> DataType {
        if let Self::One(_) = self { DataType::Double } else { DataType::array(DataType::Double) }
    }

    pub(super) fn write(&self, out: Slot, value_at: impl Fn(f64) -> f64) {
        match self {
            Self::One(fraction) => out.double(value_at(*fraction)),
            Self::Several(fractions) => {
                let mut items = out.array();
                fractions.iter().for_each(|&fraction| items.push().double(value_at(fraction)));
            }
        }
    }
}

/// The distinct values in order, each with how many values do not exceed it.
type Ranks = [(i64, u64)];

fn exact(call: &Call, pick: fn(&Ranks, f64) -> f64) -> Result<Aggregate> {
    call.arity(2..=2)?;
    let fractions = Fractions::of(call)?;
    call.giving(fractions.data_type()).fold(
        |counts: &mut HashMap<i64, u64>, x: f64, _: Value| *counts.entry(double_order(x)).or_default() += 1,
        |counts, later| later.iter().for_each(|(&value, count)| *counts.entry(value).or_default() += count),
        move |counts, out| {
            let mut ranks: Vec<_> = counts.iter().map(|(&value, &count)| (value, count)).collect();
            ranks.sort_unstable();
            (1..ranks.len()).for_each(|index| ranks[index].1 += ranks[index - 1].1);
            (!ranks.is_empty()).then(|| fractions.write(out, |fraction| pick(&ranks, fraction)))
        },
    )
}

/// The value at `position`, from 0.
fn nth(ranks: &Ranks, position: f64) -> f64 {
    ordered_double(ranks[ranks.partition_point(|&(_, rank)| rank <= position as u64).min(ranks.len() - 1)].0)
}

fn interpolated(ranks: &Ranks, fraction: f64) -> f64 {
    let position = (ranks[ranks.len() - 1].1 - 1) as f64 * fraction;
    let (below, above) = (position.floor(), position.ceil());
    let (low, high) = (nth(ranks, below), nth(ranks, above));
    if low == high { low } else { (above - position) * low + (position - below) * high }
}

fn discrete(ranks: &Ranks, fraction: f64) -> f64 {
    nth(ranks, (ranks[ranks.len() - 1].1 as f64 * fraction).ceil() - 1.0)
}
