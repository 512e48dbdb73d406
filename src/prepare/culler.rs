//! The first pass over one chunk of characters: their views, their LODs, and where their poses come from.

use std::ops::Range;
use std::sync::Arc;

use fearless_simd::{Level, Simd, dispatch};
use fearless_simd_macros::simd;

use super::draw_lists::{ChunkDraws, DrawKeys, Entry};
use super::history::History;
use super::impostors::ChunkImpostors;
use super::measure::{Measurements, Measurer, Totals};
use super::palette_pool::PalettePool;
use super::pose_jobs::PoseJobs;
use super::pose_schedule::PoseSchedule;
use super::room::Room;
use super::verdict::{Verdict, Verdicts};
use super::{DebugView, Settings, View};
use crate::assets::CharacterAsset;
use crate::crowd::runs::{MAX_RUN, runs, take_alike};
use crate::crowd::{Characters, MAX_TASK_SIZE};
use crate::gather::{prefetch_after, set_bits};

const _: () = assert!(MAX_TASK_SIZE - 1 <= u16::MAX as usize, "a row fits 16 bits");

/// What was decided for one chunk. Its memory is reused from frame to frame.
pub struct ChunkResult {
    pub rows: Verdicts,
    /// Whether some view needs one of its characters.
    pub is_needed: bool,
    /// The rows of those that some view draws as meshes. Each becomes an instance.
    pub instanced: Vec<u16>,
    /// The stable index of each of those.
    pub instance_ids: Vec<u32>,
    pub impostors: ChunkImpostors,
    /// In place of the instances, the impostors and the draws, if the GPU is to decide those.
    pub room: Room,
    pub jobs: PoseJobs,
    pub draws: ChunkDraws,
    pub totals: Totals,
}

impl ChunkResult {
    pub fn new(assets: &[Arc<CharacterAsset>], keys: &DrawKeys) -> Self {
        Self {
            rows: Verdicts::default(),
            is_needed: false,
            instanced: Vec::new(),
            instance_ids: Vec::new(),
            impostors: ChunkImpostors::default(),
            room: Room::default(),
            jobs: PoseJobs::new(assets.len()),
            draws: ChunkDraws::new(keys),
            totals: Totals::NONE,
        }
    }

    fn begin(&mut self, rows: usize) {
        self.rows.verdicts.clear();
        self.rows.verdicts.reserve_exact(rows);
        self.rows.pose_offsets.resize(rows, 0);
        self.is_needed = false;
        self.instanced.clear();
        self.instance_ids.clear();
        self.impostors.clear();
        self.room = Room::default();
        self.jobs.clear();
        self.draws.clear();
        self.totals = Totals::NONE;
    }
}

pub struct Culler<'a> {
    assets: &'a [Arc<CharacterAsset>],
    keys: &'a DrawKeys,
    settings: &'a Settings,
    measurer: Measurer<'a>,
    schedule: PoseSchedule<'a>,
}

impl<'a> Culler<'a> {
    pub fn new(
        assets: &'a [Arc<CharacterAsset>],
        keys: &'a DrawKeys,
        palettes: &PalettePool,
        history: &'a History,
        view: &'a View,
        settings: &'a Settings,
        tick: u32,
    ) -> Self {
        Self {
            assets,
            keys,
            settings,
            measurer: Measurer::new(history, view, settings),
            schedule: PoseSchedule::new(assets, palettes, history, settings, tick),
        }
    }

    pub fn cull(&self, level: Level, chunk: &Characters, result: &mut ChunkResult) {
        result.begin(chunk.indices.len());
        let mut measured = Measurements::default();
        for (kind, rows) in runs(chunk.members) {
            prefetch_after(chunk.members, rows.start, rows.len());
            let asset = &*self.assets[kind];
            let totals = &mut result.totals;
            dispatch!(level, simd => self.measurer.measure(simd, asset, chunk, rows.clone(), &mut measured, totals));
            if measured.meshed | measured.impostors == 0 {
                result.rows.verdicts.resize(rows.end, Verdict::default());
                continue;
            }
            let verdicts: &[Verdict] = bytemuck::cast_slice(measured.verdicts.as_flattened());
            result.rows.verdicts.extend_from_slice(&verdicts[..rows.len()]);
            result.is_needed = true;
            if self.settings.culls_on_gpu {
                self.make_room(kind, &measured, &mut result.room);
            } else {
                if measured.meshed != 0 {
                    dispatch!(level, simd => self.add_instances(simd, (kind, rows.clone()), chunk, &measured, result));
                }
                if measured.impostors != 0 {
                    let bands = &measured.bands;
                    dispatch!(level, simd => result.impostors.add(simd, kind, rows.start, measured.impostors, bands));
                }
            }
            let ChunkResult { rows: verdicts, jobs, .. } = result;
            dispatch!(level, simd => self.schedule.schedule(simd, (kind, rows), chunk, &measured, verdicts, jobs));
        }
        result.jobs.count_texels(self.assets);
        result.draws.count_views();
    }

    /// Adds the most that the GPU can make of a run, whatever LODs it remembers for its characters.
    fn make_room(&self, kind: usize, measured: &Measurements, room: &mut Room) {
        let asset = &*self.assets[kind];
        let verdicts: &[Verdict] = bytemuck::cast_slice(measured.finest_verdicts.as_flattened());
        room.impostors += measured.maybe_impostors.count_ones() as usize;
        for verdict in set_bits(measured.maybe_meshed).map(|place| verdicts[place]) {
            let views = verdict.mesh_views().count_ones() as usize;
            // One entry more for each, to queue it for occlusion culling.
            room.entries += views * (asset.wardrobe.slots.len() + 1);
            room.triangles += views * asset.lods[verdict.lod()].max_triangles;
        }
    }

    /// Makes an instance of each character of a run that some view draws as meshes, and enters it in the draw lists.
    #[simd]
    fn add_instances<S: Simd>(
        &self,
        simd: S,
        (kind, rows): (usize, Range<usize>),
        chunk: &Characters,
        measured: &Measurements,
        result: &mut ChunkResult,
    ) {
        let verdicts: &[Verdict] = bytemuck::cast_slice(measured.verdicts.as_flattened());
        let first = result.instanced.len();
        let count = measured.meshed.count_ones() as usize;
        result.instanced.resize(first + count, 0);
        result.instance_ids.resize(first + count, 0);
        let mut entries = [Entry::default(); MAX_RUN];
        let outputs = result.instanced[first..].iter_mut().zip(&mut result.instance_ids[first..]);
        for ((instance, (row, id)), place) in (first..).zip(outputs).zip(set_bits(measured.meshed)) {
            entries[place] = Entry::new(instance, verdicts[place].mesh_views());
            (*row, *id) = ((rows.start + place) as u16, chunk.indices[rows.start + place]);
        }

        let keys = self.keys.of_kind(kind);
        let outfits = chunk.outfits.get(rows).unwrap_or_default();
        let mut remaining = measured.meshed;
        while let Some((lod, wearers)) = take_alike(simd, &measured.lods, &mut remaining) {
            result.draws.add_outfits(
                simd,
                (keys, &self.assets[kind].wardrobe, lod),
                wearers,
                outfits,
                &entries,
            );
            if self.settings.debug_view == DebugView::Skeleton {
                let in_main_view =
                    set_bits(wearers).map(|place| entries[place]).filter(|entry| entry.is_in(0));
                in_main_view.for_each(|entry| result.draws.push(keys.skeleton(lod), entry.only_in(0)));
            }
        }
    }
}
