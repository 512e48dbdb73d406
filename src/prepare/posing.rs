//! Palettes and morph weights for the characters that were scheduled, a SIMD group at a time.

use std::cell::RefCell;
use std::sync::Arc;

use super::feet;
use super::palette_pool::PerRate;
use super::pose_jobs::{JobGroup, PoseJobs};
use crate::animation::{Cell, LANES, PackedRequests, PoseRequest, Poser, SkeletonLod};
use crate::assets::CharacterAsset;
use crate::crowd::Characters;
use crate::navigation::Ground;

/// Where few characters are posed, they lie far apart in their columns. Each is prefetched this many jobs early.
const PREFETCH_JOBS: usize = LANES;

thread_local! {
    static SCRATCH: RefCell<(Poser, [PoseRequest; LANES])> = RefCell::default();
}

/// Fills `outputs` with the poses of `jobs`. Returns how many of their morph weights are other than 0.
pub fn pose_chunk(
    assets: &[Arc<CharacterAsset>],
    ground: Option<&Ground>,
    chunk: &Characters,
    jobs: &PoseJobs,
    mut outputs: PerRate<&mut [Cell]>,
) -> usize {
    SCRATCH.with_borrow_mut(|(poser, requests)| {
        let mut batch = Batch {
            poser,
            requests,
            ground,
            chunk,
            sources: [(0, 0); LANES],
            poses: Default::default(),
            len: 0,
            active_morphs: 0,
        };
        // Where most are posed, the hardware sees by itself what comes next.
        let is_sparse = 2 * jobs.iter().map(|(_, jobs)| jobs.len()).sum::<usize>() < chunk.indices.len();
        let sparse_jobs = jobs.iter().filter(|_| is_sparse).flat_map(|(_, jobs)| jobs);
        let mut later_rows = sparse_jobs.map(|job| usize::from(job.row));
        later_rows.by_ref().take(PREFETCH_JOBS).for_each(|row| chunk.prefetch_request(row));
        let mut groups = jobs.iter().peekable();
        while let Some((group, jobs)) = groups.next() {
            let asset = &*assets[group.kind];
            let skeleton = &asset.lods[group.lod].skeleton;
            let texels = skeleton.texels();
            for job in jobs {
                if is_sparse && let Some(row) = later_rows.next() {
                    chunk.prefetch_request(row);
                }
                chunk.write_request(job.row.into(), asset, &mut batch.requests[batch.len]);
                batch.poses[batch.len] =
                    outputs[group.rate].split_off_mut(..texels).expect("the schedule counted the texels");
                batch.sources[batch.len] = (job.row.into(), group.lod);
                batch.len += 1;
                if batch.len == LANES {
                    batch.pose(asset, skeleton);
                }
            }
            // Neighbouring rates and LODs often have the same skeleton, and then they fill each other's lanes.
            let is_alike =
                |next: &JobGroup| next.kind == group.kind && asset.lods[next.lod].skeleton == *skeleton;
            if !groups.peek().is_some_and(|(next, _)| is_alike(next)) {
                batch.pose(asset, skeleton);
            }
        }
        batch.active_morphs
    })
}

/// Up to [`LANES`] characters with the same skeleton, waiting to be posed together.
struct Batch<'a> {
    poser: &'a mut Poser,
    requests: &'a mut [PoseRequest; LANES],
    ground: Option<&'a Ground>,
    chunk: &'a Characters<'a>,
    /// The row and the LOD of each.
    sources: [(usize, usize); LANES],
    poses: [&'a mut [Cell]; LANES],
    len: usize,
    /// Of all the characters that it has posed.
    active_morphs: usize,
}

impl Batch<'_> {
    fn pose(&mut self, asset: &CharacterAsset, skeleton: &SkeletonLod) {
        let poses = &mut self.poses[..self.len];
        self.poser.pose(&asset.rig, skeleton, &self.requests[..self.len], poses);
        if let Some((ground, legs)) = self.ground.zip(asset.legs.as_ref()) {
            for (pose, (row, lod)) in poses.iter_mut().zip(self.sources) {
                let fit = feet::fit(ground, asset, self.chunk, row, (lod, pose));
                fit.inspect(|fit| feet::apply(fit, legs, skeleton, pose));
            }
        }
        if skeleton.morph_channels > 0 {
            self.active_morphs += poses.iter().map(|pose| skeleton.active_morphs(pose)).sum::<usize>();
        }
        self.len = 0;
    }
}

/// Overwrites `outputs` with the requests of one chunk's `jobs`. Each rate's pose offsets count from 0.
pub fn pack_chunk(
    assets: &[Arc<CharacterAsset>],
    chunk: &Characters,
    jobs: &PoseJobs,
    outputs: &mut PerRate<PackedRequests>,
) {
    outputs.iter_mut().for_each(PackedRequests::clear);
    let mut offsets = PerRate::<u32>::default();
    let mut request = PoseRequest::default();
    for (group, jobs) in jobs.iter() {
        let asset = &*assets[group.kind];
        let skeleton = &asset.lods[group.lod].skeleton;
        for job in jobs {
            chunk.write_request(job.row.into(), asset, &mut request);
            if skeleton.morph_channels == 0 {
                request.morphs.clear();
            }
            outputs[group.rate].push(&request, group.kind, group.lod, offsets[group.rate]);
            offsets[group.rate] += skeleton.texels() as u32;
        }
    }
}
