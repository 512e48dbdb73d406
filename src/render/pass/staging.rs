//! Uploads through a pool of mapped staging buffers, which all threads fill.
//!
//! `Queue::write_texture` would allocate a buffer and fill it on one thread, every frame.

use std::sync::mpsc::{Receiver, Sender, channel};

use rayon::prelude::*;

use crate::prepare::ROW_TEXELS;
use crate::render::GpuError;
use crate::render::resources::{catch_errors, reserve};

pub const ROW_BYTES: usize = ROW_TEXELS * 16;
const MAX_BYTES: u64 = 32 << 20;

pub struct Staging {
    /// Mapped, smallest first.
    free: Vec<wgpu::Buffer>,
    /// Buffers come back here when the GPU has read them.
    returns: (Sender<wgpu::Buffer>, Receiver<wgpu::Buffer>),
    bytes: u64,
}

/// All that one frame's uploads go through.
pub struct Upload<'a> {
    pub device: &'a wgpu::Device,
    pub queue: &'a wgpu::Queue,
    pub staging: &'a mut Staging,
    pub encoder: &'a mut wgpu::CommandEncoder,
}

impl Upload<'_> {
    /// Makes `target` large enough for `items`, and copies them to its start.
    pub fn refill(
        &mut self,
        target: &mut wgpu::Buffer,
        label: &'static str,
        items: &[impl bytemuck::Pod],
    ) -> Result<(), GpuError> {
        reserve(self.device, target, label, size_of_val(items) as u64)?;
        self.write(target, 0, items)
    }

    /// Copies `items` to `target`, from its byte `offset` on.
    pub fn write(
        &mut self,
        target: &wgpu::Buffer,
        offset: u64,
        items: &[impl bytemuck::Pod],
    ) -> Result<(), GpuError> {
        let max_bytes = Staging::max_bytes(self.device);
        for (index, piece) in bytemuck::cast_slice::<_, u8>(items).chunks(max_bytes).enumerate() {
            let source = self.staging.fill(self.device, self.encoder, piece)?;
            self.encoder.copy_buffer_to_buffer(
                &source,
                0,
                target,
                offset + (index * max_bytes) as u64,
                piece.len() as u64,
            );
        }
        Ok(())
    }
}

impl Default for Staging {
    fn default() -> Self {
        Self { free: Vec::new(), returns: channel(), bytes: 0 }
    }
}

impl Staging {
    /// The most bytes that [`Self::fill`] takes at once, in whole rows.
    pub fn max_bytes(device: &wgpu::Device) -> usize {
        device.limits().max_buffer_size.min(MAX_BYTES) as usize / ROW_BYTES * ROW_BYTES
    }

    /// A buffer that starts with `bytes`, for `encoder` to copy from.
    pub fn fill(
        &mut self,
        device: &wgpu::Device,
        encoder: &wgpu::CommandEncoder,
        bytes: &[u8],
    ) -> Result<wgpu::Buffer, GpuError> {
        let size = bytes.len().next_multiple_of(ROW_BYTES) as u64;
        let buffer = self.take(device, size)?;
        {
            let mut mapped =
                buffer.get_mapped_range_mut(..size).map_err(|error| GpuError::Failed(error.to_string()))?;
            let (rows, _) = mapped.slice(..).into_chunks::<ROW_BYTES>();
            let rows: Vec<_> = rows.into_iter().zip(bytes.chunks(ROW_BYTES)).collect();
            rows.into_par_iter().with_min_len(16).for_each(|(row, bytes)| {
                wgpu::WriteOnly::<[u8]>::from(row).into_slice(..bytes.len()).copy_from_slice(bytes);
            });
        }
        buffer.unmap();
        let returned = buffer.clone();
        let sender = self.returns.0.clone();
        encoder.map_buffer_on_submit(&buffer, wgpu::MapMode::Write, .., move |mapped| {
            if mapped.is_ok() {
                _ = sender.send(returned);
            }
        });
        Ok(buffer)
    }

    fn take(&mut self, device: &wgpu::Device, size: u64) -> Result<wgpu::Buffer, GpuError> {
        self.free.extend(self.returns.1.try_iter());
        self.free.sort_by_key(wgpu::Buffer::size);
        // A small upload must not take the buffer that a large one is about to need.
        if let Some(index) = self.free.iter().position(|buffer| (size..=size * 4).contains(&buffer.size())) {
            return Ok(self.free.remove(index));
        }
        let size = size.next_power_of_two().min(Self::max_bytes(device) as u64);
        let usage = wgpu::BufferUsages::MAP_WRITE | wgpu::BufferUsages::COPY_SRC;
        let descriptor =
            wgpu::BufferDescriptor { label: Some("staging"), size, usage, mapped_at_creation: true };
        let buffer = catch_errors(device, || device.create_buffer(&descriptor))?;
        self.bytes += size;
        Ok(buffer)
    }

    pub fn bytes(&self) -> u64 {
        self.bytes
    }
}
