//! What the crowd pass uploads in every frame: each view's uniforms, the instances and the palettes.

use bytemuck::{Pod, Zeroable};
use glam::{Mat4, Vec3};
use wgpu::BindingResource::TextureView;

use super::Light;
use super::data_texture::DataTexture;
use super::layouts::Layouts;
use super::staging::Staging;
use crate::assets::Texel;
use crate::prepare::{Frame, MAX_VIEWS};
use crate::render::{GpuError, resources};

/// Twin of `ViewUniforms` in `shaders/shared/view.wgsl`.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub struct ViewUniforms {
    pub clip_from_offset: Mat4,
    pub eye: Vec3,
    pub instance_layer_shift: u32,
    pub to_sun: Vec3,
    pub palette_layer_shift: u32,
    pub sun: Vec3,
    pub padding_0: f32,
    pub ambient_sky: Vec3,
    pub padding_1: f32,
    pub ambient_ground: Vec3,
    pub padding_2: f32,
}

pub struct FrameData {
    /// Bind group 0 of each view.
    pub bind_groups: Vec<wgpu::BindGroup>,
    layout: wgpu::BindGroupLayout,
    uniforms: Vec<wgpu::Buffer>,
    instances: DataTexture,
    palettes: DataTexture,
    /// The versions of the regions that `palettes` holds.
    versions: Vec<u64>,
}

impl FrameData {
    pub fn new(device: &wgpu::Device, layouts: &Layouts) -> Result<Self, GpuError> {
        let usage = wgpu::BufferUsages::UNIFORM | wgpu::BufferUsages::COPY_DST;
        let uniform =
            |_| resources::buffer(device, "bytes of uniforms", size_of::<ViewUniforms>() as u64, usage);
        let mut data = Self {
            bind_groups: Vec::new(),
            layout: layouts.view.clone(),
            uniforms: (0..MAX_VIEWS).map(uniform).collect::<Result<_, _>>()?,
            instances: DataTexture::new(device, "instances", 0)?,
            palettes: DataTexture::new(device, "palettes", 0)?,
            versions: Vec::new(),
        };
        data.bind(device);
        Ok(data)
    }

    /// Records the copies of the instances, and of the palette regions that have changed.
    pub fn upload(
        &mut self,
        device: &wgpu::Device,
        staging: &mut Staging,
        encoder: &mut wgpu::CommandEncoder,
        frame: Frame,
    ) -> Result<(), GpuError> {
        let palette_texels =
            frame.regions.last().map_or(0, |last| last.address() as usize + last.texels().len());
        if self.palettes.reserve(device, "palettes", palette_texels)? {
            self.versions.clear();
            self.bind(device);
        }
        if self.instances.reserve(device, "instances", size_of_val(frame.instances) / size_of::<Texel>())? {
            self.bind(device);
        }

        self.instances.write(device, staging, encoder, 0, bytemuck::cast_slice(frame.instances))?;
        for region in frame.regions.iter().filter(|region| !self.versions.contains(&region.version())) {
            self.palettes.write(
                device,
                staging,
                encoder,
                region.address(),
                bytemuck::cast_slice(region.texels()),
            )?;
        }
        Ok(())
    }

    /// To call once the copies of [`Self::upload`] are sure to be submitted.
    pub fn commit(&mut self, queue: &wgpu::Queue, frame: Frame, light: &Light) {
        self.versions = frame.regions.iter().map(|region| region.version()).collect();
        let main = ViewUniforms {
            clip_from_offset: frame.view.clip_from_offset,
            eye: frame.view.eye,
            instance_layer_shift: self.instances.layer_shift(),
            to_sun: light.to_sun.normalize_or(Vec3::Y),
            palette_layer_shift: self.palettes.layer_shift(),
            sun: light.sun,
            ambient_sky: light.ambient_sky,
            ambient_ground: light.ambient_ground,
            ..ViewUniforms::zeroed()
        };
        let shadows =
            frame.view.shadow_views().map(|(clip_from_offset, _)| ViewUniforms { clip_from_offset, ..main });
        for (buffer, uniforms) in self.uniforms.iter().zip(std::iter::once(main).chain(shadows)) {
            queue.write_buffer(buffer, 0, bytemuck::bytes_of(&uniforms));
        }
    }

    pub fn bytes(&self) -> u64 {
        self.instances.bytes() + self.palettes.bytes()
    }

    /// The main view's bind group 0, in a layout of [`VIEW_BINDINGS`](super::layouts::VIEW_BINDINGS).
    pub fn bind_main_view(&self, device: &wgpu::Device, layout: &wgpu::BindGroupLayout) -> wgpu::BindGroup {
        self.bind_view(device, layout, 0)
    }

    fn bind_view(
        &self,
        device: &wgpu::Device,
        layout: &wgpu::BindGroupLayout,
        view: usize,
    ) -> wgpu::BindGroup {
        let bound = [
            self.uniforms[view].as_entire_binding(),
            TextureView(&self.instances.view),
            TextureView(&self.palettes.view),
        ];
        resources::bind_group(device, layout, bound)
    }

    fn bind(&mut self, device: &wgpu::Device) {
        self.bind_groups = (0..MAX_VIEWS).map(|view| self.bind_view(device, &self.layout, view)).collect();
    }
}
