//! Creating buffers, textures, bind groups and pipelines, with an error in place of a panic.
//!
//! The device may be a program's own, so nothing here relies on its error handler.

use wgpu::{BindingResource, BindingType, Device, ErrorFilter, ShaderStages, TextureFormat};

use super::GpuError;

/// Runs `work`, and returns the error that `device` raises meanwhile, if any. The device stays usable.
pub fn catch_errors<T>(device: &Device, work: impl FnOnce() -> T) -> Result<T, GpuError> {
    let filters = [ErrorFilter::Validation, ErrorFilter::Internal, ErrorFilter::OutOfMemory];
    let scopes = filters.map(|filter| device.push_error_scope(filter));
    let result = work();
    // Innermost first. So running out of memory outranks the validation errors that follow from it.
    let errors: Vec<_> =
        scopes.into_iter().rev().filter_map(|scope| pollster::block_on(scope.pop())).collect();
    errors.into_iter().next().map_or(Ok(result), |error| Err(error.into()))
}

/// `label` also words the error, as in "bytes of vertices".
pub fn buffer(
    device: &Device,
    label: &'static str,
    size: u64,
    usage: wgpu::BufferUsages,
) -> Result<wgpu::Buffer, GpuError> {
    check_limit(label, size, device.limits().max_buffer_size)?;
    let descriptor =
        wgpu::BufferDescriptor { label: Some(label), size: size.max(16), usage, mapped_at_creation: false };
    catch_errors(device, || device.create_buffer(&descriptor))
}

/// Replaces `buffer` with a larger, empty one if it holds less than `size` bytes.
pub fn reserve(
    device: &Device,
    buffer: &mut wgpu::Buffer,
    label: &'static str,
    size: u64,
) -> Result<(), GpuError> {
    if buffer.size() < size {
        let roomy = size.next_power_of_two().min(device.limits().max_buffer_size).max(size);
        *buffer = self::buffer(device, label, roomy, buffer.usage())?;
    }
    Ok(())
}

#[derive(Clone, Copy)]
pub struct TextureShape {
    pub format: TextureFormat,
    pub mips: u32,
    pub samples: u32,
}

impl From<TextureFormat> for TextureShape {
    fn from(format: TextureFormat) -> Self {
        Self { format, mips: 1, samples: 1 }
    }
}

pub fn texture(
    device: &Device,
    label: &'static str,
    [width, height, layers]: [u32; 3],
    shape: TextureShape,
    usage: wgpu::TextureUsages,
) -> Result<wgpu::Texture, GpuError> {
    let limits = device.limits();
    check_limit(
        "pixels along a texture's side",
        width.max(height).into(),
        limits.max_texture_dimension_2d.into(),
    )?;
    check_limit("layers in a texture", layers.into(), limits.max_texture_array_layers.into())?;
    let descriptor = wgpu::TextureDescriptor {
        label: Some(label),
        size: wgpu::Extent3d { width, height, depth_or_array_layers: layers },
        mip_level_count: shape.mips,
        sample_count: shape.samples,
        dimension: wgpu::TextureDimension::D2,
        format: shape.format,
        usage,
        view_formats: &[],
    };
    catch_errors(device, || device.create_texture(&descriptor))
}

fn check_limit(what: &'static str, size: u64, limit: u64) -> Result<(), GpuError> {
    if size <= limit { Ok(()) } else { Err(GpuError::TooLarge { what, size, limit }) }
}

pub fn texture_bytes(texture: &wgpu::Texture) -> u64 {
    let mips =
        (0..texture.mip_level_count()).map(|level| texture.size().mip_level_size(level, texture.dimension()));
    mips.map(|size| texture.format().theoretical_memory_footprint(size)).sum::<u64>()
        * u64::from(texture.sample_count())
}

pub fn encoder(device: &Device, label: &str) -> wgpu::CommandEncoder {
    device.create_command_encoder(&wgpu::CommandEncoderDescriptor { label: Some(label) })
}

pub const UNIFORM: BindingType = BindingType::Buffer {
    ty: wgpu::BufferBindingType::Uniform,
    has_dynamic_offset: false,
    min_binding_size: None,
};

pub fn storage(read_only: bool) -> BindingType {
    BindingType::Buffer {
        ty: wgpu::BufferBindingType::Storage { read_only },
        has_dynamic_offset: false,
        min_binding_size: None,
    }
}

/// A layout with `types` at bindings 0, 1, 2 and so on.
pub fn bind_group_layout(
    device: &Device,
    label: &str,
    visibility: ShaderStages,
    types: &[BindingType],
) -> wgpu::BindGroupLayout {
    bind_group_layout_by_stage(device, label, types.iter().map(|&ty| (visibility, ty)))
}

/// The same, where the bindings differ in the stages that see them.
pub fn bind_group_layout_by_stage(
    device: &Device,
    label: &str,
    types: impl IntoIterator<Item = (ShaderStages, BindingType)>,
) -> wgpu::BindGroupLayout {
    let entries = (0..).zip(types).map(|(binding, (visibility, ty))| wgpu::BindGroupLayoutEntry {
        binding,
        visibility,
        ty,
        count: None,
    });
    device.create_bind_group_layout(&wgpu::BindGroupLayoutDescriptor {
        label: Some(label),
        entries: &entries.collect::<Vec<_>>(),
    })
}

/// A binding of the start of `buffer`. A buffer with room to grow may be larger than any binding can be.
pub fn first_bytes(buffer: &wgpu::Buffer, size: u64) -> BindingResource<'_> {
    BindingResource::Buffer(wgpu::BufferBinding { buffer, offset: 0, size: wgpu::BufferSize::new(size) })
}

/// A bind group with `resources` at bindings 0, 1, 2 and so on.
pub fn bind_group<'a>(
    device: &Device,
    layout: &wgpu::BindGroupLayout,
    resources: impl IntoIterator<Item = BindingResource<'a>>,
) -> wgpu::BindGroup {
    let entries: Vec<_> =
        (0..).zip(resources).map(|(binding, resource)| wgpu::BindGroupEntry { binding, resource }).collect();
    device.create_bind_group(&wgpu::BindGroupDescriptor { label: None, layout, entries: &entries })
}

pub fn compute_pipeline(
    device: &Device,
    bind_groups: &[&wgpu::BindGroupLayout],
    wgsl: &str,
    entry_point: &str,
    compilation_options: wgpu::PipelineCompilationOptions,
) -> Result<wgpu::ComputePipeline, GpuError> {
    let label = Some(entry_point);
    let bind_group_layouts = &bind_groups.iter().copied().map(Some).collect::<Vec<_>>();
    catch_errors(device, || {
        let source = wgpu::ShaderSource::Wgsl(wgsl.into());
        let layout = wgpu::PipelineLayoutDescriptor { label, bind_group_layouts, immediate_size: 0 };
        device.create_compute_pipeline(&wgpu::ComputePipelineDescriptor {
            label,
            layout: Some(&device.create_pipeline_layout(&layout)),
            module: &device.create_shader_module(wgpu::ShaderModuleDescriptor { label, source }),
            entry_point: Some(entry_point),
            compilation_options,
            cache: None,
        })
    })
}

/// The parts in which Throng's render pipelines differ.
pub struct Pipeline<'a> {
    pub label: &'a str,
    pub bind_groups: &'a [Option<&'a wgpu::BindGroupLayout>],
    pub wgsl: &'a str,
    /// The entry point.
    pub vertex: &'a str,
    pub buffers: &'a [Option<wgpu::VertexBufferLayout<'a>>],
    /// The entry point, or `None` for depth alone.
    pub fragment: Option<&'a str>,
    pub targets: &'a [Option<wgpu::ColorTargetState>],
    pub primitive: wgpu::PrimitiveState,
    pub depth: Option<wgpu::DepthStencilState>,
    pub multisample: wgpu::MultisampleState,
}

impl Pipeline<'_> {
    pub fn create(self, device: &Device) -> Result<wgpu::RenderPipeline, GpuError> {
        let Self { buffers, targets, .. } = self;
        let label = Some(self.label);
        catch_errors(device, || {
            let source = wgpu::ShaderSource::Wgsl(self.wgsl.into());
            let module = &device.create_shader_module(wgpu::ShaderModuleDescriptor { label, source });
            let layout = wgpu::PipelineLayoutDescriptor {
                label,
                bind_group_layouts: self.bind_groups,
                immediate_size: 0,
            };
            let fragment = |entry| wgpu::FragmentState {
                module,
                entry_point: Some(entry),
                compilation_options: Default::default(),
                targets,
            };
            device.create_render_pipeline(&wgpu::RenderPipelineDescriptor {
                label,
                layout: Some(&device.create_pipeline_layout(&layout)),
                vertex: wgpu::VertexState {
                    module,
                    entry_point: Some(self.vertex),
                    compilation_options: Default::default(),
                    buffers,
                },
                fragment: self.fragment.map(fragment),
                primitive: self.primitive,
                depth_stencil: self.depth,
                multisample: self.multisample,
                multiview_mask: None,
                cache: None,
            })
        })
    }
}
