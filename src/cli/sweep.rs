//! `throng sweep`.

use std::path::PathBuf;

use clap::Args;

use super::destination::{self, Destination, path_parser};
use super::flags::{self, SceneFlags, TrialFlags};
use super::terminal::{self, Progress};
use super::{CliResult, Failure};
use crate::limits;
use crate::measure::page;
use crate::measure::sweep::{self, Axis, Plan};
use crate::render::Gpu;

#[derive(Args)]
#[command(
    after_help = "Every combination is run. With nothing to vary: four counts up to the scene's, on 1, 2, 4... threads."
)]
pub struct Sweep {
    #[command(flatten)]
    scene: SceneFlags,
    /// Counts to try
    #[arg(long, alias = "count", value_name = "N,N", value_delimiter = ',', value_parser = listed_count)]
    counts: Vec<u64>,
    /// Numbers of threads to try
    #[arg(long, value_name = "N,N", value_delimiter = ',')]
    threads: Vec<usize>,
    /// Values to try for any key that --set takes, as in render.quality=0.5,1,2
    #[arg(long, value_name = "KEY=A,B")]
    vary: Vec<Axis>,
    #[command(flatten)]
    trial: TrialFlags,
    /// Write a row for each point
    #[arg(long, value_name = "FILE|-", value_parser = path_parser(destination::file_or_stdout))]
    csv: Option<PathBuf>,
    /// Write each point's whole report
    #[arg(long, value_name = "FILE|-", value_parser = path_parser(destination::file_or_stdout))]
    json: Option<PathBuf>,
    /// Write one page with plots and a screenshot
    #[arg(long, value_name = "FILE", value_parser = path_parser(destination::file))]
    html: Option<PathBuf>,
}

fn listed_count(text: &str) -> Result<u64, &'static str> {
    if text.len() > 1 && text.starts_with('0') {
        return Err("commas part the counts here, so write a thousand as 1000");
    }
    flags::count(text)
}

impl Sweep {
    pub fn run(self) -> CliResult {
        destination::check_distinct(&[&self.csv, &self.json, &self.html])?;
        let progress = Progress::new();
        let open = |path: &Option<PathBuf>| Destination::open(path.as_deref());
        let csv = open(&self.csv)?;
        let json = open(&self.json)?;
        let html = open(&self.html)?;
        let plan = self.plan()?;
        let gpu = self.trial.gpu()?;
        let (sweep, result) = plan.run(gpu.as_ref(), &progress);
        progress.clear();
        if sweep.points.is_empty() {
            result?;
            return Err(Failure::new("interrupted before the first frame"));
        }

        let caveats: String = sweep.caveats().iter().map(|caveat| format!("\n{caveat}")).collect();
        let text = terminal::table(&"<".repeat(sweep.keys().count()), sweep.table()) + &caveats;
        let printed = if csv.is_stdout() || json.is_stdout() { Ok(()) } else { terminal::print(&text) };
        let written =
            [csv.write(sweep.csv().as_bytes()), json.write_json(&sweep), self.page(html, &plan, &sweep, gpu)];
        [result.map_err(Into::into), printed].into_iter().chain(written).collect()
    }

    /// Builds the plan, and validates every point before the first is run.
    fn plan(&self) -> CliResult<Plan> {
        self.counts.iter().try_for_each(|&count| limits::CHARACTERS.check(count))?;
        self.threads.iter().try_for_each(|&threads| limits::THREADS.check(threads))?;
        let mut plan = Plan {
            scene: self.scene.path.clone(),
            options: self.trial.frame.options(&self.scene),
            counts: self.counts.clone(),
            threads: self.threads.clone(),
            axes: self.vary.clone(),
            schedule: self.trial.schedule(),
            hold_area: self.trial.hold_area,
            last_baked: Default::default(),
        };
        let mut warnings = indexmap::IndexSet::new();
        for (_, variant) in plan.variants()? {
            let engine = plan.load(&variant, 0)?;
            self.check_axes(engine.scene().description.crowds.len())?;
            warnings.extend(engine.warnings().iter().cloned());
            if plan.counts.is_empty() && plan.threads.is_empty() && plan.axes.is_empty() {
                plan.vary_by_default(&engine);
            }
        }
        terminal::warn(warnings);
        Ok(plan)
    }

    /// Rejects a varied key that another flag overrides, which would give identical runs under different
    /// labels.
    fn check_axes(&self, crowds: usize) -> CliResult {
        for (index, Axis { key, .. }) in self.vary.iter().enumerate() {
            let is_count = key.starts_with("crowds") && key.ends_with(".count");
            if is_count && self.trial.hold_area {
                return Err(Failure::usage(format_args!(
                    "--hold-area keeps the area of the scene's own count, which {key} changes; use --counts"
                )));
            }
            let conflicts = [
                // With several crowds, a crowd's count still sets its share of the total, so there is no
                // conflict.
                (is_count && !self.counts.is_empty() && crowds == 1, "--counts"),
                (self.vary[..index].iter().any(|other| other.key == *key), "another --vary"),
                (self.scene.seed.is_some() && key == "seed", "--seed"),
                (self.trial.frame.no_shortcuts && key.starts_with("shortcuts"), "--no-shortcuts"),
                (self.trial.frame.no_cull && key == "shortcuts.cull", "--no-cull"),
            ];
            if let Some((_, flag)) = conflicts.iter().find(|(applies, _)| *applies) {
                return Err(Failure::usage(format_args!("{key} cannot vary, since {flag} sets it")));
            }
        }
        Ok(())
    }

    fn page(
        &self,
        destination: Destination,
        plan: &Plan,
        sweep: &sweep::Sweep,
        gpu: Option<Gpu>,
    ) -> CliResult {
        if self.html.is_none() {
            return Ok(());
        }
        let gpu = gpu.map_or_else(|| Gpu::headless(&self.trial.adapter.choice()), Ok);
        let screenshot = gpu.map_err(Into::into).and_then(|gpu| plan.screenshot(sweep, &gpu));
        terminal::warn(screenshot.as_ref().err().map(|cause| format!("the page has no screenshot: {cause}")));
        destination.write(page::sweep::html(sweep, screenshot.unwrap_or_default())?.as_bytes())
    }
}
