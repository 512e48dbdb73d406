//! `pose` and `export`: what is written must pose as its source does.

use serde_json::Value;
use throng::glam::Vec3;

use crate::support::{Folder, list, number};

/// Parts from two files, a prop, a held morph, a tint and a scale.
pub const HERO: &str = r##"
[characters.hero]
model = "citizen.glb"
height = 2.5
tints.top = ["#ff0000"]

[characters.hero.slots]
body = "citizen.glb#Body"
top = ["wardrobe.glb#Top_Stripes", "wardrobe.glb#Top_Jacket"]
legs = ["citizen.glb#Legs_Jeans", "wardrobe.glb#Legs_Skirt", "wardrobe.glb#Legs_Shorts"]
hand = { part = "props.glb#Flag", socket = "RightGrip" }

[[crowds]]
count = 4
morphs = { smile = 0.8 }
"##;

pub fn with_hero() -> Folder {
    let folder = Folder::new();
    folder.write("hero.toml", HERO);
    ["citizen.glb", "wardrobe.glb", "props.glb"].iter().for_each(|model| folder.add_cast(model, model));
    folder
}

fn vectors(pose: &Value, key: &str) -> Vec<Vec3> {
    let rows = list(&pose["meshes"]).iter().flat_map(|mesh| list(&mesh[key]));
    rows.map(|row| Vec3::from([0, 1, 2].map(|axis| number(&row[axis]) as f32))).collect()
}

fn positions(folder: &Folder, arguments: &str) -> Vec<Vec3> {
    vectors(&folder.run(&format!("pose {arguments} --json")).json(), "positions")
}

fn farthest(a: &[Vec3], b: &[Vec3]) -> f32 {
    assert_eq!(a.len(), b.len());
    a.iter().zip(b).map(|(a, b)| a.distance(*b)).reduce(f32::max).unwrap()
}

#[test]
fn a_pose_is_the_same_by_name_by_index_and_on_the_gpu() {
    let folder = Folder::new();
    let clips = folder.run("inspect dog.glb --json").json()["characters"][0]["clips"].take();
    let run = list(&clips).iter().position(|clip| clip["name"] == "Run").unwrap();
    let named = positions(&folder, "dog.glb --clip Run --time 0.2");
    assert!(farthest(&named, &positions(&folder, "dog.glb")) > 0.05);
    assert_eq!(named, positions(&folder, &format!("dog.glb --clip-index {run} --time 0.2")));
    assert!(farthest(&named, &positions(&folder, "dog.glb --clip Run --time 0.2 --device gpu")) < 1e-5);
    folder.run("pose dog.glb").printed(&["vertices"]);
    folder.refuse(1, "pose dog.glb --clip Rum", &["dog.glb", "`Rum`", "`Run`"]);
    folder.refuse(1, "pose dog.glb --clip-index 99", &["dog.glb", "99"]);
}

#[test]
fn a_converted_model_poses_as_it_did() {
    let folder = Folder::new();
    folder.run("export dog.glb -o copy.glb");
    for clip in ["", "--clip Walk --time 0.31"] {
        let [source, copy] = ["dog", "copy"].map(|name| positions(&folder, &format!("{name}.glb {clip}")));
        assert!(farthest(&source, &copy) < 1e-5, "{clip}");
    }
}

#[test]
fn a_merged_hero_is_one_mesh_that_poses_as_the_scene_does() {
    let folder = with_hero();
    folder.run("export hero.toml -o hero.glb");
    let facts = &folder.run("inspect hero.glb --json").json()["characters"][0];
    assert_eq!((list(&facts["meshes"]).len(), &facts["meshes"][0]["primitives"]), (1, &1.into()));
    assert!(list(&facts["morphs"]).iter().any(|morph| morph["name"] == "smile"));
    for clip in ["", "--clip Wave --time 0.4", "--clip Chatter --time 0.7"] {
        let [scene, merged] = ["toml", "glb"].map(|kind| positions(&folder, &format!("hero.{kind} {clip}")));
        // Merging may split and reorder vertices.
        for (from, to) in [(&scene, &merged), (&merged, &scene)] {
            let strays = from.iter().filter(|a| !to.iter().any(|b| a.distance_squared(*b) < 5e-4 * 5e-4));
            assert_eq!(strays.count(), 0, "{clip}");
        }
    }
}

#[test]
fn any_kind_can_be_chosen_even_without_a_crowd() {
    let folder = with_hero();
    folder.write(
        "both.toml",
        format!("{HERO}\n[characters.'Mr. Dog']\nmodel = 'dog.glb'").replace("Mr. ", "Mr."),
    );
    assert_eq!(positions(&folder, "both.toml --character Mr.Dog"), positions(&folder, "dog.glb"));
    assert_eq!(positions(&folder, "both.toml --character hero"), positions(&folder, "hero.toml"));
    folder.run("export both.toml --character Mr.Dog --lod 1 -o pet.glb");
    folder.run("pose pet.glb --clip Sit");
    folder.refuse(1, "pose both.toml --character heron", &["both.toml", "`heron`", "`hero`"]);
}

#[test]
fn an_exported_level_has_the_counts_that_inspect_gives_for_it() {
    let folder = Folder::new();
    let levels =
        |file: &str| folder.run(&format!("inspect {file} --json")).json()["characters"][0]["levels"].take();
    folder.run("export dog.glb --lod 2 -o far.glb");
    let (expected, found) = (&levels("dog.glb")[2], &levels("far.glb")[0]);
    let triangles = number(&found["triangles"]) / number(&expected["triangles"]);
    assert!((0.9..=1.0).contains(&triangles), "{found} for {expected}");
    assert!(number(&found["joints"]) <= number(&expected["joints"]), "{found} for {expected}");
    folder.refuse(
        1,
        "export dog.glb --lod 9 -o far.glb",
        &["dog.glb", "level of detail 9", "the coarsest is"],
    );
}

#[test]
fn an_export_has_the_scenes_caps_and_poses_as_the_capped_scene_does() {
    let folder = with_hero();
    let caps =
        "caps = { joints = 12, triangles = 800, influences = 2, morphs = 2, texture_size = 32 }\nheight";
    folder.write("light.toml", HERO.replace("height", caps));
    folder.run("export light.toml -o light.glb");
    let facts = &folder.run("inspect light.glb --json").json()["characters"][0];
    let full = &facts["levels"][0];
    assert!((400.0..=800.0).contains(&number(&full["triangles"])) && full["influences"] == 2, "{full}");
    assert!(number(&facts["joints"]) <= 12.0 && list(&facts["morphs"]).len() <= 2, "{}", facts["joints"]);
    let [scene, merged] =
        ["toml", "glb"].map(|kind| positions(&folder, &format!("light.{kind} --clip Run --time 0.2")));
    assert!(scene.iter().all(|a| merged.iter().any(|b| a.distance(*b) < 5e-4)));

    folder.run("check light.toml --strict --set characters.hero.caps.morphs=0");
    folder.write("bad.toml", HERO.replace("height", "caps.influences = 0\nheight"));
    folder.refuse(1, "check bad.toml", &["bad.toml, line 4", "`influences` is 0"]);
}

#[test]
fn an_obj_holds_the_pose_and_its_normals() {
    let folder = Folder::new();
    folder.run("export dog.glb --clip Sit --time 0.5 -o sit.OBJ");
    let (text, pose) =
        (folder.text("sit.OBJ"), folder.run("pose dog.glb --clip Sit --time 0.5 --json").json());
    for (prefix, key) in [("v ", "positions"), ("vn ", "normals")] {
        let lines = text.lines().filter_map(|line| line.strip_prefix(prefix));
        let numbers = lines.map(|line| line.split(' ').map(|word| word.parse().unwrap()).collect::<Vec<_>>());
        assert_eq!(numbers.map(|xyz| Vec3::from_slice(&xyz)).collect::<Vec<_>>(), vectors(&pose, key));
    }
    folder.run("check sit.OBJ");
}

#[test]
fn a_failed_export_leaves_the_old_file() {
    let folder = Folder::new();
    folder.write("out.obj", "old");
    folder.refuse(1, "export dog.glb --clip Fly -o out.obj", &["Fly"]);
    folder.refuse(1, "export dogs.toml -o dog.glb", &["dog.glb", "being read"]);
    folder.refuse(2, "export dog.glb -o out.fbx", &[".glb or .obj"]);
    folder.refuse(2, "export dog.glb --clip Run -o out.glb", &["every clip"]);
    assert_eq!((folder.text("out.obj"), folder.new_files()), ("old".into(), vec!["out.obj".into()]));
}
