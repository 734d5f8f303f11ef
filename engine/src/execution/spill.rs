//! Blocks that are put aside: in memory while there is room, and then in a temporary file.

use std::fs::File;
use std::io::{Read, Seek, SeekFrom, Write};
use std::sync::{Arc, Mutex};

use arrow_array::{RecordBatch, RecordBatchOptions};
use arrow_ipc::reader::StreamReader;
use arrow_ipc::writer::StreamWriter;
use arrow_schema::{Field, Schema};
use hivelet_serde::{Block, Column, DataType, Error, Result};

use super::columns::size_of;
use super::memory::Reservation;
use super::{Context, lock};

/// Puts blocks aside. Its file has no name, so it vanishes with the last block in it, however the process ends.
pub struct Store<'a> {
    context: &'a Context,
    file: Mutex<Option<Arc<Mutex<File>>>>,
}

/// A block that was put aside.
pub enum Stored {
    Memory { block: Block, _held: Reservation },
    Disk { file: Arc<Mutex<File>>, offset: u64, len: usize, rows: usize, types: Vec<DataType> },
}

impl<'a> Store<'a> {
    pub fn new(context: &'a Context) -> Self {
        Self { context, file: Mutex::default() }
    }

    /// Keeps `block` in memory if half of it is still free, and else on disk.
    pub fn keep(&self, block: &Block) -> Result<Stored> {
        let memory = &self.context.memory;
        if memory.available() < memory.limit() / 2 {
            return self.write(block);
        }
        let block = block.compact();
        Ok(Stored::Memory { _held: memory.reserve(size_of(&block)), block })
    }

    /// Keeps `block` on disk.
    pub fn write(&self, block: &Block) -> Result<Stored> {
        let bytes = encode(&block.compact())?;
        let folder = &self.context.options.spill_dir;
        let append = || {
            let file = match &mut *lock(&self.file) {
                Some(file) => file.clone(),
                none => none.insert(Arc::new(Mutex::new(tempfile::tempfile_in(folder)?))).clone(),
            };
            let mut open = lock(&file);
            let offset = open.seek(SeekFrom::End(0))?;
            open.write_all(&bytes)?;
            drop(open);
            let types = block.columns().iter().map(|column| column.data_type().clone()).collect();
            Ok(Stored::Disk { file, offset, len: bytes.len(), rows: block.len(), types })
        };
        append()
            .map_err(|error: Error| error.context("cannot spill past hivelet.memory.limit").in_file(folder.display()))
    }
}

impl Stored {
    /// How many rows and about how many bytes the block has.
    pub fn size(&self) -> (usize, usize) {
        match self {
            Self::Memory { block, .. } => (block.len(), size_of(block)),
            Self::Disk { rows, len, .. } => (*rows, *len),
        }
    }

    pub fn load(&self) -> Result<Block> {
        let (file, offset, len, types) = match self {
            Self::Memory { block, .. } => return Ok(block.clone()),
            Self::Disk { file, offset, len, types, .. } => (file, *offset, *len, types),
        };
        let mut bytes = vec![0; len];
        let mut read = |file: &mut File| file.seek(SeekFrom::Start(offset)).and_then(|_| file.read_exact(&mut bytes));
        read(&mut lock(file)).map_err(|error| Error::from(error).context("cannot read spilled rows"))?;
        let batch = StreamReader::try_new(bytes.as_slice(), None)?.next();
        let batch = batch.ok_or_else(|| Error::malformed("spilled rows are missing"))??;
        let columns =
            types.iter().zip(batch.columns()).map(|(data_type, array)| Column::new(data_type.clone(), array.clone()));
        Ok(Block::new(columns.collect(), batch.num_rows()))
    }
}

fn encode(block: &Block) -> Result<Vec<u8>> {
    let arrays: Vec<_> = block.columns().iter().map(|column| column.array().clone()).collect();
    let fields: Vec<_> = arrays.iter().map(|array| Field::new("", array.data_type().clone(), true)).collect();
    let options = RecordBatchOptions::new().with_row_count(Some(block.len()));
    let batch = RecordBatch::try_new_with_options(Arc::new(Schema::new(fields)), arrays, &options)?;
    let mut writer = StreamWriter::try_new(Vec::with_capacity(size_of(block)), batch.schema_ref())?;
    writer.write(&batch)?;
    Ok(writer.into_inner()?)
}
