//! Writing a block as records of text: a column at a time for a few rows, whose texts are then joined.

use std::ops::{Range, RangeInclusive};

use fearless_simd::prelude::*;
use fearless_simd::{Level, dispatch, u8x64};

use crate::scalar::cells::{Cells, LANES};
use crate::{
    Block, Bytes, Column, DataType, Error, INLINE_BYTES, RecordBuffer, Result, Span, Timestamp, Values, scalar,
};

/// A piece of up to this many bytes is copied with no call, and with whatever follows it.
const SHORT: usize = 32;

/// Prints the values that are sure to need no escape, and leaves the others to a format's own code.
#[derive(Clone, Debug)]
pub struct Printer {
    /// What comes before each column, and after the last.
    pub joints: Vec<Vec<u8>>,
    /// How NULL is written, unless that needs care.
    pub null: Option<Vec<u8>>,
    /// Whether values of a type are written as [`Value::write_text`](crate::Value::write_text) does. Strings must
    /// also pass the tests below.
    pub is_plain: fn(&DataType) -> bool,
    /// The bytes that a string may hold, except for those that are `special`.
    pub ordinary: RangeInclusive<u8>,
    /// The bytes that need care.
    pub special: [u8; 4],
    /// Whole strings that need care.
    pub reserved: Vec<Vec<u8>>,
    /// What stands around strings, dates and times.
    pub quote: Option<u8>,
    /// Whether a DECIMAL is written with no zeros at the end of its fraction.
    pub trims_decimals: bool,
}

/// Appends the value at a column and a row.
type Careful<'a> = dyn FnMut(usize, usize, &mut Vec<u8>) -> Result<()> + 'a;

/// The pieces of up to [`LANES`] records.
struct Tile {
    text: Vec<u8>,
    joints: Vec<Span>,
    null: Span,
    /// The place of each column's value in each row.
    cells: Vec<[Span; LANES]>,
}

impl Printer {
    /// A printer of `columns` values with `separator` between them, for which all but NULL and nested values are plain.
    pub fn separated(columns: usize, separator: &[u8]) -> Self {
        let joint = |index| if index == 0 || index == columns { Vec::new() } else { separator.to_vec() };
        Self {
            joints: (0..=columns).map(joint).collect(),
            null: None,
            is_plain: |data_type| !(data_type.is_nested() || matches!(data_type, DataType::Binary | DataType::Char(_))),
            ordinary: 0..=u8::MAX,
            special: [0; 4],
            reserved: Vec::new(),
            quote: None,
            trims_decimals: false,
        }
    }

    /// Adds a record for each row. `careful` appends the value at a column and a row that may need care.
    pub fn print(&self, block: &Block, output: &mut RecordBuffer, careful: &mut Careful<'_>) -> Result<()> {
        let (mut text, mut record) = (Vec::new(), Vec::new());
        let mut keep = |piece: &[u8]| {
            text.extend_from_slice(piece);
            Span::new(text.len() - piece.len()..text.len())
        };
        let (joints, null) = (self.joints.iter().map(|j| keep(j)).collect(), keep(self.null.as_deref().unwrap_or(&[])));
        let (constant, cells) = (text.len(), vec![[Span::default(); LANES]; block.columns().len()]);
        let mut tile = Tile { text, joints, null, cells };
        // Places have 32 bits, so rows that may be very long go one at a time.
        let step = if block.data_size() < 1 << 26 { LANES } else { 1 };
        for first in (0..block.len()).step_by(step) {
            let (mut rows, mut failure) = (first..block.len().min(first + step), None);
            tile.text.truncate(constant);
            for (index, column) in block.columns().iter().enumerate() {
                if let Err((row, error)) = self.fill(&mut tile, (index, column), rows.clone(), careful) {
                    (rows.end, failure) = (row, Some(error));
                }
            }
            dispatch!(Level::new(), _simd => tile.join(rows.len(), &mut record, output))?;
            if let Some(error) = failure {
                return output.push(|_| Err(error));
            }
        }
        Ok(())
    }

    /// Prints `rows` of a column. An error comes with its row.
    fn fill(
        &self,
        tile: &mut Tile,
        (index, column): (usize, &Column),
        rows: Range<usize>,
        careful: &mut Careful<'_>,
    ) -> Result<(), (usize, Error)> {
        let mut cells = Cells { text: &mut tile.text, places: &mut tile.cells[index][..rows.len()] };
        let nulls = column
            .nulls()
            .map_or(0, |nulls| rows.clone().rfold(0, |bits, row| bits << 1 | u64::from(nulls.is_null(row))));
        let unprinted = match (self.is_plain)(column.data_type()) {
            true => dispatch!(Level::new(), simd => self.print_plain(simd, column, rows.clone(), nulls, &mut cells)),
            false => u64::MAX,
        };
        let mut left = (unprinted | nulls) & !u64::MAX.unbounded_shl(rows.len() as u32);
        while left != 0 {
            let (lane, start) = (left.trailing_zeros() as usize, cells.text.len());
            left &= left - 1;
            cells.places[lane] = if nulls >> lane & 1 == 1 && self.null.is_some() {
                tile.null
            } else {
                let row = rows.start + lane;
                careful(index, row, cells.text).map_err(|error| (row, error))?;
                if cells.text.len() > i32::MAX as usize {
                    return Err((row, Error::limit("a record may have at most 2 GiB")));
                }
                Span::new(start..cells.text.len())
            };
        }
        Ok(())
    }

    /// Gives the lanes that it did not print.
    #[inline(always)]
    fn print_plain<S: Simd>(&self, simd: S, column: &Column, rows: Range<usize>, nulls: u64, cells: &mut Cells) -> u64 {
        match (column.data_type(), column.values()) {
            (DataType::Int, Values::I32(values)) => cells.numbers(&values[rows], 0, false),
            (DataType::BigInt, Values::I64(values)) => cells.numbers(&values[rows], 0, false),
            (&DataType::Decimal { scale, .. }, Values::I128(values)) => {
                cells.numbers(&values[rows], scale.into(), self.trims_decimals)
            }
            (DataType::Date, Values::I32(days)) => cells.dates(&days[rows], self.quote),
            (_, Values::Bytes(strings)) => self.print_strings(simd, strings, rows, cells),
            _ => self.print_each(column, rows, nulls, cells),
        }
    }

    fn print_each(&self, column: &Column, rows: Range<usize>, nulls: u64, Cells { text, places }: &mut Cells) -> u64 {
        let mut unprinted = 0;
        for (lane, row) in rows.enumerate().filter(|(lane, _)| nulls >> lane & 1 == 0) {
            let start = text.len();
            match (column.data_type(), column.values()) {
                (_, Values::F64(values)) if values[row].is_finite() => scalar::write_double(values[row], text),
                (_, Values::F32(values)) if values[row].is_finite() => scalar::write_float(values[row], text),
                (_, Values::Boolean(_) | Values::I8(_) | Values::I16(_)) => column.value(row).write_text(text),
                (DataType::Timestamp, Values::I128(values)) => {
                    text.extend(self.quote);
                    Timestamp(values[row]).write_text(text);
                    text.extend(self.quote);
                }
                _ => unprinted |= 1 << lane,
            }
            places[lane] = Span::new(start..text.len());
        }
        unprinted
    }

    /// Copies the strings end to end, with room for quotes, and then searches them all at once.
    #[inline(always)]
    fn print_strings<S: Simd>(&self, simd: S, strings: &Bytes, rows: Range<usize>, cells: &mut Cells) -> u64 {
        let Cells { text, places } = cells;
        let (base, gap) = (text.len(), if self.quote.is_some() { 2 } else { 0 });
        let views = &strings.views()[rows.clone()];
        let end = base + views.iter().map(|&view| view as u32 as usize + gap).sum::<usize>();
        if end > i32::MAX as usize {
            return u64::MAX;
        }
        text.resize(end + 64, b'x');
        let mut at = base;
        for ((&view, row), place) in views.iter().zip(rows.clone()).zip(&mut **places) {
            let (len, start) = (view as u32 as usize, at + gap / 2);
            if len <= INLINE_BYTES {
                text[start..start + 16].copy_from_slice(&(view >> 32).to_le_bytes());
            } else {
                text[start..start + len].copy_from_slice(strings.value(row));
            }
            text[start + len..][..2].fill(b'x');
            (*place, at) = (Span::new(at..at + len + gap), at + len + gap);
        }

        let ([a, b, c, d], mut lane, mut unprinted) = (self.special, 0, 0);
        let (least, most) = (*self.ordinary.start(), *self.ordinary.end());
        for at in (base..end).step_by(64) {
            let x = u8x64::from_slice(simd, &text[at..at + 64]);
            let special = x.simd_eq(a) | x.simd_eq(b) | x.simd_eq(c) | x.simd_eq(d);
            let mut marks = (special | (x - least).simd_gt(most - least)).to_bitmask();
            marks &= !u64::MAX.unbounded_shl((end - at).min(64) as u32);
            while marks != 0 {
                while places[lane].end as usize <= at + marks.trailing_zeros() as usize {
                    lane += 1;
                }
                unprinted |= 1 << lane;
                marks &= u64::MAX.unbounded_shl(places[lane].end - at as u32);
            }
        }
        for reserved in &self.reserved {
            let head = reserved.len() as u64 | (scalar::quick::word(reserved) << 32);
            for (lane, _) in views.iter().enumerate().filter(|&(_, &view)| view as u64 == head) {
                unprinted |= u64::from(strings.value(rows.start + lane) == reserved) << lane;
            }
        }
        if let Some(quote) = self.quote {
            places.iter().for_each(|place| (text[place.start as usize], text[place.end as usize - 1]) = (quote, quote));
        }
        unprinted
    }
}

impl Tile {
    /// Adds the records of the first `rows` lanes. `record` is scratch space.
    #[inline(always)]
    fn join(&mut self, rows: usize, record: &mut Vec<u8>, output: &mut RecordBuffer) -> Result<()> {
        // No record is longer than all the texts, with NULL's in each column.
        let longest = self.text.len() + self.cells.len() * self.null.range().len();
        record.resize(record.len().max(longest + SHORT), 0);
        self.text.extend_from_slice(&[0; SHORT]);
        let (text, record) = (&self.text[..], &mut record[..]);
        for lane in 0..rows.min(LANES) {
            let mut at = 0;
            for (cells, &joint) in self.cells.iter().zip(&self.joints) {
                at = copy(text, joint, record, at);
                at = copy(text, cells[lane], record, at);
            }
            at = copy(text, self.joints[self.cells.len()], record, at);
            output.push(|out| {
                out.extend_from_slice(&record[..at]);
                Ok(())
            })?;
        }
        Ok(())
    }
}

/// Copies a `piece` of `text` to `at` of `record`, and gives where it ends there.
#[inline(always)]
fn copy(text: &[u8], piece: Span, record: &mut [u8], at: usize) -> usize {
    let (start, len) = (piece.start as usize, piece.end.wrapping_sub(piece.start) as usize);
    if len <= SHORT {
        record[at..at + SHORT].copy_from_slice(&text[start..start + SHORT]);
    } else {
        record[at..at + len].copy_from_slice(&text[start..start + len]);
    }
    at + len
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::{Date, Decimal, Value};

    #[test]
    fn prints_as_each_value_does() {
        let mut random = fastrand::Rng::with_seed(1);
        let strings = ["", "a", "nil", "a|b", "thirteen byte", "more than the 32 bytes that are copied at once|"];
        for scale in 0..20 {
            let decimal = DataType::Decimal { precision: 38, scale };
            let columns = [DataType::BigInt, decimal, DataType::Date, DataType::String].map(|data_type| {
                let mut value = |number: i64| match data_type {
                    _ if random.u8(..8) == 0 => Value::Null,
                    DataType::BigInt => Value::BigInt(number),
                    DataType::Date => Value::Date(Date(random.i32(Date::MIN.0..=Date::MAX.0))),
                    DataType::String => strings[random.usize(..strings.len())].into(),
                    _ => Value::Decimal(Decimal { unscaled: i128::from(number) * 100, scale }),
                };
                let numbers = (0..200).map(|row: i64| row.wrapping_mul(0x5851_F42D_4C95_7F2D) >> (row % 64));
                Column::collect(&data_type, numbers.map(&mut value))
            });
            let (block, trims_decimals) = (Block::new(columns.into(), 200), scale % 2 == 1);
            let spell = |value: Value<'_>| match value {
                Value::Decimal(decimal) if trims_decimals => decimal.normalize().to_string(),
                Value::String(text) if text == b"nil" || text.contains(&b'|') => format!("<{value}>"),
                Value::String(_) | Value::Date(_) => format!("'{value}'"),
                _ => value.to_string(),
            };
            let (special, reserved, quote) = ([b'|'; 4], vec![b"nil".into()], Some(b'\''));
            let printer = Printer { special, reserved, quote, trims_decimals, ..Printer::separated(4, b"|") };
            let mut output = RecordBuffer::default();
            let careful: &mut Careful<'_> = &mut |column, row, out| {
                out.extend(spell(block.row(row).get(column)).bytes());
                Ok(())
            };
            printer.print(&block, &mut output, careful).unwrap();
            let expected = block.rows().map(|row| row.values().map(spell).collect::<Vec<_>>().join("|"));
            assert_eq!(Vec::from_iter(output.iter().map(String::from_utf8_lossy)), Vec::from_iter(expected));
        }
    }
}
