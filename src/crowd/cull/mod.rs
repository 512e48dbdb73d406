//! Who is seen, at what level of detail, and whose pose must be made this frame.
//!
//! One parallel pass decides and counts. A second, which knows where each task's output goes,
//! writes the frame's instances.

mod buckets;
mod draws;
mod eye;
mod findings;
mod glimpses;
mod judge;
mod keys;
pub mod regions;

use std::fmt;

pub use findings::job_parts;
pub use judge::Sight;
use rayon::prelude::*;

use self::buckets::Buckets;
use self::draws::Work;
use self::eye::Eye;
use self::findings::{Findings, Tally};
use self::judge::Judge;
use self::keys::Keys;
use self::regions::PERIODS;
use super::chunks::{split, with_chunks};
use super::{Detail, Kind, Simulation};
use crate::assets::MAX_LODS;
use crate::frame::{Frame, Instance};

/// How many characters a frame had, and what drawing them takes.
#[derive(Clone, Copy, Debug, Default)]
pub struct Counts {
    pub simulated: usize,
    /// By level of detail.
    pub posed: [usize; MAX_LODS],
    pub drawn: [usize; MAX_LODS],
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

impl Simulation {
    /// The level of detail that `entity` was last given.
    pub fn level(&self, entity: hecs::Entity) -> Option<usize> {
        self.world.get::<&Detail>(entity).ok().map(|detail| detail.level.into())
    }
}

pub fn cull(crowds: &mut Simulation, frame: &mut Frame, sight: Sight) -> Result<Counts, TooLarge> {
    let Simulation { world, kinds, visibility, .. } = crowds;
    if visibility.tick == 0 {
        let versions = frame.regions.iter().map(|region| region.version).max().unwrap_or(0);
        frame.regions = regions::create(kinds);
        frame.regions.iter_mut().for_each(|region| region.version += versions + 1);
    }
    visibility.tick = visibility.tick.checked_add(1).unwrap_or(PERIODS[2]);
    let Visibility { tick, findings, keys, shared_offsets, totals } = visibility;
    let judge = Judge {
        simd: fearless_simd::Level::new(),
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
            jobs: Buckets::new(kinds.len() * MAX_LODS * PERIODS.len()),
            texels: [0; 3],
            drawn: [0; MAX_LODS],
            largest_scale: 0.0,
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

        let [main, shadows] = draws::gather(kinds, keys, findings, totals, judge.shadow_texels(), frame);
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
