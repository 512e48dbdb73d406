//! An array of texels of any length, split over the rows and layers of a texture.
//! `fetch` in `shaders/shared/view.wgsl` reads it.

use super::staging::{ROW_BYTES, Staging};
use crate::prepare::ROW_TEXELS;
use crate::render::GpuError;
use crate::render::resources::{self, texture_bytes};

pub struct DataTexture {
    texture: wgpu::Texture,
    pub view: wgpu::TextureView,
}

impl DataTexture {
    pub fn new(device: &wgpu::Device, label: &'static str, texels: usize) -> Result<Self, GpuError> {
        Self::with_usage(
            device,
            label,
            texels,
            wgpu::TextureUsages::TEXTURE_BINDING | wgpu::TextureUsages::COPY_DST,
        )
    }

    fn with_usage(
        device: &wgpu::Device,
        label: &'static str,
        texels: usize,
        usage: wgpu::TextureUsages,
    ) -> Result<Self, GpuError> {
        let rows = texels.div_ceil(ROW_TEXELS).max(1) as u32;
        let tallest = 1 << device.limits().max_texture_dimension_2d.ilog2();
        // Several short layers waste less than one whose height is rounded up to a power of two.
        let height = rows.div_ceil(8).next_power_of_two().min(tallest);
        // On GL, one layer would make a plain texture, and a multiple of six a cube map.
        let layers = rows.div_ceil(height).max(2);
        let layers = layers + u32::from(layers.is_multiple_of(6));
        let texture = resources::texture(
            device,
            label,
            [ROW_TEXELS as u32, height, layers],
            wgpu::TextureFormat::Rgba32Uint.into(),
            usage,
        )?;
        Ok(Self { view: texture.create_view(&Default::default()), texture })
    }

    pub fn layer_shift(&self) -> u32 {
        self.texture.height().ilog2()
    }

    /// Makes room for `texels`. Returns true if the texture was replaced, which loses its contents.
    pub fn reserve(
        &mut self,
        device: &wgpu::Device,
        label: &'static str,
        texels: usize,
    ) -> Result<bool, GpuError> {
        let is_too_small = texels as u64 > self.bytes() / 16;
        if is_too_small {
            *self = Self::with_usage(device, label, texels + texels / 8, self.texture.usage())?;
        }
        Ok(is_too_small)
    }

    pub fn allows_storage(&self) -> bool {
        self.texture.usage().contains(wgpu::TextureUsages::STORAGE_BINDING)
    }

    /// Lets compute shaders write to it. The texture is replaced, which loses its contents.
    pub fn allow_storage(&mut self, device: &wgpu::Device, label: &'static str) -> Result<(), GpuError> {
        let usage = self.texture.usage() | wgpu::TextureUsages::STORAGE_BINDING;
        *self = Self::with_usage(device, label, (self.bytes() / 16) as usize, usage)?;
        Ok(())
    }

    /// `address` starts a row, and the rest of the last row is overwritten too.
    pub fn write(
        &self,
        device: &wgpu::Device,
        staging: &mut Staging,
        encoder: &mut wgpu::CommandEncoder,
        address: u32,
        bytes: &[u8],
    ) -> Result<(), GpuError> {
        let height = self.texture.height();
        let mut row = address / ROW_TEXELS as u32;
        for piece in bytes.chunks(Staging::max_bytes(device)) {
            let buffer = staging.fill(device, encoder, piece)?;
            let first = row;
            let end = row + piece.len().div_ceil(ROW_BYTES) as u32;
            while row < end {
                let rows = (end - row).min(height - row % height);
                let offset = u64::from(row - first) * ROW_BYTES as u64;
                let layout = wgpu::TexelCopyBufferLayout {
                    offset,
                    bytes_per_row: Some(ROW_BYTES as u32),
                    rows_per_image: None,
                };
                let origin = wgpu::Origin3d { x: 0, y: row % height, z: row / height };
                encoder.copy_buffer_to_texture(
                    wgpu::TexelCopyBufferInfo { buffer: &buffer, layout },
                    wgpu::TexelCopyTextureInfo { origin, ..self.texture.as_image_copy() },
                    wgpu::Extent3d { width: ROW_TEXELS as u32, height: rows, depth_or_array_layers: 1 },
                );
                row += rows;
            }
        }
        Ok(())
    }

    pub fn bytes(&self) -> u64 {
        texture_bytes(&self.texture)
    }
}
