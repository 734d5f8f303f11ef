//! The words that cannot be names unless they are in backticks.
//!
//! Hive reserves more with each version. Only those that the grammar needs are reserved here, so that a
//! column called `date` or `user` works as it did in Hive 1.

const RESERVED: [&str; 35] = [
    "ALL",
    "AND",
    "AS",
    "BETWEEN",
    "BY",
    "CASE",
    "CAST",
    "CROSS",
    "DISTINCT",
    "ELSE",
    "EXISTS",
    "FALSE",
    "FROM",
    "GROUP",
    "HAVING",
    "IN",
    "INNER",
    "INTERSECT",
    "INTO",
    "IS",
    "JOIN",
    "LATERAL",
    "NOT",
    "NULL",
    "ON",
    "OR",
    "ORDER",
    "SELECT",
    "TABLE",
    "THEN",
    "TRUE",
    "UNION",
    "WHEN",
    "WHERE",
    "WITH",
];

/// Words that may be names, but start something else where an alias could stand without `AS`.
const NOT_BARE_ALIASES: [&str; 20] = [
    "CLUSTER",
    "DISTRIBUTE",
    "END",
    "EXCEPT",
    "FULL",
    "INSERT",
    "LEFT",
    "LIKE",
    "LIMIT",
    "MAP",
    "MINUS",
    "QUALIFY",
    "REDUCE",
    "REGEXP",
    "RIGHT",
    "RLIKE",
    "SORT",
    "TABLESAMPLE",
    "USING",
    "WINDOW",
];

pub(crate) fn is_reserved(word: &str) -> bool {
    RESERVED.iter().any(|reserved| reserved.eq_ignore_ascii_case(word))
}

pub(crate) fn is_bare_alias(word: &str) -> bool {
    !is_reserved(word) && !NOT_BARE_ALIASES.iter().any(|clause| clause.eq_ignore_ascii_case(word))
}
