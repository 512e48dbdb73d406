//! Generates the normals and tangents that a file left out, and their morph deltas.
//!
//! When a vertex must be split, the copy is appended, so the file's own vertices keep their indices.

use std::collections::{BTreeMap, HashMap};

use bevy_mikktspace::TangentSpace;
use glam::{DVec3, Vec2, Vec3, Vec4};

use crate::model::{Delta, Map, Primitive, area_vector, smooth_normals};

/// Gives each triangle its face's normal, as glTF asks of a primitive without normals.
pub fn add_flat_normals(primitive: &mut Primitive) {
    let morphs = primitive.targets.iter().any(|deltas| !deltas.is_empty());
    let faces = primitive.indices.as_chunks::<3>().0.iter().enumerate().map(|(index, triangle)| {
        let normal =
            smooth_normals(&triangle.map(|vertex| primitive.positions[vertex as usize]), &[0, 1, 2])[0];
        // With morphs, no two faces share a vertex: a morph may fold faces that are coplanar at rest.
        [if morphs { [index as u32; 4] } else { normal.extend(0.0).to_array().map(f32::to_bits) }; 3]
    });
    let corners: Vec<[u32; 4]> = faces.flatten().collect();
    split_corners(primitive, &corners);
    primitive.normals = smooth_normals(&primitive.positions, &primitive.indices);
    follow_targets(
        primitive,
        |primitive, positions| smooth_normals(positions, &primitive.indices),
        |delta| &mut delta.normal,
    );
}

/// Smooths across the edges where faces meet at less than a crease, and keeps all others hard. It has no morphs.
pub fn add_creased_normals(primitive: &mut Primitive) {
    /// The cosine of 35 degrees. A hill or a column of twelve sides is smooth, and a bevel is not.
    const CREASE: f64 = 0.82;
    /// A corner is smoothed with at most this many faces, so that a fan does not take quadratic time.
    const MAX_FACES: usize = 32;
    let position = |corner: usize| primitive.positions[primitive.indices[corner] as usize];
    let faces =
        (0..primitive.indices.len() / 3).map(|face| area_vector([0, 1, 2].map(|it| position(3 * face + it))));
    let faces: Vec<_> = faces.map(|area| (area, area.normalize_or_zero())).collect();
    let mut corners: Vec<_> = (0..primitive.indices.len())
        .map(|corner| ((position(corner) + 0.0).to_array().map(f32::to_bits), corner))
        .collect();
    corners.sort_unstable();
    let mut normals = vec![[0; 4]; corners.len()];
    for around in corners.chunk_by(|a, b| a.0 == b.0).flat_map(|around| around.chunks(MAX_FACES)) {
        for &(_, corner) in around {
            let alike = around
                .iter()
                .map(|other| faces[other.1 / 3])
                .filter(|other| other.1.dot(faces[corner / 3].1) > CREASE);
            let normal = alike.map(|(area, _)| area).sum::<DVec3>().normalize_or(DVec3::Y);
            normals[corner] = normal.as_vec3().extend(0.0).to_array().map(f32::to_bits);
        }
    }
    split_corners(primitive, &normals);
    primitive.normals = vec![Vec3::Y; primitive.positions.len()];
    for (&vertex, normal) in primitive.indices.iter().zip(normals) {
        primitive.normals[vertex as usize] = Vec4::from(normal.map(f32::from_bits)).truncate();
    }
}

/// MikkTSpace tangents for the UVs that `normal_map` is sampled with.
pub fn add_tangents(primitive: &mut Primitive, normal_map: &Map) {
    // V points up in MikkTSpace, and down in images.
    let uv = |primitive: &Primitive, vertex: u32| {
        let uv = primitive.uv_sets[normal_map.uv_set].get(vertex as usize).copied().unwrap_or_default();
        normal_map.image_from_uv.transform_point2(uv) * Vec2::new(1.0, -1.0)
    };
    let uvs = primitive.indices.iter().map(|&vertex| uv(primitive, vertex)).collect();
    let mut corners =
        Corners { primitive, uvs, tangents: vec![[1.0, 0.0, 0.0, 1.0]; primitive.indices.len()] };
    // The error type is uninhabited, so this cannot fail.
    let _ = bevy_mikktspace::generate_tangents(&mut corners);
    let tangents = corners.tangents;
    split_corners(primitive, bytemuck::cast_slice(&tangents));
    primitive.tangents = vec![Vec4::X + Vec4::W; primitive.positions.len()];
    for (&vertex, tangent) in primitive.indices.iter().zip(tangents) {
        primitive.tangents[vertex as usize] = tangent.into();
    }

    let along_u = |primitive: &Primitive, positions: &[Vec3]| {
        let mut sums = vec![Vec3::ZERO; positions.len()];
        for triangle in primitive.indices.as_chunks::<3>().0 {
            let [p, q, r] = triangle.map(|v| positions[v as usize]);
            let [a, b, c] = triangle.map(|v| uv(primitive, v));
            let tangent = ((q - p) * (c - a).y - (r - p) * (b - a).y) * (b - a).perp_dot(c - a).signum();
            triangle.iter().for_each(|&vertex| sums[vertex as usize] += tangent.normalize_or_zero());
        }
        sums.into_iter().map(Vec3::normalize_or_zero).collect()
    };
    follow_targets(primitive, along_u, |delta| &mut delta.tangent);
}

/// Stores in `field` of each target's deltas how that target changes the direction that `measure` computes
/// for each vertex.
fn follow_targets(
    primitive: &mut Primitive,
    measure: impl Fn(&Primitive, &[Vec3]) -> Vec<Vec3>,
    field: fn(&mut Delta) -> &mut Vec3,
) {
    let at_rest = measure(primitive, &primitive.positions);
    for target in 0..primitive.targets.len() {
        let mut deltas: BTreeMap<u32, Delta> =
            primitive.targets[target].iter().map(|delta| (delta.vertex, *delta)).collect();
        let mut positions = primitive.positions.clone();
        deltas.values().for_each(|delta| positions[delta.vertex as usize] += delta.position);
        for (vertex, (after, before)) in (0..).zip(measure(primitive, &positions).into_iter().zip(&at_rest)) {
            if !after.abs_diff_eq(*before, 1e-4) {
                *field(deltas.entry(vertex).or_insert(Delta { vertex, ..Delta::default() })) =
                    after - *before;
            }
        }
        primitive.targets[target] = deltas.into_values().collect();
    }
}

/// Splits vertices so that triangle corners share a vertex only if they have the same key.
fn split_corners(primitive: &mut Primitive, keys: &[[u32; 4]]) {
    let count = primitive.positions.len();
    let mut first_keys = vec![None; count];
    let mut copies = HashMap::new();
    let mut originals = Vec::new();
    for (vertex, &key) in primitive.indices.iter_mut().zip(keys) {
        if *first_keys[*vertex as usize].get_or_insert(key) != key {
            *vertex = *copies.entry((*vertex, key)).or_insert_with(|| {
                originals.push(*vertex);
                (count + originals.len() - 1) as u32
            });
        }
    }

    fn copy<T: Copy>(values: &mut Vec<T>, originals: &[u32]) {
        if !values.is_empty() {
            originals.iter().for_each(|&original| values.push(values[original as usize]));
        }
    }
    copy(&mut primitive.positions, &originals);
    copy(&mut primitive.normals, &originals);
    copy(&mut primitive.tangents, &originals);
    copy(&mut primitive.colors, &originals);
    copy(&mut primitive.influences, &originals);
    primitive.uv_sets.iter_mut().for_each(|uvs| copy(uvs, &originals));
    for deltas in &mut primitive.targets {
        let own = deltas.len();
        for (vertex, original) in (count as u32..).zip(&originals) {
            if let Ok(found) = deltas[..own].binary_search_by_key(original, |delta| delta.vertex) {
                deltas.push(Delta { vertex, ..deltas[found] });
            }
        }
    }
}

struct Corners<'a> {
    primitive: &'a Primitive,
    uvs: Vec<Vec2>,
    tangents: Vec<[f32; 4]>,
}

impl bevy_mikktspace::Geometry for Corners<'_> {
    fn num_faces(&self) -> usize {
        self.uvs.len() / 3
    }

    fn num_vertices_of_face(&self, _: usize) -> usize {
        3
    }

    fn position(&self, face: usize, corner: usize) -> [f32; 3] {
        self.primitive.positions[self.primitive.indices[face * 3 + corner] as usize].into()
    }

    fn normal(&self, face: usize, corner: usize) -> [f32; 3] {
        self.primitive.normals[self.primitive.indices[face * 3 + corner] as usize].into()
    }

    fn tex_coord(&self, face: usize, corner: usize) -> [f32; 2] {
        self.uvs[face * 3 + corner].into()
    }

    fn set_tangent(&mut self, space: Option<TangentSpace>, face: usize, corner: usize) {
        self.tangents[face * 3 + corner] = space.unwrap_or_default().tangent_encoded();
    }
}
