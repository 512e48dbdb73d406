//! What follows the walk in a world: walls and the ground stop a move, and errands choose the next.

use std::ops::Range;

use glam::Vec2;

use super::Bodies;
use super::walk::Step;
use crate::crowd::Mover;
use crate::crowd::alarm::Alarm;
use crate::crowd::behaviour::Behaviour;
use crate::crowd::conduct::Guide;
use crate::crowd::footing::Footing;

/// A mover is stuck at a wall if sliding leaves it less than this share of its speed.
const STUCK_SHARE: f32 = 0.3;

impl Step<'_> {
    pub fn keep_on_ground(&self, chunk: &mut Bodies, rows: Range<usize>) {
        let is_moving = !chunk.movers.is_empty() || !chunk.root_motions.is_empty();
        let (Some(ground), Some(footings)) =
            (self.followers.ground, chunk.footings.get_mut(rows.clone()).filter(|_| is_moving))
        else {
            return;
        };
        let easing = Footing::easing(self.seconds);
        for ((footing, transform), row) in
            footings.iter_mut().zip(&mut chunk.transforms[rows.clone()]).zip(rows)
        {
            let blocked = footing.follow(ground, transform, easing);
            if let Some(mover) = chunk.movers.get_mut(row).filter(|_| blocked.any()) {
                mover.velocity = Vec2::select(blocked, Vec2::ZERO, mover.velocity);
                if let Some(response) = chunk.responses.get_mut(row) {
                    response.drift = Vec2::select(blocked, Vec2::ZERO, response.drift);
                }
                if !mover.is(Mover::GUIDED)
                    && mover.velocity.length() < STUCK_SHARE * mover.speed_at(mover.pace)
                {
                    Behaviour::note_blocked(mover, self.seconds);
                }
            }
        }
    }

    pub fn guide(&self, chunk: &mut Bodies, rows: Range<usize>) {
        let Some(cues) = chunk.cues.get_mut(rows.clone()).filter(|_| !chunk.movers.is_empty()) else {
            return;
        };
        cues.iter_mut().for_each(|cue| cue.count_down(self.seconds));
        for (cue, row) in cues.iter_mut().zip(rows).filter(|(cue, _)| cue.is_due()) {
            let member = chunk.members[row];
            let plan = &self.followers.plans[usize::from(member.crowd)];
            let mut guide = Guide {
                ground: self.followers.ground,
                plan,
                conduct: &mut chunk.conducts[row],
                mover: &mut chunk.movers[row],
                transform: &mut chunk.transforms[row],
                footing: chunk.footings.get_mut(row),
                spot: chunk.seats.get(row).and_then(|seat| self.followers.spots.get(seat.0? as usize)),
                target: chunk.targets.get(row),
                companion: chunk.companions.get(row),
                radius: plan.body_radius,
                random: member.wander_random(self.random),
                seconds: self.seconds,
            };
            *cue = guide.run();
            if let Some(alarm) = chunk.alarms.get_mut(row).filter(|_| chunk.movers[row].has_just_arrived()) {
                *alarm = Alarm::RINGING;
            }
        }
    }
}
