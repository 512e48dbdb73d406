//! The engine's methods for the ground, and for sending characters over it and after each other.

use std::sync::Arc;

use glam::Vec3;
use hecs::Entity;

use super::Engine;
use super::access::wrong_kind;
use super::names::unknown_name;
use crate::crowd::{Companion, Errand, JointId, Member, Rider, Saddle, Seen, Target, Transform};
use crate::error::{Error, ErrorKind};
use crate::scene::Then;

impl Engine {
    /// The nearest point of walkable ground within `max_metres` across, on the floor that is nearest in height. Without a
    /// world, the ground is the plane at a height of 0.
    pub fn ground(&self, position: Vec3, max_metres: f32) -> Option<Vec3> {
        let Some(ground) = &self.simulation.venue.ground else { return Some(position.with_y(0.0)) };
        ground.nearest(position, max_metres.min(f32::MAX), |_| true).map(|at| ground.position(at))
    }

    /// Sends a character by the shortest way to the nearest of some of the scene's places, or to a free one of some of
    /// its spots. It gets a [`Mover`](crate::Mover) if it has none. Where no way leads there, it stands.
    ///
    /// The first call for a list of names plans the routes from the whole level. Later ones share that plan.
    pub fn send_to(&mut self, entity: Entity, destinations: &[&str], then: Then) -> Result<(), Error> {
        self.kind_of(entity)?;
        if destinations.is_empty() {
            return Err(Error::new(
                ErrorKind::InvalidArgument,
                "a character must be sent to some place or spots",
            ));
        }
        let names: Vec<String> = destinations.iter().map(|&name| name.to_owned()).collect();
        let destination = self.simulation.venue.destination(&names).map_err(unknown_name)?;
        self.simulation.assign(entity, Errand::Go(destination, then));
        Ok(())
    }

    /// Makes a character keep beside another. `offset` is in the leader's own axes: x to its left, and z ahead.
    pub fn follow(&mut self, entity: Entity, leader: Entity, offset: Vec3) -> Result<(), Error> {
        self.check_pair(entity, leader, offset)?;
        self.simulation.accompany(entity, leader, offset, Errand::Follow);
        Ok(())
    }

    /// Carries a character on a `joint` of a mount, or on its origin, moved by `offset` in the mount's own axes.
    ///
    /// It dismounts when it is given another errand, as by [`Mover::go_to`](crate::Mover::go_to) or a state's `move`,
    /// and when the mount is despawned.
    pub fn ride(
        &mut self,
        entity: Entity,
        mount: Entity,
        joint: Option<JointId>,
        offset: Vec3,
    ) -> Result<(), Error> {
        self.check_pair(entity, mount, offset)?;
        if self.world().satisfies::<&Rider>(mount) {
            return Err(Error::new(ErrorKind::InvalidArgument, "a rider cannot be a mount"));
        }
        let asset = Arc::clone(&self.kind_of(mount)?.asset);
        if joint.is_some_and(|joint| joint.0 >= asset.anchors.len()) {
            return Err(wrong_kind("joint", &asset.name));
        }
        let kind = self.world().get::<&Member>(mount).map_or(0, |member| member.kind);
        let saddle = self.saddles.entry((kind, joint)).or_insert_with(|| {
            let mut saddle = Saddle::default();
            joint.inspect(|joint| saddle.add(kind.into(), &asset, joint.0));
            Arc::new(saddle)
        });
        self.simulation.accompany(entity, mount, offset, Errand::Ride(Arc::clone(saddle)));
        Ok(())
    }

    fn check_pair(&self, entity: Entity, other: Entity, offset: Vec3) -> Result<(), Error> {
        self.kind_of(entity).and(self.kind_of(other))?;
        match (entity == other, offset.is_finite()) {
            (false, true) => Ok(()),
            (true, _) => {
                Err(Error::new(ErrorKind::InvalidArgument, "a character cannot follow or ride itself"))
            }
            (_, false) => {
                Err(Error::new(ErrorKind::InvalidArgument, format!("the offset {offset} is not finite")))
            }
        }
    }

    /// The one whom a character follows or rides, or last did.
    pub fn leader(&self, entity: Entity) -> Option<Entity> {
        let leader = self.simulation.world.get::<&Companion>(entity).ok()?.leader?.entity;
        self.simulation.world.contains(leader).then_some(leader)
    }

    /// The one whom a character last noticed, while that one lives.
    pub fn target(&self, entity: Entity) -> Option<Entity> {
        let target = self.simulation.world.get::<&Target>(entity).ok()?.seen?.entity;
        self.simulation.world.contains(target).then_some(target)
    }

    /// Gives a character a target, or none, until its senses notice another.
    pub fn set_target(&mut self, entity: Entity, target: Option<Entity>) -> Result<(), Error> {
        self.kind_of(entity)?;
        target.map(|target| self.kind_of(target)).transpose()?;
        let world = self.world_mut();
        let seen =
            target.and_then(|target| Some(Seen::at(target, world.get::<&Transform>(target).ok()?.position)));
        let mut own = world.get::<&Target>(entity).map_or(Target::default(), |own| *own);
        own.seen = seen;
        _ = world.insert_one(entity, own);
        Ok(())
    }
}
