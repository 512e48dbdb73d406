//! What a character's entity holds besides its playback and its movement.

use glam::{Affine3A, Mat3A, Vec2, Vec3, Vec3A};

use super::bounded::{bounded, bounded_ground};
use crate::assets::{CharacterAsset, OutfitChoices};
use crate::limits::{LAYERS, LIMBS, PARAMETERS};

/// Where a character stands.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct Transform {
    /// In metres.
    pub position: Vec3,
    /// The way it faces: a unit vector, as x and z.
    pub facing: Vec2,
    /// A factor on the size that the scene gives its kind.
    pub scale: f32,
}

impl Transform {
    /// Facing +Z, at its normal size.
    pub fn at(position: Vec3) -> Self {
        Self { position, facing: Vec2::Y, scale: 1.0 }
    }

    /// Degrees from +Z towards +X.
    pub fn heading(&self) -> f32 {
        self.facing.x.atan2(self.facing.y).to_degrees()
    }

    /// Turned to `degrees` from +Z towards +X.
    #[must_use]
    pub fn with_heading(self, degrees: f32) -> Self {
        Self { facing: degrees.to_radians().sin_cos().into(), ..self }
    }

    #[inline]
    pub(crate) fn ground(&self) -> Vec2 {
        bounded_ground(Vec2::new(self.position.x, self.position.z))
    }

    pub(crate) fn set_ground(&mut self, ground: Vec2) {
        (self.position.x, self.position.z) = (ground.x, ground.y);
    }

    pub(crate) fn world_from_own(&self) -> Mat3A {
        let Vec2 { x: sin, y: cos } = self.facing;
        Mat3A::from_cols(Vec3A::new(cos, 0.0, -sin), Vec3A::Y, Vec3A::new(sin, 0.0, cos))
    }

    pub(crate) fn world_from_model(&self, asset: &CharacterAsset) -> Affine3A {
        let scale = self.scale * asset.scale;
        let translation = (self.position + Vec3::Y * asset.lift * scale).into();
        Affine3A { matrix3: self.world_from_own() * scale, translation }
    }
}

/// Which character an entity is.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Member {
    pub(crate) id: u32,
    pub(crate) kind: u16,
    pub(crate) crowd: u16,
}

impl Member {
    /// A number that no other character of the run has. Characters are numbered as they spawn.
    pub fn id(&self) -> u32 {
        self.id
    }

    /// Its kind.
    pub fn character(&self) -> CharacterId {
        CharacterId(self.kind)
    }
}

macro_rules! ids {
    ($($(#[$doc:meta])* $name:ident($inner:ty);)*) => {$(
        $(#[$doc])*
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
        pub struct $name(pub(crate) $inner);
    )*};
}

ids! {
    /// A kind of character in a scene.
    CharacterId(u16);
    /// A morph of one kind of character.
    MorphId(usize);
    /// A joint of one kind of character.
    JointId(usize);
    /// A layer of one kind of character.
    LayerId(usize);
    /// An IK limb of one kind of character.
    LimbId(usize);
    /// A parameter of one kind's state machine.
    ParameterId(usize);
    /// A state of one kind's state machine.
    StateId(u16);
    /// An event that one kind's clips raise.
    EventId(u16);
    /// One option of one slot in a kind's wardrobe.
    PartId([u8; 2]);
}

/// What a character wears. Writing it changes clothes: nothing is rebuilt and no animation restarts.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Outfit(pub(crate) OutfitChoices);

impl Outfit {
    /// Puts `part` on, in place of what its slot held.
    pub fn wear(&mut self, PartId([slot, option]): PartId) {
        self.0[usize::from(slot)] = option;
    }

    /// Whether `part` is its slot's choice, even if another part hides the slot.
    pub fn wears(&self, PartId([slot, option]): PartId) -> bool {
        self.0[usize::from(slot)] == option
    }
}

/// Morph weights that hold whatever the clips say. They may be negative, or above 1.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct MorphWeights {
    pub(crate) weights: Vec<(MorphId, f32)>,
    /// The largest so far, which widens the bounds.
    pub(crate) peak: f32,
}

impl MorphWeights {
    /// Holds `morph` at `weight`, up to a million either way. What is not a number counts as 0.
    pub fn set(&mut self, morph: MorphId, weight: f32) {
        let weight = if weight.is_nan() { 0.0 } else { weight.clamp(-1e6, 1e6) };
        self.release(morph);
        self.weights.push((morph, weight));
        self.peak = self.peak.max(weight.abs());
    }

    /// Gives `morph` back to the clips.
    pub fn release(&mut self, morph: MorphId) {
        self.weights.retain(|held| held.0 != morph);
    }

    /// The weight that `morph` is held at.
    pub fn get(&self, morph: MorphId) -> Option<f32> {
        self.weights.iter().find(|held| held.0 == morph).map(|held| held.1)
    }
}

/// The layers of a character whose kind has some.
#[derive(Clone, Copy, Debug, Default)]
pub struct Layers(pub(crate) [LayerState; LAYERS.max as usize]);

#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct LayerState {
    /// As in [`Playback`](super::Playback).
    pub phase: u32,
    pub weight: f32,
    pub wanted: f32,
    /// Weight a second, on the way to `wanted`.
    pub rate: f32,
    /// What is wanted in a state that does not say.
    pub usual: f32,
}

impl Layers {
    /// How much of `layer` shows, from 0 to 1.
    pub fn weight(&self, layer: LayerId) -> f32 {
        self.0[layer.0].weight
    }

    /// Takes `layer` to `weight` over `seconds`. From then on, that is its weight in every state that
    /// gives it none. A layer that was silent starts from its beginning.
    pub fn fade(&mut self, layer: LayerId, weight: f32, seconds: f32) {
        let state = &mut self.0[layer.0];
        state.usual = bounded(weight, 0.0, 1.0);
        state.fade(state.usual, seconds);
    }
}

impl LayerState {
    pub fn fade(&mut self, weight: f32, seconds: f32) {
        if self.weight == 0.0 {
            self.phase = 0;
        }
        self.wanted = weight;
        if seconds > 1e-6 {
            self.rate = (weight - self.weight).abs() / seconds;
        } else {
            self.weight = weight;
        }
    }
}

/// A point that the kind's `look_at` joints turn towards.
///
/// A crowd's own `look_at` rewrites it in every step, until a new one is put in its place.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct LookAt {
    /// In the world.
    pub target: Vec3,
    /// From 0 to 1.
    pub weight: f32,
    /// A program made it, and the crowd's gaze leaves it alone.
    pub(crate) directed: bool,
}

impl LookAt {
    /// At full weight.
    pub fn new(target: Vec3) -> Self {
        Self { target, weight: 1.0, directed: true }
    }
}

/// What a character's IK limbs reach for.
#[derive(Clone, Copy, Debug, Default)]
pub struct Reach(pub(crate) [LimbGoal; LIMBS.max as usize]);

#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct LimbGoal {
    pub target: Vec3,
    pub weight: f32,
    /// The target is relative to the character, not to the world.
    pub carried: bool,
}

impl Reach {
    /// Sends the end of `limb` `weight` of the way to `target` in the world. A weight of 0 frees it.
    pub fn set(&mut self, limb: LimbId, target: Vec3, weight: f32) {
        self.0[limb.0] = LimbGoal { target, weight, carried: false };
    }
}

/// The numbers that a character's transitions test.
#[derive(Clone, Copy, Debug, Default)]
pub struct Parameters(pub(crate) [f32; PARAMETERS.max as usize]);

impl Parameters {
    /// The value of `parameter`.
    pub fn get(&self, parameter: ParameterId) -> f32 {
        self.0[parameter.0]
    }

    /// Transitions see the new value in the next step.
    pub fn set(&mut self, parameter: ParameterId, value: f32) {
        self.0[parameter.0] = value;
    }
}
