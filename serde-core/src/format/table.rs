//! A table's storage: as declared, and as resolved through a registry.

use std::fmt;
use std::sync::Arc;

use crate::{Codec, Error, FileEncoder, InputFormat, OpenFile, OutputFormat, Properties, Registry, Result};
use crate::{Schema, SerDe, SerDeSetup, WriteOptions};

/// How a table's rows are stored, as its DDL says. Partition columns are no part of it.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct TableDef {
    /// The columns.
    pub schema: Schema,
    /// For each column, or for none, the names that it had before, newest first. Older files may use them.
    pub former_names: Vec<Vec<String>>,
    /// The SerDe's name.
    pub serde: String,
    /// The input format's name.
    pub input_format: String,
    /// The output format's name.
    pub output_format: String,
    /// SERDEPROPERTIES and TBLPROPERTIES together.
    pub properties: Properties,
    /// The session's settings.
    pub settings: Properties,
}

impl TableDef {
    /// The same with a property set.
    pub fn with(mut self, key: impl Into<String>, value: impl Into<String>) -> Self {
        self.properties.set(key, value);
        self
    }

    /// A value that may be given as a property of the table or, failing that, as a setting.
    pub fn option(&self, key: &str) -> Option<&str> {
        self.properties.get(key).or_else(|| self.settings.get(key))
    }

    /// An [`option`](Self::option) as a Java boolean.
    pub fn flag(&self, key: &str) -> Option<bool> {
        self.properties.flag(key).or_else(|| self.settings.flag(key))
    }
}

/// A [`TableDef`] that has been checked, with the code that reads and writes it. Cheap to clone.
#[derive(Clone)]
pub struct Table(Arc<Resolved>);

type Container = (Arc<dyn InputFormat>, Arc<dyn OutputFormat>);

struct Resolved {
    definition: TableDef,
    serde: Option<Box<dyn SerDe>>,
    /// Absent in the copy of a table that the other side of a plugin's boundary gets.
    container: Option<Container>,
    registry: Registry,
    /// The table that this one was made of, if the registry did not resolve it.
    base: Option<Table>,
}

impl Registry {
    /// Looks up a table's SerDe and container, and checks that they go together and accept its columns and properties.
    pub fn resolve(&self, definition: &TableDef) -> Result<Table> {
        let (serde, factory) = self.serde(&definition.serde)?;
        let (input_format, input) = self.input_format(&definition.input_format)?;
        let (output_format, output) = self.output_format(&definition.output_format)?;
        let own = input.own_serdes();
        let paired = if own.is_empty() { factory.is_some() } else { own.contains(&serde) };
        if !paired {
            let container = self.container_name(input_format);
            return Err(Error::invalid(match own {
                [] => format!("the SerDe {serde} reads only its own kind of file, not {container}; change STORED AS"),
                _ => format!("{container} files need the SerDe {}, not {serde}", own.join(" or ")),
            }));
        }
        let (serde, input_format, output_format) = (serde.into(), input_format.into(), output_format.into());
        let mut definition = TableDef { serde, input_format, output_format, ..definition.clone() };
        input.prepare_with(&mut definition, self)?;
        let TableDef { schema, properties, settings, .. } = &definition;
        let setup = SerDeSetup { schema, properties, settings, line_separated: output.separates_by_lines() };
        let serde = factory.filter(|_| own.is_empty()).map(|make| make(setup)).transpose()?;
        if let Some(schema) = serde.as_ref().and_then(|serde| serde.schema()) {
            definition.schema = schema;
        }
        Ok(Table(Arc::new(Resolved {
            definition,
            serde,
            container: Some((input.clone(), output.clone())),
            registry: self.clone(),
            base: None,
        })))
    }
}

impl Table {
    /// The definition, with each name as it was registered and the columns as the SerDe sees them.
    pub fn definition(&self) -> &TableDef {
        &self.0.definition
    }

    /// The columns.
    pub fn schema(&self) -> &Schema {
        &self.0.definition.schema
    }

    /// SERDEPROPERTIES and TBLPROPERTIES together.
    pub fn properties(&self) -> &Properties {
        &self.0.definition.properties
    }

    /// The registry that resolved this table, where containers find their codecs.
    pub fn registry(&self) -> &Registry {
        &self.0.registry
    }

    /// A SerDe for one thread. Fails where the container decodes rows itself.
    pub fn serde(&self) -> Result<Box<dyn SerDe>> {
        let TableDef { serde, output_format, .. } = self.definition();
        let unpaired = || Error::invalid(format!("the SerDe {serde} does not make records for {output_format}"));
        self.0.serde.clone().ok_or_else(unpaired)
    }

    pub(crate) fn without_container(definition: TableDef, serde: Option<Box<dyn SerDe>>, registry: Registry) -> Self {
        Self(Arc::new(Resolved { definition, serde, container: None, registry, base: None }))
    }

    /// This table's container with other columns, and another SerDe or a reader that stands before its own.
    pub(crate) fn altered(
        &self,
        schema: Schema,
        serde: Option<Box<dyn SerDe>>,
        input: Option<Arc<dyn InputFormat>>,
    ) -> Self {
        let container = self.0.container.clone().map(|(own, output)| (input.unwrap_or(own), output));
        let definition = TableDef { schema, ..self.definition().clone() };
        let (registry, base) = (self.registry().clone(), Some(self.clone()));
        Self(Arc::new(Resolved { definition, serde, container, registry, base }))
    }

    /// The table that this one [rearranges](Self::rearranged) or reads a [part](Self::part) of, if it does.
    pub fn base(&self) -> Option<&Self> {
        self.0.base.as_ref()
    }

    fn container(&self) -> Result<&Container> {
        self.0
            .container
            .as_ref()
            .ok_or_else(|| Error::unsupported("a plugin cannot open the files of the table that it serves"))
    }

    pub(crate) fn input(&self) -> Result<&dyn InputFormat> {
        Ok(&*self.container()?.0)
    }

    /// Whether its files [name their columns](InputFormat::names_columns).
    pub fn names_columns(&self) -> bool {
        self.input().is_ok_and(InputFormat::names_columns)
    }

    /// The encoder of this table's files, for a [`Writer`](crate::Writer).
    pub fn encoder(&self, options: &WriteOptions) -> Result<FileEncoder> {
        self.container()?.1.encoder(self, options)
    }

    /// The name of the codec that `options` or Hive's `hive.exec.compress.output` settings ask for, and the codec.
    pub fn output_codec(&self, options: &WriteOptions) -> Result<Option<(&str, &Arc<dyn Codec>)>> {
        let settings = &self.definition().settings;
        let configured = || {
            let keys = ["mapreduce.output.fileoutputformat.compress.codec", "mapred.output.compression.codec"];
            let name = keys.into_iter().find_map(|key| settings.get(key)).unwrap_or("deflate");
            settings.flag("hive.exec.compress.output")?.then_some(name)
        };
        let name = options.compression.as_deref().or_else(configured).filter(|name| !name.eq_ignore_ascii_case("none"));
        name.map(|name| self.registry().codec(name)).transpose()
    }

    /// Fails if `file` is in another format than this table's.
    pub fn check_format(&self, file: &OpenFile) -> Result<()> {
        let declared = if file.size() == 0 { Some(true) } else { self.input()?.recognizes(file) };
        if declared == Some(true) {
            return Ok(());
        }
        let registry = self.registry();
        let found = match registry.recognize(file) {
            Some((input_format, _)) => format!("is {}", registry.container_name(input_format)),
            None if declared.is_none() => return Ok(()),
            None if file.head().iter().all(|&byte| byte != 0) && file.head().contains(&b'\n') => {
                "looks like text".into()
            }
            None => "is cut short, damaged or of an unknown format".into(),
        };
        let declared = registry.container_name(&self.definition().input_format);
        Err(Error::malformed(format!("the declared format is {declared}, but the file {found}")).in_file(file.name()))
    }
}

impl fmt::Debug for Table {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.definition().fmt(f)
    }
}
