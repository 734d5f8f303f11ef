//! Functions that need `OVER`.

use std::sync::Arc;

use arrow_array::UInt32Array;
use hivelet_serde::function::{Call, Fixed, Functions, Parts, Position, Running, Window, WindowKernel, value_at};
use hivelet_serde::{Column, DataType, Error, Result, Value};

use crate::arguments::constant_count;
use crate::coerce::meeting_type;
use crate::common_type;
use crate::operators::loops::{Stored, unary};

pub(crate) fn register(functions: &mut Functions) {
    functions.window("row_number()", "The row's place in its partition, from 1.", |call| {
        ranking(call, |row, at| (row - at.partition.start + 1) as i32).map(|rank| Counter::Rows.carry(rank))
    });
    functions.window("rank()", "One more than the number of rows that sort before this one.", |call| {
        ranking(call, |_, at| (at.peers.start - at.partition.start + 1) as i32)
            .map(|rank| Counter::EarlierRows.carry(rank))
    });
    functions.window("dense_rank()", "Like `rank`, but with no gaps after ties.", |call| {
        let mut rank = 0;
        ranking(call, move |row, at| {
            rank = if row == at.partition.start { 1 } else { rank + i32::from(row == at.peers.start) };
            rank
        })
        .map(|rank| Counter::PeerGroups.carry(rank))
    });
    functions.window("percent_rank()", "The rank as a fraction: 0 for the first row and 1 for the last.", |call| {
        ranking(call, |_, at| f64::from(at.peers.start - at.partition.start) / (at.partition.len() - 1).max(1) as f64)
    });
    functions.window("cume_dist()", "The fraction of the rows that do not sort after this one.", |call| {
        ranking(call, |_, at| f64::from(at.peers.end - at.partition.start) / at.partition.len() as f64)
    });
    functions.window("ntile(n)", "Which of `n` nearly equal parts of its partition the row is in, from 1.", |call| {
        call.arity(1..=1)?;
        let parts = constant_count(call, 0)?;
        ranking(call, move |row, at| {
            let (place, size) = ((row - at.partition.start) as usize, at.partition.len() / parts);
            // The first parts have one row more.
            let larger = at.partition.len() % parts;
            (if place < larger * (size + 1) { place / (size + 1) } else { (place - larger) / size }) as i32 + 1
        })
    });
    functions.window("lag(x[, n[, default]])", "`x` from `n` rows earlier, by default 1.", |call| shifted(call, -1));
    functions.window("lead(x[, n[, default]])", "`x` from `n` rows later, by default 1.", |call| shifted(call, 1));
    functions.window("first_value(x[, skip_nulls])", "`x` from the first row of the frame.", |call| edge(call, true));
    functions.window("last_value(x[, skip_nulls])", "`x` from the last row of the frame.", |call| edge(call, false));
}

/// A function of each row's number and position. It ignores its arguments, as in Hive.
fn ranking<R: Fixed>(
    call: &Call,
    rank: impl FnMut(u32, &Position) -> R + Copy + Send + Sync + 'static,
) -> Result<Window> {
    Ok(Window::blocks(Vec::from_iter(call.types().cloned()), R::DATA_TYPE, move |_, positions| {
        let mut rank = rank;
        let ranks = (0..).zip(positions).map(|(row, at)| rank(row, at)).collect();
        Ok(Column::from_values(R::DATA_TYPE, positions.len(), R::store(ranks), None))
    }))
}

/// What a ranking counts from the start of its partition.
#[derive(Clone, Copy, PartialEq)]
enum Counter {
    Rows,
    EarlierRows,
    PeerGroups,
}

impl Counter {
    /// Lets `ranking` go on from one part of a partition to the next.
    fn carry(self, ranking: Window) -> Window {
        Window::new(ranking.arguments, ranking.result, Arc::new(Carried(self, ranking.kernel)))
    }
}

struct Carried(Counter, Arc<dyn WindowKernel>);

impl WindowKernel for Carried {
    fn evaluate(&self, arguments: &[Column], positions: &[Position]) -> Result<Column> {
        self.1.evaluate(arguments, positions)
    }

    fn running(self: Arc<Self>, parts: Parts) -> Option<Running> {
        let mut before = 0i32;
        (parts.whole_peers || self.0 == Counter::Rows).then_some(Box::new(
            move |arguments: &[Column], positions: &[Position]| {
                let (within, rows) = (self.evaluate(arguments, positions)?, positions.len());
                let counted = if self.0 == Counter::PeerGroups { i32::slice(&within)[rows - 1] } else { rows as i32 };
                let ranks = unary(&[within], rows, &DataType::Int, |rank: i32| rank.wrapping_add(before));
                before = before.wrapping_add(counted);
                Ok(ranks)
            },
        ))
    }
}

/// The rows of an argument that may be a constant.
fn take(argument: &Column, rows: impl Iterator<Item = Option<u32>>) -> Result<Column> {
    let last = argument.len().saturating_sub(1) as u32;
    argument.take(&rows.map(|row| Some(row?.min(last))).collect::<UInt32Array>())
}

fn shifted(call: &Call, direction: i64) -> Result<Window> {
    let distance = match call.arity(1..=3)? {
        1 => Some(1),
        _ => call.constant(1).and_then(|distance| distance.as_i64()).filter(|&distance| distance >= 0),
    };
    let offset = direction * distance.ok_or_else(|| Error::invalid("n must be a constant integer from 0"))?;
    let mut types: Vec<_> = call.types().cloned().collect();
    if let [value, _, default] = &mut types[..] {
        // Hive converts the default to the value's type.
        meeting_type([&*value, &*default], common_type)?;
        *value = if *value == DataType::Void { default.clone() } else { value.clone() };
        *default = value.clone();
    }
    Ok(Window::blocks(types.clone(), types.remove(0), move |arguments, positions| {
        let sources = (0i64..).zip(positions).map(|(row, at)| {
            u32::try_from(row.saturating_add(offset)).ok().filter(|source| at.partition.contains(source))
        });
        let [values, _, default] = arguments else { return take(&arguments[0], sources) };
        let pick = |(row, source): (usize, Option<u32>)| {
            source.map_or(value_at(default, row), |at| value_at(values, at as usize))
        };
        Ok(Column::collect(values.data_type(), sources.enumerate().map(pick)))
    }))
}

fn edge(call: &Call, first: bool) -> Result<Window> {
    let skips_nulls = match (call.arity(1..=2)?, call.constant(1)) {
        (1, _) => false,
        (_, Some(Value::Boolean(skips_nulls))) => skips_nulls,
        _ => return Err(call.wrong(1, "a constant boolean")),
    };
    let mut types: Vec<_> = call.types().cloned().collect();
    Ok(Window::blocks(types.clone(), types.remove(0), move |arguments, positions| {
        let values = &arguments[0];
        let nulls = values.nulls().filter(|_| skips_nulls);
        let valid: Option<Vec<u32>> = nulls.map(|nulls| nulls.valid_indices().map(|row| row as u32).collect());
        let source = |Position { frame, .. }: &Position| match (&valid, first) {
            (None, true) => Some(frame.start),
            (None, false) => frame.end.checked_sub(1),
            (Some(valid), true) => valid.get(valid.partition_point(|&row| row < frame.start)).copied(),
            (Some(valid), false) => valid[..valid.partition_point(|&row| row < frame.end)].last().copied(),
        };
        take(values, positions.iter().map(|at| source(at).filter(|row| at.frame.contains(row))))
    }))
}
