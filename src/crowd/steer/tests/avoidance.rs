//! What avoidance promises of how characters move.

use std::f32::consts::TAU;

use glam::vec2;

use super::*;
use crate::crowd::avoid::Avoidance;

/// The smallest distance between two agents as a fraction of the sum of their radii, or 1 if none overlap.
fn tightest(agents: &[Agent]) -> f32 {
    let mut by_x = agents.to_vec();
    by_x.sort_unstable_by(|a, b| a.position.x.total_cmp(&b.position.x));
    let widest = 2.0 * agents.iter().map(|agent| agent.radius).fold(0.0, f32::max);
    let mut tightest = 1.0_f32;
    for (index, a) in by_x.iter().enumerate() {
        for b in by_x[index + 1..].iter().take_while(|b| b.position.x - a.position.x < widest) {
            tightest = tightest.min(a.position.distance(b.position) / (a.radius + b.radius));
        }
    }
    tightest
}

fn assert_passes_freely(mut walk: Walk, seconds: f32, step: f32, metres: f32) {
    let starts = walk.agents.clone();
    walk.run(seconds, step, |_, agents| assert!(tightest(agents) > 0.9));
    for (agent, start) in walk.agents.iter().zip(starts) {
        assert!(agent.position.distance(start.position) > metres, "held up at {}", agent.position);
    }
}

#[test]
fn a_head_on_pair_keeps_right_without_touching_or_wobbling() {
    for step in [FRAME, MAX_STEP] {
        for (radius, speed) in [(0.3, 1.3), (0.1, 0.3), (0.3, 6.0), (2.0, 6.0), (2.0, 0.5)] {
            let start = Vec2::Y * (radius + 4.0 * speed);
            let mut walk = Walk::default();
            for start in [-start, start] {
                walk.add(Agent { radius, max_speed: 1.5 * speed, ..person(start) }, -2.0 * start);
            }
            let mut passed = false;
            let mut reversals = 0;
            walk.run(6.0 + 3.0 * radius / speed, step, |before, after| {
                assert_eq!(tightest(after), 1.0, "radius {radius} at {speed} m/s");
                // Facing +Z, the right hand is at -X.
                assert!(passed || after[0].position.x <= 0.0);
                reversals += usize::from(!passed && before[0].velocity.x * after[0].velocity.x < 0.0);
                passed |= after[0].position.y > 0.0;
            });
            assert!(passed && reversals <= 1, "radius {radius} at {speed} m/s: {reversals} reversals");
        }
    }
}

#[test]
fn an_antipodal_circle_does_not_deadlock() {
    for step in [FRAME, MAX_STEP] {
        for count in [3, 4, 8, 32] {
            let mut walk = Walk::default();
            for index in 0..count {
                let start = Vec2::from_angle(TAU * index as f32 / count as f32) * 8.0;
                walk.add(person(start), -start);
            }
            walk.run(22.0, step, |_, _| {});
            assert!(walk.all_arrived(), "{count} agents in steps of {step} s");
        }
    }
}

#[test]
fn aligned_blocks_walk_through_each_other() {
    for step in [FRAME, MAX_STEP] {
        let mut walk = Walk::default();
        walk.add_block(144, 1.6, vec2(-12.0, 0.0), vec2(60.0, 0.0));
        walk.add_block(144, 1.6, vec2(12.0, 0.0), vec2(-60.0, 0.0));
        assert_passes_freely(walk, 20.0, step, 24.0);
    }
}

#[test]
fn interleaved_blocks_flow_against_each_other() {
    let mut walk = Walk::default();
    walk.add_block(1000, 2.0, Vec2::ZERO, vec2(100.0, 0.0));
    walk.add_block(1000, 2.0, vec2(1.0, 0.3), vec2(-100.0, 0.0));
    assert_passes_freely(walk, 10.0, FRAME, 11.0);
}

#[test]
fn a_walker_goes_round_a_fixed_row_and_past_one_that_makes_way() {
    for max_speed in [0.0, 1.95] {
        let mut walk = Walk::default();
        walk.add(person(vec2(-5.0, 0.35)), vec2(5.0, 0.35));
        for index in -3..=3 {
            let position = vec2(0.0, 0.7 * index as f32);
            walk.add(Agent { max_speed, ..person(position) }, position);
        }
        walk.run(20.0, FRAME, |_, agents| assert!(tightest(agents) > 0.95));
        assert!(walk.all_arrived());
        let row = walk.agents.iter().zip(&walk.goals).skip(1);
        let farthest = row.map(|(agent, start)| agent.position.distance(*start)).fold(0.0, f32::max);
        assert_eq!(farthest > 0.0, max_speed > 0.0);
        assert!(
            farthest < 0.5,
            "they come back to where they count as in their places, not {farthest} m off"
        );
    }
}

#[test]
fn those_who_stand_do_not_stir_for_a_walker_who_has_room() {
    let mut walk = Walk::default();
    walk.add_block(25, 1.5, Vec2::ZERO, Vec2::ZERO);
    walk.add(person(vec2(-8.0, 0.3)), vec2(8.0, 0.3));
    walk.run(16.0, FRAME, |_, _| {});
    assert!(walk.all_arrived());
    assert!(walk.agents.iter().zip(&walk.goals).take(25).all(|(agent, home)| agent.position == *home));
}

#[test]
fn one_that_stops_comes_to_rest_exactly() {
    let mut walk = Walk::default();
    walk.add(person(Vec2::ZERO), vec2(3.0, 1.0));
    walk.run(5.0, FRAME, |_, _| {});
    assert!(walk.all_arrived());
    walk.run(1.0, FRAME, |before, after| {
        assert_eq!((after[0].position, after[0].velocity), (before[0].position, Vec2::ZERO));
    });
}

#[test]
fn speed_and_acceleration_stay_within_their_limits() {
    for step in [0.001, FRAME, MAX_STEP] {
        let mut walk = Walk::motley(400, 25.0, 4);
        let mut last_moves: Vec<Vec2> = walk.agents.iter().map(|agent| agent.velocity * step).collect();
        walk.run(60.0 * step, step, |before, after| {
            for ((old, new), last_move) in before.iter().zip(after).zip(&mut last_moves) {
                let rounding = 1e-5;
                assert!(new.position.distance(old.position) <= old.max_speed * step + rounding);
                assert!(new.velocity.distance(old.velocity) <= old.max_acceleration * step + rounding);
                assert!(old.max_speed > 0.0 || new.position == old.position);
                // The limit holds for the path over the ground too, which includes being pushed.
                let change = std::mem::replace(last_move, new.position - old.position).distance(*last_move);
                assert!(
                    change <= old.max_acceleration * step * step + rounding,
                    "{} m/s²",
                    change / step / step
                );
            }
        });
    }
}

#[test]
fn agents_on_one_spot_spread_out_and_settle() {
    for (count, step) in [(2, FRAME), (100, FRAME), (100, MAX_STEP), (1000, MAX_STEP)] {
        let mut walk = Walk::default();
        (0..count).for_each(|_| walk.add_standing(person(vec2(5.0, -3.0))));
        (0..400).for_each(|_| walk.step(step));
        assert!(
            tightest(&walk.agents) > 0.95,
            "{count} agents in steps of {step} s: {}",
            tightest(&walk.agents)
        );
        assert!(
            walk.agents.iter().all(|agent| agent.velocity == Vec2::ZERO),
            "{count} agents in steps of {step} s"
        );
    }
}

#[test]
fn thread_count_and_earlier_steps_change_no_bit() {
    let run = |threads, avoidance: Avoidance| {
        let mut walk = Walk::motley(5000, 100.0, 5);
        walk.steering.avoidance = avoidance;
        let pool = rayon::ThreadPoolBuilder::new().num_threads(threads).build().unwrap();
        pool.install(|| (0..14).for_each(|_| walk.step(FRAME)));
        let bits = |agent: &Agent| [agent.position, agent.velocity].map(|v| v.to_array().map(f32::to_bits));
        walk.agents.iter().map(bits).collect::<Vec<_>>()
    };
    let mut used = Avoidance::default();
    used.react(&[&avoid::motley(9000, 300.0, 6)], false);
    used.react(&[], false);
    assert!(run(1, Avoidance::default()) == run(5, used));
}

#[test]
fn a_slab_reacts_as_it_would_with_the_whole_crowd_in_the_grid() {
    let [slabs, whole] = [false, true].map(|takes_everyone| {
        let mut walk = Walk::motley(3000, 200.0, 3);
        walk.add(Agent { radius: 20.0, ..person(vec2(0.0, 30.0)) }, vec2(0.0, 90.0));
        walk.world.spawn((
            Member { id: 0, kind: 0, crowd: 0 },
            Transform::at(Vec3::X * 60.0),
            PersonalSpace::new(25.0),
        ));
        walk.step(FRAME);
        let mut most_seen = 0;
        for _ in 0..6 {
            walk.steering.reach.iter_mut().filter(|_| takes_everyone).for_each(|reach| reach.radius = 1e6);
            walk.step(FRAME);
            most_seen = most_seen.max(walk.steering.sightings.iter().map(|it| it.agents().len()).sum());
        }
        assert_eq!(most_seen == 3002, takes_everyone);
        walk.agents
    });
    // The neighbours are summed in another order.
    assert!(slabs.iter().zip(whole).all(|(slab, whole)| slab.velocity.abs_diff_eq(whole.velocity, 1e-3)));
}

#[test]
fn a_new_goal_takes_effect_in_the_next_step_whoever_has_the_turn() {
    let mut walk = Walk::default();
    walk.add_block(36, 5.0, Vec2::ZERO, Vec2::ZERO);
    walk.step(FRAME);
    walk.world.query_mut::<&mut Mover>().into_iter().for_each(|mover| mover.go_to(vec2(500.0, 0.0)));
    walk.step(FRAME);
    assert!(walk.agents.iter().all(|agent| agent.velocity.x > 0.05));
}

#[test]
fn pairs_kilometres_apart_each_avoid_their_own() {
    let mut random = Random::new(7);
    let mut walk = Walk::default();
    for _ in 0..50 {
        let center = (vec2(random.unit(), random.unit()) - 0.5) * 20_000.0;
        let offset = Vec2::from_angle(TAU * random.unit()) * 4.0;
        walk.add(person(center - offset), center + offset);
        walk.add(person(center + offset), center - offset);
    }
    walk.run(9.0, FRAME, |_, agents| assert_eq!(tightest(agents), 1.0));
    assert!(walk.all_arrived());
}

#[test]
fn a_step_of_no_time_changes_nothing() {
    let mut walk = Walk::motley(50, 5.0, 8);
    let before = walk.agents.clone();
    walk.step(0.0);
    assert_eq!(walk.agents, before);
}
