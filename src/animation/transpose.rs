//! Transposes between rows, which hold one character each, and SIMD vectors, which hold one number of each
//! character in a group.
//!
//! A SIMD vector is a run of cells. Every shuffle here either stays within a cell or moves a whole cell,
//! because those shuffles are one instruction on every machine.

use fearless_simd::{f32x4, prelude::*};

use super::lanes::Lanes;
use super::{Block, Cell};

/// The rows of a group, interleaved: block `b` of lane `l` is at `b * lanes + l`.
pub type Rows = [Block];

/// Reorders the four numbers of every cell.
#[inline(always)]
pub fn swizzle<S: Simd, V: SimdBase<S>>(cells: V, components: [u32; 4]) -> V {
    let bytes = components.map(|component| (0x0302_0100 + component * 0x0404_0404).to_le_bytes());
    let in_one_cell = SimdBase::from_slice(cells.token(), bytes.as_flattened());
    cells.swizzle_dyn_within_blocks(V::ByteVector::block_splat(in_one_cell))
}

/// `a` in the lanes whose bit is set, and `b` in the others.
#[inline(always)]
fn choose<S: Simd>(bits: u64, a: Lanes<S>, b: Lanes<S>) -> Lanes<S> {
    S::mask32s::from_bitmask(a.token(), bits).select(a, b)
}

/// Interleaves the first halves of each pair of cells, and the second halves.
#[inline(always)]
fn zip<S: Simd>(a: Lanes<S>, b: Lanes<S>) -> (Lanes<S>, Lanes<S>) {
    if S::f32s::LEN == 4 {
        return a.interleave(b);
    }
    let low = choose::<S>(0x5555, swizzle(a, [0, 0, 1, 1]), swizzle(b, [0, 0, 1, 1]));
    (low, choose::<S>(0x5555, swizzle(a, [2, 2, 3, 3]), swizzle(b, [2, 2, 3, 3])))
}

/// Transposes each 4 by 4 matrix that is formed by corresponding cells of the four vectors.
#[inline(always)]
pub fn transpose<S: Simd>([a, b, c, d]: [Lanes<S>; 4]) -> [Lanes<S>; 4] {
    let ac = zip::<S>(a, c);
    let bd = zip::<S>(b, d);
    let (x, y) = zip::<S>(ac.0, bd.0);
    let (z, w) = zip::<S>(ac.1, bd.1);
    [x, y, z, w]
}

/// One cell of every character's row, as `x`, `y`, `z` and `w` across the lanes.
#[inline(always)]
pub fn gather<S: Simd>(simd: S, rows: &Rows, cell: usize) -> [Lanes<S>; 4] {
    #[inline(always)]
    fn every_fourth<S: Simd>(simd: S, blocks: &[Block], first: usize, cell: usize) -> Lanes<S> {
        let mut cells = S::f32s::splat(simd, 0.0);
        for quarter in 0..S::f32s::LEN / 4 {
            let own = f32x4::load_array_ref(simd, &blocks[quarter * 4 + first].cells()[cell]);
            cells = choose::<S>(u64::MAX << (quarter * 4), S::f32s::block_splat(own), cells);
        }
        cells
    }
    let blocks = &rows[cell / Block::CELLS * S::f32s::LEN..][..S::f32s::LEN];
    let cell = cell % Block::CELLS;
    transpose::<S>([
        every_fourth(simd, blocks, 0, cell),
        every_fourth(simd, blocks, 1, cell),
        every_fourth(simd, blocks, 2, cell),
        every_fourth(simd, blocks, 3, cell),
    ])
}

/// One character's cell, taken from the result of [`transpose`] on `x`, `y`, `z` and `w`.
#[inline(always)]
pub fn cell_of<S: Simd>(transposed: &[Lanes<S>; 4], lane: usize) -> Cell {
    transposed[lane % 4].as_slice().as_chunks().0[lane / 4]
}
