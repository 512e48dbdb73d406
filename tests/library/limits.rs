//! The limits in the manual. An input at a limit loads and plays in full. Past the limit, the error gives
//! both numbers.

use super::*;
use crate::model::{Clip, Influences, Joint, Mesh, Node, Primitive, Skin};

/// A row of `docs/limits.md`: what is counted, and how many are allowed.
#[derive(Clone, Copy)]
struct Limit {
    what: &'static str,
    max: u64,
}

impl Limit {
    /// The error text for an input that is one past the limit.
    fn exceeded(self) -> String {
        format!("{} {}; the limit is {}", self.max + 1, self.what, self.max)
    }
}

const JOINTS: Limit = Limit { what: "joints in a character", max: 16_384 };
const MORPH_TARGETS: Limit = Limit { what: "morph targets in a mesh", max: 1_024 };
const SLOTS: Limit = Limit { what: "slots in a wardrobe", max: 16 };
const SLOT_OPTIONS: Limit = Limit { what: "options in a slot", max: 255 };
const TINTS: Limit = Limit { what: "tints of a character", max: 8 };
const TINT_COLORS: Limit = Limit { what: "colours in a tint", max: 16 };
const LAYERS: Limit = Limit { what: "layers of a character", max: 4 };
const LIMBS: Limit = Limit { what: "IK limbs of a character", max: 4 };
const PARAMETERS: Limit = Limit { what: "parameters of a character", max: 4 };
const BLENDED_CLIPS: Limit = Limit { what: "clips in a blend", max: 8 };
const FILE_BYTES: Limit = Limit { what: "bytes in a file", max: 1 << 30 };
const VERTICES: Limit = Limit { what: "vertices in a model", max: 5_000_000 };
const CHARACTERS: Limit = Limit { what: "characters in a scene", max: 10_000_000 };

/// Chains of 16 joints that all sway. Each joint has a triangle, which `influences` joints move.
fn joint_chains(joints: usize, influences: usize) -> Model {
    let mut model = Model::default();
    let mut primitive = Primitive::default();
    let mut tracks = Vec::new();
    for joint in 0..joints {
        let parent = (joint > 0).then(|| if joint % 16 == 0 { 0 } else { joint - 1 });
        let translation =
            if joint % 16 != 0 { Vec3::Y * 0.1 } else { Vec3::X * joint as f32 / joints as f32 };
        let rest = crate::model::Transform { translation, ..Default::default() };
        model.nodes.push(Node { name: format!("j{joint}"), parent, rest, ..Default::default() });
        let rotation = Quat::from_rotation_x(0.1 * (joint as f32).sin());
        tracks.push(fixtures::rotations(joint, &[0.0, 1.0], &[Quat::IDENTITY, rotation]));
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
    let folder = Folder::new();
    folder.save("actor.glb", model);
    let mut engine = folder.load(&format!("{ACTOR}[[crowds]]\ncount = 2\nstart = 'in-step'"));
    engine.step(0.75).unwrap();
    engine.drawn(engine.everyone()[1]).assert_pose(model, &sample(model, "sway", 0.75));
}

#[test]
fn as_many_joints_as_the_limit_all_move_and_one_more_is_refused() {
    let max = JOINTS.max as usize;
    let folder = Folder::new();
    assert_plays(&joint_chains(4096, 8));
    let mut model = joint_chains(max, 1);
    assert_plays(&model);
    fixtures::add_prop(&mut model, "one more", None, Default::default(), fixtures::triangle());
    folder.save("actor.glb", &model);
    assert_contains(&folder.load_error(ACTOR), &["line 2", &JOINTS.exceeded()]);
}

#[test]
fn all_morphs_of_a_mesh_can_be_active_at_once() {
    for count in [256, MORPH_TARGETS.max as usize] {
        let mut model = joint_chains(32, 1);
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
    let folder = Folder::new();
    let model = joint_chains(16, 8);
    // A `Model` holds only eight influences, so the ninth is patched into the glTF as a third set.
    let glb = crate::model::glb(&model).unwrap();
    let length = u32::from_le_bytes(glb[12..16].try_into().unwrap()) as usize;
    let mut json: serde_json::Value = serde_json::from_slice(&glb[20..20 + length]).unwrap();
    let extra = (0..48u8).flat_map(|vertex| [[(vertex / 3 + 8) % 16, 0, 0, 0], [1, 0, 0, 0]]).flatten();
    folder.write("ninth.bin", extra.collect::<Vec<u8>>());
    folder.write("nine.bin", &glb[28 + length..]);
    json["buffers"][0]["uri"] = "nine.bin".into();
    let mut push = |list: &str, item| {
        json[list].as_array_mut().unwrap().push(item);
        json[list].as_array().unwrap().len() - 1
    };
    let buffer = push("buffers", serde_json::json!({ "uri": "ninth.bin", "byteLength": 384 }));
    let view =
        push("bufferViews", serde_json::json!({ "buffer": buffer, "byteLength": 384, "byteStride": 8 }));
    let accessors = [false, true].map(|is_weight| {
        let offset = 4 * u8::from(is_weight);
let kind = 5121;
        push("accessors", serde_json::json!({ "bufferView": view, "byteOffset": offset, "componentType": kind, "normalized": is_weight, "count": 48, "type": "VEC4" }))
    });
    let attributes = &mut json["meshes"][0]["primitives"][0]["attributes"];
    attributes["JOINTS_2"] = accessors[0].into();
    attributes["WEIGHTS_2"] = accessors[1].into();
    folder.write("nine.gltf", json.to_string());

    let mut engine =
        folder.load("characters.a.model = 'nine.gltf'\n[[crowds]]\ncount = 1\nstart = 'in-step'");
    assert_contains(&engine.warnings().concat(), &["nine.gltf", "strongest"]);
    engine.step(0.75).unwrap();
    engine.drawn(engine.everyone()[0]).assert_pose(&model, &sample(&model, "sway", 0.75));
}

#[test]
fn a_scene_may_reach_each_of_its_limits_and_not_pass_it() {
    let folder = Folder::new();
    let mut model = actor();
    for index in 0..9 {
        model.clips.push(Clip { name: format!("n{index}"), ..model.clips[index % 3].clone() });
    }
    folder.save("actor.glb", &model);
    let slots: String = (0..9).map(|index| format!("slots.n{index} = 'actor.glb'\n")).collect();
    // The limit, what comes before the items, an item with `@` for its number, and what follows them.
    let cases: [(Limit, &str, &str, &str); 8] = [
        (SLOTS, "", "slots.n@ = ['actor.glb', 'none']\n", ""),
        (SLOT_OPTIONS, "slots.a = [", "'actor.glb',", "]"),
        (TINTS, &slots, "tints.n@ = ['#102030', '#405060']\n", ""),
        (TINT_COLORS, "tints.body = [", "'#102030',", "]"),
        (LAYERS, "", "layers.n@.clip = 'bow'\n", ""),
        (LIMBS, "", "ik.n@.joints = ['leg.l', 'shin.l', 'foot.l']\n", ""),
        (PARAMETERS, "", "parameters.n@ = 1\n", ""),
        (BLENDED_CLIPS, "[[crowds]]\ncount = 1\n", "play.n@ = 1\n", ""),
    ];
    for (limit, before, item, after) in cases {
        let items =
            |count| (0..count).map(|index: u64| item.replace('@', &index.to_string())).collect::<String>();
        let scene = |count| format!("{ACTOR}{before}{}{after}\n[[crowds]]\ncount = 9", items(count));
        let mut engine = folder.load(&scene(limit.max));
        engine.run(STEP);
        assert_eq!(engine.frame().instances().len(), engine.everyone().len());
        let refusal = folder.load_error(&scene(limit.max + 1));
        assert_contains(&refusal, &["scene.toml, line ", &limit.exceeded()]);
    }
}

#[test]
fn a_file_as_long_as_the_limit_plays_and_one_byte_more_is_refused() {
    let folder = Folder::new();
    let max = FILE_BYTES.max;
    // A last chunk of an unknown type pads the file. The file is sparse, so it takes no room on disk.
    let mut glb = crate::model::glb(&actor()).unwrap();
    let filling = max as u32 - glb.len() as u32 - 8;
    glb[8..12].copy_from_slice(&(max as u32).to_le_bytes());
    glb.extend([filling.to_le_bytes(), *b"FILL"].as_flattened());
    let file = std::fs::File::options().write(true).open(folder.write("actor.glb", glb)).unwrap();

    file.set_len(max).unwrap();
    let mut engine = folder.load(&format!("{ACTOR}{}", crowds_of_one(["play = 'sway'\nstart = 'in-step'"])));
    engine.run(0.75);
    engine.drawn(engine.everyone()[0]).assert_pose(&actor(), &sample(&actor(), "sway", 0.75));
    file.set_len(max + 1).unwrap();
    assert_contains(&folder.load_error(ACTOR), &["actor.glb", &FILE_BYTES.exceeded()]);
}

#[test]
#[ignore = "needs gigabytes of memory"]
fn as_many_vertices_as_the_limit_all_move() {
    let mut model = joint_chains(16, 2);
    let max = VERTICES.max as usize;
    let primitive = &mut model.meshes[0].primitives[0];
    let place = |vertex: usize| Vec3::AXES[vertex % 3] * 0.05 + Vec3::Z * (vertex as f32 / max as f32);
    primitive.positions = (0..max).map(place).collect();
    primitive.normals = vec![Vec3::ONE.normalize(); max];
    primitive.influences = primitive.influences.iter().copied().cycle().take(max).collect();
    primitive.indices = (0..max.next_multiple_of(3)).map(|corner| (corner % max) as u32).collect();
    assert_plays(&model);
}

#[test]
#[ignore = "needs gigabytes of memory"]
fn as_many_characters_as_the_limit_all_play() {
    let max = CHARACTERS.max as usize;
    let scene = format!("{ACTOR}[[crowds]]\ncount = {max}\nplay = 'sway'\nstart = 'in-step'");
    let mut engine = Folder::new().load_with(&scene, &Options::default());
    engine.step(0.5).unwrap();
    assert_eq!((engine.world().len() as usize, engine.frame().instances().len()), (max, max));
    let mut clocks = engine.world().query::<&Playback>();
    assert!(clocks.iter().all(|playback| playback.progress() == 0.25));
}

#[test]
fn a_model_too_large_to_compute_with_is_refused() {
    let folder = Folder::new();
    let save = |x: f32| folder.write("vast.obj", format!("v {x} 0 0\nv 0 1 0\nv 0 0 1\nf 1 2 3\n"));
    assert!(Engine::load(save(1e12), &Options::default()).unwrap().step(STEP).is_ok());
    for x in [-2e12, 3e38] {
        let refusal = Engine::load(save(x), &Options::default()).unwrap_err().to_string();
        assert_contains(&refusal, &["vast.obj", "the limit is 1000000000000"]);
    }
}

#[test]
fn too_many_characters_bytes_or_levels_of_nesting_are_refused() {
    let folder = Folder::new();
    let too_many = "10000001 characters in a scene; the limit is 10000000";
    let crowds = |last: u32| format!("{ACTOR}[[crowds]]\ncount = 9999999\n[[crowds]]\ncount = {last}");
    assert_eq!(folder.load_with(&crowds(1), &exact().count(3)).everyone().len(), 3);
    assert_contains(&folder.load_error(&crowds(2)), &["line 6", too_many]);
    let refusal = Engine::from_toml(&crowds(1), folder.path(), &exact().count(10_000_001)).unwrap_err();
    assert_contains(&refusal.to_string(), &[too_many]);
    assert_contains(
        &folder.load_error(&"#".repeat((16 << 20) + 1)),
        &["scene.toml", "the limit is 16777216"],
    );
    for deep in [format!("seed = {}", "[".repeat(100_000)), format!("{}a = 1", "a.".repeat(100_000))] {
        assert_contains(&folder.load_error(&deep), &["scene.toml"]);
    }
}
