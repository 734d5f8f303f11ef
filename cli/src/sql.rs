//! Running HiveQL: from a flag, a file, standard input or the prompt.

use std::io::{self, IsTerminal};
use std::path::PathBuf;

use hivelet_engine::Session;
use hivelet_serde::{Error, Registry, Result};

use crate::arguments::Arguments;
use crate::console::Console;
use crate::print::Style;

const WAREHOUSE_SETTING: &str = "hive.metastore.warehouse.dir";

pub fn run(arguments: &Arguments, registry: Registry) -> Result<()> {
    let style = Style::choose(arguments.to.as_deref(), &registry)?;
    let mut session = session(arguments, registry)?;
    let mut console = Console::new(style, arguments.silent, session.control());
    if let Some(database) = &arguments.database {
        session.use_database(database)?;
    }
    for file in &arguments.init {
        console.watch(|console| session.run_file(file, console))?;
    }
    match (&arguments.sql, &arguments.file) {
        (Some(sql), _) => console.watch(|console| session.run(sql, console)),
        (_, Some(file)) => console.watch(|console| session.run_file(file, console)),
        _ if io::stdin().is_terminal() => crate::prompt::run(&mut session, &mut console),
        _ => {
            let script =
                io::read_to_string(io::stdin()).map_err(|error| Error::from(error).in_file("standard input"))?;
            console.watch(|console| session.run(&script, console))
        }
    }
}

pub fn session(arguments: &Arguments, registry: Registry) -> Result<Session> {
    let mut session = Session::new(registry, warehouse(arguments)?)?;
    for (key, value) in arguments.hiveconf.iter().filter(|(key, _)| key != WAREHOUSE_SETTING) {
        session.set(key, value)?;
    }
    set_variables(&mut session, arguments)?;
    Ok(session)
}

pub fn set_variables(session: &mut Session, arguments: &Arguments) -> Result<()> {
    arguments.hivevar.iter().try_for_each(|(key, value)| session.set(&format!("hivevar:{key}"), value))
}

fn warehouse(arguments: &Arguments) -> Result<PathBuf> {
    let setting = arguments.hiveconf.iter().rfind(|(key, _)| key == WAREHOUSE_SETTING);
    (arguments.warehouse.clone())
        .or_else(|| setting.map(|(_, folder)| folder.into()))
        .or_else(|| std::env::var_os("HIVELET_WAREHOUSE").filter(|folder| !folder.is_empty()).map(PathBuf::from))
        .or_else(|| Some(data_folder()?.join("warehouse")))
        .ok_or_else(|| Error::invalid("there is no home folder to keep a warehouse in; give one with --warehouse"))
}

/// Where hivelet keeps what belongs to this user.
pub fn data_folder() -> Option<PathBuf> {
    Some(dirs::data_dir()?.join("hivelet"))
}
