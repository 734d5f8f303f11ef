//! Keys that differ in few bits, such as flags, dates and small numbers, as positions in a plain array.

use arrow_buffer::BooleanBuffer;
use hivelet_serde::{Block, Column, Values};

use crate::execution::keys::INLINE;

/// An array for more bits would not stay in cache.
const MAX_BITS: u32 = 20;

/// Remembers a number for each key, at the position that its varying bits spell.
#[derive(Default)]
pub struct Codes {
    fields: Vec<Field>,
    /// Zero for a key that has no number yet.
    pub numbers: Vec<u32>,
    is_hopeless: bool,
}

/// What has been seen of one key column.
#[derive(Clone, Copy, PartialEq)]
struct Field {
    first: u128,
    /// The bits in which any value has differed from the first.
    varying: u128,
    has_nulls: bool,
}

/// Evaluates `$body` with the stored bits of a column's values, or else `$otherwise`.
macro_rules! with_bits {
    ($column:expr, $bits:ident => $body:expr, $otherwise:expr) => {
        with_bits!($column, $bits => $body, $otherwise, I8 u8, I16 u16, I32 u32, I64 u64, I128 u128)
    };
    ($column:expr, $bits:ident => $body:expr, $otherwise:expr, $($variant:ident $unsigned:ty),*) => {
        match $column.values() {
            $(Values::$variant(values) => { let $bits = values.iter().map(|&value| u128::from(value as $unsigned)); $body })*
            Values::Boolean(values) => { let $bits = values.iter().map(u128::from); $body }
            Values::Bytes(values) => { let $bits = values.views().iter().copied(); $body }
            _ => $otherwise,
        }
    };
}

impl Codes {
    /// The position of each row's key in `numbers`, if that needs at most `most` of them.
    pub fn positions(&mut self, keys: &Block, most: usize) -> Option<Vec<u32>> {
        if self.is_hopeless || keys.is_empty() {
            return None;
        }
        let widen = |(index, column)| Field::covering(self.fields.get(index).copied(), column);
        let fields: Option<Vec<_>> = keys.columns().iter().enumerate().map(widen).collect();
        let bits = fields.iter().flatten().map(|field| field.width() + u32::from(field.has_nulls)).sum::<u32>();
        let Some(fields) = fields.filter(|_| bits <= MAX_BITS) else {
            *self = Self { is_hopeless: true, ..Self::default() };
            return None;
        };
        if fields != self.fields {
            (self.fields, self.numbers) = (fields, Vec::new());
        }
        if 1 << bits > most {
            return None;
        }
        self.numbers.resize(1 << bits, 0);
        let mut positions = vec![0; keys.len()];
        self.fields.iter().zip(keys.columns()).for_each(|(field, column)| field.append_to(&mut positions, column));
        Some(positions)
    }
}

impl Field {
    /// What is known once `column` has been seen too, unless its values cannot be told apart by their low 64 bits.
    fn covering(known: Option<Self>, column: &Column) -> Option<Self> {
        let first = known.map(|known| known.first).or_else(|| with_bits!(column, bits => { bits }.next(), None))?;
        let Self { varying, has_nulls, .. } = known.unwrap_or(Self { first, varying: 0, has_nulls: false });
        let varying = with_bits!(column, bits => bits.fold(varying, |all, bits| all | (bits ^ first)), return None);
        let is_whole = !matches!(column.values(), Values::Bytes(_)) || (first | varying) as u32 <= INLINE;
        let has_nulls = has_nulls || column.nulls().is_some();
        (is_whole && varying >> 64 == 0).then_some(Self { first, varying, has_nulls })
    }

    fn shift(self) -> u32 {
        self.varying.trailing_zeros() % 64
    }

    fn width(self) -> u32 {
        u128::BITS - (self.varying >> self.shift()).leading_zeros()
    }

    fn append_to(self, positions: &mut [u32], column: &Column) {
        let (shift, width) = (self.shift(), self.width());
        let append = |(position, bits): (&mut u32, u128)| {
            *position = *position << width | (bits as u64 >> shift) as u32 & !(u32::MAX << width);
        };
        with_bits!(column, bits => positions.iter_mut().zip(bits).for_each(append), ());
        if self.has_nulls {
            positions.iter_mut().for_each(|position| *position <<= 1);
            let nulls = column.nulls().map(|valid| !valid.inner());
            nulls.iter().flat_map(BooleanBuffer::set_indices).for_each(|row| positions[row] |= 1);
        }
    }
}
