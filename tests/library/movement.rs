//! Layouts, behaviours and their limits.

use std::f32::consts::TAU;

use super::*;

fn crowd(keys: &str) -> Engine {
    load_actor("", &format!("[[crowds]]\n{keys}"))
}

/// The distance from each position to its nearest neighbour.
fn gaps(places: &[Vec2]) -> impl Iterator<Item = f32> {
    let others = move |index: usize| places.iter().enumerate().filter(move |other| other.0 != index);
    (0..places.len())
        .map(move |index| others(index).map(|it| it.1.distance(places[index])).fold(f32::MAX, f32::min))
}

/// Every character's ground position after each step.
fn tracks(engine: &mut Engine, seconds: f32) -> Vec<Vec<Vec2>> {
    let step = |_| {
        engine.run(STEP);
        engine.ground_positions()
    };
    (0..(seconds / STEP) as u32).map(step).collect()
}

#[test]
fn a_grid_is_a_square_about_its_centre() {
    let places = crowd("count = 8\nlayout = { spacing = 2, center = [10, -5] }").ground_positions();
    let expected = [-3.0, -5.0, -7.0].into_iter().flat_map(|z| [8.0, 10.0, 12.0].map(|x| vec2(x, z)));
    assert_eq!(places, expected.take(8).collect::<Vec<_>>());
    assert_eq!(
        crowd("count = 2\nlayout = { spacing = 1, columns = 1 }").ground_positions(),
        [vec2(0.0, 0.5), vec2(0.0, -0.5)]
    );
}

#[test]
fn an_anchored_corner_stays_where_it_is_for_any_count() {
    for count in [1, 9, 400] {
        let keys =
            format!("count = {count}\nlayout = {{ spacing = 2, center = [10, -5], anchor = [-1, 1] }}");
        let places = crowd(&keys).ground_positions();
        assert_eq!(places[0], vec2(10.0, -5.0));
        assert!(places.iter().all(|place| place.x >= 10.0 && place.y <= -5.0));
    }
    let refusal = |layout: &str| {
        let scene =
            format!("characters.dog.model = 'cast/dog.glb'\ncrowds = [{{ count = 1, layout = {layout} }}]");
        Engine::from_toml(&scene, scenes(), &exact()).err().unwrap().to_string()
    };
    assert!(refusal("{ anchor = [0, 2] }").contains("`anchor` is 2, and must be between -1 and 1"));
    assert!(refusal("{ anchor = [0, 1], place = 'hall' }").contains("`anchor` is not for a `place`"));
}

#[test]
fn rings_lie_at_whole_spacings_and_fill_from_the_inside() {
    for inner in [0.0, 3.0] {
        let keys = format!(
            "count = 100\nlayout = {{ shape = 'rings', spacing = 2, center = [1, 1], inner = {inner} }}"
        );
        let places = crowd(&keys).ground_positions();
        let mut counts = [0; 7];
        for ring in places.iter().map(|place| (place.distance(Vec2::ONE) - inner) / 2.0) {
            assert!((ring - ring.round()).abs() < 1e-5);
            counts[ring.round() as usize] += 1;
        }
        assert_eq!(counts, if inner == 0.0 { [0, 6, 12, 18, 25, 31, 8] } else { [0, 15, 21, 28, 34, 2, 0] });
        assert!(gaps(&places).all(|gap| gap > 1.99));
    }
}

#[test]
fn a_scatter_is_irregular_keeps_people_apart_and_grows_with_the_count() {
    for (count, side) in [(100, 20.0), (400, 40.0)] {
        let places = crowd(&format!("count = {count}\nlayout = {{ shape = 'scatter', spacing = 2 }}"))
            .ground_positions();
        let reach = places.iter().map(|place| place.abs().max_element()).fold(0.0, f32::max);
        assert!((side / 2.0 - 1.0..=side / 2.0).contains(&reach));
        assert!(gaps(&places).all(|gap| gap >= 0.8) && gaps(&places).any(|gap| gap < 1.2));
    }
}

#[test]
fn facing_is_an_angle_a_point_or_the_way_of_travel() {
    let engine = load_actor(
        "",
        &crowds_of_one([
            "",
            "facing = 90",
            "facing.toward = [0, -6]",
            "move = { kind = 'travel', by = [-1, 1] }",
        ]),
    );
    for (entity, expected) in engine.everyone().into_iter().zip([0.0, 90.0, -135.0, -45.0]) {
        assert!((engine.read::<Transform>(entity).heading() - expected).abs() < 1e-3);
    }
}

#[test]
fn travel_goes_there_and_back_at_its_speed() {
    let mut engine = crowd("count = 4\nmove = { kind = 'travel', by = [6, 8], speed = 2 }");
    let homes = engine.ground_positions();
    let tracks = tracks(&mut engine, 12.0);
    for (index, home) in homes.into_iter().enumerate() {
        let along: Vec<f32> =
            tracks.iter().map(|places| (places[index] - home).dot(vec2(0.6, 0.8))).collect();
        assert!((along[63] - 4.0).abs() < 1e-3);
        assert!((along.iter().copied().fold(0.0, f32::max) - 10.0).abs() < 0.05);
        assert!(along[200..].iter().copied().fold(9.0, f32::min).abs() < 0.05);
        assert!(tracks.iter().all(|places| (places[index] - home).perp_dot(vec2(0.6, 0.8)).abs() < 1e-3));
    }
}

#[test]
fn a_path_is_walked_in_order_with_offsets_kept_and_no_stop_at_its_corners() {
    let corners = [vec2(6.0, 1.0), vec2(6.0, 6.0), vec2(1.0, 1.0)];
    let mut engine = crowd(
        "count = 2\nlayout = { spacing = 2, center = [1, 1] }\nmove = { kind = 'path', points = [[6, 1], [6, 6], [1, 1]] }",
    );
    let tracks = tracks(&mut engine, 24.0);
    let mut visited = Vec::new();
    for places in &tracks {
        assert!((places[1] - places[0]).abs_diff_eq(vec2(2.0, 0.0), 1e-3));
        visited.extend(corners.iter().position(|corner| corner.distance(places[0] + Vec2::X) < 0.3));
    }
    visited.dedup();
    assert_eq!(visited, [2, 0, 1, 2, 0, 1]);
    // Round the right angle at [6, 1], the velocity passes through 1/√2 of the speed.
    assert!(tracks[..200].windows(2).all(|pair| pair[0][0].distance(pair[1][0]) / STEP > 0.7 * 1.3));
}

#[test]
fn a_runner_brakes_for_tight_corners_and_not_for_a_finely_sampled_curve() {
    let run = |points: &[Vec2]| {
        let points: Vec<_> = points.iter().map(Vec2::to_array).collect();
        tracks(
            &mut crowd(&format!("count = 1\nmove = {{ kind = 'path', points = {points:?}, speed = 5 }}")),
            20.0,
        )
    };
    let square = [vec2(5.0, 0.0), vec2(5.0, 5.0), vec2(0.0, 5.0), Vec2::ZERO];
    let laps = run(&square);
    assert!(square.iter().all(|corner| laps[320..].iter().any(|places| places[0].distance(*corner) < 1.0)));

    let circle: Vec<Vec2> =
        (0..200).map(|step| (Vec2::from_angle(step as f32 * TAU / 200.0) - Vec2::X) * 20.0).collect();
    assert!(run(&circle)[64..].windows(2).all(|pair| pair[0][0].distance(pair[1][0]) / STEP > 4.5));
}

#[test]
fn a_goal_that_an_obstacle_covers_is_given_up() {
    let walker = "count = 1\nlayout.center = [-5, 0]\nmove = { kind = 'path', points = [[0, 0], [0, 20]] }";
    let tracks =
        tracks(&mut crowd(&format!("{walker}\nradius = 0.3\n[[crowds]]\ncount = 1\nradius = 1")), 30.0);
    assert!(tracks.iter().any(|places| places[0].y > 19.0));
}

#[test]
fn a_standing_crowd_makes_way_for_a_walker() {
    for spacing in [1.0, 1.3] {
        let walker = "count = 1\nlayout.center = [-6, 0]\nmove = { kind = 'path', points = [[12, 0]] }";
        let standers = format!("count = 36\nlayout.spacing = {spacing}\nmove.kind = 'stand'");
        let mut engine = crowd(&format!("{walker}\nradius = 0.3\n[[crowds]]\n{standers}\nradius = 0.3"));
        let homes = engine.ground_positions();
        let tracks = tracks(&mut engine, 40.0);
        assert!(tracks.iter().all(|places| gaps(places).all(|gap| gap > 0.54)));
        assert!(engine.ground_positions()[0].x > 11.0, "held up at {}", engine.ground_positions()[0]);
        assert!(
            homes
                .iter()
                .zip(engine.ground_positions())
                .skip(1)
                .all(|(home, place)| home.distance(place) < 0.6)
        );
    }
}

#[test]
fn a_path_of_one_point_arrives_once() {
    let mut engine = crowd("count = 1\nmove = { kind = 'path', points = [[2, 0]] }");
    let arrivals = (0..128).filter(|_| {
        engine.run(STEP);
        engine.read::<Mover>(engine.everyone()[0]).has_just_arrived()
    });
    assert_eq!(arrivals.count(), 1);
    assert!(engine.ground_positions()[0].distance(vec2(2.0, 0.0)) < 0.03);
}

#[test]
fn alternate_rings_orbit_in_opposite_directions() {
    let center = vec2(5.0, -3.0);
    for (radius, tolerance) in [("", 0.01), ("radius = 0.3", 0.3)] {
        let rings = "layout = { shape = 'rings', spacing = 3, center = [5, -3] }";
        let mut engine =
            crowd(&format!("count = 36\n{rings}\nmove = {{ kind = 'orbit', speed = 1.5 }}\n{radius}"));
        let homes = engine.ground_positions();
        engine.run(6.0);
        for ((entity, place), home) in engine.everyone().into_iter().zip(engine.ground_positions()).zip(homes)
        {
            let radius = home.distance(center);
            let direction = if (radius / 3.0).round() % 2.0 == 1.0 { 1.0 } else { -1.0 };
            let expected = Vec2::from_angle(direction * 9.0 / radius).rotate(home - center);
            assert!(
                place.distance(center + expected) < tolerance * 2.0,
                "{place} against {}",
                center + expected
            );
            assert!((place.distance(center) - radius).abs() < tolerance / 2.0);
            assert!(
                engine.read::<Transform>(entity).facing.dot((place - center).perp().normalize()) * direction
                    > 0.99
            );
        }
    }
}

#[test]
fn wanderers_roam_their_area_and_stay_in_it() {
    let mut engine = crowd(
        "count = 9\nlayout = { spacing = 1, center = [20, 0] }\nmove = { kind = 'wander', area = [12, 6], range = 8 }",
    );
    let tracks = tracks(&mut engine, 90.0);
    for index in 0..9 {
        let offsets = || tracks.iter().map(|places| places[index] - vec2(20.0, 0.0));
        let low = offsets().reduce(Vec2::min).unwrap();
        let high = offsets().reduce(Vec2::max).unwrap();
        assert!(
            high.max(-low).cmple(vec2(6.05, 3.05)).all() && (high - low).cmpgt(vec2(7.0, 3.5)).all(),
            "{low} {high}"
        );
    }
}

#[test]
fn acceleration_and_turning_keep_to_their_limits() {
    let states = "states = { a.transitions = [{ to = 'b', after = 3 }], b = { pace = 0, transitions = [{ to = 'a', after = 2 }] } }";
    for kind in ["'wander', range = 4", "'travel', by = [3, 0]", "'path', points = [[3, 0], [0, 3]]"] {
        for radius in ["", "radius = 0.3"] {
            let limits = "speed = 2, acceleration = 1.5, turning = 90";
            let crowd =
                format!("[[crowds]]\ncount = 9\nstate = 'a'\nmove = {{ kind = {kind}, {limits} }}\n{radius}");
            let mut engine = load_actor(states, &crowd);
            let motion = |engine: &Engine| -> Vec<_> {
                let each = |it| (engine.read::<Mover>(it).velocity(), engine.read::<Transform>(it).facing);
                engine.everyone().into_iter().map(each).collect()
            };
            let mut peak = Vec2::ZERO;
            for _ in 0..400 {
                let before = motion(&engine);
                engine.run(STEP);
                for (old, new) in before.into_iter().zip(motion(&engine)) {
                    let turn = old.1.perp_dot(new.1).atan2(old.1.dot(new.1)).abs().to_degrees();
                    peak = peak.max(vec2(old.0.distance(new.0) / 1.5, turn / 90.0) / STEP);
                }
            }
            assert!(peak.min_element() > 0.9 && peak.max_element() < 1.001, "{kind} {radius}: {peak}");
        }
    }
}

#[test]
fn a_bystander_comes_back_to_its_place_and_an_obstacle_never_leaves_it() {
    let mut engine = load_actor("", &crowds_of_one(["radius = 0.3\nmove.kind = 'stand'", "radius = 0.5"]));
    let all = engine.everyone();
    engine.edit::<Transform>(all[0]).position = vec3(6.0, 0.0, 0.0);
    let tracks = tracks(&mut engine, 10.0);
    assert!(tracks.iter().all(|places| places[1] == vec2(3.0, 0.0) && places[0].distance(places[1]) > 0.79));
    assert!(
        engine.ground_positions()[0].length() < 0.5 && engine.read::<Mover>(all[0]).velocity() == Vec2::ZERO
    );
}

#[test]
fn symmetric_set_ups_do_not_deadlock() {
    for count in [2, 3, 4, 12, 40] {
        let mut engine = load_actor("", "");
        let ring = |index: u32| Vec2::from_angle(index as f32 * TAU / count as f32) * 8.0;
        for home in (0..count).map(ring) {
            let entity = engine
                .spawn(engine.character("actor").unwrap(), Transform::at(vec3(home.x, 0.0, home.y)))
                .unwrap();
            engine.world_mut().insert(entity, (Mover::towards(-home, 1.3), PersonalSpace::new(0.3))).unwrap();
        }
        assert!(
            tracks(&mut engine, 30.0).iter().all(|places| gaps(places).all(|gap| gap > 0.48)),
            "{count} collide"
        );
        assert!(
            (0..count)
                .map(ring)
                .zip(engine.ground_positions())
                .all(|(home, place)| place.distance(-home) < 0.5),
            "{count}"
        );
    }
}

#[test]
fn two_blocks_cross_without_collisions_jams_or_dashes() {
    let block = |x: f32| {
        let layout = format!("spacing = 1.6, center = [{x}, 0]");
        let travel = format!("by = [{}, 0]", -2.0 * x);
        format!(
            "[[crowds]]\ncount = 100\nlayout = {{ {layout} }}\nmove = {{ kind = 'travel', {travel} }}\nradius = 0.3\n"
        )
    };
    let mut engine = load_actor("", &(block(-10.0) + &block(10.0)));
    let homes = engine.ground_positions();
    let tracks = tracks(&mut engine, 20.0);
    assert!(tracks.iter().all(|places| gaps(places).filter(|&gap| gap < 0.48).count() <= 2));
    assert!(
        tracks.windows(2).all(|pair| pair[0].iter().zip(&pair[1]).all(|(a, b)| a.distance(*b) / STEP < 2.6))
    );
    let through =
        (0..200).filter(|&index| tracks.iter().any(|places| places[index].distance(homes[index]) > 15.0));
    assert!(through.count() >= 180);
}

#[test]
fn a_slow_walker_keeps_its_speed_and_its_way_far_from_the_origin() {
    for center in [vec2(7000.0, -7000.0), vec2(-30_000.0, 4096.0)] {
        for radius in ["", "radius = 0.3"] {
            let travel = "move = { kind = 'travel', by = [300, 40], speed = 0.1 }";
            let mut engine = crowd(&format!("count = 1\nlayout.center = {center}\n{travel}\n{radius}"));
            (0..600).for_each(|_| engine.simulate(1.0 / 60.0).unwrap());
            let walked = engine.ground_positions()[0] - center;
            assert!(walked.distance(vec2(300.0, 40.0).normalize()) < 0.006, "{walked} at {center}");
            assert!(engine.warnings().is_empty());
        }
    }
}

#[test]
fn the_paths_of_a_crowd_that_jostles_keep_to_the_acceleration() {
    let crowds = "[[crowds]]\ncount = 400\nlayout = { shape = 'scatter', spacing = 0.3, center = [-20, 6] }\nemit.rate = 5\nradius = 0.3
        move = { kind = 'path', points = [[-4, 4], [6, -6], [30, -8]], speed = [1.2, 2] }
        [[crowds]]\ncount = 400\nlayout = { shape = 'scatter', spacing = 0.3, center = [8, 12] }\nemit.rate = 4\nradius = 0.3
        move = { kind = 'path', points = [[0, 0], [-8, -30]], speed = [1.2, 3.2] }
        [[crowds]]\ncount = 40\nlayout = { shape = 'scatter', spacing = 4, center = [-4, 0] }\nmove.kind = 'stand'\nradius = 0.3";
    let mut engine = load_actor("", crowds);
    let mut last: std::collections::HashMap<u32, [Option<Vec2>; 2]> = Default::default();
    let mut peak = 0.0_f32;
    for _ in 0..1800 {
        engine.simulate(1.0 / 60.0).unwrap();
        for (member, transform) in engine.world().query::<(&Member, &Transform)>().iter() {
            let place = transform.position.xz();
            let last = last.entry(member.id()).or_default();
            if let [Some(first), Some(second)] = std::mem::replace(last, [last[1], Some(place)]) {
                peak = peak.max((place - second).distance(second - first) * 3600.0);
            }
        }
    }
    // Positions 30 m out are rounded to 2 µm, which is 0.03 m/s² here.
    assert!((5.9..6.05).contains(&peak), "{peak}");
}

#[test]
fn a_runner_that_slows_down_in_a_crowd_keeps_to_the_acceleration() {
    let states = "states = { a = { pace = 4, transitions = [{ to = 'b', after = [1, 2] }] }, b.transitions = [{ to = 'a', after = 1 }] }";
    let mut engine =
        load_actor(states, "[[crowds]]\ncount = 64\nstate = 'a'\nmove.kind = 'wander'\nradius = 0.3");
    let velocities = |engine: &Engine| -> Vec<Vec2> {
        engine.world().query::<&Mover>().iter().map(Mover::velocity).collect()
    };
    let mut peak = 0.0_f32;
    for _ in 0..320 {
        let before = velocities(&engine);
        engine.simulate(STEP).unwrap();
        peak = before
            .iter()
            .zip(velocities(&engine))
            .fold(peak, |peak, (old, new)| peak.max(old.distance(new) / STEP));
    }
    assert!((5.9..6.006).contains(&peak), "{peak}");
}

#[test]
fn a_program_may_replace_a_personal_space_in_every_step() {
    let walker = "count = 1\nlayout.center = [-5, 0]\nmove = { kind = 'path', points = [[5, 0]] }";
    let mut engine = crowd(&format!("{walker}\n[[crowds]]\ncount = 1\nradius = 1"));
    let entity = engine.everyone()[0];
    for _ in 0..400 {
        engine.world_mut().insert_one(entity, PersonalSpace::new(0.3)).unwrap();
        engine.run(STEP);
        assert!(engine.ground_positions()[0].length() > 1.3);
    }
    assert!(engine.ground_positions()[0].x > 4.0);
}

#[test]
fn a_copy_of_a_character_walks_its_path_and_plays_its_layers() {
    let path = "move = { kind = 'path', points = [[22, 0], [22, 2], [20, 0]] }";
    let mut engine = load_actor(
        "layers.top.clip = 'bow'",
        &format!("[[crowds]]\ncount = 1\nlayout.center = [20, 0]\n{path}"),
    );
    engine.run(2.0);
    let first = engine.everyone()[0];
    let body = (engine.read::<Member>(first), engine.read::<Transform>(first), engine.read::<Mover>(first));
    let animation = (engine.read::<Playback>(first), engine.read::<throng::Layers>(first));
    let copy = engine.world_mut().spawn(body);
    engine.world_mut().insert(copy, animation).unwrap();
    engine.run(9.3);
    let [first, copy] = [first, copy].map(|entity| engine.palette(entity).unwrap());
    assert!(first.world_from_model.abs_diff_eq(copy.world_from_model, 1e-3));
    assert_eq!(first.model_from_mesh, copy.model_from_mesh);
}
