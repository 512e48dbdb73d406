use glam::{Affine3A, Quat, Vec3};

use crate::assets::assemble::fixtures::*;
use crate::assets::assemble::{PartAssembler, PartSource, Socket};
use crate::model::{Influences, Joint, Map, Material, Model, Node, Pose, Transform};

fn whole(model: &Model) -> PartSource<'_> {
    PartSource { model, nodes: None, socket: None }
}

fn dress(skeleton: &Model, parts: &[PartSource]) -> Model {
    let mut assembler = PartAssembler::new(skeleton.clone());
    for part in parts {
        assert!(assembler.add_part(part).unwrap().iter().all(|&node| node >= skeleton.nodes.len()));
    }
    assembler.finish()
}

fn refusal(skeleton: &Model, part: PartSource) -> String {
    let mut assembler = PartAssembler::new(skeleton.clone());
    let message = assembler.add_part(&part).unwrap_err().to_string();
    assert_eq!(assembler.finish().nodes.len(), skeleton.nodes.len());
    message
}

#[track_caller]
fn assert_moves_like(dressed: &Model, expected: &Model) {
    for time in TIMES {
        assert_same_vertices(&posed(dressed, time), &posed(expected, time));
    }
}

/// Whether `dressed` uses only palette entries that the body of `skeleton` already has.
fn shares_all_matrices(dressed: &Model, skeleton: &Model) -> bool {
    let known = |joint: &Joint| {
        skeleton.skins[0]
            .joints
            .iter()
            .any(|it| (it.node, it.joint_from_mesh) == (joint.node, joint.joint_from_mesh))
    };
    dressed.skins.iter().flat_map(|skin| &skin.joints).all(known)
}

#[test]
fn a_part_with_reversed_joints_other_units_and_an_extra_bone_follows_the_body() {
    let mut part = Biped { size: 100.0, prefix: "mixamorig:", ..BIPED }.build();
    let hand = bone(&part, "hand.l");
    let count = part.skins[0].joints.len() as u16;
    part.nodes.push(Node { name: "ring".into(), parent: Some(hand), rest: askew(), ..Default::default() });
    let joint_from_mesh = Pose::rest(&part).model_from_nodes(&part).pop().unwrap().inverse();
    part.skins[0].joints.reverse();
    part.skins[0].joints.push(Joint { node: part.nodes.len() - 1, joint_from_mesh });
    for influences in &mut part.meshes[0].primitives[0].influences {
        let pairs = influences.iter().flat_map(|(joint, weight)| {
            let reversed = count - 1 - joint as u16;
            [(reversed, weight / 2.0), (if joint + 1 == hand { count } else { reversed }, weight / 2.0)]
        });
        *influences = Influences::from_pairs(pairs).unwrap();
    }
    let body = BIPED.dancing();
    let dressed = dress(&body, &[whole(&part)]);
    assert_moves_like(&dressed, &body);
    assert!(shares_all_matrices(&dressed, &body));
    assert!(dressed.repairs.len() == 1 && dressed.repairs[0].ends_with("`ring`"), "{:?}", dressed.repairs);
}

#[test]
fn units_and_axes_of_either_armature_do_not_matter() {
    let armature =
        Transform { rotation: Quat::from_rotation_x(1.5), scale: Vec3::splat(0.01), ..Default::default() };
    let others =
        [Biped { armature, ..BIPED }, Biped { axes: 0.9, ..BIPED }, Biped { armature, axes: 0.5, ..BIPED }];
    for (body, part) in others.into_iter().flat_map(|other| [(BIPED, other), (other, BIPED)]) {
        for size in [1.0, 1.0 / 0.0254, 1.3] {
            let body = body.dancing();
            let dressed = dress(&body, &[whole(&Biped { size, ..part }.build())]);
            assert_moves_like(&dressed, &body);
            assert!(shares_all_matrices(&dressed, &body));
        }
    }
}

#[test]
fn a_part_keeps_its_own_bind_pose() {
    let body = BIPED.dancing();
    let mut part = BIPED.dancing();
    let arm = bone(&part, "arm.l");
    part.nodes[arm].rest.rotation = Quat::from_rotation_z(-0.8);
    let model_from_nodes = Pose::rest(&part).model_from_nodes(&part);
    part.skins[0]
        .joints
        .iter_mut()
        .for_each(|joint| joint.joint_from_mesh = model_from_nodes[joint.node].inverse());
    let dressed = dress(&body, &[whole(&part)]);
    assert_moves_like(&dressed, &part);
    assert!(!shares_all_matrices(&dressed, &body));
}

#[test]
fn a_hat_with_one_bone_in_centimetres_sits_on_the_head() {
    let body = BIPED.dancing();
    let rest = Transform { translation: Vec3::Y * 160.0, ..Default::default() };
    let mut hat =
        Model { nodes: vec![Node { name: "head".into(), rest, ..Default::default() }], ..Default::default() };
    let mut brim = triangle();
    brim.positions.iter_mut().for_each(|position| *position = *position * 100.0 + rest.translation);
    brim.influences = vec![Influences::rigid(0); 3];
    let node = add_prop(&mut hat, "hat", None, Transform::IDENTITY, brim);
    hat.skins.push(Default::default());
    hat.skins[0].joints.push(Joint { node: 0, joint_from_mesh: rest.to_affine().inverse() });
    hat.nodes[node].skin = Some(0);

    let mut expected = body.clone();
    add_prop(&mut expected, "hat", Some(3), Transform::IDENTITY, triangle());
    assert_moves_like(&dress(&body, &[whole(&body), whole(&hat)]), &expected);
}

#[test]
fn rigid_nodes_stay_on_their_bone_and_face_outward_when_mirrored() {
    let mut part = BIPED.dancing();
    let head = bone(&part, "head");
    let node = add_prop(&mut part, "head", Some(head), askew(), triangle());
    add_target(&mut part, node, "dent", 1, 0.8);
    add_prop(&mut part, "plume", Some(node), Transform { scale: Vec3::NEG_ONE, ..askew() }, triangle());
    add_prop(&mut part, "rock", None, askew(), triangle());
    let dressed = dress(&BIPED.dancing(), &[whole(&part)]);
    assert_moves_like(&dressed, &part);
    let plume = &dressed.meshes[2].primitives[0];
    let [a, b, c] = [0, 1, 2].map(|corner| plume.positions[plume.indices[corner] as usize]);
    assert_near((b - a).cross(c - a).normalize(), plume.normals[0]);
}

#[test]
fn a_socket_holds_a_prop_at_its_offset() {
    let body = BIPED.dancing();
    let mut sword = Model::default();
    let in_file = Transform { translation: Vec3::Z, ..Default::default() };
    add_prop(&mut sword, "blade", None, in_file, triangle());
    let socket = Some(Socket { joint: "hand.r", joint_from_part: askew() });
    let dressed = dress(&body, &[whole(&body), PartSource { socket, ..whole(&sword) }]);

    let mut expected = body.clone();
    expected.nodes.push(Node { parent: Some(bone(&body, "hand.r")), rest: askew(), ..Default::default() });
    add_prop(&mut expected, "blade", Some(body.nodes.len()), in_file, triangle());
    assert_moves_like(&dressed, &expected);
    assert!(shares_all_matrices(&dressed, &body));
}

#[test]
fn a_socket_takes_a_prop_out_of_another_hand() {
    let [left, right] = ["hand.l", "hand.r"].map(|hand| {
        let mut model = BIPED.dancing();
        let hand = bone(&model, hand);
        add_prop(&mut model, "sword", Some(hand), askew(), triangle());
        model
    });
    let socket = Some(Socket { joint: "hand.r", joint_from_part: Transform::IDENTITY });
    let parts = [
        PartSource { nodes: Some("b*y"), ..whole(&left) },
        PartSource { model: &left, nodes: Some("sword"), socket },
    ];
    assert_moves_like(&dress(&left, &parts), &right);
}

#[test]
fn a_bare_skeleton_is_dressed_in_one_bind_space() {
    let body = BIPED.dancing();
    let mut skeleton = Model { nodes: body.nodes.clone(), clips: body.clips.clone(), ..Default::default() };
    skeleton.nodes.pop();
    let mut shifted = BIPED.build();
    let shift = Affine3A::from_translation(Vec3::X);
    shifted.meshes[0].primitives[0].positions.iter_mut().for_each(|position| *position -= Vec3::X);
    shifted.skins[0].joints.iter_mut().for_each(|joint| joint.joint_from_mesh *= shift);
    let dressed = dress(&skeleton, &[whole(&body), whole(&shifted)]);
    assert!(shares_all_matrices(&dressed, &dressed));
    assert_same_vertices(&posed(&dressed, 0.5)[1..], &posed(&body, 0.5));
}

#[test]
fn morph_targets_share_the_weights_of_the_body_by_name() {
    let mut body = BIPED.dancing();
    let mut beard = BIPED.build();
    let node = body.nodes.len() - 1;
    add_target(&mut body, node, "blink", 0, 0.0);
    add_target(&mut body, node, "jaw", 1, 0.25);
    body.clips[0].tracks.push(weights(node, &[0.0, 1.0], &[0.0, 1.0, 1.0, 0.0]));
    add_target(&mut beard, node, "jaw", 0, 0.0);
    add_target(&mut beard, node, "curl", 1, 0.5);
    let dressed = dress(&body, &[whole(&beard)]);
    dressed.validate().unwrap();
    assert_eq!(dressed.nodes[node + 1].weights, [0.25, 0.5]);
    assert_eq!(Pose::sample(&dressed, &dressed.clips[0], 0.25).weights[node + 1], [0.75, 0.5]);
}

#[test]
fn equal_materials_and_images_are_shared_and_unused_ones_dropped() {
    let painted = |name: &str, seed| {
        let mut model = BIPED.build();
        model.images = vec![noise(2, 2, 99), noise(4, 4, seed)];
        model.images[1].name = name.into();
        model.materials = vec![Material::default(), Material { name: name.into(), ..Default::default() }];
        model.materials[1].maps[0] = Some(Map::new(1));
        model.meshes[0].primitives[0].material = Some(1);
        model
    };
    let parts = [painted("a", 1), painted("b", 2), painted("c", 1)];
    let dressed = dress(&painted("hidden", 3), &parts.each_ref().map(whole));
    dressed.validate().unwrap();
    assert_eq!((dressed.meshes.len(), dressed.materials.len(), dressed.images.len()), (3, 2, 2));
    for (mesh, part) in dressed.meshes.iter().zip(&parts) {
        let map = dressed.materials[mesh.primitives[0].material.unwrap()].maps[0].unwrap();
        assert_eq!(dressed.images[map.image].pixels, part.images[1].pixels);
    }
}

#[test]
fn parts_that_do_not_fit_are_refused_with_the_bones() {
    let body = BIPED.build();
    let mut stranger = BIPED.build();
    stranger.nodes[1..].iter_mut().for_each(|node| node.name.insert_str(0, "their_"));
    let message = refusal(&body, whole(&stranger));
    assert!(
        message.starts_with("no bone matches")
            && message.contains("`their_hips`")
            && message.contains("`hips`")
    );

    let mut doubled = BIPED.build();
    doubled.nodes[2].name = "head".into();
    for (skeleton, part) in [(&body, &doubled), (&doubled, &body)] {
        assert!(refusal(skeleton, whole(part)).contains("`head` under `hips` and `head` under `head`"));
    }

    let mut sword = Model::default();
    assert_eq!(refusal(&body, whole(&sword)), "there is no mesh");
    add_prop(&mut sword, "blade", None, askew(), triangle());
    assert!(refusal(&body, whole(&sword)).contains("needs a socket"));
    assert!(
        refusal(&body, PartSource { nodes: Some("blad"), ..whole(&sword) }).contains("did you mean `blade`")
    );
    let socket = Some(Socket { joint: "tail", joint_from_part: askew() });
    assert!(refusal(&body, PartSource { socket, ..whole(&sword) }).contains("`hand.r`"));
}
