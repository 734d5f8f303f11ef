//! Help while typing: completing words and paths, and knowing when a statement is whole.

use rustyline::completion::{Completer, FilenameCompleter, Pair};
use rustyline::highlight::Highlighter;
use rustyline::hint::Hinter;
use rustyline::validate::{ValidationContext, ValidationResult, Validator};
use rustyline::{Context, Helper, Result};

const KEYWORDS: &str = "ADD ALTER AND ARRAY AS BETWEEN BIGINT BINARY BOOLEAN BUCKETS BY CASCADE CASE CAST CHANGE CLUSTER \
    CLUSTERED COLLECTION COLUMNS COMMENT CREATE CROSS DATA DATABASE DATABASES DATE DECIMAL DEFINED DELIMITED DESC DESCRIBE \
    DIRECTORY DISTINCT DISTRIBUTE DOUBLE DROP ELSE END ESCAPED EXCEPT EXISTS EXPLAIN EXTENDED EXTERNAL FIELDS FILEFORMAT FLOAT \
    FORMAT FORMATS FORMATTED FROM FULL FUNCTION FUNCTIONS GROUP HAVING INPATH INPUTFORMAT INSERT INT INTERSECT INTERVAL INTO \
    ITEMS JOIN KEYS LATERAL LEFT LIKE LIMIT LINES LOAD LOCAL LOCATION MAP MSCK NOT NULL ORDER OUTER OUTPUTFORMAT OVER \
    OVERWRITE PARTITION PARTITIONED PARTITIONS PLUGIN PURGE RENAME REPAIR REPLACE RESET RIGHT RLIKE ROW SELECT SERDE \
    SERDEPROPERTIES SET SHOW SMALLINT SORT SORTED SOURCE STORED STRING STRUCT TABLE TABLES TABLESAMPLE TBLPROPERTIES \
    TEMPORARY TERMINATED THEN TIMESTAMP TINYINT TRUNCATE UNION USE USING VALUES VARCHAR VIEW VIEWS WHEN WHERE WITH";

pub struct Assistant {
    /// Databases, tables, columns, formats and functions.
    names: Vec<String>,
}

impl Assistant {
    pub fn new(names: Vec<String>) -> Self {
        Self { names }
    }

    /// The words that start with `prefix`. Keywords and formats follow the letter case being typed.
    fn words(&self, prefix: &str) -> Vec<String> {
        let matches = |word: &&str| word.get(..prefix.len()).is_some_and(|start| start.eq_ignore_ascii_case(prefix));
        let in_case =
            |word: &str| if prefix.ends_with(char::is_lowercase) { word.to_lowercase() } else { word.to_owned() };
        let known = KEYWORDS.split(' ').chain(self.names.iter().map(String::as_str));
        let mut words: Vec<_> = known.filter(matches).map(in_case).collect();
        words.sort();
        words.dedup();
        words
    }
}

impl Completer for Assistant {
    type Candidate = Pair;

    fn complete(&self, line: &str, cursor: usize, _: &Context<'_>) -> Result<(usize, Vec<Pair>)> {
        let before = &line[..cursor];
        if before.matches('\'').count() % 2 == 1 {
            return FilenameCompleter::new().complete_path(line, cursor);
        }
        let start = before.trim_end_matches(|c: char| c.is_alphanumeric() || c == '_').len();
        let words = if start == cursor && !before.ends_with('.') { Vec::new() } else { self.words(&before[start..]) };
        Ok((start, words.into_iter().map(|word| Pair { display: word.clone(), replacement: word }).collect()))
    }
}

impl Validator for Assistant {
    fn validate(&self, context: &mut ValidationContext<'_>) -> Result<ValidationResult> {
        let text = context.input().trim();
        let is_whole = ["", "quit", "exit"].iter().any(|word| text.eq_ignore_ascii_case(word))
            || hivelet_engine::is_complete(text);
        Ok(if is_whole { ValidationResult::Valid(None) } else { ValidationResult::Incomplete })
    }
}

impl Hinter for Assistant {
    type Hint = String;
}

impl Highlighter for Assistant {}

impl Helper for Assistant {}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn completes_keywords_and_names_in_the_case_being_typed() {
        let assistant = Assistant::new(["parts", "PARQUET"].map(String::from).into());
        assert_eq!(assistant.words("parq"), ["parquet"]);
        assert_eq!(assistant.words("PART"), ["PARTITION", "PARTITIONED", "PARTITIONS", "parts"]);
    }
}
