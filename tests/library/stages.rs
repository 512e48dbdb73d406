//! Simulating without preparing a frame, and preparing without simulating.

use super::frame::view_from;
use super::*;

/// Everything that the last frame holds, as text.
fn frame_contents(engine: &Engine) -> String {
    let frame = engine.frame();
    let ids: Vec<u32> = frame.entity_ids().collect();
    let draws: Vec<_> = frame.draws().collect();
    format!("{:?} {ids:?} {draws:?} {:?}", frame.instances(), frame.palette_regions())
}

/// Every character's pose, outfit, clock and state, and the last step's events.
fn simulation_state(engine: &Engine) -> String {
    let clocks = engine.everyone().into_iter().map(|it| (engine.read::<Playback>(it), engine.state(it)));
    let clocks: Vec<_> = clocks.collect();
    format!("{} {clocks:?} {:?} {}", engine.fingerprint(), engine.events(), engine.seconds())
}

fn busy_scene() -> Engine {
    folder_for_every_key().load_with(&every_key_with_outfits(), &Options::default().count(40))
}

#[test]
fn simulate_moves_the_characters_as_step_does_and_leaves_the_frame_alone() {
    let mut stepped = busy_scene();
    let mut simulated = busy_scene();
    stepped.run(STEP);
    simulated.run(STEP);
    let frame = frame_contents(&simulated);
    for _ in 0..32 {
        stepped.step(STEP).unwrap();
        simulated.simulate(STEP).unwrap();
        assert!(simulation_state(&simulated) == simulation_state(&stepped));
    }
    assert!(frame_contents(&simulated) == frame);
    simulated.prepare().unwrap();
    assert!(frame_contents(&simulated) != frame);
}

#[test]
fn prepare_changes_no_character() {
    let mut prepared = busy_scene();
    let mut untouched = busy_scene();
    for step in 0..32 {
        prepared.simulate(STEP).unwrap();
        untouched.simulate(STEP).unwrap();
        for metres in [5.0, 300.0] {
            prepared.set_view(view_from(vec3(step as f32, 2.0, metres), Vec3::ZERO));
            prepared.prepare().unwrap();
        }
        assert!(simulation_state(&prepared) == simulation_state(&untouched));
    }
}

#[test]
fn prepare_follows_each_new_view_and_then_the_camera_again() {
    let crowds = "crowds = [{ count = 1, layout.center = [-50, 0] }, { count = 1, layout.center = [50, 0] }]";
    let mut engine =
        Folder::new().load_with(&format!("render.shadows = false\n{crowds}\n{ACTOR}"), &Options::default());
    let all = engine.everyone();
    let visible = |engine: &mut Engine| {
        engine.prepare().unwrap();
        engine.frame().entity_ids().collect::<Vec<_>>()
    };
    for (direction, expected) in
        [(-Vec3::X, vec![all[0].id()]), (Vec3::Z, vec![]), (Vec3::X, vec![all[1].id()])]
    {
        engine.set_view(view_from(Vec3::Y, Vec3::Y + direction));
        assert_eq!(visible(&mut engine), expected);
    }
    engine.set_camera(Camera::new(Vec3::Y, Vec3::Y - Vec3::X));
    assert_eq!(visible(&mut engine), [all[0].id()]);
}

/// How many characters the frame shows in an earlier pose than their current one.
fn stale_poses(engine: &Engine) -> usize {
    let is_stale = |&entity: &Entity| {
        let (palette, _) = engine.drawn(entity).pose();
        let current = engine.palette(entity).unwrap().model_from_mesh;
        palette.iter().zip(current).any(|(drawn, (_, current))| !drawn.abs_diff_eq(current, 1e-5))
    };
    engine.everyone().into_iter().filter(is_stale).count()
}

#[test]
fn after_a_long_simulate_no_throttled_pose_is_shown() {
    let scene = format!("shortcuts.share = false\n{ACTOR}[[crowds]]\ncount = 16\nplay = 'sway'\nspeed = 0.1");
    let mut engine = Folder::new().load_with(&scene, &Options::default());
    engine.set_view(view_from(vec3(0.0, 10.0, 60.0), Vec3::ZERO));
    engine.run(0.5);
    assert!(stale_poses(&engine) > 0, "the scene is throttled");
    (0..160).for_each(|_| engine.simulate(STEP).unwrap());
    engine.prepare().unwrap();
    assert_eq!(stale_poses(&engine), 0);
}
