//! The one error type: a cause, and as much of the file, place and column as is known.

use std::{fmt, io};

/// The result of anything in hivelet that can fail.
pub type Result<T, E = Error> = std::result::Result<T, E>;

/// What kind of thing went wrong, for callers that act on it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum ErrorKind {
    /// A statement, type, name, property or argument is wrong.
    Invalid,
    /// A file is damaged, cut short, or not in the declared format.
    Malformed,
    /// A value cannot be written so that it reads back whole.
    Unrepresentable,
    /// The request is valid Hive, but hivelet does not do it.
    Unsupported,
    /// The input is past a stated limit of size or nesting.
    Limit,
    /// The operating system refused.
    Io(io::ErrorKind),
    /// The caller asked to stop.
    Cancelled,
}

/// A place in a file.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Location {
    /// An offset, from 0.
    Byte(u64),
    /// A line, from 1.
    Line(u64),
    /// A row, from 1.
    Row(u64),
}

impl fmt::Display for Location {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Byte(offset) => write!(f, "byte {offset}"),
            Self::Line(line) => write!(f, "line {line}"),
            Self::Row(row) => write!(f, "row {row}"),
        }
    }
}

/// A failure, printed as `file, place, column: cause`.
///
/// Code that finds a fault gives the cause. Each caller adds what it knows, and the innermost answer stands.
#[derive(Clone, Debug)]
pub struct Error(Box<Details>);

#[derive(Clone, Debug)]
struct Details {
    kind: ErrorKind,
    message: String,
    file: Option<String>,
    location: Option<Location>,
    column: Option<String>,
}

/// No message repeats the password in a URL, wherever the text came from.
fn shown(text: impl fmt::Display) -> String {
    crate::Url::hide_credentials(&text.to_string()).into_owned()
}

impl Error {
    /// An error of any kind.
    #[cold]
    pub fn new(kind: ErrorKind, message: impl fmt::Display) -> Self {
        Self(Box::new(Details { kind, message: shown(message), file: None, location: None, column: None }))
    }

    /// An [`ErrorKind::Invalid`] error.
    pub fn invalid(message: impl fmt::Display) -> Self {
        Self::new(ErrorKind::Invalid, message)
    }

    /// An [`ErrorKind::Malformed`] error.
    pub fn malformed(message: impl fmt::Display) -> Self {
        Self::new(ErrorKind::Malformed, message)
    }

    /// An [`ErrorKind::Unrepresentable`] error.
    pub fn unrepresentable(message: impl fmt::Display) -> Self {
        Self::new(ErrorKind::Unrepresentable, message)
    }

    /// An [`ErrorKind::Unsupported`] error.
    pub fn unsupported(message: impl fmt::Display) -> Self {
        Self::new(ErrorKind::Unsupported, message)
    }

    /// An [`ErrorKind::Limit`] error.
    pub fn limit(message: impl fmt::Display) -> Self {
        Self::new(ErrorKind::Limit, message)
    }

    /// Names the file, unless one is named already.
    pub fn in_file(mut self, file: impl fmt::Display) -> Self {
        self.0.file.get_or_insert_with(|| shown(file));
        self
    }

    /// Gives the place, unless one is given already.
    pub fn at(mut self, location: Location) -> Self {
        self.0.location.get_or_insert(location);
        self
    }

    /// Restates the place, such as a byte offset as a line.
    pub fn relocate(mut self, restate: impl FnOnce(Location) -> Location) -> Self {
        self.0.location = self.0.location.map(restate);
        self
    }

    /// Restates a row that was counted in a part as one counted in the whole, given the rows before that part.
    pub fn after_rows(self, before: u64) -> Self {
        self.relocate(|location| if let Location::Row(row) = location { Location::Row(before + row) } else { location })
    }

    /// Names the column, unless one is named already.
    pub fn in_column(mut self, column: impl fmt::Display) -> Self {
        self.0.column.get_or_insert_with(|| column.to_string());
        self
    }

    /// Puts what was being done before the cause.
    pub fn context(mut self, doing: impl fmt::Display) -> Self {
        self.0.message = format!("{}: {}", shown(doing), self.0.message);
        self
    }

    /// What kind of thing went wrong.
    pub fn kind(&self) -> ErrorKind {
        self.0.kind
    }

    /// The cause alone.
    pub fn message(&self) -> &str {
        &self.0.message
    }

    /// The file, if one is involved.
    pub fn file(&self) -> Option<&str> {
        self.0.file.as_deref()
    }

    /// The place in the file, if known.
    pub fn location(&self) -> Option<Location> {
        self.0.location
    }

    /// The column, if one is involved.
    pub fn column(&self) -> Option<&str> {
        self.0.column.as_deref()
    }
}

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Details { message, file, location, column, .. } = &*self.0;
        let column = column.as_ref().map(|name| format!("column {name}"));
        let place: Vec<_> = [file.clone(), location.map(|at| at.to_string()), column].into_iter().flatten().collect();
        if place.is_empty() { f.write_str(message) } else { write!(f, "{}: {message}", place.join(", ")) }
    }
}

impl std::error::Error for Error {}

impl From<io::Error> for Error {
    /// Decoders report damage through `io::Error`, so those kinds become [`ErrorKind::Malformed`].
    fn from(error: io::Error) -> Self {
        let error = match error.downcast::<Self>() {
            Ok(ours) => return ours,
            Err(error) => error,
        };
        match error.kind() {
            io::ErrorKind::UnexpectedEof => Self::malformed("the file is cut short"),
            io::ErrorKind::InvalidData | io::ErrorKind::InvalidInput if error.raw_os_error().is_none() => {
                Self::malformed(error)
            }
            kind => Self::new(ErrorKind::Io(kind), error),
        }
    }
}

impl From<Error> for io::Error {
    fn from(error: Error) -> Self {
        let kind = if let ErrorKind::Io(kind) = error.kind() { kind } else { io::ErrorKind::Other };
        Self::new(kind, error)
    }
}

impl From<arrow_schema::ArrowError> for Error {
    fn from(error: arrow_schema::ArrowError) -> Self {
        match error {
            arrow_schema::ArrowError::IoError(_, cause) => cause.into(),
            other => Self::malformed(other),
        }
    }
}
