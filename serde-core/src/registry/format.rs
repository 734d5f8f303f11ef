//! What a name after `STORED AS` stands for.

use crate::Properties;

/// A SerDe and a container under one name.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Format {
    /// The name after `STORED AS`, in capitals.
    pub name: String,
    /// Its other names.
    pub aliases: Vec<String>,
    /// The SerDe's name.
    pub serde: String,
    /// The names of the input and output format. `None` stands for those of the default format.
    pub container: Option<(String, String)>,
    /// The extensions, with no dot, that ask for this format in an output file's name.
    pub extensions: Vec<String>,
    /// One line for `SHOW FORMATS`.
    pub about: String,
    /// The properties of a file that stands alone, outside any table, such as a line of column names.
    pub file_properties: Properties,
    /// Properties that such a file is written with again, in turn, if a value fails with an error that names the key.
    pub fallbacks: Vec<(String, String)>,
}

impl Format {
    /// `STORED AS name`: records of `serde` in text files.
    pub fn new(name: &str, serde: &str) -> Self {
        let (name, serde) = (name.to_uppercase(), serde.to_owned());
        let (aliases, container, extensions, about, file_properties, fallbacks) = Default::default();
        Self { name, aliases, serde, container, extensions, about, file_properties, fallbacks }
    }

    /// Uses another container than text files.
    pub fn container(self, input_format: &str, output_format: &str) -> Self {
        Self { container: Some((input_format.to_owned(), output_format.to_owned())), ..self }
    }

    /// Adds another name.
    pub fn alias(mut self, name: &str) -> Self {
        self.aliases.push(name.to_uppercase());
        self
    }

    /// Adds an extension, with no dot.
    pub fn extension(mut self, extension: &str) -> Self {
        self.extensions.push(extension.to_owned());
        self
    }

    /// Adds one of the [`file_properties`](Self::file_properties).
    pub fn file_property(mut self, key: &str, value: &str) -> Self {
        self.file_properties.set(key, value);
        self
    }

    /// Adds one of the [`fallbacks`](Self::fallbacks).
    pub fn fallback(mut self, key: &str, value: &str) -> Self {
        self.fallbacks.push((key.to_owned(), value.to_owned()));
        self
    }

    /// Sets the line for `SHOW FORMATS`.
    pub fn about(self, about: &str) -> Self {
        Self { about: about.to_owned(), ..self }
    }
}
