//! `compare`, and the promise that reports stay readable.

use serde_json::Value;

use crate::support::{Folder, list, number};

/// Written by `bench dogs.toml --json` when the format was fixed. It must never be written again.
const VERSION_1: &str = include_str!("report-v1.json");

/// Has `old.json`, and `new.json`: the same run after `change`.
fn with_reports(change: impl Fn(&mut Value)) -> Folder {
    let (folder, mut new) = (Folder::new(), serde_json::from_str(VERSION_1).unwrap());
    change(&mut new);
    folder.write("old.json", VERSION_1);
    folder.write("new.json", new.to_string());
    folder
}

#[track_caller]
fn assert_keeps_keys(old: &Value, new: &Value, key: &str) {
    // An adapter may have no clock.
    if old.is_null() || key == ".gpu_ms" && new.is_null() {
        return;
    }
    assert_eq!(std::mem::discriminant(old), std::mem::discriminant(new), "{key}");
    for (name, old) in old.as_object().into_iter().flatten() {
        let key = format!("{key}.{name}");
        assert_keeps_keys(old, new.get(name).unwrap_or_else(|| panic!("{key} is gone")), &key);
    }
}

#[test]
fn a_new_report_has_every_key_of_version_1_and_compares_with_it() {
    let folder = with_reports(|_| {});
    folder.run("bench dogs.toml --frames 2 --size 64x64 --json new.json");
    assert_keeps_keys(&folder.json("old.json"), &folder.json("new.json"), "");
    let ran = folder
        .run("compare old.json new.json --threshold 1e30 --json -")
        .told(&["settings.size", "method was serial and is pipelined"]);
    assert_eq!(ran.json()["rows"]["pose"]["old_ms"], folder.json("old.json")["ms"]["pose"]["p50"]);
}

#[test]
fn a_run_is_the_same_as_itself() {
    let comparison = with_reports(|_| {}).run("compare old.json new.json --json -").json();
    assert!(comparison["rows"].as_object().unwrap().values().all(|row| row["verdict"] == "same"));
    assert!(list(&comparison["differences"]).is_empty());
}

#[test]
fn a_report_without_a_method_is_serial() {
    let folder = with_reports(|new| new["method"] = "serial".into());
    assert_eq!(folder.run("compare old.json new.json").stderr, "");
}

#[test]
fn a_slower_stage_fails_past_the_threshold() {
    let folder =
        with_reports(|new| new["ms"]["draw"]["p50"] = (number(&new["ms"]["draw"]["p50"]) * 4.0).into());
    folder.refuse(1, "compare old.json new.json", &["10% slower: draw\n"]).printed(&["+300.0%", "REGRESSED"]);
    folder.run("compare old.json new.json --threshold 310").printed(&["slower"]);
    folder.run("compare new.json old.json").printed(&["-75.0%", "faster"]);
}

#[test]
fn another_machine_or_scene_is_a_warning() {
    let folder =
        with_reports(|new| (new["machine"]["cpu"], new["scene"]["hash"]) = ("Z80".into(), "0".into()));
    folder.run("compare old.json new.json").told(&["warning", "machine.cpu", "Z80", "scene.hash"]);
}

#[test]
fn what_is_no_report_is_refused() {
    let folder = with_reports(|new| new["version"] = 2.into());
    folder.refuse(1, "compare old.json new.json", &["new.json", "version 2"]);
    folder.refuse(1, "compare dogs.toml old.json", &["dogs.toml", "not a report", "line 1"]);
    folder.refuse(1, "compare old.json gone.json", &["gone.json"]);
    folder.refuse(1, "compare old.json old.json --json old.json", &["old.json", "being read"]);
}
