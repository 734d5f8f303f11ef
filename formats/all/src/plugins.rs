//! The plugins that the user has installed.

use std::env::consts::DLL_EXTENSION;
use std::io;
use std::path::PathBuf;

use hivelet_serde::{Error, Result};

/// The libraries in `hivelet/plugins` under the user's configuration folder, for [`Registry::load_plugin`](crate::Registry::load_plugin).
pub fn installed_plugins() -> Result<Vec<PathBuf>> {
    // A relative folder would make the working folder a source of code.
    let configuration = std::env::var_os("XDG_CONFIG_HOME").map(PathBuf::from).filter(|folder| folder.is_absolute());
    let configuration =
        configuration.or_else(|| Some(std::env::home_dir()?.join(".config"))).filter(|folder| folder.is_absolute());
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
