//! The hierarchy, walked for a group of characters at once.

use fearless_simd::prelude::*;
use glam::{Affine3A, Vec3};

use super::lanes::{Matrix, Rotation, Vector};
use super::lookahead::Lookahead;
use super::transpose::{Rows, cell_of, gather, transpose};
use super::{Cell, Joint, LANES, Local, PaletteEntry, Rig, SkeletonLod};

/// Writes as many palettes as `out` has room for, `skeleton_lod.texels()` apart.
#[inline(always)]
pub fn palettes<S: Simd>(
    simd: S,
    rig: &Rig,
    skeleton_lod: &SkeletonLod,
    rows: &Rows,
    model_from_joints: &mut [f32],
    out: &mut [Cell],
) {
    let mut lookahead = Lookahead::after(out);
    // Joints and palette entries get separate loops, because one joint's matrices already fill the registers.
    for (index, joint) in rig.joints[..skeleton_lod.joints].iter().enumerate() {
        lookahead.advance(simd);
        let mut matrix = parent_from_joint(simd, joint, rows);
        if let Some(parent) = joint.parent {
            matrix = Matrix::load(simd, model_from_joints, parent) * matrix;
        }
        matrix.store(model_from_joints, index);
    }

    let mut poses = out.chunks_exact_mut(skeleton_lod.texels().max(1));
    let mut palettes: [&mut [[Cell; 3]]; LANES] =
        std::array::from_fn(|_| poses.next().unwrap_or_default().as_chunks_mut().0);
    for (index, entry) in rig.palette[..skeleton_lod.palette_len].iter().enumerate() {
        lookahead.advance(simd);
        let model_from_joint = Matrix::load(simd, model_from_joints, entry.joint);
        let joint_from_mesh = Matrix::splat(simd, &entry.joint_from_mesh);
        // Each arm has its own `write`. With a shared one, the cheap arms would pass their result through
        // memory, as the full matrix product does.
        match entry.uniform_scale {
            Some(1.0) => write(model_from_joint.translated(joint_from_mesh.column(3)), &mut palettes, index),
            Some(scale) => {
                let scale = Vector::splat(simd, Vec3::splat(scale));
                write(
                    model_from_joint.translated(joint_from_mesh.column(3)).scaled(scale),
                    &mut palettes,
                    index,
                );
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
    for (lane, palette) in palettes[..S::f32s::LEN].iter_mut().enumerate() {
        if let Some(entry) = palette.get_mut(index) {
            *entry = [cell_of::<S>(&x, lane), cell_of::<S>(&y, lane), cell_of::<S>(&z, lane)];
        }
    }
}

#[inline(always)]
pub fn parent_from_joint<S: Simd>(simd: S, joint: &Joint, rows: &Rows) -> Matrix<S> {
    match &joint.local {
        Local::Fixed(matrix) => Matrix::splat(simd, matrix),
        &Local::Keyed { rotation, translation, scale, offset } => {
            let translation = match translation {
                Some(cell) => gather_vector(simd, rows, cell),
                None => Vector::splat(simd, offset),
            };
            let matrix = Rotation::from_xyzw(gather(simd, rows, rotation)).to_matrix(translation);
            match scale {
                Some(cell) => matrix.scaled(gather_vector(simd, rows, cell)),
                None => matrix,
            }
        }
    }
}

/// The product of the local transforms of `joints`, each the parent of the next.
#[inline(always)]
pub fn along_chain<S: Simd>(simd: S, rig: &Rig, joints: &[usize], rows: &Rows) -> Matrix<S> {
    let mut product = Matrix::splat(simd, &PaletteEntry::rows(Affine3A::IDENTITY));
    for &joint in joints {
        product = product * parent_from_joint(simd, &rig.joints[joint], rows);
    }
    product
}

#[inline(always)]
fn gather_vector<S: Simd>(simd: S, rows: &Rows, cell: usize) -> Vector<S> {
    let [x, y, z, _] = gather(simd, rows, cell);
    Vector(x, y, z)
}
