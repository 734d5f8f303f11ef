//! The native part of the Python package. The options, their defaults and the exceptions are in the Python part.

mod errors;
mod export;
mod feed;
mod import;
mod job;
mod options;
mod read;
mod rows;
mod session;
mod source;
mod task;
mod write;

#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

#[pyo3::pymodule]
mod _hivelet {
    use pyo3::prelude::*;

    #[pymodule_export]
    use crate::{
        import::hive_columns,
        job::{abort_job, commit_job, job_attempt, start_job},
        read::{folder_keys, open_files},
        rows::Rows,
        session::{Session, literal},
        source::Source,
        write::{write_source, write_stream},
    };

    #[pymodule_init]
    fn start(module: &Bound<'_, PyModule>) -> PyResult<()> {
        // A panic becomes an exception, which says more than a trace would. The hook is this library's alone.
        if std::env::var_os("HIVELET_BACKTRACE").is_none() {
            std::panic::set_hook(Box::new(|_| {}));
        }
        module.add("VERSION", env!("CARGO_PKG_VERSION"))
    }
}
