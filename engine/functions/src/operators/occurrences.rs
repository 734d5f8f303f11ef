//! Which strings of a column hold some text.

use arrow_buffer::BooleanBuffer;
use hivelet_serde::Bytes;
use memchr::memmem::Finder;

use crate::view::INLINE;

/// How far past its own string one search may go on, for the sake of the strings that follow.
const REACH: usize = 4096;

/// Strings mostly lie end to end, so one search of their buffer rules out all up to the next occurrence.
pub(super) fn containing(strings: &Bytes, needle: &Finder) -> BooleanBuffer {
    let len = needle.needle().len();
    // In `buffer`, no occurrence starts in `from..clear`. If `is_found`, one starts at `clear`.
    let (mut buffer, mut from, mut clear, mut is_found) = (u32::MAX, 0, 0, false);
    BooleanBuffer::collect_bool(strings.views().len(), |row| {
        let view = strings.views()[row];
        let (size, index, start) = (view as u32 as usize, (view >> 64) as u32, (view >> 96) as usize);
        if size < len || size <= INLINE as usize {
            return size >= len && needle.find(strings.value(row)).is_some();
        }
        let last = start + size - len;
        let follows = index == buffer && start >= from;
        if !follows || start > clear || (!is_found && last >= clear) {
            let bytes = &strings.data_buffers()[index as usize];
            // The reach doubles only while the strings turn out to lie in a row.
            let is_near = follows && start <= clear + len + size;
            let end = bytes.len().min(start + size + 32 + if is_near { REACH.min(2 * (start - from)) } else { 0 });
            let found = needle.find(&bytes[start..end]);
            (buffer, from, is_found) = (index, start, found.is_some());
            clear = found.map_or(end + 1 - len, |at| start + at);
        }
        is_found && clear <= last
    })
}

#[cfg(test)]
mod tests {
    use arrow_array::UInt32Array;
    use hivelet_serde::{Column, DataType, Values};

    use super::*;

    #[test]
    fn finds_what_a_search_of_each_string_does() {
        let mut random = fastrand::Rng::with_seed(1);
        for round in 0..60 {
            let mut text = |len| (0..random.usize(len)).map(|_| random.char('a'..='b')).collect::<String>();
            let (needle, texts) = (text(0..16), Vec::from_iter((0..300).map(|_| text(0..40))));
            let rows = (0..300).map(|row| if round % 2 == 0 || random.u8(..9) > 0 { row } else { random.u32(..300) });
            let rows = UInt32Array::from_iter_values(Vec::from_iter(rows));
            let column = Column::collect(&DataType::String, texts.iter().map(String::as_str)).take(&rows).unwrap();
            let Values::Bytes(strings) = column.values() else { unreachable!() };
            let expected = rows.values().iter().map(|&row| texts[row as usize].contains(&needle));
            assert_eq!(containing(strings, &Finder::new(&needle)), expected.collect(), "{needle}");
        }
    }
}
