//! `ROW FORMAT` and property lists, which tables, directories and `TRANSFORM` share.

use hivelet_serde::Result;

use crate::Parser;
use crate::ast::{Delimiters, RowFormat};

impl Parser<'_> {
    /// `ROW FORMAT ...`, if it is next.
    pub(crate) fn row_format(&mut self) -> Result<Option<RowFormat>> {
        if !self.eat("ROW FORMAT") {
            return Ok(None);
        }
        if self.eat("SERDE") {
            let name = self.string()?;
            let properties = self.after("WITH SERDEPROPERTIES", Self::properties)?.unwrap_or_default();
            return Ok(Some(RowFormat::Serde { name, properties }));
        }
        if !self.eat("DELIMITED") {
            return Err(self.expected("DELIMITED or SERDE"));
        }
        let mut delimiters = Delimiters::default();
        loop {
            let (slot, words) = match self.peek(0).text.to_ascii_uppercase().as_str() {
                "FIELDS" => (&mut delimiters.fields, "FIELDS TERMINATED BY"),
                "ESCAPED" => (&mut delimiters.escape, "ESCAPED BY"),
                "COLLECTION" => (&mut delimiters.collection_items, "COLLECTION ITEMS TERMINATED BY"),
                "MAP" => (&mut delimiters.map_keys, "MAP KEYS TERMINATED BY"),
                "LINES" => (&mut delimiters.lines, "LINES TERMINATED BY"),
                "NULL" => (&mut delimiters.null, "NULL DEFINED AS"),
                _ => return Ok(Some(RowFormat::Delimited(delimiters))),
            };
            self.expect(words)?;
            *slot = Some(self.string()?);
        }
    }

    /// `('key' = 'value', ...)`.
    pub(crate) fn properties(&mut self) -> Result<Vec<(String, String)>> {
        self.parenthesized_list(|parser| {
            let key = parser.string()?;
            parser.expect("=")?;
            Ok((key, parser.string()?))
        })
    }
}
