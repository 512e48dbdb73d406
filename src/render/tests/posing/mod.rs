//! The posing techniques: the compute shader against the CPU's kernel and the plain evaluator, and baked palettes.

mod plain;

use glam::{Quat, Vec3};

use super::*;
use crate::animation::{Cell, PoseRequest};
use crate::assets::assemble::fixtures::{add_target, rotations, triangle};
use crate::assets::random_model::{random_model, random_rigid_model};
use crate::model::{Clip, Influences, Joint, Mesh, Node, Primitive, Skin, Transform};
use crate::prepare::{Camera, Instance};
use crate::render::pass::posing::shader::Scratch;
use crate::scene::PoseTechnique;

/// Of any number of a pose against the CPU's kernel, as a share of the character's size or of 1 if that is more.
const KERNEL_TOLERANCE: f32 = 1e-5;
/// Of a vertex against the plain evaluator, as a share of the character's size. The CPU's kernel has the same.
const PLAIN_TOLERANCE: f32 = 5e-4;

/// Citizens with every feature of animation, a random rig that blends, and dogs far enough away to share palettes.
fn mixed_crowd(options: &Options) -> (Engine, Vec<Model>) {
    let (morph, weight) = plain::HELD_MORPH;
    let text = format!(
        r#"camera = {{ position = [0, 2, 6], look_at = [0, 1, 0] }}
        render = {{ msaa = 1, shadows = {{ resolution = 128, cascades = 1 }} }}
        {}
        [characters.random]
        model = "1.glb"
        scale = 0.3
        [characters.dog]
        model = "2.glb"

        [[crowds]]
        character = "citizen"
        count = 12
        layout = {{ spacing = 1.2, columns = 3 }}
        facing = [-90, 90]
        state = ["walk", "cheer"]
        layers = {{ wave = [0.2, 1], sway = [0.2, 1], chatter = [0.2, 1] }}
        morphs.{morph} = {weight}
        look_at = {{ targets = [[0, 2, 6], [-9, 3, 5]], weight = [0.3, 1] }}
        ik.arm = {{ target = [0.16, 1.05, 0.26], carried = true, weight = [0.6, 1] }}
        ik.leg = {{ target = [-0.1, 0.45, 0.15], carried = true, weight = [0.6, 1] }}

        [[crowds]]
        character = "citizen"
        count = 24
        layout = {{ spacing = 3, columns = 2, center = [0, -24] }}
        state = ["walk", "cheer"]
        speed = [0.02, 0.6]

        [[crowds]]
        character = "citizen"
        count = 24
        layout = {{ spacing = 2, columns = 2, center = [3, -16] }}
        play = ["Idle", "Talk"]
        speed = [0.05, 1]

        [[crowds]]
        character = "dog"
        count = 4
        layout = {{ spacing = 2, center = [-20, -100] }}
        play = "Walk"

        [[crowds]]
        character = "random"
        count = 6
        layout = {{ spacing = 1.5, columns = 1, center = [-3, -4] }}
        play = {{ "clip 0" = 0.2, "clip 1" = 0.3, "clip 2" = 0.5 }}"#,
        plain::CITIZEN
    );
    let cast = |name: &str| crate::import::load(&project(&format!("scenes/cast/{name}.glb"))).unwrap();
    scene_with_models(&[cast("citizen"), random_model(1), cast("dog")], &text, options)
}

fn on_gpu() -> Options {
    Options::default().size(16, 16).set("pipeline.pose=gpu")
}

fn uploaded_texels(canvas: &mut Canvas, engine: &Engine) -> Vec<Cell> {
    engine.upload(&mut canvas.renderer).unwrap();
    canvas.renderer.crowd.read_palettes(canvas.gpu, engine.frame().regions.last().unwrap().end())
}

/// Uploads the frame, and checks every pose that it left to the GPU against the CPU's kernel. Returns how many
/// of those poses each LOD has.
fn assert_posed_as_kernel(canvas: &mut Canvas, engine: &Engine) -> Vec<usize> {
    let texels = uploaded_texels(canvas, engine);
    let mut by_lod = vec![0; crate::assets::MAX_LODS];
    let mut worst = 0.0_f32;
    for region in engine.frame().regions {
        for header in region.requests().iter().flat_map(|requests| &requests.headers) {
            let asset = &engine.assets()[header.kind()];
            let skeleton = &asset.lods[header.lod()].skeleton;
            let found = &texels[(region.address() + header.pose_offset) as usize..][..skeleton.texels()];
            let expected = &region.texels()[header.pose_offset as usize..][..skeleton.texels()];
            let masks = skeleton.palette_texels()..skeleton.palette_texels() + skeleton.mask_texels();
            let mask_bits = |pose: &[Cell]| bytemuck::pod_collect_to_vec::<_, u32>(&pose[masks.clone()]);
            assert_eq!(mask_bits(found), mask_bits(expected));
            // Matrices are compared, since a rigid entry has two ways to say half a turn.
            let numbers = |pose: &[Cell]| -> Vec<f32> {
                let matrices = skeleton.palette(pose).flat_map(|matrix| matrix.to_cols_array());
                matrices.chain(pose[masks.end..].as_flattened().iter().copied()).collect()
            };
            for (index, (found, expected)) in numbers(found).into_iter().zip(numbers(expected)).enumerate() {
                let error = (found - expected).abs() / asset.bounds.size().max(1.0);
                assert!(error < KERNEL_TOLERANCE, "{error} in number {index} of {header:?}");
                worst = worst.max(error);
            }
            by_lod[header.lod()] += 1;
        }
    }
    println!("{worst:e} from the kernel in {by_lod:?} poses, {}", Gpu::describe(&canvas.gpu.adapter));
    by_lod
}

#[test]
fn the_shader_poses_a_mixed_crowd_as_the_kernel_and_the_plain_evaluator_do() {
    let (mut engine, models) = mixed_crowd(&on_gpu().no_shortcuts());
    for gpu in gpus().iter() {
        run(&mut engine, 40);
        let mut canvas = Canvas::new(gpu, &engine);
        assert_eq!(assert_posed_as_kernel(&mut canvas, &engine)[0], 70);

        let texels = uploaded_texels(&mut canvas, &engine);
        let mut requests = Vec::new();
        let mut worst = 0.0_f32;
        for (entity, member) in engine.world().query::<(hecs::Entity, &crate::crowd::Member)>().iter() {
            let asset = &engine.assets()[usize::from(member.kind)];
            let model = &models[usize::from(member.kind)];
            let request = engine.snapshot(entity).unwrap().request;
            let instance = engine.frame().entity_ids().position(|id| id == entity.id()).unwrap();
            let pose = &texels[engine.frame().instances[instance].palette as usize..]
                [..asset.lods[0].skeleton.texels()];
            let found = asset.primitives(&asset.skin(pose), Default::default());
            for (found, expected) in found.iter().zip(plain::pose(model, &request).deform(model)) {
                for (found, expected) in found.positions.iter().zip(expected.positions) {
                    let error = found.distance(expected) / asset.bounds.size();
                    assert!(error < PLAIN_TOLERANCE, "{error} in {request:?}");
                    worst = worst.max(error);
                }
            }
            requests.push(request);
        }
        println!("{worst:e} from the plain evaluator");
        let has_everything = |request: &PoseRequest| {
            let goals = [request.look, request.limbs[0], request.limbs[1]];
            request.clips.len() >= 3
                && request.layers.len() == 3
                && !request.morphs.is_empty()
                && goals.iter().all(|goal| goal.weight > 0.0)
        };
        assert!(requests.iter().any(has_everything));
    }
}

#[test]
fn with_every_shortcut_on_the_picture_is_the_cpus_and_less_is_uploaded() {
    let options = Options::default().size(160, 90);
    let mut engines =
        [options.clone(), options.set("pipeline.pose=gpu")].map(|options| mixed_crowd(&options).0);
    for gpu in gpus().iter() {
        let mut canvases = engines.each_ref().map(|engine| Canvas::new(gpu, engine));
        // Frames that are never uploaded hold the turns of throttled characters.
        for steps in [9, 1, 1, 3, 1, 2] {
            engines.iter_mut().for_each(|engine| run(engine, steps));
            let [expected, found] = [0, 1].map(|index| canvases[index].take(&mut engines[index]));
            let share = differing(&expected, &found, 2);
            println!("{share} of the pixels differ, {} by any level", differing(&expected, &found, 0));
            assert!(share < 3e-4, "{share} after {steps} steps");

            let [cpu, gpu] = canvases.each_mut().map(|canvas| canvas.renderer.crowd.counts());
            assert_eq!((cpu.posed, cpu.drawn), (gpu.posed, gpu.drawn));
            assert!(gpu.upload_bytes * 4 < cpu.upload_bytes, "{gpu:?} against {cpu:?}");
            if steps == 1 {
                assert!(cpu.active_morphs > 0);
                assert_eq!(gpu.active_morphs, cpu.active_morphs);
            }
        }
        let frame = engines[1].frame();
        let is_throttled = |instance: &Instance| {
            (frame.regions[1].address()..frame.regions[7].address()).contains(&instance.palette)
        };
        assert!(frame.instances.iter().any(is_throttled));
        assert!(frame.instances.iter().any(|instance| instance.palette < frame.regions[1].address()));

        let by_lod = assert_posed_as_kernel(&mut canvases[1], &engines[1]);
        assert!(by_lod.iter().filter(|&&count| count > 0).count() >= 3, "{by_lod:?}");
        // A new renderer has seen none of the frames in which the throttled characters were due.
        assert_posed_as_kernel(&mut Canvas::new(gpu, &engines[1]), &engines[1]);
    }
    // What a program reads from the frame is what the CPU's path gives it.
    let [expected, found] = engines.each_ref().map(|engine| {
        let texels =
            engine.frame().palette_regions().iter().flat_map(|region| region.texels().as_flattened());
        texels.map(|number| number.to_bits()).collect::<Vec<_>>()
    });
    assert!(expected == found);
}

#[test]
fn throttled_poses_outlive_a_switch_of_technique_and_a_texture_that_grows() {
    let options = Options::default().size(160, 90).set("shortcuts.share=false").set("shortcuts.lod=false");
    let text = "characters.a.model = '0.glb'\nrender.shadows = false
        crowds = [{ count = 6000, play = 'clip 0', speed = [0.001, 0.01], layout.spacing = 3 }]";
    for gpu in gpus().iter() {
        let mut engine = scene_of(&[random_model(0)], text, &options);
        let mut canvas = Canvas::new(gpu, &engine);
        engine.set_camera(Camera::new(Vec3::new(0.0, 30.0, 0.1), Vec3::ZERO));
        run(&mut engine, 8);
        engine.upload(&mut canvas.renderer).unwrap();
        engine.set_pipeline(crate::scene::PipelineSpec { pose: PoseTechnique::Gpu, ..Default::default() });
        run(&mut engine, 2);
        let texels = uploaded_texels(&mut canvas, &engine);
        let from_cpu: Vec<_> =
            engine.frame().regions[1..].iter().filter(|region| region.requests().is_none()).collect();
        assert!(from_cpu.iter().any(|region| !region.texels().is_empty()));
        for region in from_cpu {
            let found: &[u32] = bytemuck::cast_slice(&texels[region.address() as usize..region.end()]);
            assert!(found == bytemuck::cast_slice::<_, u32>(region.texels()));
        }

        let few: usize = assert_posed_as_kernel(&mut canvas, &engine).iter().sum();
        engine.set_camera(Camera::new(Vec3::new(0.0, 600.0, 0.1), Vec3::ZERO));
        run(&mut engine, 1);
        assert!(engine.frame().regions.last().unwrap().end() > 2 * texels.len());
        assert!(assert_posed_as_kernel(&mut canvas, &engine).iter().sum::<usize>() > few);
    }
}

/// A rig of `joints` that all turn and each move a triangle. The first `depth` make a chain, and the others
/// hang from its joints. Its morphs need several texels of masks.
fn large_rig(joints: usize, depth: usize) -> Model {
    let mut model = Model::default();
    let mut primitive = Primitive::default();
    let mut tracks = Vec::new();
    for joint in 0..joints {
        let parent = if joint < depth { joint.checked_sub(1) } else { Some(joint % depth) };
        let rest = Transform { translation: Vec3::Y / depth as f32, ..Transform::default() };
        model.nodes.push(Node { name: format!("joint {joint}"), parent, rest, ..Node::default() });
        let turn = Quat::from_axis_angle(
            Vec3::AXES[joint % 3],
            if joint < depth { 2.0 / depth as f32 } else { 0.1 },
        );
        tracks.push(rotations(joint, &[0.0, 1.0], &[Quat::IDENTITY, turn]));
        for position in triangle().positions {
            primitive.indices.push(primitive.positions.len() as u32);
            primitive.positions.push(position);
            primitive.influences.push(Influences::rigid(joint as u16));
        }
    }
    let joints = (0..joints).map(|node| Joint { node, joint_from_mesh: Default::default() });
    model.skins.push(Skin { joints: joints.collect(), ..Skin::default() });
    model.meshes.push(Mesh { primitives: vec![primitive], ..Mesh::default() });
    model.nodes.push(Node { mesh: Some(0), skin: Some(0), ..Node::default() });
    let mesh_node = model.nodes.len() - 1;
    for target in 0..301 {
        add_target(&mut model, mesh_node, &format!("shape {target}"), target, (target % 3) as f32 / 4.0);
    }
    model.clips.push(Clip { name: "turn".into(), duration: 1.0, tracks });
    model
}

#[test]
fn the_largest_rig_is_posed_in_a_buffer_over_several_dispatches() {
    let text = "characters = { large.model = '0.glb', small.model = '1.glb' }\nrender.shadows = false
        crowds = [{ character = 'large', count = 3, play = 'turn' }, { character = 'small', count = 4, play = 'clip 0' }]";
    let models = [large_rig(crate::limits::JOINTS.max as usize, 200), random_model(2)];
    let mut engine = scene_of(&models, text, &Options { simplify: false, ..on_gpu().no_shortcuts() });
    run(&mut engine, 3);
    for gpu in gpus().iter() {
        let limits = wgpu::Limits { max_storage_buffer_binding_size: 5 << 19, ..gpu.adapter.limits() };
        let scratch = Scratch::new(engine.assets(), &limits);
        assert!(!scratch.is_in_workgroup && limits.max_storage_buffer_binding_size / scratch.bytes() == 2);
        let small = reopen(gpu, limits, wgpu::Features::empty());
        assert_eq!(assert_posed_as_kernel(&mut Canvas::new(&small, &engine), &engine)[0], 7);
    }
}

#[test]
fn random_rigs_are_posed_within_the_limits_of_a_small_device() {
    let text =
        "characters = { a.model = '0.glb', b.model = '1.glb', c.model = '2.glb' }\nrender.shadows = false
        crowds = [
            { character = 'a', count = 1100, play = ['clip 0', 'clip 1'] },
            { character = 'b', count = 1100, play = { 'clip 0' = 0.3, 'clip 2' = 0.7 } },
            { character = 'c', count = 9, play = 'clip 1', speed = -2 },
        ]";
    for model in [random_model, random_rigid_model] {
        let mut engine = scene_of(&[3, 4, 5].map(model), text, &on_gpu().no_shortcuts());
        run(&mut engine, 3);
        for gpu in gpus().iter() {
            let limits = wgpu::Limits {
                max_compute_workgroups_per_dimension: 500,
                ..wgpu::Limits::downlevel_defaults()
            };
            let small = reopen(gpu, limits, wgpu::Features::empty());
            assert_eq!(assert_posed_as_kernel(&mut Canvas::new(&small, &engine), &engine)[0], 2209);
        }
    }
}

#[test]
fn a_device_without_compute_shaders_gets_the_cpus_poses_and_a_warning() {
    let gpus = gpus();
    let old = reopen(&gpus[0], wgpu::Limits::downlevel_webgl2_defaults(), wgpu::Features::empty());
    let text =
        "characters.a.model = '0.glb'\nrender.shadows = false\ncrowds = [{ count = 5, play = 'clip 0' }]";
    let mut engine = scene_of(&[random_model(0)], text, &on_gpu().no_shortcuts());
    run(&mut engine, 3);
    // As a program's own crowd pass would, this one gets a frame of requests.
    let mut canvas = Canvas::new(&old, &engine);
    assert!(canvas.renderer.warnings.iter().any(|warning| warning.contains("no compute shaders")));
    assert_eq!(assert_posed_as_kernel(&mut canvas, &engine)[0], 5);

    engine.prepare_for(Some(&old));
    run(&mut engine, 1);
    assert_eq!(engine.pose_in_force(), PoseTechnique::Cpu);
    assert!(engine.frame().regions[7].requests().is_none());
}

#[test]
fn baked_palettes_show_each_characters_main_clip_and_nothing_else() {
    let (mut engine, _) = mixed_crowd(&Options::default().no_shortcuts().set("pipeline.pose=baked"));
    run(&mut engine, 40);
    let frame = engine.frame();
    assert_eq!(engine.counts().posed.iter().sum::<usize>(), 0);
    assert_eq!(
        engine.counts().upload_bytes,
        size_of_val(frame.instances) + size_of_val(frame.instance_indices)
    );

    let ids: Vec<u32> = frame.entity_ids().collect();
    let mut checked = 0;
    for (entity, playback) in engine.world().query::<(hecs::Entity, &crate::crowd::Playback)>().iter() {
        let instance = ids.iter().position(|&id| id == entity.id()).unwrap() as u32;
        let draw = frame.draws().find(|draw| draw.instances.contains(&instance)).unwrap();
        let asset = engine.asset(draw.character).unwrap();
        let clip = playback.clip.index();
        let duration = asset.clips[clip].duration;
        let spans = (duration * 60.0).ceil();
        let expected =
            asset.pose(&PoseRequest::of_clip(clip, duration * (playback.progress() * spans).round() / spans));
        let pose = frame.pose(&draw, instance);
        assert!(pose.morph_weights().is_empty());
        for (found, expected) in pose.palette().zip(asset.lods[0].skeleton.palette(&expected)) {
            assert!(found.abs_diff_eq(expected, 1e-5));
        }
        checked += 1;
    }
    assert_eq!(checked, 70);
}
