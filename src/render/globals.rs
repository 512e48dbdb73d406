//! What changes every frame: each view's uniforms, the instances and the palettes.

use bytemuck::{Pod, Zeroable};
use glam::{Mat3, Mat4, Vec3, Vec3Swizzles, Vec4};
use wgpu::BindingResource::TextureView;

use super::data_texture::DataTexture;
use super::layouts::{Layouts, bind};
use super::shaders::GROUND_PERIOD;
use super::staging::Staging;
use super::{Gpu, GpuError};
use crate::frame::{Frame, MAX_CASCADES, VIEWS};

/// Twin of `Globals` in `shaders/shared/globals.wgsl`, which says what the fields mean.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub struct Globals {
    pub clip_from_offset: Mat4,
    pub light_from_offset: Mat4,
    pub cascade_scales: [Vec4; MAX_CASCADES],
    pub cascade_offsets: [Vec4; MAX_CASCADES],
    pub cascade_ends: Vec4,
    pub eye: Vec3,
    pub exposure: f32,
    pub forward: Vec3,
    pub shadow_end: f32,
    pub right: Vec3,
    pub haze_per_metre: f32,
    pub up: Vec3,
    pub horizon_line: f32,
    pub to_sun: Vec3,
    pub clouds: f32,
    pub sun: Vec3,
    pub tone_mapping: f32,
    pub ambient_sky: Vec3,
    pub tile: f32,
    pub ambient_ground: Vec3,
    pub shadow_texel: f32,
    pub zenith: Vec3,
    pub instance_layer_shift: u32,
    pub horizon: Vec3,
    pub palette_layer_shift: u32,
    pub ground: Vec3,
    pub padding: f32,
    pub eye_in_tiles: Vec4,
}

pub struct FrameData {
    /// One for each view.
    pub bind_groups: Vec<wgpu::BindGroup>,
    layout: wgpu::BindGroupLayout,
    uniforms: Vec<wgpu::Buffer>,
    instances: DataTexture,
    palettes: DataTexture,
    /// Of each region in `palettes`.
    versions: Vec<Option<u64>>,
}

impl FrameData {
    pub fn new(gpu: &Gpu, layouts: &Layouts) -> Result<Self, GpuError> {
        let usage = wgpu::BufferUsages::UNIFORM | wgpu::BufferUsages::COPY_DST;
        let uniforms = (0..VIEWS).map(|_| gpu.buffer("bytes of globals", size_of::<Globals>() as u64, usage));
        Ok(Self {
            bind_groups: Vec::new(),
            layout: layouts.view.clone(),
            uniforms: uniforms.collect::<Result<_, _>>()?,
            instances: DataTexture::new(gpu, "instances", 0)?,
            palettes: DataTexture::new(gpu, "palettes", 0)?,
            versions: Vec::new(),
        })
    }

    pub fn upload(
        &mut self,
        gpu: &Gpu,
        staging: &mut Staging,
        encoder: &mut wgpu::CommandEncoder,
        frame: &Frame,
    ) -> Result<(), GpuError> {
        let palette_texels = frame.regions.last().map_or(0, |last| last.address as usize + last.texels.len());
        let palettes_moved = self.palettes.reserve(gpu, "palettes", palette_texels)?;
        if palettes_moved {
            self.versions.clear();
        }
        if self.instances.reserve(gpu, "instances", size_of_val(&*frame.instances) / 16)?
            || palettes_moved
            || self.bind_groups.is_empty()
        {
            let groups = self.uniforms.iter().map(|uniform| {
                bind(
                    &gpu.device,
                    &self.layout,
                    [
                        uniform.as_entire_binding(),
                        TextureView(&self.instances.view),
                        TextureView(&self.palettes.view),
                    ],
                )
            });
            self.bind_groups = groups.collect();
        }

        self.instances.write(gpu, staging, encoder, 0, bytemuck::cast_slice(&frame.instances))?;
        self.versions.resize(frame.regions.len(), None);
        for (region, version) in frame.regions.iter().zip(&mut self.versions) {
            if version.replace(region.version) != Some(region.version) {
                self.palettes.write(
                    gpu,
                    staging,
                    encoder,
                    region.address,
                    bytemuck::cast_slice(&region.texels),
                )?;
            }
        }

        let globals = self.globals(frame);
        let projections = [globals.clip_from_offset]
            .into_iter()
            .chain(frame.cascades.iter().map(|cascade| cascade.clip_from_offset));
        for (uniform, clip_from_offset) in self.uniforms.iter().zip(projections) {
            gpu.queue.write_buffer(uniform, 0, bytemuck::bytes_of(&Globals { clip_from_offset, ..globals }));
        }
        Ok(())
    }

    fn globals(&self, frame: &Frame) -> Globals {
        let (camera, lighting) = (&frame.camera, &frame.lighting);
        let (axes, slopes) = (camera.axes(), camera.slopes(frame.size));
        let (ground, tile) = lighting.ground.unwrap_or((Vec3::ZERO, 1.0));
        let horizon_line = if lighting.ground.is_some() && camera.position.y > 0.0 {
            axes.z_axis.y / (axes.y_axis.y.abs() * slopes.y)
        } else {
            -1.0
        };
        let mut globals = Globals {
            clip_from_offset: camera.clip_from_offset(frame.size),
            cascade_ends: Vec4::splat(f32::MAX),
            eye: camera.position,
            exposure: lighting.exposure,
            forward: -axes.z_axis,
            shadow_end: frame.cascades.last().map_or(1e-6, |last| last.far),
            right: axes.x_axis * slopes.x,
            haze_per_metre: lighting.haze_distance.recip(),
            up: axes.y_axis * slopes.y,
            horizon_line: horizon_line.clamp(-1.0, 1.0),
            to_sun: lighting.to_sun,
            clouds: lighting.clouds,
            sun: lighting.sun,
            tone_mapping: lighting.tone_mapping.into(),
            ambient_sky: lighting.ambient_sky,
            tile,
            ambient_ground: lighting.ambient_ground,
            shadow_texel: lighting.shadows.map_or(0.0, |shadows| (shadows.resolution as f32).recip()),
            zenith: lighting.zenith,
            instance_layer_shift: self.instances.layer_shift(),
            horizon: lighting.horizon,
            palette_layer_shift: self.palettes.layer_shift(),
            ground,
            eye_in_tiles: (camera.position.xz() / tile % GROUND_PERIOD as f32).extend(0.0).extend(0.0),
            ..Globals::zeroed()
        };
        for (index, cascade) in frame.cascades.iter().enumerate() {
            // Cascades differ only in scale and offset, which a shader can select between cheaply.
            let rows = Mat3::from_mat4(cascade.clip_from_offset).transpose();
            let scale = Vec3::new(rows.x_axis.length(), rows.y_axis.length(), rows.z_axis.length());
            let texture_from_clip = Vec3::new(0.5, -0.5, 1.0);
            globals.light_from_offset =
                Mat4::from_mat3((rows * Mat3::from_diagonal(scale.recip())).transpose());
            globals.cascade_scales[index] = (scale * texture_from_clip).extend(cascade.texel);
            globals.cascade_offsets[index] = cascade.clip_from_offset.w_axis * texture_from_clip.extend(0.0)
                + Vec4::new(0.5, 0.5, 0.0, 0.0);
            if index > 0 {
                globals.cascade_ends[index - 1] = cascade.near;
            }
        }
        globals
    }

    pub fn bytes(&self) -> u64 {
        self.instances.bytes() + self.palettes.bytes()
    }
}
