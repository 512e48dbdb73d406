//! Shapes and clips that come from other files.

use super::*;
use crate::model::Clip;

const TRIANGLE: &str = "v 0 0 0\nv 1 0 0\nv 0 1 0\nf 1 2 3\n";

fn without_mesh(mut model: Model) -> Model {
    model.nodes.pop();
    Model { nodes: model.nodes, clips: model.clips, ..Default::default() }
}

#[test]
fn a_shape_is_a_whole_mesh_in_the_order_of_its_base() {
    let folder = Folder::new();
    folder.write("base.obj", TRIANGLE);
    folder.write("tall.obj", TRIANGLE.replace("v 0 1 0", "v 0 3 1"));
    let crowds = crowds_of_one(["morphs.tall = 0.5", "morphs.tall = -1"]);
    let mut engine =
        folder.load(&format!("[characters.a]\nmodel = 'base.obj'\nshapes.tall = 'tall.obj'\n{crowds}"));
    engine.run(STEP);
    for (entity, tip) in engine.simd_group().into_iter().zip([vec3(0.0, 2.0, 0.5), vec3(0.0, -1.0, -1.0)]) {
        assert_close(&engine.drawn(entity).vertices(), &[Vec3::ZERO, Vec3::X, tip]);
    }
}

#[test]
fn a_shape_with_another_vertex_count_names_both_files_and_both_counts() {
    let folder = Folder::new();
    folder.write("base.obj", TRIANGLE);
    folder.write("quad.obj", format!("{TRIANGLE}v 1 1 0\nf 2 4 3\n"));
    let message = folder.load_error("[characters.a]\nmodel = 'base.obj'\nshapes.tall = 'quad.obj'");
    assert_contains(
        message.lines().next().unwrap(),
        &["scene.toml, line 3", "base.obj", "quad.obj", " 3", " 4"],
    );
}

#[test]
fn clips_come_from_files_and_globs_in_other_units() {
    let folder = Folder::new();
    let body = BIPED.dancing();
    folder.save("body.glb", &BIPED.build());
    folder.save(
        "takes [new]/Jig.GLB",
        &without_mesh(Biped { size: 100.0, prefix: "mixamorig1:", ..BIPED }.dancing()),
    );
    folder.save(
        "takes [new]/reel.glb",
        &without_mesh(Biped { size: 1.0 / 0.0254, axes: 0.8, ..BIPED }.dancing()),
    );
    folder.write("takes [new]/notes.txt", "no model");
    let clips = "clips = ['takes*/*', { file = 'takes [new]/reel.glb', name = 'again', take = 'dance' }]";
    let crowds =
        crowds_of_one(["Jig", "reel", "again"].map(|clip| format!("play = '{clip}'\nstart = 'in-step'")));
    let mut engine = folder.load(&format!("[characters.a]\nmodel = 'body.glb'\n{clips}\n{crowds}"));
    for step in 1..8 {
        engine.run(0.125);
        for entity in engine.simd_group() {
            engine.drawn(entity).assert_pose(&body, &sample(&body, "dance", step as f32 * 0.125));
        }
    }
    assert_contains(
        &folder.load_error(&format!("{ACTOR}clips = 'gone/*.fbx'")),
        &["line 3", "no model file matches"],
    );
    assert_contains(
        &folder.load_error(&format!("{ACTOR}clips = {{ file = 'takes*/*', name = 'x' }}")),
        &["the 2 files"],
    );
}

#[test]
fn a_retargeted_clip_keeps_rotations_and_bone_lengths_and_scales_the_hips_travel() {
    let folder = Folder::new();
    let mut file = BIPED.build();
    let arm = bone(&file, "arm.l");
    file.nodes[arm].name = "LeftArm".into();
    let tracks = vec![
        fixtures::rotations(arm, &[0.0, 1.0], &[Quat::IDENTITY, Quat::from_rotation_z(1.2)]),
        fixtures::translations(bone(&file, "hips"), &[0.0, 1.0], &[Vec3::Y, vec3(0.0, 0.8, 3.0)]),
    ];
    file.clips.push(Clip { duration: 1.0, tracks, ..Default::default() });
    folder.save("raise.glb", &file);
    // Half as tall, with long arms, other bone axes, and at rest in an A pose.
    let ape = Biped { size: 0.5, arm: 0.5, arm_drop: 0.8, axes: 1.1, ..BIPED }.build();
    folder.save("ape.glb", &ape);
    let clips = "clips = { file = 'raise.glb', retarget = true, bones.LeftArm = 'arm.l' }";
    let mut engine = folder.load(&format!(
        "[characters.ape]\nmodel = 'ape.glb'\n{clips}\n{}",
        crowds_of_one(["start = 'in-step'"])
    ));
    for seconds in [0.25f32, 0.5, 0.75] {
        engine.run(0.25);
        let drawn = engine.drawn(engine.everyone()[0]);
        let hips = vec3(0.0, 0.5 - 0.1 * seconds, 1.5 * seconds);
        let hand = hips + vec3(0.1, 0.2, 0.0) + Vec2::from_angle(1.2 * seconds).extend(0.0) * 0.5;
        let joints = ["hips", "hand.l"].map(|name| drawn.world_from_joint_of(&ape, name).translation.into());
        assert_close(&joints, &[hips, hand]);
    }
}

#[test]
fn a_clip_from_a_file_replaces_its_namesake_in_the_model_but_not_in_another_file() {
    let folder = Folder::new();
    let mut short = BIPED.dancing();
    short.clips[0].duration = 2.0;
    folder.save("body.glb", &short);
    folder.save("one/dance.glb", &BIPED.dancing());
    folder.save("two/dance.glb", &BIPED.dancing());
    let crowd = crowds_of_one(["play = 'dance'\nstart = 'in-step'"]);
    let mut engine =
        folder.load(&format!("[characters.a]\nmodel = 'body.glb'\nclips = 'one/dance.glb'\n{crowd}"));
    engine.run(0.25);
    assert_eq!(engine.read::<Playback>(engine.everyone()[0]).progress(), 0.25, "the file's clip lasts 1 s");
    // A second clip of the same name would go by its index.
    assert!(engine.names(engine.character("a").unwrap()).clip("1").is_err());
    assert_contains(&engine.warnings().concat(), &["`dance`", "replaces"]);
    let message = folder.load_error("[characters.a]\nmodel = 'body.glb'\nclips = '*/dance.glb'");
    assert_contains(&message, &["line 3", "two", "`dance`", "`name`"]);
}

#[test]
fn an_authored_level_is_drawn_however_little_it_saves_or_else_reported() {
    let folder = Folder::new();
    let fan = |triangles: usize| {
        let corners = (0..=triangles).map(|index| Vec2::from_angle(index as f32 / triangles as f32));
        let vertices: String = corners.map(|corner| format!("v {} {} 0\n", corner.x, corner.y)).collect();
        let faces: String = (2..triangles + 2).map(|index| format!("f 1 {index} {}\n", index + 1)).collect();
        format!("v 0 0 0\n{vertices}{faces}")
    };
    folder.write("full.obj", fan(20));
    folder.write("less.obj", fan(19));
    let with_error = |error: f32| {
        let lods = format!("lods = [{{ part = 'less.obj', error = {error} }}]");
        let slot = format!("slots.fan = {{ part = 'full.obj', socket = 'full', {lods} }}");
        folder.load_with(&format!("[characters.a]\nmodel = 'full.obj'\n{slot}"), &Options::default())
    };
    let engine = with_error(0.001);
    assert_eq!(engine.warnings(), [""; 0]);
    let lod = engine.assets()[0].lods().nth(1).unwrap();
    assert_eq!(lod.meshes[0][0].indices.len(), 19 * 3);
    assert!(lod.error < 0.003);
    assert_contains(&with_error(0.5).warnings().concat(), &["0.5 m", "never drawn"]);
}

#[test]
fn a_clip_that_travels_far_and_a_crowd_that_moves_far_away_are_reported() {
    let folder = Folder::new();
    let mut model = BIPED.build();
    let tracks =
        vec![fixtures::translations(bone(&model, "hips"), &[0.0, 1.0], &[Vec3::Y, vec3(0.0, 1.0, 20.0)])];
    model.clips.push(Clip { name: "dash".into(), duration: 1.0, tracks });
    folder.save("body.glb", &model);
    let warnings =
        |keys: &str| folder.load(&format!("[characters.a]\nmodel = 'body.glb'\n{keys}")).warnings().concat();
    assert_contains(&warnings(""), &["times its size", "root_motion"]);
    let far = "root_motion.dash = 'remove'\n[[crowds]]\ncount = 1\nlayout.center = [33000, 0]";
    assert_eq!(warnings(far), "");
    assert_contains(&warnings(&format!("{far}\nmove.kind = 'wander'")), &["crowd 0", "from the origin"]);
}
