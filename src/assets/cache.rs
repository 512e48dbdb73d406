//! What loads have in common. It holds nothing itself: data are found for as long as an engine uses them.

use std::fmt;
use std::sync::Arc;

use super::atlas::Page;
use super::load::{LoadedWorld, Prototype};
use super::sharing::Pool;
use super::{CharacterAsset, ImpostorPlan, SharedPalettes, Texel, Vertex};
use crate::animation::PackedClip;
use crate::digest::Digest;

#[derive(Default)]
pub struct Cache {
    /// By the settings that they were baked with. Finding one saves the bake.
    pub(super) prototypes: Pool<Prototype>,
    pub(super) worlds: Pool<LoadedWorld>,
    // The large results of baking, by their content. Finding one saves its memory.
    pub(super) pages: Pool<Page>,
    vertices: Pool<Vec<Vertex>>,
    indices: Pool<Vec<u32>>,
    deltas: Pool<Vec<Texel>>,
    clips: Pool<[PackedClip]>,
    palettes: Pool<SharedPalettes>,
    impostors: Pool<ImpostorPlan>,
    #[cfg(test)]
    pub bakes: std::sync::atomic::AtomicUsize,
}

impl Cache {
    /// Replaces each large part of `asset`, which has just been baked, with an equal one that is in use.
    pub(super) fn share(&self, asset: &mut CharacterAsset) {
        #[cfg(test)]
        self.bakes.fetch_add(1, std::sync::atomic::Ordering::Relaxed);
        const FRESH: &str = "nothing else holds an asset that has just been baked";

        for page in &mut Arc::get_mut(&mut asset.textures).expect(FRESH).pages {
            self.pages.share(page.key, page);
        }
        let geometry = Arc::get_mut(&mut asset.geometry).expect(FRESH);
        geometry.vertices.share(&self.vertices);
        geometry.indices.share(&self.indices);
        geometry.deltas.share(&self.deltas);
        let clips = &mut Arc::get_mut(&mut asset.rig).expect(FRESH).clips;
        self.clips.share(Digest::of_value(&Vec::from_iter(clips.iter().map(PackedClip::digest))), clips);
        self.palettes.share(asset.shared.digest(), &mut asset.shared);
        if let Some(mut plan) = asset.impostors.take() {
            self.impostors.share(plan.digest(asset), &mut plan);
            asset.impostors = Some(plan);
        }
    }
}

impl fmt::Debug for Cache {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Cache").finish_non_exhaustive()
    }
}
