//! Characters that notice each other: senses, targets and signals.

mod grid;
mod sense;
mod signals;

use glam::{Vec2, Vec3};
use rayon::prelude::*;

pub use self::sense::{Lookout, Sense};
pub use self::signals::{Signal, TimedSignal};
use super::company::{Companion, Rider};
use super::errand::{Conduct, Cue, Errand};
use super::parallel::task_size;
use super::{LookAt, Member, Mover, Reach, Seen, Simulation, Transform};

/// How often a character looks for others, and at its target and its leader.
pub const NOTICE_SECONDS: f64 = 0.2;
/// A round has 2³² ticks, so a place in it is a `u32` that wraps.
const TICKS_PER_SECOND: f64 = (1_u64 << u32::BITS) as f64 / NOTICE_SECONDS;
/// The rate, in 1/s, at which a gaze or a reach follows its target.
const ATTENTION_RATE: f32 = 8.0;
/// A limb reaches for this share of its target's eye height.
const CHEST_SHARE: f32 = 0.75;

/// The one whom a character last noticed, and what its state does about that one.
#[derive(Clone, Copy, Debug, Default)]
pub struct Target {
    pub seen: Option<Seen>,
    pub is_looked_at: bool,
    /// A bit for each limb that reaches for it.
    pub limbs: u8,
    /// The limbs that have yet to let go.
    reaching: u8,
}

/// When a character's next round of noticing begins.
pub fn next_round(member: &Member, seconds: f64) -> f64 {
    let now = ticks(seconds);
    (now as f64 + ticks_to_next_round(member, now) as f64) / TICKS_PER_SECOND
}

fn ticks(seconds: f64) -> u64 {
    (seconds * TICKS_PER_SECOND) as u64
}

/// Each character's rounds are ahead of the clock's by its own phase, which its neighbours in memory share.
fn ticks_to_next_round(member: &Member, now: u64) -> u64 {
    let phase = (member.id / 16).wrapping_mul(0x9E37_79B9);
    u64::from(!phase.wrapping_add(now as u32)) + 1
}

/// Lets those whose round has begun since `before` see where their targets and leaders are, and moves the gazes and
/// limbs that follow a target.
pub fn attend(simulation: &Simulation, before: f64) {
    let Simulation { world, kinds, seconds: now, .. } = simulation;
    let mut others = world.query::<(&Member, &Transform, Option<&Mover>)>();
    let others = others.view();
    let see = |seen: Option<Seen>| {
        let entity = seen?.entity;
        let (member, transform, mover) = others.get(entity)?;
        let (point, velocity) = (transform.ground(), mover.map_or(Vec2::ZERO, |mover| mover.velocity));
        let eye_height = kinds[usize::from(member.kind)].asset.eye_height * transform.scale;
        let position = Vec3::new(point.x, transform.position.y, point.y);
        Some(Seen { entity, position, velocity, facing: transform.facing.normalize_or(Vec2::Y), eye_height })
    };
    let [from, to] = [before, *now].map(ticks);
    let is_due = |member: &Member| ticks_to_next_round(member, from) <= to - from;
    let ease = (ATTENTION_RATE * (now - before) as f32).min(1.0);

    type Watcher<'a> = (
        &'a Member,
        &'a mut Target,
        Option<(&'a Conduct, &'a mut Cue)>,
        Option<&'a mut LookAt>,
        Option<&'a mut Reach>,
    );
    let mut watchers = world.query::<Watcher>();
    Vec::from_iter(watchers.iter_batched(task_size(world) as u32)).into_par_iter().for_each(|batch| {
        crate::profile::scope!("task", "targets");
        for (member, target, guided, look, reach) in batch {
            if is_due(member) && target.seen.is_some() {
                target.seen = see(target.seen);
                let depends = |conduct: &Conduct| {
                    conduct.faces_target || matches!(conduct.errand, Errand::Chase(_) | Errand::Flee(_))
                };
                guided.filter(|(conduct, _)| depends(conduct)).into_iter().for_each(|(_, cue)| cue.wake());
            }
            if kinds[usize::from(member.kind)].attends {
                look.into_iter().for_each(|look| target.draw_gaze(look, ease));
                reach.into_iter().for_each(|reach| target.draw_limbs(reach, ease));
            }
        }
    });
    drop(watchers);

    let mut followers =
        world.query::<(&Member, &mut Companion, &Conduct, &Mover, &mut Cue)>().without::<&Rider>();
    Vec::from_iter(followers.iter_batched(task_size(world) as u32)).into_par_iter().for_each(|batch| {
        crate::profile::scope!("task", "leaders");
        for (_, companion, conduct, mover, cue) in batch.filter(|(member, ..)| is_due(member)) {
            if companion.leader.is_some() && matches!(conduct.errand, Errand::Follow) {
                let leader = see(companion.leader);
                // One who stands by a leader who stands has nothing to decide.
                if leader != companion.leader || mover.goal != Vec2::ZERO {
                    cue.wake();
                }
                companion.leader = leader;
            }
        }
    });
}

impl Target {
    pub fn notice(&mut self, seen: Seen) {
        if self.seen.is_none_or(|known| known.entity != seen.entity) {
            self.seen = Some(seen);
        }
    }

    fn draw_gaze(&self, look: &mut LookAt, ease: f32) {
        match self.seen.filter(|seen| self.is_looked_at && seen.eye_height > 0.0) {
            _ if look.is_user_controlled => {}
            Some(seen) => {
                let eyes = seen.position + Vec3::Y * seen.eye_height;
                look.target = if look.weight > 0.0 { look.target.lerp(eyes, ease) } else { eyes };
                (look.weight, look.is_on_target) = (look.weight + (1.0 - look.weight) * ease, true);
            }
            None if look.is_on_target => {
                look.weight = (look.weight - ease / 2.0).max(0.0);
                look.is_on_target = look.weight > 0.0;
            }
            None => {}
        }
    }

    fn draw_limbs(&mut self, reach: &mut Reach, ease: f32) {
        for (limb, goal) in reach.0.iter_mut().enumerate() {
            let bit = 1 << limb;
            if let Some(seen) = self.seen.filter(|seen| self.limbs & bit != 0 && seen.eye_height > 0.0) {
                let chest = seen.position + Vec3::Y * seen.eye_height * CHEST_SHARE;
                goal.target = if self.reaching & bit != 0 { goal.target.lerp(chest, ease) } else { chest };
                (goal.weight, goal.carried) = (goal.weight + (1.0 - goal.weight) * ease, false);
                self.reaching |= bit;
            } else if self.reaching & bit != 0 {
                goal.weight = (goal.weight - ease / 2.0).max(0.0);
                self.reaching &= if goal.weight > 0.0 { u8::MAX } else { !bit };
            }
        }
    }
}
