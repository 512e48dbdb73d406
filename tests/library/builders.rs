//! Characters built in code.

use throng::{CharacterBuilder, LayerBuilder, PartBuilder, StateBuilder, TransitionBuilder};

use super::*;

const TWIN: &str = "height = 1.2
    slots = { body = 'actor.glb', hand = ['none', { part = 'prop.glb', socket = 'hand.r' }] }
    tints.body = ['#ff8000', '#0080ff']
    events.sway.beat = 0.25
    root_motion.stride = 'extract'
    layers.nod = { clip = 'bow', weight = 0.5 }
    states.idle = { play = 'sway', transitions = [{ to = 'go', after = [0.3, 0.6], fade = 0.2 }] }
    states.go = { play = 'stride', speed = 1.5 }";

/// The character of [`TWIN`], with its files in `folder`.
fn built(folder: &Path) -> CharacterBuilder {
    let go = TransitionBuilder::new("go").after(0.3..=0.6).fade(0.2);
    CharacterBuilder::new("actor", folder.join("actor.glb"))
        .height(1.2)
        .slot("body", [PartBuilder::new(folder.join("actor.glb"))])
        .slot("hand", [PartBuilder::none(), PartBuilder::new(folder.join("prop.glb")).socket("hand.r")])
        .tint("body", [[255, 128, 0], [0, 128, 255]])
        .event("sway", "beat", [0.25])
        .extract_root_motion("stride")
        .layer("nod", LayerBuilder::new("bow").weight(0.5))
        .state("idle", StateBuilder::new().play("sway").transition(go))
        .state("go", StateBuilder::new().play("stride").speed(1.5))
}

/// Spawns eight characters, runs them for a second, and describes their events and all that is drawn.
fn outcome(mut engine: Engine) -> String {
    assert!(engine.everyone().is_empty());
    let actor = engine.character("actor").unwrap();
    for index in 0..8 {
        engine.spawn(actor, Transform::at(Vec3::X * index as f32)).unwrap();
    }
    let mut events = Vec::new();
    for _ in 0..32 {
        engine.run(STEP);
        events.extend_from_slice(engine.events());
    }
    assert!(!events.is_empty() && engine.everyone().iter().all(|&it| engine.state(it) == Some("go")));
    let vertices: Vec<_> =
        engine.everyone().into_iter().map(|it| engine.drawn(it).world_vertices()).collect();
    let tints: Vec<_> = engine.asset(actor).unwrap().tint_colors().collect();
    format!("{events:?} {vertices:?} {tints:?} {:?}", engine.frame().instances())
}

#[test]
fn a_character_built_in_code_plays_as_its_toml_twin_from_disk_and_from_memory() {
    let folder = folder_for_every_key();
    let expected = outcome(folder.load(&format!("{ACTOR}{TWIN}")));
    let play = |character| outcome(Engine::from_characters(&[character], &exact()).unwrap());
    assert!(play(built(folder.path())) == expected);
    assert!(play(built(folder.path()).height(1.3)) != expected);

    let absent = folder.path().join("absent");
    let in_memory = ["actor.glb", "prop.glb"].into_iter().fold(built(&absent), |character, name| {
        character.file(absent.join(name), std::fs::read(folder.path().join(name)).unwrap())
    });
    assert!(play(in_memory) == expected);
}
