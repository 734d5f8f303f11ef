//! Which of a column's stored values become rows.
//!
//! ORC stores nothing for a NULL, not even in the columns inside it. So each level is told how many values are stored
//! and which of them go in which row, and that one step serves NULLs, filters and skipping alike.

use arrow_buffer::{BooleanBuffer, NullBuffer};
use hivelet_serde::bits::{set_rows, test_each};

/// The pick of a row that has no stored value.
pub const NULL: u32 = u32::MAX;

#[derive(Clone, Copy)]
pub enum Picks<'a> {
    All,
    /// The index of each row's value, in rising order, or [`NULL`].
    Some(&'a [u32]),
}

impl Picks<'_> {
    #[inline]
    pub fn map<T: Copy, U: Default>(self, values: &[T], convert: impl Fn(T) -> U) -> Vec<U> {
        self.zip_map(values, values, |value, _| convert(value))
    }

    #[inline]
    pub fn zip_map<A: Copy, B: Copy, U: Default>(self, a: &[A], b: &[B], convert: impl Fn(A, B) -> U) -> Vec<U> {
        let b = &b[..a.len()];
        match self {
            Self::All => a.iter().zip(b).map(|(&a, &b)| convert(a, b)).collect(),
            Self::Some(rows) => {
                let pick = |at: usize| if at < a.len() { convert(a[at], b[at]) } else { U::default() };
                rows.iter().map(|&at| pick(at as usize)).collect()
            }
        }
    }

    /// How many rows are made of `stored` values.
    pub fn len(self, stored: usize) -> usize {
        if let Self::Some(rows) = self { rows.len() } else { stored }
    }

    /// The same rows, as indexes among only those values whose bit is set.
    pub fn among(self, set: &BooleanBuffer) -> Vec<u32> {
        let mut ranks = vec![NULL; set.len()];
        set_rows(set).into_iter().zip(0..).for_each(|(at, rank)| ranks[at as usize] = rank);
        match self {
            Self::All => ranks,
            Self::Some(rows) => rows.iter().map(|&at| ranks.get(at as usize).copied().unwrap_or(NULL)).collect(),
        }
    }

    pub fn nulls(self) -> Option<NullBuffer> {
        let Self::Some(rows) = self else { return None };
        let any = rows.iter().fold(false, |any, &at| any | (at == NULL));
        any.then(|| test_each(rows, |at| at != NULL).into())
    }
}
