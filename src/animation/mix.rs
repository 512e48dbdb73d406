//! Samples and blends one character's clips, layers and morph weights into its row of local transforms.

use fearless_simd::{f32x8, f32x16, prelude::*};
use fearless_simd_macros::simd;

use super::clip::FramePair;
use super::octet::Rotations;
use super::row::{OCTET_BLOCKS, OCTET_ROTATIONS};
use super::transpose::Rows;
use super::{Block, LANES, Layer, PoseRequest, Rig, Sample, SkeletonLod};

/// Replaces each octet of the lane's rotations with `$body`. In `$body`, each `$value` is that octet sampled from
/// `$at`, and `$out` is its current contents. This is a macro because a closure would not inherit the caller's
/// instruction set.
macro_rules! for_each_octet {
    ($row:ident, $($value:ident in $at:ident),+ => |$index:pat_param, $out:pat_param| $body:expr) => {{
        let count = $row.skeleton_lod.rotation_count.div_ceil(OCTET_ROTATIONS);
        $(
            let from = &$at.from.as_chunks().0[..count];
            let $at = (from, &$at.to.as_chunks().0[..count], f32x8::splat($row.simd, $at.fraction));
        )+
        for (step, blocks) in (0..count).zip($row.rows.chunks_exact_mut(OCTET_BLOCKS * S::f32s::LEN)) {
            $(let $value = Rotations::lerp(&$at.0[step], &$at.1[step], $at.2);)+
            let (xy, zw) = blocks.split_at_mut(S::f32s::LEN);
            let lane = $row.lane % S::f32s::LEN;
            let $index = step;
            let $out = Rotations::load($row.simd, [&xy[lane], &zw[lane]]);
            $body.store([&mut xy[lane], &mut zw[lane]]);
        }
    }};
}

/// The same for each block of the values that blend linearly.
macro_rules! for_each_block {
    ($row:ident, $($value:ident in $at:ident),+ => |$index:pat_param, $out:pat_param| $body:expr) => {{
        for run in &$row.skeleton_lod.linear_runs {
            for index in run.clone() {
                $(
                    let from = load($row.simd, &$at.from[index]);
                    let $value = (load($row.simd, &$at.to[index]) - from).mul_add($at.fraction, from);
                )+
                let block = &mut $row.rows[index * S::f32s::LEN + $row.lane];
                let $index = index;
                let $out = load($row.simd, block);
                block.0 = $body.to_array();
            }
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
#[simd]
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
        for_each_octet!(self, rotations in at => |_, _| rotations);
        for_each_block!(self, value in at => |_, _| value);
    }

    #[inline(always)]
    fn blend_two(&mut self, first: FramePair, second: FramePair, weights: [f32; 2]) {
        let first_weight = f32x8::splat(self.simd, weights[0]);
        let second_weight = f32x8::splat(self.simd, weights[1]);
        for_each_octet!(self, a in first, b in second => |_, _| {
            b.mul_add(b.factor_for(second_weight).copysign(a.dot(b)), a.scaled(a.factor_for(first_weight)))
        });
        for_each_block!(self, a in first, b in second => |_, _| b.mul_add(weights[1], a * weights[0]));
    }

    #[inline(always)]
    fn blend_another(&mut self, at: FramePair, weight: f32) {
        let weights = f32x8::splat(self.simd, weight);
        for_each_octet!(self, rotations in at => |_, sum| {
            rotations.mul_add(rotations.factor_for(weights).copysign(sum.dot(rotations)), sum)
        });
        for_each_block!(self, value in at => |_, sum| value.mul_add(weight, sum));
    }

    #[inline(always)]
    fn override_layer(&mut self, layer: &Layer, at: FramePair, weight: f32) {
        for_each_octet!(self, rotations in at => |octet, base| {
            let share = octet_mask(self.simd, layer, octet) * weight;
            let kept = base.scaled((-share + 1.0) / base.dot(base).sqrt());
            rotations.mul_add(rotations.factor_for(share).copysign(base.dot(rotations)), kept)
        });
        for_each_block!(self, value in at => |index, base| {
            (value - base).mul_add(load(self.simd, &layer.mask[index]) * weight, base)
        });
    }

    #[inline(always)]
    fn add_layer(&mut self, layer: &Layer, at: FramePair, weight: f32) {
        for_each_octet!(self, rotations in at => |octet, base| {
            let share = octet_mask(self.simd, layer, octet) * weight;
            let Rotations([x, y, z, w]) = rotations.scaled(rotations.factor_for(share).copysign(rotations.w()));
            base.multiply(Rotations([x, y, z, w + (-share + 1.0)]))
        });
        for_each_block!(self, value in at => |index, base| {
            value.mul_add(load(self.simd, &layer.mask[index]) * weight, base)
        });
    }
}

#[inline(always)]
fn load<S: Simd>(simd: S, block: &Block) -> f32x16<S> {
    f32x16::load_array_ref(simd, &block.0)
}

/// How strongly `layer` affects each rotation of an octet.
#[inline(always)]
fn octet_mask<S: Simd>(simd: S, layer: &Layer, octet: usize) -> f32x8<S> {
    f32x8::from_slice(simd, &layer.mask[octet * OCTET_BLOCKS].0[..OCTET_ROTATIONS])
}
