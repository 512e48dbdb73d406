//! `throng compare`.

use std::path::PathBuf;

use clap::Args;

use super::destination::{self, Destination, path_parser};
use super::terminal::{self, row, table};
use super::{CliResult, Failure, flags};
use crate::measure::compare::{Comparison, SavedReport, Verdict, compare};
use crate::measure::work::count_text;

#[derive(Args)]
pub struct Compare {
    /// A report of `bench --json`
    #[arg(value_name = "OLD.json")]
    old: PathBuf,
    /// A later one
    #[arg(value_name = "NEW.json")]
    new: PathBuf,
    /// Exit with 1 if a median grows by more than this, and by more than the noise and 1% of the frame
    #[arg(long, value_name = "PERCENT", default_value_t = 10.0, value_parser = percent)]
    threshold: f32,
    /// Also exit with 1 if a count of work or bytes grows by more than this
    #[arg(long, value_name = "PERCENT", value_parser = percent)]
    counters: Option<f32>,
    /// Write the comparison. With `-`, it alone goes to stdout
    #[arg(long, value_name = "FILE|-", value_parser = path_parser(destination::file_or_stdout))]
    json: Option<PathBuf>,
}

fn percent(text: &str) -> Result<f32, &'static str> {
    flags::not_negative(text.trim_end_matches('%'))
}

impl Compare {
    pub fn run(self) -> CliResult {
        let paths = [self.old.clone(), self.new.clone()];
        self.json.iter().try_for_each(|path| destination::check_not_input(path, &paths))?;
        let reports = [SavedReport::read(&self.old)?, SavedReport::read(&self.new)?];
        let comparison =
            compare(&reports[0], &reports[1], self.threshold.into(), self.counters.map(f64::from));
        if self.counters.is_some() && comparison.counters.is_empty() {
            let [old, new] = paths.map(|path| path.display().to_string());
            return Err(Failure::new(format_args!("{old} and {new} have no count of work in common")));
        }
        terminal::warn(
            comparison.differences.iter().map(|difference| format!("the runs differ: {difference}")),
        );
        let busy = paths.iter().zip(&reports).filter(|(_, report)| report.was_busy());
        terminal::warn(busy.map(|(path, _)| format!("{} was measured on a busy machine", path.display())));

        let text = [times(&comparison), counts(&comparison)].join("\n");
        Destination::open(self.json.as_deref())?.deliver(&comparison, &text)?;
        self.judge(&comparison, reports.iter().all(SavedReport::was_repeated))
    }

    fn judge(&self, comparison: &Comparison, were_repeated: bool) -> CliResult {
        let slower = comparison.rows.iter().filter(|(_, change)| change.verdict == Verdict::Regressed);
        let slower = Vec::from_iter(slower.map(|(name, _)| name.as_str())).join(", ");
        let grown = comparison.counters.iter().filter(|(_, change)| change.regressed);
        let grown = Vec::from_iter(grown.map(|(&key, _)| key)).join(", ");

        let is_in_doubt = !slower.is_empty()
            || comparison.rows.get("frame").is_some_and(|frame| frame.verdict == Verdict::CannotTell);
        let advice = "a single run does not show the noise between runs; measure both with `bench --runs 25`";
        terminal::warn((is_in_doubt && !were_repeated).then_some(advice));

        let mut causes = Vec::new();
        if !slower.is_empty() {
            causes.push(format!("more than {}% slower: {slower}", self.threshold));
        }
        if let Some(percent) = self.counters.filter(|_| !grown.is_empty()) {
            causes.push(format!("more than {percent}% more work: {grown}"));
        }
        if causes.is_empty() { Ok(()) } else { Err(Failure::new(causes.join("; "))) }
    }
}

fn percent_text(percent: Option<f64>) -> String {
    percent.map_or("new".into(), |percent| format!("{percent:+.1}%"))
}

fn times(comparison: &Comparison) -> String {
    let rows = comparison.rows.iter().map(|(name, change)| {
        let [old, new, noise] = [change.old_ms, change.new_ms, change.noise_ms].map(|ms| format!("{ms:.3}"));
        let verdict = match change.verdict {
            Verdict::Same => "within noise",
            Verdict::Faster => "faster",
            Verdict::Slower => "slower",
            Verdict::Regressed => "REGRESSED",
            Verdict::CannotTell => "cannot tell",
        };
        row![name, old, new, percent_text(change.percent), format!("±{noise}"), verdict]
    });
    let machine =
        comparison.reference_percent.map(|percent| row!["the machine", "", "", percent_text(Some(percent))]);
    table("<>>>><", [row!["p50 ms", "old", "new", "change", "noise"]].into_iter().chain(rows).chain(machine))
}

fn counts(comparison: &Comparison) -> String {
    let used = comparison.counters.iter().filter(|(_, change)| change.old + change.new > 0.0);
    let rows = used.map(|(key, change)| {
        let [old, new] = [change.old, change.new].map(|count| count_text(key, count));
        row![key, old, new, percent_text(change.percent), if change.regressed { "REGRESSED" } else { "" }]
    });
    table("<>>><", [row!["work", "old", "new", "change"]].into_iter().chain(rows))
}
