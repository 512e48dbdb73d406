//! How a crowd's movers choose their goals, and the velocity that takes them there.

use glam::Vec2;

use super::Mover;
use super::layout::Layout;
use super::waypoint::Waypoint;
use crate::navigation::{Ground, Location};
use crate::random::Random;
use crate::scene::{MoveKind, MoveSpec};

/// A mover that tries to walk this far while within a third of this distance of its goal treats the goal as
/// occupied, and gives it up.
const MAX_CIRCLING_METRES: f32 = 12.0;
/// How far ahead on its orbit a character aims when avoidance may push it off the ring. Aiming only one step
/// ahead would turn the character straight back to the ring, and stall it.
const ORBIT_LOOKAHEAD_SECONDS: f32 = 0.7;

/// Where a mover that follows waypoints was spawned, which their offsets count from. Only one that reaches a goal reads it.
#[derive(Clone, Copy, Debug)]
pub struct RouteOrigin(Vec2);

/// One mover, as a [`Behaviour`] sees it.
pub struct Walker<'a> {
    pub mover: &'a mut Mover,
    pub origin: Option<RouteOrigin>,
    pub position: Vec2,
    /// In a world.
    pub footing: Option<(&'a Ground, Location)>,
    /// Whether it has a personal space.
    pub avoids: bool,
    /// The same in every step.
    pub random: Random,
}

/// Within this many metres of its goal, a mover has arrived. With avoidance, another character may stand on the goal.
pub const fn arrival_radius(avoids: bool) -> f32 {
    if avoids { 0.5 } else { 0.02 }
}

/// How a crowd's movers choose their goals.
#[derive(Clone, Debug)]
pub struct Behaviour {
    route: Route,
    center: Vec2,
    /// In metres per second squared.
    pub acceleration: f32,
    /// In radians per second.
    pub turn_rate: f32,
}

#[derive(Clone, Debug)]
enum Route {
    Stand,
    Wander {
        half_area: Vec2,
        range: f32,
    },
    /// The points are visited in a loop. The route counts as finished after `ends_after` points.
    Waypoints {
        points: Vec<Waypoint>,
        ends_after: u32,
    },
    Orbit,
}

impl Behaviour {
    /// With `leave_at_end`, characters despawn at the path's last point, so that corner is not rounded.
    pub fn new(spec: Option<&MoveSpec>, layout: &Layout, leave_at_end: bool) -> Self {
        let route = spec.map_or(Route::Stand, |spec| match spec.kind {
            MoveKind::Stand | MoveKind::Goto | MoveKind::Follow | MoveKind::Ride => Route::Stand,
            MoveKind::Orbit => Route::Orbit,
            MoveKind::Wander => {
                let range = spec.range.unwrap_or(12.0);
                let default_half_area =
                    if layout.half_size == Vec2::ZERO { Vec2::splat(range / 2.0) } else { layout.half_size };
                Route::Wander {
                    half_area: spec.area.map_or(default_half_area, |area| Vec2::from(area.0) / 2.0),
                    range,
                }
            }
            MoveKind::Travel => Route::Waypoints {
                points: [spec.by.map_or(Vec2::ZERO, |by| by.0.into()), Vec2::ZERO].map(Waypoint::stop).into(),
                ends_after: 1,
            },
            MoveKind::Path => {
                let offsets: Vec<Vec2> =
                    spec.points.iter().flatten().map(|point| Vec2::from(point.0) - layout.center).collect();
                let mut points = Waypoint::path(&offsets);
                if let Some(last) = points.last_mut().filter(|_| leave_at_end) {
                    *last = Waypoint::stop(last.offset);
                }
                Route::Waypoints { ends_after: points.len() as u32, points }
            }
        });
        let acceleration = spec.and_then(|spec| spec.acceleration).unwrap_or(6.0);
        let turn_rate = spec.and_then(|spec| spec.turning).unwrap_or(360.0).to_radians();
        Self { route, center: layout.center, acceleration, turn_rate }
    }

    /// A mover that starts at `spawn_position`, with its first goal.
    pub fn mover(
        &self,
        spawn_position: Vec2,
        footing: Option<(&Ground, Location)>,
        speed: f32,
        layout: &Layout,
        random: Random,
    ) -> (Mover, Option<RouteOrigin>) {
        let mut mover = Mover { flags: 0, ..Mover::towards(spawn_position, speed) };
        let origin = matches!(self.route, Route::Waypoints { .. }).then_some(RouteOrigin(mover.goal));
        match self.route {
            Route::Orbit => {
                mover.goal = Vec2::new(
                    spawn_position.distance(self.center),
                    if layout.is_on_odd_ring(spawn_position) { 1.0 } else { -1.0 },
                )
            }
            _ => self.choose_goal(&mut mover, origin, spawn_position, footing, random),
        }
        (mover, origin)
    }

    pub fn has_finished(&self, mover: &Mover) -> bool {
        matches!(self.route, Route::Waypoints { ends_after, .. } if mover.goal_index() >= ends_after)
    }

    pub fn has_waypoints(&self) -> bool {
        matches!(self.route, Route::Waypoints { .. })
    }

    /// For a mover that a wall has stopped for `seconds`. After two of those, it gives its goal up.
    pub fn note_blocked(mover: &mut Mover, seconds: f32) {
        mover.distance_budget =
            mover.distance_budget.min(MAX_CIRCLING_METRES) - MAX_CIRCLING_METRES / 2.0 * seconds;
    }

    /// Whether a mover's goal is a ring and not a point, unless a program has set it.
    pub fn is_orbit(&self) -> bool {
        matches!(self.route, Route::Orbit)
    }

    /// Within this many metres of its goal, a mover uses up its distance budget.
    pub fn budget_radius(&self) -> f32 {
        match self.route {
            Route::Wander { .. } => f32::INFINITY,
            Route::Waypoints { .. } => MAX_CIRCLING_METRES / 3.0,
            Route::Stand | Route::Orbit => 0.0,
        }
    }

    fn orbits(&self, mover: &Mover) -> bool {
        self.is_orbit() && !mover.is(Mover::USER_CONTROLLED)
    }

    fn choose_goal(
        &self,
        mover: &mut Mover,
        origin: Option<RouteOrigin>,
        position: Vec2,
        footing: Option<(&Ground, Location)>,
        random: Random,
    ) {
        match &self.route {
            Route::Stand | Route::Orbit => mover.set(Mover::RESTING, true),
            Route::Waypoints { points, .. } => {
                let offset = |goal_index: u32| points[goal_index as usize % points.len()].offset;
                // A program may have copied the mover to an entity of its own. Its last goal still tells the origin.
                let origin = origin
                    .map_or_else(|| mover.goal - offset(mover.goal_index().saturating_sub(1)), |it| it.0);
                mover.goal = origin + offset(mover.goal_index());
                mover.set(Mover::RESTING, points.len() == 1 && mover.goal_index() > 0);
                mover.distance_budget = MAX_CIRCLING_METRES;
            }
            &Route::Wander { half_area, range } => {
                let mut random = random.fork(mover.goal_index().into());
                let mut draw = || {
                    let distance = range * random.between(0.35, 1.0);
                    let goal = position - self.center
                        + Vec2::from_angle(random.unit() * std::f32::consts::TAU) * distance;
                    // Reflect the goal at the border, because clamping goals would gather the crowd there.
                    let inside = goal.clamp(-half_area, half_area);
                    (self.center + (inside * 2.0 - goal).clamp(-half_area, half_area), 2.0 * distance)
                };
                (mover.goal, mover.distance_budget) = match footing {
                    Some((ground, at)) => short_of_walls(ground, at, draw),
                    None => draw(),
                };
            }
        }
    }

    /// The velocity that `walker` would take for the next `seconds` with no other characters in the way. A walker
    /// that is done with its goal gets the next one.
    pub fn preferred_velocity(&self, walker: Walker, seconds: f32) -> Vec2 {
        if !self.orbits(walker.mover) {
            return self.towards_goal(walker, seconds);
        }
        let Walker { mover, position, .. } = walker;
        let preferred_speed = mover.speed_at(mover.pace);
        if walker.avoids {
            return self.along_orbit(mover, position, preferred_speed, ORBIT_LOOKAHEAD_SECONDS);
        }
        // An orbit stays on its ring whatever acceleration that takes. Only the change of speed is limited.
        let max_change = self.acceleration * seconds;
        let speed = mover.velocity.length();
        let speed = speed + (preferred_speed - speed).clamp(-max_change, max_change);
        mover.velocity = self.along_orbit(mover, position, speed, seconds);
        mover.velocity
    }

    /// The velocity with which `mover` spawns, as if it were already walking.
    pub fn initial_velocity(
        &self,
        mut mover: Mover,
        origin: Option<RouteOrigin>,
        position: Vec2,
        random: Random,
    ) -> Vec2 {
        const SECONDS: f32 = 1.0 / 60.0;
        if self.orbits(&mover) {
            self.along_orbit(&mover, position, mover.speed_at(mover.pace), SECONDS)
        } else {
            let walker = Walker { mover: &mut mover, origin, position, footing: None, avoids: false, random };
            self.towards_goal(walker, SECONDS)
        }
    }

    /// The velocity towards the point on the ring that `mover` should reach in `seconds`.
    fn along_orbit(&self, mover: &Mover, position: Vec2, speed: f32, seconds: f32) -> Vec2 {
        let Vec2 { x: radius, y: direction } = mover.goal;
        let offset = position - self.center;
        let outward = offset.normalize_or(Vec2::X);
        let next = (outward * radius + outward.perp() * (direction * speed * seconds)).normalize_or_zero();
        ((next * radius - offset) / seconds).clamp_length_max(speed)
    }

    fn towards_goal(
        &self,
        Walker { mover, origin, position, footing, avoids, random }: Walker,
        seconds: f32,
    ) -> Vec2 {
        let arrival_radius = arrival_radius(avoids);
        let speed = mover.speed_at(mover.pace);
        let mut distance = position.distance(mover.goal);
        let is_user_controlled = mover.is(Mover::USER_CONTROLLED);
        let is_done = distance <= arrival_radius
            || match &self.route {
                _ if is_user_controlled => false,
                Route::Wander { .. } => {
                    mover.distance_budget -= speed * seconds;
                    mover.distance_budget < 0.0
                }
                Route::Waypoints { .. } if mover.distance_budget < 0.0 => true,
                // Turn towards the next waypoint at the distance where braking for this waypoint would begin.
                Route::Waypoints { points, .. }
                    if distance * self.acceleration <= speed * speed
                        && distance <= points[mover.goal_index() as usize % points.len()].rounding =>
                {
                    true
                }
                Route::Waypoints { .. } if distance < self.budget_radius() => {
                    mover.distance_budget -=
                        speed.min(braking_speed(self.acceleration, distance, seconds)) * seconds;
                    mover.distance_budget < 0.0
                }
                _ => false,
            };
        if is_done && !mover.is(Mover::RESTING) {
            mover.set(Mover::ARRIVED, true);
            mover.set(Mover::RESTING, is_user_controlled);
            mover.count_goal();
            if !is_user_controlled {
                self.choose_goal(mover, origin, position, footing, random);
                distance = position.distance(mover.goal);
            }
        }
        if distance <= arrival_radius {
            return Vec2::ZERO;
        }
        let must_brake = speed * speed > self.acceleration * distance || speed * seconds > distance;
        let speed = if must_brake { braking_speed(self.acceleration, distance, seconds) } else { speed };
        (mover.goal - position) / distance * speed
    }
}

/// The fastest speed from which a mover can still stop at its goal, with half its acceleration to spare.
fn braking_speed(acceleration: f32, distance: f32, seconds: f32) -> f32 {
    (acceleration * distance).sqrt().min(distance / seconds)
}

/// The first of a few goals that `draw` gives that can be walked to, or else the one with the longest walk before a wall.
fn short_of_walls(ground: &Ground, at: Location, mut draw: impl FnMut() -> (Vec2, f32)) -> (Vec2, f32) {
    const TRIES: usize = 5;
    let mut best = (at.point, 0.0);
    for _ in 0..TRIES {
        let (goal, budget) = draw();
        let (reached, wall) = ground.walk(at, goal);
        if wall.is_none() {
            return (goal, budget);
        }
        if reached.point.distance(at.point) * 0.7 > best.0.distance(at.point) {
            best = (at.point.lerp(reached.point, 0.7), budget);
        }
    }
    best
}
