//! A character's components, other than playback and movement.

use bytemuck::NoUninit;
use fearless_simd::{Simd, f32x8};
use glam::{Affine3A, Mat3A, Vec2, Vec3, Vec3A};

use super::sanitize::{clamp_ground_position, clamp_or_min};
use crate::assets::{CharacterAsset, OutfitChoices};
use crate::gather::{GROUP, gather};
use crate::limits::{LAYERS, LIMBS, PARAMETERS};

/// A character's position, heading and uniform scale in the world.
#[derive(Clone, Copy, Debug, PartialEq, NoUninit)]
#[non_exhaustive]
#[repr(C)] // SIMD code loads neighbouring fields together.
pub struct Transform {
    /// In metres.
    pub position: Vec3,
    /// The forward direction: a unit vector, as x and z.
    pub facing: Vec2,
    /// Multiplies the size that the scene gives the character's kind.
    pub scale: f32,
}

impl Transform {
    /// A transform at `position`, facing +Z, with a scale of 1.
    pub fn at(position: Vec3) -> Self {
        Self { position, facing: Vec2::Y, scale: 1.0 }
    }

    /// Degrees from +Z towards +X.
    pub fn heading(&self) -> f32 {
        self.facing.x.atan2(self.facing.y).to_degrees()
    }

    /// Returns this transform with its heading set to `degrees` from +Z towards +X.
    #[must_use]
    pub fn with_heading(self, degrees: f32) -> Self {
        Self { facing: degrees.to_radians().sin_cos().into(), ..self }
    }

    #[inline]
    pub(crate) fn ground(&self) -> Vec2 {
        clamp_ground_position(Vec2::new(self.position.x, self.position.z))
    }

    /// A group's positions, facings and scales, with a character in each lane.
    #[inline(always)]
    pub(crate) fn gather<S: Simd>(
        simd: S,
        group: &[Self; GROUP],
    ) -> ([f32x8<S>; 3], [f32x8<S>; 2], f32x8<S>) {
        let [x, y, z, _] =
            gather(simd, group, |it| [it.position.x, it.position.y, it.position.z, it.facing.x]);
        let [_, sin, cos, scale] =
            gather(simd, group, |it| [it.position.z, it.facing.x, it.facing.y, it.scale]);
        ([x, y, z], [sin, cos], scale)
    }

    /// The heading as a rotation. Character space has +Z forward and +Y up, and is not scaled.
    #[inline]
    pub(crate) fn world_from_character(&self) -> Mat3A {
        let Vec2 { x: sin, y: cos } = self.facing;
        Mat3A::from_cols(Vec3A::new(cos, 0.0, -sin), Vec3A::Y, Vec3A::new(sin, 0.0, cos))
    }

    pub(crate) fn world_from_model(&self, asset: &CharacterAsset) -> Affine3A {
        let scale = self.scale * asset.scale;
        let translation = (self.position + Vec3::Y * asset.lift * scale).into();
        Affine3A { matrix3: self.world_from_character() * scale, translation }
    }
}

/// A character's identity: its unique id and its kind.
#[derive(Clone, Copy, Debug, PartialEq, Eq, NoUninit)]
#[repr(C)] // Runs compare it as one word.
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

    /// The character's kind.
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

/// What a character wears: one option for each wardrobe slot. Changing the outfit rebuilds nothing and
/// restarts no animation.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Outfit(pub(crate) OutfitChoices);

impl Outfit {
    /// Puts `part` on, replacing the current option of its wardrobe slot.
    pub fn wear(&mut self, PartId([slot, option]): PartId) {
        self.0[usize::from(slot)] = option;
    }

    /// Whether `part` is its slot's choice, even if another part hides the slot.
    pub fn wears(&self, PartId([slot, option]): PartId) -> bool {
        self.0[usize::from(slot)] == option
    }
}

/// Morph target (blend shape) weights that override the clips' weights. They may be negative, or above 1.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct MorphWeights {
    pub(crate) weights: Vec<(MorphId, f32)>,
    /// The largest absolute weight set so far, which widens the culling bounds.
    pub(crate) peak: f32,
}

impl MorphWeights {
    /// Overrides the weight of `morph`. The weight is clamped to plus or minus a million, and NaN counts as
    /// 0.
    pub fn set(&mut self, morph: MorphId, weight: f32) {
        let weight = if weight.is_nan() { 0.0 } else { weight.clamp(-1e6, 1e6) };
        self.release(morph);
        self.weights.push((morph, weight));
        self.peak = self.peak.max(weight.abs());
    }

    /// Removes the override, so that the clips drive `morph` again.
    pub fn release(&mut self, morph: MorphId) {
        self.weights.retain(|entry| entry.0 != morph);
    }

    /// The overriding weight of `morph`, if it has one.
    pub fn get(&self, morph: MorphId) -> Option<f32> {
        self.weights.iter().find(|entry| entry.0 == morph).map(|entry| entry.1)
    }
}

/// A character's animation layers. Present only if its kind defines layers.
#[derive(Clone, Copy, Debug, Default)]
pub struct Layers(pub(crate) [LayerState; LAYERS.max as usize]);

/// Whether a character's [`Layers`] need stepping. Reading this byte spares reading those.
#[derive(Clone, Copy, Debug)]
pub(super) struct LayersInUse(pub bool);

#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct LayerState {
    /// The fixed-point phase of the layer's clip, as in [`Playback`](super::Playback).
    pub phase: u32,
    pub weight: f32,
    pub target_weight: f32,
    /// How fast `weight` approaches `target_weight`, per second.
    pub rate: f32,
    /// The target weight in states that give this layer no weight.
    pub default_weight: f32,
}

impl Layers {
    /// The current blend weight of `layer`, from 0 to 1.
    pub fn weight(&self, layer: LayerId) -> f32 {
        self.0[layer.0].weight
    }

    /// Whether no layer shows or is about to.
    #[inline(always)]
    pub(crate) fn is_idle(&self) -> bool {
        self.0.iter().fold(0, |bits, layer| bits | layer.weight.to_bits() | layer.target_weight.to_bits())
            == 0
    }

    /// Fades `layer` to `weight` over `seconds`. `weight` also becomes the layer's default, used in every
    /// state that gives the layer no weight. A layer at weight 0 restarts its clip.
    pub fn fade(&mut self, layer: LayerId, weight: f32, seconds: f32) {
        let state = &mut self.0[layer.0];
        state.default_weight = clamp_or_min(weight, 0.0, 1.0);
        state.fade(state.default_weight, seconds);
    }
}

impl LayerState {
    pub fn fade(&mut self, weight: f32, seconds: f32) {
        if self.weight == 0.0 {
            self.phase = 0;
        }
        self.target_weight = weight;
        if seconds > 1e-6 {
            self.rate = (weight - self.weight).abs() / seconds;
        } else {
            self.weight = weight;
        }
    }
}

/// A look-at (aim) constraint: the point that the kind's `look_at` joints turn towards.
///
/// If the crowd has a `look_at`, it overwrites this component in every step, until the program replaces the
/// component with a new one.
#[derive(Clone, Copy, Debug, PartialEq)]
#[repr(C)] // A gaze stores the target and the weight together.
pub struct LookAt {
    /// In world space.
    pub target: Vec3,
    /// From 0 to 1.
    pub weight: f32,
    /// True if a program created this component, so the crowd's gaze must not overwrite it.
    pub(crate) is_user_controlled: bool,
    /// True while a state has it look at the character's target, which the crowd's gaze must not overwrite either.
    pub(crate) is_on_target: bool,
}

impl LookAt {
    pub(crate) const UNUSED: Self =
        Self { target: Vec3::ZERO, weight: 0.0, is_user_controlled: false, is_on_target: false };

    /// Looks at `target` with a weight of 1.
    pub fn new(target: Vec3) -> Self {
        Self { target, weight: 1.0, is_user_controlled: true, is_on_target: false }
    }
}

/// A character's two-bone IK targets, one for each limb.
#[derive(Clone, Copy, Debug, Default)]
pub struct Reach(pub(crate) [LimbGoal; LIMBS.max as usize]);

#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct LimbGoal {
    pub target: Vec3,
    pub weight: f32,
    /// True if `target` is in character space, and false if it is in world space.
    pub carried: bool,
}

impl Reach {
    /// Sets the IK target of `limb`, in world space. The end joint moves `weight` of the way to `target`, so
    /// a weight of 0 turns the limb's IK off.
    pub fn set(&mut self, limb: LimbId, target: Vec3, weight: f32) {
        self.0[limb.0] = LimbGoal { target, weight, carried: false };
    }
}

/// A character's state machine parameters, which transitions test.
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
