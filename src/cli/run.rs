//! `throng run`: opens a window if possible, and otherwise falls back to a headless run.

use std::ops::ControlFlow;
use std::path::{Path, PathBuf};

use clap::Args;

use super::destination::{self, Destination, path_parser};
use super::flags::{self, PlayFlags};
use super::record::Recorder;
use super::terminal::{self, Progress};
use super::{CliResult, Failure, summary};
use crate::engine::Engine;
use crate::measure::{Method, Monitor, Schedule, Session};
use crate::render::{Gpu, GpuError};
#[cfg(feature = "viewer")]
use crate::viewer::{self, LaunchOptions, ViewerExit};

const HEADLESS_FRAMES: u64 = 10;
const FILM_SECONDS: u64 = 4;

#[derive(Args)]
pub struct Run {
    #[command(flatten)]
    pub play: PlayFlags,
    /// Draw without a window, at a fixed step, and print the report
    #[arg(long)]
    headless: bool,
    /// End after this many frames [default when headless: 10; 1 for a screenshot; 4 seconds of a film]
    #[arg(long, value_name = "N", value_parser = flags::at_least_one)]
    frames: Option<u64>,
    /// Save the last frame. Implies --headless
    #[arg(long, value_name = "FILE.png", value_parser = path_parser(destination::png_file))]
    screenshot: Option<PathBuf>,
    /// Save every frame: as FILE.gif, as an animated FILE.png or FILE.apng, or numbered in a FOLDER. Implies --headless
    #[arg(long, value_name = "PATH", value_parser = path_parser(destination::file))]
    record: Option<PathBuf>,
    /// Of the film. A GIF holds 1, 2, 4, 5, 10, 20, 25 or 50
    #[arg(long, value_name = "N", default_value_t = 25, requires = "record", value_parser = clap::value_parser!(u16).range(1..=1000))]
    fps: u16,
}

impl Run {
    pub fn run(self) -> CliResult {
        destination::check_distinct(&[&self.screenshot, &self.record, &self.play.profile])?;
        let progress = Progress::new();
        self.play.play(|engine| {
            for picture in self.screenshot.iter().chain(&self.record) {
                destination::check_not_input(picture, engine.files())?;
            }
            if !self.headless && !self.wants_pictures() {
                return self.in_window(engine, &progress);
            }
            match Gpu::headless(&self.play.adapter.choice()) {
                Err(GpuError::NoAdapter) if !self.wants_pictures() => self.without_adapter(engine, &progress),
                gpu => self.without_window(engine, Some(&gpu?), self.screenshot.as_deref(), &progress),
            }
        })
    }

    fn wants_pictures(&self) -> bool {
        self.screenshot.is_some() || self.record.is_some()
    }

    #[cfg(not(feature = "viewer"))]
    fn in_window(&self, engine: Engine, progress: &Progress) -> CliResult {
        self.without_display(engine, "this build lacks the `viewer` feature", progress)
    }

    #[cfg(feature = "viewer")]
    fn in_window(&self, mut engine: Engine, progress: &Progress) -> CliResult {
        if self.play.frame.time > 0.0 {
            // Fit the crowd to the adapter before skipping ahead. Otherwise the viewer would shrink the crowd
            // by restarting the scene at time 0.
            if let Ok(gpu) = Gpu::headless(&self.play.adapter.choice()) {
                self.fit_to_adapter(&mut engine, &gpu)?;
            }
            let schedule = Schedule { warm_up: 0, ..Schedule::bench(self.play.frame.time, 0) };
            Session::new(&mut engine, None)?
                .play("skipping", schedule, progress, |_, _| Ok(ControlFlow::Continue(())))?;
            progress.clear();
        }
        let launch = LaunchOptions {
            scene: self.play.scene.path.clone(),
            options: self.play.options(),
            size: self.play.frame.size,
            adapter: self.play.adapter.choice(),
            frames: self.frames,
            stop: &terminal::INTERRUPTED,
        };
        match viewer::run(engine, launch)? {
            ViewerExit::Closed => Ok(()),
            ViewerExit::NoAdapter(engine) => self.without_adapter(engine, progress),
            ViewerExit::NoDisplay(engine, cause) => self.without_display(engine, &cause, progress),
        }
    }

    fn without_display(&self, engine: Engine, cause: &str, progress: &Progress) -> CliResult {
        let gpu = match Gpu::headless(&self.play.adapter.choice()) {
            Err(GpuError::NoAdapter) => return self.without_adapter(engine, progress),
            gpu => gpu?,
        };
        let path = unused_picture_name();
        terminal::tell(format_args!(
            "no window can be opened ({cause}), so this run is headless and writes {}",
            path.display()
        ));
        self.without_window(engine, Some(&gpu), Some(&path), progress)
    }

    fn without_adapter(&self, engine: Engine, progress: &Progress) -> CliResult {
        terminal::warn([format!("{}. Until then, this is the simulation alone", GpuError::NoAdapter)]);
        self.without_window(engine, None, None, progress)
    }

    fn fit_to_adapter(&self, engine: &mut Engine, gpu: &Gpu) -> CliResult {
        engine.suit_adapter(gpu, &self.play.options())?.into_iter().for_each(terminal::tell);
        Ok(())
    }

    fn without_window(
        &self,
        mut engine: Engine,
        gpu: Option<&Gpu>,
        screenshot: Option<&Path>,
        progress: &Progress,
    ) -> CliResult {
        let screenshot = Destination::open(screenshot)?;
        let mut recorder = self.record.as_deref().map(|path| Recorder::create(path, self.fps)).transpose()?;
        gpu.map_or(Ok(()), |gpu| self.fit_to_adapter(&mut engine, gpu))?;
        let schedule = self.schedule(&engine);
        let mut session = Session::new(&mut engine, gpu)?;
        terminal::warn(session.adapter_warnings());
        session.play("running", schedule, progress, |session, _| {
            if let Some(recorder) = &mut recorder {
                session.picture()?.map_or(Ok(()), |picture| recorder.add(&picture))?;
            }
            Ok(ControlFlow::Continue(()))
        })?;
        progress.clear();
        let saved = match session.picture()? {
            Some(picture) => screenshot.write_png(&picture, picture.dimensions(), image::ColorType::Rgb8),
            None if progress.is_interrupted() && self.wants_pictures() => {
                return Err(Failure::new("interrupted before the first picture"));
            }
            None => Ok(()),
        };
        let recorded = recorder.map_or(Ok(()), Recorder::finish).map_err(Into::into);
        saved.and(recorded).and(terminal::print(&summary::text(&session.report())))
    }

    fn schedule(&self, engine: &Engine) -> Schedule {
        let frames = match (&self.record, &self.screenshot) {
            (Some(_), _) => {
                let path_end = engine.scene().description.camera.path.last().map(|waypoint| waypoint.time);
                let along_path =
                    path_end.map(|end| ((end - self.play.frame.time) * f32::from(self.fps)).ceil() as u64);
                along_path.filter(|&frames| frames > 0).unwrap_or(FILM_SECONDS * u64::from(self.fps))
            }
            (None, Some(_)) => 1,
            (None, None) => HEADLESS_FRAMES,
        };
        let left_to_skip = self.play.frame.time - engine.seconds() as f32;
        let bench = Schedule::bench(left_to_skip.max(0.0), self.frames.unwrap_or(frames));
        let fps = if self.record.is_some() { self.fps.into() } else { bench.fps };
        // A recording reads every frame back, and without a warm-up there is no steady state to measure.
        Schedule { warm_up: 0, fps, method: Method::Serial, ..bench }
    }
}

/// The user did not name this file, so it must not overwrite an existing file.
fn unused_picture_name() -> PathBuf {
    let numbered = (2..).map(|number| format!("throng-{number}.png"));
    let mut names = ["throng.png".to_owned()].into_iter().chain(numbered).map(PathBuf::from);
    names.find(|path| path.symlink_metadata().is_err()).expect("numbers do not run out")
}
