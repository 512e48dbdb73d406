//! Writes a whole model as binary glTF. `conform` first rewrites whatever glTF forbids, without changing any
//! pose, so that the other modules only serialise.

mod binary;
mod conform;
mod keys;
mod materials;
mod meshes;
mod opacity;
#[cfg(test)]
mod tests;

use std::collections::HashSet;

use glam::{Mat4, Quat, Vec3};
use serde_json::{Value, json};

use self::binary::{BinaryChunk, Usage};
use super::ExportError;
use crate::model::{Clip, Interpolation, Model, Property, Skin, Track};

const VISIBILITY: &str = "KHR_node_visibility";
const POINTER: &str = "KHR_animation_pointer";

/// Encodes `model` as a GLB file. The output is deterministic, and nodes, clips and vertices keep their
/// indices.
pub fn glb(model: &Model) -> Result<Vec<u8>, ExportError> {
    model.validate().map_err(ExportError::Invalid)?;
    let model = conform::to_gltf_rules(model.clone());
    model.validate().map_err(ExportError::Invalid)?;

    let mut binary = BinaryChunk::default();
    let roots: Vec<usize> =
        (0..model.nodes.len()).filter(|&node| model.nodes[node].parent.is_none()).collect();
    let mut root = json!({
        "asset": { "version": "2.0", "generator": "Throng" },
        "scene": 0,
        "scenes": [{ "nodes": roots }],
        "nodes": nodes(&model),
        "meshes": model.meshes.iter().map(|mesh| meshes::write(&model, mesh, &mut binary)).collect::<Value>(),
        "skins": model.skins.iter().map(|skin| write_skin(skin, &mut binary)).collect::<Value>(),
        "animations": model.clips.iter().map(|clip| write_clip(clip, &mut binary)).collect::<Value>(),
    });
    let mut extensions = materials::write(&model, &mut binary, &mut root)?;
    if visibility_tracks(&model).next().is_some() {
        extensions.extend([VISIBILITY, POINTER]);
    } else if model.nodes.iter().any(|node| node.is_hidden) {
        extensions.push(VISIBILITY);
    }
    root["extensionsUsed"] = extensions.into();
    let buffer = binary.finish(&mut root);
    compact_json(&mut root);
    container(root.to_string().into_bytes(), buffer)
}

fn visibility_tracks(model: &Model) -> impl Iterator<Item = &Track> {
    model.clips.iter().flat_map(|clip| &clip.tracks).filter(|track| track.property == Property::Visibility)
}

fn nodes(model: &Model) -> Value {
    let switched: HashSet<usize> = visibility_tracks(model).map(|track| track.node).collect();
    let nodes = model.nodes.iter().zip(model.children()).enumerate().map(|(index, (node, children))| {
        let has_visibility = node.is_hidden || switched.contains(&index);
        json!({
            "name": node.name,
            "children": children,
            "translation": non_default(node.rest.translation, Vec3::ZERO).map(|value| value.to_array()),
            "rotation": non_default(node.rest.rotation, Quat::IDENTITY)
                .map(|value| value.to_array().map(|number| number.clamp(-1.0, 1.0))),
            "scale": non_default(node.rest.scale, Vec3::ONE).map(|value| value.to_array()),
            "mesh": node.mesh,
            "skin": node.skin,
            "weights": node.weights.iter().any(|&weight| weight != 0.0).then_some(&node.weights),
            "extensions": has_visibility.then(|| json!({ VISIBILITY: { "visible": !node.is_hidden } })),
        })
    });
    nodes.collect()
}

fn write_skin(skin: &Skin, binary: &mut BinaryChunk) -> Value {
    let matrices = skin.joints.iter().map(|joint| Mat4::from(joint.joint_from_mesh).to_cols_array());
    json!({
        "name": skin.name,
        "joints": skin.joints.iter().map(|joint| joint.node).collect::<Value>(),
        "inverseBindMatrices": binary.accessor(&matrices.collect::<Vec<_>>(), Usage::BindMatrices),
    })
}

fn write_clip(clip: &Clip, binary: &mut BinaryChunk) -> Value {
    let mut channels = Vec::new();
    let mut samplers = Vec::new();
    for track in &clip.tracks {
        let values = &track.values;
        let (path, output) = match track.property {
            Property::Translation => {
                ("translation", binary.accessor(values.as_chunks::<3>().0, Usage::Other))
            }
            Property::Rotation => ("rotation", binary.accessor(values.as_chunks::<4>().0, Usage::Other)),
            Property::Scale => ("scale", binary.accessor(values.as_chunks::<3>().0, Usage::Other)),
            Property::Weights => ("weights", binary.accessor(values.as_chunks::<1>().0, Usage::Other)),
            Property::Visibility => {
                let bytes: Vec<[u8; 1]> = values.iter().map(|&value| [u8::from(value != 0.0)]).collect();
                ("pointer", binary.accessor(&bytes, Usage::Other))
            }
        };
        let interpolation = match track.interpolation {
            Interpolation::Step => Some("STEP"),
            Interpolation::Linear => None,
            Interpolation::CubicSpline => Some("CUBICSPLINE"),
        };
        let input = binary.accessor_with_bounds(track.times.as_chunks::<1>().0, Usage::Other);
        let target = if track.property == Property::Visibility {
            let pointer = format!("/nodes/{}/extensions/{VISIBILITY}/visible", track.node);
            json!({ "path": path, "extensions": { POINTER: { "pointer": pointer } } })
        } else {
            json!({ "node": track.node, "path": path })
        };
        channels.push(json!({ "sampler": samplers.len(), "target": target }));
        samplers.push(json!({ "input": input, "output": output, "interpolation": interpolation }));
    }
    json!({ "name": clip.name, "channels": channels, "samplers": samplers })
}

/// `None` for a default, which is then left out of the file.
fn non_default<T: PartialEq>(value: T, default: T) -> Option<T> {
    (value != default).then_some(value)
}

/// Removes null and empty members, and writes floats with no more digits than an `f32` needs.
fn compact_json(value: &mut Value) {
    match value {
        Value::Array(items) => items.iter_mut().for_each(compact_json),
        Value::Object(members) => members.retain(|key, member| {
            compact_json(member);
            match member {
                Value::Null => false,
                Value::String(text) => !text.is_empty(),
                Value::Array(items) => !items.is_empty(),
                // An empty extension object, such as `KHR_materials_unlit`, has meaning just by being
                // present.
                Value::Object(members) => !members.is_empty() || key.starts_with("KHR_"),
                _ => true,
            }
        }),
        Value::Number(number) if number.is_f64() => {
            let shortest = number.as_f64().and_then(|wide| (wide as f32).to_string().parse::<f64>().ok());
            *value = shortest.into();
        }
        _ => {}
    }
}

fn container(mut json: Vec<u8>, buffer: Vec<u8>) -> Result<Vec<u8>, ExportError> {
    json.resize(json.len().next_multiple_of(4), b' ');
    let chunks = [(b"JSON", &json), (b"BIN\0", &buffer)].into_iter().filter(|(_, data)| !data.is_empty());
    let bytes = 12 + chunks.clone().map(|(_, data)| 8 + data.len()).sum::<usize>();
    let length = u32::try_from(bytes).map_err(|_| ExportError::TooLarge { bytes })?;
    let mut file = Vec::with_capacity(bytes);
    file.extend([*b"glTF", 2_u32.to_le_bytes(), length.to_le_bytes()].as_flattened());
    for (kind, data) in chunks {
        file.extend([(data.len() as u32).to_le_bytes(), *kind].as_flattened());
        file.extend(data);
    }
    Ok(file)
}
