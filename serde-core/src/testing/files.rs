//! Whole files in memory.

use std::io::{self, Write};
use std::sync::mpsc::{Sender, channel};

use crate::{Block, DataFile, ReadRequest, Result, Scan, Table, WriteOptions, Writer};

/// The bytes of a file of `table` that holds `rows`.
pub fn write_file(table: &Table, options: &WriteOptions, rows: &[Block]) -> Result<Vec<u8>> {
    let (sender, parts) = channel();
    let mut writer = Writer::new(&table.encoder(options)?, Box::new(Parts(sender)), 1)?;
    for (index, block) in rows.iter().enumerate() {
        writer.write(block.clone())?;
        // Small files would otherwise never have more than one chunk.
        if index % 4 == 3 {
            writer.flush()?;
        }
    }
    writer.finish()?;
    Ok(parts.try_iter().collect::<Vec<_>>().concat())
}

/// What `request` reads from a file that holds `bytes`.
pub fn read_file(bytes: &[u8], request: ReadRequest, threads: usize) -> Result<Vec<Block>> {
    Scan::new([DataFile::memory("the file", bytes.to_vec())], request).collect(threads)
}

struct Parts(Sender<Vec<u8>>);

impl Write for Parts {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.0.send(bytes.to_vec()).map(|()| bytes.len()).map_err(io::Error::other)
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}
