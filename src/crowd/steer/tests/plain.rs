//! One mover at a time, without SIMD, as a reference for the step in lanes.

use super::*;
use crate::crowd::avoid::{RELAXATION_RATE, Reaction};
use crate::crowd::behaviour::{RouteOrigin, Walker};
use crate::crowd::mover::Response;
use crate::crowd::steer::stride::{FULL_TURN_RATE_SPEED, REST_SPEED};

#[derive(Clone, Copy, Debug)]
struct Plain {
    transform: Transform,
    mover: Mover,
    origin: Option<RouteOrigin>,
    response: Option<Response>,
}

impl Plain {
    /// An about-turn may go either way, and goes that of `about_turn_sign`.
    fn step(mut self, behaviour: &Behaviour, random: Random, seconds: f32, about_turn_sign: f32) -> Self {
        let Self { transform, mover, origin, response } = &mut self;
        mover.set(Mover::ARRIVED, false);
        let walker = Walker {
            mover,
            origin: *origin,
            position: transform.ground(),
            footing: None,
            avoids: response.is_some(),
            random,
        };
        let preferred = behaviour.preferred_velocity(walker, seconds);
        let max_change = behaviour.acceleration * seconds;
        let before = mover.velocity;
        mover.velocity = before.move_towards(preferred, max_change);
        let mut ground_velocity = mover.velocity;
        if let Some(response) = response {
            let Reaction { stiffness, push, separation } = response.reaction;
            let max_speed =
                (MAX_SPEED_FACTOR * mover.speed_at(mover.pace.max(1.0))).max(before.length() - max_change);
            let acceleration = (preferred - before) * RELAXATION_RATE + push - before * stiffness;
            let change = acceleration / (stiffness + RELAXATION_RATE + 1.0 / seconds);
            let wanted = (before + change.clamp_length_max(max_change)).clamp_length_max(max_speed);
            mover.velocity = before.move_towards(wanted, max_change);
            if preferred == Vec2::ZERO
                && mover.velocity.length() < REST_SPEED
                && before.length() <= max_change
            {
                mover.velocity = Vec2::ZERO;
            }
            let wanted = (mover.velocity + separation).clamp_length_max(max_speed);
            ground_velocity = (before + response.drift).move_towards(wanted, max_change);
            response.drift = ground_velocity - mover.velocity;
        }
        transform.position += Vec3::new(ground_velocity.x, 0.0, ground_velocity.y) * seconds;
        if mover.velocity != Vec2::ZERO && (response.is_none() || preferred != Vec2::ZERO) {
            let tangent =
                behaviour.turn_rate * seconds * (mover.velocity.length() / FULL_TURN_RATE_SPEED).min(1.0);
            let angle = transform.facing.perp_dot(mover.velocity).atan2(transform.facing.dot(mover.velocity));
            let angle = if angle.abs() > std::f32::consts::PI - 1e-4 {
                angle.copysign(about_turn_sign)
            } else {
                angle
            };
            transform.facing =
                Vec2::from_angle(angle.clamp(-tangent.atan(), tangent.atan())).rotate(transform.facing);
        }
        self
    }
}

fn everyone(world: &mut World) -> Vec<(Member, Plain)> {
    let query = world.query_mut::<(&Member, &Transform, &Mover, Option<&RouteOrigin>, Option<&Response>)>();
    let plain = |(&member, &transform, &mover, origin, response): (
        _,
        _,
        _,
        Option<&RouteOrigin>,
        Option<&Response>,
    )| {
        (member, Plain { transform, mover, origin: origin.copied(), response: response.copied() })
    };
    query.into_iter().map(plain).collect()
}

#[test]
fn every_simd_level_moves_every_kind_of_mover_as_the_plain_step_does() {
    let behaviours = [
        "kind = 'stand'",
        "kind = 'orbit'\nturning = 100",
        "kind = 'wander'\nrange = 3\nacceleration = 2",
        "kind = 'travel'\nby = [2, 1]",
        "kind = 'path'\npoints = [[3, 0], [3, 5], [0, 0]]\nacceleration = 3",
    ];
    let behaviours = behaviours.map(behaviour);
    let scene_random = Random::new(2);
    for level in crate::simd::levels() {
        let mut random = Random::new(1);
        let mut world = World::new();
        for id in 0..203 {
            let member = Member { id, kind: 0, crowd: if id < 40 { 3 } else { random.below(5) as u16 } };
            let position = Vec2::new(random.between(-8.0, 8.0), random.between(-8.0, 8.0));
            let speed = random.between(0.5, 3.0);
            let (mut mover, origin) = behaviours[usize::from(member.crowd)].mover(
                position,
                None,
                speed,
                &layout(),
                member.wander_random(scene_random),
            );
            mover.pace = [1.0, 1.0, 0.0, 2.0][random.below(4)];
            if id % 11 == 0 {
                mover.go_to(position + 1.5);
            }
            let transform =
                Transform::at(Vec3::new(position.x, 2.0, position.y)).with_heading(id as f32 * 37.0);
            let entity = world.spawn((member, transform, mover));
            origin.into_iter().for_each(|origin| world.insert_one(entity, origin).unwrap());
            if id % 2 == 0 {
                world.insert(entity, (PersonalSpace::new(0.3), Response::default())).unwrap();
            }
        }
        let mut steering = Steering::default();
        let [mut arrivals, mut drifts] = [0, 0];
        for _ in 0..300 {
            let before = everyone(&mut world);
            steering.run(&mut world, &behaviours.each_ref(), scene_random, &no_followers(FRAME), level);
            for ((member, before), (_, found)) in before.into_iter().zip(everyone(&mut world)) {
                let turn = before.transform.facing.perp_dot(found.transform.facing);
                let expected = before.step(
                    &behaviours[usize::from(member.crowd)],
                    member.wander_random(scene_random),
                    FRAME,
                    turn,
                );
                let vectors = |it: &Plain| {
                    let drift = it.response.map_or(Vec2::ZERO, |response| response.drift);
                    let scalars = Vec2::new(it.mover.distance_budget, it.transform.position.y);
                    [
                        it.transform.ground(),
                        it.transform.facing,
                        it.mover.velocity,
                        it.mover.goal,
                        drift,
                        scalars,
                    ]
                };
                let is_close =
                    vectors(&found).iter().zip(vectors(&expected)).all(|(a, b)| a.abs_diff_eq(b, 2e-4));
                assert!(
                    is_close && found.mover.flags == expected.mover.flags,
                    "{level:?}: {found:?} against {expected:?}"
                );
                arrivals += usize::from(found.mover.has_just_arrived());
                drifts += usize::from(vectors(&found)[4] != Vec2::ZERO);
            }
        }
        assert!(arrivals > 100 && drifts > 100, "{arrivals} arrivals and {drifts} drifts");
    }
}
