//! Occlusion culling against a depth pyramid, on the GPU.
//!
//! The main view is drawn from near to far, in phases of one or more slabs. Before each phase but the first,
//! a depth pyramid is built from all that has been drawn, and a compute shader drops each mesh of that phase
//! whose posed bounds lie behind it. Only this frame's depth is used, so nothing can pop after a camera cut,
//! and anything else in the depth buffer occludes too.

pub mod bounds;
mod outcome;
pub mod pyramid;

use std::ops::Range;
use std::sync::Arc;

use bytemuck::{Pod, Zeroable};
use wgpu::{BufferUsages, ShaderStages};

use self::bounds::{MeshBounds, MeshReach};
use self::outcome::{CharacterTally, CulledCall, Outcome};
use self::pyramid::DepthPyramid;
use super::draw_calls::{BLOCK_LEN, DrawCalls};
use super::frame_data::FrameData;
use super::layouts::VIEW_BINDINGS;
use super::readback::Readback;
use super::shaders::{Palettes, Variant};
use super::slabs::SLABS;
use super::staging::Upload;
use crate::assets::{CharacterAsset, MAX_LODS};
use crate::prepare::{Counts, DebugView, Frame};
use crate::render::GpuError;
use crate::render::resources::{self, storage};

const THREADS: u32 = 64;
/// Building a pyramid is taken to cost as much as drawing one triangle for this many samples of the picture.
const SAMPLES_PER_TRIANGLE: usize = 32;
/// After a frame in which culling hid less than it cost, it rests for this many.
const REST_FRAMES: u32 = 30;
/// The storage buffers of bind group 2, and whether each is only read.
const BUFFERS: [bool; 7] = [true, true, true, true, false, false, false];

/// A run of a draw list that one workgroup culls. Twin of `Block` in `shaders/occlusion.wgsl`.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub struct Block {
    pub first: u32,
    pub count: u32,
    pub mesh: MeshReach,
    pub first_call: u32,
    pub end_call: u32,
    pub lod: u32,
}

/// The test itself. It needs `boxes` to be declared.
pub fn hidden_wgsl() -> String {
    pyramid::shared_wgsl() + include_str!("../../../../shaders/shared/hidden.wgsl")
}

pub fn wgsl(palettes: Palettes) -> String {
    let constants = format!(
        "const THREADS = {THREADS}u;\nconst BLOCK_LEN = {BLOCK_LEN}u;\nconst MAX_LODS = {MAX_LODS}u;"
    );
    Variant { palettes, ..Variant::default() }.join(&[
        include_str!("../../../../shaders/occlusion.wgsl"),
        include_str!("../../../../shaders/shared/reach.wgsl"),
        &hidden_wgsl(),
        &constants,
    ])
}

pub struct Occlusion {
    pub bounds: MeshBounds,
    /// Those of `bounds`.
    pub boxes: wgpu::Buffer,
    pub pyramid: DepthPyramid,
    pub view_layout: wgpu::BindGroupLayout,
    pipeline: wgpu::ComputePipeline,
    buffers_layout: wgpu::BindGroupLayout,
    blocks: wgpu::Buffer,
    block_calls: wgpu::Buffer,
    tally: wgpu::Buffer,
    readback: Readback<(Outcome, Vec<CulledCall>)>,
    /// What one pyramid costs, in triangles.
    pyramid_cost: usize,
    frames_to_rest: u32,
    /// Whether a level is drawn before the first phase, so that even the nearest characters may be hidden.
    has_level: bool,
    /// Of the latest culled frame that the GPU has finished.
    latest: Option<Counts>,
    uploaded: Option<Uploaded>,
}

/// The uploaded frame, if it is to be culled.
struct Uploaded {
    /// For each phase after the first, its range of blocks.
    phases: Vec<Range<u32>>,
    view_group: wgpu::BindGroup,
    buffers_group: wgpu::BindGroup,
    outcome: Outcome,
    calls: Vec<CulledCall>,
}

impl Occlusion {
    /// Why `adapter` cannot cull in a picture of so many `samples`, if it cannot.
    pub fn obstacle(adapter: &wgpu::Adapter, device: &wgpu::Device, samples: u32) -> Option<&'static str> {
        let needed = wgpu::DownlevelFlags::COMPUTE_SHADERS | wgpu::DownlevelFlags::INDIRECT_EXECUTION;
        let has_buffers = device.limits().max_storage_buffers_per_shader_stage as usize > BUFFERS.len();
        if !adapter.get_downlevel_capabilities().flags.contains(needed) || !has_buffers {
            Some("the adapter has no compute shaders")
        } else if samples > 1 && adapter.get_info().backend == wgpu::Backend::Gl {
            Some("on GL, a shader cannot read depth with MSAA")
        } else {
            None
        }
    }

    pub fn new(
        device: &wgpu::Device,
        queue: &wgpu::Queue,
        assets: &[Arc<CharacterAsset>],
        samples: u32,
        has_level: bool,
    ) -> Result<Self, GpuError> {
        let bounds = MeshBounds::new(assets);
        let pyramid = DepthPyramid::new(device, samples)?;
        let view_layout = resources::bind_group_layout(device, "view", ShaderStages::COMPUTE, &VIEW_BINDINGS);
        let buffers_layout =
            resources::bind_group_layout(device, "occlusion", ShaderStages::COMPUTE, &BUFFERS.map(storage));
        let usage = BufferUsages::STORAGE | BufferUsages::COPY_DST;
        let boxes = resources::buffer(device, "bytes of bounds", size_of_val(&*bounds.boxes) as u64, usage)?;
        queue.write_buffer(&boxes, 0, bytemuck::cast_slice(&bounds.boxes));
        Ok(Self {
            pipeline: resources::compute_pipeline(
                device,
                &[&view_layout, &pyramid.layout, &buffers_layout],
                &wgsl(Palettes::of_all(assets)),
                "cull",
                Default::default(),
            )?,
            bounds,
            pyramid,
            view_layout,
            buffers_layout,
            boxes,
            blocks: resources::buffer(device, "bytes of draws", 0, usage)?,
            block_calls: resources::buffer(device, "bytes of draws", 0, usage)?,
            tally: resources::buffer(device, "bytes of counts", 0, usage | BufferUsages::COPY_SRC)?,
            readback: Readback::default(),
            pyramid_cost: 0,
            frames_to_rest: 0,
            has_level,
            latest: None,
            uploaded: None,
        })
    }

    /// The slabs before which a pyramid is worth building, for a frame that is drawn into `depth` and has so
    /// many `triangles` in each slab.
    pub fn plan(
        &mut self,
        device: &wgpu::Device,
        frame: Frame,
        triangles: &[usize; SLABS],
        depth: &wgpu::TextureView,
    ) -> Vec<usize> {
        self.uploaded = None;
        self.collect();
        let texture = depth.texture();
        let samples = texture.width() as usize * texture.height() as usize * texture.sample_count() as usize;
        self.pyramid_cost = samples / SAMPLES_PER_TRIANGLE;
        let limits = device.limits();
        let max_blocks = frame.draws[0].len() * SLABS + frame.instance_indices.len() / BLOCK_LEN as usize;
        let fits = size_of_val(frame.instance_indices) as u64 <= limits.max_storage_buffer_binding_size
            && max_blocks <= limits.max_compute_workgroups_per_dimension as usize;
        // The skeleton is drawn over whatever hides it.
        let is_wanted = frame.shortcuts.culls_occluded() && *frame.debug_view != DebugView::Skeleton;
        let is_resting = self.frames_to_rest > 0;
        self.frames_to_rest = self.frames_to_rest.saturating_sub(1);
        if !is_wanted || !fits || is_resting {
            self.latest = None;
            return Vec::new();
        }

        // A phase runs on until it holds enough triangles to pay for the pyramid that follows it.
        let mut starts = Vec::new();
        let mut in_phase = if self.has_level { self.pyramid_cost.max(1) } else { 0 };
        for slab in (0..SLABS).filter(|&slab| triangles[slab] > 0) {
            if in_phase >= self.pyramid_cost.max(1)
                && triangles[slab..].iter().sum::<usize>() > 2 * self.pyramid_cost
            {
                starts.push(slab);
                in_phase = 0;
            }
            in_phase += triangles[slab];
        }
        starts
    }

    /// Describes the blocks of `calls` to the shader. There must be at least one.
    pub fn upload(
        &mut self,
        upload: &mut Upload,
        frame: Frame,
        frame_data: &FrameData,
        calls: &DrawCalls,
        depth: &wgpu::TextureView,
    ) -> Result<(), GpuError> {
        let device = upload.device;
        let mut culled: Vec<_> = calls.culled().collect();
        culled.sort_by_key(|call| call.block);
        let mut first_call = 0;
        let blocks = culled.chunk_by(|a, b| a.block == b.block).map(|of_block| {
            let draw = &calls.blocks[of_block[0].block].draw;
            first_call += of_block.len() as u32;
            Block {
                first: draw.instances.start,
                count: draw.instances.len() as u32,
                mesh: self.bounds.of(frame, draw),
                first_call: first_call - of_block.len() as u32,
                end_call: first_call,
                lod: draw.lod as u32,
            }
        });
        let blocks: Vec<Block> = blocks.collect();
        let places: Vec<u32> = culled.iter().map(|call| call.place as u32).collect();
        upload.refill(&mut self.blocks, "bytes of draws", &blocks)?;
        upload.refill(&mut self.block_calls, "bytes of draws", &places)?;
        let tally_bytes = size_of::<CharacterTally>() + frame.instances.len().div_ceil(16) * 4;
        resources::reserve(device, &mut self.tally, "bytes of counts", tally_bytes as u64)?;
        upload.encoder.clear_buffer(&self.tally, 0, None);

        let first_block = |slab: usize| calls.blocks.partition_point(|block| block.slab < slab) as u32;
        let phases: Vec<Range<u32>> =
            calls.phases().skip(1).map(|slabs| first_block(slabs.start)..first_block(slabs.end)).collect();
        self.pyramid.prepare(device, upload.queue, depth, phases.iter().map(|blocks| blocks.start))?;
        let [instance_indices, survivors, arguments] = calls.buffers();
        let buffers = [
            &self.blocks,
            &self.boxes,
            &self.block_calls,
            instance_indices,
            survivors,
            arguments,
            &self.tally,
        ];
        let calls_before = culled.iter().map(|call| CulledCall {
            place: call.place,
            instances: calls.blocks[call.block].draw.instances.len() as u32,
            vertices: call.vertices,
        });
        self.uploaded = Some(Uploaded {
            view_group: frame_data.bind_view(device, &self.view_layout, 0),
            buffers_group: resources::bind_group(
                device,
                &self.buffers_layout,
                buffers.map(wgpu::Buffer::as_entire_binding),
            ),
            outcome: Outcome { counts: calls.counts, hidden_triangles: 0, pyramids: phases.len() },
            calls: calls_before.collect(),
            phases,
        });
        Ok(())
    }

    /// Builds a pyramid and culls the meshes of `phase`, which is not the first.
    pub fn cull(&self, pass: &mut wgpu::ComputePass, phase: usize) {
        let uploaded = self.uploaded.as_ref().expect("only a culled frame has a second phase");
        self.pyramid.build(pass, phase - 1);
        pass.set_pipeline(&self.pipeline);
        pass.set_bind_group(0, &uploaded.view_group, &[]);
        pass.set_bind_group(2, &uploaded.buffers_group, &[]);
        pass.dispatch_workgroups(uploaded.phases[phase - 1].len() as u32, 1, 1);
    }

    /// To call after the last phase.
    pub fn read_back(
        &mut self,
        device: &wgpu::Device,
        encoder: &mut wgpu::CommandEncoder,
        calls: &DrawCalls,
    ) -> Result<(), GpuError> {
        let Some(uploaded) = &self.uploaded else { return Ok(()) };
        let [.., arguments] = calls.buffers();
        let sources = [(&self.tally, size_of::<CharacterTally>() as u64), (arguments, arguments.size())];
        self.readback.request(device, encoder, &sources, (uploaded.outcome, uploaded.calls.clone()))
    }

    /// If the uploaded frame is culled, the counts of the latest such frame that the GPU has finished.
    pub fn counts(&mut self) -> Option<Counts> {
        self.collect();
        self.latest.filter(|_| self.uploaded.is_some())
    }

    pub fn bytes(&self) -> u64 {
        let buffers = [&self.boxes, &self.blocks, &self.block_calls, &self.tally];
        buffers.map(wgpu::Buffer::size).iter().sum::<u64>() + self.pyramid.bytes()
    }

    /// Learns what the `pyramids` of a finished frame were worth.
    pub fn note_gain(&mut self, hidden_triangles: usize, pyramids: usize) {
        let has_paid = hidden_triangles >= pyramids * self.pyramid_cost;
        self.frames_to_rest = if has_paid { 0 } else { REST_FRAMES };
    }

    fn collect(&mut self) {
        if let Some((words, (outcome, calls))) = self.readback.collect() {
            let outcome = outcome.after_culling(&calls, &words);
            self.latest = Some(outcome.counts);
            self.note_gain(outcome.hidden_triangles, outcome.pyramids);
        }
    }
}
