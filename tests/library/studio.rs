//! Small models in a scratch folder, and what a frame shows of them.

use std::path::{Path, PathBuf};

use super::*;
use crate::animation::{Cell, PaletteEntry};
use crate::frame::Instance;
use crate::model::{Clip, PosedPrimitive};

/// A power of two, so that sums of steps are exact.
pub const STEP: f32 = 1.0 / 32.0;
/// Metres that resampling may move a vertex of the actor.
pub const TOLERANCE: f32 = 1e-3;
/// Opens a scene whose character is [`actor`].
pub const ACTOR: &str = "[characters.actor]\nmodel = 'actor.glb'\n";

/// A biped with the morphs `blink` and `jaw`, and the clips `dance` (1 s, travels, opens the jaw), `sway`
/// (2 s), `bow` (0.5 s, upper body), `wink` (1 s, blinks) and `stride` (1 s, 2 m along +Z).
pub fn actor() -> Model {
    let mut model = Biped { axes: 0.7, ..BIPED }.dancing();
    let body = model.nodes.len() - 1;
    fixtures::add_target(&mut model, body, "blink", 6, 0.0);
    fixtures::add_target(&mut model, body, "jaw", 7, 0.0);
    model.clips[0].tracks.push(fixtures::weights(body, &[0.0, 1.0], &[0.0, 0.0, 0.0, 0.8]));

    let swing = |node: usize, seconds: f32, angles: [f32; 3]| {
        let axis = vec3(2.0, node as f32 - 4.0, -1.0).normalize();
        let keys = angles.map(|angle| model.nodes[node].rest.rotation * Quat::from_axis_angle(axis, angle));
        fixtures::rotations(node, &[0.0, seconds / 2.0, seconds], &keys)
    };
    let sway = (1..body).map(|node| swing(node, 2.0, [-0.3, 0.4, -0.3])).collect();
    let bow =
        ["spine", "arm.l", "forearm.l", "arm.r"].map(|name| swing(bone(&model, name), 0.5, [0.2, 0.7, 1.0]));
    let wink = fixtures::weights(body, &[0.0, 0.5, 1.0], &[0.0, 0.0, 1.0, 0.0, 0.0, 0.0]);
    let hips = [Vec3::Y, vec3(0.1, 1.1, 0.8), vec3(0.0, 1.0, 2.0)];
    let stride = fixtures::translations(1, &[0.0, 0.5, 1.0], &hips);
    let clips = [
        ("sway", 2.0, sway),
        ("bow", 0.5, bow.into()),
        ("wink", 1.0, vec![wink]),
        ("stride", 1.0, vec![stride]),
    ];
    model.clips.extend(clips.map(|(name, duration, tracks)| Clip { name: name.into(), duration, tracks }));
    model
}

/// The plain evaluator's pose.
pub fn sample(model: &Model, clip: &str, seconds: f32) -> Pose {
    Pose::sample(model, model.clips.iter().find(|known| known.name == clip).unwrap(), seconds)
}

/// Every character gets its own full pose.
pub fn exact() -> Options {
    Options { simplify: false, ..Options::default().threads(1).no_shortcuts() }
}

/// The folder of the built-in scenes.
pub fn scenes() -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("scenes")
}

/// A scratch folder that holds `actor.glb`.
pub struct Studio(tempfile::TempDir);

impl Studio {
    pub fn new() -> Self {
        let studio = Self(tempfile::tempdir().unwrap());
        studio.save("actor.glb", &actor());
        studio
    }

    pub fn folder(&self) -> &Path {
        self.0.path()
    }

    pub fn write(&self, name: &str, bytes: impl AsRef<[u8]>) -> PathBuf {
        let path = self.folder().join(name);
        std::fs::create_dir_all(path.parent().unwrap()).unwrap();
        std::fs::write(&path, bytes).unwrap();
        path
    }

    pub fn save(&self, name: &str, model: &Model) -> PathBuf {
        self.write(name, crate::export::glb(model).unwrap())
    }

    #[track_caller]
    pub fn load(&self, scene: &str) -> Engine {
        self.load_with(scene, &exact())
    }

    #[track_caller]
    pub fn load_with(&self, scene: &str, options: &Options) -> Engine {
        match Engine::from_toml(scene, self.folder(), options) {
            Ok(engine) => engine,
            Err(error) => panic!("{error}"),
        }
    }

    #[track_caller]
    pub fn refusal(&self, scene: &str) -> String {
        Engine::load(self.write("scene.toml", scene), &exact()).expect_err(scene).to_string()
    }
}

/// A scene of the actor with the keys `character`, and `crowds`.
#[track_caller]
pub fn stage(character: &str, crowds: &str) -> Engine {
    Studio::new().load(&format!("{ACTOR}{character}\n{crowds}"))
}

/// A crowd of one for each set of keys, side by side.
pub fn soloists(keys: impl IntoIterator<Item = impl std::fmt::Display>) -> String {
    let crowd =
        |(index, keys)| format!("[[crowds]]\ncount = 1\nlayout.center = [{}, 0]\n{keys}\n", 3 * index);
    keys.into_iter().enumerate().map(crowd).collect()
}

impl Engine {
    pub(super) fn run(&mut self, seconds: f32) {
        (0..(seconds / STEP).round() as u32).for_each(|_| self.step(STEP).unwrap());
    }

    /// In the order in which they spawned.
    pub(super) fn everyone(&self) -> Vec<Entity> {
        let mut all: Vec<_> =
            self.world().query::<(&Member, Entity)>().iter().map(|(m, e)| (m.id(), e)).collect();
        all.sort_unstable();
        all.into_iter().map(|found| found.1).collect()
    }

    /// Everyone, having checked that they are posed side by side: in one SIMD group of AVX2.
    #[track_caller]
    pub(super) fn one_group(&self) -> Vec<Entity> {
        assert_eq!(self.world().archetypes().filter(|archetype| !archetype.is_empty()).count(), 1);
        assert!((2..=8).contains(&self.world().len()));
        self.everyone()
    }

    #[track_caller]
    pub(super) fn read<C: hecs::Component + Clone>(&self, entity: Entity) -> C {
        C::clone(&self.world().get::<&C>(entity).unwrap())
    }

    #[track_caller]
    pub(super) fn edit<C: hecs::Component>(&mut self, entity: Entity) -> &mut C {
        self.world_mut().query_one_mut::<&mut C>(entity).unwrap()
    }

    pub(super) fn places(&self) -> Vec<Vec2> {
        self.everyone().into_iter().map(|entity| self.read::<Transform>(entity).position.xz()).collect()
    }

    /// What the last frame holds of `entity`, which shares its place with nobody.
    #[track_caller]
    pub(super) fn shown(&self, entity: Entity) -> Shown<'_> {
        let place = self.read::<Transform>(entity).position.xz();
        let mut here = self.frame.instances.iter().filter(|it| Vec3::from(it.position).xz() == place);
        let (&Instance { position, facing, palette, .. }, None) = (here.next().unwrap(), here.next()) else {
            panic!("two characters stand at {place}");
        };
        let character = &*self.kinds()[usize::from(self.read::<Member>(entity).kind)].character;
        let region = self.frame.regions.iter().rfind(|region| region.address <= palette).unwrap();
        let (scale, heading) =
            (Vec2::from(facing).length(), Quat::from_rotation_y(facing[0].atan2(facing[1])));
        Shown {
            character,
            outfit: self.world().get::<&Outfit>(entity).map_or(Default::default(), |outfit| outfit.0),
            texels: region.texels[(palette - region.address) as usize..]
                [..character.lods[0].skeleton.texels()]
                .into(),
            world_from_model: Affine3A::from_scale_rotation_translation(
                Vec3::splat(scale),
                heading,
                position.into(),
            ),
        }
    }

    /// The bits of everything that the first three stages decide.
    pub(super) fn fingerprint(&self) -> String {
        let each =
            |entity| format!("{:?} {:?}\n", self.palette(entity).unwrap(), self.read::<Outfit>(entity));
        self.everyone().into_iter().map(each).collect()
    }
}

/// One character as the `pose` stage wrote it into the frame.
pub struct Shown<'a> {
    character: &'a crate::assets::CharacterAsset,
    outfit: crate::assets::OutfitChoices,
    pub texels: Vec<Cell>,
    pub world_from_model: Affine3A,
}

pub fn positions(posed: Vec<PosedPrimitive>) -> Vec<Vec3> {
    posed.into_iter().flat_map(|primitive| primitive.positions).collect()
}

impl Shown<'_> {
    /// In model space, slot by slot.
    pub fn vertices(&self) -> Vec<Vec3> {
        positions(self.character.primitives(&self.character.skin(&self.texels), self.outfit))
    }

    pub fn world_vertices(&self) -> Vec<Vec3> {
        self.vertices().into_iter().map(|vertex| self.world_from_model.transform_point3(vertex)).collect()
    }

    pub fn world_from_joint(&self, name: &str) -> Affine3A {
        let (character, node) = (self.character, bone(&self.character.model, name));
        let mut slots = character.rig.palette.iter().zip(self.texels.as_chunks().0);
        let (slot, rows) = slots.find(|(slot, _)| character.joint_nodes[slot.joint] == node).unwrap();
        self.world_from_model
            * PaletteEntry::matrix(rows)
            * PaletteEntry::matrix(&slot.joint_from_mesh).inverse()
            * character.anchors[node].joint_from_node
    }

    /// In the world.
    pub fn joint(&self, name: &str) -> Vec3 {
        self.world_from_joint(name).translation.into()
    }

    #[track_caller]
    pub fn assert_is(&self, model: &Model, pose: &Pose) {
        assert_close(&self.vertices(), &positions(pose.deform(model)));
    }
}

/// The most that a point is from its twin; infinite if one is not a number.
#[track_caller]
pub fn farthest(ours: &[Vec3], theirs: &[Vec3]) -> f32 {
    assert!(!ours.is_empty() && ours.len() == theirs.len(), "{} points against {}", ours.len(), theirs.len());
    let distances = ours.iter().zip(theirs).map(|(a, b)| a.distance(*b));
    distances.map(|distance| if distance.is_nan() { f32::INFINITY } else { distance }).fold(0.0, f32::max)
}

#[track_caller]
pub fn assert_close(found: &[Vec3], expected: &[Vec3]) {
    let error = farthest(found, expected);
    assert!(error < TOLERANCE, "off by {error} m: {} against {}, ...", found[0], expected[0]);
}

#[track_caller]
pub fn assert_says(message: &str, parts: &[&str]) {
    parts.iter().for_each(|part| assert!(message.contains(part), "no `{part}` in:\n{message}"));
}
