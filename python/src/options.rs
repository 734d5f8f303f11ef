//! What Python passes as paths and text.

use std::path::PathBuf;

use hivelet_serde::{Error, Registry, Result, Schema, parse_size};

/// `known`, or else the built-in formats and the installed plugins, with `plugins` added.
pub fn registry_with(known: Option<Registry>, plugins: &[PathBuf]) -> Result<Registry> {
    let installed = if known.is_some() { Vec::new() } else { hivelet_formats::installed_plugins()? };
    let mut registry = known.unwrap_or_else(hivelet_formats::registry);
    installed.iter().chain(plugins).try_for_each(|plugin| registry.load_plugin(plugin)).map(|()| registry)
}

pub fn columns(text: Option<&str>) -> Result<Option<Schema>> {
    text.map(str::parse).transpose().map_err(|error: Error| error.context("in the schema"))
}

pub fn size_of(text: &str) -> Result<u64> {
    let size = parse_size(text).filter(|&size| size > 0);
    size.map(|size| size as u64).ok_or_else(|| Error::invalid(format!("'{text}' is not a size, such as 128MB")))
}

pub fn to_json(value: &impl serde::Serialize) -> Result<String> {
    serde_json::to_string(value).map_err(Error::invalid)
}

pub fn from_json<T: serde::de::DeserializeOwned>(text: &str) -> Result<T> {
    serde_json::from_str(text).map_err(|error| Error::invalid(error).context("another version of hivelet planned this"))
}
