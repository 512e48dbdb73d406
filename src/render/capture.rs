//! Reads back the vertices that the GPU makes, with the textures and the WGSL that draw the crowd.

use glam::{Vec3, Vec4};

use super::layouts::VERTEX_BUFFERS;
use super::shaders::{CAPTURE_SIDE, Pipeline, Shader};
use super::{GpuError, Offscreen, Renderer, skin, target};
use crate::assets::Vertex;

const FORMAT: wgpu::TextureFormat = wgpu::TextureFormat::Rgba32Uint;

impl Renderer {
    /// The offset from the camera and the normal of each full-detail vertex of `character`, as
    /// `instance` of the uploaded frame poses it.
    pub fn capture(&self, character: usize, instance: u32) -> Result<Vec<[Vec3; 2]>, GpuError> {
        let (gpu, character) = (&self.gpu, &self.skin.characters[character]);
        let pipeline = Pipeline {
            label: "capture",
            layout: &self.skin.layouts.pipeline(&gpu.device, [true, false, true, false]),
            module: &Shader::Capture.module(&gpu.device, skin::deforming(&character.character, 0)),
            vertex: "vertex_main",
            buffers: &VERTEX_BUFFERS,
            fragment: Some("fragment_main"),
            targets: &[Some(FORMAT.into()), Some(FORMAT.into())],
            primitive: wgpu::PrimitiveState {
                topology: wgpu::PrimitiveTopology::PointList,
                ..Default::default()
            },
            depth: None,
            samples: 1,
        }
        .create(&gpu.device);
        let member =
            gpu.buffer("bytes of draw lists", 4, wgpu::BufferUsages::VERTEX | wgpu::BufferUsages::COPY_DST)?;
        gpu.queue.write_buffer(&member, 0, bytemuck::bytes_of(&instance));
        let [offsets, normals] = [(); 2].map(|()| Offscreen::new(gpu, [CAPTURE_SIDE; 2], FORMAT));
        let (offsets, normals) = (offsets?, normals?);

        let (total, mut captured) = (character.character.geometry.full_detail_vertices, Vec::new());
        while captured.len() < total {
            let count = (total - captured.len()).min((CAPTURE_SIDE * CAPTURE_SIDE) as usize);
            let mut encoder = gpu.encoder("capture");
            let color_attachments =
                &[&offsets, &normals].map(|picture| Some(target::cleared_color(&picture.view)));
            let mut pass = encoder
                .begin_render_pass(&wgpu::RenderPassDescriptor { color_attachments, ..Default::default() });
            pass.set_pipeline(&pipeline);
            pass.set_bind_group(0, &self.globals.bind_groups[0], &[]);
            pass.set_bind_group(2, &character.bind_group, &[]);
            pass.set_vertex_buffer(
                0,
                character.vertices.slice((captured.len() * size_of::<Vertex>()) as u64..),
            );
            pass.set_vertex_buffer(1, member.slice(..));
            pass.draw(0..count as u32, 0..1);
            drop(pass);
            gpu.queue.submit([encoder.finish()]);

            let [offsets, normals] = [offsets.read(gpu)?, normals.read(gpu)?]
                .map(|bytes| bytemuck::pod_collect_to_vec::<u8, Vec4>(&bytes));
            captured.extend(
                offsets
                    .iter()
                    .zip(normals)
                    .take(count)
                    .map(|(offset, normal)| [offset.truncate(), normal.truncate()]),
            );
        }
        Ok(captured)
    }
}
