//! Wardrobe slots, their options, and which parts an outfit shows.

use crate::limits::{SLOTS, TINTS};
use crate::model::Model;

/// The option worn in each slot.
pub type OutfitChoices = [u8; SLOTS.max as usize];

/// A character's colour index for each tint, packed in four bits each. Also used as a component.
#[derive(Clone, Copy, Debug, Default)]
pub struct TintChoices(pub u32);

impl TintChoices {
    pub fn new(choices: impl Iterator<Item = usize>) -> Self {
        Self(choices.enumerate().map(|(tint, choice)| (choice as u32) << (4 * tint)).sum())
    }

    /// 0 for a tint that does not exist.
    pub fn choice(self, tint: usize) -> usize {
        if tint < TINTS.max as usize { (self.0 >> (4 * tint)) as usize & 15 } else { 0 }
    }
}

/// A character whose scene gives it no slots has one slot, with one option.
#[derive(Clone, Debug, Default)]
pub struct Wardrobe {
    pub slots: Vec<WardrobeSlot>,
    pub named: Vec<(String, OutfitChoices)>,
    /// Outfits that are drawn as one mesh, in the form that [`Wardrobe::shown`] returns.
    pub merged: Vec<OutfitChoices>,
}

#[derive(Clone, Debug)]
pub struct WardrobeSlot {
    pub name: String,
    pub options: Vec<WardrobeOption>,
}

#[derive(Clone, Debug)]
pub struct WardrobeOption {
    pub name: String,
    pub weight: f32,
    /// A bit mask of the slots that this option hides.
    pub hides: u16,
    pub part: PartPlan,
}

/// Mesh nodes that are worn together.
#[derive(Clone, Debug, Default)]
pub struct PartPlan {
    pub nodes: Vec<usize>,
    /// Authored LODs, finest first: each LOD's geometric error in metres, and its nodes.
    pub lods: Vec<(f32, Vec<usize>)>,
}

impl PartPlan {
    /// Maps an authored LOD's `node` to the full-detail node that it replaces: the part's only node, or the
    /// node whose name is a prefix of its name, as `Hair` is of `Hair_LOD1`. Any other node of this part maps
    /// to itself. `None` if `node` is not in this part.
    pub fn original(&self, model: &Model, node: usize) -> Option<usize> {
        if !self.lods.iter().any(|(_, nodes)| nodes.contains(&node)) {
            return self.nodes.contains(&node).then_some(node);
        }
        let name = |node: usize| &model.nodes[node].name;
        let fits = |&full: &usize| self.nodes.len() == 1 || name(node).starts_with(name(full));
        Some(self.nodes.iter().copied().filter(fits).max_by_key(|&full| name(full).len()).unwrap_or(node))
    }
}

impl Wardrobe {
    /// The option index of a slot that shows nothing.
    pub const NOTHING: u8 = u8::MAX;

    pub fn of_one(part: PartPlan) -> Self {
        let options = vec![WardrobeOption { name: "model".into(), weight: 1.0, hides: 0, part }];
        Self { slots: vec![WardrobeSlot { name: "model".into(), options }], ..Self::default() }
    }

    /// Every option of every slot. A part's index is its position in this order.
    pub fn parts(&self) -> impl Iterator<Item = (&WardrobeSlot, &WardrobeOption)> {
        self.slots.iter().flat_map(|slot| slot.options.iter().map(move |option| (slot, option)))
    }

    /// The index of the first part of `slot`.
    pub fn first_part(&self, slot: usize) -> usize {
        self.slots[..slot].iter().map(|slot| slot.options.len()).sum()
    }

    /// The number of possible outfits. Saturates, because the product over sixteen slots can overflow.
    pub fn outfit_count(&self) -> u64 {
        self.slots.iter().fold(1, |count, slot| count.saturating_mul(slot.options.len() as u64))
    }

    pub fn has_choice(&self) -> bool {
        self.slots.len() > 1 || self.outfit_count() > 1
    }

    /// Returns `outfit` with hidden slots and out-of-range options replaced by [`Self::NOTHING`].
    #[inline]
    pub fn shown(&self, outfit: OutfitChoices) -> OutfitChoices {
        let mut shown = [Self::NOTHING; SLOTS.max as usize];
        let mut hidden = 0u16;
        for ((slot, choice), shown) in self.slots.iter().zip(outfit).zip(&mut shown) {
            if let Some(option) = slot.options.get(usize::from(choice)) {
                *shown = choice;
                hidden |= option.hides;
            }
        }
        std::array::from_fn(|slot| if hidden & 1 << slot == 0 { shown[slot] } else { Self::NOTHING })
    }

    /// The indices of the parts in an outfit returned by [`Self::shown`].
    pub fn shown_parts(&self, shown: OutfitChoices) -> impl Iterator<Item = usize> {
        let worn = (0..self.slots.len()).filter(move |&slot| shown[slot] != Self::NOTHING);
        worn.map(move |slot| self.first_part(slot) + usize::from(shown[slot]))
    }

    pub fn worn_nodes(&self, outfit: OutfitChoices) -> impl Iterator<Item = usize> {
        let worn = self.slots.iter().zip(self.shown(outfit));
        worn.filter_map(|(slot, option)| slot.options.get(usize::from(option)))
            .flat_map(|option| option.part.nodes.clone())
    }

    /// Picks a weighted random option for each slot. Calls `unit` once per slot for a number in `0..1`.
    pub fn draw(&self, mut unit: impl FnMut() -> f32) -> OutfitChoices {
        let mut outfit = OutfitChoices::default();
        for (choice, slot) in outfit.iter_mut().zip(&self.slots) {
            *choice = crate::random::weighted(slot.options.iter().map(|option| option.weight), unit()) as u8;
        }
        outfit
    }

    /// Every possible outfit, or `None` if there are more than `max_count`.
    pub fn all_outfits_up_to(&self, max_count: usize) -> Option<Vec<OutfitChoices>> {
        let outfits =
            (0..Some(self.outfit_count()).filter(|&count| count <= max_count as u64)?).map(|mut number| {
                let mut outfit = OutfitChoices::default();
                for (choice, slot) in outfit.iter_mut().zip(&self.slots) {
                    *choice = (number % slot.options.len() as u64) as u8;
                    number /= slot.options.len() as u64;
                }
                outfit
            });
        Some(outfits.collect())
    }
}
