//! The scene schema, against the manual and the stored scenes.

use std::collections::BTreeSet;
use std::fs;

use serde_json::Value;

use crate::support::{Folder, own_file};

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
    collect(&Folder::new().run("schema").json(), &mut words);
    assert!(
        ["faster_than", "ping-pong", "socket", "toward", "cascades"].iter().all(|&word| words.contains(word))
    );
    words
}

#[test]
fn the_manual_has_every_key_and_choice() {
    let pages = ["docs/scenes.md", "docs/worlds.md", "docs/reactions.md"];
    let page = pages.map(|page| fs::read_to_string(own_file(page)).unwrap()).concat();
    let rows: String = page.lines().filter(|line| line.starts_with('|')).collect();
    let mut missing = schema_words();
    missing.retain(|word| !rows.contains(&format!("`{word}`")) && !rows.contains(&format!("`\"{word}\"`")));
    assert!(missing.is_empty(), "no table in {pages:?} has {missing:?}");
}

/// The library's tests load every stored scene, so a key that is in one cannot be dropped unnoticed.
#[test]
fn the_stored_scenes_have_every_key_and_choice() {
    const STORED: &str = "tests/library/released";
    let paths = fs::read_dir(own_file(STORED)).unwrap().map(|entry| entry.unwrap().path());
    let scenes = paths.filter(|path| path.extension().is_some_and(|extension| extension == "toml"));
    let text: String = scenes.map(|path| fs::read_to_string(path).unwrap()).collect();
    let is_used = |word: &str| {
        [" {} =", "\n{} =", "\"{}\"", "[{}]", "[{}.", ".{}.", ".{}]"]
            .iter()
            .any(|form| text.contains(&form.replace("{}", word)))
    };
    let mut missing = schema_words();
    missing.retain(|word| !is_used(word));
    assert!(
        missing.is_empty(),
        "use {missing:?} in a new scene file in {STORED}; do not edit the released ones"
    );
}
