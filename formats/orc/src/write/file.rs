//! A file that is being written: its stripes, and then its tail.

use std::io::Write;
use std::sync::Arc;

use hivelet_serde::{Block, Column, DataType, Result, Sink, Values};
use prost::Message;

use super::clock::Clock;
use super::column::{ColumnWriter, Piece};
use super::statistics::Summary;
use super::{Layout, Rows};
use crate::compression::Codec;
use crate::proto::*;

/// The file format of Hive 0.12 and all that followed.
const FILE_VERSION: [u32; 2] = [0, 12];
/// No number is registered for this writer, and a registered one would bring its known faults along.
const WRITER: u32 = u32::MAX;
/// The version at which every writer but Java's starts.
const WRITER_VERSION: u32 = 6;

pub struct FileWriter {
    layout: Arc<Layout>,
    sink: std::io::BufWriter<Sink>,
    size: u64,
    open: Option<OpenStripe>,
    stripes: Vec<StripeInformation>,
    metadata: Metadata,
    /// The statistics of each column over all finished stripes.
    totals: Vec<Summary>,
}

struct OpenStripe {
    root: ColumnWriter,
    clock: Clock,
    rows: usize,
}

impl FileWriter {
    pub fn new(layout: Arc<Layout>, sink: Sink) -> Result<Self> {
        let totals = vec![Summary::default(); layout.columns.len()];
        let (sink, metadata) = (std::io::BufWriter::new(sink), Metadata::default());
        let mut file = Self { layout, sink, size: 0, open: None, stripes: Vec::new(), metadata, totals };
        file.put(MAGIC)?;
        Ok(file)
    }

    /// Adds rows to the open stripe, and ends it if that fills it.
    pub fn write(&mut self, rows: Rows) -> Result<()> {
        if self.open.as_ref().is_some_and(|stripe| rows.unfit.contains(stripe.clock)) {
            self.end_stripe()?;
        }
        let Layout { options, columns, .. } = &*self.layout;
        let as_struct = |block: Block| {
            Column::from_values(columns[0].clone(), block.len(), Values::Struct(block.into_columns()), None)
        };
        let blocks: Vec<_> = rows.blocks.into_iter().map(as_struct).collect();
        let stripe = self.open.get_or_insert_with(|| {
            let root = ColumnWriter::new(&blocks.iter().collect::<Vec<_>>(), rows.clock, options);
            OpenStripe { root, clock: rows.clock, rows: 0 }
        });
        let (stride, mut pieces) = (options.stride.unwrap_or(usize::MAX), Vec::new());
        for block in blocks {
            let mut done = 0;
            while done < block.len() {
                let in_group = stripe.rows % stride;
                let len = (block.len() - done).min(stride - in_group);
                pieces.push(Piece { column: block.slice(done, len), starts_group: in_group == 0 });
                (done, stripe.rows) = (done + len, stripe.rows + len);
            }
        }
        stripe.root.write(&pieces)?;
        if self.memory_size() >= self.layout.options.stripe_size { self.end_stripe() } else { Ok(()) }
    }

    pub fn memory_size(&self) -> usize {
        self.open.as_ref().map_or(0, |stripe| stripe.root.memory_size())
    }

    pub fn end_stripe(&mut self) -> Result<()> {
        let Some(OpenStripe { root, clock, rows }) = self.open.take() else { return Ok(()) };
        let layout = self.layout.clone();
        let columns = root.finish(&layout.options);
        let mut footer = StripeFooter { writer_timezone: Some(clock.zone()), ..StripeFooter::default() };
        let mut list = |kind: StreamKind, id: usize, length: u64| {
            footer.streams.push(Stream { kind: Some(kind.into()), column: Some(id as u32), length: Some(length) });
        };
        let offset = self.size;
        if layout.options.stride.is_some() {
            for (id, column) in columns.iter().enumerate() {
                list(StreamKind::RowIndex, id, self.put_message(&column.index)?);
            }
        }
        let data_start = self.size;
        for (id, column) in columns.iter().enumerate() {
            for stream in &column.streams {
                stream.chunks.iter().try_for_each(|chunk| self.put(chunk))?;
                list(stream.kind, id, stream.len() as u64);
            }
        }
        footer.columns = columns.iter().map(|column| column.encoding).collect();
        let stripe = StripeInformation {
            offset: Some(offset),
            index_length: Some(data_start - offset),
            data_length: Some(self.size - data_start),
            footer_length: Some(self.put_message(&footer)?),
            number_of_rows: Some(rows as u64),
        };
        self.stripes.push(stripe);
        let summaries = columns.iter().map(|column| &column.summary);
        self.totals.iter_mut().zip(summaries.clone()).for_each(|(total, summary)| total.merge(summary));
        self.metadata
            .stripes
            .push(StripeStatistics { columns: encode_all(summaries, &layout.columns) }.encode_to_vec());
        Ok(())
    }

    pub fn finish(mut self) -> Result<()> {
        self.end_stripe()?;
        let (layout, metadata) = (self.layout.clone(), std::mem::take(&mut self.metadata));
        let footer = Footer {
            header_length: Some(MAGIC.len() as u64),
            content_length: Some(self.size),
            number_of_rows: Some(self.stripes.iter().map(StripeInformation::number_of_rows).sum()),
            stripes: std::mem::take(&mut self.stripes),
            types: layout.types.clone(),
            statistics: encode_all(self.totals.iter(), &layout.columns),
            row_index_stride: Some(layout.options.stride.unwrap_or(0) as u32),
            writer: Some(WRITER),
            encryption: None,
            calendar: Some(CalendarKind::Proleptic.into()),
            software_version: Some(concat!("hivelet ", env!("CARGO_PKG_VERSION")).into()),
        };
        let postscript = PostScript {
            metadata_length: Some(self.put_message(&metadata)?),
            footer_length: Some(self.put_message(&footer)?),
            compression: Some(layout.options.codec as i32),
            compression_block_size: (layout.options.codec != Codec::None).then_some(layout.options.chunk_size as u64),
            version: FILE_VERSION.into(),
            writer_version: Some(WRITER_VERSION),
            magic: Some(MAGIC.into()),
        };
        self.put(&postscript.encode_to_vec())?;
        self.put(&[postscript.encoded_len() as u8])?;
        Ok(self.sink.flush()?)
    }

    fn put(&mut self, bytes: &[u8]) -> Result<()> {
        self.size += bytes.len() as u64;
        Ok(self.sink.write_all(bytes)?)
    }

    /// Writes `message` through the codec, and returns how many bytes that took.
    fn put_message(&mut self, message: &impl Message) -> Result<u64> {
        let (start, options) = (self.size, self.layout.options.clone());
        for raw in message.encode_to_vec().chunks(options.chunk_size) {
            self.put(&options.codec.compress(raw, options.effort))?;
        }
        Ok(self.size - start)
    }
}

fn encode_all<'a>(summaries: impl Iterator<Item = &'a Summary>, types: &[DataType]) -> Vec<Vec<u8>> {
    summaries.zip(types).map(|(summary, data_type)| summary.encode(data_type)).collect()
}
