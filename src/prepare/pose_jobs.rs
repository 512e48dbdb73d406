//! The characters of a chunk that must be posed in this frame, and where their poses go.

use std::sync::Arc;

use super::buckets::Buckets;
use super::history::{CachedPose, History};
use super::palette_pool::{PERIODS, PerRate, rebuilt_region};
use super::verdict::Verdicts;
use crate::assets::{CharacterAsset, MAX_LODS};
use crate::gather::set_bits;

/// Characters that can be posed in the same SIMD lanes, and whose poses go to the same region.
#[derive(Clone, Copy)]
pub struct JobGroup {
    pub kind: usize,
    pub lod: usize,
    pub rate: usize,
}

impl JobGroup {
    fn key(self) -> usize {
        (self.kind * MAX_LODS + self.lod) * PERIODS.len() + self.rate
    }

    fn of_key(key: usize) -> Self {
        let kind_and_lod = key / PERIODS.len();
        Self { kind: kind_and_lod / MAX_LODS, lod: kind_and_lod % MAX_LODS, rate: key % PERIODS.len() }
    }

    /// The size of one character's pose.
    fn texels(self, assets: &[Arc<CharacterAsset>]) -> usize {
        assets[self.kind].lods[self.lod].skeleton.texels()
    }
}

/// One character to pose.
#[derive(Clone, Copy)]
pub struct Job {
    /// In its chunk.
    pub row: u16,
}

/// The characters of one chunk that must be posed in this frame.
pub struct PoseJobs {
    groups: Buckets<Job>,
    /// The room that their poses need, as of the last [`Self::count_texels`].
    pub texels: PerRate<usize>,
}

impl PoseJobs {
    pub fn new(kinds: usize) -> Self {
        Self { groups: Buckets::new(kinds * MAX_LODS * PERIODS.len()), texels: PerRate::default() }
    }

    pub fn clear(&mut self) {
        self.groups.clear();
    }

    #[inline]
    pub fn push(&mut self, group: JobGroup, job: Job) {
        self.groups.list(group.key()).push(job);
    }

    /// Adds a job for each character from `first_row` on that has a bit in `characters`.
    #[inline(always)]
    pub fn extend(&mut self, group: JobGroup, first_row: usize, characters: u64) {
        let jobs = self.groups.list(group.key());
        let first = jobs.len();
        jobs.resize(first + characters.count_ones() as usize, Job { row: 0 });
        jobs[first..]
            .iter_mut()
            .zip(set_bits(characters))
            .for_each(|(job, place)| job.row = (first_row + place) as u16);
    }

    /// In the order in which their poses lie in the pool.
    pub fn iter(&self) -> impl Iterator<Item = (JobGroup, &[Job])> {
        self.groups.iter().map(|(key, jobs)| (JobGroup::of_key(key), jobs))
    }

    pub fn count_texels(&mut self, assets: &[Arc<CharacterAsset>]) {
        let mut texels = PerRate::<usize>::default();
        self.iter().for_each(|(group, jobs)| texels[group.rate] += jobs.len() * group.texels(assets));
        self.texels = texels;
    }

    /// Gives each job's character the place of its new pose, counting on from the chunk's `offsets`.
    pub fn assign_addresses(
        &self,
        assets: &[Arc<CharacterAsset>],
        history: &History,
        tick: u32,
        mut offsets: PerRate<usize>,
        (indices, rows): (&[u32], &mut Verdicts),
    ) {
        for (group, jobs) in self.iter() {
            let texels = group.texels(assets);
            let region = rebuilt_region(group.rate, tick);
            let first = offsets[group.rate];
            offsets[group.rate] += jobs.len() * texels;
            for (number, job) in jobs.iter().enumerate() {
                let row = usize::from(job.row);
                let offset = (first + number * texels) as u32;
                rows.verdicts[row].set_region(region);
                rows.pose_offsets[row] = offset;
                if group.rate > 0 {
                    history.cache_pose(indices[row], CachedPose { lod: group.lod, region, offset }, tick);
                }
            }
        }
    }
}
