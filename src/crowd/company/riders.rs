//! Carries riders on their mounts.

use glam::{Vec2, Vec3};
use hecs::Without;
use rayon::prelude::*;

use super::Companion;
use crate::crowd::errand::{Conduct, Cue, Errand};
use crate::crowd::fade::Fade;
use crate::crowd::parallel::task_size;
use crate::crowd::{Blend, Member, Playback, Simulation, Transform};

/// Where its mount carries a rider in this step.
#[derive(Clone, Copy, Debug, Default)]
pub struct Rider(Option<(Vec3, Vec2)>);

/// Call it after the mounts have moved.
pub fn carry_riders(Simulation { world, kinds, .. }: &Simulation) {
    let batch_size = task_size(world) as u32;
    {
        type Mount<'a> = (&'a Member, &'a Transform, &'a Playback, Option<&'a Blend>, Option<&'a Fade>);
        let mut mounts = world.query::<Without<Mount, &Rider>>();
        let mounts = mounts.view();
        let mut riders = world.query::<(&mut Rider, &mut Companion, &Conduct, &mut Cue)>();
        Vec::from_iter(riders.iter_batched(batch_size)).into_par_iter().for_each(|batch| {
            crate::profile::scope!("task", "saddles");
            for (rider, companion, conduct, cue) in batch {
                let mount = companion.leader.and_then(|mount| mounts.get(mount.entity));
                let (Errand::Ride(saddle), Some((member, transform, playback, blend, fade))) =
                    (&conduct.errand, mount)
                else {
                    (rider.0, companion.leader, *cue) = (None, None, Cue::ORDERS);
                    continue;
                };
                let world_from_model = transform.world_from_model(&kinds[usize::from(member.kind)].asset);
                let joint = saddle
                    .in_model(member.kind, playback, blend, fade)
                    .map(|it| world_from_model.transform_point3(it));
                let offset = transform.world_from_character() * companion.offset * transform.scale;
                rider.0 = Some((joint.unwrap_or(transform.position) + offset, transform.facing));
            }
        });
    }
    for (rider, transform) in &mut world.query::<(&Rider, &mut Transform)>() {
        (transform.position, transform.facing) = rider.0.unwrap_or((transform.position, transform.facing));
    }
}
