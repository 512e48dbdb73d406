//! Where a character wants to go.

use glam::Vec2;

use super::bounded::{bounded, bounded_ground};
use super::layout::Layout;
use super::waypoint::Waypoint;
use crate::random::Random;
use crate::scene::{MAX_SPEED, MoveKind, MoveSpec};

/// How near a goal counts as there: alone, and where others may be standing on it.
const ARRIVAL_METRES: f32 = 0.02;
const CROWDED_ARRIVAL_METRES: f32 = 0.5;
/// One that has tried to walk this far, all within a third of it from its goal, finds the goal taken.
const CIRCLING_METRES: f32 = 12.0;
/// How far ahead on its orbit a character aims when others may push it off. Aiming at the next step
/// would turn it straight back to the ring, and stall it.
const ORBIT_FORESIGHT_SECONDS: f32 = 0.7;

/// Walks a character over the ground. Positions and velocities are x and z.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Mover {
    /// The speed that it prefers, in metres a second.
    pub speed: f32,
    /// Its state's factor on `speed`.
    pub(crate) pace: f32,
    pub(crate) velocity: Vec2,
    /// For an orbit: its radius, and its direction as 1 or -1.
    pub(crate) goal: Vec2,
    /// Where it started.
    pub(crate) home: Vec2,
    /// The metres that it will still try to walk before it gives up its goal.
    pub(crate) patience: f32,
    /// How many goals it has had.
    pub(crate) leg: u32,
    pub(crate) arrived: bool,
    /// It has reached a goal with none after it.
    pub(crate) resting: bool,
    /// A program gave it its goal, in place of its crowd.
    pub(crate) directed: bool,
}

impl Mover {
    /// Heading for `goal`, where it will stop.
    pub fn towards(goal: Vec2, speed: f32) -> Self {
        let goal = bounded_ground(goal);
        let (velocity, home) = (Vec2::ZERO, goal);
        Self {
            speed,
            pace: 1.0,
            velocity,
            goal,
            home,
            patience: 0.0,
            leg: 0,
            arrived: false,
            resting: false,
            directed: true,
        }
    }

    /// Leaves its crowd's behaviour and heads for `goal`, where it will stop.
    pub fn go_to(&mut self, goal: Vec2) {
        (self.goal, self.directed, self.resting) = (bounded_ground(goal), true, false);
    }

    /// In metres a second.
    pub fn velocity(&self) -> Vec2 {
        self.velocity
    }

    /// Whether it reached a goal in the last step: within 2 cm, or with a [`PersonalSpace`] within 50.
    pub fn has_just_arrived(&self) -> bool {
        self.arrived
    }

    /// The speed that it wants at `pace`.
    #[inline]
    pub(crate) fn speed_at(&self, pace: f32) -> f32 {
        bounded(self.speed * pace, 0.0, MAX_SPEED)
    }
}

/// Makes a character avoid all others that have one. Without a [`Mover`], it is an obstacle to them.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct PersonalSpace {
    /// In metres.
    pub radius: f32,
}

impl PersonalSpace {
    /// Of `radius` metres.
    pub fn new(radius: f32) -> Self {
        Self { radius }
    }
}

/// How a crowd's movers choose their goals.
#[derive(Clone, Debug)]
pub struct Behaviour {
    route: Route,
    center: Vec2,
    /// Metres a second squared.
    pub acceleration: f32,
    /// Radians a second.
    pub turning: f32,
}

#[derive(Clone, Debug)]
enum Route {
    Stand,
    Wander {
        half_area: Vec2,
        range: f32,
    },
    /// Visited in a loop. `ends_after` of them make the journey.
    Waypoints {
        points: Vec<Waypoint>,
        ends_after: u32,
    },
    Orbit,
}

impl Behaviour {
    /// Those who `leave_at_end` go all the way to their path's last point.
    pub fn new(spec: Option<&MoveSpec>, layout: &Layout, leave_at_end: bool) -> Self {
        let route = spec.map_or(Route::Stand, |spec| match spec.kind {
            MoveKind::Stand => Route::Stand,
            MoveKind::Orbit => Route::Orbit,
            MoveKind::Wander => {
                let range = spec.range.unwrap_or(12.0);
                let own =
                    if layout.half_size == Vec2::ZERO { Vec2::splat(range / 2.0) } else { layout.half_size };
                Route::Wander { half_area: spec.area.map_or(own, |area| Vec2::from(area.0) / 2.0), range }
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
        let turning = spec.and_then(|spec| spec.turning).unwrap_or(360.0).to_radians();
        Self { route, center: layout.center, acceleration, turning }
    }

    /// A mover that starts at `home`, with its first goal.
    pub fn mover(&self, home: Vec2, speed: f32, layout: &Layout, random: Random) -> Mover {
        let mut mover = Mover { directed: false, ..Mover::towards(home, speed) };
        match self.route {
            Route::Orbit => {
                mover.goal = Vec2::new(
                    home.distance(self.center),
                    if layout.is_on_odd_ring(home) { 1.0 } else { -1.0 },
                )
            }
            _ => self.choose_goal(&mut mover, home, random),
        }
        mover
    }

    pub fn has_finished(&self, mover: &Mover) -> bool {
        matches!(self.route, Route::Waypoints { ends_after, .. } if mover.leg >= ends_after)
    }

    #[inline]
    fn orbits(&self, mover: &Mover) -> bool {
        matches!(self.route, Route::Orbit) && !mover.directed
    }

    fn choose_goal(&self, mover: &mut Mover, position: Vec2, random: Random) {
        match &self.route {
            Route::Stand | Route::Orbit => mover.resting = true,
            Route::Waypoints { points, .. } => {
                mover.goal = mover.home + points[mover.leg as usize % points.len()].offset;
                (mover.resting, mover.patience) = (points.len() == 1 && mover.leg > 0, CIRCLING_METRES);
            }
            &Route::Wander { half_area, range } => {
                let mut random = random.fork(mover.leg.into());
                let distance = range * random.between(0.35, 1.0);
                let goal = position - self.center
                    + Vec2::from_angle(random.unit() * std::f32::consts::TAU) * distance;
                // Mirrored at the border, since goals clamped to it would gather the crowd there.
                let inside = goal.clamp(-half_area, half_area);
                mover.goal = self.center + (inside * 2.0 - goal).clamp(-half_area, half_area);
                mover.patience = 2.0 * distance;
            }
        }
    }

    /// Takes the velocity of a `mover` that avoids nobody as near to its wish as it can in `seconds`.
    #[inline]
    pub fn walk(&self, mover: &mut Mover, position: Vec2, seconds: f32, random: impl Fn() -> Random) {
        let max_change = self.acceleration * seconds;
        if self.orbits(mover) {
            // It keeps to its ring whatever acceleration that takes. Only its speed is slow to change.
            let speed = mover.velocity.length();
            let speed = speed + (mover.speed_at(mover.pace) - speed).clamp(-max_change, max_change);
            mover.velocity = self.along_orbit(mover, position, speed, seconds);
        } else {
            let wish = self.towards_goal(mover, position, ARRIVAL_METRES, seconds, random);
            mover.velocity += (wish - mover.velocity).clamp_length_max(max_change);
        }
    }

    /// The velocity that `mover` would take if the others were not in its way.
    #[inline]
    pub fn prefer(
        &self,
        mover: &mut Mover,
        position: Vec2,
        seconds: f32,
        random: impl Fn() -> Random,
    ) -> Vec2 {
        if self.orbits(mover) {
            self.along_orbit(mover, position, mover.speed_at(mover.pace), ORBIT_FORESIGHT_SECONDS)
        } else {
            self.towards_goal(mover, position, CROWDED_ARRIVAL_METRES, seconds, random)
        }
    }

    /// The velocity of a `mover` that is already under way when it spawns.
    pub fn first_velocity(&self, mut mover: Mover, position: Vec2, random: Random) -> Vec2 {
        const SECONDS: f32 = 1.0 / 60.0;
        if self.orbits(&mover) {
            self.along_orbit(&mover, position, mover.speed_at(mover.pace), SECONDS)
        } else {
            self.towards_goal(&mut mover, position, ARRIVAL_METRES, SECONDS, || random)
        }
    }

    /// Towards the point of its ring that it should reach in `seconds`.
    #[inline]
    fn along_orbit(&self, mover: &Mover, position: Vec2, speed: f32, seconds: f32) -> Vec2 {
        let (Vec2 { x: radius, y: direction }, offset) = (mover.goal, position - self.center);
        let outward = offset.normalize_or(Vec2::X);
        let next = (outward * radius + outward.perp() * (direction * speed * seconds)).normalize_or_zero();
        ((next * radius - offset) / seconds).clamp_length_max(speed)
    }

    /// Moves on to the next goal when this one is `within` so many metres.
    #[inline]
    fn towards_goal(
        &self,
        mover: &mut Mover,
        position: Vec2,
        within: f32,
        seconds: f32,
        random: impl Fn() -> Random,
    ) -> Vec2 {
        let (speed, mut distance) = (mover.speed_at(mover.pace), position.distance(mover.goal));
        let is_done = distance <= within
            || match &self.route {
                _ if mover.directed => false,
                Route::Wander { .. } => {
                    mover.patience -= speed * seconds;
                    mover.patience < 0.0
                }
                // It turns for the next goal where it would begin to brake for this one.
                Route::Waypoints { points, .. }
                    if distance * self.acceleration <= speed * speed
                        && distance <= points[mover.leg as usize % points.len()].rounding =>
                {
                    true
                }
                Route::Waypoints { .. } if distance < CIRCLING_METRES / 3.0 => {
                    mover.patience -= speed.min(braking(self.acceleration, distance, seconds)) * seconds;
                    mover.patience < 0.0
                }
                _ => false,
            };
        if is_done && !mover.resting {
            (mover.arrived, mover.resting, mover.leg) = (true, mover.directed, mover.leg.wrapping_add(1));
            if !mover.directed {
                self.choose_goal(mover, position, random());
                distance = position.distance(mover.goal);
            }
        }
        if distance <= within {
            return Vec2::ZERO;
        }
        let must_brake = speed * speed > self.acceleration * distance || speed * seconds > distance;
        let speed = if must_brake { braking(self.acceleration, distance, seconds) } else { speed };
        (mover.goal - position) * (speed / distance)
    }
}

/// The fastest speed from which a mover can still stop at its goal, with half its acceleration to spare.
#[cold]
fn braking(acceleration: f32, distance: f32, seconds: f32) -> f32 {
    (acceleration * distance).sqrt().min(distance / seconds)
}
