//! Variance, covariance and regression, updated a row at a time with the same rounding as in Hive.

use hivelet_serde::function::{Aggregate, Call, Functions};
use hivelet_serde::{DataType, Result};

/// The count, the sum, and the sum of squared deviations.
type Spread = [f64; 3];
/// The count, the means of `y` and `x`, their sums of squared deviations, and the sum of products of deviations.
type Pairs = [f64; 6];

pub(super) fn register(functions: &mut Functions) {
    functions
        .aggregate("var_pop(x)", "The variance of the population.", |call| spread(call, 0.0, |x| x))
        .alias("variance");
    functions.aggregate("var_samp(x)", "The variance of a sample.", |call| spread(call, 1.0, |x| x));
    functions
        .aggregate("stddev_pop(x)", "The standard deviation of the population.", |call| spread(call, 0.0, f64::sqrt))
        .alias("stddev")
        .alias("std");
    functions.aggregate("stddev_samp(x)", "The standard deviation of a sample.", |call| spread(call, 1.0, f64::sqrt));

    let mut of_pairs = |usage, description, finish: fn(Pairs) -> Option<f64>| {
        functions.aggregate(usage, description, move |call| pairs(call, finish));
    };
    of_pairs("covar_pop(y, x)", "The covariance of the population.", |[n, .., xy]| Some(xy / n));
    of_pairs("covar_samp(y, x)", "The covariance of a sample.", |[n, .., xy]| (n > 1.0).then(|| xy / (n - 1.0)));
    of_pairs("corr(y, x)", "Pearson's correlation.", |[.., yy, xx, xy]| {
        (xx != 0.0 && yy != 0.0).then(|| xy / yy.sqrt() / xx.sqrt())
    });
    of_pairs("regr_slope(y, x)", "The slope of the least-squares line.", |[.., xx, xy]| (xx != 0.0).then(|| xy / xx));
    of_pairs("regr_intercept(y, x)", "Where that line crosses `x = 0`.", |[_, y, x, _, xx, xy]| {
        (xx != 0.0).then(|| y - xy / xx * x)
    });
    of_pairs("regr_r2(y, x)", "The share of variance that the line explains.", |[.., yy, xx, xy]| {
        (xx != 0.0).then(|| if yy == 0.0 { 1.0 } else { xy * xy / yy / xx })
    });
    of_pairs("regr_sxx(y, x)", "The sum of squared deviations of `x`.", |[.., xx, _]| Some(xx));
    of_pairs("regr_syy(y, x)", "The sum of squared deviations of `y`.", |[.., yy, _, _]| Some(yy));
    of_pairs("regr_sxy(y, x)", "The sum of products of deviations.", |[.., xy]| Some(xy));
}

/// `finish` of the variance, with `lost` degrees of freedom.
fn spread(call: &Call, lost: f64, finish: fn(f64) -> f64) -> Result<Aggregate> {
    let fold = |[n, sum, squares]: &mut Spread, x: f64| {
        (*n, *sum) = (*n + 1.0, *sum + x);
        if *n > 1.0 {
            *squares += (*n * x - *sum).powi(2) / (*n * (*n - 1.0));
        }
    };
    let merge = |[n, sum, squares]: &mut Spread, &[m, later_sum, later_squares]: &Spread| {
        let apart = if *n * m == 0.0 { 0.0 } else { *n / m / (*n + m) * (m / *n * *sum - later_sum).powi(2) };
        (*n, *sum, *squares) = (*n + m, *sum + later_sum, *squares + (later_squares + apart));
    };
    let bound = call
        .giving(DataType::Double)
        .fold(fold, merge, move |&[n, _, squares], out| (n > lost).then(|| out.double(finish(squares / (n - lost)))));
    bound.map(Aggregate::in_order)
}

fn pairs(call: &Call, finish: fn(Pairs) -> Option<f64>) -> Result<Aggregate> {
    let fold = |[n, mean_y, mean_x, yy, xx, xy]: &mut Pairs, y: f64, x: f64| {
        let (dy, dx) = (y - *mean_y, x - *mean_x);
        *n += 1.0;
        (*mean_y, *mean_x) = (*mean_y + dy / *n, *mean_x + dx / *n);
        (*yy, *xx, *xy) = (*yy + dy * (y - *mean_y), *xx + dx * (x - *mean_x), *xy + dx * (y - *mean_y));
    };
    let merge = |state: &mut Pairs, later: &Pairs| {
        let (&mut [n, y, x, yy, xx, xy], &[m, later_y, later_x, later_yy, later_xx, later_xy]) = (&mut *state, later);
        let (dy, dx, weight) = (y - later_y, x - later_x, n * m / (n + m));
        if n == 0.0 {
            *state = *later;
        } else if m > 0.0 {
            *state = [
                n + m,
                (y * n + later_y * m) / (n + m),
                (x * n + later_x * m) / (n + m),
                yy + later_yy + dy * dy * weight,
                xx + later_xx + dx * dx * weight,
                xy + later_xy + dx * dy * weight,
            ];
        }
    };
    let bound = call.giving(DataType::Double).fold(fold, merge, move |&state, out| {
        finish(state).filter(|_| state[0] > 0.0).map(|result| out.double(result))
    });
    bound.map(Aggregate::in_order)
}
