//! The characters: one `hecs` entity each, and the systems that move them and fill a [`Frame`].
//!
//! A frame runs [`think`], [`advance`], [`steer`], [`cull`] and [`pose`] in that order. The first
//! three never look at the camera, and in a step of no length they change nothing.

mod advance;
mod avoid;
mod bounded;
mod chunks;
mod components;
mod cull;
mod direct;
mod gaze;
mod graph;
mod kind;
mod layout;
mod mover;
mod newcomer;
mod parallel;
mod plan;
mod playback;
mod pose;
mod pose_request;
mod spawn;
mod state_machine;
mod steer;
mod think;
mod waypoint;

use std::sync::Arc;

use hecs::World;

pub use advance::{Event, advance};
pub use components::*;
pub use cull::{Counts, Sight, TooLarge, cull};
pub use kind::Kind;
pub use mover::{Mover, PersonalSpace};
pub use plan::Plan;
pub use playback::{Blend, ClipId, Playback, Repeat};
pub use pose::pose;
pub use state_machine::StateMachine;
pub use steer::steer;
pub use think::think;

#[cfg(doc)]
use crate::frame::Frame;
use crate::random::Random;

/// Everyone in a scene, and the scratch that the systems keep between frames.
pub struct Simulation {
    pub world: World,
    pub kinds: Arc<[Kind]>,
    /// The scene's crowds, then an empty one for each kind, which the library spawns into.
    pub plans: Vec<Plan>,
    /// Simulated so far. An `f32` would lose a step's precision within hours.
    pub seconds: f64,
    /// Those of the last step, in the order of entities and then of time.
    pub events: Vec<Event>,
    task_events: Vec<advance::Raised>,
    random: Random,
    spawner: spawn::Spawner,
    avoidance: steer::Avoiders,
    visibility: cull::Visibility,
}

impl Simulation {
    /// Spawns `plans`.
    pub fn new(kinds: Arc<[Kind]>, mut plans: Vec<Plan>, seed: u64) -> Self {
        plans.extend(kinds.iter().enumerate().map(|(index, kind)| Plan::empty(index, kind)));
        let mut crowds = Self {
            world: World::new(),
            spawner: spawn::Spawner::new(plans.len()),
            visibility: cull::Visibility::new(&kinds),
            kinds,
            plans,
            seconds: 0.0,
            events: Vec::new(),
            task_events: Vec::new(),
            random: Random::new(seed),
            avoidance: steer::Avoiders::default(),
        };
        crowds.populate();
        crowds
    }
}
