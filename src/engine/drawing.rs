//! The two stages that need a GPU, and the scene's settings for Throng's own renderer.

use glam::Vec3;

use super::stages::stage;
use super::techniques::Offload;
use super::{Engine, Options};
use crate::assets::builtin;
use crate::error::Error;
use crate::render::{Gpu, Light, Lighting, Renderer, Settings, can_cull, can_draw_impostors, can_pose};
use crate::scene::{Color, CullTechnique, PoseTechnique};

/// The background of a scene that has no sky.
const PLAIN_BACKGROUND: Vec3 = Vec3::new(0.05, 0.055, 0.065);
/// The most characters that a built-in scene starts with on a software adapter.
const MAX_SOFTWARE_COUNT: u64 = 100;
pub const NO_COMPUTE_WARNING: &str = "the adapter has no compute shaders; posing stays on the CPU";

impl Engine {
    /// A renderer for this scene that draws to pictures of `format`. Call [`Self::prepare_for`] first.
    pub(crate) fn renderer(&self, gpu: &Gpu, format: wgpu::TextureFormat) -> Result<Renderer, Error> {
        let render = &self.scene.description.render;
        let cascades = self.cascade_settings();
        let settings = Settings {
            format,
            msaa: render.msaa,
            compress_textures: render.compress_textures,
            occlusion: self.tuning.shortcuts.culls_occluded(),
            impostors: self.offload.impostors,
            shadow_cascades: cascades.map_or(0, |cascades| cascades.count),
            shadow_resolution: cascades.map_or(0, |cascades| cascades.resolution),
        };
        let mut renderer = Renderer::new(
            gpu,
            &self.assets,
            self.world_asset().and_then(|it| it.scenery.as_ref()),
            settings,
        )?;
        if self.tuning.pipeline.pose == PoseTechnique::Gpu && !can_pose(&gpu.device) {
            renderer.warnings.push(NO_COMPUTE_WARNING.into());
        }
        if self.tuning.pipeline.cull == CullTechnique::Gpu {
            let warning = |obstacle| format!("culling stays on the CPU: {obstacle}");
            renderer.warnings.extend(self.gpu_culling_obstacle().map(warning));
        }
        Ok(renderer)
    }

    /// From now on, prepares frames for Throng's own renderer on `gpu`, or for no renderer. They leave to the GPU
    /// only what it can do.
    pub(crate) fn prepare_for(&mut self, gpu: Option<&Gpu>) {
        self.offload = gpu.map_or(Offload::UNDRAWN, |gpu| {
            let limits = gpu.device.limits();
            // A software adapter has no cores of its own to take work off the CPU.
            let batches_draws = gpu.device.features().contains(wgpu::Features::MULTI_DRAW_INDIRECT_COUNT);
            Offload {
                poses: can_pose(&gpu.device),
                impostors: can_draw_impostors(gpu),
                culling: can_cull(gpu),
                prefers_culling: batches_draws && !gpu.is_software(),
                max_bytes: limits.max_storage_buffer_binding_size.min(limits.max_buffer_size),
            }
        });
    }

    /// From now on, prepares frames as for a program's own renderer.
    #[cfg(test)]
    pub(crate) fn prepare_for_library(&mut self) {
        self.offload = Offload::LIBRARY;
    }

    /// Draws the last frame. With `wait_for`, the `draw` stage lasts until that GPU has finished.
    /// Without, the GPU works on this frame while the next one is simulated.
    pub(crate) fn draw(
        &mut self,
        renderer: &mut Renderer,
        picture: &wgpu::TextureView,
        wait_for: Option<&Gpu>,
    ) -> Result<(), Error> {
        stage!(self.times, "upload", self.upload(renderer))?;
        stage!(
            self.times,
            "draw",
            renderer.draw(picture).and_then(|()| Ok(wait_for.map_or(Ok(()), Gpu::wait)?))
        )
    }

    pub(crate) fn upload(&self, renderer: &mut Renderer) -> Result<(), Error> {
        self.check_drawable(renderer)?;
        renderer.show_diagram(self.diagram.as_ref())?;
        self.pool.install(|| renderer.upload(self.frame(), &self.camera, self.size, &self.lighting()))
    }

    /// Starts a built-in scene again with a count that a software adapter can draw, unless `options`
    /// name a count. Returns what to tell the user.
    pub(crate) fn suit_adapter(&mut self, gpu: &Gpu, options: &Options) -> Result<Option<String>, Error> {
        let own = self.count();
        let may_shrink = options.count.is_none() && builtin::holds(&self.scene.path);
        if !gpu.is_software() || !may_shrink || own <= MAX_SOFTWARE_COUNT {
            return Ok(None);
        }
        self.populate(Some(MAX_SOFTWARE_COUNT), false)?;
        let adapter = Gpu::describe(&gpu.adapter);
        Ok(Some(format!(
            "{adapter} is no GPU, so the scene has {MAX_SOFTWARE_COUNT} characters; --count {own} gives all"
        )))
    }

    /// The scene's light and backdrop. What it leaves out is sized by its camera and its characters.
    pub(crate) fn lighting(&self) -> Lighting {
        let render = &self.scene.description.render;
        let linear = |color: Color| Vec3::from(color.linear());
        let camera = self.camera_path.start();
        let largest = self.max_extent;
        let default_haze = (camera.position.distance(camera.look_at) * 7.0).max(largest.size * 130.0);
        let default_tile = (largest.rest_height.max(largest.size / 3.0) / 2.0).log2().round().exp2();
        let ambient = render.ambient.0;
        Lighting {
            light: Light {
                to_sun: self.to_sun(),
                sun: render.sun.0.map_or(Vec3::ZERO, |sun| linear(sun.color) * sun.intensity),
                ambient_sky: ambient.map_or(Vec3::ZERO, |ambient| linear(ambient.sky) * ambient.intensity),
                ambient_ground: ambient
                    .map_or(Vec3::ZERO, |ambient| linear(ambient.ground) * ambient.intensity),
            },
            zenith: render.sky.0.map_or(PLAIN_BACKGROUND, |sky| linear(sky.zenith)),
            horizon: render.sky.0.map_or(PLAIN_BACKGROUND, |sky| linear(sky.horizon)),
            clouds: render.sky.0.map_or(0.0, |sky| sky.clouds),
            haze_distance: render.haze.0.map_or(f32::INFINITY, |haze| haze.distance.unwrap_or(default_haze)),
            ground: render
                .ground
                .0
                .filter(|_| self.world_asset().is_none_or(|it| it.ground.is_open()))
                .map(|ground| (linear(ground.color), ground.tile.unwrap_or(default_tile))),
            exposure: render.exposure,
            tone_mapping: render.tone_mapping,
        }
    }
}
