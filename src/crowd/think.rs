//! Decisions: who comes and goes, who changes clothes or state, and where each looks.

use glam::Vec3;

use super::bounded::bounded;
use super::graph::{BodyParts, Brain};
use super::newcomer::{Stream, draw_outfit};
use super::parallel::for_each;

use super::*;
use crate::scene::GazeSpec;

pub fn think(crowds: &mut Crowds, seconds: f32) {
    if seconds == 0.0 {
        return;
    }
    let before = crowds.seconds;
    crowds.seconds += f64::from(seconds);
    crowds.emit(seconds);
    change_clothes(crowds, before);

    let Crowds { world, kinds, plans, .. } = &*crowds;
    type Thinker<'a> = (&'a Member, &'a mut Brain, Option<&'a Parameters>);
    let mut thinkers = world.query::<(Thinker, BodyParts)>();
    for_each("states", world, &mut thinkers, |((member, brain, parameters), parts)| {
        let kind = &kinds[usize::from(member.kind)];
        brain.think(kind, &mut parts.into(), parameters.unwrap_or(&kind.parameters), seconds);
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
fn change_clothes(crowds: &Crowds, before: f64) {
    let Crowds { world, kinds, plans, random, seconds: now, .. } = crowds;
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
                    *outfit = draw_outfit(
                        &kinds[plan.kind].character.wardrobe,
                        outfits,
                        random.fork(member.id.into()),
                    );
                }
            });
        }
    }
}

/// Chooses things to look at, and moves the [`LookAt`] between them.
#[derive(Clone, Copy)]
pub struct Gaze {
    seconds_left: f32,
    /// A point in the world, or for a glance a direction in the character's own frame.
    interest: Vec3,
    weight: f32,
    /// From the eyes, in the character's own frame.
    offset: Vec3,
    random: Random,
}

impl Gaze {
    /// The share of the way to a new target that is covered in a second, as a rate.
    const QUICKNESS: f32 = 5.0;

    pub fn new(random: Random) -> Self {
        Self { seconds_left: 0.0, interest: Vec3::Z, weight: 0.0, offset: Vec3::Z, random }
    }

    #[inline]
    fn step(
        &mut self,
        spec: &GazeSpec,
        kind: &Kind,
        transform: &Transform,
        weight: f32,
        seconds: f32,
    ) -> LookAt {
        self.seconds_left -= seconds;
        if self.seconds_left <= 0.0 {
            (self.seconds_left, self.weight) =
                (self.random.within(spec.every), self.random.within(spec.weight));
            self.interest = match spec.targets.len() {
                0 => Vec3::new(self.random.between(-1.3, 1.3), self.random.between(-0.15, 0.2), 1.0) * 8.0,
                count => spec.targets[self.random.below(count)].0.into(),
            };
        }
        let eyes = transform.position + Vec3::Y * (kind.character.eye_height * transform.scale);
        let world_from_own = transform.world_from_own();
        let wanted = if spec.targets.is_empty() {
            self.interest
        } else {
            world_from_own.transpose() * (self.interest - eyes)
        };
        // Interest fades as a target passes behind, where the head would have to flip sides.
        let in_front = bounded(wanted.z / wanted.length().max(1e-6) * 2.5 + 1.0, 0.0, 1.0);
        let weight = bounded(weight, 0.0, 1.0);
        let ease = (Self::QUICKNESS * seconds).min(1.0);
        let distance = wanted.length();
        self.offset = self.offset.lerp(wanted.with_z(wanted.z.max(0.0)).normalize_or(Vec3::Z), ease);
        LookAt {
            target: eyes + world_from_own * self.offset * distance,
            weight: weight + (self.weight * in_front - weight) * ease,
            directed: false,
        }
    }
}
