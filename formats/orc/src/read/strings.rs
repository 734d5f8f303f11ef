//! Strings that lie end to end, as views.

use arrow_buffer::Buffer;
use hivelet_serde::scalar::trim_padding;
use hivelet_serde::{Bytes, Error, INLINE_BYTES, Result};

use super::input::Input;
use super::picks::Picks;

/// The mask of each count of low bytes.
static MASKS: [u128; INLINE_BYTES + 1] = {
    let (mut masks, mut len) = ([0; INLINE_BYTES + 1], 0);
    while len <= INLINE_BYTES {
        masks[len] = (1 << (8 * len)) - 1;
        len += 1;
    }
    masks
};

/// Strings as views into one buffer: those of a block, or the words of a dictionary.
pub struct Strings {
    views: Vec<u128>,
    buffers: Vec<Buffer>,
}

/// The sum of `lengths`, if they all fit the offsets of a column.
pub fn total_length(lengths: &[i64]) -> Result<usize> {
    let (all, total) = lengths.iter().fold((0, 0_i64), |(all, total), &len| (all | len, total.wrapping_add(len)));
    if (all | total) >> 31 != 0 {
        return Err(Error::limit("the file is damaged, or has 2^31 or more bytes or items in one block of rows"));
    }
    Ok(total as usize)
}

impl Strings {
    /// Reads strings of these lengths. With `trim`, spaces at the end of each are left out.
    pub fn read(bytes: &mut Input, lengths: &[i64], trim: bool) -> Result<Self> {
        let total = total_length(lengths)?;
        let bytes = bytes.take(total)?;
        let (mut start, mut all_inline) = (0, true);
        let view = |&stored: &i64| {
            let len = if trim { trim_padding(&bytes[start..][..stored as usize]).len() } else { stored as usize };
            let head = u128::from_le_bytes(*bytes[start..].first_chunk().expect("slack follows the input"));
            let rest = if len <= INLINE_BYTES { head & MASKS[len] } else { head & MASKS[4] | (start as u128) << 64 };
            (start, all_inline) = (start + stored as usize, all_inline & (len <= INLINE_BYTES));
            rest << 32 | len as u128
        };
        let views = lengths.iter().map(view).collect();
        let buffers = if all_inline { Vec::new() } else { vec![bytes[..total].to_vec().into()] };
        Ok(Self { views, buffers })
    }

    pub fn pick(self, picks: Picks<'_>) -> Bytes {
        match picks {
            Picks::All => column(self.views, self.buffers),
            Picks::Some(_) => column(picks.map(&self.views, |view| view), self.buffers),
        }
    }

    /// The words that `keys` name, unless one of the keys names none.
    pub fn look_up(&self, keys: &[i64], picks: Picks<'_>) -> Option<Bytes> {
        // A key outside the dictionary makes one of the two negative.
        let last = self.views.len() as i64 - 1;
        let known = keys.iter().fold(0, |signs, &key| signs | key | last.wrapping_sub(key)) >= 0;
        known.then(|| column(picks.map(keys, |key| self.views[key as usize]), self.buffers.clone()))
    }
}

fn column(views: Vec<u128>, buffers: Vec<Buffer>) -> Bytes {
    // SAFETY: each view is zero or was made by `Strings::read` along with `buffers`. It is inline and zero-padded, or
    // names buffer 0 and a range within the `total` bytes that were copied there, with that range's first four bytes.
    unsafe { Bytes::new_unchecked(views.into(), buffers, None) }
}
