//! The hierarchy, walked for eight characters at once.

use fearless_simd::prelude::*;

use super::lanes::{Matrix, Rotation, Rows, StoredMatrix, Vector, gather, scatter};
use super::{Cell, Extent, Joint, LANES, Local, Rig, Slot};

/// Writes eight palettes to `out`, `extent.texels()` apart.
#[inline(always)]
pub fn palettes<S: Simd>(
    simd: S,
    rig: &Rig,
    extent: &Extent,
    rows: &Rows,
    model_from_joints: &mut [StoredMatrix],
    out: &mut [Cell],
) {
    // Two loops, since one joint's matrices already fill the registers.
    for (index, joint) in rig.joints[..extent.joints].iter().enumerate() {
        let parent_from_joint = parent_from_joint(simd, joint, rows);
        model_from_joints[index] = match joint.parent {
            Some(parent) => (Matrix::load(simd, &model_from_joints[parent]) * parent_from_joint).store(),
            None => parent_from_joint.store(),
        };
    }

    let mut regions = out.chunks_exact_mut(extent.texels().max(1));
    let palettes: [&mut [[Cell; 3]]; LANES] =
        std::array::from_fn(|_| &mut regions.next().unwrap_or_default().as_chunks_mut().0[..extent.slots]);
    for (index, slot) in rig.slots[..extent.slots].iter().enumerate() {
        let model_from_joint = Matrix::load(simd, &model_from_joints[slot.joint]);
        let joint_from_mesh = Matrix::splat(simd, &slot.joint_from_mesh);
        for row in 0..3 {
            let cells = scatter(joint_from_mesh.after(model_from_joint.0[row]));
            for lane in 0..LANES {
                palettes[lane][index][row] = cells[lane].to_array();
            }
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
    let mut product = Matrix::splat(simd, &Slot::rows(glam::Affine3A::IDENTITY));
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
