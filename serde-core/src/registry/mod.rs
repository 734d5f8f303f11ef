//! The registry: where names in DDL find their code.

mod files;
mod format;
mod named;
mod stores;

use std::sync::Arc;

pub use format::Format;
use named::Named;

use crate::function::Functions;
use crate::infer::Inference;
use crate::{
    Codec, Description, Error, InputFormat, OpenFile, OutputFormat, Result, Schema, SerDe, SerDeSetup, Store, TableDef,
};

type SerDeFactory = Arc<dyn Fn(SerDeSetup<'_>) -> Result<Box<dyn SerDe>> + Send + Sync>;

/// SerDes, containers, codecs, stores and functions, by name in any letter case. An ordinary value, cheap to clone.
///
/// Each is added under a list of names. The first is the one that is stored and shown, so for anything that Hive has
/// too it is Hive's class name.
#[derive(Clone, Default)]
pub struct Registry(Arc<Entries>);

#[derive(Clone, Default)]
pub(crate) struct Entries {
    formats: Named<Format>,
    pub serdes: Named<Option<SerDeFactory>>,
    pub inputs: Named<Arc<dyn InputFormat>>,
    pub outputs: Named<Arc<dyn OutputFormat>>,
    pub codecs: Named<Arc<dyn Codec>>,
    pub inferences: Named<Arc<dyn Inference>>,
    stores: Named<Arc<dyn Store>>,
    functions: Functions,
    default_format: String,
}

impl Registry {
    /// An empty registry.
    pub fn new() -> Self {
        Self::default()
    }

    pub(crate) fn entries(&self) -> &Entries {
        &self.0
    }

    fn entries_mut(&mut self) -> &mut Entries {
        Arc::make_mut(&mut self.0)
    }

    /// Adds a SerDe, for `ROW FORMAT SERDE`. `make` runs at CREATE TABLE too, so it should check the properties.
    pub fn add_serde<S: SerDe + 'static>(
        &mut self,
        names: &[&str],
        make: impl Fn(SerDeSetup<'_>) -> Result<S> + Send + Sync + 'static,
    ) {
        self.entries_mut().serdes.add(names, Some(Arc::new(move |setup| Ok(Box::new(make(setup)?)))));
    }

    /// Adds the name of a SerDe that is one of a container's [`own_serdes`](InputFormat::own_serdes).
    pub fn add_container_serde(&mut self, names: &[&str]) {
        self.entries_mut().serdes.add(names, None);
    }

    /// Adds the reading half of a container, for `INPUTFORMAT`.
    pub fn add_input_format(&mut self, names: &[&str], input: impl InputFormat + 'static) {
        self.entries_mut().inputs.add(names, Arc::new(input));
    }

    /// Adds the writing half of a container, for `OUTPUTFORMAT`.
    pub fn add_output_format(&mut self, names: &[&str], output: impl OutputFormat + 'static) {
        self.entries_mut().outputs.add(names, Arc::new(output));
    }

    /// Adds a codec.
    pub fn add_codec(&mut self, names: &[&str], codec: impl Codec + 'static) {
        self.entries_mut().codecs.add(names, Arc::new(codec));
    }

    /// Lets files be read with no DDL by the SerDes of these names, spelt as their formats spell them. The first is
    /// the SerDe of a file for which `inference` names none. The last that was added is asked first.
    pub fn add_inference(&mut self, serdes: &[&str], inference: impl Inference + 'static) {
        self.entries_mut().inferences.add(serdes, Arc::new(inference));
    }

    /// Adds a name for `STORED AS`.
    pub fn add_format(&mut self, format: Format) {
        let names: Vec<_> = [&format.name].into_iter().chain(&format.aliases).map(String::as_str).collect();
        self.entries_mut().formats.add(&names, format.clone());
    }

    /// Makes `name` the format of a table that declares none.
    pub fn set_default_format(&mut self, name: &str) {
        self.entries_mut().default_format = name.to_owned();
    }

    /// The functions that queries can call.
    pub fn functions(&self) -> &Functions {
        &self.0.functions
    }

    /// The functions, to add to.
    pub fn functions_mut(&mut self) -> &mut Functions {
        &mut self.entries_mut().functions
    }

    /// The names for `STORED AS`, in the order they were added.
    pub fn formats(&self) -> impl Iterator<Item = &Format> {
        self.0.formats.iter().map(|(_, format)| format)
    }

    /// What `STORED AS name` stands for.
    pub fn format(&self, name: &str) -> Result<&Format> {
        Ok(self.0.formats.find("format", name)?.1)
    }

    /// The format of a table that declares none. Its SerDe is that of `ROW FORMAT DELIMITED`.
    pub fn default_format(&self) -> Result<&Format> {
        let found = self.0.formats.get(&self.0.default_format).map(|(_, format)| format);
        found.ok_or_else(|| Error::invalid("no default format is registered"))
    }

    /// The name that [`set_default_format`](Self::set_default_format) was given.
    pub fn default_format_name(&self) -> &str {
        &self.0.default_format
    }

    /// Fails unless each of these names is registered. They need not go together.
    pub fn check_names(&self, serde: &str, input_format: &str, output_format: &str) -> Result<()> {
        self.serde(serde).and(self.input_format(input_format)).and(self.output_format(output_format)).map(drop)
    }

    /// The definition of a table with these columns, `STORED AS format`.
    pub fn stored_as(&self, format: &str, schema: Schema) -> Result<TableDef> {
        let format = self.format(format)?;
        let container = if format.container.is_some() { format } else { self.default_format()? }.container.clone();
        let (input_format, output_format) = container.unwrap_or_default();
        Ok(TableDef { schema, serde: format.serde.clone(), input_format, output_format, ..TableDef::default() })
    }

    /// The codec of this name, with its first name.
    pub fn codec(&self, name: &str) -> Result<(&str, &Arc<dyn Codec>)> {
        self.0.codecs.find("codec", name)
    }

    /// All codecs, each with its first name.
    pub fn codecs(&self) -> impl Iterator<Item = (&str, &Arc<dyn Codec>)> {
        self.0.codecs.iter()
    }

    /// The codec of a compressed file, by its first bytes or else by its extension, with its first name.
    pub fn codec_of(&self, file: &OpenFile) -> Option<(&str, &Arc<dyn Codec>)> {
        let by_bytes = self.codecs().find(|(_, codec)| codec.recognizes(file.head()));
        by_bytes.or_else(|| self.codecs().find(|(_, codec)| file.name().ends_with(codec.extension())))
    }

    /// What `file` says of itself, if it is in a format that does.
    pub fn describe(&self, file: &OpenFile) -> Result<Option<Description>> {
        let Some((_, input)) = self.recognize(file) else { return Ok(None) };
        crate::guard::decoding(|| input.describe(file, self)).map_err(|error| error.in_file(file.name()))
    }

    pub(crate) fn recognize(&self, file: &OpenFile) -> Option<(&str, &Arc<dyn InputFormat>)> {
        self.0.inputs.iter().find(|(_, input)| input.recognizes(file) == Some(true))
    }

    /// The name after `STORED AS` that users know an input format by, or else its own.
    pub fn container_name<'a>(&'a self, input_format: &'a str) -> &'a str {
        let first_name = |name| self.0.inputs.get(name).map(|(first, _)| first);
        let uses_it = |format: &&'a Format| {
            format.container.as_ref().is_some_and(|(input, _)| first_name(input) == first_name(input_format))
        };
        self.formats().find(uses_it).map_or(input_format, |format| &format.name)
    }

    pub(crate) fn serde(&self, name: &str) -> Result<(&str, Option<&SerDeFactory>)> {
        self.0.serdes.find("SerDe", name).map(|(name, factory)| (name, factory.as_ref()))
    }

    pub(crate) fn input_format(&self, name: &str) -> Result<(&str, &Arc<dyn InputFormat>)> {
        self.0.inputs.find("input format", name)
    }

    pub(crate) fn output_format(&self, name: &str) -> Result<(&str, &Arc<dyn OutputFormat>)> {
        self.0.outputs.find("output format", name)
    }
}
