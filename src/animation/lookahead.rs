//! Prefetches the memory that the next group will write, a few cache lines for each joint of the current
//! group.
//!
//! A crowd's palettes are far larger than the cache. If the lines are prefetched all at once, or left to the
//! hardware, the kernel stalls on them for as long as its arithmetic takes.

use fearless_simd::prelude::*;

use super::{Block, Cell};
use crate::simd::prefetch;

/// A larger pose is not prefetched. The hardware follows a run that long by itself, and a second group's poses
/// would push this group's joints out of the cache.
const MAX_POSE_BYTES: usize = 8 << 10;

pub struct Lookahead {
    /// Used only as a prefetch hint, so it may point past the end of the output.
    next: *const f32,
    /// 1, or 0 to stay on the same lines.
    pace: usize,
}

impl Lookahead {
    /// The next group's poses nearly always follow the last of `poses`.
    #[inline(always)]
    pub fn after(poses: &[&mut [Cell]]) -> Self {
        let last = poses.last().map_or(&[][..], |pose| pose);
        Self { next: last.as_ptr_range().end.cast(), pace: usize::from(size_of_val(last) <= MAX_POSE_BYTES) }
    }

    /// Prefetches half of what a group writes for one palette entry of `entry_numbers` numbers.
    #[inline(always)]
    pub fn advance<S: Simd>(&mut self, entry_numbers: usize) {
        let numbers = S::f32s::LEN * entry_numbers / 2;
        for line in 0..numbers.div_ceil(Block::NUMBERS) {
            prefetch(self.next.wrapping_add(line * Block::NUMBERS));
        }
        self.next = self.next.wrapping_add(numbers * self.pace);
    }
}
