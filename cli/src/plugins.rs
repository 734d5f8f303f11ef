//! The plugins that the user has asked for: in the configuration folder, and by flag.

use std::env::consts::DLL_EXTENSION;
use std::io;
use std::path::PathBuf;

use hivelet_serde::{Error, Registry, Result};

pub fn load(named: &[PathBuf], registry: &mut Registry) -> Result<()> {
    installed()?.iter().chain(named).try_for_each(|plugin| registry.load_plugin(plugin))
}

fn installed() -> Result<Vec<PathBuf>> {
    // A relative folder would make the working folder a source of code.
    let configuration = std::env::var_os("XDG_CONFIG_HOME").map(PathBuf::from).filter(|folder| folder.is_absolute());
    let configuration =
        configuration.or_else(|| Some(dirs::home_dir()?.join(".config"))).filter(|folder| folder.is_absolute());
    let Some(folder) = configuration.map(|folder| folder.join("hivelet/plugins")) else { return Ok(Vec::new()) };
    match folder.read_dir().and_then(|entries| entries.map(|entry| Ok(entry?.path())).collect::<io::Result<Vec<_>>>()) {
        Ok(mut plugins) => {
            plugins.retain(|path| path.extension() == Some(DLL_EXTENSION.as_ref()));
            plugins.sort();
            Ok(plugins)
        }
        Err(_) if !folder.exists() => Ok(Vec::new()),
        Err(error) => Err(Error::from(error).in_file(folder.display())),
    }
}
