//! Spawning and despawning: at the start of a scene, from emitters, and through the library.

use hecs::{Entity, EntityBuilder};

use super::character::{Character, Emitted};
use super::character_factory::{CharacterFactory, RandomStream};
use super::parallel::filter_map;
use super::{Kind, Member, Mover, Plan, Simulation, Transform, Venue};
use crate::random::Random;

pub struct Spawner {
    builder: EntityBuilder,
    next_id: u32,
    /// One for each plan.
    spawn_states: Vec<SpawnState>,
}

#[derive(Clone, Default)]
struct SpawnState {
    spawned: u64,
    /// Emitters only: whether a live character holds each place, and the place that was assigned last.
    is_place_taken: Vec<bool>,
    last_place: Option<u32>,
    alive: u32,
    /// The fractional number of spawns that the emitter has accumulated.
    pending_spawns: f32,
}

impl SpawnState {
    fn vacate(&mut self) {
        self.alive = 0;
        self.is_place_taken.fill(false);
    }

    /// Returns the next place in the layout. An emitter visits places in scattered order, and skips those in
    /// use.
    fn next_place(&mut self, plan: &Plan) -> u32 {
        /// A prime larger than any count, so that stepping by it visits every place.
        const PRIME_STRIDE: u64 = 2_654_435_761;
        let count = plan.count.max(1);
        if plan.spec.emit.is_none() {
            return (self.spawned % u64::from(count)) as u32;
        }
        self.is_place_taken.resize(count as usize, false);
        let after = |&place: &u32| Some(((u64::from(place) + PRIME_STRIDE) % u64::from(count)) as u32);
        let first = self.last_place.as_ref().map_or(Some(0), after);
        let mut places = std::iter::successors(first, after).take(count as usize);
        let place = places.find(|&place| !self.is_place_taken[place as usize]).unwrap_or(0);
        self.is_place_taken[place as usize] = true;
        self.alive += 1;
        self.last_place = Some(place);
        place
    }
}

impl Spawner {
    pub fn new(plans: usize) -> Self {
        Self { builder: EntityBuilder::new(), next_id: 0, spawn_states: vec![SpawnState::default(); plans] }
    }

    /// The next character of `crowd`, at `transform` or else at the next place in the crowd's layout.
    fn next(&mut self, source: &Source, crowd: usize, transform: Option<Transform>) -> Character {
        let plan = &source.plans[crowd];
        let spawn_state = &mut self.spawn_states[crowd];
        let place = spawn_state.next_place(plan);
        let member = Member { id: self.next_id, kind: plan.kind as u16, crowd: crowd as u16 };
        let character = source.character(member, spawn_state.spawned, place, transform);
        spawn_state.spawned += 1;
        self.next_id = self.next_id.wrapping_add(1);
        character
    }
}

/// What new characters are made from.
struct Source<'a> {
    plans: &'a [Plan],
    kinds: &'a [Kind],
    venue: &'a Venue,
    random: Random,
    /// The simulation time.
    now: f64,
}

impl Source<'_> {
    /// `serial` counts the characters of the member's crowd.
    fn character(&self, member: Member, serial: u64, place: u32, transform: Option<Transform>) -> Character {
        let plan = &self.plans[usize::from(member.crowd)];
        let random = self.random.fork(member.crowd.into()).fork(serial);
        let factory = CharacterFactory {
            plan,
            kind: &self.kinds[plan.kind],
            venue: self.venue,
            serial,
            random,
            now: self.now,
        };
        let mut character = Character { member: Some(member), ..Character::default() };
        let transform = transform.unwrap_or_else(|| factory.place(&mut character, place));
        factory.add_motion(&mut character, transform, member.wander_random(self.random));
        factory.add_appearance(&mut character);
        factory.add_constraints(&mut character);
        character.emitted = plan.spec.emit.map(|emit| {
            let lifetime = emit.lifetime.map(|span| factory.stream(RandomStream::Lifetime).within(span));
            Emitted { expiry: lifetime.map(|seconds| self.now + f64::from(seconds)), place }
        });
        character
    }
}

impl Simulation {
    pub(super) fn populate(&mut self) {
        crate::profile::function!();
        let (emitted, placed): (Vec<usize>, Vec<usize>) =
            (0..self.plans.len()).partition(|&crowd| self.plans[crowd].spec.emit.is_some());
        let Self { world, spawner, plans, kinds, venue, random, .. } = self;
        let source = Source { plans, kinds, venue, random: *random, now: 0.0 };
        let signatures = placed.into_iter().filter(|&crowd| plans[crowd].count > 0).map(|crowd| {
            let member = Member { id: 0, kind: 0, crowd: crowd as u16 };
            (crowd, source.character(member, 0, 0, None).signature())
        });
        for alike in signatures.collect::<Vec<_>>().chunk_by(|a, b| a.1 == b.1) {
            let crowds =
                alike.iter().flat_map(|&(crowd, _)| std::iter::repeat_n(crowd, plans[crowd].count as usize));
            let count = alike.iter().map(|&(crowd, _)| plans[crowd].count).sum();
            Character::spawn_all(world, count, crowds.map(|crowd| spawner.next(&source, crowd, None)));
        }
        // Spawn and despawn each emitter's full count up front, so that the world never reallocates while
        // running.
        let next_id = self.spawner.next_id;
        let mut placeholders = Vec::new();
        for crowd in emitted {
            placeholders.extend((0..self.plans[crowd].count).map(|_| self.spawn(crowd, None)));
            let spawn_state = &mut self.spawner.spawn_states[crowd];
            spawn_state.spawned = 0;
            spawn_state.last_place = None;
            spawn_state.vacate();
        }
        placeholders.iter().for_each(|&entity| _ = self.world.despawn(entity));
        self.spawner.next_id = next_id;
    }

    /// Counts the emitted characters anew, if a program has despawned any.
    fn recount_emitted(&mut self) {
        let spawn_states = &mut self.spawner.spawn_states;
        let query = self.world.query_mut::<(&Member, &Emitted)>().into_iter();
        if query.len() != spawn_states.iter().map(|spawn_state| spawn_state.alive as usize).sum::<usize>() {
            spawn_states.iter_mut().for_each(SpawnState::vacate);
            for (member, emitted) in query {
                let spawn_state = &mut spawn_states[usize::from(member.crowd)];
                spawn_state.alive += 1;
                spawn_state.is_place_taken[emitted.place as usize] = true;
            }
        }
    }

    fn despawn_expired(&mut self) {
        let Self { world, plans, seconds: now, .. } = self;
        let expired = filter_map(
            "lifetimes",
            world,
            &mut world.query::<(Entity, &Member, &Emitted, Option<&Mover>)>(),
            |(entity, member, emitted, mover)| {
                let behaviour = &plans[usize::from(member.crowd)].behaviour;
                let has_finished = || mover.is_some_and(|mover| behaviour.has_finished(mover));
                let has_expired = emitted.expiry.map_or_else(has_finished, |time| *now >= time);
                has_expired.then_some(entity)
            },
        );
        expired.into_iter().flatten().for_each(|entity| self.despawn(entity));
    }

    /// Also frees its place, if an emitter spawned it.
    pub(super) fn despawn(&mut self, entity: Entity) {
        if let Ok((member, emitted)) = self.world.query_one_mut::<(&Member, &Emitted)>(entity) {
            let spawn_state = &mut self.spawner.spawn_states[usize::from(member.crowd)];
            spawn_state.alive = spawn_state.alive.saturating_sub(1);
            spawn_state.is_place_taken[emitted.place as usize] = false;
        }
        _ = self.world.despawn(entity);
    }

    /// Despawns expired characters, then spawns the characters that each emitter has due.
    pub(super) fn emit(&mut self, seconds: f32) {
        self.recount_emitted();
        self.despawn_expired();
        for crowd in 0..self.plans.len() {
            let plan = &self.plans[crowd];
            let spawn_state = &mut self.spawner.spawn_states[crowd];
            let Some(emit) = plan.spec.emit else { continue };
            let active_seconds = match (emit.at, emit.lasting) {
                (0.0, None) => seconds,
                _ => {
                    (emit.active_seconds(self.seconds)
                        - emit.active_seconds(self.seconds - f64::from(seconds))) as f32
                }
            };
            spawn_state.pending_spawns += emit.rate * active_seconds;
            let count = (spawn_state.pending_spawns as u32).min(plan.count.saturating_sub(spawn_state.alive));
            spawn_state.pending_spawns = spawn_state.pending_spawns.fract();
            (0..count).for_each(|_| _ = self.spawn(crowd, None));
        }
    }

    /// Spawns the next character of `crowd`, at `place` or else at the next place in the crowd's layout.
    pub fn spawn(&mut self, crowd: usize, place: Option<Transform>) -> Entity {
        let source = Source {
            plans: &self.plans,
            kinds: &self.kinds,
            venue: &self.venue,
            random: self.random,
            now: self.seconds,
        };
        self.spawner.next(&source, crowd, place).spawn(&mut self.world, &mut self.spawner.builder)
    }
}
