//! `throng bench`.

use std::ops::ControlFlow;
use std::path::PathBuf;

use clap::Args;

use super::destination::{self, Destination, path_parser};
use super::flags::{self, PlayFlags};
use super::terminal::{self, Progress};
use super::{CliResult, Failure, summary};
use crate::measure::{Column, Method, Report, Schedule, Session, Trajectories};

#[derive(Args)]
pub struct Bench {
    #[command(flatten)]
    play: PlayFlags,
    /// Frames to measure, after 5 that are not
    #[arg(long, value_name = "N", default_value_t = 120, value_parser = flags::at_least_one)]
    frames: u64,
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
    /// Exit with 1 if the 95th-percentile frame takes longer
    #[arg(long, value_name = "MS", value_parser = flags::positive)]
    budget_ms: Option<f32>,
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
            session.play("measuring", schedule, &progress, trace)?;
            progress.clear();

            let report = session.report();
            let traced = trajectories.map_or(Ok(()), Trajectories::finish).map_err(Into::into);
            json.deliver(&report, &summary::text(&report)).and(traced)?;
            self.budget_ms.map_or(Ok(()), |budget_ms| check_budget(&report, budget_ms))
        })
    }
}

fn check_budget(report: &Report, budget_ms: f32) -> CliResult {
    let p95 = report.ms["frame"].p95;
    if report.interrupted {
        Err(Failure::new("the run was interrupted, so it cannot be said to meet its budget"))
    } else if p95 > budget_ms {
        let stage = report.limiting_stage();
        Err(Failure::new(format_args!(
            "the p95 frame takes {p95:.3} ms, over the budget of {budget_ms} ms; the stage that limits it is {stage}"
        )))
    } else {
        Ok(())
    }
}
