//! Clocks, blends and root motion.

use super::*;

#[test]
fn neighbours_loop_hold_bounce_and_play_backward() {
    type Clock = fn(f32) -> f32;
    let cases: [(&str, &str, Clock); 8] = [
        ("dance", "speed = 0.7", |t| (0.7 * t) % 1.0),
        ("sway", "speed = -1.3", |t| (-1.3 * t).rem_euclid(2.0)),
        ("dance", "repeat = 'once'", |t| t.min(1.0)),
        ("bow", "repeat = 'once'\nspeed = -0.25", |t| (0.5 - 0.25 * t).max(0.0)),
        ("dance", "repeat = 'ping-pong'", |t| 1.0 - (t % 2.0 - 1.0).abs()),
        ("bow", "repeat = 'ping-pong'\nspeed = -1.1", |t| 0.5 - ((1.1 * t) % 1.0 - 0.5).abs()),
        ("sway", "speed = 0", |_| 0.0),
        ("wink", "speed = 37.3", |t| (37.3 * t) % 1.0),
    ];
    let crowds =
        crowds_of_one(cases.map(|(clip, keys, _)| format!("play = '{clip}'\nstart = 'in-step'\n{keys}")));
    let mut engine = load_actor("", &crowds);
    let model = actor();
    for step in 1..=100 {
        engine.run(STEP);
        for (entity, (clip, _, clock)) in engine.simd_group().into_iter().zip(cases) {
            engine.drawn(entity).assert_pose(&model, &sample(&model, clip, clock(step as f32 * STEP)));
        }
    }
}

#[test]
fn blended_clips_share_one_phase_at_their_mean_duration() {
    let blends = [[3.0, 1.0, 0.0], [0.2, 0.3, 0.5], [0.0, 0.0, 2.0]];
    let play =
        |[a, b, c]: [f32; 3]| format!("play = {{ dance = {a}, sway = {b}, bow = {c} }}\nstart = 'in-step'");
    let mut engine = load_actor("", &crowds_of_one(blends.map(play)));
    let model = actor();
    engine.run(1.625);
    for (entity, weights) in engine.simd_group().into_iter().zip(blends) {
        let shares = Vec3::from(weights) / Vec3::from(weights).element_sum();
        let phase = (1.625 / shares.dot(vec3(1.0, 2.0, 0.5))).fract();
        let poses = (0..3)
            .map(|i| (Pose::sample(&model, &model.clips[i], phase * model.clips[i].duration), shares[i]));
        engine.drawn(entity).assert_pose(&model, &Pose::blend(&poses.collect::<Vec<_>>()));
    }
}

#[test]
fn each_character_draws_a_clip_a_start_and_a_speed_of_its_own() {
    let mut engine = load_actor("", "[[crowds]]\ncount = 203\nplay = ['dance', 'sway']\nspeed = [0.5, 1.5]");
    engine.run(STEP);
    let model = actor();
    let mut seen = [[0; 4]; 2];
    for entity in engine.everyone() {
        let playback: Playback = engine.read(entity);
        let ids = ["dance", "sway"].map(|name| actor_names(&engine).clip(name).unwrap());
        let index = ids.iter().position(|&id| id == playback.clip()).unwrap();
        let clip = &model.clips[index];
        engine
            .drawn(entity)
            .assert_pose(&model, &Pose::sample(&model, clip, playback.progress() * clip.duration));
        seen[index][(playback.progress() * 4.0) as usize] += 1;
        assert!((0.5..1.5).contains(&playback.speed));
    }
    assert!(seen.as_flattened().iter().all(|count| (12..40).contains(count)), "{seen:?}");
}

#[test]
fn the_default_is_the_first_clip_that_moves() {
    let folder = Folder::new();
    let mut model = actor();
    model.clips[0].tracks = vec![fixtures::translations(1, &[0.0, 1.0], &[Vec3::Y; 2])];
    folder.save("actor.glb", &model);
    let engine = folder.load(&format!("{ACTOR}[[crowds]]\ncount = 1"));
    assert_eq!(
        engine.read::<Playback>(engine.everyone()[0]).clip(),
        actor_names(&engine).clip("sway").unwrap()
    );
}

#[test]
fn a_wave_delays_each_clock_by_its_place() {
    type Delay = fn(Vec2) -> f32;
    let waves: [(&str, Delay); 3] = [
        ("along = [4, 0]", |place| (place.x + 3.0) / 4.0),
        ("outward = 5", |place| place.length() / 5.0),
        ("around = 8", |place| place.x.atan2(place.y).to_degrees().rem_euclid(360.0) / 45.0),
    ];
    for (wave, delay) in waves {
        for (play, duration) in [("'sway'", 2.0), ("{ sway = 3, dance = 1 }", 1.75)] {
            let crowd =
                format!("[[crowds]]\ncount = 16\nlayout.spacing = 2\nplay = {play}\nstart = {{ {wave} }}");
            let engine = load_actor("", &crowd);
            for (entity, place) in engine.everyone().into_iter().zip(engine.ground_positions()) {
                let cycles = engine.read::<Playback>(entity).progress() + delay(place) / duration;
                assert!((cycles - cycles.round()).abs() < 1e-5, "{wave} at {place}: {cycles}");
            }
        }
    }
}

#[test]
fn extracted_root_motion_shows_the_clip_as_it_was_made() {
    let keys =
        ["play = 'dance'", "play = 'dance'\nfacing = 70\nsize = 1.5", "play = 'stride'\nfacing = -120"];
    let crowds = crowds_of_one(keys.map(|keys| format!("{keys}\nrepeat = 'once'")));
    let mut engine =
        load_actor("scale = 0.5\nroot_motion = { dance = 'extract', stride = 'extract' }", &crowds);
    let model = actor();
    let all = engine.simd_group();
    let starts: Vec<_> = all.iter().map(|&entity| engine.palette(entity).unwrap().world_from_model).collect();
    for step in 1..=40 {
        engine.run(STEP);
        for ((&entity, start), clip) in all.iter().zip(&starts).zip(["dance", "dance", "stride"]) {
            let made = positions(sample(&model, clip, step as f32 * STEP).deform(&model));
            let expected: Vec<Vec3> = made.into_iter().map(|vertex| start.transform_point3(vertex)).collect();
            assert_close(&engine.drawn(entity).world_vertices(), &expected);
        }
    }
    assert!(
        engine.ground_positions()[0].length() > 0.9 && engine.read::<Transform>(all[0]).heading().abs() > 5.0
    );
}

#[test]
fn root_motion_adds_up_across_loops_long_steps_blends_and_reversal() {
    let keys =
        ["speed = 1", "speed = -0.5", "repeat = 'ping-pong'"].map(|keys| format!("play = 'stride'\n{keys}"));
    let keys = keys.into_iter().chain(["play = { stride = 1, wink = 3 }".into()]);
    let crowds = crowds_of_one(keys.map(|keys| format!("{keys}\nstart = 'in-step'")));
    for step in [STEP, 5.25] {
        let mut engine = load_actor("root_motion.stride = 'extract'", &crowds);
        (0..(5.25 / step) as u32).for_each(|_| engine.step(step).unwrap());
        for (place, expected) in engine.ground_positions().into_iter().zip([10.5, -5.25, 1.5, 2.625]) {
            assert!((place.y - expected).abs() < 1e-4, "{place} for {expected}");
        }
    }
}

#[test]
fn root_motion_fades_with_its_clip() {
    let mut engine = load_actor("root_motion.stride = 'extract'", &crowds_of_one(["play = 'stride'"]));
    let sway = actor_names(&engine).clip("sway").unwrap();
    engine.play(engine.everyone()[0], Playback::new(sway).with(1.0, Repeat::Loop), 1.0).unwrap();
    engine.run(2.0);
    // Half of a second at 2 m/s, less half a step, since a step takes the weight at its end.
    assert!((engine.ground_positions()[0].y - (1.0 - STEP)).abs() < 1e-4, "{:?}", engine.ground_positions());
}

#[test]
fn removed_root_motion_keeps_the_sway_and_goes_nowhere() {
    let crowd = crowds_of_one(["play = 'stride'\nstart = 'in-step'"]);
    let mut engine = load_actor("root_motion = { stride = 'remove', bow = 'remove' }", &crowd);
    let model = actor();
    assert_eq!(engine.warnings(), ["actor: clip `bow` does not travel, so `root_motion` leaves it as it is"]);
    for step in 1..80 {
        engine.run(STEP);
        let seconds = (step as f32 * STEP).fract();
        let made = positions(sample(&model, "stride", seconds).deform(&model));
        let in_place: Vec<Vec3> = made.into_iter().map(|vertex| vertex - Vec3::Z * 2.0 * seconds).collect();
        assert_close(&engine.drawn(engine.everyone()[0]).world_vertices(), &in_place);
    }
}

#[test]
fn root_motion_under_a_move_is_reported() {
    let warnings =
        |keys: &str| load_actor("root_motion.stride = 'extract'", &crowds_of_one([keys])).warnings().concat();
    assert_contains(&warnings("play = 'stride'\nmove.kind = 'wander'"), &["crowd 0", "add up"]);
    assert_eq!(warnings("play = 'sway'\nmove.kind = 'wander'") + &warnings("play = 'stride'"), "");
}
