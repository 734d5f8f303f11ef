//! Generated queries give the same rows whichever of the optimizer's passes run.

use super::Fixture;
use crate::planner::pass_names;

/// Makes queries whose columns are all called `a`, `b` and `c`.
struct Generator {
    random: fastrand::Rng,
    tables: usize,
}

impl Generator {
    fn pick<T: ToString>(&mut self, choices: &[T]) -> String {
        choices[self.random.usize(..choices.len())].to_string()
    }

    /// One of `forms`, with a column for each `@` and a small number for each `#`.
    fn fill(&mut self, forms: &[&str], columns: &[String]) -> String {
        let form = self.pick(forms);
        let filled = form.chars().map(|c| match c {
            '@' => self.pick(columns),
            '#' => self.pick(&[0, 1, 2]),
            _ => c.to_string(),
        });
        filled.collect()
    }

    fn condition(&mut self, columns: &[String]) -> String {
        let forms = [
            "@ = @",
            "@ <= @ + #",
            "@ > #",
            "@ IS NULL",
            "coalesce(@, #) = #",
            "(@ = # AND @ > # OR @ = # AND @ < 3)",
            "(@ <=> @ OR NOT @ IN (#, #))",
        ];
        self.fill(&forms, columns)
    }

    fn table(&mut self, depth: usize) -> (String, Vec<String>) {
        let source = if depth > 0 && self.random.bool() {
            format!("({})", self.query(depth - 1))
        } else {
            self.pick(&["p", "q"])
        };
        self.tables += 1;
        (format!("{source} t{}", self.tables), ["a", "b", "c"].map(|name| format!("t{}.{name}", self.tables)).into())
    }

    fn query(&mut self, depth: usize) -> String {
        let (mut from, mut columns) = self.table(depth);
        for _ in 0..self.random.usize(..=depth + 1) {
            let (table, added) = self.table(depth);
            let kind = self.pick(&["", "", "", "LEFT", "RIGHT", "FULL", "LEFT SEMI", "LEFT ANTI"]);
            let (left, right, both) = (self.pick(&columns), self.pick(&added), [&columns[..], &added].concat());
            let more = if self.random.bool() { self.condition(&both) } else { "TRUE".to_owned() };
            from += &format!(" {kind} JOIN {table} ON {left} = {right} AND {more}");
            if !kind.starts_with("LEFT ") {
                columns = both;
            }
        }
        let subqueries = [
            "TRUE",
            "TRUE",
            "@ IN (SELECT a FROM q WHERE b > #)",
            "@ NOT IN (SELECT a FROM p WHERE b = @)",
            "EXISTS (SELECT 1 FROM p WHERE a = @ AND b <> @)",
            "@ < (SELECT count(*) FROM q WHERE c = @)",
        ];
        let rest = format!("FROM {from} WHERE {} AND {}", self.condition(&columns), self.fill(&subqueries, &columns));
        let (a, b) = (self.pick(&columns), self.pick(&columns));
        let forms = [
            format!("SELECT @ a, # b, @ c {rest}"),
            format!("SELECT {a} + {b} a, ({a} + {b}) * @ b, @ c {rest} ORDER BY 1, 2, 3 LIMIT 1, 9"),
            format!("SELECT {a} a, {b} b, sum(@) c {rest} GROUP BY {a}, {b}"),
            format!("SELECT {a} a, count(*) b, max(@) c {rest} GROUP BY {a} WITH ROLLUP"),
            format!("SELECT {a} a, @ b, rank() OVER (PARTITION BY {a} ORDER BY @) c {rest}"),
            format!("SELECT @ a, @ b, @ c {rest} UNION ALL SELECT * FROM q"),
        ];
        self.fill(&forms.each_ref().map(String::as_str), &columns)
    }
}

#[test]
fn no_pass_changes_the_rows() {
    let mut generator = Generator { random: fastrand::Rng::with_seed(7), tables: 0 };
    let mut rows = || {
        let values = ["NULL", "0", "1", "1", "2", "3"].map(str::to_owned);
        (0..12).map(|_| generator.fill(&["(@, @, #)"], &values)).collect::<Vec<_>>().join(", ")
    };
    let mut fixture = Fixture::new(&format!(
        "CREATE TABLE p (a INT, b INT) PARTITIONED BY (c INT); INSERT INTO p PARTITION (c) VALUES {};
         CREATE TABLE q (a INT, b INT, c INT); INSERT INTO q VALUES {}",
        rows(),
        rows()
    ));
    let mut with_rows = 0;
    for _ in 0..100 {
        let query = generator.query(1);
        let [all, none, some] = [1.0, 0.0, 0.5].map(|share| {
            for pass in pass_names() {
                let enabled = generator.random.f64() < share;
                fixture.session.set(&format!("hivelet.optimize.{pass}"), &enabled.to_string()).unwrap();
            }
            let mut lines: Vec<_> = fixture.run(&query).lines().map(str::to_owned).collect();
            lines.sort();
            lines
        });
        assert!(all == none && some == none, "{query}\n{all:?}\n{none:?}\n{some:?}");
        with_rows += usize::from(!all.is_empty());
    }
    assert!(with_rows > 30, "too few of the queries give any rows: {with_rows}");
}
