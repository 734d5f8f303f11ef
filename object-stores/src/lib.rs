//! S3 and HDFS as places for files, on the `object_store` crate.
//!
//! Nothing is started, and no variable is read, until a URL is used.

#![warn(missing_docs)]

mod batch;
mod bucket;
mod buffers;
mod client;
mod folders;
#[cfg(feature = "hdfs")]
mod hdfs;
mod read;
mod s3;
mod store;
mod upload;

pub use client::Client;
use hivelet_serde::Registry;
pub use object_store;
pub use store::ObjectStorage;

/// The schemes of S3, as Hadoop has spelt them over the years.
pub const S3_SCHEMES: [&str; 3] = ["s3", "s3a", "s3n"];

/// Adds S3, as the `AWS_` environment variables describe it, and with the `hdfs` feature HDFS.
pub fn register(registry: &mut Registry) {
    let variables =
        || std::env::vars_os().filter_map(|(name, value)| name.into_string().ok().zip(value.into_string().ok()));
    let connect = move |bucket: &str, patience| s3::connect(variables(), bucket, patience);
    registry.add_store(&S3_SCHEMES, ObjectStorage::new(S3_SCHEMES[0], connect));
    #[cfg(feature = "hdfs")]
    registry.add_store(&["hdfs"], ObjectStorage::new("hdfs", |name_node, _| hdfs::connect(name_node)));
}

/// S3 as these variables describe it, in place of the environment's.
///
/// ```
/// use hivelet_object_stores::{S3_SCHEMES, s3};
///
/// let minio = [
///     ("AWS_ENDPOINT_URL", "http://127.0.0.1:9000"),
///     ("AWS_ACCESS_KEY_ID", "me"),
///     ("AWS_SECRET_ACCESS_KEY", "my secret"),
/// ];
/// hivelet_serde::Registry::new().add_store(&S3_SCHEMES, s3(minio));
/// ```
pub fn s3(variables: impl IntoIterator<Item = (impl Into<String>, impl Into<String>)>) -> ObjectStorage {
    let variables: Vec<_> = variables.into_iter().map(|(name, value)| (name.into(), value.into())).collect();
    ObjectStorage::new(S3_SCHEMES[0], move |bucket, patience| s3::connect(variables.iter().cloned(), bucket, patience))
}
