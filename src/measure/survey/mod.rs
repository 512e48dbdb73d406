//! A machine's whole record: each built-in scene under each technique, checked and timed.

mod picture;
mod poses;

use std::ops::ControlFlow;

use super::{Monitor, Report, Schedule, Session};
use crate::engine::{Engine, Options};
use crate::error::Error;
use crate::render::Gpu;

/// A way to play a scene.
pub struct Technique {
    pub name: &'static str,
    /// As `--set` takes them.
    pub overrides: &'static [&'static str],
    /// False if it gives up some of the picture on purpose. Its SSIM is then reported and not judged.
    pub keeps_picture: bool,
}

pub const TECHNIQUES: &[Technique] = &[
    Technique { name: "default", overrides: &[], keeps_picture: true },
    Technique {
        name: "full detail",
        overrides: &["shortcuts.lod=false", "shortcuts.throttle=false", "shortcuts.share=false"],
        keeps_picture: true,
    },
    Technique { name: "no occlusion", overrides: &["shortcuts.occlusion=false"], keeps_picture: true },
    Technique { name: "cpu culling", overrides: &["pipeline.cull=cpu"], keeps_picture: true },
    Technique { name: "gpu culling", overrides: &["pipeline.cull=gpu"], keeps_picture: true },
    Technique { name: "gpu poses", overrides: &["pipeline.pose=gpu"], keeps_picture: true },
    Technique { name: "baked poses", overrides: &["pipeline.pose=baked"], keeps_picture: false },
];

/// The scenes whose pictures are checked, one near and one far, each with the lowest SSIM that passes.
const MIN_SSIM: [(&str, f32); 2] = [("wardrobe", 0.95), ("plaza", 0.90)];
const MAX_POSE_ERROR_MM: f32 = 1.0;

pub struct Survey {
    /// Of the timed runs.
    pub size: [u32; 2],
    pub schedule: Schedule,
    pub max_count: u64,
}

/// One scene under one technique. A part that fails leaves the others.
pub struct Entry {
    pub pose_error_mm: Result<f32, Error>,
    /// `None` for a scene whose picture is not checked.
    pub ssim: Option<Result<f32, Error>>,
    pub report: Result<Report, Error>,
    /// A phrase for each check whose figure is out of bounds.
    pub misses: Vec<String>,
}

impl Survey {
    /// Fails only if the scene cannot be loaded.
    pub fn run(
        &self,
        scene: &str,
        technique: &Technique,
        gpu: &Gpu,
        monitor: &dyn Monitor,
    ) -> Result<Entry, Error> {
        let options = technique.overrides.iter().fold(Options::default(), |options, &key| options.set(key));
        let mut engine = self.load(scene, options.clone().size(self.size[0], self.size[1]))?;
        let report = self.bench(&mut engine, &format!("{scene}, {}", technique.name), gpu, monitor);
        let pose_error_mm = poses::max_error_mm(&mut engine, gpu);
        drop(engine);

        let min_ssim = MIN_SSIM.iter().find(|&&(name, _)| name == scene).map(|&(_, min)| min);
        let ssim = min_ssim.map(|_| {
            let [width, height] = picture::SIZE;
            let reference =
                picture::reference(self.load(scene, Options::default().size(width, height))?, gpu)?;
            let mut engine = self.load(scene, options.size(width, height))?;
            Ok(reference.ssim(&picture::play_and_draw(&mut engine, gpu)?))
        });

        let mut misses = Vec::new();
        if let Ok(error) = pose_error_mm
            && error > MAX_POSE_ERROR_MM
        {
            misses.push(format!("the GPU's pose is {error} mm from the CPU's, over {MAX_POSE_ERROR_MM} mm"));
        }
        if let (Some(Ok(ssim)), Some(min)) = (&ssim, min_ssim.filter(|_| technique.keeps_picture))
            && *ssim < min
        {
            misses.push(format!("the picture's SSIM is {ssim:.3}, under {min}"));
        }
        Ok(Entry { pose_error_mm, ssim, report, misses })
    }

    fn load(&self, scene: &str, options: Options) -> Result<Engine, Error> {
        let mut engine = Engine::load(scene, &options.count(0))?;
        let own: u64 = engine.scene().description.crowds.iter().filter_map(|crowd| crowd.count).sum();
        engine.populate(Some(own.min(self.max_count)), false)?;
        Ok(engine)
    }

    fn bench(
        &self,
        engine: &mut Engine,
        task: &str,
        gpu: &Gpu,
        monitor: &dyn Monitor,
    ) -> Result<Report, Error> {
        let mut session = Session::new(engine, Some(gpu))?;
        session.play(task, self.schedule, monitor, |_, _| Ok(ControlFlow::Continue(())))?;
        Ok(session.report())
    }
}
