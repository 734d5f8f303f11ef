//! Reading a column of cells, in loops made for the usual values of each type.

use hivelet_serde::{ColumnBuilder, DataType, Date, Origin, Result, Slot, Span, scalar};

use super::LazyBinary;
use crate::wire::peek_vlong;

impl LazyBinary {
    /// Appends the cells of `rows`, which lie in `bytes`. A row with no cell is NULL.
    #[inline]
    pub fn read_column(
        self,
        bytes: &[u8],
        rows: &[u32],
        cell_of: impl Fn(usize) -> Option<Span> + Copy,
        origin: Origin<'_>,
        builder: &mut ColumnBuilder,
    ) -> Result<()> {
        let mut outcome = Ok(());
        let other = &mut |row: u32, slot: Slot<'_>| {
            if let (Some(cell), Ok(())) = (cell_of(row as usize), &outcome) {
                outcome = self.read_cell(&bytes[cell.range()], slot).map_err(|e| e.at(origin.locate(row as usize)));
            }
        };
        /// `$read` gives the number that some bytes start with, and its size, which must be the cell's.
        macro_rules! numbers {
            ($read:expr) => {{
                let read = move |row: u32| {
                    let Some(Span { start, end }) = cell_of(row as usize) else { return Some(None) };
                    let (number, size) = $read(bytes.get(start as usize..start as usize + 10)?.first_chunk()?)?;
                    (size == (end - start) as usize).then_some(Some(number))
                };
                builder.extend_numbers(rows, read, other)
            }};
        }
        match *builder.data_type() {
            DataType::Int | DataType::BigInt => numbers!(|head| Some(peek_vlong(head))),
            DataType::Date => {
                numbers!(|head| Some(peek_vlong(head)).filter(|&(days, _)| days >= Date::GREGORIAN_START.0.into()))
            }
            DataType::Decimal { scale, .. } => numbers!(|head| short_decimal(head, scale)),
            DataType::Boolean | DataType::TinyInt => numbers!(|&head| Some((i8::from_be_bytes(head).into(), 1))),
            DataType::SmallInt => numbers!(|&head| Some((i16::from_be_bytes(head).into(), 2))),
            DataType::Float => numbers!(|&head| Some((u32::from_be_bytes(head).into(), 4))),
            DataType::Double => numbers!(|&head| Some((i64::from_be_bytes(head), 8))),
            DataType::String | DataType::Varchar(_) | DataType::Char(_) | DataType::Binary => {
                let locate = move |row: u32| Some(cell_of(row as usize).unwrap_or(Span::NULL));
                builder.extend_fields(bytes, None, rows, locate, other);
            }
            _ => {
                builder.reserve(rows.len());
                rows.iter().for_each(|&row| other(row, builder.push()));
            }
        }
        outcome
    }
}

/// The digits at `scale` and the size of a decimal of up to eight bytes, whose own scale is no greater.
#[inline(always)]
fn short_decimal(&[written, size, ref digits @ ..]: &[u8; 10], scale: u8) -> Option<(i64, usize)> {
    let zeros = scale.checked_sub(written).filter(|&zeros| zeros <= 18 && (1..=8).contains(&size))?;
    let unscaled = i64::from_be_bytes(*digits) >> (64 - 8 * size);
    Some((unscaled.checked_mul(scalar::pow10(zeros) as i64)?, usize::from(size) + 2))
}
