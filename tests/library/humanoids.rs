//! Avatars as they come: facing any way, without clips, and with the motion of other rigs.

use super::*;
use crate::model::{Clip, Map, Material};

/// [`BIPED`], which faces `degrees` from +Z in its file.
fn facing(degrees: f32) -> Model {
    let mut model = BIPED.build();
    model.nodes[0].rest.rotation = Quat::from_rotation_y(degrees.to_radians());
    model
}

fn joint(engine: &Engine, entity: Entity, name: &str) -> Vec3 {
    let names = engine.names(engine.character("avatar").unwrap());
    engine.socket(entity, names.joint(name).unwrap()).unwrap().translation.into()
}

#[test]
fn a_humanoid_faces_forward_however_its_file_lies_and_a_scene_s_own_turn_is_not_made_twice() {
    let folder = Folder::new();
    for (in_file, character, crowd, expected) in [
        (180.0, "", "", Vec3::Z),
        (90.0, "", "", Vec3::Z),
        (180.0, "", "facing = 180", Vec3::Z),
        (90.0, "", "facing = -90", Vec3::Z),
        (180.0, "", "facing = 90", Vec3::X),
        (180.0, "forward = '-z'", "facing = 180", Vec3::NEG_Z),
        (180.0, "forward = '+z'", "", Vec3::NEG_Z),
        (180.0, "humanoid = false", "", Vec3::NEG_Z),
    ] {
        folder.save("avatar.glb", &facing(in_file));
        let engine = folder.load(&format!(
            "[characters.avatar]\nmodel = 'avatar.glb'\n{character}\n{}",
            crowds_of_one([crowd])
        ));
        let [toe, foot] = ["toe.l", "foot.l"].map(|name| joint(&engine, engine.everyone()[0], name));
        assert!(
            (toe - foot).with_y(0.0).distance(expected * 0.15) < 1e-4,
            "{in_file} {character} {crowd}: {}",
            toe - foot
        );
    }
}

#[test]
fn a_bare_humanoid_walks_on_the_ground_with_the_cast_s_clips() {
    let folder = Folder::new();
    let mut engine = Engine::load(folder.save("avatar.glb", &facing(180.0)), &exact().count(1)).unwrap();
    let entity = engine.everyone()[0];
    let walk = engine.names(engine.character("avatar").unwrap()).clip("Walk").unwrap();
    assert_eq!((engine.read::<Playback>(entity).clip(), engine.warnings()), (walk, &[][..]));
    let mut strides = Vec::new();
    for _ in 0..32 {
        engine.run(STEP);
        let lowest = engine.drawn(entity).vertices().iter().map(|vertex| vertex.y).fold(f32::MAX, f32::min);
        assert!(lowest.abs() < 0.05, "{lowest}");
        strides.push(joint(&engine, entity, "foot.l").z - joint(&engine, entity, "foot.r").z);
    }
    assert!(strides.iter().any(|&stride| stride > 0.4) && strides.iter().any(|&stride| stride < -0.4));
}

#[test]
fn borrowed_clips_make_a_gait_and_give_way_to_the_model_s_own() {
    let folder = Folder::new();
    let mut avatar = BIPED.dancing();
    avatar.clips[0].name = "Wave".into();
    folder.save("avatar.glb", &avatar);
    let character =
        "[characters.avatar]\nmodel = 'avatar.glb'\nclips = 'built-in'\ngaits.go = ['Idle', 'Walk', 'Run']\n";
    let mut engine =
        folder.load(&format!("{character}{}", crowds_of_one(["play = 'Wave'\nstart = 'in-step'"])));
    engine.run(0.5);
    engine.drawn(engine.everyone()[0]).assert_pose(&avatar, &sample(&avatar, "Wave", 0.5));
    assert!(!engine.warnings().concat().contains("ground speed"));
}

#[test]
fn a_bare_model_plays_its_idle_and_never_its_death_while_a_scene_plays_the_first_clip() {
    let folder = Folder::new();
    for (names, expected) in [(["Death", "Run", "Idle_A"], "Idle_A"), (["Death", "Attack", "Bow"], "Attack")]
    {
        let mut model = BIPED.dancing();
        model.clips = names.map(|name| Clip { name: name.into(), ..model.clips[0].clone() }).into();
        let bare = Engine::load(folder.save("avatar.glb", &model), &exact().count(1)).unwrap();
        let in_scene = folder.load("characters.avatar.model = 'avatar.glb'\ncrowds = [{ count = 1 }]");
        for (engine, expected) in [(bare, expected), (in_scene, "Death")] {
            let clip = engine.names(engine.character("avatar").unwrap()).clip(expected).unwrap();
            assert_eq!(engine.read::<Playback>(engine.everyone()[0]).clip(), clip);
        }
    }
}

#[test]
fn mistakes_in_the_keys_of_clips_and_bones_are_refused_with_their_cause() {
    let folder = Folder::new();
    let dog = scenes().join("cast/dog.glb").display().to_string();
    for (keys, cause) in [
        ("humanoid.leftUperArm = 'arm.l'", "did you mean `leftUpperArm`"),
        ("humanoid.head = 'haed'", "did you mean `head`"),
        ("humanoid = { head = 'head', neck = 'head' }", "`head` is `head` already"),
        ("forward = 'up'", "no choice is named `up`"),
        ("clips = { file = 'built-in', take = 'Walk', trim = [2, 1] }", "must end after it starts"),
        ("clips = { file = 'built-in', take = 'Walk', trim = 9 }", "past the end of clip `Walk`"),
        ("clips = 'built-in'\nhumanoid.rightLowerLeg = 'none'", "the model has no right leg (rightLowerLeg)"),
        (&format!("[characters.dog]\nmodel = '{dog}'\nclips = 'built-in'"), "the model has no"),
    ] {
        assert_contains(&folder.load_error(&format!("{ACTOR}{keys}")), &[cause]);
    }
}

#[test]
fn black_vertex_colours_over_a_texture_are_reported_and_can_be_left_out() {
    let folder = Folder::new();
    let mut model = BIPED.build();
    model.images.push(fixtures::noise(4, 4, 0));
    model
        .materials
        .push(Material { maps: [Some(Map::new(0)), None, None, None, None], ..Material::default() });
    let primitive = &mut model.meshes[0].primitives[0];
    primitive.colors = vec![glam::Vec4::W; primitive.positions.len()];
    primitive.uv_sets[0] = vec![Vec2::ZERO; primitive.positions.len()];
    primitive.material = Some(0);
    folder.save("avatar.glb", &model);
    for (key, is_reported, red) in
        [("", true, 0.0), ("vertex_colors = true", false, 0.0), ("vertex_colors = false", false, 1.0)]
    {
        let engine = folder.load(&format!("[characters.avatar]\nmodel = 'avatar.glb'\n{key}"));
        assert_eq!(engine.warnings().concat().contains("`vertex_colors = false`"), is_reported);
        assert_eq!(engine.assets()[0].vertices().next().unwrap().color.x, red);
    }
}
