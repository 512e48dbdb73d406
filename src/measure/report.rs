//! What a run reports. Scripts read these keys, so they may be added to and never changed.

use indexmap::IndexMap;
use serde::{Serialize, Serializer};

use super::load::{BUSY_CAVEAT, is_busy};
use super::machine::Machine;
use super::{Bottleneck, Method, Schedule, TimeStats};
use crate::assets::MAX_LODS;
use crate::engine::{Engine, STAGES};
use crate::prepare::{Counts, DebugView};
use crate::render::Renderer;
use crate::scene::{CullTechnique, PipelineSpec, Shortcuts};

pub const VERSION: u32 = 1;

#[derive(Clone, Debug, Serialize)]
pub struct Report {
    pub version: u32,
    /// The number of frames measured in each run.
    pub frames: u64,
    pub runs: usize,
    /// The median frame of each run.
    pub run_ms: Vec<f32>,
    /// How many of the fastest runs the times are taken from.
    pub counted_runs: usize,
    /// The time of a fixed loop on the worker threads, which shows how fast the machine was meanwhile.
    pub reference_ms: TimeStats,
    /// The share of the machine's cores that other programs used meanwhile, where that was measured.
    pub other_load: Option<f32>,
    pub threads: usize,
    pub state_hash: String,
    /// Whether Ctrl-C cut the run short.
    pub interrupted: bool,
    pub build: Build,
    pub machine: Machine,
    pub scene: SceneIdentity,
    pub settings: Settings,
    #[serde(flatten)]
    pub counts: MeanCounts,
    pub gpu_bytes: u64,
    pub peak_rss_bytes: u64,
    pub peak_rss_sampled: bool,
    pub method: Method,
    pub bottleneck: Bottleneck,
    /// `frame`, `cpu`, then each stage.
    pub ms: IndexMap<&'static str, TimeStats>,
    /// From the start of a frame's simulation until the CPU saw that the GPU had finished it.
    pub latency_ms: TimeStats,
    /// The part of the `draw` stage in which the CPU only waited for the GPU.
    pub wait_ms: TimeStats,
    /// Each pass's time from GPU timestamps, if the adapter supports them.
    pub gpu_ms: Option<IndexMap<&'static str, TimeStats>>,
    /// Frame times, in order. A long run is subsampled.
    pub frame_ms: Vec<f32>,
    pub warnings: Vec<String>,
}

impl Report {
    /// The stages that ran.
    pub fn stages(&self) -> impl Iterator<Item = (&'static str, TimeStats)> {
        STAGES.into_iter().map(|stage| (stage, self.ms[stage])).filter(|(_, stats)| stats.max > 0.0)
    }

    /// The passes that ran, if the adapter has timestamps.
    pub fn passes(&self) -> impl Iterator<Item = (&'static str, TimeStats)> {
        let passes = self.gpu_ms.iter().flatten().map(|(&pass, &stats)| (pass, stats));
        passes.filter(|(_, stats)| stats.max > 0.0)
    }

    pub fn limiting_stage(&self) -> &'static str {
        self.stage_of(self.bottleneck)
    }

    /// The stage that stands for `side`. For the CPU, that is its slowest stage.
    pub(super) fn stage_of(&self, side: Bottleneck) -> &'static str {
        match side {
            Bottleneck::Gpu => "draw",
            Bottleneck::Upload => "upload",
            Bottleneck::Cpu => {
                let on_cpu = STAGES.into_iter().take_while(|&stage| stage != "upload");
                on_cpu.max_by(|a, b| self.ms[a].p50.total_cmp(&self.ms[b].p50)).expect("there are CPU stages")
            }
        }
    }

    /// Whether emitters kept the crowd below its count.
    pub fn is_unfilled(&self) -> bool {
        self.frames > 0 && self.counts.simulated.get().round() < self.settings.count as f64
    }

    /// Whether the scene's frame budget raised the error allowed.
    pub fn is_coarsened(&self) -> bool {
        self.counts.quality_pixels.get() > f64::from(self.settings.quality) + 1e-3
    }

    /// What a reader must know before trusting the times.
    pub fn caveats(&self) -> impl Iterator<Item = &'static str> {
        let caveats = [
            (self.machine.software_adapter, "The adapter is software: its times say nothing of a GPU."),
            (!self.settings.render, "Nothing was drawn: the times are of CPU work alone."),
            (
                self.settings.asked.pose != self.settings.pipeline.pose,
                "The CPU posed: `pipeline.pose = \"gpu\"` needs drawing, on an adapter with compute shaders.",
            ),
            (
                self.settings.asked.cull == CullTechnique::Gpu
                    && self.settings.pipeline.cull != CullTechnique::Gpu,
                "The CPU culled: `pipeline.cull = \"gpu\"` cannot run with this scene and adapter, or without drawing.",
            ),
            (
                self.is_unfilled(),
                "Fewer were alive than the count: emitters start empty, and their rate may not fill it.",
            ),
            (self.is_coarsened(), "The picture is coarser than `quality`, to meet `render.budget_ms`."),
            (self.settings.warm_up_frames == 0, "There was no warm-up: `throng bench` times steady frames."),
            (is_busy(self.other_load), BUSY_CAVEAT),
            (self.build.debug, "This is a debug build: a release build is much faster."),
            (self.interrupted, "The run was interrupted: this is what it had measured."),
        ];
        caveats.into_iter().filter_map(|(applies, caveat)| applies.then_some(caveat))
    }
}

#[derive(Clone, Copy, Debug, Serialize)]
pub struct Build {
    pub throng: &'static str,
    pub debug: bool,
}

impl Build {
    pub const THIS: Self = Self { throng: env!("CARGO_PKG_VERSION"), debug: cfg!(debug_assertions) };
}

#[derive(Clone, Debug, Serialize)]
pub struct SceneIdentity {
    pub name: String,
    pub path: String,
    /// A hash of the contents of the scene and of every file that the scene reads.
    pub hash: String,
}

impl SceneIdentity {
    pub fn new(engine: &Engine) -> Self {
        let path = &engine.scene().path;
        Self {
            name: path.file_stem().unwrap_or_default().to_string_lossy().into_owned(),
            path: path.display().to_string(),
            hash: super::hash::files(engine),
        }
    }
}

/// The effective settings, after command-line flags and adapter limits were applied.
#[derive(Clone, Debug, Serialize)]
pub struct Settings {
    pub count: u64,
    pub seed: u64,
    pub size: [u32; 2],
    pub render: bool,
    pub shortcuts: Shortcuts,
    pub pipeline: PipelineSpec,
    /// The features of animation that `pipeline.pose` left out of the picture.
    pub pose_drops: &'static [&'static str],
    #[serde(skip)]
    pub asked: PipelineSpec,
    pub quality: f32,
    pub budget_ms: Option<f32>,
    pub msaa: u32,
    pub shadow_cascades: usize,
    pub atlas: bool,
    pub merge: bool,
    pub compress_textures: bool,
    pub view: String,
    /// The steps simulated before the first frame.
    pub skipped_steps: u64,
    pub warm_up_frames: u64,
    pub set: Vec<String>,
}

impl Settings {
    pub fn new(engine: &Engine, renderer: Option<&Renderer>, schedule: Schedule) -> Self {
        let requested = &engine.scene().description.render;
        let actual = renderer.map(|renderer| renderer.settings);
        let shortcuts = engine.tuning().shortcuts;
        Self {
            count: engine.count(),
            seed: engine.seed(),
            size: engine.size(),
            render: renderer.is_some(),
            shortcuts: Shortcuts {
                occlusion: shortcuts.culls_occluded()
                    && renderer.is_some_and(|renderer| renderer.settings.occlusion),
                ..shortcuts
            },
            pipeline: PipelineSpec { cull: engine.cull_in_force(), pose: engine.pose_in_force() },
            pose_drops: engine.pose_in_force().drops(),
            asked: engine.tuning().pipeline,
            quality: engine.tuning().quality,
            budget_ms: requested.budget_ms,
            msaa: actual.map_or(requested.msaa, |actual| actual.msaa),
            shadow_cascades: engine.cascade_settings().map_or(0, |cascades| cascades.count),
            atlas: requested.atlas,
            merge: requested.merge,
            compress_textures: actual.map_or(requested.compress_textures, |actual| actual.compress_textures),
            view: match &engine.tuning().debug_view {
                DebugView::Joint(name) => format!("joint:{name}"),
                view => view.name().to_owned(),
            },
            skipped_steps: schedule.skipped,
            warm_up_frames: schedule.warm_up,
            set: engine.scene().overrides.iter().map(ToString::to_string).collect(),
        }
    }

    /// The posing technique, with what it drops.
    pub fn pose_text(&self) -> String {
        let name = self.pipeline.pose.name();
        match self.pose_drops {
            [] => name.into(),
            drops => format!("{name}, which drops {}", drops.join(", ")),
        }
    }

    /// The names of the shortcuts that were on, or `none`.
    pub fn shortcut_names(&self) -> String {
        let Shortcuts { cull, lod, throttle, share, occlusion } = self.shortcuts;
        let all = [
            ("cull", cull),
            ("lod", lod),
            ("throttle", throttle),
            ("share", share),
            ("occlusion", occlusion),
        ];
        let on: Vec<_> = all.into_iter().filter_map(|(name, is_on)| is_on.then_some(name)).collect();
        if on.is_empty() { "none".into() } else { on.join(", ") }
    }
}

/// A mean over frames. Whole numbers are serialised as integers.
#[derive(Clone, Copy, Debug, Default)]
pub struct Mean {
    sum: f64,
    frames: u64,
}

impl Mean {
    fn add(&mut self, value: f64) {
        self.sum += value;
        self.frames += 1;
    }

    pub fn get(self) -> f64 {
        (self.sum / self.frames.max(1) as f64 * 1e3).round() / 1e3
    }
}

impl Serialize for Mean {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let mean = self.get();
        if mean.fract() == 0.0 {
            serializer.serialize_u64(mean as u64)
        } else {
            serializer.serialize_f64(mean)
        }
    }
}

#[derive(Clone, Debug, Default, Serialize)]
pub struct MeanCounts {
    pub simulated: Mean,
    pub posed: Mean,
    pub drawn: Mean,
    /// Finest first.
    pub posed_by_lod: [Mean; MAX_LODS],
    pub drawn_by_lod: [Mean; MAX_LODS],
    pub draw_calls: Mean,
    pub triangles: Mean,
    pub shadow_draw_calls: Mean,
    pub shadow_triangles: Mean,
    /// In all passes.
    pub vertices_skinned: Mean,
    pub active_morphs: Mean,
    pub upload_bytes: Mean,
    /// The error allowed, after the scene's frame budget has coarsened it.
    pub quality_pixels: Mean,
}

impl MeanCounts {
    pub(super) fn add(&mut self, counts: &Counts, quality_pixels: f32) {
        let Counts { main, shadows, .. } = counts;
        let totals = [
            (&mut self.simulated, counts.simulated),
            (&mut self.posed, counts.posed.iter().sum()),
            (&mut self.drawn, counts.drawn.iter().sum()),
            (&mut self.draw_calls, main.draw_calls),
            (&mut self.triangles, main.triangles),
            (&mut self.shadow_draw_calls, shadows.draw_calls),
            (&mut self.shadow_triangles, shadows.triangles),
            (&mut self.vertices_skinned, main.vertices + shadows.vertices),
            (&mut self.active_morphs, counts.active_morphs),
            (&mut self.upload_bytes, counts.upload_bytes),
        ];
        let posed = self.posed_by_lod.iter_mut().zip(counts.posed);
        let drawn = self.drawn_by_lod.iter_mut().zip(counts.drawn);
        totals.into_iter().chain(posed).chain(drawn).for_each(|(mean, count)| mean.add(count as f64));
        self.quality_pixels.add(quality_pixels.into());
    }

    /// The number of LODs, up to the coarsest at which any character was posed or drawn.
    pub fn lods_in_use(&self) -> usize {
        let is_used = |&lod: &usize| self.posed_by_lod[lod].get() + self.drawn_by_lod[lod].get() > 0.0;
        (0..MAX_LODS).rfind(is_used).map_or(1, |lod| lod + 1)
    }
}
