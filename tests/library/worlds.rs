//! Crowds in levels, judged by the levels' own blocks.

use std::collections::HashMap;

use throng::Then;

use super::*;

const LEAVES: &str = "radius = 0.2\nmove = { kind = 'goto', to = 'exit', then = 'leave', speed = 1.34 }\n";

fn positions(engine: &Engine) -> HashMap<u32, Vec3> {
    engine
        .world()
        .query::<(&Member, &Transform)>()
        .iter()
        .map(|(member, it)| (member.id(), it.position))
        .collect()
}

/// Steps until nobody is left or the time is up, and returns the time. Nobody may cross a block or leave the ground.
#[track_caller]
fn play(level: &Level, engine: &mut Engine, step: f32, seconds: f32) -> f32 {
    let mut before = positions(engine);
    while !before.is_empty() && engine.seconds() < seconds.into() {
        engine.simulate(step).unwrap();
        let now = positions(engine);
        for (id, &position) in &now {
            // On an edge, it stands on whichever side its soles reach.
            let soles = [Vec3::ZERO, Vec3::X, Vec3::NEG_X, Vec3::Z, Vec3::NEG_Z];
            let ground = soles.map(|side| level.height_under(position + side * 0.1));
            // Far from the origin, rounding opens seams between steps.
            let is_over_ground =
                soles.iter().any(|side| level.height_under(position + side * 1e-3).is_some());
            assert!(
                is_over_ground && ground.iter().flatten().any(|it| (position.y - it).abs() < 0.3),
                "{id} is at {position}, and the ground at {ground:?}"
            );
            // A long step may lead round a corner.
            let from = before.get(id).filter(|_| step <= 0.1).unwrap_or(&position);
            assert_eq!(level.hit(from + Vec3::Y, position + Vec3::Y), None, "{id} from {from} to {position}");
        }
        before = now;
    }
    engine.seconds() as f32
}

fn deck_to_exit(more: &str) -> String {
    let places = place("deck", [0.0, 0.0], [8.0, 16.0], 3.0) + &place("exit", [28.0, 0.0], [30.0, 16.0], 0.0);
    format!("[places]\n{places}[[crowds]]\ncount = 40\nlayout.place = 'deck'\n{LEAVES}{more}")
}

#[test]
fn those_who_pause_on_their_way_go_on_afterwards() {
    let level = Level::random(&mut Random::new(0));
    let states = "[characters.actor.states]
        go.transitions = [{ to = 'pause', after = 1 }]
        pause = { pace = 0, transitions = [{ to = 'on', after = 4 }] }
        on = {}";
    let mut engine = level.load(&deck_to_exit(&format!("state = 'go'\n{states}")));
    play(&level, &mut engine, 0.1, 150.0);
    assert_eq!(positions(&engine).len(), 0);
}

#[test]
fn in_random_levels_everyone_arrives_and_nobody_crosses_a_wall_or_leaves_the_ground() {
    for seed in 0..12 {
        let level = Level::random(&mut Random::new(seed));
        let mut engine = level.load(&deck_to_exit(""));
        assert!(positions(&engine).values().all(|position| position.y == 3.0));
        let seconds = play(&level, &mut engine, [STEP, 0.1, 2.5][seed as usize % 3], 150.0);
        assert!((20.0..150.0).contains(&seconds), "seed {seed}: {seconds} s, {:?}", positions(&engine));
    }
}

#[test]
fn every_kind_of_move_respects_walls_even_in_a_crush() {
    let moves = [
        "move = { kind = 'wander', speed = 3, area = [40, 40] }",
        "move = { kind = 'travel', by = [40, 3], speed = 6 }\nradius = 0.5",
        "move = { kind = 'path', points = [[30, 0], [0, 20], [-9, -9]], speed = 4 }\nradius = 0.3",
        "move = { kind = 'orbit', speed = 5 }",
        "play = 'stride'\nfacing = [0, 360]",
        "emit = { rate = 20, lifetime = 9 }\nmove = { kind = 'travel', by = [-40, 0] }\nradius = 0.6",
    ];
    let crowds = moves.map(|keys| {
        format!("[[crowds]]\ncount = 40\nlayout = {{ center = [17, 8], spacing = 1.5 }}\n{keys}\n")
    });
    for seed in 20..24 {
        let level = Level::random(&mut Random::new(seed));
        let scene =
            Level::scene(&crowds.concat()).replace("[world]", "root_motion.stride = 'extract'\n[world]");
        let mut engine = level.folder().load(&scene);
        let start = positions(&engine);
        play(&level, &mut engine, [STEP, 0.1, 0.05, 4.0][seed as usize % 4], 16.0);
        let end = positions(&engine);
        let moved = start.iter().filter(|(id, position)| end[id].distance(**position) > 1.0).count();
        assert!(moved > 150, "seed {seed}: {moved}");
    }
}

#[test]
fn a_world_gives_the_same_on_any_number_of_threads_and_whoever_looks() {
    let level = Level::random(&mut Random::new(3));
    let wanderers = "[[crowds]]\ncount = 500\nlayout = { center = [17, 8], spacing = 0.6 }\nmove.kind = 'wander'\nradius = 0.2";
    let [one, five] = [1, 5].map(|threads| {
        let mut engine = level.load_with(&deck_to_exit(wanderers), &exact().threads(threads));
        for _ in 0..300 {
            engine.simulate(STEP).unwrap();
            _ = (threads == 1).then(|| positions(&engine));
        }
        positions(&engine)
    });
    assert_eq!(one, five);
}

#[test]
fn a_door_passes_as_many_as_measured_doors_do_and_presses_nobody_into_another() {
    for width in [1.0, 2.0] {
        let level = Level::floor(vec2(16.0, 8.0)).with_wall(9.0, 8.0, [3.0, 3.0 + width]);
        let places =
            place("room", [0.0, 0.0], [9.0, 8.0], 0.0) + &place("exit", [14.0, 0.0], [16.0, 8.0], 0.0);
        let mut engine = level
            .load(&format!("[places]\n{places}[[crowds]]\ncount = 120\nlayout.place = 'room'\n{LEAVES}"));
        let mut times = Vec::new();
        while !engine.world().is_empty() && engine.seconds() < 200.0 {
            engine.simulate(STEP).unwrap();
            times.resize(120 - engine.world().len() as usize, engine.seconds() as f32);
            let all = engine.ground_positions();
            assert!(
                all.iter().enumerate().all(|(index, a)| all[..index].iter().all(|b| a.distance(*b) > 0.27))
            );
        }
        let flow = 96.0 / (times[108] - times[12]) / width;
        assert!((1.1..2.0).contains(&flow), "{flow} a second and metre at {width} m");
    }
}

#[test]
fn a_stream_uses_the_width_of_a_corner_and_two_streams_form_lanes() {
    let level = Level::floor(vec2(24.0, 24.0)).with([0.0, 0.0, 4.0], [20.0, 3.0, 24.0]);
    let places =
        place("start", [0.0, 0.0], [10.0, 4.0], 0.0) + &place("exit", [20.0, 22.0], [24.0, 24.0], 0.0);
    let mut engine = level.load(&format!(
        "[places]\n{places}[[crowds]]\ncount = 60\nlayout.place = 'start'\nemit.rate = 1\n{LEAVES}"
    ));
    let mut nearest: HashMap<u32, f32> = HashMap::new();
    for _ in 0..3000 {
        engine.simulate(STEP).unwrap();
        for (id, position) in positions(&engine) {
            let distance = nearest.entry(id).or_insert(f32::MAX);
            *distance = distance.min(position.xz().distance(vec2(20.0, 4.0)));
        }
    }
    let passed: Vec<f32> = (0..50).map(|id| nearest[&id]).collect();
    assert!(passed.iter().filter(|&&metres| metres > 0.6).count() > 20, "{passed:?}");

    let ends = place("west", [0.0, 0.0], [2.0, 4.0], 0.0) + &place("exit", [38.0, 0.0], [40.0, 4.0], 0.0);
    let crowd =
        |from: &str| format!("[[crowds]]\ncount = 200\nlayout.place = '{from}'\nemit.rate = 1.3\n{LEAVES}");
    let scene =
        format!("[places]\n{ends}{}{}", crowd("west"), crowd("exit").replace("to = 'exit'", "to = 'west'"));
    let mut engine = Level::floor(vec2(40.0, 4.0)).load(&scene);
    (0..2400).for_each(|_| engine.simulate(STEP).unwrap());
    let walkers: Vec<(Vec2, f32)> = engine
        .world()
        .query::<(&Transform, &Mover)>()
        .iter()
        .map(|(it, mover)| (it.position.xz(), mover.velocity().x))
        .collect();
    let pairs = walkers.iter().flat_map(|a| walkers.iter().map(move |b| (b.0 - a.0, a.1 * b.1 > 0.0)));
    let in_line: Vec<bool> =
        pairs.filter(|(by, _)| (0.01..4.0).contains(&by.x) && by.y.abs() < 0.25).map(|it| it.1).collect();
    assert!(
        in_line.len() > 30 && in_line.iter().filter(|&&is_alike| is_alike).count() * 5 > in_line.len() * 4,
        "{in_line:?}"
    );
}

#[test]
fn two_crowds_get_past_each_other_in_a_door_and_at_the_end_of_a_wall() {
    let floor = Level::floor(vec2(24.0, 12.0));
    for door in [[5.4, 6.6], [7.0, 11.9]] {
        let level = floor.clone().with_wall(12.0, 12.0, door);
        let ends =
            place("west", [0.0, 0.0], [10.0, 4.0], 0.0) + &place("exit", [14.0, 0.0], [24.0, 4.0], 0.0);
        let crowd = |from: &str| format!("[[crowds]]\ncount = 40\nlayout.place = '{from}'\n{LEAVES}");
        let back = crowd("exit").replace("to = 'exit'", "to = 'west'");
        let mut engine = level.load(&format!("[places]\n{ends}{}{back}", crowd("west")));
        assert!(play(&level, &mut engine, STEP, 200.0) < 200.0, "{door:?}: {:?}", positions(&engine));
    }
}

#[test]
fn people_on_different_floors_ignore_each_other() {
    let level = Level::floor(vec2(16.0, 8.0)).with_deck(8.0, [0.0, 2.0]);
    let places = place("deck", [1.0, 3.0], [7.0, 7.0], 3.0) + &place("below", [1.0, 3.0], [7.0, 7.0], 0.0);
    let [alone, over_others] = [0, 60].map(|count| {
        let crowd = |name, count| {
            format!(
                "[[crowds]]\ncount = {count}\nlayout.place = '{name}'\nmove.kind = 'wander'\nradius = 0.25\n"
            )
        };
        let mut engine =
            level.load(&format!("[places]\n{places}{}{}", crowd("deck", 1), crowd("below", count)));
        engine.run(4.0);
        positions(&engine)[&0]
    });
    assert!(alone.y == 3.0 && alone.distance(over_others) < 1e-3, "{alone} {over_others}");
}

#[test]
fn a_place_spreads_its_crowds_evenly_and_only_where_they_have_a_way() {
    // The second block is a building, whose inside and roof are ground too.
    let level = Level::floor(vec2(30.0, 20.0)).with([2.0, 0.0, 2.0], [22.0, 3.0, 18.0]);
    let places = "all = { min = [0, -1, 0], max = [30, 9, 20] }\n".to_owned()
        + &place("exit", [29.0, 0.0], [30.0, 20.0], 0.0);
    let crowds = format!("[[crowds]]\ncount = 150\nlayout.place = 'all'\n{LEAVES}").repeat(2);
    let all = level.load(&format!("[places]\n{places}{crowds}")).ground_positions();
    assert_eq!(all.len(), 300);
    assert!(all.iter().all(|it| level.hit(vec3(it.x, 1.0, it.y), vec3(it.x, 1.1, it.y)).is_none()));
    assert!(all.iter().enumerate().all(|(index, a)| all[..index].iter().all(|b| a.distance(*b) > 0.39)));
    assert!((120..180).contains(&all.iter().filter(|it| it.y < 10.0).count()));
}

#[test]
fn those_who_stay_find_room_in_a_node_of_the_level_and_arrive_once() {
    let level = Level::floor(vec2(12.0, 6.0)).with([12.0, -0.2, 0.0], [18.0, 0.0, 6.0]);
    let states = "states = { go.transitions = [{ to = 'there', on = 'arrival' }], there.transitions = [{ to = 'go', on = 'arrival' }] }";
    let keys = "[places]\nhall = 'block0'\nroom = '*1'\n[[crowds]]\ncount = 30\nlayout.place = 'hall'\nstate = 'go'\nradius = 0.25\n\
                move = { kind = 'goto', to = 'room' }";
    let mut engine =
        level.folder().load(&Level::scene(keys).replace("[world]", &format!("{states}\n[world]")));
    play(&level, &mut engine, STEP, 40.0);
    assert!(engine.everyone().iter().all(|&entity| engine.state(entity) == Some("there")));
    let all = engine.ground_positions();
    assert!(all.iter().all(|it| it.x > 11.7) && all.iter().filter(|it| it.x > 14.0).count() >= 8, "{all:?}");
}

#[test]
fn spots_are_claimed_one_at_a_time_taken_with_their_facing_and_given_up() {
    let level = Level::floor(vec2(20.0, 10.0))
        .with_wall(10.0, 10.0, [1.0, 2.5])
        .with([14.0, 0.0, 8.0], [17.0, 0.6, 8.6]);
    let states = "[characters.actor.states]
        go = { move = { kind = 'goto', to = 'bench' }, transitions = [{ to = 'sit', on = 'arrival' }] }
        sit.transitions = [{ to = 'leave', after = 3 }]
        leave.move = { kind = 'goto', to = 'exit', then = 'leave' }\n";
    let keys = format!(
        "{states}[places]\n{}[spots.bench]\nrows = [{{ from = [14.5, 0, 8.2], to = [16.5, 0, 8.2], facing = 180 }}]\nspacing = 1\n\
         [[crowds]]\ncount = 2\nlayout = {{ spots = 'bench', state = 'sit' }}\nstate = 'go'\nradius = 0.2\n\
         [[crowds]]\ncount = 9\nlayout = {{ center = [4, 5], spacing = 1 }}\nstate = 'go'\nradius = 0.2",
        place("exit", [18.0, 0.0], [20.0, 2.0], 0.0)
    );
    let mut engine = level.load(&keys);
    let mut seats: HashMap<Entity, Vec3> = HashMap::new();
    while !engine.world().is_empty() {
        assert!(engine.seconds() < 90.0, "{:?}", positions(&engine));
        let sitting = engine.everyone().into_iter().filter(|&entity| engine.state(entity) == Some("sit"));
        let sitting: Vec<_> = sitting.map(|entity| (entity, engine.read::<Transform>(entity))).collect();
        assert!(sitting.len() <= 3 && sitting.iter().all(|(_, it)| it.facing.distance(Vec2::NEG_Y) < 1e-3));
        let seated =
            sitting.iter().filter(|(_, it)| it.position.z == 8.2).map(|(entity, it)| (*entity, it.position));
        let seated: Vec<_> = seated.collect();
        assert!(
            seated
                .iter()
                .enumerate()
                .all(|(index, a)| seated[..index].iter().all(|b| a.1.distance(b.1) > 0.99))
        );
        seats.extend(seated);
        engine.simulate(STEP).unwrap();
    }
    assert!(
        seats.len() == 11 && seats.values().all(|seat| [14.5, 15.5, 16.5].contains(&seat.x)),
        "{seats:?}"
    );
}

#[test]
fn a_program_asks_for_the_ground_and_sends_and_moves_characters_over_it() {
    let level = Level::floor(vec2(20.0, 8.0)).with_deck(8.0, [0.0, 2.0]).with_wall(16.0, 8.0, [6.0, 7.5]);
    let mut engine = level.load(&format!("[places]\n{}", place("deck", [1.0, 5.0], [3.0, 7.0], 3.0)));
    assert_eq!([2.2, 0.9].map(|y| engine.ground(vec3(4.0, y, 4.0), 0.0).unwrap().y), [3.0, 0.0]);
    assert!((engine.ground(vec3(9.65, 2.0, 1.0), 0.0).unwrap().y - (3.0 - 18.0 / 17.0)).abs() < 1e-3);
    assert_eq!(engine.ground(vec3(22.0, 0.0, 4.0), 1.0), None);
    assert!(engine.ground(vec3(22.0, 0.0, 4.0), 3.0).unwrap().distance(vec3(19.85, 0.0, 4.0)) < 0.1);

    let actor = engine.character("actor").unwrap();
    let [sent, pushed, left] =
        [1.0, 3.0, 5.0].map(|z| engine.spawn(actor, Transform::at(vec3(18.0, 0.2, z))).unwrap());
    engine.send_to(sent, &["deck"], Then::Stay).unwrap();
    engine.world_mut().insert_one(pushed, Mover::towards(vec2(0.0, 3.0), 2.0)).unwrap();
    assert_eq!(engine.send_to(sent, &["dek"], Then::Stay).unwrap_err().kind(), ErrorKind::UnknownName);
    play(&level, &mut engine, STEP, 40.0);
    let [there, at_wall, still] =
        [sent, pushed, left].map(|entity| engine.read::<Transform>(entity).position);
    assert!(there.y == 3.0 && there.x < 3.1 && there.z > 4.9, "{there}");
    assert!(
        at_wall.distance(vec3(16.4, 0.0, 3.0)) < 0.1 && still == vec3(18.0, 0.2, 5.0),
        "{at_wall} {still}"
    );

    engine.edit::<Transform>(pushed).position = vec3(5.0, 3.4, 3.0);
    engine.edit::<Mover>(sent).go_to(vec2(6.0, 6.0));
    engine.run(6.0);
    assert!(engine.read::<Transform>(pushed).position.distance(vec3(0.15, 3.0, 3.0)) < 0.1);
    assert!(engine.read::<Transform>(sent).position.distance(vec3(6.0, 3.0, 6.0)) < 0.1);
}

#[test]
fn feet_meet_stairs_and_slopes_and_a_dog_pitches() {
    let slope = Affine3A::from_scale_rotation_translation(
        vec3(3.0, 0.1, 2.0),
        Quat::from_rotation_z(0.3),
        vec3(17.0, 0.8, 6.0),
    );
    let mut level = Level::floor(vec2(24.0, 8.0)).with_deck(8.0, [0.0, 3.0]);
    level.0.push(slope);
    let crowds = [
        ("citizen", 9.8, 1.5, 0),
        ("citizen", 17.0, 6.0, 0),
        ("citizen", 22.0, 2.0, 0),
        ("dog", 17.0, 6.0, 90),
        ("dog", 22.0, 2.0, 90),
    ];
    let crowds = crowds.map(|(name, x, z, facing)| {
        format!("[[crowds]]\ncharacter = '{name}'\ncount = 1\nplay = 'Idle'\nstart = 'in-step'\nlayout.center = [{x}, {z}]\nfacing = {facing}\n")
    });
    let cast =
        ["citizen", "dog"].map(|name| format!("[characters.{name}]\nmodel = '(built-in)/cast/{name}.glb'\n"));
    let mut engine = level.load(&(cast.concat() + &crowds.concat()));
    engine.step(0.0).unwrap();
    let all = engine.everyone();
    let socket = |index: usize, kind: &str, joint: &str| {
        engine
            .socket(all[index], engine.names(engine.character(kind).unwrap()).joint(joint).unwrap())
            .unwrap()
    };
    let [left, right] =
        ["LeftFoot", "RightFoot"].map(|foot| [0, 1, 2].map(|index| socket(index, "citizen", foot)));
    assert!((left[0].translation.y - right[0].translation.y).abs() > 0.15, "the feet are on two steps");
    for [on_stairs, on_slope, on_floor] in [left, right] {
        for foot in [on_stairs, on_slope] {
            let above = foot.translation.y - level.height_under(foot.translation.into()).unwrap();
            assert!(
                (above - on_floor.translation.y).abs() < 0.01,
                "{above} against {}",
                on_floor.translation
            );
        }
        let sole = on_slope.matrix3 * on_floor.matrix3.inverse() * Vec3::Y;
        assert!(sole.distance(Quat::from_rotation_z(0.3) * Vec3::Y) < 0.01, "{sole}");
    }
    let ahead = socket(3, "dog", "Head").matrix3 * socket(4, "dog", "Head").matrix3.inverse() * Vec3::X;
    assert!((ahead.y - 0.3_f32.sin()).abs() < 0.03, "{ahead}");
    for &entity in &all {
        let exact = engine.palette(entity).unwrap().model_from_mesh;
        let draw = engine.frame().draws().find(|draw| {
            draw.instances.iter().any(|&it| engine.frame().entity_ids().nth(it as usize) == Some(entity.id()))
        });
        let instance = engine.frame().entity_ids().position(|id| id == entity.id()).unwrap();
        let drawn = engine.frame().pose(&draw.unwrap(), instance as u32).palette();
        assert!(drawn.zip(exact).all(|(drawn, exact)| drawn.abs_diff_eq(exact.1, 1e-3)));
    }
}

#[test]
fn pieces_far_levels_inside_out_levels_and_the_open_ground_all_work() {
    let level = Level::random(&mut Random::new(5));
    let inside_out =
        Level(level.0.iter().map(|block| block * Affine3A::from_scale(vec3(-1.0, 1.0, 1.0))).collect());
    assert!(play(&inside_out, &mut inside_out.load(&deck_to_exit("")), 0.1, 150.0) < 150.0);

    let world_from_file = Affine3A::from_scale_rotation_translation(
        Vec3::splat(1.2),
        Quat::from_rotation_y(0.5),
        vec3(7000.0, 300.0, -3000.0),
    );
    let placed = Level(level.0.iter().map(|block| world_from_file * block).collect());
    let exit = world_from_file.transform_point3(vec3(28.0, 0.0, 8.0));
    let scene = format!(
        "{ACTOR}[world]\nwalker.radius = 0.2\npieces = [{{ model = 'level.obj', position = [7000, 300, -3000], heading = {}, scale = 1.2 }}]\n\
         [places]\ndeck = 'block1'\n{}[[crowds]]\ncount = 20\nlayout.place = 'deck'\n{LEAVES}",
        0.5_f32.to_degrees(),
        place("exit", (exit.xz() - 1.0).into(), (exit.xz() + 1.0).into(), 300.0),
    );
    assert!((20.0..150.0).contains(&play(&placed, &mut level.folder().load(&scene), 0.1, 150.0)));

    // Round a wall that stands on the open ground, and straight across it without one.
    let wall = Level::default().with([0.0, 0.0, -10.0], [0.3, 2.0, 10.0]);
    let keys = format!(
        "[places]\n{}[[crowds]]\ncount = 1\nlayout.center = [-40, 3]\n{LEAVES}",
        place("exit", [5.0, -1.0], [7.0, 1.0], 0.0)
    );
    for (mut engine, metres) in
        [(wall.load(&format!("on_ground = true\n{keys}")), 51.4), (load_actor("", &keys), 45.1)]
    {
        while !engine.world().is_empty() && engine.seconds() < 99.0 {
            engine.simulate(0.1).unwrap();
        }
        assert!((1.0..1.07).contains(&(engine.seconds() * 1.34 / metres)), "{} s", engine.seconds());
    }
}

#[test]
fn a_level_or_a_place_that_cannot_work_is_refused_with_the_cause() {
    let level = Level::floor(vec2(20.0, 10.0)).with_wall(10.0, 10.0, [4.0, 4.3]);
    let places = format!(
        "[places]\n{}{}",
        place("room", [0.0, 0.0], [9.0, 10.0], 0.0),
        place("exit", [18.0, 0.0], [20.0, 10.0], 0.0)
    );
    let crowd = |keys: &str| format!("{places}[[crowds]]\n{keys}");
    for (keys, parts) in [
        (format!("scale = 0.01\n{places}"), &["no ground to walk on", "0.20 by 0.10 m", "`scale`"][..]),
        (
            format!("scale = 0.5\n{places}"),
            &["place `exit` has no walkable ground", "[18.0, -0.5, 0.0]", "`scale`"],
        ),
        ("scale = 1e6".into(), &["columns from the origin", "`scale`"]),
        (crowd("count = 900\nlayout.place = 'room'\nradius = 0.3"), &["`room` has too little room", "900"]),
        (
            crowd(&format!("count = 9\nlayout.place = 'room'\n{LEAVES}")),
            &["no way leads from place `room` to `exit`", "door"],
        ),
        (crowd("count = 9\nlayout.center = [90, 0]"), &["has no walkable ground", "the level lies between"]),
        (crowd("count = 9\nlayout.place = 'rom'"), &["did you mean `room`"]),
        (crowd("count = 1\nmove = { kind = 'goto', to = 'exot' }"), &["did you mean `exit`"]),
        ("[places]\na = 'blok1'".into(), &["did you mean `block1`"]),
        ("walker.step = 0.9".into(), &["a third of `height`"]),
        ("[spots.a]\nrows = [{ from = [0, 0, 0], to = [1e6, 0, 0] }]".into(), &["spots in a scene"]),
        (
            "[spots.a]\nat = [{ position = [1, 0, 1] }]\n[[crowds]]\ncount = 2\nlayout.spots = 'a'".into(),
            &["1 free spots for 2"],
        ),
    ] {
        assert_contains(&level.load_error(&keys), &[parts, &["scene.toml, line"]].concat());
    }

    let folder = Folder::new();
    let heap = "v 0 0 0\nv 9 0 0\nv 0 0 9\n".to_owned() + &"f 1 2 3\n".repeat(300);
    let fences: String =
        (0..400).map(|it| format!("v {0} 0 0\nv {0} 3 0\nv {0} 0 20000\nf -1 -2 -3\n", it * 50)).collect();
    for (text, outcome) in [
        ("v 0 0 0\nv 1 0 0\nv 2 0 0\nf 1 2 3\nf 1 1 1\n".into(), Some("no ground")),
        ("v 0 0 0\nv 9 0 0\nv 0 9 0\nf 1 2 3\n".into(), Some("no ground")),
        (
            "v -4e4 0 -4e4\nv 4e4 0 -4e4\nv 4e4 0 4e4\nv -4e4 0 4e4\nf 1 2 3 4\n".to_owned() + &fences,
            Some("too many tiles"),
        ),
        (heap, None),
    ] {
        folder.write("level.obj", text);
        let loaded = Engine::from_toml(&Level::scene(""), folder.path(), &exact());
        assert_eq!(loaded.is_ok(), outcome.is_none());
        loaded.err().inspect(|error| assert_contains(&error.to_string(), outcome.as_slice()));
    }
}
