//! Look-ups for files that belong to no table.

use std::sync::Arc;

use super::{Format, Registry};
use crate::infer::Inference;
use crate::{Result, Schema, TableDef};

impl Registry {
    /// The format that has `name` as an extension or as a name.
    pub fn file_format(&self, name: &str) -> Result<&Format> {
        self.format_of_extension(name).map_or_else(|| self.format(name), Ok)
    }

    fn format_of_extension(&self, extension: &str) -> Option<&Format> {
        let has_it = |format: &&Format| format.extensions.iter().any(|known| known.eq_ignore_ascii_case(extension));
        self.formats().filter(has_it).last()
    }

    /// The format and the codec that the end of a file's name asks for, and the name without the codec's extension.
    pub fn split_extension<'n>(&self, name: &'n str) -> (Option<&Format>, Option<String>, &'n str) {
        let stripped = self.codecs().find_map(|(codec, found)| Some((codec, name.strip_suffix(found.extension())?)));
        let rest = stripped.map_or(name, |(_, rest)| rest);
        let format = rest.rsplit_once('.').and_then(|(_, extension)| self.format_of_extension(extension));
        (format, stripped.map(|(codec, _)| self.short_codec_name(codec)), rest)
    }

    /// The definition of a file of `format` that stands alone.
    pub fn file_definition(&self, format: &Format, schema: Schema) -> Result<TableDef> {
        Ok(TableDef { properties: format.file_properties.clone(), ..self.stored_as(&format.name, schema)? })
    }

    /// The format that stands for both the SerDe and the container of `table`, if there is one.
    pub fn format_of(&self, table: &TableDef) -> Option<&Format> {
        let names =
            |table: &TableDef| Some((self.serde(&table.serde).ok()?.0, self.input_format(&table.input_format).ok()?.0));
        self.formats().find(|format| {
            self.stored_as(&format.name, Schema::default()).is_ok_and(|stored| names(&stored) == names(table))
        })
    }

    /// The name of that format, or else of the container.
    pub fn format_name<'a>(&'a self, table: &'a TableDef) -> &'a str {
        self.format_of(table).map_or_else(|| self.container_name(&table.input_format), |format| &format.name)
    }

    pub(crate) fn short_codec_name(&self, name: &str) -> String {
        self.0.codecs.short_name(name).filter(|_| name.contains('.')).unwrap_or(name).to_lowercase()
    }

    pub(crate) fn inference(&self, serde: &str) -> Option<&Arc<dyn Inference>> {
        self.0.inferences.get(serde).map(|(_, inference)| inference)
    }
}
