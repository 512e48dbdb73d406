//! Rewrites whatever a [`Model`] allows but glTF forbids, without changing any pose.

use std::collections::{HashMap, HashSet};

use glam::Affine3A;

use super::{keys, opacity};
use crate::model::{Influences, Joint, Model, Node, Property, Transform};

pub fn to_gltf_rules(mut model: Model) -> Model {
    drop_empty_meshes(&mut model);
    skin_all_primitives_or_none(&mut model);
    drop_empty_skins(&mut model);
    list_each_joint_once(&mut model);
    give_joints_a_common_root(&mut model);
    keep_visibility_from_children(&mut model);
    if model.nodes.is_empty() && !model.clips.is_empty() {
        model.nodes.push(Node::default());
    }
    for clip in &mut model.clips {
        keys::conform(clip, &model.nodes[0]);
    }
    opacity::pack_into_alpha(&mut model);
    model
}

/// Removes the items that fail `keep`, and gives the new index of each old one.
fn retain<T>(items: &mut Vec<T>, keep: impl Fn(&T) -> bool) -> Vec<Option<usize>> {
    let mut next = 0..;
    let new_indices = items.iter().map(|item| if keep(item) { next.next() } else { None }).collect();
    items.retain(keep);
    new_indices
}

fn drop_empty_meshes(model: &mut Model) {
    for mesh in &mut model.meshes {
        mesh.primitives.retain(|primitive| !primitive.positions.is_empty());
    }
    let new_indices = retain(&mut model.meshes, |mesh| !mesh.primitives.is_empty());
    for node in &mut model.nodes {
        node.mesh = node.mesh.and_then(|mesh| new_indices[mesh]);
        if node.mesh.is_none() {
            node.weights.clear();
        }
    }
    for clip in &mut model.clips {
        clip.tracks
            .retain(|track| track.property != Property::Weights || model.nodes[track.node].mesh.is_some());
    }
}

/// glTF needs weights on every primitive of a skinned mesh. A primitive without weights follows its node, so
/// that node is added to the skin as the primitive's joint.
fn skin_all_primitives_or_none(model: &mut Model) {
    let mut users = vec![0; model.meshes.len()];
    model.nodes.iter().filter_map(|node| node.mesh).for_each(|mesh| users[mesh] += 1);
    for (index, node) in model.nodes.iter_mut().enumerate() {
        let primitives = node.mesh.map_or(&[][..], |mesh| &model.meshes[mesh].primitives);
        let rigid = primitives.iter().filter(|primitive| primitive.influences.is_empty()).count();
        node.skin = node.skin.filter(|_| rigid < primitives.len());
        let (Some(skin), Some(mut mesh), 1..) = (node.skin, node.mesh, rigid) else { continue };

        let mut skin = model.skins[skin].clone();
        let own = Influences::rigid(skin.joints.len() as u16);
        skin.joints.push(Joint { node: index, joint_from_mesh: Affine3A::IDENTITY });
        model.skins.push(skin);
        if users[mesh] > 1 {
            users[mesh] -= 1;
            model.meshes.push(model.meshes[mesh].clone());
            mesh = model.meshes.len() - 1;
        }
        for primitive in &mut model.meshes[mesh].primitives {
            primitive.influences.resize(primitive.positions.len(), own);
        }
        node.skin = Some(model.skins.len() - 1);
        node.mesh = Some(mesh);
    }
}

/// In glTF a hidden node hides its descendants too. So a node with children hands its mesh and its visibility
/// to a new child.
fn keep_visibility_from_children(model: &mut Model) {
    let tracks = model.clips.iter().flat_map(|clip| &clip.tracks);
    let switched: HashSet<usize> =
        tracks.filter(|track| track.property == Property::Visibility).map(|track| track.node).collect();
    let mut new_children = HashMap::new();
    for (index, children) in model.children().into_iter().enumerate() {
        let node = &mut model.nodes[index];
        if !children.is_empty() && (node.is_hidden || switched.contains(&index)) {
            let bare =
                Node { name: node.name.clone(), parent: node.parent, rest: node.rest, ..Node::default() };
            let child =
                Node { parent: Some(index), rest: Transform::IDENTITY, ..std::mem::replace(node, bare) };
            if child.mesh.is_some() {
                new_children.insert(index, Some(model.nodes.len()));
                model.nodes.push(child);
            } else {
                new_children.insert(index, None);
            }
        }
    }
    for clip in &mut model.clips {
        clip.tracks.retain_mut(|track| match new_children.get(&track.node) {
            Some(child) if !track.property.is_transform() => {
                child.inspect(|&child| track.node = child).is_some()
            }
            _ => true,
        });
    }
}

fn drop_empty_skins(model: &mut Model) {
    let new_indices = retain(&mut model.skins, |skin| !skin.joints.is_empty());
    for node in &mut model.nodes {
        node.skin = node.skin.and_then(|skin| new_indices[skin]);
    }
}

/// glTF lists a node only once in a skin, so each repeat is replaced by a new child with an identity
/// transform.
fn list_each_joint_once(model: &mut Model) {
    let mut proxy_nodes = HashMap::new();
    for skin in &mut model.skins {
        let mut listed = HashSet::new();
        for joint in &mut skin.joints {
            while !listed.insert(joint.node) {
                joint.node = *proxy_nodes.entry(joint.node).or_insert_with(|| {
                    model.nodes.push(Node { parent: Some(joint.node), ..Node::default() });
                    model.nodes.len() - 1
                });
            }
        }
    }
}

fn give_joints_a_common_root(model: &mut Model) {
    let mut root_of: Vec<usize> = (0..model.nodes.len()).collect();
    for node in model.parents_first() {
        root_of[node] = model.nodes[node].parent.map_or(node, |parent| root_of[parent]);
    }
    let common = model.nodes.len();
    for skin in &model.skins {
        let roots = skin.joints.iter().map(|joint| root_of[joint.node]);
        if roots.clone().min() != roots.clone().max() {
            model.nodes.resize(common + 1, Node::default());
            roots.for_each(|root| model.nodes[root].parent = Some(common));
        }
    }
}
