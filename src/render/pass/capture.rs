//! Reads back the vertices that the GPU makes, with the textures and the WGSL that draw the crowd.

use std::sync::Arc;

use glam::{Vec3, Vec4};

use super::layouts::VERTEX_BUFFERS;
use super::shaders::{CAPTURE_SIDE, Variant};
use super::{CrowdPass, Light, PassOptions};
use crate::animation::PoseRequest;
use crate::assets::{CharacterAsset, Vertex};
use crate::error::Error;
use crate::prepare::impostors::Impostors;
use crate::prepare::{
    Camera, Counts, DebugView, DeferredPoses, Frame, Instance, PaletteRegion, ROW_TEXELS, View,
};
use crate::render::resources::{self, Pipeline};
use crate::render::{Gpu, GpuError, Offscreen};
use crate::scene::Shortcuts;

const FORMAT: wgpu::TextureFormat = wgpu::TextureFormat::Rgba32Uint;

/// The position in metres and the normal of each vertex of LOD 0, for one character at the origin that is
/// posed by `request`: in the compute shader if `poses_on_gpu`, and otherwise on the CPU.
pub fn skin_one(
    gpu: &Gpu,
    asset: &Arc<CharacterAsset>,
    request: &PoseRequest,
    poses_on_gpu: bool,
) -> Result<Vec<[Vec3; 2]>, Error> {
    // Past address 0, which as a morph address means that there are none.
    let palette = ROW_TEXELS as u32;
    let morphs = palette + asset.lods[0].skeleton.palette_texels() as u32;
    let region = if poses_on_gpu {
        let mut poses = DeferredPoses::new(Arc::new([Arc::clone(asset)]));
        poses.requests.push(request, 0, 0, 0);
        PaletteRegion::deferred(palette, asset.lods[0].skeleton.texels(), poses)
    } else {
        PaletteRegion::new(palette, asset.pose(request))
    };
    let frame = Frame {
        assets: std::slice::from_ref(asset),
        view: &View::of_camera(&Camera::new(Vec3::ZERO, Vec3::Z), [1, 1], None),
        debug_view: &DebugView::default(),
        instances: &[Instance { facing: [0.0, asset.scale], palette, morphs, ..Instance::default() }],
        regions: &[region],
        instance_indices: &[],
        draws: Default::default(),
        impostors: &Impostors::new(std::slice::from_ref(asset)),
        gpu_culling: None,
        results: &[],
        shortcuts: Shortcuts::NONE,
        counts: &Counts::default(),
    };
    // No main pass is drawn, so any formats will do.
    let depth = wgpu::DepthStencilState {
        format: wgpu::TextureFormat::Depth32Float,
        depth_write_enabled: Some(true),
        depth_compare: Some(wgpu::CompareFunction::Less),
        stencil: Default::default(),
        bias: Default::default(),
    };
    let mut pass =
        CrowdPass::new(&gpu.device, &gpu.queue, frame.assets, PassOptions::new(Offscreen::FORMAT, depth))?;
    pass.upload(frame, &Light::new(Vec3::Y, Vec3::ZERO, Vec3::ZERO))?;
    Ok(pass.capture(gpu, 0, 0)?)
}

impl CrowdPass {
    /// The offset from the eye and the normal of each vertex of LOD 0, as `instance` of the uploaded frame
    /// poses it. `kind` is that instance's kind.
    pub(crate) fn capture(&self, gpu: &Gpu, kind: usize, instance: u32) -> Result<Vec<[Vec3; 2]>, GpuError> {
        let on_gpu = &self.assets[kind];
        let layouts = &self.pipelines.layouts;
        let pipeline = Pipeline {
            label: "capture",
            bind_groups: &[Some(&layouts.view), None, Some(&layouts.asset)],
            wgsl: &Variant::deforming(&on_gpu.asset, 0).capture_source(),
            vertex: "vertex_main",
            buffers: &VERTEX_BUFFERS,
            fragment: Some("fragment_main"),
            targets: &[Some(FORMAT.into()), Some(FORMAT.into())],
            primitive: wgpu::PrimitiveState {
                topology: wgpu::PrimitiveTopology::PointList,
                ..Default::default()
            },
            depth: None,
            multisample: Default::default(),
        }
        .create(&gpu.device)?;
        let instance_index = resources::buffer(
            &gpu.device,
            "bytes of draw lists",
            4,
            wgpu::BufferUsages::VERTEX | wgpu::BufferUsages::COPY_DST,
        )?;
        gpu.queue.write_buffer(&instance_index, 0, bytemuck::bytes_of(&instance));
        let offsets = Offscreen::new(gpu, [CAPTURE_SIDE; 2], FORMAT)?;
        let normals = Offscreen::new(gpu, [CAPTURE_SIDE; 2], FORMAT)?;

        let total = on_gpu.asset.geometry.full_detail_vertices;
        let mut captured = Vec::new();
        while captured.len() < total {
            let count = (total - captured.len()).min((CAPTURE_SIDE * CAPTURE_SIDE) as usize);
            let mut encoder = gpu.encoder("capture");
            let color_attachments = &[&offsets, &normals].map(|picture| Some(picture.attachment()));
            let mut pass = encoder
                .begin_render_pass(&wgpu::RenderPassDescriptor { color_attachments, ..Default::default() });
            pass.set_pipeline(&pipeline);
            pass.set_bind_group(0, &self.frame_data.bind_groups[0], &[]);
            pass.set_bind_group(2, &on_gpu.bind_group, &[]);
            pass.set_vertex_buffer(0, on_gpu.vertices.slice((captured.len() * size_of::<Vertex>()) as u64..));
            pass.set_vertex_buffer(1, instance_index.slice(..));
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
