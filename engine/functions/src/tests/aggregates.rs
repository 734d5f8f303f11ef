use std::ops::Range;

use hivelet_serde::function::{Aggregate, Position};

use super::*;

const ROWS: usize = 90;

/// Aggregates whose results are exact, so that any way to reach them must agree.
fn cases() -> Vec<(String, Aggregate, Vec<Column>)> {
    let (mut generator, functions) = (Generator::new(7), functions());
    let calls = [
        ("count", &["string", "int"][..]),
        ("sum", &["bigint"]),
        ("sum", &["decimal(38,2)"]),
        ("avg", &["decimal(15,2)"]),
        ("avg", &["int"]),
        ("min", &["double"]),
        ("max", &["string"]),
        ("min", &["varchar(20)"]),
        ("max", &["struct<a:tinyint,b:array<string>>"]),
        ("max_by", &["string", "boolean"]),
        ("collect_list", &["map<string,timestamp>"]),
        ("collect_set", &["tinyint"]),
        ("percentile", &["int", "fraction"]),
        ("percentile_approx", &["smallint", "fraction"]),
    ];
    let case = |(name, types): (&str, &[&str])| {
        let argument = |name: &&str| match *name {
            "fraction" => constant(0.3, DataType::Double),
            name => column(&mut generator, name, ROWS),
        };
        let columns: Vec<_> = types.iter().map(argument).collect();
        let bound = bind(functions.get(name).unwrap(), &columns, Function::bind_aggregate).unwrap();
        (format!("{name}{types:?}"), bound.clone(), cast_all(&columns, &bound.arguments).unwrap())
    };
    calls.into_iter().map(case).collect()
}

fn rows_of(columns: &[Column], rows: &Range<usize>) -> Vec<Column> {
    columns.iter().map(|all| if all.len() == 1 { all.clone() } else { all.slice(rows.start, rows.len()) }).collect()
}

fn fold(bound: &Aggregate, columns: &[Column], rows: Range<usize>) -> String {
    let mut accumulator = bound.kernel.clone().accumulator();
    accumulator.resize(1);
    accumulator.update_group(0, &rows_of(columns, &rows), rows.len()).unwrap();
    accumulator.results(0..1).unwrap().value(0).to_string()
}

#[test]
fn grouping_merging_and_spilling_change_nothing() {
    for (name, bound, columns) in cases() {
        let [mut whole, second, third] = [0..1, 1..50, 50..ROWS].map(|rows| {
            let mut accumulator = bound.kernel.clone().accumulator();
            accumulator.resize(2);
            accumulator.update(&vec![1; rows.len()], &rows_of(&columns, &rows)).unwrap();
            accumulator
        });
        whole.merge_states(&[0, 1], &second.states(&[0, 1]).unwrap()).unwrap();
        whole.merge_states(&[1, 0], &third.states(&[1, 0]).unwrap()).unwrap();
        let expected = [fold(&bound, &columns, 0..0), fold(&bound, &columns, 0..ROWS)];
        assert_eq!(printed(&whole.results(0..2).unwrap()), expected, "{name}");
    }
}

#[test]
fn blocks_and_batches_of_rows_change_nothing() {
    for (name, bound, columns) in cases() {
        let mut accumulator = bound.kernel.clone().accumulator();
        accumulator.resize(2);
        for rows in [0..3, 3..ROWS] {
            accumulator.update_group(0, &rows_of(&columns, &rows), rows.len()).unwrap();
        }
        let batches = [(0..9).collect(), Vec::new(), (9..ROWS as u32).collect()];
        accumulator.update_batches(&[1; ROWS], &batches, &columns).unwrap();
        assert_eq!(printed(&accumulator.results(0..2).unwrap()), vec![fold(&bound, &columns, 0..ROWS); 2], "{name}");
    }
}

#[test]
fn every_frame_gives_the_fold_of_its_rows() {
    for (name, bound, columns) in cases() {
        for (from, to) in [(-99, 0), (0, 99), (-99, 99), (-1, 1), (-25, 3), (-30, -5), (4, 24)] {
            let position = |row: u32| {
                let partition = if row < 70 { 0..70 } else { 70..ROWS as u32 };
                let edge = |offset: i32| row.saturating_add_signed(offset).clamp(partition.start, partition.end);
                Position { frame: edge(from)..edge(to + 1), peers: row..row + 1, partition }
            };
            let positions: Vec<_> = (0..ROWS as u32).map(position).collect();
            let expected =
                positions.iter().map(|at| fold(&bound, &columns, at.frame.start as usize..at.frame.end as usize));
            let result = bound.kernel.evaluate(&columns, &positions).unwrap();
            assert_eq!(printed(&result), Vec::from_iter(expected), "{name} from {from} to {to}");
        }
    }
}

#[test]
fn memory_follows_the_states() {
    let words = [Column::collect(&DataType::String, std::iter::repeat_n("a hundred times ten", 1000))];
    let bound = bind(functions().get("collect_list").unwrap(), &words, Function::bind_aggregate).unwrap();
    let mut accumulator = bound.kernel.accumulator();
    accumulator.resize(1);
    accumulator.update(&[0; 1000], &words).unwrap();
    assert!((19_000..50_000).contains(&accumulator.memory_size()));
    accumulator.resize(0);
    assert!(accumulator.memory_size() < 1000);
}
