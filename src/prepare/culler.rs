//! The first pass over one chunk of characters: their views, their LODs, and where their poses come from.

use std::ops::Range;
use std::sync::Arc;

use fearless_simd::{dispatch, f32x8, prelude::*, u32x8};
use fearless_simd_macros::simd;
use glam::Vec3;

use super::draw_lists::{ChunkDraws, DrawKeys, Entry, MAX_RUN};
use super::history::{CharacterState, History};
use super::impostors::{BANDS, Impostor, ImpostorExtent};
use super::instances::Visible;
use super::lod::LodSelector;
use super::palette_pool::PalettePool;
use super::pose_schedule::{Job, JobGroup, PoseJobs, PoseSchedule, PoseSource};
use super::room::Room;
use super::visibility::{Spheres, Visibility};
use super::{DebugView, Settings, View};
use crate::assets::{CharacterAsset, MAX_LODS, OutfitChoices};
use crate::crowd::{Characters, MAX_TASK_SIZE, Outfit};
use crate::scene::Shortcuts;

const LANES: usize = 8;
const _: () = assert!(MAX_TASK_SIZE - 1 <= u16::MAX as usize, "a row fits 16 bits");

/// What was decided for one chunk. Its memory is reused from frame to frame.
pub struct ChunkResult {
    pub visible: Vec<Visible>,
    /// The places in `visible` of those that some view draws as meshes. Each becomes an instance.
    pub instanced: Vec<u16>,
    pub impostors: Vec<Impostor>,
    pub impostors_in_band: [u32; BANDS],
    pub impostor_extent: ImpostorExtent,
    /// In place of the instances, the impostors and the draws, if the GPU is to decide those.
    pub room: Room,
    pub jobs: PoseJobs,
    pub draws: ChunkDraws,
    /// How many characters the main view shows at each LOD.
    pub drawn: [usize; MAX_LODS],
    /// The largest scale of any character, visible or not.
    pub max_scale: f32,
}

impl ChunkResult {
    pub fn new(assets: &[Arc<CharacterAsset>], keys: &DrawKeys) -> Self {
        Self {
            visible: Vec::new(),
            instanced: Vec::new(),
            impostors: Vec::new(),
            impostors_in_band: [0; BANDS],
            impostor_extent: ImpostorExtent::EMPTY,
            room: Room::default(),
            jobs: PoseJobs::new(assets.len()),
            draws: ChunkDraws::new(keys),
            drawn: [0; MAX_LODS],
            max_scale: 0.0,
        }
    }

    /// The characters that become instances, in order.
    pub fn instanced(&self) -> impl Iterator<Item = &Visible> {
        self.instanced.iter().map(|&place| &self.visible[usize::from(place)])
    }
}

/// What the SIMD tests found for each character of a run.
struct Measurements {
    /// A bit for each view that needs the character.
    views: [u32; MAX_RUN],
    /// A bit for each view in which it is small enough for an impostor.
    small_in: [u32; MAX_RUN],
    /// In model units.
    allowed_error: [f32; MAX_RUN],
    finest_lod: [u32; MAX_RUN],
    coarsest_lod: [u32; MAX_RUN],
    /// Over all runs so far.
    max_scale: f32,
    impostor_extent: ImpostorExtent,
}

impl Measurements {
    /// A bit for each view that draws the character at `place` as an impostor, if it is at `lod`. The main view
    /// waits for `first_impostor_lod`, and so has the hysteresis of the LODs.
    #[inline(always)]
    fn impostor_views(&self, place: usize, lod: usize, first_impostor_lod: usize) -> u32 {
        self.views[place] & self.small_in[place] & !u32::from(lod < first_impostor_lod)
    }
}

/// A character of a run that some view needs.
#[derive(Clone, Copy, Default)]
struct Selected {
    state: CharacterState,
    index: u32,
    /// In its run.
    place: u32,
}

impl Selected {
    /// The remainder changes nothing. It spares a bounds check.
    #[inline(always)]
    fn place(&self) -> usize {
        self.place as usize % MAX_RUN
    }
}

/// A character of a run that some view draws as meshes.
#[derive(Clone, Copy, Default)]
struct Meshed {
    entry: Entry,
    /// Its place among the chunk's visible characters.
    visible: u16,
    /// In its run.
    place: u8,
    lod: u8,
}

pub struct Culler<'a> {
    assets: &'a [Arc<CharacterAsset>],
    keys: &'a DrawKeys,
    history: &'a History,
    settings: &'a Settings,
    simd: fearless_simd::Level,
    eye: Vec3,
    /// The main view's axis.
    forward: Vec3,
    visibility: Visibility<'a>,
    lods: LodSelector,
    schedule: PoseSchedule<'a>,
}

impl<'a> Culler<'a> {
    pub fn new(
        assets: &'a [Arc<CharacterAsset>],
        keys: &'a DrawKeys,
        palettes: &'a PalettePool,
        history: &'a History,
        view: &'a View,
        settings: &'a Settings,
        tick: u32,
    ) -> Self {
        Self {
            assets,
            keys,
            history,
            settings,
            simd: fearless_simd::Level::new(),
            eye: view.eye,
            forward: view.clip_from_offset.row(3).truncate(),
            visibility: Visibility::new(view),
            lods: LodSelector::new(view, settings),
            schedule: PoseSchedule { palettes, history, settings, tick },
        }
    }

    pub fn cull(&self, chunk: &Characters, result: &mut ChunkResult) {
        result.visible.clear();
        result.instanced.clear();
        result.impostors.clear();
        result.impostors_in_band = [0; BANDS];
        result.room = Room::default();
        result.jobs.clear();
        result.draws.clear();
        result.drawn = [0; MAX_LODS];

        // Without any shortcut nothing is measured, and everyone keeps these: every view, at LOD 0.
        let mut measured = Measurements {
            views: [self.visibility.all_views(); MAX_RUN],
            small_in: [0; MAX_RUN],
            allowed_error: [0.0; MAX_RUN],
            finest_lod: [0; MAX_RUN],
            coarsest_lod: [0; MAX_RUN],
            max_scale: 0.0,
            impostor_extent: ImpostorExtent::EMPTY,
        };
        let mut selected = [Selected::default(); MAX_RUN];
        let mut rows = 0..0;
        for run in chunk.members.chunks(MAX_RUN).flat_map(|members| members.chunk_by(|a, b| a.kind == b.kind))
        {
            rows = rows.end..rows.end + run.len();
            let kind = usize::from(run[0].kind);
            if self.settings.shortcuts != Shortcuts::NONE {
                dispatch!(self.simd, simd => self.measure(simd, &self.assets[kind], chunk, rows.clone(), &mut measured));
            }
            let selected = self.select(chunk, rows.clone(), &measured, &mut selected);
            if self.settings.culls_on_gpu {
                self.make_room(kind, selected, &measured, &mut result.room);
            } else {
                self.emit(kind, chunk, rows.start, selected, &measured, result);
            }
            self.schedule_poses(kind, chunk, rows.start, selected, &measured, result);
        }
        result.max_scale = measured.max_scale;
        result.impostor_extent = measured.impostor_extent;
        result.jobs.count_texels(self.assets);
        result.draws.count_views();
    }

    /// Tests the bounding spheres of a run, eight at a time.
    #[simd]
    fn measure<S: Simd>(
        &self,
        simd: S,
        asset: &CharacterAsset,
        chunk: &Characters,
        rows: Range<usize>,
        measured: &mut Measurements,
    ) {
        let morphs = chunk.morphs.get(rows.clone()).unwrap_or_default();
        let transforms = &chunk.transforms[rows];
        let bounds = &asset.bounds;
        let mut max_scale = f32x8::splat(simd, measured.max_scale);
        let mut impostor_views = u32x8::splat(simd, 0);
        let mut nearest = f32x8::splat(simd, f32::INFINITY);
        let mut farthest = f32x8::splat(simd, 0.0);
        for first in (0..transforms.len()).step_by(LANES) {
            // Lanes past the end repeat the last character.
            let rows: [usize; LANES] = std::array::from_fn(|lane| (first + lane).min(transforms.len() - 1));
            let x = f32x8::from_fn(simd, |lane| transforms[rows[lane]].position.x);
            let y = f32x8::from_fn(simd, |lane| transforms[rows[lane]].position.y);
            let z = f32x8::from_fn(simd, |lane| transforms[rows[lane]].position.z);
            let own_scale = f32x8::from_fn(simd, |lane| transforms[rows[lane]].scale).abs();
            max_scale = own_scale.simd_gt(max_scale).select(own_scale, max_scale);

            let lanes = first..first + LANES;
            let scale = own_scale * asset.scale;
            let height = y + scale * (bounds.center_height + asset.lift);
            let offset = [x - self.eye.x, height - self.eye.y, z - self.eye.z];
            if self.settings.shortcuts.cull {
                let radius = match morphs {
                    [] => f32x8::splat(simd, bounds.radius_with(0.0)),
                    _ => f32x8::from_fn(simd, |lane| bounds.radius_with(morphs[rows[lane]].peak)),
                };
                let spheres = Spheres { offset, height, radius: radius * scale };
                self.visibility.views(simd, &spheres).store_slice(&mut measured.views[lanes.clone()]);
            }

            let allowed_error = self.lods.allowed_error(simd, asset, offset, scale);
            let ranges = self.lods.ranges(simd, asset, allowed_error);
            allowed_error.store_slice(&mut measured.allowed_error[lanes.clone()]);
            ranges.finest.store_slice(&mut measured.finest_lod[lanes.clone()]);
            ranges.coarsest.store_slice(&mut measured.coarsest_lod[lanes.clone()]);

            if self.settings.uses_impostors() {
                let small_in = self.lods.views_for_impostors(simd, asset, allowed_error, scale);
                small_in.store_slice(&mut measured.small_in[lanes.clone()]);
                let views = small_in & u32x8::from_slice(simd, &measured.views[lanes]);
                let depth =
                    offset[0] * self.forward.x + offset[1] * self.forward.y + offset[2] * self.forward.z;
                // Without frustum culling, the main view also takes those behind the eye.
                let is_ahead = (views & 1).simd_eq(1) & depth.simd_gt(0.0);
                impostor_views |= views;
                nearest = (is_ahead & depth.simd_lt(nearest)).select(depth, nearest);
                farthest = (is_ahead & depth.simd_gt(farthest)).select(depth, farthest);
            }
        }
        measured.impostor_extent = measured.impostor_extent.join(ImpostorExtent {
            views: impostor_views.as_slice().iter().fold(0, |all, &views| all | views as u8),
            nearest: nearest.reduce_min(),
            farthest: farthest.reduce_max(),
        });
        measured.max_scale = max_scale.reduce_max();
    }

    /// Settles the LOD of each character of a run, and returns those that some view needs.
    #[inline(always)]
    fn select<'s>(
        &self,
        chunk: &Characters,
        rows: Range<usize>,
        measured: &Measurements,
        selected: &'s mut [Selected; MAX_RUN],
    ) -> &'s [Selected] {
        let mut count = 0;
        let characters = chunk.indices[rows.clone()].iter().zip(&chunk.members[rows.clone()]);
        for (place, (&index, member)) in (0..MAX_RUN).zip(characters) {
            // Hidden characters change LOD too, so that a character's LOD never depends on culling.
            let mut state = self.history.state(index, member.id);
            let lod = state.lod.min(measured.coarsest_lod[place] as u8).max(measured.finest_lod[place] as u8);
            if lod != state.lod {
                state.lod = lod;
                self.history.set_state(index, state);
            }
            // Written for everyone and kept only if needed, which avoids a branch that would often mispredict.
            selected[count % MAX_RUN] = Selected { state, index, place: place as u32 };
            count += usize::from(measured.views[place] != 0);
        }
        &selected[..count]
    }

    /// Adds the most that the GPU can make of a run's `selected` characters, whatever LODs it remembers for them.
    fn make_room(&self, kind: usize, selected: &[Selected], measured: &Measurements, room: &mut Room) {
        let asset = &*self.assets[kind];
        let first_impostor_lod = asset.first_impostor_lod();
        let mut mesh_views = [0; MAX_LODS];
        for place in selected.iter().map(Selected::place) {
            let lod = measured.finest_lod[place] as usize % MAX_LODS;
            let views = measured.views[place];
            room.impostors += usize::from(views & measured.small_in[place] != 0);
            let as_meshes = views & !measured.impostor_views(place, lod, first_impostor_lod);
            mesh_views[lod] += as_meshes.count_ones() as usize;
        }
        for (lod, views) in asset.lods.iter().zip(mesh_views) {
            // One entry more for each, to queue it for occlusion culling.
            room.entries += views * (asset.wardrobe.slots.len() + 1);
            room.triangles += views * lod.max_triangles;
        }
    }

    /// Makes an impostor or an instance, or both, of each of a run's `selected` characters.
    fn emit(
        &self,
        kind: usize,
        chunk: &Characters,
        first_row: usize,
        selected: &[Selected],
        measured: &Measurements,
        result: &mut ChunkResult,
    ) {
        let asset = &*self.assets[kind];
        let first_impostor_lod = asset.first_impostor_lod();
        let per_impostor_error = asset.lods.get(first_impostor_lod).map_or(0.0, |lod| lod.error.recip());

        // Each view draws a character either as an impostor or as meshes.
        let mut meshed = [Meshed::default(); MAX_RUN];
        let first_instance = result.instanced.len();
        let mut meshed_count = 0;
        for (visible, character) in (result.visible.len()..).zip(selected) {
            let visible = visible as u16;
            let lod = usize::from(character.state.lod) % MAX_LODS;
            let views = measured.views[character.place()];
            let as_impostor = measured.impostor_views(character.place(), lod, first_impostor_lod);
            if as_impostor != 0 {
                let band = Impostor::band_of(measured.allowed_error[character.place()] * per_impostor_error);
                result.impostors.push(Impostor { visible, views: as_impostor as u8, band });
                result.impostors_in_band[usize::from(band)] += 1;
            }
            // Written for everyone and kept only if needed, as in `select`.
            let entry = Entry::new(first_instance + meshed_count, views & !as_impostor);
            meshed[meshed_count % MAX_RUN] =
                Meshed { entry, visible, place: character.place as u8, lod: lod as u8 };
            meshed_count += usize::from(as_impostor != views);
        }
        result.instanced.extend(meshed[..meshed_count].iter().map(|character| character.visible));
        self.list(
            kind,
            chunk.outfits.get(first_row..).unwrap_or_default(),
            &meshed[..meshed_count],
            &mut result.draws,
        );
    }

    /// Schedules the poses of a run's `selected` characters, and adds them to those that are visible.
    fn schedule_poses(
        &self,
        kind: usize,
        chunk: &Characters,
        first_row: usize,
        selected: &[Selected],
        measured: &Measurements,
        result: &mut ChunkResult,
    ) {
        let asset = &*self.assets[kind];
        // Neighbours mostly share a LOD, and with it all that follows from one.
        for same_lod in selected.chunk_by(|a, b| a.state.lod == b.state.lod) {
            let lod = usize::from(same_lod[0].state.lod);
            result.drawn[lod] +=
                same_lod.iter().map(|it| measured.views[it.place()] as usize & 1).sum::<usize>();
            let first_visible = result.visible.len();
            let schedule = self.schedule.for_lod(kind, asset, lod);
            result.visible.extend(same_lod.iter().enumerate().map(|(number, character)| {
                let row = first_row + character.place();
                let allowed_error = measured.allowed_error[character.place()];
                let (region, offset) = match schedule.decide(chunk, row, allowed_error, &character.state) {
                    PoseSource::Existing { region, offset } => (region, offset),
                    PoseSource::New { rate } => {
                        let job = Job { row: row as u16, visible: (first_visible + number) as u16 };
                        result.jobs.push(JobGroup { kind, lod, rate }, job);
                        (0, 0)
                    }
                };
                Visible { index: character.index, row: row as u16, lod: lod as u8, region, offset }
            }));
        }
    }

    /// Enters some characters of a run in the draw lists. `outfits` starts with the run's first.
    fn list(&self, kind: usize, outfits: &[Outfit], meshed: &[Meshed], draws: &mut ChunkDraws) {
        let keys = self.keys.of_kind(kind);
        if !keys.has_one_mesh() && !meshed.is_empty() {
            let wearers = meshed.iter().map(|character| {
                let outfit = outfits.get(usize::from(character.place));
                (character.entry, character.lod, outfit.map_or(OutfitChoices::default(), |outfit| outfit.0))
            });
            dispatch!(self.simd, simd => draws.add_outfits(simd, keys, &self.assets[kind], wearers));
        }
        for same_lod in meshed.chunk_by(|a, b| a.lod == b.lod) {
            let lod = usize::from(same_lod[0].lod);
            let entries = || same_lod.iter().map(|character| character.entry);
            if keys.has_one_mesh() {
                draws.list(keys.mesh(lod, 0)).extend(entries());
            }
            if self.settings.debug_view == DebugView::Skeleton {
                let in_main_view = entries().filter(|entry| entry.is_in(0));
                draws.list(keys.skeleton(lod)).extend(in_main_view.map(|entry| entry.only_in(0)));
            }
        }
    }
}
