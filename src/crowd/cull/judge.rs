//! What one task decides of each of its characters: the views, the level of detail, and the palette.

use std::ops::Range;

use fearless_simd::dispatch;

use super::eye::Eye;
use super::findings::{Entry, Findings, Job, Tally, job_key, job_parts};
use super::glimpses::{Glimpses, Subjects};
use super::keys::{Keys, RUN};
use super::regions::{self, PERIODS, SHARED};
use crate::assets::{CharacterAsset, MAX_LODS, OutfitChoices};
use crate::crowd::chunks::Chunk;
use crate::crowd::{Detail, Kind};
use crate::frame::{DebugView, Instance, Region};
use crate::scene::Shortcuts;

/// The texels over which a shadow's filter spreads an edge.
const SHADOW_BLUR: f32 = 2.0;
/// In texels. A caster that strays past the lift in `shaders/shared/light.wgsl` would darken its own mesh.
const MAX_SHADOW_ERROR: f32 = 1.4;

/// What decides how much is shown.
#[derive(Clone, Copy, Debug)]
pub struct Sight {
    pub shortcuts: Shortcuts,
    /// The error allowed, in pixels.
    pub quality: f32,
    /// The length of a frame.
    pub seconds: f32,
    /// The most bytes that palettes may take.
    pub memory: u64,
}

/// A character that some view needs.
#[derive(Clone, Copy, Default)]
struct Seen {
    row: u32,
    level: u8,
    views: u32,
    allowed: f32,
}

pub struct Judge<'a> {
    pub simd: fearless_simd::Level,
    pub eye: Eye,
    /// The error allowed, in metres for each metre of distance.
    pub error_slope: f32,
    pub all_views: u32,
    pub kinds: &'a [Kind],
    pub keys: &'a Keys,
    pub shared_offsets: &'a [u32],
    pub sight: Sight,
    pub tick: u32,
    pub view: &'a DebugView,
}

impl Judge<'_> {
    fn uses_lod(&self) -> bool {
        self.sight.shortcuts.lod && !self.view.needs_full_detail()
    }

    /// How far a caster may stray from the model, in texels of its cascade.
    pub fn shadow_texels(&self) -> f32 {
        if self.uses_lod() { (self.sight.quality * SHADOW_BLUR).min(MAX_SHADOW_ERROR) } else { 0.0 }
    }

    pub fn classify(&self, chunk: &Chunk, details: &mut [Detail], found: &mut Findings) {
        found.rows.clear();
        found.draws.clear();
        found.jobs.clear();
        (found.texels, found.drawn) = ([0; 3], [0; MAX_LODS]);

        let (mut first, mut glimpses) = (0, Glimpses::exact(self.all_views));
        for run in chunk.members.chunks(RUN).flat_map(|members| members.chunk_by(|a, b| a.kind == b.kind)) {
            let (kind, rows) = (usize::from(run[0].kind), first..first + run.len());
            if self.sight.shortcuts != Shortcuts::NONE {
                self.glimpse(chunk, rows.clone(), &self.kinds[kind].character, &mut glimpses);
            }
            self.decide(chunk, rows, kind, &glimpses, details, found);
            first += run.len();
        }
        found.largest_scale = glimpses.largest_scale;
        for (key, jobs) in found.jobs.iter() {
            let (kind, level, rate) = job_parts(key);
            found.texels[rate] += jobs.len() * self.kinds[kind].character.lods[level].skeleton.texels();
        }
        found.tallies.clear();
        found.tallies.extend(found.draws.iter().map(|(_, entries)| Tally::of(entries)));
    }

    fn glimpse(
        &self,
        chunk: &Chunk,
        rows: Range<usize>,
        character: &CharacterAsset,
        glimpses: &mut Glimpses,
    ) {
        let subjects = Subjects {
            character,
            levels: if self.uses_lod() { &character.lods } else { &character.lods[..1] },
            morphs: chunk.morphs.get(rows.clone()).unwrap_or_default(),
            transforms: &chunk.transforms[rows],
        };
        let cull = self.sight.shortcuts.cull;
        dispatch!(self.simd, simd => glimpses.measure(simd, &subjects, &self.eye, self.error_slope, cull));
    }

    fn decide(
        &self,
        chunk: &Chunk,
        rows: Range<usize>,
        kind: usize,
        glimpses: &Glimpses,
        details: &mut [Detail],
        found: &mut Findings,
    ) {
        let (character, keys) = (&*self.kinds[kind].character, &self.keys.kinds[kind]);
        let (mut seen, mut count) = ([Seen::default(); RUN], 0);
        for ((index, row), detail) in (0..RUN).zip(rows.start as u32..).zip(&mut details[rows]) {
            // The level follows distance for the unseen too, so it does not depend on who is culled.
            detail.level = glimpses.level(index, detail.level);
            let (views, allowed) = (glimpses.views[index], glimpses.allowed[index]);
            seen[count % RUN] = Seen { row, level: detail.level, views, allowed };
            count += usize::from(views != 0);
        }

        if !keys.is_one_piece() {
            let wearers = seen[..count].iter().zip(found.rows.len() as u32..).map(|(seen, instance)| {
                let outfit = chunk.outfits.get(seen.row as usize).map_or(OutfitChoices::default(), |it| it.0);
                (Entry::new(instance, seen.views), seen.level, outfit)
            });
            dispatch!(self.simd, simd => keys.add(simd, &mut found.draws, character, wearers));
        }
        // Neighbours mostly share a level, and with it all that follows from one.
        for alike in seen[..count].chunk_by(|a, b| a.level == b.level) {
            let (level, instances) = (usize::from(alike[0].level), found.rows.len() as u32..);
            found.rows.extend(alike.iter().map(|seen| seen.row));
            found.drawn[level] += alike.iter().map(|seen| seen.views as usize & 1).sum::<usize>();
            let entries = |views: u32| {
                let numbered = alike.iter().enumerate();
                numbered
                    .map(move |(index, seen)| Entry::new(instances.start + index as u32, seen.views & views))
            };
            if keys.is_one_piece() {
                found.draws.list(keys.key(level, 0)).extend(entries(!0));
            }
            if *self.view == DebugView::Skeleton {
                found.draws.list(keys.skeleton(level)).extend(entries(1));
            }
            for (seen, instance) in alike.iter().zip(instances.clone()) {
                let (row, allowed) = (seen.row as usize, seen.allowed);
                if let Some(rate) = self.find_pose(chunk, row, kind, level, &mut details[row], allowed) {
                    found.jobs.list(job_key(kind, level, rate)).push(Job { row: seen.row, instance });
                }
            }
        }
    }

    /// Points `detail` at a palette that is good enough, or returns the rate at which to make one.
    #[inline]
    fn find_pose(
        &self,
        chunk: &Chunk,
        row: usize,
        kind: usize,
        level: usize,
        detail: &mut Detail,
        allowed: f32,
    ) -> Option<usize> {
        let (character, playback, shortcuts) =
            (&*self.kinds[kind].character, &chunk.playbacks[row], self.sight.shortcuts);
        let (level, clip) = (&character.lods[level], playback.clip.index());
        let is_plain = || {
            chunk.blends.get(row).is_none_or(|blend| blend.len() <= 1)
                && chunk.fades.get(row).is_none_or(|fade| fade.outgoing().is_empty())
                && chunk.layers.is_empty()
                && chunk.looks.is_empty()
                && chunk.reaches.is_empty()
        };
        let is_close_enough =
            || character.shared.clips.get(clip).is_none_or(|shared| shared.error <= allowed);
        if shortcuts.share
            && level.skeleton.morph_channels == 0
            && (level.is_proxy || (is_close_enough() && is_plain()))
        {
            let offset =
                self.shared_offsets[kind] + character.shared.address(clip, playback.fixed_progress());
            *detail = Detail { level: detail.level, region: SHARED as u8, offset, ..Detail::default() };
            return None;
        }
        if !shortcuts.throttle {
            return Some(0);
        }

        let own_speed = character.clips.get(clip).map_or(0.0, |clip| clip.top_speed) * playback.speed.abs();
        // A fade or a layer can swing a limb across the whole character in about a second.
        let speed = if is_plain() { own_speed } else { own_speed.max(character.bounds.size()) };
        let stale_frames = allowed / (speed * self.sight.seconds);
        let rate = PERIODS.iter().rposition(|&period| (period - 1) as f32 <= stale_frames).unwrap_or(0);
        let is_good = self.tick.wrapping_sub(detail.posed_at) < u32::from(detail.period)
            && u32::from(detail.period) <= PERIODS[rate]
            && detail.posed_level == detail.level;
        // One that is not yet due gets a pose for this frame alone, which keeps the turns even.
        (!is_good).then(|| {
            if self.tick.wrapping_add(chunk.members[row].id).is_multiple_of(PERIODS[rate]) { rate } else { 0 }
        })
    }

    /// Gives each job its place, in the order in which posing will fill them.
    pub fn place_jobs(&self, details: &mut [Detail], found: &Findings, mut offsets: [usize; 3]) {
        for (key, jobs) in found.jobs.iter() {
            let (kind, level, rate) = job_parts(key);
            let extent = &self.kinds[kind].character.lods[level].skeleton;
            let (region, period, level) =
                (regions::rebuilt(rate, self.tick) as u8, PERIODS[rate] as u8, level as u8);
            for job in jobs {
                let (offset, has_morphs) = (offsets[rate] as u32, extent.morph_channels > 0);
                details[job.row as usize] = Detail {
                    level,
                    region,
                    period,
                    posed_level: level,
                    has_morphs,
                    offset,
                    posed_at: self.tick,
                };
                offsets[rate] += extent.texels();
            }
        }
    }

    pub fn write_instances(
        &self,
        chunk: &Chunk,
        details: &[Detail],
        rows: &[u32],
        regions: &[Region],
        instances: &mut [Instance],
    ) {
        for (row, instance) in rows.iter().map(|&row| row as usize).zip(instances) {
            let (transform, detail) = (&chunk.transforms[row], details[row]);
            let character = &*self.kinds[usize::from(chunk.members[row].kind)].character;
            let (scale, palette) = (
                transform.scale * character.scale,
                regions[usize::from(detail.region)].address + detail.offset,
            );
            let palette_texels =
                || character.lods[usize::from(detail.level)].skeleton.palette_texels() as u32;
            *instance = Instance {
                position: [
                    transform.position.x,
                    transform.position.y + character.lift * scale,
                    transform.position.z,
                ],
                tints: chunk.tints.get(row).map_or(0, |tints| tints.0),
                facing: (transform.facing * scale).into(),
                palette,
                morphs: if detail.has_morphs { palette + palette_texels() } else { Instance::NO_MORPHS },
            };
        }
    }
}
