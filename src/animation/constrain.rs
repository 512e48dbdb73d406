//! Look-at and two-bone IK for a group of characters at once. Both rewrite local rotations.

use fearless_simd::prelude::*;
use fearless_simd_macros::simd;
use glam::Affine3A;

use super::lanes::{Lanes, Matrix, Rotation, Vector};
use super::locals::Locals;
use super::transpose::gather_with;
use super::{Goal, LANES, Limb, Local, PaletteEntry, PoseRequest, Rig};

/// One [`Goal`] of each character.
#[derive(Clone, Copy)]
struct Goals<S: Simd> {
    target_in_model: Vector<S>,
    weight: Lanes<S>,
}

impl<S: Simd> Goals<S> {
    /// `None` if no goal has a weight.
    #[inline(always)]
    fn of<'a>(simd: S, goals: impl Iterator<Item = &'a Goal> + Clone) -> Option<Self> {
        goals.clone().find(|goal| goal.weight > 0.0)?;
        let mut cells = [[0.0; 4]; LANES];
        for (cell, goal) in cells.iter_mut().zip(goals) {
            *cell = goal.target_in_model.extend(goal.weight).to_array();
        }
        let [x, y, z, weight] = gather_with(simd, |lane| &cells[lane]);
        Some(Self { target_in_model: Vector(x, y, z), weight })
    }
}

/// Applies the goals of a group's `requests` to the first `joints` of `rig`.
#[inline(always)]
pub fn apply<S: Simd>(simd: S, rig: &Rig, joints: usize, requests: &[PoseRequest], locals: &mut Locals<S>) {
    // Look-at comes before IK, because it may rotate the spine, which carries the arms.
    if !rig.look.is_empty()
        && let Some(goals) = Goals::of(simd, requests.iter().map(|request| &request.look))
    {
        look_at(simd, rig, joints, &goals, locals);
    }
    for (index, limb) in rig.limbs.iter().enumerate().filter(|(_, limb)| limb.end < joints) {
        if let Some(goals) = Goals::of(simd, requests.iter().map(|request| &request.limbs[index])) {
            two_bone_ik(simd, rig, limb, &goals, locals);
        }
    }
}

#[simd]
fn look_at<S: Simd>(simd: S, rig: &Rig, joints: usize, goals: &Goals<S>, locals: &mut Locals<S>) {
    // The target, in the space of the last joint of `passed`. A head carries on from where its neck stopped.
    let mut target = goals.target_in_model;
    let mut passed: &[usize] = &[];
    for look in rig.look.iter().filter(|look| look.joint < joints) {
        if !look.ancestors.starts_with(passed) {
            target = goals.target_in_model;
            passed = &[];
        }
        for &joint in &look.ancestors[passed.len()..] {
            target = locals.joint_from_parent_point(&rig.joints[joint], target);
        }
        passed = &look.ancestors;

        let parent_from_joint = locals.parent_from_joint(&rig.joints[look.joint]);
        let [x, y, z] = look.forward_in_joint.to_array();
        let forward = parent_from_joint.column(0) * S::f32s::splat(simd, x)
            + parent_from_joint.column(1) * S::f32s::splat(simd, y)
            + parent_from_joint.column(2) * S::f32s::splat(simd, z);
        let wanted = Rotation::arc(forward.normalize(), (target - parent_from_joint.column(3)).normalize());

        let (max_sine, min_cosine) = look.half_limit;
        let share = goals.weight * look.share;
        let axis = wanted.axis * ((wanted.axis.length().max(1e-18).recip() * max_sine).min(1.0) * share);
        let w = (wanted.w.max(min_cosine) - 1.0).mul_add(share, 1.0);
        rotate_joint(rig, look.joint, Rotation { axis, w }, goals, locals);
    }
}

/// Two-bone IK. Finds the position of the middle joint at which both bones keep their lengths, then rotates
/// each bone into place.
#[simd]
fn two_bone_ik<S: Simd>(simd: S, rig: &Rig, limb: &Limb, goals: &Goals<S>, locals: &mut Locals<S>) {
    // Points are in the space of the upper joint's parent.
    let model_from_base = chain(simd, rig, &limb.ancestors, locals);
    let upper_from_hinge = chain(simd, rig, &limb.above_lower, locals);
    let hinge_from_lower = local(simd, rig, limb.lower, locals);
    let hinge_from_end =
        hinge_from_lower * chain(simd, rig, &limb.above_end, locals) * local(simd, rig, limb.end, locals);
    let base_from_upper = local(simd, rig, limb.upper, locals);
    let base_from_hinge = base_from_upper * upper_from_hinge;
    let root = base_from_upper.column(3);
    let middle = (base_from_hinge * hinge_from_lower).column(3) - root;
    let end = (base_from_hinge * hinge_from_end).column(3) - root;

    let Goals { target_in_model, weight } = *goals;
    let target = end + (model_from_base.inverse_transform_point(target_in_model) - root - end) * weight;
    let upper = middle.length();
    let lower = (end - middle).length();
    let distance = target.length().min(upper + lower).max((upper - lower).abs()).max(1e-12);
    let direction = target.normalize();

    // The limb stays in its current bend plane. The rig's bend hint is tiny, so it matters only when the limb
    // is straight.
    let hint = model_from_base.inverse_transform_vector(Vector::splat(simd, limb.bend_in_model)).normalize()
        * (upper * 1e-3);
    let swing = Rotation::arc(end.normalize(), direction);
    let bend = swing.rotate((middle + hint).reject_from(end.normalize())).reject_from(direction).normalize();
    let along = ((upper * upper - lower * lower) / distance + distance) * 0.5;
    let new_middle = direction * along + bend * upper.mul_sub(upper, along * along).max(0.0).sqrt();
    let rotation = Rotation::arc(swing.rotate(middle).normalize(), new_middle.normalize()) * swing;
    rotate_joint(rig, limb.upper, rotation, goals, locals);

    let base_from_hinge = local(simd, rig, limb.upper, locals) * upper_from_hinge;
    let pivot = hinge_from_lower.column(3);
    let wanted = base_from_hinge.inverse_transform_point(root + direction * distance) - pivot;
    let rotation = Rotation::arc((hinge_from_end.column(3) - pivot).normalize(), wanted.normalize());
    rotate_joint(rig, limb.lower, rotation, goals, locals);
}

/// The product of the local transforms of `joints`, each the parent of the next.
#[simd]
pub fn chain<S: Simd>(simd: S, rig: &Rig, joints: &[usize], locals: &Locals<S>) -> Matrix<S> {
    let mut product = Matrix::splat(simd, &PaletteEntry::rows(Affine3A::IDENTITY));
    for &joint in joints {
        product = product * locals.parent_from_joint(&rig.joints[joint]);
    }
    product
}

#[simd]
fn local<S: Simd>(simd: S, rig: &Rig, joint: usize, locals: &Locals<S>) -> Matrix<S> {
    locals.parent_from_joint(&rig.joints[joint])
}

/// Applies `delta`, a rotation of any length in the parent's space, in the lanes that have a goal.
#[inline(always)]
fn rotate_joint<S: Simd>(
    rig: &Rig,
    joint: usize,
    delta: Rotation<S>,
    goals: &Goals<S>,
    locals: &mut Locals<S>,
) {
    let Local::Keyed { rotation, .. } = rig.joints[joint].local else {
        unreachable!("baking keys every constrained joint");
    };
    locals.set_rotation(rotation, delta * locals.rotation(rotation), goals.weight);
}
