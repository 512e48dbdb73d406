//! `throng advise`.

use std::path::PathBuf;

use clap::Args;

use super::destination::{self, Destination, path_parser};
use super::flags::{self, BudgetFlags, PlayFlags};
use super::terminal::{self, Progress, row, table};
use super::{CliResult, Failure, summary};
use crate::measure::advise::{self, Advice, Proposal, Ranking, Settings};
use crate::measure::runs::Runner;
use crate::measure::{Report, Schedule, page};
use crate::render::Gpu;

#[derive(Args)]
#[command(
    after_help = "With --budget-ms, it proposes the least harmful changes that meet the budget, and exits with 1 if none do."
)]
pub struct Advise {
    #[command(flatten)]
    play: PlayFlags,
    /// Frames to measure in each run [default: as many as take a quarter of a second, from 3 to 120]
    #[arg(long, value_name = "N", value_parser = flags::at_least_one)]
    frames: Option<u64>,
    /// Runs of each change [default: 9, or 3 if a frame takes over a quarter of a second]
    #[arg(long, value_name = "N", value_parser = flags::run_count)]
    runs: Option<usize>,
    /// Time the CPU's work alone. An adapter, if there is one, still draws the pictures
    #[arg(long)]
    no_render: bool,
    #[command(flatten)]
    budget: BudgetFlags,
    /// Rank by time, or by a count of work in the report, such as triangles or upload_bytes
    #[arg(long, value_name = "KEY", default_value = "time")]
    rank_by: Ranking,
    /// Write the advice. With `-`, it alone goes to stdout
    #[arg(long, value_name = "FILE|-", value_parser = path_parser(destination::file_or_stdout))]
    json: Option<PathBuf>,
    /// Write one page with each change's picture beside the unchanged one
    #[arg(long, value_name = "FILE", value_parser = path_parser(destination::file))]
    html: Option<PathBuf>,
}

impl Advise {
    pub fn run(self) -> CliResult {
        destination::check_distinct(&[&self.json, &self.html, &self.play.profile])?;
        let progress = Progress::new();
        let json = Destination::open(self.json.as_deref())?;
        let html = Destination::open(self.html.as_deref())?;
        let settings = Settings {
            frames: self.frames,
            runs: self.runs,
            measure: self.budget.measure,
            budget: self.budget.budget(),
            ranking: self.rank_by,
        };
        self.play.play(|engine| {
            if engine.count() == 0 {
                let scene = engine.scene().path.display();
                return Err(Failure::new(format_args!(
                    "{scene} has no characters, so there is nothing to cut"
                )));
            }
            let gpu = self.play.adapter.open_unless(self.no_render)?;
            let spare_gpu = self.no_render.then(|| Gpu::headless(&self.play.adapter.choice())).transpose();
            terminal::warn(
                spare_gpu.as_ref().err().map(|cause| format!("there will be no pictures: {cause}")),
            );
            let spare_gpu = spare_gpu.unwrap_or_default();

            let schedule = Schedule::bench(self.play.frame.time, 0);
            let runner = Runner::new(engine, self.play.source(), gpu.as_ref(), schedule, &progress);
            let advice = advise::advise(runner, &settings, gpu.as_ref().or(spare_gpu.as_ref()));
            progress.clear();
            let advice = advice?.ok_or_else(|| Failure::new("interrupted before the first run"))?;

            let delivered = json.deliver(&advice, &text(&advice));
            if self.html.is_some() {
                html.write(page::advice::html(&advice)?.as_bytes())?;
            }
            delivered?;
            match advice.proposal.filter(|proposal| !proposal.meets_budget) {
                Some(missed) => {
                    Err(Failure::new(format_args!("nothing was found to meet {} ms", missed.budget_ms)))
                }
                None => Ok(()),
            }
        })
    }
}

fn text(advice: &Advice) -> String {
    let time = advice.measure.of(&advice.baseline);
    let flags = advice
        .changes
        .iter()
        .enumerate()
        .map(|(index, change)| row![index + 1, change.loses_text(), change.flags()]);
    let mut blocks = vec![
        summary::conditions(&Report { runs: advice.runs, ..advice.baseline.clone() }),
        format!(
            "As it is, the {} takes {:.3} ms, and its p95 {:.3} ms.\n",
            advice.measure, time.p50, time.p95
        ),
        table("><>>>>><", advice.table()),
        table("><<", [row!["", "gives up", "for `throng bench`"]].into_iter().chain(flags)),
    ];
    blocks.extend(advice.proposal.iter().map(|proposal| proposal_text(advice, proposal)));
    if !advice.not_tried.is_empty() {
        let rows = advice.not_tried.iter().map(|change| row![change.name, change.why]);
        blocks.push(table("<<", [row!["not tried", "why"]].into_iter().chain(rows)));
    }
    blocks.extend((!advice.notes.is_empty()).then(|| advice.notes.join("\n")));
    blocks.join("\n")
}

fn proposal_text(advice: &Advice, proposal: &Proposal) -> String {
    let change = &proposal.change;
    let mut rows = vec![
        row!["changes", change.name],
        row!["saves", format!("{:.3} ± {:.3} ms", change.saves_ms, change.noise_ms)],
    ];
    rows.extend(change.harm.pose_error_mm.map(|mm| row!["pose", format!("{mm:.1} mm")]));
    rows.extend(change.harm.ssim.map(|ssim| row!["SSIM", format!("{ssim:.3}")]));
    rows.push(row!["flags", change.flags()]);
    let details = if proposal.changes.is_empty() { String::new() } else { table("<<", rows) };
    format!("{}\n{details}", advice.verdict(proposal))
}
