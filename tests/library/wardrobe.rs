//! Slots, outfits, sockets and changes of clothes.

use super::*;
use crate::model::{Influences, Joint, Node};

/// With `props.glb`, whose `Hair`, `Helmet` and `Cap` are triangles of 1, 2 and 3 times the usual size.
fn folder_with_props() -> Folder {
    let folder = Folder::new();
    let mut props = Model::default();
    for (name, size) in [("Hair", 1.0), ("Helmet", 2.0), ("Cap", 3.0)] {
        let rest = crate::model::Transform { scale: Vec3::splat(size), ..Default::default() };
        fixtures::add_prop(&mut props, name, None, rest, fixtures::triangle());
    }
    folder.save("props.glb", &props);
    folder
}

const SLOTS: &str = "outfits = { bare = {}, knight.hat = 'Helmet', casual.hat = 'peaked' }
    [characters.actor.slots]
    body = 'actor.glb'
    hair = { part = 'props.glb#Hair', socket = 'head' }
    hat = [
      'none',
      { part = 'props.glb#Helmet', socket = 'head', hides = 'hair', weight = 3 },
      { part = 'props.glb#Cap', socket = 'head', name = 'peaked', weight = 0 },
    ]\n";

/// The sizes of the props that the frame's draws give `entity`.
fn props_drawn(engine: &Engine, entity: Entity) -> Vec<u32> {
    let vertices = engine.drawn(entity).vertices();
    let size = |prop: &[Vec3]| (prop[0].distance(prop[1]) / 0.05f32.sqrt()).round() as u32;
    // The body's 51 vertices come first.
    let sizes: Vec<u32> = vertices[51..].chunks(3).map(size).collect();

    let wears = |hat| engine.read::<Outfit>(entity).wears(actor_names(engine).part("hat", hat).unwrap());
    let worn = [(1, !wears("Helmet")), (2, wears("Helmet")), (3, wears("peaked"))];
    let worn: Vec<u32> = worn.into_iter().filter_map(|(size, is_worn)| is_worn.then_some(size)).collect();
    assert_eq!(sizes, worn, "the draws and the outfit agree");
    sizes
}

#[test]
fn options_are_drawn_by_weight_and_hide_other_slots() {
    for merge in [true, false] {
        let scene = format!("render.merge = {merge}\n{ACTOR}{SLOTS}[[crowds]]\ncount = 200");
        let mut engine = folder_with_props().load(&scene);
        engine.run(STEP);
        let wearing =
            |props: &[u32]| engine.everyone().iter().filter(|&&it| props_drawn(&engine, it) == props).count();
        assert!((130..170).contains(&wearing(&[2])) && wearing(&[2]) + wearing(&[1]) == 200);
    }
}

#[test]
fn options_that_hide_each_other_are_reported() {
    let folder = folder_with_props();
    assert!(folder.load(&format!("{ACTOR}{SLOTS}")).warnings().is_empty());
    let slots = SLOTS.replace("#Hair',", "#Hair', hides = 'hat',");
    assert_contains(
        &folder.load(&format!("{ACTOR}{slots}")).warnings().concat(),
        &["`Hair`", "`Helmet`", "neither"],
    );
}

#[test]
fn a_named_outfit_takes_the_first_option_of_the_slots_that_it_leaves_out() {
    let crowds = crowds_of_one(["outfit = 'bare'", "outfit = 'knight'", "outfit = ['casual']"]);
    let mut engine = folder_with_props().load(&format!("{ACTOR}{SLOTS}{crowds}"));
    engine.run(STEP);
    let worn: Vec<_> = engine.everyone().into_iter().map(|entity| props_drawn(&engine, entity)).collect();
    assert_eq!(worn, [vec![1], vec![2], vec![1, 3]]);
}

#[test]
fn a_change_of_clothes_leaves_the_pose_untouched() {
    let keys =
        ["", "", "changes = [{ at = 0.5, every = 1, outfit = 'knight' }, { at = 1, outfit = 'casual' }]"];
    let crowds = crowds_of_one(keys.map(|keys| format!("outfit = 'bare'\nstart = 'in-step'\n{keys}")));
    let mut engine = folder_with_props().load(&format!("{ACTOR}{SLOTS}{crowds}"));
    let all = engine.simd_group();
    let names = actor_names(&engine);
    let cap = names.part("hat", "peaked").unwrap();
    let knight = names.outfit("knight").unwrap();
    for step in 1..=64 {
        match step {
            10 => engine.edit::<Outfit>(all[1]).wear(cap),
            20 => *engine.edit(all[1]) = knight,
            _ => {}
        }
        engine.run(STEP);
        assert!(all.iter().all(|&entity| engine.drawn(entity).pose() == engine.drawn(all[0]).pose()));
        let (by_program, by_scene): (&[u32], &[u32]) = match step {
            ..10 => (&[1], &[1]),
            10..=16 => (&[1, 3], &[1]),
            17..20 => (&[1, 3], &[2]),
            33..=48 => (&[2], &[1, 3]),
            _ => (&[2], &[2]),
        };
        assert_eq!(
            [0, 1, 2].map(|index| props_drawn(&engine, all[index])),
            [&[1], by_program, by_scene],
            "{step}"
        );
    }
}

#[test]
fn a_prop_sits_on_its_socket_with_its_offset_rotation_and_scale() {
    let prop = "part = 'props.glb#Hair', socket = 'hand.r', offset = [0.1, 0.2, 0.3], rotation = [90, 30, -45], scale = 2";
    let crowd = "[[crowds]]\ncount = 3\nlayout.center = [40, -7]\nfacing = [0, 360]\nsize = [0.5, 2]";
    let scene = format!("{ACTOR}scale = 1.5\nslots.hand = {{ {prop} }}\n{crowd}");
    let mut engine = folder_with_props().load(&scene);
    let model = actor();
    engine.run(STEP);
    let [x, y, z] = [90f32, 30.0, -45.0].map(f32::to_radians);
    let rotation = Quat::from_rotation_z(z) * Quat::from_rotation_y(y) * Quat::from_rotation_x(x);
    let hand_from_prop =
        Affine3A::from_scale_rotation_translation(Vec3::splat(2.0), rotation, vec3(0.1, 0.2, 0.3));
    let hand = actor_names(&engine).joint("hand.r").unwrap();
    for entity in engine.everyone() {
        let place: Transform = engine.read(entity);
        let size = Vec3::splat(1.5 * place.scale);
        let heading = Quat::from_rotation_y(place.heading().to_radians());
        let pose = sample(&model, "dance", engine.read::<Playback>(entity).progress());
        let world_from_hand = Affine3A::from_scale_rotation_translation(size, heading, place.position)
            * pose.model_from_nodes(&model)[bone(&model, "hand.r")];
        assert!(engine.socket(entity, hand).unwrap().abs_diff_eq(world_from_hand, 3.0 * TOLERANCE));
        let held = fixtures::triangle().positions.into_iter();
        let held: Vec<Vec3> =
            held.map(|it| (world_from_hand * hand_from_prop).transform_point3(it)).collect();
        assert!(max_distance(&engine.drawn(entity).world_vertices(), &held) < size.x * TOLERANCE);
    }
}

#[test]
fn a_part_with_reversed_joints_other_units_and_an_extra_bone_dresses_a_bare_skeleton() {
    let mut part = Biped { size: 100.0, prefix: "mixamorig:", ..BIPED }.build();
    let hand = bone(&part, "hand.l");
    let count = part.skins[0].joints.len() as u16;
    part.nodes.push(Node { name: "ring".into(), parent: Some(hand), ..Default::default() });
    let ring = Joint { node: part.nodes.len() - 1, ..part.skins[0].joints[hand - 1] };
    part.skins[0].joints.reverse();
    part.skins[0].joints.push(ring);
    for influences in &mut part.meshes[0].primitives[0].influences {
        let moved = |joint: usize| if joint + 1 == hand { count } else { count - 1 - joint as u16 };
        *influences =
            Influences::from_pairs(influences.iter().map(|(joint, weight)| (moved(joint), weight))).unwrap();
    }
    let folder = Folder::new();
    let body = BIPED.dancing();
    let nodes = body.nodes[..body.nodes.len() - 1].to_vec();
    folder.save("skeleton.glb", &Model { nodes, clips: body.clips.clone(), ..Default::default() });
    folder.save("part.glb", &part);

    let crowd = crowds_of_one(["start = 'in-step'"]);
    let mut engine = folder.load(&format!(
        "[characters.a]\nmodel = 'skeleton.glb'\nheight = 3.26\nslots.suit = 'part.glb'\n{crowd}"
    ));
    assert_contains(&engine.warnings().concat(), &["`ring`"]);
    for step in 1..8 {
        engine.run(0.125);
        let drawn = engine.drawn(engine.everyone()[0]);
        drawn.assert_pose(&body, &sample(&body, "dance", step as f32 * 0.125));
        assert!(
            (drawn.world_from_model.matrix3.y_axis.y - 2.0).abs() < 1e-4,
            "the wardrobe gives the height"
        );
    }
}

#[test]
fn a_part_has_shapes_of_its_own_that_share_weights_with_the_body() {
    let folder = Folder::new();
    let mut puffed = BIPED.build();
    folder.save("suit.glb", &puffed);
    puffed.meshes[0].primitives[0].positions[4].z += 0.5;
    folder.save("puffed.glb", &puffed);
    let slots = "slots.suit = { part = 'suit.glb', shapes = { puff = 'puffed.glb', blink = 'puffed.glb' } }";
    let mut engine = folder.load(&format!(
        "{ACTOR}{slots}\n{}",
        crowds_of_one(["play = 'wink'\nstart = 'in-step'\nmorphs.puff = 0.1"])
    ));
    engine.run(0.25);
    let mut expected = BIPED.build().meshes.remove(0).primitives.remove(0).positions;
    expected[4].z += 0.5 * (0.1 + 0.5);
    assert_close(&engine.drawn(engine.everyone()[0]).vertices(), &expected);
}

#[test]
fn height_is_that_of_the_model_whatever_the_outfit() {
    let scene = format!("{ACTOR}height = 0.815\nslots.hat = {{ part = 'props.glb#Cap', socket = 'head' }}");
    let mut engine = folder_with_props().load(&scene);
    let entity = engine.spawn(engine.character("actor").unwrap(), Transform::at(Vec3::ZERO)).unwrap();
    assert!((engine.palette(entity).unwrap().world_from_model.matrix3.y_axis.y - 0.5).abs() < 1e-5);
}

#[test]
fn a_node_is_tinted_before_its_material_and_its_authored_levels_with_it() {
    let folder = Folder::new();
    let mut statue = Model::default();
    statue.materials.push(crate::model::Material { name: "stone".into(), ..Default::default() });
    for name in ["far", "near", "plinth", "hat_0", "leg_0", "leg_0_far", "hat_0_far"] {
        let triangle = crate::model::Primitive { material: Some(0), ..fixtures::triangle() };
        fixtures::add_prop(&mut statue, name, None, Default::default(), triangle);
    }
    folder.save("statue.glb", &statue);
    let engine = folder.load(
        "[characters.a]\nmodel = 'statue.glb'\ntints = { stone = '#ff0000', near = '#00ff00', hat_0 = '#0000ff' }
        slots.top = { part = 'statue.glb#near', lods = [{ part = 'statue.glb#far', error = 0.001 }] }
        slots.base = 'statue.glb#plinth'
        slots.pair = { part = 'statue.glb#*_0', lods = [{ part = 'statue.glb#*_far', error = 0.001 }] }",
    );
    // The vertex buffer starts with one triangle for each node that the slots name, in their order.
    let tints = engine.assets()[0].vertices().step_by(3).take(7).map(|vertex| vertex.tint);
    assert_eq!(tints.collect::<Vec<_>>(), [1, 1, 0, 2, 0, 0, 2].map(Some));
}

#[test]
fn morphs_stay_for_as_long_as_those_that_a_crowd_holds_would_show() {
    let folder = Folder::new();
    let mut puffed = BIPED.build();
    folder.save("suit.glb", &puffed);
    puffed.meshes[0].primitives[0].positions[4].z += 0.04;
    folder.save("puffed.glb", &puffed);
    let character = "[characters.a]\nmodel = 'suit.glb'\nshapes = { a = 'puffed.glb', b = 'puffed.glb' }";
    // A morph that nothing moves counts at half its weight.
    for (held, metres) in [("", 0.02), ("a = 1", 0.04), ("a = 1, b = 1", 0.08), ("a = [-4, 0]", 0.16)] {
        let scene = format!("{character}\n[[crowds]]\ncount = 1\nmorphs = {{ {held} }}");
        for level in folder.load_with(&scene, &Options::default()).assets()[0].lods() {
            assert_eq!(level.morph_channels > 0, level.error < metres, "{held} at {}", level.error);
        }
    }

    let lacking = folder.load(&format!("{character}\nlods = [{{ part = 'puffed.glb', error = 0.001 }}]"));
    assert_contains(&lacking.warnings().concat(), &["lacks morphs", "`a`"]);
}

#[test]
fn a_model_that_nothing_moves_takes_authored_levels() {
    let folder = Folder::new();
    folder.write("rock.obj", "v 0 0 0\nv 1 0 0\nv 0 1 0\nf 1 2 3\n");
    folder.write("pebble.obj", "v 0 0 0\nv 1 0 0\nv 0 0.99 0\nf 1 2 3\n");
    let scene = "characters.a = { model = 'rock.obj', lods = [{ part = 'pebble.obj', error = 0.02 }] }";
    let engine = folder.load(scene);
    let asset = &engine.assets()[0];
    let vertices: Vec<_> = asset.vertices().collect();
    let height = |lod: usize| {
        let used = vertex_indices(asset, lod, 0).into_iter();
        used.map(|index| vertices[index].position.y).fold(0.0, f32::max)
    };
    assert_eq!([height(0), height(1)], [1.0, 0.99]);
}
