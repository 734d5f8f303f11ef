//! What a name after `STORED AS` stands for.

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
}

impl Format {
    /// `STORED AS name`: records of `serde` in text files.
    pub fn new(name: &str, serde: &str) -> Self {
        let (name, serde) = (name.to_uppercase(), serde.to_owned());
        Self { name, aliases: Vec::new(), serde, container: None, extensions: Vec::new(), about: String::new() }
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

    /// Sets the line for `SHOW FORMATS`.
    pub fn about(self, about: &str) -> Self {
        Self { about: about.to_owned(), ..self }
    }
}
