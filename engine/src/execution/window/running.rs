//! Running totals and ranks, which pass through a partition of any size a part at a time.

use hivelet_serde::function::{Parts, Running};
use hivelet_serde::{Block, Result};

use super::Windows;
use crate::execution::columns::{extend, select};
use crate::execution::sort::{comparator, partition_point};
use crate::execution::spill::Stored;
use crate::execution::stream::{Batcher, Sink};
use crate::plan::{Frame, WindowCall};

/// The functions' progress through one partition.
pub struct Runner<'a> {
    windows: &'a Windows<'a>,
    /// One for each call that is demanded.
    kernels: Vec<Option<Running>>,
    whole_peers: bool,
}

impl<'a> Runner<'a> {
    /// A runner, if no call looks further ahead than its row's peers.
    pub fn new(windows: &'a Windows<'a>) -> Option<Self> {
        [false, true].into_iter().find_map(|whole_peers| {
            let kernel = |call: &Option<WindowCall>| {
                let Some(call) = call else { return Some(None) };
                let Frame { range, start, end } = call.frame;
                let running_frames = start.is_none() && end == Some(0) && (whole_peers || !range);
                call.function
                    .kernel
                    .clone()
                    .running(Parts { whole_peers, running_frames })
                    .filter(|_| !call.distinct)
                    .map(Some)
            };
            Some(Self { windows, kernels: windows.calls.iter().map(kernel).collect::<Option<_>>()?, whole_peers })
        })
    }

    /// Yields the rows of `blocks` with their results.
    pub fn run(mut self, blocks: Vec<Stored>, sink: Sink) -> Result<()> {
        let (mut batcher, mut waiting) = (Batcher::new(self.windows.context, sink), Vec::new());
        for stored in blocks {
            let block = stored.load()?;
            let Some(cut) = self.last_cut(waiting.last(), &block)? else {
                waiting.push(block);
                continue;
            };
            waiting.push(block.slice(0, cut));
            batcher.push(&self.compute(&waiting)?)?;
            waiting = vec![block.slice(cut, block.len() - cut)];
        }
        batcher.push(&self.compute(&waiting)?)?;
        batcher.flush()
    }

    /// The last row of `block` that may start a part, unless none of them would end another.
    fn last_cut(&self, before: Option<&Block>, block: &Block) -> Result<Option<usize>> {
        let (order, last) = (self.windows.order_by, block.len() - 1);
        let compare = comparator(block, block, order)?;
        let cut = if self.whole_peers { partition_point(0..last, |row| compare(row, last).is_ne()) } else { last };
        Ok(match before {
            _ if cut > 0 => Some(cut),
            Some(before) if !self.whole_peers || comparator(before, block, order)?(0, 0).is_ne() => Some(0),
            _ => None,
        })
    }

    fn compute(&mut self, part: &[Block]) -> Result<Block> {
        let block = Block::concat(part)?;
        let results = self.windows.results_by(&block, &[], |number, _, args, positions| {
            self.kernels[number].as_mut().expect("a kernel for each demanded call")(args, positions)
        })?;
        Ok(extend(select(&block, 0..self.windows.width), results))
    }
}
