//! Packed rigs and clips, and the SIMD kernel that turns them into skinning palettes.
//!
//! A *row* is one local pose: the keyed rotations, translations, scales and morph weights of a rig, packed
//! into [`Block`]s as [`row`] describes. A *group* is as many characters as a SIMD vector has lanes.
//!
//! Posing has two halves. First, [`mix`] samples and blends each character's clips into its row, so a
//! character pays only for its own clips and layers. Then the rows of a group are transposed into
//! [`locals`], where each lane holds one character, and [`constrain`] and [`skeleton`] walk the hierarchy for
//! the whole group at once. Every lane is at the same joint, so no lane waits for a parent. A rig whose joints
//! never stretch is walked by [`rigid`] instead, with quaternions, and its palettes take half the room.

mod align;
mod clip;
mod constrain;
mod lanes;
mod locals;
mod lookahead;
mod mix;
mod octet;
mod packed_requests;
mod palette;
mod poser;
mod request;
mod rig;
mod rigid;
mod row;
mod skeleton;
mod transpose;
mod unscale;

use bytemuck::{Pod, Zeroable};

pub use clip::PackedClip;
#[cfg(feature = "render")]
pub use packed_requests::MAX_REQUEST_CLIPS;
pub use packed_requests::{PackedRequests, RequestHeader};
pub use palette::PaletteFormat;
pub use poser::{Poser, simd_name};
pub use request::{Goal, PoseRequest, Sample};
pub use rig::{Joint, Layer, Limb, Local, LookJoint, PaletteEntry, Rig, SkeletonLod};
pub use rigid::RigidRig;
pub use row::{RowLayout, rotation_in, set_rotation_in};

/// The most characters that any instruction set poses together.
pub const LANES: usize = 16;

/// Four numbers: a translation or scale in a row, or one texel of a palette.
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
