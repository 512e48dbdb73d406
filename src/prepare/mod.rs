//! From the simulated characters to a [`Frame`] for one [`View`].
//!
//! Two stages fill the frame, and each part of it has one writer.
//!
//! 1. [`Preparer::cull`] decides and lays out. For each character, [`measure`] finds the views that
//!    need it and its level of detail, and [`pose_schedule`] says whether it must be posed.
//!    Then [`palette_pool`] makes room for those poses, and [`instances`] and [`draw_lists`] are written.
//!    Those who are small enough to be drawn as impostors get a record in [`impostors`] instead. If the GPU is
//!    to decide what is drawn, only the poses are scheduled, and a [`roster`] is written: see [`gpu_culling`].
//! 2. [`Preparer::pose`] computes the poses that were scheduled, into that room: see [`posing`]. If a GPU
//!    is to compute them, it packs their requests instead: see [`deferred_poses`].
//!
//! Both work on chunks of characters in parallel. Nothing here writes to a character.

mod buckets;
mod camera;
mod cascades;
mod counts;
mod culler;
mod deferred_poses;
mod draw_lists;
pub mod feet;
mod frame;
pub mod gpu_culling;
mod history;
pub mod impostors;
mod instances;
mod lod;
mod measure;
mod palette_pool;
mod pose_jobs;
mod pose_schedule;
mod posing;
pub mod room;
pub mod roster;
pub mod rules;
mod settings;
#[cfg(test)]
mod tests;
mod verdict;
mod view;
mod visibility;

use std::sync::Arc;

use fearless_simd::{Level, dispatch};
use rayon::prelude::*;

pub use camera::Camera;
pub use cascades::{Cascade, CascadeSettings};
pub use counts::Counts;
#[cfg(feature = "render")]
pub use counts::DrawCounts;
#[cfg(feature = "render")]
pub use deferred_poses::DeferredPoses;
pub use draw_lists::DrawRange;
pub use frame::{Draw, Frame, Pose};
pub use instances::Instance;
pub use palette_pool::{PaletteRegion, ROW_TEXELS};
pub use settings::{DebugView, Settings};
pub use view::{MAX_SHADOW_VIEWS, MAX_VIEWS, View};

use self::culler::{ChunkResult, Culler};
use self::draw_lists::DrawLists;
use self::gpu_culling::GpuCulling;
use self::history::History;
use self::impostors::{ImpostorExtent, Impostors, RecordLayout};
use self::instances::InstanceWriter;
use self::measure::{Measurements, Measurer, Totals};
use self::palette_pool::{PERIODS, PalettePool, PerRate};
use self::room::Room;
use crate::animation::PackedRequests;
use crate::assets::CharacterAsset;
use crate::crowd::{Characters, MAX_BATCH, split};
use crate::error::Error;
use crate::navigation::Ground;
use crate::scene::{PoseTechnique, Shortcuts};

/// Prepares one frame after another. It owns the frame's buffers, and what it remembers of each character.
pub struct Preparer {
    assets: Vec<Arc<CharacterAsset>>,
    /// The instruction set that culling uses.
    pub simd: Level,
    /// What feet are fitted to.
    pub ground: Option<Arc<Ground>>,
    /// Counts the frames. Throttled poses take their turns by it.
    tick: u32,
    history: History,
    /// What culling decided for each chunk.
    results: Vec<ChunkResult>,
    view: View,
    settings: Settings,
    palettes: PalettePool,
    /// For posing on a GPU, the requests of each chunk before they are joined.
    chunk_requests: Vec<PerRate<PackedRequests>>,
    instances: Vec<Instance>,
    draw_lists: DrawLists,
    impostors: Impostors,
    gpu_culling: Option<GpuCulling>,
    counts: Counts,
}

impl Preparer {
    /// For characters whose kinds are indices into `assets`.
    pub fn new(assets: Vec<Arc<CharacterAsset>>) -> Self {
        Self {
            simd: Level::new(),
            ground: None,
            tick: 0,
            history: History::default(),
            results: Vec::new(),
            view: View::of_camera(&Camera::default(), [1, 1], None),
            settings: Settings { shortcuts: Shortcuts::NONE, ..Settings::default() },
            palettes: PalettePool::new(&assets),
            chunk_requests: Vec::new(),
            instances: Vec::new(),
            draw_lists: DrawLists::new(&assets),
            impostors: Impostors::new(&assets),
            gpu_culling: None,
            counts: Counts::default(),
            assets,
        }
    }

    /// The `cull` stage. Every index in `chunks` is below `index_bound`. After an error the frame is empty.
    pub fn cull(
        &mut self,
        chunks: &[Characters],
        index_bound: usize,
        view: View,
        settings: &Settings,
    ) -> Result<(), Error> {
        self.tick = self.tick.wrapping_add(1);
        self.history.begin_frame(index_bound, self.tick);
        self.view = view;
        self.settings = settings.clone();

        // First pass: decide, and count how much room each chunk needs.
        let keys = self.draw_lists.keys();
        self.results.resize_with(chunks.len(), || ChunkResult::new(&self.assets, keys));
        let culler =
            Culler::new(&self.assets, keys, &self.palettes, &self.history, &self.view, settings, self.tick);
        chunks.par_iter().zip(&mut self.results).with_max_len(MAX_BATCH).for_each(|(chunk, result)| {
            crate::profile::scope!("task", "classify");
            culler.cull(self.simd, chunk, result);
        });

        let texels = self.results.iter().map(|result| result.jobs.texels);
        let is_deferred = settings.pose == PoseTechnique::Gpu;
        let allocation = self.palettes.allocate(self.tick, texels, settings.max_palette_bytes, is_deferred);
        let allocation = allocation.inspect_err(|_| self.clear())?;

        let room = Room::total(self.results.iter().map(|result| result.room));
        let palette_end = self.palettes.regions().last().map_or(0, PaletteRegion::end);
        if settings.culls_on_gpu && !room.fits(settings.max_gpu_bytes, palette_end) {
            self.clear();
            return self.cull(
                chunks,
                index_bound,
                self.view.clone(),
                &Settings { culls_on_gpu: false, ..settings.clone() },
            );
        }

        // Second pass: each chunk now knows where its output goes.
        let tasks = (chunks, &mut self.results, allocation.chunk_offsets).into_par_iter();
        tasks.for_each(|(chunk, ChunkResult { jobs, rows, .. }, offsets)| {
            crate::profile::scope!("task", "addresses");
            jobs.assign_addresses(&self.assets, &self.history, self.tick, offsets, (chunk.indices, rows));
        });
        self.counts =
            Counts { simulated: chunks.iter().map(|chunk| chunk.indices.len()).sum(), ..Counts::default() };
        self.impostors.extent = ImpostorExtent::EMPTY;
        for result in &self.results {
            self.impostors.extent = self.impostors.extent.join(result.totals.impostor_extent);
            self.counts.drawn.iter_mut().zip(result.totals.drawn).for_each(|(total, drawn)| *total += drawn);
            result.jobs.iter().for_each(|(group, jobs)| self.counts.posed[group.lod] += jobs.len());
        }
        let writer = InstanceWriter::new(&self.assets, &self.palettes, settings.pose);
        let max_scale = self.results.iter().map(|result| result.totals.max_scale).fold(0.0, f32::max);
        // With the GPU culling, this only empties the CPU's lists.
        self.write_draws(chunks, &writer, max_scale, settings);
        let last_roster = self.gpu_culling.take().map(|culling| culling.roster);
        if settings.culls_on_gpu {
            let mut roster = last_roster.unwrap_or_default();
            self.counts.upload_bytes +=
                roster.update(&self.assets, &self.impostors.layout, &writer, chunks, &self.results);
            self.gpu_culling = Some(GpuCulling::new(roster, room, &self.view, settings, max_scale));
        }
        Ok(())
    }

    /// Writes the instances, the impostors and the draw lists that the first pass has counted.
    fn write_draws(
        &mut self,
        chunks: &[Characters],
        writer: &InstanceWriter,
        max_scale: f32,
        settings: &Settings,
    ) {
        let lengths = self.results.iter().map(|result| result.instanced.len());
        self.instances.resize(lengths.clone().sum(), Instance::default());
        let instances = split(&mut self.instances, lengths);
        let (layout, records) = self.impostors.allocate(self.results.iter().map(|result| &result.impostors));
        (chunks, &self.results, instances, records).into_par_iter().with_max_len(MAX_BATCH).for_each(
            |(chunk, result, instances, records)| {
                crate::profile::scope!("task", "instances");
                for (&row, instance) in result.instanced.iter().zip(instances) {
                    let row = usize::from(row);
                    *instance = writer.instance(chunk.members[row].kind.into(), chunk, &result.rows, row);
                }
                result.impostors.write(self.simd, layout, writer, (chunk, &result.rows), records);
            },
        );
        let lists: Vec<_> =
            self.results.iter().map(|result| (&result.draws, result.instanced.len())).collect();
        [self.counts.main, self.counts.shadows] =
            self.draw_lists.build(&self.assets, &lists, max_scale, &self.instances, &self.view, settings);
        self.counts.upload_bytes = size_of_val(&*self.instances)
            + size_of_val(self.draw_lists.instance_indices())
            + size_of_val(&*self.impostors.records);
    }

    /// The `pose` stage, on the same `chunks` that were culled.
    pub fn pose(&mut self, chunks: &[Characters]) {
        match self.settings.pose {
            PoseTechnique::Cpu | PoseTechnique::Baked => self.compute_poses(chunks),
            PoseTechnique::Gpu => self.pack_requests(chunks),
        }
        self.counts.upload_bytes += self.palettes.changed_bytes();
    }

    fn pack_requests(&mut self, chunks: &[Characters]) {
        self.chunk_requests.resize_with(chunks.len(), Default::default);
        let tasks = chunks.par_iter().zip(&self.results).zip(&mut self.chunk_requests);
        tasks.for_each(|((chunk, result), out)| {
            crate::profile::scope!("task", "requests");
            posing::pack_chunk(&self.assets, chunk, &result.jobs, out);
        });
        for rate in 0..PERIODS.len() {
            let parts = self.chunk_requests.iter().zip(&self.results);
            let parts: Vec<_> =
                parts.map(|(requests, result)| (&requests[rate], result.jobs.texels[rate])).collect();
            self.palettes.deferred_output(self.tick, rate).join(&parts);
        }
    }

    fn compute_poses(&mut self, chunks: &[Characters]) {
        let outputs = self.palettes.outputs(self.tick, self.results.iter().map(|result| result.jobs.texels));
        // Chunks near the camera cost far more than others, so each is a task of its own.
        let tasks = chunks.par_iter().zip(&self.results).zip(outputs).with_max_len(1);
        let active_morphs = tasks.map(|((chunk, result), out)| {
            crate::profile::scope!("task", "palettes");
            posing::pose_chunk(&self.assets, self.ground.as_deref(), chunk, &result.jobs, out)
        });
        self.counts.active_morphs = active_morphs.sum();
    }

    pub fn frame(&self) -> Frame<'_> {
        Frame {
            assets: &self.assets,
            view: &self.view,
            debug_view: &self.settings.debug_view,
            instances: &self.instances,
            regions: self.palettes.regions(),
            instance_indices: self.draw_lists.instance_indices(),
            draws: self.draw_lists.draws(),
            impostors: &self.impostors,
            gpu_culling: self.gpu_culling.as_ref(),
            results: &self.results,
            shortcuts: self.settings.shortcuts,
            counts: &self.counts,
        }
    }

    pub fn record_layout(&self) -> &RecordLayout {
        &self.impostors.layout
    }

    pub fn counts(&self) -> &Counts {
        &self.counts
    }

    /// The capacity of each of the frame's buffers.
    #[cfg(test)]
    pub fn capacities(&self) -> impl Iterator<Item = usize> {
        [self.instances.capacity(), self.draw_lists.capacity()].into_iter().chain(self.palettes.capacities())
    }

    /// The LOD of a chunk's one `character` in the last frame's view, or 0 if it is newer than that frame.
    pub fn lod(&self, character: &Characters) -> usize {
        if !self.history.has_room_for(character.indices[0]) {
            return 0;
        }
        let asset = &self.assets[usize::from(character.members[0].kind)];
        let measurer = Measurer::new(&self.history, &self.view, &self.settings);
        let (mut measured, mut totals) = (Measurements::default(), Totals::NONE);
        dispatch!(self.simd, simd => measurer.measure(simd, asset, character, 0..1, &mut measured, &mut totals));
        measured.lods[0][0] as usize
    }

    /// Empties the frame, and forgets the poses that its first pass had scheduled.
    fn clear(&mut self) {
        self.history = History::default();
        self.results.clear();
        self.instances.clear();
        self.draw_lists.clear();
        self.impostors.clear();
        self.gpu_culling = None;
        self.counts = Counts::default();
    }
}
