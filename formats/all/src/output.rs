//! Where to write, and how.

use std::io::Write;
use std::path::{Path, PathBuf};

use hivelet_serde::{Control, Dialect, Error, ErrorKind, FileEncoder, Format, Properties, Registry, Result, Schema};
use hivelet_serde::{Sink, WriteOptions};

use crate::{Reader, Writer, Written};

/// A file, a folder or a stream to write, with the types that each format's own specification recommends.
///
/// A file or folder appears whole or not at all.
///
/// ```
/// # let folder = tempfile::tempdir()?;
/// # std::env::set_current_dir(&folder)?;
/// use hivelet_formats::{Input, Output};
///
/// let reader = Input::bytes("sales", "day,amount\n2024-05-01,3\n2024-05-02,4\n").open()?;
/// let written = reader.write_to(Output::path("sales").format("parquet").compression("zstd").partition_by(["day"]))?;
/// assert!(written.files[1].ends_with("sales/day=2024-05-02/part-00000.parquet"));
/// # Ok::<(), hivelet_formats::Error>(())
/// ```
#[must_use]
pub struct Output {
    target: Target,
    options: Options,
}

pub(crate) enum Target {
    Path(PathBuf),
    Stream(Sink),
    Memory,
}

#[derive(Clone, Default)]
pub(crate) struct Options {
    format: Option<String>,
    compression: Option<String>,
    properties: Properties,
    settings: Properties,
    registry: Option<Registry>,
    pub partition_by: Vec<String>,
    pub file_size: Option<u64>,
    pub overwrite: bool,
    pub threads: Option<usize>,
    pub control: Control,
    /// The files that the rows come from.
    pub inputs: Vec<PathBuf>,
}

impl Output {
    /// A file, on disk or at a URL, whose extensions, such as `.csv.gz`, name its format and codec. It is a folder of
    /// files if it ends in `/`, or with [`partition_by`](Self::partition_by) or [`file_size`](Self::file_size).
    pub fn path(path: impl AsRef<Path>) -> Self {
        Self { target: Target::Path(path.as_ref().to_owned()), options: Options::default() }
    }

    /// A file in memory, which [`Written::bytes`] will hold.
    pub fn memory(format: &str) -> Self {
        Self { target: Target::Memory, options: Options::default() }.format(format)
    }

    /// A stream, which gets the bytes as they are made.
    pub fn stream(stream: impl Write + Send + 'static, format: &str) -> Self {
        Self { target: Target::Stream(Box::new(stream)), options: Options::default() }.format(format)
    }

    /// Names the format, by an extension such as `csv` or as after `STORED AS`.
    pub fn format(mut self, name: &str) -> Self {
        self.options.format = Some(name.to_owned());
        self
    }

    /// Names the codec, or `none`.
    pub fn compression(mut self, codec: &str) -> Self {
        self.options.compression = Some(codec.to_owned());
        self
    }

    /// Sets a property of the table, such as `field.delim`.
    pub fn property(mut self, key: &str, value: &str) -> Self {
        self.options.properties.set(key, value);
        self
    }

    /// Puts these columns in the names of folders, as Hive does, and not in the files.
    pub fn partition_by(mut self, columns: impl IntoIterator<Item = impl Into<String>>) -> Self {
        self.options.partition_by = columns.into_iter().map(Into::into).collect();
        self
    }

    /// Starts another file whenever one has about this many bytes.
    pub fn file_size(mut self, bytes: u64) -> Self {
        self.options.file_size = Some(bytes);
        self
    }

    /// Replaces what is at the path, once all rows are written.
    pub fn overwrite(mut self, overwrite: bool) -> Self {
        self.options.overwrite = overwrite;
        self
    }

    /// Uses these formats, and not the reader's or the built-in [`registry`](crate::registry).
    pub fn registry(mut self, registry: Registry) -> Self {
        self.options.registry = Some(registry);
        self
    }

    /// Sets one of Hive's settings.
    pub fn setting(mut self, key: &str, value: &str) -> Self {
        self.options.settings.set(key, value);
        self
    }

    /// Uses this many threads, and not one for each core.
    pub fn threads(mut self, threads: usize) -> Self {
        self.options.threads = Some(threads.max(1));
        self
    }

    /// Lets another thread cancel the work.
    pub fn control(mut self, control: Control) -> Self {
        self.options.control = control;
        self
    }

    /// Starts writing rows of `schema`.
    pub fn create(self, schema: &Schema) -> Result<Writer> {
        Writer::new(self.target, &self.options, schema)
    }

    /// Fails if it is already clear that nothing can be written here, which saves reading the input first.
    pub fn check(&self) -> Result<()> {
        let registry = self.options.registry();
        self.options.format_for(&self.target, &registry)?;
        match &self.target {
            Target::Path(path) if !crate::staging::is_device(path) => {
                crate::staging::check(path, &self.options).map(drop)
            }
            _ => Ok(()),
        }
    }

    pub(crate) fn fill_from(mut self, reader: &Reader) -> Result<Written> {
        let (options, opened) = (&mut self.options, &*reader.0);
        options.registry.get_or_insert_with(|| opened.registry.clone());
        options.threads.get_or_insert_with(|| reader.threads());
        // Either control stops the work.
        let own = std::mem::replace(&mut options.control, opened.options.control.clone());
        options.settings = opened.options.settings.iter().chain(options.settings.iter()).collect();
        options.inputs = opened.listing.files().iter().filter_map(|(_, path)| path.clone()).collect();
        self.fill(reader.schema(), |writer| {
            reader.for_each(|block| own.check().and_then(|()| writer.write(block)))?;
            own.check()
        })
    }

    /// Has `write` give all rows to a writer, and finishes it. If a value needs another of the format's types, such as
    /// a finer timestamp, `write` is called again to give the same rows.
    pub fn fill(self, schema: &Schema, mut write: impl FnMut(&mut Writer) -> Result<()>) -> Result<Written> {
        let Self { mut target, mut options } = self;
        let registry = options.registry();
        let fallbacks = &options.format_for(&target, &registry)?.fallbacks;
        loop {
            let again = match &target {
                Target::Path(path) if !crate::staging::is_device(path) => Some(Target::Path(path.clone())),
                Target::Memory => Some(Target::Memory),
                _ => None,
            };
            let mut writer = Writer::new(target, &options, schema)?;
            let error = match write(&mut writer).and_then(|()| writer.finish()) {
                Err(error) if error.kind() == ErrorKind::Unrepresentable => error,
                outcome => return outcome,
            };
            let is_set = |key| options.properties.get(key).or(options.settings.get(key)).is_some();
            let cure = fallbacks.iter().find(|(key, _)| error.message().contains(key) && !is_set(key));
            let Some(((key, value), again)) = cure.zip(again) else { return Err(error) };
            options.properties.set(key, value);
            target = again;
        }
    }
}

impl Options {
    pub fn registry(&self) -> Registry {
        self.registry.clone().unwrap_or_else(crate::registry)
    }

    pub fn makes_folder(&self, path: &Path) -> bool {
        !self.partition_by.is_empty() || self.file_size.is_some() || path.to_string_lossy().ends_with('/')
    }

    fn format_for<'r>(&self, target: &Target, registry: &'r Registry) -> Result<&'r Format> {
        if let Some(name) = &self.format {
            return registry.file_format(name);
        }
        let name = target.name();
        registry.split_extension(&name).0.ok_or_else(|| {
            let known: Vec<_> = registry.formats().filter_map(|format| format.extensions.first().cloned()).collect();
            let cause =
                format!("the name does not say which format to write; give it, or --to, one of {}", known.join(", "));
            Error::invalid(cause).in_file(name)
        })
    }

    /// The encoder of files with these columns, and what the names of those in a folder end with.
    pub fn encoder(&self, target: &Target, columns: Schema) -> Result<(FileEncoder, String)> {
        let (registry, name) = (self.registry(), target.name());
        let (format, (_, named_codec, _)) = (self.format_for(target, &registry)?, registry.split_extension(&name));
        let mut table = registry.file_definition(format, columns)?;
        table.properties.extend(self.properties.iter());
        table.settings = self.settings.clone();
        let compression = self.compression.clone().or(named_codec.clone());
        let encoder = registry.resolve(&table)?.encoder(&WriteOptions { dialect: Dialect::Standard, compression })?;
        let suffix = encoder.suffix();
        let is_file = matches!(target, Target::Path(path) if !self.makes_folder(path));
        if is_file && named_codec.is_some() && (suffix.is_empty() || !name.ends_with(suffix)) {
            let cause = "the name ends in a codec's extension, but the file would not be a stream of that codec";
            return Err(Error::invalid(cause).in_file(name));
        } else if is_file && !name.ends_with(suffix) && !has_signature(&registry, suffix) {
            return Err(Error::invalid(format!("the name must end in {suffix}, or no reader could tell the codec"))
                .in_file(name));
        }
        let extension = format.extensions.first().map(|extension| format!(".{extension}")).unwrap_or_default();
        let ending = extension + suffix;
        Ok((encoder, ending))
    }
}

/// Whether the codec with this extension can be told by what it writes.
fn has_signature(registry: &Registry, extension: &str) -> bool {
    let (mut stream, codec) = (Vec::new(), registry.codecs().find(|(_, codec)| codec.extension() == extension));
    codec.is_some_and(|(_, codec)| codec.compress(b"\n", &mut stream).is_ok() && codec.recognizes(&stream))
}

impl Target {
    pub fn name(&self) -> String {
        match self {
            Self::Path(path) => path.display().to_string().trim_end_matches('/').to_owned(),
            Self::Stream(_) | Self::Memory => "the output".to_owned(),
        }
    }
}
