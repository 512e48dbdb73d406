//! Who is seen, at what level of detail, and whose pose must be made this frame.
//!
//! One parallel pass decides and counts. A second, which knows where each task's output goes,
//! writes the frame's instances.

use std::fmt;

use rayon::prelude::*;

use super::buckets::Buckets;
use super::chunks::{Chunk, split, with_chunks};
use super::draws::{self, Entry, Keys, Tally, Work};
use super::eye::Eye;
use super::regions::{self, PERIODS, SHARED};
use super::{Crowds, Kind};
use crate::bake::MOST_LEVELS;
use crate::frame::{Frame, Instance, Region, View};
use crate::scene::Shortcuts;

/// A character goes to a coarser level only when that level's error is this share of what is allowed.
const HYSTERESIS: f32 = 0.88;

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

/// How many characters a frame had, and what drawing them takes.
#[derive(Clone, Copy, Debug, Default)]
pub struct Counts {
    pub simulated: usize,
    /// By level of detail.
    pub posed: [usize; MOST_LEVELS],
    pub drawn: [usize; MOST_LEVELS],
    /// Morph weights other than 0, among those posed.
    pub active_morphs: usize,
    pub main: Work,
    pub shadows: Work,
    pub upload_bytes: usize,
}

/// A frame's palettes do not fit in memory.
#[derive(Clone, Copy, Debug)]
pub struct TooLarge {
    bytes: u64,
    room: u64,
}

impl fmt::Display for TooLarge {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let [needed, room] = [self.bytes, self.room].map(|bytes| bytes / 1_000_000);
        write!(
            f,
            "the crowd's palettes need {needed} MB, and there is room for {room} MB; lower the count or allow shortcuts"
        )
    }
}

impl std::error::Error for TooLarge {}

/// A character's level of detail, and where its pose is.
#[derive(Clone, Copy, Debug, Default)]
pub struct Detail {
    level: u8,
    region: u8,
    /// The frames for which the pose is good, and the level that it was made for.
    period: u8,
    posed_level: u8,
    pub(super) has_morphs: bool,
    /// Texels into the region.
    offset: u32,
    posed_at: u32,
}

impl Crowds {
    /// The level of detail that `entity` was last given.
    pub fn level(&self, entity: hecs::Entity) -> Option<usize> {
        self.world.get::<&Detail>(entity).ok().map(|detail| detail.level.into())
    }
}

/// A character to pose: its row in the chunk, and its place among the chunk's instances.
#[derive(Clone, Copy)]
pub struct Job {
    pub row: u32,
    pub instance: u32,
}

/// What one chunk's task found.
pub struct Findings {
    /// The row of each instance.
    pub rows: Vec<u32>,
    /// Instances by the key of their draw.
    pub draws: Buckets<Entry>,
    /// One for each list of `draws`.
    pub tallies: Vec<Tally>,
    /// By kind, level and rate: see [`job_parts`].
    pub jobs: Buckets<Job>,
    /// For each rate.
    pub texels: [usize; 3],
    drawn: [usize; MOST_LEVELS],
}

/// The kind, level and rate of a job's key.
pub fn job_parts(key: usize) -> (usize, usize, usize) {
    (key / PERIODS.len() / MOST_LEVELS, key / PERIODS.len() % MOST_LEVELS, key % PERIODS.len())
}

pub struct Visibility {
    pub tick: u32,
    /// One for each chunk.
    pub findings: Vec<Findings>,
    keys: Keys,
    /// Where each kind's shared palettes start.
    shared_offsets: Vec<u32>,
    totals: Vec<Tally>,
}

impl Visibility {
    pub fn new(kinds: &[Kind]) -> Self {
        let lengths = kinds.iter().map(|kind| kind.character.shared.texels.len() as u32);
        let shared_offsets =
            lengths.scan(0, |next, length| Some(std::mem::replace(next, *next + length))).collect();
        let keys = Keys::new(kinds);
        Self {
            tick: 0,
            findings: Vec::new(),
            totals: vec![Tally::default(); keys.count],
            keys,
            shared_offsets,
        }
    }
}

pub fn cull(crowds: &mut Crowds, frame: &mut Frame, sight: Sight) -> Result<Counts, TooLarge> {
    let Crowds { world, kinds, visibility, .. } = crowds;
    if visibility.tick == 0 {
        let versions = frame.regions.iter().map(|region| region.version).max().unwrap_or(0);
        frame.regions = regions::create(kinds);
        frame.regions.iter_mut().for_each(|region| region.version += versions + 1);
    }
    visibility.tick = visibility.tick.checked_add(1).unwrap_or(PERIODS[2]);
    let Visibility { tick, findings, keys, shared_offsets, totals } = visibility;
    let judge = Judge {
        eye: Eye::new(frame),
        error_slope: sight.quality / frame.camera.focal_pixels(frame.size),
        all_views: (2 << frame.cascades.len()) - 1,
        kinds,
        keys,
        shared_offsets,
        sight,
        tick: *tick,
        view: &frame.view.clone(),
    };

    with_chunks(world, |mut chunks| {
        findings.resize_with(chunks.len(), || Findings {
            rows: Vec::new(),
            draws: Buckets::new(keys.count),
            tallies: Vec::new(),
            jobs: Buckets::new(kinds.len() * MOST_LEVELS * PERIODS.len()),
            texels: [0; 3],
            drawn: [0; MOST_LEVELS],
        });
        chunks.par_iter_mut().zip(&mut *findings).for_each(|((chunk, details), found)| {
            puffin::profile_scope!("task", "classify");
            judge.classify(chunk, details, found);
        });

        let lengths = [0, 1, 2].map(|rate| findings.iter().map(|found| found.texels[rate]).sum());
        let bytes = (regions::room_needed(&frame.regions, *tick, lengths) * size_of::<[f32; 4]>()) as u64;
        let room = sight.memory.min(u64::from(u32::MAX) * 8);
        if bytes > room {
            findings.clear();
            return Err(TooLarge { bytes, room });
        }
        let versions: Vec<u64> = frame.regions.iter().map(|region| region.version).collect();
        regions::resize(&mut frame.regions, *tick, lengths);
        frame.instances.resize(findings.iter().map(|found| found.rows.len()).sum(), Instance::default());

        let outputs = split(&mut frame.instances, findings.iter().map(|found| found.rows.len()));
        let starts = findings.iter().scan([0; 3], |next, found| {
            Some(std::mem::replace(next, [0, 1, 2].map(|rate| next[rate] + found.texels[rate])))
        });
        let tasks: Vec<_> = chunks.iter_mut().zip(&*findings).zip(outputs).zip(starts).collect();
        tasks.into_par_iter().for_each(|((((chunk, details), found), instances), starts)| {
            puffin::profile_scope!("task", "instances");
            judge.place_jobs(details, found, starts);
            judge.write_instances(chunk, details, &found.rows, &frame.regions, instances);
        });

        let [main, shadows] = draws::gather(kinds, keys, findings, totals, frame);
        let mut counts = Counts {
            simulated: chunks.iter().map(|(_, details)| details.len()).sum(),
            main,
            shadows,
            ..Counts::default()
        };
        for found in &*findings {
            counts.drawn.iter_mut().zip(found.drawn).for_each(|(total, drawn)| *total += drawn);
            found.jobs.iter().for_each(|(key, jobs)| counts.posed[job_parts(key).1] += jobs.len());
        }
        let changed = frame
            .regions
            .iter()
            .zip(versions)
            .filter(|(region, version)| region.version != *version || *tick == 1);
        counts.upload_bytes = size_of_val(&*frame.instances) + size_of_val(&*frame.members);
        counts.upload_bytes += changed.map(|(region, _)| size_of_val(&*region.texels)).sum::<usize>();
        Ok(counts)
    })
}

struct Judge<'a> {
    eye: Eye,
    /// The error allowed, in metres for each metre of distance.
    error_slope: f32,
    all_views: u32,
    kinds: &'a [Kind],
    keys: &'a Keys,
    shared_offsets: &'a [u32],
    sight: Sight,
    tick: u32,
    view: &'a View,
}

impl Judge<'_> {
    fn classify(&self, chunk: &Chunk, details: &mut [Detail], found: &mut Findings) {
        found.rows.clear();
        found.draws.clear();
        found.jobs.clear();
        (found.texels, found.drawn) = ([0; 3], [0; MOST_LEVELS]);
        let shortcuts = self.sight.shortcuts;
        let uses_lod = shortcuts.lod && !self.view.needs_full_detail();
        let shows_bones = *self.view == View::Skeleton;

        for (row, ((member, transform), detail)) in
            chunk.members.iter().zip(chunk.transforms).zip(details).enumerate()
        {
            let kind = usize::from(member.kind);
            let character = &*self.kinds[kind].character;
            let (bounds, scale) = (&character.bounds, transform.scale.abs() * character.scale);
            let peak =
                chunk.morphs.get(row).map_or(bounds.morph_peak, |held| held.peak.max(bounds.morph_peak));
            let radius = (bounds.radius + bounds.morph_reach * peak) * scale;
            let center = transform
                .position
                .with_y(transform.position.y + (bounds.center_height + character.lift) * scale);
            let offset = center - self.eye.position;

            // The level follows distance for the unseen too, so it does not depend on who is culled.
            let allowed = (offset.length() / scale - bounds.radius).max(0.0) * self.error_slope;
            let mut level =
                if uses_lod { usize::from(detail.level).min(character.levels.len() - 1) } else { 0 };
            while level > 0 && character.levels[level].error > allowed {
                level -= 1;
            }
            while uses_lod
                && character.levels.get(level + 1).is_some_and(|next| next.error <= allowed * HYSTERESIS)
            {
                level += 1;
            }
            detail.level = level as u8;

            let views =
                if shortcuts.cull { self.eye.views(offset, radius, center.y) } else { self.all_views };
            if views == 0 {
                continue;
            }
            let instance = found.rows.len() as u32;
            found.rows.push(row as u32);
            found.drawn[level] += views as usize & 1;
            let entry = Entry::new(instance, views);
            self.keys
                .worn(kind, character, level, chunk.outfits.get(row), |key| found.draws.push(key, entry));
            if shows_bones && views & 1 != 0 {
                found.draws.push(self.keys.skeleton(kind, level), Entry::new(instance, 1));
            }
            if let Some(rate) = self.find_pose(chunk, row, detail, allowed) {
                found.jobs.push(
                    (kind * MOST_LEVELS + level) * PERIODS.len() + rate,
                    Job { row: row as u32, instance },
                );
                found.texels[rate] += character.levels[level].extent.texels();
            }
        }
        found.tallies.clear();
        found.tallies.extend(found.draws.iter().map(|(_, entries)| Tally::of(entries)));
    }

    /// Points `detail` at a palette that is good enough, or returns the rate at which to make one.
    #[inline]
    fn find_pose(&self, chunk: &Chunk, row: usize, detail: &mut Detail, allowed: f32) -> Option<usize> {
        let (member, playback, shortcuts) = (chunk.members[row], &chunk.playbacks[row], self.sight.shortcuts);
        let character = &*self.kinds[usize::from(member.kind)].character;
        let (level, clip) = (&character.levels[usize::from(detail.level)], playback.clip.index());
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
            && level.extent.morph_channels == 0
            && (level.is_proxy || (is_close_enough() && is_plain()))
        {
            let offset = self.shared_offsets[usize::from(member.kind)]
                + character.shared.address(clip, playback.fixed_progress());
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
        (!is_good)
            .then(|| if self.tick.wrapping_add(member.id).is_multiple_of(PERIODS[rate]) { rate } else { 0 })
    }

    /// Gives each job its place, in the order in which posing will fill them.
    fn place_jobs(&self, details: &mut [Detail], found: &Findings, mut offsets: [usize; 3]) {
        for (key, jobs) in found.jobs.iter() {
            let (kind, level, rate) = job_parts(key);
            let extent = &self.kinds[kind].character.levels[level].extent;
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

    fn write_instances(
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
                || character.levels[usize::from(detail.level)].extent.palette_texels() as u32;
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
