//! `throng capacity`.

use std::path::PathBuf;
use std::time::Duration;

use clap::Args;
use indexmap::IndexSet;
use serde::Serialize;

use super::destination::{self, Destination, path_parser};
use super::flags::{self, BudgetFlags, SceneFlags, TrialFlags};
use super::terminal::{Progress, row, table};
use super::{CliResult, summary};
use crate::format::{count, plural};
use crate::limits;
use crate::measure::capacity::{self, SearchResult, SearchSettings};
use crate::measure::{BUSY_CAVEAT, Bottleneck, Budget, Measure, VERSION};
use crate::scene::Shortcuts;

/// Longer than most of a shared machine's slow spells.
const PATIENCE: Duration = Duration::from_secs(15);
/// A camera without a position frames the whole crowd.
const FRAME_EVERYONE: &str = "camera={}";

#[derive(Args)]
pub struct Capacity {
    #[command(flatten)]
    scene: SceneFlags,
    /// The rate that 95% of frames must hold
    #[arg(long, value_name = "N", default_value_t = 60.0, value_parser = flags::positive, conflicts_with = "budget_ms")]
    fps: f32,
    #[command(flatten)]
    budget: BudgetFlags,
    /// Frame the whole crowd, in place of the scene's camera, so that everyone who counts is in view
    #[arg(long)]
    on_screen: bool,
    /// The largest count to try
    #[arg(long, value_name = "N", default_value_t = limits::CHARACTERS.max, value_parser = max_count)]
    max_count: u64,
    /// Worker threads [default: one for each core]
    #[arg(long, value_name = "N")]
    threads: Option<usize>,
    #[command(flatten)]
    trial: TrialFlags,
    /// Write the answers and their reports. With `-`, they alone go to stdout
    #[arg(long, value_name = "FILE|-", value_parser = path_parser(destination::file_or_stdout))]
    json: Option<PathBuf>,
}

#[derive(Serialize)]
struct CapacityReport<'a> {
    version: u32,
    fps: f32,
    budget_ms: f32,
    measure: Measure,
    hold_area: bool,
    on_screen: bool,
    #[serde(flatten)]
    result: &'a SearchResult,
    no_shortcuts: &'a SearchResult,
}

fn max_count(text: &str) -> Result<u64, String> {
    let max = limits::CHARACTERS.max;
    let found = flags::count(text).ok().filter(|found| (1..=max).contains(found));
    found.ok_or_else(|| format!("expected a whole number from 1 to {max}"))
}

impl Capacity {
    pub fn run(self) -> CliResult {
        let progress = Progress::new();
        let json = Destination::open(self.json.as_deref())?;
        let options = self.trial.frame.options(&self.scene).count(0).threads(self.threads.unwrap_or(0));
        let options = if self.on_screen { options.set(FRAME_EVERYONE) } else { options };
        let mut engine = self.scene.load(&options)?;
        let gpu = self.trial.gpu()?;
        let budget =
            self.budget.budget().unwrap_or(Budget { ms: 1e3 / self.fps, measure: self.budget.measure });
        let hold_area = self.trial.hold_area;
        let schedule = self.trial.schedule();
        let settings =
            SearchSettings { budget, schedule, hold_area, max: self.max_count, patience: PATIENCE };

        let result = capacity::find(&mut engine, gpu.as_ref(), &settings, &progress)?;
        let had_shortcuts = engine.tuning().shortcuts != Shortcuts::NONE;
        engine.set_shortcuts(Shortcuts::NONE);
        let without_shortcuts = had_shortcuts.then(|| {
            // The first search has an answer, which nothing that goes wrong in the second may lose.
            let reopened = result.device_failed.then(|| self.trial.gpu().ok()).flatten();
            let gpu = reopened.unwrap_or(gpu);
            capacity::find(&mut engine, gpu.as_ref(), &settings, &progress)
                .unwrap_or_else(|error| SearchResult::refused(&error, gpu.as_ref(), &settings))
        });
        progress.clear();

        let no_shortcuts = without_shortcuts.as_ref().unwrap_or(&result);
        let results = CapacityReport {
            version: VERSION,
            fps: self.budget.budget().map_or(self.fps, |budget| 1e3 / budget.ms),
            budget_ms: budget.ms,
            measure: budget.measure,
            hold_area,
            on_screen: self.on_screen,
            result: &result,
            no_shortcuts,
        };
        let mut named = vec![("no shortcuts", no_shortcuts)];
        named.extend(had_shortcuts.then_some(("with shortcuts", &result)));
        named.reverse();
        json.deliver(&results, &self.text(budget, &named))
    }

    fn text(&self, budget: Budget, results: &[(&str, &SearchResult)]) -> String {
        let reports = || results.iter().filter_map(|(name, result)| Some((name, result.report.as_ref()?)));
        let rows = results.iter().map(|(name, result)| {
            let p95 =
                result.report.as_ref().map_or("-".into(), |report| format!("{:.2}", budget.p95_ms(report)));
            // Without culling, those out of view are drawn too.
            let is_view_known =
                self.on_screen || result.report.as_ref().is_none_or(|report| report.settings.shortcuts.cull);
            let if_known = |text: String| if result.trials.is_empty() { "-".into() } else { text };
            row![
                name,
                if_known(count(result.count as f64)),
                if_known(match result.interval {
                    (low, Some(high)) => format!("{} to {}", count(low as f64), count(high as f64)),
                    (low, None) => format!("{} or more", count(low as f64)),
                }),
                if is_view_known { if_known(count(result.drawn as f64)) } else { "-".into() },
                p95,
                result.report.as_ref().map_or("-".into(), |report| format!("{:.2}", report.latency_ms.p50)),
                match result.bottleneck {
                    Some(Bottleneck::Upload) | None => result.limited_by.to_owned(),
                    Some(side) => format!("{side} ({})", result.limited_by),
                }
            ]
        });
        let goal = match (self.budget.budget(), budget.measure) {
            (None, Measure::Frame) => format!("at {} fps", self.fps),
            (_, measure) => format!("{measure} within {} ms", budget.ms),
        };
        let header = row![goal, "characters", "interval", "on screen", "p95 ms", "latency ms", "limited by"];
        let mut blocks: Vec<String> =
            reports().take(1).map(|(_, report)| summary::conditions(report)).collect();
        blocks.push(table("<>>>>><", [header].into_iter().chain(rows)));
        blocks.extend(reports().map(|(name, report)| format!("{name}:\n{}", summary::levels(report))));

        let caveats: IndexSet<&str> = reports().flat_map(|(_, report)| report.caveats()).collect();
        let mut notes: Vec<String> = caveats.into_iter().map(Into::into).collect();
        notes.extend(results.iter().any(|(_, result)| result.busy).then(|| BUSY_CAVEAT.into()));
        let disturbed: usize = results.iter().map(|(_, result)| result.disturbed_trials()).sum();
        notes.extend((disturbed > 0).then(|| {
            format!(
                "The machine itself was slower in {}, run again for that reason.",
                plural(disturbed, "trial")
            )
        }));
        for (name, _) in results.iter().filter(|(_, result)| !result.confirmed && result.report.is_some()) {
            notes.push(format!("Repeated trials did not confirm the answer ({name})."));
        }
        for (name, report) in reports().filter(|(_, report)| report.is_coarsened()) {
            notes.push(format!(
                "The error allowed ({name}) was {:.1} pixels.",
                report.counts.quality_pixels.get()
            ));
        }
        for (name, result) in results {
            let answer = result.report.as_ref().map_or(0, |report| report.settings.count);
            let misses = result.trials.iter().rev().filter(|trial| !trial.fits && trial.count >= answer);
            let Some(miss) = misses.min_by_key(|trial| (trial.count == answer, trial.count)) else {
                continue;
            };
            let crowd = plural(miss.count as usize, "character");
            notes.extend(miss.refusal.iter().map(|cause| format!("With {crowd} ({name}), {cause}.")));
            notes.extend(result.device_failed.then(|| "That ended the search, so more may fit.".into()));
            let first_miss_ms = miss.p95_ms.filter(|_| result.report.is_none());
            notes.extend(
                first_miss_ms.map(|ms| format!("With {crowd} ({name}), a frame already takes {ms:.2} ms.")),
            );
        }
        if !self.on_screen && results.iter().any(|(_, result)| result.drawn * 10 < result.count * 9) {
            notes.push(
                "Some were out of view or hidden, and cost little. With --on-screen, all are in view.".into(),
            );
        }
        notes.push(match self.trial.hold_area {
            true => "The area and the camera were held, so the crowd grew denser.".into(),
            false => {
                "The area grew with the count. With --hold-area, the crowd grows denser in the same view."
                    .into()
            }
        });
        blocks.push(notes.join("\n"));
        blocks.join("\n")
    }
}
