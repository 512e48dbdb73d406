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

pub fn cleared_depth(view: &wgpu::TextureView) -> wgpu::RenderPassDepthStencilAttachment<'_> {
    let depth_ops = Some(wgpu::Operations { load: wgpu::LoadOp::Clear(0.0), store: wgpu::StoreOp::Store });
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
        let attachment = |label, format: TextureFormat, usage| -> Result<_, GpuError> {
            let shape = TextureShape { samples: self.settings.msaa, ..format.into() };
            Ok(resources::texture(device, label, [width, height, 1], shape, usage)?
                .create_view(&Default::default()))
        };
        let mut usage = TextureUsages::RENDER_ATTACHMENT;
        let samples = (self.settings.msaa > 1)
            .then(|| attachment("samples", self.settings.format, usage))
            .transpose()?;
        usage.set(TextureUsages::TEXTURE_BINDING, self.settings.occlusion);
        self.depth = Some(attachment("depth", DEPTH, usage)?);
        self.samples = samples;
        Ok(())
    }

    pub fn depth(&self) -> Option<&wgpu::TextureView> {
        self.depth.as_ref()
    }

    /// One part of the main pass. The first part clears, and the last resolves the samples into `picture`.
    pub fn begin<'e>(
        &self,
        encoder: &'e mut wgpu::CommandEncoder,
        picture: &wgpu::TextureView,
        [is_first, is_last]: [bool; 2],
        timestamp_writes: Option<wgpu::RenderPassTimestampWrites>,
    ) -> wgpu::RenderPass<'e> {
        fn operations<V: Default>(clears: bool, keeps: bool) -> wgpu::Operations<V> {
            wgpu::Operations {
                load: if clears { wgpu::LoadOp::Clear(V::default()) } else { wgpu::LoadOp::Load },
                store: if keeps { wgpu::StoreOp::Store } else { wgpu::StoreOp::Discard },
            }
        }
        let resolves = is_last && self.samples.is_some();
        let color = wgpu::RenderPassColorAttachment {
            view: self.samples.as_ref().unwrap_or(picture),
            depth_slice: None,
            resolve_target: resolves.then_some(picture),
            ops: operations(is_first, !resolves),
        };
        let depth = self.depth.as_ref().map(|view| wgpu::RenderPassDepthStencilAttachment {
            view,
            depth_ops: Some(operations(is_first, !is_last)),
            stencil_ops: None,
        });
        encoder.begin_render_pass(&wgpu::RenderPassDescriptor {
            label: Some("main"),
            color_attachments: &[Some(color)],
            depth_stencil_attachment: depth,
            timestamp_writes,
            ..Default::default()
        })
    }

    pub fn bytes(&self) -> u64 {
        self.depth.iter().chain(&self.samples).map(|view| texture_bytes(view.texture())).sum()
    }
}
