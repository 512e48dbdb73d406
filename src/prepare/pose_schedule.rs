//! Where each visible character's pose comes from: a baked palette, its last pose, or a new one.

use std::ops::Range;
use std::sync::Arc;

use fearless_simd::{f32x8, prelude::*, u32x8};
use fearless_simd_macros::simd;

use super::history::{CachedPose, History};
use super::measure::Measurements;
use super::palette_pool::{PERIODS, PalettePool, period_of};
use super::pose_jobs::{Job, JobGroup, PoseJobs};
use super::verdict::Verdicts;
use super::{Settings, feet};
use crate::assets::CharacterAsset;
use crate::crowd::runs::{PerCharacter, groups, lanes_of, take_alike};
use crate::crowd::{Characters, Playback};
use crate::gather::{GROUP, group_at, prefetch_after, set_bits};

enum PoseSource {
    /// The pool holds a pose that is good enough.
    Cached(CachedPose),
    /// The character must be posed, and the pose is kept for `PERIODS[rate]` frames.
    New { rate: usize },
}

pub struct PoseSchedule<'a> {
    kinds: Vec<KindSchedule<'a>>,
    history: &'a History,
    settings: &'a Settings,
    tick: u32,
}

struct KindSchedule<'a> {
    asset: &'a CharacterAsset,
    /// Where its baked palettes start.
    shared_offset: u32,
    /// A bit for each LOD that may use baked palettes, and for each that uses them whatever a character plays.
    sharing_lods: u32,
    baked_lods: u32,
    /// A fade or a layer can swing a limb across the whole character in about a second. In model units per second.
    swing_speed: f32,
}

impl<'a> PoseSchedule<'a> {
    pub fn new(
        assets: &'a [Arc<CharacterAsset>],
        palettes: &PalettePool,
        history: &'a History,
        settings: &'a Settings,
        tick: u32,
    ) -> Self {
        let kinds = assets.iter().enumerate().map(|(kind, asset)| {
            let (mut sharing_lods, mut baked_lods) = (0, 0);
            for (index, lod) in asset.lods.iter().enumerate() {
                sharing_lods |= u32::from(settings.may_share(lod)) << index;
                baked_lods |= u32::from(settings.bakes(lod)) << index;
            }
            let shared_offset = palettes.shared_offset(kind);
            KindSchedule { asset, shared_offset, sharing_lods, baked_lods, swing_speed: asset.bounds.size() }
        });
        Self { kinds: kinds.collect(), history, settings, tick }
    }

    /// Finds the pose of each character of a run that some view needs, or adds a job to make one.
    #[simd]
    pub fn schedule<S: Simd>(
        &self,
        simd: S,
        (kind, rows): (usize, Range<usize>),
        chunk: &Characters,
        measured: &Measurements,
        verdicts: &mut Verdicts,
        jobs: &mut PoseJobs,
    ) {
        let needed = measured.meshed | measured.impostors;
        let schedule = &self.kinds[kind];
        let mut run = Run::default();
        run.load(simd, &chunk.playbacks[rows.clone()]);
        if measured.is_distant {
            return schedule.find_baked(simd, &run, needed, &mut verdicts.pose_offsets[rows]);
        }
        run.one_clip = chunk.playing_one_clip(rows.clone());
        if let Some(footings) = chunk.footings.get(rows.clone()).filter(|_| schedule.asset.legs.is_some()) {
            // Feet that are fitted to the ground need a pose of their own.
            let (lods, transforms) = (measured.lods.as_flattened(), &chunk.transforms[rows.clone()]);
            let shows =
                |&it: &usize| feet::shows(schedule.asset, lods[it] as usize, &footings[it], &transforms[it]);
            let fitted = set_bits(measured.meshed & run.one_clip).filter(shows);
            run.one_clip &= !fitted.fold(0, |bits, place| bits | 1 << place);
        }

        // Sharing: a palette baked for the main clip costs no posing and no upload.
        let mut unshared = needed;
        if schedule.sharing_lods | schedule.baked_lods != 0 {
            let offsets = &mut verdicts.pose_offsets[rows.clone()];
            unshared &= !schedule.share(simd, &run, measured, needed, offsets);
        }
        if unshared == 0 {
            return;
        }
        let lods = measured.lods.as_flattened();
        if !self.settings.shortcuts.throttle {
            while let Some((lod, alike)) = take_alike(simd, &measured.lods, &mut unshared) {
                jobs.extend(JobGroup { kind, lod, rate: 0 }, rows.start, alike);
            }
            return;
        }
        self.history.prefetch_poses_after(chunk.indices[rows.start]);
        let rates = schedule.rates(simd, &run, measured, unshared, self.settings.frame_seconds);
        for place in set_bits(unshared) {
            let row = rows.start + place;
            let lod = lods[place] as usize;
            match self.throttle(chunk, row, lod, rates.as_flattened()[place] as usize) {
                PoseSource::Cached(pose) => {
                    verdicts.verdicts[row].set_region(pose.region);
                    verdicts.pose_offsets[row] = pose.offset;
                }
                PoseSource::New { rate } => jobs.push(JobGroup { kind, lod, rate }, Job { row: row as u16 }),
            }
        }
    }

    /// For a character whose pose may be kept for `PERIODS[rate]` frames.
    #[inline(always)]
    fn throttle(&self, chunk: &Characters, row: usize, lod: usize, rate: usize) -> PoseSource {
        let index = chunk.indices[row];
        match self.history.cached_pose(index, self.tick) {
            Some(pose) if pose.lod == lod && period_of(pose.region) <= PERIODS[rate] => {
                return PoseSource::Cached(pose);
            }
            Some(_) => self.history.forget_pose(index),
            None => {}
        }
        // Characters take turns by their ids. One that needs a pose out of turn gets it for this frame
        // alone, which keeps the turns evenly filled. Every period is a power of two.
        let is_its_turn = self.tick.wrapping_add(chunk.members[row].id) & (PERIODS[rate] - 1) == 0;
        PoseSource::New { rate: if is_its_turn { rate } else { 0 } }
    }
}

/// What the characters of a run are playing.
#[derive(Default)]
struct Run {
    len: usize,
    clips: PerCharacter<u32>,
    /// From 0 to 2³² over the clip.
    progress: PerCharacter<u32>,
    speeds: PerCharacter<f32>,
    /// Those whose pose is that clip and no more.
    one_clip: u64,
}

impl Run {
    #[inline(always)]
    fn load<S: Simd>(&mut self, simd: S, playbacks: &[Playback]) {
        self.len = playbacks.len();
        let mut spare = None;
        for group in groups(self.len) {
            prefetch_after(playbacks, group * GROUP, GROUP);
            let (speed, phase, key) = Playback::gather(simd, group_at(playbacks, group * GROUP, &mut spare));
            speed.store_array(&mut self.speeds[group]);
            Playback::fixed_progress_of(phase, key).store_array(&mut self.progress[group]);
            (key & 0xFFFF).store_array(&mut self.clips[group]);
        }
    }
}

impl KindSchedule<'_> {
    /// Gives a baked palette to those of `candidates` who may use one, and returns them.
    #[inline(always)]
    fn share<S: Simd>(
        &self,
        simd: S,
        run: &Run,
        measured: &Measurements,
        mut candidates: u64,
        pose_offsets: &mut [u32],
    ) -> u64 {
        let [mut always, mut if_close] = [0; 2];
        for group in groups(run.len).rev() {
            let bit = u32x8::splat(simd, 1) << u32x8::load_array_ref(simd, &measured.lods[group]);
            always = always << GROUP | (bit & self.baked_lods).simd_ne(0).to_bitmask();
            if_close = if_close << GROUP | (bit & self.sharing_lods).simd_ne(0).to_bitmask();
        }
        if_close &= run.one_clip & !always;
        candidates &= always | if_close;

        let mut sharers = always & candidates;
        let mut unsure = if_close & candidates;
        while let Some((clip, players)) = take_alike(simd, &run.clips, &mut unsure) {
            let error = self.asset.shared.clips.get(clip).map_or(0.0, |baked| baked.error);
            for group in groups(run.len) {
                let is_close = f32x8::load_array_ref(simd, &measured.allowed_errors[group]).simd_ge(error);
                sharers |= is_close.to_bitmask() << (group * GROUP) & players;
            }
        }
        if sharers != 0 {
            self.find_baked(simd, run, sharers, pose_offsets);
        }
        sharers
    }

    /// Points each of `characters` at the palette that was baked for its main clip. The others' offsets mean nothing.
    #[inline(always)]
    fn find_baked<S: Simd>(&self, simd: S, run: &Run, mut characters: u64, pose_offsets: &mut [u32]) {
        let mut offsets = PerCharacter::<u32>::default();
        while let Some((clip, players)) = take_alike(simd, &run.clips, &mut characters) {
            for group in groups(run.len) {
                let progress = u32x8::load_array_ref(simd, &run.progress[group]);
                let offset = self.asset.shared.addresses(clip, progress) + self.shared_offset;
                let others = u32x8::load_array_ref(simd, &offsets[group]);
                lanes_of(simd, players, group).select(offset, others).store_array(&mut offsets[group]);
            }
        }
        pose_offsets.copy_from_slice(&offsets.as_flattened()[..run.len]);
    }

    /// For each of `characters`, the longest period in which no vertex falls behind by more than the error allowed.
    #[inline(always)]
    fn rates<S: Simd>(
        &self,
        simd: S,
        run: &Run,
        measured: &Measurements,
        mut characters: u64,
        frame_seconds: f32,
    ) -> PerCharacter<u32> {
        let mut top_speeds = PerCharacter::<f32>::default();
        while let Some((clip, players)) = take_alike(simd, &run.clips, &mut characters) {
            let top_speed = f32x8::splat(simd, self.asset.clips.get(clip).map_or(0.0, |clip| clip.top_speed));
            for group in groups(run.len) {
                let others = f32x8::load_array_ref(simd, &top_speeds[group]);
                lanes_of(simd, players, group).select(top_speed, others).store_array(&mut top_speeds[group]);
            }
        }
        let mut rates = PerCharacter::<u32>::default();
        for group in groups(run.len) {
            let speed = f32x8::load_array_ref(simd, &top_speeds[group])
                * f32x8::load_array_ref(simd, &run.speeds[group]).abs();
            let speed = lanes_of(simd, run.one_clip, group).select(speed, speed.max(self.swing_speed));
            let max_stale_frames =
                f32x8::load_array_ref(simd, &measured.allowed_errors[group]) / (speed * frame_seconds);
            let mut rate = u32x8::splat(simd, 0);
            for (longer, period) in (1..).zip(&PERIODS[1..]) {
                rate = max_stale_frames.simd_ge((period - 1) as f32).select(u32x8::splat(simd, longer), rate);
            }
            rate.store_array(&mut rates[group]);
        }
        rates
    }
}
