//! Seeded random types and values.

use crate::scalar::pow10;
use crate::{Block, ColumnBuilder, DataType, Date, Decimal, Field, Schema, Slot, Timestamp};

const AWKWARD_TEXTS: [&str; 28] = [
    "",
    " ",
    " padded ",
    "\\N",
    "NULL",
    "null",
    "\\",
    "ends in \\",
    "\\n",
    "\"",
    "say \"hi\"",
    "it's",
    "a,b",
    "a|b;c:d",
    "k=v",
    "tab\there",
    "two\nlines",
    "\r",
    "\r\n",
    "\u{1}",
    "\u{2}\u{3}",
    "\0",
    "<a>&amp;",
    "{\"a\":[1]}",
    "# note",
    "\u{feff}mark",
    "ñandú 東京 🐝",
    "007",
];

/// Makes the same types and values from the same seed.
pub struct Generator {
    random: fastrand::Rng,
    pub(super) nulls: bool,
}

impl Generator {
    /// A generator of what `seed` stands for.
    pub fn new(seed: u64) -> Self {
        Self { random: fastrand::Rng::with_seed(seed), nulls: true }
    }

    /// `columns` columns of types nested up to `depth` deep, for which `allowed` holds at every level.
    pub fn schema(&mut self, columns: usize, depth: usize, allowed: &dyn Fn(&DataType) -> bool) -> Schema {
        (0..columns).map(|index| Field::new(format!("c{index}"), self.data_type(depth, allowed))).collect()
    }

    fn data_type(&mut self, depth: usize, allowed: &dyn Fn(&DataType) -> bool) -> DataType {
        use DataType::*;
        loop {
            let (precision, count) = (self.random.u8(1..=38), self.random.usize(1..4));
            let candidate = match self.random.usize(..if depth == 0 { 14 } else { 24 }) {
                0 => Decimal { precision, scale: self.random.u8(..=precision) },
                1 => Char(self.random.u8(1..12)),
                2 => Varchar(self.random.u16(1..20)),
                plain @ 3..14 => {
                    [Boolean, TinyInt, SmallInt, Int, BigInt, Float, Double, String, Binary, Date, Timestamp][plain - 3]
                        .clone()
                }
                14..17 => DataType::array(self.data_type(depth - 1, allowed)),
                17..20 => DataType::map(self.data_type(0, allowed), self.data_type(depth - 1, allowed)),
                20..23 => Struct(self.schema(count, depth - 1, allowed)),
                _ => Union((0..=count).map(|_| self.data_type(depth - 1, allowed)).collect()),
            };
            if allowed(&candidate) {
                return candidate;
            }
        }
    }

    /// `rows` rows. The columns for which `awkward` holds have NULLs, limits and text that needs escaping. The others
    /// have short words, small numbers and recent times in whole seconds, which any format should hold.
    pub fn block(&mut self, schema: &Schema, rows: usize, awkward: impl Fn(usize) -> bool) -> Block {
        let column = |(index, field): (usize, &Field)| {
            let mut builder = ColumnBuilder::new(&field.data_type);
            (0..rows).for_each(|_| self.fill(builder.push(), awkward(index)));
            builder.finish()
        };
        Block::new(schema.iter().enumerate().map(column).collect(), rows)
    }

    fn fill(&mut self, slot: Slot<'_>, awkward: bool) {
        if awkward && self.nulls && self.random.u8(..7) == 0 {
            return;
        }
        let count = self.random.usize(usize::from(!awkward)..4);
        match slot.data_type() {
            DataType::Array(_) => {
                let mut items = slot.array();
                (0..count).for_each(|_| self.fill(items.push(), awkward));
            }
            DataType::Map(..) => {
                let mut entries = slot.map();
                for _ in 0..count {
                    if let Some(value) = entries.insert_if_new(|key| self.fill(key, awkward)) {
                        self.fill(value, awkward);
                    }
                }
            }
            DataType::Struct(_) => {
                let mut fields = slot.fields();
                for index in 0..fields.schema().len() {
                    fields.field(index).into_iter().for_each(|field| self.fill(field, awkward));
                }
            }
            DataType::Union(alternatives) => {
                let tag = self.random.usize(..alternatives.len());
                self.fill(slot.alternative(tag), awkward);
            }
            DataType::Boolean => slot.boolean(self.random.bool()),
            _ if awkward => self.fill_awkward(slot),
            _ => self.fill_ordinary(slot),
        }
    }

    fn fill_ordinary(&mut self, slot: Slot<'_>) {
        match *slot.data_type() {
            DataType::Float | DataType::Double => slot.double(f64::from(self.random.i16(-999..999)) / 4.0),
            DataType::Decimal { precision, scale } => {
                slot.decimal(Decimal { unscaled: self.random.i128(1..pow10(precision.min(4))), scale })
            }
            DataType::Date | DataType::Timestamp => {
                slot.timestamp(Timestamp::from_seconds(self.random.i64(0..2_000_000_000), 0))
            }
            ref integer if integer.is_integer() => slot.integer(self.random.i64(-99..99)),
            _ => slot.text(&(0..self.random.usize(5..9)).map(|_| self.random.u8(b'a'..=b'z')).collect::<Vec<_>>()),
        }
    }

    fn fill_awkward(&mut self, slot: Slot<'_>) {
        match *slot.data_type() {
            DataType::TinyInt => slot.integer(self.between(i8::MIN, i8::MAX) as i64),
            DataType::SmallInt => slot.integer(self.between(i16::MIN, i16::MAX) as i64),
            DataType::Int => slot.integer(self.between(i32::MIN, i32::MAX) as i64),
            DataType::BigInt => slot.integer(self.between(i64::MIN, i64::MAX) as i64),
            DataType::Float | DataType::Double => {
                let (single, double) =
                    (f32::from_bits(self.random.u32(..)).into(), f64::from_bits(self.random.u64(..)));
                slot.double(self.pick(&[
                    f64::NAN,
                    f64::INFINITY,
                    f64::NEG_INFINITY,
                    -0.0,
                    0.1,
                    1e7,
                    f64::MAX,
                    single,
                    double,
                ]));
            }
            DataType::Decimal { precision, scale } => {
                slot.decimal(Decimal { unscaled: self.between(1 - pow10(precision), pow10(precision) - 1), scale });
            }
            DataType::Date => slot.date(Date(self.between(Date::MIN.0, Date::MAX.0) as i32)),
            DataType::Timestamp => {
                let (nanos, unit) =
                    (self.between(Timestamp::MIN.0, Timestamp::MAX.0), self.pick(&[1, 1000, 1_000_000, 1_000_000]));
                slot.timestamp(Timestamp(nanos - nanos.rem_euclid(unit)));
            }
            _ => match self.random.u8(..12) {
                0 => slot.text(&(0..self.random.usize(1..6)).map(|_| self.random.u8(..)).collect::<Vec<_>>()),
                1 => slot.text(self.pick(&AWKWARD_TEXTS).repeat(self.random.usize(..40)).as_bytes()),
                _ => slot.text(self.pick(&AWKWARD_TEXTS).as_bytes()),
            },
        }
    }

    /// A limit, or a number of any magnitude between them.
    fn between(&mut self, low: impl Into<i128>, high: impl Into<i128>) -> i128 {
        let (low, high) = (low.into(), high.into());
        let any = self.random.i128(low..=high);
        let smaller = any >> self.random.u32(..=high.ilog2());
        self.pick(&[low, high, 0, any, any, smaller, smaller])
    }

    fn pick<T: Copy>(&mut self, choices: &[T]) -> T {
        choices[self.random.usize(..choices.len())]
    }
}
