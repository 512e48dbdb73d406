//! The `think` stage: spawns and despawns characters, and updates outfits and state machines.

use rayon::prelude::*;

use super::alarm::Alarm;
use super::character_factory::{RandomStream, random_outfit};
use super::columns::columns;
use super::components::LayersInUse;
use super::fade::Fade;
use super::runs::{MAX_RUN, mask_of};
use super::state_machine::{Animator, StateMachine};
use super::{Blend, Kind, Layers, Member, Mover, Outfit, Parameters, Playback, Simulation};
use crate::gather::set_bits;
use crate::simd::prefetch_item;

/// How many characters ahead of the one being updated memory is asked for.
const PREFETCH_ROWS: usize = 4;

columns! {
    /// A chunk of characters that have state machines.
    struct Thinkers {
        read { members: Member }
        read_optional { parameters: Parameters }
        write { alarms: Alarm, state_machines: StateMachine, playbacks: Playback, fades: Fade }
        write_optional { blends: Blend, layers: Layers, layers_in_use: LayersInUse, movers: Mover }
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
    simulation.emit(seconds);
    change_outfits(simulation, before);

    let Simulation { world, kinds, seconds: now, .. } = &*simulation;
    Thinkers::with_chunks(world, |chunks| {
        chunks.par_iter_mut().for_each(|chunk| {
            crate::profile::scope!("task", "states");
            chunk.update_due(kinds, *now);
        });
    });
}

impl Thinkers<'_> {
    fn update_due(&mut self, kinds: &[Kind], now: f64) {
        // Those who are due lie far apart. Asking for their memory first lets the misses overlap.
        let mut due = Vec::new();
        for (first, alarms) in (0..).step_by(MAX_RUN).zip(self.alarms.chunks(MAX_RUN)) {
            if alarms.iter().fold(false, |any, alarm| any | alarm.is_due(now as f32)) {
                due.extend(
                    set_bits(mask_of(alarms, |alarm| alarm.is_due(now as f32))).map(|place| first + place),
                );
            }
        }
        for (number, &row) in due.iter().enumerate() {
            if let Some(&later) = due.get(number + PREFETCH_ROWS) {
                prefetch_item(self.members, later);
                prefetch_item(self.state_machines, later);
                prefetch_item(self.playbacks, later);
                prefetch_item(self.movers, later);
            }
            self.update(kinds, row, now);
        }
    }

    fn update(&mut self, kinds: &[Kind], row: usize, now: f64) {
        let kind = &kinds[usize::from(self.members[row].kind)];
        let mut animator = Animator {
            playback: &mut self.playbacks[row],
            blend: self.blends.get_mut(row),
            fade: &mut self.fades[row],
            layers: self.layers.get_mut(row),
            mover: self.movers.get_mut(row),
        };
        let state_machine = &mut self.state_machines[row];
        let parameters = self.parameters.get(row).unwrap_or(&kind.parameters);
        if state_machine.update(kind, &mut animator, parameters, now)
            && let Some((layers, in_use)) = animator.layers.zip(self.layers_in_use.get_mut(row))
        {
            in_use.0 = !layers.is_idle();
        }
        self.alarms[row] = state_machine.alarm(kind);
    }
}

/// Applies the outfit changes that came due since the simulation time `before`.
fn change_outfits(simulation: &Simulation, before: f64) {
    let Simulation { world, kinds, plans, random, seconds: now, .. } = simulation;
    for (crowd, plan) in plans.iter().enumerate() {
        for (change_index, (change, outfits)) in plan.spec.changes.iter().zip(&plan.changes).enumerate() {
            let change_count = |time: f64| {
                let elapsed = time - f64::from(change.at);
                if elapsed <= 0.0 {
                    0
                } else {
                    change.every.map_or(1, |every| (elapsed / f64::from(every)).ceil() as u64)
                }
            };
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
