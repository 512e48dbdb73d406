//! Packed rigs and clips, and the SIMD kernel that turns them into palettes.
//!
//! Posing has two halves. [`mix`] reads each character's clips along contiguous rows, so a character
//! pays for its own clips and layers and no one else's. The rows of eight characters are then
//! transposed so that lanes are characters, and [`constrain`] and [`skeleton`] walk the hierarchy
//! for all eight at once, where no lane ever waits for a parent.

mod clip;
mod constrain;
mod lanes;
mod mix;
mod poser;
mod rig;
mod skeleton;

use bytemuck::{Pod, Zeroable};

pub use clip::PackedClip;
pub use poser::{Goal, Poser, Recipe, Sample, simd_name};
pub use rig::{Extent, Joint, Layer, Limb, Local, LookJoint, Rig, RowLayout, Slot};

/// Characters posed together.
pub const LANES: usize = 8;

/// Four numbers: a rotation, translation or scale in a row, or one texel of a palette.
pub type Cell = [f32; 4];

/// Two cells: the unit in which rows are read.
#[derive(Clone, Copy, Debug, Default, Pod, Zeroable)]
#[repr(C, align(32))]
pub struct Block(pub [f32; 8]);

pub fn cells(row: &[Block]) -> &[Cell] {
    bytemuck::cast_slice(row)
}

pub fn cells_mut(row: &mut [Block]) -> &mut [Cell] {
    bytemuck::cast_slice_mut(row)
}
