use super::*;
use crate::engine::Options;
use crate::error::ErrorKind;
use crate::scene::{CullTechnique, PipelineSpec, PoseTechnique, Shortcuts};

const CAST: &str = r#"
camera = { position = [0, 1, 6], look_at = [0, 1, 0] }
[characters.citizen]
model = "cast/citizen.glb"
slots.body = "cast/citizen.glb#Body"
slots.top = "cast/citizen.glb#Top_Shirt"
slots.hand = ["none", { part = "cast/props.glb#Cup", socket = "RightGrip" }]
states = { walk = { play = "Walk" }, rest = { play = "Idle" } }
[[crowds]]
state = "walk"
"#;

fn load(crowd: &str) -> Engine {
    let options = Options { simplify: false, ..Options::default().size(800, 600) };
    Engine::from_toml(&format!("{CAST}{crowd}"), "(built-in)", &options).unwrap()
}

fn session(crowd: &str) -> Session {
    let mut session = Session::new(load(crowd));
    frames(&mut session, 1);
    session
}

/// Runs `count` frames of a tenth of a second each.
fn frames(session: &mut Session, count: u32) {
    for _ in 0..count {
        session.step(0.1, Vec3::ZERO).unwrap();
        session.remember_as_good();
    }
}

fn click_on(session: &mut Session, id: u32) {
    let engine = &session.engine;
    let center = selection::selected(engine, selection::entity_with_id(engine, id).unwrap()).unwrap().center;
    session.execute(Command::Pick(pick::pixel_of(engine, center + Vec3::Y * 0.2).unwrap()));
    assert_eq!(session.followed().map(|selected| selected.id), Some(id));
}

fn reload(session: &mut Session, crowd: &str) {
    let mut engine = load(crowd);
    let file_settings = session.prepare_replacement(&mut engine).unwrap();
    session.replace_engine(engine, file_settings);
}

#[test]
fn time_is_scaled_capped_paused_and_stepped() {
    let mut session = session("count = 1");
    let mut assert_advances = |command: Command, seconds: f32, expected: f64| {
        let before = session.engine.seconds();
        session.execute(command);
        session.step(seconds, Vec3::ZERO).unwrap();
        assert!((session.engine.seconds() - before - expected).abs() < 1e-6);
    };
    assert_advances(Command::TimeScale(0.5), 0.02, 0.01);
    assert_advances(Command::TimeScale(1.0), 30.0, 0.1);
    assert_advances(Command::TogglePause, 0.02, 0.0);
    assert_advances(Command::StepOnce, 0.05, 1.0 / 60.0);
    assert_advances(Command::ToggleHud, 0.05, 0.0);
    assert_advances(Command::TogglePause, 0.02, 0.02);
}

#[test]
fn culling_follows_the_camera_while_paused() {
    let mut session = session("count = 4");
    let drawn_after = |session: &mut Session, command| {
        session.execute(command);
        frames(session, 1);
        session.engine.counts().drawn.iter().sum::<usize>()
    };
    assert_eq!(drawn_after(&mut session, Command::TogglePause), 4);
    assert_eq!(drawn_after(&mut session, Command::Pan(Vec2::X * 5000.0)), 0);
    assert_eq!(drawn_after(&mut session, Command::ResetCamera), 4);
}

#[test]
fn the_camera_follows_a_character_until_it_despawns() {
    let mut session = session("count = 1\nmove = { kind = 'travel', by = [20, 0] }");
    click_on(&mut session, 0);
    frames(&mut session, 20);
    let center = session.followed().unwrap().center;
    let camera = session.engine.camera();
    assert!(center.x > 2.0 && camera.look_at.distance(center) < 0.01, "{center}, {camera:?}");

    let entity = selection::entity_with_id(&session.engine, 0).unwrap();
    session.engine.world_mut().despawn(entity).unwrap();
    for change in [Edit::Clip(0), Edit::Morph(0, Some(1.0)), Edit::Outfit(Default::default())] {
        session.execute(Command::Edit(change));
    }
    frames(&mut session, 1);
    assert!(session.followed.is_none());
    assert_eq!(session.engine.camera(), camera);
}

#[test]
fn a_followed_characters_clip_state_morphs_and_outfit_can_be_changed() {
    let mut session = session("count = 1");
    click_on(&mut session, 0);
    let wave = session.engine.kinds()[0].clips.find("Wave").unwrap().index();
    let mut outfit = session.followed().unwrap().outfit.unwrap();
    outfit[1] ^= 1;
    for change in [Edit::Clip(wave), Edit::Morph(1, Some(0.75)), Edit::Outfit(outfit)] {
        session.execute(Command::Edit(change));
    }
    frames(&mut session, 1);
    let selected = session.followed().unwrap();
    assert_eq!(selected.clips.iter().map(|clip| clip.0).collect::<Vec<_>>(), ["Walk", "Wave"]);
    assert_eq!((selected.morphs[1], selected.outfit), (Some(0.75), Some(outfit)));

    session.execute(Command::Edit(Edit::Morph(1, None)));
    frames(&mut session, 3);
    let selected = session.followed().unwrap();
    assert_eq!((selected.clips, selected.morphs[1]), (vec![("Wave", 1.0)], None));
    assert_eq!(selected.state, None);

    session.execute(Command::Edit(Edit::State(1)));
    frames(&mut session, 4);
    let selected = session.followed().unwrap();
    assert_eq!((selected.state, selected.clips), (Some(1), vec![("Idle", 1.0)]));
}

#[test]
fn a_clip_is_played_on_the_spot_and_a_state_walks_on() {
    let mut session = session("count = 1\nmove = { kind = 'travel', by = [20, 0] }");
    click_on(&mut session, 0);
    for (change, walks) in [(Edit::Clip(0), false), (Edit::State(0), true)] {
        session.execute(Command::Edit(change));
        frames(&mut session, 20);
        assert_eq!(session.followed().unwrap().speed > 0.01, walks, "{change:?}");
    }
}

#[test]
fn the_clothes_key_dresses_the_followed_character_or_else_everyone() {
    let mut session = session("count = 36");
    let outfits = |session: &Session| -> Vec<_> {
        let engine = &session.engine;
        (0..36)
            .map(|id| {
                selection::selected(engine, selection::entity_with_id(engine, id).unwrap()).unwrap().outfit
            })
            .collect()
    };
    let changed_by_key = |session: &mut Session| -> Vec<usize> {
        let before = outfits(session);
        session.execute(Command::ChangeOutfits);
        let after = outfits(session);
        (0..36).filter(|&id| before[id] != after[id]).collect()
    };
    assert_eq!(changed_by_key(&mut session).len(), 36);
    session.follow(selection::entity_with_id(&session.engine, 5));
    (0..8).for_each(|_| assert_eq!(changed_by_key(&mut session), [5]));
}

#[test]
fn a_count_that_does_not_fit_is_refused_and_the_scene_runs_on() {
    let mut session = session("count = 3");
    session.execute(Command::Wheel(2.0));
    let camera = session.engine.camera();
    session.execute(Command::Set(Settings { count: 9, ..Settings::of(&session.engine) }));
    session.execute(Command::Set(Settings { count: 20_000_000, ..Settings::of(&session.engine) }));
    frames(&mut session, 1);
    assert!(session.notices.error.unwrap().contains("20000000"));
    assert_eq!((session.engine.counts().simulated, session.engine.camera()), (9, camera));
}

#[test]
fn a_frame_that_fails_undoes_the_last_setting_and_then_halves_the_count() {
    let mut session = session("count = 2");
    let good = Settings::of(&session.engine);
    session.execute(Command::Set(Settings { count: 50, shortcuts: Shortcuts::NONE, ..good.clone() }));
    for count in [2, 1, 0] {
        session.roll_back(Error::new(ErrorKind::OutOfMemory, "too large")).unwrap();
        assert_eq!(Settings::of(&session.engine), Settings { count, ..good.clone() });
    }
    assert!(session.roll_back(Error::new(ErrorKind::OutOfMemory, "too large")).is_err());
    assert!(
        Session::new(load("count = 2")).roll_back(Error::new(ErrorKind::OutOfMemory, "too large")).is_err(),
        "the first frame"
    );
}

#[test]
fn a_reload_keeps_what_the_user_set_unless_the_edit_changed_it() {
    let mut session = session("count = 1");
    session.execute(Command::Set(Settings {
        count: 2,
        quality: 5.0,
        pipeline: PipelineSpec { cull: CullTechnique::Cpu, pose: PoseTechnique::Baked },
        debug_view: DebugView::Lod,
        ..Settings::of(&session.engine)
    }));
    frames(&mut session, 1);
    click_on(&mut session, 1);
    frames(&mut session, 1);
    session.notices.report_error("a broken edit");
    let camera = session.engine.camera();
    let settings = Settings::of(&session.engine);
    assert_eq!(session.engine.pose_in_force(), PoseTechnique::Baked);
    assert_eq!(session.engine.tuning().pipeline.cull, CullTechnique::Cpu);

    reload(&mut session, "count = 1\nspeed = 2");
    assert_eq!((session.engine.camera(), Settings::of(&session.engine)), (camera, settings.clone()));
    assert_eq!((session.followed().unwrap().id, &session.notices.error), (1, &None));
    reload(&mut session, "count = 6");
    assert_eq!(Settings::of(&session.engine), Settings { count: 6, ..settings });
}

#[test]
fn escape_backs_out_one_step_at_a_time() {
    let mut session = session("count = 1");
    click_on(&mut session, 0);
    session.execute(Command::ToggleKeys);
    for expected in [(false, true, false), (false, false, false), (false, false, true)] {
        session.execute(Command::Back);
        assert_eq!((session.shows_keys, session.followed.is_some(), session.is_closing), expected);
    }
}

#[test]
fn the_view_key_visits_every_view_and_comes_back() {
    let mut session = session("count = 1");
    let names = [(); 7].map(|()| {
        session.execute(Command::NextDebugView);
        frames(&mut session, 1);
        session.engine.tuning().debug_view.name()
    });
    assert_eq!(names, ["lod", "weights", "joint", "morphs", "normals", "skeleton", "shaded"]);
}
