//! A frame's draw lists as sorted draw calls.

use wgpu::util::DrawIndexedIndirectArgs;
use wgpu::{BufferUsages, Features};

use super::asset::GpuAsset;
use super::pipelines::{PipelineKey, Pipelines};
use super::shaders::Stage;
use super::staging::Staging;
use crate::prepare::Frame;
use crate::render::{GpuError, resources};

/// The host draws its own geometry between the two.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Phase {
    Opaque,
    Blended,
}

/// All that must be bound for a draw call. Calls are sorted by it, and a run with one state is one multi-draw.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
struct DrawState {
    view: usize,
    phase: Phase,
    /// Opaque draws go from fine LODs to coarse ones, which is roughly near to far. Blended ones go the other way.
    order: isize,
    kind: usize,
    pipeline: PipelineKey,
    /// Which of the asset's sets of texture pages.
    maps: usize,
}

pub struct DrawCalls {
    calls: Vec<(DrawState, DrawIndexedIndirectArgs)>,
    instance_indices: wgpu::Buffer,
    /// The calls' arguments for the GPU to read, where the device has multi-draw-indirect.
    indirect: Option<wgpu::Buffer>,
}

impl DrawCalls {
    pub fn new(device: &wgpu::Device) -> Result<Self, GpuError> {
        let empty = |label, usage| resources::buffer(device, label, 0, usage | BufferUsages::COPY_DST);
        let has_multi_draw = device
            .features()
            .contains(Features::MULTI_DRAW_INDIRECT_COUNT | Features::INDIRECT_FIRST_INSTANCE);
        Ok(Self {
            calls: Vec::new(),
            instance_indices: empty("bytes of draw lists", BufferUsages::VERTEX)?,
            indirect: has_multi_draw.then(|| empty("bytes of draws", BufferUsages::INDIRECT)).transpose()?,
        })
    }

    pub fn clear(&mut self) {
        self.calls.clear();
    }

    /// Replaces the calls with those of `frame`. Its shadow views are left out unless `with_shadows`.
    pub fn build(&mut self, frame: Frame, with_shadows: bool) {
        self.calls.clear();
        let views = if with_shadows { &frame.draws[..] } else { &frame.draws[..1] };
        for (view, draw) in
            views.iter().enumerate().flat_map(|(view, draws)| draws.iter().map(move |draw| (view, draw)))
        {
            let asset = &frame.assets[draw.kind];
            for submesh in asset.submeshes(draw.lod, draw.mesh) {
                let arguments = DrawIndexedIndirectArgs {
                    index_count: submesh.indices.len() as u32,
                    instance_count: draw.instances.len() as u32,
                    first_index: submesh.indices.start,
                    base_vertex: 0,
                    first_instance: draw.instances.start,
                };
                for pipeline in PipelineKey::all_for(asset, draw.lod, submesh, frame.debug_view, view > 0) {
                    let (phase, order) = match view == 0 && pipeline.variant.stage >= Stage::Blend {
                        true => (Phase::Blended, -(draw.lod as isize)),
                        false => (Phase::Opaque, draw.lod as isize),
                    };
                    let maps = submesh.class.binding.unwrap_or(0);
                    self.calls
                        .push((DrawState { view, phase, order, kind: draw.kind, pipeline, maps }, arguments));
                }
            }
        }
        self.calls.sort_by_key(|call| call.0);
    }

    pub fn upload(
        &mut self,
        device: &wgpu::Device,
        staging: &mut Staging,
        encoder: &mut wgpu::CommandEncoder,
        frame: Frame,
    ) -> Result<(), GpuError> {
        let mut refill = |buffer: &mut wgpu::Buffer, label, bytes: &[u8]| {
            let size = bytes.len() as u64;
            if buffer.size() < size {
                let roomy = size.next_power_of_two().min(device.limits().max_buffer_size).max(size);
                *buffer = resources::buffer(device, label, roomy, buffer.usage())?;
            }
            staging.write(device, encoder, buffer, bytes)
        };
        if let Some(indirect) = &mut self.indirect {
            let arguments: Vec<DrawIndexedIndirectArgs> = self.calls.iter().map(|call| call.1).collect();
            refill(indirect, "bytes of draws", bytemuck::cast_slice(&arguments))?;
        }
        refill(
            &mut self.instance_indices,
            "bytes of draw lists",
            bytemuck::cast_slice(frame.instance_indices),
        )
    }

    /// Bind groups 0 and 1 must be set already.
    pub fn record(
        &self,
        pass: &mut wgpu::RenderPass,
        pipelines: &Pipelines,
        assets: &[GpuAsset],
        view: usize,
        phase: Phase,
    ) {
        let mut first = self.calls.partition_point(|(state, _)| (state.view, state.phase) < (view, phase));
        let end = self.calls.partition_point(|(state, _)| (state.view, state.phase) <= (view, phase));
        for run in self.calls[first..end].chunk_by(|a, b| a.0 == b.0) {
            let state = run[0].0;
            let asset = &assets[state.kind];
            pass.set_pipeline(pipelines.get(state.pipeline));
            pass.set_bind_group(2, &asset.bind_group, &[]);
            pass.set_bind_group(3, &asset.maps[state.maps], &[]);
            pass.set_vertex_buffer(0, asset.vertices.slice(..));
            pass.set_vertex_buffer(1, self.instance_indices.slice(..));
            pass.set_index_buffer(asset.indices.slice(..), wgpu::IndexFormat::Uint32);
            if let Some(indirect) = &self.indirect {
                let offset = first * size_of::<DrawIndexedIndirectArgs>();
                pass.multi_draw_indexed_indirect(indirect, offset as u64, run.len() as u32);
            } else {
                for (_, call) in run {
                    let indices = call.first_index..call.first_index + call.index_count;
                    pass.draw_indexed(
                        indices,
                        0,
                        call.first_instance..call.first_instance + call.instance_count,
                    );
                }
            }
            first += run.len();
        }
    }

    pub fn bytes(&self) -> u64 {
        self.instance_indices.size()
    }
}
