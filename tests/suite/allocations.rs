//! Reading allocates for each block, never for each row.

use std::alloc::{GlobalAlloc, Layout, System};
use std::cell::Cell;

use hivelet_serde::testing::{Generator, read_file, write_file};
use hivelet_serde::{Block, ReadRequest, WriteOptions};

thread_local! {
    static ALLOCATIONS: Cell<usize> = const { Cell::new(0) };
}

struct Counting;

// SAFETY: every call is passed on to the system's allocator unchanged.
unsafe impl GlobalAlloc for Counting {
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        ALLOCATIONS.set(ALLOCATIONS.get() + 1);
        // SAFETY: the caller's promises about `layout` are those that `System` needs.
        unsafe { System.alloc(layout) }
    }

    unsafe fn dealloc(&self, pointer: *mut u8, layout: Layout) {
        // SAFETY: `pointer` came from `System` through `alloc`, with this layout.
        unsafe { System.dealloc(pointer, layout) }
    }
}

#[global_allocator]
static ALLOCATOR: Counting = Counting;

fn counted<T>(work: impl FnOnce() -> T) -> (T, usize) {
    let before = ALLOCATIONS.get();
    (work(), ALLOCATIONS.get() - before)
}

#[test]
fn allocations_follow_blocks_not_rows() {
    const ROWS: usize = 20_000;
    let registry = hivelet_formats::registry();
    let columns =
        "id BIGINT, price DECIMAL(9,2), at TIMESTAMP, name STRING, tags ARRAY<STRING>, counts MAP<STRING,INT>";
    let rows = Generator::new(1).block(&columns.parse().unwrap(), ROWS, |_| false);
    for format in registry.formats() {
        let table = registry.resolve(&registry.stored_as(&format.name, columns.parse().unwrap()).unwrap()).unwrap();
        let (file, writing) =
            counted(|| write_file(&table, &WriteOptions::default(), std::slice::from_ref(&rows)).unwrap());
        let (blocks, reading) = counted(|| read_file(&file, ReadRequest::new(table), 1).unwrap());
        assert_eq!(blocks.iter().map(Block::len).sum::<usize>(), ROWS);
        assert!(reading.max(writing) < ROWS / 4, "{}: {reading} allocations to read, {writing} to write", format.name);
    }
}
