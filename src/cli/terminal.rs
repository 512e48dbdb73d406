//! Prints results to stdout, and everything else to stderr. Control characters are escaped on both, because
//! the text may come from a file.

use std::fmt::Display;
use std::io::{self, Write};
use std::sync::atomic::{AtomicBool, Ordering};

use indicatif::{ProgressBar, ProgressFinish, ProgressStyle};

use super::{CliResult, Failure};
use crate::format::{visible, visible_lines};
use crate::measure::Monitor;
use crate::progress::Gauge;

pub static INTERRUPTED: AtomicBool = AtomicBool::new(false);
/// Whether the running command polls [`INTERRUPTED`].
static IS_INTERRUPT_POLLED: AtomicBool = AtomicBool::new(false);

/// The first Ctrl-C asks a command that has a [`Progress`] to stop. A second Ctrl-C, or the first in any
/// other command, ends the process.
pub fn handle_ctrl_c() {
    // Without a handler Ctrl-C still ends the process, only abruptly.
    _ = ctrlc::set_handler(|| {
        if INTERRUPTED.swap(true, Ordering::Relaxed) || !IS_INTERRUPT_POLLED.load(Ordering::Relaxed) {
            tell("error: interrupted");
            crate::output::abandon(1);
        }
    });
}

pub fn print(text: &str) -> CliResult {
    let mut stdout = io::stdout().lock();
    stdout.write_all(visible_lines(text).as_bytes()).and_then(|()| stdout.flush()).map_err(unprintable)
}

pub fn unprintable(cause: io::Error) -> Failure {
    Failure::new(format_args!("cannot write to standard output: {cause}"))
}

/// Prints a line to stderr. A failure is ignored, because there is nowhere left to report it.
pub fn tell(message: impl Display) {
    _ = io::stderr().write_all(visible_lines(&message.to_string()).as_bytes());
}

pub fn warn(warnings: impl IntoIterator<Item = impl AsRef<str>>) {
    warnings.into_iter().for_each(|warning| tell(format_args!("warning: {}", visible(warning.as_ref()))));
}

/// Formats rows as aligned columns. A column is left-aligned if its character in `alignment` is `<`, and
/// right-aligned otherwise.
pub fn table<R: AsRef<[String]>>(alignment: &str, rows: impl IntoIterator<Item = R>) -> String {
    /// Caps the padding, so that one very long name does not widen every row.
    const MAX_COLUMN_WIDTH: usize = 100;
    let escape = |row: R| row.as_ref().iter().map(|cell| visible(cell)).collect();
    let rows: Vec<Vec<String>> = rows.into_iter().map(escape).collect();
    let width = |column| {
        rows.iter()
            .filter_map(|row: &Vec<String>| row.get(column))
            .map(|cell: &String| cell.chars().count())
            .max()
    };
    let widths: Vec<usize> = (0..).map_while(width).map(|width: usize| width.min(MAX_COLUMN_WIDTH)).collect();
    let lines = rows.iter().map(|row| {
        let cells = row.iter().zip(&widths).enumerate().map(|(column, (cell, &width))| {
            match alignment.as_bytes().get(column) {
                Some(b'<') => format!("{cell:<width$}  "),
                _ => format!("{cell:>width$}  "),
            }
        });
        cells.collect::<String>().trim_end().to_owned() + "\n"
    });
    lines.collect()
}

/// A table's row, out of anything that can be displayed.
macro_rules! row {
    ($($cell:expr),* $(,)?) => { vec![$($cell.to_string()),*] };
}
pub(super) use row;

/// A progress bar, which shows only on a terminal. It also reports Ctrl-C to the running command.
pub struct Progress(ProgressBar);

impl Progress {
    pub fn new() -> Self {
        IS_INTERRUPT_POLLED.store(true, Ordering::Relaxed);
        Self::unpolled()
    }

    fn unpolled() -> Self {
        let style = ProgressStyle::with_template("{msg} {wide_bar} {pos}/{len}, {eta} left");
        let bar = ProgressBar::no_length().with_style(style.expect("the template is valid"));
        Self(bar.with_finish(ProgressFinish::AndClear))
    }

    /// Takes the bar off the screen until the next task.
    pub fn clear(&self) {
        self.0.finish_and_clear();
    }
}

impl Monitor for Progress {
    fn begin(&self, task: &str, steps: u64) {
        self.0.set_message(task.to_owned());
        self.0.set_length(steps);
        self.0.reset();
    }

    fn advance(&self) {
        self.0.inc(1);
    }

    fn is_interrupted(&self) -> bool {
        INTERRUPTED.load(Ordering::Relaxed)
    }
}

/// A bar for the long parts of loading, which Ctrl-C ends at once.
pub fn loading() -> crate::progress::Progress {
    crate::progress::Progress(Some(std::sync::Arc::new(Progress::unpolled())))
}

impl Gauge for Progress {
    fn begin(&self, task: &str, steps: u64) {
        Monitor::begin(self, task, steps);
    }

    fn advance(&self) {
        Monitor::advance(self);
    }

    fn end(&self) {
        self.clear();
    }
}
