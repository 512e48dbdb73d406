//! Moves eight records into SIMD lanes and back, four fields at a time.

use fearless_simd::{f32x4, f32x8, mask32x8, prelude::*, u8x32};

use crate::simd::prefetch;

/// How many records make a group.
pub const GROUP: usize = 8;

/// Four numbers of each record of a group, as four vectors with one record in each lane.
///
/// Where `fields` names neighbours in memory, each record costs one load. Every shuffle stays within 128 bits,
/// because those shuffles are one instruction on every machine.
#[inline(always)]
pub fn gather<S: Simd, T>(simd: S, records: &[T; GROUP], fields: impl Fn(&T) -> [f32; 4]) -> [f32x8<S>; 4] {
    #[inline(always)]
    fn pair<S: Simd>(simd: S, low: [f32; 4], high: [f32; 4]) -> f32x8<S> {
        f32x4::load_array(simd, low).combine(f32x4::load_array(simd, high))
    }
    transpose([
        pair(simd, fields(&records[0]), fields(&records[4])),
        pair(simd, fields(&records[1]), fields(&records[5])),
        pair(simd, fields(&records[2]), fields(&records[6])),
        pair(simd, fields(&records[3]), fields(&records[7])),
    ])
}

/// The reverse of [`gather`], into the first eight `records` or as many as there are.
#[inline(always)]
pub fn scatter<S: Simd, T>(fields: [f32x8<S>; 4], records: &mut [T], store: impl Fn(&mut T, [f32; 4])) {
    let [a, b, c, d] = transpose(fields);
    let (a, b, c, d) = (a.split(), b.split(), c.split(), d.split());
    let cells = [a.0, b.0, c.0, d.0, a.1, b.1, c.1, d.1];
    match records.first_chunk_mut::<GROUP>() {
        Some(group) => (0..GROUP).for_each(|lane| store(&mut group[lane], cells[lane].to_array())),
        None => records.iter_mut().zip(cells).for_each(|(record, cell)| store(record, cell.to_array())),
    }
}

/// Transposes the low halves as one 4 by 4 matrix, and the high halves as another.
#[inline(always)]
fn transpose<S: Simd>([a, b, c, d]: [f32x8<S>; 4]) -> [f32x8<S>; 4] {
    let (even_low, even_high) = zip(a, c);
    let (odd_low, odd_high) = zip(b, d);
    let (first, second) = zip(even_low, odd_low);
    let (third, fourth) = zip(even_high, odd_high);
    [first, second, third, fourth]
}

/// Within each 128 bits: the first halves of `a` and `b` interleaved, and their second halves.
#[inline(always)]
fn zip<S: Simd>(a: f32x8<S>, b: f32x8<S>) -> (f32x8<S>, f32x8<S>) {
    const LOW: [u8; 16] = [0, 1, 2, 3, 0, 1, 2, 3, 4, 5, 6, 7, 4, 5, 6, 7];
    let low = u8x32::block_splat(LOW.simd_into(a.simd));
    let high = low + 8;
    let is_even = mask32x8::from_bitmask(a.simd, 0x55);
    (
        is_even.select(a.swizzle_dyn_within_blocks(low), b.swizzle_dyn_within_blocks(low)),
        is_even.select(a.swizzle_dyn_within_blocks(high), b.swizzle_dyn_within_blocks(high)),
    )
}

/// The group of `records` from `first` on. If fewer remain, they are copied into `spare`, and the last one
/// fills the other lanes.
#[inline(always)]
pub fn group_at<'a, T: Copy>(
    records: &'a [T],
    first: usize,
    spare: &'a mut Option<[T; GROUP]>,
) -> &'a [T; GROUP] {
    match records[first..].first_chunk() {
        Some(group) => group,
        None => spare.insert(padded(&records[first..])),
    }
}

/// From one to eight `records`, with the last one repeated in the other lanes.
#[cold]
pub fn padded<T: Copy>(records: &[T]) -> [T; GROUP] {
    std::array::from_fn(|lane| records[lane.min(records.len() - 1)])
}

/// Asks for the memory of the `count` records that lie some way after record `first`. A loop that reads many
/// columns in turns outruns the hardware's own prefetching.
#[inline(always)]
pub fn prefetch_after<T>(records: &[T], first: usize, count: usize) {
    const LINE_BYTES: usize = 64;
    const DISTANCE: usize = 96;
    if !records.is_empty() {
        let start = records.as_ptr().wrapping_add(first + DISTANCE).cast::<u8>();
        (0..(count * size_of::<T>()).div_ceil(LINE_BYTES))
            .for_each(|line| prefetch(start.wrapping_add(line * LINE_BYTES)));
    }
}

/// The index of each bit of `mask` that is set, lowest first.
#[inline(always)]
pub fn set_bits(mut mask: u64) -> impl Iterator<Item = usize> {
    std::iter::from_fn(move || {
        let bit = (mask != 0).then(|| mask.trailing_zeros() as usize);
        mask &= mask.wrapping_sub(1);
        bit
    })
}

#[cfg(test)]
mod tests {
    use fearless_simd::dispatch;

    use super::*;

    #[test]
    fn each_lane_holds_its_own_record_at_every_simd_level() {
        let records: Vec<[f32; 4]> =
            (0..11).map(|row| [0, 1, 2, 3].map(|it| (row * 4 + it) as f32)).collect();
        for level in crate::simd::levels() {
            for first in [0, 8] {
                let fields = dispatch!(level, simd => {
                    gather(simd, group_at(&records, first, &mut None), |record| *record).map(SimdBase::to_array)
                });
                let expected =
                    |field: usize| std::array::from_fn(|lane| records[(first + lane).min(10)][field]);
                assert_eq!(fields, [0, 1, 2, 3].map(expected));

                let mut stored = [[-1.0; 4]; 11];
                dispatch!(level, simd => {
                    scatter(fields.map(|it| f32x8::load_array(simd, it)), &mut stored[first..], |to, cell| *to = cell);
                });
                let is_in_group = |row: usize| (first..first + GROUP).contains(&row);
                assert!(
                    (0..11).all(|row| stored[row] == if is_in_group(row) { records[row] } else { [-1.0; 4] })
                );
            }
        }
    }
}
