//! The input to baking: one assembled model, and the scene's settings for it with names resolved to indices.

use glam::Vec3;

use super::caps::Uncapped;
use super::{PartPlan, Wardrobe};
use crate::model::{Material, Model};

#[derive(Clone, Debug)]
pub struct BakeInput {
    pub name: String,
    pub model: Model,
    /// Metres per unit of the model. It decides only where authored LODs are used.
    pub scale: f32,
    pub wardrobe: Wardrobe,
    pub tints: Vec<Tint>,
    /// The largest absolute weights at which crowds hold morphs. They decide up to what distance morphs are
    /// visible.
    pub held_morphs: Vec<(String, f32)>,
    pub layers: Vec<LayerPlan>,
    /// The look-at joints as `(node, share)`, parents first.
    pub look: Vec<(usize, f32)>,
    pub look_radians: f32,
    pub limbs: Vec<LimbPlan>,
    pub atlas: bool,
    /// Whether to make coarser levels of detail.
    pub simplify: bool,
    /// `None` unless caps have cut the model down.
    pub uncapped: Option<Uncapped>,
}

/// Linear colours. Each character gets one, which replaces the base colour of the material, slot or node
/// called `name`.
#[derive(Clone, Debug)]
pub struct Tint {
    pub name: String,
    pub colors: Vec<Vec3>,
}

#[derive(Clone, Debug)]
pub struct LayerPlan {
    pub clip: usize,
    /// `(node, weight)` pairs, each covering the node and its descendants. Where they nest, the deepest
    /// decides. `None` means the nodes that the clip animates.
    pub joints: Option<Vec<(usize, f32)>>,
    /// `None` means the morphs that the clip animates.
    pub morphs: Option<Vec<String>>,
    pub additive: bool,
}

#[derive(Clone, Copy, Debug)]
pub struct LimbPlan {
    /// The upper, lower and end joints, each a descendant of the one before.
    pub nodes: [usize; 3],
    pub bend_in_model: Option<Vec3>,
}

impl BakeInput {
    /// Default settings, with all of the model's meshes always shown.
    pub fn new(name: &str, model: Model) -> Self {
        let part =
            PartPlan { nodes: model.mesh_nodes().map(|(index, ..)| index).collect(), lods: Vec::new() };
        Self {
            name: name.to_owned(),
            model,
            scale: 1.0,
            wardrobe: Wardrobe::of_one(part),
            tints: Vec::new(),
            held_morphs: Vec::new(),
            layers: Vec::new(),
            look: Vec::new(),
            look_radians: 0.0,
            limbs: Vec::new(),
            atlas: true,
            simplify: true,
            uncapped: None,
        }
    }

    /// Appends the material for primitives that name none.
    pub(super) fn add_default_material(&mut self) {
        self.model.materials.push(Material::default());
    }

    /// The largest absolute weight at which a crowd holds `target`, or the channel of which `target` is an
    /// in-between.
    pub(super) fn held_weight(&self, target: &str) -> f32 {
        let channel = target.rsplit_once('@').map_or(target, |(channel, _)| channel);
        let held = self.held_morphs.iter().filter(|(name, _)| name == target || name == channel);
        held.map(|&(_, weight)| weight).fold(0.0, f32::max)
    }

    /// The nodes that look-at and IK rotate.
    pub(super) fn constrained_nodes(&self) -> impl Iterator<Item = usize> {
        let limbs = self.limbs.iter().flat_map(|limb| limb.nodes);
        self.look.iter().map(|&(node, _)| node).chain(limbs)
    }
}
