//! The table: values at the edges of each type, in runs narrow enough for statistics to rule out.

use fastrand::Rng;

/// What a column can be compared and computed with.
#[derive(Clone, Copy, PartialEq)]
pub enum Family {
    Exact,
    Floating,
    Text,
    Time,
    Boolean,
}

pub struct Column {
    pub name: &'static str,
    pub data_type: &'static str,
    pub family: Family,
    /// In rising order, with `|` between them. A `#` stands for any three digits.
    values: &'static str,
}

const fn column(name: &'static str, data_type: &'static str, family: Family, values: &'static str) -> Column {
    Column { name, data_type, family, values }
}

const FLOATS: &str = "-Infinity|-3.0E38|-1.5|-0.0|0.0|0.1|1.0|2.5|#.25|16777216.0|Infinity|NaN";
const DOUBLES: &str = "-Infinity|-1.0E300|-1.5|-4.9E-324|-0.0|0.0|0.1|1.0|0.#|#.5|9.007199254740992E15|Infinity|NaN";
const LONGS: &str =
    "-9223372036854775808|-#000000007|-1|0|1|#|4294967296|9007199254740993|#0000000000001|9223372036854775807";
const WIDE: &str = "-9999999999999999999999999999.9999999999|-#.5|-0.0000000001|0|1|9.5|10|#.#|922337203.6854775808|9999999999999999999999999999.9999999999";
const STRINGS: &str = "| |1|10|9.5|A|a|a |a%|ab|abcdefghijk#|abcdefghijkl|abcdefghijklm#|b\"c,d|z#|é|日本|\u{ff5e}|😀";
const DATES: &str = "0001-01-01|0#-03-01|1500-02-28|1582-10-04|1582-10-15|1899-12-31|1969-12-31|1970-01-01|2024-02-29|2#-06-30|9999-12-31";
const TIMES: &str = "0001-01-01 00:00:00|1500-03-01 12:00:00.5|1582-10-15 00:00:00|1677-01-01 00:00:00.000001|\
    1969-12-31 23:59:58.9995|1970-01-01 00:00:00|1970-01-01 00:00:00.000#|2024-02-29 00:00:00|2024-02-29 23:59:59.999999|\
    2#-01-01 01:02:03.#|9999-12-31 23:59:59.999999";

/// The columns after `id` and before `nest`.
const DATA: [Column; 14] = [
    column("ti", "TINYINT", Family::Exact, "-128|-1|0|1|2|127"),
    column("i", "INT", Family::Exact, "-2147483648|-#|-1|0|1|2|10|#|16777217|2147483647"),
    column("bi", "BIGINT", Family::Exact, LONGS),
    column("dm", "DECIMAL(9,2)", Family::Exact, "-9999999.99|-10|-9.5|-0.01|0|0.1|1|9.5|10|#.25|9999999.99"),
    column("dw", "DECIMAL(38,10)", Family::Exact, WIDE),
    column("f", "FLOAT", Family::Floating, FLOATS),
    column("d", "DOUBLE", Family::Floating, DOUBLES),
    column("s", "STRING", Family::Text, STRINGS),
    column("flag", "STRING", Family::Text, "A|N|R"),
    column("c", "CHAR(4)", Family::Text, " a|1|a|a b|a!|ab|abcd|b#|é"),
    column("v", "VARCHAR(5)", Family::Text, "1|a|a |a  |ab|abcde|b#|é"),
    column("dt", "DATE", Family::Time, DATES),
    column("ts", "TIMESTAMP", Family::Time, TIMES),
    column("b", "BOOLEAN", Family::Boolean, "false|true"),
];

/// The partition columns. Their values are in the order of their folders' names, so all tables have one order of rows.
const KEYS: [Column; 2] =
    [column("p", "STRING", Family::Text, "10|9.5|\\N|a|b/c=%"), column("q", "INT", Family::Exact, "-1|10|2")];

pub fn columns() -> impl Iterator<Item = &'static Column> + Clone {
    DATA.iter().chain(&KEYS)
}

impl Column {
    /// One of the values at these places in its list, as a table's file spells it.
    fn value_among(&self, random: &mut Rng, places: std::ops::Range<usize>) -> String {
        let value = self.values.split('|').cycle().nth(random.usize(places)).unwrap();
        value.replace('#', &random.u32(100..1000).to_string())
    }

    /// A value that the column may hold.
    pub fn value(&self, random: &mut Rng) -> String {
        self.value_among(random, 0..self.values.split('|').count())
    }
}

/// The DDL of the data columns and of the partition columns.
pub fn declarations() -> [String; 2] {
    let list = |columns: &[Column]| {
        columns.iter().map(|column| format!("{} {}", column.name, column.data_type)).collect::<Vec<_>>().join(", ")
    };
    [format!("id INT, {}, nest STRUCT<n:INT,list:ARRAY<INT>>", list(&DATA)), list(&KEYS)]
}

/// About `count` rows of delimited text.
pub fn text(random: &mut Rng, count: usize) -> String {
    let partitions: Vec<_> =
        KEYS[0].values.split('|').flat_map(|p| KEYS[1].values.split('|').map(move |q| [p, q])).collect();
    let (mut text, mut id) = (String::new(), 0);
    for partition in &partitions {
        let rows = random.usize(1..=2 * count / partitions.len());
        let mut runs = Vec::new();
        for row in 0..rows {
            if row % (rows / 2).next_multiple_of(25).max(25) == 0 {
                let run =
                    |_| (random.usize(..100), [1, 2, 3, 20][random.usize(..4)], [0, 0, 0, 2, 2, 10][random.usize(..6)]);
                runs = DATA.iter().map(run).collect();
            }
            let mut fields = vec![id.to_string()];
            for (column, &(first, width, tenths_null)) in DATA.iter().zip(&runs) {
                let is_null = random.usize(..10) < tenths_null;
                fields.push(if is_null { "\\N".into() } else { column.value_among(random, first..first + width) });
            }
            fields.push(if id % 7 == 0 { "\\N".into() } else { format!("{}\x02{}\x03{id}", id % 5, id % 3) });
            fields.extend(partition.map(str::to_owned));
            text += &(fields.join("\x01") + "\n");
            id += 1;
        }
    }
    text
}
