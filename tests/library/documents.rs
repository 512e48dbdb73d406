//! The built-in scenes, the manual's examples, and the stored copy of the scene format.

use std::collections::BTreeSet;
use std::path::PathBuf;

use serde_json::Value;

use super::*;
use crate::engine::builtin;

pub const EVERY_KEY: &str = include_str!("every-key.toml");

/// With the files that [`EVERY_KEY`] names.
pub fn studio_for_every_key() -> Studio {
    let (studio, mut suit, mut prop) = (Studio::new(), BIPED.build(), Model::default());
    studio.save("suit.glb", &suit);
    suit.meshes[0].primitives[0].positions[4].z += 0.1;
    studio.save("puffed.glb", &suit);
    fixtures::add_prop(&mut prop, "prop", None, Default::default(), fixtures::triangle());
    studio.save("prop.glb", &prop);
    studio
}

fn files_in(folder: PathBuf, extension: &str) -> Vec<PathBuf> {
    let paths = std::fs::read_dir(folder).unwrap().map(|entry| entry.unwrap().path());
    paths.filter(|path| path.extension().is_some_and(|found| found == extension)).collect()
}

/// Every key and every choice in the JSON schema.
fn schema_words() -> BTreeSet<String> {
    fn collect(value: &Value, words: &mut BTreeSet<String>) {
        words.extend(value["properties"].as_object().into_iter().flat_map(|keys| keys.keys().cloned()));
        let choices = value["enum"].as_array().into_iter().flatten().chain([&value["const"]]);
        words.extend(choices.filter_map(|choice| Some(choice.as_str()?.to_owned())));
        let fields = value.as_object().into_iter().flat_map(|fields| fields.values());
        fields.chain(value.as_array().into_iter().flatten()).for_each(|inner| collect(inner, words));
    }
    let mut words = BTreeSet::new();
    collect(&crate::scene::schema(), &mut words);
    assert!(
        ["faster_than", "ping-pong", "socket", "toward", "cascades"].iter().all(|&word| words.contains(word))
    );
    words
}

#[test]
fn each_scene_file_is_built_in_opens_with_a_comment_and_plays() {
    let files = files_in(scenes(), "toml");
    assert_eq!(files.len(), builtin::SCENES.len());
    for file in files {
        let name = file.file_stem().unwrap();
        let (_, text) = builtin::scene(name.as_ref()).unwrap_or_else(|| panic!("{name:?} is not built in"));
        assert!(text.starts_with("# "), "{name:?}");
        let mut engine = Engine::load(name, &exact().count(40)).unwrap_or_else(|error| panic!("{error}"));
        assert_eq!(engine.warnings(), [""; 0]);
        engine.run(0.5);
        let entity = *engine.everyone().last().unwrap();
        let before = engine.shown(entity).vertices();
        engine.run(0.25);
        assert!((1e-4..3.0).contains(&farthest(&before, &engine.shown(entity).vertices())), "{name:?}");
    }
}

/// An example is a whole scene in `scenes/`. One that opens with `# ...` goes on from the one before.
#[test]
fn every_example_in_the_manual_loads() {
    let (root, mut loaded) = (scenes().join(".."), 0);
    for page in [files_in(root.join("docs"), "md"), files_in(root, "md")].concat() {
        let (text, mut scene) = (std::fs::read_to_string(&page).unwrap(), String::new());
        for example in
            text.split("```toml").skip(1).map(|rest| rest.split("```").next().unwrap().trim_start())
        {
            if example.starts_with("[dependencies]") {
                continue;
            }
            scene = if example.starts_with("# ...") { scene + example } else { example.to_owned() };
            let stepped = Engine::from_toml(&scene, scenes(), &exact().count(0)).and_then(|mut engine| {
                engine.populate(Some(engine.scene.description.crowds.len() as u64 * 4), false)?;
                engine.step(STEP)
            });
            stepped.unwrap_or_else(|error| {
                panic!("an example in {} does not load from scenes/: {error}", page.display())
            });
            loaded += 1;
        }
    }
    assert!(loaded >= 5);
}

#[test]
fn the_manual_has_every_key_and_choice() {
    let page = std::fs::read_to_string(scenes().join("../docs/scenes.md")).unwrap();
    let rows: String = page.lines().filter(|line| line.starts_with('|')).collect();
    let mut missing = schema_words();
    missing.retain(|word| !rows.contains(&format!("`{word}`")) && !rows.contains(&format!("`\"{word}\"`")));
    assert!(missing.is_empty(), "no table in docs/scenes.md has {missing:?}");
}

#[test]
fn the_stored_scene_has_every_key_and_choice() {
    let mut missing = schema_words();
    let is_used = |word: &str| {
        [" {} =", "\n{} =", "\"{}\"", "[{}]", "[{}.", ".{}.", ".{}]"]
            .iter()
            .any(|form| EVERY_KEY.contains(&form.replace("{}", word)))
    };
    missing.retain(|word| !is_used(word));
    assert!(missing.is_empty(), "add {missing:?} to every-key.toml");
}

/// The same seed must give the same crowd in every release.
#[test]
fn the_stored_scene_still_loads_and_starts_as_it_did() {
    let mut engine = studio_for_every_key().load(EVERY_KEY);
    let describe = |entity| {
        let (place, progress) =
            (engine.read::<Transform>(entity), engine.read::<Playback>(entity).progress());
        let (state, Vec3 { x, z, .. }) = (engine.state(entity).unwrap_or("-"), place.position);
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
