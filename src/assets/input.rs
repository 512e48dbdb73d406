//! What baking takes: one assembled model, and what the scene asks of it, by index.

use glam::Vec3;

use super::{PartPlan, Wardrobe};
use crate::model::Model;

#[derive(Clone, Debug)]
pub struct BakeInput {
    pub name: String,
    pub model: Model,
    /// Metres per unit of the model.
    pub scale: f32,
    /// Metres. `None` lifts a model that reaches well below its origin.
    pub lift: Option<f32>,
    pub wardrobe: Wardrobe,
    pub tints: Vec<Tint>,
    /// The sizes of the weights at which crowds hold morphs, which decide how far away morphs still show.
    pub held_morphs: Vec<(String, f32)>,
    pub layers: Vec<LayerPlan>,
    /// `(node, share)`, parents first.
    pub look: Vec<(usize, f32)>,
    pub look_radians: f32,
    pub limbs: Vec<LimbPlan>,
    pub atlas: bool,
    /// Whether to make coarser levels of detail.
    pub simplify: bool,
}

/// Linear colours, one of which replaces the base colour of the material, slot or node `name`.
#[derive(Clone, Debug)]
pub struct Tint {
    pub name: String,
    pub colors: Vec<Vec3>,
}

#[derive(Clone, Debug)]
pub struct LayerPlan {
    pub clip: usize,
    /// `(node, share)` for the node and all below it; the deepest wins. `None`: what the clip drives.
    pub joints: Option<Vec<(usize, f32)>>,
    /// `None`: what the clip moves.
    pub morphs: Option<Vec<String>>,
    pub additive: bool,
}

#[derive(Clone, Copy, Debug)]
pub struct LimbPlan {
    /// Upper, lower and end; each lies below the one before.
    pub nodes: [usize; 3],
    pub bend_in_model: Option<Vec3>,
}

impl BakeInput {
    /// The model as it is: all of its meshes, always worn.
    pub fn new(name: &str, model: Model) -> Self {
        let part =
            PartPlan { nodes: model.mesh_nodes().map(|(index, ..)| index).collect(), lods: Vec::new() };
        Self {
            name: name.to_owned(),
            model,
            scale: 1.0,
            lift: None,
            wardrobe: Wardrobe::of_one(part),
            tints: Vec::new(),
            held_morphs: Vec::new(),
            layers: Vec::new(),
            look: Vec::new(),
            look_radians: 0.0,
            limbs: Vec::new(),
            atlas: true,
            simplify: true,
        }
    }

    /// The largest size of weight at which a crowd holds `target`, or the channel that it is an in-between of.
    pub(super) fn held_weight(&self, target: &str) -> f32 {
        let channel = target.rsplit_once('@').map_or(target, |(channel, _)| channel);
        let held = self.held_morphs.iter().filter(|(name, _)| name == target || name == channel);
        held.map(|&(_, weight)| weight).fold(0.0, f32::max)
    }

    /// The nodes that look-at and IK turn.
    pub(super) fn constrained_nodes(&self) -> impl Iterator<Item = usize> {
        let limbs = self.limbs.iter().flat_map(|limb| limb.nodes);
        self.look.iter().map(|&(node, _)| node).chain(limbs)
    }
}
