//! `throng capacity`.

use std::path::PathBuf;

use clap::Args;
use indexmap::IndexSet;
use serde::Serialize;

use super::destination::{self, Destination, path_parser};
use super::flags::{self, SceneFlags, TrialFlags};
use super::terminal::{Progress, row, table};
use super::{Outcome, summary};
use crate::format::{count, plural};
use crate::limits;
use crate::measure::VERSION;
use crate::measure::capacity::{self, Answer, Question};
use crate::scene::Shortcuts;

#[derive(Args)]
pub struct Capacity {
    #[command(flatten)]
    scene: SceneFlags,
    /// The rate that 95% of frames must hold
    #[arg(long, value_name = "N", default_value_t = 60.0, value_parser = flags::positive)]
    fps: f32,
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
struct Answers<'a> {
    version: u32,
    fps: f32,
    budget_ms: f32,
    hold_area: bool,
    #[serde(flatten)]
    answer: &'a Answer,
    no_shortcuts: &'a Answer,
}

fn max_count(text: &str) -> Result<u64, String> {
    let max = limits::CHARACTERS.max;
    let found = flags::count(text).ok().filter(|found| (1..=max).contains(found));
    found.ok_or_else(|| format!("expected a whole number from 1 to {max}"))
}

impl Capacity {
    pub fn run(self) -> Outcome {
        let progress = Progress::new();
        let json = Destination::open(self.json.as_deref())?;
        let options = self.trial.frame.options(&self.scene).count(0).threads(self.threads.unwrap_or(0));
        let mut engine = self.scene.load(&options)?;
        let gpu = self.trial.gpu()?;
        let (budget_ms, hold_area) = (1e3 / self.fps, self.trial.hold_area);
        let schedule = self.trial.schedule();
        let question = Question { budget_ms, schedule, hold_area, max: self.max_count };

        let answer = capacity::find(&mut engine, gpu.as_ref(), &question, &progress)?;
        let had_shortcuts = engine.tuning().shortcuts != Shortcuts::NONE;
        engine.set_shortcuts(Shortcuts::NONE);
        let plain = had_shortcuts
            .then(|| capacity::find(&mut engine, gpu.as_ref(), &question, &progress))
            .transpose()?;
        progress.clear();

        let no_shortcuts = plain.as_ref().unwrap_or(&answer);
        let answers =
            Answers { version: VERSION, fps: self.fps, budget_ms, hold_area, answer: &answer, no_shortcuts };
        let mut named = vec![("no shortcuts", no_shortcuts)];
        named.extend(had_shortcuts.then_some(("with shortcuts", &answer)));
        named.reverse();
        json.deliver(&answers, &self.text(&named))
    }

    fn text(&self, answers: &[(&str, &Answer)]) -> String {
        let reports = || answers.iter().filter_map(|(name, answer)| Some((name, answer.report.as_ref()?)));
        let rows = answers.iter().map(|(name, answer)| {
            let p95 =
                answer.report.as_ref().map_or("-".into(), |report| format!("{:.2}", report.ms["frame"].p95));
            let is_unknown = answer.trials.is_empty();
            row![
                name,
                if is_unknown { "-".into() } else { count(answer.count as f64) },
                p95,
                answer.limited_by
            ]
        });
        let header = row![format!("at {} fps", self.fps), "characters", "p95 ms", "limited by"];
        let mut blocks: Vec<String> =
            reports().take(1).map(|(_, report)| summary::conditions(report)).collect();
        blocks.push(table("<>><", [header].into_iter().chain(rows)));
        blocks.extend(reports().map(|(name, report)| format!("{name}:\n{}", summary::levels(report))));

        let caveats: IndexSet<&str> = reports().flat_map(|(_, report)| report.caveats()).collect();
        let mut notes: Vec<String> = caveats.into_iter().map(Into::into).collect();
        for (name, report) in reports().filter(|(_, report)| report.is_coarsened()) {
            notes.push(format!(
                "The error allowed ({name}) was {:.1} pixels.",
                report.counts.quality_pixels.get()
            ));
        }
        for (name, answer) in answers {
            let Some(last_miss) = answer.trials.iter().rfind(|trial| !trial.fits) else { continue };
            let crowd = plural(last_miss.count as usize, "character");
            notes.extend(last_miss.refusal.iter().map(|cause| format!("With {crowd} ({name}), {cause}.")));
            let alone = last_miss.p95_ms.filter(|_| answer.report.is_none());
            notes.extend(alone.map(|ms| format!("With {crowd} ({name}), a frame already takes {ms:.2} ms.")));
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
