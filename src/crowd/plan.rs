//! A scene's crowd with every name resolved, ready to spawn from.

use std::sync::Arc;

use glam::{Vec2, Vec3, Vec3Swizzles};

use super::behaviour::Behaviour;
use super::company::abreast;
use super::errand::Errand;
use super::graph::{ClipSet, StateMove};
use super::layout::Layout;
use super::saddle::Saddle;
use super::venue::{Destination, Placement, Start};
use super::{Kind, MorphId, Venue};
use crate::assets::OutfitChoices;
use crate::assets::world::box_around;
use crate::lookup::find;
use crate::random::Random;
use crate::scene::{CrowdSpec, Form, Key, MoveKind, MoveSpec, ReachSpec, Scene, SceneError, Span, Then};

#[derive(Clone, Debug)]
pub struct Plan {
    pub kind: usize,
    pub count: u32,
    pub(super) spec: CrowdSpec,
    pub(super) layout: Layout,
    pub(super) placement: Placement,
    /// Divides the layout's spacing.
    crowding: f32,
    /// Its personal space, or else half of what its characters cover.
    pub(super) body_radius: f32,
    /// The centre and the half size of the ground that its place or its spots cover.
    area: Option<[Vec2; 2]>,
    pub(super) behaviour: Behaviour,
    pub(super) errand: Errand,
    /// The crowds that its characters follow or ride.
    pub(super) leading_crowds: Vec<usize>,
    pub(super) play: ClipSet,
    /// `(state, probability weight)` pairs for the initial state. Empty if the crowd uses no state machine.
    pub(super) states: Vec<(u16, f32)>,
    /// For those who start in a spot.
    pub(super) seated_state: Option<u16>,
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
        venue: &Venue,
        count: u32,
        crowding: f32,
    ) -> Result<Self, SceneError> {
        let key = Key::new("crowds").join(index);
        let spec = &scene.description.crowds[index];
        let kind = &kinds[scene.character_of(index)];
        let mut plan = Self::with_defaults(scene.character_of(index), kind, spec.clone(), count, crowding);
        plan.find_area(scene, &key.join("layout"), venue)?;
        plan.lay_out(kind, count);
        if let Some(movement) = &spec.movement {
            plan.find_errand(scene, index, kinds, venue, movement)?;
        }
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
        if let Some(name) = &spec.layout.state {
            let state = find("state", name, kind.spec.states.keys());
            plan.seated_state =
                Some(state.map_err(|cause| scene.error(&key.join("layout").join("state"), cause))? as u16);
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
        let layout = Layout::new(&spec.layout, 1.0, 0);
        Self {
            kind: index,
            count,
            behaviour: Behaviour::new(None, &layout, false),
            layout,
            placement: Placement::default(),
            crowding,
            body_radius: spec.radius.unwrap_or(footprint(kind) / 4.0),
            area: None,
            errand: Errand::Own,
            leading_crowds: Vec::new(),
            spec,
            play: ClipSet::of_default(kind.graph_names()),
            states: Vec::new(),
            seated_state: None,
            layers: Vec::new(),
            morphs: Vec::new(),
            build: Vec::new(),
            outfits: Vec::new(),
            changes: Vec::new(),
            reaches: Vec::new(),
        }
    }

    fn find_area(&mut self, scene: &Scene, key: &Key, venue: &Venue) -> Result<(), SceneError> {
        let layout = &self.spec.layout;
        let bounds = if let Some(name) = &layout.place {
            let place = find("place", name, venue.places.keys())
                .map_err(|cause| scene.error(&key.join("place"), cause))?;
            Some(venue.places[place].bounds())
        } else if let Some(name) = &layout.spots {
            let set = find("set of spots", name, venue.spot_sets.keys())
                .map_err(|cause| scene.error(&key.join("spots"), cause))?;
            box_around(venue.spots[venue.spot_sets[set].clone()].iter().map(|spot| spot.position))
        } else {
            None
        };
        self.area = bounds.map(|[min, max]| [min.midpoint(max).xz(), (max - min).xz() / 2.0]);
        Ok(())
    }

    /// Sizes the layout for `count` characters. A group takes one place of it.
    pub(super) fn lay_out(&mut self, kind: &Kind, count: u32) {
        let spec = &self.spec;
        let for_groups = spec.group.map(|group| {
            let (columns, ranks) = (abreast(group), group.size.div_ceil(abreast(group)));
            (columns.max(ranks) as f32 + 1.0) * self.group_spacing(kind)
        });
        let for_singles = if footprint(kind) > 0.0 { 1.3 * footprint(kind) } else { 1.0 };
        let spacing = spec.layout.spacing.or(for_groups).unwrap_or(for_singles);
        let places = count.div_ceil(spec.group.map_or(1, |group| group.size));
        self.layout = Layout::new(&spec.layout, spacing / self.crowding, places);
        if let Some([center, half_size]) = self.area {
            let is_in_place = spec.layout.place.is_some() && spec.layout.shape.is_none();
            self.layout.center = center;
            self.layout.half_size =
                if is_in_place { half_size } else { half_size.max(self.layout.half_size) };
        }
        let leave_at_end = spec.emit.is_some_and(|emit| emit.lifetime.is_none());
        self.behaviour = Behaviour::new(spec.movement.as_ref(), &self.layout, leave_at_end);
    }

    /// Where the character with this `index` starts. A group takes one place of a shape.
    pub(super) fn start(&self, venue: &Venue, index: u32, random: &mut Random) -> Start {
        let listed = self.placement.listed_count().min(index);
        let group_size = self.spec.group.map_or(1, |group| group.size);
        self.placement.start(venue, &self.layout, listed + (index - listed) / group_size, random)
    }

    pub(super) fn group_spacing(&self, kind: &Kind) -> f32 {
        let default = (2.0 * self.body_radius + 0.25).max(0.7 * footprint(kind));
        self.spec.group.and_then(|group| group.spacing).unwrap_or(default)
    }

    fn find_errand(
        &mut self,
        scene: &Scene,
        index: usize,
        kinds: &[Kind],
        venue: &Venue,
        spec: &MoveSpec,
    ) -> Result<(), SceneError> {
        let key = Key::new("crowds").join(index).join("move");
        if let Some(tag) = &spec.tag {
            let is_tagged = scene.crowds_tagged(&key.join("tag"), std::slice::from_ref(tag))?;
            self.leading_crowds = (0..index).filter(|&crowd| is_tagged[crowd]).collect();
            let can_lead = |&crowd: &usize| {
                let crowd = &scene.description.crowds[crowd];
                crowd.emit.is_none() && crowd.movement.as_ref().is_none_or(|it| it.kind != MoveKind::Ride)
            };
            if self.leading_crowds.is_empty() || !self.leading_crowds.iter().all(can_lead) {
                let cause = format!(
                    "`{tag}` must be the tag of earlier crowds, which neither ride nor have an `emit`"
                );
                return Err(scene.error(&key.join("tag"), cause));
            }
        }
        self.errand = match spec.kind {
            MoveKind::Goto => {
                let destination =
                    venue.destination(&spec.to).map_err(|cause| scene.error(&key.join("to"), cause))?;
                Errand::Go(destination, spec.then.unwrap_or_default())
            }
            MoveKind::Follow => Errand::Follow,
            MoveKind::Ride => {
                let mut saddle = Saddle::default();
                for (joint, mount) in spec.joint.iter().flat_map(|it| {
                    self.leading_crowds.iter().map(move |&crowd| (it, scene.character_of(crowd)))
                }) {
                    let asset = &kinds[mount].asset;
                    saddle.add(
                        mount,
                        asset,
                        asset
                            .node_names
                            .require(joint)
                            .map_err(|cause| scene.error(&key.join("joint"), cause))?,
                    );
                }
                Errand::Ride(Arc::new(saddle))
            }
            _ => Errand::Own,
        };
        Ok(())
    }

    /// Where its crowd or its first states send it, and whether it leaves there.
    pub(super) fn first_destinations(&self, kind: &Kind) -> Vec<(Arc<Destination>, bool)> {
        let of_states = self.states.iter().filter_map(|&(state, _)| {
            match &kind.states[usize::from(state)].effects.movement {
                StateMove::Own(errand) => Some(errand),
                _ => None,
            }
        });
        let destinations = of_states.chain([&self.errand]).filter_map(|errand| match errand {
            Errand::Go(destination, then) => Some((Arc::clone(destination), *then == Then::Leave)),
            _ => None,
        });
        destinations.collect()
    }

    pub fn rides(&self) -> bool {
        matches!(self.errand, Errand::Ride(_))
    }

    /// Whether its characters need a [`Conduct`](super::errand::Conduct).
    pub(super) fn is_guided(&self, kind: &Kind) -> bool {
        let mut states = kind.states.iter().filter(|_| !self.states.is_empty());
        let starts_seated = self.spec.layout.spots.is_some() && self.spec.movement.is_some();
        !matches!(self.errand, Errand::Own)
            || self.spec.group.is_some()
            || starts_seated
            || states
                .any(|state| state.effects.steers() || state.pace == 0.0 && self.behaviour.has_waypoints())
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
        let [low, high] =
            self.placement.bounds.unwrap_or([ground(center - half_size), ground(center + half_size)]);
        [low + min, high + max]
    }
}

/// The side of the ground that a character needs, in metres.
fn footprint(kind: &Kind) -> f32 {
    let [min, max] = kind.asset.bounds.rest;
    ((max - min) * Vec3::new(1.0, 0.6, 1.0)).max_element() * kind.asset.scale
}

/// A scene may turn a model that faces another way to +Z by itself, as with `facing = 180`. Loading has made that
/// turn already, so it must not be made twice.
fn without_own_turn(facing: Span, kind: &Kind) -> Span {
    let turn = kind.asset.forward.degrees();
    let is_own_turn = kind.spec.forward.is_none() && (facing.low.midpoint(facing.high) + turn) % 360.0 == 0.0;
    if is_own_turn { Span { low: facing.low + turn, high: facing.high + turn } } else { facing }
}
