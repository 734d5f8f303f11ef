//! Asks for the starts of distant files before their turn, so that many small ones do not each cost a round trip.

use std::collections::HashMap;
use std::sync::{Arc, Mutex, PoisonError};

use super::{DataFile, OpenFile, ReadAt};
use crate::Result;

const FILES_AHEAD: usize = 24;
/// A file up to this size is asked for whole, if all of it will be read.
const SMALL_BYTES: u64 = 1 << 20;

/// Opens the files of a list, more or less in order.
#[derive(Default)]
pub(crate) struct Lookahead(Mutex<Opened>);

#[derive(Default)]
struct Opened {
    next: usize,
    sources: HashMap<usize, Arc<dyn ReadAt>>,
}

impl Lookahead {
    /// Opens the file at `index`. `files` gives each file of the list, and whether all of it will be read.
    pub fn open<'a>(&self, index: usize, files: impl Fn(usize) -> Option<(&'a DataFile, bool)>) -> Result<OpenFile> {
        let (file, _) = files(index).expect("the index is in the list");
        if !file.is_distant {
            return file.open();
        }
        let mut opened = self.0.lock().unwrap_or_else(PoisonError::into_inner);
        for ahead in opened.next.max(index)..index + FILES_AHEAD {
            // A failure is reported when the file's turn comes.
            if let Some((file, whole)) = files(ahead).filter(|(file, _)| file.is_distant && file.size > 0)
                && let Ok(source) = (file.open)()
            {
                if whole && file.size <= SMALL_BYTES {
                    source.will_read(std::slice::from_ref(&(0..file.size)));
                }
                opened.sources.insert(ahead, source);
            }
            opened.next = ahead + 1;
        }
        let source = opened.sources.remove(&index);
        drop(opened);
        source.map_or_else(|| file.open(), |source| file.open_from(Ok(source)))
    }
}
