//! One character's turn at being guided, and the moves that all errands share.

use glam::{Vec2, Vec3};

use crate::crowd::company::Companion;
use crate::crowd::errand::{Conduct, Cue, Errand, Stage};
use crate::crowd::footing::Footing;
use crate::crowd::notice::Target;
use crate::crowd::venue::Spot;
use crate::crowd::{Mover, Plan, Transform};
use crate::navigation::{Field, Ground, Location};
use crate::random::Random;

/// A character is guided this often, and again after this many metres at the latest.
pub(super) const PERIOD_SECONDS: f32 = 0.2;
const PERIOD_METRES: f32 = 0.3;
/// The speed, in m/s, at which it sinks into a seat or gets off a mount, for each metre that is left and half a metre.
const GLIDE_RATE: f32 = 2.0;

pub struct Guide<'a> {
    pub ground: Option<&'a Ground>,
    pub plan: &'a Plan,
    pub conduct: &'a mut Conduct,
    pub mover: &'a mut Mover,
    pub transform: &'a mut Transform,
    pub footing: Option<&'a mut Footing>,
    pub spot: Option<&'a Spot>,
    pub target: Option<&'a Target>,
    pub companion: Option<&'a Companion>,
    pub radius: f32,
    /// The same at every turn.
    pub random: Random,
    /// Of the step.
    pub seconds: f32,
}

/// What an errand asks of a character.
#[derive(Clone, Copy)]
pub(super) struct Course {
    pub velocity: Vec2,
    /// The way to face while it stands.
    pub facing: Option<Vec2>,
    pub cue: Cue,
}

impl Course {
    pub fn stand(facing: Option<Vec2>, cue: Cue) -> Self {
        Self { velocity: Vec2::ZERO, facing, cue }
    }

    /// At a speed of 0, it waits facing the way that it will go.
    pub fn along(direction: Vec2, speed: f32) -> Self {
        let cue = Cue::after(PERIOD_SECONDS.min(PERIOD_METRES / speed));
        Self { velocity: direction * speed, facing: direction.try_normalize(), cue }
    }
}

impl<'a> Guide<'a> {
    /// Sets the mover's preferred velocity, and returns when to do so again.
    pub fn run(&mut self) -> Cue {
        if self.mover.is(Mover::USER_CONTROLLED) {
            return Cue::NEVER;
        }
        let course = match (self.conduct.stage, &self.conduct.errand) {
            (Stage::Gone, _) => Course::stand(None, Cue::ORDERS),
            (Stage::Rising { to }, _) => self.rise(to),
            (Stage::Seated, _) => self.sit(),
            (_, Errand::Own) => self.own(),
            (_, Errand::Fixed | Errand::Ride(_)) => Course::stand(None, Cue::NEVER),
            (_, &Errand::Go(_, then)) => self.go(then),
            (_, &Errand::Chase(metres)) => self.chase(metres),
            (_, &Errand::Flee(metres)) => self.flee(metres),
            (_, Errand::Follow) => self.follow(),
        };
        if self.mover.is(Mover::GUIDED) {
            self.mover.goal = course.velocity;
        }
        let target = self.target.and_then(|target| target.seen).filter(|_| self.conduct.faces_target);
        let to_target = target.and_then(|seen| (seen.ground() - self.transform.ground()).try_normalize());
        self.mover.set(Mover::AVERTED, to_target.is_some());
        let facing = to_target.or(course.facing.filter(|_| course.velocity == Vec2::ZERO));
        let is_riding = matches!(self.conduct.errand, Errand::Ride(_));
        // Until it has stopped, the walk turns it.
        if facing.is_some() && to_target.is_none() && self.mover.velocity != Vec2::ZERO {
            return if course.cue == Cue::NEVER { Cue::after(PERIOD_SECONDS) } else { course.cue };
        }
        let is_turning = facing.is_some_and(|facing| !is_riding && !self.turn_to(facing));
        if is_turning && course.cue != Cue::ORDERS { Cue::NOW } else { course.cue }
    }

    /// The crowd's behaviour walks it. It only has to face its goal while a state keeps it waiting.
    fn own(&self) -> Course {
        let waits = self.mover.pace == 0.0 && self.plan.behaviour.has_waypoints();
        Course::stand(
            (self.mover.goal - self.transform.ground()).try_normalize().filter(|_| waits),
            Cue::NEVER,
        )
    }

    fn sit(&mut self) -> Course {
        let has_settled = self.spot.is_none_or(|spot| self.glide_to(spot.position));
        Course::stand(None, if has_settled { Cue::NEVER } else { Cue::NOW })
    }

    fn rise(&mut self, to: Vec3) -> Course {
        if self.glide_to(to) {
            if let Some((footing, ground)) = self.footing.as_deref_mut().zip(self.ground) {
                *footing = Footing::near(ground, self.transform);
                self.transform.position = footing.position();
            }
            self.conduct.stage = Stage::Travelling;
            self.conduct.direct(self.mover);
        }
        Course::stand(None, Cue::NOW)
    }

    /// Returns whether it is there.
    fn glide_to(&mut self, to: Vec3) -> bool {
        let position = &mut self.transform.position;
        *position = position.move_towards(to, GLIDE_RATE * (position.distance(to) + 0.5) * self.seconds);
        // A position that is not finite is nowhere, and would never get there.
        *position = if position.is_finite() { *position } else { to };
        *position == to
    }

    /// Turns for one step. Returns whether it now faces that way.
    pub(super) fn turn_to(&mut self, facing: Vec2) -> bool {
        let current = self.transform.facing.normalize_or(Vec2::Y);
        let max_radians = self.plan.behaviour.turn_rate * self.seconds;
        let radians = current.angle_to(facing);
        let is_there = radians.abs() <= max_radians;
        self.transform.facing =
            if is_there { facing } else { Vec2::from_angle(max_radians.copysign(radians)).rotate(current) };
        is_there
    }

    pub(super) fn standing(&self) -> Option<(&'a Ground, Location)> {
        self.ground.zip(self.footing.as_ref()?.standing())
    }

    /// Its speed in its state. People take stairs at about 0.6 of their speed on the level.
    pub(super) fn speed(&self) -> f32 {
        let steepness =
            self.standing().map_or(0.0, |(ground, at)| ground.cell(at.cell).slope.length_squared());
        self.mover.speed_at(self.mover.pace) / (1.0 + 1.4 * steepness.min(0.5))
    }

    /// The fastest that it can go and still stop within `metres`.
    pub(super) fn braking_speed(&self, metres: f32) -> f32 {
        (self.plan.behaviour.acceleration * metres / 2.0).sqrt().min(metres / PERIOD_SECONDS)
    }

    /// Raises the arrival, once.
    pub(super) fn arrive(&mut self, stage: Stage) {
        if std::mem::replace(&mut self.conduct.stage, stage) != stage {
            self.mover.set(Mover::ARRIVED, true);
        }
    }

    /// The direction to `goal`: straight if nothing is in the way, and otherwise along a route of its own. `None` if
    /// there is no way.
    pub(super) fn direction_to(&mut self, goal: Vec3) -> Option<Vec2> {
        /// How many points of its route it may skip at one turn.
        const MAX_SKIPPED: usize = 12;
        let point = Vec2::new(goal.x, goal.z);
        let straight = (point - self.transform.ground()).normalize_or_zero();
        let Some((ground, at)) = self.standing() else { return Some(straight) };
        let route = &mut self.conduct.route;
        let (reached, wall) = ground.walk(at, point);
        let height = ground.walker().height;
        if wall.is_none() && (ground.cell(reached.cell).height_at(point) - goal.y).abs() <= height {
            route.clear();
            return Some(straight);
        }
        let is_stale = |route: &[Location]| {
            route[0].point.distance(point) > height + at.point.distance(point) / 4.0
                || !ground.sees(at, route[route.len() - 1])
        };
        if route.is_empty() || is_stale(route) {
            let island = ground.cell(at.cell).island;
            *route = Field::route(ground, at, ground.nearest(goal, height, |cell| cell.island == island)?)?;
        }
        let skipped =
            route.iter().rev().skip(1).take(MAX_SKIPPED).take_while(|&&next| ground.sees(at, next)).count();
        route.truncate(route.len() - skipped);
        route.last().map(|next| (next.point - at.point).normalize_or_zero())
    }

    /// How far it can walk in `direction`, up to `metres`.
    pub(super) fn free_metres(&self, direction: Vec2, metres: f32) -> f32 {
        let Some((ground, at)) = self.standing() else { return metres };
        ground.walk(at, at.point + direction * metres).0.point.distance(at.point)
    }
}

impl Conduct {
    /// Sets the flags of `mover` that follow from the errand and the stage.
    pub(super) fn direct(&mut self, mover: &mut Mover) {
        let is_fixed = matches!(self.errand, Errand::Fixed | Errand::Ride(_))
            || matches!(self.stage, Stage::Turning | Stage::Seated | Stage::Rising { .. });
        let is_guided = is_fixed || !matches!(self.errand, Errand::Own);
        match (mover.is(Mover::GUIDED), is_guided) {
            (false, true) => self.own_goal = (mover.goal, mover.flags),
            (true, false) => (mover.goal, mover.flags) = (self.own_goal.0, self.own_goal.1 & !Mover::ARRIVED),
            _ => {}
        }
        mover.set(Mover::GUIDED, is_guided);
        mover.set(Mover::FIXED, is_fixed);
        mover.set(Mover::PEDESTRIAN, matches!(self.errand, Errand::Go(..)));
        if is_guided {
            mover.set(Mover::USER_CONTROLLED, false);
            // It keeps going until it is guided, at the end of this step.
            mover.goal = if is_fixed { Vec2::ZERO } else { mover.velocity };
            mover.velocity = mover.goal;
        }
    }

    /// For a character that is being spawned.
    pub fn begin(&mut self, errand: Errand, stage: Stage, mover: &mut Mover) -> Cue {
        (self.errand, self.stage) = (errand, stage);
        self.direct(mover);
        Cue::after(self.habit * 2.0 * PERIOD_SECONDS)
    }
}
