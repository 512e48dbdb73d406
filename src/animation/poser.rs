//! The kernel's entry: requests in, palettes and morph weights out.

use bytemuck::cast_slice_mut;
use fearless_simd::{Level, dispatch, f32x16, prelude::*};
use fearless_simd_macros::simd;
use glam::Affine3A;

use super::locals::{Locals, ROTATION_NUMBERS};
use super::transpose::Rows;
use super::{
    Block, Cell, LANES, PaletteEntry, PaletteFormat, PoseRequest, Rig, SkeletonLod, constrain, mix, rigid,
    skeleton,
};

/// One thread's scratch for posing.
pub struct Poser {
    simd_level: Level,
    scratch: Scratch,
}

impl Default for Poser {
    fn default() -> Self {
        Self::with_level(Level::new())
    }
}

impl Poser {
    pub fn with_level(simd_level: Level) -> Self {
        Self { simd_level, scratch: Scratch::default() }
    }

    /// Poses each of `requests` into its own of `poses`, which has `skeleton_lod.texels()`. A number of requests
    /// that is a multiple of [`LANES`] wastes no lane.
    pub fn pose(
        &mut self,
        rig: &Rig,
        skeleton_lod: &SkeletonLod,
        requests: &[PoseRequest],
        poses: &mut [&mut [Cell]],
    ) {
        assert_eq!(poses.len(), requests.len());
        self.scratch.reserve(rig);
        dispatch!(self.simd_level, simd => pose_groups(simd, rig, skeleton_lod, requests, &mut self.scratch, poses));
    }

    /// The poses of `requests`, one after another.
    pub fn pose_all(&mut self, rig: &Rig, skeleton_lod: &SkeletonLod, requests: &[PoseRequest]) -> Vec<Cell> {
        let mut texels = vec![Cell::default(); requests.len() * skeleton_lod.texels()];
        if !texels.is_empty() {
            let mut poses: Vec<_> = texels.chunks_mut(skeleton_lod.texels()).collect();
            self.pose(rig, skeleton_lod, requests, &mut poses);
        }
        texels
    }

    /// Evaluates one joint on demand, whether or not it moves a vertex.
    pub fn model_from_joint(&mut self, rig: &Rig, request: &PoseRequest, joint: usize) -> Affine3A {
        self.scratch.reserve(rig);
        let Scratch { rows, rotations, .. } = &mut self.scratch;
        let skeleton_lod = rig.skeleton_lod(rig.joints.len(), false);
        let chain = rig.chain(Some(joint));
        PaletteEntry::matrix(&dispatch!(self.simd_level, simd => {
            let locals = local_poses(simd, rig, &skeleton_lod, std::slice::from_ref(request), rows, rotations);
            constrain::chain(simd, rig, &chain, &locals).lane(0)
        }))
    }
}

#[derive(Default)]
struct Scratch {
    rows: Vec<Block>,
    /// Those of [`Locals`].
    rotations: Vec<Block>,
    model_from_joints: Vec<Block>,
}

impl Scratch {
    fn reserve(&mut self, rig: &Rig) {
        let grow = |blocks: &mut Vec<Block>, numbers_per_lane: usize| {
            blocks.resize(blocks.len().max(numbers_per_lane * LANES / Block::NUMBERS), Block::default())
        };
        grow(&mut self.rows, rig.layout.blocks() * Block::NUMBERS);
        grow(&mut self.rotations, rig.layout.rotation_count() * ROTATION_NUMBERS);
        grow(&mut self.model_from_joints, rig.joints.len() * 12);
    }
}

#[simd]
fn pose_groups<S: Simd>(
    simd: S,
    rig: &Rig,
    skeleton_lod: &SkeletonLod,
    requests: &[PoseRequest],
    scratch: &mut Scratch,
    poses: &mut [&mut [Cell]],
) {
    let model_from_joints = cast_slice_mut(&mut scratch.model_from_joints);
    for (group, poses) in requests.chunks(S::f32s::LEN).zip(poses.chunks_mut(S::f32s::LEN)) {
        let locals = local_poses(simd, rig, skeleton_lod, group, &mut scratch.rows, &mut scratch.rotations);
        match skeleton_lod.format {
            PaletteFormat::Matrices => {
                skeleton::palettes(simd, rig, skeleton_lod, &locals, model_from_joints, poses)
            }
            PaletteFormat::Rigid { .. } => {
                rigid::palettes(simd, rig, skeleton_lod, &locals, model_from_joints, poses)
            }
        }
        if skeleton_lod.morph_channels > 0 {
            write_morphs(simd, skeleton_lod, locals.rows, poses);
        }
    }
}

#[simd]
fn local_poses<'a, S: Simd>(
    simd: S,
    rig: &Rig,
    skeleton_lod: &SkeletonLod,
    requests: &[PoseRequest],
    rows: &'a mut Rows,
    rotations: &'a mut [Block],
) -> Locals<'a, S> {
    mix::mix(simd, rig, skeleton_lod, requests, rows);
    let mut locals = Locals::new(simd, rows, skeleton_lod.rotation_count, cast_slice_mut(rotations));
    constrain::apply(simd, rig, skeleton_lod.joints, requests, &mut locals);
    locals
}

/// Writes each character's morph weights, preceded by a bit mask of those that are not 0.
#[simd]
fn write_morphs<S: Simd>(simd: S, skeleton_lod: &SkeletonLod, rows: &Rows, poses: &mut [&mut [Cell]]) {
    for (lane, pose) in poses.iter_mut().enumerate() {
        let (masks, weights) = pose[skeleton_lod.palette_texels()..].split_at_mut(skeleton_lod.mask_texels());
        masks.fill(Cell::default());
        let masks: &mut [u32] = cast_slice_mut(masks);
        for (index, out) in weights.chunks_mut(Block::CELLS).enumerate() {
            let block = &rows[(skeleton_lod.first_weight_block + index) * S::f32s::LEN + lane];
            let bits = f32x16::load_array_ref(simd, &block.0).simd_ne(0.0).to_bitmask() as u32;
            masks[index / 2] |= bits << (index % 2 * Block::NUMBERS);
            for (place, cell) in block.cells().iter().enumerate() {
                if let Some(out) = out.get_mut(place) {
                    *out = *cell;
                }
            }
        }
    }
}

/// The instruction set that posing uses on this machine.
pub fn simd_name() -> &'static str {
    match Level::new() {
        #[cfg(any(target_arch = "x86", target_arch = "x86_64"))]
        Level::Avx512(_) => "avx512",
        #[cfg(any(target_arch = "x86", target_arch = "x86_64"))]
        Level::Avx2(_) => "avx2",
        #[cfg(any(target_arch = "x86", target_arch = "x86_64"))]
        Level::Sse4_2(_) => "sse4.2",
        #[cfg(any(target_arch = "x86", target_arch = "x86_64"))]
        Level::Sse2(_) => "sse2",
        #[cfg(target_arch = "aarch64")]
        Level::Neon(_) => "neon",
        _ => "scalar",
    }
}
