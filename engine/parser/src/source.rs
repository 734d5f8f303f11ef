//! A statement's text, places in it, and errors that point at them.

use std::fmt;

use annotate_snippets::{AnnotationKind, Group, Level, Renderer, Snippet};
use hivelet_serde::{Error, ErrorKind, Url};

/// A range of bytes in a statement.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct Span {
    /// The first byte.
    pub start: usize,
    /// The byte after the last.
    pub end: usize,
}

impl Span {
    /// From the start of this span to the end of `last`.
    pub fn to(self, last: Self) -> Self {
        Self { start: self.start, end: last.end }
    }
}

/// The text of one statement.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Source<'a> {
    /// The statement, without its semicolon.
    pub text: &'a str,
    /// The line of its script that it starts on, from 1.
    pub line: usize,
}

impl<'a> Source<'a> {
    /// A statement that stands alone.
    pub fn new(text: &'a str) -> Self {
        Self { text, line: 1 }
    }

    /// The text that `span` covers.
    pub fn slice(&self, span: Span) -> &'a str {
        &self.text[span.start..span.end]
    }

    /// An [`ErrorKind::Invalid`] error that shows the line of `span`, with carets under it.
    pub fn error(&self, span: Span, message: impl fmt::Display) -> Error {
        self.locate(span, Error::new(ErrorKind::Invalid, message))
    }

    /// `error`, followed by the line of `span` with carets under it.
    #[cold]
    pub fn locate(&self, span: Span, error: Error) -> Error {
        const MOST_CARETS: usize = 60;
        let before = &self.text[..span.start];
        let line_start = before.rfind('\n').map_or(0, |at| at + 1);
        let line = self.text[line_start..].lines().next().unwrap_or_default();
        // Once a long line is cut to fit, a password in it could not be told.
        let shown = |end: usize| Url::hide_credentials(&line[..line.floor_char_boundary(end - line_start)]).len();
        let (start, end, line) = (shown(span.start), shown(span.end), &*Url::hide_credentials(line));
        let start = line.floor_char_boundary(start);
        let end = line.floor_char_boundary(end.clamp(start, start + MOST_CARETS));
        let snippet = Snippet::source(line)
            .line_start(self.line + before.matches('\n').count())
            .annotation(AnnotationKind::Primary.span(start..end));
        let place = Renderer::plain().render(&[Group::with_level(Level::ERROR).element(snippet)]);
        Error::new(error.kind(), format!("{error}\n{place}"))
    }
}
