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
fn swizzle<S: Simd, V: SimdBase<S>>(cells: V, components: [u32; 4]) -> V {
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
pub fn zip<S: Simd>(a: Lanes<S>, b: Lanes<S>) -> (Lanes<S>, Lanes<S>) {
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

/// One cell of every character's row, as its four numbers across the lanes.
#[inline(always)]
pub fn gather<S: Simd>(simd: S, rows: &Rows, cell: usize) -> [Lanes<S>; 4] {
    let blocks = &rows[cell / Block::CELLS * S::f32s::LEN..][..S::f32s::LEN];
    gather_with(simd, |lane| &blocks[lane].cells()[cell % Block::CELLS])
}

/// The four numbers of each lane's cell, across the lanes.
#[inline(always)]
pub fn gather_with<'a, S: Simd>(simd: S, cell_in: impl Fn(usize) -> &'a Cell) -> [Lanes<S>; 4] {
    let mut every_fourth = [S::f32s::splat(simd, 0.0); 4];
    for (first, cells) in every_fourth.iter_mut().enumerate() {
        for quarter in 0..S::f32s::LEN / 4 {
            let own = f32x4::load_array_ref(simd, cell_in(quarter * 4 + first));
            *cells = choose::<S>(u64::MAX << (quarter * 4), S::f32s::block_splat(own), *cells);
        }
    }
    transpose::<S>(every_fourth)
}

/// Calls `visit` with each lane as a constant. The compiler leaves a loop over 16 lanes rolled, and then has to take
/// each lane's numbers from memory instead of from a register.
#[inline(always)]
pub fn for_each_lane<S: Simd>(mut visit: impl FnMut(usize)) {
    macro_rules! unrolled {
        ($($lane:literal)*) => { $(if $lane < S::f32s::LEN { visit($lane) })* };
    }
    const { assert!(S::f32s::LEN <= 16) };
    unrolled!(0 1 2 3 4 5 6 7 8 9 10 11 12 13 14 15);
}

/// One character's cell, taken from the result of [`transpose`] on `x`, `y`, `z` and `w`.
#[inline(always)]
pub fn cell_of<S: Simd>(transposed: &[Lanes<S>; 4], lane: usize) -> Cell {
    transposed[lane % 4].as_slice().as_chunks().0[lane / 4]
}

/// One character's two numbers, taken from the result of [`zip`].
#[inline(always)]
pub fn pair_of<S: Simd>((low, high): &(Lanes<S>, Lanes<S>), lane: usize) -> [f32; 2] {
    let half = if lane % 4 < 2 { low } else { high };
    half.as_slice().as_chunks().0[lane / 4 * 2 + lane % 2]
}
