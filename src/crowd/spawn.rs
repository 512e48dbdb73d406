//! Characters coming and going: at the start, from emitters, and from the library.

use hecs::{Entity, EntityBuilder};

use super::newcomer::{Newcomer, Stream};
use super::*;

pub struct Spawner {
    builder: EntityBuilder,
    next_id: u32,
    /// For each plan.
    tallies: Vec<Tally>,
    leaving: Vec<Entity>,
}

#[derive(Clone, Default)]
struct Tally {
    spawned: u64,
    /// For an emitter: whether each place is that of someone alive, and the last that was given out.
    taken: Vec<bool>,
    last_place: Option<u32>,
    alive: u32,
    /// Characters that the emitter owes.
    due: f32,
}

impl Tally {
    /// The next of the layout's places. An emitter takes them out of order, and passes over those in use.
    fn next_place(&mut self, plan: &Plan) -> u32 {
        /// Larger than any count, so that its multiples reach every place.
        const PRIME_STRIDE: u64 = 2_654_435_761;
        let count = plan.count.max(1);
        if plan.spec.emit.is_none() {
            return (self.spawned % u64::from(count)) as u32;
        }
        self.taken.resize(count as usize, false);
        let after = |&place: &u32| Some(((u64::from(place) + PRIME_STRIDE) % u64::from(count)) as u32);
        let first = self.last_place.as_ref().map_or(Some(0), after);
        let mut places = std::iter::successors(first, after).take(count as usize);
        let place = places.find(|&place| !self.taken[place as usize]).unwrap_or(0);
        (self.taken[place as usize], self.last_place) = (true, Some(place));
        place
    }
}

struct Emitted {
    /// When it leaves. Without a time, when its journey ends.
    expiry: Option<f64>,
    place: u32,
}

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

impl Simulation {
    pub(super) fn populate(&mut self) {
        crate::profile::function!();
        let (emitted, placed): (Vec<usize>, Vec<usize>) =
            (0..self.plans.len()).partition(|&crowd| self.plans[crowd].spec.emit.is_some());
        for crowd in placed {
            (0..self.plans[crowd].count).for_each(|_| _ = self.spawn(crowd, None));
        }
        // Emitters fill up and empty again, so that the world never grows while they run.
        let (next_id, mut rehearsed) = (self.spawner.next_id, Vec::new());
        for crowd in emitted {
            rehearsed.extend((0..self.plans[crowd].count).map(|_| self.spawn(crowd, None)));
            let tally = &mut self.spawner.tallies[crowd];
            (tally.spawned, tally.last_place) = (0, None);
            tally.taken.fill(false);
        }
        rehearsed.iter().for_each(|&entity| _ = self.world.despawn(entity));
        rehearsed.clear();
        (self.spawner.next_id, self.spawner.leaving) = (next_id, rehearsed);
    }

    /// Despawns those whose time is up, then lets each emitter catch up.
    pub(super) fn emit(&mut self, seconds: f32) {
        let Spawner { tallies, leaving, .. } = &mut self.spawner;
        for tally in &mut *tallies {
            tally.alive = 0;
            tally.taken.fill(false);
        }
        for (entity, member, emitted, mover) in
            self.world.query_mut::<(Entity, &Member, &Emitted, Option<&Mover>)>()
        {
            let crowd = usize::from(member.crowd);
            let has_finished = || mover.is_some_and(|mover| self.plans[crowd].behaviour.has_finished(mover));
            if emitted.expiry.map_or_else(has_finished, |time| self.seconds >= time) {
                leaving.push(entity);
            } else {
                tallies[crowd].alive += 1;
                tallies[crowd].taken[emitted.place as usize] = true;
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
        let (serial, index) = (spawner.tallies[crowd].spawned, spawner.tallies[crowd].next_place(plan));
        let member = Member { id: spawner.next_id, kind: plan.kind as u16, crowd: crowd as u16 };
        spawner.tallies[crowd].spawned += 1;
        spawner.next_id = spawner.next_id.wrapping_add(1);

        let newcomer = Newcomer {
            plan,
            kind: &self.kinds[plan.kind],
            random: self.random.fork(crowd as u64).fork(serial),
        };
        let (builder, transform) = (&mut spawner.builder, place.unwrap_or_else(|| newcomer.place(index)));
        newcomer.add_motion(builder, transform, member.wandering(self.random));
        newcomer.add_appearance(builder);
        newcomer.add_attention(builder);
        if let Some(emit) = plan.spec.emit {
            let lifetime = emit.lifetime.map(|span| newcomer.stream(Stream::Lifetime).within(span));
            builder.add(Emitted {
                expiry: lifetime.map(|seconds| self.seconds + f64::from(seconds)),
                place: index,
            });
        }
        self.world.spawn(builder.add(member).build())
    }
}
