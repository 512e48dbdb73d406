//! The `think` stage: spawns and despawns characters, lets them notice each other, and updates outfits and state machines.

use hecs::Entity;
use rayon::prelude::*;

use super::alarm::Alarm;
use super::character_factory::{RandomStream, random_outfit};
use super::columns::columns;
use super::components::LayersInUse;
use super::errand::Cue;
use super::fade::Fade;
use super::footing::Footing;
use super::notice::{Lookout, Target, attend};
use super::parallel::task_size;
use super::runs::{MAX_RUN, mask_of};
use super::state_machine::{Animator, StateMachine};
use super::{Blend, Kind, Layers, Member, Mover, Outfit, Parameters, Playback, Simulation, Transform};
use crate::gather::set_bits;
use crate::simd::prefetch_item;

/// How many characters ahead of the one being updated memory is asked for.
const PREFETCH_ROWS: usize = 4;

columns! {
    /// A chunk of characters that have state machines.
    struct Thinkers {
        read { members: Member }
        read_optional { parameters: Parameters, transforms: Transform }
        write { alarms: Alarm, state_machines: StateMachine, playbacks: Playback, fades: Fade }
        write_optional { blends: Blend, layers: Layers, layers_in_use: LayersInUse, movers: Mover, targets: Target, cues: Cue }
    }
}

columns! {
    /// A chunk of characters that have a choice of clothes.
    struct Wearers {
        read { members: Member }
        write { outfits: Outfit }
    }
}

pub fn think(simulation: &mut Simulation, seconds: f32) {
    if seconds == 0.0 {
        return;
    }
    let before = simulation.seconds;
    simulation.seconds += f64::from(seconds);
    if *simulation.is_touched.get_mut() {
        simulation.take_in_outside_changes(before);
    }
    simulation.give_orders(seconds);
    simulation.emit(seconds);
    change_outfits(simulation, before);
    simulation.lookout.update(&simulation.world, [before, simulation.seconds]);
    simulation.send_signals(before);
    update_states(simulation).into_iter().for_each(|entity| simulation.apply_state(entity));
    attend(simulation, before);
}

/// Returns those who have entered a state that [`Simulation::apply_state`] must see to.
fn update_states(Simulation { world, kinds, lookout, seconds: now, .. }: &Simulation) -> Vec<Entity> {
    // Columns have only the index of an entity. These batches have the entities of the same chunks.
    let mut entities = world.query::<Entity>().with::<(&Member, &Alarm, &StateMachine, &Playback, &Fade)>();
    let entities: Vec<_> = entities.iter_batched(task_size(world) as u32).collect();
    Thinkers::with_chunks(world, |chunks| {
        let changed = chunks.par_iter_mut().zip_eq(entities).flat_map_iter(|(chunk, entities)| {
            crate::profile::scope!("task", "states");
            let rows = chunk.update_due(kinds, lookout, *now);
            let entities: Vec<Entity> = entities.take(rows.last().map_or(0, |last| last + 1)).collect();
            rows.into_iter().map(move |row| entities[row])
        });
        changed.collect()
    })
}

impl Simulation {
    /// Catches up with what a program may have written since the time `before`.
    fn take_in_outside_changes(&mut self, before: f64) {
        self.release_user_controlled();
        let thinkers = self.world.query_mut::<(&Member, &StateMachine, &Parameters, &mut Alarm)>();
        for (member, state_machine, parameters, alarm) in thinkers {
            *alarm = alarm.earlier(state_machine.alarm(
                &self.kinds[usize::from(member.kind)],
                member,
                parameters,
                before,
            ));
        }
        let Some(ground) = &self.venue.ground else { return };
        let lacking: Vec<Entity> = self
            .world
            .query_mut::<Entity>()
            .with::<(&Mover, &Transform)>()
            .without::<&Footing>()
            .into_iter()
            .collect();
        lacking.into_iter().for_each(|entity| _ = self.world.insert_one(entity, Footing::LOST));
        for (transform, footing) in self.world.query_mut::<(&mut Transform, &mut Footing)>() {
            footing.catch_up(ground, transform);
        }
    }
}

/// How often something that happens `at` a time, and again `every` so often, has happened by a time.
pub fn occurrences(at: f32, every: Option<f32>, seconds: f64) -> u64 {
    let elapsed = seconds - f64::from(at);
    if elapsed <= 0.0 { 0 } else { every.map_or(1, |every| (elapsed / f64::from(every)).ceil() as u64) }
}

impl Thinkers<'_> {
    /// Returns the rows whose new state has effects to apply.
    fn update_due(&mut self, kinds: &[Kind], lookout: &Lookout, now: f64) -> Vec<usize> {
        // Those who are due lie far apart. Asking for their memory first lets the misses overlap.
        let mut due = Vec::new();
        for (first, alarms) in (0..).step_by(MAX_RUN).zip(self.alarms.chunks(MAX_RUN)) {
            if alarms.iter().fold(false, |any, alarm| any | alarm.is_due(now as f32)) {
                due.extend(
                    set_bits(mask_of(alarms, |alarm| alarm.is_due(now as f32))).map(|place| first + place),
                );
            }
        }
        let mut changed = Vec::new();
        for (number, &row) in due.iter().enumerate() {
            if let Some(&later) = due.get(number + PREFETCH_ROWS) {
                prefetch_item(self.members, later);
                prefetch_item(self.state_machines, later);
                prefetch_item(self.playbacks, later);
                prefetch_item(self.movers, later);
            }
            let kind = &kinds[usize::from(self.members[row].kind)];
            // The effects of a state that a program or a spawn has entered come before its transitions.
            if !(kind.has_effects && self.state_machines[row].is_fresh) {
                self.update(kind, lookout, row, now);
            }
            if std::mem::take(&mut self.state_machines[row].is_fresh) {
                self.cues.get_mut(row).into_iter().for_each(Cue::wake);
                changed.extend(kind.has_effects.then_some(row));
            }
        }
        changed
    }

    fn update(&mut self, kind: &Kind, lookout: &Lookout, row: usize, now: f64) {
        let member = &self.members[row];
        let nearest = |sense, metres| {
            lookout.nearest(member.kind, sense, self.indices[row], self.transforms.get(row)?, metres)
        };
        let mut animator = Animator {
            playback: &mut self.playbacks[row],
            blend: self.blends.get_mut(row),
            fade: &mut self.fades[row],
            layers: self.layers.get_mut(row),
            mover: self.movers.get_mut(row),
        };
        let state_machine = &mut self.state_machines[row];
        let parameters = self.parameters.get(row).unwrap_or(&kind.parameters);
        if state_machine.update(kind, &mut animator, parameters, self.targets.get_mut(row), nearest, now)
            && let Some((layers, in_use)) = animator.layers.zip(self.layers_in_use.get_mut(row))
        {
            in_use.0 = !layers.is_idle();
        }
        let will_set_parameters = state_machine.is_fresh
            && !kind.states[usize::from(state_machine.state)].effects.parameters.is_empty();
        self.alarms[row] = if will_set_parameters {
            Alarm::RINGING
        } else {
            state_machine.alarm(kind, member, parameters, now)
        };
    }
}

/// Applies the outfit changes that came due since the simulation time `before`.
fn change_outfits(simulation: &Simulation, before: f64) {
    let Simulation { world, kinds, plans, random, seconds: now, .. } = simulation;
    for (crowd, plan) in plans.iter().enumerate() {
        for (change_index, (change, outfits)) in plan.spec.changes.iter().zip(&plan.changes).enumerate() {
            let change_count = |time: f64| occurrences(change.at, change.every, time);
            if change_count(*now) == change_count(before) {
                continue;
            }
            let random =
                random.stream(RandomStream::Change).fork(change_index as u64).fork(change_count(*now));
            let wardrobe = &kinds[plan.kind].asset.wardrobe;
            Wearers::with_chunks(world, |chunks| {
                chunks.par_iter_mut().for_each(|chunk| {
                    crate::profile::scope!("task", "clothes");
                    for (member, outfit) in chunk.members.iter().zip(&mut *chunk.outfits) {
                        if usize::from(member.crowd) == crowd {
                            *outfit = random_outfit(wardrobe, outfits, random.fork(member.id.into()));
                        }
                    }
                });
            });
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::crowd::Transform;
    use crate::{Engine, Options};

    const SCENE: &str = "
        crowds = [
            { count = 150, state = ['walk', 'wave'], move = { kind = 'wander', range = 2 } },
            { count = 20, state = 'wave', start = { along = [3, 0] } },
        ]
        [characters.a]
        model = 'cast/citizen.glb'
        gaits.go = { Idle = 0, Walk = 1.3 }
        layers.talk = { clip = 'Talk', weight = 0 }
        parameters.fear = 1
        [characters.a.states]
        walk = { play = 'go', transitions = [{ to = 'halt', on = 'arrival', after = 1 }, { to = 'talk', after = [1, 3] }] }
        talk = { play = 'go', layers.talk = 1, transitions = [{ to = 'walk', on = 'end', after = [0, 1] }] }
        halt = { play = 'go', pace = 0, transitions = [{ to = 'wave', slower_than = 0.05 }] }
        wave = { play = 'Wave', repeat = 'once', speed = 3, pace = 0, transitions = [{ to = 'wait', on = 'end' }] }
        wait = { play = 'Idle', transitions = [{ to = 'walk', after = 0.3, above.fear = 0.5 }] }";

    #[test]
    fn alarms_and_idle_layers_change_nothing_against_looking_at_everyone_in_every_step() {
        let [asleep, awake] = [false, true].map(|wakes_everyone| {
            let options = Options { simplify: false, ..Options::default().threads(1) };
            let mut engine = Engine::from_toml(SCENE, "(built-in)", &options).unwrap();
            for _ in 0..400 {
                if wakes_everyone {
                    engine
                        .world_mut()
                        .query_mut::<&mut Alarm>()
                        .into_iter()
                        .for_each(|alarm| *alarm = Alarm::RINGING);
                }
                engine.simulate(1.0 / 60.0).unwrap();
            }
            let now = engine.seconds() as f32;
            let mut query = engine.world().query::<(&Alarm, &StateMachine, &Playback, &Layers, &Transform)>();
            let states: std::collections::HashSet<u16> = query.iter().map(|it| it.1.state).collect();
            assert!(states.len() == 5 && query.iter().filter(|it| it.0.is_due(now)).count() < 60);
            query.iter().map(|it| format!("{:?}", (it.1, it.2, it.3, it.4))).collect::<Vec<_>>()
        });
        assert_eq!(asleep, awake);
    }
}
