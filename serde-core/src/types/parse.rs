//! Type strings and column lists, as they stand in properties, the catalog and flags.

use std::str::FromStr;

use super::{DataType, Field, MAX_NESTING, Schema};
use crate::{Error, Result, did_you_mean, limits};

const PLAIN_TYPES: [(&str, DataType); 15] = [
    ("void", DataType::Void),
    ("boolean", DataType::Boolean),
    ("tinyint", DataType::TinyInt),
    ("smallint", DataType::SmallInt),
    ("int", DataType::Int),
    ("integer", DataType::Int),
    ("bigint", DataType::BigInt),
    ("float", DataType::Float),
    ("double", DataType::Double),
    ("string", DataType::String),
    ("binary", DataType::Binary),
    ("date", DataType::Date),
    ("timestamp", DataType::Timestamp),
    ("interval_year_month", DataType::IntervalYearMonth),
    ("interval_day_time", DataType::IntervalDayTime),
];

impl DataType {
    /// The type that `name` stands for with no parameters, in any letter case.
    pub fn from_name(name: &str) -> Result<Self> {
        if ["decimal", "dec", "numeric"].iter().any(|known| known.eq_ignore_ascii_case(name)) {
            return Self::decimal(10, 0);
        }
        let found = PLAIN_TYPES.into_iter().find(|(known, _)| known.eq_ignore_ascii_case(name));
        found.map(|(_, data_type)| data_type).ok_or_else(|| {
            let others = ["decimal", "char", "varchar", "array", "map", "struct", "uniontype"];
            let hint = did_you_mean(name, PLAIN_TYPES.map(|(known, _)| known).into_iter().chain(others));
            Error::invalid(format!("unknown type {name}{hint}"))
        })
    }
}

impl FromStr for DataType {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        Parser { rest: text }.whole(|parser| parser.data_type(0))
    }
}

impl FromStr for Schema {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        Parser { rest: text }.whole(|parser| parser.list(|parser| parser.field(0))).map(Self::from)
    }
}

struct Parser<'a> {
    rest: &'a str,
}

impl Parser<'_> {
    fn whole<T>(mut self, parse: impl FnOnce(&mut Self) -> Result<T>) -> Result<T> {
        let parsed = parse(&mut self)?;
        if self.rest.trim().is_empty() { Ok(parsed) } else { Err(self.expected("the end")) }
    }

    fn data_type(&mut self, depth: usize) -> Result<DataType> {
        if depth > MAX_NESTING {
            return Err(limits::type_too_deep());
        }
        let name = self.word("a type")?.to_ascii_lowercase();
        let inner = |parser: &mut Self| parser.data_type(depth + 1);
        match name.as_str() {
            "decimal" | "dec" | "numeric" if self.eat('(') => {
                let precision = self.number()?;
                let scale = if self.eat(',') { self.number()? } else { 0 };
                self.expect(')')?;
                DataType::decimal(precision, scale)
            }
            "char" => DataType::char(self.between('(', ')', Self::number)?),
            "varchar" => DataType::varchar(self.between('(', ')', Self::number)?),
            "array" => self.between('<', '>', inner).map(DataType::array),
            "map" => self.between('<', '>', |parser| {
                let key = inner(parser)?;
                if key.is_nested() {
                    return Err(Error::invalid(format!("a map's key must be primitive, not {key}")));
                }
                parser.expect(',')?;
                Ok(DataType::map(key, inner(parser)?))
            }),
            "struct" => self.between('<', '>', |parser| {
                let empty = parser.rest.trim_start().starts_with('>');
                let fields = if empty { Vec::new() } else { parser.list(|parser| parser.field(depth + 1))? };
                Ok(DataType::Struct(fields.into()))
            }),
            "uniontype" => match self.between('<', '>', |parser| parser.list(inner))? {
                alternatives if alternatives.len() <= 128 => Ok(DataType::Union(alternatives.into())),
                _ => Err(Error::limit("a union may have at most 128 alternatives")),
            },
            _ => DataType::from_name(&name),
        }
    }

    fn field(&mut self, depth: usize) -> Result<Field> {
        let name = if self.eat('`') { self.quoted_name()? } else { self.word("a name")?.to_owned() };
        self.eat(':');
        Ok(Field::new(name, self.data_type(depth)?))
    }

    fn quoted_name(&mut self) -> Result<String> {
        let mut name = String::new();
        loop {
            let (part, rest) = self.rest.split_once('`').ok_or_else(|| self.expected("a closing `"))?;
            name += part;
            self.rest = rest;
            let Some(rest) = rest.strip_prefix('`') else { return Ok(name) };
            name.push('`');
            self.rest = rest;
        }
    }

    fn list<T>(&mut self, item: impl Fn(&mut Self) -> Result<T>) -> Result<Vec<T>> {
        let mut items = vec![item(self)?];
        while self.eat(',') {
            items.push(item(self)?);
        }
        Ok(items)
    }

    fn between<T>(&mut self, open: char, close: char, parse: impl FnOnce(&mut Self) -> Result<T>) -> Result<T> {
        self.expect(open)?;
        let parsed = parse(self)?;
        self.expect(close)?;
        Ok(parsed)
    }

    fn number(&mut self) -> Result<u64> {
        let before = Parser { rest: self.rest };
        self.word("a number")?.parse().map_err(|_| before.expected("a number"))
    }

    fn word(&mut self, what: &str) -> Result<&str> {
        self.rest = self.rest.trim_start();
        let end = self.rest.find(|c: char| c.is_whitespace() || "<>(),:`".contains(c)).unwrap_or(self.rest.len());
        if end == 0 {
            return Err(self.expected(what));
        }
        let (word, rest) = self.rest.split_at(end);
        self.rest = rest;
        Ok(word)
    }

    fn eat(&mut self, symbol: char) -> bool {
        self.rest.trim_start().strip_prefix(symbol).map(|rest| self.rest = rest).is_some()
    }

    fn expect(&mut self, symbol: char) -> Result<()> {
        if self.eat(symbol) { Ok(()) } else { Err(self.expected(&format!("'{symbol}'"))) }
    }

    fn expected(&self, what: &str) -> Error {
        match self.rest.trim() {
            "" => Error::invalid(format!("the type ends where {what} should be")),
            rest => Error::invalid(format!("expected {what} at \"{rest:.30}\"")),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::ErrorKind;

    #[test]
    fn printed_types_parse_again() {
        let text = "map<char(3),array<struct<a:decimal(7,2),b:uniontype<int,varchar(9)>>>>";
        assert_eq!(text.parse::<DataType>().unwrap().to_string(), text);
        let odd = DataType::Struct(vec![Field::new("a `b`, c:>", DataType::Int)].into());
        assert_eq!(format!("{odd:#}").parse::<DataType>().unwrap(), odd);
    }

    #[test]
    fn bad_types_name_the_cause() {
        let message = |text: &str| text.parse::<DataType>().unwrap_err().to_string();
        assert_eq!(message("strng"), "unknown type strng; did you mean string?");
        assert_eq!(message("array<int"), "the type ends where '>' should be");
        assert!(message("decimal(39,0)").contains("1 to 38"));
        assert_eq!("array<".repeat(100_000).parse::<DataType>().unwrap_err().kind(), ErrorKind::Limit);
    }
}
