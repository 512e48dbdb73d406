//! The engine's methods for querying and controlling characters.

use glam::Affine3A;
use hecs::{Entity, World};

use super::names::unknown_name;
use super::{Engine, Names};
use crate::animation::{PoseRequest, Poser};
use crate::assets::CharacterAsset;
use crate::crowd::{
    CharacterId, Characters, ClipId, Event, JointId, Kind, Member, Playback, Snapshot, StateId, StateMachine,
    Transform,
};
use crate::error::{Error, ErrorKind};
use crate::lookup::find;
use crate::prepare::feet;

impl Engine {
    /// One entity for each character. A program may add entities and components of its own.
    pub fn world(&self) -> &World {
        self.simulation.note_outside_access();
        &self.simulation.world
    }

    /// Mutable access to the world, for writing components and despawning.
    pub fn world_mut(&mut self) -> &mut World {
        self.simulation.note_outside_access();
        &mut self.simulation.world
    }

    /// Looks up the kind of character that the scene defines as `[characters.NAME]`.
    pub fn character(&self, name: &str) -> Result<CharacterId, Error> {
        let index =
            find("character", name, self.scene.description.characters.keys()).map_err(unknown_name)?;
        Ok(CharacterId(index as u16))
    }

    /// Every kind of character in the scene, with its name. A model file loaded by itself gives a single
    /// kind.
    pub fn characters(&self) -> impl Iterator<Item = (CharacterId, &str)> {
        (0..).map(CharacterId).zip(self.scene.description.characters.keys().map(String::as_str))
    }

    /// Looks up the clips, morphs, joints and other names of one kind of character.
    pub fn names(&self, character: CharacterId) -> Names<'_> {
        Names(self.kinds().get(usize::from(character.0)))
    }

    /// Spawns a character, with an outfit and tints chosen from the seed. The character starts in its kind's
    /// first state. If the kind has no states, the character plays the first clip that animates anything.
    pub fn spawn(&mut self, character: CharacterId, transform: Transform) -> Result<Entity, Error> {
        self.names(character).kind()?;
        crate::limits::CHARACTERS.check(u64::from(self.world().len()) + 1)?;
        let crowd = self.scene.description.crowds.len() + usize::from(character.0);
        Ok(self.simulation.spawn(crowd, Some(transform)))
    }

    /// Cross-fades a character to `playback`, and takes it out of its state machine.
    pub fn play(&mut self, entity: Entity, playback: Playback, fade_seconds: f32) -> Result<(), Error> {
        let asset = &self.kind_of(entity)?.asset;
        if playback.clip != ClipId::REST && playback.clip.index() >= asset.clips.len() {
            return Err(wrong_kind("clip", &asset.name));
        }
        self.simulation.play(entity, playback, fade_seconds);
        Ok(())
    }

    /// Cross-fades a character into `state`. Its state machine continues from there.
    pub fn enter(&mut self, entity: Entity, state: StateId, fade_seconds: f32) -> Result<(), Error> {
        let kind = self.kind_of(entity)?;
        if usize::from(state.0) >= kind.spec.states.len() {
            return Err(wrong_kind("state", &kind.asset.name));
        }
        self.simulation.enter(entity, state, fade_seconds);
        Ok(())
    }

    pub(super) fn kind_of(&self, entity: Entity) -> Result<&Kind, Error> {
        let mut query = self.world().query_one::<&Member>(entity).with::<(&Transform, &Playback)>();
        self.names(query.get().map_err(|_| not_a_character(entity))?.character()).kind()
    }

    /// The name of the state that a character is in, if it is in one.
    pub fn state(&self, entity: Entity) -> Option<&str> {
        let mut query = self.world().query_one::<(&Member, &StateMachine)>(entity);
        let (member, state_machine) = query.get().ok()?;
        self.kinds()[usize::from(member.kind)]
            .spec
            .states
            .get_index(state_machine.state.into())
            .map(|(name, _)| name.as_str())
    }

    /// The clip events of the last step, each exactly once.
    pub fn events(&self) -> &[Event] {
        &self.simulation.events
    }

    /// A joint's `world_from_joint`, for attaching things. It is computed at full detail, even for a culled
    /// character.
    pub fn socket(&self, entity: Entity, joint: JointId) -> Result<Affine3A, Error> {
        let Snapshot { kind, request, world_from_model } =
            self.snapshot(entity).ok_or_else(|| not_a_character(entity))?;
        if joint.0 >= kind.asset.anchors.len() {
            return Err(wrong_kind("joint", &kind.asset.name));
        }
        let asset = &kind.asset;
        let fit = self.fit_to_ground(entity, asset, &request).zip(asset.legs.as_ref());
        let (rotation, translation) =
            fit.map(|(fit, legs)| fit[legs.part_of_node(joint.0)]).unwrap_or_default();
        let fit = Affine3A::from_rotation_translation(rotation, translation);
        Ok(world_from_model * fit * asset.model_from_node(&mut Poser::default(), &request, joint.0))
    }

    /// For a character on uneven ground.
    fn fit_to_ground(
        &self,
        entity: Entity,
        asset: &CharacterAsset,
        request: &PoseRequest,
    ) -> Option<feet::Fit> {
        let ground = self.venue().ground.as_ref()?;
        let fit = Characters::with_entity(&self.simulation.world, entity, |character| {
            character
                .footings
                .first()
                .filter(|footing| feet::shows(asset, 0, footing, &character.transforms[0]))?;
            feet::fit(ground, asset, &character, 0, (0, &asset.pose(request)))
        });
        fit.flatten()
    }

    /// A character's skinning matrices (matrix palette), computed at full detail, even for a culled
    /// character.
    ///
    /// Each call poses the character anew. For a whole crowd, read the [`frame`](Self::frame).
    pub fn palette(&self, entity: Entity) -> Result<Palette, Error> {
        let Snapshot { kind, request, world_from_model } =
            self.snapshot(entity).ok_or_else(|| not_a_character(entity))?;
        let asset = &kind.asset;
        let joints = asset.rig.palette.iter().map(|entry| JointId(asset.joint_nodes[entry.joint]));
        let skeleton = asset.lods[0].skeleton.in_matrices();
        let fit = self.fit_to_ground(entity, asset, &request).zip(asset.legs.as_ref());
        let mut texels = Poser::default().pose_all(&asset.rig, &skeleton, &[request]);
        fit.inspect(|(fit, legs)| feet::apply(fit, legs, &skeleton, &mut texels));
        let matrices = joints.zip(skeleton.palette(&texels));
        Ok(Palette { world_from_model, model_from_mesh: matrices.collect() })
    }

    /// The seconds simulated so far.
    pub fn seconds(&self) -> f64 {
        self.simulation.seconds
    }

    /// One sentence for each problem that was repaired in the scene's files.
    pub fn warnings(&self) -> &[String] {
        &self.warnings
    }
}

fn not_a_character(entity: Entity) -> Error {
    Error::new(ErrorKind::InvalidArgument, format!("entity {entity:?} is not a character"))
}

pub(super) fn wrong_kind(item: &str, kind_name: &str) -> Error {
    Error::new(
        ErrorKind::InvalidArgument,
        format!("that {item} is of another kind of character than `{kind_name}`"),
    )
}

/// One character's pose.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Palette {
    /// The character's position, heading and scale.
    pub world_from_model: Affine3A,
    /// One entry for each pair of a joint and an inverse bind matrix that skins a vertex: the joint, and
    /// `model_from_joint * joint_from_mesh`.
    pub model_from_mesh: Vec<(JointId, Affine3A)>,
}
