//! The `hivelet` command line, as a library for those who build it with formats of their own.

mod arguments;
mod console;
mod files;
mod print;
mod progress;
mod prompt;
mod sql;
mod trash;

use std::io::Write;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::process::ExitCode;

use arguments::{Arguments, Command};
use clap::CommandFactory;
use files::Files;
use hivelet_serde::{Error, ErrorKind, Registry, Result};

#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

/// Each thread that encodes files keeps several MiB of its own, and the rows that may wait give no more of them work.
const ENCODING_THREADS: usize = 6;

/// Runs the command that the process's arguments ask for, with the formats and functions of `registry`.
pub fn run(registry: Registry) -> ExitCode {
    // A panic in a decoder is caught and reported as an error in its file, which says more than a trace would.
    if std::env::var_os("HIVELET_BACKTRACE").is_none() {
        std::panic::set_hook(Box::new(|_| {}));
    }
    // SAFETY: ignoring a signal runs no code. A write past `ulimit -f` then fails as on a full disk, and is cleaned up.
    unsafe { libc::signal(libc::SIGXFSZ, libc::SIG_IGN) };
    if hivelet_serde::parallel::available_threads() > ENCODING_THREADS {
        // It fails if the caller has sized the pool already.
        let _ = rayon::ThreadPoolBuilder::new().num_threads(ENCODING_THREADS).build_global();
    }
    let internal = |_| Err(Error::invalid("internal error; set HIVELET_BACKTRACE=1 to see where"));
    match catch_unwind(AssertUnwindSafe(|| dispatch(Arguments::from_process(), registry))).unwrap_or_else(internal) {
        Ok(()) => ExitCode::SUCCESS,
        // The statuses that a shell gives for SIGPIPE and SIGINT.
        Err(error) if error.kind() == ErrorKind::Io(std::io::ErrorKind::BrokenPipe) => ExitCode::from(141),
        Err(error) => {
            console::report(&error);
            ExitCode::from(if error.kind() == ErrorKind::Cancelled { 130 } else { 1 })
        }
    }
}

fn dispatch(arguments: Arguments, mut registry: Registry) -> Result<()> {
    hivelet_formats::installed_plugins()?
        .iter()
        .chain(&arguments.plugin)
        .try_for_each(|path| registry.load_plugin(path))?;
    match &arguments.command {
        None => sql::run(&arguments, registry),
        Some(Command::Cat(cat)) => Files::new(&arguments, registry).cat(cat),
        Some(Command::Schema { path, reading }) => Files::new(&arguments, registry).schema(path, reading),
        Some(Command::Convert(convert)) => Files::new(&arguments, registry).convert(convert),
        Some(Command::Trash { action }) => trash::run(action.as_ref(), &arguments, registry),
        Some(Command::Completions { shell }) => {
            let mut script = Vec::new();
            clap_complete::generate(*shell, &mut Arguments::command(), "hivelet", &mut script);
            Ok(std::io::stdout().write_all(&script)?)
        }
    }
}
