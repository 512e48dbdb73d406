//! What the passes draw into, and pictures that can be read back.

use wgpu::{TextureFormat, TextureUsages};

use super::gpu::{Shape, texture_bytes};
use super::{Gpu, GpuError, Settings};

pub const DEPTH: TextureFormat = TextureFormat::Depth32Float;
/// Depth is linear and spans one cascade, so sixteen bits resolve a small fraction of a texel.
pub const SHADOW_DEPTH: TextureFormat = TextureFormat::Depth16Unorm;

pub fn depth_test(compare: wgpu::CompareFunction, writes: bool) -> wgpu::DepthStencilState {
    let (stencil, bias) = Default::default();
    wgpu::DepthStencilState {
        format: DEPTH,
        depth_write_enabled: Some(writes),
        depth_compare: Some(compare),
        stencil,
        bias,
    }
}

pub fn shadow_depth_test() -> wgpu::DepthStencilState {
    let bias = wgpu::DepthBiasState { slope_scale: -1.0, ..Default::default() };
    wgpu::DepthStencilState { format: SHADOW_DEPTH, bias, ..depth_test(wgpu::CompareFunction::Greater, true) }
}

/// Cleared to 0, which is the far end.
pub fn cleared_depth(
    view: &wgpu::TextureView,
    store: wgpu::StoreOp,
) -> wgpu::RenderPassDepthStencilAttachment<'_> {
    let depth_ops = Some(wgpu::Operations { load: wgpu::LoadOp::Clear(0.0), store });
    wgpu::RenderPassDepthStencilAttachment { view, depth_ops, stencil_ops: None }
}

pub fn cleared_color(view: &wgpu::TextureView) -> wgpu::RenderPassColorAttachment<'_> {
    wgpu::RenderPassColorAttachment { view, depth_slice: None, resolve_target: None, ops: Default::default() }
}

/// The main pass's depth, and with MSAA its samples.
pub struct Attachments {
    settings: Settings,
    depth: Option<wgpu::TextureView>,
    samples: Option<wgpu::TextureView>,
}

impl Attachments {
    pub fn new(settings: Settings) -> Self {
        Self { settings, depth: None, samples: None }
    }

    pub fn resize(&mut self, gpu: &Gpu, [width, height]: [u32; 2]) -> Result<(), GpuError> {
        if self
            .depth
            .as_ref()
            .is_some_and(|view| (view.texture().width(), view.texture().height()) == (width, height))
        {
            return Ok(());
        }
        let attachment = |label, format: TextureFormat| {
            let shape = Shape { samples: self.settings.msaa, ..format.into() };
            Ok(gpu
                .texture(label, [width, height, 1], shape, TextureUsages::RENDER_ATTACHMENT)?
                .create_view(&Default::default()))
        };
        let samples =
            (self.settings.msaa > 1).then(|| attachment("samples", self.settings.format)).transpose()?;
        (self.depth, self.samples) = (Some(attachment("depth", DEPTH)?), samples);
        Ok(())
    }

    pub fn begin<'e>(
        &self,
        encoder: &'e mut wgpu::CommandEncoder,
        picture: &wgpu::TextureView,
        timestamp_writes: Option<wgpu::RenderPassTimestampWrites>,
    ) -> wgpu::RenderPass<'e> {
        let mut color = cleared_color(picture);
        if let Some(samples) = &self.samples {
            (color.view, color.resolve_target, color.ops.store) =
                (samples, Some(picture), wgpu::StoreOp::Discard);
        }
        encoder.begin_render_pass(&wgpu::RenderPassDescriptor {
            label: Some("main"),
            color_attachments: &[Some(color)],
            depth_stencil_attachment: self
                .depth
                .as_ref()
                .map(|depth| cleared_depth(depth, wgpu::StoreOp::Discard)),
            timestamp_writes,
            ..Default::default()
        })
    }

    pub fn bytes(&self) -> u64 {
        self.depth.iter().chain(&self.samples).map(|view| texture_bytes(view.texture())).sum()
    }
}

/// A picture with no window.
pub struct Offscreen {
    pub view: wgpu::TextureView,
}

impl Offscreen {
    pub const FORMAT: TextureFormat = TextureFormat::Rgba8UnormSrgb;

    pub fn new(gpu: &Gpu, [width, height]: [u32; 2], format: TextureFormat) -> Result<Self, GpuError> {
        let texture = gpu.texture(
            "picture",
            [width, height, 1],
            format.into(),
            TextureUsages::RENDER_ATTACHMENT | TextureUsages::COPY_SRC | TextureUsages::TEXTURE_BINDING,
        )?;
        Ok(Self { view: texture.create_view(&Default::default()) })
    }

    /// Its pixels, row by row from the top. Waits for the GPU.
    pub fn read(&self, gpu: &Gpu) -> Result<Vec<u8>, GpuError> {
        let texture = self.view.texture();
        let row_bytes = texture.width() * texture.format().block_copy_size(None).unwrap_or(4);
        let stride = row_bytes.next_multiple_of(wgpu::COPY_BYTES_PER_ROW_ALIGNMENT);
        let usage = wgpu::BufferUsages::MAP_READ | wgpu::BufferUsages::COPY_DST;
        let buffer =
            gpu.buffer("bytes of a picture", u64::from(stride) * u64::from(texture.height()), usage)?;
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
