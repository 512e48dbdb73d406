//! Finds which nodes of a rig are its humanoid bones, and which way it faces.
//!
//! A file's own table is taken as it is. Otherwise the limbs are found [`by_name`], or failing that [`by_shape`], and
//! the [`trunk`] between them by both.

mod anatomy;
mod by_name;
mod by_shape;
#[cfg(test)]
mod tests;
mod trunk;
mod vocabulary;

use glam::Vec3;

use self::anatomy::Anatomy;
pub use self::anatomy::vertex_loads;
use super::rest::Rest;
use crate::model::{Bone, Forward, Humanoid, Model, Side};

/// The cosine of the largest lean of a standing trunk, from the vertical and from the line of its legs.
const MIN_UPRIGHT: f32 = 0.7;

/// As many bones as can be told. A four-legged rig gets only its head. `corrections` overrule everything else.
pub fn find_humanoid(model: &Model, corrections: &[(Bone, Option<usize>)]) -> Humanoid {
    let corrected = |mut found: Humanoid| {
        let listed = model.humanoid.iter().map(|(bone, node)| (bone, Some(node)));
        listed.chain(corrections.iter().copied()).for_each(|(bone, node)| found.set(bone, node));
        found
    };
    if model.humanoid.is_complete() {
        return corrected(Humanoid::default());
    }
    let rest = Rest::as_bound(model);
    let anatomy = Anatomy::new(&rest);
    let mut found = by_name::limbs(&anatomy);
    if !has_limbs(&corrected(found.clone())) {
        found = by_shape::limbs(&anatomy).unwrap_or(found);
    }
    if has_limbs(&found) && anatomy.has_feet_backwards(&found) {
        found = found.iter().map(|(bone, node)| (bone.mirrored(), node)).collect();
    }
    found = corrected(found);
    by_name::add_fingers(&anatomy, &mut found);
    trunk::add(&anatomy, &mut found);
    // Only a bind pose shows how a rig stands. A file of clips may have been saved in any pose.
    if found.is_complete() && anatomy.has_meshes && corrections.is_empty() && !stands_upright(&rest, &found) {
        found = found.iter().filter(|entry| entry.0 == Bone::Head).collect();
    }
    corrected(found)
}

/// The way that `model` faces: as its format says, or as the bind pose of its `humanoid` shows.
pub fn find_forward(model: &Model, humanoid: &Humanoid) -> Option<Forward> {
    let has_bind_pose = || model.mesh_nodes().any(|(.., mesh)| !mesh.primitives.is_empty());
    model.forward.or_else(|| {
        let rest = (humanoid.is_complete() && has_bind_pose()).then(|| Rest::as_bound(model))?;
        Some(Forward::nearest(facing(humanoid, |node| rest.position(node))))
    })
}

/// Where the right hand holds a prop: a socket below it, or else the hand itself.
#[cfg(feature = "cli")]
pub fn right_grip(model: &Model) -> Option<usize> {
    let hand = model.humanoid.get(Bone::Hand(Side::Right))?;
    let is_socket = |&node: &usize| {
        model.nodes[node].mesh.is_none()
            && vocabulary::is_socket(&model.nodes[node].name)
            && model.is_within(node, hand)
    };
    Some((0..model.nodes.len()).find(is_socket).unwrap_or(hand))
}

/// The level direction that the hips and the shoulders of a complete `humanoid` face.
pub fn facing(humanoid: &Humanoid, position: impl Fn(usize) -> Vec3) -> Vec3 {
    let leftward = |bone| {
        let [left, right] = pair(humanoid, bone, &position);
        (left - right).normalize_or_zero()
    };
    (leftward(Bone::UpperLeg) + leftward(Bone::UpperArm)).cross(Vec3::Y).normalize_or(Vec3::Z)
}

/// From between the hip joints to between the shoulder joints.
pub fn trunk_axis(humanoid: &Humanoid, position: impl Fn(usize) -> Vec3) -> [Vec3; 2] {
    [Bone::UpperLeg, Bone::UpperArm].map(|bone| {
        let [left, right] = pair(humanoid, bone, &position);
        left.midpoint(right)
    })
}

/// The positions of a left and a right bone, both of which `humanoid` has.
fn pair(humanoid: &Humanoid, bone: fn(Side) -> Bone, position: impl Fn(usize) -> Vec3) -> [Vec3; 2] {
    Side::BOTH.map(|side| position(humanoid.get(bone(side)).expect("the limbs were found")))
}

fn has_limbs(humanoid: &Humanoid) -> bool {
    humanoid.missing().iter().all(|&bone| bone == Bone::Hips)
}

fn stands_upright(rest: &Rest, humanoid: &Humanoid) -> bool {
    let [hips, shoulders] = trunk_axis(humanoid, |node| rest.position(node));
    let up = (shoulders - hips).normalize_or_zero();
    let lowest = |side| Bone::leg(side).into_iter().rev().find_map(|bone| humanoid.get(bone));
    let feet = Side::BOTH.into_iter().filter_map(lowest).map(|node| rest.position(node)).sum::<Vec3>() / 2.0;
    up.y > MIN_UPRIGHT && up.dot((hips - feet).normalize_or_zero()) > MIN_UPRIGHT / 2.0
}
