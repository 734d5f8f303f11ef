//! Picking parts out of JSON, XML and URLs.

mod json;
mod json_scan;
mod url;
mod xpath;

use hivelet_serde::function::Functions;

pub(crate) fn register(functions: &mut Functions) {
    json::register(functions);
    url::register(functions);
    xpath::register(functions);
}
