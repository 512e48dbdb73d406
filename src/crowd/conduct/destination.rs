//! The `goto` errand: along a field to a place or a spot, and what follows there.

use glam::Vec2;

use super::guide::{Course, Guide, PERIOD_SECONDS};
use crate::crowd::errand::{Cue, Errand, Stage};
use crate::crowd::footing::Stance;
use crate::crowd::venue::Destination;
use crate::navigation::{Ground, Location};
use crate::scene::Then;

/// Within this many walker heights of the nearest spot, a character claims one or waits for one.
const CLAIMING_HEIGHTS: f32 = 3.0;
/// How far a walker looks for walls, in walker heights, and how far to either side of its route. A wider angle would
/// miss the end of a thin wall.
const WHISKER_HEIGHTS: f32 = 3.0;
const WHISKER_RADIANS: f32 = 0.35;
/// The share of the room between the walls that it keeps to the nearer one, from the boldest walker to the shyest.
const CLEARANCE_SHARES: [f32; 2] = [0.08, 0.32];
/// It keeps this much more from a wall on its left, so that two streams pass a corner side by side.
const KEEP_RIGHT_SHARE: f32 = 0.2;
/// The most that it turns off its route to keep from a wall. Below a right angle, it still makes headway.
const MAX_SWERVE_RADIANS: f32 = 1.05;
/// It swerves fully once it lacks this share of its clearance.
const FULL_SWERVE_LACK: f32 = 1.0 / 3.0;
/// One that is held up swerves only by this share, or a queue would circle its door.
const HELD_UP_SWERVE: f32 = 0.6;
/// A course holds for this share of the way to the nearer wall ahead: the first if it is straight, and the second from
/// half of a full swerve on.
const HOLDING_SHARES: [f32; 2] = [0.35, 0.1];
/// Below this speed, in m/s, it waits. A course at such a speed would hold for far too long.
const MIN_SPEED: f32 = 1e-3;

impl Guide<'_> {
    /// Brings a character that is being spawned up to speed, and returns the way that it faces.
    pub fn set_off(&mut self) -> Option<Vec2> {
        let (Errand::Go(destination, _), Some((ground, at))) = (&self.conduct.errand, self.standing()) else {
            return None;
        };
        let way = destination.field.way(ground, at).filter(|way| way.metres > 0.0)?;
        let direction = (way.aim - at.point).try_normalize()?;
        self.mover.goal = direction * self.speed();
        self.mover.velocity = self.mover.goal;
        Some(direction)
    }

    pub(super) fn go(&mut self, then: Then) -> Course {
        let idle = Course::stand(None, Cue::after(1.0));
        let (Errand::Go(destination, _), Some((ground, at))) = (&self.conduct.errand, self.standing()) else {
            return idle;
        };
        match self.conduct.stage {
            Stage::Settling { goal, seconds_left } => return self.settle(goal, seconds_left),
            Stage::Approaching | Stage::Turning => return self.take_spot(ground, at, then),
            Stage::Waiting { .. } => return Course::stand(None, Cue::ORDERS),
            Stage::Arrived => return Course::stand(None, Cue::NEVER),
            _ => {}
        }
        let Some(way) = destination.field.way(ground, at) else { return idle };
        let speed = self.speed();
        if !destination.spot_sets.is_empty() && way.metres <= CLAIMING_HEIGHTS * ground.walker().height {
            self.conduct.stage = Stage::Waiting { seconds: 0.0 };
            return Course {
                cue: Cue::ORDERS,
                ..Course::along((way.aim - at.point).normalize_or_zero(), speed)
            };
        }
        if way.metres == 0.0 && then == Then::Leave {
            self.arrive(Stage::Gone);
            return Course { velocity: self.mover.velocity, facing: None, cue: Cue::ORDERS };
        }
        if way.metres == 0.0 {
            let goal = self.room_in(destination, ground, at);
            return self.settle(goal, 3.0 + 3.0 * goal.distance(at.point) / speed.max(0.1));
        }
        let direction = (way.aim - at.point).normalize_or_zero();
        if speed < MIN_SPEED {
            return Course::stand(direction.try_normalize(), idle.cue);
        }
        let (swerve, free_metres) = self.swerve(ground, direction, way.metres);
        let course = Course::along(Vec2::from_angle(swerve).rotate(direction), speed);
        let [straight, swerving] = HOLDING_SHARES;
        let share = straight + (swerving - straight) * (2.0 * swerve.abs() / MAX_SWERVE_RADIANS).min(1.0);
        let holding_seconds = (free_metres * share).min(way.aim.distance(at.point)) / speed;
        Course {
            cue: Cue::after(course.cue.seconds().max(holding_seconds).min(way.metres / speed)),
            ..course
        }
    }

    /// Shortest routes all touch the same corners. So each walker keeps a share of its own of the room that it sees
    /// between the walls ahead, which spreads a stream over its corridor. Returns the radians to turn by, and the
    /// metres to the nearer wall.
    fn swerve(&self, ground: &Ground, direction: Vec2, metres_left: f32) -> (f32, f32) {
        let height = ground.walker().height;
        let reach = (WHISKER_HEIGHTS * height).min(metres_left);
        let [left, right] = [-1.0, 1.0]
            .map(|side| self.free_metres(Vec2::from_angle(side * WHISKER_RADIANS).rotate(direction), reach));
        let [bold, shy] = CLEARANCE_SHARES;
        let share =
            bold + (shy - bold) * self.conduct.habit + if left < right { KEEP_RIGHT_SHARE } else { 0.0 };
        let lack = 1.0 - left.min(right) / ((left + right) * share);
        let need = (lack / FULL_SWERVE_LACK).clamp(0.0, 1.0);
        let freedom =
            (self.mover.velocity.length_squared() / self.speed().powi(2)).clamp(HELD_UP_SWERVE, 1.0);
        let has_room = (left.max(right) / height).min(1.0);
        ((MAX_SWERVE_RADIANS * need * freedom * has_room).max(0.0).copysign(right - left), left.min(right))
    }

    /// A point to stand at, within the place and in sight, and far enough in to leave room for the rest of the crowd.
    fn room_in(&self, destination: &Destination, ground: &Ground, at: Location) -> Vec2 {
        const TRIES: usize = 12;
        let mut random = self.random;
        let reach = (self.plan.count as f32).sqrt() * 3.0 * self.radius.max(ground.walker().radius)
            + ground.walker().height;
        let ahead = self.mover.velocity.normalize_or(self.transform.facing);
        let points = (0..TRIES).filter_map(|attempt| {
            // Later tries are nearer, for a place that is small.
            let metres = reach * random.unit().sqrt() * 0.8_f32.powi(attempt as i32);
            let target = at.point + Vec2::from_angle(random.between(-1.4, 1.4)).rotate(ahead) * metres;
            let (reached, wall) = ground.walk(at, target);
            (wall.is_none() && destination.field.metres(reached) == Some(0.0)).then_some(target)
        });
        { points }.next().unwrap_or(at.point)
    }

    fn settle(&mut self, goal: Vec2, seconds_left: f32) -> Course {
        let way = goal - self.transform.ground();
        if way.length() <= self.radius.max(0.1) || seconds_left <= 0.0 {
            self.arrive(Stage::Arrived);
            return Course::stand(None, Cue::NEVER);
        }
        let course = Course::along(way.normalize(), self.speed().min(self.braking_speed(way.length())));
        self.conduct.stage =
            Stage::Settling { goal, seconds_left: seconds_left - course.cue.seconds().max(self.seconds) };
        course
    }

    fn take_spot(&mut self, ground: &Ground, at: Location, then: Then) -> Course {
        let Some((spot, approach)) = self.spot.and_then(|spot| Some((spot, spot.approach?))) else {
            self.conduct.stage = Stage::Travelling;
            return Course::stand(None, Cue::NOW);
        };
        let goal = ground.position(approach);
        let metres = goal.distance(self.transform.position);
        // A neighbour in the next seat may keep it from coming closer.
        let is_held_up = self.mover.velocity.length() < 0.3 * self.speed();
        let near_enough = ground.walker().radius + if is_held_up { 2.0 * self.radius } else { 0.0 };
        if self.conduct.stage == Stage::Approaching && (metres > near_enough || !ground.sees(at, approach)) {
            return match self.direction_to(goal) {
                Some(direction) => Course::along(direction, self.speed().min(self.braking_speed(metres))),
                None => Course::stand(None, Cue::after(10.0 * PERIOD_SECONDS)),
            };
        }
        if then == Then::Leave {
            self.arrive(Stage::Gone);
            return Course::stand(None, Cue::ORDERS);
        }
        self.conduct.route = Vec::new();
        self.conduct.stage = Stage::Turning;
        self.conduct.direct(self.mover);
        if self.turn_to(spot.facing) {
            self.arrive(Stage::Seated);
            self.footing.iter_mut().for_each(|footing| footing.stance = Stance::Lifted);
        }
        Course::stand(None, Cue::NOW)
    }
}
