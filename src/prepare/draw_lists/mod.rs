//! Draw lists: instances grouped by view, kind, LOD and mesh. The number of draws therefore follows the
//! wardrobe, and never the size of the crowd.

mod chunk;
mod keys;

use std::ops::Range;
use std::sync::Arc;

use glam::Vec3;
use rayon::prelude::*;

pub use chunk::{ChunkDraws, Entry};
pub use keys::DrawKeys;

use self::chunk::ListCounts;
use super::counts::DrawCounts;
use super::lod::shadow_lod;
use super::{Instance, MAX_VIEWS, Settings, View};
use crate::assets::{Alpha, CharacterAsset, Submesh};
use crate::crowd::split;

/// One mesh of one kind of character at one LOD, for a range of the frame's instance indices.
#[derive(Clone, Debug, PartialEq)]
pub struct DrawRange {
    pub kind: usize,
    pub lod: usize,
    /// A part or a merged outfit. The mesh after the last is the skeleton.
    pub mesh: usize,
    pub instances: Range<u32>,
}

pub struct DrawLists {
    keys: DrawKeys,
    /// Scratch: the sum over all chunks for each key. All zeros between frames.
    totals: Vec<ListCounts>,
    draws: [Vec<DrawRange>; MAX_VIEWS],
    instance_indices: Vec<u32>,
}

/// A range of the instance indices that is still to be filled.
struct PendingList {
    key: usize,
    /// The view whose entries it takes. `None` takes all entries, and every view that needs them all shares it.
    view: Option<usize>,
    len: usize,
    far_to_near: bool,
}

impl DrawLists {
    pub fn new(assets: &[Arc<CharacterAsset>]) -> Self {
        let keys = DrawKeys::new(assets);
        Self {
            totals: vec![ListCounts::default(); keys.count],
            keys,
            draws: Default::default(),
            instance_indices: Vec::new(),
        }
    }

    pub fn keys(&self) -> &DrawKeys {
        &self.keys
    }

    pub fn draws(&self) -> [&[DrawRange]; MAX_VIEWS] {
        self.draws.each_ref().map(Vec::as_slice)
    }

    pub fn instance_indices(&self) -> &[u32] {
        &self.instance_indices
    }

    #[cfg(test)]
    pub fn capacity(&self) -> usize {
        self.instance_indices.capacity()
    }

    pub fn clear(&mut self) {
        self.draws.iter_mut().for_each(Vec::clear);
        self.instance_indices.clear();
    }

    /// Joins the lists of `chunks`, each given with its number of instances. `max_scale` is the largest of
    /// any character. Returns the work of the main view, and of all shadow views.
    pub fn build(
        &mut self,
        assets: &[Arc<CharacterAsset>],
        chunks: &[(&ChunkDraws, usize)],
        max_scale: f32,
        instances: &[Instance],
        view: &View,
        settings: &Settings,
    ) -> [DrawCounts; 2] {
        let mut used_keys = Vec::new();
        for (key, counts) in chunks.iter().flat_map(|(draws, _)| draws.counts()) {
            used_keys.extend((self.totals[key].entries == 0 && counts.entries > 0).then_some(key));
            self.totals[key].add(counts);
        }
        used_keys.sort_unstable();

        // Lay out a draw for each key and view.
        let shadow_texels: Vec<f32> = view.shadow_views().map(|(_, texel)| texel).collect();
        let mut work = [DrawCounts::default(); 2];
        let mut pending = Vec::new();
        let mut end = 0;
        self.draws.iter_mut().for_each(Vec::clear);
        for key in used_keys {
            let total = std::mem::take(&mut self.totals[key]);
            let DrawRange { kind, lod, mesh, .. } = self.keys.draw(key);
            let asset = &assets[kind];
            if asset.submeshes(lod, mesh).is_empty() {
                continue;
            }
            let mut start_of_all = None;
            for (view, count) in total.in_view.into_iter().enumerate().filter(|&(_, count)| count > 0) {
                let mut draw = DrawRange { kind, lod, mesh, instances: 0..0 };
                let is_main = view == 0;
                if !is_main {
                    draw.lod = shadow_lod(asset, draw.lod, shadow_texels[view - 1], max_scale, settings);
                }
                let submeshes = asset.submeshes(draw.lod, draw.mesh);
                if submeshes.is_empty() {
                    continue;
                }
                let takes_all = count == total.entries;
                let start = if takes_all { *start_of_all.get_or_insert(end) } else { end };
                if start == end {
                    let far_to_near =
                        is_main && submeshes.iter().any(|submesh| submesh.class.alpha == Alpha::Blend);
                    pending.push(PendingList {
                        key,
                        view: (!takes_all).then_some(view),
                        len: count as usize,
                        far_to_near,
                    });
                    end += count;
                }
                draw.instances = start..start + count;
                self.draws[view].push(draw);
                count_work(&mut work[usize::from(!is_main)], submeshes, count as usize, is_main);
            }
        }

        self.instance_indices.resize(end as usize, 0);
        let outputs = split(&mut self.instance_indices, pending.iter().map(|list| list.len));
        pending.par_iter().zip(outputs).for_each(|(list, indices)| {
            list.fill(chunks, 0, indices);
            if list.far_to_near {
                let distance =
                    |index: u32| Vec3::from(instances[index as usize].position).distance_squared(view.eye);
                indices.par_sort_unstable_by(|&a, &b| distance(b).total_cmp(&distance(a)).then(a.cmp(&b)));
            }
        });
        work
    }
}

fn count_work(work: &mut DrawCounts, submeshes: &[Submesh], instances: usize, is_main: bool) {
    for submesh in submeshes {
        let passes = if is_main { submesh.class.passes() } else { 1 };
        work.draw_calls += passes;
        work.triangles += passes * instances * submesh.indices.len() / 3;
        work.vertices += passes * instances * submesh.vertices;
    }
}

impl PendingList {
    /// `first_instance` is that of the first of `chunks`. Threads share a long list.
    fn fill(&self, chunks: &[(&ChunkDraws, usize)], mut first_instance: u32, indices: &mut [u32]) {
        const MAX_TASK_ENTRIES: usize = 16_384;
        if indices.len() > MAX_TASK_ENTRIES && chunks.len() > 1 {
            let (early, late) = chunks.split_at(chunks.len() / 2);
            let entries = early.iter().map(|(draws, _)| draws.count(self.key, self.view)).sum();
            let instances: usize = early.iter().map(|(_, instance_count)| instance_count).sum();
            let (first_half, second_half) = indices.split_at_mut(entries);
            rayon::join(
                || self.fill(early, first_instance, first_half),
                || self.fill(late, first_instance + instances as u32, second_half),
            );
            return;
        }
        crate::profile::scope!("task", "draw lists");
        let mut filled = 0;
        for &(draws, instance_count) in chunks {
            let entries = draws.entries(self.key);
            if let Some(view) = self.view {
                for entry in entries.iter().filter(|entry| entry.is_in(view)) {
                    indices[filled] = first_instance + entry.instance();
                    filled += 1;
                }
            } else {
                for (index, entry) in indices[filled..].iter_mut().zip(entries) {
                    *index = first_instance + entry.instance();
                }
                filled += entries.len();
            }
            first_instance += instance_count as u32;
        }
    }
}
