//! A frame's draw lists as sorted draw calls.

use std::ops::{Range, RangeInclusive};

use wgpu::util::DrawIndexedIndirectArgs;
use wgpu::{BufferUsages, Features};

use super::asset::GpuAsset;
use super::pipelines::{PipelineKey, Pipelines};
use super::shaders::Stage;
use super::slabs::{SLABS, SlabDraw, Slabs};
use super::staging::Upload;
use crate::assets::BlendLayer;
use crate::prepare::{Counts, DrawRange, Frame};
use crate::render::{GpuError, resources};

/// Occlusion culling takes a draw list in blocks of at most this many instances, each with its own draw calls.
pub const BLOCK_LEN: u32 = 2048;
const ARGUMENT_BYTES: usize = size_of::<DrawIndexedIndirectArgs>();

/// Which calls to record. Calls are sorted in this order.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Group {
    /// The surfaces of one slab of the main view that write depth.
    Opaque {
        slab: usize,
    },
    Blended,
    Shadow(usize),
}

/// All that must be bound for a draw call. Calls are sorted by it, and a run with one state is one multi-draw.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
struct DrawState {
    group: Group,
    /// Slab and LOD: from near to far, or negated for blended surfaces.
    order: [isize; 2],
    kind: usize,
    layer: BlendLayer,
    pipeline: PipelineKey,
    /// Which of the asset's sets of texture pages.
    maps: usize,
    /// Whether it draws the survivors of occlusion culling.
    is_culled: bool,
}

struct Call {
    state: DrawState,
    indices: Range<u32>,
    instances: Range<u32>,
    /// Of one instance.
    vertices: usize,
    /// Its place in [`DrawCalls::blocks`], if it is culled. Or its list, if the GPU fills the lists.
    block: usize,
}

/// A call whose instance count occlusion culling decides.
pub struct CallToCull {
    pub block: usize,
    /// Among the indirect arguments.
    pub place: usize,
    pub vertices: usize,
}

pub struct DrawCalls {
    calls: Vec<Call>,
    /// The parts of the main view's lists that are to be culled, by slab.
    pub blocks: Vec<SlabDraw>,
    /// The slabs before which occlusion culling runs.
    phase_starts: Vec<usize>,
    /// The frame's counts, with the main view's draw calls as they are here.
    pub counts: Counts,
    instance_indices: wgpu::Buffer,
    /// The instance indices that occlusion culling has kept.
    survivors: wgpu::Buffer,
    /// One record for each call.
    arguments: wgpu::Buffer,
    has_multi_draw: bool,
    /// Whether the GPU fills the lists and the arguments.
    is_gpu_driven: bool,
}

impl DrawCalls {
    /// With `for_compute`, a compute shader may bind its buffers.
    pub fn new(device: &wgpu::Device, for_compute: bool) -> Result<Self, GpuError> {
        let has_multi_draw = device
            .features()
            .contains(Features::MULTI_DRAW_INDIRECT_COUNT | Features::INDIRECT_FIRST_INSTANCE);
        let mut common = BufferUsages::COPY_DST;
        common.set(BufferUsages::STORAGE | BufferUsages::COPY_SRC, for_compute);
        let mut for_arguments = common;
        for_arguments.set(BufferUsages::INDIRECT, has_multi_draw || for_compute);
        Ok(Self {
            calls: Vec::new(),
            blocks: Vec::new(),
            phase_starts: Vec::new(),
            counts: Counts::default(),
            instance_indices: resources::buffer(
                device,
                "bytes of draw lists",
                0,
                common | BufferUsages::VERTEX,
            )?,
            survivors: resources::buffer(device, "bytes of draw lists", 0, common | BufferUsages::VERTEX)?,
            arguments: resources::buffer(device, "bytes of draws", 0, for_arguments)?,
            has_multi_draw,
            is_gpu_driven: false,
        })
    }

    pub fn clear(&mut self) {
        self.calls.clear();
        self.blocks.clear();
        self.phase_starts.clear();
        self.is_gpu_driven = false;
    }

    /// Replaces the calls with those of `frame`. Everything from the first of `phase_starts` on is to be culled.
    pub fn build(&mut self, frame: Frame, slabs: &Slabs, phase_starts: Vec<usize>, with_shadows: bool) {
        self.clear();
        let first_culled = phase_starts.first().copied().unwrap_or(SLABS);
        self.phase_starts = phase_starts;
        for SlabDraw { slab, draw } in &slabs.draws {
            let group = Group::Opaque { slab: *slab };
            if *slab < first_culled {
                self.add(frame, draw, group, None);
                continue;
            }
            for start in draw.instances.clone().step_by(BLOCK_LEN as usize) {
                let block =
                    DrawRange { instances: start..draw.instances.end.min(start + BLOCK_LEN), ..draw.clone() };
                self.add(frame, &block, group, Some(self.blocks.len()));
                self.blocks.push(SlabDraw { slab: *slab, draw: block });
            }
        }
        self.counts = *frame.counts;
        self.counts.main.draw_calls = self.calls.len();
        for (shadow, draws) in frame.draws[1..].iter().enumerate().filter(|_| with_shadows) {
            draws.iter().for_each(|draw| self.add(frame, draw, Group::Shadow(shadow), None));
        }
        self.calls.sort_by_key(|call| call.state);
    }

    /// Replaces the calls with those of `lists`, which the GPU will fill.
    pub fn build_indirect<'a>(
        &mut self,
        frame: Frame,
        lists: impl Iterator<Item = (Group, &'a DrawRange)>,
        phase_starts: Vec<usize>,
    ) {
        self.clear();
        self.is_gpu_driven = true;
        self.phase_starts = phase_starts;
        for (list, (group, draw)) in lists.enumerate() {
            let first = self.calls.len();
            self.add(frame, draw, group, None);
            self.calls[first..].iter_mut().for_each(|call| call.block = list);
        }
        self.calls.sort_by_key(|call| call.state);
        self.counts = *frame.counts;
        self.counts.main.draw_calls = self.calls.partition_point(|call| call.state.group <= Group::Blended);
        self.counts.shadows.draw_calls = self.calls.len() - self.counts.main.draw_calls;
    }

    /// The list of each call that [`Self::build_indirect`] made.
    pub fn lists(&self) -> impl Iterator<Item = usize> {
        self.calls.iter().map(|call| call.block)
    }

    fn add(&mut self, frame: Frame, draw: &DrawRange, group: Group, block: Option<usize>) {
        let asset = &frame.assets[draw.kind];
        let is_shadow = matches!(group, Group::Shadow(_));
        let slab = if let Group::Opaque { slab } = group { slab } else { 0 };
        let near_to_far = [slab as isize, draw.lod as isize];
        for submesh in asset.submeshes(draw.lod, draw.mesh) {
            for pipeline in PipelineKey::all_for(asset, draw.lod, submesh, frame.debug_view, is_shadow) {
                let (group, order) = match !is_shadow && pipeline.variant.stage >= Stage::Blend {
                    true => (Group::Blended, near_to_far.map(|rank| -rank)),
                    false => (group, near_to_far),
                };
                let maps = submesh.class.binding.unwrap_or(0);
                self.calls.push(Call {
                    state: DrawState {
                        group,
                        order,
                        kind: draw.kind,
                        layer: if group == Group::Blended { submesh.layer } else { BlendLayer::default() },
                        pipeline,
                        maps,
                        is_culled: block.is_some(),
                    },
                    indices: submesh.indices.clone(),
                    instances: draw.instances.clone(),
                    vertices: submesh.vertices,
                    block: block.unwrap_or(0),
                });
            }
        }
    }

    /// The slabs of each phase of the main view. Occlusion culling runs before each but the first.
    pub fn phases(&self) -> impl Iterator<Item = Range<usize>> + '_ {
        let starts = [0].into_iter().chain(self.phase_starts.iter().copied());
        starts.zip(self.phase_starts.iter().copied().chain([SLABS])).map(|(start, end)| start..end)
    }

    pub fn culled(&self) -> impl Iterator<Item = CallToCull> {
        let culled = self.calls.iter().enumerate().filter(|(_, call)| call.state.is_culled);
        culled.map(|(place, call)| CallToCull { block: call.block, place, vertices: call.vertices })
    }

    /// The instance indices, the survivors among them, and the indirect arguments.
    pub fn buffers(&self) -> [&wgpu::Buffer; 3] {
        [&self.instance_indices, &self.survivors, &self.arguments]
    }

    pub fn upload(&mut self, upload: &mut Upload, slabs: &Slabs) -> Result<(), GpuError> {
        let indices = &slabs.instance_indices[..];
        if !self.blocks.is_empty() {
            resources::reserve(
                upload.device,
                &mut self.survivors,
                "bytes of draw lists",
                size_of_val(indices) as u64,
            )?;
        }
        if self.has_multi_draw || !self.blocks.is_empty() {
            self.upload_arguments(upload)?;
        }
        upload.refill(&mut self.instance_indices, "bytes of draw lists", indices)
    }

    /// Uploads the arguments without any instances, and makes room for the GPU to write so many `entries`.
    pub fn upload_indirect(&mut self, upload: &mut Upload, entries: usize) -> Result<(), GpuError> {
        let bytes = (entries * size_of::<u32>()) as u64;
        resources::reserve(upload.device, &mut self.instance_indices, "bytes of draw lists", bytes)?;
        self.upload_arguments(upload)
    }

    fn upload_arguments(&mut self, upload: &mut Upload) -> Result<(), GpuError> {
        let arguments = self.calls.iter().map(|call| DrawIndexedIndirectArgs {
            index_count: call.indices.len() as u32,
            instance_count: call.instances.len() as u32,
            first_index: call.indices.start,
            base_vertex: 0,
            first_instance: if self.has_multi_draw { call.instances.start } else { 0 },
        });
        let arguments: Vec<_> = arguments.collect();
        upload.refill(&mut self.arguments, "bytes of draws", &arguments)
    }

    /// Records the calls of `groups`. Bind groups 0 and 1 must be set already.
    pub fn record(
        &self,
        pass: &mut wgpu::RenderPass,
        pipelines: &Pipelines,
        assets: &[GpuAsset],
        groups: RangeInclusive<Group>,
    ) {
        let mut place = self.calls.partition_point(|call| call.state.group < *groups.start());
        let end = self.calls.partition_point(|call| call.state.group <= *groups.end());
        for run in self.calls[place..end].chunk_by(|a, b| a.state == b.state) {
            let state = run[0].state;
            let asset = &assets[state.kind];
            let instances = if state.is_culled { &self.survivors } else { &self.instance_indices };
            pass.set_pipeline(pipelines.get(state.pipeline));
            pass.set_bind_group(2, &asset.bind_group, &[]);
            pass.set_bind_group(3, &asset.maps[state.maps], &[]);
            let vertices =
                if pipelines.is_lean(state.pipeline) { &asset.lean_vertices } else { &asset.vertices };
            pass.set_vertex_buffer(0, vertices.slice(..));
            pass.set_vertex_buffer(1, instances.slice(..));
            pass.set_index_buffer(asset.indices.slice(..), wgpu::IndexFormat::Uint32);
            if self.has_multi_draw || self.is_gpu_driven {
                pass.multi_draw_indexed_indirect(
                    &self.arguments,
                    (place * ARGUMENT_BYTES) as u64,
                    run.len() as u32,
                );
            } else if state.is_culled {
                // An indirect draw must start at instance 0 here, so the buffer is bound further in.
                for (place, call) in (place..).zip(run) {
                    pass.set_vertex_buffer(1, instances.slice(4 * u64::from(call.instances.start)..));
                    pass.draw_indexed_indirect(&self.arguments, (place * ARGUMENT_BYTES) as u64);
                }
            } else {
                run.iter()
                    .for_each(|call| pass.draw_indexed(call.indices.clone(), 0, call.instances.clone()));
            }
            place += run.len();
        }
    }

    pub fn bytes(&self) -> u64 {
        self.buffers().map(wgpu::Buffer::size).iter().sum()
    }
}
