//! A skeleton and everything that moves it, laid out for the kernel.

use std::ops::Range;

use glam::{Affine3A, Vec3};

use super::{Block, Cell, PackedClip, RowLayout};

#[derive(Debug, Default)]
pub struct Rig {
    /// Parents first, and the joints that matter most first, so that any prefix is a coarser rig.
    pub joints: Vec<Joint>,
    /// In the order of their joints.
    pub slots: Vec<PaletteEntry>,
    pub layout: RowLayout,
    pub morph_channels: usize,
    /// The row of the rest pose.
    pub rest: Vec<Block>,
    pub clips: Vec<PackedClip>,
    pub layers: Vec<Layer>,
    /// Turned in order, so a head finishes what its neck began.
    pub look: Vec<LookJoint>,
    pub limbs: Vec<Limb>,
}

#[derive(Clone, Debug)]
pub struct Joint {
    /// `None` where `local` is relative to the model.
    pub parent: Option<usize>,
    pub local: Local,
    pub slots: Range<usize>,
}

/// Where a joint's `parent_from_joint` comes from.
#[derive(Clone, Copy, Debug)]
pub enum Local {
    /// No clip changes it.
    Fixed([Cell; 3]),
    /// The numbers are cells of a row. Without one, translation is `offset` and scale is 1.
    Keyed { rotation: usize, translation: Option<usize>, scale: Option<usize>, offset: Vec3 },
}

/// One palette entry: a joint and an inverse bind matrix.
#[derive(Clone, Copy, Debug)]
pub struct PaletteEntry {
    pub joint: usize,
    pub joint_from_mesh: [Cell; 3],
    /// Set where `joint_from_mesh` does not turn: it scales by this, and shifts. See [`Rig::align`].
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

/// How much of a rig to evaluate: a prefix of its joints, and its morphs or none.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct SkeletonLod {
    pub joints: usize,
    pub slots: usize,
    pub morph_channels: usize,
    /// The blocks of a row that it needs: rotations, the others, and both together. Runs that touch are one.
    pub(super) rotations: Range<usize>,
    pub(super) linear_runs: Vec<Range<usize>>,
    pub(super) all_runs: Vec<Range<usize>>,
    pub(super) first_weight_block: usize,
}

impl SkeletonLod {
    /// Texels of one character's pose: three a slot, then a bit a morph channel, then the weights.
    pub fn texels(&self) -> usize {
        self.palette_texels() + self.mask_texels() + self.morph_channels.div_ceil(4)
    }

    pub fn palette_texels(&self) -> usize {
        self.slots * 3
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
    pub fn extent(&self, joints: usize, morphs: bool) -> SkeletonLod {
        let first_vector = self.layout.rotations;
        let first_weight = first_vector + self.layout.vectors;
        let (mut rotations, mut vectors) = (0..0, first_vector..first_vector);
        for joint in &self.joints[..joints] {
            if let Local::Keyed { rotation, translation, scale, .. } = joint.local {
                rotations.end = rotation / Block::CELLS + 1;
                vectors.end = translation.max(scale).map_or(vectors.end, |cell| cell / Block::CELLS + 1);
            }
        }
        let weights = first_weight..first_weight + if morphs { self.layout.weights } else { 0 };
        SkeletonLod {
            joints,
            slots: self.joints[..joints].last().map_or(0, |joint| joint.slots.end),
            morph_channels: if morphs { self.morph_channels } else { 0 },
            linear_runs: joined([&vectors, &weights]),
            all_runs: joined([&rotations, &vectors, &weights]),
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

fn joined<const N: usize>(runs: [&Range<usize>; N]) -> Vec<Range<usize>> {
    let mut joined: Vec<Range<usize>> = Vec::new();
    for run in runs.into_iter().filter(|run| !run.is_empty()) {
        match joined.last_mut() {
            Some(last) if last.end == run.start => last.end = run.end,
            _ => joined.push(run.clone()),
        }
    }
    joined
}

/// A clip played over the base pose.
#[derive(Debug)]
pub struct Layer {
    /// For an additive layer, differences from the first frame.
    pub clip: PackedClip,
    /// A row that holds, for every number, the share of the layer that it takes.
    pub mask: Vec<Block>,
    pub additive: bool,
}

/// A keyed joint that turns towards a target.
#[derive(Debug)]
pub struct LookJoint {
    pub joint: usize,
    /// From a root down to its parent.
    pub ancestors: Vec<usize>,
    pub forward_in_joint: Vec3,
    /// How much of the remaining turn it makes.
    pub share: f32,
    pub max_radians: f32,
}

/// Two bones that reach for a target. `upper` and `lower` are keyed.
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
