//! Flags that several commands share.

use std::net::{Ipv4Addr, SocketAddr};
use std::path::PathBuf;

use clap::{Args, ValueEnum};

use super::destination::{self, path_parser};
use super::{CliResult, Failure, terminal};
use crate::assets::CharacterAsset;
use crate::assets::builtin;
use crate::engine::{Engine, Options, Still, find_kind};
use crate::lookup;
use crate::measure::{Budget, Measure, Profiler, Schedule};
use crate::model::Model;
use crate::prepare::DebugView;
use crate::render::{AdapterChoice, Gpu};
use crate::scene::Override;

#[derive(Args)]
pub struct SceneFlags {
    /// A scene file, a model file, or the name of a built-in scene
    #[arg(value_name = "SCENE", default_value = builtin::DEFAULT)]
    pub path: PathBuf,
    /// Override a key of the scene, as in render.msaa=1, crowds.0.play=Run or shortcuts.lod=false
    #[arg(long, value_name = "KEY=VALUE", value_parser = |text: &str| text.parse::<Override>().map(|_| text.to_owned()))]
    pub set: Vec<String>,
    /// In place of the scene's seed
    #[arg(long, value_name = "N")]
    pub seed: Option<u64>,
}

impl SceneFlags {
    pub fn options(&self) -> Options {
        Options {
            seed: self.seed,
            progress: super::terminal::loading(),
            overrides: self.set.clone(),
            ..Options::default()
        }
    }

    pub fn load(&self, options: &Options) -> CliResult<Engine> {
        let engine = Engine::load(&self.path, options)?;
        terminal::warn(engine.warnings());
        Ok(engine)
    }
}

/// Which character `pose` and `export` are about.
#[derive(Args)]
pub struct StillFlags {
    /// The kind of character, as in [characters.NAME] [default: that of the first crowd]
    #[arg(long, value_name = "NAME")]
    character: Option<String>,
    /// Cut it down to this level of detail, as `inspect` numbers them
    #[arg(long, value_name = "N")]
    lod: Option<u32>,
}

impl StillFlags {
    pub fn is_given(&self) -> bool {
        self.character.is_some() || self.lod.is_some()
    }

    /// Loads the first character of the kind. Also returns its model, and the files that were read.
    pub fn load(&self, scene: &SceneFlags) -> CliResult<(Still, Model, Vec<PathBuf>)> {
        let mut options = Options { simplify: false, ..scene.options().count(0) };
        let (kind, name) = find_kind(&scene.path, &options, self.character.as_deref())?;
        if let Some(level) = self.lod {
            options = options.set(format!("characters.{}.caps.lod={level}", Override::step(&name)));
        }
        let (mut engine, mut models) = Engine::load_with_models(&scene.path, &options)?;
        terminal::warn(engine.warnings());
        let still = engine.still(Some(kind))?;
        let model = models.swap_remove(still.kind);
        Ok((still, model, engine.files().to_vec()))
    }
}

/// Makes the scene argument required, for commands that have no default scene.
pub fn required(scene: clap::Arg) -> clap::Arg {
    scene.default_value(None).required(true)
}

#[derive(Args)]
pub struct FrameFlags {
    /// The picture, in pixels, which also decides culling and detail [default: 1920x1080 when headless]
    #[arg(long, value_name = "WxH", value_parser = size)]
    pub size: Option<[u32; 2]>,
    /// Give every character its own full pose in every frame, and draw it at full detail
    #[arg(long)]
    pub no_shortcuts: bool,
    /// Pose and draw even the characters that cannot be seen
    #[arg(long)]
    pub no_cull: bool,
    /// Simulate this long, without drawing, before the first frame
    #[arg(long, value_name = "SECONDS", default_value_t = 0.0, value_parser = not_negative)]
    pub time: f32,
}

impl FrameFlags {
    pub fn options(&self, scene: &SceneFlags) -> Options {
        let options = scene.options();
        let &Self { no_shortcuts, no_cull, .. } = self;
        Options { size: self.size.unwrap_or(options.size), no_shortcuts, no_cull, ..options }
    }
}

/// What `run` and `bench` both take.
#[derive(Args)]
pub struct PlayFlags {
    #[command(flatten)]
    pub scene: SceneFlags,
    /// Characters in all, shared among the crowds in proportion
    #[arg(long, value_name = "N", value_parser = count)]
    count: Option<u64>,
    /// Worker threads [default: one for each core]
    #[arg(long, value_name = "N")]
    threads: Option<usize>,
    #[command(flatten)]
    pub frame: FrameFlags,
    /// What the colours show: shaded, weights, joint:NAME, morphs, normals, skeleton, lod or navigation
    #[arg(long, value_name = "MODE")]
    view: Option<DebugView>,
    #[command(flatten)]
    pub adapter: AdapterFlags,
    /// Write every frame's scopes to a file for puffin_viewer
    #[arg(long, value_name = "FILE.puffin", value_parser = path_parser(destination::file))]
    pub profile: Option<PathBuf>,
    /// Stream them to puffin_viewer, on a port or an IP address and port [default: 127.0.0.1:8585]
    #[arg(long, value_name = "ADDRESS", num_args = 0..=1, default_missing_value = "8585", value_parser = address)]
    serve_profile: Option<SocketAddr>,
}

impl PlayFlags {
    pub fn options(&self) -> Options {
        Options { count: self.count, threads: self.threads.unwrap_or(0), ..self.frame.options(&self.scene) }
    }

    /// What to load the scene from again.
    pub fn source(&self) -> (PathBuf, Options) {
        (self.scene.path.clone(), self.options())
    }

    /// Loads the scene and runs `work` under the profiler. The profile is saved even if `work` fails.
    pub fn play(&self, work: impl FnOnce(Engine) -> CliResult) -> CliResult {
        let profiler = Profiler::start(self.profile.as_deref(), self.serve_profile)?;
        if let Some(address) = self.serve_profile {
            terminal::tell(format_args!("serving the profile; watch it with: puffin_viewer --url {address}"));
            terminal::warn((!address.ip().is_loopback()).then_some("other machines can read the profile"));
        }
        let mut engine = self.scene.load(&self.options())?;
        engine.set_debug_view(self.view.clone().unwrap_or_default())?;
        let result = work(engine);
        result.and(profiler.finish().map_err(Into::into))
    }
}

/// What `bench`, `capacity` and `advise` hold a run against.
#[derive(Args)]
pub struct BudgetFlags {
    /// The time that 95% of frames must stay within
    #[arg(long, value_name = "MS", value_parser = positive)]
    budget_ms: Option<f32>,
    /// The time that counts: the whole frame's, or that of its CPU stages alone
    #[arg(long, value_name = "frame|cpu", default_value = "frame")]
    pub measure: Measure,
}

impl BudgetFlags {
    pub fn budget(&self) -> Option<Budget> {
        self.budget_ms.map(|ms| Budget { ms, measure: self.measure })
    }
}

/// How `capacity` and `sweep` make each of their runs.
#[derive(Args)]
pub struct TrialFlags {
    /// Keep the scene's own area and camera, so that the crowd grows denser and not farther
    #[arg(long)]
    pub hold_area: bool,
    /// Frames to measure in each run
    #[arg(long, value_name = "N", default_value_t = 60, value_parser = at_least_one)]
    frames: u64,
    #[command(flatten)]
    pub frame: FrameFlags,
    /// Do all of the CPU's work and none of the GPU's. Needs no adapter
    #[arg(long)]
    no_render: bool,
    #[command(flatten)]
    pub adapter: AdapterFlags,
}

impl TrialFlags {
    pub fn schedule(&self) -> Schedule {
        Schedule::bench(self.frame.time, self.frames)
    }

    pub fn gpu(&self) -> CliResult<Option<Gpu>> {
        self.adapter.open_unless(self.no_render)
    }
}

#[derive(Args)]
pub struct AdapterFlags {
    /// Part of a name, or a number, from `throng adapters` [default: the best]
    #[arg(long, value_name = "NAME")]
    adapter: Option<String>,
    /// The graphics API
    #[arg(long, value_enum, ignore_case = true)]
    backend: Option<Backend>,
}

#[derive(Clone, Copy, ValueEnum)]
enum Backend {
    Vulkan,
    Metal,
    Dx12,
    Gl,
}

impl AdapterFlags {
    pub fn choice(&self) -> AdapterChoice {
        let backend = self.backend.map(|backend| match backend {
            Backend::Vulkan => wgpu::Backend::Vulkan,
            Backend::Metal => wgpu::Backend::Metal,
            Backend::Dx12 => wgpu::Backend::Dx12,
            Backend::Gl => wgpu::Backend::Gl,
        });
        AdapterChoice { backend, adapter: self.adapter.clone() }
    }

    /// Opens the adapter for a measurement. A missing adapter is an error, so that a run meant to draw never
    /// silently measures the CPU alone.
    pub fn open_unless(&self, no_render: bool) -> CliResult<Option<Gpu>> {
        let gpu = (!no_render).then(|| Gpu::headless(&self.choice())).transpose();
        gpu.map_err(|cause| Failure::new(format_args!("{cause}. With --no-render, none is needed")))
    }
}

#[derive(Args)]
pub struct ClipFlags {
    /// The clip to sample [default: the rest pose]
    #[arg(long, value_name = "NAME", conflicts_with = "clip_index")]
    clip: Option<String>,
    /// The same by its place in the file, from 0
    #[arg(long, value_name = "I")]
    clip_index: Option<usize>,
    /// Into the clip, clamped at its ends [default: 0]
    #[arg(long, value_name = "SECONDS", allow_negative_numbers = true, value_parser = finite)]
    time: Option<f32>,
}

impl ClipFlags {
    pub fn is_given(&self) -> bool {
        self.clip.is_some() || self.clip_index.is_some() || self.time.is_some()
    }

    /// The clip and the time, or `None` for the rest pose.
    pub fn find(&self, scene: &SceneFlags, asset: &CharacterAsset) -> CliResult<Option<(usize, f32)>> {
        let names = asset.clips.iter().map(|clip| &clip.name);
        let found = match (&self.clip, self.clip_index) {
            (Some(name), _) => lookup::find("clip", name, names),
            (_, Some(index)) if index < names.len() => Ok(index),
            (_, Some(index)) => {
                Err(format!("there is no clip {index} among its {}; count from 0", names.len()))
            }
            (None, None) => {
                terminal::warn(
                    self.time.map(|_| "--time does nothing without --clip; this is the rest pose"),
                );
                return Ok(None);
            }
        };
        let clip = found.map_err(|cause| Failure::new(format_args!("{}: {cause}", scene.path.display())))?;
        Ok(Some((clip, self.time.unwrap_or(0.0))))
    }
}

fn finite(text: &str) -> Result<f32, &'static str> {
    text.parse().ok().filter(|number: &f32| number.is_finite()).ok_or("expected a number")
}

pub fn not_negative(text: &str) -> Result<f32, &'static str> {
    finite(text).ok().filter(|&number| number >= 0.0).ok_or("expected a number, 0 or more")
}

pub fn positive(text: &str) -> Result<f32, &'static str> {
    finite(text).ok().filter(|&number| number > 0.0).ok_or("expected a number above 0")
}

pub fn count(text: &str) -> Result<u64, &'static str> {
    crate::format::parse_count(text).ok_or("expected a whole number, such as 50000")
}

pub fn at_least_one(text: &str) -> Result<u64, &'static str> {
    text.parse().ok().filter(|&number| number > 0).ok_or("expected a whole number, 1 or more")
}

pub fn run_count(text: &str) -> Result<usize, &'static str> {
    text.parse().ok().filter(|runs| (1..=1000).contains(runs)).ok_or("expected a whole number from 1 to 1000")
}

pub fn size(text: &str) -> Result<[u32; 2], &'static str> {
    let side = |text: &str| text.parse().ok().filter(|&side| side > 0);
    let sides =
        text.split_once(['x', 'X', '×']).and_then(|(width, height)| Some([side(width)?, side(height)?]));
    sides.ok_or("expected a width and a height, such as 1280x720")
}

/// Host names are never resolved, and a bare port binds to loopback.
fn address(text: &str) -> Result<SocketAddr, &'static str> {
    let port = text.strip_prefix("localhost:").unwrap_or(text).parse::<u16>();
    let address = port.map(|port| (Ipv4Addr::LOCALHOST, port).into()).or_else(|_| text.parse::<SocketAddr>());
    let advice = "expected a port, or an IP address and a port such as 127.0.0.1:8585; the scene goes before this flag";
    address.ok().filter(|address| address.port() != 0).ok_or(advice)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_port_alone_is_on_loopback() {
        for text in ["9000", "localhost:9000", "127.0.0.1:9000"] {
            assert_eq!(address(text).unwrap().to_string(), "127.0.0.1:9000");
        }
        assert!(["plaza", "0", "70000"].iter().all(|text| address(text).is_err()));
    }
}
