//! The bind group of Throng's own picture: cascaded shadow maps, and the numbers of `shaders/environment.wgsl`.

use bytemuck::{Pod, Zeroable};
use glam::{Mat3, Mat4, Vec3, Vec3Swizzles, Vec4};
use wgpu::{BindingResource, BindingType};

use super::attachments::SHADOW_DEPTH;
use super::{Lighting, Settings};
use crate::prepare::{Camera, Cascade, MAX_SHADOW_VIEWS};
use crate::render::GpuError;
use crate::render::resources::{self, texture_bytes};

/// The ground's pattern repeats after this many tiles, so it stays exact far from the origin.
const GROUND_PERIOD: u32 = 1024;

/// Goes with [`wgsl`].
pub const OUTPUT_WGSL: &str =
    "fn host_output(color: vec3f, offset: vec3f) -> vec3f { return through_haze(color, offset); }";

/// With its bindings in bind group `group`.
pub fn wgsl(group: u32, has_shadows: bool) -> String {
    let source = include_str!("../../../shaders/environment.wgsl");
    format!(
        "{source}const ENVIRONMENT_GROUP = {group}u;\nconst SHADOWS = {has_shadows};\nconst GROUND_PERIOD = {GROUND_PERIOD}u;\n"
    )
}

/// Twin of `Environment` in `shaders/environment.wgsl`, which says what the fields mean.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub struct Environment {
    pub light_from_offset: Mat4,
    pub cascade_scales: [Vec4; MAX_SHADOW_VIEWS],
    pub cascade_offsets: [Vec4; MAX_SHADOW_VIEWS],
    pub cascade_ends: Vec4,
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
    pub zenith: Vec3,
    pub shadow_texel: f32,
    pub horizon: Vec3,
    pub exposure: f32,
    pub ground: Vec3,
    pub eye_height: f32,
    pub eye_in_tiles: Vec4,
}

pub struct EnvironmentGroup {
    pub layout: wgpu::BindGroupLayout,
    pub bind_group: wgpu::BindGroup,
    /// One layer of the shadow texture for each cascade.
    pub shadow_maps: Vec<wgpu::TextureView>,
    uniforms: wgpu::Buffer,
}

impl EnvironmentGroup {
    pub fn new(device: &wgpu::Device, settings: Settings) -> Result<Self, GpuError> {
        // GL makes no array texture of one layer.
        let layers = settings.shadow_cascades.max(2) as u32;
        let side = if settings.shadow_cascades > 0 { settings.shadow_resolution } else { 1 };
        let usage = wgpu::TextureUsages::RENDER_ATTACHMENT | wgpu::TextureUsages::TEXTURE_BINDING;
        let texture =
            resources::texture(device, "shadow maps", [side, side, layers], SHADOW_DEPTH.into(), usage)?;
        let layer = |base_array_layer| {
            texture.create_view(&wgpu::TextureViewDescriptor {
                dimension: Some(wgpu::TextureViewDimension::D2),
                base_array_layer,
                array_layer_count: Some(1),
                ..Default::default()
            })
        };
        let sampler = device.create_sampler(&wgpu::SamplerDescriptor {
            compare: Some(wgpu::CompareFunction::GreaterEqual),
            mag_filter: wgpu::FilterMode::Linear,
            min_filter: wgpu::FilterMode::Linear,
            ..Default::default()
        });
        let usage = wgpu::BufferUsages::UNIFORM | wgpu::BufferUsages::COPY_DST;
        let uniforms =
            resources::buffer(device, "bytes of uniforms", size_of::<Environment>() as u64, usage)?;

        let types = [
            resources::UNIFORM,
            BindingType::Texture {
                sample_type: wgpu::TextureSampleType::Depth,
                view_dimension: wgpu::TextureViewDimension::D2Array,
                multisampled: false,
            },
            BindingType::Sampler(wgpu::SamplerBindingType::Comparison),
        ];
        let layout = resources::bind_group_layout(
            device,
            "environment",
            wgpu::ShaderStages::VERTEX_FRAGMENT | wgpu::ShaderStages::COMPUTE,
            &types,
        );
        let all_layers = texture.create_view(&Default::default());
        let bound = [
            uniforms.as_entire_binding(),
            BindingResource::TextureView(&all_layers),
            BindingResource::Sampler(&sampler),
        ];
        let bind_group = resources::bind_group(device, &layout, bound);
        Ok(Self { layout, bind_group, shadow_maps: (0..layers).map(layer).collect(), uniforms })
    }

    pub fn upload(
        &self,
        queue: &wgpu::Queue,
        camera: &Camera,
        size: [u32; 2],
        cascades: &[Cascade],
        lighting: &Lighting,
    ) {
        let axes = camera.axes();
        let slopes = camera.slopes(size);
        let (ground, tile) = lighting.ground.unwrap_or((Vec3::ZERO, 1.0));
        let sees_ground = lighting.ground.is_some() && camera.position.y > 0.0;
        let horizon_line = if sees_ground { axes.z_axis.y / (axes.y_axis.y.abs() * slopes.y) } else { -1.0 };
        let mut environment = Environment {
            cascade_ends: Vec4::splat(f32::MAX),
            forward: -axes.z_axis,
            shadow_end: cascades.last().map_or(1e-6, |last| last.far),
            right: axes.x_axis * slopes.x,
            haze_per_metre: lighting.haze_distance.recip(),
            up: axes.y_axis * slopes.y,
            horizon_line: horizon_line.clamp(-1.0, 1.0),
            to_sun: lighting.light.to_sun,
            clouds: lighting.clouds,
            sun: lighting.light.sun,
            tone_mapping: lighting.tone_mapping.into(),
            ambient_sky: lighting.light.ambient_sky,
            tile,
            zenith: lighting.zenith,
            shadow_texel: (self.shadow_maps[0].texture().width() as f32).recip(),
            horizon: lighting.horizon,
            exposure: lighting.exposure,
            ground,
            eye_height: camera.position.y,
            eye_in_tiles: (camera.position.xz() / tile % GROUND_PERIOD as f32).extend(0.0).extend(0.0),
            ..Environment::zeroed()
        };
        for (index, cascade) in cascades.iter().enumerate() {
            // Cascades differ only in scale and offset, which a shader can select between cheaply.
            let rows = Mat3::from_mat4(cascade.clip_from_offset).transpose();
            let scale = Vec3::new(rows.x_axis.length(), rows.y_axis.length(), rows.z_axis.length());
            let texture_from_clip = Vec3::new(0.5, -0.5, 1.0);
            environment.light_from_offset =
                Mat4::from_mat3((rows * Mat3::from_diagonal(scale.recip())).transpose());
            environment.cascade_scales[index] = (scale * texture_from_clip).extend(cascade.texel);
            environment.cascade_offsets[index] = cascade.clip_from_offset.w_axis
                * texture_from_clip.extend(0.0)
                + Vec4::new(0.5, 0.5, 0.0, 0.0);
            if index > 0 {
                environment.cascade_ends[index - 1] = cascade.near;
            }
        }
        queue.write_buffer(&self.uniforms, 0, bytemuck::bytes_of(&environment));
    }

    pub fn bytes(&self) -> u64 {
        texture_bytes(self.shadow_maps[0].texture())
    }
}
