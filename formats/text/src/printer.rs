//! Writing a block as records, with no look at a value's type and no check beyond what its column needs.

use fearless_simd::prelude::*;
use fearless_simd::{Level, dispatch, u8x16};
use hivelet_serde::{Block, Bytes, Column, DataType, Date, Decimal, RecordBuffer, Result, Timestamp, Values, scalar};

use crate::masks::Window;

/// Writes the values whose text is sure to need no escape or quotes, and leaves the others to its SerDe.
#[derive(Clone)]
pub(crate) struct Printer {
    separator: Vec<u8>,
    /// The bytes that need care, beside the control characters up to CR.
    special: [u8; 4],
    null: Vec<u8>,
    /// Whether numbers, dates and times never need care.
    trusts_numbers: bool,
    /// The shortest string that may need none.
    shortest: usize,
}

type Careful<'a> = dyn FnMut(usize, usize, &mut Vec<u8>) -> Result<()> + 'a;

/// A column's values, by how they are written.
enum Cells<'a> {
    Int(&'a [i32]),
    BigInt(&'a [i64]),
    Double(&'a [f64]),
    Decimal(&'a [i128], u8),
    Date(&'a [i32]),
    Timestamp(&'a [i128]),
    /// With whether each needs no care.
    Strings(&'a Bytes, Vec<bool>),
    /// Other values that never need care.
    Trusted,
    Untrusted,
}

impl Printer {
    /// The first byte of `separator` must be among `special`. With `empty_is_special`, the empty string needs care.
    pub fn new(separator: &[u8], special: [u8; 4], null: &[u8], empty_is_special: bool) -> Self {
        let in_numbers = |byte: &u8| byte.is_ascii_alphanumeric() || b"+-.: ".contains(byte);
        let words: [&[u8]; 5] = [b"true", b"false", b"NaN", b"Infinity", b"-Infinity"];
        let trusts_numbers =
            !(special.iter().any(in_numbers) || null.iter().any(u8::is_ascii_digit) || words.contains(&null));
        Self {
            separator: separator.into(),
            special,
            null: null.into(),
            trusts_numbers,
            shortest: empty_is_special.into(),
        }
    }

    /// Adds a record for each row. `careful` appends the value at a column and row that may need care.
    #[inline]
    pub fn print(&self, block: &Block, output: &mut RecordBuffer, careful: &mut Careful<'_>) -> Result<()> {
        let columns: Vec<_> = block.columns().iter().map(|column| (self.cells(column), column.nulls())).collect();
        let null_is_special = self.null.iter().any(|&byte| byte == self.separator[0] || byte <= b'\r');
        for row in 0..block.len() {
            output.push(|out| {
                for (index, (cells, nulls)) in columns.iter().enumerate() {
                    match *cells {
                        _ if nulls.is_some_and(|nulls| nulls.is_null(row)) => match self.null[..] {
                            _ if null_is_special => careful(index, row, out)?,
                            [] => {}
                            [first, second] => out.extend_from_slice(&[first, second]),
                            _ => out.extend_from_slice(&self.null),
                        },
                        Cells::Int(values) => scalar::write_integer(values[row].into(), out),
                        Cells::BigInt(values) => scalar::write_integer(values[row], out),
                        Cells::Double(values) => scalar::write_double(values[row], out),
                        Cells::Decimal(values, scale) => Decimal { unscaled: values[row], scale }.write_text(out),
                        Cells::Date(values) => Date(values[row]).write_text(out),
                        Cells::Timestamp(values) => Timestamp(values[row]).write_text(out),
                        Cells::Strings(strings, ref plain) if plain[row] => write_string(strings, row, out),
                        Cells::Trusted => block.columns()[index].value(row).write_text(out),
                        Cells::Strings(..) | Cells::Untrusted => careful(index, row, out)?,
                    }
                    match self.separator[..] {
                        _ if index + 1 == columns.len() => {}
                        [byte] => out.push(byte),
                        _ => out.extend_from_slice(&self.separator),
                    }
                }
                Ok(())
            })?;
        }
        Ok(())
    }

    fn cells<'a>(&self, column: &'a Column) -> Cells<'a> {
        match (column.data_type(), column.values()) {
            (DataType::String | DataType::Varchar(_), Values::Bytes(strings)) => {
                Cells::Strings(strings, dispatch!(Level::new(), simd => self.find_plain(simd, strings)))
            }
            (data_type, values)
                if !self.trusts_numbers || data_type.is_nested() || matches!(values, Values::Bytes(_)) =>
            {
                Cells::Untrusted
            }
            (DataType::Int, Values::I32(values)) => Cells::Int(values),
            (DataType::Date, Values::I32(values)) => Cells::Date(values),
            (DataType::BigInt, Values::I64(values)) => Cells::BigInt(values),
            (DataType::Double, Values::F64(values)) => Cells::Double(values),
            (&DataType::Decimal { scale, .. }, Values::I128(values)) => Cells::Decimal(values, scale),
            (DataType::Timestamp, Values::I128(values)) => Cells::Timestamp(values),
            _ => Cells::Trusted,
        }
    }

    /// For each string, whether it needs no care.
    #[inline(always)]
    fn find_plain<S: Simd>(&self, simd: S, strings: &Bytes) -> Vec<bool> {
        let [a, b, c, d] = self.special;
        macro_rules! special {
            ($bytes:expr) => {{
                let x = $bytes;
                (x.simd_le(b'\r') | x.simd_eq(a) | x.simd_eq(b) | x.simd_eq(c) | x.simd_eq(d)).to_bitmask()
            }};
        }
        let mut plain = vec![false; strings.views().len()];
        for (row, (&view, plain)) in strings.views().iter().zip(&mut plain).enumerate() {
            let (len, mut found) = (view as u32 as usize, 0);
            if len <= INLINE {
                found = special!(u8x16::from_slice(simd, &view.to_le_bytes())) >> 4 & ((1 << len) - 1);
            } else {
                let (buffer, start) = (&strings.data_buffers()[(view >> 64) as u32 as usize], (view >> 96) as usize);
                for at in (start..start + len).step_by(64) {
                    let window = Window::new(simd, buffer, at, start + len);
                    found |= special!(window.bytes) & window.live;
                }
            }
            *plain = found == 0 && len >= self.shortest && !(len == self.null.len() && strings.value(row) == self.null);
        }
        plain
    }
}

/// A string of up to this many bytes lies in its Arrow view, after its length.
const INLINE: usize = 12;

#[inline(always)]
fn write_string(strings: &Bytes, row: usize, out: &mut Vec<u8>) {
    let view = strings.views()[row];
    let (len, start) = (view as u32 as usize, out.len());
    if len > INLINE {
        return out.extend_from_slice(strings.value(row));
    }
    out.extend_from_slice(&(view >> 32).to_le_bytes());
    out.truncate(start + len);
}
