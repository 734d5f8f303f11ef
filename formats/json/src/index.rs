//! The first pass: checks each record, and notes the token of each wanted column.

use fearless_simd::Simd;
use hivelet_serde::{Schema, Span};

use crate::{
    fields::Fields,
    gaps::{Gap, Gaps, START, UNKNOWN},
    options::Options,
    parser::{Fault, Lacks, Parser, Step, Tape},
    token::{Parsed, Token},
};

/// The field of a gap that ends its object. That of an unknown key is one past the last.
const END: u32 = u32::MAX;
/// How many records are read side by side.
const LANES: usize = 32;
/// Fewer records than this are quicker to finish one by one.
const MANY_STRAYS: u32 = 6;

/// Records side by side whose keys were not the guessed ones.
struct Strays {
    lanes: u32,
    /// The last gap that each has passed.
    lasts: [usize; LANES],
}

/// The tokens of some rows.
#[derive(Clone, Debug)]
pub struct Index {
    fields: Fields,
    refuse_unknown_keys: bool,
    gaps: Gaps,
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
        Self {
            fields: Fields::new(schema, options),
            refuse_unknown_keys: options.refuse_unknown_keys,
            gaps: Gaps::default(),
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
    ///
    /// The parser sees the whole buffer, so that its loads need no padding. It may overrun a malformed record.
    #[inline(always)]
    pub fn read_objects<S: Simd>(&mut self, parser: Parser<S>, records: &[Span], row: usize) -> usize {
        // A record that stops the reading wastes the work on those beside it, so there are few at first.
        let mut done = 0;
        while done < records.len() {
            let batch = &records[done..records.len().min(done + (2 * done).clamp(1, LANES))];
            let mut ends = [0; LANES];
            self.read_side_by_side(parser, batch, row + done, &mut ends);
            if let Some(good) = batch.iter().zip(ends).position(|(record, end)| end == 0 || end != record.end as usize)
            {
                (good..batch.len()).for_each(|spoilt| self.clear_row(row + done + spoilt));
                return done + good;
            }
            done += batch.len();
        }
        done
    }

    /// Takes all `records` through one guessed gap and its value, and then through the next. Within a record each
    /// step waits for the one before; across records the processor overlaps them, and meets values of one type.
    ///
    /// The records that stray from the guesses are finished afterwards. `ends` gets where each well-formed object ends.
    #[inline(always)]
    fn read_side_by_side<S: Simd>(
        &mut self,
        parser: Parser<S>,
        records: &[Span],
        row: usize,
        ends: &mut [usize; LANES],
    ) {
        let mut places = [0; LANES];
        places.iter_mut().zip(records).for_each(|(place, record)| *place = record.start as usize);
        let (mut live, mut last) = (u32::MAX >> (LANES - records.len()), START);
        let mut astray = Strays { lanes: 0, lasts: [START; LANES] };
        while live != 0 {
            let (mut strays, mut next) = (live, last);
            if let Some((number, &gap)) = self.gaps.guess(last) {
                let (run, mut unusual) = (self.runs.get(gap.field as usize).copied(), 0);
                let cells = &mut self.cells[run.unwrap_or(0) + row..];
                (strays, next) = (0, number);
                for lane in lanes(live) {
                    let at = places[lane];
                    if !parser.window(at).is_some_and(
                        #[inline(always)]
                        |window| gap.starts(parser.simd, window),
                    ) {
                        strays |= 1 << lane;
                    } else if run.is_some()
                        && let Some(scalar) = parser.usual_scalar(at + gap.length)
                    {
                        (cells[lane], places[lane]) = scalar;
                    } else {
                        unusual |= 1 << lane;
                    }
                }
                for lane in lanes(unusual) {
                    let at = places[lane] + gap.length;
                    match run.map(|run| self.read_value(parser, at, run, row + lane)) {
                        Some(Ok(end)) => places[lane] = end,
                        Some(Err(_)) => live ^= 1 << lane,
                        None => (ends[lane], live) = (at, live ^ 1 << lane),
                    }
                }
            }
            lanes(strays).for_each(|lane| astray.lasts[lane] = last);
            (live, last, astray.lanes) = (live ^ strays, next, astray.lanes | strays);
        }
        let mut alone = 0;
        while astray.lanes.count_ones() >= MANY_STRAYS {
            alone |= self.step_strays(parser, &mut astray, &mut places, row, ends);
        }
        for lane in lanes(alone | astray.lanes) {
            ends[lane] = self.read_members(parser, places[lane], astray.lasts[lane], row + lane).unwrap_or(0);
        }
    }

    /// Takes records through one gap and value each, whatever their keys. It looks all gaps up, and then reads the
    /// values kind by kind, which leaves few branches to mispredict. Gives the lanes whose gaps are not known.
    #[inline(always)]
    fn step_strays<S: Simd>(
        &mut self,
        parser: Parser<S>,
        strays: &mut Strays,
        places: &mut [usize; LANES],
        row: usize,
        ends: &mut [usize; LANES],
    ) -> u32 {
        let (mut runs, mut unknown, mut ended, mut strings, mut numbers) = ([0; LANES], 0, 0, 0, 0);
        for lane in lanes(strays.lanes) {
            let Some(window) = parser.window(places[lane]) else {
                unknown |= 1 << lane;
                continue;
            };
            let Some((number, &Gap { field, length, .. })) = self.gaps.find(parser.simd, window, strays.lasts[lane])
            else {
                unknown |= 1 << lane;
                continue;
            };
            self.gaps.link(std::mem::replace(&mut strays.lasts[lane], number), number);
            places[lane] += length;
            runs[lane] = self.runs[(field as usize).min(self.runs.len() - 1)];
            let first = parser.byte(places[lane]);
            ended |= u32::from(field == END) << lane;
            strings |= u32::from(first == b'"') << lane;
            numbers |= u32::from(first.is_ascii_digit()) << lane;
        }
        lanes(ended).for_each(|lane| ends[lane] = places[lane]);
        strays.lanes &= !(unknown | ended);
        let mut unusual = 0;
        for kind in [strings, numbers, !(strings | numbers)] {
            for lane in lanes(strays.lanes & kind) {
                match parser.usual_scalar(places[lane]) {
                    Some(scalar) => (self.cells[runs[lane] + row + lane], places[lane]) = scalar,
                    None => unusual |= 1 << lane,
                }
            }
        }
        for lane in lanes(unusual) {
            match self.read_value(parser, places[lane], runs[lane], row + lane) {
                Ok(end) => places[lane] = end,
                Err(_) => strays.lanes ^= 1 << lane,
            }
        }
        unknown
    }

    /// Reads the object at `at` into a row.
    #[inline(always)]
    pub fn read_object<S: Simd>(&mut self, parser: Parser<S>, at: usize, row: usize) -> Step {
        self.read_members(parser, at, START, row)
    }

    /// Reads what is left of an object after gap `last` and its value.
    #[inline(always)]
    fn read_members<S: Simd>(&mut self, parser: Parser<S>, mut at: usize, mut last: usize, row: usize) -> Step {
        loop {
            let field;
            (last, field, at) = match (self.gaps.guess(last), parser.window(at)) {
                (Some((number, gap)), Some(window)) if gap.starts(parser.simd, window) => {
                    (number, gap.field, at + gap.length)
                }
                _ => self.read_gap(parser, at, last)?,
            };
            let Some(&run) = self.runs.get(field as usize) else { return Ok(at) };
            match parser.usual_scalar(at) {
                Some(scalar) => (self.cells[run + row], at) = scalar,
                None => at = self.read_value(parser, at, run, row)?,
            }
        }
    }

    #[inline(always)]
    fn read_value<S: Simd>(&mut self, parser: Parser<S>, at: usize, run: usize, row: usize) -> Step {
        let kept = self.tape.tokens.len();
        let value =
            if run > 0 { parser.value::<true>(at, &mut self.tape) } else { parser.value::<false>(at, &mut self.tape) };
        let (token, end) = value.inspect_err(|_| self.tape.tokens.truncate(kept))?;
        self.cells[run + row] = token;
        Ok(end)
    }

    /// Looks up or parses a gap that was not foreseen, and gives its number, its field and its end.
    #[inline(always)]
    fn read_gap<S: Simd>(&mut self, parser: Parser<S>, at: usize, last: usize) -> Step<(usize, u32, usize)> {
        let window = parser.window(at);
        if let Some(window) = window
            && let Some((number, &Gap { field, length, .. })) = self.gaps.find(parser.simd, window, last)
        {
            self.gaps.link(last, number);
            return Ok((number, field, at + length));
        }
        let next = match (last, parser.byte(at)) {
            (START, b'{') => parser.space(at + 1),
            (START, _) => return Err(Fault { at, lacks: Lacks::Object }),
            _ => parser.separator(at, b'}')?,
        };
        let (key, end) = match parser.byte(next) {
            b'}' => (None, next + 1),
            _ => parser.key(next).map(|(key, end)| (Some(key), end))?,
        };
        let field = self.field_of(parser.bytes, key)?;
        let number = if window.is_some() { self.gaps.add(parser.simd, &parser.bytes[at..end], field) } else { UNKNOWN };
        self.gaps.link(last, number);
        Ok((number, field, end))
    }

    #[inline(never)]
    fn field_of(&mut self, bytes: &[u8], key: Option<Token>) -> Step<u32> {
        let Some(key) = key else { return Ok(END) };
        match self.fields.find(Parsed { bytes, tokens: &[] }.text(key, &mut self.scratch), 0) {
            Some(field) => Ok(field as u32),
            None if self.refuse_unknown_keys => Err(Fault { at: key.range().start, lacks: Lacks::Column }),
            None => Ok(self.fields.leaders.len() as u32),
        }
    }

    /// Reads an array as a row whose columns are its items, as OpenX does.
    pub fn read_array<S: Simd>(&mut self, parser: Parser<S>, at: usize, row: usize) -> Step {
        let (array, end) = parser.value::<true>(at, &mut self.tape)?;
        let items = Parsed { bytes: parser.bytes, tokens: &self.tape.tokens }.children(array);
        items.zip(&self.fields.leaders).for_each(|(item, &field)| self.cells[self.runs[field] + row] = item);
        Ok(end)
    }
}

/// The places of the set bits.
#[inline(always)]
fn lanes(mut bits: u32) -> impl Iterator<Item = usize> {
    std::iter::from_fn(move || {
        let lowest = (bits != 0).then(|| bits.trailing_zeros() as usize % LANES);
        bits &= bits.wrapping_sub(1);
        lowest
    })
}
