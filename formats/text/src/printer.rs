//! Writing a block as records, with no look at a value's type and no check beyond what its column needs.

use hivelet_serde::{Block, Bytes, Column, DataType, Date, Decimal, RecordBuffer, Result, Timestamp, Values, scalar};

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

/// A column's values, by how they are written.
enum Cells<'a> {
    Int(&'a [i32]),
    BigInt(&'a [i64]),
    Double(&'a [f64]),
    Decimal(&'a [i128], u8),
    Date(&'a [i32]),
    Timestamp(&'a [i128]),
    Strings(&'a Bytes),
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
    pub fn print(
        &self,
        block: &Block,
        output: &mut RecordBuffer,
        careful: &mut dyn FnMut(usize, usize, &mut Vec<u8>) -> Result<()>,
    ) -> Result<()> {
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
                        Cells::Strings(strings) if self.write_plain(strings, row, out) => {}
                        Cells::Trusted => block.columns()[index].value(row).write_text(out),
                        Cells::Strings(_) | Cells::Untrusted => careful(index, row, out)?,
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
            (DataType::String | DataType::Varchar(_), Values::Bytes(strings)) => Cells::Strings(strings),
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

    /// Appends a string unless it needs care.
    #[inline(always)]
    fn write_plain(&self, strings: &Bytes, row: usize, out: &mut Vec<u8>) -> bool {
        let view = strings.views()[row];
        let len = view as u32 as usize;
        if len < self.shortest || (len == self.null.len() && strings.value(row) == self.null) {
            return false;
        }
        if len > 12 {
            let text = strings.value(row);
            return !self.has_special(text) && {
                out.extend_from_slice(text);
                true
            };
        }
        // A short string lies in its view. Bytes of all ones after it are special to no table of UTF-8 text, and if
        // they are to this one, the string merely takes the careful way.
        let (padded, start) = ((view >> 32 | u128::MAX << (8 * len)).to_le_bytes(), out.len());
        let is_plain = !self.any_special(&padded);
        out.extend_from_slice(&padded);
        out.truncate(start + if is_plain { len } else { 0 });
        is_plain
    }

    #[inline(always)]
    fn has_special(&self, text: &[u8]) -> bool {
        match (text.last_chunk(), text.first_chunk::<8>().zip(text.last_chunk::<8>())) {
            (Some(last), _) => self.any_special(last) || text.as_chunks().0.iter().any(|chunk| self.any_special(chunk)),
            (None, Some((first, last))) => {
                self.any_special([*first, *last].as_flattened().try_into().expect("16 bytes"))
            }
            (None, None) => text.iter().any(|&byte| self.any_special(&[byte; 16])),
        }
    }

    #[inline(always)]
    fn any_special(&self, bytes: &[u8; 16]) -> bool {
        let [a, b, c, d] = self.special;
        bytes
            .iter()
            .fold(false, |any, &byte| any | (byte <= b'\r') | (byte == a) | (byte == b) | (byte == c) | (byte == d))
    }
}
