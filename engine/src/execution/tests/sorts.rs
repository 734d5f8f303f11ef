use std::cmp::Ordering;

use super::*;
use crate::plan::{Frame, Sort, SortKey, Window, WindowCall};

fn random_keys(random: &mut Rng, plan: &Plan, count: usize) -> Vec<SortKey> {
    (0..count)
        .map(|index| SortKey { expr: column(plan, index), descending: random.bool(), nulls_first: random.bool() })
        .collect()
}

fn compare(keys: &[SortKey], a: &Row, b: &Row) -> Ordering {
    let by = |key: &SortKey| {
        let index = key.expr.as_column().unwrap();
        let rank = |row: &Row| {
            (row[index].is_some() == key.nulls_first, row[index].map(|n| if key.descending { -n } else { n }))
        };
        rank(a).cmp(&rank(b))
    };
    keys.iter().map(by).fold(Ordering::Equal, Ordering::then)
}

#[test]
fn sorts_are_stable_with_any_limit() {
    for seed in 0..30 {
        let random = &mut Rng::with_seed(seed);
        let count = if seed == 2 { 35_000 } else { [0, 1, 50, 2000][random.usize(..4)] };
        let bounds = [(); 3].map(|()| [1, 3, 50, 100_000][random.usize(..4)]);
        let mut rows = random_rows(random, count, &bounds);
        let spellings = [Spelling::random(random), Spelling::random(random), Spelling::random(random), Spelling::Plain];
        let input = table(random, &rows, &spellings);
        let keys = random_keys(random, &input, 1 + seed as usize % 3);
        let limit = [None, None, Some(0), Some(7), Some(900)][if count > 3000 { 0 } else { random.usize(..5) }];
        rows.sort_by(|a, b| compare(&keys, a, b));
        rows.truncate(limit.unwrap_or(count));
        check(
            seed,
            &Plan::Sort(Box::new(input), Sort { keys, limit }),
            &lines(&[block(&rows, &spellings)]),
            100 * count,
        );
    }
}

#[test]
fn negative_zero_sorts_first_and_every_nan_last_but_each_groups_as_one() {
    let numbers = [-f64::NAN, 0.0, f64::INFINITY, -0.0, f64::NAN, -1.0];
    let input = Plan::Values(Block::new(vec![Column::collect(&DataType::Double, numbers)], numbers.len()));
    let keys = vec![SortKey { expr: column(&input, 0), descending: false, nulls_first: true }];
    let counts = Aggregate {
        keys: vec![column(&input, 0)],
        calls: vec![aggregate("count", Vec::new(), false)],
        ..Aggregate::default()
    };
    let rows = |plan| run(&plan, Options::default()).unwrap();
    assert_eq!(
        rows(Plan::Sort(Box::new(input.clone()), Sort { keys, limit: None })),
        ["-1.0", "-0.0", "0.0", "Infinity", "NaN", "NaN"]
    );
    assert_eq!(rows(Plan::Aggregate(Box::new(input), counts)), ["-1.0 1", "0.0 2", "Infinity 1", "NaN 2"]);
}

fn window_call(name: &str, args: Vec<Expr>, distinct: bool, frame: Frame) -> WindowCall {
    let function = bind(name, &args, Function::bind_window);
    WindowCall { data_type: function.result.clone(), function, args, distinct, frame }
}

/// Whether `other`, which lies `rows` after `row` in its partition, is in its frame.
fn in_frame(frame: Frame, key: &SortKey, row: &Row, other: &Row, rows: i64) -> bool {
    if !frame.range {
        return frame.start.is_none_or(|start| rows >= start) && frame.end.is_none_or(|end| rows <= end);
    }
    let side = compare(std::slice::from_ref(key), other, row) as i64;
    let after = side * row[1].zip(other[1]).map_or(i64::MAX, |(a, b)| (a - b).abs());
    frame.start.is_none_or(|start| after >= start + i64::from(start > 0))
        && frame.end.is_none_or(|end| after <= end - i64::from(end < 0))
}

#[test]
fn windows_see_their_frames() {
    for seed in 0..30 {
        let random = &mut Rng::with_seed(seed);
        let partitions = [1, 4, 100][random.usize(..3)];
        let mut rows = random_rows(random, 120, &[partitions, 30, 5]);
        let spellings = [Spelling::random(random), Spelling::Plain, Spelling::Plain, Spelling::Plain];
        let input = table(random, &rows, &spellings);
        let mut keys = random_keys(random, &input, 2);
        (keys[0].descending, keys[0].nulls_first) = (false, true);
        let mut offset = || random.bool().then(|| random.i64(-3..=3));
        let frame = Frame { range: seed % 2 == 0, start: offset(), end: offset() };
        let calls = vec![
            window_call("rank", Vec::new(), false, frame),
            window_call("sum", vec![column(&input, 3)], false, frame),
            window_call("count", vec![column(&input, 2)], true, frame),
        ];
        rows.sort_by(|a, b| compare(&keys, a, b));
        let mut expected = Vec::new();
        for partition in rows.chunk_by(|a, b| a[0] == b[0]) {
            for (at, row) in (0..).zip(partition) {
                let framed =
                    (0..).zip(partition).filter(|(index, other)| in_frame(frame, &keys[1], row, other, index - at));
                let rank = 1 + partition.iter().take_while(|other| other[1] != row[1]).count();
                let sum = framed.clone().filter_map(|(_, other)| other[3]).reduce(|a, b| a + b);
                let distinct: std::collections::BTreeSet<_> = framed.filter_map(|(_, other)| other[2]).collect();
                expected.push([row.clone(), vec![Some(rank as i64), sum, Some(distinct.len() as i64)]].concat());
            }
        }
        let window = Window { partition_by: vec![keys[0].expr.clone()], order_by: keys[1..].to_vec(), calls };
        let expected = block(&expected, &[&spellings[..], &[Spelling::Plain; 3]].concat());
        check(seed, &Plan::Window(Box::new(input), window), &lines(&[expected]), 12_000);
    }
}

#[test]
fn a_sort_and_a_window_of_ten_times_the_memory_limit() {
    let random = &mut Rng::with_seed(1);
    let (mut rows, spellings) =
        (random_rows(random, 8000, &[30, 1000]), [Spelling::Short, Spelling::Long, Spelling::Plain]);
    let input = block(&rows, &spellings);
    let keys = [0, 1].map(|index| SortKey {
        expr: Expr::column(index, DataType::String),
        descending: false,
        nulls_first: true,
    });
    rows.sort();
    let sort = Sort { keys: keys.to_vec(), limit: None };
    check_spills(&input, &Plan::Sort(Box::new(in_parts(&input)), sort), &lines(&[block(&rows, &spellings)]));

    for partition in rows.chunk_by_mut(|a, b| a[0] == b[0]) {
        (1..).zip(partition).for_each(|(number, row)| row.push(Some(number)));
    }
    let calls = vec![window_call("row_number", Vec::new(), false, Frame { range: false, start: None, end: None })];
    let window = Window { partition_by: vec![keys[0].expr.clone()], order_by: keys[1..].to_vec(), calls };
    let expected = block(&rows, &[&spellings[..], &[Spelling::Plain]].concat());
    check_spills(&input, &Plan::Window(Box::new(in_parts(&input)), window), &lines(&[expected]));
}

#[test]
fn running_windows_carry_on_through_the_parts_of_a_partition() {
    for (seed, peers, range) in [(0, 3, true), (1, 900, true), (2, 3, false), (3, 900, false)] {
        let mut rows = random_rows(&mut Rng::with_seed(seed), 4000, &[peers]);
        let input = in_parts(&block(&rows, &[Spelling::Plain; 2]));
        rows.sort();
        let (mut expected, mut total) = (Vec::new(), 0);
        let names = if seed == 2 { &["sum", "row_number"][..] } else { &["sum", "row_number", "rank", "dense_rank"] };
        for (dense, peers) in (1..).zip(rows.chunk_by(|a, b| a[0] == b[0])) {
            let (rank, with_peers) =
                (expected.len() as i64 + 1, total + peers.iter().flat_map(|row| row[1]).sum::<i64>());
            for (number, row) in (rank..).zip(peers) {
                total += row[1].unwrap();
                let results = [if range { with_peers } else { total }, number, rank, dense].map(Some);
                expected.push([row, &results[..names.len()]].concat());
            }
        }
        let frame = Frame { range, start: None, end: Some(0) };
        let calls = names.iter().map(|name| window_call(name, vec![column(&input, 1)], false, frame)).collect();
        let order_by = vec![SortKey { expr: column(&input, 0), descending: false, nulls_first: true }];
        let plan = Plan::Window(Box::new(input), Window { partition_by: Vec::new(), order_by, calls });
        check(seed, &plan, &lines(&[block(&expected, &vec![Spelling::Plain; 2 + names.len()])]), 60_000);
    }
}
