use std::collections::{BTreeMap, BTreeSet};

use super::*;
use crate::plan::{GroupingSet, Sort, SortKey};

/// The rows of each group of `key`.
fn groups(rows: &[Row], key: impl Fn(&Row) -> Row) -> BTreeMap<Row, Vec<&Row>> {
    let mut groups = BTreeMap::<Row, Vec<&Row>>::new();
    rows.iter().for_each(|row| groups.entry(key(row)).or_default().push(row));
    groups
}

#[test]
fn groups_come_sorted_with_plain_and_distinct_aggregates() {
    for seed in 0..24 {
        let random = &mut Rng::with_seed(seed);
        let (count, keys) = (if seed == 2 { 25_000 } else { [0, 40, 700][random.usize(..3)] }, seed as usize % 3);
        let bounds = [if seed == 2 { 50_000 } else { [3, 300][random.usize(..2)] }, 4, 6];
        let rows = random_rows(random, count, &bounds);
        let spellings = [Spelling::random(random), Spelling::random(random), Spelling::Plain, Spelling::Plain];
        let input = table(random, &rows, &spellings);
        let of = |name, index, distinct| aggregate(name, vec![column(&input, index)], distinct);
        let mut calls = vec![of("sum", 2, true), of("count", 1, true), of("sum", 3, false), of("count", 2, false)];
        calls.truncate(random.usize(1..=4));
        // With ROLLUP, a set's id is how many keys it leaves out.
        let rollup = keys > 0 && seed % 4 == 0;
        let sets = (0..=keys)
            .filter(|_| rollup)
            .map(|used| GroupingSet { keys: (0..used).collect(), id: (keys - used) as i32 });
        let mut expected = Vec::new();
        for used in if rollup { 0 } else { keys }..=keys {
            let key = |row: &Row| {
                [&row[..used], &vec![None; keys - used], &[Some((keys - used) as i64)][..rollup.into()]].concat()
            };
            let mut groups = groups(&rows, key);
            if used == 0 {
                groups.entry(key(&Row::new())).or_default();
            }
            for (key, rows) in groups {
                let values = |index: usize| rows.iter().filter_map(move |row| row[index]);
                let distinct = |index| values(index).collect::<BTreeSet<_>>().into_iter();
                let sums = [distinct(2).reduce(|a, b| a + b), values(3).reduce(|a, b| a + b)];
                let results = [sums[0], Some(distinct(1).count() as i64), sums[1], Some(values(2).count() as i64)];
                expected.push([&key, &results[..calls.len()]].concat());
            }
        }
        expected.sort();
        let output = [&spellings[..keys], &vec![Spelling::Plain; usize::from(rollup) + calls.len()]].concat();
        let keys = (0..keys).map(|index| column(&input, index)).collect();
        let plan = Plan::Aggregate(Box::new(input), Aggregate { keys, grouping_sets: sets.collect(), calls });
        check(seed, &plan, &lines(&[block(&expected, &output)]), 500_000 + 200 * count);
    }
}

#[test]
fn floating_point_sums_of_ten_times_the_memory_limit_fold_in_input_order() {
    let rows = random_rows(&mut Rng::with_seed(2), 8000, &[3000, 100_000]);
    let input = block(&rows, &[Spelling::Long, Spelling::Double]);
    let groups = groups(&rows, |row| vec![row[0]]);
    let sum =
        |rows: &Vec<&Row>| rows.iter().filter_map(|row| row[1]).map(|n| (n - 9) as f64 / 7.0).reduce(|a, b| a + b);
    let keys = Spelling::Long.column(&groups.keys().map(|key| key[0]).collect::<Vec<_>>());
    let expected = Block::new(vec![keys, Column::collect(&DataType::Double, groups.values().map(sum))], groups.len());
    let calls = vec![aggregate("sum", vec![Expr::column(1, DataType::Double)], false)];
    let sums = Aggregate { keys: vec![Expr::column(0, DataType::String)], calls, ..Aggregate::default() };
    check_spills(&input, &Plan::Aggregate(Box::new(in_parts(&input)), sums), &lines(&[expected]));
}

#[test]
fn a_sort_of_groups_breaks_ties_by_their_keys() {
    let random = &mut Rng::with_seed(3);
    let rows = random_rows(random, 5000, &[2000]);
    let input = table(random, &rows, &[Spelling::Sparse, Spelling::Plain]);
    let mut groups: Vec<_> = groups(&rows, |row| vec![row[0]]).into_values().collect();
    groups.sort_by_key(Vec::len);
    let expected: Vec<_> = groups[..300].iter().map(|rows| format!("{} {}", rows.len(), rows[0][1].unwrap())).collect();
    let calls = vec![aggregate("count", Vec::new(), false), aggregate("min", vec![column(&input, 1)], false)];
    let counts = Aggregate { keys: vec![column(&input, 0)], calls, ..Aggregate::default() };
    let counts = Plan::Aggregate(Box::new(input), counts);
    let without_key = Plan::Project(Box::new(counts.clone()), vec![column(&counts, 1), column(&counts, 2)]);
    let keys = vec![SortKey { expr: column(&without_key, 0), descending: false, nulls_first: true }];
    check(3, &Plan::Sort(Box::new(without_key), Sort { keys, limit: Some(300) }), &expected, 400_000);
}

#[test]
fn keys_in_runs_or_in_a_widening_range_are_grouped() {
    for seed in 0..6 {
        let random = &mut Rng::with_seed(seed);
        let mut rows = random_rows(random, if seed == 0 { 50_000 } else { 6000 }, &[3, 5]);
        for (number, row) in (0..).zip(&mut rows) {
            let key = [number / 3, number / 4 % 700, random.i64(0..=number / 40) << 3][seed as usize % 3];
            row[0] = Some(key).filter(|_| seed < 3 || number % 2500 != 2499);
            row[1] = row[1].filter(|_| seed % 3 == 2);
        }
        let input = Plan::Shared(Arc::new(in_parts(&block(&rows, &[Spelling::Plain; 3]))));
        let summary = |(key, rows): (Row, Vec<&Row>)| {
            let numbers = || rows.iter().filter_map(|row| row[2]);
            [key, vec![numbers().min(), numbers().max(), Some(numbers().sum())]].concat()
        };
        let expected: Vec<_> = groups(&rows, |row| row[..2].to_vec()).into_iter().map(summary).collect();
        let calls = ["min", "max", "sum"].map(|name| aggregate(name, vec![column(&input, 2)], false)).into();
        let grouped = Aggregate { keys: vec![column(&input, 0), column(&input, 1)], calls, ..Aggregate::default() };
        let expected = lines(&[block(&expected, &[Spelling::Plain; 5])]);
        check(seed, &Plan::Aggregate(Box::new(input), grouped), &expected, 2_000_000);
    }
}
