//! The errands that depend on another character: chasing, fleeing and following.

use glam::{Vec2, Vec3Swizzles};

use super::guide::{Course, Guide};
use crate::crowd::errand::{Cue, Errand, Stage};

/// These errands are guided whenever the other has been looked at. This is only for steps that are longer.
const FALLBACK: Cue = Cue::after(0.5);
/// The rate, in 1/s, at which a follower closes on its place.
const CLOSING_RATE: f32 = 1.5;
/// A follower goes up to this much faster than its speed, to catch up.
const MAX_HURRY: f32 = 1.4;
/// Below this speed, in m/s, a leader counts as standing.
const HALTED_SPEED: f32 = 0.15;

impl Guide<'_> {
    pub(super) fn chase(&mut self, distance: f32) -> Course {
        let Some(target) = self.target.and_then(|target| target.seen) else {
            return Course::stand(None, FALLBACK);
        };
        let way = target.ground() - self.transform.ground();
        // One that has stopped does not start again for every shuffle of its target.
        let slack = if self.conduct.stage == Stage::Arrived { 0.2 * distance + 0.05 } else { 0.05 };
        let metres = way.length() - distance;
        if metres <= slack {
            self.arrive(Stage::Arrived);
            return Course::stand(way.try_normalize(), FALLBACK);
        }
        self.conduct.stage = Stage::Travelling;
        let Some(direction) = self.direction_to(target.position) else {
            return Course::stand(way.try_normalize(), FALLBACK);
        };
        let speed = self.speed().min(self.braking_speed(metres) + target.velocity.dot(direction).max(0.0));
        Course { cue: FALLBACK, ..Course::along(direction, speed) }
    }

    pub(super) fn flee(&mut self, distance: f32) -> Course {
        let Some(target) = self.target.and_then(|target| target.seen) else {
            return Course::stand(None, FALLBACK);
        };
        let away = self.transform.ground() - target.ground();
        if away.length() >= distance {
            self.arrive(Stage::Arrived);
            return Course::stand(None, FALLBACK);
        }
        self.conduct.stage = Stage::Travelling;
        // Along a wall if it must, and a little to a side of its own, so that a crowd fans out.
        let away = Vec2::from_angle((self.conduct.habit - 0.5) * 0.5)
            .rotate(away.normalize_or(self.transform.facing));
        let speed = self.speed();
        let options = [0.0_f32, 0.7, -0.7, 1.4, -1.4].map(|radians| {
            let direction = Vec2::from_angle(radians).rotate(away);
            (direction, self.free_metres(direction, speed.max(1.0)) * (1.2 + radians.cos()))
        });
        let (direction, _) =
            options.into_iter().reduce(|a, b| if b.1 > a.1 { b } else { a }).expect("there are five");
        Course { cue: FALLBACK, ..Course::along(direction, speed) }
    }

    pub(super) fn follow(&mut self) -> Course {
        let Some((companion, leader)) = self.companion.and_then(|it| Some((it, it.leader?))) else {
            // What is left of a group goes on as its leader did.
            if self.plan.spec.group.is_some() {
                self.conduct.errand = self.plan.errand.clone();
                self.conduct.direct(self.mover);
            }
            return Course::stand(
                None,
                if matches!(self.conduct.errand, Errand::Follow) { Cue::NEVER } else { Cue::NOW },
            );
        };
        let is_halted = leader.velocity.length() < HALTED_SPEED;
        let (offset, facing) = if is_halted { companion.at_rest } else { (companion.offset.xz(), Vec2::Y) };
        let place = leader.ground() + leader.velocity * self.seconds + leader.world_from_own(offset);
        let way = place - self.transform.ground();
        let near_enough = if self.conduct.stage == Stage::Arrived { 0.5 } else { 0.15 };
        if is_halted && way.length() <= near_enough {
            self.arrive(Stage::Arrived);
            return Course::stand(Some(leader.world_from_own(facing)), FALLBACK);
        }
        self.conduct.stage = Stage::Travelling;
        let max_speed = if self.mover.pace > 0.0 {
            self.mover.speed_at(self.mover.pace.max(1.0)) * MAX_HURRY
        } else {
            0.0
        };
        let is_in_reach = self.standing().is_none_or(|(ground, at)| {
            let (reached, wall) = ground.walk(at, place);
            let rise = ground.cell(reached.cell).height_at(place) - leader.position.y;
            wall.is_none() && rise.abs() <= ground.walker().height + offset.length()
        });
        let velocity = if is_in_reach {
            leader.velocity + way * CLOSING_RATE
        } else {
            // Where walls leave no room beside its leader, it falls in behind.
            let metres = leader.position.distance(self.transform.position)
                - offset.length().min(6.0 * self.radius.max(0.2));
            let direction = self.direction_to(leader.position).unwrap_or_default();
            direction * (leader.velocity.length() + metres * CLOSING_RATE).max(0.0)
        };
        Course {
            velocity: velocity.clamp_length_max(max_speed),
            facing: velocity.try_normalize(),
            cue: FALLBACK,
        }
    }
}
