//! The local transforms of a group of characters, with one character in each SIMD lane.

use fearless_simd::prelude::*;
use glam::Vec3;

use super::lanes::{Lanes, Matrix, Rotation, Vector, load, store};
use super::row::OCTET_BLOCKS;
use super::transpose::{Rows, gather};
use super::{Joint, Local};

/// A rotation's four components, and the reciprocal of its length.
pub const ROTATION_NUMBERS: usize = 5;
/// Rotations are transposed this many at a time.
const QUAD: usize = 4;

pub struct Locals<'a, S> {
    simd: S,
    /// [`ROTATION_NUMBERS`] vectors for each rotation.
    rotations: &'a mut [f32],
    /// Translations and scales are few, so they stay here until they are needed.
    pub rows: &'a Rows,
}

impl<'a, S: Simd> Locals<'a, S> {
    const NUMBERS: usize = ROTATION_NUMBERS * S::f32s::LEN;

    /// Transposes the first `rotation_count` rotations of `rows` into `rotations`.
    #[inline(always)]
    pub fn new(simd: S, rows: &'a Rows, rotation_count: usize, rotations: &'a mut [f32]) -> Self {
        let quads = rotations.chunks_exact_mut(QUAD * Self::NUMBERS).take(rotation_count.div_ceil(QUAD));
        for (quad, out) in quads.enumerate() {
            let octet_blocks = OCTET_BLOCKS * S::f32s::LEN;
            let octet = &rows[quad / 2 * octet_blocks..][..octet_blocks];
            let mut squares = [S::f32s::splat(simd, 0.0); QUAD];
            for component in 0..4 {
                let of_each = gather(simd, octet, 2 * component + quad % 2);
                for index in 0..QUAD {
                    store::<S>(of_each[index], out, index * ROTATION_NUMBERS + component);
                    squares[index] = of_each[index].mul_add(of_each[index], squares[index]);
                }
            }
            // Nothing here waits for these, which take longer than all the rest.
            for (index, square) in squares.into_iter().enumerate() {
                store::<S>(square.sqrt().recip(), out, index * ROTATION_NUMBERS + 4);
            }
        }
        Self { simd, rotations, rows }
    }

    /// Has unit length.
    #[inline(always)]
    pub fn rotation(&self, index: usize) -> Rotation<S> {
        let own = &self.rotations[index * Self::NUMBERS..][..Self::NUMBERS];
        let axis = Vector(load(self.simd, own, 0), load(self.simd, own, 1), load(self.simd, own, 2));
        let inverse_length = load(self.simd, own, 4);
        Rotation { axis: axis * inverse_length, w: load(self.simd, own, 3) * inverse_length }
    }

    /// Sets the lanes whose `weight` is above 0 to `rotation`, which may have any length. The other lanes stay
    /// as they are, bit for bit.
    #[inline(always)]
    pub fn set_rotation(&mut self, index: usize, rotation: Rotation<S>, weight: Lanes<S>) {
        let own = &mut self.rotations[index * Self::NUMBERS..][..Self::NUMBERS];
        let Rotation { axis: Vector(x, y, z), w } = rotation;
        for (place, new) in [x, y, z, w, rotation.length().recip()].into_iter().enumerate() {
            store::<S>(weight.simd_gt(0.0).select(new, load(self.simd, own, place)), own, place);
        }
    }

    /// The translation or scale in `cell` of each row.
    #[inline(always)]
    pub fn vector(&self, cell: usize) -> Vector<S> {
        let [x, y, z, _] = gather(self.simd, self.rows, cell);
        Vector(x, y, z)
    }

    /// Takes a point from the space of the parent of `joint` to its own. Gives zero where the joint's scale is 0.
    #[inline(always)]
    pub fn joint_from_parent_point(&self, joint: &Joint, point: Vector<S>) -> Vector<S> {
        match joint.local {
            Local::Keyed { rotation, translation, scale: None, offset } => {
                let Rotation { axis, w } = self.rotation(rotation);
                Rotation { axis, w: -w }.rotate(point - self.translation(translation, offset))
            }
            _ => self.parent_from_joint(joint).inverse_transform_point(point),
        }
    }

    #[inline(always)]
    fn translation(&self, cell: Option<usize>, offset: Vec3) -> Vector<S> {
        match cell {
            Some(cell) => self.vector(cell),
            None => Vector::splat(self.simd, offset),
        }
    }

    #[inline(always)]
    pub fn parent_from_joint(&self, joint: &Joint) -> Matrix<S> {
        match &joint.local {
            Local::Fixed(matrix) => Matrix::splat(self.simd, matrix),
            &Local::Keyed { rotation, translation, scale, offset } => {
                let matrix = self.rotation(rotation).to_matrix(self.translation(translation, offset));
                match scale {
                    Some(cell) => matrix.scaled(self.vector(cell)),
                    None => matrix,
                }
            }
        }
    }
}
