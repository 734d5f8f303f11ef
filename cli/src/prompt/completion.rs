//! Help while typing: completing words and paths, and knowing when a statement is whole.

use std::borrow::Cow;

use rustyline::completion::{Completer, FilenameCompleter, Pair};
use rustyline::highlight::Highlighter;
use rustyline::hint::{Hint, Hinter};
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
    /// Databases, tables, columns, formats, functions and settings.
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

    /// Where the last word of `text` starts, and what it may become. A name with dots is tried whole first.
    fn endings(&self, text: &str) -> (usize, Vec<String>) {
        let start = |marks: &str| text.trim_end_matches(|c: char| c.is_alphanumeric() || marks.contains(c)).len();
        let starts = [start("_.:"), start("_")].into_iter().filter(|&start| start < text.len());
        let mut found = starts.map(|start| (start, self.words(&text[start..])));
        found.find(|(_, words)| !words.is_empty()).unwrap_or_default()
    }
}

impl Completer for Assistant {
    type Candidate = Pair;

    fn complete(&self, line: &str, cursor: usize, _: &Context<'_>) -> Result<(usize, Vec<Pair>)> {
        let before = &line[..cursor];
        if before.matches('\'').count() % 2 == 1 {
            return FilenameCompleter::new().complete_path(line, cursor);
        }
        let (start, words) = self.endings(before);
        Ok((start, words.into_iter().map(|word| Pair { display: word.clone(), replacement: word }).collect()))
    }
}

impl Validator for Assistant {
    fn validate(&self, context: &mut ValidationContext<'_>) -> Result<ValidationResult> {
        Ok(if is_whole(context.input().trim()) { ValidationResult::Valid(None) } else { ValidationResult::Incomplete })
    }
}

/// Whether Enter runs `text`. A single word to the prompt itself, and a shell command, need no semicolon.
fn is_whole(text: &str) -> bool {
    ["quit", "exit", "help"].iter().any(|word| text.eq_ignore_ascii_case(word))
        || text.starts_with('!')
        || hivelet_engine::is_complete(text)
}

impl Hinter for Assistant {
    type Hint = Reminder;

    fn hint(&self, line: &str, cursor: usize, _: &Context<'_>) -> Option<Reminder> {
        (cursor == line.len() && line.ends_with('\n') && !is_whole(line.trim())).then_some(Reminder)
    }
}

/// Shows on an empty line why Enter has not run the statement.
pub struct Reminder;

impl Hint for Reminder {
    fn display(&self) -> &str {
        "-- go on, or end with ;"
    }

    fn completion(&self) -> Option<&str> {
        None
    }
}

impl Highlighter for Assistant {
    fn highlight_hint<'h>(&self, hint: &'h str) -> Cow<'h, str> {
        format!("\x1b[2m{hint}\x1b[0m").into()
    }
}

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

    #[test]
    fn completes_a_dotted_name_whole_or_else_its_last_part() {
        let assistant = Assistant::new(["port.boats", "berth"].map(String::from).into());
        assert_eq!(assistant.endings("FROM port.b"), (5, vec!["port.boats".to_owned()]));
        assert_eq!(assistant.endings("SELECT t.ber"), (9, vec!["berth".to_owned()]));
        assert!(assistant.endings("SELECT ").1.is_empty());
    }
}
