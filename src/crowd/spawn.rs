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
        let (emitted, placed): (Vec<usize>, Vec<usize>) =
            (0..self.plans.len()).partition(|&crowd| self.plans[crowd].spec.emit.is_some());
        for crowd in placed {
            (0..self.plans[crowd].count).for_each(|_| _ = self.spawn(crowd, None));
        }
        // Emitters fill up and empty again, so that the world never grows while they run.
        let (next_id, mut rehearsed) = (self.spawner.next_id, Vec::new());
        for crowd in emitted {
            rehearsed.extend((0..self.plans[crowd].count).map(|_| self.spawn(crowd, None)));
            self.spawner.tallies[crowd] = Tally::default();
        }
        rehearsed.iter().for_each(|&entity| _ = self.world.despawn(entity));
        rehearsed.clear();
        (self.spawner.next_id, self.spawner.leaving) = (next_id, rehearsed);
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
        let (builder, transform) = (&mut spawner.builder, place.unwrap_or_else(|| newcomer.place(serial)));
        newcomer.add_motion(builder, transform, member.wandering(self.random));
        newcomer.add_appearance(builder);
        newcomer.add_attention(builder);
        if let Some(emit) = plan.spec.emit {
            let lifetime = emit.lifetime.map(|span| newcomer.stream(Stream::Lifetime).within(span));
            builder.add(Expiry(lifetime.map(|seconds| self.seconds + f64::from(seconds))));
        }
        self.world.spawn(builder.add(member).add(Detail::default()).build())
    }
}
