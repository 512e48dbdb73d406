//! A number that a shader adds to, read back without waiting for the GPU.

use std::sync::mpsc::{Receiver, Sender, channel};

use wgpu::BufferUsages;

use crate::render::{GpuError, resources};

const BYTES: u64 = size_of::<u32>() as u64;

pub struct Counter {
    pub buffer: wgpu::Buffer,
    /// Readback buffers come back here, mapped and oldest first, when the GPU has written them.
    returns: (Sender<wgpu::Buffer>, Receiver<wgpu::Buffer>),
    free: Vec<wgpu::Buffer>,
    latest: u32,
}

impl Counter {
    pub fn new(device: &wgpu::Device) -> Result<Self, GpuError> {
        let usage = BufferUsages::STORAGE | BufferUsages::COPY_SRC | BufferUsages::COPY_DST;
        let buffer = resources::buffer(device, "bytes of a counter", BYTES, usage)?;
        Ok(Self { buffer, returns: channel(), free: Vec::new(), latest: 0 })
    }

    /// Records a copy of the count for [`Self::latest`], and then sets the count back to 0.
    pub fn read_and_reset(
        &mut self,
        device: &wgpu::Device,
        encoder: &mut wgpu::CommandEncoder,
    ) -> Result<(), GpuError> {
        // Frees the buffers that have come back, also for a caller that never asks for the count.
        self.latest();
        let usage = BufferUsages::MAP_READ | BufferUsages::COPY_DST;
        let readback = match self.free.pop() {
            Some(buffer) => buffer,
            None => resources::buffer(device, "bytes of a counter", BYTES, usage)?,
        };
        encoder.copy_buffer_to_buffer(&self.buffer, 0, &readback, 0, BYTES);
        encoder.clear_buffer(&self.buffer, 0, None);
        let returned = readback.clone();
        let sender = self.returns.0.clone();
        encoder.map_buffer_on_submit(&readback, wgpu::MapMode::Read, .., move |mapped| {
            if mapped.is_ok() {
                _ = sender.send(returned);
            }
        });
        Ok(())
    }

    /// The count of the latest submission that the GPU has finished.
    pub fn latest(&mut self) -> u32 {
        for buffer in self.returns.1.try_iter() {
            if let Ok(bytes) = buffer.get_mapped_range(..BYTES) {
                self.latest = bytemuck::pod_read_unaligned(&bytes);
            }
            buffer.unmap();
            self.free.push(buffer);
        }
        self.latest
    }
}
