//! The crowd pass: it uploads frames, and draws their characters into its caller's render passes.

pub(super) mod asset;
mod capture;
pub(super) mod culling;
mod data_texture;
mod draw_calls;
pub(super) mod frame_data;
pub(super) mod impostors;
mod layouts;
mod lean_vertex;
pub(super) mod occlusion;
mod options;
mod pipelines;
pub(super) mod posing;
#[cfg(test)]
mod read_palettes;
mod readback;
pub(super) mod shaders;
mod slabs;
mod staging;
mod uploads;

use std::ops::{Range, RangeInclusive};
use std::sync::Arc;

pub use capture::skin_one;
pub use culling::can_cull;
pub use impostors::can_draw_impostors;
pub use options::{Light, PassOptions};
pub use posing::can_pose;

use self::asset::GpuAsset;
use self::culling::{CullPass, Outputs};
use self::draw_calls::{DrawCalls, Group};
use self::frame_data::FrameData;
use self::impostors::ImpostorPass;
use self::occlusion::Occlusion;
use self::pipelines::Pipelines;
use self::shaders::Variant;
use self::slabs::{SLABS, Slabs};
use self::staging::{Staging, Upload};
use self::uploads::Uploads;
use super::timer::Timer;
use super::{GpuError, resources};
use crate::assets::CharacterAsset;
use crate::error::{Error, ErrorKind};
use crate::prepare::{Counts, DebugView, DrawCounts, Frame};

/// Draws one engine's crowd into a program's own `wgpu` render passes.
///
/// In each frame, call [`upload`](Self::upload) once. Then record the draws into your passes, and submit
/// them before the next upload. Drawing changes the pass's pipeline, its vertex buffers 0 and 1, its index
/// buffer, and its bind groups 0, 2 and 3.
pub struct CrowdPass {
    device: wgpu::Device,
    queue: wgpu::Queue,
    assets: Vec<GpuAsset>,
    pipelines: Pipelines,
    /// The view that `pipelines` was last warmed up for.
    debug_view: DebugView,
    staging: Staging,
    frame_data: FrameData,
    slabs: Slabs,
    draw_calls: DrawCalls,
    occlusion: Option<Occlusion>,
    impostors: Option<ImpostorPass>,
    /// Of the impostors.
    records: wgpu::Buffer,
    /// Created for the first frame that leaves its culling to the GPU.
    culling: Option<CullPass>,
}

/// What Throng's own renderer draws a frame into. Occlusion culling and impostors need to know.
#[derive(Clone, Copy)]
pub(super) struct Targets<'a> {
    /// Of the main pass.
    pub depth: &'a wgpu::TextureView,
    /// Texels along the side of a shadow map.
    pub shadow_resolution: u32,
}

impl CrowdPass {
    /// Uploads the meshes and textures of [`Engine::assets`](crate::Engine::assets), and creates every pipeline.
    ///
    /// The device needs no features. With `MULTI_DRAW_INDIRECT_COUNT` and `INDIRECT_FIRST_INSTANCE`, draws
    /// are batched. A mistake in `options` or in their WGSL is an error of [`ErrorKind::Gpu`]. Textures that
    /// would not fit in main memory once decoded are one of [`ErrorKind::OutOfMemory`].
    pub fn new(
        device: &wgpu::Device,
        queue: &wgpu::Queue,
        assets: &[Arc<CharacterAsset>],
        options: PassOptions,
    ) -> Result<Self, Error> {
        crate::profile::function!();
        let compress =
            options.compress_textures && device.features().contains(wgpu::Features::TEXTURE_COMPRESSION_BC);
        let mut pipelines = Pipelines::new(device, options);
        let debug_view = DebugView::default();
        assets.iter().try_for_each(|asset| pipelines.warm_up(device, asset, &debug_view))?;
        let mut uploads = Uploads::new(device, queue, assets, compress)?;
        let assets = assets.iter().map(|asset| GpuAsset::new(&mut uploads, &pipelines.layouts, asset));
        Ok(Self {
            device: device.clone(),
            queue: queue.clone(),
            assets: assets.collect::<Result<_, _>>()?,
            frame_data: FrameData::new(device, &pipelines.layouts)?,
            pipelines,
            debug_view,
            staging: Staging::default(),
            slabs: Slabs::default(),
            draw_calls: DrawCalls::new(device, false)?,
            occlusion: None,
            impostors: None,
            records: resources::buffer(
                device,
                "bytes of distant characters",
                0,
                wgpu::BufferUsages::COPY_DST,
            )?,
            culling: None,
        })
    }

    /// Submits the copies of whatever has changed since the last upload. Frames may be skipped.
    ///
    /// With `pipeline.pose = "gpu"` it also submits the compute pass that poses the characters. On a device
    /// without compute shaders it poses them itself, on the calling thread.
    ///
    /// The staging buffers are filled on the current `rayon` pool. After an error, nothing is drawn until an
    /// upload succeeds.
    pub fn upload(&mut self, frame: Frame, light: &Light) -> Result<(), Error> {
        self.upload_for(frame, light, None, &Timer::default())
    }

    /// With `targets`, the frame may have impostors, and be drawn in phases with occlusion culling between.
    /// The GPU's work is counted by `timer`.
    pub(super) fn upload_for(
        &mut self,
        frame: Frame,
        light: &Light,
        targets: Option<Targets>,
        timer: &Timer,
    ) -> Result<(), Error> {
        self.try_upload(frame, light, targets, timer).inspect_err(|_| {
            self.draw_calls.clear();
            self.impostors.iter_mut().for_each(ImpostorPass::clear);
            self.culling.iter_mut().for_each(CullPass::clear);
        })
    }

    fn try_upload(
        &mut self,
        frame: Frame,
        light: &Light,
        targets: Option<Targets>,
        timer: &Timer,
    ) -> Result<(), Error> {
        if !frame
            .assets
            .iter()
            .map(Arc::as_ptr)
            .eq(self.assets.iter().map(|on_gpu| Arc::as_ptr(&on_gpu.asset)))
        {
            return Err(Error::new(
                ErrorKind::InvalidArgument,
                "the frame is of another engine than this crowd pass's assets",
            ));
        }
        self.switch_debug_view(frame.debug_view)?;
        let mut encoder = resources::encoder(&self.device, "crowd upload");
        let Self { device, queue, staging, .. } = self;
        self.frame_data.upload(
            &mut Upload { device, queue, staging, encoder: &mut encoder },
            frame,
            timer,
        )?;
        timer.copies("upload", &mut encoder, |encoder| self.upload_draws(encoder, frame, targets))?;
        if let Some(culling) = self.gpu_culled() {
            let descriptor = wgpu::ComputePassDescriptor {
                label: Some("cull"),
                timestamp_writes: timer.compute_pass("cull"),
            };
            culling.decide(&mut encoder.begin_compute_pass(&descriptor));
            self.impostors
                .iter()
                .for_each(|impostors| impostors.copy_count(&mut encoder, culling.impostor_count()));
        }
        self.frame_data.commit(&self.queue, frame, light);
        self.queue.submit([encoder.finish()]);
        Ok(())
    }

    fn upload_draws(
        &mut self,
        encoder: &mut wgpu::CommandEncoder,
        frame: Frame,
        targets: Option<Targets>,
    ) -> Result<(), GpuError> {
        if frame.gpu_culling.is_some() && self.culling.is_none() {
            self.allow_compute()?;
            self.culling =
                Some(CullPass::new(&self.device, &frame.impostors.layout, self.occlusion.as_ref())?);
        }
        let Self { device, queue, staging, slabs, draw_calls, frame_data, records, .. } = self;
        let upload = &mut Upload { device, queue, staging, encoder };
        let mut occlusion = self.occlusion.as_mut().zip(targets.map(|targets| targets.depth));
        let mut record_count = frame.impostors.records.len() / frame.impostors.layout.words;
        if let Some((pass, culling)) = self.culling.as_mut().zip(frame.gpu_culling) {
            record_count =
                pass.upload(upload, frame, culling, Outputs { frame_data, draw_calls, records, occlusion })?;
        } else {
            self.culling.iter_mut().for_each(CullPass::clear);
            upload.refill(records, "bytes of distant characters", &frame.impostors.records)?;
            slabs.sort(frame);
            let phase_starts = occlusion
                .as_mut()
                .map(|(occlusion, depth)| occlusion.plan(device, frame, &slabs.triangles(frame), depth));
            draw_calls.build(
                frame,
                slabs,
                phase_starts.unwrap_or_default(),
                self.pipelines.options.shadows.is_some(),
            );
            draw_calls.upload(upload, slabs)?;
            if let Some((occlusion, depth)) = occlusion.filter(|_| !draw_calls.blocks.is_empty()) {
                occlusion.upload(upload, frame, frame_data, draw_calls, depth)?;
            }
        }
        if let Some((impostors, Targets { depth, shadow_resolution })) = self.impostors.as_mut().zip(targets)
        {
            let sizes = [[depth.texture().width(), depth.texture().height()], [shadow_resolution; 2]];
            impostors.upload(upload, frame, frame_data, (records, record_count), sizes)?;
        }
        Ok(())
    }

    /// Draws the main view: [`draw_opaque`](Self::draw_opaque), then [`draw_blended`](Self::draw_blended).
    pub fn draw(&self, pass: &mut wgpu::RenderPass) {
        self.draw_opaque(pass);
        self.draw_blended(pass);
    }

    /// Draws the surfaces of the main view that write depth: opaque and masked ones, and the solid parts of blended ones.
    pub fn draw_opaque(&self, pass: &mut wgpu::RenderPass) {
        self.draw_slabs(pass, 0..SLABS);
    }

    /// Draws the blended surfaces of the main view. Call it after all opaque geometry, yours included.
    pub fn draw_blended(&self, pass: &mut wgpu::RenderPass) {
        self.record(pass, 0, Group::Blended..=Group::Blended);
    }

    /// Draws the casters of one of the frame's shadow views. Without [`PassOptions::shadows`], or from
    /// [`Frame::shadow_count`] on, there are none.
    pub fn draw_shadow(&self, pass: &mut wgpu::RenderPass, shadow: usize) {
        self.record(pass, shadow.saturating_add(1), Group::Shadow(shadow)..=Group::Shadow(shadow));
    }

    /// The size of its buffers and textures, staging included.
    pub fn bytes(&self) -> u64 {
        let occlusion = self.occlusion.as_ref().map_or(0, Occlusion::bytes);
        self.asset_bytes()
            + occlusion
            + self.records.size()
            + self.culling.as_ref().map_or(0, CullPass::bytes)
            + self.impostors.as_ref().map_or(0, ImpostorPass::bytes)
            + self.staging.bytes()
            + self.frame_data.bytes()
            + self.draw_calls.bytes()
    }

    pub(super) fn asset_bytes(&self) -> u64 {
        let sprites = self.impostors.as_ref().map_or(0, ImpostorPass::sprite_bytes);
        self.assets.iter().map(|asset| asset.bytes).sum::<u64>() + sprites
    }

    /// The WGSL that [`PassOptions::shader`] is joined with, as it is for a linearly skinned character with every feature.
    /// It morphs and skins. Use it to check your shader offline, or to read the frame's buffers in a renderer of your own.
    pub fn wgsl() -> String {
        Variant { influences: 8, morphs: true, tinted: true, maps: 1, packed: 1, ..Variant::default() }
            .join(&[])
    }

    fn record(&self, pass: &mut wgpu::RenderPass, view: usize, groups: RangeInclusive<Group>) {
        if let Some(bind_group) = self.frame_data.bind_groups.get(view) {
            pass.set_bind_group(0, bind_group, &[]);
            self.draw_calls.record(pass, &self.pipelines, &self.assets, groups);
        }
    }

    fn switch_debug_view(&mut self, debug_view: &DebugView) -> Result<(), GpuError> {
        if *debug_view == self.debug_view {
            return Ok(());
        }
        for on_gpu in &self.assets {
            self.pipelines.warm_up(&self.device, &on_gpu.asset, debug_view)?;
            if let DebugView::Joint(name) = debug_view {
                on_gpu.show_joint(&self.queue, name);
            }
        }
        self.debug_view.clone_from(debug_view);
        Ok(())
    }
}

/// Occlusion culling, impostors and GPU culling, for a caller that can put compute passes between its own: Throng's renderer.
impl CrowdPass {
    pub(super) fn enable_impostors(
        &mut self,
        assets: &[Arc<CharacterAsset>],
        teams: impostors::teams::Teams,
    ) -> Result<(), GpuError> {
        self.impostors =
            Some(ImpostorPass::new(&self.device, &self.queue, assets, &self.pipelines.options, teams)?);
        self.allow_compute()
    }

    pub(super) fn impostors(&self) -> Option<&ImpostorPass> {
        self.impostors.as_ref()
    }

    pub(super) fn enable_occlusion(
        &mut self,
        assets: &[Arc<CharacterAsset>],
        has_level: bool,
    ) -> Result<(), GpuError> {
        self.occlusion = Some(Occlusion::new(
            &self.device,
            &self.queue,
            assets,
            self.pipelines.options.samples,
            has_level,
        )?);
        self.allow_compute()
    }

    /// Replaces the buffers of the draws and of the impostors with ones that compute shaders can bind.
    fn allow_compute(&mut self) -> Result<(), GpuError> {
        self.draw_calls = DrawCalls::new(&self.device, true)?;
        let usage = wgpu::BufferUsages::STORAGE | wgpu::BufferUsages::COPY_DST;
        self.records = resources::buffer(&self.device, "bytes of distant characters", 0, usage)?;
        Ok(())
    }

    /// If the GPU culls the uploaded frame.
    fn gpu_culled(&self) -> Option<&CullPass> {
        self.culling.as_ref().filter(|culling| culling.has_frame())
    }

    /// The slabs of each phase of the uploaded frame, in order.
    pub(super) fn phases(&self) -> Vec<Range<usize>> {
        self.draw_calls.phases().collect()
    }

    /// Culls `phase`, which is not the first, against what the depth buffer holds now.
    pub(super) fn cull_occluded(&self, pass: &mut wgpu::ComputePass, phase: usize) {
        let occlusion = self.occlusion.as_ref().expect("only occlusion culling makes a second phase");
        match self.gpu_culled() {
            Some(culling) => culling.cull_occluded(pass, occlusion, phase),
            None => occlusion.cull(pass, phase),
        }
    }

    pub(super) fn draw_slabs(&self, pass: &mut wgpu::RenderPass, slabs: Range<usize>) {
        if let Some(last) = slabs.clone().last() {
            self.record(pass, 0, Group::Opaque { slab: slabs.start }..=Group::Opaque { slab: last });
        }
    }

    /// To call after the last phase, so that [`Self::counts`] learns what was culled.
    pub(super) fn read_back(&mut self, encoder: &mut wgpu::CommandEncoder) -> Result<(), GpuError> {
        self.culling.iter_mut().try_for_each(|culling| culling.read_back(&self.device, encoder))?;
        self.occlusion
            .iter_mut()
            .try_for_each(|occlusion| occlusion.read_back(&self.device, encoder, &self.draw_calls))
    }

    /// Whether the GPU culls the uploaded frame, and has finished no such frame before it.
    pub(super) fn lacks_counts(&self) -> bool {
        self.gpu_culled().is_some_and(|culling| culling.latest.is_none())
    }

    /// The uploaded frame's counts, as it is really drawn. Those that the GPU decides, by culling or posing,
    /// are those of the latest frame that it has finished.
    pub(crate) fn counts(&mut self) -> Counts {
        let mut counts = self.draw_calls.counts;
        counts.active_morphs = self.frame_data.active_morphs().unwrap_or(counts.active_morphs);
        if let Some(culled) = self.occlusion.as_mut().and_then(Occlusion::counts) {
            counts.drawn = culled.drawn;
            counts.main = culled.main;
        }
        if let Some(culling) = self.culling.as_mut().filter(|culling| culling.has_frame()) {
            culling.collect(self.occlusion.as_mut());
            let decided = culling.latest.map(|tally| tally.counts).unwrap_or_default();
            counts.drawn = decided.drawn;
            counts.main = DrawCounts { draw_calls: counts.main.draw_calls, ..decided.main };
            counts.shadows = DrawCounts { draw_calls: counts.shadows.draw_calls, ..decided.shadows };
        }
        counts
    }
}

impl std::fmt::Debug for CrowdPass {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_struct("CrowdPass").field("bytes", &self.bytes()).finish_non_exhaustive()
    }
}
