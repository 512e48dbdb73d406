//! `throng survey`.

use clap::Args;
use clap::builder::PossibleValuesParser;
use indexmap::IndexSet;

use super::flags::{self, AdapterFlags};
use super::terminal::{self, Progress, row};
use super::{CliResult, Failure};
use crate::assets::builtin;
use crate::error::{Error, ErrorKind};
use crate::format::{count, plural};
use crate::limits;
use crate::measure::survey::{self, Entry, TECHNIQUES};
use crate::measure::{Machine, Monitor, Report, Schedule};
use crate::render::Gpu;

/// Lets emitters start, and state machines leave their first state.
const START_SECONDS: f32 = 5.0;
const NAME_COLUMNS: [&str; 2] = ["Scene", "Technique"];
const CHECK_COLUMNS: [&str; 2] = ["Pose error mm", "SSIM"];
const BENCH_COLUMNS: [&str; 9] =
    ["Alive", "Drawn", "Triangles", "Frame ms", "p95", "Latency", "CPU", "GPU", "Limit"];

#[derive(Args)]
pub struct Survey {
    /// The built-in scenes to play [default: all]
    #[arg(value_name = "SCENE", value_parser = PossibleValuesParser::new(scene_names()))]
    scenes: Vec<String>,
    /// Frames to measure in each run
    #[arg(long, value_name = "N", default_value_t = 120, value_parser = flags::at_least_one)]
    frames: u64,
    /// The picture of the timed runs, in pixels
    #[arg(long, value_name = "WxH", default_value = "1920x1080", value_parser = flags::size)]
    size: [u32; 2],
    /// The most characters in any scene, for a slow adapter
    #[arg(long, value_name = "N", value_parser = flags::at_least_one)]
    max_count: Option<u64>,
    #[command(flatten)]
    adapter: AdapterFlags,
}

fn scene_names() -> impl Iterator<Item = &'static str> {
    builtin::SCENES.iter().map(|&(name, _)| name)
}

impl Survey {
    pub fn run(self) -> CliResult {
        let progress = Progress::new();
        let mut gpu = Gpu::headless(&self.adapter.choice())?;
        let survey = survey::Survey {
            size: self.size,
            schedule: Schedule::bench(START_SECONDS, self.frames),
            max_count: self.max_count.unwrap_or(limits::CHARACTERS.max),
        };
        terminal::print(&self.heading(&gpu))?;

        let mut notes = IndexSet::new();
        let mut failed = Vec::new();
        let is_chosen =
            |name: &&str| self.scenes.is_empty() || self.scenes.iter().any(|chosen| chosen == name);
        let scenes = scene_names().filter(is_chosen);
        for (scene, technique) in scenes.flat_map(|scene| TECHNIQUES.iter().map(move |each| (scene, each))) {
            if gpu.wait().is_err() {
                gpu = Gpu::headless(&self.adapter.choice())?;
            }
            let entry = survey.run(scene, technique, &gpu, &progress)?;
            progress.clear();
            if progress.is_interrupted() {
                notes.insert("The survey was interrupted.".to_owned());
                break;
            }
            // Each row is printed at once, so that a driver that takes the process down leaves those before.
            terminal::print(&markdown_row(
                [row![format!("`{scene}`"), technique.name], cells(&entry)].concat(),
            ))?;

            let name = format!("`{scene}`, {}", technique.name);
            notes.extend(entry.report.iter().flat_map(Report::caveats).map(str::to_owned));
            let causes = errors(&entry).map(ToString::to_string).chain(entry.misses.iter().cloned());
            notes.extend(causes.map(|cause| format!("{name}: {cause}.")));
            if has_failed(&entry) {
                failed.push(name);
            }
        }
        let list: String = notes.iter().map(|note| format!("\n- {note}")).collect();
        terminal::print(&list)?;
        match failed.is_empty() {
            true => Ok(()),
            false => Err(Failure::new(format_args!("checks failed for {}", failed.join("; ")))),
        }
    }

    fn heading(&self, gpu: &Gpu) -> String {
        let Machine { cpu, simd, cores, os, adapter, driver, .. } = Machine::new(Some(gpu));
        let [adapter, driver] = [adapter, driver].map(Option::unwrap_or_default);
        let [width, height] = self.size;
        let version = env!("CARGO_PKG_VERSION");
        let cores = plural(cores, "core");
        let frames = plural(self.frames as usize, "frame");
        let figures = [&CHECK_COLUMNS[..], &BENCH_COLUMNS].concat();
        let names = NAME_COLUMNS.iter().chain(&figures).map(ToString::to_string).collect();
        let alignments = NAME_COLUMNS.iter().map(|_| "---").chain(figures.iter().map(|_| "--:"));
        format!(
            "## {adapter}\n\nThrong {version} on {os}, with {driver}, and {cores} of {cpu} ({simd}).\n\
             Times are medians in milliseconds, over {frames} of {width}x{height} from {START_SECONDS} s on.\n\n{}{}",
            markdown_row(names),
            markdown_row(alignments.map(str::to_owned).collect()),
        )
    }
}

fn markdown_row(cells: Vec<String>) -> String {
    format!("| {} |\n", cells.join(" | "))
}

/// The cells under [`CHECK_COLUMNS`] and [`BENCH_COLUMNS`]. Those of a part that did not run are `-`.
fn cells(entry: &Entry) -> Vec<String> {
    let figure = |value: Option<&f32>| value.map_or("-".into(), |value| format!("{value:.3}"));
    let ssim = entry.ssim.as_ref().and_then(|ssim| ssim.as_ref().ok());
    let checks = vec![figure(entry.pose_error_mm.as_ref().ok()), figure(ssim)];
    let Ok(report) = &entry.report else { return [checks, vec!["-".into(); BENCH_COLUMNS.len()]].concat() };
    let counts = &report.counts;
    let frame = report.ms["frame"];
    let work = [counts.simulated, counts.drawn, counts.triangles].map(|mean| count(mean.get()));
    let gpu_ms = report.passes().map(|(_, stats)| stats.p50).reduce(|sum, ms| sum + ms);
    let times = [frame.p50, frame.p95, report.latency_ms.p50, report.ms["cpu"].p50].map(Some);
    let times = times.into_iter().chain([gpu_ms]).map(|ms| ms.map_or("-".into(), |ms| format!("{ms:.2}")));
    checks.into_iter().chain(work).chain(times).chain([report.bottleneck.to_string()]).collect()
}

fn errors(entry: &Entry) -> impl Iterator<Item = &Error> {
    let of_picture = entry.ssim.as_ref().and_then(|ssim| ssim.as_ref().err());
    [entry.pose_error_mm.as_ref().err(), of_picture, entry.report.as_ref().err()].into_iter().flatten()
}

/// A crowd that is too large for the machine is a result, and no failure.
fn has_failed(entry: &Entry) -> bool {
    let is_too_large =
        |error: &Error| matches!(error.kind(), ErrorKind::OutOfMemory | ErrorKind::LimitExceeded);
    !entry.misses.is_empty() || !errors(entry).all(is_too_large)
}
