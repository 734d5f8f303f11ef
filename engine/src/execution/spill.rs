//! Blocks that are put aside: in memory while there is room, and then in a temporary file.

use hivelet_serde::{Block, Result, SpillFile, Spilled};

use super::Context;
use super::columns::size_of;
use super::memory::Reservation;

/// Puts blocks aside.
pub struct Store<'a> {
    context: &'a Context,
    file: SpillFile,
}

/// A block that was put aside.
pub enum Stored {
    Memory { block: Block, _held: Reservation },
    Disk(Spilled),
}

impl<'a> Store<'a> {
    pub fn new(context: &'a Context) -> Self {
        Self { context, file: SpillFile::new(context.options.spill_dir.clone()) }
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
        self.file
            .write(block)
            .map(Stored::Disk)
            .map_err(|error| error.context("cannot spill past hivelet.memory.limit"))
    }
}

impl Stored {
    /// How many rows and about how many bytes the block has.
    pub fn size(&self) -> (usize, usize) {
        match self {
            Self::Memory { block, .. } => (block.len(), size_of(block)),
            Self::Disk(spilled) => spilled.size(),
        }
    }

    pub fn load(&self) -> Result<Block> {
        match self {
            Self::Memory { block, .. } => Ok(block.clone()),
            Self::Disk(spilled) => spilled.load(),
        }
    }
}
