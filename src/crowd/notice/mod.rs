//! Characters that notice each other: senses, targets and signals.

mod grid;
mod sense;
mod signals;

use glam::{Vec2, Vec3};
use rayon::prelude::*;

pub use self::sense::{Lookout, Sense};
pub use self::signals::{Signal, TimedSignal};
use super::columns::columns;
use super::company::Companion;
use super::errand::{Conduct, Cue, Errand};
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

columns! {
    /// A chunk of characters that may have a target or a leader.
    struct Watchers {
        read { members: Member }
        read_optional { conducts: Conduct, movers: Mover }
        write_optional { targets: Target, companions: Companion, cues: Cue, looks: LookAt, reaches: Reach }
    }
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
    let see = |Seen { entity, .. }| {
        let (member, transform, mover) = others.get(entity)?;
        let (point, velocity) = (transform.ground(), mover.map_or(Vec2::ZERO, |mover| mover.velocity));
        let eye_height = kinds[usize::from(member.kind)].asset.eye_height * transform.scale;
        let position = Vec3::new(point.x, transform.position.y, point.y);
        Some(Seen { entity, position, velocity, facing: transform.facing.normalize_or(Vec2::Y), eye_height })
    };
    let [from, to] = [before, *now].map(ticks);
    let is_due = |member: &Member| ticks_to_next_round(member, from) <= to - from;
    let ease = (ATTENTION_RATE * (now - before) as f32).min(1.0);

    Watchers::with_chunks(world, |chunks| {
        let chunks =
            chunks.iter_mut().filter(|chunk| !chunk.targets.is_empty() || !chunk.companions.is_empty());
        Vec::from_iter(chunks).into_par_iter().for_each(|chunk| {
            crate::profile::scope!("task", "targets");
            for (row, _) in chunk.members.iter().enumerate().filter(|(_, member)| is_due(member)) {
                chunk.see_target(row, see);
                chunk.see_leader(row, see);
            }
            if chunk.looks.is_empty() && chunk.reaches.is_empty() {
                return;
            }
            for (row, (member, target)) in chunk.members.iter().zip(&mut *chunk.targets).enumerate() {
                if kinds[usize::from(member.kind)].attends {
                    chunk.looks.get_mut(row).into_iter().for_each(|look| target.draw_gaze(look, ease));
                    chunk.reaches.get_mut(row).into_iter().for_each(|reach| target.draw_limbs(reach, ease));
                }
            }
        });
    });
}

impl Watchers<'_> {
    fn see_target(&mut self, row: usize, see: impl Fn(Seen) -> Option<Seen>) {
        let Some(target) = self.targets.get_mut(row).filter(|target| target.seen.is_some()) else { return };
        target.seen = target.seen.and_then(see);
        if let Some((conduct, cue)) = self.conducts.get(row).zip(self.cues.get_mut(row))
            && (conduct.faces_target || matches!(conduct.errand, Errand::Chase(_) | Errand::Flee(_)))
        {
            cue.wake();
        }
    }

    fn see_leader(&mut self, row: usize, see: impl Fn(Seen) -> Option<Seen>) {
        if let Some((companion, cue)) = self.companions.get_mut(row).zip(self.cues.get_mut(row))
            && let Some((conduct, mover)) = self.conducts.get(row).zip(self.movers.get(row))
            && let (Some(known), Errand::Follow) = (companion.leader, &conduct.errand)
        {
            companion.leader = see(known);
            // One who stands by a leader who stands has nothing to decide.
            if companion.leader != Some(known) || mover.goal != Vec2::ZERO {
                cue.wake();
            }
        }
    }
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
