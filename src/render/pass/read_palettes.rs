//! Lets tests see the palette texture as the shaders that draw see it.

use super::CrowdPass;
use super::shaders::Variant;
use crate::animation::Cell;
use crate::prepare::ROW_TEXELS;
use crate::render::resources::Pipeline;
use crate::render::{Gpu, Offscreen};

const FORMAT: wgpu::TextureFormat = wgpu::TextureFormat::Rgba32Uint;
const WGSL: &str = "
    @vertex fn vertex_main(@builtin(vertex_index) corner: u32) -> @builtin(position) vec4f {
        return vec4f(f32(corner / 2u) * 4.0 - 1.0, f32(corner % 2u) * 4.0 - 1.0, 0.0, 1.0);
    }
    @fragment fn fragment_main(@builtin(position) pixel: vec4f) -> @location(0) vec4u {
        return palette_texel(u32(pixel.y) * ROW_TEXELS + u32(pixel.x));
    }";

impl CrowdPass {
    /// At least the first `texels` of the palette texture.
    pub(crate) fn read_palettes(&self, gpu: &Gpu, texels: usize) -> Vec<Cell> {
        let pipeline = Pipeline {
            label: "read palettes",
            bind_groups: &[Some(&self.pipelines.layouts.view)],
            wgsl: &Variant::default().join(&[WGSL]),
            vertex: "vertex_main",
            buffers: &[],
            fragment: Some("fragment_main"),
            targets: &[Some(FORMAT.into())],
            primitive: Default::default(),
            depth: None,
            multisample: Default::default(),
        };
        let target =
            Offscreen::new(gpu, [ROW_TEXELS, texels.div_ceil(ROW_TEXELS)].map(|side| side as u32), FORMAT)
                .unwrap();
        let mut encoder = gpu.encoder("read palettes");
        let color_attachments = &[Some(target.attachment())];
        let mut pass = encoder
            .begin_render_pass(&wgpu::RenderPassDescriptor { color_attachments, ..Default::default() });
        pass.set_pipeline(&pipeline.create(&gpu.device).unwrap());
        pass.set_bind_group(0, &self.frame_data.bind_groups[0], &[]);
        pass.draw(0..3, 0..1);
        drop(pass);
        gpu.queue.submit([encoder.finish()]);
        bytemuck::pod_collect_to_vec(&target.read(gpu).unwrap())
    }
}
