//! What preparing remembers of each character between frames, stored by the character's stable index.
//!
//! Parallel tasks work on different characters, but their indices are scattered, so the borrow checker
//! cannot split the tables between them. Each record is therefore one relaxed atomic, which compiles to
//! a plain load or store.

use std::sync::atomic::AtomicU64;
use std::sync::atomic::Ordering::Relaxed;

use bytemuck::{Pod, Zeroable, cast};

/// The part of a character's history that is read in every frame.
#[derive(Clone, Copy, Default, PartialEq, Pod, Zeroable)]
#[repr(C)]
pub struct CharacterState {
    /// Tells a new character from the one that had its index before.
    pub member_id: u32,
    pub lod: u8,
    /// For how many frames its cached pose is kept. 0 if it has none.
    pub pose_period: u8,
    /// The LOD that the cached pose was made for.
    pub pose_lod: u8,
    /// The palette region that holds the cached pose.
    pub pose_region: u8,
}

/// The part that only throttled characters need.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub struct CachedPose {
    /// Texels into its region.
    pub offset: u32,
    /// The frame in which it was made.
    pub tick: u32,
}

#[derive(Default)]
pub struct History {
    states: Vec<AtomicU64>,
    cached_poses: Vec<AtomicU64>,
}

impl History {
    /// Makes room for every index below `index_bound`.
    pub fn grow(&mut self, index_bound: usize) {
        let len = index_bound.max(self.states.len());
        self.states.resize_with(len, AtomicU64::default);
        self.cached_poses.resize_with(len, AtomicU64::default);
    }

    /// A character that has not been seen before starts from zeros.
    #[inline(always)]
    pub fn state(&self, index: u32, member_id: u32) -> CharacterState {
        let stored: CharacterState =
            cast(self.states.get(index as usize).map_or(0, |record| record.load(Relaxed)));
        if stored.member_id == member_id {
            stored
        } else {
            CharacterState { member_id, ..CharacterState::default() }
        }
    }

    /// Most states stay as they are, so call it only for a change: a cache line that was only read costs less.
    #[inline(always)]
    pub fn set_state(&self, index: u32, state: CharacterState) {
        self.states[index as usize].store(cast(state), Relaxed);
    }

    /// Meaningful only while the character's `pose_period` is above 0.
    #[inline]
    pub fn cached_pose(&self, index: u32) -> CachedPose {
        cast(self.cached_poses[index as usize].load(Relaxed))
    }

    #[inline]
    pub fn set_cached_pose(&self, index: u32, pose: CachedPose) {
        self.cached_poses[index as usize].store(cast(pose), Relaxed);
    }
}
