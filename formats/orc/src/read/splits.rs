//! Cutting a stripe into splits at its row groups, and reading one.

use std::mem::take;
use std::ops::Range;
use std::sync::Arc;

use foldhash::HashMap;
use hivelet_serde::interop::Matching;
use hivelet_serde::{BlockWriter, Column, Location, Origin, Result, Split};
use prost::Message;

use super::column::Decoder;
use super::input::{Input, SharedChunk};
use super::picks::Picks;
use super::stripe::Stripe;
use crate::compression::Codec;
use crate::proto::{ColumnStatistics, StreamKind};

/// The splits of one stripe.
pub struct StripeSplits {
    stripe: Stripe,
    /// The row groups that may hold wanted rows and are in no split yet.
    groups: std::vec::IntoIter<usize>,
    groups_per_split: usize,
    shape: Shape,
    /// The stripe's bytes that no split stands for yet.
    bytes: u64,
    /// The chunks in which the next split starts, by their offsets.
    shared: HashMap<u64, Arc<SharedChunk>>,
}

/// What a split needs to know of its stripe.
#[derive(Clone, Copy)]
struct Shape {
    first_row: u64,
    stride: usize,
    block_rows: usize,
    has_null_rows: bool,
}

/// A decoder, and the row of its stripe that it has come to. It falls behind while filters leave no row for it.
struct Cursor {
    decoder: Decoder,
    row: usize,
}

impl StripeSplits {
    /// The splits of `stripe`, which stand for `bytes` of the file.
    pub fn new(mut stripe: Stripe, bytes: u64) -> Result<Self> {
        stripe.load_index()?;
        let row_bytes = stripe.wanted_bytes().div_ceil(stripe.rows as u64).max(1) as usize;
        // Far larger than a split of text, since each sets up all its streams anew.
        let split_rows = stripe.scan.request.options().split_bytes.saturating_mul(8) / row_bytes.max(16);
        let (block_rows, has_null_rows) = (stripe.scan.block_rows(row_bytes), stripe.has_null_rows());
        let shape = Shape { first_row: stripe.first_row, stride: stripe.stride, block_rows, has_null_rows };
        let (groups, groups_per_split) = (matching_groups(&stripe)?.into_iter(), (split_rows / stripe.stride).max(1));
        if let Some((&first, &last)) = groups.as_slice().first().zip(groups.as_slice().last()) {
            use StreamKind::*;
            stripe.announce(&[Present, DictionaryData, Data, Length, Secondary], first..=last);
        }
        Ok(Self { stripe, groups, groups_per_split, shape, bytes, shared: HashMap::default() })
    }
}

fn matching_groups(stripe: &Stripe) -> Result<Vec<usize>> {
    let groups = 0..stripe.rows.div_ceil(stripe.stride);
    if groups.len() == 1 {
        return Ok(groups.collect());
    }
    let (mut indexes, in_utc) = (HashMap::default(), stripe.is_in_utc());
    let mut statistics = |id, group: usize| {
        let entries = indexes.entry(id).or_insert_with(|| stripe.index(id)).as_ref().ok()?.as_ref()?;
        ColumnStatistics::decode(entries[group].statistics.as_deref()?).ok()
    };
    let matching = groups.filter(|&group| stripe.scan.may_match(in_utc, |id| statistics(id, group))).collect();
    indexes.into_values().try_for_each(|index| index.map(drop))?;
    Ok(matching)
}

impl Iterator for StripeSplits {
    type Item = Split;

    fn next(&mut self) -> Option<Split> {
        let (stripe, shape, left) = (&self.stripe, self.shape, self.groups.len());
        let groups: Vec<_> = self.groups.by_ref().take(self.groups_per_split).collect();
        let (first, following) = (*groups.first()?, self.groups.as_slice().first().copied());
        let bytes = self.bytes / left as u64 * groups.len() as u64;
        self.bytes -= bytes;

        let (source, earlier) = (&stripe.scan.tail.source, take(&mut self.shared));
        let mut memory = 0;
        let mut open = |id, kind| {
            let extent = stripe.stream(id, kind).cloned().unwrap_or_default();
            // Each stream holds a chunk, and a block's values.
            memory += (extent.end - extent.start).saturating_mul(8).min(source.chunk_size as u64);
            memory += 16 * shape.block_rows as u64;
            let chunk_of = |group: usize| Some(extent.marks.get(group).filter(|_| source.codec != Codec::None)?.chunk);
            let mut shared = Vec::from_iter(chunk_of(first).and_then(|offset| earlier.get(&offset)).cloned());
            if let Some(offset) = following.and_then(chunk_of).filter(|&offset| offset < extent.end) {
                if shared.first().is_none_or(|chunk| chunk.offset != offset) {
                    shared.push(SharedChunk::new(offset));
                }
                self.shared.insert(offset, shared[shared.len() - 1].clone());
            }
            Input::new(source.clone(), extent, shared)
        };
        let mut cursor = |node| {
            let decoder = Decoder::new(node, stripe, &mut open);
            let decoder = if shape.has_null_rows { decoder.within_rows(open(0, StreamKind::Present)) } else { decoder };
            Box::new(Cursor { decoder, row: 0 })
        };
        let mut cursors: Vec<_> = stripe.scan.plan.decoded.iter().map(|node| node.as_ref().map(&mut cursor)).collect();

        let rows = |run: &[usize]| run[0] * stripe.stride..stripe.rows.min((run[run.len() - 1] + 1) * stripe.stride);
        let ranges: Vec<_> = groups.chunk_by(|a, b| a + 1 == *b).map(rows).collect();
        let split = Split::new(bytes, move |output| {
            ranges.into_iter().try_for_each(|rows| shape.read(rows, &mut cursors, output))
        });
        Some(split.holding(memory))
    }
}

impl Shape {
    fn read(
        self,
        range: Range<usize>,
        cursors: &mut [Option<Box<Cursor>>],
        output: &mut BlockWriter<'_>,
    ) -> Result<()> {
        for start in range.clone().step_by(self.block_rows) {
            let (count, before) = (self.block_rows.min(range.end - start), self.first_row + start as u64);
            output.by_column(count, Origin::AfterRows(before), |wanted, rows, builder| {
                let Some(cursor) = cursors[wanted.index].as_mut().filter(|_| !rows.is_empty()) else { return Ok(()) };
                let picks = if rows.len() == count { Picks::All } else { Picks::Some(rows) };
                let column = self.decode(cursor, start, count, picks);
                Matching::ByName.append(&column.map_err(|error| error.at(Location::Row(before + 1)))?, builder)
            })?;
        }
        Ok(())
    }

    fn decode(self, cursor: &mut Cursor, start: usize, count: usize, picks: Picks<'_>) -> Result<Column> {
        let group = start / self.stride;
        if group * self.stride > cursor.row {
            cursor.decoder.seek(group);
            cursor.row = group * self.stride;
        }
        for skipped in (cursor.row..start).step_by(self.block_rows) {
            cursor.decoder.read(self.block_rows.min(start - skipped), Picks::Some(&[]))?;
        }
        cursor.row = start + count;
        let column = cursor.decoder.read(count, picks)?;
        Ok(if self.has_null_rows { column.children()[0].clone() } else { column })
    }
}
