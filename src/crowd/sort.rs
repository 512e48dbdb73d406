//! A counting sort in two parallel passes. First each part of the input deals its items out to ranges of buckets.
//! Then each range sorts what it was dealt.

use std::sync::atomic::AtomicU32;
use std::sync::atomic::Ordering::Relaxed;

use rayon::prelude::*;

use super::parallel::{MAX_BATCH, split};

/// Enough for 32 threads to share out.
const MAX_RANGES: usize = 128;
const MIN_RANGE_BUCKETS: usize = 2048;

/// Items sorted by bucket, and within a bucket in the order of the input. The memory is reused.
#[derive(Default)]
pub struct Sorted<T> {
    /// Only the first `len` are in use, so that a sort seldom has to fill it.
    items: Vec<T>,
    len: usize,
    /// The rank of the first item in each bucket.
    starts: Vec<u32>,
    parts: Vec<Part>,
}

#[derive(Default)]
struct Part {
    /// The bucket of each item.
    buckets: Vec<u32>,
    /// The items' indices, grouped by range.
    dealt: Vec<u32>,
    /// Where each range starts in `dealt`, and then where the last one ends.
    range_starts: Vec<u32>,
    /// The rank of each item. Several ranges write into one part, each to different items.
    ranks: Vec<AtomicU32>,
}

impl Part {
    fn deal(&mut self, buckets: impl Iterator<Item = u32>, ranges: usize, shift: u32) {
        self.buckets.clear();
        self.buckets.extend(buckets);
        self.dealt.resize(self.buckets.len(), 0);
        self.ranks.resize_with(self.buckets.len(), AtomicU32::default);
        self.range_starts.clear();
        self.range_starts.resize(ranges + 1, 0);
        self.buckets.iter().for_each(|bucket| self.range_starts[(bucket >> shift) as usize] += 1);
        to_ends(&mut self.range_starts, 0);
        for (index, bucket) in self.buckets.iter().enumerate().rev() {
            let start = &mut self.range_starts[(bucket >> shift) as usize];
            *start -= 1;
            self.dealt[*start as usize] = index as u32;
        }
    }

    fn dealt_to(&self, range: usize) -> &[u32] {
        &self.dealt[self.range_starts[range] as usize..self.range_starts[range + 1] as usize]
    }
}

/// Replaces each count with the sum of `first` and all counts up to and including itself.
fn to_ends(counts: &mut [u32], first: u32) {
    let mut end = first;
    for count in counts {
        end += *count;
        *count = end;
    }
}

impl<T: Copy + Default + Send + Sync> Sorted<T> {
    /// `bucket_of` gives numbers below `buckets`.
    pub fn sort(&mut self, input: &[&[T]], buckets: usize, bucket_of: impl Fn(&T) -> u32 + Sync) {
        let range_buckets = buckets.div_ceil(MAX_RANGES).next_power_of_two().max(MIN_RANGE_BUCKETS);
        let ranges = buckets.div_ceil(range_buckets);
        self.parts.resize_with(input.len().max(self.parts.len()), Part::default);
        input.par_iter().zip(&mut self.parts).for_each(|(items, part)| {
            crate::profile::scope!("task", "deal");
            part.deal(items.iter().map(&bucket_of), ranges, range_buckets.ilog2());
        });

        let parts = &self.parts[..input.len()];
        let mut first_ranks = vec![0; ranges + 1];
        for part in parts {
            first_ranks.iter_mut().zip(&part.range_starts).for_each(|(sum, start)| *sum += start);
        }
        self.len = first_ranks[ranges] as usize;
        self.items.resize(self.len.max(self.items.len()), T::default());
        self.starts.resize((buckets + 1).max(self.starts.len()), 0);
        self.starts[buckets] = self.len as u32;
        let outputs = split(&mut self.items, first_ranks.windows(2).map(|pair| (pair[1] - pair[0]) as usize));
        let tasks = self.starts[..buckets]
            .par_chunks_mut(range_buckets)
            .zip(outputs)
            .with_max_len(MAX_BATCH)
            .enumerate();
        tasks.for_each(|(range, (starts, out))| {
            crate::profile::scope!("task", "sort");
            let place =
                |part: &Part, index: u32| part.buckets[index as usize] as usize - range * range_buckets;
            starts.fill(0);
            for part in parts {
                part.dealt_to(range).iter().for_each(|&index| starts[place(part, index)] += 1);
            }
            to_ends(starts, first_ranks[range]);
            for (part, items) in parts.iter().zip(input).rev() {
                for &index in part.dealt_to(range).iter().rev() {
                    let rank = &mut starts[place(part, index)];
                    *rank -= 1;
                    out[(*rank - first_ranks[range]) as usize] = items[index as usize];
                    part.ranks[index as usize].store(*rank, Relaxed);
                }
            }
        });
    }

    #[inline(always)]
    pub fn items(&self) -> &[T] {
        &self.items[..self.len]
    }

    /// The rank of the first item in `bucket`. For the bucket after the last, the number of items.
    #[inline(always)]
    pub fn start(&self, bucket: usize) -> usize {
        self.starts[bucket] as usize
    }

    /// The rank of each item of one part of the input.
    pub fn ranks(&self, part: usize) -> impl Iterator<Item = usize> {
        self.parts[part].ranks.iter().map(|rank| rank.load(Relaxed) as usize)
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::random::Random;

    #[test]
    fn it_is_a_stable_sort_however_the_input_is_cut() {
        let mut random = Random::new(1);
        let mut sorted = Sorted::default();
        for (count, buckets, part_len) in
            [(20_000, 300_001, 777), (5000, 9, 5000), (0, 4096, 1), (300, 5000, 1)]
        {
            let items: Vec<[u32; 2]> =
                (0..count).map(|index| [random.below(buckets) as u32, index]).collect();
            let parts: Vec<_> = items.chunks(part_len).collect();
            sorted.sort(&parts, buckets, |item| item[0]);
            let mut expected = items.clone();
            expected.sort_by_key(|item| item[0]);
            assert!(sorted.items() == expected);
            let start = |bucket: usize| expected.partition_point(|item| (item[0] as usize) < bucket);
            assert!((0..=buckets).all(|bucket| sorted.start(bucket) == start(bucket)));
            let ranks = (0..parts.len()).flat_map(|part| sorted.ranks(part));
            assert!(ranks.map(|rank| expected[rank]).eq(items));
        }
    }
}
