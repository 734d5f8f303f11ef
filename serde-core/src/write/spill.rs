//! Blocks that are put aside in a temporary file.

use std::fs::File;
use std::io::{Seek, Write};
use std::path::PathBuf;
use std::sync::{Arc, Mutex};

use arrow_array::{RecordBatch, RecordBatchOptions};
use arrow_ipc::reader::StreamReader;
use arrow_ipc::writer::StreamWriter;
use arrow_schema::{Field, Schema};

use crate::{Block, Column, DataType, Error, ReadAt, Result, guard};

/// Takes blocks. Its file has no name, so it vanishes with the last block in it, however the process ends.
pub struct SpillFile {
    folder: PathBuf,
    file: Mutex<Option<Arc<File>>>,
}

/// A block in a [`SpillFile`].
pub struct Spilled {
    file: Arc<File>,
    offset: u64,
    len: usize,
    rows: usize,
    types: Vec<DataType>,
}

impl SpillFile {
    /// The file is made in `folder`, at the first block.
    pub fn new(folder: PathBuf) -> Self {
        Self { folder, file: Mutex::default() }
    }

    /// Adds a block.
    pub fn write(&self, block: &Block) -> Result<Spilled> {
        let bytes = encode(&block.compact())?;
        let append = || {
            let mut held = guard::lock(&self.file);
            let mut file = match &mut *held {
                Some(file) => file.clone(),
                none => none.insert(Arc::new(tempfile::tempfile_in(&self.folder)?)).clone(),
            };
            let offset = file.stream_position()?;
            file.write_all(&bytes)?;
            let types = block.columns().iter().map(|column| column.data_type().clone()).collect();
            Ok(Spilled { file, offset, len: bytes.len(), rows: block.len(), types })
        };
        append().map_err(|error: Error| error.in_file(self.folder.display()))
    }
}

impl Spilled {
    /// How many rows and about how many bytes the block has.
    pub fn size(&self) -> (usize, usize) {
        (self.rows, self.len)
    }

    /// Reads the block back.
    pub fn load(&self) -> Result<Block> {
        let mut bytes = vec![0; self.len];
        let read = self.file.read_exact_at(&mut bytes, self.offset);
        read.map_err(|error| Error::from(error).context("cannot read spilled rows"))?;
        let batch = StreamReader::try_new(bytes.as_slice(), None)?.next();
        let batch = batch.ok_or_else(|| Error::malformed("spilled rows are missing"))??;
        let typed = self.types.iter().zip(batch.columns());
        let columns = typed.map(|(data_type, array)| Column::new(data_type.clone(), array.clone()));
        Ok(Block::new(columns.collect(), batch.num_rows()))
    }
}

fn encode(block: &Block) -> Result<Vec<u8>> {
    let arrays: Vec<_> = block.columns().iter().map(|column| column.array().clone()).collect();
    let fields: Vec<_> = arrays.iter().map(|array| Field::new("", array.data_type().clone(), true)).collect();
    let options = RecordBatchOptions::new().with_row_count(Some(block.len()));
    let batch = RecordBatch::try_new_with_options(Arc::new(Schema::new(fields)), arrays, &options)?;
    let mut writer = StreamWriter::try_new(Vec::with_capacity(block.memory_size()), batch.schema_ref())?;
    writer.write(&batch)?;
    Ok(writer.into_inner()?)
}
