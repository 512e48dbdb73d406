//! Emitters, and runs that go on for long.

use super::*;

#[test]
fn an_emitter_keeps_its_rate_its_lifetime_and_its_count() {
    let mut engine = stage("", "[[crowds]]\ncount = 100\nemit = { rate = 8, lifetime = 2 }");
    assert!(engine.everyone().is_empty());
    for expected in [8, 16, 16, 16] {
        engine.run(1.0);
        assert_eq!(engine.everyone().len(), expected);
    }
    let ids: Vec<u32> =
        engine.everyone().into_iter().map(|entity| engine.read::<Member>(entity).id()).collect();
    assert_eq!(ids, (16..32).collect::<Vec<_>>());
    assert_eq!(engine.frame.instances.len(), 16);

    let mut engine = stage("", "[[crowds]]\ncount = 5\nemit = { rate = 1000, lifetime = 60 }");
    engine.run(1.0);
    assert_eq!(engine.everyone().len(), 5);
    let gone = engine.everyone()[2];
    engine.world_mut().despawn(gone).unwrap();
    engine.run(STEP);
    assert!(engine.everyone().len() == 5 && !engine.world().contains(gone));
}

#[test]
fn the_emitted_leave_at_the_end_of_their_way() {
    for (way, end) in [
        ("'travel', by = [4, 0]", vec2(4.0, 0.0)),
        ("'path', points = [[2, 0], [2, 2]]", vec2(2.0, 2.0)),
        ("'path', points = [[2, 0], [4, 0]], speed = 2, acceleration = 2", vec2(4.0, 0.0)),
    ] {
        let mut engine =
            stage("", &format!("[[crowds]]\ncount = 1\nemit.rate = 32\nmove = {{ kind = {way} }}"));
        engine.run(STEP);
        let (first, mut last_seen) = (engine.everyone()[0], Vec2::ZERO);
        while engine.world().contains(first) {
            last_seen = engine.places()[0];
            engine.run(STEP);
            assert!(engine.seconds() < 4.0);
        }
        assert!(last_seen.distance(end) < 0.3 && engine.places()[0].length() < 0.1, "{last_seen}");
    }
}

#[test]
fn an_emitter_gives_no_place_to_two_at_once() {
    let mut engine = stage("", "[[crowds]]\ncount = 16\nemit = { rate = 16, lifetime = [0.25, 2] }");
    for _ in 0..320 {
        engine.run(STEP);
        let places = engine.places();
        assert!((1..places.len()).all(|index| !places[..index].contains(&places[index])));
    }
}

/// The room that the world and the frame have taken.
fn capacities(engine: &Engine) -> Vec<usize> {
    let (world, frame) = (engine.world(), &engine.frame);
    let highest_index = engine.everyone().iter().map(|entity| entity.id()).max().unwrap();
    assert!(highest_index < 16, "entities are reused");
    let lists = [frame.instances.capacity(), frame.members.capacity(), engine.crowds.events.capacity()];
    let texels = frame.regions.iter().map(|region| region.texels.capacity());
    lists.into_iter().chain(texels).chain([world.archetypes().len()]).collect()
}

#[test]
fn a_hundred_thousand_frames_end_with_flat_memory_and_exact_clocks() {
    const FRAMES: u32 = 100_000;
    let mut engine = stage(
        "slots = { body = 'actor.glb', coat = ['none', 'actor.glb'] }
        events.sway.beat = 0.5
        states = { wait = { play = 'bow', transitions = [{ to = 'done', after = 1666 }] }, done = {} }",
        "[[crowds]]\ncount = 1\nplay = 'sway'\nstart = 'in-step'\nchanges = [{ at = 1, every = 0.7 }]
        [[crowds]]\ncount = 1\nstate = 'wait'\nstart = 'in-step'
        [[crowds]]\ncount = 6\nplay = 'wink'\nemit = { rate = 20, lifetime = [0.1, 0.5] }
        changes = [{ at = 0, every = 0.2 }]",
    );
    let (actor, all, step) = (engine.character("actor").unwrap(), engine.everyone(), 1.0f32 / 60.0);
    let (mut guest, mut early, mut beats, mut done_at) = (None, Vec::new(), 0, None);
    // From inside the pool, no step waits for a thread to wake.
    std::sync::Arc::clone(&engine.pool).install(|| {
        for frame in 1..=FRAMES {
            if frame % 10 == 0 {
                let leaving = guest.replace(engine.spawn(actor, Transform::at(Vec3::ZERO)).unwrap());
                leaving.into_iter().for_each(|entity| engine.world_mut().despawn(entity).unwrap());
            }
            engine.step(step).unwrap();
            beats += engine.events().len();
            done_at = done_at.or((engine.state(all[1]) == Some("done")).then_some(frame));
            if frame == FRAMES / 10 {
                early = capacities(&engine);
            }
        }
    });
    assert_eq!(capacities(&engine), early);
    assert!(engine.everyone().iter().any(|&entity| engine.read::<Member>(entity).id() > 30_000));

    let seconds = f64::from(FRAMES) * f64::from(step);
    assert!((engine.seconds() - seconds).abs() < 1e-6);
    assert!((f64::from(engine.read::<Playback>(all[0]).progress()) * 2.0 - seconds % 2.0).abs() < 1e-6);
    assert_eq!((beats, done_at), (834, Some(1666 * 60)));
}
