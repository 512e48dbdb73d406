//! A picture with no window, which can be read back.

use wgpu::{TextureFormat, TextureUsages};

use super::{Gpu, GpuError, resources};

pub struct Offscreen {
    pub view: wgpu::TextureView,
}

impl Offscreen {
    pub const FORMAT: TextureFormat = TextureFormat::Rgba8UnormSrgb;

    pub fn new(gpu: &Gpu, [width, height]: [u32; 2], format: TextureFormat) -> Result<Self, GpuError> {
        let texture = resources::texture(
            &gpu.device,
            "picture",
            [width, height, 1],
            format.into(),
            TextureUsages::RENDER_ATTACHMENT | TextureUsages::COPY_SRC | TextureUsages::TEXTURE_BINDING,
        )?;
        Ok(Self { view: texture.create_view(&Default::default()) })
    }

    /// For a pass that clears it and draws into it.
    pub fn attachment(&self) -> wgpu::RenderPassColorAttachment<'_> {
        wgpu::RenderPassColorAttachment {
            view: &self.view,
            depth_slice: None,
            resolve_target: None,
            ops: Default::default(),
        }
    }

    /// Its pixels, row by row from the top. Waits for the GPU.
    pub fn read(&self, gpu: &Gpu) -> Result<Vec<u8>, GpuError> {
        let texture = self.view.texture();
        let row_bytes = texture.width() * texture.format().block_copy_size(None).unwrap_or(4);
        let stride = row_bytes.next_multiple_of(wgpu::COPY_BYTES_PER_ROW_ALIGNMENT);
        let usage = wgpu::BufferUsages::MAP_READ | wgpu::BufferUsages::COPY_DST;
        let buffer = resources::buffer(
            &gpu.device,
            "bytes of a picture",
            u64::from(stride) * u64::from(texture.height()),
            usage,
        )?;
        let mut encoder = gpu.encoder("read back");
        let layout = wgpu::TexelCopyBufferLayout { bytes_per_row: Some(stride), ..Default::default() };
        encoder.copy_texture_to_buffer(
            texture.as_image_copy(),
            wgpu::TexelCopyBufferInfo { buffer: &buffer, layout },
            texture.size(),
        );
        // A failure to map shows below, where the range is asked for.
        encoder.map_buffer_on_submit(&buffer, wgpu::MapMode::Read, .., |_| {});
        gpu.queue.submit([encoder.finish()]);
        gpu.wait()?;
        let mapped = buffer.get_mapped_range(..).map_err(|error| GpuError::Failed(error.to_string()))?;
        Ok(mapped.chunks(stride as usize).flat_map(|row| &row[..row_bytes as usize]).copied().collect())
    }
}
