//! The hierarchy of any rig, walked with matrices for a group of characters at once.

use fearless_simd::prelude::*;
use fearless_simd_macros::simd;
use glam::Vec3;

use super::lanes::{Matrix, Vector};
use super::locals::Locals;
use super::lookahead::Lookahead;
use super::transpose::{cell_of, for_each_lane, transpose};
use super::{Cell, LANES, Rig, SkeletonLod};

/// Writes a palette of matrices to the start of each of `poses`.
#[simd]
pub fn palettes<S: Simd>(
    simd: S,
    rig: &Rig,
    skeleton_lod: &SkeletonLod,
    locals: &Locals<S>,
    model_from_joints: &mut [f32],
    poses: &mut [&mut [Cell]],
) {
    const ENTRY_NUMBERS: usize = 12;
    let mut lookahead = Lookahead::after(poses);
    let mut palettes: [&mut [[Cell; 3]]; LANES] = Default::default();
    for (palette, pose) in palettes.iter_mut().zip(poses) {
        *palette = pose.as_chunks_mut().0;
    }

    // Joints and palette entries get separate loops, because one joint's matrices already fill the registers.
    for (index, joint) in rig.joints[..skeleton_lod.joints].iter().enumerate() {
        lookahead.advance::<S>(ENTRY_NUMBERS);
        let mut matrix = locals.parent_from_joint(joint);
        if let Some(parent) = joint.parent {
            matrix = Matrix::load(simd, model_from_joints, parent) * matrix;
        }
        matrix.store(model_from_joints, index);
    }
    for (index, entry) in rig.palette[..skeleton_lod.palette_len].iter().enumerate() {
        lookahead.advance::<S>(ENTRY_NUMBERS);
        let model_from_joint = Matrix::load(simd, model_from_joints, entry.joint);
        let joint_from_mesh = Matrix::splat(simd, &entry.joint_from_mesh);
        let translation = joint_from_mesh.column(3);
        // Each arm has its own `write`. With a shared one, the cheap arms would pass their result through
        // memory, as the full matrix product does.
        match entry.uniform_scale {
            Some(1.0) => write(model_from_joint.translated(translation), &mut palettes, index),
            Some(scale) => {
                let scale = Vector::splat(simd, Vec3::splat(scale));
                write(model_from_joint.translated(translation).scaled(scale), &mut palettes, index);
            }
            None => write(model_from_joint * joint_from_mesh, &mut palettes, index),
        }
    }
}

#[inline(always)]
fn write<S: Simd>(Matrix([x, y, z]): Matrix<S>, palettes: &mut [&mut [[Cell; 3]]; LANES], index: usize) {
    let x = transpose::<S>(x);
    let y = transpose::<S>(y);
    let z = transpose::<S>(z);
    for_each_lane::<S>(
        #[inline(always)]
        |lane| {
            if let Some(entry) = palettes[lane].get_mut(index) {
                *entry = [cell_of::<S>(&x, lane), cell_of::<S>(&y, lane), cell_of::<S>(&z, lane)];
            }
        },
    );
}
