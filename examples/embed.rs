//! A small `wgpu` program with a scene of its own, into which it draws a crowd.
//!
//! The program owns the device, the passes, the formats, the camera and the light. Its depth runs from 0 to
//! 1, where Throng's own picture has it reversed. Its boxes and the crowd hide and shadow each other.
//!
//! `cargo run --release --example embed -- embed.png`

use std::error::Error;
use std::path::Path;

use throng::draw::{CrowdPass, Light, PassOptions};
use throng::frame::View;
use throng::glam::camera::rh::{proj::directx, view::look_at_mat4};
use throng::glam::{Mat4, Vec2, Vec3, Vec4, vec3};
use throng::wgpu::util::DeviceExt;
use throng::{CharacterBuilder, Engine, Mover, Options, Transform, wgpu};

pub const SIZE: [u32; 2] = [960, 540];
const COLOR: wgpu::TextureFormat = wgpu::TextureFormat::Rgba8UnormSrgb;
const DEPTH: wgpu::TextureFormat = wgpu::TextureFormat::Depth24Plus;
const SHADOW_DEPTH: wgpu::TextureFormat = wgpu::TextureFormat::Depth32Float;
const SHADOW_SIDE: u32 = 1024;
pub const TO_SUN: Vec3 = vec3(0.6, 0.64, 0.48);

/// The program's own geometry: the two corners and the colour of each box.
pub const BOXES: [[Vec3; 3]; 4] = [
    [vec3(-9.0, -0.2, -7.0), vec3(9.0, 0.0, 7.0), vec3(0.5, 0.5, 0.45)], // The floor.
    [vec3(-9.0, 0.0, -7.0), vec3(9.0, 3.5, -6.5), vec3(0.15, 0.3, 0.55)], // A wall behind the crowd.
    [vec3(-4.5, 0.0, 3.0), vec3(-1.0, 1.1, 3.4), vec3(0.7, 0.2, 0.1)],   // A low wall in front of it.
    [vec3(3.0, 0.0, 2.6), vec3(4.2, 5.0, 3.8), vec3(0.75, 0.6, 0.2)],    // A pillar that shades it.
];

/// The program's bindings and its shadow lookup, which both the boxes and the crowd use.
const SUNLIGHT_WGSL: &str = "
    struct HostScene { clip_from_world: mat4x4f, sun_from_world: mat4x4f, to_sun: vec4f, boxes: array<vec4f, 12> }
    @group(HOST_GROUP) @binding(0) var<uniform> host: HostScene;
    @group(HOST_GROUP) @binding(1) var host_shadow_map: texture_depth_2d;
    @group(HOST_GROUP) @binding(2) var host_shadow_sampler: sampler_comparison;

    fn host_sunlight_at(position: vec3f, normal: vec3f) -> f32 {
        let in_sun = (host.sun_from_world * vec4f(position + normal * 0.05, 1.0)).xyz;
        return textureSampleCompareLevel(host_shadow_map, host_shadow_sampler, in_sun.xy * vec2f(0.5, -0.5) + 0.5, in_sun.z);
    }";

/// The crowd pass leaves bind group 1 to its host, and gives positions as offsets from the eye.
const CROWD_WGSL: &str = "
    const HOST_GROUP = 1;

    fn host_sunlight(offset: vec3f, normal: vec3f, is_soft: bool) -> f32 {
        return host_sunlight_at(view.eye + offset, normal);
    }";

const BOX_WGSL: &str = "
    const HOST_GROUP = 0;

    struct Corner { @builtin(position) clip: vec4f, @location(0) position: vec3f, @location(1) normal: vec3f, @location(2) color: vec3f }

    // One of the 36 vertices of a box: two triangles for each of its six faces.
    fn corner(vertex: u32, index: u32, clip_from_world: mat4x4f) -> Corner {
        let axis = vertex / 12u;
        let side = f32(vertex / 6u % 2u);
        let in_face = array(0u, 1u, 2u, 2u, 1u, 3u)[vertex % 6u];
        var unit = vec3f(side);
        unit[(axis + 1u) % 3u] = f32(in_face % 2u);
        unit[(axis + 2u) % 3u] = f32(in_face / 2u);
        var normal = vec3f(0.0);
        normal[axis] = side * 2.0 - 1.0;
        let position = mix(host.boxes[index * 3u].xyz, host.boxes[index * 3u + 1u].xyz, unit);
        return Corner(clip_from_world * vec4f(position, 1.0), position, normal, host.boxes[index * 3u + 2u].rgb);
    }

    @vertex fn from_camera(@builtin(vertex_index) vertex: u32, @builtin(instance_index) index: u32) -> Corner {
        return corner(vertex, index, host.clip_from_world);
    }

    @vertex fn from_sun(@builtin(vertex_index) vertex: u32, @builtin(instance_index) index: u32) -> @builtin(position) vec4f {
        return corner(vertex, index, host.sun_from_world).clip;
    }

    @fragment fn shade(in: Corner) -> @location(0) vec4f {
        let sun = saturate(dot(in.normal, host.to_sun.xyz)) * host_sunlight_at(in.position, in.normal);
        return vec4f(in.color * (0.3 + sun), 1.0);
    }";

fn main() -> Result<(), Box<dyn Error>> {
    let instance = wgpu::Instance::new(wgpu::InstanceDescriptor::new_without_display_handle_from_env());
    let adapter = pollster::block_on(instance.request_adapter(&Default::default()))?;
    let (device, queue) = pollster::block_on(adapter.request_device(&Default::default()))?;

    let mut engine = spawn_crowd()?;
    for _ in 0..90 {
        engine.simulate(1.0 / 60.0)?;
    }
    let path = std::env::args_os().nth(1).unwrap_or("embed.png".into());
    draw(&device, &queue, &mut engine)?.save(&path)?;
    println!("wrote {}", path.display());
    Ok(())
}

/// Three rows of people who walk past each other.
pub fn spawn_crowd() -> Result<Engine, Box<dyn Error>> {
    let model = Path::new(env!("CARGO_MANIFEST_DIR")).join("scenes/cast/citizen.glb");
    let walker = CharacterBuilder::new("walker", model).gait("stride", ["Idle", "Walk", "Run"]);
    let mut engine = Engine::from_characters(&[walker], &Options::default())?;
    let walker = engine.character("walker")?;
    let stride = engine.names(walker).gait("stride")?;
    for place in 0..21 {
        let row = (place / 7) as f32;
        let way = if place / 7 == 1 { -1.0 } else { 1.0 };
        let start = vec3(((place % 7) as f32 * 1.7 - 6.5) * way, 0.0, 2.0 - row * 2.2);
        let entity = engine.spawn(walker, Transform::at(start).with_heading(90.0 * way))?;
        let mover = Mover::towards(Vec2::new(start.x + 20.0 * way, start.z), 0.8 + 0.07 * (place % 5) as f32);
        engine.world_mut().insert(entity, (stride, mover))?;
    }
    Ok(engine)
}

/// `view_from_world` and `clip_from_view`.
pub fn camera() -> [Mat4; 2] {
    let aspect = SIZE[0] as f32 / SIZE[1] as f32;
    [look_at_mat4(vec3(0.0, 3.6, 11.0), Vec3::Y, Vec3::Y), directx::perspective(0.65, aspect, 0.5, 100.0)]
}

/// One picture of the boxes and the crowd.
pub fn draw(
    device: &wgpu::Device,
    queue: &wgpu::Queue,
    engine: &mut Engine,
) -> Result<image::RgbaImage, Box<dyn Error>> {
    let [view_from_world, clip_from_view] = camera();
    let sun_from_world = directx::orthographic(-12.0, 12.0, -12.0, 12.0, 0.0, 40.0)
        * look_at_mat4(TO_SUN * 20.0, Vec3::ZERO, Vec3::Y);
    let scene = Scene::new(device, clip_from_view * view_from_world, sun_from_world);

    // Once: tell the crowd pass about the program's passes and shadows.
    let options = PassOptions::new(COLOR, depth_test(DEPTH))
        .shadows(depth_test(SHADOW_DEPTH))
        .bind_group(&scene.main_pipeline.get_bind_group_layout(0))
        .sunlight(format!("{SUNLIGHT_WGSL}{CROWD_WGSL}"));
    let mut crowd = CrowdPass::new(device, queue, engine.assets(), options)?;

    // In every frame: prepare for the program's views, upload, and draw beside its own geometry.
    engine.set_view(
        View::new(view_from_world, clip_from_view, SIZE)?.with_shadow(sun_from_world, [SHADOW_SIDE; 2])?,
    );
    engine.prepare()?;
    crowd.upload(engine.frame(), &Light::new(TO_SUN, Vec3::ONE, Vec3::splat(0.3)))?;

    let mut encoder = device.create_command_encoder(&Default::default());
    let mut pass = begin_pass(&mut encoder, None, &scene.shadow_map);
    pass.set_pipeline(&scene.shadow_pipeline);
    pass.set_bind_group(0, &scene.shadow_group, &[]);
    pass.draw(0..36, 0..BOXES.len() as u32);
    crowd.draw_shadow(&mut pass, 0);
    drop(pass);

    let mut pass = begin_pass(&mut encoder, Some(&scene.color), &scene.depth);
    pass.set_pipeline(&scene.main_pipeline);
    pass.set_bind_group(0, &scene.main_group, &[]);
    pass.draw(0..36, 0..BOXES.len() as u32);
    pass.set_bind_group(1, &scene.main_group, &[]);
    crowd.draw(&mut pass);
    drop(pass);
    queue.submit([encoder.finish()]);

    read_back(device, queue, scene.color.texture())
}

// The rest is the program's own renderer, which knows nothing of Throng.

struct Scene {
    color: wgpu::TextureView,
    depth: wgpu::TextureView,
    shadow_map: wgpu::TextureView,
    main_pipeline: wgpu::RenderPipeline,
    main_group: wgpu::BindGroup,
    shadow_pipeline: wgpu::RenderPipeline,
    shadow_group: wgpu::BindGroup,
}

impl Scene {
    fn new(device: &wgpu::Device, clip_from_world: Mat4, sun_from_world: Mat4) -> Self {
        let matrices =
            [clip_from_world, sun_from_world].map(|matrix| [0, 1, 2, 3].map(|column| matrix.col(column)));
        let vectors = [TO_SUN].into_iter().chain(BOXES.concat()).map(|vector| vector.extend(0.0));
        let uniforms: Vec<Vec4> = matrices.concat().into_iter().chain(vectors).collect();
        let uniforms = device.create_buffer_init(&wgpu::util::BufferInitDescriptor {
            label: None,
            contents: bytemuck::cast_slice(&uniforms),
            usage: wgpu::BufferUsages::UNIFORM,
        });
        let shadow_map = attachment(device, SHADOW_DEPTH, [SHADOW_SIDE; 2]);
        let sampler = device.create_sampler(&wgpu::SamplerDescriptor {
            compare: Some(wgpu::CompareFunction::LessEqual),
            mag_filter: wgpu::FilterMode::Linear,
            min_filter: wgpu::FilterMode::Linear,
            ..Default::default()
        });

        let bindings = [
            (
                wgpu::BindingType::Buffer {
                    ty: Default::default(),
                    has_dynamic_offset: false,
                    min_binding_size: None,
                },
                uniforms.as_entire_binding(),
            ),
            (
                wgpu::BindingType::Texture {
                    sample_type: wgpu::TextureSampleType::Depth,
                    view_dimension: Default::default(),
                    multisampled: false,
                },
                wgpu::BindingResource::TextureView(&shadow_map),
            ),
            (
                wgpu::BindingType::Sampler(wgpu::SamplerBindingType::Comparison),
                wgpu::BindingResource::Sampler(&sampler),
            ),
        ];
        // The shadow pass cannot read the map that it writes, so it takes only the uniforms.
        let (shadow_pipeline, shadow_group) =
            box_pipeline(device, &bindings[..1], "from_sun", None, SHADOW_DEPTH);
        let (main_pipeline, main_group) =
            box_pipeline(device, &bindings, "from_camera", Some("shade"), DEPTH);
        Self {
            color: attachment(device, COLOR, SIZE),
            depth: attachment(device, DEPTH, SIZE),
            shadow_map,
            main_pipeline,
            main_group,
            shadow_pipeline,
            shadow_group,
        }
    }
}

/// A pipeline that draws the boxes, and its bind group.
fn box_pipeline(
    device: &wgpu::Device,
    bindings: &[(wgpu::BindingType, wgpu::BindingResource)],
    vertex: &str,
    fragment: Option<&str>,
    depth: wgpu::TextureFormat,
) -> (wgpu::RenderPipeline, wgpu::BindGroup) {
    let visibility = wgpu::ShaderStages::VERTEX_FRAGMENT;
    let (types, resources): (Vec<_>, Vec<_>) = (0..)
        .zip(bindings.iter().cloned())
        .map(|(binding, (ty, resource))| {
            (
                wgpu::BindGroupLayoutEntry { binding, visibility, ty, count: None },
                wgpu::BindGroupEntry { binding, resource },
            )
        })
        .unzip();
    let layout =
        &device.create_bind_group_layout(&wgpu::BindGroupLayoutDescriptor { label: None, entries: &types });
    let group =
        device.create_bind_group(&wgpu::BindGroupDescriptor { label: None, layout, entries: &resources });

    let source = wgpu::ShaderSource::Wgsl(format!("{SUNLIGHT_WGSL}{BOX_WGSL}").into());
    let module = &device.create_shader_module(wgpu::ShaderModuleDescriptor { label: None, source });
    let targets = &[Some(COLOR.into())];
    let pipeline = device.create_render_pipeline(&wgpu::RenderPipelineDescriptor {
        label: Some(vertex),
        layout: Some(&device.create_pipeline_layout(&wgpu::PipelineLayoutDescriptor {
            bind_group_layouts: &[Some(layout)],
            ..Default::default()
        })),
        vertex: wgpu::VertexState {
            module,
            entry_point: Some(vertex),
            compilation_options: Default::default(),
            buffers: &[],
        },
        fragment: fragment.map(|_| wgpu::FragmentState {
            module,
            entry_point: fragment,
            compilation_options: Default::default(),
            targets,
        }),
        primitive: Default::default(),
        depth_stencil: Some(depth_test(depth)),
        multisample: Default::default(),
        multiview_mask: None,
        cache: None,
    });
    (pipeline, group)
}

/// Standard depth: nearer is less.
pub fn depth_test(format: wgpu::TextureFormat) -> wgpu::DepthStencilState {
    wgpu::DepthStencilState {
        format,
        depth_write_enabled: Some(true),
        depth_compare: Some(wgpu::CompareFunction::Less),
        stencil: Default::default(),
        bias: Default::default(),
    }
}

fn attachment(
    device: &wgpu::Device,
    format: wgpu::TextureFormat,
    [width, height]: [u32; 2],
) -> wgpu::TextureView {
    let read = if format.has_color_aspect() {
        wgpu::TextureUsages::COPY_SRC
    } else {
        wgpu::TextureUsages::TEXTURE_BINDING
    };
    let texture = device.create_texture(&wgpu::TextureDescriptor {
        label: None,
        size: wgpu::Extent3d { width, height, depth_or_array_layers: 1 },
        mip_level_count: 1,
        sample_count: 1,
        dimension: wgpu::TextureDimension::D2,
        format,
        usage: wgpu::TextureUsages::RENDER_ATTACHMENT | read,
        view_formats: &[],
    });
    texture.create_view(&Default::default())
}

fn begin_pass<'e>(
    encoder: &'e mut wgpu::CommandEncoder,
    color: Option<&wgpu::TextureView>,
    depth: &wgpu::TextureView,
) -> wgpu::RenderPass<'e> {
    const SKY: wgpu::Color = wgpu::Color { r: 0.02, g: 0.03, b: 0.05, a: 1.0 };
    let store = wgpu::StoreOp::Store;
    let color = color.map(|view| {
        let ops = wgpu::Operations { load: wgpu::LoadOp::Clear(SKY), store };
        Some(wgpu::RenderPassColorAttachment { view, depth_slice: None, resolve_target: None, ops })
    });
    let depth_ops = Some(wgpu::Operations { load: wgpu::LoadOp::Clear(1.0), store });
    encoder.begin_render_pass(&wgpu::RenderPassDescriptor {
        color_attachments: color.as_slice(),
        depth_stencil_attachment: Some(wgpu::RenderPassDepthStencilAttachment {
            view: depth,
            depth_ops,
            stencil_ops: None,
        }),
        ..Default::default()
    })
}

/// For a texture of four bytes a pixel, whose width is a multiple of 64, so that its rows need no padding.
pub fn read_back(
    device: &wgpu::Device,
    queue: &wgpu::Queue,
    texture: &wgpu::Texture,
) -> Result<image::RgbaImage, Box<dyn Error>> {
    let buffer = device.create_buffer(&wgpu::BufferDescriptor {
        label: None,
        size: u64::from(4 * texture.width() * texture.height()),
        usage: wgpu::BufferUsages::MAP_READ | wgpu::BufferUsages::COPY_DST,
        mapped_at_creation: false,
    });
    let layout =
        wgpu::TexelCopyBufferLayout { bytes_per_row: Some(4 * texture.width()), ..Default::default() };
    let mut encoder = device.create_command_encoder(&Default::default());
    encoder.copy_texture_to_buffer(
        texture.as_image_copy(),
        wgpu::TexelCopyBufferInfo { buffer: &buffer, layout },
        texture.size(),
    );
    encoder.map_buffer_on_submit(&buffer, wgpu::MapMode::Read, .., |_| {});
    queue.submit([encoder.finish()]);
    device.poll(wgpu::PollType::wait_indefinitely())?;
    let pixels = buffer.get_mapped_range(..)?.to_vec();
    Ok(image::RgbaImage::from_raw(texture.width(), texture.height(), pixels).ok_or("too few pixels")?)
}
