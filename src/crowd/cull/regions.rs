//! Where palettes live.
//!
//! A character posed every `n`th frame sits in one of `n` regions, and each frame one of those is
//! rebuilt whole and uploaded. So palettes stay packed and stay put, with no allocator.

use crate::crowd::Kind;
use crate::frame::{ROW_TEXELS, Region};

/// The frames between two poses of a character.
pub const PERIODS: [u32; 3] = [1, 2, 4];
/// The region of the palettes that were baked once.
pub const SHARED: usize = 0;
const COUNT: usize = 8;

/// The region that is rebuilt at `tick` for characters of `PERIODS[rate]`. That of every frame
/// comes last, since it is the largest and would move the others as it grows.
pub fn rebuilt(rate: usize, tick: u32) -> usize {
    COUNT - (PERIODS[rate] + tick % PERIODS[rate]) as usize
}

pub fn create(kinds: &[Kind]) -> Vec<Region> {
    let mut regions: Vec<Region> = (0..COUNT).map(|_| Region::default()).collect();
    regions[SHARED].texels = kinds.iter().flat_map(|kind| &kind.character.shared.texels).copied().collect();
    regions[SHARED].version = 1;
    regions
}

/// The texels of address space that `regions` need, if those rebuilt at `tick` get `lengths`.
pub fn room_needed(regions: &[Region], tick: u32, lengths: [usize; 3]) -> usize {
    let old = |rate: usize| regions[rebuilt(rate, tick)].texels.len();
    let kept =
        regions.iter().map(|region| region.texels.len()).sum::<usize>() - (0..3).map(old).sum::<usize>();
    kept + lengths.iter().sum::<usize>()
}

/// Gives the regions rebuilt at `tick` their `lengths`, and moves any that another has grown into.
pub fn resize(regions: &mut [Region], tick: u32, lengths: [usize; 3]) {
    for (rate, length) in lengths.into_iter().enumerate() {
        let region = &mut regions[rebuilt(rate, tick)];
        region.texels.resize(length, Default::default());
        region.version += 1;
    }
    for index in 1..regions.len() {
        let (start, length) = (regions[index - 1].address as usize, regions[index - 1].texels.len().max(1));
        if (regions[index].address as usize) < start + length {
            regions[index].address = (start + length + length / 4).next_multiple_of(ROW_TEXELS) as u32;
            regions[index].version += 1;
        }
    }
}
