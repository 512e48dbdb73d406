//! The node hierarchy, the default scene and skins.

use glam::{Affine3A, Mat4, Quat, Vec3, Vec4};
use gltf::json;
use serde::Deserialize;

use super::accessor::Accessor;
use super::buffers::Buffers;
use super::document::{Document, extension, item, label, read_each};
use crate::import::affine;
use crate::import::error::{Context, ReadError};
use crate::model::{Joint, Model, Node, Skin, Transform};

#[derive(Deserialize)]
struct Visibility {
    visible: Option<bool>,
}

/// Fills `model.nodes`. The meshes must have been read.
pub fn read(document: &Document, model: &mut Model) -> Result<(), ReadError> {
    model.nodes = vec![Node::default(); document.nodes.len()];
    link_parents(document, &mut model.nodes)?;
    let shown = in_default_scene(document, model)?;
    read_each("node", &document.nodes, |index, json| {
        let label = label("Node", index, json.name.as_deref());
        let node = &mut model.nodes[index];
        node.name = json.name.clone().unwrap_or_default();
        let extensions = json.extensions.as_ref().map(|extensions| &extensions.others);
        let visibility = extension::<Visibility>(extensions, &["KHR_node_visibility"])?;
        node.is_hidden = visibility.is_some_and(|visibility| visibility.visible == Some(false));
        node.skin = json.skin.map(|skin| skin.value());
        node.mesh = json.mesh.map(|mesh| mesh.value()).filter(|_| shown[index]);
        if let Some(mesh) = node.mesh {
            let targets = item("mesh", &model.meshes, mesh)?.target_names.len();
            let weights = json.weights.as_ref().or(document.meshes[mesh].weights.as_ref());
            if let Some(listed) = weights.map(Vec::len).filter(|&listed| listed != targets) {
                let cause = format!("{listed} default weights for {targets} morph targets");
                model.repairs.push(format!("{label} has {cause}; those that match are used."));
            }
            node.weights =
                weights.into_iter().flatten().copied().chain(std::iter::repeat(0.0)).take(targets).collect();
        }
        match json.matrix.filter(|matrix| *matrix != Mat4::IDENTITY.to_cols_array()) {
            Some(matrix) => set_rest_from_matrix(&mut model.nodes, index, affine_part(matrix))?,
            None => node.rest = transform(json, &label, &mut model.repairs),
        }
        Ok(())
    })?;
    Ok(())
}

fn link_parents(document: &Document, nodes: &mut [Node]) -> Result<(), ReadError> {
    read_each("node", &document.nodes, |parent, json| {
        for child in json.children.iter().flatten().map(|child| child.value()) {
            if let Some(other) = item("child", nodes, child)?.parent.filter(|&other| other != parent) {
                return Err(ReadError::new(format_args!(
                    "its child {child} is also a child of node {other}"
                )));
            }
            nodes[child].parent = Some(parent);
        }
        Ok(())
    })?;
    Ok(())
}

/// Whether each node is in the default scene. A file without scenes shows all its nodes.
fn in_default_scene(document: &Document, model: &Model) -> Result<Vec<bool>, ReadError> {
    let mut shown = vec![document.scenes.is_empty(); model.nodes.len()];
    if !document.scenes.is_empty() {
        let scene = document.scene.map_or(0, |scene| scene.value());
        for root in &item("scene", &document.scenes, scene)?.nodes {
            item("node", &shown, root.value()).with_context(|| format!("scene {scene}"))?;
            shown[root.value()] = true;
        }
        for node in model.parents_first() {
            shown[node] |= model.nodes[node].parent.is_some_and(|parent| shown[parent]);
        }
    }
    Ok(shown)
}

fn transform(json: &json::Node, label: &str, repairs: &mut Vec<String>) -> Transform {
    let mut rotation = json.rotation.map_or(Vec4::W, |rotation| rotation.0.into());
    if !normalise(&mut rotation) {
        repairs.push(format!("{label} has a rotation that is not of unit length, normalised."));
    }
    Transform {
        translation: json.translation.map_or(Vec3::ZERO, Vec3::from),
        rotation: Quat::from_vec4(rotation),
        scale: json.scale.map_or(Vec3::ONE, Vec3::from),
    }
}

/// Normalises a quaternion. Returns true if its length was within quantisation error of 1. A quaternion that
/// is not finite is left for the validator to refuse.
pub fn normalise(rotation: &mut Vec4) -> bool {
    let error = (rotation.length() - 1.0).abs();
    if error > 1e-6 && rotation.is_finite() {
        *rotation = rotation.normalize_or(Vec4::W);
    }
    error < 0.02
}

/// glTF forbids shear, but exporters write it. A sheared matrix is split between the node, which keeps a
/// rotation, and an added parent, which takes the rest.
fn set_rest_from_matrix(
    nodes: &mut Vec<Node>,
    index: usize,
    parent_from_node: Affine3A,
) -> Result<(), ReadError> {
    if !parent_from_node.is_finite() {
        return Err(ReadError::new("its matrix is not finite"));
    }
    let (outer, inner) = affine::decompose(parent_from_node);
    nodes[index].rest = inner.map_or(outer, |rotation| Transform { rotation, ..Transform::IDENTITY });
    if inner.is_some() {
        let added = nodes.len();
        let parent = nodes[index].parent.replace(added);
        nodes.push(Node { parent, rest: outer, ..Node::default() });
    }
    Ok(())
}

fn affine_part(columns: [f32; 16]) -> Affine3A {
    Affine3A::from_mat4(Mat4::from_cols_array(&columns))
}

pub fn read_skins(document: &Document, buffers: &Buffers) -> Result<Vec<Skin>, ReadError> {
    read_each("skin", &document.skins, |_, skin| {
        let open = |index| Accessor::open(document, buffers, index, &[16]);
        let matrices = skin.inverse_bind_matrices.map(open).transpose()?;
        let count = skin.joints.len();
        if let Some(found) = matrices.as_ref().map(|matrices| matrices.count).filter(|&found| found < count) {
            return Err(ReadError::new(format_args!("{found} inverse bind matrices for {count} joints")));
        }
        let joints = read_each("joint", &skin.joints, |index, node| {
            item("node", &document.nodes, node.value())?;
            let joint_from_mesh = matrices.as_ref().map_or(Affine3A::IDENTITY, |m| affine_part(m.get(index)));
            Ok(Joint { node: node.value(), joint_from_mesh })
        })?;
        Ok(Skin { name: skin.name.clone().unwrap_or_default(), joints })
    })
}
