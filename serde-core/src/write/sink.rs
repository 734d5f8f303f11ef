//! A file as a sink.

use std::fs::File;
use std::io::{self, Write};

use crate::Sink;

/// How many bytes are written between two requests to the disk.
const WRITE_BACK_BYTES: usize = 4 << 20;

/// A sink for a file that will be synced. Its bytes leave for the disk as they come, so that the sync finds few.
pub fn file_sink(file: File) -> Sink {
    Box::new(EagerFile { file, dirty: 0 })
}

struct EagerFile {
    file: File,
    dirty: usize,
}

impl Write for EagerFile {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        if self.dirty >= WRITE_BACK_BYTES {
            self.dirty = 0;
            #[cfg(target_os = "linux")]
            // SAFETY: the call takes no pointer, and the descriptor is open. It is a hint: the sync reports any failure.
            unsafe {
                libc::sync_file_range(std::os::fd::AsRawFd::as_raw_fd(&self.file), 0, 0, libc::SYNC_FILE_RANGE_WRITE);
            }
        }
        self.file.write(bytes).inspect(|written| self.dirty += written)
    }

    fn flush(&mut self) -> io::Result<()> {
        self.file.flush()
    }
}
