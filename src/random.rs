//! Random numbers that depend only on a seed and a key, never on the order in which threads draw them.
//!
//! The generator is ours because scenes must give the same crowd in every release.

/// SplitMix64 (Steele, Lea and Flood, "Fast Splittable Pseudorandom Number Generators", 2014).
#[derive(Clone, Copy, Debug)]
pub struct Random(u64);

impl Random {
    pub fn new(seed: u64) -> Self {
        Self(seed)
    }

    /// An independent generator for `key`. The caller's generator does not advance.
    pub fn fork(mut self, key: u64) -> Self {
        Self(Self(self.bits() ^ key).bits())
    }

    pub fn bits(&mut self) -> u64 {
        self.0 = self.0.wrapping_add(0x9E37_79B9_7F4A_7C15);
        let mixed = (self.0 ^ (self.0 >> 30)).wrapping_mul(0xBF58_476D_1CE4_E5B9);
        let mixed = (mixed ^ (mixed >> 27)).wrapping_mul(0x94D0_49BB_1331_11EB);
        mixed ^ (mixed >> 31)
    }

    /// From 0 up to but not including 1.
    pub fn unit(&mut self) -> f32 {
        (self.bits() >> 40) as f32 / (1 << 24) as f32
    }

    pub fn between(&mut self, min: f32, max: f32) -> f32 {
        min + (max - min) * self.unit()
    }

    pub fn below(&mut self, count: usize) -> usize {
        (((self.bits() >> 32) * count as u64) >> 32) as usize
    }

    pub fn shuffle<T>(&mut self, items: &mut [T]) {
        (1..items.len()).rev().for_each(|last| items.swap(last, self.below(last + 1)));
    }

    /// Picks one of the `(item, weight)` pairs, with probability proportional to weight. At least one weight
    /// must be above 0.
    pub fn pick<'a, T>(&mut self, items: &'a [(T, f32)]) -> &'a T {
        &items[weighted(items.iter().map(|item| item.1), self.unit())].0
    }
}

/// Maps `unit`, from 0 to 1, to an index, giving each index a range proportional to its weight. An index of
/// weight 0 is never chosen.
pub fn weighted(weights: impl Iterator<Item = f32> + Clone, unit: f32) -> usize {
    let mut remaining = unit * weights.clone().sum::<f32>();
    let mut chosen = 0;
    for (index, weight) in weights.enumerate().filter(|entry| entry.1 > 0.0) {
        if remaining >= 0.0 {
            chosen = index;
        }
        remaining -= weight;
    }
    chosen
}
