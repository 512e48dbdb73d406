//! The crowd pass: it uploads frames, and draws their characters into its caller's render passes.

pub(super) mod asset;
mod capture;
mod data_texture;
mod draw_calls;
pub(super) mod frame_data;
mod layouts;
mod options;
mod pipelines;
pub(super) mod posing;
#[cfg(test)]
mod read_palettes;
pub(super) mod shaders;
mod staging;

use std::sync::Arc;

pub use capture::skin_one;
pub use options::{Light, PassOptions};
pub use posing::can_pose;

use self::asset::GpuAsset;
use self::draw_calls::{DrawCalls, Phase};
use self::frame_data::FrameData;
use self::pipelines::Pipelines;
use self::shaders::Variant;
use self::staging::Staging;
use super::{GpuError, resources};
use crate::assets::CharacterAsset;
use crate::error::{Error, ErrorKind};
use crate::prepare::{DebugView, Frame};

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
    draw_calls: DrawCalls,
}

impl CrowdPass {
    /// Uploads the meshes and textures of [`Engine::assets`](crate::Engine::assets), and creates every pipeline.
    ///
    /// The device needs no features. With `MULTI_DRAW_INDIRECT_COUNT` and `INDIRECT_FIRST_INSTANCE`, draws
    /// are batched. A mistake in `options` or in their WGSL is an error of [`ErrorKind::Gpu`].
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
        let assets =
            assets.iter().map(|asset| GpuAsset::new(device, queue, &pipelines.layouts, asset, compress));
        Ok(Self {
            device: device.clone(),
            queue: queue.clone(),
            assets: assets.collect::<Result<_, _>>()?,
            frame_data: FrameData::new(device, &pipelines.layouts)?,
            pipelines,
            debug_view,
            staging: Staging::default(),
            draw_calls: DrawCalls::new(device)?,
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
        self.draw_calls.clear();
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
        self.frame_data.upload(&self.device, &self.queue, &mut self.staging, &mut encoder, frame)?;
        self.draw_calls.build(frame, self.pipelines.options.shadows.is_some());
        let uploaded = self.draw_calls.upload(&self.device, &mut self.staging, &mut encoder, frame);
        uploaded.inspect_err(|_| self.draw_calls.clear())?;
        self.frame_data.commit(&self.queue, frame, light);
        self.queue.submit([encoder.finish()]);
        Ok(())
    }

    /// Draws the main view: [`draw_opaque`](Self::draw_opaque), then [`draw_blended`](Self::draw_blended).
    pub fn draw(&self, pass: &mut wgpu::RenderPass) {
        self.draw_opaque(pass);
        self.draw_blended(pass);
    }

    /// Draws the surfaces of the main view that write depth: opaque and masked ones, and the solid parts of blended ones.
    pub fn draw_opaque(&self, pass: &mut wgpu::RenderPass) {
        self.record(pass, 0, Phase::Opaque);
    }

    /// Draws the blended surfaces of the main view. Call it after all opaque geometry, yours included.
    pub fn draw_blended(&self, pass: &mut wgpu::RenderPass) {
        self.record(pass, 0, Phase::Blended);
    }

    /// Draws the casters of one of the frame's shadow views. Without [`PassOptions::shadows`], or from
    /// [`Frame::shadow_count`] on, there are none.
    pub fn draw_shadow(&self, pass: &mut wgpu::RenderPass, shadow: usize) {
        self.record(pass, shadow.saturating_add(1), Phase::Opaque);
    }

    /// The size of its buffers and textures, staging included.
    pub fn bytes(&self) -> u64 {
        let assets: u64 = self.assets.iter().map(|asset| asset.bytes).sum();
        assets + self.staging.bytes() + self.frame_data.bytes() + self.draw_calls.bytes()
    }

    /// The WGSL that [`PassOptions::shader`] is joined with, as it is for a character with every feature.
    /// It morphs and skins. Use it to check your shader offline, or to read the frame's buffers in a renderer of your own.
    pub fn wgsl() -> String {
        Variant { influences: 8, morphs: true, tinted: true, maps: 1, packed: 1, ..Variant::default() }
            .join(&[])
    }

    /// The morph weights other than 0 in the latest compute pass of posing that the GPU has finished.
    pub(crate) fn active_morphs(&mut self) -> usize {
        self.frame_data.pose_pass.as_mut().map_or(0, posing::PosePass::active_morphs)
    }

    fn record(&self, pass: &mut wgpu::RenderPass, view: usize, phase: Phase) {
        if let Some(bind_group) = self.frame_data.bind_groups.get(view) {
            pass.set_bind_group(0, bind_group, &[]);
            self.draw_calls.record(pass, &self.pipelines, &self.assets, view, phase);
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

impl std::fmt::Debug for CrowdPass {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_struct("CrowdPass").field("bytes", &self.bytes()).finish_non_exhaustive()
    }
}
