//! Filling a column from fields of text that lie in one buffer: the inner loops of every text format.

use super::batch::{Batch, LANES, Mask, lanes};
use super::column::{Storage, append};
use super::kernels::Numbers;
use super::{ColumnBuilder, Slot};
use crate::scalar::quick::Number;
use crate::{DataType, Date, Decimal, Span, Timestamp, scalar};

/// Reading a batch costs as much for a few values among NULLs as for a full one, so this many are read one by one.
const FEW: u32 = 6;

impl ColumnBuilder {
    /// Tells [`extend_fields`](Self::extend_fields) that `other` reads a TIMESTAMP as [`Timestamp::parse_iso`] does. It
    /// then reads the usual such spellings itself.
    pub fn take_iso_times(&mut self) {
        self.takes_iso_times = true;
    }

    /// Appends a value for each of `rows`, in loops made for the column's type.
    ///
    /// `locate` says where a row's text lies in `bytes`. The value is NULL if that span ends before it starts or holds
    /// `null`, and else what [`Slot::text`] makes of it. A row with no span, or with text that does not spell a value,
    /// is left to `other`, as are all rows of a nested type.
    #[inline]
    pub fn extend_fields(
        &mut self,
        bytes: &[u8],
        null: Option<&[u8]>,
        rows: &[u32],
        locate: impl Fn(u32) -> Option<Span> + Copy,
        other: &mut dyn FnMut(u32, Slot<'_>),
    ) {
        let load = &move |batch: &mut Batch<'_>, rows: &[u32]| batch.load(rows, locate);
        Fields { bytes, null, rows, load, other }.append_to(self);
    }

    /// Appends a value for each of `rows`: that in its lane if the lane is `done`, and else what `other` writes.
    #[inline(always)]
    pub(super) fn append_lanes<T>(
        &mut self,
        rows: &[u32],
        values: &[T; LANES],
        nulls: Mask,
        done: Mask,
        append: fn(&mut Storage, &[T]),
        other: &mut dyn FnMut(u32, Slot<'_>),
    ) {
        let mut from = 0;
        for stop in lanes(!done & !Mask::MAX.unbounded_shl(rows.len() as u32)).chain([rows.len()]) {
            if from < stop {
                if self.filled != self.len {
                    self.resize(self.len);
                }
                append(&mut self.storage, &values[from..stop]);
                self.nulls.set_bits(self.len, nulls << (LANES - stop) >> (LANES - stop + from));
                self.len += stop - from;
                self.filled = self.len;
            }
            if let Some(&row) = rows.get(stop) {
                other(row, self.push());
            }
            from = stop + 1;
        }
    }
}

struct Fields<'a> {
    bytes: &'a [u8],
    null: Option<&'a [u8]>,
    rows: &'a [u32],
    load: &'a dyn Fn(&mut Batch<'_>, &[u32]) -> Mask,
    other: &'a mut dyn FnMut(u32, Slot<'_>),
}

impl Fields<'_> {
    fn append_to(self, builder: &mut ColumnBuilder) {
        builder.resize(builder.len);
        builder.reserve(self.rows.len());
        match builder.data_type {
            DataType::TinyInt => self.integers(builder, append!(I8), i8::MAX.into(), |digits| digits as i8),
            DataType::SmallInt => self.integers(builder, append!(I16), i16::MAX.into(), |digits| digits as i16),
            DataType::Int => self.integers(builder, append!(I32), i32::MAX.into(), |digits| digits as i32),
            DataType::BigInt => self.integers(builder, append!(I64), i64::MAX, |digits| digits),
            DataType::Float => self.floats(builder, append!(F32), Number::float, scalar::parse_float),
            DataType::Double => self.floats(builder, append!(F64), Number::double, scalar::parse_double),
            DataType::Decimal { precision, scale } => self.decimals(builder, precision, scale),
            DataType::Boolean => {
                let quick =
                    |batch: &Batch<'_>, wanted, out: &mut _| each(wanted, out, |lane| batch.words(lane).boolean());
                self.parse(builder, append!(Boolean), quick, scalar::parse_boolean);
            }
            DataType::Date => {
                self.parse(builder, append!(I32), |batch, _, out| batch.dates(out), |text| Some(Date::parse(text)?.0));
            }
            DataType::Timestamp => {
                let takes_iso = builder.takes_iso_times;
                let quick = |batch: &Batch<'_>, wanted, out: &mut _| batch.timestamps(wanted, takes_iso, out);
                self.parse(builder, append!(I128), quick, |text| Some(Timestamp::parse(text)?.0));
            }
            DataType::String | DataType::Binary => self.strings(builder, None, false),
            DataType::Varchar(length) => self.strings(builder, Some(length), false),
            DataType::Char(length) => self.strings(builder, Some(length.into()), true),
            _ => self.rows.iter().for_each(|&row| (self.other)(row, builder.push())),
        }
    }

    fn integers<T: TryFrom<i64> + Copy + Default>(
        self,
        builder: &mut ColumnBuilder,
        append: fn(&mut Storage, &[T]),
        limit: i64,
        narrow: impl Fn(i64) -> T,
    ) {
        let mut numbers = Numbers::new();
        let quick = |batch: &Batch<'_>, _, values: &mut [T; LANES]| {
            batch.numbers(0, limit, &mut numbers);
            values.iter_mut().zip(&numbers.digits).for_each(|(value, &digits)| *value = narrow(digits as i64));
            numbers.expected
        };
        self.parse(builder, append, quick, |text| scalar::parse_integer(text)?.try_into().ok());
    }

    fn floats<T: Copy + Default>(
        self,
        builder: &mut ColumnBuilder,
        append: fn(&mut Storage, &[T]),
        convert: impl Fn(Number) -> (T, bool),
        full: impl Fn(&[u8]) -> Option<T>,
    ) {
        let mut numbers = Numbers::new();
        let quick = |batch: &Batch<'_>, wanted: Mask, values: &mut _| {
            // Among doubles with all their digits, a few that are short would not pay for the batch.
            if (wanted & batch.shorter_than(17)).count_ones() <= FEW {
                return 0;
            }
            batch.numbers(0, 0, &mut numbers);
            each(wanted & numbers.usual, values, |lane| convert(numbers.get(lane)))
        };
        self.parse(builder, append, quick, full);
    }

    fn decimals(self, builder: &mut ColumnBuilder, precision: u8, scale: u8) {
        let scalings: [_; 8] = std::array::from_fn(|written| Number::scaling(written as u64, precision, scale));
        let mut numbers = Numbers::new();
        let quick = |batch: &Batch<'_>, wanted: Mask, values: &mut [i128; LANES]| {
            batch.numbers(scale, scalar::pow10(precision.min(18)) as i64, &mut numbers);
            values.iter_mut().zip(&numbers.digits).for_each(|(value, &digits)| *value = (digits as i64).into());
            let rescale = |lane| numbers.get(lane).scaled(scalings[numbers.get(lane).scale as usize % 8]);
            numbers.expected | each(wanted & numbers.usual & !numbers.expected, values, rescale)
        };
        self.parse(builder, append!(I128), quick, |text| Some(Decimal::parse(text, precision, scale)?.unscaled));
    }

    /// `quick` reads a whole batch, and `full` each field that it does not vouch for.
    fn parse<T: Copy + Default>(
        self,
        builder: &mut ColumnBuilder,
        append: fn(&mut Storage, &[T]),
        mut quick: impl FnMut(&Batch<'_>, Mask, &mut [T; LANES]) -> Mask,
        full: impl Fn(&[u8]) -> Option<T>,
    ) {
        let decode = |_: &mut Storage, batch: &mut Batch<'_>, wanted: Mask, values: &mut [T; LANES]| {
            let mut done = if wanted.count_ones() <= FEW { 0 } else { quick(batch, wanted, values) };
            for lane in lanes(wanted & !done) {
                if let Some(value) = full(batch.text(lane)) {
                    (values[lane], done) = (value, done | 1 << lane);
                }
            }
            done
        };
        self.run(builder, 1, decode, append);
    }

    fn strings(self, builder: &mut ColumnBuilder, length: Option<u16>, is_padded: bool) {
        let decode = |storage: &mut Storage, batch: &mut Batch<'_>, wanted: Mask, views: &mut [[u64; 2]; LANES]| {
            if let Some(length) = length {
                let as_they_are = if is_padded { 0 } else { batch.shorter_than(i64::from(length) + 1) };
                for lane in lanes(wanted & !as_they_are) {
                    let text = scalar::truncate_chars(batch.text(lane), length.into());
                    batch.truncate(lane, if is_padded { scalar::trim_padding(text).len() } else { text.len() });
                }
            }
            let Storage::Bytes(bytes) = storage else { unreachable!("a type has one storage") };
            bytes.make_views(batch, wanted, views)
        };
        self.run(builder, 0, decode, |storage, views| {
            let Storage::Bytes(bytes) = storage else { unreachable!("a type has one storage") };
            // SAFETY: `run` appends only views that `decode` just had this builder make.
            unsafe { bytes.extend_views(views) }
        });
    }

    /// Has `decode` set the values of the wanted lanes of each batch, and say which it did set. A field that is shorter
    /// than `shortest` is NULL.
    fn run<T: Copy + Default>(
        self,
        builder: &mut ColumnBuilder,
        shortest: i64,
        mut decode: impl FnMut(&mut Storage, &mut Batch<'_>, Mask, &mut [T; LANES]) -> Mask,
        append: fn(&mut Storage, &[T]),
    ) {
        let (mut batch, mut values) = (Batch::new(self.bytes), [T::default(); LANES]);
        for rows in self.rows.chunks(LANES) {
            let present = !(self.load)(&mut batch, rows) & batch.all();
            let nulls = present & (batch.shorter_than(shortest) | self.null.map_or(0, |null| batch.equal_to(null)));
            let done = present & (nulls | decode(&mut builder.storage, &mut batch, present & !nulls, &mut values));
            builder.append_lanes(rows, &values, nulls, done, append, self.other);
        }
    }
}

/// Sets the values of some lanes one by one, and returns those for which `read` also gives true.
#[inline(always)]
fn each<T>(some: Mask, values: &mut [T; LANES], read: impl Fn(usize) -> (T, bool)) -> Mask {
    let mut done = 0;
    for lane in lanes(some) {
        let (value, is_usual) = read(lane);
        (values[lane], done) = (value, done | Mask::from(is_usual) << lane);
    }
    done
}
