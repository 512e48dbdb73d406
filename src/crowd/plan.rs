//! A scene's crowd with every name resolved, ready to spawn from.

use glam::{Vec2, Vec3};

use super::behaviour::Behaviour;
use super::graph::ClipSet;
use super::layout::Layout;
use super::{Kind, MorphId};
use crate::assets::OutfitChoices;
use crate::lookup::find;
use crate::scene::{CrowdSpec, Form, Key, ReachSpec, Scene, SceneError, Span};

#[derive(Clone, Debug)]
pub struct Plan {
    pub kind: usize,
    pub count: u32,
    pub(super) spec: CrowdSpec,
    pub(super) layout: Layout,
    pub(super) behaviour: Behaviour,
    pub(super) play: ClipSet,
    /// `(state, probability weight)` pairs for the initial state. Empty if the crowd uses no state machine.
    pub(super) states: Vec<(u16, f32)>,
    pub(super) layers: Vec<(usize, Span)>,
    pub(super) morphs: Vec<(MorphId, Span)>,
    pub(super) build: Vec<MorphId>,
    /// The named outfits to choose from. Empty if each slot is chosen at random.
    pub(super) outfits: Vec<OutfitChoices>,
    /// A list like `outfits` for each of `spec.changes`.
    pub(super) changes: Vec<Vec<OutfitChoices>>,
    pub(super) reaches: Vec<(usize, ReachSpec)>,
}

impl Plan {
    /// Resolves crowd `index` of `scene` for `count` characters. The layout's spacing is divided by
    /// `crowding`.
    pub fn new(
        scene: &Scene,
        index: usize,
        kinds: &[Kind],
        count: u32,
        crowding: f32,
    ) -> Result<Self, SceneError> {
        let key = Key::new("crowds").join(index);
        let spec = &scene.description.crowds[index];
        let kind = &kinds[scene.character_of(index)];
        let mut plan = Self::with_defaults(scene.character_of(index), kind, spec.clone(), count, crowding);
        // An emitter's rate decides how many characters are alive, so scale the rate when the count is
        // overridden.
        if let Some((emit, scene_count)) =
            plan.spec.emit.as_mut().zip(spec.count.filter(|&scene_count| scene_count > 0))
        {
            emit.rate *= count as f32 / scene_count as f32;
        }
        plan.play = ClipSet::new(scene, &key.join("play"), kind.graph_names(), spec.play.as_ref())?;
        if let Some(states) = &spec.state {
            plan.states = kind.graph_names().states(scene, &key.join("state"), states)?;
        }

        let error_at = |table: &str, name: &str| {
            let key = key.join(table).join(name);
            move |cause| scene.error(&key, cause)
        };
        for (name, &weight) in &spec.layers {
            plan.layers.push((
                find("layer", name, kind.spec.layers.keys()).map_err(error_at("layers", name))?,
                weight,
            ));
        }
        for (name, &weight) in &spec.morphs {
            plan.morphs.push((kind.morph(name).map_err(error_at("morphs", name))?, weight));
        }
        for name in spec.build.iter() {
            plan.build.push(kind.morph(name).map_err(error_at("build", name))?);
        }
        for (name, &reach) in &spec.ik {
            plan.reaches
                .push((find("limb", name, kind.spec.ik.keys()).map_err(error_at("ik", name))?, reach));
        }
        let outfits = |key: Key, names: &[String]| -> Result<Vec<OutfitChoices>, SceneError> {
            let named = &kind.asset.wardrobe.named;
            let found = names.iter().map(|name| {
                let index = find("outfit", name, named.iter().map(|outfit| &outfit.0));
                Ok(named[index.map_err(|cause| scene.error(&key.join("outfit").join(name), cause))?].1)
            });
            found.collect()
        };
        plan.outfits = outfits(key.clone(), &spec.outfit)?;
        for (number, change) in spec.changes.iter().enumerate() {
            plan.changes.push(outfits(key.join("changes").join(number), &change.outfit)?);
        }
        if !spec.changes.is_empty() && !kind.asset.wardrobe.has_choice() {
            let cause = format!("`{}` has no `slots` with clothes to change", kind.asset.name);
            return Err(scene.error(&key.join("changes"), cause));
        }
        if spec.look_at.is_some() && kind.spec.look_at.is_none() {
            let cause = format!("`{}` has no `look_at` that names the joints to turn", kind.asset.name);
            return Err(scene.error(&key.join("look_at"), cause));
        }
        Ok(plan)
    }

    /// An empty crowd with default settings.
    pub(super) fn empty(index: usize, kind: &Kind) -> Self {
        let first_state = (!kind.states.is_empty()).then_some((0, 1.0));
        Self {
            states: first_state.into_iter().collect(),
            ..Self::with_defaults(index, kind, CrowdSpec::default(), 0, 1.0)
        }
    }

    fn with_defaults(index: usize, kind: &Kind, mut spec: CrowdSpec, count: u32, crowding: f32) -> Self {
        if let Some(Form::Scalar(degrees) | Form::Array(degrees)) = &mut spec.facing {
            *degrees = without_own_turn(*degrees, kind);
        }
        let [min, max] = kind.asset.bounds.rest;
        let footprint = ((max - min) * Vec3::new(1.0, 0.6, 1.0)).max_element() * kind.asset.scale;
        let spacing = spec.layout.spacing.unwrap_or(if footprint > 0.0 { 1.3 * footprint } else { 1.0 });
        let layout = Layout::new(&spec.layout, spacing / crowding, count);
        let leave_at_end = spec.emit.is_some_and(|emit| emit.lifetime.is_none());
        Self {
            kind: index,
            count,
            behaviour: Behaviour::new(spec.movement.as_ref(), &layout, leave_at_end),
            layout,
            spec,
            play: ClipSet::of_default(kind.graph_names()),
            states: Vec::new(),
            layers: Vec::new(),
            morphs: Vec::new(),
            build: Vec::new(),
            outfits: Vec::new(),
            changes: Vec::new(),
            reaches: Vec::new(),
        }
    }

    /// Whether the crowd's `move` and its clips' root motion would both move the characters.
    pub fn is_moved_twice(&self, kind: &Kind) -> bool {
        let has_root_motion = self.play.clips().any(|clip| kind.clips.of(clip).root_motion.is_some());
        has_root_motion && self.states.is_empty() && self.spec.movement.is_some()
    }

    /// The largest scale that a character of this crowd can have.
    pub fn largest_scale(&self) -> f32 {
        self.spec.size.map_or(1.0, |size| size.high)
    }

    /// The world-space bounding box of the crowd at spawn, in the rest pose.
    pub fn world_box(&self, kind: &Kind) -> [Vec3; 2] {
        let asset = &kind.asset;
        let Layout { center, half_size, .. } = &self.layout;
        let [min, max] = asset
            .bounds
            .rest
            .map(|corner| (corner + Vec3::Y * asset.lift) * asset.scale * self.largest_scale());
        let ground = |point: Vec2| Vec3::new(point.x, 0.0, point.y);
        [ground(center - half_size) + min, ground(center + half_size) + max]
    }
}

/// A scene may turn a model that faces another way to +Z by itself, as with `facing = 180`. Loading has made that
/// turn already, so it must not be made twice.
fn without_own_turn(facing: Span, kind: &Kind) -> Span {
    let turn = kind.asset.forward.degrees();
    let is_own_turn = kind.spec.forward.is_none() && (facing.low.midpoint(facing.high) + turn) % 360.0 == 0.0;
    if is_own_turn { Span { low: facing.low + turn, high: facing.high + turn } } else { facing }
}
