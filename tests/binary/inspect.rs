//! The commands that only look: `check`, `inspect`, `scenes`, `schema` and `adapters`.

use serde_json::Value;

use crate::export::with_hero;
use crate::support::{Folder, list, number, own_file};

#[test]
fn check_needs_no_adapter_and_strict_fails_on_a_repair() {
    let folder = Folder::new();
    folder.without_adapter(0, "check dogs.toml --strict").printed(&["9 characters", "2 crowds"]);
    folder.write("flat.obj", "mtllib gone.mtl\nv 0 0 0\nv 1 0 0\nv 0 1 0\nf 1 2 3\n");
    folder.run("check flat.obj").told(&["warning", "gone.mtl"]);
    folder.refuse(1, "check flat.obj --strict", &["1 warning"]);
    folder.run("inspect flat.obj").printed(&["1 repair", "gone.mtl"]);
}

#[test]
fn inspect_tells_the_wardrobe_and_saves_its_atlas() {
    let folder = with_hero();
    let facts = folder.run("inspect hero.toml --json --atlas atlas.png").json()["characters"][0].take();
    assert_eq!((number(&facts["outfits"]), list(&facts["parts"]).len()), (6.0, 7));
    assert_eq!(
        (&facts["parts"][1]["name"], number(&facts["parts"][1]["chance"])),
        (&"Top_Stripes".into(), 0.5)
    );
    let (page, atlas) = (&facts["atlas_pages"][0], folder.picture("atlas.png"));
    assert_eq!(page["size"], Value::from([atlas.width(), atlas.height()]));
    assert!((0.01..=1.0).contains(&number(&page["fill"])));
    assert!(list(&facts["clips"]).iter().all(|clip| number(&clip["worst_error_mm"]) < 2.0));
    assert!(list(&facts["morphs"]).iter().any(|morph| (0.001..0.9).contains(&number(&morph["moved_share"]))));
    folder.run("inspect hero.toml").printed(&[
        "6 possible outfits",
        "RightGrip",
        "Top_Jacket",
        "smile",
        "Wave",
    ]);
}

#[test]
fn the_draw_calls_that_inspect_foretells_are_those_of_a_run() {
    let folder = with_hero();
    let calls = folder.run("inspect hero.toml --json").json()["characters"][0]["draw_calls"].take();
    let drawn = |flags: &str| {
        let bench = format!("bench hero.toml --no-render --no-shortcuts --frames 1 --json - {flags}");
        folder.run(&bench).json()["draw_calls"].take()
    };
    assert_eq!(drawn("--count 200 --set render.merge=false"), calls["with_atlas"]["every_outfit"]);
    assert_eq!(drawn("--count 1"), calls["with_atlas"]["one_outfit_merged"]);
    let unpacked = drawn("--count 200 --set render.merge=false --set render.atlas=false");
    assert_eq!(unpacked, calls["without_atlas"]["every_outfit"]);
}

#[test]
fn a_name_cannot_steer_the_terminal() {
    let folder = Folder::new();
    folder.write("odd.toml", "characters.\"a\\u001b[2Jb\".model = \"dog.glb\"");
    let text = folder.run("inspect odd.toml").printed(&[r"a\u001b[2Jb"]).stdout;
    assert!(!text.contains('\x1b'));
    assert_eq!(folder.run("inspect odd.toml --json").json()["characters"][0]["name"], "a\x1b[2Jb");
}

#[test]
fn every_scene_file_is_built_in_and_runs_by_its_name() {
    let folder = Folder::new();
    let listing = folder.run("scenes").stdout;
    let mut listed: Vec<_> =
        listing.lines().map(|line| line.split_once("  ").unwrap().0.to_owned()).collect();
    let paths = glob::glob(own_file("scenes/*.toml").to_str().unwrap()).unwrap().map(Result::unwrap);
    listed.sort();
    assert_eq!(listed, paths.map(|path| path.file_stem().unwrap().display().to_string()).collect::<Vec<_>>());
    folder.run("check faces");
    folder.refuse(1, "check plazza", &["`plaza`"]);
}

#[test]
fn the_stored_schema_is_current() {
    let stored: Value =
        serde_json::from_slice(&std::fs::read(own_file("scenes/schema.json")).unwrap()).unwrap();
    assert!(Folder::new().run("schema").json() == stored, "run: cargo run -- schema > scenes/schema.json");
}

#[test]
fn each_listed_adapter_can_be_chosen() {
    let folder = Folder::new();
    let listing = folder.run("adapters").stdout;
    assert!(listing.lines().count() > 1, "{listing}");
    for line in listing.lines().skip(1) {
        let cells: Vec<&str> = line.split("  ").map(str::trim).filter(|cell| !cell.is_empty()).collect();
        let [index, name, backend] = cells[..3] else { panic!("{line}") };
        let bench = format!("bench dogs.toml --frames 1 --size 16x16 --adapter {index} --backend {backend}");
        folder.run(&bench).printed(&[&format!("{name} ({backend}")]);
    }
    folder.refuse(1, "bench dogs.toml --adapter abacus", &["`abacus`", "there are"]);
    folder.without_adapter(1, "adapters").told(&["driver"]);
}
