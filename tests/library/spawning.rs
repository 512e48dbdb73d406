//! Emitters.

use super::*;

#[test]
fn an_emitter_keeps_its_rate_its_lifetime_and_its_count() {
    let mut engine = load_actor("", "[[crowds]]\ncount = 100\nemit = { rate = 8, lifetime = 2 }");
    assert!(engine.everyone().is_empty());
    for expected in [8, 16, 16, 16] {
        engine.run(1.0);
        assert_eq!(engine.everyone().len(), expected);
    }
    let ids: Vec<u32> =
        engine.everyone().into_iter().map(|entity| engine.read::<Member>(entity).id()).collect();
    assert_eq!(ids, (16..32).collect::<Vec<_>>());
    assert_eq!(engine.frame().instances().len(), 16);

    let mut engine = load_actor("", "[[crowds]]\ncount = 5\nemit = { rate = 1000, lifetime = 60 }");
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
            load_actor("", &format!("[[crowds]]\ncount = 1\nemit.rate = 32\nmove = {{ kind = {way} }}"));
        engine.run(STEP);
        let first = engine.everyone()[0];
        let mut last_seen = Vec2::ZERO;
        while engine.world().contains(first) {
            last_seen = engine.ground_positions()[0];
            engine.run(STEP);
            assert!(engine.seconds() < 4.0);
        }
        assert!(last_seen.distance(end) < 0.3 && engine.ground_positions()[0].length() < 0.1, "{last_seen}");
    }
}

#[test]
fn an_emitter_gives_no_place_to_two_at_once() {
    let mut engine = load_actor("", "[[crowds]]\ncount = 16\nemit = { rate = 16, lifetime = [0.25, 2] }");
    for _ in 0..320 {
        engine.run(STEP);
        let places = engine.ground_positions();
        assert!((1..places.len()).all(|index| !places[..index].contains(&places[index])));
    }
}

#[test]
fn an_emitter_replaces_those_that_a_program_despawns_in_their_places() {
    let mut engine = load_actor("", "[[crowds]]\ncount = 9\nemit = { rate = 64, lifetime = 99 }");
    let places = |engine: &Engine| {
        let mut places: Vec<_> =
            engine.ground_positions().iter().map(|place| place.to_array().map(f32::to_bits)).collect();
        places.sort_unstable();
        places
    };
    engine.run(0.5);
    let full = places(&engine);
    engine.everyone().into_iter().step_by(3).for_each(|entity| engine.world_mut().despawn(entity).unwrap());
    engine.run(0.5);
    assert!(full.len() == 9 && places(&engine) == full);
}
