//! What a program can rely on.

use super::*;
use crate::model::Joint;

/// Runs the stored scene for two seconds, and describes its events and every character's final state.
fn outcome(options: &Options, mut each_step: impl FnMut(&mut Engine)) -> String {
    let scene = every_key_with_outfits();
    let mut engine = folder_for_every_key().load_with(&scene, options);
    let mut events = Vec::new();
    for _ in 0..64 {
        each_step(&mut engine);
        engine.run(STEP);
        events.extend_from_slice(engine.events());
    }
    assert!(!events.is_empty());
    format!("{events:?}{}", engine.fingerprint())
}

#[test]
fn the_result_is_the_same_on_any_number_of_threads_and_follows_the_seed() {
    let on = |threads| exact().count(1500).threads(threads);
    let expected = outcome(&on(1), |_| ());
    assert!(outcome(&on(2), |_| ()) == expected && outcome(&on(5), |_| ()) == expected);
    assert!(outcome(&on(1).seed(8), |_| ()) != expected);
}

#[test]
fn a_frame_holds_the_same_bits_on_any_number_of_threads_with_every_shortcut_on() {
    let folder = folder_for_every_key();
    let frames = [1, 2, 5].map(|threads| {
        let options = Options::default().count(3000).threads(threads).set("shortcuts.throttle=true");
        let mut engine = folder.load_with(EVERY_KEY, &options);
        engine.run(0.5);
        let frame = engine.frame();
        let texels = frame.palette_regions().iter().flat_map(|region| bytemuck::cast_slice(region.texels()));
        let instances: &[u8] = bytemuck::cast_slice(frame.instances());
        assert!(!instances.is_empty());
        instances.iter().chain(texels).copied().collect::<Vec<u8>>()
    });
    assert!(frames[0] == frames[1] && frames[0] == frames[2]);
}

#[test]
fn clocks_events_movement_and_palettes_do_not_depend_on_the_camera() {
    let shortcuts = Options::default().count(60).threads(1);
    let expected = outcome(&shortcuts.clone().no_shortcuts(), |_| ());
    let away = Camera::new(vec3(0.0, 2.0, 500.0), vec3(0.0, 2.0, 600.0));
    for camera in [away, Camera::new(vec3(0.0, 50.0, 900.0), Vec3::ZERO), Camera::new(Vec3::Y, Vec3::X)] {
        let found = outcome(&shortcuts, |engine| {
            assert!(camera != away || engine.frame().instances().is_empty());
            engine.set_camera(camera);
        });
        assert!(found == expected, "{camera:?}");
    }
}

#[test]
fn steps_of_no_length_change_nothing() {
    let pause = |engine: &mut Engine| {
        (0..2).for_each(|_| engine.step(0.0).unwrap());
        assert!(engine.events().is_empty());
    };
    assert!(outcome(&exact().count(60), pause) == outcome(&exact().count(60), |_| ()));
}

#[test]
fn a_model_file_is_a_character_to_spawn_and_read() {
    let folder = Folder::new();
    let model = actor();
    let mut engine = Engine::load(folder.save("My 'own' hero.v2.GLB", &model), &exact().count(0)).unwrap();
    let (hero, name) = engine.characters().next().unwrap();
    assert_eq!(name, "My 'own' hero.v2");
    let entity = engine.spawn(hero, Transform::at(vec3(1.0, 2.0, 3.0)).with_heading(90.0)).unwrap();
    engine.edit::<Playback>(entity).set_progress(0.25);
    engine.world_mut().insert_one(entity, "a component of the program's").unwrap();
    engine.world_mut().spawn((Transform::at(Vec3::ZERO), "and an entity that is no character"));
    engine.run(0.25);

    let palette = engine.palette(entity).unwrap();
    let pose = sample(&model, "dance", 0.5);
    engine.drawn(entity).assert_pose(&model, &pose);
    assert_close(&[palette.world_from_model.transform_point3(Vec3::Z)], &[vec3(2.0, 2.0, 3.0)]);
    assert_eq!(palette.model_from_mesh.len(), model.skins[0].joints.len());
    for (id, found) in palette.model_from_mesh {
        let has_id = |joint: &&Joint| engine.names(hero).joint(&model.nodes[joint.node].name).unwrap() == id;
        let joint = model.skins[0].joints.iter().find(has_id).unwrap();
        let expected = pose.model_from_nodes(&model)[joint.node] * joint.joint_from_mesh;
        assert!(found.abs_diff_eq(expected, 2.0 * TOLERANCE));
    }
    engine.world_mut().despawn(entity).unwrap();
    engine.run(STEP);
    assert!(engine.frame().instances().is_empty() && engine.palette(entity).is_err());
}

#[test]
fn a_program_sends_a_character_somewhere_in_its_gait() {
    let mut engine = load_actor("gaits.go = { wink = 0, sway = 1 }", "");
    let actor = engine.character("actor").unwrap();
    let entity = engine.spawn(actor, Transform::at(Vec3::ZERO)).unwrap();
    let gait = engine.names(actor).gait("go").unwrap();
    engine.world_mut().insert(entity, (gait, Mover::towards(vec2(-3.0, 0.0), 1.0))).unwrap();
    for (clip, x) in [("sway", -1.93), ("wink", -3.0)] {
        engine.run(2.0);
        assert!(engine.read::<Blend>(entity).iter().eq([(engine.names(actor).clip(clip).unwrap(), 1.0)]));
        assert!(
            (engine.ground_positions()[0].x - x).abs() < 0.03
                && engine.read::<Transform>(entity).heading() == -90.0
        );
    }
}

#[test]
fn what_belongs_to_another_engine_or_kind_is_an_error() {
    let large = folder_for_every_key().load(EVERY_KEY);
    let foreign = large.character("extra").unwrap();
    let names = large.names(large.character("actor").unwrap());
    let folder = Folder::new();
    folder.write("flat.obj", "v 0 0 0\nv 1 0 0\nv 0 1 0\nf 1 2 3\n");
    let mut engine = folder.load("characters.flat.model = 'flat.obj'\n[[crowds]]\ncount = 1");
    let entity = engine.everyone()[0];
    let stranger = engine.world_mut().spawn(("no character",));
    let bow = Playback::new(names.clip("bow").unwrap());
    let toe = names.joint("toe.r").unwrap();
    let leap = names.state("leap").unwrap();

    assert!(
        engine.spawn(foreign, Transform::at(Vec3::ZERO)).is_err()
            && engine.names(foreign).clip("bow").is_err()
    );
    for entity in [entity, stranger, Entity::DANGLING] {
        assert!(engine.play(entity, bow, 0.1).is_err() && engine.enter(entity, leap, 0.1).is_err());
        assert!(engine.socket(entity, toe).is_err() && engine.state(entity).is_none());
    }
    assert_contains(&names.clip("Bow").unwrap_err().to_string(), &["did you mean `bow`"]);
    assert!(Blend::new([(bow.clip(), 1.0); 8]).is_some() && Blend::new([(bow.clip(), 1.0); 9]).is_none());
    assert!([-1.0, f32::NAN, 3601.0].into_iter().all(|seconds| engine.step(seconds).is_err()));
}

#[test]
fn a_count_is_shared_among_the_crowds_in_proportion() {
    let crowds = [("dance", 30), ("sway", 0), ("bow", 10)];
    let tables = crowds.map(|(clip, count)| format!("[[crowds]]\ncount = {count}\nplay = '{clip}'\n"));
    let scene = format!("{ACTOR}{}", tables.concat());
    for (total, expected) in [(0, [0, 0, 0]), (1, [1, 0, 0]), (1003, [753, 0, 250])] {
        let engine = Folder::new().load_with(&scene, &exact().count(total));
        let counts = crowds.map(|(clip, _)| {
            let clip = actor_names(&engine).clip(clip).unwrap();
            engine.world().query::<&Playback>().iter().filter(|playback| playback.clip() == clip).count()
        });
        assert_eq!(counts, expected);
    }
}

/// A program may move an engine, or its error, to another thread.
const _: fn(Engine, Error) -> Box<dyn Send + Sync> = |engine, error| Box::new((engine, error));

#[test]
fn a_camera_holds_still_between_equal_waypoints_and_passes_none() {
    let path = "[{ time = 2, position = [0, 1, 6] }, { time = 2.25, position = [0, 12, 6] }, { time = 5, position = [0, 13, 6] }]";
    let mut engine =
        load_actor("", &format!("[camera]\nposition = [0, 1, 6]\nlook_at = [0, 1, 0]\npath = {path}"));
    let mut heights = Vec::new();
    for _ in 0..192 {
        engine.run(STEP);
        heights.push(engine.camera().position.y);
    }
    assert!(heights[..64].iter().all(|height| (height - 1.0).abs() < 1e-5));
    assert!(heights.windows(2).all(|pair| pair[1] > pair[0] - 1e-5) && heights[191] == 13.0);
}
