//! What survived occlusion culling, read back a few frames later without waiting.

use std::sync::mpsc::{Receiver, Sender, channel};

use wgpu::BufferUsages;
use wgpu::util::DrawIndexedIndirectArgs;

use crate::assets::MAX_LODS;
use crate::prepare::Counts;
use crate::render::{GpuError, resources};

/// The counters at the start of `tally` in `shaders/occlusion.wgsl`: characters tested, and characters kept.
pub type CharacterTally = [[u32; MAX_LODS]; 2];

/// One draw call that was culled, before culling.
#[derive(Clone, Copy)]
pub struct CulledCall {
    /// Its place among the indirect arguments.
    pub place: usize,
    pub instances: u32,
    /// Of one instance.
    pub vertices: usize,
}

/// One frame's counts.
#[derive(Clone, Copy)]
pub struct Outcome {
    /// With the main view's figures as they were after culling.
    pub counts: Counts,
    pub hidden_triangles: usize,
    /// How many depth pyramids that took.
    pub pyramids: usize,
}

struct Reading {
    buffer: wgpu::Buffer,
    /// Before culling.
    outcome: Outcome,
    calls: Vec<CulledCall>,
}

pub struct Readback {
    readings: (Sender<Reading>, Receiver<Reading>),
    spare: Vec<wgpu::Buffer>,
}

impl Default for Readback {
    fn default() -> Self {
        Self { readings: channel(), spare: Vec::new() }
    }
}

impl Readback {
    /// To call after a frame's last phase has been culled. `outcome` and `calls` are as before culling.
    pub fn request(
        &mut self,
        device: &wgpu::Device,
        encoder: &mut wgpu::CommandEncoder,
        [tally, arguments]: [&wgpu::Buffer; 2],
        outcome: Outcome,
        calls: Vec<CulledCall>,
    ) -> Result<(), GpuError> {
        let tally_bytes = size_of::<CharacterTally>() as u64;
        let size = tally_bytes + arguments.size();
        let buffer = match self.spare.pop().filter(|spare| spare.size() == size) {
            Some(spare) => spare,
            None => resources::buffer(
                device,
                "bytes of counts",
                size,
                BufferUsages::MAP_READ | BufferUsages::COPY_DST,
            )?,
        };
        encoder.copy_buffer_to_buffer(tally, 0, &buffer, 0, tally_bytes);
        encoder.copy_buffer_to_buffer(arguments, 0, &buffer, tally_bytes, arguments.size());
        let reading = Reading { buffer: buffer.clone(), outcome, calls };
        let sender = self.readings.0.clone();
        encoder.map_buffer_on_submit(&buffer, wgpu::MapMode::Read, .., move |_| _ = sender.send(reading));
        Ok(())
    }

    /// The latest frame that the GPU has finished since the last call.
    pub fn collect(&mut self) -> Option<Outcome> {
        let mut latest = None;
        for Reading { buffer, mut outcome, calls } in self.readings.1.try_iter() {
            let Ok(mapped) = buffer.get_mapped_range(..) else { continue };
            let (tally, arguments) = mapped.split_at(size_of::<CharacterTally>());
            let [tested, kept]: CharacterTally = bytemuck::pod_read_unaligned(tally);
            for (lod, drawn) in outcome.counts.drawn.iter_mut().enumerate() {
                *drawn -= (tested[lod] - kept[lod]) as usize;
            }
            for call in calls {
                const STRIDE: usize = size_of::<DrawIndexedIndirectArgs>();
                let drawn: DrawIndexedIndirectArgs =
                    bytemuck::pod_read_unaligned(&arguments[call.place * STRIDE..][..STRIDE]);
                let hidden = (call.instances - drawn.instance_count) as usize;
                outcome.hidden_triangles += hidden * drawn.index_count as usize / 3;
                outcome.counts.main.vertices -= hidden * call.vertices;
            }
            outcome.counts.main.triangles -= outcome.hidden_triangles;
            drop(mapped);
            buffer.unmap();
            self.spare.push(buffer);
            latest = Some(outcome);
        }
        latest
    }
}
