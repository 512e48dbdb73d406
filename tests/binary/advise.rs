//! `advise`. Times are never asserted on: rankings are checked by counts of work, and budgets are out of all doubt.

use serde_json::Value;

use crate::support::{Folder, assert_has, list, number};

/// A few citizens cost more triangles than all the dogs, which are cut down already.
const HEAVY_CITIZENS: &str = r#"
render.shadows = false
characters.dog = { model = "dog.glb", caps.triangles = 150 }
characters."Mrs.Heavy".model = "citizen.glb"
crowds = [{ count = 20, play = "Run" }, { character = "Mrs.Heavy", count = 4, play = "Run" }]
"#;

const LIVELY: &str = r#"
render = { msaa = 4, shadows = { cascades = 1, resolution = 256 } }

[characters."<b>'dog"]
model = "dog.glb"
caps = { triangles = 150, influences = 1, joints = 5 }
layers.sit = { clip = "Sit", weight = 0 }
states.run = { play = { Run = 0.6, Idle = 0.4 }, layers.sit = 0.3 }

[[crowds]]
count = 4
state = "run"
radius = 0.3
move.kind = "wander"
"#;

const QUICK: &str = "--runs 1 --frames 2";

fn change<'a>(advice: &'a Value, name: &str) -> &'a Value {
    let found =
        list(&advice["changes"]).iter().find(|change| change["name"].as_str().unwrap().ends_with(name));
    found.unwrap_or_else(|| panic!("no `{name}` in {}", advice["changes"]))
}

fn flags(change: &Value) -> String {
    list(&change["set"]).iter().map(|set| format!(" --set {}", set.as_str().unwrap())).collect()
}

#[test]
fn a_planted_cost_is_ranked_first_by_its_count_of_work_and_bench_repeats_it() {
    let folder = Folder::new();
    folder.add_cast("citizen.glb", "citizen.glb");
    folder.write("heavy.toml", HEAVY_CITIZENS);
    let scene = "heavy.toml --no-render --no-shortcuts --frames 2 --json -";
    let ran = folder.without_adapter(0, &format!("advise {scene} --runs 1 --rank-by triangles"));
    let advice = ran.told(&["no pictures"]).json();
    let best = &advice["changes"][0];
    assert_eq!(best["name"], "Mrs.Heavy: a quarter of the triangles");
    assert!(number(&best["work"]["triangles"]) < 0.5 * number(&advice["baseline"]["triangles"]));
    assert!((1.0..300.0).contains(&number(&best["pose_error_mm"])) && best["ssim"].is_null(), "{best}");
    assert!(list(&advice["changes"]).iter().map(|change| number(&change["work"]["triangles"])).is_sorted());

    for change in [best, change(&advice, "Heavy: half of the joints"), change(&advice, "no morphs")] {
        let report = folder.run(&format!("bench {scene}{}", flags(change))).json();
        for (key, count) in change["work"].as_object().unwrap() {
            assert_eq!(number(&report[key]), number(count), "{key} of {change}");
        }
    }
    let not_tried =
        Vec::from_iter(list(&advice["not_tried"]).iter().map(|change| change["name"].as_str().unwrap()));
    assert_has(&not_tried.join("\n"), &["no MSAA", "poses on the GPU", "culling on the GPU"]);
}

#[test]
fn each_change_comes_with_its_cost_and_its_pictures() {
    let folder = Folder::new();
    folder.write("lively.toml", LIVELY);
    let ran = folder.run(&format!("advise lively.toml {QUICK} --size 96x64 --json a.json --html a.html"));
    let advice = folder.json("a.json");
    let saved = list(&advice["changes"]).iter().map(|change| -number(&change["saves_ms"]));
    assert!(
        saved.is_sorted() && list(&advice["changes"]).iter().all(|change| number(&change["noise_ms"]) >= 0.0)
    );

    let harm = |name: &str| ["pose_error_mm", "ssim"].map(|key| number(&change(&advice, name)[key]));
    for name in ["baked poses", "no layer sit"] {
        assert!(harm(name)[0] > 10.0 && harm(name)[1] < 0.99, "{name}: {:?}", harm(name));
    }
    for name in ["no shadows", "no MSAA"] {
        assert!(harm(name)[0] == 0.0 && harm(name)[1] < 0.99, "{name}: {:?}", harm(name));
    }
    assert!(harm("poses on the GPU")[1] > 0.99);
    assert_eq!(change(&advice, "no shadows")["work"]["shadow_triangles"], 0.0);
    assert_eq!(change(&advice, "no avoidance")["set"][0], "crowds.0.radius=false");
    if advice["baseline"]["machine"]["software_adapter"] == true {
        assert_has(&ran.stdout, &["It cannot tell what triangles"]);
    }
    ran.printed(&["saves ms", r"--set 'characters.<b>'\''dog.states.run.layers.sit=0'"]);

    let page = folder.text("a.html");
    assert_has(&page, &["&lt;b&gt;&#39;dog: no layer sit", "<figcaption>Changed"]);
    assert_eq!(page.matches("src=").count(), page.matches("src=\"data:image/").count());
    assert!(["href=", "url(", "<script", "<b>'", "NaN<"].iter().all(|word| !page.contains(word)));
}

#[test]
fn kinds_that_are_alike_are_changed_together_and_keep_their_other_layers() {
    let folder = Folder::new();
    let heir =
        "[characters.pup]\nlike = \"<b>'dog\"\n[[crowds]]\ncharacter = 'pup'\ncount = 2\nstate = 'run'";
    let scene = LIVELY.replace("layers.sit = 0.3", "layers = { sit = 0.3, walk = 0.5 }");
    folder.write("alike.toml", scene.replace("states.run", "layers.walk.clip = 'Walk'\nstates.run") + heir);
    let advice = folder.without_adapter(0, &format!("advise alike.toml {QUICK} --no-render --json -")).json();
    let set = flags(change(&advice, "dog: no layer sit"));
    assert_has(
        &set,
        &["dog.states.run.layers.sit=0", "pup.states.run.layers.sit=0", "pup.states.run.layers.walk=0.5"],
    );
    assert!(
        list(&advice["changes"]).iter().all(|change| !change["name"].as_str().unwrap().starts_with("pup"))
    );
}

#[test]
fn a_budget_that_is_met_needs_no_change_and_one_out_of_reach_fails() {
    let folder = Folder::new();
    folder.write("lively.toml", LIVELY);
    let advise = format!("advise lively.toml {QUICK} --no-render --json a.json");
    folder.without_adapter(0, &format!("{advise} --budget-ms 1e6")).printed(&["meets 1000000 ms as it is"]);
    let met = folder.json("a.json")["proposal"].take();
    assert!(met["meets_budget"] == true && list(&met["set"]).is_empty());

    folder
        .without_adapter(1, &format!("{advise} --budget-ms 1e-9 --measure cpu"))
        .told(&["nothing was found"]);
    let missed = folder.json("a.json")["proposal"].take();
    assert!(missed["meets_budget"] == false && missed["p95_ms"] == missed["report"]["ms"]["cpu"]["p95"]);
    assert_eq!(
        list(&missed["report"]["settings"]["set"]).len(),
        list(&missed["set"]).len(),
        "that set was run"
    );
}

#[test]
fn what_cannot_be_advised_on_is_refused() {
    let folder = Folder::new();
    folder.refuse(1, "advise dogs.toml --no-render --count 0 --html a.html", &["dogs.toml", "no characters"]);
    folder.refuse(2, "advise dogs.toml --rank-by triangle", &["`triangles`"]);
    folder.refuse(2, "advise dogs.toml --json a --html a", &["two outputs"]);
    assert_eq!(folder.new_files(), [""; 0]);
}
