//! `init`: what it writes must load, with its commented lines too.

use serde_json::Value;
use throng::glam::{Affine3A, Vec3};
use throng::internal::model::*;

use crate::support::{Folder, assert_has, list};

fn names<'a>(facts: &'a Value, key: &str) -> Vec<&'a str> {
    list(&facts["characters"][0][key]).iter().map(|item| item["name"].as_str().unwrap()).collect()
}

#[test]
fn a_model_gives_a_scene_with_its_own_names() {
    let folder = Folder::new();
    folder.add_cast("citizen.glb", "modèles/l'été#1.GLB");
    folder.write("scenes/keep", "");
    folder.run("init modèles/l'été#1.GLB -o scenes/town.toml");
    let text = folder.text("scenes/town.toml");
    assert_has(&text, &["\"../modèles/l'été#1.GLB\"", "scale = 1.0", "\"Walk\"", "smile", "LeftHand"]);
    folder.run("check scenes/town.toml --strict").printed(&["100 characters"]);

    let is_setting = |line: &&str| line.starts_with('[') || line.split(' ').nth(1) == Some("=");
    let lines = text.lines().map(|line| line.strip_prefix("# ").filter(is_setting).unwrap_or(line));
    folder.write("scenes/all.toml", lines.collect::<Vec<_>>().join("\n"));
    assert_has(&folder.text("scenes/all.toml"), &["\nmove =", "\n[camera]", "\nmorphs =", "\njoints ="]);
    folder.run("bench scenes/all.toml --no-render --frames 1");
}

#[test]
fn centimetres_are_scaled_to_metres() {
    let folder = Folder::new();
    folder.write("tall.obj", "v 0 0 0\nv 40 0 0\nv 0 175 0\nf 1 2 3\n");
    folder.run("init tall.obj -o -").printed(&["centimetres", "scale = 0.01\n"]);
}

#[test]
fn a_folder_gives_slots_props_and_clips() {
    let folder = Folder::new();
    for model in ["citizen.glb", "wardrobe.glb", "props.glb", "dog.glb"] {
        folder.add_cast(model, &format!("kit/{model}"));
    }
    folder.write("kit/broken.fbx", "");
    folder.write("kit/moves/Nod.glb", glb(&nod()).unwrap());
    folder.run("init kit").told(&["kit/dog.glb is left out", "kit/broken.fbx is left out"]);
    let facts = folder.run("inspect kit.toml --json").json();
    assert!(
        ["Body", "Top_Shirt", "Top_Hoodie", "Cup"].iter().all(|part| names(&facts, "parts").contains(part))
    );
    assert!(["Walk", "Nod"].iter().all(|clip| names(&facts, "clips").contains(clip)));
}

#[test]
fn files_that_each_repeat_the_mesh_give_one_body_and_a_clip_each() {
    let folder = Folder::new();
    let save = |name: &str, clips| folder.write(name, glb(&Model { clips, ..figure(&["Skin"]) }).unwrap());
    save("kit/Idle.glb", nod().clips);
    save("kit/Walking.glb", nod().clips);
    let play = r#"play = ["Idle", "Walking"]"#;
    folder.run("init kit -o -").printed(&[r#"model = "kit/Idle.glb""#, play]);
    save("kit/Rex.glb", Vec::new());
    let ran = folder.run("init kit -o -").printed(&[r#"model = "kit/Rex.glb""#, play]);
    assert!(!ran.stdout.contains(".slots]"));
    save("kit/Spot.glb", Vec::new());
    folder.run("init kit -o -").printed(&[r#"body = ["kit/Rex.glb", "kit/Spot.glb"]"#]);
    save("kit/neutral.glb", Vec::new());
    folder.run("init kit -o -").printed(&[r#"model = "kit/neutral.glb""#]);
}

#[test]
fn parts_share_slots_whoever_they_are_named_after() {
    let folder = Folder::new();
    folder.write("kit/a.glb", glb(&figure(&["Knight_Head", "Knight_Legs", "Knight_Torso"])).unwrap());
    folder.write("kit/b.glb", glb(&figure(&["Mage_Head", "Mage_Robe"])).unwrap());
    folder.write("kit/c.glb", glb(&figure(&["Hat_Cap", "Hat_Straw"])).unwrap());
    folder.run("init kit -o -").printed(&[
        r#"head = ["kit/a.glb#Knight_Head", "kit/b.glb#Mage_Head"]"#,
        r#"robe = ["kit/b.glb#Mage_Robe", "none"]"#,
        r#"hat = ["kit/c.glb#Hat_Cap", "kit/c.glb#Hat_Straw", "none"]"#,
    ]);
}

/// The bone of [`nod`], which moves a triangle for each of `parts`.
fn figure(parts: &[&str]) -> Model {
    let triangle = Primitive {
        positions: Vec3::AXES.into(),
        indices: vec![0, 1, 2],
        influences: vec![Influences::rigid(0); 3],
        ..Primitive::default()
    };
    let part = |name: &&str| Node { name: (*name).into(), mesh: Some(0), skin: Some(0), ..Node::default() };
    Model {
        nodes: nod().nodes.into_iter().chain(parts.iter().map(part)).collect(),
        meshes: vec![Mesh { primitives: vec![triangle], ..Mesh::default() }],
        skins: vec![Skin {
            joints: vec![Joint { node: 0, joint_from_mesh: Affine3A::IDENTITY }],
            ..Skin::default()
        }],
        ..Model::default()
    }
}

/// A file with one bone, one clip and no mesh.
fn nod() -> Model {
    let track = Track {
        node: 0,
        property: Property::Rotation,
        interpolation: Interpolation::Linear,
        times: vec![0.0, 1.0],
        values: vec![0.0, 0.0, 0.0, 1.0, 0.28, 0.0, 0.0, 0.96],
    };
    Model {
        nodes: vec![Node { name: "Head".into(), ..Node::default() }],
        clips: vec![Clip { name: "Take 001".into(), duration: 1.0, tracks: vec![track] }],
        ..Model::default()
    }
}

#[test]
fn an_avatar_is_the_body_and_takes_the_clips_of_the_characters_beside_it() {
    let folder = Folder::new();
    folder.write("kit/avatar.glb", glb(&avatar()).unwrap());
    folder.run("init kit -o -").printed(&[r#"clips = ["built-in"]"#, r#"stride = ["Idle", "Walk", "Run"]"#]);
    folder.add_cast("citizen.glb", "kit/citizen.glb");
    let ran = folder.run("init kit -o -").printed(&[
        r#"model = "kit/avatar.glb""#,
        r#"clips = [{ file = "kit/citizen.glb", retarget = true }]"#,
        r#"stride = ["citizen/Idle", "citizen/Walk", "citizen/Run"]"#,
        "\nmove = ",
    ]);
    assert!(!ran.stdout.contains(".slots]"));
    folder.write("kit.toml", ran.stdout);
    let facts = &folder.run("inspect kit.toml --json").json()["characters"][0];
    assert_eq!((&facts["forward"], &facts["nodes"][0]["bone"]), (&"-z".into(), &"hips".into()));
    assert!(list(&facts["clips"]).iter().any(|clip| clip["ground_speed"].as_f64().unwrap() > 2.0));

    // A model file keeps its axes, and a scene turns it.
    for (source, left) in [("kit/avatar.glb", -0.2), ("kit.toml", 0.2)] {
        let pose = folder.run(&format!("pose {source} --json")).json();
        assert_eq!(pose["joints"][1]["name"], "Arm.L");
        for x in [&pose["joints"][1]["position"][0], &pose["meshes"][0]["positions"][3][0]] {
            assert!((x.as_f64().unwrap() - left).abs() < 1e-5, "{x} in {source}");
        }
    }
}

/// A humanoid that faces -Z, with a triangle on each bone.
fn avatar() -> Model {
    let mut bones = vec![("Hips".to_owned(), None, Vec3::Y)];
    for (side, x) in [("L", -1.0), ("R", 1.0)] {
        let limbs = [
            ("Arm", 0.2, 1.5),
            ("Elbow", 0.5, 1.5),
            ("Hand", 0.8, 1.5),
            ("Thigh", 0.1, 0.9),
            ("Shin", 0.1, 0.45),
            ("Foot", 0.1, 0.0),
        ];
        for (place, (name, out, up)) in limbs.into_iter().enumerate() {
            let parent = if place % 3 == 0 { 0 } else { bones.len() - 1 };
            bones.push((format!("{name}.{side}"), Some(parent), Vec3::new(x * out, up, 0.0)));
        }
    }
    let mut model = Model { skins: vec![Skin::default()], ..Model::default() };
    let mut primitive = Primitive { indices: (0..3 * bones.len() as u32).collect(), ..Primitive::default() };
    for (node, (name, parent, place)) in bones.iter().cloned().enumerate() {
        let translation = place - parent.map_or(Vec3::ZERO, |parent| bones[parent].2);
        model.nodes.push(Node {
            name,
            parent,
            rest: Transform { translation, ..Transform::IDENTITY },
            ..Node::default()
        });
        model.skins[0].joints.push(Joint { node, joint_from_mesh: Affine3A::from_translation(-place) });
        primitive.positions.extend([Vec3::ZERO, Vec3::X, Vec3::NEG_Z].map(|corner| place + corner * 0.05));
        primitive.influences.extend([Influences::rigid(node as u16); 3]);
    }
    model.nodes.push(Node { name: "Teeth".into(), mesh: Some(0), skin: Some(0), ..Node::default() });
    Model { meshes: vec![Mesh { primitives: vec![primitive], ..Mesh::default() }], ..model }
}

#[test]
fn an_existing_scene_is_replaced_only_by_force() {
    let folder = Folder::new();
    folder.write("dog.toml", "mine");
    folder.refuse(1, "init dog.glb", &["dog.toml", "--force"]);
    assert_eq!(folder.text("dog.toml"), "mine");
    folder.run("init dog.glb --force");
    folder.run("check dog.toml");
}
