//! A connection to one bucket, and its failures in the user's terms.

use std::io::ErrorKind::{NotFound, Other, PermissionDenied};
use std::sync::Arc;

use hivelet_serde::{Error, ErrorKind};
use object_store::ObjectStore;
use object_store::client::{HttpError, HttpErrorKind};
use object_store::multipart::MultipartStore;

const GONE: &str = "the object was removed or replaced while it was in use";

/// A connection to one bucket.
#[derive(Clone)]
pub struct Client {
    pub(crate) objects: Arc<dyn ObjectStore>,
    pub(crate) uploads: Option<Arc<dyn MultipartStore>>,
    /// Whether it is a file system, whose folders outlast their files.
    pub(crate) has_folders: bool,
    pub(crate) largest_copy: u64,
    /// What messages call the other end.
    pub(crate) server: String,
    /// What no message may hold.
    pub(crate) secrets: Vec<String>,
}

impl Client {
    /// A client of any store that `object_store` has.
    pub fn new(objects: Arc<dyn ObjectStore>) -> Self {
        Self {
            objects,
            uploads: None,
            has_folders: false,
            largest_copy: u64::MAX,
            server: "the store".into(),
            secrets: Vec::new(),
        }
    }

    /// Uploads through ids, so that another process can abort the uploads of one that was killed.
    pub fn with_uploads(self, uploads: Arc<dyn MultipartStore>) -> Self {
        Self { uploads: Some(uploads), ..self }
    }

    /// Copies any larger object by reading it and uploading it again.
    pub fn with_largest_copy(self, largest_copy: u64) -> Self {
        Self { largest_copy, ..self }
    }

    /// What went wrong, with no secret in it.
    pub(crate) fn explain(&self, error: object_store::Error) -> Error {
        use object_store::Error as Failure;
        let (text, server) = (error.to_string(), &self.server);
        let causes = || std::iter::successors(Some(&error as &dyn std::error::Error), |error| error.source());
        // The rest of an answer may repeat the key and the token that the request was signed with.
        let element = |name: &str| Some(text.split_once(&format!("<{name}>"))?.1.split_once('<')?.0);
        let transport = causes().find_map(|cause| cause.downcast_ref::<HttpError>()).map(HttpError::kind);
        let innermost = causes().last().map(ToString::to_string).unwrap_or_default();
        let (kind, cause) = match (&error, element("Code"), transport) {
            (_, Some("NoSuchBucket"), _) => (NotFound, format!("there is no such bucket at {server}")),
            (Failure::NotFound { .. } | Failure::Precondition { .. }, ..) => (NotFound, GONE.into()),
            (
                _,
                Some(
                    code @ ("InvalidAccessKeyId"
                    | "SignatureDoesNotMatch"
                    | "InvalidToken"
                    | "InvalidTokenId"
                    | "ExpiredToken"),
                ),
                _,
            ) => {
                let cure = "check AWS_ACCESS_KEY_ID, AWS_SECRET_ACCESS_KEY and AWS_SESSION_TOKEN";
                (PermissionDenied, format!("{server} refused the credentials ({code}); {cure}"))
            }
            (_, Some("AccessDenied"), _) | (Failure::PermissionDenied { .. }, None, _) => {
                (PermissionDenied, format!("{server} denied access"))
            }
            (_, Some(code), _) => (Other, format!("{server} answered {code}: {}", element("Message").unwrap_or(""))),
            (.., Some(HttpErrorKind::Timeout)) => (Other, format!("{server} did not answer in time")),
            (.., Some(_)) => (Other, format!("cannot reach {server}: {innermost}")),
            (Failure::InvalidPath { source }, ..) => (Other, format!("a key here cannot be a file's name: {source}")),
            _ => (Other, format!("{server} failed: {}", &innermost[..innermost.floor_char_boundary(300)])),
        };
        // A short key, such as `minio`, is likely a part of other words.
        let secrets = self.secrets.iter().filter(|secret| secret.len() >= 8);
        Error::new(ErrorKind::Io(kind), secrets.fold(cause, |cause, secret| cause.replace(secret, "***")))
    }
}

/// Whether an error says that an object is gone, or is not the one that was asked for.
pub(crate) fn is_gone(error: &Error) -> bool {
    error.message() == GONE
}
