//! The simulation: one `hecs` entity for each character, and the systems that update them.
//!
//! A step runs [`think`], [`advance`] and [`steer`], in that order. The systems know nothing of cameras or
//! drawing, and a step of zero seconds changes nothing. [`Characters`] exposes the result as columns.

mod advance;
mod alarm;
mod avoid;
mod behaviour;
mod character;
mod character_factory;
mod columns;
mod commands;
mod company;
mod components;
mod conduct;
mod errand;
mod fade;
mod footing;
mod gaze;
mod graph;
mod ground_speed;
mod kind;
mod lanes;
mod layout;
mod mover;
mod notice;
mod parallel;
mod plan;
mod playback;
mod pose_request;
pub mod runs;
mod saddle;
mod sanitize;
mod seen;
mod sort;
mod spawn;
mod state_machine;
mod steer;
mod think;
mod venue;
mod waypoint;

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use hecs::World;

pub use advance::{Event, advance};
pub use columns::Characters;
pub use company::{Companion, Rider};
pub use components::*;
pub use errand::Errand;
pub use footing::Footing;
pub use kind::Kind;
pub use mover::{Mover, PersonalSpace};
pub use notice::{Target, TimedSignal};
pub use parallel::{MAX_BATCH, MAX_TASK_SIZE, split};
pub use plan::Plan;
pub use playback::{Blend, ClipId, Playback, Repeat};
pub use pose_request::Snapshot;
pub use saddle::Saddle;
pub use seen::Seen;
pub use state_machine::StateMachine;
pub use steer::steer;
pub use think::think;
pub use venue::{Venue, place_crowds};

use crate::random::Random;

/// All characters of a scene, and the memory that the systems keep between steps.
pub struct Simulation {
    pub world: World,
    pub kinds: Arc<[Kind]>,
    pub venue: Arc<Venue>,
    /// The scene's crowds, then an empty crowd for each kind, which the library spawns into.
    pub plans: Vec<Plan>,
    /// The time simulated so far. An `f32` would lose a step's precision within hours.
    pub seconds: f64,
    /// The clip events of the last step, ordered by entity and then by time.
    pub events: Vec<Event>,
    task_events: Vec<advance::TaskEvents>,
    /// Whether anything but the systems may have written to a component since the last step.
    is_touched: AtomicBool,
    random: Random,
    timed_signals: Vec<TimedSignal>,
    lookout: notice::Lookout,
    spawner: spawn::Spawner,
    steering: steer::Steering,
}

impl Simulation {
    /// Creates a world and spawns the characters of every plan.
    pub fn new(
        kinds: Arc<[Kind]>,
        venue: Arc<Venue>,
        mut plans: Vec<Plan>,
        timed_signals: Vec<TimedSignal>,
        seed: u64,
    ) -> Self {
        plans.extend(kinds.iter().enumerate().map(|(index, kind)| Plan::empty(index, kind)));
        let mut simulation = Self {
            world: World::new(),
            spawner: spawn::Spawner::new(plans.len()),
            lookout: notice::Lookout::new(&kinds, &venue),
            kinds,
            venue,
            plans,
            timed_signals,
            seconds: 0.0,
            events: Vec::new(),
            task_events: Vec::new(),
            is_touched: AtomicBool::new(true),
            random: Random::new(seed),
            steering: steer::Steering::default(),
        };
        simulation.populate();
        simulation.pair_up();
        simulation
    }

    pub fn empty(kinds: Arc<[Kind]>, venue: Arc<Venue>) -> Self {
        Self::new(kinds, venue, Vec::new(), Vec::new(), 0)
    }

    /// Call it before a program gets at the world, even by a shared reference, through which `hecs` lets it write.
    /// The next step then reads everyone's places, layers, velocities and parameters, and does not rely on what it has noted of them.
    pub fn note_outside_access(&self) {
        self.is_touched.store(true, Ordering::Relaxed);
    }

    /// An exclusive upper bound on the indices in [`Characters::indices`].
    pub fn index_bound(&mut self) -> usize {
        // Once reserved entities are flushed, every index in use belongs to a live entity or to the free list.
        self.world.flush();
        self.world.len() as usize + self.world.freelist().len()
    }
}
