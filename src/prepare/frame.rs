//! A prepared frame, as renderers read it.

use std::sync::Arc;

use glam::Affine3A;

use super::culler::ChunkResult;
use super::gpu_culling::GpuCulling;
use super::impostors::Impostors;
use super::{Counts, DebugView, DrawRange, Instance, MAX_VIEWS, PaletteRegion, View};
use crate::animation::{Cell, SkeletonLod};
use crate::assets::CharacterAsset;
use crate::crowd::CharacterId;
use crate::scene::Shortcuts;

/// All that is needed to draw one picture of the crowd: instances, their poses, and draw lists.
///
/// It borrows the engine's own buffers, so nothing is copied.
#[derive(Clone, Copy)]
pub struct Frame<'a> {
    pub(crate) assets: &'a [Arc<CharacterAsset>],
    pub(crate) view: &'a View,
    pub(crate) debug_view: &'a DebugView,
    pub(crate) instances: &'a [Instance],
    pub(crate) regions: &'a [PaletteRegion],
    /// Indices into `instances`. Each draw takes a range of them.
    pub(crate) instance_indices: &'a [u32],
    /// For each view, ordered by kind, LOD and mesh.
    pub(crate) draws: [&'a [DrawRange]; MAX_VIEWS],
    /// The characters that are drawn as impostors. Only frames for Throng's own renderer have any.
    pub(crate) impostors: &'a Impostors,
    /// If it is set, the GPU decides the instances, the draws and the impostors, and those above are empty.
    /// Only frames for Throng's own renderer have it.
    pub(crate) gpu_culling: Option<&'a GpuCulling>,
    pub(crate) results: &'a [ChunkResult],
    /// Those that it was prepared with. A renderer applies `occlusion`.
    pub(crate) shortcuts: Shortcuts,
    pub(crate) counts: &'a Counts,
}

/// One mesh of one kind of character at one LOD, for many instances.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct Draw<'a> {
    /// The kind, whose meshes are in its [`Engine::asset`](crate::Engine::asset).
    pub character: CharacterId,
    /// An index into [`CharacterAsset::lods`].
    pub lod: usize,
    /// An index into that LOD's [`meshes`](crate::asset::Lod::meshes).
    pub mesh: usize,
    /// Indices into [`Frame::instances`]. In the main view, a mesh that blends has them from far to near.
    pub instances: &'a [u32],
}

/// The palette and morph weights of one instance, as one draw needs them.
#[derive(Clone, Copy, Debug)]
pub struct Pose<'a> {
    skeleton: &'a SkeletonLod,
    palette: &'a [Cell],
    morph_weights: &'a [f32],
}

impl<'a> Frame<'a> {
    /// Every character that some view shows.
    pub fn instances(&self) -> &'a [Instance] {
        self.instances
    }

    /// For each instance, the [`hecs::Entity::id`] of its character.
    pub fn entity_ids(&self) -> impl Iterator<Item = u32> + use<'a> {
        self.results.iter().flat_map(|result| &result.instance_ids).copied()
    }

    /// The draws of the main view, ordered by kind, LOD and mesh.
    pub fn draws(&self) -> impl ExactSizeIterator<Item = Draw<'a>> + use<'a> {
        self.resolve(self.draws[0])
    }

    /// How many shadow views it has: those of the [`View`] that was set, or else the scene's cascades.
    pub fn shadow_count(&self) -> usize {
        self.view.shadow_views().count()
    }

    /// The draws of one shadow view. There are none from [`Self::shadow_count`] on.
    pub fn shadow_draws(&self, shadow: usize) -> impl ExactSizeIterator<Item = Draw<'a>> + use<'a> {
        self.resolve(self.draws[1..].get(shadow).copied().unwrap_or_default())
    }

    /// The pose of one of `draw`'s instances.
    ///
    /// With `pipeline.pose = "gpu"` it is computed on demand, as [`PaletteRegion::texels`] describes.
    ///
    /// # Panics
    ///
    /// May panic if `draw` is not of this frame, or if `instance` is not among `draw.instances`.
    pub fn pose(&self, draw: &Draw, instance: u32) -> Pose<'a> {
        let lods = &self.assets[usize::from(draw.character.0)].lods;
        let skeleton = &lods[draw.lod].skeleton;
        let instance = &self.instances[instance as usize];
        // Every LOD that has morphs has all of LOD 0's.
        let full = &lods[0].skeleton;
        let morph_weights = match instance.morphs {
            Instance::NO_MORPHS => &[],
            address => &self.texels_at(address)[full.mask_texels()..].as_flattened()[..full.morph_channels],
        };
        Pose {
            skeleton,
            palette: &self.texels_at(instance.palette)[..skeleton.palette_texels()],
            morph_weights,
        }
    }

    /// All palettes and morph weights, for a program that uploads them whole.
    pub fn palette_regions(&self) -> &'a [PaletteRegion] {
        self.regions
    }

    /// For each character in the world's order, the address of its pose if some view shows it in any way.
    #[cfg(feature = "cli")]
    pub(crate) fn pose_addresses(&self) -> impl Iterator<Item = Option<u32>> + use<'a> {
        let regions = self.regions;
        let rows =
            self.results.iter().flat_map(|result| result.rows.verdicts.iter().zip(&result.rows.pose_offsets));
        rows.map(move |(verdict, offset)| {
            verdict.is_visible().then(|| regions[verdict.region()].address() + offset)
        })
    }

    pub(crate) fn palette_bytes(&self) -> u64 {
        self.regions.iter().map(|region| size_of_val(region.texels()) as u64).sum()
    }

    fn resolve(&self, draws: &'a [DrawRange]) -> impl ExactSizeIterator<Item = Draw<'a>> + use<'a> {
        let instance_indices = self.instance_indices;
        draws.iter().map(move |draw| Draw {
            character: CharacterId(draw.kind as u16),
            lod: draw.lod,
            mesh: draw.mesh,
            instances: &instance_indices[draw.instances.start as usize..draw.instances.end as usize],
        })
    }

    /// From `address` to the end of its region.
    fn texels_at(&self, address: u32) -> &'a [Cell] {
        let region = self
            .regions
            .iter()
            .rfind(|region| region.address() <= address)
            .expect("an address of this frame");
        &region.texels()[(address - region.address()) as usize..]
    }
}

impl std::fmt::Debug for Frame<'_> {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        let mut fields = f.debug_struct("Frame");
        fields
            .field("instances", &self.instances.len())
            .field("draws", &self.draws[0].len())
            .finish_non_exhaustive()
    }
}

impl<'a> Pose<'a> {
    /// The skinning matrices, each a `model_from_mesh`. A vertex's `palette_indices` point into them.
    pub fn palette(&self) -> impl ExactSizeIterator<Item = Affine3A> + use<'a> {
        self.skeleton.palette(self.palette)
    }

    /// The weight of each morph channel. Empty for an instance whose LOD has no morphs, and for
    /// every instance with `pipeline.pose = "baked"`.
    pub fn morph_weights(&self) -> &'a [f32] {
        self.morph_weights
    }
}
