use super::*;
use crate::plan::JoinKind::{self, *};
use crate::plan::{Join, JoinKey, NullKeys, Side};

/// A join of rows that are two keys, a value and a number. The condition compares the values.
struct Model {
    kind: JoinKind,
    nulls: Vec<NullKeys>,
    has_condition: bool,
    build: Side,
}

impl Model {
    /// Whether two rows are a pair, or `None` if a NULL in an IN comparison leaves it open.
    fn pairs(&self, left: &Row, right: &Row) -> Option<bool> {
        let mut verdict = Some(!self.has_condition || left[2].zip(right[2]).is_some_and(|(a, b)| a < b));
        for (key, nulls) in self.nulls.iter().enumerate() {
            let has_null = left[key].is_none() || right[key].is_none();
            match nulls {
                NullKeys::Unknown if has_null => verdict = verdict.filter(|pairs| !pairs),
                _ if left[key] != right[key] || has_null && *nulls == NullKeys::Differ => return Some(false),
                _ => {}
            }
        }
        verdict
    }

    fn rows(&self, left: &[Row], right: &[Row]) -> Vec<Row> {
        if matches!(self.kind, Semi | Anti | Mark) {
            let judge = |row: &Row| {
                let verdicts: Vec<_> = right.iter().map(|other| self.pairs(row, other)).collect();
                let found =
                    [Some(true), None].into_iter().find(|verdict| verdicts.contains(verdict)).unwrap_or(Some(false));
                match self.kind {
                    Mark => Some([row.clone(), vec![found.map(i64::from)]].concat()),
                    _ => (found == Some(self.kind == Semi)).then(|| row.clone()),
                }
            };
            return left.iter().filter_map(judge).collect();
        }
        let mut kept = [matches!(self.kind, Left | Single | Full), matches!(self.kind, Right | Full)];
        let mut sides = [left, right];
        if self.build == Side::Left {
            kept.reverse();
            sides.reverse();
        }
        fn in_place<'a>(build: Side, probing: &'a Row, held: &'a Row) -> (&'a Row, &'a Row) {
            if build == Side::Left { (held, probing) } else { (probing, held) }
        }
        let joined = |probing: &Row, held: &Row| {
            let (left, right) = in_place(self.build, probing, held);
            [left.clone(), right.clone()].concat()
        };
        let (mut rows, mut matched, nulls) = (Vec::new(), vec![false; sides[1].len()], vec![None; 4]);
        for probing in sides[0] {
            let before = rows.len();
            for (held, matched) in sides[1].iter().zip(&mut matched) {
                let (left, right) = in_place(self.build, probing, held);
                if self.pairs(left, right) == Some(true) {
                    rows.push(joined(probing, held));
                    *matched = true;
                }
            }
            rows.extend((kept[0] && rows.len() == before).then(|| joined(probing, &nulls)));
        }
        let lonely = sides[1].iter().zip(matched).filter(|(_, matched)| kept[1] && !matched);
        rows.extend(lonely.map(|(held, _)| joined(&nulls, held)));
        rows
    }

    fn plan(&self, left: Plan, right: Plan) -> Plan {
        let key = |(index, &nulls)| JoinKey { left: column(&left, index), right: column(&right, index), nulls };
        let values = [2, 6].map(|index| Expr::column(index, DataType::BigInt));
        let condition = self.has_condition.then(|| scalar("<", values.into()));
        let join = Join {
            kind: self.kind,
            keys: self.nulls.iter().enumerate().map(key).collect(),
            condition,
            build: self.build,
        };
        let joined = Plan::Join(Box::new(left), Box::new(right), join);
        if self.kind != Mark {
            return joined;
        }
        let mut exprs: Vec<_> = (0..5).map(|index| column(&joined, index)).collect();
        let cast = hivelet_functions::cast(&DataType::Boolean, &DataType::BigInt).unwrap();
        exprs[4] =
            Expr { op: Op::Call(Named::new("cast", cast)), args: vec![exprs[4].clone()], data_type: DataType::BigInt };
        Plan::Project(Box::new(joined), exprs)
    }
}

#[test]
fn every_kind_of_join_gives_what_nested_loops_give() {
    for seed in 0..96 {
        let random = &mut Rng::with_seed(seed);
        let kind = [Inner, Left, Right, Full, Semi, Anti, Mark, Single][seed as usize % 8];
        let mut nulls: Vec<_> =
            (0..random.usize(..=2)).map(|_| [NullKeys::Differ, NullKeys::Equal][random.usize(..2)]).collect();
        if matches!(kind, Semi | Anti | Mark) && !nulls.is_empty() && random.bool() {
            let key = random.usize(..nulls.len());
            nulls[key] = NullKeys::Unknown;
        }
        let model =
            Model { kind, nulls, has_condition: random.bool(), build: [Side::Left, Side::Right][random.usize(..2)] };
        let bounds = [if kind == Single { 5000 } else { [2, 40, 200][random.usize(..3)] }, 3, 10];
        let [left, right] = [(); 2].map(|()| {
            let count = [0, 1, 20, 40, 70][random.usize(..5)];
            random_rows(random, count, &bounds)
        });
        let input = [Spelling::random(random), Spelling::random(random), Spelling::Plain, Spelling::Plain];
        let plan = model.plan(table(random, &left, &input), table(random, &right, &input));
        let expected = model.rows(&left, &right);
        let repeats = |row: &Row| right.iter().filter(|other| model.pairs(row, other) == Some(true)).count() > 1;
        let memory_limit = random.usize(2_000..12_000);
        if kind == Single && left.iter().any(repeats) {
            for memory_limit in [memory_limit, 1 << 30] {
                let error = run(&plan, Options { memory_limit, ..Options::default() }).unwrap_err();
                assert_eq!(error.message(), "a scalar subquery gave more than one row", "seed {seed}");
            }
            continue;
        }
        let output = match kind {
            Semi | Anti => input.to_vec(),
            Mark => [&input[..], &[Spelling::Plain]].concat(),
            _ => input.repeat(2),
        };
        if seed % 3 == 0 {
            check_unordered(seed, plan, expected, &output, memory_limit);
        } else {
            check(seed, &plan, &lines(&[block(&expected, &output)]), memory_limit);
        }
    }
}

#[test]
fn a_join_of_ten_times_the_memory_limit() {
    const ROWS: i64 = 12_000;
    let spellings = [Spelling::Long, Spelling::Plain];
    let rows = |step: i64| (0..ROWS).map(|row| vec![Some(row * step % ROWS), Some(row)]).collect::<Vec<_>>();
    let (left, right) = (block(&rows(11), &spellings), block(&rows(1), &spellings));
    let model = Model { kind: Inner, nulls: vec![NullKeys::Differ], has_condition: false, build: Side::Right };
    let expected: Vec<_> = rows(11).into_iter().map(|row| vec![row[0], row[1], row[0], row[0]]).collect();
    check_spills(
        &right,
        &model.plan(in_parts(&left), in_parts(&right)),
        &lines(&[block(&expected, &spellings.repeat(2))]),
    );
}
