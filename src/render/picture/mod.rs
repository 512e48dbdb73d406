//! Throng's own picture: the crowd under a sky, in a level or on a ground, with cascaded shadows.

mod attachments;
pub(super) mod backdrop;
pub(super) mod environment;
mod footprint;
mod lighting;
mod scenery;

use std::sync::Arc;

pub use lighting::Lighting;

use self::attachments::Attachments;
use self::backdrop::Backdrop;
use self::environment::EnvironmentGroup;
use self::scenery::SceneryPass;
use super::pass::Targets;
use super::pass::impostors::teams::Teams;
use super::pass::occlusion::Occlusion;
use super::timer::Timer;
use super::{CrowdPass, Gpu, PassOptions};
use crate::assets::CharacterAsset;
use crate::assets::world::Scenery;
use crate::error::Error;
use crate::prepare::{Camera, Counts, Frame};

/// Choices that hold for a renderer's life.
#[derive(Clone, Copy, Debug)]
pub struct Settings {
    /// The format of the pictures that it draws to. An sRGB one.
    pub format: wgpu::TextureFormat,
    pub msaa: u32,
    pub compress_textures: bool,
    /// As asked: whether occlusion culling is wanted. In the end: whether the adapter can do it, since each
    /// frame's shortcuts may switch it on.
    pub occlusion: bool,
    /// Whether frames may have impostors. The adapter must be able to draw them.
    pub impostors: bool,
    /// 0 for no shadows.
    pub shadow_cascades: usize,
    pub shadow_resolution: u32,
}

pub struct Renderer {
    gpu: Gpu,
    /// What the adapter could not do as asked.
    pub warnings: Vec<String>,
    /// The settings that it uses in the end.
    pub settings: Settings,
    pub crowd: CrowdPass,
    level: Option<SceneryPass>,
    /// Lies over the level, for a debug view.
    diagram: Option<SceneryPass>,
    options: PassOptions,
    environment: EnvironmentGroup,
    backdrop: Backdrop,
    attachments: Attachments,
    /// A frame begins with [`Self::upload`] and ends with [`Self::draw`].
    pub timer: Timer,
    /// How many cascades the uploaded frame has.
    cascades: usize,
}

impl Renderer {
    pub fn new(
        gpu: &Gpu,
        assets: &[Arc<CharacterAsset>],
        level: Option<&Arc<Scenery>>,
        mut settings: Settings,
    ) -> Result<Self, Error> {
        crate::profile::function!();
        let mut warnings = Vec::new();
        let samples = gpu.nearest_sample_count([settings.format, attachments::DEPTH], settings.msaa);
        if samples != settings.msaa {
            warnings.push(format!("the adapter has no {}x MSAA; using {samples}x", settings.msaa));
            settings.msaa = samples;
        }
        if settings.compress_textures
            && !gpu.device.features().contains(wgpu::Features::TEXTURE_COMPRESSION_BC)
        {
            warnings.push("the adapter has no BC textures; they stay uncompressed".into());
            settings.compress_textures = false;
        }
        if let Some(obstacle) = Occlusion::obstacle(&gpu.adapter, &gpu.device, settings.msaa) {
            warnings
                .extend(settings.occlusion.then(|| format!("{obstacle}, so there is no occlusion culling")));
            settings.occlusion = false;
        } else {
            settings.occlusion = true;
        }

        let environment = EnvironmentGroup::new(&gpu.device, settings)?;
        let has_shadows = settings.shadow_cascades > 0;
        let mut options =
            PassOptions::new(settings.format, attachments::depth_test(wgpu::CompareFunction::Greater, true))
                .samples(settings.msaa)
                .compress_textures(settings.compress_textures)
                .bind_group(&environment.layout)
                .sunlight(environment::wgsl(1, has_shadows))
                .output(environment::OUTPUT_WGSL);
        options.alpha_to_coverage = true;
        if has_shadows {
            options = options.shadows(attachments::shadow_depth_test());
        }
        let mut crowd = CrowdPass::new(&gpu.device, &gpu.queue, assets, options.clone())?;
        if settings.occlusion {
            crowd.enable_occlusion(assets, level.is_some())?;
        }
        if settings.impostors && assets.iter().any(|asset| asset.impostors.is_some()) {
            crowd.enable_impostors(assets, if gpu.is_software() { Teams::NONE } else { Teams::FOR_GPU })?;
        }
        let renderer = Self {
            gpu: gpu.clone(),
            warnings,
            settings,
            crowd,
            level: level.map(|level| SceneryPass::new(gpu, level, options.clone(), true)).transpose()?,
            diagram: None,
            options,
            backdrop: Backdrop::new(&gpu.device, &environment.layout, settings)?,
            environment,
            attachments: Attachments::new(settings),
            timer: Timer::default(),
            cascades: 0,
        };
        gpu.check()?;
        Ok(renderer)
    }

    pub fn show_diagram(&mut self, diagram: Option<&Arc<Scenery>>) -> Result<(), Error> {
        if diagram.map(Arc::as_ptr) != self.diagram.as_ref().map(|shown| Arc::as_ptr(&shown.scenery)) {
            self.diagram =
                diagram.map(|it| SceneryPass::new(&self.gpu, it, self.options.clone(), false)).transpose()?;
        }
        Ok(())
    }

    fn sceneries(&self) -> impl Iterator<Item = &CrowdPass> {
        self.level.iter().chain(&self.diagram).map(|scenery| &scenery.pass)
    }

    /// Those of the crowd as it is really drawn, with the level's draws added.
    pub fn counts(&mut self) -> Counts {
        let mut counts = self.crowd.counts();
        if let Some(level) = self.level.as_mut().map(|level| level.pass.counts()) {
            for (total, more) in [(&mut counts.main, level.main), (&mut counts.shadows, level.shadows)] {
                total.draw_calls += more.draw_calls;
                total.triangles += more.triangles;
                total.vertices += more.vertices;
            }
        }
        counts
    }

    /// Sends what has changed to the GPU. `frame` was prepared for `camera`, in a picture of `size`.
    pub fn upload(
        &mut self,
        frame: Frame,
        camera: &Camera,
        size: [u32; 2],
        lighting: &Lighting,
    ) -> Result<(), Error> {
        self.gpu.check()?;
        self.attachments.resize(&self.gpu.device, size)?;
        self.environment.upload(&self.gpu.queue, camera, size, &frame.view.cascades, lighting);
        self.cascades = frame.shadow_count();
        self.timer.begin_frame(&self.gpu.device);
        let shadow_resolution = self.settings.shadow_resolution;
        let targets = self.attachments.depth().map(|depth| Targets { depth, shadow_resolution });
        let uploaded = self.crowd.upload_for(frame, &lighting.light, targets, &self.timer).and_then(|()| {
            self.level
                .iter_mut()
                .chain(&mut self.diagram)
                .try_for_each(|scenery| scenery.upload(frame, &lighting.light))
        });
        // A failed device explains any other error.
        self.gpu.check()?;
        uploaded
    }

    /// Draws the frame that was uploaded, into a `picture` of its size. It waits for the GPU only in the first
    /// frame that the GPU culls, which has no earlier frame to take its counts from.
    pub fn draw(&mut self, picture: &wgpu::TextureView) -> Result<(), Error> {
        let mut encoder = self.gpu.encoder("draw");
        let impostors = self.crowd.impostors();
        let rasterise = |encoder: &mut wgpu::CommandEncoder, view| {
            impostors.inspect(|impostors| {
                impostors.rasterise(encoder, view, &self.environment.bind_group, &self.timer)
            });
        };
        for (cascade, map) in self.environment.shadow_maps.iter().enumerate().take(self.cascades) {
            rasterise(&mut encoder, 1 + cascade);
            let mut pass = encoder.begin_render_pass(&wgpu::RenderPassDescriptor {
                label: Some("shadow"),
                depth_stencil_attachment: Some(attachments::cleared_depth(map)),
                timestamp_writes: self.timer.render_pass("shadows"),
                ..Default::default()
            });
            self.sceneries().for_each(|scenery| scenery.draw_shadow(&mut pass, cascade));
            self.crowd.draw_shadow(&mut pass, cascade);
            impostors.inspect(|impostors| impostors.resolve(&mut pass, 1 + cascade));
        }
        rasterise(&mut encoder, 0);

        let phases = self.crowd.phases();
        for (phase, slabs) in phases.iter().enumerate() {
            let is_last = phase + 1 == phases.len();
            if phase > 0 {
                let descriptor = wgpu::ComputePassDescriptor {
                    label: Some("occlusion"),
                    timestamp_writes: self.timer.compute_pass("occlusion"),
                };
                self.crowd.cull_occluded(&mut encoder.begin_compute_pass(&descriptor), phase);
            }
            let timestamps = self.timer.render_pass("main");
            let mut pass = self.attachments.begin(&mut encoder, picture, [phase == 0, is_last], timestamps);
            pass.set_bind_group(1, &self.environment.bind_group, &[]);
            if phase == 0 {
                self.sceneries().for_each(|scenery| scenery.draw_opaque(&mut pass));
            }
            self.crowd.draw_slabs(&mut pass, slabs.clone());
            if is_last {
                self.backdrop.draw(&mut pass, &self.environment.bind_group, self.cascades > 0);
                impostors.inspect(|impostors| impostors.resolve(&mut pass, 0));
                pass.set_bind_group(1, &self.environment.bind_group, &[]);
                self.crowd.draw_blended(&mut pass);
                self.sceneries().for_each(|scenery| scenery.draw_blended(&mut pass));
            }
        }
        self.crowd.read_back(&mut encoder)?;

        self.gpu.check()?;
        self.gpu.queue.submit([encoder.finish()]);
        self.timer.end_frame(&self.gpu);
        if self.crowd.lacks_counts() {
            self.gpu.wait()?;
        }
        Ok(self.gpu.check()?)
    }

    /// The size of its buffers and textures.
    pub fn bytes(&self) -> u64 {
        self.crowd.bytes()
            + self.sceneries().map(CrowdPass::bytes).sum::<u64>()
            + self.environment.bytes()
            + self.attachments.bytes()
    }
}
