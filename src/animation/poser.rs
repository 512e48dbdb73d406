//! The kernel's entry: requests in, palettes and morph weights out.

use fearless_simd::{Level, dispatch, f32x16, prelude::*};
use fearless_simd_macros::simd;
use glam::Affine3A;

use super::transpose::Rows;
use super::{
    Block, Cell, Goal, LANES, PaletteEntry, PoseRequest, Rig, SkeletonLod, constrain, mix, skeleton,
};

/// One thread's scratch for posing.
pub struct Poser {
    simd_level: Level,
    rows: Vec<Block>,
    model_from_joints: Vec<Block>,
}

impl Default for Poser {
    fn default() -> Self {
        Self::with_level(Level::new())
    }
}

impl Poser {
    pub fn with_level(simd_level: Level) -> Self {
        Self { simd_level, rows: Vec::new(), model_from_joints: Vec::new() }
    }

    /// Poses characters into `out`, which holds `skeleton_lod.texels()` for each request. A number of requests that
    /// is a multiple of [`LANES`] wastes no lane.
    pub fn pose(
        &mut self,
        rig: &Rig,
        skeleton_lod: &SkeletonLod,
        requests: &[PoseRequest],
        out: &mut [Cell],
    ) {
        assert_eq!(out.len(), requests.len() * skeleton_lod.texels());
        self.reserve(rig);
        let rows = &mut *self.rows;
        let model_from_joints = bytemuck::cast_slice_mut(&mut self.model_from_joints);
        dispatch!(self.simd_level, simd => pose_groups(simd, rig, skeleton_lod, requests, rows, model_from_joints, out));
    }

    pub fn pose_all(&mut self, rig: &Rig, skeleton_lod: &SkeletonLod, requests: &[PoseRequest]) -> Vec<Cell> {
        let mut out = vec![Cell::default(); requests.len() * skeleton_lod.texels()];
        self.pose(rig, skeleton_lod, requests, &mut out);
        out
    }

    /// Evaluates one joint on demand, whether or not it moves a vertex.
    pub fn model_from_joint(&mut self, rig: &Rig, request: &PoseRequest, joint: usize) -> Affine3A {
        self.reserve(rig);
        let skeleton_lod = rig.skeleton_lod(rig.joints.len(), false);
        let chain = rig.chain(Some(joint));
        PaletteEntry::matrix(&dispatch!(self.simd_level, simd => {
            local_poses(simd, rig, &skeleton_lod, std::slice::from_ref(request), &mut self.rows);
            constrain::chain(simd, rig, &chain, &self.rows).lane(0)
        }))
    }

    fn reserve(&mut self, rig: &Rig) {
        let grow = |blocks: &mut Vec<Block>, length: usize| {
            blocks.resize(length.max(blocks.len()), Block::default())
        };
        grow(&mut self.rows, rig.layout.blocks() * LANES);
        grow(&mut self.model_from_joints, rig.joints.len() * 12 * LANES / Block::NUMBERS);
    }
}

#[simd]
fn pose_groups<S: Simd>(
    simd: S,
    rig: &Rig,
    skeleton_lod: &SkeletonLod,
    requests: &[PoseRequest],
    rows: &mut Rows,
    model_from_joints: &mut [f32],
    mut out: &mut [Cell],
) {
    for group in requests.chunks(S::f32s::LEN) {
        let out = out.split_off_mut(..group.len() * skeleton_lod.texels()).expect("its length was checked");
        local_poses(simd, rig, skeleton_lod, group, rows);
        skeleton::palettes(simd, rig, skeleton_lod, rows, model_from_joints, out);
        if skeleton_lod.morph_channels > 0 {
            write_morphs(simd, skeleton_lod, rows, out);
        }
    }
}

#[simd]
fn local_poses<S: Simd>(
    simd: S,
    rig: &Rig,
    skeleton_lod: &SkeletonLod,
    requests: &[PoseRequest],
    rows: &mut Rows,
) {
    mix::mix(simd, rig, skeleton_lod, requests, rows);
    let goals = |of: &dyn Fn(&PoseRequest) -> Goal| {
        let goals: [Goal; LANES] = std::array::from_fn(|lane| requests.get(lane).map(of).unwrap_or_default());
        goals.iter().any(|goal| goal.weight > 0.0).then_some(goals)
    };
    // Look-at comes before IK, because it may rotate the spine, which carries the arms.
    for look in rig.look.iter().filter(|look| look.joint < skeleton_lod.joints) {
        if let Some(goals) = goals(&|request| request.look) {
            constrain::look_at(simd, rig, look, &goals, rows);
        }
    }
    for (index, limb) in rig.limbs.iter().enumerate().filter(|(_, limb)| limb.end < skeleton_lod.joints) {
        if let Some(goals) = goals(&|request| request.limbs[index]) {
            constrain::two_bone_ik(simd, rig, limb, &goals, rows);
        }
    }
}

/// Writes each character's morph weights, preceded by a bit mask of those that are not 0.
#[simd]
fn write_morphs<S: Simd>(simd: S, skeleton_lod: &SkeletonLod, rows: &Rows, out: &mut [Cell]) {
    for (lane, pose) in out.chunks_exact_mut(skeleton_lod.texels()).enumerate() {
        let (masks, weights) = pose[skeleton_lod.palette_texels()..].split_at_mut(skeleton_lod.mask_texels());
        masks.fill(Cell::default());
        let masks: &mut [u32] = bytemuck::cast_slice_mut(masks);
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
