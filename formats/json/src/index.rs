//! The first pass: checks each record, and notes the token of each wanted column.

use fearless_simd::{prelude::*, u8x32};
use hashbrown::HashMap;
use hivelet_serde::{Schema, Span};

use crate::{
    fields::Fields,
    options::Options,
    parser::{Fault, Lacks, Parser, Step, Tape},
    token::{Parsed, Token},
};

/// How many gaps are remembered, and how long one may be. Others are parsed each time.
const MAX_GAPS: usize = 4096;
const MAX_GAP_LENGTH: usize = 256;
/// The field of a gap that ends its object.
const END: u32 = u32::MAX;

/// The bytes between two values of a record, such as `, "id": `, and what they lead to.
///
/// Records mostly repeat the gaps of the record before, so one comparison replaces the parsing and look-up of a key.
#[derive(Clone, Debug, Default)]
struct Gap {
    head: [u8; 32],
    /// The bytes of `head` that count.
    mask: u32,
    length: u32,
    /// One past the last field for an unknown key.
    field: u32,
    /// The gap that came next the last time.
    next: u32,
    tail: Box<[u8]>,
}

impl Gap {
    #[inline(always)]
    fn is_at<S: Simd>(&self, parser: Parser<S>, at: usize) -> bool {
        let same = u8x32::load_array(parser.simd, parser.window(at)).simd_eq(u8x32::load_array(parser.simd, self.head));
        !(same.to_bitmask() as u32) & self.mask == 0
            && (self.length <= 32 || parser.bytes.get(at + 32..at + self.length as usize) == Some(&self.tail))
    }
}

/// The tokens of some rows.
#[derive(Clone, Debug)]
pub struct Index {
    fields: Fields,
    refuse_unknown_keys: bool,
    /// Only a cache: no result depends on it. The first two match nothing, and their `next` are the first gap of a
    /// record and the gap after one that is not remembered.
    gaps: Vec<Gap>,
    gap_numbers: HashMap<Box<[u8]>, u32>,
    /// A run of cells for each wanted column, after one that takes all other values.
    cells: Vec<Token>,
    /// Where each field's run starts.
    runs: Vec<usize>,
    capacity: usize,
    pub tape: Tape,
    scratch: Vec<u8>,
}

impl Index {
    pub fn new(schema: &Schema, options: &Options) -> Self {
        let unmatched = Gap { length: u32::MAX, mask: u32::MAX, ..Gap::default() };
        Self {
            fields: Fields::new(schema, options),
            refuse_unknown_keys: options.refuse_unknown_keys,
            gaps: vec![unmatched; 2],
            gap_numbers: HashMap::new(),
            cells: Vec::new(),
            runs: vec![0; schema.len() + 1],
            capacity: 0,
            tape: Tape::default(),
            scratch: Vec::new(),
        }
    }

    /// Makes room for `capacity` rows of NULLs in the given columns.
    pub fn reset(&mut self, columns: impl Iterator<Item = usize>, capacity: usize) {
        // An odd length keeps the runs from sharing cache sets.
        self.capacity = capacity | 1;
        self.runs.fill(0);
        let mut end = self.capacity;
        for column in columns {
            self.runs[self.fields.leaders[column]] = end;
            end += self.capacity;
        }
        self.cells.clear();
        self.cells.resize(end, Token::default());
        self.tape.tokens.clear();
    }

    /// The cells of a wanted column.
    pub fn column(&self, column: usize) -> &[Token] {
        &self.cells[self.runs[self.fields.leaders[column]]..][..self.capacity]
    }

    /// Makes a row all NULLs again.
    pub fn clear_row(&mut self, row: usize) {
        self.cells[row..].iter_mut().step_by(self.capacity).for_each(|cell| *cell = Token::default());
    }

    /// Reads records into the rows from `row` on, while each is exactly one object. Gives how many were.
    #[inline(always)]
    pub fn read_objects<S: Simd>(&mut self, parser: Parser<S>, records: &[Span], row: usize) -> usize {
        // The parser sees the whole buffer, so that its loads need no padding. It may overrun a malformed record.
        for (count, record) in records.iter().enumerate() {
            if self.read_object(parser, record.start as usize, row + count).ok() != Some(record.end as usize) {
                return count;
            }
        }
        records.len()
    }

    #[inline(always)]
    pub fn read_object<S: Simd>(&mut self, parser: Parser<S>, mut at: usize, row: usize) -> Step {
        let (mut last, start) = (0, at);
        loop {
            let guess = self.gaps[last].next as usize;
            let gap = &self.gaps[guess];
            let field;
            (last, field, at) = if gap.is_at(parser, at) {
                (guess, gap.field, at + gap.length as usize)
            } else {
                self.read_gap(parser, at, at == start, last)?
            };
            let Some(&run) = self.runs.get(field as usize) else { return Ok(at) };
            (self.cells[run + row], at) = parser.value(at, run > 0, &mut self.tape)?;
        }
    }

    /// Parses a gap that was not foreseen, and gives its number, its field and its end.
    #[inline(always)]
    fn read_gap<S: Simd>(
        &mut self,
        parser: Parser<S>,
        at: usize,
        first: bool,
        last: usize,
    ) -> Step<(usize, u32, usize)> {
        let next = match (first, parser.byte(at)) {
            (true, b'{') => parser.space(at + 1),
            (true, _) => return Err(Fault { at, lacks: Lacks::Object }),
            (false, _) => parser.separator(at, b'}')?,
        };
        let (key, end) = if parser.byte(next) == b'}' {
            (None, next + 1)
        } else {
            parser.key(next).map(|(key, end)| (Some(key), end))?
        };
        let text = &parser.bytes[at..end];
        let (number, field) = match self.gap_numbers.get(text) {
            Some(&number) => (number as usize, self.gaps[number as usize].field),
            None => self.learn(parser.bytes, text, key)?,
        };
        self.gaps[last].next = number as u32;
        Ok((number, field, end))
    }

    #[inline(never)]
    fn learn(&mut self, bytes: &[u8], text: &[u8], key: Option<Token>) -> Step<(usize, u32)> {
        let Some(key) = key else { return Ok((self.remember(text, END), END)) };
        let field = match self.fields.find(Parsed { bytes, tokens: &[] }.text(key, &mut self.scratch), 0) {
            Some(field) => field as u32,
            None if self.refuse_unknown_keys => return Err(Fault { at: key.range().start, lacks: Lacks::Column }),
            None => self.fields.leaders.len() as u32,
        };
        Ok((self.remember(text, field), field))
    }

    fn remember(&mut self, text: &[u8], field: u32) -> usize {
        // The same bytes could start a longer gap if they end in the `=` of `=>`, or in a comment.
        let open_ended = text.ends_with(b"=") || text.contains(&b'#') || text.windows(2).any(|pair| pair == b"//");
        if open_ended || text.len() > MAX_GAP_LENGTH || self.gaps.len() == MAX_GAPS {
            return 1;
        }
        let (head, tail) = text.split_at(text.len().min(32));
        let mut gap = Gap { mask: u32::MAX >> (32 - head.len()), length: text.len() as u32, field, ..Gap::default() };
        gap.head[..head.len()].copy_from_slice(head);
        gap.tail = tail.into();
        self.gap_numbers.insert(text.into(), self.gaps.len() as u32);
        self.gaps.push(gap);
        self.gaps.len() - 1
    }

    /// Reads an array as a row whose columns are its items, as OpenX does.
    pub fn read_array<S: Simd>(&mut self, parser: Parser<S>, at: usize, row: usize) -> Step {
        let (array, end) = parser.any_value::<true>(at, &mut self.tape)?;
        let items = Parsed { bytes: parser.bytes, tokens: &self.tape.tokens }.children(array);
        items.zip(&self.fields.leaders).for_each(|(item, &field)| self.cells[self.runs[field] + row] = item);
        Ok(end)
    }
}
