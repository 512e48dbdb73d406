//! The agents of one chunk that avoidance needs in a step: those whose turn it is, and all whom they may see.

use std::sync::Mutex;

use fearless_simd::{f32x8, mask32x8, prelude::*, u32x8};
use glam::Vec2;

use crate::crowd::avoid::sweep::Slab;
use crate::crowd::avoid::{Agent, Reaction, Traits, pedestrian, sight_metres};
use crate::crowd::lanes::Vec2x8;
use crate::crowd::mover::Response;
use crate::crowd::sanitize::{MAX_COORDINATE, clamp_or_min};
use crate::crowd::{PersonalSpace, Transform};
use crate::gather::set_bits;

/// An agent's row in its chunk lies above this many bits of its traits.
const ROW_SHIFT: u32 = 16;

/// The most that any agent that moves has of each.
#[derive(Clone, Copy)]
pub struct Reach {
    pub radius: f32,
    /// Actual or preferred.
    pub speed: f32,
    pub has_pedestrians: bool,
}

impl Reach {
    /// For a first step.
    pub const UNKNOWN: Self = Self { radius: 1.0, speed: f32::INFINITY, has_pedestrians: false };

    pub fn join(self, other: Self) -> Self {
        Self {
            radius: self.radius.max(other.radius),
            speed: self.speed.max(other.speed),
            has_pedestrians: self.has_pedestrians || other.has_pedestrians,
        }
    }

    /// How far from its centre an agent may see in the next step. One whose radius or speed jumps above all others
    /// may miss its farthest neighbours, for one turn.
    pub fn metres(self) -> f32 {
        let of_pedestrians = if self.has_pedestrians { pedestrian::sight_metres(self.radius) } else { 0.0 };
        of_pedestrians.max(self.radius + sight_metres(self.speed * 1.25))
    }
}

#[derive(Default)]
pub struct Sighting {
    agents: Vec<Agent>,
    /// Of all the chunk's movers, collected or not.
    pub reach: Option<Reach>,
}

/// Empty lists of agents.
#[derive(Default)]
pub struct Spares(Mutex<Vec<Vec<Agent>>>);

impl Spares {
    fn take(&self) -> Vec<Agent> {
        self.0.lock().ok().and_then(|mut lists| lists.pop()).unwrap_or_default()
    }

    fn give(&self, mut list: Vec<Agent>) {
        list.clear();
        if let Ok(mut lists) = self.0.lock() {
            lists.extend((list.capacity() > 0).then_some(list));
        }
    }
}

/// A group of movers that avoid, after a step.
pub struct Avoiders<S: Simd> {
    pub before: Vec2x8<S>,
    pub position: Vec2x8<S>,
    pub velocity: Vec2x8<S>,
    pub preferred_velocity: Vec2x8<S>,
    pub radius: f32x8<S>,
    pub is_movable: mask32x8<S>,
    pub is_pedestrian: mask32x8<S>,
}

impl Sighting {
    /// Starts again, with memory from `spares`. The slab moves on in every step, so no chunk keeps memory of its own.
    pub fn begin(&mut self, spares: &Spares) {
        *self = Self { agents: spares.take(), reach: None };
    }

    pub fn release(&mut self, spares: &Spares) {
        spares.give(std::mem::take(&mut self.agents));
    }

    pub fn agents(&self) -> &[Agent] {
        &self.agents
    }

    /// Collects those within `margin` of the slab. `live` has a bit for each lane that holds a character.
    #[inline(always)]
    pub fn add_movers<S: Simd>(
        &mut self,
        group: &Avoiders<S>,
        first_row: usize,
        live: u64,
        slab: Slab,
        margin: f32,
    ) {
        let simd = group.radius.simd;
        let axis = Vec2x8::splat(simd, slab.axis);
        let place = group.position.dot(axis);
        let is_near = (place + group.radius).simd_ge(slab.from - margin)
            & (place - group.radius).simd_le(slab.to + margin);
        let near = is_near.to_bitmask() & live;
        if near == 0 {
            return;
        }
        // One that has just crossed the line against the sweep must not miss its turn.
        let is_due = place.max(group.before.dot(axis)).simd_ge(slab.from) & place.simd_lt(slab.to);
        let held_up_below = group.preferred_velocity.length_squared() * Traits::HELD_UP_SHARE.powi(2);
        let none = u32x8::splat(simd, 0);
        let mut traits = u32x8::from_fn(simd, |lane| ((first_row + lane) as u32) << ROW_SHIFT);
        for (has_trait, bit) in [
            (is_due, Traits::DUE),
            (group.is_movable, Traits::MOVABLE),
            (group.is_pedestrian, Traits::PEDESTRIAN),
            (group.is_movable & !group.preferred_velocity.is_zero(), Traits::WALKS),
            (group.is_movable & group.velocity.length_squared().simd_lt(held_up_below), Traits::HELD_UP),
        ] {
            traits |= has_trait.select(u32x8::splat(simd, bit), none);
        }
        for lane in set_bits(near).map(|lane| lane % crate::gather::GROUP) {
            self.agents.push(Agent {
                position: group.position.lane(lane),
                velocity: group.velocity.lane(lane),
                preferred_velocity: group.preferred_velocity.lane(lane),
                radius: group.radius[lane],
                traits: traits[lane],
            });
        }
    }

    /// Collects the characters without movers that are within `margin` of the slab.
    pub fn add_obstacles(
        &mut self,
        transforms: &[Transform],
        spaces: &[PersonalSpace],
        first_row: usize,
        slab: Slab,
        margin: f32,
    ) {
        for ((transform, space), row) in transforms.iter().zip(spaces).zip(first_row as u32..) {
            let position: Vec2 = transform.ground();
            let radius = clamp_or_min(space.radius, 0.0, MAX_COORDINATE);
            let place = position.dot(slab.axis);
            if place + radius >= slab.from - margin && place - radius <= slab.to + margin {
                self.agents.push(Agent { position, radius, traits: row << ROW_SHIFT, ..Agent::default() });
            }
        }
    }

    /// Notes the floor of each agent. `transforms` are the whole chunk's.
    pub fn add_floors(&mut self, transforms: &[Transform], walker_height: f32) {
        for agent in &mut self.agents {
            agent.traits |= Traits::of_height(
                transforms[(agent.traits >> ROW_SHIFT) as usize].position.y / walker_height,
            );
        }
    }

    /// Stores the reactions of those whose turn it was. `reactions` has one for each agent.
    pub fn hand_back<'a>(&self, reactions: impl Iterator<Item = &'a Reaction>, responses: &mut [Response]) {
        for (agent, reaction) in self.agents.iter().zip(reactions).filter(|(agent, _)| agent.is(Traits::DUE))
        {
            responses[(agent.traits >> ROW_SHIFT) as usize].reaction = *reaction;
        }
    }
}
