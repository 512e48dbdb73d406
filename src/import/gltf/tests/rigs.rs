use glam::Quat;

use super::*;
use crate::model::{Interpolation, Property};

fn influences(model: &Model, vertex: usize) -> Vec<(usize, f32)> {
    model.meshes[0].primitives[0].influences[vertex].iter().collect()
}

#[test]
fn a_skin_follows_its_joints_and_not_its_node() {
    let mut file = File::skinned().with("/nodes/0/translation", json!([9, 9, 9]));
    file.clip(
        json!({ "node": 2, "path": "translation" }),
        "LINEAR",
        &[1.0, 3.0],
        &[[0., 1., 0.], [4., 1., 0.]],
    );
    let model = file.load();
    assert_eq!(model.clips[0].duration, 3.0);
    assert_posed(&model, &Pose::sample(&model, &model.clips[0], 2.0), [[0.; 3], [1., 0., 0.], [2., 1., 0.]]);

    let unbound = file.with("/skins/0/inverseBindMatrices", Value::Null).load();
    assert_posed(&unbound, &Pose::rest(&unbound), [[0.; 3], [1., 0., 0.], [0., 2., 0.]]);
}

#[test]
fn sets_of_weights_are_merged_and_the_strongest_eight_kept() {
    let mut file = File::triangle();
    for set in 0..3_u16 {
        let joints = [0, 1, 2, 3].map(|place| set * 4 + place);
        file.attribute(&format!("JOINTS_{set}"), U16, &[joints; 3]);
        file.attribute(&format!("WEIGHTS_{set}"), F32, &[joints.map(|joint| f32::from(joint) / 66.0); 3]);
    }
    let model = file.load();
    for ((joint, weight), expected) in influences(&model, 1).into_iter().zip((4..12).rev()) {
        assert!(joint == expected && (weight - expected as f32 / 60.0).abs() < 1e-6);
    }
    assert_repairs(&model, &["more than 8 influences, cut to the strongest (3)"]);
}

#[test]
fn bad_weights_are_repaired_with_one_note_a_kind() {
    let mut file = File::skinned().with("/meshes/0/name", json!("Body"));
    file.attribute("JOINTS_0", U8, &[[1_u8, 0, 0, 0], [0, 1, 200, 0], [0, 1, 1, 0]]);
    file.attribute("WEIGHTS_0", F32, &[[0_f32; 4], [0.125, 0.375, 0.0, 0.0], [-1.0, 1.0, 1.0, 0.0]]);
    let model = file.load();
    assert_eq!(
        [0, 1, 2].map(|v| influences(&model, v)),
        [vec![(1, 1.0)], vec![(1, 0.75), (0, 0.25)], vec![(1, 1.0)]]
    );
    let renormalised = "Mesh 0 (\"Body\") has vertices whose weights do not sum to 1, renormalised (2).";
    assert_repairs(&model, &["no weight", "missing joint", "negative weight", renormalised]);
}

#[test]
fn only_the_default_scene_is_shown() {
    let nodes = json!([{ "mesh": 0 }, { "mesh": 0 }, { "children": [1] }]);
    let mut file = File::triangle().with("/nodes", nodes).with(&format!("{PRIMITIVE}/targets"), json!([{}]));
    file.clip(json!({ "node": 0, "path": "weights" }), "STEP", &[2.0], &[[1.0]]);
    let shown = |file: &File| file.load().mesh_nodes().map(|node| node.0).collect::<Vec<_>>();
    assert_eq!(shown(&file), [0, 1]);
    file.json["scenes"] = json!([{ "nodes": [0] }, { "nodes": [2] }, {}]);
    assert_eq!(shown(&file), [0]);
    assert_eq!(shown(&file.with("/scene", json!(1))), [1]);
    let empty = file.with("/scene", json!(2)).load();
    assert_eq!((empty.mesh_nodes().count(), empty.clips[0].duration), (0, 2.0));
    assert_repairs(&empty, &[]);
}

#[test]
fn node_matrices_may_mirror_collapse_and_shear() {
    for (x, y, added) in
        [([-2., 0., 0.], [0., 0., 1.], 0), ([0.; 3], [0., 3., 0.], 0), ([1., 0., 0.], [1., 1., 0.], 1)]
    {
        let z = Vec3::from(x).cross(y.into());
        let matrix = json!([x[0], x[1], x[2], 0, y[0], y[1], y[2], 0, -z.x, -z.y, -z.z, 0, 0, 0, 5, 1]);
        let model = File::triangle().with("/nodes/0/matrix", matrix).load();
        assert_eq!(model.nodes.len(), 1 + added);
        assert_posed(&model, &Pose::rest(&model), [[0.0; 3], x, y].map(|[x, y, z]| [x, y, z + 5.0]));
    }
}

#[test]
fn rotations_are_brought_to_unit_length() {
    let mut file = File::triangle().with("/nodes/0/rotation", json!([0, 0, 0, 0]));
    let keys = [[0.0; 4], [0., 0., 2., 0.], [1., 0., 0., 0.]];
    file.clip(json!({ "node": 0, "path": "rotation" }), "CUBICSPLINE", &[0.0], &keys);
    let model = file.load();
    assert_eq!(model.nodes[0].rest.rotation, Quat::IDENTITY);
    assert_eq!(model.clips[0].tracks[0].values[4..], [0., 0., 1., 0., 0.5, 0., 0., 0.]);
    assert_repairs(&model, &["Node 0 has a rotation", "Clip 0 has rotations"]);
}

#[test]
fn channels_that_move_nothing_leave_their_clips_in_place() {
    let pointer =
        |to: &str| json!({ "path": "pointer", "extensions": { "KHR_animation_pointer": { "pointer": to } } });
    let mut file = File::triangle().with("/extensionsRequired", json!(["KHR_animation_pointer"]));
    for target in
        [json!({ "path": "scale" }), pointer("/materials/0/emissiveFactor"), pointer("/nodes/0/scale")]
    {
        file.clip(target, "STEP", &[1.5], &[[2.0; 3]]);
    }
    file.clip(json!({ "node": 0, "path": "weights" }), "LINEAR", &[0.0], &[[1.0]]);
    let model = file.load();
    let clips: Vec<_> = model.clips.iter().map(|clip| (clip.duration, clip.tracks.len())).collect();
    assert_eq!(clips, [(1.5, 0), (1.5, 0), (1.5, 1), (0.0, 0)]);
    let track = &model.clips[2].tracks[0];
    assert_eq!((track.node, track.property, track.interpolation), (0, Property::Scale, Interpolation::Step));
    assert_repairs(&model, &["Clip 0 has channels", "Clip 1 has channels", "Clip 3 has channels"]);
}

#[test]
fn a_file_of_clips_needs_no_mesh() {
    let mut file = File::triangle().with("/meshes", json!([])).with("/nodes", json!([{ "name": "Hips" }]));
    file.clip(json!({ "node": 0, "path": "scale" }), "LINEAR", &[0.0], &[[2.0; 3]]);
    assert_eq!(file.load().clips[0].tracks[0].values, [2.0; 3]);
}
