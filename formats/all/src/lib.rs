//! Read, write and convert Hive's file formats.

use hivelet_serde::Registry;

/// A registry with every built-in format and codec.
pub fn registry() -> Registry {
    let mut registry = Registry::new();
    hivelet_codecs::register(&mut registry);
    hivelet_text::register(&mut registry);
    hivelet_json::register(&mut registry);
    hivelet_xml::register(&mut registry);
    hivelet_hadoop::register(&mut registry);
    hivelet_orc::register(&mut registry);
    hivelet_avro::register(&mut registry);
    hivelet_parquet::register(&mut registry);
    registry
}
