//! Limits, through a whole load and pose: at each one nothing is cut, and past it the refusal gives both numbers.

use super::*;
use crate::limits::{self, Limit};
use crate::model::{Clip, Influences, Joint, Mesh, Node, Primitive, Skin};

/// Chains of 16 joints that all sway, each with a triangle that `influences` of them move.
fn thicket(joints: usize, influences: usize) -> Model {
    let (mut model, mut primitive, mut tracks) = (Model::default(), Primitive::default(), Vec::new());
    for joint in 0..joints {
        let parent = (joint > 0).then(|| if joint % 16 == 0 { 0 } else { joint - 1 });
        let translation =
            if joint % 16 != 0 { Vec3::Y * 0.1 } else { Vec3::X * joint as f32 / joints as f32 };
        let rest = crate::model::Transform { translation, ..Default::default() };
        model.nodes.push(Node { name: format!("j{joint}"), parent, rest, ..Default::default() });
        let turn = Quat::from_rotation_x(0.1 * (joint as f32).sin());
        tracks.push(fixtures::rotations(joint, &[0.0, 1.0], &[Quat::IDENTITY, turn]));
        for corner in Vec3::AXES {
            primitive.indices.push(primitive.positions.len() as u32);
            primitive.positions.push(corner * 0.05);
            let pairs = (0..influences).map(|next| (((joint + next) % joints) as u16, 9.0 - next as f32));
            primitive.influences.extend(Influences::from_pairs(pairs));
        }
    }
    let joints = (0..joints).map(|node| Joint { node, joint_from_mesh: Affine3A::IDENTITY }).collect();
    model.skins.push(Skin { joints, ..Default::default() });
    model.nodes.push(Node { mesh: Some(0), skin: Some(0), ..Default::default() });
    model.meshes.push(Mesh { primitives: vec![primitive], ..Default::default() });
    model.clips.push(Clip { name: "sway".into(), duration: 1.0, tracks });
    model
}

#[track_caller]
fn assert_plays(model: &Model) {
    let studio = Studio::new();
    studio.save("actor.glb", model);
    let mut engine = studio.load(&format!("{ACTOR}[[crowds]]\ncount = 2\nstart = 'in-step'"));
    engine.step(0.75).unwrap();
    engine.shown(engine.everyone()[1]).assert_is(model, &sample(model, "sway", 0.75));
}

#[test]
fn as_many_joints_as_the_limit_all_move_and_one_more_is_refused() {
    let (most, studio) = (limits::JOINTS.max as usize, Studio::new());
    assert_plays(&thicket(4096, 8));
    let mut model = thicket(most, 1);
    assert_plays(&model);
    fixtures::add_prop(&mut model, "one more", None, Default::default(), fixtures::triangle());
    studio.save("actor.glb", &model);
    assert_says(
        &studio.refusal(ACTOR),
        &["line 2", &limits::JOINTS.check(most + 1).unwrap_err().to_string()],
    );
}

#[test]
fn all_morphs_of_a_mesh_can_be_active_at_once() {
    for count in [256, limits::MORPH_TARGETS.max as usize] {
        let mut model = thicket(32, 1);
        (0..count).for_each(|target| {
            fixtures::add_target(&mut model, 32, &format!("m{target}"), target as u32 % 96, 0.0)
        });
        let weights: Vec<f32> = (0..2 * count).map(|index| 0.05 + 0.1 * (index as f32).sin().abs()).collect();
        model.clips[0].tracks.push(fixtures::weights(32, &[0.0, 1.0], &weights));
        assert_plays(&model);
    }
}

#[test]
fn a_ninth_influence_is_dropped_with_a_warning() {
    let (studio, model) = (Studio::new(), thicket(16, 8));
    // The weakest becomes a third set, which glTF allows and a `Model` cannot hold.
    let glb = crate::export::glb(&model).unwrap();
    let length = u32::from_le_bytes(glb[12..16].try_into().unwrap()) as usize;
    let mut json: serde_json::Value = serde_json::from_slice(&glb[20..20 + length]).unwrap();
    let extra = (0..48u8).flat_map(|vertex| [[(vertex / 3 + 8) % 16, 0, 0, 0], [1, 0, 0, 0]]).flatten();
    studio.write("ninth.bin", extra.collect::<Vec<u8>>());
    studio.write("nine.bin", &glb[28 + length..]);
    json["buffers"][0]["uri"] = "nine.bin".into();
    let mut push = |list: &str, item| {
        json[list].as_array_mut().unwrap().push(item);
        json[list].as_array().unwrap().len() - 1
    };
    let buffer = push("buffers", serde_json::json!({ "uri": "ninth.bin", "byteLength": 384 }));
    let view =
        push("bufferViews", serde_json::json!({ "buffer": buffer, "byteLength": 384, "byteStride": 8 }));
    let accessors = [false, true].map(|is_weight| {
        let (offset, kind) = (4 * u8::from(is_weight), 5121);
        push("accessors", serde_json::json!({ "bufferView": view, "byteOffset": offset, "componentType": kind, "normalized": is_weight, "count": 48, "type": "VEC4" }))
    });
    let attributes = &mut json["meshes"][0]["primitives"][0]["attributes"];
    (attributes["JOINTS_2"], attributes["WEIGHTS_2"]) = (accessors[0].into(), accessors[1].into());
    studio.write("nine.gltf", json.to_string());

    let mut engine =
        studio.load("characters.a.model = 'nine.gltf'\n[[crowds]]\ncount = 1\nstart = 'in-step'");
    assert_says(&engine.warnings().concat(), &["nine.gltf", "strongest"]);
    engine.step(0.75).unwrap();
    engine.shown(engine.everyone()[0]).assert_is(&model, &sample(&model, "sway", 0.75));
}

#[test]
fn a_scene_may_reach_each_of_its_limits_and_not_pass_it() {
    let (studio, mut model) = (Studio::new(), actor());
    for index in 0..9 {
        model.clips.push(Clip { name: format!("n{index}"), ..model.clips[index % 3].clone() });
    }
    studio.save("actor.glb", &model);
    let slots: String = (0..9).map(|index| format!("slots.n{index} = 'actor.glb'\n")).collect();
    // The limit, what comes before the items, an item with `@` for its number, and what follows them.
    let cases: [(Limit, &str, &str, &str); 8] = [
        (limits::SLOTS, "", "slots.n@ = ['actor.glb', 'none']\n", ""),
        (limits::SLOT_OPTIONS, "slots.a = [", "'actor.glb',", "]"),
        (limits::TINTS, &slots, "tints.n@ = ['#102030', '#405060']\n", ""),
        (limits::TINT_COLORS, "tints.body = [", "'#102030',", "]"),
        (limits::LAYERS, "", "layers.n@.clip = 'bow'\n", ""),
        (limits::LIMBS, "", "ik.n@.joints = ['leg.l', 'shin.l', 'foot.l']\n", ""),
        (limits::PARAMETERS, "", "parameters.n@ = 1\n", ""),
        (limits::BLENDED_CLIPS, "[[crowds]]\ncount = 1\n", "play.n@ = 1\n", ""),
    ];
    for (limit, before, item, after) in cases {
        let items =
            |count| (0..count).map(|index: u64| item.replace('@', &index.to_string())).collect::<String>();
        let scene = |count| format!("{ACTOR}{before}{}{after}\n[[crowds]]\ncount = 9", items(count));
        let mut engine = studio.load(&scene(limit.max));
        engine.run(STEP);
        assert_eq!(engine.frame.instances.len(), engine.everyone().len());
        let refusal = studio.refusal(&scene(limit.max + 1));
        assert_says(&refusal, &["scene.toml, line ", &limit.check(limit.max + 1).unwrap_err().to_string()]);
    }
}

#[test]
fn a_file_as_long_as_the_limit_plays_and_one_byte_more_is_refused() {
    let (studio, most) = (Studio::new(), limits::FILE_BYTES.max);
    // A last chunk of an unknown type fills it, and takes no room on disk.
    let mut glb = crate::export::glb(&actor()).unwrap();
    let filling = most as u32 - glb.len() as u32 - 8;
    glb[8..12].copy_from_slice(&(most as u32).to_le_bytes());
    glb.extend([filling.to_le_bytes(), *b"FILL"].as_flattened());
    let file = std::fs::File::options().write(true).open(studio.write("actor.glb", glb)).unwrap();

    file.set_len(most).unwrap();
    let mut engine = studio.load(&format!("{ACTOR}{}", soloists(["play = 'sway'\nstart = 'in-step'"])));
    engine.run(0.75);
    engine.shown(engine.everyone()[0]).assert_is(&actor(), &sample(&actor(), "sway", 0.75));
    file.set_len(most + 1).unwrap();
    assert_says(
        &studio.refusal(ACTOR),
        &["actor.glb", &limits::FILE_BYTES.check(most + 1).unwrap_err().to_string()],
    );
}

#[test]
#[ignore = "needs gigabytes of memory"]
fn as_many_vertices_as_the_limit_all_move() {
    let (mut model, most) = (thicket(16, 2), limits::VERTICES.max as usize);
    let primitive = &mut model.meshes[0].primitives[0];
    let place = |vertex: usize| Vec3::AXES[vertex % 3] * 0.05 + Vec3::Z * (vertex as f32 / most as f32);
    primitive.positions = (0..most).map(place).collect();
    primitive.normals = vec![Vec3::ONE.normalize(); most];
    primitive.influences = primitive.influences.iter().copied().cycle().take(most).collect();
    primitive.indices = (0..most.next_multiple_of(3)).map(|corner| (corner % most) as u32).collect();
    assert_plays(&model);
}

#[test]
#[ignore = "needs gigabytes of memory"]
fn as_many_characters_as_the_limit_all_play() {
    let most = limits::CHARACTERS.max as usize;
    let scene = format!("{ACTOR}[[crowds]]\ncount = {most}\nplay = 'sway'\nstart = 'in-step'");
    let mut engine = Studio::new().load_with(&scene, &Options::default());
    engine.step(0.5).unwrap();
    assert_eq!((engine.counts.simulated, engine.frame.instances.len()), (most, most));
    let mut clocks = engine.world().query::<&Playback>();
    assert!(clocks.iter().all(|playback| playback.progress() == 0.25));
}

#[test]
fn a_model_too_large_to_compute_with_is_refused() {
    let studio = Studio::new();
    let save = |x: f32| studio.write("vast.obj", format!("v {x} 0 0\nv 0 1 0\nv 0 0 1\nf 1 2 3\n"));
    assert!(Engine::load(save(1e12), &Options::default()).unwrap().step(STEP).is_ok());
    for x in [-2e12, 3e38] {
        let refusal = Engine::load(save(x), &Options::default()).unwrap_err().to_string();
        assert_says(&refusal, &["vast.obj", "the limit is 1000000000000"]);
    }
}

#[test]
fn too_many_characters_bytes_or_levels_of_nesting_are_refused() {
    let (studio, too_many) = (Studio::new(), "10000001 characters in a scene; the limit is 10000000");
    let crowds = |last: u32| format!("{ACTOR}[[crowds]]\ncount = 9999999\n[[crowds]]\ncount = {last}");
    assert_eq!(studio.load_with(&crowds(1), &exact().count(3)).everyone().len(), 3);
    assert_says(&studio.refusal(&crowds(2)), &["line 6", too_many]);
    let refusal = Engine::from_toml(&crowds(1), studio.folder(), &exact().count(10_000_001)).unwrap_err();
    assert_says(&refusal.to_string(), &[too_many]);
    assert_says(&studio.refusal(&"#".repeat((16 << 20) + 1)), &["scene.toml", "the limit is 16777216"]);
    for deep in [format!("seed = {}", "[".repeat(100_000)), format!("{}a = 1", "a.".repeat(100_000))] {
        assert_says(&studio.refusal(&deep), &["scene.toml"]);
    }
}
