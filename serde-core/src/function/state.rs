//! What an aggregate keeps for a group.

use std::hash::Hash;

use hashbrown::HashMap;

use crate::varint::{unzigzag, unzigzag_wide, write, write_wide, zigzag, zigzag_wide};

/// An aggregate's state. Numbers, and options, tuples, arrays, vectors and maps of them, are states already.
pub trait State: Clone + Default + Send + 'static {
    /// Appends the state, to be spilled.
    fn save(&self, out: &mut Vec<u8>);

    /// Takes what [`save`](Self::save) wrote from the front of `bytes`.
    fn load(bytes: &mut &[u8]) -> Option<Self>;

    /// About how many bytes it owns. This is asked for each row, so it must take constant time.
    #[inline(always)]
    fn heap_size(&self) -> usize {
        0
    }
}

macro_rules! number_states {
    ($($number:ty),*) => {$(
        impl State for $number {
            #[inline]
            fn save(&self, out: &mut Vec<u8>) {
                out.extend_from_slice(&self.to_le_bytes());
            }

            #[inline]
            fn load(bytes: &mut &[u8]) -> Option<Self> {
                Some(Self::from_le_bytes(bytes.split_off(..size_of::<Self>())?.try_into().ok()?))
            }
        }
    )*};
}
number_states!(u8, u32, u128, i8, i16, i32, f32, f64);

/// Counts and sums are mostly small, so they are saved seven bits at a time, and a state often fits in its view.
macro_rules! short_states {
    ($($number:ty: $unsigned:ty, $zigzag:ident, $unzigzag:ident, $write:ident;)*) => {$(
        impl State for $number {
            #[inline]
            fn save(&self, out: &mut Vec<u8>) {
                $write($zigzag(*self as _), out);
            }

            #[inline]
            fn load(bytes: &mut &[u8]) -> Option<Self> {
                let digits = bytes.split_off(..=bytes.iter().position(|&byte| byte < 0x80)?)?;
                let folded = digits.iter().rfold(0, |high: $unsigned, byte| high << 7 | <$unsigned>::from(byte & 0x7F));
                Some($unzigzag(folded) as Self)
            }
        }
    )*};
}
short_states! {
    u64: u64, zigzag, unzigzag, write;
    i64: u64, zigzag, unzigzag, write;
    i128: u128, zigzag_wide, unzigzag_wide, write_wide;
}

impl State for bool {
    #[inline]
    fn save(&self, out: &mut Vec<u8>) {
        out.push(u8::from(*self));
    }

    #[inline]
    fn load(bytes: &mut &[u8]) -> Option<Self> {
        Some(u8::load(bytes)? != 0)
    }
}

impl<T: State> State for Option<T> {
    #[inline]
    fn save(&self, out: &mut Vec<u8>) {
        self.is_some().save(out);
        self.iter().for_each(|inner| inner.save(out));
    }

    fn load(bytes: &mut &[u8]) -> Option<Self> {
        if bool::load(bytes)? { T::load(bytes).map(Some) } else { Some(None) }
    }

    #[inline(always)]
    fn heap_size(&self) -> usize {
        self.as_ref().map_or(0, T::heap_size)
    }
}

macro_rules! tuple_states {
    ($(($($part:ident $index:tt),*))*) => {$(
        impl<$($part: State),*> State for ($($part,)*) {
            #[inline(always)]
            fn save(&self, out: &mut Vec<u8>) {
                $(self.$index.save(out);)*
            }

            #[inline(always)]
            fn load(bytes: &mut &[u8]) -> Option<Self> {
                Some(($($part::load(bytes)?,)*))
            }

            #[inline(always)]
            fn heap_size(&self) -> usize {
                0 $(+ self.$index.heap_size())*
            }
        }
    )*};
}
tuple_states!((A 0, B 1) (A 0, B 1, C 2));

impl<const N: usize> State for [f64; N]
where
    Self: Default,
{
    fn save(&self, out: &mut Vec<u8>) {
        self.iter().for_each(|number| number.save(out));
    }

    fn load(bytes: &mut &[u8]) -> Option<Self> {
        let mut numbers = Self::default();
        numbers.iter_mut().try_for_each(|number| f64::load(bytes).map(|loaded| *number = loaded))?;
        Some(numbers)
    }
}

impl<T: State> State for Vec<T> {
    fn save(&self, out: &mut Vec<u8>) {
        (self.len() as u64).save(out);
        self.iter().for_each(|item| item.save(out));
    }

    fn load(bytes: &mut &[u8]) -> Option<Self> {
        (0..u64::load(bytes)?).map(|_| T::load(bytes)).collect()
    }

    /// Takes every item to own as much as the first.
    #[inline(always)]
    fn heap_size(&self) -> usize {
        self.capacity() * size_of::<T>() + self.first().map_or(0, T::heap_size) * self.len()
    }
}

impl<K: State + Eq + Hash, V: State> State for HashMap<K, V> {
    fn save(&self, out: &mut Vec<u8>) {
        (self.len() as u64).save(out);
        for (key, value) in self {
            key.save(out);
            value.save(out);
        }
    }

    fn load(bytes: &mut &[u8]) -> Option<Self> {
        (0..u64::load(bytes)?).map(|_| State::load(bytes)).collect()
    }

    #[inline(always)]
    fn heap_size(&self) -> usize {
        self.allocation_size()
    }
}
