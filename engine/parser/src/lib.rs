//! A recursive-descent parser for HiveQL, whose errors show their place in the statement.
//!
//! ```
//! use hivelet_parser::{Parser, Source, ast::QueryBody};
//!
//! let query = Parser::parse(Source::new("SELECT name FROM players LIMIT 3"), Parser::query)?;
//! assert!(matches!(query.body, QueryBody::Select(_)));
//! assert_eq!(query.limit, Some(3));
//! # Ok::<(), hivelet_serde::Error>(())
//! ```

pub mod ast;
mod call;
mod expression;
mod from;
mod keywords;
mod lexer;
mod literal;
mod parser;
mod query;
#[cfg(test)]
mod query_tests;
mod row_format;
mod script;
mod source;
mod statement;
mod types;

pub use expression::MAX_EXPRESSION_HEIGHT;
pub use parser::{MAX_DEPTH, Parser};
pub use script::{is_complete, split_script};
pub use source::{Source, Span};
pub use statement::parse_statement;
