//! `throng bench`.

use std::ops::ControlFlow;
use std::path::PathBuf;

use clap::Args;

use super::destination::{self, Destination, path_parser};
use super::flags::{self, BudgetFlags, PlayFlags};
use super::terminal::{self, Progress};
use super::{CliResult, Failure, summary};
use crate::measure::runs::{self, Runner};
use crate::measure::{Budget, Column, LoadMeter, Method, Report, Schedule, Session, Trajectories};

#[derive(Args)]
#[command(after_help = "With --budget-ms, the exit status is 1 if the budget is missed.")]
pub struct Bench {
    #[command(flatten)]
    play: PlayFlags,
    /// Frames to measure, after 5 that are not
    #[arg(long, value_name = "N", default_value_t = 120, value_parser = flags::at_least_one)]
    frames: u64,
    /// Play the scene this many times, for the median and the noise between runs
    #[arg(long, value_name = "N", default_value_t = 1, value_parser = flags::run_count)]
    runs: usize,
    /// Do all of the CPU's work and none of the GPU's. Needs no adapter
    #[arg(long)]
    no_render: bool,
    /// Write the report. With `-`, it alone goes to stdout
    #[arg(long, value_name = "FILE|-", value_parser = path_parser(destination::file_or_stdout))]
    json: Option<PathBuf>,
    /// Write frame,id,x,z,heading for every character and step, from the spawn
    #[arg(long, value_name = "FILE.csv", value_parser = path_parser(destination::file))]
    trajectories: Option<PathBuf>,
    /// Write only frames 0, N, 2N and so on
    #[arg(long, value_name = "N", default_value_t = 1, value_parser = flags::at_least_one, requires = "trajectories")]
    trajectories_every: u64,
    /// More columns, after those five
    #[arg(long, value_name = "NAME,...", value_delimiter = ',', requires = "trajectories")]
    trajectories_columns: Vec<Column>,
    #[command(flatten)]
    budget: BudgetFlags,
}

impl Bench {
    pub fn run(self) -> CliResult {
        destination::check_distinct(&[&self.json, &self.trajectories, &self.play.profile])?;
        let progress = Progress::new();
        let json = Destination::open(self.json.as_deref())?;
        let create = |path| Trajectories::create(path, &self.trajectories_columns, self.trajectories_every);
        let mut trajectories = self.trajectories.as_deref().map(create).transpose()?;
        self.play.play(|mut engine| {
            let gpu = self.play.adapter.open_unless(self.no_render)?;
            let mut session = Session::new(&mut engine, gpu.as_ref())?;
            terminal::warn(session.adapter_warnings());
            let mut schedule = Schedule::bench(self.play.frame.time, self.frames);
            if trajectories.is_some() {
                // Writing them between frames must not be timed.
                schedule.method = Method::Serial;
            }
            let mut trace = |session: &Session, _| {
                trajectories.iter_mut().try_for_each(|file| file.add(session.engine))?;
                Ok(ControlFlow::Continue(()))
            };
            _ = trace(&session, None)?;
            let meter = LoadMeter::start();
            session.play("measuring", schedule, &progress, trace)?;
            let mut reports = vec![session.report()];
            drop(session);

            let runner = Runner::new(engine, self.play.source(), gpu.as_ref(), schedule, &progress);
            while reports.len() < self.runs && !reports.iter().any(|report| report.interrupted) {
                reports.push(runner.run(&format!("run {} of {}", reports.len() + 1, self.runs), &[])?);
            }
            progress.clear();

            let report = Report { other_load: meter.other_load(), ..runs::combine(reports) };
            let traced = trajectories.map_or(Ok(()), Trajectories::finish).map_err(Into::into);
            json.deliver(&report, &summary::text(&report)).and(traced)?;
            self.budget.budget().map_or(Ok(()), |budget| check_budget(&report, budget))
        })
    }
}

fn check_budget(report: &Report, budget: Budget) -> CliResult {
    let Budget { ms, measure } = budget;
    if report.interrupted {
        Err(Failure::new("the run was interrupted, so it cannot be said to meet its budget"))
    } else if !budget.is_met_by(report) {
        let p95 = budget.p95_ms(report);
        let stage = measure.limiting_stage(report);
        Err(Failure::new(format_args!(
            "the p95 {measure} takes {p95:.3} ms, over the budget of {ms} ms; the stage that limits it is {stage}"
        )))
    } else {
        Ok(())
    }
}
