//! A number that a shader adds to, read back without waiting for the GPU.

use wgpu::BufferUsages;

use crate::render::pass::readback::Readback;
use crate::render::{GpuError, resources};

const BYTES: u64 = size_of::<u32>() as u64;

pub struct Counter {
    pub buffer: wgpu::Buffer,
    readback: Readback<()>,
    latest: u32,
}

impl Counter {
    pub fn new(device: &wgpu::Device) -> Result<Self, GpuError> {
        let usage = BufferUsages::STORAGE | BufferUsages::COPY_SRC | BufferUsages::COPY_DST;
        let buffer = resources::buffer(device, "bytes of a counter", BYTES, usage)?;
        Ok(Self { buffer, readback: Readback::default(), latest: 0 })
    }

    /// Records a copy of the count for [`Self::latest`], and then sets the count back to 0.
    pub fn read_and_reset(
        &mut self,
        device: &wgpu::Device,
        encoder: &mut wgpu::CommandEncoder,
    ) -> Result<(), GpuError> {
        // Frees the buffers that have come back, also for a caller that never asks for the count.
        self.latest();
        self.readback.request(device, encoder, &[(&self.buffer, BYTES)], ())?;
        encoder.clear_buffer(&self.buffer, 0, None);
        Ok(())
    }

    /// The count of the latest submission that the GPU has finished.
    pub fn latest(&mut self) -> u32 {
        if let Some((words, ())) = self.readback.collect() {
            self.latest = words[0];
        }
        self.latest
    }
}
