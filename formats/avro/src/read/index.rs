//! The first pass over rows, which finds where each wanted column's value starts.
//!
//! The second decodes one column at a time, and only for the rows that the filters have kept by then.

use std::hint::select_unpredictable;
use std::sync::Arc;

use hivelet_serde::Result;
use hivelet_serde::varint::CONTINUES;

use crate::binary::{Cursor, overrun};
use crate::schema::{Kind, Schema};

/// How many of the file's blocks are walked side by side.
pub const LANES: usize = 4;

/// How to pass each field of a row, and which of their starts to note.
pub struct Indexer {
    steps: Vec<Step>,
    /// How many starts are noted for each row.
    pub noted: usize,
}

struct Step {
    schema: Arc<Schema>,
    shape: Shape,
    /// In a union of null and one other type, the byte that means null.
    null: Option<u8>,
    note: Option<usize>,
}

/// The usual fields, whose length shows in their first eight bytes.
#[derive(Clone, Copy)]
enum Shape {
    Number,
    Bytes,
    Fixed(usize),
    Other,
}

/// Rows that lie end to end.
#[derive(Clone, Copy)]
pub struct Run {
    /// Where the next one starts.
    pub at: usize,
    /// Its number among the rows whose starts are noted together.
    pub row: usize,
    pub left: usize,
}

/// Where the wanted fields of some rows start, field after field.
#[derive(Default)]
pub struct Starts {
    places: Vec<u32>,
    rows: usize,
}

impl Starts {
    pub fn make_room(&mut self, rows: usize, indexer: &Indexer) {
        self.rows = rows;
        self.places.resize(rows * indexer.noted, 0);
    }

    pub fn of(&self, note: usize) -> &[u32] {
        &self.places[note * self.rows..][..self.rows]
    }
}

impl Indexer {
    /// An indexer of rows of `fields`, which notes the starts of those at `wanted`, in that order.
    pub fn new(fields: &[Arc<Schema>], wanted: &[usize]) -> Self {
        let step = |schema: &Arc<Schema>| {
            let (null, inner) = match &schema.kind {
                Kind::Union(branches) if branches.len() == 2 && branches[0].is_null() => (Some(0), &branches[1]),
                Kind::Union(branches) if branches.len() == 2 && branches[1].is_null() => (Some(2), &branches[0]),
                _ => (None, schema),
            };
            let shape = match inner.kind {
                Kind::Int | Kind::Long | Kind::Enum { .. } => Shape::Number,
                Kind::Bytes | Kind::String => Shape::Bytes,
                Kind::Boolean => Shape::Fixed(1),
                Kind::Float => Shape::Fixed(4),
                Kind::Double => Shape::Fixed(8),
                Kind::Fixed(size @ ..=256) => Shape::Fixed(size),
                _ => Shape::Other,
            };
            Step { schema: schema.clone(), shape, null, note: None }
        };
        let mut steps: Vec<_> = fields.iter().map(step).collect();
        wanted.iter().enumerate().for_each(|(note, &field)| steps[field].note = Some(note));
        Self { steps, noted: wanted.len() }
    }

    /// Passes rows of all `runs` until one has none left, or has a row that fails.
    ///
    /// Within a run each field waits for the one before it. Across runs the processor overlaps them.
    #[inline(never)]
    pub fn pass<const N: usize>(&self, bytes: &[u8], runs: &mut [Run; N], starts: &mut Starts) -> Result<()> {
        let (mut places, firsts) = (runs.map(|run| run.at), runs.map(|run| run.row));
        for row in 0..runs.iter().map(|run| run.left).min().unwrap_or(0) {
            for step in &self.steps {
                if let Some(note) = step.note {
                    let starts = &mut starts.places[note * starts.rows + row..];
                    (0..N).for_each(|lane| starts[firsts[lane]] = places[lane] as u32);
                }
                step.pass_each(bytes, &mut places)?;
            }
            if places.iter().any(|&at| at > bytes.len()) {
                return Err(overrun());
            }
            runs.iter_mut().zip(places).for_each(|(run, at)| *run = Run { at, row: run.row + 1, left: run.left - 1 });
        }
        Ok(())
    }
}

impl Step {
    #[inline(always)]
    fn pass_each<const N: usize>(&self, bytes: &[u8], places: &mut [usize; N]) -> Result<()> {
        match self.shape {
            Shape::Number => self.pass_by(bytes, places, |word| {
                let ends = !word & CONTINUES;
                (ends.trailing_zeros() as usize / 8 + 1, ends != 0)
            }),
            Shape::Bytes => self.pass_by(bytes, places, |word| (usize::from(word as u8 >> 1) + 1, word & 0x81 == 0)),
            Shape::Fixed(len) => self.pass_by(bytes, places, |_| (len, true)),
            Shape::Other => self.pass_by(bytes, places, |_| (0, false)),
        }
    }

    /// `measure` gives the length of a value from its first word, and whether that is right. There is no branch on
    /// NULL, which is often unpredictable.
    #[inline(always)]
    fn pass_by<const N: usize>(
        &self,
        bytes: &[u8],
        places: &mut [usize; N],
        measure: impl Fn(u64) -> (usize, bool),
    ) -> Result<()> {
        for at in places {
            let (len, is_right) = match (bytes.get(*at..*at + 9), self.null) {
                (Some(&[tag, ref value @ ..]), Some(null)) => {
                    // NULL is measured as a value of one zero byte would be.
                    let word = u64::from_le_bytes(value.try_into().expect("eight bytes"));
                    let (len, is_right) = measure(select_unpredictable(tag == null, 0, word));
                    (select_unpredictable(tag == null, 1, len + 1), is_right && tag & !2 == 0)
                }
                (Some(head), None) => measure(u64::from_le_bytes(head[..8].try_into().expect("eight bytes"))),
                _ => (0, false),
            };
            *at = if is_right { *at + len } else { self.pass(bytes, *at)? };
        }
        Ok(())
    }

    #[cold]
    #[inline(never)]
    fn pass(&self, bytes: &[u8], at: usize) -> Result<usize> {
        let mut input = Cursor(bytes.get(at..).ok_or_else(overrun)?);
        input.skip(&self.schema)?;
        Ok(bytes.len() - input.0.len())
    }
}
