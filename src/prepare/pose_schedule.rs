//! Where each visible character's pose comes from: a baked palette, its last pose, or a new one.

use std::sync::Arc;

use super::Settings;
use super::buckets::Buckets;
use super::history::{CachedPose, History};
use super::palette_pool::{PERIODS, PalettePool, PerRate, period_of, rebuilt_region};
use super::verdict::Verdicts;
use crate::assets::{CharacterAsset, MAX_LODS};
use crate::crowd::{Characters, Playback};
use crate::scene::PoseTechnique;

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
                // Baked palettes have no morph weights.
                let may_share = settings.shortcuts.share && lod.skeleton.morph_channels == 0;
                sharing_lods |= u32::from(may_share) << index;
                baked_lods |=
                    u32::from(settings.pose == PoseTechnique::Baked || (may_share && lod.is_proxy)) << index;
            }
            let shared_offset = palettes.shared_offset(kind);
            KindSchedule { asset, shared_offset, sharing_lods, baked_lods, swing_speed: asset.bounds.size() }
        });
        Self { kinds: kinds.collect(), history, settings, tick }
    }

    /// A bit for each LOD of `kind` at which everyone takes a baked palette.
    pub fn baked_lods(&self, kind: usize) -> u32 {
        self.kinds[kind].baked_lods
    }

    /// Points each character at the palette that was baked for its main clip.
    pub fn share_all(&self, kind: usize, playbacks: &[Playback], pose_offsets: &mut [u32]) {
        let kind = &self.kinds[kind];
        playbacks
            .iter()
            .zip(pose_offsets)
            .for_each(|(playback, offset)| *offset = kind.baked_offset(playback));
    }

    /// Decides for some characters of one kind, each given as its row and its allowed error in model units.
    #[inline(always)]
    pub fn decide_each(
        &self,
        kind: usize,
        chunk: &Characters,
        characters: impl Iterator<Item = (usize, f32)>,
        rows: &mut Verdicts,
        jobs: &mut PoseJobs,
    ) {
        let schedule = &self.kinds[kind];
        for (row, allowed_error) in characters {
            let lod = rows.verdicts[row].lod();
            let playback = &chunk.playbacks[row];
            // Sharing: a palette baked for the main clip costs no posing and no upload.
            let baked_clip = || schedule.asset.shared.clips.get(playback.clip.index());
            if schedule.sharing_lods >> lod & 1 != 0
                && chunk.plays_one_clip(row)
                && baked_clip().is_none_or(|baked| baked.error <= allowed_error)
            {
                rows.pose_offsets[row] = schedule.baked_offset(playback);
                continue;
            }
            let source = match self.settings.shortcuts.throttle {
                true => self.throttle(schedule, chunk, row, lod, allowed_error),
                false => PoseSource::New { rate: 0 },
            };
            match source {
                PoseSource::Cached(pose) => {
                    rows.verdicts[row].set_region(pose.region);
                    rows.pose_offsets[row] = pose.offset;
                }
                PoseSource::New { rate } => jobs.push(JobGroup { kind, lod, rate }, Job { row: row as u16 }),
            }
        }
    }

    #[inline(always)]
    fn throttle(
        &self,
        kind: &KindSchedule,
        chunk: &Characters,
        row: usize,
        lod: usize,
        allowed_error: f32,
    ) -> PoseSource {
        // The longest period in which no vertex falls behind by more than the error allowed.
        let playback = &chunk.playbacks[row];
        let clip_speed = kind.asset.clips.get(playback.clip.index()).map_or(0.0, |clip| clip.top_speed)
            * playback.speed.abs();
        let speed = if chunk.plays_one_clip(row) { clip_speed } else { clip_speed.max(kind.swing_speed) };
        let max_stale_frames = allowed_error / (speed * self.settings.frame_seconds);
        let rate = PERIODS[1..].iter().filter(|&&period| (period - 1) as f32 <= max_stale_frames).count();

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

impl KindSchedule<'_> {
    #[inline(always)]
    fn baked_offset(&self, playback: &Playback) -> u32 {
        self.shared_offset + self.asset.shared.address(playback.clip.index(), playback.fixed_progress())
    }
}

/// Characters that can be posed in the same SIMD lanes, and whose poses go to the same region.
#[derive(Clone, Copy)]
pub struct JobGroup {
    pub kind: usize,
    pub lod: usize,
    pub rate: usize,
}

impl JobGroup {
    fn key(self) -> usize {
        (self.kind * MAX_LODS + self.lod) * PERIODS.len() + self.rate
    }

    fn of_key(key: usize) -> Self {
        let kind_and_lod = key / PERIODS.len();
        Self { kind: kind_and_lod / MAX_LODS, lod: kind_and_lod % MAX_LODS, rate: key % PERIODS.len() }
    }

    /// The size of one character's pose.
    fn texels(self, assets: &[Arc<CharacterAsset>]) -> usize {
        assets[self.kind].lods[self.lod].skeleton.texels()
    }
}

/// One character to pose.
#[derive(Clone, Copy)]
pub struct Job {
    /// In its chunk.
    pub row: u16,
}

/// The characters of one chunk that must be posed in this frame.
pub struct PoseJobs {
    groups: Buckets<Job>,
    /// The room that their poses need, as of the last [`Self::count_texels`].
    pub texels: PerRate<usize>,
}

impl PoseJobs {
    pub fn new(kinds: usize) -> Self {
        Self { groups: Buckets::new(kinds * MAX_LODS * PERIODS.len()), texels: PerRate::default() }
    }

    pub fn clear(&mut self) {
        self.groups.clear();
    }

    #[inline]
    pub fn push(&mut self, group: JobGroup, job: Job) {
        self.groups.list(group.key()).push(job);
    }

    /// In the order in which their poses lie in the pool.
    pub fn iter(&self) -> impl Iterator<Item = (JobGroup, &[Job])> {
        self.groups.iter().map(|(key, jobs)| (JobGroup::of_key(key), jobs))
    }

    pub fn count_texels(&mut self, assets: &[Arc<CharacterAsset>]) {
        let mut texels = PerRate::<usize>::default();
        self.iter().for_each(|(group, jobs)| texels[group.rate] += jobs.len() * group.texels(assets));
        self.texels = texels;
    }

    /// Gives each job's character the place of its new pose, counting on from the chunk's `offsets`.
    pub fn assign_addresses(
        &self,
        assets: &[Arc<CharacterAsset>],
        history: &History,
        tick: u32,
        mut offsets: PerRate<usize>,
        (indices, rows): (&[u32], &mut Verdicts),
    ) {
        for (group, jobs) in self.iter() {
            let texels = group.texels(assets);
            let region = rebuilt_region(group.rate, tick);
            let first = offsets[group.rate];
            offsets[group.rate] += jobs.len() * texels;
            for (number, job) in jobs.iter().enumerate() {
                let row = usize::from(job.row);
                let offset = (first + number * texels) as u32;
                rows.verdicts[row].set_region(region);
                rows.pose_offsets[row] = offset;
                if group.rate > 0 {
                    history.cache_pose(indices[row], CachedPose { lod: group.lod, region, offset }, tick);
                }
            }
        }
    }
}
