//! The depth pyramid (`shaders/pyramid.wgsl`), built from whatever the main pass has drawn so far.

use bytemuck::{Pod, Zeroable};
use wgpu::{BindingResource, BindingType, BufferUsages, ShaderStages};

use crate::render::GpuError;
use crate::render::pass::slabs::SLABS;
use crate::render::resources::{self, storage};

/// The pixels along the side of a cell of level 0.
const TILE: u32 = 4;
/// Enough for the largest picture.
const MAX_LEVELS: usize = 16;
/// Dynamic offsets must be multiples of this.
const DISPATCH_STRIDE: usize = 256;

/// Twin of `PyramidDispatch` in `shaders/shared/pyramid.wgsl`.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub struct PyramidDispatch {
    pub size: [u32; 2],
    pub first: u32,
    pub padding: u32,
}

/// What a shader needs to read the pyramid from bind group 1.
pub fn shared_wgsl() -> String {
    format!("const TILE = {TILE}u;\n{}", include_str!("../../../../shaders/shared/pyramid.wgsl"))
}

pub fn wgsl(samples: u32) -> String {
    let texture = if samples > 1 { "texture_multisampled_2d" } else { "texture_2d" };
    let source = include_str!("../../../../shaders/pyramid.wgsl");
    format!("{source}{}alias DepthTexture = {texture}<f32>;\nconst SAMPLES = {samples};\n", shared_wgsl())
}

pub struct DepthPyramid {
    /// Of bind group 1.
    pub layout: wgpu::BindGroupLayout,
    depth_layout: wgpu::BindGroupLayout,
    from_depth: wgpu::ComputePipeline,
    from_finer_level: wgpu::ComputePipeline,
    /// One [`PyramidDispatch`] for each level, then one for each phase of culling.
    dispatches: wgpu::Buffer,
    bound: Option<Bound>,
}

/// What depends on the depth buffer.
struct Bound {
    depth: wgpu::TextureView,
    depth_group: wgpu::BindGroup,
    cells: wgpu::Buffer,
    group: wgpu::BindGroup,
}

impl DepthPyramid {
    pub fn new(device: &wgpu::Device, samples: u32) -> Result<Self, GpuError> {
        // As a float texture, because GL cannot load texels from a depth texture.
        let depth = BindingType::Texture {
            sample_type: wgpu::TextureSampleType::Float { filterable: false },
            view_dimension: wgpu::TextureViewDimension::D2,
            multisampled: samples > 1,
        };
        let dispatch = BindingType::Buffer {
            ty: wgpu::BufferBindingType::Uniform,
            has_dynamic_offset: true,
            min_binding_size: None,
        };
        let depth_layout = resources::bind_group_layout(device, "depth", ShaderStages::COMPUTE, &[depth]);
        let layout = resources::bind_group_layout(
            device,
            "depth pyramid",
            ShaderStages::COMPUTE,
            &[dispatch, storage(false)],
        );
        let pipeline = |entry| {
            resources::compute_pipeline(
                device,
                &[&depth_layout, &layout],
                &wgsl(samples),
                entry,
                Default::default(),
            )
        };
        let size = ((MAX_LEVELS + SLABS) * DISPATCH_STRIDE) as u64;
        Ok(Self {
            from_depth: pipeline("from_depth")?,
            from_finer_level: pipeline("from_finer_level")?,
            dispatches: resources::buffer(
                device,
                "bytes of uniforms",
                size,
                BufferUsages::UNIFORM | BufferUsages::COPY_DST,
            )?,
            layout,
            depth_layout,
            bound: None,
        })
    }

    /// Readies it for a frame that is drawn into `depth`, and whose phases start at `first_blocks`.
    pub fn prepare(
        &mut self,
        device: &wgpu::Device,
        queue: &wgpu::Queue,
        depth: &wgpu::TextureView,
        first_blocks: impl Iterator<Item = u32>,
    ) -> Result<(), GpuError> {
        let size = size_of_picture(depth);
        if self.bound.as_ref().is_none_or(|bound| bound.depth != *depth) {
            let count: u32 = level_sizes(size).map(|[width, height]| width * height).sum();
            let cells = resources::buffer(
                device,
                "bytes of the depth pyramid",
                4 * u64::from(count),
                BufferUsages::STORAGE,
            )?;
            let dispatch = wgpu::BufferBinding {
                buffer: &self.dispatches,
                offset: 0,
                size: wgpu::BufferSize::new(size_of::<PyramidDispatch>() as u64),
            };
            self.bound = Some(Bound {
                depth: depth.clone(),
                depth_group: resources::bind_group(
                    device,
                    &self.depth_layout,
                    [BindingResource::TextureView(depth)],
                ),
                group: resources::bind_group(
                    device,
                    &self.layout,
                    [BindingResource::Buffer(dispatch), cells.as_entire_binding()],
                ),
                cells,
            });
        }
        let mut bytes = Vec::new();
        for first in (0..MAX_LEVELS as u32).chain(first_blocks) {
            bytes.extend(bytemuck::bytes_of(&PyramidDispatch { size, first, padding: 0 }));
            bytes.resize(bytes.len().next_multiple_of(DISPATCH_STRIDE), 0);
        }
        queue.write_buffer(&self.dispatches, 0, &bytes);
        Ok(())
    }

    /// Builds every level, and leaves bind group 1 set for culling `phase`.
    pub fn build(&self, pass: &mut wgpu::ComputePass, phase: usize) {
        let bound = self.bound.as_ref().expect("it was prepared");
        pass.set_bind_group(0, &bound.depth_group, &[]);
        for (level, [width, height]) in level_sizes(size_of_picture(&bound.depth)).enumerate() {
            pass.set_pipeline(if level == 0 { &self.from_depth } else { &self.from_finer_level });
            pass.set_bind_group(1, &bound.group, &[(level * DISPATCH_STRIDE) as u32]);
            pass.dispatch_workgroups(width.div_ceil(8), height.div_ceil(8), 1);
        }
        pass.set_bind_group(1, &bound.group, &[((MAX_LEVELS + phase) * DISPATCH_STRIDE) as u32]);
    }

    pub fn bytes(&self) -> u64 {
        self.bound.as_ref().map_or(0, |bound| bound.cells.size())
    }
}

fn size_of_picture(depth: &wgpu::TextureView) -> [u32; 2] {
    [depth.texture().width(), depth.texture().height()]
}

/// Down to the first level that the shader can test whole: `MAX_CELLS` in `shaders/shared/hidden.wgsl` is above 4.
fn level_sizes(picture: [u32; 2]) -> impl Iterator<Item = [u32; 2]> {
    let coarser = |size: &[u32; 2]| (size[0].max(size[1]) > 4).then(|| size.map(|side| side.div_ceil(2)));
    std::iter::successors(Some(picture.map(|side| side.div_ceil(TILE))), coarser)
}
