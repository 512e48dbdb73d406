//! Builds the components of one new character from its crowd's plan.

use std::f32::consts::TAU;

use glam::{Vec2, Vec3};

use super::advance::{RootMotionDelta, settle_blend};
use super::alarm::Alarm;
use super::character::Character;
use super::company::{Companion, Rider};
use super::components::{LayersInUse, LimbGoal};
use super::conduct::Guide;
use super::errand::{Conduct, Errand, Seat, Stage};
use super::fade::Fade;
use super::footing::{Footing, Stance};
use super::gaze::{Gaze, GazeRandom};
use super::ground_speed::GroundSpeed;
use super::mover::Response;
use super::notice::Target;
use super::playback::CYCLE;
use super::state_machine::{Animator, StateMachine};
use super::venue::Start;
use super::{
    Kind, Layers, LookAt, Member, MorphWeights, Mover, Outfit, PersonalSpace, Plan, Playback, Reach, Repeat,
    Transform, Venue,
};
use crate::assets::{OutfitChoices, TintChoices, Wardrobe};
use crate::random::Random;
use crate::scene::{Form, Span, StartKind};

/// The speed in metres per second when a crowd's `move` gives none.
pub const WALKING_SPEED: Span = Span::exactly(1.3);

/// Each randomised property has its own stream, so adding a key to a scene leaves the other properties
/// unchanged. A variant's position seeds its stream, so reordering the variants would change every crowd.
#[derive(Clone, Copy)]
pub enum RandomStream {
    Place,
    Size,
    Facing,
    Play,
    Speed,
    Start,
    Move,
    Wander,
    Layers,
    Morphs,
    Build,
    Outfit,
    Tints,
    Gaze,
    Reach,
    Lifetime,
    Change,
    Habit,
}

impl Random {
    pub(super) fn stream(self, stream: RandomStream) -> Self {
        self.fork(stream as u64)
    }

    pub(super) fn within(&mut self, span: Span) -> f32 {
        self.between(span.low, span.high)
    }
}

impl Member {
    pub(super) fn wander_random(&self, scene_random: Random) -> Random {
        scene_random.stream(RandomStream::Wander).fork(u64::from(self.id) << 32)
    }
}

/// Picks one of the `named` outfits, or a random option for each slot if `named` is empty.
pub fn random_outfit(wardrobe: &Wardrobe, named: &[OutfitChoices], mut random: Random) -> Outfit {
    Outfit(if named.is_empty() { wardrobe.draw(|| random.unit()) } else { named[random.below(named.len())] })
}

pub struct CharacterFactory<'a> {
    pub plan: &'a Plan,
    pub kind: &'a Kind,
    pub venue: &'a Venue,
    /// The character's number in its crowd.
    pub serial: u64,
    pub random: Random,
    /// The simulation time.
    pub now: f64,
}

impl CharacterFactory<'_> {
    pub fn stream(&self, stream: RandomStream) -> Random {
        self.random.stream(stream)
    }

    /// Sets a character at place `index` of the crowd's layout, and returns its transform.
    pub fn place(&self, character: &mut Character, index: u32) -> Transform {
        let spec = &self.plan.spec;
        let level = self.venue.ground.as_deref();
        let mut transform = match self.plan.start(self.venue, index, &mut self.stream(RandomStream::Place)) {
            Start::Plane(point) => Transform::at(Vec3::new(point.x, 0.0, point.y)),
            Start::Ground(location) => {
                character.footing = level.map(|level| Footing::on(level, location));
                Transform::at(character.footing.map_or(Vec3::ZERO, |footing| footing.position()))
            }
            Start::Spot(index) => {
                let spot = self.venue.spots[index as usize];
                let footing =
                    level.zip(spot.approach).map_or(Footing::LOST, |(level, at)| Footing::on(level, at));
                character.footing = Some(footing.lifted(spot.position));
                character.seat = Some(Seat(Some(index)));
                Transform { facing: spot.facing, ..Transform::at(spot.position) }
            }
        };
        // All of a crowd have the same components.
        character.seat = character.seat.or(spec.layout.spots.as_ref().map(|_| Seat(None)));
        let ground = transform.ground();
        transform.scale = spec.size.map_or(1.0, |size| self.stream(RandomStream::Size).within(size));
        match &spec.facing {
            None => transform,
            Some(Form::Scalar(degrees) | Form::Array(degrees)) => {
                transform.with_heading(self.stream(RandomStream::Facing).within(*degrees))
            }
            Some(Form::Table(point)) => {
                Transform { facing: (Vec2::from(point.toward.0) - ground).normalize_or(Vec2::Y), ..transform }
            }
        }
    }

    /// The start delay in seconds for a character at `ground`, or `None` to start at a random phase.
    fn delay(&self, ground: Vec2) -> Option<f32> {
        let layout = &self.plan.layout;
        let offset = ground - self.plan.layout.center;
        match self.plan.spec.start.as_ref()? {
            Form::Scalar(StartKind::Random) => None,
            Form::Scalar(StartKind::InStep) => Some(0.0),
            Form::Array(never) => match *never {},
            Form::Table(wave) => {
                let along = wave.along.map(|along| Vec2::from(along.0));
                let along = along.map(|velocity| {
                    (offset.dot(velocity) + layout.half_size.dot(velocity.abs())) / velocity.length_squared()
                });
                let around = wave.around.map(|seconds| {
                    (offset.x.atan2(offset.y) / TAU * seconds.signum()).rem_euclid(1.0) * seconds.abs()
                });
                let outward = wave.outward.map(|speed| {
                    (offset.length() - if speed < 0.0 { layout.half_size.length() } else { 0.0 }) / speed
                });
                along.or(around).or(outward)
            }
        }
    }

    fn layers(&self) -> Layers {
        let mut layers = Layers::default();
        let mut weights = self.stream(RandomStream::Layers);
        for (index, (layer, spec)) in layers.0.iter_mut().zip(self.kind.spec.layers.values()).enumerate() {
            let crowd_weight = self.plan.layers.iter().find(|entry| entry.0 == index);
            layer.default_weight = crowd_weight.map_or(spec.weight, |entry| weights.within(entry.1));
            layer.fade(layer.default_weight, 0.0);
        }
        layers
    }

    /// Adds the movement and animation components. They are built together because a state scales the mover's
    /// speed, and a gait follows that speed.
    pub fn add_motion(&self, character: &mut Character, mut transform: Transform, wander_random: Random) {
        let plan = self.plan;
        let kind = self.kind;
        let ground = transform.ground();
        let mut random = self.stream(RandomStream::Play);
        let is_guided = plan.is_guided(kind);
        let footing =
            self.venue.ground.as_deref().zip(character.footing.and_then(|footing| footing.standing()));
        let walker = (is_guided || plan.spec.movement.is_some()).then(|| {
            let speed = plan.spec.movement.as_ref().and_then(|spec| spec.speed).unwrap_or(WALKING_SPEED);
            plan.behaviour.mover(
                ground,
                footing,
                self.stream(RandomStream::Move).within(speed),
                &plan.layout,
                wander_random,
            )
        });
        let (mut mover, origin) = walker.map_or((None, None), |(mover, origin)| (Some(mover), origin));
        let base_speed = plan.spec.speed.map_or(1.0, |speed| self.stream(RandomStream::Speed).within(speed));
        let (clip, mut blend) = plan.play.choose(&mut random);
        let mut playback = Playback::new(clip).with(base_speed, plan.spec.repeat);
        let mut layers = self.layers();

        let delay = self.delay(ground);
        let mut start = self.stream(RandomStream::Start);
        let mut has_blend = plan.play.has_blend();
        if !plan.states.is_empty() {
            let is_seated = character.seat.is_some_and(|seat| seat.0.is_some());
            let state = plan.seated_state.filter(|_| is_seated).unwrap_or(*random.pick(&plan.states));
            let mut state_machine = StateMachine::new(base_speed, random);
            let mut fade = Fade::default();
            let mut animator = Animator {
                playback: &mut playback,
                blend: Some(&mut blend),
                fade: &mut fade,
                layers: Some(&mut layers),
                mover: mover.as_mut(),
            };
            state_machine.enter(kind, state, &mut animator, 0.0, self.now);
            match delay {
                Some(delay) => state_machine.delay(delay, &mut playback),
                None => {
                    state_machine.entered_at -=
                        f64::from(start.unit() * kind.states[usize::from(state)].shortest_timer())
                }
            }
            has_blend = kind.states.iter().any(|state| state.play.has_blend());
            character.state_machine = Some(state_machine);
            character.alarm = Some(Alarm::RINGING);
            character.fade = Some(fade);
            character.target = (!kind.senses.is_empty()).then(Target::default);
        }

        // Spawn at full velocity, so that the first frame shows the crowd in its steady state.
        if let Some(mover) = &mut mover {
            mover.velocity = plan.behaviour.initial_velocity(*mover, origin, ground, wander_random);
            let mut heading = mover.velocity;
            if plan.behaviour.has_waypoints() && mover.pace == 0.0 {
                heading = mover.goal - ground;
            }
            if is_guided {
                heading = self.add_conduct(character, mover, transform, wander_random).unwrap_or(heading);
            }
            if plan.spec.facing.is_none() && character.seat.is_none_or(|seat| seat.0.is_none()) {
                transform.facing = heading.normalize_or(transform.facing);
            }
        }
        let ground_speed = mover.map(|mover| GroundSpeed::of(&mover, &transform));
        settle_blend(kind, &mut playback, &mut blend, ground_speed.map_or(0.0, |speed| speed.0));
        character.ground_speed = ground_speed.filter(|_| has_blend);
        let rate = playback.rate(kind.clips.of(playback.clip).cycles_per_second, Some(&blend));
        let mut phase_at = |cycles_per_second: f32| match delay {
            Some(delay) => (-f64::from(delay * cycles_per_second) * CYCLE as f64) as i64 as u32,
            None => start.bits() as u32,
        };
        match playback.repeat {
            Repeat::Loop => playback.phase = phase_at(rate),
            Repeat::PingPong => playback.phase = phase_at(rate / 2.0),
            Repeat::Once => {}
        }
        for (layer, &(clip, speed)) in layers.0.iter_mut().zip(&kind.layers) {
            layer.phase = phase_at(speed * kind.clips.of(clip).cycles_per_second);
        }

        character.transform = Some(transform);
        character.playback = Some(playback);
        character.mover = mover;
        character.origin = origin;
        character.space = plan.spec.radius.filter(|_| character.rider.is_none()).map(PersonalSpace::new);
        character.response = mover.and(character.space).map(|_| Response::default());
        character.blend = has_blend.then_some(blend);
        character.layers = (!kind.layers.is_empty()).then_some(layers);
        character.layers_in_use = character.layers.map(|layers| LayersInUse(!layers.is_idle()));
        character.parameters = (!kind.spec.parameters.is_empty()).then_some(kind.parameters);
        let has_root_motion = kind.clips.timings.iter().any(|clip| clip.root_motion.is_some());
        character.root_motion = has_root_motion.then(RootMotionDelta::default);
        // One that a program spawns stays where it is put, unless it moves.
        if self.venue.ground.is_some() && (mover.is_some() || has_root_motion) {
            character.footing.get_or_insert(Footing::LOST);
        }
    }

    /// Starts a character on its crowd's errand. Returns the way that it faces, if the errand decides that.
    fn add_conduct(
        &self,
        character: &mut Character,
        mover: &mut Mover,
        mut transform: Transform,
        random: Random,
    ) -> Option<Vec2> {
        let plan = self.plan;
        let number = plan.spec.group.map_or(0, |group| (self.serial % u64::from(group.size)) as u32);
        let errand = if number > 0 { Errand::Follow } else { plan.errand.clone() };
        let offset = plan.spec.movement.as_ref().and_then(|spec| spec.offset).map(|offset| offset.0.into());
        character.companion = match (plan.spec.group, &errand) {
            (Some(group), _) => Some(Companion::in_group(group, plan.group_spacing(self.kind), number)),
            (_, Errand::Follow) => Some(Companion::at(offset.unwrap_or(Vec3::new(-1.0, 0.0, -0.3)))),
            (_, Errand::Ride(_)) => Some(Companion::at(offset.unwrap_or_default())),
            _ => None,
        };
        if matches!(errand, Errand::Ride(_)) {
            character.rider = Some(Rider::default());
            character.footing.iter_mut().for_each(|footing| footing.stance = Stance::Lifted);
            character.seat = None;
        }
        let stage = match (character.seat.get_or_insert_default(), character.footing) {
            // Its states say when it gets up.
            (Seat(Some(_)), _) if !plan.states.is_empty() => Stage::Seated,
            (seat @ Seat(Some(_)), Some(footing)) => {
                *seat = Seat(None);
                Stage::Rising { to: footing.position() }
            }
            _ => Stage::Travelling,
        };
        let mut conduct = Conduct::new(random.stream(RandomStream::Habit).unit());
        let cue = conduct.begin(errand, stage, mover);
        let mut heading = None;
        if let (Errand::Go(..), Stage::Travelling) = (&conduct.errand, stage) {
            let mut guide = Guide {
                ground: self.venue.ground.as_deref(),
                plan,
                conduct: &mut conduct,
                mover,
                transform: &mut transform,
                footing: character.footing.as_mut(),
                spot: None,
                target: None,
                companion: None,
                radius: plan.body_radius,
                random,
                seconds: 0.0,
            };
            heading = guide.set_off();
        }
        (character.conduct, character.cue) = (Some(conduct), Some(cue));
        heading
    }

    pub fn add_appearance(&self, character: &mut Character) {
        let plan = self.plan;
        let asset = &self.kind.asset;
        if asset.wardrobe.has_choice() {
            character.outfit =
                Some(random_outfit(&asset.wardrobe, &plan.outfits, self.stream(RandomStream::Outfit)));
        }
        if !asset.tints.is_empty() {
            let mut random = self.stream(RandomStream::Tints);
            character.tints =
                Some(TintChoices::new(asset.tints.iter().map(|tint| random.below(tint.colors.len()))));
        }
        let mut weights = MorphWeights::default();
        if !plan.build.is_empty() {
            let mut random = self.stream(RandomStream::Build);
            weights.set(plan.build[random.below(plan.build.len())], random.unit());
        }
        for &(morph, span) in &plan.morphs {
            weights.set(morph, self.stream(RandomStream::Morphs).fork(morph.0 as u64).within(span));
        }
        if weights != MorphWeights::default() {
            weights.weights.shrink_to_fit();
            character.morphs = Some(weights);
        }
    }

    pub fn add_constraints(&self, character: &mut Character) {
        if let Some(spec) = &self.plan.spec.look_at {
            let random = character.gaze_random.insert(GazeRandom(self.stream(RandomStream::Gaze)));
            character.gaze = Some(Gaze::new(spec, random));
            character.look = Some(LookAt::UNUSED);
        }
        if self.kind.states.iter().any(|state| state.effects.looks) {
            character.look = Some(LookAt::UNUSED);
        }
        if !self.plan.reaches.is_empty() {
            let mut reach = Reach::default();
            let mut random = self.stream(RandomStream::Reach);
            for &(limb, spec) in &self.plan.reaches {
                let weight = spec.weight.map_or(1.0, |weight| random.within(weight));
                reach.0[limb] = LimbGoal { target: spec.target.0.into(), weight, carried: spec.carried };
            }
            character.reach = Some(reach);
        }
    }
}
