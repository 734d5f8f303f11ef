//! Damage, as the libraries report it and as users are told of it.

use std::fmt::Display;
use std::io::{self, ErrorKind, Read};

use hivelet_serde::Error;

pub fn damaged(codec: &str, cause: impl Display) -> io::Error {
    Error::malformed(format!("the {codec} data is damaged: {cause}")).into()
}

/// A library's decoder, with the name of its codec. Its own errors become damage, and those of the file pass through.
pub struct Named<R>(pub &'static str, pub R);

impl<R: Read> Read for Named<R> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        self.1.read(buffer).map_err(|error| match error.downcast::<Error>() {
            Ok(ours) => ours.into(),
            Err(error)
                if matches!(error.kind(), ErrorKind::Other | ErrorKind::InvalidData | ErrorKind::InvalidInput) =>
            {
                damaged(self.0, error)
            }
            Err(error) => error,
        })
    }
}
