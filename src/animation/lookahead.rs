//! Prefetches the memory that the next group will write, a few cache lines for each joint of the current
//! group.
//!
//! A crowd's palettes are far larger than the cache. If the lines are prefetched all at once, or left to the
//! hardware, the kernel stalls on them for as long as its arithmetic takes.

use fearless_simd::prelude::*;

use super::Cell;

pub struct Lookahead {
    /// Used only as a prefetch hint, so it may point past the end of the output.
    next: *const Cell,
}

impl Lookahead {
    pub fn after(out: &[Cell]) -> Self {
        Self { next: out.as_ptr_range().end }
    }

    /// Prefetches half of the cache lines that one palette entry of a group covers.
    #[inline(always)]
    #[cfg_attr(
        not(target_arch = "x86_64"),
        expect(unused_variables, reason = "only x86 has a stable prefetch")
    )]
    pub fn advance<S: Simd>(&mut self, simd: S) {
        for _ in 0..(S::f32s::LEN * 3).div_ceil(8) {
            #[cfg(target_arch = "x86_64")]
            if let Some(sse2) = simd.level().as_sse2() {
                prefetch(sse2, self.next);
            }
            self.next = self.next.wrapping_add(4);
        }
    }
}

#[cfg(target_arch = "x86_64")]
fearless_simd::kernel!(
    #[inline(always)]
    fn prefetch(_sse2: Sse2, address: *const Cell) {
        use std::arch::x86_64::{_MM_HINT_T0, _mm_prefetch};
        _mm_prefetch::<_MM_HINT_T0>(address.cast());
    }
);
