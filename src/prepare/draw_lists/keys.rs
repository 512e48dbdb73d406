//! A number for every draw that a view can have. Keys ascend by kind, LOD and mesh.

use std::ops::Range;
use std::sync::Arc;

use super::DrawRange;
use crate::assets::{CharacterAsset, MAX_LODS, OutfitChoices, Wardrobe};

pub struct DrawKeys {
    kinds: Vec<KindKeys>,
    pub count: usize,
}

/// The keys of one kind of character.
pub struct KindKeys {
    first: usize,
    /// How many meshes each LOD has: the parts, then the merged outfits, then the skeleton.
    meshes: usize,
    /// The meshes of each wardrobe slot.
    slot_meshes: Vec<Range<usize>>,
    first_merged: usize,
    /// True if no part hides another and no outfit is merged, so an outfit shows exactly its choices.
    shows_choices: bool,
}

impl DrawKeys {
    pub fn new(assets: &[Arc<CharacterAsset>]) -> Self {
        let mut count = 0;
        let kinds = assets.iter().map(|asset| {
            let keys = KindKeys::new(count, &asset.wardrobe);
            count += MAX_LODS * keys.meshes;
            keys
        });
        Self { kinds: kinds.collect(), count }
    }

    pub fn of_kind(&self, kind: usize) -> &KindKeys {
        &self.kinds[kind]
    }

    /// The draw that `key` stands for, with no instances yet.
    pub fn draw(&self, key: usize) -> DrawRange {
        let kind = self.kinds.partition_point(|kind| kind.first <= key) - 1;
        let KindKeys { first, meshes, .. } = self.kinds[kind];
        DrawRange { kind, lod: (key - first) / meshes, mesh: (key - first) % meshes, instances: 0..0 }
    }
}

impl KindKeys {
    fn new(first: usize, wardrobe: &Wardrobe) -> Self {
        let slots =
            (0..wardrobe.slots.len()).map(|slot| wardrobe.first_part(slot)..wardrobe.first_part(slot + 1));
        let parts = wardrobe.parts().count();
        Self {
            first,
            meshes: parts + wardrobe.merged.len() + 1,
            slot_meshes: slots.collect(),
            first_merged: parts,
            shows_choices: wardrobe.merged.is_empty()
                && wardrobe.parts().all(|(_, option)| option.hides == 0),
        }
    }

    /// The slots, and then the merged outfits as if they were one more slot: the meshes of each.
    pub fn columns(&self) -> impl Iterator<Item = Range<usize>> {
        self.slot_meshes.iter().cloned().chain(std::iter::once(self.first_merged..self.meshes - 1))
    }

    /// What `outfit` shows in each slot, and its merged outfit. Each is [`Wardrobe::NOTHING`] or out of range for none.
    #[inline(always)]
    pub fn shown(&self, wardrobe: &Wardrobe, outfit: OutfitChoices) -> (OutfitChoices, u8) {
        if self.shows_choices {
            return (outfit, Wardrobe::NOTHING);
        }
        let shown = wardrobe.shown(outfit);
        match wardrobe.merged.iter().position(|merged| *merged == shown) {
            Some(merged) => ([Wardrobe::NOTHING; _], merged as u8),
            None => (shown, Wardrobe::NOTHING),
        }
    }

    pub fn mesh(&self, lod: usize, mesh: usize) -> usize {
        self.first + lod * self.meshes + mesh
    }

    pub fn skeleton(&self, lod: usize) -> usize {
        self.mesh(lod, self.meshes - 1)
    }
}
