//! Steering agents, and the behaviours that choose their goals.

use glam::Vec2;

use super::layout::Layout;
use super::sanitize::{clamp_ground_position, clamp_or_min};
use super::waypoint::Waypoint;
use crate::random::Random;
use crate::scene::{MAX_SPEED, MoveKind, MoveSpec};

/// The arrival radius: without avoidance, and with avoidance, where another character may stand on the goal.
const ARRIVAL_METRES: f32 = 0.02;
const CROWDED_ARRIVAL_METRES: f32 = 0.5;
/// A mover that tries to walk this far while within a third of this distance of its goal treats the goal as
/// occupied, and gives it up.
const MAX_CIRCLING_METRES: f32 = 12.0;
/// How far ahead on its orbit a character aims when avoidance may push it off the ring. Aiming only one step
/// ahead would turn the character straight back to the ring, and stall it.
const ORBIT_LOOKAHEAD_SECONDS: f32 = 0.7;

/// A steering agent, which walks a character over the ground to a goal. Positions and velocities are x and z.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Mover {
    /// The preferred speed, in metres per second.
    pub speed: f32,
    /// The current state's multiplier on `speed`.
    pub(crate) pace: f32,
    pub(crate) velocity: Vec2,
    /// The goal position. An orbit stores its radius in x instead, and its direction (1 or -1) in y.
    pub(crate) goal: Vec2,
    /// The origin of waypoint offsets.
    pub(crate) spawn_position: Vec2,
    /// The remaining metres that the mover will try to walk before it gives up the goal.
    pub(crate) distance_budget: f32,
    /// The number of goals reached or given up so far.
    pub(crate) goal_index: u32,
    pub(crate) arrived: bool,
    /// True once the mover has reached its last goal.
    pub(crate) resting: bool,
    /// True if a program set the goal, overriding the crowd's behaviour.
    pub(crate) is_user_controlled: bool,
}

impl Mover {
    /// A mover that walks to `goal` and stops there.
    pub fn towards(goal: Vec2, speed: f32) -> Self {
        let goal = clamp_ground_position(goal);
        let velocity = Vec2::ZERO;
        let spawn_position = goal;
        Self {
            speed,
            pace: 1.0,
            velocity,
            goal,
            spawn_position,
            distance_budget: 0.0,
            goal_index: 0,
            arrived: false,
            resting: false,
            is_user_controlled: true,
        }
    }

    /// Overrides the crowd's behaviour: the mover walks to `goal` and stops there.
    pub fn go_to(&mut self, goal: Vec2) {
        self.goal = clamp_ground_position(goal);
        self.is_user_controlled = true;
        self.resting = false;
    }

    /// The current velocity, in metres per second.
    pub fn velocity(&self) -> Vec2 {
        self.velocity
    }

    /// Whether the mover reached a goal in the last step. The arrival radius is 2 cm, or 50 cm with a
    /// [`PersonalSpace`].
    pub fn has_just_arrived(&self) -> bool {
        self.arrived
    }

    /// The preferred speed multiplied by `pace`, and clamped to the valid range.
    #[inline]
    pub(crate) fn speed_at(&self, pace: f32) -> f32 {
        clamp_or_min(self.speed * pace, 0.0, MAX_SPEED)
    }
}

/// The avoidance radius. Characters with this component avoid each other; a character that has no [`Mover`]
/// is a static obstacle.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct PersonalSpace {
    /// In metres.
    pub radius: f32,
}

impl PersonalSpace {
    /// An avoidance radius of `radius` metres.
    pub fn new(radius: f32) -> Self {
        Self { radius }
    }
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
            MoveKind::Stand => Route::Stand,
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
    pub fn mover(&self, spawn_position: Vec2, speed: f32, layout: &Layout, random: Random) -> Mover {
        let mut mover = Mover { is_user_controlled: false, ..Mover::towards(spawn_position, speed) };
        match self.route {
            Route::Orbit => {
                mover.goal = Vec2::new(
                    spawn_position.distance(self.center),
                    if layout.is_on_odd_ring(spawn_position) { 1.0 } else { -1.0 },
                )
            }
            _ => self.choose_goal(&mut mover, spawn_position, random),
        }
        mover
    }

    pub fn has_finished(&self, mover: &Mover) -> bool {
        matches!(self.route, Route::Waypoints { ends_after, .. } if mover.goal_index >= ends_after)
    }

    #[inline]
    fn orbits(&self, mover: &Mover) -> bool {
        matches!(self.route, Route::Orbit) && !mover.is_user_controlled
    }

    fn choose_goal(&self, mover: &mut Mover, position: Vec2, random: Random) {
        match &self.route {
            Route::Stand | Route::Orbit => mover.resting = true,
            Route::Waypoints { points, .. } => {
                mover.goal = mover.spawn_position + points[mover.goal_index as usize % points.len()].offset;
                mover.resting = points.len() == 1 && mover.goal_index > 0;
                mover.distance_budget = MAX_CIRCLING_METRES;
            }
            &Route::Wander { half_area, range } => {
                let mut random = random.fork(mover.goal_index.into());
                let distance = range * random.between(0.35, 1.0);
                let goal = position - self.center
                    + Vec2::from_angle(random.unit() * std::f32::consts::TAU) * distance;
                // Reflect the goal at the border, because clamping goals would gather the crowd there.
                let inside = goal.clamp(-half_area, half_area);
                mover.goal = self.center + (inside * 2.0 - goal).clamp(-half_area, half_area);
                mover.distance_budget = 2.0 * distance;
            }
        }
    }

    /// For a mover without avoidance: accelerates towards the preferred velocity for `seconds`.
    #[inline]
    pub fn walk(&self, mover: &mut Mover, position: Vec2, seconds: f32, random: impl Fn() -> Random) {
        let max_change = self.acceleration * seconds;
        if self.orbits(mover) {
            // An orbit stays on its ring whatever acceleration that takes. Only the change of speed is
            // limited.
            let speed = mover.velocity.length();
            let speed = speed + (mover.speed_at(mover.pace) - speed).clamp(-max_change, max_change);
            mover.velocity = self.along_orbit(mover, position, speed, seconds);
        } else {
            let preferred_velocity = self.towards_goal(mover, position, ARRIVAL_METRES, seconds, random);
            mover.velocity += (preferred_velocity - mover.velocity).clamp_length_max(max_change);
        }
    }

    /// The input to avoidance: the velocity that `mover` would take with no other characters in the way.
    #[inline]
    pub fn preferred_velocity(
        &self,
        mover: &mut Mover,
        position: Vec2,
        seconds: f32,
        random: impl Fn() -> Random,
    ) -> Vec2 {
        if self.orbits(mover) {
            self.along_orbit(mover, position, mover.speed_at(mover.pace), ORBIT_LOOKAHEAD_SECONDS)
        } else {
            self.towards_goal(mover, position, CROWDED_ARRIVAL_METRES, seconds, random)
        }
    }

    /// The velocity with which `mover` spawns, as if it were already walking.
    pub fn initial_velocity(&self, mut mover: Mover, position: Vec2, random: Random) -> Vec2 {
        const SECONDS: f32 = 1.0 / 60.0;
        if self.orbits(&mover) {
            self.along_orbit(&mover, position, mover.speed_at(mover.pace), SECONDS)
        } else {
            self.towards_goal(&mut mover, position, ARRIVAL_METRES, SECONDS, || random)
        }
    }

    /// The velocity towards the point on the ring that `mover` should reach in `seconds`.
    #[inline]
    fn along_orbit(&self, mover: &Mover, position: Vec2, speed: f32, seconds: f32) -> Vec2 {
        let Vec2 { x: radius, y: direction } = mover.goal;
        let offset = position - self.center;
        let outward = offset.normalize_or(Vec2::X);
        let next = (outward * radius + outward.perp() * (direction * speed * seconds)).normalize_or_zero();
        ((next * radius - offset) / seconds).clamp_length_max(speed)
    }

    /// The preferred velocity towards the goal. Advances to the next goal within `arrival_radius` metres.
    #[inline]
    fn towards_goal(
        &self,
        mover: &mut Mover,
        position: Vec2,
        arrival_radius: f32,
        seconds: f32,
        random: impl Fn() -> Random,
    ) -> Vec2 {
        let speed = mover.speed_at(mover.pace);
        let mut distance = position.distance(mover.goal);
        let is_done = distance <= arrival_radius
            || match &self.route {
                _ if mover.is_user_controlled => false,
                Route::Wander { .. } => {
                    mover.distance_budget -= speed * seconds;
                    mover.distance_budget < 0.0
                }
                // Turn towards the next waypoint at the distance where braking for this waypoint would begin.
                Route::Waypoints { points, .. }
                    if distance * self.acceleration <= speed * speed
                        && distance <= points[mover.goal_index as usize % points.len()].rounding =>
                {
                    true
                }
                Route::Waypoints { .. } if distance < MAX_CIRCLING_METRES / 3.0 => {
                    mover.distance_budget -=
                        speed.min(braking_speed(self.acceleration, distance, seconds)) * seconds;
                    mover.distance_budget < 0.0
                }
                _ => false,
            };
        if is_done && !mover.resting {
            mover.arrived = true;
            mover.resting = mover.is_user_controlled;
            mover.goal_index = mover.goal_index.wrapping_add(1);
            if !mover.is_user_controlled {
                self.choose_goal(mover, position, random());
                distance = position.distance(mover.goal);
            }
        }
        if distance <= arrival_radius {
            return Vec2::ZERO;
        }
        let must_brake = speed * speed > self.acceleration * distance || speed * seconds > distance;
        let speed = if must_brake { braking_speed(self.acceleration, distance, seconds) } else { speed };
        (mover.goal - position) * (speed / distance)
    }
}

/// The fastest speed from which a mover can still stop at its goal, with half its acceleration to spare.
#[cold]
fn braking_speed(acceleration: f32, distance: f32, seconds: f32) -> f32 {
    (acceleration * distance).sqrt().min(distance / seconds)
}
