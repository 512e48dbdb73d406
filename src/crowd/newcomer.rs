//! The components of one new character, drawn from its crowd's plan.

use std::f32::consts::TAU;

use glam::{Vec2, Vec3};
use hecs::EntityBuilder;

use super::advance::{RootMotionDelta, settle_rate};
use super::gaze::Gaze;
use super::playback::{CYCLE, Fade};
use super::state_machine::{Body, StateMachine};
use super::*;
use crate::assets::{OutfitChoices, TintChoices, Wardrobe};
use crate::scene::{Form, Span, StartKind};

/// Metres a second, where a crowd's `move` gives no speed.
const WALKING_SPEED: Span = Span::exactly(1.3);

/// Each choice has its own random stream, so adding a key to a scene leaves the others as they were.
#[derive(Clone, Copy)]
pub enum Stream {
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
}

impl Random {
    pub(super) fn stream(self, stream: Stream) -> Self {
        self.fork(stream as u64)
    }

    pub(super) fn within(&mut self, span: Span) -> f32 {
        self.between(span.low, span.high)
    }
}

impl Member {
    pub(super) fn wandering(&self, scene: Random) -> Random {
        scene.stream(Stream::Wander).fork(u64::from(self.id) << 32)
    }
}

/// One of `named`, or without any, an option for each slot.
pub fn draw_outfit(wardrobe: &Wardrobe, named: &[OutfitChoices], mut random: Random) -> Outfit {
    Outfit(if named.is_empty() { wardrobe.draw(|| random.unit()) } else { named[random.below(named.len())] })
}

pub struct Newcomer<'a> {
    pub plan: &'a Plan,
    pub kind: &'a Kind,
    pub random: Random,
}

impl Newcomer<'_> {
    pub fn stream(&self, stream: Stream) -> Random {
        self.random.stream(stream)
    }

    /// At place `index` of its layout.
    pub fn place(&self, index: u32) -> Transform {
        let spec = &self.plan.spec;
        let ground = self.plan.layout.place(index, &mut self.stream(Stream::Place));
        let mut transform = Transform::at(Vec3::new(ground.x, 0.0, ground.y));
        transform.scale = spec.size.map_or(1.0, |size| self.stream(Stream::Size).within(size));
        match &spec.facing {
            None => transform,
            Some(Form::Scalar(degrees) | Form::Array(degrees)) => {
                transform.with_heading(self.stream(Stream::Facing).within(*degrees))
            }
            Some(Form::Table(point)) => {
                Transform { facing: (Vec2::from(point.toward.0) - ground).normalize_or(Vec2::Y), ..transform }
            }
        }
    }

    /// The seconds by which its clocks start late, or `None` for a random start.
    fn delay(&self, ground: Vec2) -> Option<f32> {
        let (layout, offset) = (&self.plan.layout, ground - self.plan.layout.center);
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
        let (mut layers, mut weights) = (Layers::default(), self.stream(Stream::Layers));
        for (index, (layer, spec)) in layers.0.iter_mut().zip(self.kind.spec.layers.values()).enumerate() {
            let own = self.plan.layers.iter().find(|entry| entry.0 == index);
            layer.usual = own.map_or(spec.weight, |entry| weights.within(entry.1));
            layer.fade(layer.usual, 0.0);
        }
        layers
    }

    /// Its movement and its animation, which depend on each other: a state sets the pace, and a gait follows it.
    pub fn add_motion(&self, builder: &mut EntityBuilder, mut transform: Transform, wandering: Random) {
        let (plan, kind, ground, mut random) =
            (self.plan, self.kind, transform.ground(), self.stream(Stream::Play));
        let mut mover = plan.spec.movement.as_ref().map(|spec| {
            let speed = self.stream(Stream::Move).within(spec.speed.unwrap_or(WALKING_SPEED));
            plan.behaviour.mover(ground, speed, &plan.layout, wandering)
        });
        let tempo = plan.spec.speed.map_or(1.0, |speed| self.stream(Stream::Speed).within(speed));
        let (clip, mut blend) = plan.play.draw(&mut random);
        let (mut playback, mut layers) = (Playback::new(clip).with(tempo, plan.spec.repeat), self.layers());

        let (delay, mut start) = (self.delay(ground), self.stream(Stream::Start));
        let mut blends = plan.play.blends();
        if !plan.states.is_empty() {
            let state = *random.pick(&plan.states);
            let (mut state_machine, mut fade) = (StateMachine::new(tempo, random), Fade::default());
            let mut body = Body {
                playback: &mut playback,
                blend: Some(&mut blend),
                fade: &mut fade,
                layers: Some(&mut layers),
                mover: mover.as_mut(),
            };
            state_machine.enter(kind, state, &mut body, 0.0);
            match delay {
                Some(delay) => state_machine.delay(delay, &mut playback),
                None => {
                    state_machine.seconds =
                        (start.unit() * kind.states[usize::from(state)].shortest_timer()).into()
                }
            }
            blends = kind.states.iter().any(|state| state.play.blends());
            builder.add(state_machine).add(fade);
        }

        // It is already under way, so the first frame shows the crowd as it will go on.
        if let Some(mover) = &mut mover {
            mover.velocity = plan.behaviour.first_velocity(*mover, ground, wandering);
            if plan.spec.facing.is_none() {
                transform.facing = mover.velocity.normalize_or(transform.facing);
            }
            builder.add(*mover);
        }
        let rate = settle_rate(kind, &mut playback, Some(&mut blend), mover.as_ref().zip(Some(&transform)));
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

        if let Some(radius) = plan.spec.radius {
            builder.add(PersonalSpace::new(radius));
        }
        builder.add(transform).add(playback);
        if blends {
            builder.add(blend);
        }
        if !kind.layers.is_empty() {
            builder.add(layers);
        }
        if !kind.spec.parameters.is_empty() {
            builder.add(kind.parameters);
        }
        if kind.clips.rules.iter().any(|clip| clip.root_motion.is_some()) {
            builder.add(RootMotionDelta::default());
        }
    }

    pub fn add_appearance(&self, builder: &mut EntityBuilder) {
        let plan = self.plan;
        let asset = &self.kind.asset;
        if asset.wardrobe.has_choice() {
            builder.add(draw_outfit(&asset.wardrobe, &plan.outfits, self.stream(Stream::Outfit)));
        }
        if !asset.tints.is_empty() {
            let mut random = self.stream(Stream::Tints);
            builder.add(TintChoices::new(asset.tints.iter().map(|tint| random.below(tint.colors.len()))));
        }
        let mut weights = MorphWeights::default();
        if !plan.build.is_empty() {
            let mut random = self.stream(Stream::Build);
            weights.set(plan.build[random.below(plan.build.len())], random.unit());
        }
        for &(morph, span) in &plan.morphs {
            weights.set(morph, self.stream(Stream::Morphs).fork(morph.0 as u64).within(span));
        }
        if weights != MorphWeights::default() {
            weights.weights.shrink_to_fit();
            builder.add(weights);
        }
    }

    pub fn add_attention(&self, builder: &mut EntityBuilder) {
        if self.plan.spec.look_at.is_some() {
            builder.add(Gaze::new(self.stream(Stream::Gaze))).add(LookAt {
                target: Vec3::ZERO,
                weight: 0.0,
                directed: false,
            });
        }
        if !self.plan.reaches.is_empty() {
            let (mut reach, mut random) = (Reach::default(), self.stream(Stream::Reach));
            for &(limb, spec) in &self.plan.reaches {
                let weight = spec.weight.map_or(1.0, |weight| random.within(weight));
                reach.0[limb] = LimbGoal { target: spec.target.0.into(), weight, carried: spec.carried };
            }
            builder.add(reach);
        }
    }
}
