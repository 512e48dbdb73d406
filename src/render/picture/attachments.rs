//! The depth buffers and samples that Throng's own passes draw into. Depth is reversed: 0 is the far end.

use wgpu::{TextureFormat, TextureUsages};

use super::Settings;
use crate::render::GpuError;
use crate::render::resources::{self, TextureShape, texture_bytes};

pub const DEPTH: TextureFormat = TextureFormat::Depth32Float;
/// Depth is linear and spans one cascade, so sixteen bits resolve a small fraction of a texel.
pub const SHADOW_DEPTH: TextureFormat = TextureFormat::Depth16Unorm;

pub fn depth_test(compare: wgpu::CompareFunction, writes: bool) -> wgpu::DepthStencilState {
    wgpu::DepthStencilState {
        format: DEPTH,
        depth_write_enabled: Some(writes),
        depth_compare: Some(compare),
        stencil: Default::default(),
        bias: Default::default(),
    }
}

pub fn shadow_depth_test() -> wgpu::DepthStencilState {
    let bias = wgpu::DepthBiasState { slope_scale: -1.0, ..Default::default() };
    wgpu::DepthStencilState { format: SHADOW_DEPTH, bias, ..depth_test(wgpu::CompareFunction::Greater, true) }
}

pub fn cleared_depth(
    view: &wgpu::TextureView,
    store: wgpu::StoreOp,
) -> wgpu::RenderPassDepthStencilAttachment<'_> {
    let depth_ops = Some(wgpu::Operations { load: wgpu::LoadOp::Clear(0.0), store });
    wgpu::RenderPassDepthStencilAttachment { view, depth_ops, stencil_ops: None }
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

    pub fn resize(&mut self, device: &wgpu::Device, [width, height]: [u32; 2]) -> Result<(), GpuError> {
        if self
            .depth
            .as_ref()
            .is_some_and(|view| (view.texture().width(), view.texture().height()) == (width, height))
        {
            return Ok(());
        }
        let attachment = |label, format: TextureFormat| -> Result<_, GpuError> {
            let shape = TextureShape { samples: self.settings.msaa, ..format.into() };
            Ok(resources::texture(
                device,
                label,
                [width, height, 1],
                shape,
                TextureUsages::RENDER_ATTACHMENT,
            )?
            .create_view(&Default::default()))
        };
        let samples =
            (self.settings.msaa > 1).then(|| attachment("samples", self.settings.format)).transpose()?;
        self.depth = Some(attachment("depth", DEPTH)?);
        self.samples = samples;
        Ok(())
    }

    pub fn begin<'e>(
        &self,
        encoder: &'e mut wgpu::CommandEncoder,
        picture: &wgpu::TextureView,
        timestamp_writes: Option<wgpu::RenderPassTimestampWrites>,
    ) -> wgpu::RenderPass<'e> {
        let mut color = wgpu::RenderPassColorAttachment {
            view: picture,
            depth_slice: None,
            resolve_target: None,
            ops: Default::default(),
        };
        if let Some(samples) = &self.samples {
            color.view = samples;
            color.resolve_target = Some(picture);
            color.ops.store = wgpu::StoreOp::Discard;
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
