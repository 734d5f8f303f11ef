//! Which ranges of an object are asked for, when, and how long they are kept.
//!
//! The object is cut into pieces that do not overlap, listed in the order in which they should be needed. The first
//! read of a piece asks for those after it.

use std::collections::BTreeMap;
use std::ops::Range;

use hivelet_serde::parallel::available_threads;

/// The start and the end of an object, where formats keep their headers and footers, are asked for at once.
const HEAD_BYTES: u64 = 16 << 10;
const TAIL_BYTES: u64 = 64 << 10;
const SMALLEST_PIECE: u64 = 128 << 10;
const LARGEST_PIECE: u64 = 2 << 20;
/// Small ranges with no more than this between them are asked for together.
const GAP_BYTES: u64 = 8 << 10;
/// Reading ahead starts with this much, and grows with what is read, so that a `LIMIT` fetches little.
const FIRST_WINDOW: u64 = 4 << 20;
const MOST_AHEAD: usize = 32;

type Fetcher<'a, F> = &'a dyn Fn(Range<u64>) -> F;

struct Piece<F> {
    range: Range<u64>,
    fetch: Option<F>,
    /// How many of its bytes have been read.
    served: u64,
    /// How much of the object had been asked for, and how much read, when it was last read or expected.
    used: (u64, u64),
}

impl<F> Piece<F> {
    fn len(&self) -> u64 {
        self.range.end - self.range.start
    }
}

pub struct Pieces<F> {
    size: u64,
    order: Vec<Piece<F>>,
    by_start: BTreeMap<u64, usize>,
    /// The pieces that have a fetch.
    held: Vec<usize>,
    /// What the ranges that are read side by side need at once, if the format has said what it will read.
    needed: Option<u64>,
    fetched: u64,
    served: u64,
}

impl<F: Clone> Pieces<F> {
    pub fn new(size: u64) -> Self {
        Self {
            size,
            order: Vec::new(),
            by_start: BTreeMap::new(),
            held: Vec::new(),
            needed: None,
            fetched: 0,
            served: 0,
        }
    }

    pub fn fetch_ends(&mut self, fetch: Fetcher<F>) {
        let head = if self.size <= SMALLEST_PIECE { self.size } else { HEAD_BYTES };
        self.add(0..head);
        self.add(self.size.saturating_sub(TAIL_BYTES)..self.size);
        (0..self.order.len()).for_each(|index| self.start(index, fetch));
    }

    /// Plans for `ranges` to be read side by side, within `share` bytes of memory.
    pub fn expect(&mut self, ranges: &[Range<u64>], share: u64, fetch: Fetcher<F>) {
        let mut ranges: Vec<_> = ranges.iter().map(|range| range.start..range.end.min(self.size)).collect();
        ranges.retain(|range| !range.is_empty());
        ranges.sort_by_key(|range| range.start);
        // Each thread may be at another place in each range.
        let places = (ranges.len() * available_threads().max(2)).max(1) as u64;
        let piece = (share / 2 / places).clamp(SMALLEST_PIECE, LARGEST_PIECE);
        ranges.dedup_by(|next, last| {
            let joins = next.start <= last.end + GAP_BYTES && next.end - last.start <= piece;
            last.end = if joins { last.end.max(next.end) } else { last.end };
            joins
        });
        let needed = ranges.iter().map(|range| (range.end - range.start).min(piece)).sum::<u64>();
        self.needed = self.needed.max(Some(needed));
        let mut cuts = Vec::new();
        for Range { start, end } in ranges {
            let (len, count) = (end - start, (end - start).div_ceil(piece));
            let step = len.div_ceil(count);
            let cut =
                |number: u64| ((number << 20) / count, start + number * step..end.min(start + (number + 1) * step));
            cuts.extend((0..count).map(cut));
        }
        cuts.sort_by_key(|(progress, _)| *progress);
        let first = self.order.len();
        cuts.into_iter().for_each(|(_, range)| self.add(range));
        let (count, bytes) = self.unread();
        self.read_ahead(first, MOST_AHEAD.saturating_sub(count), self.window(share).saturating_sub(bytes), fetch);
    }

    /// The start and the fetch of the piece in which `wanted` starts.
    pub fn take(&mut self, wanted: Range<u64>, share: u64, fetch: Fetcher<F>) -> (u64, F) {
        let index = self.find(wanted.start).unwrap_or_else(|| self.plan_unforeseen(&wanted, share));
        let is_new = self.order[index].served == 0 || self.order[index].fetch.is_none();
        self.start(index, fetch);
        let piece = &mut self.order[index];
        let len = wanted.end.min(piece.range.end) - wanted.start;
        (piece.served, self.served) = (piece.served + len, self.served + len);
        let taken = (piece.range.start, piece.fetch.clone().expect("it was started"));
        if is_new {
            self.evict(share);
            let room = (share * 3 / 4).saturating_sub(self.unread().1);
            let ahead = self.order[index + 1..].iter().take(MOST_AHEAD).take_while(|piece| piece.fetch.is_some());
            let asked: u64 = ahead.map(Piece::len).sum();
            self.read_ahead(index + 1, MOST_AHEAD, self.window(share).min(asked + room), fetch);
        }
        taken
    }

    /// Drops the fetches that `is_void`, so that their pieces are asked for again.
    pub fn forget(&mut self, is_void: impl Fn(&F) -> bool) {
        self.held.retain(|&index| self.order[index].fetch.take_if(|fetch| is_void(fetch)).is_none());
    }

    fn find(&self, offset: u64) -> Option<usize> {
        let (_, &index) = self.by_start.range(..=offset).next_back()?;
        self.order[index].range.contains(&offset).then_some(index)
    }

    /// Makes pieces of the parts of `range` that are in none.
    fn add(&mut self, Range { mut start, end }: Range<u64>) {
        while start < end {
            let index = self.find(start).unwrap_or_else(|| {
                let stop = self.by_start.range(start..end).next().map_or(end, |(&next, _)| next);
                self.by_start.insert(start, self.order.len());
                self.order.push(Piece { range: start..stop, fetch: None, served: 0, used: (0, 0) });
                self.order.len() - 1
            });
            start = self.order[index].range.end;
        }
    }

    /// A format that has said nothing reads on to the end.
    fn plan_unforeseen(&mut self, wanted: &Range<u64>, share: u64) -> usize {
        let end = self.needed.map_or(self.size, |_| wanted.end.max(wanted.start + HEAD_BYTES).min(self.size));
        // Threads take their splits in order, but may come to read them in another.
        let before =
            self.by_start.range(..wanted.start).next_back().map_or(0, |(_, &index)| self.order[index].range.end);
        let is_near =
            self.needed.is_none() && wanted.start - before <= FIRST_WINDOW && wanted.end < self.size - TAIL_BYTES;
        let (mut start, mut piece) = (if is_near { before } else { wanted.start }, 4 * SMALLEST_PIECE);
        while start < end {
            self.add(start..end.min(start + piece));
            (start, piece) = (start + piece, (2 * piece).min(LARGEST_PIECE).min(share / 8));
        }
        self.find(wanted.start).expect("it was added")
    }

    fn start(&mut self, index: usize, fetch: Fetcher<F>) {
        let piece = &mut self.order[index];
        if piece.fetch.is_none() {
            (piece.fetch, self.fetched) = (Some(fetch(piece.range.clone())), self.fetched + piece.len());
            self.held.push(index);
        }
        piece.used = (self.fetched, self.served);
    }

    fn window(&self, share: u64) -> u64 {
        (FIRST_WINDOW + 2 * self.served).min(share / 2)
    }

    /// The number and the size of the pieces that were asked for and are not yet read.
    fn unread(&self) -> (usize, u64) {
        let unread = self.held.iter().map(|&index| &self.order[index]).filter(|piece| piece.served == 0);
        unread.fold((0, 0), |(count, bytes), piece| (count + 1, bytes + piece.len()))
    }

    fn read_ahead(&mut self, first: usize, count: usize, mut bytes: u64, fetch: Fetcher<F>) {
        for index in (first..self.order.len()).take(count) {
            let Some(left) = bytes.checked_sub(self.order[index].len()) else { return };
            if self.order[index].served == 0 {
                self.start(index, fetch);
            }
            bytes = left;
        }
    }

    /// Keeps the pieces that were used last: few that have been read to their end, and none that seems passed over.
    fn evict(&mut self, share: u64) {
        let most = share.max(3 * self.needed.unwrap_or(0));
        self.held.sort_by_key(|&index| std::cmp::Reverse(self.order[index].used));
        let (mut kept, mut finished) = (0, 0);
        self.held.retain(|&index| {
            let piece = &mut self.order[index];
            let is_finished = piece.served >= piece.len();
            let stays =
                kept < most && self.fetched - piece.used.0 <= 2 * most && (!is_finished || finished < share / 8);
            if stays {
                (kept, finished) = (kept + piece.len(), finished + if is_finished { piece.len() } else { 0 });
            } else {
                piece.fetch = None;
            }
            stays
        });
    }
}

#[cfg(test)]
mod tests {
    use std::cell::RefCell;

    use super::*;

    const SHARE: u64 = 32 << 20;

    /// Reads `ranges`, and gives the requests, how many of them a read had to wait for, and the most bytes held.
    fn replay(
        size: u64,
        hints: &[Vec<Range<u64>>],
        ranges: impl Iterator<Item = Range<u64>>,
    ) -> (Vec<u64>, usize, u64) {
        let (requests, mut pieces, mut waits, mut most) = (RefCell::new(Vec::new()), Pieces::new(size), 0, 0);
        let fetch = |range: Range<u64>| {
            requests.borrow_mut().push(range.end - range.start);
            (range, requests.borrow().len())
        };
        pieces.fetch_ends(&fetch);
        hints.iter().for_each(|ranges| pieces.expect(ranges, SHARE, &fetch));
        for mut range in ranges {
            while !range.is_empty() {
                let before = requests.borrow().len();
                let (start, (piece, number)) = pieces.take(range.clone(), SHARE, &fetch);
                assert!(start == piece.start && piece.contains(&range.start));
                (range.start, waits) = (piece.end, waits + usize::from(number > before));
                most = most.max(pieces.held.iter().map(|&index| pieces.order[index].len()).sum());
            }
        }
        (requests.take(), waits, most)
    }

    #[test]
    fn a_file_that_is_read_through_is_fetched_once_in_large_pieces_ahead_of_need() {
        let (size, split) = (500 << 20, 256 << 10);
        // Each split reads a little of the next, and two threads swap places.
        let splits = (0..size / split).map(|number| (number ^ 1) * split).map(|at| at..size.min(at + split + 4096));
        let (requests, waits, most) = replay(size, &[], splits);
        assert_eq!(requests.iter().sum::<u64>(), size + TAIL_BYTES);
        assert!(requests.len() < 260 && waits <= 2 && most <= SHARE, "{} {waits} {most}", requests.len());
    }

    #[test]
    fn columns_are_fetched_side_by_side_and_nothing_between_them() {
        let (column, page) = (40 << 20, 64 << 10);
        let group = |group: u64| [1, 4, 5].map(|index| (group * 8 + index) * column).map(|at| at..at + column).to_vec();
        let groups: Vec<_> = (0..3).map(group).collect();
        let pages = groups.iter().flat_map(|columns| {
            let offsets = (0..column).step_by(page as usize);
            offsets.flat_map(move |at| columns.iter().map(move |range| range.start + at..range.start + at + page))
        });
        let (requests, waits, most) = replay(24 * column, &groups, pages);
        assert_eq!(requests.iter().sum::<u64>(), 9 * column + HEAD_BYTES + TAIL_BYTES);
        assert!(waits <= 3 && most <= SHARE, "{waits} {most}");
    }

    #[test]
    fn a_look_at_the_start_fetches_little() {
        let (requests, ..) = replay(1 << 40, &[], std::iter::once(0..256 << 10));
        assert!(requests.iter().sum::<u64>() < 8 << 20);
    }

    #[test]
    fn any_reads_and_hints_keep_to_the_share() {
        let (mut random, size) = (fastrand::Rng::with_seed(7), 300 << 20);
        let mut range = |most: u64| Some(random.u64(..size)).map(|at| at..at + random.u64(..most)).unwrap();
        for hinted in [0, 5] {
            let hints: Vec<_> = (0..hinted).map(|_| (0..4).map(|_| range(50 << 20)).collect()).collect();
            let reads = (0..3000).map(|_| range(1 << 20)).map(|read| read.start..read.end.min(size));
            let (.., most) = replay(size, &hints, reads);
            assert!(most <= SHARE * 3 / 2 + LARGEST_PIECE, "{most}");
        }
    }
}
