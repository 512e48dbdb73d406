//! Where palettes and morph weights live: one address space of texels, in eight regions.
//!
//! One region holds the palettes that were baked at load. A character that is posed every `n`th frame
//! lives in one of `n` regions, and each frame one of those `n` is rebuilt whole. So poses stay packed
//! and stay put without an allocator, and a renderer uploads only the regions that were rebuilt.

use std::collections::HashMap;
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};

use super::deferred_poses::DeferredPoses;
use crate::animation::{Cell, PackedRequests};
use crate::assets::CharacterAsset;
use crate::crowd::split;
use crate::error::{Error, ErrorKind};

/// Regions start at multiples of this, so that each begins a row of a palette texture this wide.
pub const ROW_TEXELS: usize = 2048;
/// The frames from one pose of a character to its next. An index into this is called a rate.
pub const PERIODS: [u32; 3] = [1, 2, 4];
/// The region of the baked palettes.
pub const SHARED_REGION: u8 = 0;
pub const REGIONS: usize = 8;
/// Addresses have 32 bits, and the gaps between regions need some of their range.
const MAX_TEXELS: u64 = u32::MAX as u64 / 2;

/// A region gives no memory back for less than this, which is a megabyte.
const MAX_SPARE_TEXELS: usize = 1 << 16;

/// One number of texels for each rate.
pub type PerRate<T> = [T; PERIODS.len()];

/// A run of a frame's palette texels that is rewritten as a whole.
#[derive(Debug)]
pub struct PaletteRegion {
    address: u32,
    /// In texels.
    len: usize,
    /// Empty if the poses are deferred.
    texels: Vec<Cell>,
    deferred: Option<DeferredPoses>,
    version: u64,
}

impl PaletteRegion {
    pub(crate) fn new(address: u32, texels: Vec<Cell>) -> Self {
        Self { address, len: texels.len(), texels, deferred: None, version: next_version() }
    }

    /// A region whose poses, `len` texels in all, are left for a GPU to compute.
    pub(crate) fn deferred(address: u32, len: usize, poses: DeferredPoses) -> Self {
        Self { len, deferred: Some(poses), ..Self::new(address, Vec::new()) }
    }

    /// The address after its last texel.
    pub(crate) fn end(&self) -> usize {
        self.address as usize + self.len
    }

    /// The requests that a GPU can compute its texels from, if its poses are deferred.
    pub(crate) fn requests(&self) -> Option<&PackedRequests> {
        self.deferred.as_ref().map(|poses| &poses.requests)
    }

    /// The address of its first texel. A multiple of 2,048.
    pub fn address(&self) -> u32 {
        self.address
    }

    /// Its palettes and morph weights, packed as the crowd pass's WGSL of the same release reads them.
    ///
    /// With `pipeline.pose = "gpu"` a region holds only animation state. The first call after each change then
    /// poses the whole region on the calling thread, which is slower than `"cpu"` and gives the same texels.
    pub fn texels(&self) -> &[[f32; 4]] {
        self.deferred.as_ref().map_or(&self.texels, DeferredPoses::texels)
    }

    /// A region whose version is the same as in an earlier frame has not changed, and needs no upload.
    pub fn version(&self) -> u64 {
        self.version
    }
}

/// Unique in the process, so that a renderer cannot mistake a restarted crowd's region for one that it has.
pub(super) fn next_version() -> u64 {
    static NEXT: AtomicU64 = AtomicU64::new(0);
    NEXT.fetch_add(1, Ordering::Relaxed)
}

/// The region that is rebuilt at `tick` for the characters of `rate`. The region of rate 0 comes last,
/// because it is the largest and would move the others as it grows.
pub fn rebuilt_region(rate: usize, tick: u32) -> u8 {
    (REGIONS as u32 - PERIODS[rate] - tick % PERIODS[rate]) as u8
}

/// For how many frames `region` keeps a pose. 0 for the region of the baked palettes, which caches none.
#[inline(always)]
pub fn period_of(region: u8) -> u32 {
    const PERIOD_OF: [u8; REGIONS] = [0, 4, 4, 4, 4, 2, 2, 1];
    PERIOD_OF[usize::from(region) % REGIONS].into()
}

pub struct PalettePool {
    regions: [PaletteRegion; REGIONS],
    /// For each kind, where its baked palettes start in the shared region.
    shared_offsets: Vec<u32>,
    /// The regions' versions in the last frame.
    versions: Option<[u64; REGIONS]>,
    /// Which regions the last frame rebuilt or moved.
    changed: [bool; REGIONS],
    assets: Arc<[Arc<CharacterAsset>]>,
}

pub struct Allocation {
    /// For each chunk, where its poses start in the regions that are rebuilt.
    pub chunk_offsets: Vec<PerRate<usize>>,
}

impl PalettePool {
    pub fn new(assets: &[Arc<CharacterAsset>]) -> Self {
        let mut shared = Vec::new();
        let mut shared_offsets = Vec::new();
        // Kinds that share their baked palettes have one copy of them here too.
        let mut offsets = HashMap::new();
        for asset in assets {
            shared_offsets.push(*offsets.entry(Arc::as_ptr(&asset.shared)).or_insert_with(|| {
                let offset = shared.len() as u32;
                shared.reserve_exact(asset.shared.texels.len());
                shared.extend_from_slice(&asset.shared.texels);
                offset
            }));
        }
        // The frame before the first `prepare` can be read and drawn too, so the regions must be in order already.
        let after_shared = address_after(0, shared.len());
        let mut regions = std::array::from_fn(|_| PaletteRegion::new(after_shared, Vec::new()));
        regions[usize::from(SHARED_REGION)] = PaletteRegion::new(0, shared);
        Self { regions, shared_offsets, versions: None, changed: [false; REGIONS], assets: assets.into() }
    }

    pub fn regions(&self) -> &[PaletteRegion] {
        &self.regions
    }

    #[cfg(test)]
    pub fn capacities(&self) -> impl Iterator<Item = usize> {
        self.regions.iter().map(|region| region.texels.capacity())
    }

    pub fn shared_offset(&self, kind: usize) -> u32 {
        self.shared_offsets[kind]
    }

    /// Sizes the regions that are rebuilt at `tick` for the texels that each chunk needs. With
    /// `is_deferred` they take up addresses, and no memory for texels.
    pub fn allocate(
        &mut self,
        tick: u32,
        chunk_texels: impl Iterator<Item = PerRate<usize>>,
        max_bytes: u64,
        is_deferred: bool,
    ) -> Result<Allocation, Error> {
        let mut totals = PerRate::<usize>::default();
        let mut chunk_offsets = Vec::new();
        for texels in chunk_texels {
            chunk_offsets.push(totals);
            totals.iter_mut().zip(texels).for_each(|(total, texels)| *total += texels);
        }

        let mut lengths = self.regions.each_ref().map(|region| region.len);
        for (region, total) in rebuilt_regions(tick).into_iter().zip(totals) {
            lengths[region] = total;
        }
        check_room(lengths.iter().sum(), max_bytes)?;
        for index in rebuilt_regions(tick) {
            let region = &mut self.regions[index];
            region.len = lengths[index];
            region.version = next_version();
            if is_deferred {
                region.texels = Vec::new();
                region.deferred.get_or_insert_with(|| DeferredPoses::new(Arc::clone(&self.assets)));
            } else {
                // After a camera cut everyone is posed at once. That room is given back as their turns come.
                if region.texels.len() > region.len + region.len / 4 + MAX_SPARE_TEXELS {
                    region.texels.truncate(region.len);
                    region.texels.shrink_to_fit();
                }
                region.texels.resize(region.len, Cell::default());
                region.deferred = None;
            }
        }

        // A region that its neighbour has grown into moves up.
        for index in 1..REGIONS {
            let start = self.regions[index - 1].address as usize;
            let length = lengths[index - 1].max(1);
            let region = &mut self.regions[index];
            if (region.address as usize) < start + length {
                region.address = address_after(start, length);
                region.version = next_version();
            }
        }

        let before = self.versions.replace(self.regions.each_ref().map(PaletteRegion::version));
        self.changed =
            self.regions.each_ref().map(|region| before.is_none_or(|old| !old.contains(&region.version)));
        Ok(Allocation { chunk_offsets })
    }

    /// What a renderer uploads of the regions that were rebuilt or moved: their texels, or their requests.
    pub fn changed_bytes(&self) -> usize {
        let changed = self.regions.iter().zip(self.changed).filter(|&(_, is_changed)| is_changed);
        changed
            .map(|(region, _)| region.requests().map_or(size_of_val(&*region.texels), PackedRequests::bytes))
            .sum()
    }

    /// The region of `rate` that [`Self::allocate`] deferred at `tick`.
    pub fn deferred_output(&mut self, tick: u32, rate: usize) -> &mut DeferredPoses {
        self.regions[usize::from(rebuilt_region(rate, tick))]
            .deferred
            .as_mut()
            .expect("it was allocated as deferred")
    }

    /// The room that [`Self::allocate`] made for each chunk.
    pub fn outputs(
        &mut self,
        tick: u32,
        chunk_texels: impl Iterator<Item = PerRate<usize>> + Clone,
    ) -> Vec<PerRate<&mut [Cell]>> {
        let rebuilt =
            self.regions.get_disjoint_mut(rebuilt_regions(tick)).expect("each rate has its own regions");
        let mut outputs: Vec<PerRate<&mut [Cell]>> =
            chunk_texels.clone().map(|_| Default::default()).collect();
        for (rate, region) in rebuilt.into_iter().enumerate() {
            let parts = split(&mut region.texels, chunk_texels.clone().map(|texels| texels[rate]));
            outputs.iter_mut().zip(parts).for_each(|(output, part)| output[rate] = part);
        }
        outputs
    }
}

fn rebuilt_regions(tick: u32) -> PerRate<usize> {
    std::array::from_fn(|rate| rebuilt_region(rate, tick).into())
}

/// The first row that leaves a region a quarter of its length to grow into.
fn address_after(start: usize, length: usize) -> u32 {
    (start + length + length / 4).next_multiple_of(ROW_TEXELS) as u32
}

fn check_room(texels: usize, max_bytes: u64) -> Result<(), Error> {
    let needed = (texels * size_of::<Cell>()) as u64;
    let room = max_bytes.min(MAX_TEXELS * size_of::<Cell>() as u64);
    if needed <= room {
        return Ok(());
    }
    let [needed, room] = [needed, room].map(|bytes| bytes / 1_000_000);
    Err(Error::new(
        ErrorKind::OutOfMemory,
        format!(
            "the crowd's palettes need {needed} MB, and there is room for {room} MB; lower the count or allow shortcuts"
        ),
    ))
}
