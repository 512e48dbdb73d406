//! A number for every draw that a view can have, in the order of drawing: by kind, level and piece.

use std::ops::Range;

use super::buckets::Buckets;
use super::findings::Entry;
use crate::bake::{Choices, MOST_LEVELS, Wardrobe};
use crate::crowd::Kind;
use crate::frame::Draw;

pub struct Keys {
    pub kinds: Vec<KindKeys>,
    pub count: usize,
}

pub struct KindKeys {
    first: usize,
    /// At each level: the parts, then the merged outfits, then the skeleton.
    pieces: usize,
    /// The parts of each slot.
    slots: Vec<Range<usize>>,
    /// No part hides another and no outfit is merged, so the choices alone say what is drawn.
    is_plain: bool,
}

impl Keys {
    pub fn new(kinds: &[Kind]) -> Self {
        let mut count = 0;
        let kinds = kinds.iter().map(|kind| {
            let keys = KindKeys::new(count, &kind.character.wardrobe);
            count += MOST_LEVELS * keys.pieces;
            keys
        });
        Self { kinds: kinds.collect(), count }
    }

    /// The draw of `key`, with no members yet.
    pub fn draw(&self, key: usize) -> Draw {
        let character = self.kinds.partition_point(|kind| kind.first <= key) - 1;
        let KindKeys { first, pieces, .. } = self.kinds[character];
        Draw { character, level: (key - first) / pieces, piece: (key - first) % pieces, members: 0..0 }
    }
}

impl KindKeys {
    fn new(first: usize, wardrobe: &Wardrobe) -> Self {
        let slots = 0..wardrobe.slots.len();
        Self {
            first,
            pieces: wardrobe.parts().count() + wardrobe.merged.len() + 1,
            slots: slots.map(|slot| wardrobe.first_part(slot)..wardrobe.first_part(slot + 1)).collect(),
            is_plain: wardrobe.merged.is_empty() && wardrobe.parts().all(|(_, option)| option.hides == 0),
        }
    }

    /// The key that all characters at `level` have, if there is only one piece to wear.
    pub fn only(&self, level: usize) -> Option<usize> {
        (self.pieces == 2).then_some(self.first + level * self.pieces)
    }

    pub fn skeleton(&self, level: usize) -> usize {
        self.first + (level + 1) * self.pieces - 1
    }

    /// Adds `entry` to the list of each piece that `outfit` shows. A part without triangles gets it too,
    /// since a branch on each character's choice would cost more than the entry.
    #[inline]
    pub fn add(
        &self,
        draws: &mut Buckets<Entry>,
        wardrobe: &Wardrobe,
        level: usize,
        outfit: Choices,
        entry: Entry,
    ) {
        let first = self.first + level * self.pieces;
        let shown = if self.is_plain { outfit } else { wardrobe.shown(outfit) };
        if let Some(merged) = wardrobe.merged.iter().position(|merged| *merged == shown) {
            return draws.list(self.skeleton(level) - wardrobe.merged.len() + merged).push(entry);
        }
        for (parts, &choice) in self.slots.iter().zip(&shown) {
            let part = parts.start + usize::from(choice);
            if part < parts.end {
                draws.list(first + part).push(entry);
            }
        }
    }
}
