//! Decisions: who comes and goes, who changes clothes or state, and where each looks.

use super::gaze::Gaze;
use super::newcomer::{Stream, draw_outfit};
use super::parallel::for_each;
use super::state_machine::{BodyParts, StateMachine};

use super::*;

pub fn think(simulation: &mut Simulation, seconds: f32) {
    if seconds == 0.0 {
        return;
    }
    let before = simulation.seconds;
    simulation.seconds += f64::from(seconds);
    simulation.emit(seconds);
    change_clothes(simulation, before);

    let Simulation { world, kinds, plans, .. } = &*simulation;
    type Thinker<'a> = (&'a Member, &'a mut StateMachine, Option<&'a Parameters>);
    let mut thinkers = world.query::<(Thinker, BodyParts)>();
    for_each("states", world, &mut thinkers, |((member, state_machine, parameters), parts)| {
        let kind = &kinds[usize::from(member.kind)];
        state_machine.think(kind, &mut parts.into(), parameters.unwrap_or(&kind.parameters), seconds);
    });
    drop(thinkers);
    for_each(
        "gazes",
        world,
        &mut world.query::<(&Member, &Transform, &mut Gaze, &mut LookAt)>(),
        |(member, transform, gaze, look)| {
            if let Some(spec) =
                plans[usize::from(member.crowd)].spec.look_at.as_ref().filter(|_| !look.directed)
            {
                *look = gaze.step(spec, &kinds[usize::from(member.kind)], transform, look.weight, seconds);
            }
        },
    );
}

/// Makes the changes that fell due since the time `before`.
fn change_clothes(simulation: &Simulation, before: f64) {
    let Simulation { world, kinds, plans, random, seconds: now, .. } = simulation;
    for (crowd, plan) in plans.iter().enumerate() {
        for (number, (change, outfits)) in plan.spec.changes.iter().zip(&plan.changes).enumerate() {
            let times_made = |time: f64| {
                let since = time - f64::from(change.at);
                if since <= 0.0 {
                    0
                } else {
                    change.every.map_or(1, |every| (since / f64::from(every)).ceil() as u64)
                }
            };
            if times_made(*now) == times_made(before) {
                continue;
            }
            let random = random.stream(Stream::Change).fork(number as u64).fork(times_made(*now));
            for_each("clothes", world, &mut world.query::<(&Member, &mut Outfit)>(), |(member, outfit)| {
                if usize::from(member.crowd) == crowd {
                    *outfit =
                        draw_outfit(&kinds[plan.kind].asset.wardrobe, outfits, random.fork(member.id.into()));
                }
            });
        }
    }
}
