//! Clocks, blends and root motion.

use super::*;
use crate::crowd::{Blend, Repeat};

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
    let crowds = soloists(cases.map(|(clip, keys, _)| format!("play = '{clip}'\nstart = 'in-step'\n{keys}")));
    let (mut engine, model) = (stage("", &crowds), actor());
    for step in 1..=100 {
        engine.run(STEP);
        for (entity, (clip, _, clock)) in engine.one_group().into_iter().zip(cases) {
            engine.shown(entity).assert_is(&model, &sample(&model, clip, clock(step as f32 * STEP)));
        }
    }
}

#[test]
fn blended_clips_share_one_phase_at_their_mean_duration() {
    let blends = [[3.0, 1.0, 0.0], [0.2, 0.3, 0.5], [0.0, 0.0, 2.0]];
    let play =
        |[a, b, c]: [f32; 3]| format!("play = {{ dance = {a}, sway = {b}, bow = {c} }}\nstart = 'in-step'");
    let (mut engine, model) = (stage("", &soloists(blends.map(play))), actor());
    engine.run(1.625);
    for (entity, weights) in engine.one_group().into_iter().zip(blends) {
        let shares = Vec3::from(weights) / Vec3::from(weights).element_sum();
        let phase = (1.625 / shares.dot(vec3(1.0, 2.0, 0.5))).fract();
        let poses = (0..3)
            .map(|i| (Pose::sample(&model, &model.clips[i], phase * model.clips[i].duration), shares[i]));
        engine.shown(entity).assert_is(&model, &Pose::blend(&poses.collect::<Vec<_>>()));
    }
}

#[test]
fn each_character_draws_a_clip_a_start_and_a_speed_of_its_own() {
    let mut engine = stage("", "[[crowds]]\ncount = 203\nplay = ['dance', 'sway']\nspeed = [0.5, 1.5]");
    engine.run(STEP);
    let (model, mut seen) = (actor(), [[0; 4]; 2]);
    for entity in engine.everyone() {
        let playback: Playback = engine.read(entity);
        let clip = &model.clips[playback.clip().index()];
        engine
            .shown(entity)
            .assert_is(&model, &Pose::sample(&model, clip, playback.progress() * clip.duration));
        seen[playback.clip().index()][(playback.progress() * 4.0) as usize] += 1;
        assert!((0.5..1.5).contains(&playback.speed));
    }
    assert!(seen.as_flattened().iter().all(|count| (12..40).contains(count)), "{seen:?}");
}

#[test]
fn every_character_of_a_mixed_crowd_is_posed_as_the_plain_evaluator_poses_it() {
    let studio = Studio::new();
    let files =
        [scenes().join("cast/citizen.glb"), scenes().join("cast/dog.glb"), studio.folder().join("actor.glb")];
    let [citizen, dog] = [0, 1].map(|kind| toml::Value::from(files[kind].to_str().unwrap()));
    let crowds = [
        ("citizen", 19, "play = ['Walk', 'Wave', 'Talk', 'Cheer', 'Chatter']"),
        ("dog", 11, "play = ['Idle', 'Run', 'Sit']\nspeed = [-2, 2]"),
        ("actor", 13, "play = ['dance', 'sway', 'wink']\nrepeat = 'ping-pong'"),
        ("citizen", 5, "play = { Walk = 2, Run = 1, Talk = 1 }"),
        ("dog", 3, "play = { Walk = 1, Sit = 3 }"),
    ];
    let crowds = (0..).zip(crowds).map(|(index, (name, count, keys))| {
        format!("[[crowds]]\ncharacter = '{name}'\ncount = {count}\nlayout.center = [{index}e2, 0]\n{keys}\n")
    });
    let cast = format!(
        "characters.citizen.model = {citizen}\ncharacters.dog.model = {dog}\ncharacters.actor.model = 'actor.glb'"
    );
    let mut engine =
        studio.load_with(&format!("{cast}\n{}", crowds.collect::<String>()), &exact().threads(2));
    let models = files.map(|file| crate::import::load(&file).unwrap());
    for seconds in [STEP, 0.37] {
        engine.step(seconds).unwrap();
        assert_eq!(engine.frame.instances.len(), 51);
        for entity in engine.everyone() {
            let (model, playback) =
                (&models[usize::from(engine.read::<Member>(entity).kind)], engine.read::<Playback>(entity));
            let weights = engine
                .world()
                .get::<&Blend>(entity)
                .map_or(vec![(playback.clip(), 1.0)], |blend| blend.iter().collect());
            let poses = weights.into_iter().map(|(clip, weight)| {
                let clip = &model.clips[clip.index()];
                (Pose::sample(model, clip, playback.progress() * clip.duration), weight)
            });
            engine.shown(entity).assert_is(model, &Pose::blend(&poses.collect::<Vec<_>>()));
        }
    }
}

#[test]
fn the_default_is_the_first_clip_that_moves() {
    let (studio, mut model) = (Studio::new(), actor());
    model.clips[0].tracks = vec![fixtures::translations(1, &[0.0, 1.0], &[Vec3::Y; 2])];
    studio.save("actor.glb", &model);
    let engine = studio.load(&format!("{ACTOR}[[crowds]]\ncount = 1"));
    assert_eq!(engine.read::<Playback>(engine.everyone()[0]).clip().index(), 1);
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
            let engine = stage("", &crowd);
            for (entity, place) in engine.everyone().into_iter().zip(engine.places()) {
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
    let crowds = soloists(keys.map(|keys| format!("{keys}\nrepeat = 'once'")));
    let mut engine = stage("scale = 0.5\nroot_motion = { dance = 'extract', stride = 'extract' }", &crowds);
    let (model, all) = (actor(), engine.one_group());
    let starts: Vec<_> = all.iter().map(|&entity| engine.palette(entity).unwrap().world_from_model).collect();
    for step in 1..=40 {
        engine.run(STEP);
        for ((&entity, start), clip) in all.iter().zip(&starts).zip(["dance", "dance", "stride"]) {
            let made = positions(sample(&model, clip, step as f32 * STEP).deform(&model));
            let expected: Vec<Vec3> = made.into_iter().map(|vertex| start.transform_point3(vertex)).collect();
            assert_close(&engine.shown(entity).world_vertices(), &expected);
        }
    }
    assert!(engine.places()[0].length() > 0.9 && engine.read::<Transform>(all[0]).heading().abs() > 5.0);
}

#[test]
fn root_motion_adds_up_across_loops_long_steps_blends_and_reversal() {
    let keys =
        ["speed = 1", "speed = -0.5", "repeat = 'ping-pong'"].map(|keys| format!("play = 'stride'\n{keys}"));
    let keys = keys.into_iter().chain(["play = { stride = 1, wink = 3 }".into()]);
    let crowds = soloists(keys.map(|keys| format!("{keys}\nstart = 'in-step'")));
    for step in [STEP, 5.25] {
        let mut engine = stage("root_motion.stride = 'extract'", &crowds);
        (0..(5.25 / step) as u32).for_each(|_| engine.step(step).unwrap());
        for (place, expected) in engine.places().into_iter().zip([10.5, -5.25, 1.5, 2.625]) {
            assert!((place.y - expected).abs() < 1e-4, "{place} for {expected}");
        }
    }
}

#[test]
fn root_motion_fades_with_its_clip() {
    let mut engine = stage("root_motion.stride = 'extract'", &soloists(["play = 'stride'"]));
    let sway = engine.names(engine.character("actor").unwrap()).clip("sway").unwrap();
    engine.play(engine.everyone()[0], Playback::new(sway).with(1.0, Repeat::Loop), 1.0).unwrap();
    engine.run(2.0);
    // Half of a second at 2 m/s, less half a step, since a step takes the weight at its end.
    assert!((engine.places()[0].y - (1.0 - STEP)).abs() < 1e-4, "{:?}", engine.places());
}

#[test]
fn removed_root_motion_keeps_the_sway_and_goes_nowhere() {
    let crowd = soloists(["play = 'stride'\nstart = 'in-step'"]);
    let (mut engine, model) = (stage("root_motion = { stride = 'remove', bow = 'remove' }", &crowd), actor());
    assert_eq!(engine.warnings(), ["actor: clip `bow` does not travel, so `root_motion` leaves it as it is"]);
    for step in 1..80 {
        engine.run(STEP);
        let seconds = (step as f32 * STEP).fract();
        let made = positions(sample(&model, "stride", seconds).deform(&model));
        let in_place: Vec<Vec3> = made.into_iter().map(|vertex| vertex - Vec3::Z * 2.0 * seconds).collect();
        assert_close(&engine.shown(engine.everyone()[0]).world_vertices(), &in_place);
    }
}

#[test]
fn root_motion_under_a_move_is_reported() {
    let warnings =
        |keys: &str| stage("root_motion.stride = 'extract'", &soloists([keys])).warnings().concat();
    assert_says(&warnings("play = 'stride'\nmove.kind = 'wander'"), &["crowd 0", "add up"]);
    assert_eq!(warnings("play = 'sway'\nmove.kind = 'wander'") + &warnings("play = 'stride'"), "");
}
