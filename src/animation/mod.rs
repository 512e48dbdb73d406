//! Packed rigs and clips, and the SIMD kernel that turns them into palettes.
//!
//! Posing has two halves. [`mix`] reads each character's clips along contiguous rows, so a character
//! pays for its own clips and layers and no one else's. The rows of a group of characters are then
//! transposed so that lanes are characters, and [`constrain`] and [`skeleton`] walk the hierarchy
//! for all of them at once, where no lane ever waits for a parent.

mod align;
mod clip;
mod constrain;
mod lanes;
mod lookahead;
mod mix;
mod poser;
mod request;
mod rig;
mod skeleton;
mod transpose;

use bytemuck::{Pod, Zeroable};

pub use clip::{PackedClip, RowLayout};
pub use poser::{Poser, simd_name};
pub use request::{Goal, PoseRequest, Sample};
pub use rig::{Joint, Layer, Limb, Local, LookJoint, PaletteEntry, Rig, SkeletonLod};

/// The most characters that any instruction set poses together.
pub const LANES: usize = 16;

/// Four numbers: a rotation, translation or scale in a row, or one texel of a palette.
pub type Cell = [f32; 4];

/// A cache line: the unit in which rows are read.
#[derive(Clone, Copy, Debug, Default, Pod, Zeroable)]
#[repr(C, align(64))]
pub struct Block(pub [f32; Block::NUMBERS]);

impl Block {
    pub const CELLS: usize = 4;
    pub const NUMBERS: usize = 4 * Self::CELLS;

    #[inline(always)]
    fn cells(&self) -> &[Cell; Self::CELLS] {
        bytemuck::cast_ref(self)
    }
}

pub fn cells(row: &[Block]) -> &[Cell] {
    bytemuck::cast_slice(row)
}

pub fn cells_mut(row: &mut [Block]) -> &mut [Cell] {
    bytemuck::cast_slice_mut(row)
}
