//! Each clip event comes exactly once.

use super::*;

const EVENTS: &str = "events.dance = { start = 0, step = [0.25, 0.7], end = 1 }";

/// A letter for each event that `steps` raise: `A` for `start`, `s` for `step` and `e` for `end`.
fn event_letters(engine: &mut Engine, steps: impl IntoIterator<Item = f32>) -> String {
    let mut letters = String::new();
    for seconds in steps {
        engine.step(seconds).unwrap();
        let names = actor_names(engine);
        for event in engine.events() {
            let mut known = [("start", 'A'), ("step", 's'), ("end", 'e')].into_iter();
            letters.push(known.find(|(name, _)| names.event(name).ok() == Some(event.id)).unwrap().1);
        }
    }
    letters
}

fn dancer(keys: &str) -> Engine {
    load_actor(EVENTS, &crowds_of_one([format!("play = 'dance'\nstart = 'in-step'\n{keys}")]))
}

#[test]
fn events_come_once_and_in_order_however_time_is_cut() {
    let cuts = [vec![STEP; 112], vec![0.25; 14], vec![3.5], vec![0.0, 1.0, 0.0, 0.001, 2.299, 0.2]];
    for (keys, expected) in [
        ("", "AsseAsseAsseAs"),
        ("speed = -1", "AessAessAessAes"),
        ("repeat = 'once'", "Asse"),
        ("repeat = 'once'\nspeed = -1", "essA"),
        ("repeat = 'ping-pong'", "AssessAsses"),
        ("repeat = 'ping-pong'\nspeed = -1", "AssessAsses"),
    ] {
        for steps in &cuts {
            assert_eq!(
                event_letters(&mut dancer(keys), steps.iter().copied()),
                expected,
                "{keys} in {steps:?}"
            );
        }
    }
}

#[test]
fn the_longest_step_loses_none() {
    assert!(event_letters(&mut dancer("speed = 2"), [3600.0]) == "Asse".repeat(7200));
}

#[test]
fn reversing_on_an_event_raises_it_once() {
    for (keys, forward, back, expected) in
        [("", 0.25, 0.125, "As"), ("", 0.5, 0.375, "Ass"), ("repeat = 'once'", 2.0, 2.0, "AssessA")]
    {
        let mut engine = dancer(keys);
        let mut letters = event_letters(&mut engine, [forward]);
        engine.edit::<Playback>(engine.everyone()[0]).speed = -1.0;
        letters += &event_letters(&mut engine, [back]);
        assert_eq!(letters, expected, "{keys} for {forward} s");
    }
}

#[test]
fn a_layer_raises_its_events_while_it_shows() {
    let character = format!("{EVENTS}\nlayers.over = {{ clip = 'dance', speed = 2 }}");
    for (weight, expected) in [(0.5, "AsseAsse"), (0.0, "")] {
        let crowd = crowds_of_one([format!("play = 'sway'\nstart = 'in-step'\nlayers.over = {weight}")]);
        assert_eq!(event_letters(&mut load_actor(&character, &crowd), [STEP; 32]), expected);
    }
}

#[test]
fn everyone_in_a_large_crowd_hears_their_own() {
    let scene = format!("{ACTOR}{EVENTS}\n[[crowds]]\ncount = 700\nplay = 'dance'");
    let mut engine = Folder::new().load_with(&scene, &exact().threads(3));
    let step = actor_names(&engine).event("step").unwrap();
    let mut counts = std::collections::HashMap::new();
    for _ in 0..16 {
        engine.step(0.125).unwrap();
        for event in engine.events().iter().filter(|event| event.id == step) {
            *counts.entry(event.entity).or_insert(0) += 1;
        }
    }
    assert!(counts.len() == 700 && counts.values().all(|&count| count == 4));
}

#[test]
fn a_gait_takes_one_step_for_each_footfall_while_its_clips_hand_over() {
    let character = "gaits.go = { dance = 1, sway = 2 }\nevents = { dance.step = 0.5, sway.step = 1 }";
    let mut engine =
        load_actor(character, &crowds_of_one(["play = 'go'\nmove = { kind = 'travel', by = [0, 999] }"]));
    let entity = engine.everyone()[0];
    let mut footfalls = 0;
    let mut steps = 0;
    for frame in 0..600 {
        engine.edit::<Mover>(entity).speed = 1.5 + 0.4 * (frame as f32 * 0.2).sin();
        let before = engine.read::<Playback>(entity).progress();
        steps += event_letters(&mut engine, [STEP]).len();
        footfalls += usize::from((before..engine.read::<Playback>(entity).progress()).contains(&0.5));
        assert_eq!(steps, footfalls);
    }
    assert!(steps > 8);
}
