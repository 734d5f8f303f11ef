//! Filling a column from fields of text that lie in one buffer: the inner loops of every text format.

use super::column::Storage;
use super::nulls::Nulls;
use super::{BytesBuilder, ColumnBuilder, Slot};
use crate::scalar::{self, quick};
use crate::{DataType, Date, Decimal, Span, Timestamp};

impl ColumnBuilder {
    /// Appends a value for each of `rows`, in a loop made for the column's type.
    ///
    /// `locate` says where a row's text lies in `bytes`. The value is NULL if that span ends before it starts or holds
    /// `null`, and else what [`Slot::text`] makes of it. A row with no span, or with text that does not spell a value,
    /// is left to `other`. So may any row be, and `other` must then give the same value.
    #[inline]
    pub fn extend_fields(
        &mut self,
        bytes: &[u8],
        null: Option<&[u8]>,
        mut rows: &[u32],
        locate: impl Fn(u32) -> Option<Span> + Copy,
        other: &mut dyn FnMut(u32, Slot<'_>),
    ) {
        self.reserve(rows.len());
        let is_ordinary = null.is_none_or(|null| self.never_spells_a_value(null));
        loop {
            self.resize(self.len);
            if is_ordinary {
                let count = self.append_run(Fields { bytes, null: NullMarker::new(null), locate }, rows);
                (self.len, self.filled, rows) = (self.len + count, self.len + count, &rows[count..]);
            }
            let Some(&row) = rows.split_off_first() else { return };
            other(row, self.push());
        }
    }

    /// Whether the loops may look for a value first, and for this NULL marker only where there is none.
    fn never_spells_a_value(&self, null: &[u8]) -> bool {
        null.len() <= NullMarker::MAX_LEN
            && match self.storage {
                Storage::Bytes(_) => true,
                Storage::Boolean(_) => scalar::parse_boolean(null).is_none(),
                _ => !null.iter().any(u8::is_ascii_digit),
            }
    }

    /// Appends values until one needs other care, and returns how many.
    #[inline]
    fn append_run(&mut self, fields: Fields<'_, impl Fn(u32) -> Option<Span> + Copy>, rows: &[u32]) -> usize {
        fn integers<T: TryFrom<i64> + Default>(
            fields: Fields<'_, impl Fn(u32) -> Option<Span> + Copy>,
            rows: &[u32],
            target: (&mut Vec<T>, &mut Nulls),
        ) -> usize {
            let quick = |rest: &[u8], len| quick::integer(rest, len)?.try_into().ok();
            fields.parse(rows, target, quick, |text| scalar::parse_integer(text)?.try_into().ok())
        }
        let nulls = &mut self.nulls;
        match (&mut self.storage, &self.data_type) {
            (Storage::I64(values), _) => integers(fields, rows, (values, nulls)),
            (Storage::I32(values), DataType::Int) => integers(fields, rows, (values, nulls)),
            (Storage::I16(values), _) => integers(fields, rows, (values, nulls)),
            (Storage::I8(values), _) => integers(fields, rows, (values, nulls)),
            (Storage::F64(values), _) => fields.parse(rows, (values, nulls), quick::double, scalar::parse_double),
            (Storage::F32(values), _) => fields.parse(rows, (values, nulls), quick::float, scalar::parse_float),
            (Storage::Boolean(values), _) => fields.parse(rows, (values, nulls), quick::boolean, scalar::parse_boolean),
            (Storage::I32(values), DataType::Date) => {
                let quick = |rest: &[u8], len| Some(quick::date(rest, len)?.0);
                fields.parse(rows, (values, nulls), quick, |text| Some(Date::parse(text)?.0))
            }
            (Storage::I128(values), DataType::Timestamp) => {
                let quick = |rest: &[u8], len| Some(quick::timestamp(rest, len)?.0);
                fields.parse(rows, (values, nulls), quick, |text| Some(Timestamp::parse(text)?.0))
            }
            (Storage::I128(values), &DataType::Decimal { precision, scale }) => {
                let quick = move |rest: &[u8], len| quick::decimal(rest, len, precision, scale);
                fields
                    .parse(rows, (values, nulls), quick, |text| Some(Decimal::parse(text, precision, scale)?.unscaled))
            }
            (Storage::Bytes(values), data_type) => fields.copy(rows, (values, nulls), data_type),
            _ => 0,
        }
    }
}

#[derive(Clone, Copy)]
struct Fields<'a, L> {
    bytes: &'a [u8],
    null: NullMarker,
    locate: L,
}

impl<L: Fn(u32) -> Option<Span> + Copy> Fields<'_, L> {
    /// Not inlined, so that each loop has the registers to itself.
    #[inline(never)]
    fn parse<T: Default>(
        self,
        rows: &[u32],
        (values, nulls): (&mut Vec<T>, &mut Nulls),
        quick: impl Fn(&[u8], usize) -> Option<T>,
        full: impl Fn(&[u8]) -> Option<T>,
    ) -> usize {
        let (first, mut count) = (values.len(), 0);
        for (place, &row) in values.spare_capacity_mut().iter_mut().zip(rows) {
            let Some(span) = (self.locate)(row) else { break };
            let (rest, len) = self.text(span);
            let value = if let Some(value) = quick(rest, len) {
                value
            } else if span.end <= span.start || self.null.matches(rest, len) {
                nulls.set(first + count);
                T::default()
            } else if let Some(value) = out_of_line(|| full(&rest[..len])) {
                value
            } else {
                break;
            };
            place.write(value);
            count += 1;
        }
        // SAFETY: the loop wrote the first `count` places of the spare capacity.
        unsafe { values.set_len(first + count) };
        count
    }

    #[inline(never)]
    fn copy(self, rows: &[u32], (values, nulls): (&mut BytesBuilder, &mut Nulls), data_type: &DataType) -> usize {
        let (longest, is_padded) = match *data_type {
            DataType::Char(length) => (length.into(), true),
            DataType::Varchar(length) => (length.into(), false),
            _ => (u32::MAX as usize, false),
        };
        let (first, as_it_is) = (values.len(), if is_padded { 0 } else { longest });
        values.extend_from_spans(self.bytes, rows.len(), |index| {
            let span = (self.locate)(rows[index])?;
            let (rest, len) = self.text(span);
            if (span.end < span.start) | self.null.matches(rest, len) {
                nulls.set(first + index);
                return Some(Span { end: span.start, ..span });
            }
            if len <= as_it_is {
                return Some(span);
            }
            let text = scalar::truncate_chars(&rest[..len], longest);
            let kept = if is_padded { scalar::trim_padding(text) } else { text };
            Some(Span { end: span.start + kept.len() as u32, ..span })
        })
    }

    /// The buffer from the start of `span`, and the length of `span`.
    #[inline(always)]
    fn text(&self, span: Span) -> (&[u8], usize) {
        (self.bytes.get(span.start as usize..).unwrap_or_default(), span.end.wrapping_sub(span.start) as usize)
    }
}

#[inline(never)]
fn out_of_line<R>(work: impl FnOnce() -> R) -> R {
    work()
}

/// A NULL marker, as a word to compare with.
#[derive(Clone, Copy)]
struct NullMarker {
    word: u64,
    mask: u64,
    len: usize,
}

impl NullMarker {
    const MAX_LEN: usize = 8;

    #[inline]
    fn new(marker: Option<&[u8]>) -> Self {
        let Some(marker) = marker else { return Self { word: 0, mask: 0, len: usize::MAX } };
        let mask = !u64::MAX.unbounded_shl(8 * marker.len() as u32);
        Self { word: quick::word(marker), mask, len: marker.len() }
    }

    #[inline(always)]
    fn matches(self, rest: &[u8], len: usize) -> bool {
        (quick::word(rest) & self.mask ^ self.word) | (len ^ self.len) as u64 == 0
    }
}
