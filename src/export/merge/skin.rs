//! Merges skinned and rigid meshes onto one skin.

use glam::Affine3A;

use crate::assets::assemble::rebind::{Binds, BoundMesh};
use crate::model::{Joint, Model, Node, Skin};

/// Returns the merged skin, and renumbers the joints of all `parts` to index it. The skin lists each node
/// once and has one root, as glTF requires. Nodes are added to `model` where those rules need them.
pub fn merge(model: &mut Model, parts: &mut [(usize, BoundMesh)]) -> Skin {
    let mut joints: Vec<Joint> = Vec::new();
    // The joint indices of each node. The first joint is on the node itself, and any others are on proxy
    // children.
    let mut joints_of = vec![Vec::new(); model.nodes.len()];
    for joint in model.skins.iter().flat_map(|skin| &skin.joints) {
        if joints_of[joint.node].is_empty() {
            joints_of[joint.node].push(joints.len());
            joints.push(*joint);
        }
    }
    let mut is_bone: Vec<bool> = joints_of.iter().map(|joints| !joints.is_empty()).collect();
    model.clips.iter().flat_map(|clip| &clip.tracks).for_each(|track| is_bone[track.node] = true);

    let mut binds = Binds::new(model, &joints);
    for (_, part) in parts {
        part.joints.iter_mut().for_each(|joint| move_to_carrying_bone(joint, model, &is_bone));
        binds.adopt(part);
        let mut index_of = |joint: &Joint| {
            let indices = &mut joints_of[joint.node];
            let known =
                indices.iter().copied().find(|&it| joints[it].joint_from_mesh == joint.joint_from_mesh);
            known.unwrap_or_else(|| {
                let node = if indices.is_empty() {
                    joint.node
                } else {
                    add_proxy_node(model, joint.node, indices.len())
                };
                indices.push(joints.len());
                joints.push(Joint { node, ..*joint });
                joints.len() - 1
            })
        };
        let indices: Vec<u16> = part.joints.iter().map(|joint| index_of(joint) as u16).collect();
        part.renumber(&indices, false);
    }

    let mut roots: Vec<usize> =
        joints.iter().filter_map(|joint| model.ancestors(joint.node).last()).collect();
    roots.dedup();
    if roots.len() > 1 {
        let root = model.nodes.len();
        roots.into_iter().for_each(|node| model.nodes[node].parent = Some(root));
        model.nodes.push(Node { name: "skeleton".into(), ..Default::default() });
    }
    Skin { name: "merged".into(), joints }
}

/// Moves a prop's joint up through nodes that never move, to the bone that carries it.
fn move_to_carrying_bone(joint: &mut Joint, model: &Model, is_bone: &[bool]) {
    while let Some(parent) = model.nodes[joint.node].parent.filter(|_| !is_bone[joint.node]) {
        let parent_from_node: Affine3A = model.nodes[joint.node].rest.to_affine();
        *joint = Joint { node: parent, joint_from_mesh: parent_from_node * joint.joint_from_mesh };
    }
}

/// Adds a child with an identity transform, so that `node` can have another inverse bind matrix.
fn add_proxy_node(model: &mut Model, node: usize, number: usize) -> usize {
    let name = format!("{}.bind{number}", model.nodes[node].name);
    model.nodes.push(Node { name, parent: Some(node), ..Default::default() });
    model.nodes.len() - 1
}
