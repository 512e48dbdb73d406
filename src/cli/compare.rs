//! `throng compare`.

use std::path::PathBuf;

use clap::Args;

use super::destination::{self, Destination, path_parser};
use super::terminal::{self, row, table};
use super::{CliResult, Failure, flags};
use crate::measure::compare::{SavedReport, Verdict, compare};

#[derive(Args)]
pub struct Compare {
    /// A report of `bench --json`
    #[arg(value_name = "OLD.json")]
    old: PathBuf,
    /// A later one
    #[arg(value_name = "NEW.json")]
    new: PathBuf,
    /// Exit with 1 if a median grows by more than this, and by more than the noise and 1% of the frame
    #[arg(long, value_name = "PERCENT", default_value_t = 10.0, value_parser = |text: &str| flags::not_negative(text.trim_end_matches('%')))]
    threshold: f32,
    /// Write the comparison. With `-`, it alone goes to stdout
    #[arg(long, value_name = "FILE|-", value_parser = path_parser(destination::file_or_stdout))]
    json: Option<PathBuf>,
}

impl Compare {
    pub fn run(self) -> CliResult {
        let inputs = [self.old, self.new];
        self.json.iter().try_for_each(|path| destination::check_not_input(path, &inputs))?;
        let comparison =
            compare(&SavedReport::read(&inputs[0])?, &SavedReport::read(&inputs[1])?, self.threshold.into());
        terminal::warn(
            comparison.differences.iter().map(|difference| format!("the runs differ: {difference}")),
        );

        let rows = comparison.rows.iter().map(|(name, change)| {
            let [old, new, noise] =
                [change.old_ms, change.new_ms, change.noise_ms].map(|ms| format!("{ms:.3}"));
            let verdict = match change.verdict {
                Verdict::Same => "within noise",
                Verdict::Faster => "faster",
                Verdict::Slower => "slower",
                Verdict::Regressed => "REGRESSED",
            };
            let percent = change.percent.map_or("new".into(), |percent| format!("{percent:+.1}%"));
            row![name, old, new, percent, format!("±{noise}"), verdict]
        });
        let text = table("<>>>><", [row!["p50 ms", "old", "new", "change", "noise"]].into_iter().chain(rows));
        Destination::open(self.json.as_deref())?.deliver(&comparison, &text)?;

        let regressed = comparison.rows.iter().filter(|(_, change)| change.verdict == Verdict::Regressed);
        match regressed.map(|(name, _)| name.as_str()).collect::<Vec<_>>().join(", ") {
            names if names.is_empty() => Ok(()),
            names => Err(Failure::new(format_args!("more than {}% slower: {names}", self.threshold))),
        }
    }
}
