//! The shadow pass: the characters' depth from the sun, a layer for each cascade.

use wgpu::BindingResource::{Sampler, TextureView};

use super::globals::FrameData;
use super::gpu::texture_bytes;
use super::layouts::{Layouts, bind};
use super::skin::{Phase, Skin};
use super::timer::Timer;
use super::{Gpu, GpuError, target};
use crate::frame::Frame;

pub struct ShadowMaps {
    pub bind_group: Option<wgpu::BindGroup>,
    layout: wgpu::BindGroupLayout,
    sampler: wgpu::Sampler,
    layers: Vec<wgpu::TextureView>,
}

impl ShadowMaps {
    pub fn new(gpu: &Gpu, layouts: &Layouts) -> Self {
        let (compare, linear) = (Some(wgpu::CompareFunction::GreaterEqual), wgpu::FilterMode::Linear);
        let sampler = gpu.device.create_sampler(&wgpu::SamplerDescriptor {
            compare,
            mag_filter: linear,
            min_filter: linear,
            ..Default::default()
        });
        Self { bind_group: None, layout: layouts.shadow_maps.clone(), sampler, layers: Vec::new() }
    }

    pub fn resize(&mut self, gpu: &Gpu, frame: &Frame) -> Result<(), GpuError> {
        // GL makes no array of one layer.
        let (side, layers) =
            frame.lighting.shadows.map_or((1, 2), |shadows| (shadows.resolution, shadows.cascades.max(2)));
        if self.layers.len() == layers && self.layers[0].texture().width() == side {
            return Ok(());
        }
        let usage = wgpu::TextureUsages::RENDER_ATTACHMENT | wgpu::TextureUsages::TEXTURE_BINDING;
        let texture =
            gpu.texture("shadow maps", [side, side, layers as u32], target::SHADOW_DEPTH.into(), usage)?;
        let layer = |base_array_layer| {
            let dimension = Some(wgpu::TextureViewDimension::D2);
            texture.create_view(&wgpu::TextureViewDescriptor {
                dimension,
                base_array_layer,
                array_layer_count: Some(1),
                ..Default::default()
            })
        };
        self.layers = (0..layers as u32).map(layer).collect();
        self.bind_group = Some(bind(
            &gpu.device,
            &self.layout,
            [TextureView(&texture.create_view(&Default::default())), Sampler(&self.sampler)],
        ));
        Ok(())
    }

    pub fn draw(
        &self,
        encoder: &mut wgpu::CommandEncoder,
        frame: &Frame,
        globals: &FrameData,
        skin: &Skin,
        timer: Option<&Timer>,
    ) {
        for (index, layer) in self.layers.iter().enumerate().take(frame.cascades.len()) {
            let mut pass = encoder.begin_render_pass(&wgpu::RenderPassDescriptor {
                label: Some("shadow"),
                depth_stencil_attachment: Some(target::cleared_depth(layer, wgpu::StoreOp::Store)),
                timestamp_writes: timer.and_then(|timer| timer.shadow_pass(index, frame.cascades.len())),
                ..Default::default()
            });
            pass.set_bind_group(0, &globals.bind_groups[index + 1], &[]);
            skin.draw(&mut pass, index + 1, Phase::Solid);
        }
    }

    pub fn bytes(&self) -> u64 {
        self.layers.first().map_or(0, |layer| texture_bytes(layer.texture()))
    }
}
