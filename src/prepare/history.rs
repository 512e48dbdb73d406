//! What preparing remembers of each character between frames, stored by the character's stable index.
//!
//! Parallel tasks work on different characters, but their indices are scattered, so the borrow checker
//! cannot split the tables between them. Each record is therefore one relaxed atomic, which compiles to
//! a plain load or store.

use std::sync::atomic::Ordering::Relaxed;
use std::sync::atomic::{AtomicU32, AtomicU64};

use fearless_simd::{prelude::*, u32x8};

use super::lod::LodRanges;
use super::palette_pool::{REGIONS, period_of};
use crate::assets::MAX_LODS;
use crate::crowd::Member;
use crate::crowd::runs::MAX_RUN;
use crate::gather::{GROUP, prefetch_after, set_bits};

const LOD_BITS: u32 = MAX_LODS.ilog2();
const LOD_MASK: u32 = MAX_LODS as u32 - 1;
const REGION_BITS: u32 = REGIONS.ilog2();
/// A cached pose keeps its tick modulo this.
const TICKS: u32 = 1 << (u32::BITS - LOD_BITS - REGION_BITS);

/// A pose that a throttled character may use again.
#[derive(Clone, Copy)]
pub struct CachedPose {
    pub lod: usize,
    pub region: u8,
    /// Texels into its region.
    pub offset: u32,
}

#[derive(Default)]
pub struct History {
    /// The character's LOD, and above it the member id, which tells it from the one that had its index before.
    lods: Vec<AtomicU32>,
    /// From the lowest bit: the offset, the region, the LOD, and the tick at which it was made. 0 for none.
    cached_poses: Vec<AtomicU64>,
}

impl History {
    /// Makes room for every index below `index_bound`.
    pub fn begin_frame(&mut self, index_bound: usize, tick: u32) {
        if tick.is_multiple_of(TICKS) {
            self.cached_poses.clear();
        }
        let len = index_bound.max(self.lods.len());
        self.lods.resize_with(len, AtomicU32::default);
        self.cached_poses.resize_with(len, AtomicU64::default);
    }

    pub fn has_room_for(&self, index: u32) -> bool {
        (index as usize) < self.lods.len()
    }

    /// Moves each character's LOD as little as it takes to lie within its range, and returns it.
    #[inline(always)]
    pub fn settle_lods<S: Simd>(
        &self,
        indices: &[u32; GROUP],
        members: &[Member; GROUP],
        ranges: &LodRanges<S>,
    ) -> u32x8<S> {
        let simd = ranges.finest.simd;
        let before = u32x8::from_fn(simd, |lane| self.lods[indices[lane] as usize].load(Relaxed));
        let ids = u32x8::from_fn(simd, |lane| members[lane].id) << LOD_BITS;
        let is_known = (before & !LOD_MASK).simd_eq(ids);
        let lod = is_known.select(before & LOD_MASK, ranges.finest).min(ranges.coarsest).max(ranges.finest);
        // Most records stay as they are, and a cache line that was only read costs less.
        let changed = (ids | lod).simd_ne(before).to_bitmask();
        if changed != 0 {
            self.store_lods(indices, (ids | lod).to_array(), changed, !is_known.to_bitmask());
        }
        lod
    }

    #[inline(never)]
    fn store_lods(&self, indices: &[u32; GROUP], records: [u32; GROUP], changed: u64, newcomers: u64) {
        set_bits(changed).for_each(|lane| self.lods[indices[lane] as usize].store(records[lane], Relaxed));
        set_bits(changed & newcomers).for_each(|lane| self.forget_pose(indices[lane]));
    }

    /// Asks for the cached poses of the characters that follow `index`, who mostly have the indices that follow it.
    #[inline(always)]
    pub fn prefetch_poses_after(&self, index: u32) {
        prefetch_after(&self.cached_poses, index as usize, MAX_RUN);
    }

    /// The character's last throttled pose, if its region still holds it at `tick`.
    #[inline(always)]
    pub fn cached_pose(&self, index: u32, tick: u32) -> Option<CachedPose> {
        let record = self.cached_poses[index as usize].load(Relaxed);
        let tag = (record >> u32::BITS) as u32;
        let region = (tag % REGIONS as u32) as u8;
        let age = tick.wrapping_sub(tag >> (REGION_BITS + LOD_BITS)) % TICKS;
        let lod = (tag >> REGION_BITS & LOD_MASK) as usize;
        (age < period_of(region)).then_some(CachedPose { lod, region, offset: record as u32 })
    }

    #[inline]
    pub fn cache_pose(&self, index: u32, pose: CachedPose, tick: u32) {
        let tag = (tick << LOD_BITS | pose.lod as u32) << REGION_BITS | u32::from(pose.region);
        self.cached_poses[index as usize]
            .store(u64::from(tag) << u32::BITS | u64::from(pose.offset), Relaxed);
    }

    #[inline]
    pub fn forget_pose(&self, index: u32) {
        self.cached_poses[index as usize].store(0, Relaxed);
    }
}
