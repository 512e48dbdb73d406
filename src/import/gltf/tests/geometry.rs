use glam::{Vec2, Vec4};

use super::*;
use crate::model::Delta;

#[test]
fn a_bare_triangle_gets_indices_and_nothing_else() {
    let model = File::triangle().load();
    let primitive = &model.meshes[0].primitives[0];
    assert_eq!((&primitive.positions[..], &primitive.indices[..]), (&CORNERS[..], &[0, 1, 2][..]));
    assert!(primitive.normals.is_empty() && primitive.material.is_none());
    assert_repairs(&model, &[]);
}

#[test]
fn every_component_type_is_read_plain_and_normalised() {
    fn first<T: Pod>(component: u32, element: [T; 3], normalized: bool) -> [f32; 3] {
        let mut file = File::triangle();
        file.attribute("POSITION", component, &[element; 3])["normalized"] = normalized.into();
        file.load_primitive().positions[2].into()
    }
    assert_eq!(first(I8, [-128_i8, 0, 127], false), [-128.0, 0.0, 127.0]);
    assert_eq!(first(I8, [-128_i8, -127, 127], true), [-1.0, -1.0, 1.0]);
    assert_eq!(first(U8, [0_u8, 51, 255], false), [0.0, 51.0, 255.0]);
    assert_eq!(first(U8, [0_u8, 51, 255], true), [0.0, 0.2, 1.0]);
    assert_eq!(first(I16, [-300_i16, 0, 300], false), [-300.0, 0.0, 300.0]);
    assert_eq!(first(I16, [i16::MIN, 0, i16::MAX], true), [-1.0, 0.0, 1.0]);
    assert_eq!(first(U16, [0_u16, 13_107, 65_535], true), [0.0, 0.2, 1.0]);
    assert_eq!(first(U32, [0_u32, 1, 70_000], false), [0.0, 1.0, 70_000.0]);
}

#[test]
fn interleaved_attributes_are_read_to_the_last_byte_of_their_view() {
    let mut file = File::triangle();
    let view = file.view(&[0_f32, 0., 0., 0.1, 0.2, 1., 0., 0., 0.3, 0.4, 0., 1., 0., 0.5, 0.6]);
    file.json["bufferViews"][view]["byteStride"] = 20.into();
    file.json["accessors"][0]["bufferView"] = view.into();
    let uvs = file.attribute("TEXCOORD_1", F32, &[[0_f32; 2]; 3]);
    uvs["bufferView"] = view.into();
    uvs["byteOffset"] = 12.into();
    let primitive = file.load_primitive();
    assert_eq!(primitive.positions, CORNERS);
    assert_eq!(primitive.uv_sets, [vec![], [[0.1, 0.2], [0.3, 0.4], [0.5, 0.6]].map(Vec2::from).into()]);
    file.with("/accessors/1/byteOffset", json!(16))
        .assert_refused("TEXCOORD_1, accessor 1: it ends at byte 64");
}

#[test]
fn sparse_values_replace_those_of_a_view_or_zeros() {
    let mut file = File::triangle();
    file.json["accessors"][0]["sparse"] = file.sparse(&[0, 2], &[[0., 0., 1.], [0., 0., 2.]]);
    assert_eq!(file.load_primitive().positions, [Vec3::Z, Vec3::X, Vec3::Z * 2.0]);
    file.json["accessors"][0]["bufferView"] = Value::Null;
    assert_eq!(file.load_primitive().positions, [Vec3::Z, Vec3::ZERO, Vec3::Z * 2.0]);
    assert_eq!(file.with("/accessors/0/sparse", Value::Null).load_primitive().positions, [Vec3::ZERO; 3]);

    for (indices, cause) in [([2, 1], "sparse: its indices do not rise"), ([1, 3], "sparse: index 1 is 3")] {
        file.json["accessors"][0]["sparse"] = file.sparse(&indices, &[[0.0; 3]; 2]);
        file.assert_refused(cause);
    }
}

#[test]
fn strips_and_fans_become_triangles_that_face_one_way() {
    let mut file = File::triangle();
    file.attribute("POSITION", F32, &[[0_f32; 3]; 5]);
    let indices = |file: &File, mode: u32| {
        file.with(&format!("{PRIMITIVE}/mode"), json!(mode)).load_primitive().indices
    };
    assert_eq!(indices(&file, 5), [0, 1, 2, 1, 3, 2, 2, 3, 4]);
    assert_eq!(indices(&file, 6), [1, 2, 0, 2, 3, 0, 3, 4, 0]);
    assert_repairs(&file.load(), &["corners that complete no triangle, ignored (2)"]);
    file.primitive()["indices"] = file.accessor(U8, &[[4_u8], [3], [1], [0]]).into();
    assert_eq!(indices(&file, 5), [4, 3, 1, 3, 0, 1]);
    file.primitive()["indices"] = file.accessor(U32, &[[4_u32], [3]]).into();
    assert_eq!(indices(&file, 6), [0; 0]);
}

#[test]
fn primitives_that_cannot_be_drawn_keep_their_places() {
    let at = json!({ "POSITION": 0 });
    let primitives = json!([{ "attributes": at, "mode": 1 }, { "attributes": {} }, { "attributes": at }]);
    let model = File::triangle().with("/meshes/0/primitives", primitives).load();
    let sizes: Vec<_> =
        model.meshes[0].primitives.iter().map(|p| (p.positions.len(), p.indices.len())).collect();
    assert_eq!(sizes, [(3, 0), (0, 0), (3, 3)]);
    assert_repairs(&model, &["points or lines", "without positions"]);
}

#[test]
fn shading_attributes_come_out_in_one_form() {
    let mut file = File::triangle();
    file.attribute("NORMAL", I8, &[[0_i8, 100, 0], [0, 0, 0], [-127, 0, 0]])["normalized"] = true.into();
    file.attribute("TANGENT", F32, &[[2_f32, 0.0, 0.0, -1.0]; 3]);
    file.attribute("COLOR_0", U8, &[[255_u8, 51, 0]; 3])["normalized"] = true.into();
    let primitive = file.load_primitive();
    assert!(primitive.normals.iter().zip([Vec3::Y, Vec3::Z, -Vec3::X]).all(|(a, b)| a.abs_diff_eq(b, 1e-6)));
    assert_eq!(primitive.tangents[1], Vec4::new(1.0, 0.0, 0.0, -1.0));
    assert_eq!(primitive.colors[1], Vec4::new(1.0, 0.2, 0.0, 1.0));

    file.attribute("TANGENT", F32, &[[f32::NAN; 4]; 3]);
    assert_eq!(file.load_primitive().tangents, []);
    assert_repairs(&file.load(), &["normals without a direction, recomputed (1)", "broken tangents"]);
}

#[test]
fn morph_targets_keep_only_the_vertices_that_change() {
    let mut file = File::triangle();
    file.attribute("NORMAL", F32, &[[0_f32, 0.0, 1.0]; 3]);
    let dense = file.accessor(F32, &[[0_f32; 3], [0.0, 0.0, 1.0], [0.0; 3]]);
    let [first, last, empty] = [(); 3].map(|()| file.zeros("VEC3", 3));
    file.json["accessors"][first]["sparse"] = file.sparse(&[0], &[[1.0, 0.0, 0.0]]);
    file.json["accessors"][last]["sparse"] = file.sparse(&[1, 2], &[[0.0; 3], [0.0, 1.0, 0.0]]);
    file.primitive()["targets"] =
        json!([{ "POSITION": dense }, { "POSITION": last, "NORMAL": first }, { "POSITION": empty }]);
    let delta = |vertex, position, normal| Delta { vertex, position, normal, tangent: Vec3::ZERO };
    let sparse = vec![delta(0, Vec3::ZERO, Vec3::X), delta(2, Vec3::Y, Vec3::ZERO)];
    assert_eq!(file.load_primitive().targets, [vec![delta(1, Vec3::Z, Vec3::ZERO)], sparse, vec![]]);
}

#[test]
fn target_names_and_default_weights_are_found_where_exporters_put_them() {
    let file = File::triangle().with(&format!("{PRIMITIVE}/targets"), json!([{ "POSITION": 0 }, {}]));
    let names = |file: File| file.load().meshes.remove(0).target_names;
    assert_eq!(names(file.with("/meshes/0/extras", json!({ "targetNames": ["a"] }))), ["a", ""]);
    assert_eq!(
        names(file.with(&format!("{PRIMITIVE}/extras"), json!({ "targetNames": ["a", "b"] }))),
        ["a", "b"]
    );
    assert_eq!(names(file.with("/meshes/0/extras", json!(7))), ["", ""]);

    assert_eq!(file.load().nodes[0].weights, [0.0, 0.0]);
    let file = file.with("/meshes/0/weights", json!([0.5, -2]));
    assert_eq!(file.load().nodes[0].weights, [0.5, -2.0]);
    let model = file.with("/nodes/0/weights", json!([3])).load();
    assert_eq!(model.nodes[0].weights, [3.0, 0.0]);
    assert_repairs(&model, &["1 default weights for 2 morph targets"]);
}
