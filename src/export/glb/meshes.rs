//! Meshes, in the smallest of the plain component types that lose nothing.

use glam::{Vec3, Vec4};
use serde_json::{Value, json};

use super::binary::{BinaryChunk, Usage};
use crate::model::{Delta, Influences, Mesh, Model, Primitive};

const POINTS: u32 = 0;

pub fn write(model: &Model, mesh: &Mesh, binary: &mut BinaryChunk) -> Value {
    let is_named = mesh.target_names.iter().any(|name| !name.is_empty());
    json!({
        "name": mesh.name,
        "primitives": mesh.primitives.iter().map(|part| primitive(model, part, binary)).collect::<Value>(),
        "extras": { "targetNames": is_named.then_some(&mesh.target_names) },
    })
}

fn primitive(model: &Model, primitive: &Primitive, binary: &mut BinaryChunk) -> Value {
    let count = primitive.positions.len();
    let positions = binary
        .accessor_with_bounds(bytemuck::cast_slice::<_, [f32; 3]>(&primitive.positions), Usage::Vertices);
    let mut attributes = json!({
        "POSITION": positions,
        "NORMAL": attribute(binary, primitive.normals.iter().map(|normal| normal.to_array())),
        "TANGENT": attribute(binary, unit_tangents(primitive).unwrap_or_default()),
        "COLOR_0": colors(binary, &primitive.colors),
    });

    // glTF numbers UV sets without gaps, and every set that the material uses must exist.
    let maps =
        primitive.material.iter().flat_map(|&material| model.materials[material].maps.iter().flatten());
    let filled = (0..2).filter(|&set| !primitive.uv_sets[set].is_empty());
    let sets = maps.map(|map| map.uv_set).chain(filled).max().map_or(0, |last| last + 1);
    for (set, uvs) in primitive.uv_sets[..sets].iter().enumerate() {
        let uvs = (0..count).map(|vertex| uvs.get(vertex).copied().unwrap_or_default().to_array());
        attributes[format!("TEXCOORD_{set}")] = attribute(binary, uvs).into();
    }
    write_influences(binary, &primitive.influences, &mut attributes);

    let indices = match &primitive.indices[..] {
        [] => None,
        // The largest value of a type is reserved for restarting strips.
        indices if count <= usize::from(u16::MAX) => {
            Some(binary.accessor(&indices.iter().map(|&i| [i as u16]).collect::<Vec<_>>(), Usage::Indices))
        }
        indices => Some(binary.accessor(indices.as_chunks::<1>().0, Usage::Indices)),
    };
    let targets = primitive.targets.iter().map(|deltas| target(binary, count, deltas, &attributes));
    json!({
        "targets": targets.collect::<Value>(),
        "attributes": attributes,
        "indices": indices,
        "mode": indices.is_none().then_some(POINTS),
        "material": primitive.material,
    })
}

fn attribute<const N: usize>(
    binary: &mut BinaryChunk,
    values: impl IntoIterator<Item = [f32; N]>,
) -> Option<usize> {
    let values: Vec<[f32; N]> = values.into_iter().collect();
    (!values.is_empty()).then(|| binary.accessor(&values, Usage::Vertices))
}

/// The normalised tangents. `None` if there are no normals or a tangent has no direction, so that the reader
/// computes its own.
fn unit_tangents(primitive: &Primitive) -> Option<Vec<[f32; 4]>> {
    let unit =
        |tangent: &Vec4| Some(tangent.truncate().try_normalize()?.extend(tangent.w.signum()).to_array());
    primitive.normals.first()?;
    primitive.tangents.iter().map(unit).collect()
}

fn colors(binary: &mut BinaryChunk, colors: &[Vec4]) -> Option<usize> {
    let clamped = colors.iter().map(|color| color.clamp(Vec4::ZERO, Vec4::ONE));
    if clamped.clone().all(|color| color.w == 1.0) {
        attribute(binary, clamped.map(|color| color.truncate().to_array()))
    } else {
        attribute(binary, clamped.map(|color| color.to_array()))
    }
}

fn write_influences(binary: &mut BinaryChunk, influences: &[Influences], attributes: &mut Value) {
    // glTF requires each joint at most once per vertex, and weights that sum to 1 more exactly than a `Model`
    // guarantees.
    let exact = |vertex: &Influences| Influences::from_pairs(vertex.joints.into_iter().zip(vertex.weights));
    let influences: Vec<Influences> = influences.iter().filter_map(exact).collect();
    let max_influences = influences.iter().map(|vertex| vertex.iter().count()).max().unwrap_or(0);
    for set in 0..max_influences.div_ceil(4) {
        let joints: Vec<[u16; 4]> =
            influences.iter().map(|vertex| vertex.joints.as_chunks().0[set]).collect();
        let joints = if joints.as_flattened().iter().all(|&joint| joint < 256) {
            let bytes: Vec<[u8; 4]> = joints.iter().map(|four| four.map(|joint| joint as u8)).collect();
            binary.accessor(&bytes, Usage::Vertices)
        } else {
            binary.accessor(&joints, Usage::Vertices)
        };
        let weights = influences.iter().map(|vertex| vertex.weights.as_chunks::<4>().0[set]);
        attributes[format!("JOINTS_{set}")] = joints.into();
        attributes[format!("WEIGHTS_{set}")] = attribute(binary, weights).into();
    }
}

/// Writes a morph target. glTF lets it move only the `attributes` that its primitive has, and requires at
/// least one.
fn target(binary: &mut BinaryChunk, count: usize, deltas: &[Delta], attributes: &Value) -> Value {
    let mut offsets = |name: &str, offset: fn(&Delta) -> Vec3| {
        let moved = deltas.iter().filter(|delta| offset(delta) != Vec3::ZERO);
        let listed: Vec<_> = moved.map(|delta| (delta.vertex, offset(delta).to_array())).collect();
        let is_needed = name == "POSITION" || !(listed.is_empty() || attributes[name].is_null());
        is_needed.then(|| binary.morph_accessor(count, &listed))
    };
    json!({
        "POSITION": offsets("POSITION", |delta| delta.position),
        "NORMAL": offsets("NORMAL", |delta| delta.normal),
        "TANGENT": offsets("TANGENT", |delta| delta.tangent),
    })
}
