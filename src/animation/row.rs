//! Where each number of a local pose lies in a row.
//!
//! Rotations come first, in *octets*: the `x` of eight joints, then their `y`, `z` and `w`. Blending needs dot
//! products, and in that order they take no shuffles. Translations and scales follow, a [`Cell`] each, and then
//! the morph weights.

use glam::Quat;

use super::{Block, Cell, cells, cells_mut};

pub type Octet = [Block; OCTET_BLOCKS];
pub const OCTET_BLOCKS: usize = 2;
pub const OCTET_ROTATIONS: usize = 8;

/// The lengths, in blocks, of the three runs that make a row. Every clip of a rig shares it.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct RowLayout {
    /// Whole octets.
    pub rotations: usize,
    /// Translations and scales.
    pub vectors: usize,
    pub weights: usize,
}

impl RowLayout {
    /// The blocks that hold the first `count` rotations.
    pub fn rotation_blocks(count: usize) -> usize {
        count.div_ceil(OCTET_ROTATIONS) * OCTET_BLOCKS
    }

    pub fn blocks(self) -> usize {
        self.rotations + self.vectors + self.weights
    }

    /// How many rotations a row has room for. The cells of its translations and scales count on from here.
    pub fn rotation_count(self) -> usize {
        self.rotations * Block::CELLS
    }

    /// The same row with each rotation in a cell of its own.
    #[cfg(feature = "render")]
    pub fn to_cells(self, row: &[Block]) -> impl Iterator<Item = Cell> {
        let rotations = (0..self.rotation_count()).map(|index| rotation_in(row, index).to_array());
        rotations.chain(cells(&row[self.rotations..]).iter().copied())
    }
}

/// Where the four components of rotation `index` are, among the numbers of a row.
fn components(index: usize) -> [usize; 4] {
    let first = index / OCTET_ROTATIONS * OCTET_BLOCKS * Block::NUMBERS + index % OCTET_ROTATIONS;
    [0, 1, 2, 3].map(|component| first + component * OCTET_ROTATIONS)
}

pub fn rotation_in(row: &[Block], index: usize) -> Quat {
    Quat::from_array(components(index).map(|at| cells(row).as_flattened()[at]))
}

pub fn set_rotation_in(row: &mut [Block], index: usize, rotation: Quat) {
    for (at, number) in components(index).into_iter().zip(rotation.to_array()) {
        cells_mut(row).as_flattened_mut()[at] = number;
    }
}
