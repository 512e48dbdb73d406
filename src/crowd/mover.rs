//! Where a character wants to go.

use glam::Vec2;

use super::layout::Layout;
use crate::random::Random;
use crate::scene::{MoveKind, MoveSpec};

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
    /// The metres that a wanderer will still try to walk before it gives up its goal.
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
        (self.goal, self.directed, self.resting) = (goal, true, false);
    }

    /// In metres a second.
    pub fn velocity(&self) -> Vec2 {
        self.velocity
    }

    /// Whether it reached a goal in the last step.
    pub fn has_just_arrived(&self) -> bool {
        self.arrived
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
    /// Goals as offsets from each character's start, visited in a loop. `ends_after` of them make the journey.
    Waypoints {
        offsets: Vec<Vec2>,
        ends_after: u32,
    },
    Orbit,
}

impl Behaviour {
    pub fn new(spec: Option<&MoveSpec>, layout: &Layout) -> Self {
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
                offsets: vec![spec.by.map_or(Vec2::ZERO, |by| by.0.into()), Vec2::ZERO],
                ends_after: 1,
            },
            MoveKind::Path => {
                let offsets: Vec<Vec2> =
                    spec.points.iter().flatten().map(|point| Vec2::from(point.0) - layout.center).collect();
                Route::Waypoints { ends_after: offsets.len() as u32, offsets }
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

    /// A mover on an orbit follows it exactly, whatever acceleration that takes.
    pub fn is_on_rails(&self, mover: &Mover) -> bool {
        matches!(self.route, Route::Orbit) && !mover.directed
    }

    fn choose_goal(&self, mover: &mut Mover, position: Vec2, random: Random) {
        match &self.route {
            Route::Stand | Route::Orbit => mover.resting = true,
            Route::Waypoints { offsets, .. } => {
                mover.goal = mover.home + offsets[mover.leg as usize % offsets.len()]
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

    /// The velocity that `mover` would take if it were alone. A goal counts as reached `within` metres.
    #[inline]
    pub fn prefer(
        &self,
        mover: &mut Mover,
        position: Vec2,
        within: f32,
        seconds: f32,
        random: impl Fn() -> Random,
    ) -> Vec2 {
        let speed = mover.speed * mover.pace;
        mover.arrived = false;
        if self.is_on_rails(mover) {
            let outward = (position - self.center).normalize_or(Vec2::X);
            let next = (outward * mover.goal.x + outward.perp() * (mover.goal.y * speed * seconds))
                .normalize_or_zero()
                * mover.goal.x;
            return ((self.center - position + next) / seconds).clamp_length_max(speed);
        }
        mover.patience -= speed * seconds;
        let is_wandering = matches!(self.route, Route::Wander { .. }) && !mover.directed;
        let mut distance = position.distance(mover.goal);
        if !mover.resting && (distance <= within || (is_wandering && mover.patience < 0.0)) {
            (mover.arrived, mover.resting, mover.leg) = (true, mover.directed, mover.leg.wrapping_add(1));
            if !mover.directed {
                self.choose_goal(mover, position, random());
                distance = position.distance(mover.goal);
            }
        }
        if distance <= within {
            return Vec2::ZERO;
        }
        // The fastest from which it can still stop at the goal, with half its acceleration to spare.
        let braking = (self.acceleration * distance).sqrt().min(distance / seconds);
        (mover.goal - position) * (speed.min(braking) / distance)
    }
}
