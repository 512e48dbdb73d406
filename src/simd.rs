//! What the SIMD kernels share.

#[cfg(test)]
use fearless_simd::Level;

/// Asks for the cache line at `address`, which need not be valid. Only x86 has a stable way to ask.
#[inline(always)]
pub fn prefetch<T>(address: *const T) {
    #[cfg(target_arch = "x86_64")]
    if let Some(sse2) = fearless_simd::Level::baseline().as_sse2() {
        prefetch_on_x86(sse2, address.cast());
    }
    #[cfg(not(target_arch = "x86_64"))]
    let _ = address;
}

/// Asks for all of `items[index]`, if there is such an item.
#[inline(always)]
pub fn prefetch_item<T>(items: &[T], index: usize) {
    const LINE_BYTES: usize = 64;
    if let Some(item) = items.get(index) {
        let start = std::ptr::from_ref(item).cast::<u8>();
        for offset in (0..size_of::<T>()).step_by(LINE_BYTES) {
            prefetch(start.wrapping_add(offset));
        }
        prefetch(start.wrapping_add(size_of::<T>().saturating_sub(1)));
    }
}

#[cfg(target_arch = "x86_64")]
fearless_simd::kernel!(
    #[inline(always)]
    fn prefetch_on_x86(_sse2: Sse2, address: *const i8) {
        use std::arch::x86_64::{_MM_HINT_T0, _mm_prefetch};
        _mm_prefetch::<_MM_HINT_T0>(address);
    }
);

/// Every instruction set that this machine can run, from the scalar fallback up to the one that Throng picks.
#[cfg(test)]
pub fn levels() -> Vec<Level> {
    let best = Level::new();
    #[cfg(any(target_arch = "x86", target_arch = "x86_64"))]
    let vector_levels = [
        best.as_sse2().map(Level::Sse2),
        best.as_sse4_2().map(Level::Sse4_2),
        best.as_avx2().map(Level::Avx2),
        best.as_avx512().map(Level::Avx512),
    ];
    #[cfg(not(any(target_arch = "x86", target_arch = "x86_64")))]
    let vector_levels = [(!best.is_fallback()).then_some(best)];
    std::iter::once(Level::fallback()).chain(vector_levels.into_iter().flatten()).collect()
}
