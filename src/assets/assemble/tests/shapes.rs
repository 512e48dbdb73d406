use glam::{Quat, Vec3, vec3};

use crate::assets::assemble::add_shape;
use crate::assets::assemble::fixtures::*;
use crate::model::{Clip, Model, Pose, Primitive, Transform, smooth_normals};

const SIDE: u32 = 9;
const MIDDLE: u32 = SIDE * SIDE / 2;

/// A smooth sheet whose middle vertex is raised by `bump`.
fn sheet(bump: f32) -> Primitive {
    let place =
        |it: u32| vec3((it % SIDE) as f32, (it / SIDE) as f32, if it == MIDDLE { bump } else { 0.0 }) * 0.1;
    let positions: Vec<Vec3> = (0..SIDE * SIDE).map(place).collect();
    let corners = (0..SIDE * (SIDE - 1)).filter(|it| it % SIDE < SIDE - 1);
    let indices: Vec<u32> =
        corners.flat_map(|it| [it, it + 1, it + SIDE, it + 1, it + SIDE + 1, it + SIDE]).collect();
    Primitive { normals: smooth_normals(&positions, &indices), positions, indices, ..Default::default() }
}

fn model_of(primitive: Primitive, rest: Transform) -> Model {
    let mut model = Model::default();
    add_prop(&mut model, "sheet", None, rest, primitive);
    model
}

/// The same surface with a vertex for each triangle corner, in two primitives, as an OBJ importer might leave
/// it.
fn split(whole: &Primitive) -> Model {
    let half = |corners: &[u32]| Primitive {
        positions: corners.iter().map(|&it| whole.positions[it as usize]).collect(),
        normals: corners.iter().filter_map(|&it| whole.normals.get(it as usize).copied()).collect(),
        source_vertices: corners.to_vec(),
        indices: (0..corners.len() as u32).collect(),
        ..Default::default()
    };
    let mut model = model_of(Primitive::default(), Transform::IDENTITY);
    model.meshes[0].primitives = whole.indices.chunks(whole.indices.len() / 2).rev().map(half).collect();
    model.meshes[0].source_vertex_count = Some(whole.positions.len());
    model
}

/// Checks that `shape` turns `base` into `expected`, and returns how many deltas that took.
#[track_caller]
fn deltas_to_reach(mut base: Model, shape: &Model, expected: &Model) -> usize {
    add_shape(&mut base, "bump", shape).unwrap();
    base.validate().unwrap();
    let pose = Pose { weights: vec![vec![1.0]], ..Pose::rest(&base) };
    assert_same_vertices(&pose.deform(&base), &Pose::rest(expected).deform(expected));
    base.meshes[0].primitives.iter().map(|primitive| primitive.targets[0].len()).sum()
}

fn whole(primitive: Primitive) -> Model {
    model_of(primitive, Transform::IDENTITY)
}

#[test]
fn a_shape_keeps_only_the_moved_vertex_and_the_normals_around_it() {
    let bumped = whole(sheet(1.0));
    let without_normals = whole(Primitive { normals: Vec::new(), ..sheet(1.0) });
    let smoothed_otherwise = whole(Primitive { normals: vec![vec3(0.0, 0.6, 0.8); 81], ..sheet(1.0) });
    for shape in [&bumped, &without_normals, &smoothed_otherwise] {
        assert_eq!(deltas_to_reach(whole(sheet(0.0)), shape, &bumped), 7);
    }
}

#[test]
fn authored_normals_are_kept() {
    let mut shape = sheet(1.0);
    shape.normals[MIDDLE as usize] = vec3(0.6, 0.0, 0.8);
    assert_eq!(deltas_to_reach(whole(sheet(0.0)), &whole(shape.clone()), &whole(shape)), 7);
}

#[test]
fn the_file_s_vertex_order_survives_splitting_on_either_side() {
    assert_eq!(deltas_to_reach(whole(sheet(0.0)), &split(&sheet(1.0)), &whole(sheet(1.0))), 7);
    for shape in [whole(sheet(1.0)), split(&Primitive { normals: Vec::new(), ..sheet(1.0) })] {
        assert_eq!(deltas_to_reach(split(&sheet(0.0)), &shape, &split(&sheet(1.0))), 7 * 6);
    }
}

#[test]
fn a_shape_may_lie_beside_its_base_in_other_units_and_axes() {
    let rest = Transform {
        translation: Vec3::X * 5.0,
        rotation: Quat::from_rotation_x(1.5),
        scale: Vec3::splat(0.01),
    };
    let mut shape = sheet(1.0);
    shape.positions.iter_mut().for_each(|it| *it = rest.rotation.inverse() * *it * 100.0);
    shape.normals.iter_mut().for_each(|it| *it = rest.rotation.inverse() * *it);
    assert_eq!(deltas_to_reach(whole(sheet(0.0)), &model_of(shape, rest), &whole(sheet(1.0))), 7);
}

#[test]
fn weights_and_their_tracks_gain_a_zero() {
    let mut base = whole(sheet(0.0));
    add_target(&mut base, 0, "old", 0, 0.5);
    let tracks = vec![weights(0, &[0.0, 1.0], &[0.2, 0.8])];
    base.clips.push(Clip { duration: 1.0, tracks, ..Default::default() });
    add_shape(&mut base, "bump", &whole(sheet(1.0))).unwrap();
    base.validate().unwrap();
    assert_eq!(base.nodes[0].weights, [0.5, 0.0]);
    assert_eq!(base.clips[0].tracks[0].values, [0.2, 0.0, 0.8, 0.0]);
}

#[test]
fn another_vertex_count_and_a_taken_name_are_refused() {
    let mut base = split(&sheet(0.0));
    let message = add_shape(&mut base, "bump", &whole(triangle())).unwrap_err().to_string();
    assert!(message.starts_with("the shape has 3 vertices and the base has 81"), "{message}");
    add_shape(&mut base, "bump", &whole(sheet(0.0))).unwrap();
    assert_eq!(base.repairs, ["shape `bump` is the same as the base, and moves nothing"]);
    assert!(add_shape(&mut base, "bump", &whole(sheet(1.0))).unwrap_err().to_string().contains("already"));
}
