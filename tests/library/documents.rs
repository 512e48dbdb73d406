//! The built-in scenes and the manual's examples.

use super::*;

#[test]
fn each_scene_file_is_built_in_opens_with_a_comment_and_shows_a_small_crowd_playing() {
    let files = files_in(scenes(), "toml");
    assert!(!files.is_empty());
    for file in files {
        let name = file.file_stem().unwrap();
        assert!(std::fs::read_to_string(&file).unwrap().starts_with("# "), "{name:?}");
        // A bare name loads only if that scene is built in.
        let mut engine = Engine::load(name, &exact().count(40)).unwrap_or_else(|error| panic!("{error}"));
        assert_eq!(engine.warnings(), [""; 0]);
        engine.run(0.5);
        let camera = engine.camera();
        let is_in_view = |&entity: &Entity| {
            let offset = engine.read::<Transform>(entity).position - camera.position;
            offset.length() < 90.0 && offset.angle_between(camera.look_at - camera.position) < 0.7
        };
        assert!(engine.everyone().into_iter().filter(is_in_view).count() >= 5, "{name:?} shows nobody");
        let entity = *engine.everyone().last().unwrap();
        let before = engine.drawn(entity).vertices();
        engine.run(0.25);
        assert!((1e-4..3.0).contains(&max_distance(&before, &engine.drawn(entity).vertices())), "{name:?}");
    }
}

/// Each example is a whole scene, with paths relative to `scenes/`. An example that opens with `# ...`
/// continues the previous one.
#[test]
fn every_example_in_the_manual_loads() {
    let root = scenes().join("..");
    let mut loaded = 0;
    for page in [files_in(root.join("docs"), "md"), files_in(root, "md")].concat() {
        let text = std::fs::read_to_string(&page).unwrap();
        let mut scene = String::new();
        for example in
            text.split("```toml").skip(1).map(|rest| rest.split("```").next().unwrap().trim_start())
        {
            if example.starts_with("[dependencies]") {
                continue;
            }
            scene = if example.starts_with("# ...") { scene + example } else { example.to_owned() };
            let table: toml::Table = scene.parse().unwrap();
            let crowds = table.get("crowds").map_or(0, |crowds| crowds.as_array().unwrap().len());
            let options = exact().count(4 * crowds as u64);
            let stepped =
                Engine::from_toml(&scene, scenes(), &options).and_then(|mut engine| engine.step(STEP));
            stepped.unwrap_or_else(|error| {
                panic!("an example in {} does not load from scenes/: {error}", page.display())
            });
            loaded += 1;
        }
    }
    assert!(loaded >= 5);
}
