//! Look-at and two-bone IK for a group of characters at once. Both rewrite local rotations in the rows.

use fearless_simd::prelude::*;
use fearless_simd_macros::simd;

use super::lanes::{Lanes, Matrix, Rotation, Vector};
use super::skeleton::{along_chain, parent_from_joint};
use super::transpose::{Rows, cell_of, gather, transpose};
use super::{Block, Goal, LANES, Limb, Local, LookJoint, Rig};

#[simd]
pub fn look_at<S: Simd>(simd: S, rig: &Rig, look: &LookJoint, goals: &[Goal; LANES], rows: &mut Rows) {
    let (target_in_model, weight) = goal_lanes(simd, goals);
    let target = chain(simd, rig, &look.ancestors, rows).inverse_transform_point(target_in_model);
    let parent_from_joint = local(simd, rig, look.joint, rows);
    let [x, y, z] = look.forward_in_joint.to_array();
    let forward = parent_from_joint.column(0) * S::f32s::splat(simd, x)
        + parent_from_joint.column(1) * S::f32s::splat(simd, y)
        + parent_from_joint.column(2) * S::f32s::splat(simd, z);
    let wanted = Rotation::arc(forward.normalize(), (target - parent_from_joint.column(3)).normalize());

    // A quaternion holds the sine and the cosine of half its angle, so the angle limit clamps both.
    let (max_sine, min_cosine) = (look.max_radians / 2.0).sin_cos();
    let sine = wanted.axis.length().min(max_sine);
    let w = wanted.w.max(min_cosine);
    let share = weight * look.share;
    let rotation =
        Rotation { axis: wanted.axis.normalize() * (sine * share), w: (w - 1.0).mul_add(share, 1.0) };
    rotate_joint(simd, rig, look.joint, rotation, goals, rows);
}

/// Two-bone IK. Finds the position of the middle joint at which both bones keep their lengths, then rotates
/// each bone into place.
#[simd]
pub fn two_bone_ik<S: Simd>(simd: S, rig: &Rig, limb: &Limb, goals: &[Goal; LANES], rows: &mut Rows) {
    // Points are in the space of the upper joint's parent.
    let model_from_base = chain(simd, rig, &limb.ancestors, rows);
    let upper_from_hinge = chain(simd, rig, &limb.above_lower, rows);
    let hinge_from_lower = local(simd, rig, limb.lower, rows);
    let hinge_from_end =
        hinge_from_lower * chain(simd, rig, &limb.above_end, rows) * local(simd, rig, limb.end, rows);
    let base_from_upper = local(simd, rig, limb.upper, rows);
    let base_from_hinge = base_from_upper * upper_from_hinge;
    let root = base_from_upper.column(3);
    let middle = (base_from_hinge * hinge_from_lower).column(3) - root;
    let end = (base_from_hinge * hinge_from_end).column(3) - root;

    let (target_in_model, weight) = goal_lanes(simd, goals);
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
    rotate_joint(simd, rig, limb.upper, rotation, goals, rows);

    let base_from_hinge = local(simd, rig, limb.upper, rows) * upper_from_hinge;
    let pivot = hinge_from_lower.column(3);
    let wanted = base_from_hinge.inverse_transform_point(root + direction * distance) - pivot;
    let rotation = Rotation::arc((hinge_from_end.column(3) - pivot).normalize(), wanted.normalize());
    rotate_joint(simd, rig, limb.lower, rotation, goals, rows);
}

#[simd]
pub fn chain<S: Simd>(simd: S, rig: &Rig, joints: &[usize], rows: &Rows) -> Matrix<S> {
    along_chain(simd, rig, joints, rows)
}

#[simd]
fn local<S: Simd>(simd: S, rig: &Rig, joint: usize, rows: &Rows) -> Matrix<S> {
    parent_from_joint(simd, &rig.joints[joint], rows)
}

#[inline(always)]
fn goal_lanes<S: Simd>(simd: S, goals: &[Goal; LANES]) -> (Vector<S>, Lanes<S>) {
    let [x, y, z] = [0, 1, 2].map(|axis| goals.map(|goal| goal.target_in_model[axis]));
    let lanes = |numbers: [f32; LANES]| S::f32s::from_slice(simd, &numbers[..S::f32s::LEN]);
    (Vector(lanes(x), lanes(y), lanes(z)), lanes(goals.map(|goal| goal.weight)))
}

fn rotation_cell(rig: &Rig, joint: usize) -> usize {
    match rig.joints[joint].local {
        Local::Keyed { rotation, .. } => rotation,
        Local::Fixed(_) => unreachable!("baking keys every constrained joint"),
    }
}

#[inline(always)]
fn local_rotation<S: Simd>(simd: S, rig: &Rig, joint: usize, rows: &Rows) -> Rotation<S> {
    Rotation::from_xyzw(gather(simd, rows, rotation_cell(rig, joint))).normalize()
}

/// Applies `delta`, a rotation in the parent's space. A lane without a goal keeps its row bit for bit.
#[simd]
fn rotate_joint<S: Simd>(
    simd: S,
    rig: &Rig,
    joint: usize,
    delta: Rotation<S>,
    goals: &[Goal; LANES],
    rows: &mut Rows,
) {
    let cell = rotation_cell(rig, joint);
    let rotated = transpose::<S>((delta * local_rotation(simd, rig, joint, rows)).to_xyzw());
    for lane in 0..S::f32s::LEN {
        if goals[lane].weight > 0.0 {
            let block = &mut rows[cell / Block::CELLS * S::f32s::LEN + lane];
            block.0.as_chunks_mut().0[cell % Block::CELLS] = cell_of::<S>(&rotated, lane);
        }
    }
}
