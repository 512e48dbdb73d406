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
fn noise_between_runs_turns_a_regression_into_cannot_tell() {
    let slower = |runs: u32, noise_share: f64| {
        with_reports(move |new| {
            let ms = number(&new["ms"]["frame"]["p50"]);
            new["ms"]["frame"]["p50"] = (ms * 3.0).into();
            new["ms"]["frame"]["noise"] = (ms * noise_share).into();
            new["runs"] = runs.into();
        })
    };
    slower(1, 0.0).refuse(1, "compare old.json new.json", &["slower: frame", "--runs"]);
    let noisy = slower(9, 2.5);
    noisy.run("compare old.json new.json").printed(&["cannot tell"]);
    assert_eq!(
        noisy.run("compare old.json new.json --json -").json()["rows"]["frame"]["verdict"],
        "cannot-tell"
    );

    let busy = with_reports(|new| new["other_load"] = 0.5.into());
    busy.run("compare old.json new.json").told(&["new.json was measured on a busy machine"]);
}

#[test]
fn repeated_runs_give_one_report_with_the_work_of_one_run() {
    let folder = Folder::new();
    let bench = "bench dogs.toml --no-render --frames 3";
    folder
        .run(&format!("{bench} --runs 3 --json three.json"))
        .printed(&["3 runs of 3 frames", "the fastest 3"]);
    folder.run(&format!("{bench} --json one.json"));
    let (three, one) = (folder.json("three.json"), folder.json("one.json"));
    assert_eq!([&three["runs"], &three["frames"], &one["runs"]], [3, 3, 1]);
    assert_eq!(three["state_hash"], one["state_hash"]);
    let mut run_ms: Vec<f64> = list(&three["run_ms"]).iter().map(number).collect();
    run_ms.sort_by(f64::total_cmp);
    assert_eq!(number(&three["ms"]["frame"]["p50"]), run_ms[1]);
    folder.run("compare one.json three.json --threshold 1e30 --counters 0");
    folder.refuse(2, &format!("{bench} --runs 0"), &["1 to 1000"]);
}

#[test]
fn counts_of_work_are_always_shown_and_fail_only_when_asked_to() {
    for key in ["triangles", "draw_calls", "upload_bytes", "gpu_bytes", "peak_rss_bytes"] {
        let folder = with_reports(|new| new[key] = (number(&new[key]) * 10.0).into());
        folder.run("compare old.json new.json").printed(&[key, "+900.0%"]);
        let grown = format!("5% more work: {key}\n");
        folder.refuse(1, "compare old.json new.json --counters 5%", &[&grown]).printed(&["REGRESSED"]);
        folder.run("compare old.json new.json --counters 901");
        folder.run("compare new.json old.json --counters 0");
    }
    let folder = with_reports(|new| new["triangles"] = 0.into());
    folder.refuse(1, "compare new.json old.json --counters 1e9", &["triangles"]).printed(&["new  REGRESSED"]);
    folder.write("bare.json", r#"{ "version": 1, "ms": { "frame": { "p50": 1 } } }"#);
    folder.refuse(1, "compare bare.json bare.json --counters 5", &["no count of work"]);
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
    for version in ["1.0", "\"1\""] {
        folder.write("odd.json", format!("{{ \"version\": {version} }}"));
        folder.refuse(
            1,
            "compare old.json odd.json",
            &["odd.json", &format!("`version` is {version}, and must")],
        );
    }
    with_reports(|new| new["posed"] = "9".into()).refuse(
        1,
        "compare old.json new.json",
        &["new.json", "`posed`"],
    );
    folder.refuse(1, "compare dogs.toml old.json", &["dogs.toml", "not a report", "line 1"]);
    folder.refuse(1, "compare old.json gone.json", &["gone.json"]);
    folder.refuse(1, "compare old.json old.json --json old.json", &["old.json", "being read"]);
}
