//! A skeleton and everything that moves it, laid out for the kernel.

use std::ops::Range;

use glam::{Affine3A, Vec3};

use super::{Block, Cell, PackedClip, RowLayout};

#[derive(Debug, Default)]
pub struct Rig {
    /// Sorted with parents before children and the most important joints first, so that any prefix is a
    /// coarser rig.
    pub joints: Vec<Joint>,
    /// The entries of the skinning palette, sorted by joint.
    pub palette: Vec<PaletteEntry>,
    pub layout: RowLayout,
    pub morph_channels: usize,
    /// The row of the rest pose.
    pub rest: Vec<Block>,
    /// Rigs that differ only in their layers or constraints may share them.
    pub clips: std::sync::Arc<[PackedClip]>,
    pub layers: Vec<Layer>,
    /// Applied in order, so that a head completes the rotation that its neck began.
    pub look: Vec<LookJoint>,
    pub limbs: Vec<Limb>,
}

#[derive(Clone, Debug)]
pub struct Joint {
    /// `None` where `local` is relative to the model.
    pub parent: Option<usize>,
    pub local: Local,
    /// This joint's entries in [`Rig::palette`].
    pub palette_entries: Range<usize>,
}

/// Where a joint's `parent_from_joint` comes from.
#[derive(Clone, Copy, Debug)]
pub enum Local {
    /// No clip changes it.
    Fixed([Cell; 3]),
    /// `rotation`, `translation` and `scale` are indices of cells in a row. Without its cell, the translation
    /// is `offset` and the scale is 1.
    Keyed { rotation: usize, translation: Option<usize>, scale: Option<usize>, offset: Vec3 },
}

/// One palette entry: a joint and an inverse bind matrix.
#[derive(Clone, Copy, Debug)]
pub struct PaletteEntry {
    pub joint: usize,
    pub joint_from_mesh: [Cell; 3],
    /// Set if `joint_from_mesh` has no rotation, and is only this uniform scale and a translation. See
    /// [`Rig::align`].
    pub uniform_scale: Option<f32>,
}

impl PaletteEntry {
    pub fn new(joint: usize, joint_from_mesh: Affine3A) -> Self {
        Self { joint, joint_from_mesh: Self::rows(joint_from_mesh), uniform_scale: None }
    }

    /// The three rows that a palette stores of an affine matrix.
    pub fn rows(matrix: Affine3A) -> [Cell; 3] {
        let columns = matrix.to_cols_array_2d();
        [0, 1, 2].map(|row| columns.map(|column| column[row]))
    }

    pub fn matrix(rows: &[Cell; 3]) -> Affine3A {
        Affine3A::from_cols_array_2d(&[0, 1, 2, 3].map(|column| rows.map(|row| row[column])))
    }
}

/// How much of a rig to evaluate: a prefix of its joints, and either all of its morph channels or none.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct SkeletonLod {
    pub joints: usize,
    pub palette_len: usize,
    pub morph_channels: usize,
    /// The ranges of a row's blocks that this LOD needs: the rotations, the values that blend linearly, and
    /// both together. Adjacent ranges are merged.
    pub(super) rotations: Range<usize>,
    pub(super) linear_runs: Vec<Range<usize>>,
    pub(super) all_runs: Vec<Range<usize>>,
    pub(super) first_weight_block: usize,
}

impl SkeletonLod {
    /// The number of texels in one character's pose: three for each palette entry, then a bit for each morph
    /// channel, then the morph weights.
    pub fn texels(&self) -> usize {
        self.palette_texels() + self.mask_texels() + self.morph_channels.div_ceil(4)
    }

    pub fn palette_texels(&self) -> usize {
        self.palette_len * 3
    }

    pub fn mask_texels(&self) -> usize {
        self.morph_channels.div_ceil(128)
    }

    /// How many of the morph weights in one character's `pose` are other than 0.
    pub fn active_morphs(&self, pose: &[Cell]) -> usize {
        let masks = pose[self.palette_texels()..][..self.mask_texels()].as_flattened();
        masks.iter().map(|bits| bits.to_bits().count_ones() as usize).sum()
    }
}

impl Rig {
    pub fn skeleton_lod(&self, joints: usize, morphs: bool) -> SkeletonLod {
        let first_vector = self.layout.rotations;
        let first_weight = first_vector + self.layout.vectors;
        let mut rotations = 0..0;
        let mut vectors = first_vector..first_vector;
        for joint in &self.joints[..joints] {
            if let Local::Keyed { rotation, translation, scale, .. } = joint.local {
                rotations.end = rotation / Block::CELLS + 1;
                vectors.end = translation.max(scale).map_or(vectors.end, |cell| cell / Block::CELLS + 1);
            }
        }
        let weights = first_weight..first_weight + if morphs { self.layout.weights } else { 0 };
        SkeletonLod {
            joints,
            palette_len: self.joints[..joints].last().map_or(0, |joint| joint.palette_entries.end),
            morph_channels: if morphs { self.morph_channels } else { 0 },
            linear_runs: merge_adjacent([&vectors, &weights]),
            all_runs: merge_adjacent([&rotations, &vectors, &weights]),
            rotations,
            first_weight_block: first_weight,
        }
    }

    /// The joints from a root down to `joint`.
    pub fn chain(&self, joint: Option<usize>) -> Vec<usize> {
        let mut chain: Vec<_> = std::iter::successors(joint, |&joint| self.joints[joint].parent).collect();
        chain.reverse();
        chain
    }
}

fn merge_adjacent<const N: usize>(runs: [&Range<usize>; N]) -> Vec<Range<usize>> {
    let mut merged: Vec<Range<usize>> = Vec::new();
    for run in runs.into_iter().filter(|run| !run.is_empty()) {
        match merged.last_mut() {
            Some(last) if last.end == run.start => last.end = run.end,
            _ => merged.push(run.clone()),
        }
    }
    merged
}

/// A clip played over the base pose.
#[derive(Debug)]
pub struct Layer {
    /// For an additive layer, differences from the first frame.
    pub clip: PackedClip,
    /// A row of mask weights: how strongly the layer affects each number of a pose.
    pub mask: Vec<Block>,
    pub additive: bool,
}

/// A keyed joint that rotates towards a look-at target.
#[derive(Debug)]
pub struct LookJoint {
    pub joint: usize,
    /// The joints from a root down to this joint's parent.
    pub ancestors: Vec<usize>,
    pub forward_in_joint: Vec3,
    /// The fraction of the remaining rotation that this joint makes.
    pub share: f32,
    pub max_radians: f32,
}

/// A limb for two-bone IK. `upper` and `lower` are keyed joints.
#[derive(Debug)]
pub struct Limb {
    /// From a root down to the parent of `upper`.
    pub ancestors: Vec<usize>,
    pub upper: usize,
    pub lower: usize,
    pub end: usize,
    /// The joints between `upper` and `lower`, such as twist bones.
    pub above_lower: Vec<usize>,
    pub above_end: Vec<usize>,
    /// Where the knee or elbow goes when the pose holds the limb straight.
    pub bend_in_model: Vec3,
}
