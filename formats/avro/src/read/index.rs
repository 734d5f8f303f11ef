//! The first pass over rows, which finds where each wanted column's value starts.
//!
//! The second decodes one column at a time, and only for the rows that the filters have kept by then.

use std::hint::select_unpredictable;
use std::sync::Arc;

use hivelet_serde::Result;

use crate::binary::{CONTINUES, Cursor, overrun};
use crate::schema::{Kind, Schema};

/// How to pass each field of a row, and which of their starts to note.
pub struct Indexer {
    steps: Vec<Step>,
    /// How many starts are noted for each row. The last is where the unwanted fields' go.
    pub stride: usize,
}

struct Step {
    schema: Arc<Schema>,
    shape: Shape,
    /// In a union of null and one other type, the byte that means null.
    null: Option<u8>,
    note: usize,
}

/// The usual fields, whose length shows in their first eight bytes.
#[derive(Clone, Copy)]
enum Shape {
    Number,
    Bytes,
    Fixed(usize),
    Other,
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
                _ => Shape::Other,
            };
            Step { schema: schema.clone(), shape, null, note: wanted.len() }
        };
        let mut steps: Vec<_> = fields.iter().map(step).collect();
        wanted.iter().enumerate().for_each(|(note, &field)| steps[field].note = note);
        Self { steps, stride: wanted.len() + 1 }
    }

    /// Passes the row at `at` of `bytes`, fills `starts`, and returns where it ends.
    #[inline(always)]
    pub fn row(&self, bytes: &[u8], mut at: usize, starts: &mut [u32]) -> Result<usize> {
        for step in &self.steps {
            starts[step.note] = at as u32;
            at = match bytes.get(at..at + 9).and_then(|head| step.quick_len(head)) {
                Some(len) => at + len,
                None => step.pass(bytes, at)?,
            };
        }
        if at > bytes.len() { Err(overrun()) } else { Ok(at) }
    }
}

impl Step {
    /// The length of the field that starts with `head`. It has no branch on NULL, which is often unpredictable.
    #[inline(always)]
    fn quick_len(&self, head: &[u8]) -> Option<usize> {
        let measure = |value: &[u8], is_null: bool| match self.shape {
            Shape::Number => {
                let ends = !u64::from_le_bytes(*value.first_chunk()?) & CONTINUES;
                (ends != 0).then(|| ends.trailing_zeros() as usize / 8 + 1)
            }
            Shape::Bytes => {
                (select_unpredictable(is_null, 0, value[0] & 0x81) == 0).then(|| usize::from(value[0] >> 1) + 1)
            }
            Shape::Fixed(len) => Some(len),
            Shape::Other => None,
        };
        let Some(null) = self.null else { return measure(head, false) };
        let is_null = head[0] == null;
        let len = measure(&head[1..], is_null).filter(|_| head[0] & !2 == 0)?;
        Some(select_unpredictable(is_null, 1, len + 1))
    }

    #[inline(never)]
    fn pass(&self, bytes: &[u8], at: usize) -> Result<usize> {
        let mut input = Cursor(bytes.get(at..).ok_or_else(overrun)?);
        input.skip(&self.schema)?;
        Ok(bytes.len() - input.0.len())
    }
}
