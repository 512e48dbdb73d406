//! Samples and blends one character's clips, layers and morph weights into its row of local transforms.

use std::ops::Range;

use fearless_simd::{f32x16, prelude::*};

use super::clip::FramePair;
use super::transpose::{Rows, swizzle};
use super::{Block, Cell, LANES, Layer, PoseRequest, Rig, Sample, SkeletonLod};

/// Replaces each of the lane's blocks in `$run` with `$body`. In `$body`, each `$value` is that block sampled
/// from `$at`, and `$out` is the block's current contents. This is a macro because a closure would not
/// inherit the caller's instruction set.
macro_rules! for_each_block {
    ($row:ident, $run:expr, $($value:ident in $at:ident),+ => |$index:pat_param, $out:pat_param| $body:expr) => {{
        let run: &Range<usize> = $run;
        $(let $at = (&$at.from[run.clone()], &$at.to[run.clone()], f32x16::splat($row.simd, $at.fraction));)+
        let groups = $row.rows[run.start * S::f32s::LEN..run.end * S::f32s::LEN].chunks_exact_mut(S::f32s::LEN);
        for (step, blocks) in (0..run.len()).zip(groups) {
            $(
                let from = load($row.simd, &$at.0[step]);
                let $value = (load($row.simd, &$at.1[step]) - from).mul_add($at.2, from);
            )+
            let $index = run.start + step;
            let $out = load($row.simd, &blocks[$row.lane % S::f32s::LEN]);
            blocks[$row.lane % S::f32s::LEN] = Block($body.to_array());
        }
    }};
}

/// One character's row in its group.
struct Row<'a, S> {
    simd: S,
    rows: &'a mut Rows,
    lane: usize,
    skeleton_lod: &'a SkeletonLod,
}

/// Fills the row of each of a group's `requests`.
#[inline(always)]
pub fn mix<S: Simd>(
    simd: S,
    rig: &Rig,
    skeleton_lod: &SkeletonLod,
    requests: &[PoseRequest],
    rows: &mut Rows,
) {
    // Finding a frame is a long chain of dependent loads. Doing it for all lanes first lets those chains
    // overlap.
    let mut found = [[None; 2]; LANES];
    for (pair, request) in found.iter_mut().zip(requests) {
        for (at, sample) in pair.iter_mut().zip(&request.clips) {
            *at = Some(locate(rig, sample));
        }
    }
    for (lane, (request, pair)) in requests.iter().zip(&found).enumerate() {
        mix_one(Row { simd, rows, lane, skeleton_lod }, rig, request, pair);
    }
}

#[inline(always)]
fn mix_one<S: Simd>(mut row: Row<S>, rig: &Rig, request: &PoseRequest, first_two: &[Option<FramePair>; 2]) {
    if let (&[Some(first), Some(second)], [a, b, others @ ..]) = (first_two, request.clips.as_slice()) {
        row.blend_two(first, second, [a.weight, b.weight]);
        for other in others {
            row.blend_another(locate(rig, other), other.weight);
        }
    } else {
        row.copy(first_two[0].unwrap_or_else(|| at_rest(rig)));
    }
    for sample in &request.layers {
        let layer = &rig.layers[sample.index];
        if layer.additive {
            row.add_layer(layer, layer.clip.at(sample.seconds), sample.weight);
        } else {
            row.override_layer(layer, layer.clip.at(sample.seconds), sample.weight);
        }
    }
    if row.skeleton_lod.morph_channels > 0 {
        for &(channel, weight) in &request.morphs {
            let block = row.skeleton_lod.first_weight_block + channel / Block::NUMBERS;
            row.rows[block * S::f32s::LEN + row.lane].0[channel % Block::NUMBERS] = weight;
        }
    }
}

#[inline(always)]
fn at_rest(rig: &Rig) -> FramePair<'_> {
    FramePair { from: &rig.rest, to: &rig.rest, fraction: 0.0 }
}

#[inline(always)]
fn locate<'a>(rig: &'a Rig, sample: &Sample) -> FramePair<'a> {
    match rig.clips.get(sample.index) {
        Some(clip) => clip.at(sample.seconds),
        None => at_rest(rig),
    }
}

impl<S: Simd> Row<'_, S> {
    #[inline(always)]
    fn copy(&mut self, at: FramePair) {
        for run in &self.skeleton_lod.all_runs {
            for_each_block!(self, run, value in at => |_, _| value);
        }
    }

    #[inline(always)]
    fn blend_two(&mut self, first: FramePair, second: FramePair, weights: [f32; 2]) {
        for_each_block!(self, &self.skeleton_lod.rotations, a in first, b in second => |_, _| {
            b.mul_add((unit_factor(b) * weights[1]).copysign(dot(a, b)), a * (unit_factor(a) * weights[0]))
        });
        for run in &self.skeleton_lod.linear_runs {
            for_each_block!(self, run, a in first, b in second => |_, _| b.mul_add(weights[1], a * weights[0]));
        }
    }

    #[inline(always)]
    fn blend_another(&mut self, at: FramePair, weight: f32) {
        for_each_block!(self, &self.skeleton_lod.rotations, rotation in at => |_, sum| {
            rotation.mul_add((unit_factor(rotation) * weight).copysign(dot(sum, rotation)), sum)
        });
        for run in &self.skeleton_lod.linear_runs {
            for_each_block!(self, run, value in at => |_, sum| value.mul_add(weight, sum));
        }
    }

    #[inline(always)]
    fn override_layer(&mut self, layer: &Layer, at: FramePair, weight: f32) {
        for_each_block!(self, &self.skeleton_lod.rotations, rotation in at => |index, base| {
            let share = load(self.simd, &layer.mask[index]) * weight;
            let kept = base * ((-share + 1.0) / dot(base, base).sqrt());
            rotation.mul_add((unit_factor(rotation) * share).copysign(dot(base, rotation)), kept)
        });
        for run in &self.skeleton_lod.linear_runs {
            for_each_block!(self, run, value in at => |index, base| {
                (value - base).mul_add(load(self.simd, &layer.mask[index]) * weight, base)
            });
        }
    }

    #[inline(always)]
    fn add_layer(&mut self, layer: &Layer, at: FramePair, weight: f32) {
        let identity = in_each_cell(self.simd, [0.0, 0.0, 0.0, 1.0]);
        for_each_block!(self, &self.skeleton_lod.rotations, rotation in at => |index, base| {
            let share = load(self.simd, &layer.mask[index]) * weight;
            let factor = (unit_factor(rotation) * share).copysign(swizzle(rotation, [3; 4]));
            multiply(base, rotation.mul_add(factor, identity * (-share + 1.0)))
        });
        for run in &self.skeleton_lod.linear_runs {
            for_each_block!(self, run, value in at => |index, base| {
                value.mul_add(load(self.simd, &layer.mask[index]) * weight, base)
            });
        }
    }
}

#[inline(always)]
fn load<S: Simd>(simd: S, block: &Block) -> f32x16<S> {
    f32x16::load_array_ref(simd, &block.0)
}

#[inline(always)]
fn in_each_cell<S: Simd>(simd: S, cell: Cell) -> f32x16<S> {
    f32x16::block_splat(cell.simd_into(simd))
}

/// The dot product of each pair of cells, repeated in all four components.
#[inline(always)]
fn dot<S: Simd>(a: f32x16<S>, b: f32x16<S>) -> f32x16<S> {
    let products = a * b;
    let pairs = products + swizzle(products, [1, 0, 3, 2]);
    pairs + swizzle(pairs, [2, 3, 0, 1])
}

/// The factor that normalises a quaternion lerped between two frames, so that it blends with its intended
/// weight. Frames are close, so one Newton step from 1 is enough.
#[inline(always)]
fn unit_factor<S: Simd>(rotation: f32x16<S>) -> f32x16<S> {
    dot(rotation, rotation).mul_add(-0.5, 1.5)
}

/// The quaternion product in each cell.
#[inline(always)]
fn multiply<S: Simd>(a: f32x16<S>, b: f32x16<S>) -> f32x16<S> {
    #[inline(always)]
    fn signed<S: Simd>(v: f32x16<S>, components: [u32; 4], signs: Cell) -> f32x16<S> {
        swizzle(v, components) * in_each_cell(v.simd, signs)
    }
    let by_w = swizzle(a, [3; 4]) * b;
    let by_x = swizzle(a, [0; 4]).mul_add(signed(b, [3, 2, 1, 0], [1.0, -1.0, 1.0, -1.0]), by_w);
    let by_y = swizzle(a, [1; 4]).mul_add(signed(b, [2, 3, 0, 1], [1.0, 1.0, -1.0, -1.0]), by_x);
    swizzle(a, [2; 4]).mul_add(signed(b, [1, 0, 3, 2], [-1.0, 1.0, 1.0, -1.0]), by_y)
}
