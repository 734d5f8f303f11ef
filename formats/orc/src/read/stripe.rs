//! A stripe's streams and its row index.

use std::ops::RangeInclusive;
use std::sync::{Arc, OnceLock};

use foldhash::HashMap;
use hivelet_serde::interop::Clock;
use hivelet_serde::java::Zone;
use hivelet_serde::{DataType, Error, Location, Result};

use super::FileScan;
use super::input::{Extent, Mark};
use super::plan::Node;
use super::strings::Strings;
use crate::compression::Codec;
use crate::proto::{EncodingKind, RowIndex, RowIndexEntry, StreamKind, StripeFooter, StripeInformation, TypeKind};

/// How many of a row group's positions follow the one in a stream's bytes.
const RAW: usize = 0;
const RUNS: usize = 1;
const BITS: usize = 2;

/// A dictionary that the first split to need it reads for all.
pub type SharedDictionary = Arc<OnceLock<Result<Strings>>>;

pub struct Stripe {
    pub scan: Arc<FileScan>,
    pub rows: usize,
    /// How many rows of the file come before it.
    pub first_row: u64,
    /// How many rows lie between the places where reading can start.
    pub stride: usize,
    pub clock: Clock,
    footer: StripeFooter,
    streams: HashMap<(usize, i32), Extent>,
    pub dictionaries: HashMap<usize, SharedDictionary>,
}

impl Stripe {
    pub fn open(scan: Arc<FileScan>, place: &StripeInformation, first_row: u64) -> Result<Self> {
        let end = place.offset() + place.index_length() + place.data_length();
        let footer: StripeFooter = scan.tail.source.message("a stripe's footer", end, place.footer_length())?;
        let damaged = || Error::malformed("a stripe's footer is damaged").at(Location::Byte(end));
        let (mut streams, mut start) = (HashMap::default(), place.offset());
        for stream in &footer.streams {
            let end = start.checked_add(stream.length()).filter(|&stream_end| stream_end <= end).ok_or_else(damaged)?;
            streams.insert((stream.column() as usize, stream.kind()), Extent { start, end, ..Extent::default() });
            start = end;
        }
        let mut clock = Clock { hybrid: scan.tail.is_hybrid(), ..Clock::default() };
        if scan.plan.nodes().any(|node| node.kind == TypeKind::Timestamp) {
            let named = footer.writer_timezone.as_deref().filter(|zone| !zone.is_empty());
            clock.zone = Clock::writer_zone(named, scan.request.table().definition())?;
        }
        let mut dictionaries = HashMap::default();
        for node in scan.plan.nodes() {
            let encoding = footer.columns.get(node.id).ok_or_else(damaged)?;
            let kind = EncodingKind::try_from(encoding.kind.unwrap_or_default()).map_err(|_| damaged())?;
            if matches!(kind, EncodingKind::Dictionary | EncodingKind::DictionaryV2) {
                if !node.data_type.is_text() && node.kind != TypeKind::Binary {
                    return Err(damaged());
                }
                dictionaries.insert(node.id, SharedDictionary::default());
            }
        }
        let rows = place.number_of_rows() as usize;
        Ok(Self { scan, rows, first_row, stride: rows, clock, footer, streams, dictionaries })
    }

    pub fn stream(&self, id: usize, kind: StreamKind) -> Option<&Extent> {
        self.streams.get(&(id, kind.into()))
    }

    /// Whether a stream says which of a column's values are NULL.
    pub fn has_nulls(&self, id: usize) -> bool {
        self.stream(id, StreamKind::Present).is_some_and(|extent| extent.end > extent.start)
    }

    /// Whether the struct of all columns may itself be NULL, so that they hold fewer values than there are rows.
    pub fn has_null_rows(&self) -> bool {
        self.scan.tail.root.kind == TypeKind::Struct && self.has_nulls(0)
    }

    pub fn is_in_utc(&self) -> bool {
        self.footer.writer_timezone.as_deref().and_then(Zone::from_any_id).is_some_and(Zone::is_utc)
    }

    pub fn is_version_2(&self, id: usize) -> bool {
        matches!(self.footer.columns[id].kind(), EncodingKind::DirectV2 | EncodingKind::DictionaryV2)
    }

    pub fn dictionary_size(&self, id: usize) -> usize {
        self.footer.columns[id].dictionary_size() as usize
    }

    pub fn is_integer_decimal(&self, node: &Node) -> bool {
        self.scan.tail.has_integer_decimals() && matches!(node.data_type, DataType::Decimal { precision: ..=18, .. })
    }

    /// Tells a distant file that these streams of the decoded columns will be read, in these row groups.
    pub fn announce(&self, kinds: &[StreamKind], groups: RangeInclusive<usize>) {
        let (source, nodes) = (&self.scan.tail.source, self.scan.plan.nodes());
        let part = |extent: &Extent| {
            let start = extent.marks.get(*groups.start()).map_or(extent.start, |mark| mark.chunk);
            // The last run of the last group may reach on into another chunk.
            let end =
                extent.marks.get(groups.end() + 1).map(|next| next.chunk.saturating_add(2 * source.chunk_size as u64));
            start..end.map_or(extent.end, |end| end.min(extent.end))
        };
        source.file.will_read(
            nodes.flat_map(|node| kinds.iter().filter_map(move |&kind| self.stream(node.id, kind))).map(part),
        );
    }

    /// The size in the file of all that is decoded.
    pub fn wanted_bytes(&self) -> u64 {
        let kinds = [StreamKind::Present, StreamKind::Data, StreamKind::Length, StreamKind::Secondary];
        let streams = self.scan.plan.nodes().flat_map(|node| kinds.map(|kind| self.stream(node.id, kind)));
        streams.flatten().map(|extent| extent.end - extent.start).sum()
    }

    /// A column's entry for each row group, if it has them.
    pub fn index(&self, id: usize) -> Result<Option<Vec<RowIndexEntry>>> {
        let stride = self.scan.tail.footer.row_index_stride() as usize;
        let Some(extent) = self.stream(id, StreamKind::RowIndex).filter(|_| stride > 0) else { return Ok(None) };
        let index: RowIndex = self.scan.tail.source.message("a row index", extent.start, extent.end - extent.start)?;
        Ok((index.entries.len() == self.rows.div_ceil(stride)).then_some(index.entries))
    }

    /// Lets reading start at any row group, if every decoded column has an index that fits its streams.
    pub fn load_index(&mut self) -> Result<()> {
        let scan = self.scan.clone();
        let stride = scan.tail.footer.row_index_stride() as usize;
        if !(1..self.rows).contains(&stride) || self.has_null_rows() || scan.plan.nodes().next().is_none() {
            return Ok(());
        }
        self.announce(&[StreamKind::RowIndex], 0..=0);
        let mut found = Vec::new();
        for node in scan.plan.nodes() {
            let Some(marks) = self.index(node.id)?.and_then(|entries| self.marks(node, &entries)) else {
                return Ok(());
            };
            found.extend(marks.into_iter().map(|(kind, marks)| ((node.id, kind.into()), marks)));
        }
        found.into_iter().for_each(|(key, marks)| self.streams.entry(key).or_default().marks = marks);
        self.stride = stride;
        Ok(())
    }

    /// Deals the positions of each row group out to a column's streams.
    fn marks(&self, node: &Node, entries: &[RowIndexEntry]) -> Option<Vec<(StreamKind, Arc<[Mark]>)>> {
        use StreamKind::*;
        let values: &[_] = match node.kind {
            TypeKind::Boolean => &[(Data, BITS)],
            TypeKind::Byte | TypeKind::Short | TypeKind::Int | TypeKind::Long => &[(Data, RUNS)],
            TypeKind::Date | TypeKind::Union => &[(Data, RUNS)],
            TypeKind::Float | TypeKind::Double => &[(Data, RAW)],
            _ if self.is_integer_decimal(node) || self.dictionaries.contains_key(&node.id) => &[(Data, RUNS)],
            TypeKind::String | TypeKind::Varchar | TypeKind::Char | TypeKind::Binary => &[(Data, RAW), (Length, RUNS)],
            TypeKind::Decimal => &[(Data, RAW), (Secondary, RUNS)],
            TypeKind::Timestamp | TypeKind::TimestampInstant => &[(Data, RUNS), (Secondary, RUNS)],
            TypeKind::List | TypeKind::Map => &[(Length, RUNS)],
            TypeKind::Struct => &[],
        };
        let in_bytes = if self.scan.tail.source.codec == Codec::None { 1 } else { 2 };
        let (mut used, mut streams) = (0, Vec::new());
        for &(kind, more) in self.stream(node.id, Present).map(|_| &(Present, BITS)).into_iter().chain(values) {
            let extent = self.stream(node.id, kind).cloned().unwrap_or_default();
            let mark = |entry: &RowIndexEntry| {
                let (bytes, within) = entry.positions.get(used..used + in_bytes + more)?.split_at(in_bytes);
                Some(Mark {
                    chunk: extent.start.checked_add(bytes[0]).filter(|&chunk| chunk <= extent.end)?,
                    byte: bytes.get(1).map_or(Ok(0), |&byte| byte.try_into()).ok()?,
                    values: within.first().map_or(Ok(0), |&values| values.try_into()).ok()?,
                    bits: within.get(1).map_or(Some(0), |&bits| (bits <= 8).then_some(bits as u8))?,
                })
            };
            let marks: Arc<[Mark]> = entries.iter().map(mark).collect::<Option<_>>()?;
            if !marks.is_sorted_by_key(|mark| (mark.chunk, mark.byte)) {
                return None;
            }
            streams.push((kind, marks));
            used += in_bytes + more;
        }
        entries.iter().all(|entry| entry.positions.len() == used).then_some(streams)
    }
}
