//! What one character knows of its target or its leader.

use glam::{Vec2, Vec3};
use hecs::Entity;

/// Another character, as it was last seen.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Seen {
    pub entity: Entity,
    pub position: Vec3,
    pub velocity: Vec2,
    pub facing: Vec2,
    /// In metres.
    pub eye_height: f32,
}

impl Seen {
    /// The rest is filled in at the next look.
    pub fn at(entity: Entity, position: Vec3) -> Self {
        Self { entity, position, velocity: Vec2::ZERO, facing: Vec2::Y, eye_height: 0.0 }
    }

    pub fn ground(&self) -> Vec2 {
        Vec2::new(self.position.x, self.position.z)
    }

    /// Turns x and z in its own axes into the world's.
    pub fn world_from_own(&self, offset: Vec2) -> Vec2 {
        self.facing * offset.y - self.facing.perp() * offset.x
    }
}
