//! Drawing a crowd into another program's passes, on every backend that the machine has.

#[expect(dead_code, reason = "the test takes the place of its `main`")]
#[path = "../../examples/embed.rs"]
mod embed;

use std::collections::HashMap;
use std::sync::{Mutex, PoisonError};

use image::RgbaImage;
use throng::draw::{CrowdPass, Light, PassOptions};
use throng::frame::{Frame, View};
use throng::glam::camera::rh::proj::directx;
use throng::glam::{Mat4, Vec2, Vec3, Vec3Swizzles};
use throng::wgpu::{self, CompareFunction, TextureFormat};
use throng::{Engine, ErrorKind};

use self::embed::{BOXES, SIZE, TO_SUN};

/// Calls `check` with a device without features on each backend. Tests take turns, since GL has one context.
fn on_each_backend(mut check: impl FnMut(&wgpu::Device, &wgpu::Queue)) {
    static TURN: Mutex<()> = Mutex::new(());
    let _turn = TURN.lock().unwrap_or_else(PoisonError::into_inner);
    let instance = wgpu::Instance::new(wgpu::InstanceDescriptor::new_without_display_handle_from_env());
    let mut adapters = pollster::block_on(instance.enumerate_adapters(wgpu::Backends::all()));
    // `wgpu` cannot open NVIDIA's GL.
    adapters.retain(|adapter| !adapter.get_info().driver_info.starts_with("3.3.0 NVIDIA"));
    let by_backend: HashMap<_, _> =
        adapters.into_iter().map(|adapter| (adapter.get_info().backend, adapter)).collect();
    assert!(!by_backend.is_empty(), "there is no graphics adapter");
    for (backend, adapter) in by_backend {
        println!("on {backend}");
        let (device, queue) = pollster::block_on(adapter.request_device(&Default::default())).unwrap();
        check(&device, &queue);
    }
}

fn walked_crowd() -> Engine {
    let mut engine = embed::spawn_crowd().unwrap();
    (0..90).for_each(|_| engine.simulate(1.0 / 60.0).unwrap());
    engine
}

/// Every triangle of the frame's main view in the world, skinned here from the public data.
fn triangles(engine: &Engine, frame: Frame) -> Vec<[Vec3; 3]> {
    let asset = &engine.assets()[0];
    let vertices: Vec<_> = asset.vertices().collect();
    let indices: Vec<u32> = asset.indices().collect();
    let mut triangles = Vec::new();
    for draw in frame.draws() {
        let submeshes = &asset.lods().nth(draw.lod).unwrap().meshes[draw.mesh];
        for &instance in draw.instances {
            let palette: Vec<_> = frame.pose(&draw, instance).palette().collect();
            let skin = |index: u32| {
                let vertex = &vertices[index as usize];
                let influences =
                    vertex.palette_indices.into_iter().zip(vertex.weights).filter(|pair| pair.1 > 0.0);
                let in_model = influences.map(|(entry, weight)| {
                    palette[usize::from(entry)].transform_point3(vertex.position) * weight
                });
                frame.instances()[instance as usize].world_from_model().transform_point3(in_model.sum())
            };
            for submesh in submeshes {
                let corners = &indices[submesh.indices.start as usize..submesh.indices.end as usize];
                triangles.extend(corners.as_chunks::<3>().0.iter().map(|triangle| triangle.map(skin)));
            }
        }
    }
    triangles
}

/// How far along the ray the first of the host's boxes lies.
fn distance_to_boxes(origin: Vec3, direction: Vec3) -> f32 {
    let entries = BOXES.iter().filter_map(|&[min, max, _]| {
        let [a, b] = [min, max].map(|corner| (corner - origin) / direction);
        let entry = a.min(b).max_element();
        (entry > 0.0 && entry <= a.max(b).min_element()).then_some(entry)
    });
    entries.fold(f32::INFINITY, f32::min)
}

/// The same for the crowd's triangles.
fn distance_to_crowd(triangles: &[[Vec3; 3]], origin: Vec3, direction: Vec3) -> f32 {
    let hits = triangles.iter().filter_map(|&[a, b, c]| {
        let [distance, u, v] =
            (throng::glam::Mat3::from_cols(-direction, b - a, c - a).inverse() * (origin - a)).to_array();
        (distance > 0.0 && u >= 0.0 && v >= 0.0 && u + v <= 1.0).then_some(distance)
    });
    hits.fold(f32::INFINITY, f32::min)
}

/// What the ray through a pixel's centre meets first, by this test's own ray casting.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
enum Seen {
    /// A character in front of the boxes.
    Character,
    /// A character in the shadow of a box.
    ShadedCharacter,
    /// A box that hides a character.
    BoxOverCharacter,
    /// A sunlit box in the shadow of a character.
    ShadowOnBox,
    /// Nothing of the crowd, nor of its shadows.
    Background,
}

fn cast_ray(triangles: &[[Vec3; 3]], pixel: Vec2) -> Seen {
    let [view_from_world, clip_from_view] = embed::camera();
    let eye = view_from_world.inverse().transform_point3(Vec3::ZERO);
    let in_clip = (pixel + 0.5) / Vec2::new(SIZE[0] as f32, -(SIZE[1] as f32)) * 2.0 + Vec2::new(-1.0, 1.0);
    let direction =
        ((clip_from_view * view_from_world).inverse().project_point3(in_clip.extend(0.5)) - eye).normalize();
    let to_box = distance_to_boxes(eye, direction);
    let to_character = distance_to_crowd(triangles, eye, direction);
    let surface = eye + direction * (to_box.min(to_character) - 0.001);
    let is_under_box = distance_to_boxes(surface, TO_SUN).is_finite();
    if to_character < to_box {
        if is_under_box { Seen::ShadedCharacter } else { Seen::Character }
    } else if !is_under_box && to_box.is_finite() && distance_to_crowd(triangles, surface, TO_SUN).is_finite()
    {
        Seen::ShadowOnBox
    } else if to_character.is_finite() {
        Seen::BoxOverCharacter
    } else {
        Seen::Background
    }
}

fn brightness(pixel: &image::Rgba<u8>) -> f32 {
    pixel.0[..3].iter().map(|&channel| f32::from(channel)).sum::<f32>() / 3.0
}

#[test]
fn the_example_and_its_crowd_hide_and_shadow_each_other() {
    let mut engine = walked_crowd();
    let mut nobody = embed::spawn_crowd().unwrap();
    nobody.world_mut().clear();
    let mut expected: Vec<([u32; 2], Seen)> = Vec::new();
    on_each_backend(|device, queue| {
        let with = embed::draw(device, queue, &mut engine).unwrap();
        let without = embed::draw(device, queue, &mut nobody).unwrap();
        if expected.is_empty() {
            let triangles = triangles(&engine, engine.frame());
            let pixels =
                (150..SIZE[1] - 60).step_by(9).flat_map(|y| (0..SIZE[0]).step_by(9).map(move |x| [x, y]));
            expected =
                pixels.map(|[x, y]| ([x, y], cast_ray(&triangles, Vec2::new(x as f32, y as f32)))).collect();
        }

        // The share of the pixels of one class that `holds` for, given with the crowd and without.
        let share = |seen: Seen, holds: &dyn Fn(&image::Rgba<u8>, &image::Rgba<u8>) -> bool| {
            let pixels: Vec<_> =
                expected.iter().filter(|entry| entry.1 == seen).map(|entry| entry.0).collect();
            assert!(pixels.len() >= 20, "the scene has {} pixels of {seen:?}", pixels.len());
            pixels.iter().filter(|&&[x, y]| holds(&with[(x, y)], &without[(x, y)])).count() as f32
                / pixels.len() as f32
        };
        // Rasterising, LODs of casters and filtered shadows differ from rays along edges.
        assert!(share(Seen::Character, &|with, without| with != without) > 0.98);
        assert!(share(Seen::BoxOverCharacter, &|with, without| with == without) > 0.95);
        assert!(share(Seen::Background, &|with, without| with == without) > 0.97);
        assert!(
            share(Seen::ShadowOnBox, &|with, without| brightness(with) < brightness(without) - 8.0) > 0.9
        );
        // Only the sun lifts a surface above the example's ambient 0.3, which is 149 in sRGB.
        let is_sunlit =
            |with: &image::Rgba<u8>, _: &image::Rgba<u8>| with.0[..3].iter().any(|&channel| channel > 155);
        assert!(share(Seen::ShadedCharacter, &is_sunlit) < 0.05);
        assert!(share(Seen::Character, &is_sunlit) > 0.15);
    });
}

fn attachment(device: &wgpu::Device, format: TextureFormat, sample_count: u32) -> wgpu::TextureView {
    let mut usage = wgpu::TextureUsages::RENDER_ATTACHMENT;
    usage.set(wgpu::TextureUsages::COPY_SRC, sample_count == 1 && format.has_color_aspect());
    let size = wgpu::Extent3d { width: SIZE[0], height: SIZE[1], depth_or_array_layers: 1 };
    let dimension = wgpu::TextureDimension::D2;
    let descriptor = wgpu::TextureDescriptor {
        label: None,
        size,
        mip_level_count: 1,
        sample_count,
        dimension,
        format,
        usage,
        view_formats: &[],
    };
    device.create_texture(&descriptor).create_view(&Default::default())
}

/// Draws the crowd alone, in the example's view, into a pass of the given shape. Returns each colour target.
fn draw_alone(
    (device, queue): (&wgpu::Device, &wgpu::Queue),
    engine: &mut Engine,
    options: PassOptions,
    clip_from_view: Mat4,
    (targets, samples, far_depth): (usize, u32, f32),
) -> Vec<RgbaImage> {
    let mut crowd = CrowdPass::new(device, queue, engine.assets(), options).unwrap();
    engine.set_view(View::new(embed::camera()[0], clip_from_view, SIZE).unwrap());
    engine.prepare().unwrap();
    crowd.upload(engine.frame(), &Light::new(TO_SUN, Vec3::ONE, Vec3::splat(0.3))).unwrap();

    let color = |samples| attachment(device, TextureFormat::Rgba8Unorm, samples);
    let pictures: Vec<_> = (0..targets).map(|_| (color(1), color(samples))).collect();
    let color_attachments = pictures.iter().map(|(picture, multisampled)| {
        let (view, resolve_target) =
            if samples > 1 { (multisampled, Some(picture)) } else { (picture, None) };
        Some(wgpu::RenderPassColorAttachment {
            view,
            depth_slice: None,
            resolve_target,
            ops: Default::default(),
        })
    });
    let depth = attachment(device, TextureFormat::Depth32Float, samples);
    let depth_ops =
        Some(wgpu::Operations { load: wgpu::LoadOp::Clear(far_depth), store: wgpu::StoreOp::Discard });
    let mut encoder = device.create_command_encoder(&Default::default());
    let mut pass = encoder.begin_render_pass(&wgpu::RenderPassDescriptor {
        color_attachments: &color_attachments.collect::<Vec<_>>(),
        depth_stencil_attachment: Some(wgpu::RenderPassDepthStencilAttachment {
            view: &depth,
            depth_ops,
            stencil_ops: None,
        }),
        ..Default::default()
    });
    crowd.draw(&mut pass);
    crowd.draw_shadow(&mut pass, 7);
    drop(pass);
    queue.submit([encoder.finish()]);
    pictures.iter().map(|(picture, _)| embed::read_back(device, queue, picture.texture()).unwrap()).collect()
}

fn options(compare: CompareFunction) -> PassOptions {
    let depth = wgpu::DepthStencilState {
        depth_compare: Some(compare),
        ..embed::depth_test(TextureFormat::Depth32Float)
    };
    PassOptions::new(TextureFormat::Rgba8Unorm, depth)
}

/// The share of the pixels that the crowd covers in `a` where `b` differs clearly.
fn differing(a: &RgbaImage, b: &RgbaImage) -> f32 {
    let covered: Vec<_> = a.pixels().zip(b.pixels()).filter(|(a, _)| a[3] == 255).collect();
    assert!(covered.len() > 10_000);
    covered.iter().filter(|(a, b)| (0..4).any(|channel| a[channel].abs_diff(b[channel]) > 24)).count() as f32
        / covered.len() as f32
}

#[test]
fn depth_conventions_mirrors_and_samples_give_the_same_crowd() {
    let mut engine = walked_crowd();
    let standard = embed::camera()[1];
    let reversed = directx::perspective_infinite_reverse(0.65, SIZE[0] as f32 / SIZE[1] as f32, 0.5);
    let mirrored = Mat4::from_scale(Vec3::new(-1.0, 1.0, 1.0)) * standard;
    on_each_backend(|device, queue| {
        let mut draw = |options, projection, shape| {
            draw_alone((device, queue), &mut engine, options, projection, shape).remove(0)
        };
        let less = || options(CompareFunction::Less);
        let expected = draw(less(), standard, (1, 1, 1.0));
        assert!(
            differing(&expected, &draw(options(CompareFunction::Greater), reversed, (1, 1, 0.0))) < 0.005
        );
        assert!(differing(&draw(less().samples(4), standard, (1, 4, 1.0)), &expected) < 0.1);
        let mut unmirror = |options| image::imageops::flip_horizontal(&draw(options, mirrored, (1, 1, 1.0)));
        assert!(differing(&expected, &unmirror(less().front_face(wgpu::FrontFace::Cw))) < 0.005);
        assert!(differing(&expected, &unmirror(less())) > 0.2, "without `Cw`, back faces show");
    });
}

#[test]
fn a_programs_own_shader_gets_skinned_vertices_and_fills_a_g_buffer() {
    const SHADER: &str = "
        struct HostFragment {
            @builtin(position) clip: vec4f,
            @location(0) position: vec3f,
            @location(1) color: vec4f,
            @location(2) uvs: vec4f,
            @location(3) @interpolate(flat, either) material: u32,
        }
        struct HostTargets { @location(0) albedo: vec4f, @location(1) position: vec4f }

        @vertex fn host_vertex(vertex: Vertex) -> HostFragment {
            let deformed = deform(vertex);
            let clip = view.clip_from_offset * vec4f(deformed.offset, 1.0);
            return HostFragment(clip, view.eye + deformed.offset, deformed.color, deformed.uvs, deformed.material);
        }

        @fragment fn host_fragment(in: HostFragment) -> HostTargets {
            let albedo = in.color * base_color(in.material, in.uvs);
            if is_cut_out(in.material, albedo.a) {
                discard;
            }
            return HostTargets(vec4f(albedo.rgb, 1.0), vec4f(in.position.y / 2.0, in.position.z / 8.0 + 0.5, 0.0, 1.0));
        }";
    let mut engine = walked_crowd();
    let [view_from_world, clip_from_view] = embed::camera();
    on_each_backend(|device, queue| {
        let options =
            options(CompareFunction::Less).extra_target(TextureFormat::Rgba8Unorm.into()).shader(SHADER);
        let targets = draw_alone((device, queue), &mut engine, options, clip_from_view, (2, 1, 1.0));
        let colors: std::collections::HashSet<_> = targets[0].pixels().collect();
        assert!(colors.len() > 20, "{} colours", colors.len());

        let triangles = triangles(&engine, engine.frame());
        let eye = view_from_world.inverse().transform_point3(Vec3::ZERO);
        let covered = targets[1].enumerate_pixels().filter(|pixel| pixel.2[3] == 255).step_by(199);
        let errors = covered.map(|(x, y, stored)| {
            let in_clip = Vec3::new(
                (x as f32 + 0.5) / SIZE[0] as f32 * 2.0 - 1.0,
                1.0 - (y as f32 + 0.5) / SIZE[1] as f32 * 2.0,
                0.5,
            );
            let direction =
                ((clip_from_view * view_from_world).inverse().project_point3(in_clip) - eye).normalize();
            let hit = eye + direction * distance_to_crowd(&triangles, eye, direction);
            hit.yz().distance(Vec2::new(
                f32::from(stored[0]) / 255.0 * 2.0,
                (f32::from(stored[1]) / 255.0 - 0.5) * 8.0,
            ))
        });
        let errors: Vec<f32> = errors.collect();
        let close = errors.iter().filter(|&&metres| metres < 0.03).count();
        assert!(errors.len() > 50 && close * 100 >= errors.len() * 95, "{close} of {}", errors.len());
    });
}

#[test]
fn an_output_function_has_the_last_word() {
    let mut engine = walked_crowd();
    on_each_backend(|device, queue| {
        let green = "fn host_output(color: vec3f, offset: vec3f) -> vec3f { return vec3f(0.0, 1.0, 0.0); }";
        let options = options(CompareFunction::Less).output(green);
        let picture =
            draw_alone((device, queue), &mut engine, options, embed::camera()[1], (1, 1, 1.0)).remove(0);
        let colors: std::collections::BTreeSet<_> = picture.pixels().map(|pixel| pixel.0).collect();
        assert_eq!(Vec::from_iter(colors), [[0; 4], [0, 255, 0, 255]]);
    });
}

#[test]
fn mistakes_are_errors_and_leave_the_device_working() {
    let engine = walked_crowd();
    let other = walked_crowd();
    on_each_backend(|device, queue| {
        let create = |options| CrowdPass::new(device, queue, engine.assets(), options);
        let error = create(options(CompareFunction::Less).sunlight("\nfn host_sunlight( {")).unwrap_err();
        assert_eq!(error.kind(), ErrorKind::Gpu);
        assert!(error.to_string().contains("fn host_sunlight( {"), "{error}");
        assert_eq!(create(options(CompareFunction::Less).samples(3)).unwrap_err().kind(), ErrorKind::Gpu);

        let mut crowd = create(options(CompareFunction::Less)).unwrap();
        let light = Light::new(Vec3::Y, Vec3::ONE, Vec3::ZERO);
        assert_eq!(crowd.upload(other.frame(), &light).unwrap_err().kind(), ErrorKind::InvalidArgument);
        crowd.upload(engine.frame(), &light).unwrap();
    });
}
