//! A client for S3, from the usual AWS variables.

use std::collections::BTreeMap;
use std::io;
use std::sync::Arc;
use std::time::Duration;

use hivelet_serde::{Error, ErrorKind, Result};
use object_store::aws::AmazonS3Builder;
use object_store::{BackoffConfig, ClientOptions, RetryConfig};

use crate::Client;

const SECRETS: [&str; 4] =
    ["AWS_ACCESS_KEY_ID", "AWS_SECRET_ACCESS_KEY", "AWS_SESSION_TOKEN", "AWS_SSE_CUSTOMER_KEY_BASE64"];
/// Variables that say where to get credentials that are not given.
const PROVIDERS: [&str; 3] =
    ["AWS_WEB_IDENTITY_TOKEN_FILE", "AWS_CONTAINER_CREDENTIALS_RELATIVE_URI", "AWS_CONTAINER_CREDENTIALS_FULL_URI"];
const ENDPOINTS: [&str; 3] = ["AWS_ENDPOINT_URL_S3", "AWS_ENDPOINT_URL", "AWS_ENDPOINT"];
/// S3 copies nothing larger in one request.
const MAX_COPY_BYTES: u64 = 5 << 30;

pub fn connect(variables: impl Iterator<Item = (String, String)>, bucket: &str, patience: Duration) -> Result<Client> {
    let variables: BTreeMap<_, _> =
        variables.filter(|(name, value)| name.starts_with("AWS_") && !value.is_empty()).collect();
    if bucket.is_empty() || !bucket.chars().all(|c| c.is_ascii_alphanumeric() || "-._".contains(c)) {
        return Err(Error::invalid("a bucket's name has only letters, digits, dots and dashes"));
    }
    check_credentials(&variables)?;
    let endpoint = ENDPOINTS.iter().find_map(|name| Some((name, variables.get(*name)?)));
    if let Some((name, _)) = endpoint.filter(|(_, url)| !url.starts_with("http://") && !url.starts_with("https://")) {
        return Err(Error::invalid(format!("{name} must start with http:// or https://")));
    }
    // Whoever names an http:// endpoint has chosen plain HTTP.
    let is_plain = endpoint.is_some_and(|(_, url)| url.starts_with("http://"));
    let options = ClientOptions::new().with_allow_http(is_plain).with_timeout_disabled().with_read_timeout(patience);
    let backoff = BackoffConfig { max_backoff: Duration::from_secs(2), ..BackoffConfig::default() };
    let retry = RetryConfig { backoff, max_retries: 5, retry_timeout: Duration::from_secs(15) };
    let mut builder = AmazonS3Builder::new().with_client_options(options).with_retry(retry);
    for (name, value) in &variables {
        if let Ok(key) = name.to_ascii_lowercase().parse() {
            builder = builder.with_config(key, value);
        }
    }
    let store = Arc::new(builder.with_bucket_name(bucket).build().map_err(Error::invalid)?);
    Ok(Client {
        server: endpoint.map_or("Amazon S3".into(), |(_, url)| url.clone()),
        secrets: SECRETS.iter().filter_map(|name| variables.get(*name).cloned()).collect(),
        ..Client::new(store.clone()).with_uploads(store).with_largest_copy(MAX_COPY_BYTES)
    })
}

/// With no credentials, the client would wait for an EC2 instance's metadata service wherever it runs.
fn check_credentials(variables: &BTreeMap<String, String>) -> Result<()> {
    let is = |name: &str, wanted: &str| variables.get(name).is_some_and(|value| value.eq_ignore_ascii_case(wanted));
    let cause = match [SECRETS[0], SECRETS[1]].map(|name| variables.contains_key(name)) {
        [true, true] => return Ok(()),
        [true, false] => "AWS_ACCESS_KEY_ID is set, but AWS_SECRET_ACCESS_KEY is not",
        [false, true] => "AWS_SECRET_ACCESS_KEY is set, but AWS_ACCESS_KEY_ID is not",
        _ if PROVIDERS.iter().any(|name| variables.contains_key(*name)) => return Ok(()),
        _ if is("AWS_SKIP_SIGNATURE", "true") || is("AWS_EC2_METADATA_DISABLED", "false") => return Ok(()),
        _ => {
            "there are no credentials: set AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY, or AWS_SKIP_SIGNATURE=true \
             for a public bucket, or AWS_EC2_METADATA_DISABLED=false for the role of this EC2 instance"
        }
    };
    Err(Error::new(ErrorKind::Io(io::ErrorKind::PermissionDenied), cause))
}
