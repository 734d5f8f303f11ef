//! DISTINCT aggregates over frames.

use arrow_array::UInt32Array;
use hivelet_serde::function::{Position, WindowKernel};
use hivelet_serde::{Block, Column, Result};

use crate::execution::aggregate::GroupIndex;

/// Evaluates `kernel` so that it sees equal arguments once in each frame.
pub fn evaluate(kernel: &dyn WindowKernel, args: &[Column], positions: &[Position]) -> Result<Column> {
    let len = positions.len();
    let expand = |arg: &Column| if arg.len() == len { Ok(arg.clone()) } else { arg.repeat(0, len) };
    let args = args.iter().map(expand).collect::<Result<Vec<_>>>()?;
    let (groups, firsts) = GroupIndex::default().assign(&Block::new(args.clone(), len))?;
    // For each row, one more than the last row before it that has the same arguments, or 0.
    let mut latest = vec![0; firsts.len()];
    let earlier: Vec<u32> =
        (1..).zip(groups).map(|(after, group)| std::mem::replace(&mut latest[group as usize], after)).collect();
    let pick = |rows: UInt32Array| args.iter().map(|arg| arg.take(&rows)).collect::<Result<Vec<_>>>();

    if positions.iter().all(|position| position.frame.start == position.partition.start) {
        // Aggregates skip NULL, so it can stand for each repeat.
        let rows = (0..)
            .zip(positions)
            .map(|(row, position)| (earlier[row as usize] <= position.partition.start).then_some(row));
        return kernel.evaluate(&pick(rows.collect())?, positions);
    }
    let of_frame = |position: &Position| {
        let frame = position.frame.clone();
        let mut rows: Vec<_> = frame.clone().filter(|&row| earlier[row as usize] <= frame.start).collect();
        let count = rows.len() as u32;
        // One more row gives even an empty frame a place to stand.
        rows.push(0);
        let whole = Position { partition: 0..count + 1, peers: 0..count + 1, frame: 0..count };
        kernel.evaluate(&pick(rows.into())?, &vec![whole; count as usize + 1])?.repeat(0, 1)
    };
    Column::concat(&positions.iter().map(of_frame).collect::<Result<Vec<_>>>()?)
}
