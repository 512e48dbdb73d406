//! `bench`: its report, its flags and its trajectories.

use serde_json::{Value, json};

use crate::support::{Folder, list, number};

const CPU_STAGES: [&str; 5] = ["think", "advance", "steer", "cull", "pose"];

fn report(folder: &Folder, flags: &str) -> Value {
    folder.run(&format!("bench dogs.toml --no-render --frames 8 --json - {flags}")).json()
}

#[test]
fn a_report_needs_no_adapter_and_its_times_add_up() {
    let arguments = "bench dogs.toml --no-render --no-shortcuts --frames 20 --threads 2 --json -";
    let ran = Folder::new().without_adapter(0, arguments);
    assert_eq!(ran.stderr, "", "a pipe gets no progress bar");
    let report = ran.json();
    for (key, value) in [("version", 1), ("frames", 20), ("threads", 2), ("simulated", 9), ("posed", 9)] {
        assert_eq!(report[key], value, "{key}");
    }
    assert_eq!([&report["machine"]["adapter"], &report["gpu_ms"]], [&Value::Null; 2]);
    for key in ["drawn", "draw_calls", "triangles", "upload_bytes", "peak_rss_bytes", "vertices_skinned"] {
        assert!(number(&report[key]) > 0.0, "{key}");
    }
    let ms = |row: &str, key: &str| number(&report["ms"][row][key]);
    for row in ["frame", "cpu"].into_iter().chain(CPU_STAGES) {
        assert!(["p50", "p95", "p99", "max"].map(|key| ms(row, key)).is_sorted(), "{row}");
    }
    let stages: f64 = CPU_STAGES.iter().map(|stage| ms(stage, "mean")).sum();
    assert!((stages / ms("cpu", "mean") - 1.0).abs() < 1e-3 && stages <= ms("frame", "mean"));
    assert_eq!((ms("upload", "max"), ms("draw", "max"), list(&report["frame_ms"]).len()), (0.0, 0.0, 20));
}

#[test]
fn drawing_adds_the_adapter_and_changes_no_count() {
    let folder = Folder::new();
    let ran = folder.run("bench dogs.toml --frames 8 --size 96x64 --set pipeline.cull=cpu --json drawn.json");
    let (drawn, undrawn) = (folder.json("drawn.json"), report(&folder, "--size 96x64"));
    let as_meshes = "--size 96x64 --no-shortcuts --set pipeline.cull=cpu";
    let meshes = folder.run(&format!("bench dogs.toml --frames 8 {as_meshes} --json -")).json();
    for (drawn, undrawn) in [(&drawn, undrawn), (&meshes, report(&folder, as_meshes))] {
        for key in ["state_hash", "posed", "drawn", "draw_calls", "triangles", "upload_bytes"] {
            assert_eq!(drawn[key], undrawn[key], "{key}");
        }
    }
    assert!(number(&drawn["gpu_bytes"]) > 0.0 && number(&drawn["ms"]["draw"]["p50"]) > 0.0);
    assert_eq!(ran.stdout.contains("adapter is software"), drawn["machine"]["software_adapter"]);
    assert_eq!(ran.stdout.contains("gpu main"), !drawn["gpu_ms"].is_null());
    ran.printed(&[drawn["machine"]["adapter"].as_str().unwrap(), drawn["state_hash"].as_str().unwrap()]);
}

#[test]
fn frames_overlap_and_each_is_still_measured() {
    let folder = Folder::new();
    let bench = "bench dogs.toml --frames 3 --size 64x64 --json run.json";
    folder.run(bench).printed(&["latency", "overlapped. The limit is the "]);
    let pipelined = folder.json("run.json");
    folder.run(&format!("{bench} --trajectories paths.csv")).printed(&["Each frame waited"]);
    let serial = folder.json("run.json");
    assert_eq!([&pipelined["method"], &serial["method"]], ["pipelined", "serial"]);
    assert_eq!(pipelined["state_hash"], serial["state_hash"]);
    for run in [&pipelined, &serial] {
        assert_eq!(list(&run["frame_ms"]).len(), 3);
        assert!(["cpu", "upload", "gpu"].iter().any(|side| run["bottleneck"] == *side));
        assert!(number(&run["latency_ms"]["mean"]) > number(&run["ms"]["cpu"]["mean"]));
    }
    let undrawn = report(&folder, "");
    assert_eq!([&undrawn["method"], &undrawn["bottleneck"]], ["serial", "cpu"]);
}

#[test]
fn the_state_follows_the_seed_and_the_time_and_not_the_threads() {
    let folder = Folder::new();
    let hash = |flags: &str| report(&folder, &format!("--count 1003 {flags}"))["state_hash"].clone();
    let usual = hash("--threads 1");
    assert!(["--threads 2", "--threads 5"].iter().all(|flags| hash(flags) == usual));
    assert!(["--seed 5", "--time 0.1"].iter().all(|flags| hash(flags) != usual));
}

#[test]
fn any_count_is_simulated_in_full() {
    let folder = Folder::new();
    for count in [0, 1, 1003] {
        assert_eq!(report(&folder, &format!("--count {count}"))["simulated"], count);
    }
}

#[test]
fn set_overrides_keys_and_the_report_records_them() {
    let folder = Folder::new();
    let away = "--set camera.position=[0,2,50] --set camera.look_at=[0,2,99] --set crowds.0.count=2";
    let culled = report(&folder, away);
    assert_eq!([&culled["simulated"], &culled["drawn"]], [5, 0]);
    assert_eq!(culled["settings"]["set"][2], "crowds.0.count=2");
    for flag in ["--set shortcuts.cull=false", "--no-cull"] {
        let all = report(&folder, &format!("{away} {flag}"));
        assert_eq!(all["drawn"], 5);
        let shortcuts =
            json!({ "cull": false, "lod": true, "throttle": true, "share": true, "occlusion": false });
        assert_eq!(all["settings"]["shortcuts"], shortcuts);
    }
    folder.refuse(1, "bench dogs.toml --no-render --set render.mssa=1", &["render.mssa", "`msaa`"]);
}

#[test]
fn trajectories_start_at_the_spawn_and_have_every_step() {
    let folder = Folder::new();
    folder.run("bench dogs.toml --no-render --frames 115 --trajectories paths.csv");
    let text = folder.text("paths.csv");
    let rows = text.strip_prefix("frame,id,x,z,heading\n").unwrap().lines();
    let mut rows: Vec<Vec<f64>> =
        rows.map(|row| row.split(',').map(|field| field.parse().unwrap()).collect()).collect();
    rows.sort_by(|a, b| a[..2].partial_cmp(&b[..2]).unwrap());
    assert_eq!(rows.len(), 9 * 121);
    assert!(rows.iter().enumerate().all(|(row, fields)| fields[..2] == [row / 9, row % 9].map(|n| n as f64)));
    for id in 0..9 {
        let (first, before, last) = (&rows[id], &rows[9 * 119 + id], &rows[9 * 120 + id]);
        if id < 6 {
            assert_eq!(first[2..], last[2..]);
        } else {
            assert!(((last[2] - before[2]) * 60.0 - 1.2).abs() < 0.01, "{before:?} to {last:?}");
            assert!((last[4] - 90.0).abs() < 1.0, "{last:?}");
        }
    }
}

#[test]
fn a_missed_budget_fails_and_keeps_the_report() {
    let folder = Folder::new();
    folder.run("bench dogs.toml --no-render --frames 3 --budget-ms 1e9");
    let missed = "bench dogs.toml --no-render --frames 3 --budget-ms 1e-9 --json late.json";
    folder.refuse(1, missed, &["p95", "over the budget"]).printed(&["p95"]);
    assert_eq!(folder.json("late.json")["frames"], 3);
}

#[test]
fn the_report_says_which_technique_posed_and_what_it_dropped() {
    let folder = Folder::new();
    let drawn = |pose: &str| {
        let flags = "--frames 2 --size 32x32 --no-shortcuts --set render.shadows=false --json -";
        folder.run(&format!("bench dogs.toml {flags} --set pipeline.pose={pose}")).json()
    };
    let [cpu, gpu, baked] = ["cpu", "gpu", "baked"].map(drawn);
    assert_eq!(
        [&cpu, &gpu, &baked].map(|report| &report["settings"]["pipeline"]["pose"]),
        ["cpu", "gpu", "baked"]
    );
    assert_eq!([&cpu["posed"], &gpu["posed"], &baked["posed"]], [9, 9, 0]);
    assert_eq!(cpu["state_hash"], gpu["state_hash"]);
    // For each character: a header of 16 bytes, and one clip of 12.
    assert_eq!(number(&gpu["upload_bytes"]) - number(&baked["upload_bytes"]), 9.0 * 28.0);
    assert_eq!(gpu["settings"]["pose_drops"], json!([]));
    assert_eq!(
        baked["settings"]["pose_drops"],
        json!(["blends", "fades", "layers", "look-at", "IK", "morphs"])
    );

    let undrawn = "bench dogs.toml --no-render --frames 2 --set pipeline.pose";
    folder
        .run(&format!("{undrawn}=baked"))
        .printed(&["baked, which drops blends, fades, layers, look-at, IK, morphs"]);
    folder.run(&format!("{undrawn}=gpu")).printed(&["The CPU posed"]);
    assert_eq!(report(&folder, "--set pipeline.pose=gpu")["settings"]["pipeline"]["pose"], "cpu");
    folder.refuse(1, &format!("{undrawn}=shader"), &["pipeline.pose", "baked"]);
}
