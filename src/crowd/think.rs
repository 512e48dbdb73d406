//! The `think` stage: spawns and despawns characters, and updates outfits, state machines and look-at
//! targets.

use super::character_factory::{RandomStream, random_outfit};
use super::gaze::Gaze;
use super::parallel::for_each;
use super::state_machine::{AnimatorQuery, StateMachine};
use super::{LookAt, Member, Outfit, Parameters, Simulation, Transform};

pub fn think(simulation: &mut Simulation, seconds: f32) {
    if seconds == 0.0 {
        return;
    }
    let before = simulation.seconds;
    simulation.seconds += f64::from(seconds);
    simulation.emit(seconds);
    change_outfits(simulation, before);

    let Simulation { world, kinds, plans, .. } = &*simulation;
    type StateQuery<'a> = (&'a Member, &'a mut StateMachine, Option<&'a Parameters>);
    let mut query = world.query::<(StateQuery, AnimatorQuery)>();
    for_each("states", world, &mut query, |((member, state_machine, parameters), components)| {
        let kind = &kinds[usize::from(member.kind)];
        state_machine.update(kind, &mut components.into(), parameters.unwrap_or(&kind.parameters), seconds);
    });
    drop(query);
    for_each(
        "gazes",
        world,
        &mut world.query::<(&Member, &Transform, &mut Gaze, &mut LookAt)>(),
        |(member, transform, gaze, look)| {
            if let Some(spec) =
                plans[usize::from(member.crowd)].spec.look_at.as_ref().filter(|_| !look.is_user_controlled)
            {
                *look = gaze.step(spec, &kinds[usize::from(member.kind)], transform, look.weight, seconds);
            }
        },
    );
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
            for_each("clothes", world, &mut world.query::<(&Member, &mut Outfit)>(), |(member, outfit)| {
                if usize::from(member.crowd) == crowd {
                    *outfit = random_outfit(
                        &kinds[plan.kind].asset.wardrobe,
                        outfits,
                        random.fork(member.id.into()),
                    );
                }
            });
        }
    }
}
