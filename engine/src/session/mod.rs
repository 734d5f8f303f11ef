//! A session: a warehouse, a registry, settings and a current database.

mod declared;
mod files;
pub(crate) mod formats;
mod old_partitions;
mod output;
mod query;
pub(crate) mod settings;
pub(crate) mod tables;

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::{Mutex, PoisonError};
use std::time::Instant;

use hivelet_parser::ast::Resource;
use hivelet_parser::{Source, parse_statement, split_script};
use hivelet_serde::parallel::on_deep_stack;
pub use hivelet_serde::{Control, Progress};
use hivelet_serde::{Dataset, Error, ErrorKind, Registry, Result};
pub use output::{Output, Rows, Summary};
pub use query::Query;
use settings::Settings;

use crate::TrashEntry;
use crate::catalog::{DEFAULT_DATABASE, Properties};
use crate::planner::Macro;
use crate::statements::Run;
use crate::warehouse::Warehouse;

/// The setting that shows the warehouse's folder.
pub(crate) const WAREHOUSE_DIR: &str = "hive.metastore.warehouse.dir";

/// The most scripts that may be running inside one another.
const MAX_SCRIPT_DEPTH: usize = 32;

/// Runs HiveQL against one warehouse folder, which other sessions and processes may share.
pub struct Session {
    pub(crate) registry: Registry,
    pub(crate) warehouse: Warehouse,
    pub(crate) settings: Settings,
    pub(crate) database: String,
    pub(crate) control: Control,
    /// What `ADD` has added.
    pub(crate) resources: Vec<(Resource, String)>,
    /// The names of `CREATE TEMPORARY FUNCTION`, with the functions that they stand for.
    pub(crate) function_names: Properties,
    pub(crate) macros: BTreeMap<String, Macro>,
    /// What was guessed about the files that the running statement opens with no DDL.
    pub(crate) notes: Mutex<Vec<String>>,
    /// The files that stand for these names in `FROM 'name'`.
    pub(crate) attached: BTreeMap<String, Dataset>,
    pub(crate) quit: bool,
    script_depth: usize,
}

impl Session {
    /// A session over the formats and functions of `registry`. Nothing is made in `warehouse` until the first write.
    ///
    /// Hive's functions are built in. One of the same name in `registry` hides Hive's.
    pub fn new(mut registry: Registry, warehouse: impl AsRef<Path>) -> Result<Self> {
        let functions = registry.functions_mut();
        let own = std::mem::take(functions);
        hivelet_functions::register(functions);
        own.iter().for_each(|function| _ = functions.add(function.clone()));
        let control = Control::default();
        let warehouse = Warehouse::new(warehouse.as_ref(), registry.clone(), control.clone())?;
        let text = |path: Option<&Path>| path.map(|path| path.display().to_string()).unwrap_or_default();
        let settings = Settings::new(vec![
            (WAREHOUSE_DIR, text(Some(warehouse.root()))),
            ("hive.default.fileformat", registry.default_format_name().to_owned()),
            ("system:user.dir", text(std::env::current_dir().ok().as_deref())),
            ("system:user.home", text(std::env::home_dir().as_deref())),
            ("system:user.name", user_name()),
        ]);
        Ok(Self {
            registry,
            warehouse,
            settings,
            database: DEFAULT_DATABASE.into(),
            control,
            resources: Vec::new(),
            function_names: Properties::new(),
            macros: BTreeMap::new(),
            notes: Mutex::default(),
            attached: BTreeMap::new(),
            quit: false,
            script_depth: 0,
        })
    }

    /// Does what `SET name=value` does. A variable's name starts with `hivevar:`.
    pub fn set(&mut self, name: &str, value: &str) -> Result<()> {
        self.settings.set(name, value)
    }

    /// The value of a setting, or of a variable whose name starts with `hivevar:`, `system:` or `env:`.
    pub fn get(&self, name: &str) -> Option<String> {
        self.settings.get(name)
    }

    /// The current database.
    pub fn database(&self) -> &str {
        &self.database
    }

    /// Does what `USE name` does.
    pub fn use_database(&mut self, name: &str) -> Result<()> {
        self.database = self.warehouse.read(|catalog| catalog.database(&name.to_lowercase()))?.name;
        Ok(())
    }

    /// The formats and functions.
    pub fn registry(&self) -> &Registry {
        &self.registry
    }

    /// A handle to cancel statements and watch their progress.
    pub fn control(&self) -> Control {
        self.control.clone()
    }

    /// Whether the last script ended with `QUIT` or `EXIT`.
    pub fn has_quit(&self) -> bool {
        self.quit
    }

    /// Runs a script, and gives its last result.
    pub fn query(&mut self, script: &str) -> Result<Rows> {
        let mut rows = Rows::default();
        self.run(script, &mut rows).map(|()| rows)
    }

    /// Runs the script in a file, as [`run`](Self::run) does.
    pub fn run_file(&mut self, path: impl AsRef<Path>, output: &mut dyn Output) -> Result<()> {
        self.run(&read_script(path.as_ref())?, output)
    }

    /// Runs each statement of a script. The first to fail ends it, unless `hive.cli.errors.ignore` is set.
    ///
    /// The statements run on a thread of their own, so the caller's stack may be of any size.
    pub fn run(&mut self, script: &str, output: &mut dyn Output) -> Result<()> {
        self.control.cancelled.store(false, Relaxed);
        (self.quit, self.script_depth) = (false, 0);
        #[cfg(test)]
        if crate::tests::has_hook() {
            return self.run_here(script, output);
        }
        on_deep_stack(|| self.run_here(script, output))
    }

    /// Does what `SOURCE path` does.
    pub(crate) fn source(&mut self, path: &Path, output: &mut dyn Output) -> Result<()> {
        self.run_here(&read_script(path)?, output).map_err(|error| error.in_file(path.display()))
    }

    fn run_here(&mut self, script: &str, output: &mut dyn Output) -> Result<()> {
        if self.script_depth == MAX_SCRIPT_DEPTH {
            return Err(Error::limit(format!("SOURCE may nest at most {MAX_SCRIPT_DEPTH} deep")));
        }
        self.script_depth += 1;
        let done = split_script(script).try_for_each(|source| {
            let stops = [ErrorKind::Cancelled, ErrorKind::Io(std::io::ErrorKind::BrokenPipe)];
            match if self.quit { Ok(()) } else { self.statement(source, output) } {
                Err(error) if self.settings.flag("hive.cli.errors.ignore") && !stops.contains(&error.kind()) => {
                    output.ignored(&error);
                    Ok(())
                }
                outcome => outcome,
            }
        });
        self.script_depth -= 1;
        done
    }

    fn statement(&mut self, source: Source, output: &mut dyn Output) -> Result<()> {
        self.control.check()?;
        let started = Instant::now();
        let text = self.settings.substitute(source.text)?;
        let source = Source { text: &text, ..source };
        let statement = parse_statement(source)?;
        let summary = Run::new(self, source, output).execute(&statement);
        self.wind_up(output);
        // What cannot be removed now is tried again after every statement, in any process.
        let _ = self.warehouse.tidy();
        output.end(&Summary { elapsed: started.elapsed(), ..summary? })
    }

    /// Tells what was guessed about a statement's files, and forgets its progress.
    fn wind_up(&mut self, output: &mut dyn Output) {
        self.notes.get_mut().unwrap_or_else(PoisonError::into_inner).drain(..).for_each(|note| output.notice(&note));
        self.control.clear_progress();
    }

    /// The names of the databases, tables, formats, functions and settings, and of the current database's columns.
    pub fn names(&self) -> Result<BTreeSet<String>> {
        let mut names: BTreeSet<_> = self.registry.formats().map(|format| format.name.clone()).collect();
        names.extend(self.registry.functions().names().into_iter().chain(self.settings.names()).map(str::to_owned));
        self.warehouse.read(|catalog| {
            for database in catalog.database_names()? {
                names.extend(catalog.table_names(&database)?.iter().map(|table| format!("{database}.{table}")));
                names.insert(database);
            }
            for table in catalog.tables(&self.database)? {
                names.extend(table.all_columns().map(|column| column.name.clone()));
                names.insert(table.name);
            }
            Ok(names)
        })
    }

    /// What is in the warehouse's trash, oldest first.
    pub fn trash(&self) -> Result<Vec<TrashEntry>> {
        self.warehouse.trash()
    }

    /// Brings back the files, tables and partitions of a trash entry. Files that lie in their place go to the trash.
    pub fn restore(&mut self, id: u64) -> Result<()> {
        self.control.cancelled.store(false, Relaxed);
        self.warehouse.restore(id)?;
        self.warehouse.tidy()
    }

    /// Deletes all that is in the trash for good, and says how many entries there were.
    pub fn empty_trash(&mut self) -> Result<usize> {
        self.control.cancelled.store(false, Relaxed);
        let count = self.warehouse.empty_trash()?;
        self.warehouse.tidy().map(|()| count)
    }

    pub(crate) fn user(&self) -> String {
        self.get("system:user.name").unwrap_or_default()
    }
}

fn read_script(path: &Path) -> Result<String> {
    let script = std::fs::read(path).map_err(|error| Error::from(error).in_file(path.display()))?;
    String::from_utf8(script).map_err(|error| {
        let before = &error.as_bytes()[..error.utf8_error().valid_up_to()];
        let line = hivelet_serde::Location::Line(before.split(|&byte| byte == b'\n').count() as u64);
        Error::malformed("the script is not UTF-8; save it as that").at(line).in_file(path.display())
    })
}

fn user_name() -> String {
    let fallback = || if rustix::process::getuid().is_root() { "root" } else { "anonymous" }.to_owned();
    std::env::var("USER").or_else(|_| std::env::var("LOGNAME")).unwrap_or_else(|_| fallback())
}
