//! The kernel's entry: recipes in, palettes and morph weights out.

use fearless_simd::{Level, dispatch, prelude::*};
use fearless_simd_macros::simd;
use glam::{Affine3A, Vec3};

use super::lanes::{Rows, StoredMatrix};
use super::{Block, Cell, Extent, LANES, Rig, Slot, constrain, mix, skeleton};
use crate::limits::LIMBS;

/// Everything that decides one character's pose. There is no previous pose in it.
#[derive(Clone, Debug, Default)]
pub struct Recipe {
    /// Weights sum to 1. None at all, or one that the rig does not have, gives the rest pose.
    pub clips: Vec<Sample>,
    /// Applied in order.
    pub layers: Vec<Sample>,
    /// `(channel, weight)`, replacing what the clips and layers give.
    pub morphs: Vec<(usize, f32)>,
    pub look: Goal,
    pub limbs: [Goal; LIMBS.most as usize],
}

/// A clip or layer of a rig, at a time.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Sample {
    pub index: usize,
    pub seconds: f32,
    pub weight: f32,
}

#[derive(Clone, Copy, Debug, Default)]
pub struct Goal {
    pub target_in_model: Vec3,
    /// 0 to 1.
    pub weight: f32,
}

impl Recipe {
    pub fn of_clip(index: usize, seconds: f32) -> Self {
        Self { clips: vec![Sample { index, seconds, weight: 1.0 }], ..Self::default() }
    }
}

/// One thread's scratch for posing.
pub struct Poser {
    level: Level,
    rows: Vec<[Block; LANES]>,
    model_from_joints: Vec<StoredMatrix>,
    /// Takes the place of the output when a group is not full.
    spare: Vec<Cell>,
}

impl Default for Poser {
    fn default() -> Self {
        Self::with_level(Level::new())
    }
}

impl Poser {
    pub fn with_level(level: Level) -> Self {
        Self { level, rows: Vec::new(), model_from_joints: Vec::new(), spare: Vec::new() }
    }

    /// Poses up to [`LANES`] characters into `out`, `extent.texels()` each.
    /// Returns how many of each one's morph weights are other than 0.
    pub fn pose(
        &mut self,
        rig: &Rig,
        extent: &Extent,
        recipes: &[Recipe],
        out: &mut [Cell],
    ) -> [usize; LANES] {
        assert!(recipes.len() <= LANES && out.len() == recipes.len() * extent.texels());
        self.reserve(rig);
        let Self { level, rows, model_from_joints, spare } = self;
        let is_full = recipes.len() == LANES;
        if !is_full {
            spare.resize(LANES * extent.texels(), Cell::default());
        }
        let group = if is_full { &mut *out } else { &mut **spare };
        let active = dispatch!(*level, simd => {
            local_poses(simd, rig, extent, recipes, rows);
            write_group(simd, rig, extent, rows, model_from_joints, group)
        });
        if !is_full {
            out.copy_from_slice(&spare[..out.len()]);
        }
        active
    }

    /// The poses of any number of characters, one after another.
    pub fn pose_all(&mut self, rig: &Rig, extent: &Extent, recipes: &[Recipe]) -> Vec<Cell> {
        let mut out = vec![Cell::default(); recipes.len() * extent.texels()];
        for (recipes, out) in recipes.chunks(LANES).zip(out.chunks_mut(LANES * extent.texels().max(1))) {
            self.pose(rig, extent, recipes, out);
        }
        out
    }

    /// Any one joint on demand, whether or not it moves a vertex.
    pub fn model_from_joint(&mut self, rig: &Rig, recipe: &Recipe, joint: usize) -> Affine3A {
        self.reserve(rig);
        let (extent, chain) = (rig.extent(rig.joints.len(), false), rig.chain(Some(joint)));
        let stored = dispatch!(self.level, simd => {
            local_poses(simd, rig, &extent, std::slice::from_ref(recipe), &mut self.rows);
            constrain::chain(simd, rig, &chain, &self.rows).store()
        });
        Slot::matrix(&stored.map(|row| row.map(|lanes| lanes.0[0])))
    }

    fn reserve(&mut self, rig: &Rig) {
        if self.rows.len() < rig.layout.blocks() {
            self.rows.resize(rig.layout.blocks(), Default::default());
        }
        if self.model_from_joints.len() < rig.joints.len() {
            self.model_from_joints.resize(rig.joints.len(), Default::default());
        }
    }
}

#[simd]
fn local_poses<S: Simd>(simd: S, rig: &Rig, extent: &Extent, recipes: &[Recipe], rows: &mut Rows) {
    for (lane, recipe) in recipes.iter().enumerate() {
        mix::mix(simd, rig, extent, recipe, rows, lane);
    }
    let goals = |of: &dyn Fn(&Recipe) -> Goal| {
        let goals: [Goal; LANES] = std::array::from_fn(|lane| recipes.get(lane).map(of).unwrap_or_default());
        goals.iter().any(|goal| goal.weight > 0.0).then_some(goals)
    };
    // Looking may turn the spine, which carries the arms, so it comes first.
    for look in rig.look.iter().filter(|look| look.joint < extent.joints) {
        if let Some(goals) = goals(&|recipe| recipe.look) {
            constrain::look(simd, rig, look, &goals, rows);
        }
    }
    for (index, limb) in rig.limbs.iter().enumerate().filter(|(_, limb)| limb.end < extent.joints) {
        if let Some(goals) = goals(&|recipe| recipe.limbs[index]) {
            constrain::reach(simd, rig, limb, &goals, rows);
        }
    }
}

#[simd]
fn write_group<S: Simd>(
    simd: S,
    rig: &Rig,
    extent: &Extent,
    rows: &Rows,
    model_from_joints: &mut [StoredMatrix],
    out: &mut [Cell],
) -> [usize; LANES] {
    skeleton::palettes(simd, rig, extent, rows, model_from_joints, out);
    let mut active = [0; LANES];
    if extent.morph_channels == 0 {
        return active;
    }
    for (lane, region) in out.chunks_exact_mut(extent.texels()).enumerate() {
        let (masks, weights) = region[extent.palette_texels()..].split_at_mut(extent.mask_texels());
        masks.fill(Cell::default());
        let masks: &mut [u32] = bytemuck::cast_slice_mut(masks);
        for (index, (blocks, out)) in
            rows[extent.weights.clone()].iter().zip(weights.chunks_mut(2)).enumerate()
        {
            let block = fearless_simd::f32x8::load_array_ref(simd, &blocks[lane].0);
            masks[index / 4] |= (block.simd_ne(0.0).to_bitmask() as u32) << (index % 4 * 8);
            let (low, high) = block.split();
            out[0] = low.to_array();
            if let Some(second) = out.get_mut(1) {
                *second = high.to_array();
            }
        }
        active[lane] = masks.iter().map(|bits| bits.count_ones() as usize).sum();
    }
    active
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
