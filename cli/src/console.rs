//! What statements show: rows on standard output, and all else on standard error.

use std::io::{self, IsTerminal, Write};
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Duration;

use hivelet_engine::{Control, Output, Summary};
use hivelet_serde::{Block, Error, Result, Schema};

use crate::print::{Printer, Style, visible_text};
use crate::progress::Progress;

pub struct Console {
    style: Style,
    silent: bool,
    printer: Option<Printer>,
    progress: Progress,
    /// Whether Ctrl-C has been pressed since the work began.
    interrupted: Arc<AtomicBool>,
}

impl Console {
    pub fn new(style: Style, silent: bool, control: Control) -> Self {
        let interrupted = cancel_on_interrupt(control.clone());
        Self { style, silent, printer: None, progress: Progress::new(!silent, control), interrupted }
    }

    /// Runs statements under the progress bar. The first Ctrl-C cancels them, and a second ends the process.
    pub fn watch(&mut self, work: impl FnOnce(&mut Self) -> Result<()>) -> Result<()> {
        self.interrupted.store(false, Ordering::Relaxed);
        self.progress.show();
        let result = work(self);
        self.progress.hide();
        self.printer = None;
        result
    }

    fn say(&self, message: std::fmt::Arguments<'_>) {
        self.progress.suspend(|| say(message));
    }
}

impl Output for Console {
    fn begin(&mut self, columns: &Schema, header: bool) -> Result<()> {
        self.printer = Some(Printer::new(&self.style, columns, header)?);
        Ok(())
    }

    fn begin_lines(&mut self, column: &Schema, header: bool) -> Result<()> {
        self.printer = Some(match self.style {
            Style::Table => Printer::Lines,
            _ => Printer::new(&self.style, column, header)?,
        });
        Ok(())
    }

    fn rows(&mut self, block: Block) -> Result<()> {
        if io::stdout().is_terminal() {
            self.progress.hide();
        }
        self.printer.as_mut().map_or(Ok(()), |printer| printer.print(block))
    }

    fn text(&mut self, text: &[u8]) -> Result<()> {
        Ok(self.progress.suspend(|| io::stdout().write_all(text).and_then(|()| io::stdout().flush()))?)
    }

    fn notice(&mut self, message: &str) {
        self.say(format_args!("note: {message}"));
    }

    fn ignored(&mut self, error: &Error) {
        self.printer = None;
        self.progress.suspend(|| report(error));
    }

    fn end(&mut self, summary: &Summary) -> Result<()> {
        self.progress.hide();
        // The header that Hive prints for an INSERT would look like a query that found nothing.
        self.printer.take_if(|printer| matches!(printer, Printer::Table(_)) && summary.written.is_some());
        self.printer.take().map_or(Ok(()), Printer::finish)?;
        if !self.silent && !summary.command {
            self.say(format_args!("{}", outcome(summary.fetched, summary.written, summary.elapsed)));
        }
        self.progress.show();
        Ok(())
    }
}

/// Has the first Ctrl-C cancel the work, and a second end the process. Gives whether there has been one.
pub fn cancel_on_interrupt(control: Control) -> Arc<AtomicBool> {
    let interrupted = Arc::new(AtomicBool::new(false));
    let again = interrupted.clone();
    // Without the handler Ctrl-C ends the process, which a write survives too.
    let _ = ctrlc::set_handler(move || {
        if again.swap(true, Ordering::Relaxed) {
            std::process::exit(130);
        }
        control.cancel();
    });
    interrupted
}

/// Such as `3 rows written in 0.012 s`.
pub fn outcome(fetched: Option<u64>, written: Option<u64>, elapsed: Duration) -> String {
    let rows = |count| format!("{count} row{}", if count == 1 { "" } else { "s" });
    let done = fetched.map(rows).or(written.map(|count| rows(count) + " written"));
    format!("{} in {:.3} s", done.as_deref().unwrap_or("OK"), elapsed.as_secs_f64())
}

pub fn report(error: &Error) {
    say(format_args!("error: {error}"));
}

/// Writes a line to standard error. If that is closed there is nobody to tell.
pub fn say(message: std::fmt::Arguments<'_>) {
    let _ = writeln!(io::stderr(), "{}", visible_text(&message.to_string()));
}
