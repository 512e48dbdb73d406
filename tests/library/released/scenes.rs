//! The stored scenes. Neither they nor the values expected here may be edited to make a test pass.

use crate::*;

#[test]
fn every_stored_scene_loads_and_runs() {
    let stored = files_in(Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/library/released"), "toml");
    assert!(!stored.is_empty());
    for file in stored {
        folder_for_every_key().load(&std::fs::read_to_string(file).unwrap()).run(0.5);
    }
}

/// The same seed must give the same crowd in every release.
#[test]
fn the_stored_scene_still_loads_and_starts_as_it_did() {
    let mut engine = folder_for_every_key().load(EVERY_KEY);
    let describe = |entity| {
        let place = engine.read::<Transform>(entity);
        let progress = engine.read::<Playback>(entity).progress();
        let state = engine.state(entity).unwrap_or("-");
        let Vec3 { x, z, .. } = place.position;
        format!("{x:.2} {z:.2} {:.0} {:.2} {state} {progress:.2}", place.heading(), place.scale)
    };
    let found: Vec<String> = engine.everyone().into_iter().map(describe).collect();
    let expected = [
        "-0.95 2.53 -2 1.07 walk 0.99",
        "0.96 2.66 8 1.09 walk 0.94",
        "2.31 2.67 10 0.93 walk 0.89",
        "-0.43 1.22 7 1.06 walk 0.98",
        "1.37 1.12 -11 0.99 leap 0.00",
        "6.00 0.00 -90 1.00 - 0.60",
        "-3.00 5.20 150 1.00 - 0.20",
        "-3.00 -5.20 30 1.00 - 0.60",
        "-8.00 0.00 0 1.00 - 0.00",
        "-8.00 -4.00 0 1.00 - 0.80",
    ];
    assert_eq!(found, expected);
    engine.run(2.0);
}
