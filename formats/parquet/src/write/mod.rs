//! Writing: each chunk of rows is a row group, whose leaves are encoded in parallel.

mod chunk;
mod dictionary;
mod pages;
mod schema;
mod shred;
mod strings;

use std::io::Write;
use std::sync::Arc;

use hivelet_serde::interop::WRITER_TIME_ZONE;
use hivelet_serde::{Block, Encoder, Error, FileEncoder, OutputFormat, Result, Schema, Sink, Table, WriteOptions};
use parquet::basic::CompressionCodec;
use parquet::errors::ParquetError;
use parquet::file::metadata::{
    ColumnChunkMetaData, FileMetaData, KeyValue, ParquetMetaData, ParquetMetaDataWriter, RowGroupMetaData,
};
use parquet::schema::types::SchemaDescriptor;
use rayon::prelude::*;

use crate::{MAGIC, WRITER_DATE_PROLEPTIC, codec, library_error};

/// How many bytes of rows in memory make a row group.
const GROUP_BYTES: usize = 16 << 20;
/// Fewer values than this are not worth other threads.
const PARALLEL_VALUES: usize = 50_000;

pub struct Output;

impl OutputFormat for Output {
    fn encoder(&self, table: &Table, options: &WriteOptions) -> Result<FileEncoder> {
        let name = options.compression.as_deref().or(table.definition().option("parquet.compression"));
        let (descriptor, leaves) = schema::build(table.definition(), options.dialect)?;
        let codec = codec::named(name.unwrap_or("snappy"))?;
        Ok(FileEncoder::new(ParquetEncoder {
            columns: table.schema().clone(),
            descriptor: Arc::new(descriptor),
            leaves,
            codec,
        }))
    }
}

struct ParquetEncoder {
    columns: Schema,
    descriptor: Arc<SchemaDescriptor>,
    leaves: Vec<schema::Leaf>,
    codec: CompressionCodec,
}

struct RowGroup {
    rows: usize,
    /// Each leaf's pages, and their description with offsets from the start of those.
    chunks: Vec<(Vec<u8>, ColumnChunkMetaData)>,
}

struct File {
    sink: std::io::BufWriter<Sink>,
    len: i64,
    groups: Vec<RowGroupMetaData>,
}

fn failed(error: ParquetError) -> Error {
    library_error(error, Error::invalid)
}

impl Encoder for ParquetEncoder {
    type Chunk = RowGroup;
    type File = File;

    fn start(&self, sink: Sink) -> Result<File> {
        let mut sink = std::io::BufWriter::new(sink);
        sink.write_all(MAGIC)?;
        Ok(File { sink, len: MAGIC.len() as i64, groups: Vec::new() })
    }

    fn encode(&self, blocks: &[Block]) -> Result<RowGroup> {
        let rows: usize = blocks.iter().map(Block::len).sum();
        let encode = |(index, leaf): (usize, &schema::Leaf)| {
            chunk::encode(blocks, leaf, self.descriptor.column(index), self.codec)
                .map_err(|error| error.in_column(&self.columns[leaf.path[0]].name))
        };
        let chunks: Vec<_> = if rows * self.leaves.len() < PARALLEL_VALUES {
            self.leaves.iter().enumerate().map(encode).collect()
        } else {
            self.leaves.par_iter().enumerate().with_max_len(1).map(encode).collect()
        };
        Ok(RowGroup { rows, chunks: chunks.into_iter().collect::<Result<_>>()? })
    }

    fn append(&self, file: &mut File, group: RowGroup) -> Result<()> {
        let too_many = |_| Error::limit("a Parquet file may have at most 32,768 row groups; write more files");
        let ordinal = i16::try_from(file.groups.len()).map_err(too_many)?;
        let (start, mut columns) = (file.len, Vec::with_capacity(group.chunks.len()));
        for (bytes, chunk) in group.chunks {
            file.sink.write_all(&bytes)?;
            let (dictionary, data) =
                (chunk.dictionary_page_offset().map(|_| file.len), file.len + chunk.data_page_offset());
            columns.push(
                chunk
                    .into_builder()
                    .set_dictionary_page_offset(dictionary)
                    .set_data_page_offset(data)
                    .build()
                    .map_err(failed)?,
            );
            file.len += bytes.len() as i64;
        }
        let described = RowGroupMetaData::builder(self.descriptor.clone())
            .set_num_rows(group.rows as i64)
            .set_total_byte_size(columns.iter().map(ColumnChunkMetaData::uncompressed_size).sum())
            .set_column_metadata(columns)
            .set_file_offset(start)
            .set_ordinal(ordinal);
        file.groups.push(described.build().map_err(failed)?);
        Ok(())
    }

    fn finish(&self, mut file: File) -> Result<()> {
        // Java's reader distrusts the statistics of a writer whose name has another form.
        let writer = concat!("hivelet version ", env!("CARGO_PKG_VERSION"), " (build 0)");
        let marks = [(WRITER_TIME_ZONE, "UTC"), (WRITER_DATE_PROLEPTIC, "true")];
        let marks = marks.map(|(key, value)| KeyValue::new(key.into(), value.to_owned()));
        let rows = file.groups.iter().map(RowGroupMetaData::num_rows).sum();
        let about = FileMetaData::new(1, rows, Some(writer.into()), Some(marks.into()), self.descriptor.clone(), None);
        let mut footer = Vec::new();
        ParquetMetaDataWriter::new(&mut footer, &ParquetMetaData::new(about, file.groups)).finish().map_err(failed)?;
        file.sink.write_all(&footer)?;
        Ok(file.sink.flush()?)
    }

    fn chunk_size(&self) -> usize {
        GROUP_BYTES
    }
}
