//! Writing ORC files.
//!
//! A stripe spans far more rows than fit in memory undecoded, so each column is encoded and compressed as its rows come.

mod clock;
mod column;
mod file;
mod options;
mod runs;
mod statistics;
mod stream;
mod strings;

use std::sync::Arc;

use clock::{Clock, Unfit};
use file::FileWriter;
use hivelet_serde::{Block, DataType, Encoder, Error, FileEncoder, OutputFormat, Result, Sink, Table, WriteOptions};
use options::Options;

use crate::Orc;
use crate::proto::{Type, TypeKind};

impl OutputFormat for Orc {
    fn encoder(&self, table: &Table, options: &WriteOptions) -> Result<FileEncoder> {
        let (mut columns, mut types) = (Vec::new(), Vec::new());
        add_type(&DataType::Struct(table.schema().clone()), &mut columns, &mut types)?;
        let options = Options::new(table.definition(), columns.len(), options.compression.as_deref())?;
        Ok(FileEncoder::new(OrcEncoder(Arc::new(Layout { options, columns, types }))))
    }
}

/// What all files of a table have in common.
struct Layout {
    options: Options,
    /// The type of each ORC column by its number. The first is the struct of the table's columns.
    columns: Vec<DataType>,
    types: Vec<Type>,
}

/// Numbers `data_type` and then the types inside it.
fn add_type(data_type: &DataType, columns: &mut Vec<DataType>, types: &mut Vec<Type>) -> Result<()> {
    let mut message = Type::default();
    let kind = match data_type {
        DataType::Boolean => TypeKind::Boolean,
        DataType::TinyInt => TypeKind::Byte,
        DataType::SmallInt => TypeKind::Short,
        DataType::Int => TypeKind::Int,
        DataType::BigInt => TypeKind::Long,
        DataType::Float => TypeKind::Float,
        DataType::Double => TypeKind::Double,
        DataType::String => TypeKind::String,
        DataType::Binary => TypeKind::Binary,
        DataType::Date => TypeKind::Date,
        DataType::Timestamp => TypeKind::Timestamp,
        DataType::Array(_) => TypeKind::List,
        DataType::Map(..) => TypeKind::Map,
        DataType::Union(_) => TypeKind::Union,
        &DataType::Decimal { precision, scale } => {
            (message.precision, message.scale) = (Some(precision.into()), Some(scale.into()));
            TypeKind::Decimal
        }
        &DataType::Char(length) => {
            message.maximum_length = Some(length.into());
            TypeKind::Char
        }
        &DataType::Varchar(length) => {
            message.maximum_length = Some(length.into());
            TypeKind::Varchar
        }
        DataType::Struct(fields) => {
            message.field_names = fields.names().map(str::to_owned).collect();
            TypeKind::Struct
        }
        DataType::Void | DataType::IntervalYearMonth | DataType::IntervalDayTime => {
            return Err(Error::unsupported(format!("ORC has no type for {data_type}: cast it to another")));
        }
    };
    message.set_kind(kind);
    let id = types.len();
    columns.push(data_type.clone());
    types.push(message);
    for (index, child) in data_type.children().into_iter().enumerate() {
        let child_id = types.len() as u32;
        types[id].subtypes.push(child_id);
        add_type(child, columns, types)
            .map_err(|error| if id == 0 { error.in_column(&types[0].field_names[index]) } else { error })?;
    }
    Ok(())
}

struct OrcEncoder(Arc<Layout>);

/// Rows on their way to a stripe, and a clock that holds their timestamps.
struct Rows {
    blocks: Vec<Block>,
    unfit: Unfit,
    clock: Clock,
}

/// Puts `blocks` in as few parts as leave a clock for each, which is nearly always one.
fn divide(blocks: &[Block], parts: &mut Vec<Rows>) -> Result<()> {
    let mut unfit = Unfit::default();
    blocks.iter().flat_map(Block::columns).for_each(|column| unfit.add(column));
    match (unfit.first_fit(), blocks) {
        (Some(clock), _) => parts.push(Rows { blocks: blocks.to_vec(), unfit, clock }),
        (None, [block]) if block.len() == 1 => {
            return Err(Error::unrepresentable(
                "one row of ORC cannot hold the last second of every hour of 1969-12-31",
            ));
        }
        (None, [block]) => {
            // Taking rows, unlike slicing, leaves out the items of the other rows' arrays.
            for half in [0..block.len() as u32 / 2, block.len() as u32 / 2..block.len() as u32] {
                divide(&[block.take(&half.collect())?], parts)?;
            }
        }
        (None, _) => blocks.chunks(blocks.len().div_ceil(2)).try_for_each(|half| divide(half, parts))?,
    }
    Ok(())
}

impl Encoder for OrcEncoder {
    type Chunk = Vec<Rows>;
    type File = FileWriter;

    fn start(&self, sink: Sink) -> Result<FileWriter> {
        FileWriter::new(self.0.clone(), sink)
    }

    fn encode(&self, blocks: &[Block]) -> Result<Vec<Rows>> {
        let mut parts = Vec::new();
        divide(blocks, &mut parts)?;
        Ok(parts)
    }

    fn append(&self, file: &mut FileWriter, parts: Vec<Rows>) -> Result<()> {
        parts.into_iter().try_for_each(|rows| file.write(rows))
    }

    fn held_bytes(&self, file: &FileWriter) -> usize {
        file.memory_size()
    }

    fn release(&self, file: &mut FileWriter) -> Result<()> {
        file.end_stripe()
    }

    fn finish(&self, file: FileWriter) -> Result<()> {
        file.finish()
    }

    fn chunk_size(&self) -> usize {
        self.0.options.stripe_size.clamp(16 << 10, 8 << 20)
    }
}
