//! Sorts rows in memory.
//!
//! Each row's keys become bytes that compare as the keys do. Rows are then sorted as integers made of the first twelve
//! bytes that vary and the row's number, which keeps ties in order. Rows that tie go on to their next bytes.

use arrow_array::ArrayRef;
use arrow_row::{RowConverter, Rows, SortField};
use hivelet_serde::{Block, DataType, Result};

use super::Order;
use crate::execution::Context;

/// Keys are encoded in parallel, in chunks of this many rows.
const CHUNK: usize = 1 << 14;
/// How many bytes of a key an entry holds.
const PREFIX: usize = 12;
/// How many bytes are searched at a time for those that vary.
const WINDOW: usize = 64;
/// So few rows are sorted by comparing their whole keys.
const FEW: usize = 24;
/// A key's bytes are copied and padded again at each level of nesting, so deeper keys are compared as they lie.
const MOST_NESTING: usize = 6;

/// Bytes of a key, above the row's number in the low 32 bits.
type Entry = u128;

/// The rows of `block` in sorted order.
pub fn permutation(context: &Context, block: &Block, order: &[Order]) -> Result<Vec<u32>> {
    let rows = block.len();
    if rows < 2 || order.is_empty() {
        return Ok((0..rows as u32).collect());
    }
    if let Some(sorted) = super::packed::permutation(context, block, order) {
        return Ok(sorted);
    }
    if order.iter().any(|key| nests_deeper(block.columns()[key.column].data_type(), MOST_NESTING)) {
        let (compare, mut sorted) = (super::comparator(block, block, order)?, Vec::from_iter(0..rows as u32));
        sorted.sort_by(|&a, &b| compare(a as usize, b as usize));
        return Ok(sorted);
    }
    let field =
        |key: &Order| SortField::new_with_options(block.columns()[key.column].data_type().physical(), key.options);
    let converter = RowConverter::new(order.iter().map(field).collect())?;
    let encode = |start: usize| {
        let chunk = block.slice(start, CHUNK.min(rows - start));
        converter.convert_columns(&order.iter().map(|key| key.array(&chunk)).collect::<Vec<ArrayRef>>())
    };
    let chunks = context.in_parallel(rows, (0..rows).step_by(CHUNK).collect(), encode);
    let keys = SortKeys(chunks.into_iter().collect::<Result<_, _>>()?);
    let mut entries: Vec<Entry> = (0..rows as Entry).collect();

    // Large groups of ties use all threads in turn, and small ones a thread each.
    let large = (rows / (4 * context.options.threads)).max(CHUNK);
    let (mut groups, mut small) = (vec![(entries.as_mut_slice(), 0)], Vec::new());
    while let Some((group, depth)) = groups.pop() {
        context.check_cancelled()?;
        if group.len() < large {
            small.push((group, depth));
        } else if let Some(depth) = keys.sort_in_parallel(context, group, depth) {
            groups.extend(ties(group).map(|group| (group, depth)));
        }
    }
    let share = small.len().div_ceil(16 * context.options.threads).max(1);
    context.in_parallel(rows, small.chunks_mut(share).collect(), |groups| {
        groups.iter_mut().for_each(|(group, depth)| keys.sort(group, *depth));
    });
    drop(keys);
    Ok(entries.iter().map(|&entry| entry as u32).collect())
}

fn nests_deeper(data_type: &DataType, levels: usize) -> bool {
    data_type.children().into_iter().any(|child| levels == 0 || nests_deeper(child, levels - 1))
}

/// The runs of sorted entries that hold the same bytes.
fn ties(entries: &mut [Entry]) -> impl Iterator<Item = &mut [Entry]> {
    entries.chunk_by_mut(|a, b| a >> 32 == b >> 32).filter(|run| run.len() > 1)
}

/// The encoded keys. None is the start of another, so padding them with zeros keeps their order.
struct SortKeys(Vec<Rows>);

/// Which bytes of a window differ among some keys, and the length of the longest key from there.
struct Survey {
    differences: [u8; WINDOW],
    longest: usize,
}

impl SortKeys {
    #[inline]
    fn bytes(&self, entry: Entry, depth: usize) -> &[u8] {
        let row = entry as u32 as usize;
        self.0[row / CHUNK].row(row % CHUNK).data().get(depth..).unwrap_or_default()
    }

    fn sort(&self, entries: &mut [Entry], depth: usize) {
        let mut groups = Vec::new();
        let mut next = Some((entries, depth));
        while let Some((group, depth)) = next {
            if group.len() <= FEW {
                group.sort_unstable_by_key(|&entry| (self.bytes(entry, depth), entry as u32));
            } else {
                let (positions, deeper) = self.survey(group, group[0], depth).positions(depth);
                self.fill(group, &positions, depth);
                group.sort_unstable();
                groups.extend(
                    deeper
                        .zip(Some(group))
                        .into_iter()
                        .flat_map(|(depth, group)| ties(group).map(move |run| (run, depth))),
                );
            }
            next = groups.pop();
        }
    }

    /// Sorts by the next varying bytes. Returns the depth at which to go on with ties, unless they are truly equal.
    fn sort_in_parallel(&self, context: &Context, entries: &mut [Entry], depth: usize) -> Option<usize> {
        let (rows, first) = (entries.len(), entries[0]);
        let surveys =
            context.in_parallel(rows, entries.chunks(CHUNK).collect(), |chunk| self.survey(chunk, first, depth));
        let (positions, deeper) = surveys.into_iter().reduce(Survey::merge)?.positions(depth);
        context.in_parallel(rows, entries.chunks_mut(CHUNK).collect(), |chunk| self.fill(chunk, &positions, depth));
        sort_on_threads(context, entries);
        deeper
    }

    fn survey(&self, entries: &[Entry], first: Entry, depth: usize) -> Survey {
        let mut model = [0; WINDOW];
        model.iter_mut().zip(self.bytes(first, depth)).for_each(|(model, &byte)| *model = byte);
        let mut survey = Survey { differences: [0; WINDOW], longest: 0 };
        for &entry in entries {
            // Two keys first differ before either ends, and there at least one differs from the model.
            let bytes = self.bytes(entry, depth);
            survey.longest = survey.longest.max(bytes.len());
            for ((difference, model), byte) in survey.differences.iter_mut().zip(&model).zip(bytes) {
                *difference |= model ^ byte;
            }
        }
        survey
    }

    fn fill(&self, entries: &mut [Entry], positions: &[usize], depth: usize) {
        for entry in entries {
            let bytes = self.bytes(*entry, depth);
            let prefix =
                positions.iter().fold(0, |prefix: Entry, &at| prefix << 8 | Entry::from(*bytes.get(at).unwrap_or(&0)));
            *entry = prefix << 32 | Entry::from(*entry as u32);
        }
    }
}

/// Sorts numbers, on all threads if they are many.
pub fn sort_on_threads<T: Ord + Send>(context: &Context, entries: &mut [T]) {
    let (rows, mut parts) = (entries.len(), vec![entries]);
    while parts.len() < context.options.threads && parts[0].len() > CHUNK {
        parts = context.in_parallel(rows, parts, halve).into_iter().flatten().collect();
    }
    context.in_parallel(rows, parts, <[T]>::sort_unstable);
}

/// The smaller half of the entries, and the larger.
fn halve<T: Ord>(entries: &mut [T]) -> [&mut [T]; 2] {
    let middle = entries.len() / 2;
    if !entries.is_sorted() {
        entries.select_nth_unstable(middle);
    }
    entries.split_at_mut(middle).into()
}

impl Survey {
    fn merge(mut self, other: Self) -> Self {
        self.differences.iter_mut().zip(other.differences).for_each(|(difference, other)| *difference |= other);
        Self { longest: self.longest.max(other.longest), ..self }
    }

    /// The first bytes that vary, and the depth after them if later ones may.
    fn positions(&self, depth: usize) -> (Vec<usize>, Option<usize>) {
        let mut varying = (0..WINDOW).filter(|&at| self.differences[at] != 0);
        let positions = varying.by_ref().take(PREFIX).collect();
        (positions, varying.next().or((self.longest > WINDOW).then_some(WINDOW)).map(|at| depth + at))
    }
}
