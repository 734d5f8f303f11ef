//! A progress bar on a terminal, for work that takes more than a moment.

use std::io::{self, IsTerminal};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::{Duration, Instant};

use hivelet_serde::Control;
use indicatif::{ProgressBar, ProgressStyle};

const DELAY: Duration = Duration::from_millis(500);
const TICK: Duration = Duration::from_millis(100);

#[derive(Default)]
pub struct Progress(Arc<Mutex<State>>);

#[derive(Default)]
struct State {
    /// When the work began, while a bar may be drawn.
    since: Option<Instant>,
    bar: Option<ProgressBar>,
}

impl Progress {
    pub fn new(wanted: bool, control: Control) -> Self {
        let progress = Self::default();
        if wanted && io::stderr().is_terminal() {
            let state = Arc::downgrade(&progress.0);
            std::thread::spawn(move || {
                while let Some(state) = state.upgrade() {
                    Self(state).tick(control.progress());
                    std::thread::sleep(TICK);
                }
            });
        }
        progress
    }

    /// Lets the bar appear after the delay.
    pub fn show(&self) {
        self.state().since = Some(Instant::now());
    }

    pub fn hide(&self) {
        std::mem::take(&mut *self.state()).bar.inspect(|bar| bar.finish_and_clear());
    }

    /// Keeps the bar off the terminal while `write` runs.
    pub fn suspend<R>(&self, write: impl FnOnce() -> R) -> R {
        let mut state = self.state();
        state.bar.take().inspect(|bar| bar.finish_and_clear());
        write()
    }

    fn tick(&self, hivelet_serde::Progress { done, total }: hivelet_serde::Progress) {
        let mut state = self.state();
        let Some(elapsed) = state.since.map(|since| since.elapsed()).filter(|&elapsed| elapsed > DELAY && total > 0)
        else {
            return;
        };
        let bar = state.bar.get_or_insert_with(|| {
            let style = ProgressStyle::with_template("{bar:30} {percent:>3}% of {binary_total_bytes}, {elapsed}");
            ProgressBar::new(total).with_style(style.expect("a valid template")).with_elapsed(elapsed)
        });
        bar.set_length(total);
        bar.set_position(done);
    }

    fn state(&self) -> MutexGuard<'_, State> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}
