//! Large buffers that are used again. They are filled on one thread and dropped on another, which allocators are slow
//! to reclaim.

use std::sync::{Arc, Mutex};

use bytes::Bytes;

use crate::bucket::lock;

const SMALLEST_KEPT: usize = 64 << 10;
const SPARE_BYTES: usize = 8 << 20;

#[derive(Clone, Default)]
pub struct Buffers(Arc<Mutex<Vec<Vec<u8>>>>);

/// A buffer that goes back to its [`Buffers`] when it is dropped.
struct Lent(Vec<u8>, Buffers);

impl Buffers {
    /// An empty buffer with room for `len` bytes.
    pub fn take(&self, len: usize) -> Vec<u8> {
        let mut spare = lock(&self.0);
        let fitting = spare.iter().position(|buffer| (len..=len + len / 2).contains(&buffer.capacity()));
        fitting.map_or_else(|| Vec::with_capacity(len), |index| spare.remove(index))
    }

    pub fn share(&self, buffer: Vec<u8>) -> Bytes {
        if buffer.capacity() < SMALLEST_KEPT { buffer.into() } else { Bytes::from_owner(Lent(buffer, self.clone())) }
    }
}

impl AsRef<[u8]> for Lent {
    fn as_ref(&self) -> &[u8] {
        &self.0
    }
}

impl Drop for Lent {
    fn drop(&mut self) {
        self.0.clear();
        let mut spare = lock(&self.1.0);
        spare.push(std::mem::take(&mut self.0));
        while spare.iter().map(Vec::capacity).sum::<usize>() > SPARE_BYTES {
            spare.remove(0);
        }
    }
}
