//! What the crowd pass uploads in every frame: each view's uniforms, the instances and the palettes.

use bytemuck::{Pod, Zeroable};
use glam::{Mat4, Vec3};
use wgpu::BindingResource::TextureView;

use super::Light;
use super::data_texture::DataTexture;
use super::layouts::Layouts;
use super::posing::{PosePass, RegionRequests, can_pose};
use super::staging::Upload;
use crate::assets::Texel;
use crate::prepare::{Frame, Instance, MAX_VIEWS, PaletteRegion};
use crate::render::timer::Timer;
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
    /// Created for the first frame that leaves its poses to the GPU.
    pub pose_pass: Option<PosePass>,
    /// Whether the uploaded frame is such a frame.
    is_posed_on_gpu: bool,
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
            pose_pass: None,
            is_posed_on_gpu: false,
        };
        data.bind(device);
        Ok(data)
    }

    /// Records the copies of the instances, and of the palette regions that have changed. A region that
    /// holds requests is posed by a compute pass, or on the CPU if the device has no compute shaders.
    pub fn upload(&mut self, upload: &mut Upload, frame: Frame, timer: &Timer) -> Result<(), GpuError> {
        let Upload { device, queue, .. } = *upload;
        let has_requests = frame.regions.iter().any(|region| region.requests().is_some());
        self.is_posed_on_gpu = has_requests;
        if has_requests && self.pose_pass.is_none() && can_pose(device) {
            let pose_pass = PosePass::new(device, queue, frame.assets)?;
            self.palettes.allow_storage(device, "palettes")?;
            self.versions.clear();
            self.bind(device);
            self.pose_pass = Some(pose_pass);
        }
        let palette_texels = frame.regions.last().map_or(0, PaletteRegion::end);
        if self.palettes.reserve(device, "palettes", palette_texels)? {
            self.versions.clear();
            self.bind(device);
        }
        if self.instances.reserve(device, "instances", size_of_val(frame.instances) / size_of::<Texel>())? {
            self.bind(device);
        }

        let mut to_pose = Vec::new();
        timer.copies("upload", upload.encoder, |encoder| -> Result<(), GpuError> {
            self.instances.write(
                device,
                upload.staging,
                encoder,
                0,
                bytemuck::cast_slice(frame.instances),
            )?;
            for region in frame.regions.iter().filter(|region| !self.versions.contains(&region.version())) {
                let address = region.address();
                match region.requests().filter(|_| self.pose_pass.is_some()) {
                    Some(requests) => to_pose.push(RegionRequests { address, requests }),
                    None => self.palettes.write(
                        device,
                        upload.staging,
                        encoder,
                        address,
                        bytemuck::cast_slice(region.texels()),
                    )?,
                }
            }
            Ok(())
        })?;
        match &mut self.pose_pass {
            Some(pass) if !to_pose.is_empty() => pass.record(upload, &to_pose, &self.palettes, timer),
            _ => Ok(()),
        }
    }

    /// The texture of the instances, with room for a compute shader to write `count` of them.
    pub fn instances_to_fill(
        &mut self,
        device: &wgpu::Device,
        count: usize,
    ) -> Result<&DataTexture, GpuError> {
        if !self.instances.allows_storage() {
            self.instances.allow_storage(device, "instances")?;
            self.bind(device);
        }
        if self.instances.reserve(device, "instances", count * size_of::<Instance>() / size_of::<Texel>())? {
            self.bind(device);
        }
        Ok(&self.instances)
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

    /// If the GPU poses the uploaded frame: the morph weights other than 0 in the latest one that it has finished.
    pub fn active_morphs(&mut self) -> Option<usize> {
        self.pose_pass.as_mut().filter(|_| self.is_posed_on_gpu).map(PosePass::active_morphs)
    }

    pub fn bytes(&self) -> u64 {
        self.instances.bytes() + self.palettes.bytes() + self.pose_pass.as_ref().map_or(0, PosePass::bytes)
    }

    /// A view's bind group 0, in a layout of [`VIEW_BINDINGS`](super::layouts::VIEW_BINDINGS).
    pub fn bind_view(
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
