//! Characters coming and going: at the start, from emitters, and from the library.

use std::f32::consts::TAU;

use glam::{Vec2, Vec3};
use hecs::{Entity, EntityBuilder};

use super::advance::Travel;
use super::cull::Detail;
use super::graph::{Body, Brain};
use super::playback::{CYCLE, Fade};
use super::think::Gaze;
use super::*;
use crate::bake::{Choices, Wardrobe};
use crate::scene::{Form, Span, StartKind};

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

pub struct Spawner {
    builder: EntityBuilder,
    next_id: u32,
    /// For each plan.
    tallies: Vec<Tally>,
    leaving: Vec<Entity>,
}

#[derive(Clone, Copy, Default)]
struct Tally {
    spawned: u64,
    alive: u32,
    /// Characters that the emitter owes.
    due: f32,
}

/// When an emitted character leaves: at this time, or without one when its journey ends.
struct Expiry(Option<f64>);

impl Spawner {
    pub fn new(plans: usize) -> Self {
        Self {
            builder: EntityBuilder::new(),
            next_id: 0,
            tallies: vec![Tally::default(); plans],
            leaving: Vec::new(),
        }
    }
}

impl Crowds {
    pub(super) fn populate(&mut self) {
        puffin::profile_function!();
        // Emitters fill up and empty again first, so that the world never grows while they run.
        let (emitted, placed): (Vec<usize>, Vec<usize>) =
            (0..self.plans.len()).partition(|&crowd| self.plans[crowd].spec.emit.is_some());
        for crowd in emitted {
            (0..self.plans[crowd].count).for_each(|_| _ = self.spawn(crowd, None));
        }
        self.world.clear();
        self.spawner = Spawner::new(self.plans.len());
        for crowd in placed {
            (0..self.plans[crowd].count).for_each(|_| _ = self.spawn(crowd, None));
        }
    }

    /// Despawns those whose time is up, then lets each emitter catch up.
    pub(super) fn emit(&mut self, seconds: f32) {
        let Spawner { tallies, leaving, .. } = &mut self.spawner;
        tallies.iter_mut().for_each(|tally| tally.alive = 0);
        for (entity, member, expiry, mover) in
            self.world.query_mut::<(Entity, &Member, &Expiry, Option<&Mover>)>()
        {
            let crowd = usize::from(member.crowd);
            let has_finished = || mover.is_some_and(|mover| self.plans[crowd].behaviour.has_finished(mover));
            if expiry.0.map_or_else(has_finished, |time| self.seconds >= time) {
                leaving.push(entity);
            } else {
                tallies[crowd].alive += 1;
            }
        }
        leaving.drain(..).for_each(|entity| _ = self.world.despawn(entity));

        for crowd in 0..self.plans.len() {
            let (plan, tally) = (&self.plans[crowd], &mut self.spawner.tallies[crowd]);
            let Some(emit) = plan.spec.emit else { continue };
            tally.due += emit.rate * seconds;
            let count = (tally.due as u32).min(plan.count.saturating_sub(tally.alive));
            tally.due = tally.due.fract();
            (0..count).for_each(|_| _ = self.spawn(crowd, None));
        }
    }

    /// The next character of `crowd`, at `place` or where its layout says.
    pub fn spawn(&mut self, crowd: usize, place: Option<Transform>) -> Entity {
        let (plan, spawner) = (&self.plans[crowd], &mut self.spawner);
        let serial = spawner.tallies[crowd].spawned;
        let member = Member { id: spawner.next_id, kind: plan.kind as u16, crowd: crowd as u16 };
        spawner.tallies[crowd].spawned += 1;
        spawner.next_id = spawner.next_id.wrapping_add(1);

        let newcomer = Newcomer {
            plan,
            kind: &self.kinds[plan.kind],
            random: self.random.fork(crowd as u64).fork(serial),
        };
        let builder = &mut spawner.builder;
        let mut transform = place.unwrap_or_else(|| newcomer.place(serial));
        let mut mover = plan.spec.movement.as_ref().map(|spec| {
            let speed = newcomer.stream(Stream::Move).within(spec.speed.unwrap_or(Span::exactly(1.3)));
            plan.behaviour.mover(transform.ground(), speed, &plan.layout, member.wandering(self.random))
        });
        newcomer.add_animation(builder, transform.ground(), mover.as_mut());
        newcomer.add_appearance(builder);
        newcomer.add_attention(builder);
        if let Some(mut mover) = mover {
            // It is already under way, so the first frame shows the crowd as it will go on.
            let seconds = 1.0 / 60.0;
            mover.velocity =
                plan.behaviour.prefer(&mut mover.clone(), transform.ground(), 1e-3, seconds, || {
                    member.wandering(self.random)
                });
            if place.is_none() && plan.spec.facing.is_none() {
                transform.facing = mover.velocity.normalize_or(transform.facing);
            }
            builder.add(mover);
        }
        if let Some(radius) = plan.spec.radius {
            builder.add(PersonalSpace::new(radius));
        }
        if let Some(emit) = plan.spec.emit {
            builder.add(Expiry(
                emit.lifetime
                    .map(|span| self.seconds + f64::from(newcomer.stream(Stream::Lifetime).within(span))),
            ));
        }
        self.world.spawn(builder.add(member).add(transform).add(Detail::default()).build())
    }

    /// Cross-fades `entity` to `playback`, and takes it out of its state machine.
    pub fn play(
        &mut self,
        entity: Entity,
        playback: Playback,
        fade_seconds: f32,
    ) -> Result<(), hecs::QueryOneError> {
        let (member, has_fade) = self.world.query_one_mut::<(&Member, hecs::Satisfies<&Fade>)>(entity)?;
        let kind = &self.kinds[usize::from(member.kind)];
        if !has_fade {
            _ = self.world.insert_one(entity, Fade::default());
        }
        _ = self.world.remove_one::<Brain>(entity);
        let (ours, blend, fade) =
            self.world.query_one_mut::<(&mut Playback, Option<&mut Blend>, &mut Fade)>(entity)?;
        Body { playback: ours, blend, fade, layers: None, mover: None }.play(
            kind,
            playback,
            Blend::default(),
            fade_seconds,
        );
        Ok(())
    }
}

impl Member {
    pub(super) fn wandering(&self, scene: Random) -> Random {
        scene.stream(Stream::Wander).fork(u64::from(self.id) << 32)
    }
}

/// One of `named`, or without any, an option for each slot.
pub fn draw_outfit(wardrobe: &Wardrobe, named: &[Choices], mut random: Random) -> Outfit {
    Outfit(if named.is_empty() { wardrobe.draw(|| random.unit()) } else { named[random.below(named.len())] })
}

struct Newcomer<'a> {
    plan: &'a Plan,
    kind: &'a Kind,
    random: Random,
}

impl Newcomer<'_> {
    fn stream(&self, stream: Stream) -> Random {
        self.random.stream(stream)
    }

    fn place(&self, serial: u64) -> Transform {
        let (spec, count) = (&self.plan.spec, u64::from(self.plan.count.max(1)));
        // A prime stride, larger than any count, makes an emitter use its places out of order.
        let index = if spec.emit.is_some() { serial % count * 2_654_435_761 } else { serial } % count;
        let ground = self.plan.layout.place(index as u32, &mut self.stream(Stream::Place));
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

    fn add_animation(&self, builder: &mut EntityBuilder, ground: Vec2, mover: Option<&mut Mover>) {
        let (plan, kind, mut random) = (self.plan, self.kind, self.stream(Stream::Play));
        let tempo = plan.spec.speed.map_or(1.0, |speed| self.stream(Stream::Speed).within(speed));
        let (clip, mut blend) = plan.play.draw(&mut random);
        let mut playback = Playback::new(clip).with(tempo, plan.spec.repeat.into());
        let (mut layers, mut weights) = (Layers::default(), self.stream(Stream::Layers));
        for (index, (layer, spec)) in layers.0.iter_mut().zip(kind.spec.layers.values()).enumerate() {
            layer.usual = plan
                .layers
                .iter()
                .find(|entry| entry.0 == index)
                .map_or(spec.weight, |entry| weights.within(entry.1));
            layer.wanted = layer.usual;
        }

        let (delay, mut start) = (self.delay(ground), self.stream(Stream::Start));
        let mut blends = plan.play.blends();
        if !plan.states.is_empty() {
            let state = *random.pick(&plan.states);
            let (mut brain, mut fade) = (Brain::new(tempo, random), Fade::default());
            let mut body = Body {
                playback: &mut playback,
                blend: Some(&mut blend),
                fade: &mut fade,
                layers: Some(&mut layers),
                mover,
            };
            brain.enter(kind, state, &mut body, 0.0);
            brain.seconds = delay.map_or_else(
                || start.unit() * kind.states[usize::from(state)].shortest_timer(),
                |delay| -delay,
            );
            blends = kind.states.iter().any(|state| state.play.blends());
            builder.add(brain).add(fade);
        }

        let mut phase_of = |clip: ClipId, speed: f32| match delay {
            Some(delay) => {
                (-f64::from(delay * speed * kind.rules(clip).lengths_a_second) * CYCLE as f64) as i64 as u32
            }
            None => start.bits() as u32,
        };
        match playback.repeat {
            Repeat::Loop => playback.phase = phase_of(playback.clip, playback.speed),
            Repeat::PingPong => playback.phase = phase_of(playback.clip, playback.speed / 2.0),
            Repeat::Once => {}
        }
        for (layer, &(clip, speed)) in layers.0.iter_mut().zip(&kind.layers) {
            (layer.weight, layer.phase) = (layer.wanted, phase_of(clip, speed));
        }
        builder.add(playback);
        if blends {
            builder.add(blend);
        }
        if !kind.layers.is_empty() {
            builder.add(layers);
        }
        if !kind.spec.parameters.is_empty() {
            builder.add(kind.parameters);
        }
        if kind.clips.iter().any(|clip| clip.travel.is_some()) {
            builder.add(Travel::default());
        }
    }

    fn add_appearance(&self, builder: &mut EntityBuilder) {
        let (plan, character) = (self.plan, &self.kind.character);
        if character.wardrobe.has_choice() {
            builder.add(draw_outfit(&character.wardrobe, &plan.outfits, self.stream(Stream::Outfit)));
        }
        if !character.tints.is_empty() {
            let mut random = self.stream(Stream::Tints);
            let colors = character
                .tints
                .iter()
                .enumerate()
                .map(|(index, tint)| (random.below(tint.colors.len()) as u32) << (4 * index));
            builder.add(Tints(colors.sum()));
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

    fn add_attention(&self, builder: &mut EntityBuilder) {
        if self.plan.spec.look_at.is_some() {
            builder.add(Gaze::new(self.stream(Stream::Gaze))).add(LookAt { target: Vec3::ZERO, weight: 0.0 });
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
