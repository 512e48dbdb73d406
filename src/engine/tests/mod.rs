//! The tests of whole scenes that need private items. All others are in `tests/library`.

mod actor;

use std::path::Path;

use glam::Vec3;
use hecs::Entity;
use tempfile::TempDir;

use super::{Engine, Options};
use crate::animation::{PaletteFormat, Poser};
use crate::assets::assemble::fixtures;
use crate::crowd::{Blend, Member, Playback, Transform};
use crate::model::{Pose, PosedPrimitive};

/// A temporary folder that holds `actor.glb`.
fn actor_folder() -> TempDir {
    let folder = tempfile::tempdir().unwrap();
    std::fs::write(folder.path().join("actor.glb"), crate::export::glb(&actor::actor()).unwrap()).unwrap();
    folder
}

/// Options under which every character gets its own full pose.
fn exact() -> Options {
    Options { simplify: false, ..Options::default().threads(1).no_shortcuts() }
}

/// `character` has further keys of the actor's table, and `crowds` the rest of the scene.
fn load_actor(character: &str, crowds: &str) -> Engine {
    let scene = format!("[characters.actor]\nmodel = 'actor.glb'\n{character}\n{crowds}");
    Engine::from_toml(&scene, actor_folder().path(), &exact()).unwrap()
}

/// Every character, in the order of spawning.
fn everyone(engine: &Engine) -> Vec<Entity> {
    let mut all: Vec<_> = engine.world().query::<Entity>().iter().collect();
    all.sort_by_key(|&entity| read::<Member>(engine, entity).id());
    all
}

fn read<C: hecs::Component + Copy>(engine: &Engine, entity: Entity) -> C {
    *engine.world().get::<&C>(entity).unwrap()
}

#[test]
fn a_still_pose_finds_a_place_in_every_layout() {
    for shape in ["grid", "rings", "scatter"] {
        assert!(
            load_actor("", &format!("[[crowds]]\ncount = 0\nlayout.shape = '{shape}'")).still(None).is_ok()
        );
    }
}

/// A character's vertices in model space, skinned with its pose in the last frame.
fn drawn_primitives(engine: &Engine, entity: Entity) -> Vec<PosedPrimitive> {
    let frame = engine.frame();
    let address = frame.instances[frame.entity_ids().position(|id| id == entity.id()).unwrap()].palette;
    let region = frame.regions.iter().rfind(|region| region.address() <= address).unwrap();
    let asset = engine.asset(read::<Member>(engine, entity).character()).unwrap();
    let texels = &region.texels()[(address - region.address()) as usize..][..asset.lods[0].skeleton.texels()];
    asset.primitives(&asset.skin(texels), Default::default())
}

#[test]
fn every_character_of_a_mixed_crowd_is_posed_as_the_plain_evaluator_poses_it() {
    /// Metres that resampling may move a vertex.
    const TOLERANCE: f32 = 1e-3;
    let folder = actor_folder();
    let built_in = Path::new(env!("CARGO_MANIFEST_DIR")).join("scenes/cast");
    let files = [built_in.join("citizen.glb"), built_in.join("dog.glb"), folder.path().join("actor.glb")];
    let [citizen, dog] = [0, 1].map(|kind| toml::Value::from(files[kind].to_str().unwrap()));
    let crowds = [
        ("citizen", 19, "play = ['Walk', 'Wave', 'Talk', 'Cheer', 'Chatter']"),
        ("dog", 11, "play = ['Idle', 'Run', 'Sit']\nspeed = [-2, 2]"),
        ("actor", 13, "play = ['dance', 'sway', 'wink']\nrepeat = 'ping-pong'"),
        ("citizen", 5, "play = { Walk = 2, Run = 1, Talk = 1 }"),
        ("dog", 3, "play = { Walk = 1, Sit = 3 }"),
    ];
    let crowds = (0..).zip(crowds).map(|(index, (name, count, keys))| {
        format!("[[crowds]]\ncharacter = '{name}'\ncount = {count}\nlayout.center = [{index}e2, 0]\n{keys}\n")
    });
    let cast = format!(
        "characters.citizen.model = {citizen}\ncharacters.dog.model = {dog}\ncharacters.actor.model = 'actor.glb'"
    );
    let scene = format!("{cast}\n{}", crowds.collect::<String>());
    let mut engine = Engine::from_toml(&scene, folder.path(), &exact().threads(2)).unwrap();
    let models = files.map(|file| crate::import::load(&file).unwrap());
    let positions = |posed: Vec<PosedPrimitive>| -> Vec<Vec3> {
        posed.into_iter().flat_map(|primitive| primitive.positions).collect()
    };
    for seconds in [1.0 / 32.0, 0.37] {
        engine.step(seconds).unwrap();
        assert_eq!(engine.frame().instances().len(), 51);
        for entity in everyone(&engine) {
            let model = &models[usize::from(read::<Member>(&engine, entity).kind)];
            let playback = read::<Playback>(&engine, entity);
            let blend = engine.world().get::<&Blend>(entity);
            let weights = blend.map_or(vec![(playback.clip(), 1.0)], |blend| blend.iter().collect());
            let poses = weights.into_iter().map(|(clip, weight)| {
                let clip = &model.clips[clip.index()];
                (Pose::sample(model, clip, playback.progress() * clip.duration), weight)
            });
            let expected = positions(Pose::blend(&poses.collect::<Vec<_>>()).deform(model));
            let found = positions(drawn_primitives(&engine, entity));
            assert!(!found.is_empty() && found.len() == expected.len());
            for (found, expected) in found.into_iter().zip(expected) {
                assert!(found.distance(expected) < TOLERANCE, "{found} against {expected}");
            }
        }
    }
}

/// `tests/library` checks layers, look-at and IK against closed forms, but only at the level that Throng picks.
#[test]
fn layers_look_at_and_ik_agree_at_every_simd_level_in_both_formats_whatever_the_neighbours() {
    let mut engine = load_actor(
        "layers.over = { clip = 'bow', joints = 'spine', weight = 0 }
        layers.added = { clip = 'sway', additive = true, weight = 0 }
        look_at.joints = { spine = 0.5, head = 1 }
        ik.arm.joints = ['arm.l', 'forearm.l', 'hand.l']",
        "[[crowds]]\ncount = 11\nplay = { dance = 3, sway = 2, bow = 1 }\nfacing = [-90, 90]
        layers = { over = [0.2, 1], added = [0.2, 1] }\nlook_at = { targets = [[6, 3, 20]], weight = [0.3, 1] }
        ik.arm = { target = [0.3, 1.2, 0.2], carried = true, weight = [0.5, 1] }
        [[crowds]]\ncount = 10\nplay = 'dance'",
    );
    engine.step(0.7).unwrap();
    let requests: Vec<_> =
        everyone(&engine).into_iter().map(|entity| engine.snapshot(entity).unwrap().request).collect();
    assert!(
        requests[0].layers.len() == 2 && requests[0].look.weight > 0.0 && requests[0].limbs[0].weight > 0.0
    );

    let asset = &engine.assets()[0];
    let rigid = &asset.lods[0].skeleton;
    assert_eq!(rigid.format, PaletteFormat::Rigid { scale: 1.0 });
    for skeleton_lod in [rigid, &rigid.in_matrices()] {
        for level in crate::simd::levels() {
            let pose_all = |requests| Poser::with_level(level).pose_all(&asset.rig, skeleton_lod, requests);
            for (request, pose) in requests.chunks(1).zip(pose_all(&requests).chunks(skeleton_lod.texels())) {
                assert_eq!(pose, pose_all(request), "{level:?}");
                for (found, expected) in
                    skeleton_lod.palette(pose).zip(rigid.palette(&asset.pose(&request[0])))
                {
                    assert!(found.abs_diff_eq(expected, 1e-5), "{level:?}: {found} against {expected}");
                }
            }
        }
    }
}

/// The capacities of the frame's buffers and the event list, and the number of archetypes.
fn capacities(engine: &Engine) -> Vec<usize> {
    let highest_index = everyone(engine).iter().map(|entity| entity.id()).max().unwrap();
    assert!(highest_index < 16, "entities are reused");
    let simulation = [engine.simulation.events.capacity(), engine.world().archetypes().len()];
    engine.preparer.capacities().chain(simulation).collect()
}

#[test]
fn a_hundred_thousand_frames_end_with_flat_memory_and_exact_clocks() {
    const FRAMES: u32 = 100_000;
    let mut engine = load_actor(
        "slots = { body = 'actor.glb', coat = ['none', 'actor.glb'] }
        events.sway.beat = 0.5
        states = { wait = { play = 'bow', transitions = [{ to = 'done', after = 1666 }] }, done = {} }",
        "[[crowds]]\ncount = 1\nplay = 'sway'\nstart = 'in-step'\nchanges = [{ at = 1, every = 0.7 }]
        [[crowds]]\ncount = 1\nstate = 'wait'\nstart = 'in-step'
        [[crowds]]\ncount = 6\nplay = 'wink'\nemit = { rate = 20, lifetime = [0.1, 0.5] }
        changes = [{ at = 0, every = 0.2 }]",
    );
    let actor = engine.character("actor").unwrap();
    let all = everyone(&engine);
    let step = 1.0f32 / 60.0;
    let mut guest = None;
    let mut early = Vec::new();
    let mut beats = 0;
    let mut done_at = None;
    // From inside the pool, no step waits for a thread to wake.
    std::sync::Arc::clone(&engine.pool).install(|| {
        for frame in 1..=FRAMES {
            if frame % 10 == 0 {
                let leaving = guest.replace(engine.spawn(actor, Transform::at(Vec3::ZERO)).unwrap());
                leaving.into_iter().for_each(|entity| engine.world_mut().despawn(entity).unwrap());
            }
            engine.step(step).unwrap();
            beats += engine.events().len();
            done_at = done_at.or((engine.state(all[1]) == Some("done")).then_some(frame));
            if frame == FRAMES / 10 {
                early = capacities(&engine);
            }
        }
    });
    assert_eq!(capacities(&engine), early);
    assert!(everyone(&engine).iter().any(|&entity| read::<Member>(&engine, entity).id() > 30_000));

    let seconds = f64::from(FRAMES) * f64::from(step);
    assert!((engine.seconds() - seconds).abs() < 1e-6);
    assert!((f64::from(read::<Playback>(&engine, all[0]).progress()) * 2.0 - seconds % 2.0).abs() < 1e-6);
    assert_eq!((beats, done_at), (834, Some(1666 * 60)));
}
