//! Draws a [`Frame`] with `wgpu`, to a window or a texture.
//!
//! All data reaches the shaders through textures and vertex buffers, which every backend has.

mod backdrop;
mod capture;
mod character;
mod data_texture;
mod globals;
mod gpu;
mod layouts;
mod shaders;
mod shadow;
mod skin;
mod staging;
mod target;
#[cfg(test)]
mod tests;
mod timer;

use std::sync::Arc;

pub use gpu::{AdapterChoice, Gpu, GpuError};
pub use target::Offscreen;
pub use timer::PASSES;

use crate::assets::CharacterAsset;
use crate::frame::Frame;

/// OutfitChoices that hold for a renderer's life.
#[derive(Clone, Copy, Debug)]
pub struct Settings {
    /// Of the pictures that it draws to. An sRGB format.
    pub format: wgpu::TextureFormat,
    pub msaa: u32,
    pub compress_textures: bool,
}

pub struct Renderer {
    gpu: Gpu,
    /// What the adapter could not do as asked.
    pub warnings: Vec<String>,
    /// What it does instead.
    pub settings: Settings,
    staging: staging::Staging,
    globals: globals::FrameData,
    skin: skin::Skin,
    shadow: shadow::ShadowMaps,
    backdrop: backdrop::Backdrop,
    attachments: target::Attachments,
    timer: Option<timer::Timer>,
}

impl Renderer {
    pub fn new(
        gpu: &Gpu,
        characters: &[Arc<CharacterAsset>],
        mut settings: Settings,
    ) -> Result<Self, GpuError> {
        puffin::profile_function!();
        let mut warnings = Vec::new();
        let samples = gpu.nearest_sample_count([settings.format, target::DEPTH], settings.msaa);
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
        let layouts = layouts::Layouts::new(&gpu.device);
        let renderer = Self {
            gpu: gpu.clone(),
            warnings,
            settings,
            staging: staging::Staging::default(),
            globals: globals::FrameData::new(gpu, &layouts)?,
            skin: skin::Skin::new(gpu, &layouts, characters, settings)?,
            shadow: shadow::ShadowMaps::new(gpu, &layouts),
            backdrop: backdrop::Backdrop::new(gpu, &layouts, settings),
            attachments: target::Attachments::new(settings),
            timer: timer::Timer::new(gpu),
        };
        gpu.check().map(|()| renderer)
    }

    /// Sends what has changed in `frame` to the GPU.
    pub fn upload(&mut self, frame: &Frame) -> Result<(), GpuError> {
        let mut encoder = self.gpu.encoder("upload");
        self.shadow.resize(&self.gpu, frame)?;
        self.globals.upload(&self.gpu, &mut self.staging, &mut encoder, frame)?;
        self.skin.upload(&self.gpu, &mut self.staging, &mut encoder, frame)?;
        self.gpu.check()?;
        self.gpu.queue.submit([encoder.finish()]);
        self.gpu.check()
    }

    /// Draws the frame that was uploaded. `picture` has its size. Does not wait for the GPU.
    pub fn draw(&mut self, frame: &Frame, picture: &wgpu::TextureView) -> Result<(), GpuError> {
        self.attachments.resize(&self.gpu, frame.size)?;
        let mut encoder = self.gpu.encoder("draw");
        self.shadow.draw(&mut encoder, frame, &self.globals, &self.skin, self.timer.as_ref());
        {
            let timestamps = self.timer.as_ref().map(timer::Timer::main_pass);
            let mut pass = self.attachments.begin(&mut encoder, picture, timestamps);
            pass.set_bind_group(0, &self.globals.bind_groups[0], &[]);
            pass.set_bind_group(1, self.shadow.bind_group.as_ref(), &[]);
            self.skin.draw(&mut pass, 0, skin::Phase::Solid);
            self.backdrop.draw(&mut pass, frame);
            self.skin.draw(&mut pass, 0, skin::Phase::Blended);
        }
        if let Some(timer) = &mut self.timer {
            timer.resolve(&self.gpu, &mut encoder, !frame.cascades.is_empty());
        }
        self.gpu.check()?;
        self.gpu.queue.submit([encoder.finish()]);
        self.gpu.check()
    }

    /// The GPU's milliseconds for each of [`PASSES`] in the latest frame that it has finished.
    /// `None` where the adapter has no timestamps.
    pub fn pass_times(&mut self) -> Option<[f32; PASSES.len()]> {
        self.timer.as_mut()?.collect(&self.gpu)
    }

    /// The size of its buffers and textures.
    pub fn bytes(&self) -> u64 {
        self.staging.bytes()
            + self.globals.bytes()
            + self.skin.bytes()
            + self.shadow.bytes()
            + self.attachments.bytes()
    }
}
