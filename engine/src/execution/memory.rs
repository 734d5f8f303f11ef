//! The account of the memory that a statement's operators hold.

use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};
use std::sync::{Arc, LazyLock};

/// A limit, and how much of it is in use.
#[derive(Clone)]
pub struct Memory {
    limit: usize,
    used: Arc<AtomicUsize>,
}

impl Memory {
    pub fn new(limit: usize) -> Self {
        Self { limit, used: Arc::default() }
    }

    pub fn limit(&self) -> usize {
        self.limit
    }

    /// What is left. It is never less than a small share, so that every operator makes progress.
    pub fn available(&self) -> usize {
        self.available_beside(0)
    }

    fn available_beside(&self, own: usize) -> usize {
        self.limit.saturating_sub(self.used.load(Relaxed) - own).max(self.limit / 8)
    }

    /// Records `bytes` as used until the result is dropped.
    pub fn reserve(&self, bytes: usize) -> Reservation {
        let mut reservation = Reservation { memory: self.clone(), bytes: 0 };
        reservation.grow(bytes);
        reservation
    }
}

/// Memory that one operator holds.
pub struct Reservation {
    memory: Memory,
    bytes: usize,
}

impl Reservation {
    pub fn grow(&mut self, bytes: usize) {
        self.memory.used.fetch_add(bytes, Relaxed);
        self.bytes += bytes;
    }

    /// Whether it holds more than its share of what the others leave, and should spill.
    pub fn is_excessive(&self) -> bool {
        self.bytes > self.memory.available_beside(self.bytes) / 3 * 2
    }
}

impl Drop for Reservation {
    fn drop(&mut self) {
        self.memory.used.fetch_sub(self.bytes, Relaxed);
    }
}

/// Half of the machine's memory, or of the container's.
pub static DEFAULT_LIMIT: LazyLock<usize> = LazyLock::new(|| {
    let read = |path: &str| std::fs::read_to_string(path).ok();
    let first_number = |text: String| text.split_whitespace().find_map(|word| word.parse::<usize>().ok());
    let machine = read("/proc/meminfo").and_then(first_number).map_or(8 << 30, |kibibytes| kibibytes << 10);
    let groups = read("/proc/self/cgroup").unwrap_or_default();
    let group = groups.lines().find_map(|line| line.strip_prefix("0::")).unwrap_or("/");
    let limits =
        std::path::Path::new(group).ancestors().map(|group| format!("/sys/fs/cgroup{}/memory.max", group.display()));
    let limits = limits.chain(["/sys/fs/cgroup/memory/memory.limit_in_bytes".into()]);
    limits.filter_map(|path| first_number(read(&path)?)).fold(machine, usize::min) / 2
});
