//! Keeps the joints that move the surface most, in the order of the skeleton's LODs. The others stay as nodes
//! that never move, and their vertices are bound to the nearest joint above that is kept.

use glam::Affine3A;

use crate::assets::assemble::rebind::{Binds, BoundMesh, transform_vertices};
use crate::assets::error_bounds::ErrorBounds;
use crate::assets::skeleton::Skeleton;
use crate::assets::{BakeInput, Channels};
use crate::error::{Error, ErrorKind};
use crate::model::{Influences, Joint, Model, Pose, Skin, blend_joints};

pub fn cap(input: &mut BakeInput, max: usize) -> Result<(), Error> {
    let Some(is_kept) = choose(input, max)? else { return Ok(()) };
    let model = &mut input.model;
    let model_from_nodes = Pose::rest(model).model_from_nodes(model);
    let mut binds = Binds::new(model, model.skins.iter().flat_map(|skin| &skin.joints));
    let mut skins = Vec::new();
    for node in 0..model.nodes.len() {
        let Some(mesh) = model.nodes[node].mesh else {
            model.nodes[node].skin = None;
            continue;
        };
        let mut bound = BoundMesh::new(model, node, &model.meshes[mesh]);
        rebind(&mut bound, model, &model_from_nodes, &is_kept);
        binds.adopt(&mut bound);
        model.meshes[mesh] = bound.mesh;
        model.nodes[node].skin = Some(skins.len());
        skins.push(Skin { name: model.nodes[node].name.clone(), joints: bound.joints });
    }
    model.skins = skins;
    for clip in &mut model.clips {
        clip.tracks.retain(|track| is_kept[track.node] || !track.property.is_transform());
    }
    Ok(())
}

/// For each node, whether it is a joint that stays. `None` if no more than `max` are posed anyway.
fn choose(input: &BakeInput, max: usize) -> Result<Option<Vec<bool>>, Error> {
    let skeleton = Skeleton::build(input, &ErrorBounds::measure(input), &Channels::find(&input.model))?;
    if skeleton.joints_within(0.0) <= max {
        return Ok(None);
    }
    // A limb of IK stays whole or goes whole.
    let splits_a_limb = |count: usize| {
        let mut limbs = input.limbs.iter().map(|limb| limb.nodes.map(|node| skeleton.anchors[node].joint));
        limbs.any(|[upper, _, end]| upper < count && end >= count)
    };
    // Some joint must carry each mesh.
    let fewest = skeleton.joints_within(f32::INFINITY);
    let count = (fewest..=max).rfind(|&count| !splits_a_limb(count)).ok_or_else(|| {
        let needed = (fewest..).find(|&count| !splits_a_limb(count)).unwrap_or(fewest);
        Error::new(ErrorKind::InvalidScene, format!("the character needs at least {needed} joints"))
    })?;
    let mut is_kept = vec![false; input.model.nodes.len()];
    skeleton.nodes[..count].iter().for_each(|&node| is_kept[node] = true);
    Ok(Some(is_kept))
}

/// Binds the mesh to kept joints alone, and moves its vertices so that the rest pose stays as it was.
fn rebind(bound: &mut BoundMesh, model: &Model, model_from_nodes: &[Affine3A], is_kept: &[bool]) {
    let old = bound.joints.clone();
    let mut new_indices = Vec::new();
    for (index, joint) in old.iter().enumerate() {
        let carried = carried(*joint, model, is_kept);
        // Joints that were moved up take the carrier's own inverse bind matrix, and so share its palette entry.
        let carrier = bound.joints.iter().position(|other| other.node == carried.node);
        let new_index = carrier.filter(|_| !is_kept[joint.node]).unwrap_or(index);
        if new_index == index {
            bound.joints[index] = carried;
        }
        new_indices.push(new_index as u16);
    }

    let at_rest = |joint: &Joint| model_from_nodes[joint.node] * joint.joint_from_mesh;
    let model_from_old = Vec::from_iter(old.iter().map(at_rest));
    let model_from_new =
        Vec::from_iter(new_indices.iter().map(|&index| at_rest(&bound.joints[usize::from(index)])));
    let new_from_old = |vertex: &Influences| {
        let [old, new] = [&model_from_old, &model_from_new].map(|palette| {
            blend_joints(vertex.iter().map(|(joint, weight)| (palette[joint], weight)), vertex.dual_share)
        });
        Some(new.inverse() * old).filter(|matrix| new != old && matrix.is_finite()).unwrap_or_default()
    };
    for primitive in &mut bound.mesh.primitives {
        let moves = Vec::from_iter(primitive.influences.iter().map(new_from_old));
        transform_vertices(primitive, |vertex| moves[vertex]);
    }
    bound.renumber(&new_indices, true);
}

/// The same binding, to the nearest node from `joint` upward that is kept.
fn carried(mut joint: Joint, model: &Model, is_kept: &[bool]) -> Joint {
    while let Some(parent) = model.nodes[joint.node].parent.filter(|_| !is_kept[joint.node]) {
        let parent_from_node = model.nodes[joint.node].rest.to_affine();
        joint = Joint { node: parent, joint_from_mesh: parent_from_node * joint.joint_from_mesh };
    }
    joint
}
