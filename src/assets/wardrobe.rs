//! Slots, their options, and what an outfit shows.

use crate::limits::{SLOTS, TINTS};
use crate::model::Model;

/// The option worn in each slot.
pub type OutfitChoices = [u8; SLOTS.max as usize];

/// Which colour of each tint a character has, in four bits a tint. It is also a component.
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
    /// Outfits that are drawn as one mesh, as [`Wardrobe::shown`] gives them.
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
    /// A bit for each slot that it hides.
    pub hides: u16,
    pub part: PartPlan,
}

/// Mesh nodes that are worn together.
#[derive(Clone, Debug, Default)]
pub struct PartPlan {
    pub nodes: Vec<usize>,
    /// Authored stand-ins: how far each strays, in metres, and its nodes. Finest first.
    pub lods: Vec<(f32, Vec<usize>)>,
}

impl PartPlan {
    /// The node that `node` stands in for: the part's only one, or the one that it is named after, as `Hair_LOD1`
    /// is. Failing those, itself. `None` if it is not of this part.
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
    /// In place of an option: the slot shows nothing.
    pub const NOTHING: u8 = u8::MAX;

    pub fn of_one(part: PartPlan) -> Self {
        let options = vec![WardrobeOption { name: "model".into(), weight: 1.0, hides: 0, part }];
        Self { slots: vec![WardrobeSlot { name: "model".into(), options }], ..Self::default() }
    }

    /// Every option of every slot. A part's place in this order is its number.
    pub fn parts(&self) -> impl Iterator<Item = (&WardrobeSlot, &WardrobeOption)> {
        self.slots.iter().flat_map(|slot| slot.options.iter().map(move |option| (slot, option)))
    }

    /// The number of the first part of `slot`.
    pub fn first_part(&self, slot: usize) -> usize {
        self.slots[..slot].iter().map(|slot| slot.options.len()).sum()
    }

    /// Saturates, since sixteen slots can pass any integer.
    pub fn outfit_count(&self) -> u64 {
        self.slots.iter().fold(1, |count, slot| count.saturating_mul(slot.options.len() as u64))
    }

    pub fn has_choice(&self) -> bool {
        self.slots.len() > 1 || self.outfit_count() > 1
    }

    /// `outfit` with hidden slots, and options that do not exist, made [`Self::NOTHING`].
    #[inline]
    pub fn shown(&self, outfit: OutfitChoices) -> OutfitChoices {
        let (mut shown, mut hidden) = ([Self::NOTHING; SLOTS.max as usize], 0u16);
        for ((slot, choice), shown) in self.slots.iter().zip(outfit).zip(&mut shown) {
            if let Some(option) = slot.options.get(usize::from(choice)) {
                (*shown, hidden) = (choice, hidden | option.hides);
            }
        }
        std::array::from_fn(|slot| if hidden & 1 << slot == 0 { shown[slot] } else { Self::NOTHING })
    }

    /// The numbers of the parts in an outfit that [`Self::shown`] gave.
    pub fn shown_parts(&self, shown: OutfitChoices) -> impl Iterator<Item = usize> {
        let worn = (0..self.slots.len()).filter(move |&slot| shown[slot] != Self::NOTHING);
        worn.map(move |slot| self.first_part(slot) + usize::from(shown[slot]))
    }

    pub fn worn_nodes(&self, outfit: OutfitChoices) -> impl Iterator<Item = usize> {
        let worn = self.slots.iter().zip(self.shown(outfit));
        worn.filter_map(|(slot, option)| slot.options.get(usize::from(option)))
            .flat_map(|option| option.part.nodes.clone())
    }

    /// An option for each slot by its weight, from one number in `0..1` a slot.
    pub fn draw(&self, mut unit: impl FnMut() -> f32) -> OutfitChoices {
        let mut outfit = OutfitChoices::default();
        for (choice, slot) in outfit.iter_mut().zip(&self.slots) {
            *choice = crate::random::weighted(slot.options.iter().map(|option| option.weight), unit()) as u8;
        }
        outfit
    }

    /// Every outfit that can be drawn, if there are at most `most`.
    pub fn few_outfits(&self, most: usize) -> Option<Vec<OutfitChoices>> {
        let outfits =
            (0..Some(self.outfit_count()).filter(|&count| count <= most as u64)?).map(|mut number| {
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
