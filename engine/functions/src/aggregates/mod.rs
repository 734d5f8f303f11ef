//! Aggregate functions. All but `count(*)` skip rows in which an argument is NULL.

pub(crate) mod collect;
mod extremes;
mod histogram;
mod ngrams;
mod percentile;
mod statistics;
mod sums;

use hivelet_serde::function::Functions;

pub(crate) fn register(functions: &mut Functions) {
    sums::register(functions);
    extremes::register(functions);
    collect::register(functions);
    statistics::register(functions);
    percentile::register(functions);
    histogram::register(functions);
    ngrams::register(functions);
}
