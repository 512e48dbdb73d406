//! Palettes and morph weights for the characters that were scheduled, a SIMD group at a time.

use std::cell::RefCell;
use std::sync::Arc;

use super::palette_pool::PerRate;
use super::pose_jobs::PoseJobs;
use crate::animation::{Cell, LANES, PackedRequests, PoseRequest, Poser};
use crate::assets::CharacterAsset;
use crate::crowd::Characters;

thread_local! {
    static SCRATCH: RefCell<(Poser, [PoseRequest; LANES])> = RefCell::default();
}

/// Fills `outputs` with the poses of `jobs`. Returns how many of their morph weights are other than 0.
pub fn pose_chunk(
    assets: &[Arc<CharacterAsset>],
    chunk: &Characters,
    jobs: &PoseJobs,
    mut outputs: PerRate<&mut [Cell]>,
) -> usize {
    SCRATCH.with_borrow_mut(|(poser, requests)| {
        let mut active_morphs = 0;
        for (group, jobs) in jobs.iter() {
            let asset = &*assets[group.kind];
            let skeleton = &asset.lods[group.lod].skeleton;
            for jobs in jobs.chunks(LANES) {
                for (job, request) in jobs.iter().zip(&mut *requests) {
                    chunk.write_request(job.row.into(), asset, request);
                }
                let out = outputs[group.rate].split_off_mut(..jobs.len() * skeleton.texels());
                let out = out.expect("the schedule counted the texels");
                poser.pose(&asset.rig, skeleton, &requests[..jobs.len()], out);
                if skeleton.morph_channels > 0 {
                    active_morphs +=
                        out.chunks(skeleton.texels()).map(|pose| skeleton.active_morphs(pose)).sum::<usize>();
                }
            }
        }
        active_morphs
    })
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
