//! Characters that belong with another: the members of a group, followers, and riders.

mod riders;

use std::f32::consts::TAU;

use glam::{Vec2, Vec3, Vec3Swizzles};
use hecs::Entity;

pub use self::riders::{Rider, carry_riders};
use super::errand::{Conduct, Cue, Errand, Stage};
use super::footing::Footing;
use super::{Member, Mover, Seen, Simulation, Transform};
use crate::scene::GroupSpec;

/// Offsets are in the leader's own axes: x to its left, and z ahead.
#[derive(Clone, Copy, Debug)]
pub struct Companion {
    /// Or mount.
    pub leader: Option<Seen>,
    pub offset: Vec3,
    /// Its offset and its facing while the leader stands.
    pub at_rest: (Vec2, Vec2),
}

impl Companion {
    pub fn at(offset: Vec3) -> Self {
        Self { leader: None, offset, at_rest: (offset.xz(), Vec2::Y) }
    }

    /// The member with this `number` in its group. The leader is 0, in the middle of the front rank.
    pub fn in_group(spec: GroupSpec, spacing: f32, number: u32) -> Self {
        let columns = abreast(spec);
        let (rank, column) = (number / columns, number % columns);
        let across = column.div_ceil(2) as f32 * if column % 2 == 0 { 1.0 } else { -1.0 };
        let walking = Self::at(Vec3::new(across, 0.0, -(rank as f32)) * spacing);
        if spec.columns.is_some() {
            return walking;
        }
        // A circle in front of the leader. Each keeps to the side that it walked on.
        let radius = spacing * (spec.size as f32 / TAU).max(0.6);
        let turns =
            number.div_ceil(2) as f32 / spec.size as f32 * if number.is_multiple_of(2) { 1.0 } else { -1.0 };
        let outward = Vec2::from_angle(turns * TAU).rotate(Vec2::NEG_Y);
        Self { at_rest: ((Vec2::Y + outward) * radius, -outward), ..walking }
    }
}

/// How many of a group walk side by side.
pub fn abreast(spec: GroupSpec) -> u32 {
    spec.columns.unwrap_or(3).min(spec.size)
}

impl Simulation {
    /// Gives the companions of a new scene their leaders, and sets them beside those.
    pub(super) fn pair_up(&mut self) {
        if self.plans.iter().all(|plan| plan.spec.group.is_none() && plan.leading_crowds.is_empty()) {
            return;
        }
        let mut crowds = vec![Vec::new(); self.plans.len()];
        for (entity, member) in self.world.query_mut::<(Entity, &Member)>() {
            crowds[usize::from(member.crowd)].push((member.id, entity));
        }
        crowds.iter_mut().for_each(|members| members.sort_unstable());
        for (crowd, members) in crowds.iter().enumerate() {
            let plan = &self.plans[crowd];
            let leaders: Vec<Entity> =
                plan.leading_crowds.iter().flat_map(|&it| &crowds[it]).map(|it| it.1).collect();
            let (group, rides) = (plan.spec.group, plan.rides());
            for (index, &(_, entity)) in members.iter().enumerate() {
                let leader = match group {
                    Some(group) => {
                        Some(members[index - index % group.size as usize].1).filter(|&it| it != entity)
                    }
                    None if members.len() <= leaders.len() => {
                        Some(leaders[index * leaders.len() / members.len()])
                    }
                    // A mount takes one rider. Those who are left over are on foot.
                    None if rides => leaders.get(index).copied(),
                    None => leaders.get(index % leaders.len().max(1)).copied(),
                };
                match leader {
                    Some(leader) => self.join(entity, leader, group.is_some()),
                    None if rides => self.leave_on_foot(entity),
                    None => {}
                }
            }
        }
        carry_riders(self);
    }

    fn join(&mut self, entity: Entity, leader: Entity, takes_its_speed: bool) {
        type Leader<'a> = (&'a Transform, Option<&'a Mover>, Option<&'a Footing>);
        let Ok((&ahead, lead, footing)) = self.world.query_one_mut::<Leader>(leader) else { return };
        let (lead, leaders_location) = (lead.copied(), footing.and_then(|footing| footing.standing()));
        let velocity = lead.map_or(Vec2::ZERO, |lead| lead.velocity);
        let seen = Seen { velocity, facing: ahead.facing, ..Seen::at(leader, ahead.position) };
        type Follower<'a> =
            (&'a mut Companion, &'a Conduct, &'a mut Transform, &'a mut Mover, Option<&'a mut Footing>);
        let Ok((companion, conduct, transform, mover, footing)) =
            self.world.query_one_mut::<Follower>(entity)
        else {
            return;
        };
        companion.leader = Some(seen);
        mover.speed = lead.filter(|_| takes_its_speed).map_or(mover.speed, |lead| lead.speed);
        if conduct.stage != Stage::Travelling || matches!(conduct.errand, Errand::Ride(_)) {
            return;
        }
        let (offset, facing) =
            if velocity == Vec2::ZERO { companion.at_rest } else { (companion.offset.xz(), Vec2::Y) };
        let place = seen.ground() + seen.world_from_own(offset);
        transform.facing = seen.world_from_own(facing);
        (mover.velocity, mover.goal) = (velocity, velocity);
        match footing.zip(self.venue.ground.as_ref().zip(leaders_location)) {
            Some((footing, (ground, at))) => {
                *footing = Footing::on(ground, ground.slide(at, place).0);
                transform.position = footing.position();
            }
            None if self.venue.ground.is_none() => transform.position = Vec3::new(place.x, 0.0, place.y),
            None => {}
        }
    }

    fn leave_on_foot(&mut self, entity: Entity) {
        if let Ok(cue) = self.world.query_one_mut::<&mut Cue>(entity) {
            *cue = Cue::ORDERS;
        }
    }

    /// Makes `entity` follow or ride `leader` from now on.
    pub fn accompany(&mut self, entity: Entity, leader: Entity, offset: Vec3, errand: Errand) {
        let Ok(&Transform { position, facing, .. }) = self.world.query_one_mut::<&Transform>(leader) else {
            return;
        };
        let leader = Some(Seen { facing, ..Seen::at(leader, position) });
        _ = self.world.insert_one(entity, Companion { leader, ..Companion::at(offset) });
        self.assign(entity, errand);
    }
}
