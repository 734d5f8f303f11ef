//! Random queries over the table.

use fastrand::Rng;

use super::rows::{Column, Family, columns};

/// A query with `@` for its table, and with each value that may be disguised between `{` and `}`.
pub struct Query {
    text: String,
    /// Whether the order of its rows is the same under every plan.
    pub is_ordered: bool,
}

impl Query {
    pub fn new(random: &mut Rng) -> Self {
        let mut generator = Generator(random);
        match generator.0.usize(..10) {
            0..2 => Self { text: generator.scan(), is_ordered: true },
            2..5 => Self { text: generator.aggregate(), is_ordered: true },
            5..7 => Self { text: generator.top(), is_ordered: true },
            7 => Self { text: generator.window(), is_ordered: false },
            _ => Self { text: generator.join(), is_ordered: false },
        }
    }

    pub fn on(&self, table: &str) -> String {
        self.text.replace('@', table).replace(['{', '}'], "")
    }

    /// With values that the planner cannot see through.
    pub fn disguised(&self, table: &str) -> String {
        self.text.replace('@', table).replace('{', "if(id < 0, NULL, ").replace('}', ")")
    }
}

struct Generator<'a>(&'a mut Rng);

impl Generator<'_> {
    fn pick<T: Copy>(&mut self, choices: &[T]) -> T {
        choices[self.0.usize(..choices.len())]
    }

    fn column(&mut self) -> &'static Column {
        self.column_where(|_| true)
    }

    fn column_where(&mut self, fits: impl Fn(Family) -> bool) -> &'static Column {
        self.pick(&columns().filter(|column| fits(column.family)).collect::<Vec<_>>())
    }

    /// `column` itself, or another that it can be compared with.
    fn like(&mut self, column: &'static Column) -> &'static Column {
        let is_number = |family| matches!(family, Family::Exact | Family::Floating);
        let other =
            self.column_where(|family| family == column.family || is_number(family) && is_number(column.family));
        self.pick(&[column, column, other])
    }

    fn constant(&mut self, column: &'static Column) -> String {
        let value = column.value(self.0);
        let is_bare = self.0.bool();
        match column.family {
            _ if value == "\\N" => format!("{{CAST(NULL AS {})}}", column.data_type),
            // Beside a decimal, a constant integer has only as many digits as it needs, which its disguise would hide.
            Family::Exact if is_bare && value.contains('.') == column.data_type.starts_with("DECIMAL") => {
                format!("{{{value}}}")
            }
            Family::Text if is_bare => format!("{{'{value}'}}"),
            _ => format!("{{CAST('{value}' AS {})}}", column.data_type),
        }
    }

    /// One of `forms`. `$` is the column and `&` another like it, `?` and `¿` are constants of their types, and `~` is
    /// a comparison.
    fn fill(&mut self, column: &'static Column, forms: &[&str]) -> String {
        let (form, other) = (self.pick(forms), self.like(column));
        let filled = form.chars().map(|c| match c {
            '$' => column.name.to_owned(),
            '&' => other.name.to_owned(),
            '?' => self.constant(column),
            '¿' => self.constant(other),
            '~' => self.pick(&["=", "=", "<>", "<", "<=", ">", ">=", "<=>"]).to_owned(),
            _ => c.to_string(),
        });
        filled.collect()
    }

    fn list(&mut self, most: usize, mut item: impl FnMut(&mut Self) -> String) -> String {
        (0..self.0.usize(1..=most)).map(|_| item(self)).collect::<Vec<_>>().join(", ")
    }

    /// A column, or a function of one.
    fn value(&mut self) -> String {
        let column = self.column();
        let forms: &[&str] = match column.family {
            _ if self.0.usize(..3) > 0 => &["$"],
            _ if self.0.usize(..3) == 0 => {
                &["coalesce($, ?)", "if($ ~ ?, $, ?)", "CAST($ AS STRING)", "hash($)", "nest.n", "nest.list[0]"]
            }
            Family::Exact => {
                &["$ + ?", "? - $", "$ * ?", "$ / ?", "$ % ?", "$ * &", "abs($)", "CAST($ AS DECIMAL(12,3))"]
            }
            Family::Floating => &["$ + ?", "$ * &", "? / $", "-$", "floor($)", "round($, 1)", "CAST($ AS INT)"],
            Family::Text => &[
                "upper($)",
                "lower($)",
                "length($)",
                "trim($)",
                "substr($, {2}, {3})",
                "substr($, {-2})",
                "concat($, ?, &)",
                "concat_ws({'-'}, $, &)",
                "instr($, {'b'})",
                "replace($, {'a'}, {'é'})",
                "split($, {'b'})[0]",
                "regexp_replace($, {'[a-c]+'}, {'x'})",
                "regexp_extract($, {'(.)([0-9]+)'}, {2})",
                "CAST($ AS DOUBLE)",
            ],
            Family::Time => &[
                "year($)",
                "month($)",
                "to_date($)",
                "date_add($, {40})",
                "datediff($, ?)",
                "date_format($, 'yyyy-MM')",
            ],
            Family::Boolean => &["NOT $"],
        };
        // A disguised operand keeps the function from being computed once for each distinct value.
        let form = self.pick(forms);
        self.fill(column, &[&if form == "$" { form.to_owned() } else { form.replace('$', "{$}") }])
    }

    fn condition(&mut self, depth: usize) -> String {
        let column = self.column();
        match self.0.usize(..if depth == 0 { 6 } else { 10 }) {
            0..3 => self.fill(column, &["$ ~ ?", "$ ~ ?", "$ ~ ¿", "¿ ~ $", "$ BETWEEN ? AND ?"]),
            3 if column.family == Family::Text => self
                .fill(column, &["$ LIKE {'a%'}", "$ LIKE {'%b%'}", "$ LIKE {'%c'}", "$ LIKE {'_'}", "$ RLIKE {'^a.'}"]),
            3..5 => self.fill(
                column,
                &["$ IN (?, ?, ?)", "$ NOT IN (?, ?)", "$ IN (?, NULL)", "$ IS NULL", "$ IS NOT NULL", "$ ~ &"],
            ),
            5 => {
                self.fill(column, &["id ~ {200}", "id % {3} = 1", "nest.n ~ {2}", "nest IS NULL", "coalesce($, ?) ~ ?"])
            }
            6 => format!("NOT ({})", self.condition(depth - 1)),
            kind => {
                let operator = if kind == 7 { "AND" } else { "OR" };
                format!("({} {operator} {})", self.condition(depth - 1), self.condition(depth - 1))
            }
        }
    }

    fn source(&mut self) -> String {
        match self.0.usize(..5) {
            0 => "@".to_owned(),
            1 => format!("@ WHERE {} AND {}", self.condition(1), self.condition(1)),
            _ => format!("@ WHERE {}", self.condition(2)),
        }
    }

    fn scan(&mut self) -> String {
        let list = if self.0.usize(..4) == 0 { "*".to_owned() } else { format!("id, {}", self.list(4, Self::value)) };
        format!("SELECT {list} FROM {}{}", self.source(), self.pick(&["", "", " LIMIT 7", " LIMIT 90, 40"]))
    }

    /// A call of an aggregate on a column.
    fn call(&mut self) -> String {
        let column = self.column();
        let general = ["count(*)", "count($)", "min($)", "max($)", "count(DISTINCT $)", "size(collect_set($))"];
        let numeric = ["sum($)", "avg($)", "sum(DISTINCT $)", "sum($ * &)", "sum(if($ ~ ?, 1, 0))"];
        let is_number = matches!(column.family, Family::Exact | Family::Floating);
        let forms = if is_number && self.0.bool() { &numeric[..] } else { &general };
        self.fill(column, forms)
    }

    fn aggregate(&mut self) -> String {
        let (calls, source) = (self.list(4, Self::call), self.source());
        let keys: Vec<_> = (0..self.0.usize(1..=3)).map(|_| self.value()).collect();
        let keys = keys.join(", ");
        match self.0.usize(..8) {
            0..2 => format!("SELECT {calls} FROM {source}"),
            2 => format!("SELECT DISTINCT {keys} FROM {source}"),
            3 => format!("SELECT {keys}, {calls} FROM {source} GROUP BY {keys} WITH ROLLUP"),
            4 => format!(
                "SELECT count(*) AS total, {keys}, {calls} FROM {source} GROUP BY {keys} ORDER BY total DESC LIMIT 9"
            ),
            _ => format!("SELECT {keys}, {calls} FROM {source} GROUP BY {keys}"),
        }
    }

    fn order(&mut self) -> String {
        let directions = ["", "", " DESC", " DESC", " NULLS LAST", " DESC NULLS FIRST"];
        self.list(3, |generator| generator.value() + generator.pick(&directions))
    }

    fn top(&mut self) -> String {
        let list = if self.0.usize(..4) == 0 { "*".to_owned() } else { format!("id, {}", self.value()) };
        let limit = self.pick(&["", " LIMIT 1", " LIMIT 10", " LIMIT 10", " LIMIT 5, 70"]);
        format!("SELECT {list} FROM {} ORDER BY {}{limit}", self.source(), self.order())
    }

    fn window(&mut self) -> String {
        let column = self.column();
        let call = self.fill(column, &["row_number()", "rank()", "dense_rank()", "lag($)", "count($)", "max($)"]);
        let (keys, order, source) = (self.list(2, Self::value), self.order(), self.source());
        let query = format!("SELECT id, {call} OVER (PARTITION BY {keys} ORDER BY {order}) AS w FROM {source}");
        if call.ends_with("()") && self.0.bool() { format!("SELECT * FROM ({query}) x WHERE w <= 2") } else { query }
    }

    /// The table against a few of its own rows.
    fn join(&mut self) -> String {
        let left = self.column();
        let right = self.like(left);
        let (a, b) = (left.name, right.name);
        // As in Hive, 0.0 equals -0.0 except as the key of a join.
        let zeros = if [left, right].iter().any(|key| key.family == Family::Floating) { "0" } else { "NULL" };
        let rest = self.0.usize(..97);
        let few = format!("(SELECT * FROM @ WHERE id % 97 = {rest} AND id < 1500 AND ({b} = {zeros}) IS NOT TRUE)");
        let many = format!("(SELECT * FROM {})", self.source());
        let second = self.column_where(|family| family != Family::Floating).name;
        let on = match self.0.usize(..5) {
            0 => format!("x.{a} <=> y.{b}"),
            1 => format!("x.{a} = y.{b} AND x.{second} {} y.{second}", self.pick(&["=", "<"])),
            _ => format!("x.{a} = y.{b}"),
        };
        let not = self.pick(&["", "NOT"]);
        match self.0.usize(..7) {
            0 => format!("SELECT id FROM {many} x WHERE {a} {not} IN (SELECT {b} FROM {few} y)"),
            1 => format!("SELECT id FROM {many} x WHERE {not} EXISTS (SELECT 1 FROM {few} y WHERE {on})"),
            2 => format!("SELECT id, (SELECT count(*) FROM {many} x WHERE {on}) FROM {few} y"),
            _ => {
                let kind = self.pick(&["", "", "LEFT", "RIGHT", "FULL"]);
                format!("SELECT x.id, y.id, x.{second}, y.{b} FROM {many} x {kind} JOIN {few} y ON {on}")
            }
        }
    }
}
