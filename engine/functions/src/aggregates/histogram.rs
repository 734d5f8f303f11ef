//! The streaming histogram of Ben-Haim and Tom-Tov, and the percentiles that Hive estimates from it.

use std::collections::{BTreeMap, BTreeSet};

use hivelet_serde::function::{Aggregate, Call, Functions, Optional, State};
use hivelet_serde::{DataType, Field, Result, Slot, Value};

use super::percentile::Fractions;
use crate::arguments::constant_count;
use crate::key::{double_order, ordered_double};

pub(super) fn register(functions: &mut Functions) {
    let description = "An estimate of `percentile` from a histogram of `bins` bins, by default 10,000.";
    functions.aggregate("percentile_approx(x, p[, bins])", description, |call| {
        let bins = if call.arity(2..=3)? == 3 { constant_count(call, 2)? } else { 10_000 };
        let fractions = Fractions::of(call)?;
        let result = fractions.data_type();
        bind(call, bins, result, move |histogram, out| fractions.write(out, |fraction| histogram.quantile(fraction)))
    });
    let description = "A histogram of uneven bins: an array of structs of a centre `x` and a height `y`.";
    functions.aggregate("histogram_numeric(x, bins)", description, |call| {
        call.arity(2..=2)?;
        let bin = DataType::Struct(["x", "y"].into_iter().map(|name| Field::new(name, DataType::Double)).collect());
        bind(call, constant_count(call, 1)?, DataType::array(bin), |histogram, out| {
            let mut items = out.array();
            for bin in histogram.bins() {
                crate::collections::write_struct(items.push(), <[f64; 2]>::from(bin).map(Value::Double));
            }
        })
    });
}

fn bind(
    call: &Call,
    most: usize,
    result: DataType,
    finish: impl Fn(&Histogram, Slot) + Send + Sync + 'static,
) -> Result<Aggregate> {
    let bound = call.giving(result).fold(
        move |histogram: &mut Histogram, x: f64, _: Value, _: Optional<Value>| {
            histogram.add(x, 1.0);
            histogram.trim(most);
        },
        move |histogram, later| {
            later.bins().for_each(|(centre, height)| histogram.add(centre, height));
            histogram.trim(most);
        },
        move |histogram, out| (!histogram.heights.is_empty()).then(|| finish(histogram, out)),
    );
    bound.map(Aggregate::in_order)
}

/// Centres and gaps are kept as their [`double_order`].
#[derive(Clone, Default)]
struct Histogram {
    heights: BTreeMap<i64, f64>,
    /// Each gap between neighbours, with their centres. Empty until there are first too many bins.
    gaps: BTreeSet<(i64, i64, i64)>,
}

fn gap(left: i64, right: i64) -> (i64, i64, i64) {
    (double_order(ordered_double(right) - ordered_double(left)), left, right)
}

impl Histogram {
    fn bins(&self) -> impl Iterator<Item = (f64, f64)> {
        self.heights.iter().map(|(&centre, &height)| (ordered_double(centre), height))
    }

    fn add(&mut self, centre: f64, height: f64) {
        let (centre, before) = (double_order(centre), self.heights.len());
        *self.heights.entry(centre).or_default() += height;
        if !self.gaps.is_empty() && self.heights.len() > before {
            self.relink(centre, true);
        }
    }

    /// Mends the gaps around a centre that has just been added or removed.
    fn relink(&mut self, centre: i64, added: bool) {
        let left = self.heights.range(..centre).next_back().map(|(&left, _)| left);
        let right = self.heights.range(centre + 1..).next().map(|(&right, _)| right);
        let links = [(left, Some(centre), added), (Some(centre), right, added), (left, right, !added)];
        for (left, right, exists) in links {
            if let Some(gap) = left.zip(right).map(|(left, right)| gap(left, right)) {
                _ = if exists { self.gaps.insert(gap) } else { self.gaps.remove(&gap) };
            }
        }
    }

    /// Joins the closest bins until there are at most `most`.
    fn trim(&mut self, most: usize) {
        while self.heights.len() > most {
            if self.gaps.is_empty() {
                let centres = self.heights.keys();
                self.gaps = centres.clone().zip(centres.skip(1)).map(|(&left, &right)| gap(left, right)).collect();
            }
            let Some(&(_, left, right)) = self.gaps.first() else { return };
            let [(x1, y1), (x2, y2)] = [left, right].map(|centre| {
                let height = self.heights.remove(&centre).unwrap_or_default();
                self.relink(centre, false);
                (ordered_double(centre), height)
            });
            let height = y1 + y2;
            self.add(x1 * (y1 / height) + x2 / height * y2, height);
        }
    }

    fn quantile(&self, fraction: f64) -> f64 {
        let total: f64 = self.heights.values().sum();
        let (mut below, mut previous) = (0.0, None);
        for (centre, height) in self.bins() {
            if (below + height) / total >= fraction {
                return previous.map_or(centre, |left| left + (fraction * total - below) * (centre - left) / height);
            }
            (below, previous) = (below + height, Some(centre));
        }
        previous.unwrap_or_default()
    }
}

impl State for Histogram {
    fn save(&self, out: &mut Vec<u8>) {
        self.bins().collect::<Vec<_>>().save(out);
    }

    fn load(bytes: &mut &[u8]) -> Option<Self> {
        let mut histogram = Self::default();
        Vec::<(f64, f64)>::load(bytes)?.into_iter().for_each(|(centre, height)| histogram.add(centre, height));
        Some(histogram)
    }

    /// A tree's nodes are about half full.
    fn heap_size(&self) -> usize {
        2 * (self.heights.len() * size_of::<(i64, f64)>() + self.gaps.len() * size_of::<(i64, i64, i64)>())
    }
}
