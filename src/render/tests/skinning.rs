//! The shader's vertices against the CPU's, and the CPU's against the plain evaluator.

use glam::Vec3;

use super::*;
use crate::assets::random_model::{random_model, random_rigid_model};
use crate::crowd::{Member, Snapshot, Transform};
use crate::model::Pose;

const MIXED: &str = r#"
    camera = { position = [0, 30, 30], look_at = [0, 0, 0] }
    characters = { a = { model = "0.glb" }, b = { model = "1.glb", scale = 0.5 } }
    crowds = [
        { character = "a", count = 9, play = ["clip 0", "clip 1"], facing = [0, 360], size = [0.5, 2] },
        { character = "b", count = 10, play = { "clip 0" = 0.3, "clip 2" = 0.7 }, layout.center = [0.1, 0] },
        { character = "b", count = 2, play = "clip 1", speed = -2, layout.center = [0.2, 0] },
    ]"#;

/// Checks what the shader makes of every `step`th character in the frame.
fn assert_drawn_as_plain(gpu: &Gpu, engine: &mut Engine, models: &[Model], step: usize) {
    let mut canvas = Canvas::new(gpu, engine);
    canvas.take(engine);
    assert_eq!(engine.frame().instances.len(), engine.world().len() as usize);
    for (entity, member, transform) in
        engine.world().query::<(hecs::Entity, &Member, &Transform)>().iter().step_by(step)
    {
        let Snapshot { kind, request, world_from_model } = engine.snapshot(entity).unwrap();
        let character = &kind.asset;
        let model = &models[usize::from(member.kind)];
        let is_ours = |instance: &crate::prepare::Instance| {
            [instance.position[0], instance.position[2]] == [transform.position.x, transform.position.z]
        };
        let instance = engine.frame().instances.iter().position(is_ours).unwrap();
        let on_gpu = canvas.renderer.crowd.capture(gpu, member.kind.into(), instance as u32).unwrap();
        let size = character.bounds.size() * character.scale * transform.scale;

        let in_world = |offset: Vec3| offset + engine.camera().position;
        for ([offset, normal], [position, own_normal]) in
            on_gpu.iter().zip(character.skin(&character.pose(&request)))
        {
            let error = in_world(*offset).distance(world_from_model.transform_point3(position)) / size;
            assert!(error < 5e-5, "{error} in {member:?}, {request:?}, {}", Gpu::describe(&gpu.adapter));
            assert!(normal.distance(world_from_model.transform_vector3(own_normal).normalize()) < 0.01);
        }
        let samples = request.clips.iter();
        let poses = samples.map(|at| (Pose::sample(model, &model.clips[at.index], at.seconds), at.weight));
        let plain = Pose::blend(&poses.collect::<Vec<_>>()).deform(model);
        for (found, expected) in character.primitives(&on_gpu, Default::default()).iter().zip(plain) {
            for (&offset, position) in found.positions.iter().zip(expected.positions) {
                let error = in_world(offset).distance(world_from_model.transform_point3(position)) / size;
                assert!(error < 5e-4, "{error} in {member:?}, {request:?}");
            }
        }
    }
}

#[test]
fn every_character_of_a_mixed_crowd_is_drawn_as_the_plain_evaluator_poses_it() {
    for gpu in gpus().iter() {
        let with_matrices = [0, 2, 4].map(|seed| [random_model(seed), random_model(seed + 1)]);
        for models in with_matrices.into_iter().chain([[0, 1].map(random_rigid_model)]) {
            let (mut engine, models) =
                scene_with_models(&models, MIXED, &Options::default().size(16, 16).no_shortcuts());
            run(&mut engine, 20);
            assert_drawn_as_plain(gpu, &mut engine, &models, 1);
        }
    }
}

#[test]
fn dual_quaternions_are_drawn_as_the_plain_evaluator_skins_them_and_only_where_asked_for() {
    let options = Options::default().size(16, 16).no_shortcuts().set("characters.a.skinning=dual-quaternion");
    for gpu in gpus().iter() {
        for models in [[0, 1].map(random_model), [2, 3].map(random_rigid_model)] {
            let (mut engine, models) = scene_with_models(&models, MIXED, &options);
            assert_eq!([0, 1].map(|kind| engine.assets()[kind].lods[0].has_dual_quaternions), [true, false]);
            run(&mut engine, 20);
            assert_drawn_as_plain(gpu, &mut engine, &models, 1);
        }
    }
}

#[test]
fn palettes_past_a_layer_or_a_buffer_are_split() {
    for gpu in gpus().iter() {
        let limits = wgpu::Limits { max_buffer_size: 1 << 18, ..wgpu::Limits::downlevel_webgl2_defaults() };
        let small = reopen(gpu, limits, wgpu::Features::empty());
        let options = Options::default().size(16, 16).no_shortcuts().count(2000).set("render.shadows=false");
        let (mut engine, models) = scene_with_models(&[random_model(0), random_model(1)], MIXED, &options);
        run(&mut engine, 2);
        assert!(engine.counts().upload_bytes as u64 > 4 * small.device.limits().max_buffer_size);
        assert_drawn_as_plain(&small, &mut engine, &models, 333);
    }
}

#[test]
fn direct_draws_give_the_picture_that_indirect_ones_do() {
    for gpu in gpus().iter() {
        let plain = reopen(gpu, gpu.adapter.limits(), wgpu::Features::empty());
        let options = Options::default().size(160, 90).set("render.shadows.resolution=256");
        let mut engine = Engine::load("wardrobe", &options).unwrap();
        assert!(picture(gpu, &mut engine, 3) == picture(&plain, &mut engine, 0));
    }
}

#[test]
fn a_lost_device_and_an_oversized_picture_are_errors() {
    let gpus = gpus();
    let gpu = reopen(&gpus[0], wgpu::Limits::downlevel_webgl2_defaults(), wgpu::Features::empty());
    let error = Offscreen::new(&gpu, [4096, 16], Offscreen::FORMAT).err().unwrap().to_string();
    assert!(error.contains("4096") && error.contains("2048"), "{error}");

    let mut engine = scene_of(&[random_model(0), random_model(1)], MIXED, &Options::default().size(16, 16));
    run(&mut engine, 1);
    let mut canvas = Canvas::new(&gpu, &engine);
    gpu.device.destroy();
    let error = engine.draw(&mut canvas.renderer, &canvas.target.view, Some(&gpu)).unwrap_err().to_string();
    assert!(error.contains("the graphics device failed"), "{error}");
}
