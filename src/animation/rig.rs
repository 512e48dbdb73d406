//! A skeleton and everything that moves it, laid out for the kernel.

use std::ops::Range;

use glam::{Affine3A, Vec3};

use super::{Block, Cell, PackedClip, PaletteFormat, RigidRig, RowLayout};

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
    /// Set if the joints never stretch. See [`Rig::unscale`].
    pub rigid: Option<RigidRig>,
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
    /// `rotation` is an index among a row's rotations, and `translation` and `scale` among its cells. Without its
    /// cell, the translation is `offset` and the scale is 1.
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
#[derive(Clone, Debug, Default, PartialEq)]
pub struct SkeletonLod {
    pub joints: usize,
    pub palette_len: usize,
    /// Any rig can be posed into matrices, but only a rigid one into rigid entries.
    pub format: PaletteFormat,
    pub morph_channels: usize,
    /// How many of a row's rotations this LOD needs.
    pub(super) rotation_count: usize,
    /// The blocks that it needs of the values that blend linearly: translations and scales, and morph weights.
    pub(super) linear_runs: [Range<usize>; 2],
    pub(super) first_weight_block: usize,
}

impl SkeletonLod {
    /// The number of texels in one character's pose: its palette, then a bit for each morph channel, then the
    /// morph weights.
    pub fn texels(&self) -> usize {
        self.palette_texels() + self.mask_texels() + self.morph_channels.div_ceil(4)
    }

    pub fn palette_texels(&self) -> usize {
        self.format.texels(self.palette_len)
    }

    /// Each `model_from_mesh` of the palette that `pose` starts with.
    pub fn palette<'a>(&self, pose: &'a [Cell]) -> impl ExactSizeIterator<Item = Affine3A> + use<'a> {
        let format = self.format;
        (0..self.palette_len).map(move |entry| format.matrix(pose, entry))
    }

    /// The same joints and morphs, posed into matrices.
    pub fn in_matrices(&self) -> Self {
        Self { format: PaletteFormat::Matrices, ..self.clone() }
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
        let mut rotation_count = 0;
        let mut vectors = first_vector..first_vector;
        for joint in &self.joints[..joints] {
            if let Local::Keyed { rotation, translation, scale, .. } = joint.local {
                rotation_count = rotation + 1;
                vectors.end = translation.max(scale).map_or(vectors.end, |cell| cell / Block::CELLS + 1);
            }
        }
        let weights = first_weight..first_weight + if morphs { self.layout.weights } else { 0 };
        SkeletonLod {
            joints,
            palette_len: self.joints[..joints].last().map_or(0, |joint| joint.palette_entries.end),
            format: self.palette_format(),
            morph_channels: if morphs { self.morph_channels } else { 0 },
            rotation_count,
            linear_runs: [vectors, weights],
            first_weight_block: first_weight,
        }
    }

    /// The format of its palettes at every LOD.
    pub fn palette_format(&self) -> PaletteFormat {
        self.rigid
            .as_ref()
            .map_or(PaletteFormat::Matrices, |rigid| PaletteFormat::Rigid { scale: rigid.scale })
    }

    /// The joints from a root down to `joint`.
    pub fn chain(&self, joint: Option<usize>) -> Vec<usize> {
        let mut chain: Vec<_> = std::iter::successors(joint, |&joint| self.joints[joint].parent).collect();
        chain.reverse();
        chain
    }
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
    /// The sine and the cosine of half the largest angle that it turns by, as a quaternion holds them.
    pub half_limit: (f32, f32),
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
