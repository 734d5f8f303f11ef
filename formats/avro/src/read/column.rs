//! Decoding one column of indexed rows, in loops made for the usual values of each type.

use hivelet_serde::{ColumnBuilder, DataType, Date, Origin, Result, Slot, Span};

use super::plan::Plan;
use crate::binary::Cursor;

impl Plan {
    /// Appends the value of each of `rows`, which lies in `bytes` at its place in `starts`.
    pub fn decode_column(
        &self,
        bytes: &[u8],
        starts: &[u32],
        rows: &[u32],
        origin: Origin<'_>,
        builder: &mut ColumnBuilder,
    ) -> Result<()> {
        let mut outcome = Ok(());
        let other = &mut |row: u32, slot: Slot<'_>| {
            if outcome.is_ok() {
                let mut input = Cursor(&bytes[starts[row as usize] as usize..]);
                outcome = self.decode(&mut input, slot).map_err(|error| error.at(origin.locate(row as usize)));
            }
        };
        let (null, plan) = self.without_null();
        // A row's value and the bytes after it, or `Some(None)` for NULL.
        let value = move |row: u32| {
            let rest = bytes.get(starts[row as usize] as usize..)?;
            let Some(null) = null else { return Some(Some(Cursor(rest))) };
            let (&tag, rest) = rest.split_first()?;
            if tag == null ^ 2 { Some(Some(Cursor(rest))) } else { (tag == null).then_some(None) }
        };
        macro_rules! numbers {
            (|$input:ident| $read:expr) => {{
                let read = move |row: u32| {
                    let Some(mut $input) = value(row)? else { return Some(None) };
                    $read.map(Some)
                };
                builder.extend_numbers(rows, read, other)
            }};
        }
        match (plan, builder.data_type()) {
            (Self::Integer, to) if to.is_integer() => numbers!(|input| input.short_long()),
            (Self::Date(_), DataType::Date) => {
                numbers!(|input| input.short_long().filter(|&days| days >= Date::GREGORIAN_START.0.into()))
            }
            // The calendars agree on all times whose nanoseconds fit in 64 bits.
            (&Self::Timestamp { unit, clock }, DataType::Timestamp) if clock.zone.is_utc() => {
                numbers!(|input| input.long().ok()?.checked_mul(unit))
            }
            (Self::Boolean, DataType::Boolean) => numbers!(|input| input.array().ok().map(|[byte]| byte.into())),
            (Self::Float, DataType::Float) => {
                numbers!(|input| input.array().ok().map(|b| u32::from_le_bytes(b).into()))
            }
            (Self::Double, DataType::Double) => numbers!(|input| input.array().ok().map(i64::from_le_bytes)),
            (&Self::Decimal { size, scale }, &DataType::Decimal { scale: to, .. }) if scale == usize::from(to) => {
                numbers!(|input| input.short_decimal(size))
            }
            (&Self::Bytes(size), _) => {
                let locate = move |row: u32| {
                    let Some(mut input) = value(row)? else { return Some(Span::NULL) };
                    let (len, end) = (input.sized(size).ok()?.len(), bytes.len() - input.0.len());
                    Some(Span::new(end - len..end))
                };
                builder.extend_fields(bytes, None, rows, locate, other);
            }
            _ => {
                builder.reserve(rows.len());
                rows.iter().for_each(|&row| other(row, builder.push()));
            }
        }
        outcome
    }

    /// In a union of null and one other type, the byte that means null, and the plan of the other.
    fn without_null(&self) -> (Option<u8>, &Self) {
        match self {
            Self::Branches(branches) => match &branches[..] {
                [Self::Null, plan] => (Some(0), plan),
                [plan, Self::Null] => (Some(2), plan),
                _ => (None, self),
            },
            _ => (None, self),
        }
    }
}
