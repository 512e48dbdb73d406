//! Small models in a temporary folder, and shorthands for running scenes of them.

#[path = "../../../src/engine/tests/actor.rs"]
mod actor;
mod blending;
#[expect(dead_code, reason = "the fixtures need only a part")]
#[path = "../../../src/assets/assemble/curves.rs"]
mod curves;
mod drawn;
#[expect(dead_code, reason = "unit tests use the rest")]
#[path = "../../../src/assets/assemble/fixtures.rs"]
pub mod fixtures;
mod level;
#[expect(dead_code, reason = "the crate uses the rest")]
#[path = "../../../src/random.rs"]
mod random;

use std::path::PathBuf;

pub use actor::actor;
pub use blending::Blending;
pub use drawn::{Drawn, vertex_indices};
pub use fixtures::{BIPED, Biped, bone};
pub use level::{Level, place};
pub use random::Random;
use throng::Names;

use crate::model::PosedPrimitive;
use crate::*;

/// A power of two, so that sums of steps are exact.
pub const STEP: f32 = 1.0 / 32.0;
/// Metres that resampling may move a vertex of the actor.
pub const TOLERANCE: f32 = 1e-3;
/// Opens a scene whose character is [`actor`].
pub const ACTOR: &str = "[characters.actor]\nmodel = 'actor.glb'\n";

/// The stored scene that has every key of the first release.
pub const EVERY_KEY: &str = include_str!("../released/scene-v1.toml");

/// The node called `name`, with or without a prefix such as `mixamorig:`. The fixtures call this.
fn find_bone(model: &Model, name: &str) -> Option<usize> {
    model.nodes.iter().position(|node| node.name.rsplit(':').next() == Some(name))
}

/// The plain evaluator's pose.
pub fn sample(model: &Model, clip: &str, seconds: f32) -> Pose {
    Pose::sample(model, model.clips.iter().find(|known| known.name == clip).unwrap(), seconds)
}

/// Options under which every character gets its own full pose.
pub fn exact() -> Options {
    Options::default().threads(1).no_shortcuts()
}

/// The folder of the built-in scenes.
pub fn scenes() -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("scenes")
}

pub fn files_in(folder: PathBuf, extension: &str) -> Vec<PathBuf> {
    let paths = std::fs::read_dir(folder).unwrap().map(|entry| entry.unwrap().path());
    paths.filter(|path| path.extension().is_some_and(|found| found == extension)).collect()
}

/// A temporary folder that holds `actor.glb`.
pub struct Folder(tempfile::TempDir);

impl Folder {
    pub fn new() -> Self {
        let folder = Self(tempfile::tempdir().unwrap());
        folder.save("actor.glb", &actor());
        folder
    }

    pub fn path(&self) -> &Path {
        self.0.path()
    }

    pub fn write(&self, name: &str, bytes: impl AsRef<[u8]>) -> PathBuf {
        let path = self.path().join(name);
        std::fs::create_dir_all(path.parent().unwrap()).unwrap();
        std::fs::write(&path, bytes).unwrap();
        path
    }

    pub fn save(&self, name: &str, model: &Model) -> PathBuf {
        self.write(name, crate::model::glb(model).unwrap())
    }

    #[track_caller]
    pub fn load(&self, scene: &str) -> Engine {
        self.load_with(scene, &exact())
    }

    #[track_caller]
    pub fn load_with(&self, scene: &str, options: &Options) -> Engine {
        match Engine::from_toml(scene, self.path(), options) {
            Ok(engine) => engine,
            Err(error) => panic!("{error}"),
        }
    }

    /// The error text for a scene that must not load. The scene is saved as `scene.toml`.
    #[track_caller]
    pub fn load_error(&self, scene: &str) -> String {
        Engine::load(self.write("scene.toml", scene), &exact()).expect_err(scene).to_string()
    }
}

/// [`EVERY_KEY`], changed so that every character has the `Outfit` that a fingerprint reads.
pub fn every_key_with_outfits() -> String {
    EVERY_KEY
        .replace("slots = {}", "slots.a = ['actor.glb', 'none']")
        .replace("lods = [{ part = \"suit.glb\", error = 0.1 }]", "")
}

/// A folder with the files that [`EVERY_KEY`] names.
pub fn folder_for_every_key() -> Folder {
    let folder = Folder::new();
    let mut suit = BIPED.build();
    let mut prop = Model::default();
    folder.save("suit.glb", &suit);
    suit.meshes[0].primitives[0].positions[4].z += 0.1;
    folder.save("puffed.glb", &suit);
    fixtures::add_prop(&mut prop, "prop", None, Default::default(), fixtures::triangle());
    folder.save("prop.glb", &prop);
    folder
}

#[track_caller]
pub fn actor_names(engine: &Engine) -> Names<'_> {
    engine.names(engine.character("actor").unwrap())
}

/// Loads a scene of the actor. `character` has further keys of its table, and `crowds` the rest of the scene.
#[track_caller]
pub fn load_actor(character: &str, crowds: &str) -> Engine {
    Folder::new().load(&format!("{ACTOR}{character}\n{crowds}"))
}

/// A crowd of one character for each set of keys. They stand 3 m apart along X.
pub fn crowds_of_one(keys: impl IntoIterator<Item = impl std::fmt::Display>) -> String {
    let crowd =
        |(index, keys)| format!("[[crowds]]\ncount = 1\nlayout.center = [{}, 0]\n{keys}\n", 3 * index);
    keys.into_iter().enumerate().map(crowd).collect()
}

/// Shorthands over the public API.
pub trait EngineExt {
    /// Steps by [`STEP`] until `seconds` have passed.
    fn run(&mut self, seconds: f32);
    /// Every character, in the order of spawning.
    fn everyone(&self) -> Vec<Entity>;
    /// Every character, after asserting that they fit in one AVX2 group and so are posed in neighbouring lanes.
    fn simd_group(&self) -> Vec<Entity>;
    /// A copy of a component.
    fn read<C: hecs::Component + Clone>(&self, entity: Entity) -> C;
    fn edit<C: hecs::Component>(&mut self, entity: Entity) -> &mut C;
    /// Every character's X and Z, in the order of spawning.
    fn ground_positions(&self) -> Vec<Vec2>;
    /// What the last frame draws of a character.
    fn drawn(&self, entity: Entity) -> Drawn<'_>;
    /// Every character's transform, palette and outfit as text, to compare two runs exactly.
    fn fingerprint(&self) -> String;
}

impl EngineExt for Engine {
    fn run(&mut self, seconds: f32) {
        (0..(seconds / STEP).round() as u32).for_each(|_| self.step(STEP).unwrap());
    }

    fn everyone(&self) -> Vec<Entity> {
        let mut all: Vec<_> =
            self.world().query::<(&Member, Entity)>().iter().map(|(m, e)| (m.id(), e)).collect();
        all.sort_unstable();
        all.into_iter().map(|found| found.1).collect()
    }

    #[track_caller]
    fn simd_group(&self) -> Vec<Entity> {
        assert_eq!(self.world().archetypes().filter(|archetype| !archetype.is_empty()).count(), 1);
        assert!((2..=8).contains(&self.world().len()));
        self.everyone()
    }

    #[track_caller]
    fn read<C: hecs::Component + Clone>(&self, entity: Entity) -> C {
        C::clone(&self.world().get::<&C>(entity).unwrap())
    }

    #[track_caller]
    fn edit<C: hecs::Component>(&mut self, entity: Entity) -> &mut C {
        self.world_mut().query_one_mut::<&mut C>(entity).unwrap()
    }

    fn ground_positions(&self) -> Vec<Vec2> {
        self.everyone().into_iter().map(|entity| self.read::<Transform>(entity).position.xz()).collect()
    }

    #[track_caller]
    fn drawn(&self, entity: Entity) -> Drawn<'_> {
        Drawn::new(self, entity)
    }

    fn fingerprint(&self) -> String {
        let each =
            |entity| format!("{:?} {:?}\n", self.palette(entity).unwrap(), self.read::<Outfit>(entity));
        self.everyone().into_iter().map(each).collect()
    }
}

pub fn positions(posed: Vec<PosedPrimitive>) -> Vec<Vec3> {
    posed.into_iter().flat_map(|primitive| primitive.positions).collect()
}

/// The largest distance between corresponding points. Infinite if a point is NaN.
#[track_caller]
pub fn max_distance(ours: &[Vec3], theirs: &[Vec3]) -> f32 {
    assert!(!ours.is_empty() && ours.len() == theirs.len(), "{} points against {}", ours.len(), theirs.len());
    let distances = ours.iter().zip(theirs).map(|(a, b)| a.distance(*b));
    distances.map(|distance| if distance.is_nan() { f32::INFINITY } else { distance }).fold(0.0, f32::max)
}

#[track_caller]
pub fn assert_close(found: &[Vec3], expected: &[Vec3]) {
    let error = max_distance(found, expected);
    assert!(error < TOLERANCE, "off by {error} m: {} against {}, ...", found[0], expected[0]);
}

#[track_caller]
pub fn assert_contains(message: &str, parts: &[&str]) {
    parts.iter().for_each(|part| assert!(message.contains(part), "no `{part}` in:\n{message}"));
}
