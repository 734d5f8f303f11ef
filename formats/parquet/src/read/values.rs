//! Gathering the values of plain and dictionary pages in a column's storage.

use std::mem::take;

use arrow_buffer::{ArrowNativeType, Buffer, NullBuffer, ScalarBuffer};
use bytes::Bytes;
use hivelet_serde::bits::set_rows;
use hivelet_serde::{INLINE_BYTES, Result, Values};

use crate::cursor::{Cursor, too_short};
use crate::damaged;

/// Gathers the values of one leaf that are not NULL, a block at a time.
pub trait Collector {
    /// Takes the `count` plain values of a dictionary page.
    fn set_dictionary(&mut self, page: Bytes, count: usize) -> Result<()>;

    /// Makes room for a block of `count` values.
    fn reserve(&mut self, count: usize);

    /// Passes `count` values at the start of `page`, and gathers all of them or those at the rising positions `picks`.
    fn plain(&mut self, page: &mut Bytes, count: usize, picks: Option<&[u32]>) -> Result<()>;

    /// Gathers values from the dictionary.
    fn look_up(&mut self, indexes: &[u32]) -> Result<()>;

    /// Hands over what was gathered, spread over the rows that are not NULL.
    fn finish(&mut self, nulls: Option<&NullBuffer>) -> Values;
}

/// Values of `WIDTH` bytes, each of which `decode` makes a `T`.
pub struct Fixed<T: ArrowNativeType, F, const WIDTH: usize> {
    wrap: fn(ScalarBuffer<T>) -> Values,
    decode: F,
    dictionary: Vec<T>,
    values: Vec<T>,
}

impl<T: ArrowNativeType, F: Fn([u8; WIDTH]) -> T + 'static, const WIDTH: usize> Fixed<T, F, WIDTH> {
    pub fn boxed(wrap: fn(ScalarBuffer<T>) -> Values, decode: F) -> Box<dyn Collector> {
        Box::new(Self { wrap, decode, dictionary: Vec::new(), values: Vec::new() })
    }
}

impl<T: ArrowNativeType, F: Fn([u8; WIDTH]) -> T, const WIDTH: usize> Collector for Fixed<T, F, WIDTH> {
    fn set_dictionary(&mut self, page: Bytes, count: usize) -> Result<()> {
        let stored = page.as_chunks().0.get(..count).ok_or_else(too_short)?;
        self.dictionary = stored.iter().map(|&bytes| (self.decode)(bytes)).collect();
        Ok(())
    }

    fn reserve(&mut self, count: usize) {
        self.values.reserve(count);
    }

    fn plain(&mut self, page: &mut Bytes, count: usize, picks: Option<&[u32]>) -> Result<()> {
        let stored = page.as_chunks().0.get(..count).ok_or_else(too_short)?;
        match picks {
            None => self.values.extend(stored.iter().map(|&bytes| (self.decode)(bytes))),
            Some(picks) => self.values.extend(picks.iter().map(|&pick| (self.decode)(stored[pick as usize]))),
        }
        bytes::Buf::advance(page, count * WIDTH);
        Ok(())
    }

    fn look_up(&mut self, indexes: &[u32]) -> Result<()> {
        look_up(&self.dictionary, indexes, &mut self.values)
    }

    fn finish(&mut self, nulls: Option<&NullBuffer>) -> Values {
        (self.wrap)(spread(&mut self.values, nulls))
    }
}

/// Byte strings, as views of the pages that hold them.
#[derive(Default)]
pub struct Strings {
    width: Option<usize>,
    dictionary: Vec<u128>,
    /// The dictionary's page, if any of its views points there.
    dictionary_page: Option<Buffer>,
    views: Vec<u128>,
    /// What `views` point into, after the dictionary's page, which is always buffer 0.
    pages: Vec<Buffer>,
}

impl Strings {
    pub fn boxed(width: Option<usize>) -> Box<dyn Collector> {
        Box::new(Self { width, ..Self::default() })
    }

    /// Appends views into `page`, as buffer `index`, and returns how many bytes `count` values take.
    fn view(&mut self, page: &[u8], index: usize, count: usize, picks: Option<&[u32]>) -> Result<usize> {
        let (mut input, width) = (Cursor(page), self.width);
        let mut next = || {
            let len = if let Some(width) = width { input.take(width) } else { input.prefixed() }?.len();
            Ok::<_, hivelet_serde::Error>((page.len() - input.0.len() - len, len))
        };
        let mut passed = 0;
        for nth in 0..picks.map_or(count, <[u32]>::len) {
            if let Some(picks) = picks {
                (passed..picks[nth] as usize).try_for_each(|_| next().map(drop))?;
            }
            passed = picks.map_or(nth, |picks| picks[nth] as usize) + 1;
            let (start, len) = next()?;
            self.views.push(view(page, index, start, len));
        }
        (passed..count).try_for_each(|_| next().map(drop))?;
        Ok(page.len() - input.0.len())
    }

    fn points_outside(&self, from: usize) -> bool {
        self.views[from..].iter().any(|&view| view as u32 as usize > INLINE_BYTES)
    }
}

/// Both forms are built and one is selected, since a branch on the length would often be mispredicted.
#[inline(always)]
fn view(page: &[u8], index: usize, start: usize, len: usize) -> u128 {
    let head = match page[start..].first_chunk() {
        Some(&head) => u128::from_le_bytes(head),
        None => page[start..].iter().rev().fold(0, |head, &byte| head << 8 | u128::from(byte)),
    };
    static MASKS: [u128; INLINE_BYTES + 2] = {
        let (mut masks, mut len) = ([u32::MAX as u128; INLINE_BYTES + 2], 0);
        while len <= INLINE_BYTES {
            masks[len] = (1 << (8 * len)) - 1;
            len += 1;
        }
        masks
    };
    let place = std::hint::select_unpredictable(len > INLINE_BYTES, index as u64 | (start as u64) << 32, 0);
    len as u128 | (head & MASKS[len.min(INLINE_BYTES + 1)]) << 32 | u128::from(place) << 64
}

impl Collector for Strings {
    fn set_dictionary(&mut self, page: Bytes, count: usize) -> Result<()> {
        assert!(self.dictionary.is_empty(), "views of the first dictionary may be left");
        let before = self.views.len();
        self.view(&page, 0, count, None)?;
        self.dictionary_page = self.points_outside(before).then(|| page.into());
        self.dictionary = self.views.split_off(before);
        Ok(())
    }

    fn reserve(&mut self, count: usize) {
        self.views.reserve(count);
    }

    fn plain(&mut self, page: &mut Bytes, count: usize, picks: Option<&[u32]>) -> Result<()> {
        let before = self.views.len();
        let len = self.view(page, self.pages.len() + 1, count, picks).inspect_err(|_| self.views.truncate(before))?;
        let passed = page.split_to(len);
        if self.points_outside(before) {
            self.pages.push(passed.into());
        }
        Ok(())
    }

    fn look_up(&mut self, indexes: &[u32]) -> Result<()> {
        look_up(&self.dictionary, indexes, &mut self.views)
    }

    fn finish(&mut self, nulls: Option<&NullBuffer>) -> Values {
        let mut buffers = take(&mut self.pages);
        if !buffers.is_empty() || self.dictionary_page.is_some() {
            buffers.insert(0, self.dictionary_page.clone().unwrap_or_default());
        }
        // SAFETY: each view is zero or was made by `view` for a range that a cursor took from a page. A page is under
        // 2 GiB, and stands in `buffers` at the index in its views whenever one of them is not inline.
        Values::Bytes(unsafe { hivelet_serde::Bytes::new_unchecked(spread(&mut self.views, nulls), buffers, None) })
    }
}

fn look_up<T: Copy + Default>(dictionary: &[T], indexes: &[u32], out: &mut Vec<T>) -> Result<()> {
    let mut missing = false;
    out.extend(indexes.iter().map(|&index| {
        dictionary.get(index as usize).copied().unwrap_or_else(|| {
            std::hint::cold_path();
            missing = true;
            T::default()
        })
    }));
    if missing { Err(damaged("a value is not in its dictionary")) } else { Ok(()) }
}

fn spread<T: ArrowNativeType>(values: &mut Vec<T>, nulls: Option<&NullBuffer>) -> ScalarBuffer<T> {
    let Some(nulls) = nulls else { return take(values).into() };
    let mut rows = vec![T::default(); nulls.len()];
    set_rows(nulls.inner()).iter().zip(&*values).for_each(|(&row, &value)| rows[row as usize] = value);
    values.clear();
    rows.into()
}
