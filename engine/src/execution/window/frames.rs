//! Finds each row's partition, peers and frame.

use std::ops::Range;

use hivelet_serde::function::Position;
use hivelet_serde::{Block, Column, Error, Result, Value};

use crate::execution::columns::{Zeros, select};
use crate::execution::keys::Keys;
use crate::execution::sort::Order;
use crate::plan::Frame;

/// The partition and the peers of each row of some whole, sorted partitions.
pub fn positions(block: &Block, partition_by: &[Order], order_by: &[Order]) -> Result<Vec<Position>> {
    let len = u32::try_from(block.len()).map_err(|_| Error::limit("a window partition may have at most 2^32 rows"))?;
    let (new_partition, new_peers) = (changes(block, partition_by)?, changes(block, order_by)?);
    let end_from =
        |start: u32, end: u32, changes: &[bool]| (start + 1..end).find(|&row| changes[row as usize]).unwrap_or(end);
    let mut positions = Vec::with_capacity(block.len());
    let (mut partition, mut peers) = (0..0, 0..0);
    for row in 0..len {
        if row == partition.end {
            partition = row..end_from(row, len, &new_partition);
        }
        if row == peers.end {
            peers = row..end_from(row, partition.end, &new_peers);
        }
        positions.push(Position { partition: partition.clone(), peers: peers.clone(), frame: 0..0 });
    }
    Ok(positions)
}

/// Whether each row's keys differ from those of the row before.
fn changes(block: &Block, order: &[Order]) -> Result<Vec<bool>> {
    Ok(Keys::new(select(block, order.iter().map(|key| key.column)).columns(), block.len(), Zeros::Equal)?.changes())
}

/// Gives each position its frame.
pub fn set_frames(positions: &mut [Position], frame: Frame, block: &Block, order_by: &[Order]) {
    if let Frame { start: None, end: None | Some(0), range } = frame {
        for (after, position) in (1..).zip(positions) {
            let current = if range { position.peers.end } else { after };
            position.frame = position.partition.start..frame.end.map_or(position.partition.end, |_| current);
        }
        return;
    }
    let key = order_by.first().map(|key| &block.columns()[key.column]);
    let mut cursors = [0, 0];
    for (row, position) in (0..).zip(positions) {
        let Position { partition, peers, .. } = &*position;
        let mut bound = |offset: Option<i64>, is_end: bool| {
            let edge = |rows: &Range<u32>| if is_end { rows.end } else { rows.start };
            match (offset, key) {
                (None, _) => edge(partition),
                (Some(offset), _) if !frame.range => {
                    let at = offset.saturating_add(i64::from(row) + i64::from(is_end));
                    at.clamp(partition.start.into(), partition.end.into()) as u32
                }
                (Some(0), _) | (_, None) => edge(peers),
                (Some(offset), Some(key)) => advance(&mut cursors[usize::from(is_end)], key, row, offset, position),
            }
        };
        let (start, end) = (bound(frame.start, false), bound(frame.end, true));
        position.frame = start..end.max(start);
    }
}

/// Moves `cursor` to a bound of a RANGE frame: the first row within a PRECEDING offset, or beyond a FOLLOWING one.
///
/// So, as in Hive, a frame that ends at `n PRECEDING` or starts at `n FOLLOWING` lacks the rows just `n` away.
fn advance(cursor: &mut u32, key: &Column, row: u32, offset: i64, position: &Position) -> u32 {
    let is_far = |other: u32| are_apart(key, row as usize, other as usize, offset.unsigned_abs());
    let rows = if offset < 0 {
        position.partition.start..position.peers.start
    } else {
        position.peers.end..position.partition.end
    };
    *cursor = rows.start.max(*cursor);
    while *cursor < rows.end && is_far(*cursor) == (offset < 0) {
        *cursor += 1;
    }
    *cursor
}

/// Whether two rows that are not peers differ by more than `amount`: of days for dates, and seconds for timestamps.
fn are_apart(key: &Column, a: usize, b: usize, amount: u64) -> bool {
    let exceeds =
        |a: i128, b: i128, digits: u8| a.abs_diff(b) > u128::from(amount).saturating_mul(10u128.pow(digits.into()));
    let floats = |a: f64, b: f64| (a - b).abs().partial_cmp(&(amount as f64)).is_none_or(|order| order.is_gt());
    match (key.value(a), key.value(b)) {
        (Value::Float(a), Value::Float(b)) => floats(a.into(), b.into()),
        (Value::Double(a), Value::Double(b)) => floats(a, b),
        (Value::Decimal(a), Value::Decimal(b)) => exceeds(a.unscaled, b.unscaled, a.scale),
        (Value::Date(a), Value::Date(b)) => exceeds(a.0.into(), b.0.into(), 0),
        (Value::Timestamp(a), Value::Timestamp(b)) => exceeds(a.0, b.0, 9),
        (a, b) => a.as_i64().zip(b.as_i64()).is_none_or(|(a, b)| a.abs_diff(b) > amount),
    }
}
