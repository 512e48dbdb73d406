use glam::{Affine3A, Quat, Vec2};

use super::*;
use crate::model::{Delta, Interpolation, Joint, Map};

/// A valid model with one item of every kind.
fn valid() -> Model {
    let primitive = Primitive {
        positions: vec![Vec3::ZERO, Vec3::X, Vec3::Y],
        normals: vec![Vec3::Z; 3],
        influences: vec![Influences::rigid(0); 3],
        source_vertices: vec![0, 1, 1],
        indices: vec![0, 1, 2],
        material: Some(0),
        targets: vec![vec![Delta { vertex: 1, ..Delta::default() }]],
        ..Primitive::default()
    };
    let primitives = vec![primitive];
    let target_names = vec![String::new()];
    let times = vec![0.0, 0.0, 1.0];
    let values = [0.0, 0.0, 0.0, 1.0].repeat(3);
    let track =
        Track { node: 1, property: Property::Rotation, interpolation: Interpolation::Linear, times, values };
    let shown = Node { parent: Some(1), mesh: Some(0), skin: Some(0), weights: vec![0.0], ..Node::default() };
    Model {
        nodes: vec![shown, Node::default()],
        meshes: vec![Mesh { primitives, target_names, source_vertex_count: Some(2), ..Mesh::default() }],
        skins: vec![Skin {
            joints: vec![Joint { node: 1, joint_from_mesh: Affine3A::IDENTITY }],
            ..Skin::default()
        }],
        clips: vec![Clip { duration: 1.0, tracks: vec![track], ..Clip::default() }],
        materials: vec![Material { opacity_map: Some(Map::new(0)), ..Material::default() }],
        images: vec![Image { name: String::new(), width: 1, height: 1, pixels: vec![[0; 4]].into() }],
        ..Model::default()
    }
}

/// A change, and the start of the message that it must cause.
type Breach<T> = (fn(&mut T), &'static str);

#[track_caller]
fn assert_caught<T>(part: fn(&mut Model) -> &mut T, place: &str, breaches: &[Breach<T>]) {
    valid().validate().unwrap();
    for (breach, expected) in breaches {
        let mut model = valid();
        breach(part(&mut model));
        let message = model.validate().expect_err(expected).to_string();
        assert!(message.starts_with(&format!("{place}{expected}")), "\"{message}\" for \"{expected}\"");
    }
}

#[test]
fn faults_of_nodes_skins_and_materials_are_named() {
    let breaches: &[Breach<Model>] = &[
        (|m| m.nodes[1].parent = Some(2), "node 1: parent 2 does not exist; there are 2"),
        (|m| m.nodes[1].parent = Some(0), "node 0: its parents form a cycle"),
        (|m| m.nodes[1].mesh = Some(1), "node 1: mesh 1 does not"),
        (|m| m.nodes[1].skin = Some(1), "node 1: skin 1 does not"),
        (|m| m.nodes[1].rest.scale.y = f32::NAN, "node 1: the transform is not finite"),
        (|m| m.nodes[1].rest.rotation = Quat::IDENTITY * 1.01, "node 1: the rotation"),
        (|m| m.nodes.iter_mut().for_each(|n| n.rest.scale *= 1e30), "node 0: its transform overflows"),
        (|m| m.nodes[0].weights.clear(), "node 0: 0 morph weights for 1 targets"),
        (|m| m.nodes[0].weights[0] = f32::INFINITY, "node 0: a morph weight"),
        (|m| m.skins[0].joints.clear(), "node 0: mesh 0 uses joint 0, but skin 0 has 0"),
        (|m| m.skins[0].joints[0].node = 2, "skin 0, joint 0: node 2 does not"),
        (|m| m.skins[0].joints[0].joint_from_mesh = Affine3A::NAN, "skin 0, joint 0: the inverse bind"),
        (|m| m.materials[0].roughness = f32::NAN, "material 0: a factor"),
        (|m| m.materials[0].maps[2] = Some(Map { uv_set: 2, ..Map::new(0) }), "material 0: UV set 2"),
        (|m| m.images.clear(), "material 0: image 0 does not"),
        (|m| m.images[0].width = 2, "image 0: 1 pixels for 2 x 1"),
        (|m| m.clips[0].duration = f32::NAN, "clip 0: the duration is NaN"),
        (|m| m.clips[0].duration = 3600.5, "clip 0: 3601 seconds in a clip; the limit is 3600"),
    ];
    assert_caught(|model| model, "", breaches);
}

#[test]
fn faults_of_primitives_are_named() {
    let breaches: &[Breach<Primitive>] = &[
        (|p| p.positions[1].x = f32::NAN, ", vertex 1: the position is not finite"),
        (|p| p.normals[2] = Vec3::ZERO, ", vertex 2: the normal is not of unit length"),
        (|p| p.uv_sets[1] = vec![Vec2::ZERO], ": 1 UVs for 3 vertices"),
        (|p| p.influences[0].weights[0] = 0.9, ", vertex 0: the weight list"),
        (|p| p.influences[0].weights[..2].copy_from_slice(&[0.4, 0.6]), ", vertex 0: the weight list"),
        (|p| p.influences[0].joints[7] = 1, ", vertex 0: the weight list"),
        (|p| p.source_vertices[2] = 2, ", vertex 2: source vertex 2 does not"),
        (|p| p.source_vertices.clear(), ": 0 source indices"),
        (|p| p.indices[1] = 3, ", index 1: vertex 3 does not"),
        (|p| p.indices.push(0), ": 4 indices"),
        (|p| p.material = Some(1), ": material 1 does not"),
        (|p| p.targets.clear(), ": 0 morph targets, where the mesh has 1"),
        (|p| p.targets[0].push(Delta::default()), ", morph target 0: its vertices are not in rising order"),
        (|p| p.targets[0][0].vertex = 3, ", morph target 0: vertex 3 does not"),
        (|p| p.targets[0][0].normal = Vec3::NAN, ", morph target 0: the offset of vertex 1"),
    ];
    assert_caught(|model| &mut model.meshes[0].primitives[0], "mesh 0, primitive 0", breaches);
}

#[test]
fn faults_of_tracks_are_named() {
    let breaches: &[Breach<Track>] = &[
        (|t| t.node = 2, ": node 2 does not"),
        (|t| t.times.clear(), ": there are no keys"),
        (|t| t.property = Property::Weights, ": node 1 has no morph targets"),
        (|t| t.interpolation = Interpolation::CubicSpline, ": 12 numbers, where 3 keys need 36"),
        (|t| t.times[1] = 2.0, ", key 2: time runs backwards, from 2 to 1"),
        (|t| t.times[0] = -1e30, ", key 0: too many seconds"),
        (|t| t.values[5] = f32::NAN, ", key 1: the time or the value"),
        (|t| t.values[5] = 1.0, ", key 1: the rotation is not of unit length"),
    ];
    assert_caught(|model| &mut model.clips[0].tracks[0], "clip 0, track 0", breaches);
}

#[test]
fn a_mesh_counts_once_for_each_node_that_shows_it() {
    let primitives = vec![Primitive { positions: vec![Vec3::ZERO; 1000], ..Primitive::default() }];
    let shown_by = |count| Model {
        nodes: vec![Node { mesh: Some(0), ..Node::default() }; count],
        meshes: vec![Mesh { primitives: primitives.clone(), ..Mesh::default() }],
        ..Model::default()
    };
    shown_by(5000).validate().unwrap();
    let message = shown_by(5001).validate().unwrap_err().to_string();
    assert_eq!(message, "5001000 vertices in a model; the limit is 5000000");
}
