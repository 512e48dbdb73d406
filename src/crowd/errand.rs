//! What a character is guided by, and how far it has got. [`conduct`](super::conduct) acts on it.

use std::sync::Arc;

use glam::{Vec2, Vec3};

use super::saddle::Saddle;
use super::venue::Destination;
use crate::navigation::Location;
use crate::scene::Then;

#[derive(Clone, Debug, Default)]
pub enum Errand {
    /// Whatever its crowd's [`Behaviour`](super::behaviour::Behaviour) or a program gives its mover.
    #[default]
    Own,
    /// Nobody can push it.
    Fixed,
    Go(Arc<Destination>, Then),
    /// To within this many metres of its target.
    Chase(f32),
    Flee(f32),
    /// It stands while it has no leader.
    Follow,
    Ride(Arc<Saddle>),
}

#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub enum Stage {
    #[default]
    Travelling,
    /// On its way to room in a place.
    Settling {
        goal: Vec2,
        seconds_left: f32,
    },
    Arrived,
    /// It is to be despawned.
    Gone,
    /// For a free spot. Those who have waited longest go first.
    Waiting {
        seconds: f32,
    },
    /// On its way to the spot that it has claimed.
    Approaching,
    /// Turning to the spot's facing.
    Turning,
    /// In its spot, or sinking into it.
    Seated,
    /// From a seat or a saddle, to the ground at `to`.
    Rising {
        to: Vec3,
    },
}

#[derive(Debug, Default)]
pub struct Conduct {
    pub errand: Errand,
    pub stage: Stage,
    /// Whether its state turns it to its target.
    pub faces_target: bool,
    /// From 0 to 1. It decides how far it keeps from walls, and staggers its turns.
    pub(super) habit: f32,
    /// The mover's own goal and flags, while another errand has replaced them.
    pub(super) own_goal: (Vec2, u32),
    /// A route of its own, the last point first.
    pub(super) route: Vec<Location>,
    /// The spot that it has last given up, which it does not take again at once.
    pub(super) last_spot: Option<u32>,
}

impl Conduct {
    pub fn new(habit: f32) -> Self {
        Self { habit, ..Self::default() }
    }
}

/// The seconds until a character is next guided. It is apart from [`Conduct`], because every step reads it.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Cue(f32);

impl Cue {
    pub const NOW: Self = Self(0.0);
    pub const NEVER: Self = Self(f32::MAX);
    /// It needs orders, on one thread.
    pub const ORDERS: Self = Self(f32::INFINITY);

    /// It is never [`Self::NEVER`] or [`Self::ORDERS`], even for a distance divided by a speed of 0.
    pub const fn after(seconds: f32) -> Self {
        const MAX_SECONDS: f32 = 3600.0;
        Self(seconds.min(MAX_SECONDS))
    }

    pub fn seconds(self) -> f32 {
        self.0
    }

    #[inline]
    pub fn count_down(&mut self, seconds: f32) {
        self.0 -= seconds;
    }

    #[inline]
    pub fn is_due(self) -> bool {
        self.0 <= 0.0
    }

    pub fn wake(&mut self) {
        if *self != Self::ORDERS {
            *self = Self::NOW;
        }
    }
}

/// The spot that a character holds or has claimed, as an index into [`Venue::spots`](super::Venue::spots).
#[derive(Clone, Copy, Debug, Default)]
pub struct Seat(pub Option<u32>);
