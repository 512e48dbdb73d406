//! Numbers that shaders have written, read back a few frames later without waiting for the GPU.

use std::sync::mpsc::{Receiver, Sender, channel};

use wgpu::BufferUsages;

use crate::render::{GpuError, resources};

/// A mapped buffer, how many of its bytes were copied, and what its reader must know of that frame.
type Reading<T> = (wgpu::Buffer, u64, T);

pub struct Readback<T> {
    /// Oldest first.
    readings: (Sender<Reading<T>>, Receiver<Reading<T>>),
    spare: Vec<wgpu::Buffer>,
}

impl<T> Default for Readback<T> {
    fn default() -> Self {
        Self { readings: channel(), spare: Vec::new() }
    }
}

impl<T: Send + 'static> Readback<T> {
    /// Records a copy of so many bytes from the start of each of `sources`, one after the other.
    pub fn request(
        &mut self,
        device: &wgpu::Device,
        encoder: &mut wgpu::CommandEncoder,
        sources: &[(&wgpu::Buffer, u64)],
        context: T,
    ) -> Result<(), GpuError> {
        let size: u64 = sources.iter().map(|&(_, bytes)| bytes).sum();
        let usage = BufferUsages::MAP_READ | BufferUsages::COPY_DST;
        let buffer = match self.spare.pop().filter(|spare| spare.size() >= size) {
            Some(spare) => spare,
            None => resources::buffer(device, "bytes of counts", size, usage)?,
        };
        let mut offset = 0;
        for &(source, bytes) in sources {
            encoder.copy_buffer_to_buffer(source, 0, &buffer, offset, bytes);
            offset += bytes;
        }
        let reading = (buffer.clone(), size, context);
        let sender = self.readings.0.clone();
        encoder.map_buffer_on_submit(&buffer, wgpu::MapMode::Read, .., move |mapped| {
            if mapped.is_ok() {
                _ = sender.send(reading);
            }
        });
        Ok(())
    }

    /// The words and the context of the latest request that the GPU has finished since the last call.
    /// Call it in every frame that makes a request, since it also frees the buffers.
    pub fn collect(&mut self) -> Option<(Vec<u32>, T)> {
        let mut latest = None;
        for (buffer, size, context) in self.readings.1.try_iter() {
            if let Ok(bytes) = buffer.get_mapped_range(..size) {
                latest =
                    Some((bytes.as_chunks().0.iter().copied().map(u32::from_ne_bytes).collect(), context));
            }
            buffer.unmap();
            self.spare.push(buffer);
        }
        latest
    }
}
