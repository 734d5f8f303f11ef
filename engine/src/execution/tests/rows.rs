use std::sync::atomic::{AtomicBool, Ordering};

use hivelet_serde::ErrorKind;
use hivelet_serde::function::{Scalar, ScalarKernel};

use super::*;
use crate::plan::Limit;

/// Gives its argument, and fails at NULL.
struct Strict;

impl ScalarKernel for Strict {
    fn evaluate(&self, arguments: &[Column], rows: usize) -> Result<Column> {
        match arguments[0].nulls() {
            Some(_) => Err(hivelet_serde::Error::invalid("NULL")),
            None if arguments[0].len() == rows => Ok(arguments[0].clone()),
            None => arguments[0].repeat(0, rows),
        }
    }
}

fn strict(arg: Expr) -> Expr {
    let function = Scalar::new([arg.data_type.clone()], arg.data_type.clone(), Arc::new(Strict) as _);
    Expr { data_type: arg.data_type.clone(), op: Op::Call(Named::new("strict", function)), args: vec![arg] }
}

/// A BOOLEAN expression over three BIGINT columns, and its value in each row.
fn random_condition(random: &mut Rng, rows: &[Row], depth: u32) -> (Expr, Vec<Option<bool>>) {
    let node = |op, args| Expr { op, args, data_type: DataType::Boolean };
    let (index, bound) = (random.usize(..3), random.i64(0..=20));
    let value = Expr::column(index, DataType::BigInt);
    let below = |value| scalar("<", vec![value, Expr::constant(Column::collect(&DataType::BigInt, [bound]))]);
    let belows = rows.iter().map(|row| row[index].map(|n| n < bound));
    match if depth == 0 { random.usize(..3) } else { random.usize(3..7) } {
        0 => {
            let constant = [None, Some(false), Some(true)][index];
            (Expr::constant(Column::collect(&DataType::Boolean, [constant])), vec![constant; rows.len()])
        }
        1 => (below(value), belows.collect()),
        2 => {
            let guarded = vec![scalar("isnotnull", vec![value.clone()]), below(strict(value))];
            (node(Op::And, guarded), belows.map(|below| Some(below == Some(true))).collect())
        }
        choice => {
            let (args, values): (Vec<_>, Vec<_>) = (0..3).map(|_| random_condition(random, rows, depth - 1)).unzip();
            let op = [Op::And, Op::Or, Op::Case, Op::Coalesce][choice - 3].clone();
            let combine = |row: usize| {
                let [a, b, c] = [0, 1, 2].map(|arg| values[arg][row]);
                match op {
                    Op::Case => {
                        if a == Some(true) {
                            b
                        } else {
                            c
                        }
                    }
                    Op::Coalesce => a.or(b).or(c),
                    _ => [Some(op == Op::Or), None].into_iter().find(|value| [a, b, c].contains(value)).unwrap_or(a),
                }
            };
            let values = (0..rows.len()).map(combine).collect();
            (node(op, args), values)
        }
    }
}

#[test]
fn connectives_and_choices_are_three_valued_and_lazy() {
    for seed in 0..400 {
        let random = &mut Rng::with_seed(seed);
        let rows = random_rows(random, [1, 2, 130][seed as usize % 3], &[20, 20, 20]);
        let (condition, values) = random_condition(random, &rows, 1 + seed as u32 % 4 % 3);
        let input = Plan::Values(block(&rows, &[Spelling::Plain; 4]));
        let column = Column::collect(&DataType::Boolean, values.iter().copied());
        let twice = Plan::Project(Box::new(input.clone()), vec![condition.clone(); 2]);
        assert_eq!(
            run(&twice, Options::default()).unwrap(),
            lines(&[Block::new(vec![column; 2], rows.len())]),
            "seed {seed}"
        );
        let kept: Vec<_> =
            rows.into_iter().zip(values).filter(|(_, value)| *value == Some(true)).map(|(row, _)| row).collect();
        let filtered = run(&Plan::Filter(Box::new(input), condition), Options::default()).unwrap();
        assert_eq!(filtered, lines(&[block(&kept, &[Spelling::Plain; 4])]), "seed {seed}");
    }
}

#[test]
fn a_limit_stops_before_rows_that_would_fail() {
    let random = &mut Rng::with_seed(4);
    let rows: Vec<_> = (0..3000).map(|number| vec![(number < 2500).then_some(number)]).collect();
    let input = in_parts(&block(&rows, &[Spelling::Plain]));
    let input = Plan::Project(Box::new(input), vec![strict(Expr::column(0, DataType::BigInt))]);
    for seed in 0..20 {
        let limit = Limit { offset: random.usize(..1200), count: random.usize(..1200) };
        let expected: Vec<_> = (limit.offset..).take(limit.count).map(|number| number.to_string()).collect();
        check(seed, &Plan::Limit(Box::new(input.clone()), limit), &expected, 1000);
    }
    let too_far = Plan::Limit(Box::new(input), Limit { offset: 0, count: 2501 });
    assert_eq!(run(&too_far, Options::default()).unwrap_err().message(), "NULL");
}

#[test]
fn cancelling_stops_a_plan() {
    let plan = in_parts(&block(&random_rows(&mut Rng::with_seed(5), 5000, &[]), &[Spelling::Plain]));
    let (cancel, mut blocks) = (Arc::new(AtomicBool::new(false)), 0);
    let result = Context::new(Registry::new(), Options::default(), cancel.clone()).run(&plan, Ok, |_| {
        blocks += 1;
        cancel.store(true, Ordering::Relaxed);
        Ok(())
    });
    assert_eq!((result.unwrap_err().kind(), blocks), (ErrorKind::Cancelled, 1));
}
