//! An [`Encoder`] whose types are hidden, so that a registry can hold any.

use std::any::Any;
use std::sync::Arc;

use super::pool;
use crate::{Block, Encoder, Result, Sink};

pub(crate) type Opaque = Box<dyn Any + Send>;

/// Any [`Encoder`]. One serves any number of files, and is cheap to clone.
#[derive(Clone)]
pub struct FileEncoder(pub(crate) Arc<dyn Encoder<Chunk = Opaque, File = Opaque>>);

impl FileEncoder {
    /// Wraps `encoder`.
    pub fn new(encoder: impl Encoder) -> Self {
        Self(Arc::new(Erased(encoder)))
    }

    /// What a file's name must end with for it to be read, such as `.gz`.
    pub fn suffix(&self) -> &str {
        self.0.suffix()
    }
}

struct Erased<E>(E);

const OWN: &str = "an encoder gets only its own files and chunks";

impl<E: Encoder> Encoder for Erased<E> {
    type Chunk = Opaque;
    type File = Opaque;

    fn start(&self, sink: Sink) -> Result<Opaque> {
        Ok(Box::new(self.0.start(sink)?))
    }

    fn encode(&self, blocks: &[Block]) -> Result<Opaque> {
        Ok(Box::new(pool::install(|| self.0.encode(blocks))?))
    }

    fn append(&self, file: &mut Opaque, chunk: Opaque) -> Result<()> {
        pool::install(|| self.0.append(file.downcast_mut().expect(OWN), *chunk.downcast().expect(OWN)))
    }

    fn held_bytes(&self, file: &Opaque) -> usize {
        self.0.held_bytes(file.downcast_ref().expect(OWN))
    }

    fn release(&self, file: &mut Opaque) -> Result<()> {
        pool::install(|| self.0.release(file.downcast_mut().expect(OWN)))
    }

    fn finish(&self, file: Opaque) -> Result<()> {
        pool::install(|| self.0.finish(*file.downcast().expect(OWN)))
    }

    fn chunk_size(&self) -> usize {
        self.0.chunk_size()
    }

    fn suffix(&self) -> &str {
        self.0.suffix()
    }
}
