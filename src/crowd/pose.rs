//! Palettes and morph weights for the characters that culling asked for, a SIMD group at a time.

use std::cell::RefCell;

use rayon::prelude::*;

use super::Simulation;
use super::chunks::{split, with_chunks};
use super::cull::{job_parts, regions};
use crate::animation::{LANES, PoseRequest, Poser};
use crate::frame::{Frame, Instance};

thread_local! {
    static SCRATCH: RefCell<(Poser, [PoseRequest; LANES])> = RefCell::default();
}

/// Returns how many morph weights are other than 0.
pub fn pose(crowds: &mut Simulation, frame: &mut Frame) -> usize {
    let Simulation { world, kinds, visibility, .. } = &*crowds;
    let findings = &visibility.findings;
    let rebuilt =
        frame.regions.get_disjoint_mut([0, 1, 2].map(|rate| regions::rebuilt(rate, visibility.tick)));
    let mut rates = 0..;
    let mut shares = rebuilt.expect("each rate has regions of its own").map(|region| {
        let rate = rates.next().unwrap_or_default();
        split(&mut region.texels, findings.iter().map(|found| found.texels[rate])).into_iter()
    });
    let outputs: Vec<_> =
        findings.iter().map(|_| shares.each_mut().map(|share| share.next().unwrap_or_default())).collect();
    let instances = split(&mut frame.instances, findings.iter().map(|found| found.rows.len()));

    with_chunks(world, |chunks| {
        let tasks = chunks.into_par_iter().zip(findings).zip(outputs).zip(instances).with_max_len(1);
        let active_morphs = tasks.map(|((((chunk, details), found), mut outputs), instances)| {
            puffin::profile_scope!("task", "palettes");
            SCRATCH.with_borrow_mut(|(poser, requests)| {
                let mut active_morphs = 0;
                for (key, jobs) in found.jobs.iter() {
                    let (kind, level, rate) = job_parts(key);
                    let (kind, extent) = (&kinds[kind], &kinds[kind].character.lods[level].skeleton);
                    for group in jobs.chunks(LANES) {
                        for (job, request) in group.iter().zip(&mut *requests) {
                            chunk.write_request(job.row as usize, kind, request);
                        }
                        let out = outputs[rate]
                            .split_off_mut(..group.len() * extent.texels())
                            .expect("culling counted the texels");
                        poser.pose(&kind.character.rig, extent, &requests[..group.len()], out);
                        let morphing = if extent.morph_channels > 0 { group } else { &[] };
                        for (index, job) in morphing.iter().enumerate() {
                            let active = extent.active_morphs(&out[index * extent.texels()..]);
                            active_morphs += active;
                            if active == 0 {
                                details[job.row as usize].has_morphs = false;
                                instances[job.instance as usize].morphs = Instance::NO_MORPHS;
                            }
                        }
                    }
                }
                active_morphs
            })
        });
        active_morphs.sum()
    })
}
