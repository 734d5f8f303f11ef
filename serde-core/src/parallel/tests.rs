use std::sync::atomic::{AtomicUsize, Ordering};

use super::*;
use crate::{Column, DataType, Error};

/// Lanes of tasks that each emit some consecutive numbers, one to a block, and fail at those in `faults`.
struct Numbers {
    lanes: Vec<Vec<std::ops::Range<i64>>>,
    total: i64,
    faults: Vec<i64>,
    emitted: AtomicUsize,
}

impl Numbers {
    fn random(seed: u64) -> Self {
        let (mut random, mut total) = (fastrand::Rng::with_seed(seed), 0);
        let mut lanes = vec![Vec::new(); random.usize(1..12)];
        for lane in &mut lanes {
            for _ in 0..random.usize(0..6) {
                let start = total;
                total += random.i64(0..5);
                lane.push(start..total);
            }
        }
        Self { lanes, total, faults: Vec::new(), emitted: AtomicUsize::new(0) }
    }
}

impl Source for Numbers {
    fn lanes(&self) -> usize {
        self.lanes.len()
    }

    fn is_streaming(&self) -> bool {
        self.total % 2 == 0
    }

    fn open(&self, lane: usize) -> Result<Lane<'_>> {
        Ok(Box::new(self.lanes[lane].iter().map(move |numbers| -> Result<Task<'_>> {
            std::thread::yield_now();
            Ok(Box::new(move |_, emit| {
                numbers.clone().try_for_each(|number| {
                    if self.faults.contains(&number) {
                        assert!(number % 2 == 0, "fault {number}");
                        return Err(Error::invalid(format!("fault {number}")));
                    }
                    self.emitted.fetch_add(1, Ordering::Relaxed);
                    emit(Block::new(vec![Column::collect(&DataType::BigInt, [number])], 1))
                })
            }))
        })))
    }
}

/// Consumes up to `limit` numbers, each said to take `size` bytes.
fn consume(source: &Numbers, threads: usize, size: usize, limit: i64) -> (Vec<i64>, Result<()>) {
    let mut seen = Vec::new();
    let result = ordered(
        source,
        threads,
        || (),
        |(), block, _, offer| offer(block.row(0).get(0).as_i64().unwrap(), size),
        |number| {
            seen.push(number);
            if size > 32 << 20 {
                assert!(source.emitted.load(Ordering::Relaxed) <= seen.len() + 2 * threads, "the backlog is bounded");
            }
            Ok(if number + 1 == limit { ControlFlow::Break(()) } else { ControlFlow::Continue(()) })
        },
    );
    (seen, result)
}

#[test]
fn items_arrive_in_order_at_any_thread_count_and_backlog() {
    for seed in 0..300 {
        let source = Numbers::random(seed);
        let size = [0, 9 << 20, 1 << 30][seed as usize % 3];
        let limit = if seed % 4 == 0 { source.total / 2 + 1 } else { i64::MAX };
        let (seen, result) = consume(&source, 1 + seed as usize % 5, size, limit);
        result.unwrap();
        assert_eq!(seen, (0..source.total.min(limit)).collect::<Vec<_>>(), "seed {seed}");
    }
}

#[test]
fn places_restore_the_order_of_a_fold() {
    for seed in 0..50 {
        let source = Numbers::random(seed);
        let keep = |seen: &mut Vec<_>, block: Block, place| {
            seen.push((place, block.row(0).get(0).as_i64().unwrap()));
            Ok(())
        };
        let mut seen = fold(&source, 4, Vec::new, keep).unwrap().concat();
        seen.sort();
        assert!(seen.iter().map(|(_, number)| *number).eq(0..source.total), "seed {seed}");
    }
}

#[test]
fn the_first_error_or_panic_in_order_is_returned() {
    for seed in 0..100 {
        let mut source = Numbers::random(seed);
        let first = source.total / 3;
        source.faults = vec![first, first + 2, source.total - 1];
        if source.total == 0 {
            continue;
        }
        let (seen, result) = consume(&source, 4, [0, 9 << 20][seed as usize % 2], i64::MAX);
        assert_eq!(seen, (0..first).collect::<Vec<_>>(), "seed {seed}");
        for error in [result.unwrap_err(), fold(&source, 4, || (), |(), _, _| Ok(())).unwrap_err()] {
            assert!(error.to_string().ends_with(&format!("fault {first}")), "seed {seed}: {error}");
        }
    }
}
