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

    /// Visits the key of each mesh that `outfit` shows at `lod`.
    #[inline(always)]
    pub fn for_each_shown(
        &self,
        wardrobe: &Wardrobe,
        lod: usize,
        mut outfit: OutfitChoices,
        mut visit: impl FnMut(usize),
    ) {
        if !self.shows_choices {
            outfit = wardrobe.shown(outfit);
            if let Some(merged) = wardrobe.merged.iter().position(|merged| *merged == outfit) {
                return visit(self.mesh(lod, self.first_merged + merged));
            }
        }
        for (meshes, choice) in self.slot_meshes.iter().zip(outfit) {
            let mesh = meshes.start + usize::from(choice);
            if mesh < meshes.end {
                visit(self.mesh(lod, mesh));
            }
        }
    }

    pub fn mesh(&self, lod: usize, mesh: usize) -> usize {
        self.first + lod * self.meshes + mesh
    }

    pub fn skeleton(&self, lod: usize) -> usize {
        self.mesh(lod, self.meshes - 1)
    }
}
