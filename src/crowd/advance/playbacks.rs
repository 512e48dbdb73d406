//! The step of each character's main clip.
//!
//! Nearly every step takes a loop a little further, and nothing else happens. Those are taken in SIMD lanes. The
//! others, such as a step that wraps or crosses an event, are taken one by one.

use std::ops::Range;

use fearless_simd::{f32x8, i32x8, prelude::*, u32x8};
use fearless_simd_macros::simd;

use super::events::TaskEvents;
use super::{Clocks, RootMotionDelta, cycles_played};
use crate::crowd::playback::CYCLE;
use crate::crowd::runs::{PerCharacter, everyone, groups, lanes_of, take_alike};
use crate::crowd::{ClipId, Kind, Playback, Repeat};
use crate::gather::{GROUP, group_at, prefetch_after, set_bits};

const _: () = assert!(Repeat::Loop as u32 == 0, "the key of a loop is its clip");

impl Clocks<'_> {
    #[simd]
    pub(super) fn advance_playbacks<S: Simd>(
        &mut self,
        simd: S,
        kind: &Kind,
        rows: Range<usize>,
        seconds: f32,
        events: &mut TaskEvents,
    ) {
        let mut rates = PerCharacter::<f32>::default();
        let mut phases = PerCharacter::<u32>::default();
        let mut keys = PerCharacter::<u32>::default();
        let mut spare = None;
        for group in groups(rows.len()) {
            let playbacks = &self.playbacks[rows.clone()];
            prefetch_after(playbacks, group * GROUP, GROUP);
            prefetch_after(self.members, rows.start + group * GROUP, GROUP);
            prefetch_after(self.alarms, rows.start + group * GROUP, GROUP);
            let playbacks = group_at(playbacks, group * GROUP, &mut spare);
            let (speed, phase, key) = Playback::gather(simd, playbacks);
            speed.store_array(&mut rates[group]);
            phase.store_array(&mut phases[group]);
            key.store_array(&mut keys[group]);
        }
        let blended = match self.blends.is_empty() {
            true => 0,
            false => self.settle_blends(simd, kind, rows.clone(), &mut keys, &mut rates),
        };

        // A run plays few different clips. Each turns its players' speeds into rates, and finds their next events.
        let mut room = PerCharacter::<u32>::default();
        let mut remaining = everyone(rows.len());
        for group in groups(rows.len()) {
            let key = u32x8::load_array_ref(simd, &keys[group]);
            // The phase can grow by this much before anything happens. Only a plain loop has any room.
            let to_end = key
                .simd_le(0xFFFF)
                .select(!u32x8::load_array_ref(simd, &phases[group]), u32x8::splat(simd, 0));
            to_end.store_array(&mut room[group]);
            (key & 0xFFFF).store_array(&mut keys[group]);
        }
        while let Some((clip, players)) = take_alike(simd, &keys, &mut remaining) {
            let timing = kind.clips.of(ClipId(clip as u16));
            if players & !blended != 0 {
                for group in groups(rows.len()) {
                    let rate = f32x8::load_array_ref(simd, &rates[group]);
                    lanes_of(simd, players & !blended, group)
                        .select(rate * timing.cycles_per_second, rate)
                        .store_array(&mut rates[group]);
                }
            }
            for &(progress, _) in &timing.events {
                for group in groups(rows.len()) {
                    let to_event = u32x8::splat(simd, progress) - u32x8::load_array_ref(simd, &phases[group]);
                    let before = u32x8::load_array_ref(simd, &room[group]);
                    lanes_of(simd, players, group)
                        .select(before.min(to_event), before)
                        .store_array(&mut room[group]);
                }
            }
        }

        let mut eventful = 0;
        // Root motion needs every step's length.
        let max_cycles = if self.root_motions.is_empty() { 0.5 } else { 0.0 };
        for group in groups(rows.len()) {
            let cycles = f32x8::load_array_ref(simd, &rates[group]) * seconds;
            let delta = (cycles * CYCLE as f32).round_ties_even().to_int::<i32x8<S>>().cast_unsigned();
            let room = u32x8::load_array_ref(simd, &room[group]);
            let is_short = cycles.simd_gt(0.0) & cycles.simd_lt(max_cycles) & delta.simd_lt(room);
            eventful |= (!is_short).to_bitmask() << (group * GROUP);
            let phase = u32x8::load_array_ref(simd, &phases[group]);
            is_short.select(phase + delta, phase).store_array(&mut phases[group]);
        }
        for (playback, &phase) in self.playbacks[rows.clone()].iter_mut().zip(phases.as_flattened()) {
            playback.phase = phase;
        }
        for place in set_bits(eventful & everyone(rows.len())) {
            self.advance_playback(kind, rows.start + place, rates.as_flattened()[place] * seconds, events);
        }
    }

    /// Any step, of `cycles` times the clip's duration.
    #[inline(never)]
    pub(super) fn advance_playback(&mut self, kind: &Kind, row: usize, cycles: f32, events: &mut TaskEvents) {
        let playback = &mut self.playbacks[row];
        let timing = kind.clips.of(playback.clip);
        let before = *playback;
        let interval = playback.step(cycles);
        events.raise(&timing.events, playback.repeat, interval, row);
        if let Some(delta) = self.root_motions.get_mut(row) {
            *delta =
                RootMotionDelta { cycles: cycles_played(&before, playback, interval), ..Default::default() };
        }
        // A clip of no length is always at its end.
        if let Some(alarm) = self.alarms.get_mut(row).filter(|_| playback.at_end || timing.duration == 0.0) {
            alarm.note_clip_end();
        }
    }
}
