//! Types, as DDL and `CAST` spell them.

use hivelet_serde::{DataType, Error, Field, Result};

use crate::Parser;

impl Parser<'_> {
    pub(crate) fn data_type(&mut self) -> Result<DataType> {
        let start = self.span();
        let name = self.any_name().map_err(|_| self.expected("a type"))?.name;
        let parsed = match name.as_str() {
            "decimal" | "dec" | "numeric" if self.eat("(") => {
                let precision = self.unsigned()?;
                let scale = self.after(",", Self::unsigned)?.unwrap_or(0);
                self.expect(")")?;
                DataType::decimal(precision, scale)
            }
            "char" => DataType::char(self.parenthesized(Self::unsigned)?),
            "varchar" => DataType::varchar(self.parenthesized(Self::unsigned)?),
            "double" if self.eat("PRECISION") => Ok(DataType::Double),
            "timestamp" if self.at("WITH LOCAL TIME ZONE") || self.at("WITH TIME ZONE") => {
                Err(Error::unsupported("a timestamp with a time zone is not supported: use TIMESTAMP, which has none"))
            }
            "timestamp_ntz" => Ok(DataType::Timestamp),
            "real" => Ok(DataType::Float),
            "array" => Ok(DataType::array(self.in_angles(Self::data_type)?)),
            "map" => Ok(self.in_angles(Self::map_type)?),
            "struct" if self.eat("<>") => Ok(DataType::Struct(Vec::new().into())),
            "struct" => Ok(DataType::Struct(self.in_angles(|parser| parser.list(Self::struct_field))?.into())),
            "uniontype" => Ok(DataType::Union(self.in_angles(|parser| parser.list(Self::data_type))?.into())),
            _ => DataType::from_name(&name),
        };
        // The catalog keeps types as text, so the core's reader has the last word on what is allowed.
        let checked =
            parsed.and_then(|parsed| if parsed.is_nested() { format!("{parsed:#}").parse() } else { Ok(parsed) });
        checked.map_err(|error| self.source.locate(self.span_from(start), error))
    }

    fn map_type(&mut self) -> Result<DataType> {
        let key = self.data_type()?;
        self.expect(",")?;
        Ok(DataType::map(key, self.data_type()?))
    }

    /// Unlike a column's name, a field's keeps its letter case.
    fn struct_field(&mut self) -> Result<Field> {
        let span = self.any_name()?.span;
        let written = self.source.slice(span);
        let quoted = written.strip_prefix('`').and_then(|name| name.strip_suffix('`'));
        self.expect(":")?;
        let field = Field::new(quoted.unwrap_or(written).replace("``", "`"), self.data_type()?);
        self.after("COMMENT", Self::string)?;
        Ok(field)
    }

    fn in_angles<T>(&mut self, rule: impl FnOnce(&mut Self) -> Result<T>) -> Result<T> {
        self.expect("<")?;
        let parsed = self.nested(rule)?;
        self.expect(">")?;
        Ok(parsed)
    }
}
