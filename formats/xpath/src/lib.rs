//! XPath 1.0 over a reusable XML tree.
//!
//! An [`XPath`] is compiled once. A [`Document`] and an [`Evaluator`] keep their buffers, so that a stream of
//! small documents allocates nothing.
//!
//! ```
//! use hivelet_xpath::{Document, Evaluator, Prefixes, XPath};
//!
//! let total = XPath::new("sum(//plot[@wet]/n)", Prefixes::AsWritten)?;
//! let (mut document, mut evaluator) = (Document::default(), Evaluator::default());
//! document.parse(b"<fen><plot wet=''><n>4</n></plot><plot><n>7</n></plot></fen>")?;
//! assert_eq!(evaluator.number(&total, &document), 4.0);
//! # Ok::<(), hivelet_serde::Error>(())
//! ```

mod compile;
mod document;
mod evaluate;
mod expression;
mod functions;
mod parse;
mod select;
#[cfg(test)]
mod tests;

pub use document::{Document, Node, NodeKind};
pub use evaluate::Evaluator;
pub use expression::{Prefixes, XPath};
pub use parse::is_name;
