//! The components of characters that walk, and that keep out of each other's way.

use glam::Vec2;

use super::avoid::Reaction;
use super::sanitize::{clamp_ground_position, clamp_or_min};
use crate::scene::MAX_SPEED;

/// A steering agent, which walks a character over the ground to a goal. Positions and velocities are x and z.
#[derive(Clone, Copy, Debug, PartialEq)]
#[repr(C)] // Every step loads it as two runs of four words.
pub struct Mover {
    /// The preferred speed, in metres per second.
    pub speed: f32,
    /// The current state's multiplier on `speed`.
    pub(crate) pace: f32,
    pub(crate) velocity: Vec2,
    /// The goal position. An orbit stores its radius in x instead, and its direction (1 or -1) in y. One that is
    /// [guided](Self::GUIDED) stores its preferred velocity.
    pub(crate) goal: Vec2,
    /// The remaining metres that the mover will try to walk before it gives up the goal.
    pub(crate) distance_budget: f32,
    /// The flags, and above them the number of goals reached or given up so far.
    pub(crate) flags: u32,
}

impl Mover {
    /// A flag: it reached a goal in the last step.
    pub(crate) const ARRIVED: u32 = 1;
    /// A flag: it has reached its last goal.
    pub(crate) const RESTING: u32 = 2;
    /// A flag: a program set the goal, overriding the crowd's behaviour.
    pub(crate) const USER_CONTROLLED: u32 = 4;
    /// A flag: its [`Conduct`](super::errand::Conduct) sets its velocity, and not the crowd's behaviour.
    pub(crate) const GUIDED: u32 = 8;
    /// A flag: it walks among others as a pedestrian on a route.
    pub(crate) const PEDESTRIAN: u32 = 16;
    /// A flag: it cannot be pushed.
    pub(crate) const FIXED: u32 = 32;
    /// A flag: it faces its target, and not the way that it moves.
    pub(crate) const AVERTED: u32 = 64;
    const FLAG_BITS: u32 = 7;

    /// A mover that walks to `goal` and stops there.
    pub fn towards(goal: Vec2, speed: f32) -> Self {
        Self {
            speed,
            pace: 1.0,
            velocity: Vec2::ZERO,
            goal: clamp_ground_position(goal),
            distance_budget: 0.0,
            flags: Self::USER_CONTROLLED,
        }
    }

    /// Overrides the crowd's behaviour: the mover walks straight to `goal` and stops there. In a world it slides along
    /// the walls in its way; [`Engine::send_to`](crate::Engine::send_to) finds a way round them.
    pub fn go_to(&mut self, goal: Vec2) {
        self.goal = clamp_ground_position(goal);
        self.set(Self::USER_CONTROLLED, true);
        self.set(Self::RESTING | Self::GUIDED | Self::PEDESTRIAN | Self::FIXED | Self::AVERTED, false);
    }

    /// The current velocity, in metres per second.
    pub fn velocity(&self) -> Vec2 {
        self.velocity
    }

    /// Whether the mover reached a goal in the last step. The arrival radius is 2 cm, or 50 cm with a
    /// [`PersonalSpace`].
    pub fn has_just_arrived(&self) -> bool {
        self.is(Self::ARRIVED)
    }

    #[inline]
    pub(crate) fn is(&self, flag: u32) -> bool {
        self.flags & flag != 0
    }

    #[inline]
    pub(crate) fn set(&mut self, flag: u32, is_on: bool) {
        self.flags = if is_on { self.flags | flag } else { self.flags & !flag };
    }

    pub(crate) fn goal_index(&self) -> u32 {
        self.flags >> Self::FLAG_BITS
    }

    pub(crate) fn count_goal(&mut self) {
        self.flags = self.flags.wrapping_add(1 << Self::FLAG_BITS);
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

/// How a character with a [`Mover`] and a [`PersonalSpace`] is giving way. It is a component of its own, so that a
/// program can replace those two in every step.
#[derive(Clone, Copy, Debug, Default)]
#[repr(C)] // Every step loads it as two runs of four words.
pub struct Response {
    /// What avoidance decided at the character's last turn.
    pub reaction: Reaction,
    /// The velocity with which others push it along, on top of its mover's.
    pub drift: Vec2,
}
