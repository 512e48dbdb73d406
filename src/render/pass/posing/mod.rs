//! Posing in a compute shader: uploads a frame's pose requests, and computes them into the palette texture.
//!
//! Rigs and requests are in data textures, because clips can be larger than a storage binding may be.

mod counter;
pub mod rig_table;
pub mod shader;

use std::sync::Arc;

use bytemuck::{Pod, Zeroable, cast_slice};
use wgpu::BindingResource::TextureView;
use wgpu::{BindingType, BufferBindingType, BufferUsages};

use self::counter::Counter;
use self::rig_table::RigTable;
use self::shader::{Scratch, THREADS};
use super::data_texture::DataTexture;
use super::layouts::{DATA, STORAGE_DATA};
use super::staging::{Staging, Upload};
use crate::animation::PackedRequests;
use crate::assets::CharacterAsset;
use crate::prepare::ROW_TEXELS;
use crate::render::timer::Timer;
use crate::render::{GpuError, resources};

/// The size of the scratch buffer, for rigs that need one. It bounds how many characters a dispatch poses.
const SCRATCH_BUFFER_BYTES: u64 = 32 << 20;

/// Whether `device` can run the posing shader.
pub fn can_pose(device: &wgpu::Device) -> bool {
    let limits = device.limits();
    limits.max_compute_workgroups_per_dimension > 0
        && limits.max_compute_invocations_per_workgroup.min(limits.max_compute_workgroup_size_x) >= THREADS
        && limits.max_storage_textures_per_shader_stage >= 1
        && limits.max_storage_buffers_per_shader_stage >= 2
}

/// Twin of `Dispatch` in `shaders/pose/tables.wgsl`.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub struct Dispatch {
    pub first_header: u32,
    pub bodies: u32,
    pub region: u32,
    pub rig_layer_shift: u32,
    pub request_layer_shift: u32,
    pub palette_layer_shift: u32,
    pub padding: [u32; 2],
}

/// The requests of a palette region that must be computed.
pub struct RegionRequests<'a> {
    /// The region's address in the palette texture.
    pub address: u32,
    pub requests: &'a PackedRequests,
}

pub struct PosePass {
    layout: wgpu::BindGroupLayout,
    pipeline: wgpu::ComputePipeline,
    rigs: DataTexture,
    requests: DataTexture,
    /// A [`Dispatch`] for each dispatch of a frame, at the alignment of dynamic offsets.
    dispatches: wgpu::Buffer,
    /// `None` if the scratch is in workgroup memory.
    scratch_buffer: Option<wgpu::Buffer>,
    /// The most characters in one dispatch.
    max_workgroups: usize,
    active_morphs: Counter,
}

impl PosePass {
    /// Creates the pipeline, and uploads the rigs and clips of `assets`. The device must pass [`can_pose`].
    pub fn new(
        device: &wgpu::Device,
        queue: &wgpu::Queue,
        assets: &[Arc<CharacterAsset>],
    ) -> Result<Self, GpuError> {
        crate::profile::function!();
        let limits = device.limits();
        let scratch = Scratch::new(assets, &limits);
        let mut max_workgroups = u64::from(limits.max_compute_workgroups_per_dimension);
        let mut scratch_buffer = None;
        if !scratch.is_in_workgroup {
            let limit = limits.max_storage_buffer_binding_size.min(limits.max_buffer_size);
            if scratch.bytes() > limit {
                return Err(GpuError::TooLarge {
                    what: "bytes to pose one character",
                    size: scratch.bytes(),
                    limit,
                });
            }
            max_workgroups = (SCRATCH_BUFFER_BYTES.min(limit) / scratch.bytes()).clamp(1, max_workgroups);
            let size = max_workgroups * scratch.bytes();
            scratch_buffer =
                Some(resources::buffer(device, "bytes of pose scratch", size, BufferUsages::STORAGE)?);
        }

        let table = RigTable::new(assets);
        let rigs = DataTexture::new(device, "rigs", table.texels.len())?;
        let mut encoder = resources::encoder(device, "rigs");
        rigs.write(device, &mut Staging::default(), &mut encoder, 0, cast_slice(&table.texels))?;
        queue.submit([encoder.finish()]);

        let layout = bind_group_layout(device, scratch);
        Ok(Self {
            pipeline: pipeline(device, &layout, scratch)?,
            layout,
            rigs,
            requests: DataTexture::new(device, "pose requests", 0)?,
            dispatches: dispatch_buffer(device, 0)?,
            scratch_buffer,
            max_workgroups: max_workgroups as usize,
            active_morphs: Counter::new(device)?,
        })
    }

    /// Records the upload of `regions`, and the pass that poses them into `palettes`.
    pub fn record(
        &mut self,
        upload: &mut Upload,
        regions: &[RegionRequests],
        palettes: &DataTexture,
        timer: &Timer,
    ) -> Result<(), GpuError> {
        let device = upload.device;
        let dispatches = timer.copies("upload", upload.encoder, |encoder| {
            self.upload_requests(device, upload.staging, encoder, regions, palettes)
        })?;
        let alignment = device.limits().min_uniform_buffer_offset_alignment as usize;
        let stride = size_of::<Dispatch>().next_multiple_of(alignment);
        let mut uniforms = vec![0; dispatches.len() * stride];
        for (bytes, (dispatch, _)) in uniforms.chunks_mut(stride).zip(&dispatches) {
            bytes[..size_of::<Dispatch>()].copy_from_slice(bytemuck::bytes_of(dispatch));
        }
        if self.dispatches.size() < uniforms.len() as u64 {
            self.dispatches = dispatch_buffer(device, uniforms.len().next_power_of_two())?;
        }
        upload.write(&self.dispatches, 0, &uniforms)?;

        let bind_group = self.bind_group(device, palettes);
        let mut pass = upload.encoder.begin_compute_pass(&wgpu::ComputePassDescriptor {
            label: Some("pose"),
            timestamp_writes: timer.compute_pass("pose"),
        });
        pass.set_pipeline(&self.pipeline);
        for (index, &(_, workgroups)) in dispatches.iter().enumerate() {
            pass.set_bind_group(0, &bind_group, &[(index * stride) as u32]);
            pass.dispatch_workgroups(workgroups, 1, 1);
        }
        drop(pass);
        self.active_morphs.read_and_reset(device, upload.encoder)
    }

    /// The morph weights other than 0 that were written by the latest pass that the GPU has finished.
    pub fn active_morphs(&mut self) -> usize {
        self.active_morphs.latest() as usize
    }

    pub fn bytes(&self) -> u64 {
        let scratch = self.scratch_buffer.as_ref().map_or(0, wgpu::Buffer::size);
        self.rigs.bytes() + self.requests.bytes() + self.dispatches.size() + scratch
    }

    /// Returns the dispatches that pose `regions`, each with its number of workgroups.
    fn upload_requests(
        &mut self,
        device: &wgpu::Device,
        staging: &mut Staging,
        encoder: &mut wgpu::CommandEncoder,
        regions: &[RegionRequests],
        palettes: &DataTexture,
    ) -> Result<Vec<(Dispatch, u32)>, GpuError> {
        // Each write to a data texture starts a row.
        let header_texels = |requests: &PackedRequests| requests.headers.len().next_multiple_of(ROW_TEXELS);
        let body_texels =
            |requests: &PackedRequests| requests.bodies.len().div_ceil(4).next_multiple_of(ROW_TEXELS);
        let texels =
            regions.iter().map(|region| header_texels(region.requests) + body_texels(region.requests));
        self.requests.reserve(device, "pose requests", texels.sum())?;

        let mut dispatches = Vec::new();
        let mut headers = 0;
        for &RegionRequests { address, requests } in regions {
            let bodies = headers + header_texels(requests) as u32;
            self.requests.write(device, staging, encoder, headers, cast_slice(&requests.headers))?;
            self.requests.write(device, staging, encoder, bodies, cast_slice(&requests.bodies))?;
            for (index, batch) in requests.headers.chunks(self.max_workgroups).enumerate() {
                let dispatch = Dispatch {
                    first_header: headers + (index * self.max_workgroups) as u32,
                    bodies,
                    region: address,
                    rig_layer_shift: self.rigs.layer_shift(),
                    request_layer_shift: self.requests.layer_shift(),
                    palette_layer_shift: palettes.layer_shift(),
                    padding: [0; 2],
                };
                dispatches.push((dispatch, batch.len() as u32));
            }
            headers = bodies + body_texels(requests) as u32;
        }
        Ok(dispatches)
    }

    fn bind_group(&self, device: &wgpu::Device, palettes: &DataTexture) -> wgpu::BindGroup {
        let size = wgpu::BufferSize::new(size_of::<Dispatch>() as u64);
        let bound = [
            wgpu::BindingResource::Buffer(wgpu::BufferBinding { buffer: &self.dispatches, offset: 0, size }),
            TextureView(&self.rigs.view),
            TextureView(&self.requests.view),
            TextureView(&palettes.view),
            self.active_morphs.buffer.as_entire_binding(),
        ];
        let scratch = self.scratch_buffer.as_ref().map(wgpu::Buffer::as_entire_binding);
        resources::bind_group(device, &self.layout, bound.into_iter().chain(scratch))
    }
}

fn dispatch_buffer(device: &wgpu::Device, bytes: usize) -> Result<wgpu::Buffer, GpuError> {
    let size = bytes.max(size_of::<Dispatch>()) as u64;
    resources::buffer(
        device,
        "bytes of pose dispatches",
        size,
        BufferUsages::UNIFORM | BufferUsages::COPY_DST,
    )
}

fn bind_group_layout(device: &wgpu::Device, scratch: Scratch) -> wgpu::BindGroupLayout {
    let buffer =
        |ty, has_dynamic_offset| BindingType::Buffer { ty, has_dynamic_offset, min_binding_size: None };
    let storage = buffer(BufferBindingType::Storage { read_only: false }, false);
    let mut types = vec![buffer(BufferBindingType::Uniform, true), DATA, DATA, STORAGE_DATA, storage];
    types.extend((!scratch.is_in_workgroup).then_some(storage));
    resources::bind_group_layout(device, "pose", wgpu::ShaderStages::COMPUTE, &types)
}

fn pipeline(
    device: &wgpu::Device,
    layout: &wgpu::BindGroupLayout,
    scratch: Scratch,
) -> Result<wgpu::ComputePipeline, GpuError> {
    // The shader writes every cell before it reads it.
    let options =
        wgpu::PipelineCompilationOptions { zero_initialize_workgroup_memory: false, ..Default::default() };
    resources::compute_pipeline(device, &[layout], &shader::source(scratch), "pose", options)
}
