//! Each operator against a plain model, with any threads, blocks and memory.
//!
//! A model's rows hold small numbers. Each column spells them in some type, in a way that keeps their order.

mod aggregates;
mod joins;
mod rows;
mod sorts;

use std::sync::{Arc, LazyLock};

use fastrand::Rng;
use hivelet_serde::function::{self, Argument, Call, Function, Functions};
use hivelet_serde::{Block, Column, DataType, Decimal, Registry, Result, Value, Values};

use super::{Context, Options};
use crate::plan::{Aggregate, AggregateCall, Expr, Named, Op, Plan};

type Row = Vec<Option<i64>>;

#[derive(Clone, Copy, Debug)]
enum Spelling {
    Plain,
    Sparse,
    Decimal,
    Double,
    /// Strings around the length that a view holds.
    Short,
    /// Strings that differ only after many bytes.
    Long,
    Array,
}

impl Spelling {
    fn random(random: &mut Rng) -> Self {
        [Self::Plain, Self::Sparse, Self::Decimal, Self::Double, Self::Short, Self::Long, Self::Array]
            [random.usize(..7)]
    }

    fn column(self, numbers: &[Option<i64>]) -> Column {
        fn spell<'a>(numbers: &[Option<i64>], data_type: DataType, value: fn(i64) -> Value<'a>) -> Column {
            Column::collect(&data_type, numbers.iter().map(|number| number.map(value)))
        }
        let strings = |prefix: usize| {
            let text = |n: i64| format!("{}{n:06}{}", "p".repeat(prefix), "s".repeat(n as usize % 11));
            let texts: Vec<_> = numbers.iter().map(|number| number.map(text)).collect();
            Column::collect(&DataType::String, texts.iter().map(Option::as_deref))
        };
        match self {
            Self::Plain => spell(numbers, DataType::BigInt, Value::BigInt),
            Self::Sparse => spell(numbers, DataType::BigInt, |n| Value::BigInt((n - 9) << 40)),
            Self::Decimal => spell(numbers, DataType::Decimal { precision: 38, scale: 0 }, |n| {
                Value::Decimal(Decimal { unscaled: i128::from(n - 9) << 63, scale: 0 })
            }),
            Self::Double => spell(numbers, DataType::Double, |n| Value::Double((n - 9) as f64 / 7.0)),
            Self::Short => strings(0),
            Self::Long => strings(150),
            Self::Array => {
                let items: Vec<_> = numbers.iter().flat_map(|n| [n.map(|n| n / 3), n.map(|n| n % 3)]).collect();
                let offsets = arrow_buffer::OffsetBuffer::from_lengths(numbers.iter().map(|_| 2));
                let values = Values::Array { offsets, items: Self::Plain.column(&items) };
                let nulls = numbers.iter().map(Option::is_some).collect();
                Column::from_values(DataType::array(DataType::BigInt), numbers.len(), values, Some(nulls))
            }
        }
    }
}

/// `count` rows with a column of numbers below each bound, and then the row's own number.
fn random_rows(random: &mut Rng, count: usize, bounds: &[i64]) -> Vec<Row> {
    let null_share: Vec<_> = bounds.iter().map(|_| [0.0, 0.002, 0.1][random.usize(..3)]).collect();
    let mut row = |number: usize| {
        let cells = bounds
            .iter()
            .zip(&null_share)
            .map(|(&bound, &nulls)| (random.f64() >= nulls).then(|| random.i64(0..bound)));
        cells.chain([Some(number as i64)]).collect()
    };
    (0..count).map(&mut row).collect()
}

fn block(rows: &[Row], spellings: &[Spelling]) -> Block {
    let column =
        |(index, spelling): (usize, &Spelling)| spelling.column(&rows.iter().map(|row| row[index]).collect::<Vec<_>>());
    Block::new(spellings.iter().enumerate().map(column).collect(), rows.len())
}

/// A plan that yields `rows` in blocks of some size.
fn table(random: &mut Rng, rows: &[Row], spellings: &[Spelling]) -> Plan {
    let size = random.usize(1..=rows.len().max(1)).div_ceil([1, 30][random.usize(..2)]);
    let blocks = rows.chunks(size).chain([&[][..]]).map(|rows| Plan::Values(block(rows, spellings)));
    // Replaying them makes one stream of many tasks.
    Plan::Shared(Arc::new(Plan::Union(blocks.collect())))
}

fn column(plan: &Plan, index: usize) -> Expr {
    Expr::column(index, plan.types().swap_remove(index))
}

fn bind<B>(name: &str, args: &[Expr], bind: impl Fn(&Function, &Call) -> Result<B>) -> Named<B> {
    static FUNCTIONS: LazyLock<Functions> = LazyLock::new(|| {
        let mut functions = Functions::default();
        hivelet_functions::register(&mut functions);
        functions
    });
    let argument = |arg: &Expr| Argument { data_type: arg.data_type.clone(), constant: arg.as_constant().cloned() };
    let call =
        Call { arguments: &args.iter().map(argument).collect::<Vec<_>>(), context: &function::Context::default() };
    Named::new(name, bind(FUNCTIONS.find(name).unwrap(), &call).unwrap())
}

fn scalar(name: &str, args: Vec<Expr>) -> Expr {
    let function = bind(name, &args, Function::bind_scalar);
    Expr { data_type: function.result.clone(), op: Op::Call(function), args }
}

fn aggregate(name: &str, args: Vec<Expr>, distinct: bool) -> AggregateCall {
    let function = bind(name, &args, Function::bind_aggregate);
    AggregateCall { data_type: function.result.clone(), function, args, distinct }
}

fn lines(blocks: &[Block]) -> Vec<String> {
    let line = |row: hivelet_serde::Row| {
        let mut text = Vec::new();
        for value in row.values() {
            value.write_text(&mut text);
            text.push(b' ');
        }
        String::from_utf8(text).unwrap().trim_end().to_owned()
    };
    blocks.iter().flat_map(Block::rows).map(line).collect()
}

fn run(plan: &Plan, options: Options) -> Result<Vec<String>> {
    Context::new(Registry::new(), options, Arc::default()).collect(plan).map(|blocks| lines(&blocks))
}

/// Checks the rows and their order, in memory and with `memory_limit`, and that spilling leaves nothing behind.
#[track_caller]
fn check(seed: u64, plan: &Plan, expected: &[String], memory_limit: usize) {
    let folder = tempfile::tempdir().unwrap();
    for (memory_limit, threads) in [(1 << 30, 1 + seed as usize % 4), (memory_limit, 4 - seed as usize % 4)] {
        let rows = run(plan, Options { threads, memory_limit, spill_dir: folder.path().into(), ..Options::default() })
            .unwrap();
        let differs = (0..rows.len().max(expected.len())).find(|&at| rows.get(at) != expected.get(at));
        let difference = differs.map(|at| (at, rows.get(at), expected.get(at)));
        assert_eq!(difference, None, "seed {seed}, {memory_limit} bytes, {threads} threads");
    }
    assert_eq!(std::fs::read_dir(folder.path()).unwrap().count(), 0);
}

/// Checks the rows where their order does not matter, by counting the copies of each.
#[track_caller]
fn check_unordered(seed: u64, plan: Plan, mut expected: Vec<Row>, spellings: &[Spelling], memory_limit: usize) {
    expected.sort();
    let counted =
        expected.chunk_by(|a, b| a == b).map(|same| [same[0].clone(), vec![Some(same.len() as i64)]].concat());
    let expected = block(&counted.collect::<Vec<_>>(), &[spellings, &[Spelling::Plain]].concat());
    let keys = (0..spellings.len()).map(|index| column(&plan, index)).collect();
    let counts = Aggregate { keys, calls: vec![aggregate("count", Vec::new(), false)], ..Aggregate::default() };
    check(seed, &Plan::Aggregate(Box::new(plan), counts), &lines(&[expected]), memory_limit);
}

/// Checks `plan` with a tenth of the memory that `input` takes, and that it cannot do without the disk.
#[track_caller]
fn check_spills(input: &Block, plan: &Plan, expected: &[String]) {
    let memory_limit = input.data_size() / 10;
    check(0, plan, expected, memory_limit);
    let error =
        run(plan, Options { memory_limit, spill_dir: "/no/such/folder".into(), ..Options::default() }).unwrap_err();
    assert!(error.to_string().starts_with("/no/such/folder: cannot spill"), "{error}");
}

/// `block` in small parts, none of which is itself put aside.
fn in_parts(block: &Block) -> Plan {
    let part = |start: usize| Plan::Values(block.slice(start, 500.min(block.len() - start)));
    Plan::Union((0..block.len()).step_by(500).map(part).collect())
}
