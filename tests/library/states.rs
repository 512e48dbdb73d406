//! The state machine and its cross-fades.

use super::*;

/// For each character, the time at which it first left its initial state.
fn seconds_of_leaving(engine: &mut Engine, max_seconds: f32) -> Vec<Option<f32>> {
    let all = engine.everyone();
    let first: Vec<String> = all.iter().map(|&entity| engine.state(entity).unwrap().to_owned()).collect();
    let mut left = vec![None; all.len()];
    while (engine.seconds() as f32) < max_seconds {
        engine.run(STEP);
        for ((&entity, first), left) in all.iter().zip(&first).zip(&mut left) {
            *left = left.or((engine.state(entity) != Some(first)).then_some(engine.seconds() as f32));
        }
    }
    left
}

/// The weight of the incoming clip, `seconds` into a cross-fade that lasts `fade`.
fn eased(seconds: f32, fade: f32) -> f32 {
    let t = (seconds / fade).clamp(0.0, 1.0);
    t * t * (3.0 - 2.0 * t)
}

#[test]
fn every_kind_of_transition_fires_when_it_should_and_fades_as_the_evaluator_does() {
    let states = "parameters = { alarm = 0, calm = 1 }
        [characters.actor.states]
        done = { play = 'sway' }
        once = { play = 'bow', repeat = 'once', transitions = [{ to = 'done', on = 'end' }] }
        timer = { play = 'wink', transitions = [{ to = 'done', after = 0.75 }] }
        both = { play = 'wink', transitions = [{ to = 'done', after = 1.5, on = 'end' }] }
        arrive = { play = 'wink', transitions = [{ to = 'done', on = 'arrival' }] }
        fast = { play = 'wink', transitions = [{ to = 'done', faster_than = 1.9 }] }
        slow = { play = 'wink', transitions = [{ to = 'done', slower_than = 0.1 }] }
        alarm = { play = 'wink', transitions = [{ to = 'done', above.alarm = 0.5 }] }
        upset = { play = 'wink', transitions = [{ to = 'done', above.alarm = 0.5, below.calm = 0.5 }] }";
    let names = ["once", "timer", "both", "arrive", "fast", "slow", "alarm", "upset"];
    let crowds = crowds_of_one(names.map(|state| {
        let (metres, acceleration) = if state == "arrive" { (1.5, 1000) } else { (99.0, 2) };
        let travel = format!("kind = 'travel', by = [0, {metres}], speed = 1, acceleration = {acceleration}");
        format!("state = '{state}'\nstart = 'in-step'\nmove = {{ {travel} }}")
    }));
    let mut engine = load_actor(states, &crowds);
    let model = actor();
    let all = engine.simd_group();
    let actor = actor_names(&engine);
    let [alarm, calm] = ["alarm", "calm"].map(|name| actor.parameter(name).unwrap());
    // When each fade begins. An arrival is noticed in the step after the one that reaches the goal.
    let starts = [0.5, 0.75 - STEP, 2.0, 1.5 + STEP, 1.0 + 15.0 * STEP, 1.0 + 15.0 * STEP, 1.0, 1.75];

    for step in 1..=96 {
        let before = engine.seconds() as f32;
        if before == 1.0 {
            engine.edit::<Mover>(all[4]).speed = 3.0;
            engine.edit::<Mover>(all[5]).speed = 0.0;
            all[6..].iter().for_each(|&entity| engine.edit::<Parameters>(entity).set(alarm, 1.0));
        } else if before == 1.75 {
            engine.edit::<Parameters>(all[7]).set(calm, 0.0);
        }
        engine.run(STEP);
        let now = step as f32 * STEP;
        for ((&entity, name), start) in all.iter().zip(names).zip(starts) {
            assert_eq!(engine.state(entity), Some(if now > start { "done" } else { name }), "at {now} s");
            let old =
                if name == "once" { sample(&model, "bow", now) } else { sample(&model, "wink", now % 1.0) };
            let new = sample(&model, "sway", (now - start) % 2.0);
            let share = eased(now - start, 0.25);
            engine.drawn(entity).assert_pose(&model, &Pose::blend(&[(old, 1.0 - share), (new, share)]));
        }
    }
}

#[test]
fn timers_are_drawn_from_their_range_and_targets_by_their_odds() {
    let states = "states = { wait.transitions = [{ to = { a = 3, b = 1, c = 0 }, after = [1, 2] }], a = {}, b = {}, c = {} }";
    let mut engine = load_actor(states, "[[crowds]]\ncount = 200\nstate = 'wait'\nstart = 'in-step'");
    let times: Vec<f32> = seconds_of_leaving(&mut engine, 2.0).into_iter().flatten().collect();
    let early = times.iter().filter(|&&time| time <= 1.5).count();
    assert!(times.len() == 200 && times.iter().all(|&time| time >= 1.0) && (80..120).contains(&early));
    let count = |state| engine.everyone().into_iter().filter(|&it| engine.state(it) == Some(state)).count();
    assert!((130..170).contains(&count("a")) && count("c") == 0);
}

#[test]
fn a_wave_delays_the_first_timer() {
    let states = "states = { ready.transitions = [{ to = 'go', after = 0.25 }], go = {} }";
    let crowd =
        "[[crowds]]\ncount = 4\nlayout = { columns = 4, spacing = 2 }\nstate = 'ready'\nstart.along = [4, 0]";
    assert_eq!(seconds_of_leaving(&mut load_actor(states, crowd), 2.0), [0.25, 0.75, 1.25, 1.75].map(Some));
}

#[test]
fn an_interrupted_fade_carries_on_from_the_pose_that_it_had() {
    let states = "[characters.actor.states]
        a = { play = 'sway', transitions = [{ to = 'b', after = 0.25, fade = 1 }] }
        b = { play = 'dance', repeat = 'once', transitions = [{ to = 'c', after = 0.5, fade = 0.5 }] }
        c = { play = 'bow', repeat = 'once', speed = 0.5 }";
    let crowds = crowds_of_one(["a", "c", "b"].map(|state| format!("state = '{state}'\nstart = 'in-step'")));
    let mut engine = load_actor(states, &crowds);
    let model = actor();
    let second = 0.25 - STEP;
    let third = 0.75 - STEP;
    for step in 1..=48 {
        engine.run(STEP);
        let now = step as f32 * STEP;
        let dance = eased(now.min(third) - second, 1.0);
        let bow = eased(now - third, 0.5);
        let expected = Pose::blend(&[
            (sample(&model, "sway", now), (1.0 - dance) * (1.0 - bow)),
            (sample(&model, "dance", now - second), dance * (1.0 - bow)),
            (sample(&model, "bow", (now - third) * 0.5), bow),
        ]);
        engine.drawn(engine.simd_group()[0]).assert_pose(&model, &expected);
    }
}

#[test]
fn fades_that_interrupt_each_other_without_end_never_pop() {
    // The clips stand still, so all motion comes from the fades.
    let states = "[characters.actor.states]
        a = { play = 'sway', speed = 0, transitions = [{ to = ['b', 'c'], after = [0, 0.2], fade = 1 }] }
        b = { play = { dance = 1, bow = 1 }, speed = 0, transitions = [{ to = ['a', 'c'], after = 0, fade = 1 }] }
        c = { play = 'bow', speed = 0, transitions = [{ to = ['a', 'b'], after = [0, 0.6], fade = 1 }] }";
    let mut engine = load_actor(states, "[[crowds]]\ncount = 8\nstate = 'a'\nstart = 'in-step'");
    let model = actor();
    let [sway, bow] = ["sway", "bow"].map(|clip| positions(sample(&model, clip, 0.0).deform(&model)));
    let mut before = vec![sway.clone(); 8];
    let mut fastest = 0.0f32;
    for _ in 0..400 {
        engine.run(STEP);
        for (entity, before) in engine.simd_group().into_iter().zip(&mut before) {
            let now = engine.drawn(entity).vertices();
            fastest = fastest.max(max_distance(&std::mem::replace(before, now.clone()), &now) / STEP);
        }
    }
    // An ease peaks at 1.5 times its mean rate, and an arc is longer than its chord.
    let whole_way = max_distance(&sway, &bow);
    assert!((whole_way..2.0 * whole_way).contains(&fastest), "{fastest} m/s for {whole_way} m");
}

#[test]
fn a_loop_that_two_states_share_runs_on() {
    let states =
        "states = { a = { play = 'sway', transitions = [{ to = 'b', after = 0.5 }] }, b.play = 'sway' }";
    let mut engine = load_actor(states, &crowds_of_one(["state = 'a'\nstart = 'in-step'"]));
    let model = actor();
    engine.run(1.25);
    assert_eq!(engine.state(engine.everyone()[0]), Some("b"));
    engine.drawn(engine.everyone()[0]).assert_pose(&model, &sample(&model, "sway", 1.25));
}

#[test]
fn a_program_takes_a_character_out_of_its_states_and_puts_it_back() {
    let states = "[characters.actor.states]
        halt = { play = 'wink', pace = 0 }
        mixed = { play = { sway = 1, dance = 0 }, transitions = [{ to = 'halt', after = 1 }] }";
    let crowds =
        crowds_of_one(["state = 'halt'\nmove = { kind = 'travel', by = [0, 50] }", "play = 'dance'"]);
    let mut engine = load_actor(states, &crowds);
    let model = actor();
    let names = actor_names(&engine);
    let bow = names.clip("bow").unwrap();
    let mixed = names.state("mixed").unwrap();
    for entity in engine.everyone() {
        engine.play(entity, Playback::new(bow).with(1.0, Repeat::Once), 0.25).unwrap();
        engine.run(1.0);
        assert!(engine.state(entity).is_none() && engine.read::<Playback>(entity).has_ended());
        engine.drawn(entity).assert_pose(&model, &sample(&model, "bow", 0.5));

        engine.enter(entity, mixed, 0.25).unwrap();
        engine.run(0.5);
        engine.drawn(entity).assert_pose(&model, &sample(&model, "sway", 0.5));
        engine.run(0.5);
        assert_eq!(engine.state(entity), Some("halt"));
    }
    assert!(engine.ground_positions()[0].y > 2.0, "it walks while no state holds it back");
}

/// Asserts how long each of three characters, 2 m apart, stays in a state that ends with `sway` (2 s).
#[track_caller]
fn assert_end_at(state: &str, start: &str, expected: [f32; 3]) {
    let mut engine = load_actor(
        &format!(
            "states.b = {{}}\nstates.a = {{ play = 'sway', {state}, transitions = [{{ to = 'b', on = 'end' }}] }}"
        ),
        &format!(
            "[[crowds]]\ncount = 3\nlayout = {{ spacing = 2, columns = 3 }}\nstate = 'a'\nstart = {start}"
        ),
    );
    let mut seconds = [0.0; 3];
    for _ in 0..320 {
        engine.run(STEP);
        for (spent, entity) in seconds.iter_mut().zip(engine.everyone()) {
            *spent += if engine.state(entity) == Some("a") { STEP } else { 0.0 };
        }
    }
    assert!(Vec3::from(seconds).abs_diff_eq(expected.into(), 1.5 * STEP), "{state}: {seconds:?}");
}

#[test]
fn a_clip_ends_after_one_whole_cycle_backward_too_and_a_wave_delays_that() {
    for (repeat, cycle) in [("loop", 2.0), ("once", 2.0), ("ping-pong", 4.0)] {
        for speed in [1, -1] {
            let state = format!("repeat = '{repeat}', speed = {speed}");
            assert_end_at(&state, "'in-step'", [cycle; 3]);
            assert_end_at(&state, "{ along = [0.8, 0] }", [cycle, cycle + 2.5, cycle + 5.0]);
        }
    }
}
