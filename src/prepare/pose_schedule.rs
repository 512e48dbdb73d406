//! Where each visible character's pose comes from: a baked palette, its last pose, or a new one.

use std::sync::Arc;

use super::Settings;
use super::buckets::Buckets;
use super::history::{CachedPose, CharacterState, History};
use super::instances::Visible;
use super::palette_pool::{PERIODS, PalettePool, PerRate, SHARED_REGION, rebuilt_region};
use crate::assets::{CharacterAsset, MAX_LODS};
use crate::crowd::Characters;
use crate::scene::PoseTechnique;

pub enum PoseSource {
    /// The pool holds a pose that is good enough, `offset` texels into `region`.
    Existing { region: u8, offset: u32 },
    /// The character must be posed, and the pose is kept for `PERIODS[rate]` frames.
    New { rate: usize },
}

pub struct PoseSchedule<'a> {
    pub palettes: &'a PalettePool,
    pub history: &'a History,
    pub settings: &'a Settings,
    pub tick: u32,
}

/// The schedule for the characters of one kind at one LOD.
pub struct LodSchedule<'a> {
    schedule: &'a PoseSchedule<'a>,
    asset: &'a CharacterAsset,
    /// Where the kind's baked palettes start, if this LOD may use them.
    shared_offset: Option<u32>,
    /// Whether everyone uses a baked palette, whatever they play.
    always_shares: bool,
}

impl PoseSchedule<'_> {
    #[inline(always)]
    pub fn for_lod<'a>(&'a self, kind: usize, asset: &'a CharacterAsset, lod: usize) -> LodSchedule<'a> {
        let lod = &asset.lods[lod];
        let is_baked = self.settings.pose == PoseTechnique::Baked;
        // Baked palettes have no morph weights.
        let may_share = is_baked || (self.settings.shortcuts.share && lod.skeleton.morph_channels == 0);
        LodSchedule {
            schedule: self,
            asset,
            shared_offset: may_share.then(|| self.palettes.shared_offset(kind)),
            always_shares: is_baked || lod.is_proxy,
        }
    }
}

impl LodSchedule<'_> {
    /// Decides for the character in `row`, and notes in its history what will be cached.
    /// `allowed_error` is in model units.
    #[inline(always)]
    pub fn decide(
        &self,
        chunk: &Characters,
        row: usize,
        allowed_error: f32,
        state: &CharacterState,
    ) -> PoseSource {
        let playback = &chunk.playbacks[row];
        let clip = playback.clip.index();
        let shared = &self.asset.shared;

        // Sharing: a palette baked for the main clip costs no posing and no upload.
        let is_close_enough = || shared.clips.get(clip).is_none_or(|baked| baked.error <= allowed_error);
        let source = match self.shared_offset {
            Some(first) if self.always_shares || (is_close_enough() && chunk.plays_one_clip(row)) => {
                PoseSource::Existing {
                    region: SHARED_REGION,
                    offset: first + shared.address(clip, playback.fixed_progress()),
                }
            }
            _ if self.schedule.settings.shortcuts.throttle => {
                return self.throttle(chunk, row, allowed_error, *state);
            }
            _ => PoseSource::New { rate: 0 },
        };
        self.forget_cached_pose(chunk, row, state);
        source
    }

    #[inline(always)]
    fn forget_cached_pose(&self, chunk: &Characters, row: usize, state: &CharacterState) {
        if state.pose_period != 0 {
            self.schedule.history.set_state(chunk.indices[row], CharacterState { pose_period: 0, ..*state });
        }
    }

    #[inline(never)]
    fn throttle(
        &self,
        chunk: &Characters,
        row: usize,
        allowed_error: f32,
        state: CharacterState,
    ) -> PoseSource {
        let &PoseSchedule { history, settings, tick, .. } = self.schedule;
        let asset = self.asset;
        let playback = &chunk.playbacks[row];
        let clip = playback.clip.index();

        // The longest period in which no vertex falls behind by more than the error allowed.
        let clip_speed = asset.clips.get(clip).map_or(0.0, |clip| clip.top_speed) * playback.speed.abs();
        // A fade or a layer can swing a limb across the whole character in about a second.
        let speed = if chunk.plays_one_clip(row) { clip_speed } else { clip_speed.max(asset.bounds.size()) };
        let max_stale_frames = allowed_error / (speed * settings.frame_seconds);
        let rate = PERIODS.iter().rposition(|&period| (period - 1) as f32 <= max_stale_frames).unwrap_or(0);

        let cached_period = u32::from(state.pose_period);
        if (1..=PERIODS[rate]).contains(&cached_period) && state.pose_lod == state.lod {
            let cached = history.cached_pose(chunk.indices[row]);
            if tick.wrapping_sub(cached.tick) < cached_period {
                return PoseSource::Existing { region: state.pose_region, offset: cached.offset };
            }
        }
        // Characters take turns by their ids. One that needs a pose out of turn gets it for this frame
        // alone, which keeps the turns evenly filled.
        let is_its_turn = tick.wrapping_add(chunk.members[row].id).is_multiple_of(PERIODS[rate]);
        if rate == 0 || !is_its_turn {
            self.forget_cached_pose(chunk, row, &state);
            return PoseSource::New { rate: 0 };
        }
        let pose_region = rebuilt_region(rate, tick);
        let cached =
            CharacterState { pose_period: PERIODS[rate] as u8, pose_lod: state.lod, pose_region, ..state };
        history.set_state(chunk.indices[row], cached);
        PoseSource::New { rate }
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
    /// Its place among the chunk's visible characters.
    pub visible: u16,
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
        visible: &mut [Visible],
    ) {
        for (group, jobs) in self.iter() {
            let texels = group.texels(assets);
            let region = rebuilt_region(group.rate, tick);
            for job in jobs {
                let character = &mut visible[usize::from(job.visible)];
                character.region = region;
                character.offset = offsets[group.rate] as u32;
                offsets[group.rate] += texels;
                if group.rate > 0 {
                    history.set_cached_pose(character.index, CachedPose { offset: character.offset, tick });
                }
            }
        }
    }
}
