//! Spawning and despawning: at the start of a scene, from emitters, and through the library.

use hecs::{Entity, EntityBuilder};

use super::character_factory::{CharacterFactory, RandomStream};
use super::{Member, Mover, Plan, Simulation, Transform};

pub struct Spawner {
    builder: EntityBuilder,
    next_id: u32,
    /// One for each plan.
    spawn_states: Vec<SpawnState>,
    despawn_queue: Vec<Entity>,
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
        self.last_place = Some(place);
        place
    }
}

struct Emitted {
    /// The simulation time at which the character despawns. `None` to despawn at the end of its route.
    expiry: Option<f64>,
    place: u32,
}

impl Spawner {
    pub fn new(plans: usize) -> Self {
        Self {
            builder: EntityBuilder::new(),
            next_id: 0,
            spawn_states: vec![SpawnState::default(); plans],
            despawn_queue: Vec::new(),
        }
    }
}

impl Simulation {
    pub(super) fn populate(&mut self) {
        crate::profile::function!();
        let (emitted, placed): (Vec<usize>, Vec<usize>) =
            (0..self.plans.len()).partition(|&crowd| self.plans[crowd].spec.emit.is_some());
        for crowd in placed {
            (0..self.plans[crowd].count).for_each(|_| _ = self.spawn(crowd, None));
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
            spawn_state.is_place_taken.fill(false);
        }
        placeholders.iter().for_each(|&entity| _ = self.world.despawn(entity));
        placeholders.clear();
        self.spawner.next_id = next_id;
        self.spawner.despawn_queue = placeholders;
    }

    /// Despawns expired characters, then spawns the characters that each emitter has due.
    pub(super) fn emit(&mut self, seconds: f32) {
        let Spawner { spawn_states, despawn_queue, .. } = &mut self.spawner;
        for spawn_state in &mut *spawn_states {
            spawn_state.alive = 0;
            spawn_state.is_place_taken.fill(false);
        }
        for (entity, member, emitted, mover) in
            self.world.query_mut::<(Entity, &Member, &Emitted, Option<&Mover>)>()
        {
            let crowd = usize::from(member.crowd);
            let has_finished = || mover.is_some_and(|mover| self.plans[crowd].behaviour.has_finished(mover));
            if emitted.expiry.map_or_else(has_finished, |time| self.seconds >= time) {
                despawn_queue.push(entity);
            } else {
                spawn_states[crowd].alive += 1;
                spawn_states[crowd].is_place_taken[emitted.place as usize] = true;
            }
        }
        despawn_queue.drain(..).for_each(|entity| _ = self.world.despawn(entity));

        for crowd in 0..self.plans.len() {
            let plan = &self.plans[crowd];
            let spawn_state = &mut self.spawner.spawn_states[crowd];
            let Some(emit) = plan.spec.emit else { continue };
            spawn_state.pending_spawns += emit.rate * seconds;
            let count = (spawn_state.pending_spawns as u32).min(plan.count.saturating_sub(spawn_state.alive));
            spawn_state.pending_spawns = spawn_state.pending_spawns.fract();
            (0..count).for_each(|_| _ = self.spawn(crowd, None));
        }
    }

    /// Spawns the next character of `crowd`, at `place` or else at the next place in the crowd's layout.
    pub fn spawn(&mut self, crowd: usize, place: Option<Transform>) -> Entity {
        let plan = &self.plans[crowd];
        let spawner = &mut self.spawner;
        let serial = spawner.spawn_states[crowd].spawned;
        let index = spawner.spawn_states[crowd].next_place(plan);
        let member = Member { id: spawner.next_id, kind: plan.kind as u16, crowd: crowd as u16 };
        spawner.spawn_states[crowd].spawned += 1;
        spawner.next_id = spawner.next_id.wrapping_add(1);

        let factory = CharacterFactory {
            plan,
            kind: &self.kinds[plan.kind],
            random: self.random.fork(crowd as u64).fork(serial),
        };
        let builder = &mut spawner.builder;
        let transform = place.unwrap_or_else(|| factory.transform_at(index));
        factory.add_motion(builder, transform, member.wander_random(self.random));
        factory.add_appearance(builder);
        factory.add_constraints(builder);
        if let Some(emit) = plan.spec.emit {
            let lifetime = emit.lifetime.map(|span| factory.stream(RandomStream::Lifetime).within(span));
            builder.add(Emitted {
                expiry: lifetime.map(|seconds| self.seconds + f64::from(seconds)),
                place: index,
            });
        }
        self.world.spawn(builder.add(member).build())
    }
}
