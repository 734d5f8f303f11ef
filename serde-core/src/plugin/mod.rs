//! Formats and functions in a shared library that is loaded at run time.
//!
//! A plugin has its own copy of this crate, perhaps from another compiler, so the two sides share nothing but the C
//! interface in `abi`: functions that take and give messages. On it, each trait has a *port*, a struct of such
//! functions. One side makes a port from its object, and the other uses the port as that object. Both sides run the same
//! code, so a plugin's container can use the host's SerDes and codecs. Rows cross in whole blocks, with no copy.

mod abi;
mod codec;
mod container;
mod function;
mod inference;
mod reading;
mod serde;
mod wire;

use std::path::Path;

use abi::Func;
#[doc(hidden)]
pub use abi::RawFunc;
use codec::CodecPort;
use container::{InputPort, OutputPort};
use function::FunctionPort;
use inference::InferencePort;
use serde::{SerDePort, SerDeProxy};
use wire::wire_struct;

use crate::{Error, Format, Registry, Result, SerDeSetup, TableDef};

/// The version of the interface between hivelet and its plugins. It rises with any change to a port or a message.
pub const INTERFACE_VERSION: u32 = 2;

/// Makes this crate a plugin that adds what `register`, a `fn(&mut Registry)`, adds.
///
/// The crate needs `crate-type = ["cdylib"]`, or `["cdylib", "rlib"]` to be linked in too. A program can link in only
/// one crate that uses this macro.
#[macro_export]
macro_rules! export_plugin {
    ($register:expr) => {
        const _: () = {
            #[cfg(panic = "abort")]
            compile_error!("a plugin must unwind, so that a panic in it is an error and not the end of the process");

            #[unsafe(no_mangle)]
            extern "C" fn hivelet_plugin_version() -> u32 {
                $crate::plugin::INTERFACE_VERSION
            }

            #[unsafe(no_mangle)]
            extern "C" fn hivelet_plugin() -> $crate::plugin::RawFunc {
                $crate::plugin::entry($register)
            }
        };
    };
}

#[doc(hidden)]
pub fn entry(register: fn(&mut Registry)) -> RawFunc {
    Func::new(move |(), _| {
        let mut registry = Registry::new();
        register(&mut registry);
        Ok(RegistryPort::export(&registry))
    })
    .into_raw()
}

impl Registry {
    /// Adds what the plugin at `path` holds. The plugin is code that runs with the user's rights, and stays loaded.
    pub fn load_plugin(&mut self, path: impl AsRef<Path>) -> Result<()> {
        let path = path.as_ref();
        // An absolute path keeps the loader from searching elsewhere for the name.
        let entry = path.canonicalize().map_err(Error::from).and_then(|path| abi::open(&path));
        entry.and_then(|entry| self.add_plugin(entry)).map_err(|error| error.in_file(path.display()))
    }

    /// Adds what `register` adds, behind the plugin interface but with no shared library, to test it as a plugin.
    pub fn add_as_plugin(&mut self, register: fn(&mut Registry)) -> Result<()> {
        self.add_plugin(entry(register))
    }

    fn add_plugin(&mut self, entry: RawFunc) -> Result<()> {
        Func::<(), RegistryPort>::from_raw(entry).call(())?.add_to(self);
        Ok(())
    }
}

/// Things under their names.
type Entries<T> = Vec<(Vec<String>, T)>;

fn names_of(names: &[String]) -> Vec<&str> {
    names.iter().map(String::as_str).collect()
}

wire_struct! {
    struct RegistryPort {
        formats: Vec<Format>,
        /// Each makes a SerDe for a table, and a container that does or does not separate records by lines.
        serdes: Entries<Option<Func<(TableDef, bool), SerDePort>>>,
        inputs: Entries<InputPort>,
        outputs: Entries<OutputPort>,
        codecs: Entries<CodecPort>,
        inferences: Entries<InferencePort>,
        functions: Vec<FunctionPort>,
    }
}

impl RegistryPort {
    fn export(registry: &Registry) -> Self {
        let entries = registry.entries();
        let serdes = entries.serdes.map(|factory| {
            let make = factory.clone()?;
            Some(Func::new(move |(table, line_separated): (TableDef, bool), _| {
                let TableDef { schema, properties, settings, .. } = &table;
                Ok(SerDePort::export(make(SerDeSetup { schema, properties, settings, line_separated })?))
            }))
        });
        Self {
            formats: registry.formats().cloned().collect(),
            serdes,
            inputs: entries.inputs.map(|input| InputPort::export(input, registry)),
            outputs: entries.outputs.map(OutputPort::export),
            codecs: entries.codecs.map(CodecPort::export),
            inferences: entries.inferences.map(InferencePort::export),
            functions: registry.functions().iter().map(FunctionPort::export).collect(),
        }
    }

    fn add_to(self, registry: &mut Registry) {
        self.formats.into_iter().for_each(|format| registry.add_format(format));
        for (names, make) in self.serdes {
            let Some(make) = make else {
                registry.add_container_serde(&names_of(&names));
                continue;
            };
            registry.add_serde(&names_of(&names), move |setup| {
                let (schema, properties, settings) =
                    (setup.schema.clone(), setup.properties.clone(), setup.settings.clone());
                let table = TableDef { schema, properties, settings, ..TableDef::default() };
                Ok(SerDeProxy::new(make.call((table, setup.line_separated))?, setup.schema))
            });
        }
        self.inputs.into_iter().for_each(|(names, input)| registry.add_input_format(&names_of(&names), input));
        self.outputs.into_iter().for_each(|(names, output)| registry.add_output_format(&names_of(&names), output));
        self.codecs.into_iter().for_each(|(names, codec)| registry.add_codec(&names_of(&names), codec));
        self.inferences.into_iter().for_each(|(names, port)| registry.add_inference(&names_of(&names), port));
        self.functions.into_iter().for_each(|function| function.add_to(registry.functions_mut()));
    }
}
