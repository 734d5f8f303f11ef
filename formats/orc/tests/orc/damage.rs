use std::alloc::{GlobalAlloc, Layout, System};
use std::sync::atomic::{AtomicUsize, Ordering};

use hivelet_serde::ScanOptions;
use hivelet_serde::testing::Generator;

use super::*;

/// Notes the largest allocation.
struct Watch;

static LARGEST: AtomicUsize = AtomicUsize::new(0);

#[global_allocator]
static ALLOCATOR: Watch = Watch;

// SAFETY: every call goes to the system's allocator unchanged.
unsafe impl GlobalAlloc for Watch {
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        LARGEST.fetch_max(layout.size(), Ordering::Relaxed);
        // SAFETY: the caller's promise.
        unsafe { System.alloc(layout) }
    }

    unsafe fn dealloc(&self, pointer: *mut u8, layout: Layout) {
        // SAFETY: the caller's promise.
        unsafe { System.dealloc(pointer, layout) }
    }
}

#[test]
fn a_cut_or_a_change_at_any_offset_gives_rows_or_an_error() {
    for (codec, threshold) in [("NONE", "0"), ("ZLIB", "1")] {
        let properties =
            [("orc.compress", codec), ("orc.row.index.stride", "4"), ("orc.dictionary.key.threshold", threshold)];
        let table = table(ALL_TYPES, &properties);
        let file = write(&table, &[Generator::new(2).block(table.schema(), 7, |_| true)]);
        let request = ReadRequest::new(table).with_options(ScanOptions { split_bytes: 1, block_rows: 100 });
        for at in 1..file.len() {
            assert_eq!(read_file(&file[..at], request.clone(), 1).unwrap_err().file(), Some("the file"), "cut at {at}");
            let mut changed = file.clone();
            changed[at] ^= [0xFF, 0x80, 0x01][at % 3];
            if let Err(error) = read_file(&changed, request.clone(), 1) {
                assert!(!error.message().contains("panicked"), "changed at {at}: {error}");
            }
        }
    }
    assert!(LARGEST.load(Ordering::Relaxed) <= 64 << 20);
}
