//! A program written against release 0.1, which uses every public item of that release.
//!
//! NEVER EDIT THIS FILE TO MAKE IT PASS. If it fails to compile or run, a user's program has broken too:
//! fix the library. It shares no helpers with other tests, so that they can change freely.

#![allow(deprecated, reason = "a deprecated item must still work")]

use std::fmt::{Debug, Display};
use std::hash::Hash;
use std::panic::{RefUnwindSafe, UnwindSafe};
use std::path::{Path, PathBuf};
use std::time::Duration;

use throng::glam::{Affine3A, Vec2, Vec3};
use throng::hecs::{Entity, World};
use throng::{
    Blend, Camera, CharacterId, ClipId, Engine, Error, Event, EventId, JointId, LayerId, Layers, LimbId,
    LookAt, Member, MorphId, MorphWeights, Mover, Names, Options, Outfit, Palette, ParameterId, Parameters,
    PartId, PersonalSpace, Playback, Reach, Repeat, StateId, Transform,
};

/// Fails to compile unless each type has the traits.
macro_rules! implement {
    ([$($traits:tt)+]: $($type:ty),+) => {
        const _: () = {
            const fn check<T: $($traits)+ + Debug + Send + Sync + Unpin + 'static>() {}
            $(check::<$type>();)+
        };
    };
}

implement!([Copy + Eq + Hash]: CharacterId, ClipId, EventId, JointId, LayerId, LimbId, MorphId);
implement!([Copy + Eq + Hash]: ParameterId, PartId, StateId);
implement!([Copy + Eq]: Event, Member, Outfit, Repeat);
implement!([Copy + PartialEq]: Blend, Camera, LookAt, Mover, PersonalSpace, Playback, Transform);
implement!([Copy]: Layers, Names<'static>, Parameters, Reach);
implement!([Clone + PartialEq]: MorphWeights, Palette);
implement!([Clone + UnwindSafe + RefUnwindSafe]: Options);
implement!([Default]: Blend, Camera, ClipId, Layers, MorphWeights, Options, Parameters, Reach, Repeat);
implement!([std::error::Error + Display + UnwindSafe + RefUnwindSafe]: Error);
implement!([Sized]: Engine);

const SCENE: &str = r#"
[characters.hero]
model = "cast/citizen.glb"
shapes = { same = "cast/citizen.glb" }
slots = { body = "cast/citizen.glb", pet = ["none", { part = "cast/props.glb", name = "props", socket = "Head" }] }
outfits = { laden = { pet = "props" } }
gaits = { go = { Idle = 0, Walk = 1.3 } }
layers = { wave = { clip = "Wave", weight = 0 } }
parameters = { fear = 0.25 }
events = { Walk = { step = 0.1 } }
look_at = { joints = "Head" }
ik = { arm = { joints = ["LeftUpperArm", "LeftLowerArm", "LeftHand"] } }
states.calm = { play = "Idle", transitions = [{ to = "flee", above = { fear = 0.5 } }] }
states.flee = { play = "Run" }
"#;

fn folder() -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("scenes")
}

#[test]
fn it_loads_a_scene_and_reads_its_state() -> Result<(), Error> {
    let options: Options = Options::default().count(3u64).threads(1usize).seed(5u64).size(640u32, 480u32);
    let options = options.no_shortcuts().set("render.quality=2").set(String::from("render.msaa=1"));
    let mut engine: Engine = Engine::load(folder().join("cast/dog.glb"), &options)?;
    let world: &World = engine.world();
    assert_eq!(world.len(), 3);
    let characters: Vec<(CharacterId, &str)> = engine.characters().collect();
    assert_eq!(characters, [(engine.character("dog")?, "dog")]);
    let warnings: &[String] = engine.warnings();
    assert!(warnings.is_empty());

    let mut camera: Camera = Camera::new(Vec3::ONE, Vec3::ZERO);
    camera.fov = 60f32;
    engine.set_camera(camera);
    engine.step(0.5f32)?;
    let Camera { position, look_at, fov, .. } = engine.camera();
    assert_eq!((position, look_at, fov), (Vec3::ONE, Vec3::ZERO, 60.0));
    assert_eq!(engine.seconds(), 0.5f64);
    let times: Vec<(&'static str, Duration)> = engine.stage_times().collect();
    for stage in ["think", "advance", "steer", "cull", "pose"] {
        assert!(times.iter().any(|(name, _)| *name == stage), "{stage}");
    }

    let error: Box<dyn std::error::Error + Send + Sync> = engine.character("cat").unwrap_err().into();
    assert!(error.to_string().contains("cat"));
    Ok(())
}

#[test]
fn it_directs_a_character() -> Result<(), Error> {
    let mut engine = Engine::from_toml(SCENE, folder(), &Options::default())?;
    let hero: CharacterId = engine.character("hero")?;
    let names: Names<'_> = engine.names(hero);
    let walk: ClipId = names.clip("Walk")?;
    let run: ClipId = names.clip("Run")?;
    let morph: MorphId = names.morph("same")?;
    let hand: JointId = names.joint("LeftHand")?;
    let gait: Blend = names.gait("go")?;
    let calm: StateId = names.state("calm")?;
    let wave: LayerId = names.layer("wave")?;
    let arm: LimbId = names.limb("arm")?;
    let fear: ParameterId = names.parameter("fear")?;
    let step: EventId = names.event("step")?;
    let laden: Outfit = names.outfit("laden")?;
    let no_pet: PartId = names.part("pet", "none")?;

    // Spawning.
    let mut transform: Transform = Transform::at(Vec3::X).with_heading(90f32);
    transform.scale = 1.5f32;
    let Transform { position, facing, .. } = transform;
    assert!(position == Vec3::X && facing.abs_diff_eq(Vec2::X, 1e-6));
    assert!((transform.heading() - 90f32).abs() < 1e-3);
    let entity: Entity = engine.spawn(hero, transform)?;
    let member: Member = *engine.world().get::<&Member>(entity).unwrap();
    assert_eq!((member.id(), member.character()), (0u32, hero));

    // Clips and their events.
    let mut playback: Playback = Playback::new(walk).with(2f32, Repeat::Once);
    playback.set_progress(0.5f32);
    assert_eq!((playback.clip(), playback.repeat(), playback.speed), (walk, Repeat::Once, 2f32));
    assert!((playback.progress() - 0.5f32).abs() < 1e-6 && !playback.has_ended());
    assert!(Repeat::default() == Repeat::Loop && Repeat::PingPong != Repeat::Loop);
    engine.play(entity, Playback::new(walk), 0f32)?;
    engine.step(0.25)?;
    let events: &[Event] = engine.events();
    assert!(matches!(events, [Event { entity: who, id, .. }] if *who == entity && *id == step));
    let blend: Option<Blend> = Blend::new([(walk, 3f32), (run, 1f32)]);
    assert!(blend.unwrap().iter().eq([(walk, 0.75f32), (run, 0.25f32)]));

    // The state machine.
    engine.enter(entity, calm, 0.1f32)?;
    assert_eq!(engine.state(entity), Some("calm"));
    let world: &mut World = engine.world_mut();
    let parameters = world.query_one_mut::<&mut Parameters>(entity).unwrap();
    assert_eq!(parameters.get(fear), 0.25f32);
    parameters.set(fear, 1f32);
    engine.step(0.25)?;
    assert_eq!(engine.state(entity), Some("flee"));

    // Clothes, morphs, layers and constraints.
    let mut outfit = laden;
    assert!(!outfit.wears(no_pet));
    outfit.wear(no_pet);
    assert!(outfit.wears(no_pet));
    let mut morphs = MorphWeights::default();
    morphs.set(morph, 0.5f32);
    assert_eq!(morphs.get(morph), Some(0.5f32));
    morphs.release(morph);
    assert_eq!(morphs.get(morph), None);
    let layers = engine.world_mut().query_one_mut::<&mut Layers>(entity).unwrap();
    layers.fade(wave, 0.5f32, 0f32);
    assert_eq!(layers.weight(wave), 0.5f32);
    let mut look: LookAt = LookAt::new(Vec3::Z);
    look.weight = 0.5f32;
    assert_eq!(look.target, Vec3::Z);
    let target = Vec3::new(1.3, 1.9, -0.3);
    let mut reach = Reach::default();
    reach.set(arm, target, 1f32);
    engine.world_mut().insert(entity, (outfit, morphs, look, reach)).unwrap();
    let world_from_hand: Affine3A = engine.socket(entity, hand)?;
    assert!(world_from_hand.translation.abs_diff_eq(target.into(), 0.01));
    let Palette { world_from_model, model_from_mesh, .. } = engine.palette(entity)?;
    let matrices: Vec<(JointId, Affine3A)> = model_from_mesh;
    assert!(world_from_model.translation.x == 1.0 && matrices.iter().any(|(joint, _)| *joint == hand));

    // Movement.
    engine.play(entity, Playback::new(walk), 0.0)?;
    let mut mover: Mover = Mover::towards(Vec2::ZERO, 1f32);
    mover.go_to(Vec2::new(50.0, 0.0));
    mover.speed = 1.2f32;
    let space: PersonalSpace = PersonalSpace::new(0.3f32);
    assert_eq!(space.radius, 0.3f32);
    engine.world_mut().insert(entity, (gait, mover, space)).unwrap();
    for _ in 0..20 {
        engine.step(0.1)?;
    }
    let mover: Mover = *engine.world().get::<&Mover>(entity).unwrap();
    assert!(mover.velocity().abs_diff_eq(Vec2::new(1.2, 0.0), 0.05) && !mover.has_just_arrived());
    Ok(())
}
