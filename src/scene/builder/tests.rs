#[cfg(feature = "cli")]
use std::collections::BTreeSet;
use std::ops::RangeInclusive;

use glam::Vec3;

use super::*;
use crate::scene::{Repeat, Then};

const TWIN: &str = r##"
[characters.hero]
model = "cast/hero.glb"
scale = 0.1
lift = 0.2
forward = "-z"
humanoid = { hips = "pelvis" }
skinning = "dual-quaternion"
vertex_colors = false
caps = { joints = 20, triangles = 900, influences = 2, morphs = 0, texture_size = 256, lod = 1 }
shapes = { puff = "puffed.obj", frown = "frown.obj" }
clips = [
  "clips/*.fbx",
  { file = "bow.glb", name = "bow", take = "0", retarget = true, bones = { Kopf = "head" }, humanoid = false, trim = 1 },
  { file = "built-in", humanoid = { neck = "none" }, trim = [0.5, 2], mirror = true, loop = true },
]
outfits = { armed = { hand = "sword" } }
tints = { suit = ["#ff8000", "#00010a"] }
gaits = { measured = ["walk", "run"], given = { walk = 1.3, idle = 0 } }
parameters = { fear = 0.5 }
events = { walk = { left = [0, 0.7], right = 0.35 }, bow = { low = 1 } }
root_motion = { run = "extract", walk = "remove" }
look_at = { joints = { neck = 0.3, head = 1 }, limit = 45 }
ik = { arm = { joints = ["arm", "forearm", "hand"], bend = [0, 0.5, -1] } }
layers.nod = { clip = "bow", joints = { spine = 0.5, head = 1 }, morphs = "puff", additive = true, weight = 0.4, speed = 2 }

[characters.hero.slots]
suit = { part = "suit.glb#Top*", shapes = { puff = "wide.obj" }, lods = [{ part = "far.glb#Top", error = 0.05 }] }
hand = [
  "none",
  { part = "prop.glb", name = "sword", weight = 2, hides = ["suit"], socket = "hand", offset = [1, 2, 3], rotation = [0, 90, 10], scale = 1.5 },
]

[characters.hero.states]
walk = { play = "given", repeat = "loop", pace = 1.5, layers = { nod = 1 }, transitions = [
  { to = { leap = 2, walk = 1 }, fade = 0.1, after = [0.1, 0.3], faster_than = 0.2, slower_than = 9 },
  { to = "leap", on = "arrival", above = { fear = 0 }, below = { fear = 1 } },
] }
leap = { play = ["run", "bow"], repeat = "once", speed = 3, transitions = [{ to = ["walk", "sway"], on = "end" }] }
sway = { play = { walk = 1, bow = 2 }, repeat = "ping-pong" }

[characters.extra]
model = "extra.glb"
height = 1.8
lods = [{ part = "far.glb", error = 0.1 }]
humanoid = false
skinning = "linear"
forward = "+x"

[characters]
left = { model = "extra.glb", forward = "-x" }
ahead = { model = "extra.glb", forward = "+z" }

[characters.guard]
like = "hero"
senses = { foe = { tag = ["extra"], state = ["walk"] } }
signals = { left = { to = "foe", within = 2, set = { fear = 1 } }, low = { to = "target", add = { fear = 0.5 } } }
states.hunt = { move = { kind = "chase", distance = 2 }, face = true, look = true, reach = ["arm"], transitions = [
  { to = "run", near = { foe = 1 }, not_near = { foe = 0.5 } },
] }
states.run = { move = { kind = "flee", distance = 9 }, radius = 0.5, set = { fear = 1 } }
states.sit = { move = { kind = "goto", to = ["bench"], then = "stay" }, radius = false }
states.exit = { move = { kind = "goto", to = ["door"], then = "leave" } }
states.gone = { move = false, despawn = true }
"##;

/// The characters of [`TWIN`]. There are several because some keys exclude each other.
fn with_every_method() -> [CharacterBuilder; 5] {
    let suit = PartBuilder::new("suit.glb").node("Top*").shape("puff", "wide.obj");
    let sword = PartBuilder::new("prop.glb").name("sword").weight(2.0).hides("suit").socket("hand");
    let sword = sword.offset(Vec3::new(1.0, 2.0, 3.0)).rotation_degrees(Vec3::new(0.0, 90.0, 10.0));
    let nod = LayerBuilder::new("bow").joint("spine", 0.5).joint("head", 1.0).morphs(["puff"]);
    let timed = TransitionBuilder::weighted([("leap", 2.0), ("walk", 1.0)]).fade(0.1).after(0.1..=0.3);
    let walk = StateBuilder::new()
        .play("given")
        .repeat(Repeat::Loop)
        .pace(1.5)
        .layer("nod", 1.0)
        .transition(timed.faster_than(0.2).slower_than(9.0))
        .transition(TransitionBuilder::new("leap").on_arrival().above("fear", 0.0).below("fear", 1.0));
    let leap = StateBuilder::new().play_any_of(["run", "bow"]).repeat(Repeat::Once).speed(3.0);
    let hero = CharacterBuilder::new("hero", "cast/hero.glb")
        .scale(0.1)
        .lift(0.2)
        .forward(Forward::NegativeZ)
        .no_humanoid()
        .humanoid_bone("hips", "pelvis")
        .skinning(Skinning::DualQuaternion)
        .vertex_colors(false)
        .caps(CapsBuilder::new().joints(20).triangles(900).influences(2).morphs(0).texture_size(256).lod(1))
        .shape("puff", "puffed.obj")
        .shape("frown", "frown.obj")
        .clips(ClipsBuilder::new("clips/*.fbx"))
        .clips(
            ClipsBuilder::new("bow.glb")
                .name("bow")
                .take("0")
                .retarget(true)
                .bone("Kopf", "head")
                .no_humanoid()
                .trim(1.0, None),
        )
        .clips(
            ClipsBuilder::built_in()
                .humanoid_bone("neck", "none")
                .trim(0.5, Some(2.0))
                .mirror(true)
                .close_loop(true),
        )
        .slot("suit", [suit.lod(LodBuilder::new("far.glb", 0.05).node("Top"))])
        .slot("hand", [PartBuilder::none(), sword.scale(1.5)])
        .outfit("armed", [("hand", "sword")])
        .tint("suit", [[255, 128, 0], [0, 1, 10]])
        .gait("measured", ["walk", "run"])
        .gait_with_speeds("given", [("walk", 1.3), ("idle", 0.0)])
        .layer("nod", nod.additive(true).weight(0.4).speed(2.0))
        .state("walk", walk)
        .state("leap", leap.transition(TransitionBuilder::any_of(["walk", "sway"]).on_end()))
        .state("sway", StateBuilder::new().play_blend([("walk", 1.0), ("bow", 2.0)]).repeat(Repeat::PingPong))
        .parameter("fear", 0.5)
        .event("walk", "left", [0.0, 0.7])
        .event("bow", "low", [1.0])
        .event("walk", "right", [0.35])
        .extract_root_motion("run")
        .remove_root_motion("walk")
        .look_at(LookAtBuilder::new([("neck", 0.3), ("head", 1.0)]).limit_degrees(45.0))
        .ik("arm", LimbBuilder::new("arm", "forearm", "hand").bend(Vec3::new(0.0, 0.5, -1.0)));
    let facing = |name: &str, forward| CharacterBuilder::new(name, "extra.glb").forward(forward);
    let extra = facing("extra", Forward::PositiveX).height(1.8).lod(LodBuilder::new("far.glb", 0.1));
    let hunt = StateBuilder::new().chase(2.0).face(true).look(true).reach("arm");
    let guard = CharacterBuilder::like("guard", "hero")
        .sense("foe", SenseBuilder::new().tags(["extra"]).states(["walk"]))
        .signal("left", SignalBuilder::to_sense("foe", 2.0).set("fear", 1.0))
        .signal("low", SignalBuilder::to_target().add("fear", 0.5))
        .state("hunt", hunt.transition(TransitionBuilder::new("run").near("foe", 1.0).not_near("foe", 0.5)))
        .state("run", StateBuilder::new().flee(9.0).radius(Some(0.5)).set("fear", 1.0))
        .state("sit", StateBuilder::new().go_to(["bench"], Then::Stay).radius(None))
        .state("exit", StateBuilder::new().go_to(["door"], Then::Leave))
        .state("gone", StateBuilder::new().moves(false).despawn(true));
    [
        hero,
        extra.no_humanoid().skinning(Skinning::Linear),
        facing("left", Forward::NegativeX),
        facing("ahead", Forward::PositiveZ),
        guard,
    ]
}

fn hero() -> CharacterBuilder {
    CharacterBuilder::new("hero", "hero.glb")
}

fn overrides(texts: &[&str]) -> Vec<Override> {
    texts.iter().map(|text| text.parse().unwrap()).collect()
}

fn refusal(characters: &[CharacterBuilder], sets: &[&str]) -> String {
    Scene::from_characters(characters, &overrides(sets)).unwrap_err().to_string()
}

#[test]
fn built_characters_equal_their_toml_twins_with_and_without_overrides() {
    for sets in [overrides(&[]), overrides(&["characters.hero.lift=3", "render.msaa=1"])] {
        let built = Scene::from_characters(&with_every_method(), &sets).unwrap();
        let parsed = Scene::parse(Path::new("twin.toml"), TWIN, &sets).unwrap();
        assert_eq!(format!("{:#?}", built.description), format!("{:#?}", parsed.description));
    }
}

/// Collects the path of each key and choice below `node`. `*` stands for a name that the user chooses.
#[cfg(feature = "cli")]
fn schema_paths(
    root: &serde_json::Value,
    node: &serde_json::Value,
    path: &str,
    paths: &mut BTreeSet<String>,
) {
    if let Some(reference) = node["$ref"].as_str() {
        schema_paths(root, root.pointer(&reference[1..]).unwrap(), path, paths);
    }
    let choices = node["enum"].as_array().into_iter().flatten().chain([&node["const"]]);
    paths.extend(choices.filter_map(|choice| Some(format!("{path}/{}", choice.as_str()?))));
    for (key, inner) in node["properties"].as_object().into_iter().flatten() {
        paths.insert(format!("{path}/{key}"));
        schema_paths(root, inner, &format!("{path}/{key}"), paths);
    }
    if node["additionalProperties"].is_object() {
        schema_paths(root, &node["additionalProperties"], &format!("{path}/*"), paths);
    }
    let forms = ["anyOf", "oneOf", "allOf"].into_iter().filter_map(|key| node[key].as_array()).flatten();
    forms.chain(node.get("items")).for_each(|inner| schema_paths(root, inner, path, paths));
}

#[cfg(feature = "cli")]
fn has_path(value: &Value, steps: &[&str]) -> bool {
    match (value, steps) {
        (_, []) => true,
        (Value::Array(items), _) => items.iter().any(|item| has_path(item, steps)),
        (Value::Table(table), [step, rest @ ..]) => {
            table.iter().any(|(key, inner)| (key == step || *step == "*") && has_path(inner, rest))
        }
        (Value::String(text), [choice]) => text == choice,
        _ => false,
    }
}

#[cfg(feature = "cli")]
#[test]
fn the_builders_cover_every_key_and_choice_of_a_character() {
    let schema = crate::scene::schema();
    let mut missing = BTreeSet::new();
    schema_paths(&schema, &schema["definitions"]["CharacterSpec"], "", &mut missing);
    for path in ["/slots/*/lods/error", "/states/*/transitions/on/arrival", "/root_motion/*/remove"] {
        assert!(missing.contains(path), "{path} is not among {missing:?}");
    }
    let built = list(with_every_method().map(|character| character.fields));
    missing.retain(|path| !has_path(&built, &path.split('/').skip(1).collect::<Vec<_>>()));
    assert!(missing.is_empty(), "no builder method writes {missing:?}");
}

#[test]
fn errors_start_with_the_key() {
    let leaving = |transition| hero().state("idle", StateBuilder::new().transition(transition));
    let prop = PartBuilder::new("cup.glb").socket("hand").offset(Vec3::new(0.0, f32::INFINITY, 0.0));
    for (character, start) in [
        (hero().height(-1.0), "characters.hero.height: `height` is -1, and must be above 0"),
        (hero().height(1.0).scale(1.0), "characters.hero.height: give `scale` or `height`, not both"),
        (hero().lift(f32::NAN), "characters.hero.lift: nan is not a number between"),
        (hero().slot("hand", [prop]), "characters.hero.slots.hand.0.offset.1: inf is not a number between"),
        (hero().slot("hat", []), "characters.hero.slots.hat: a slot needs an option"),
        (CharacterBuilder::new("hero", ""), "characters.hero.model: a character needs a `model` file"),
        (
            leaving(TransitionBuilder::new("idle")),
            "characters.hero.states.idle.transitions.0.on: a transition",
        ),
        (
            leaving(TransitionBuilder::new("idle").after(RangeInclusive::new(2.0, 1.0))),
            "characters.hero.states.idle.transitions.after: a range is [low, high], but 2 is above 1",
        ),
    ] {
        let message = refusal(&[character], &[]);
        assert!(message.starts_with(start), "{message}");
    }
    assert_eq!(refusal(&[hero(), hero()], &[]), "characters.hero: an earlier character has the same name");
    assert!(refusal(&[], &[]).starts_with("characters: "));
}

#[test]
fn a_wrong_override_is_named_in_place_of_the_key() {
    for set in ["characters.hero.height=-1", "characters.hreo.height=1", "characters.hero.heigth=1"] {
        let message = refusal(&[hero()], &[set]);
        assert!(message.starts_with(&format!("{set}: ")), "{message}");
    }
}

#[test]
fn files_in_memory_are_keyed_by_their_resolved_path() {
    let hero = CharacterBuilder::new("hero", r"cast\hero.glb").file(r"cast\hero.glb", *b"glTF");
    let twin = |bytes: &[u8]| CharacterBuilder::new("twin", "cast/hero.glb").file("cast/hero.glb", bytes);
    let scene = Scene::from_characters(&[hero.clone(), twin(b"glTF")], &[]).unwrap();
    let path = scene.resolve(&scene.description.characters["hero"].model);
    assert_eq!(path, Path::new("cast/hero.glb"));
    assert_eq!(scene.files, HashMap::from([(path, Arc::from(*b"glTF"))]));
    assert_eq!(
        refusal(&[hero, twin(b"other")], &[]),
        "characters.twin: the file cast/hero.glb was already supplied with other contents"
    );
}
