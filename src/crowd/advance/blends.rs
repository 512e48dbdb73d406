//! The weights and rates of blends, before a step.

use std::ops::Range;

use fearless_simd::{f32x8, prelude::*, u32x8};
use fearless_simd_macros::simd;

use super::Clocks;
use crate::crowd::ground_speed::GroundSpeed;
use crate::crowd::runs::{MAX_RUN, PerCharacter, everyone, groups, lanes_of, take_alike};
use crate::crowd::{Blend, ClipId, Kind, Playback};
use crate::gather::{GROUP, group_at, prefetch_after, set_bits};

/// Lets a gait choose its weights, and sets the blend's rate and the playback's main clip.
pub fn settle_blend(kind: &Kind, playback: &mut Playback, blend: &mut Blend, ground_speed: f32) {
    if !blend.is_in_use() {
        return;
    }
    if let Some(gait) = blend.gait().and_then(|gait| kind.gaits.get(gait)) {
        let (weights, rate) = gait.at(ground_speed, playback.speed);
        blend.set_pair(weights);
        blend.rate = rate;
    } else {
        let duration: f32 = blend.iter().map(|(clip, weight)| kind.clips.of(clip).duration * weight).sum();
        blend.rate = if duration > 0.0 { playback.speed / duration } else { 0.0 };
    }
    playback.clip = blend.heaviest();
}

impl Clocks<'_> {
    /// Twin of [`settle_blend`] for a run. `rates` holds each playback's speed, and gets the rate of each blend that
    /// is in use. Returns those.
    #[simd]
    pub(super) fn settle_blends<S: Simd>(
        &mut self,
        simd: S,
        kind: &Kind,
        rows: Range<usize>,
        keys: &mut PerCharacter<u32>,
        rates: &mut PerCharacter<f32>,
    ) -> u64 {
        let (blends, playbacks) = (&mut self.blends[rows.clone()], &mut self.playbacks[rows.clone()]);
        let mut gaits = PerCharacter::<u32>::default();
        let mut speeds = PerCharacter::<f32>::default();
        let mut in_use = 0;
        let run_speeds = &mut speeds.as_flattened_mut()[..rows.len()];
        if let Some(known) = self.ground_speeds.get(rows.clone()) {
            prefetch_after(known, 0, MAX_RUN);
            run_speeds.copy_from_slice(bytemuck::cast_slice(known));
        } else if let Some((movers, transforms)) =
            self.movers.get(rows.clone()).zip(self.transforms.get(rows.clone()))
        {
            GroundSpeed::measure(simd, movers, transforms, bytemuck::cast_slice_mut(run_speeds));
        }
        let mut spare_blends = None;
        for group in groups(rows.len()) {
            let first = group * GROUP;
            let records = group_at(blends, first, &mut spare_blends);
            let keys = u32x8::from_fn(simd, |lane| records[lane].key());
            in_use |= keys.simd_ne(0).to_bitmask() << first;
            (keys >> 16).store_array(&mut gaits[group]);
        }
        in_use &= everyone(rows.len());

        // A run seldom has more than one gait.
        let mut remaining = in_use;
        while let Some((gait, alike)) = take_alike(simd, &gaits, &mut remaining) {
            let Some(gait) = gait.checked_sub(1).and_then(|gait| kind.gaits.get(gait)) else {
                for place in set_bits(alike) {
                    settle_blend(kind, &mut playbacks[place], &mut blends[place], 0.0);
                    rates.as_flattened_mut()[place] = blends[place].rate;
                    keys.as_flattened_mut()[place] = playbacks[place].key();
                }
                continue;
            };
            let mut clips = PerCharacter::<u32>::default();
            let mut weights = PerCharacter::<f32>::default();
            for group in groups(rows.len()) {
                // Half of the blends that follow are asked for here, and half while these are stored.
                prefetch_after(blends, group * GROUP / 2, GROUP / 2);
                let base_speed = f32x8::load_array_ref(simd, &rates[group]);
                let (pair, fast_weight, rate) =
                    gait.at_lanes(f32x8::load_array_ref(simd, &speeds[group]), base_speed);
                pair.store_array(&mut clips[group]);
                fast_weight.store_array(&mut weights[group]);
                let is_alike = lanes_of(simd, alike, group);
                is_alike.select(rate, base_speed).store_array(&mut rates[group]);
                let heaviest = fast_weight.simd_ge(-fast_weight + 1.0).select(pair >> 16, pair & 0xFFFF);
                let key = u32x8::load_array_ref(simd, &keys[group]);
                is_alike.select(key & !0xFFFF | heaviest, key).store_array(&mut keys[group]);
            }
            for place in set_bits(alike).map(|place| place % MAX_RUN) {
                let (pair, fast_weight) = (clips.as_flattened()[place], weights.as_flattened()[place]);
                prefetch_after(blends, (MAX_RUN + place) / 2, 1);
                let blend = &mut blends[place];
                blend.set_pair([
                    (ClipId(pair as u16), 1.0 - fast_weight),
                    (ClipId((pair >> 16) as u16), fast_weight),
                ]);
                blend.rate = rates.as_flattened()[place];
                playbacks[place].clip = ClipId(keys.as_flattened()[place] as u16);
            }
        }
        in_use
    }
}
