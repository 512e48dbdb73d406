//! What a program can ask of a running scene's characters, and do to them.

use glam::Affine3A;
use hecs::{Entity, World};

use super::names::unknown_name;
use super::{Engine, Names};
use crate::animation::{PaletteEntry, Poser};
use crate::crowd::*;
use crate::error::{Error, ErrorKind};
use crate::lookup::find;

impl Engine {
    /// One entity for each character. A program may add entities and components of its own.
    pub fn world(&self) -> &World {
        &self.simulation.world
    }

    /// To write components, and to despawn.
    pub fn world_mut(&mut self) -> &mut World {
        &mut self.simulation.world
    }

    /// The scene's `[characters.NAME]`.
    pub fn character(&self, name: &str) -> Result<CharacterId, Error> {
        let index =
            find("character", name, self.scene.description.characters.keys()).map_err(unknown_name)?;
        Ok(CharacterId(index as u16))
    }

    /// Every kind of character in the scene, with its name. A model file that was loaded by itself is the only one.
    pub fn characters(&self) -> impl Iterator<Item = (CharacterId, &str)> {
        (0..).map(CharacterId).zip(self.scene.description.characters.keys().map(String::as_str))
    }

    /// Looks up the clips, morphs, joints and other names of one kind of character.
    pub fn names(&self, character: CharacterId) -> Names<'_> {
        Names(self.kinds().get(usize::from(character.0)))
    }

    /// A new character, with an outfit and tints from the seed. It starts in its kind's first state,
    /// or without states plays its first clip that moves.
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
            return Err(not_its_own("clip", &asset.name));
        }
        self.simulation.play(entity, playback, fade_seconds);
        Ok(())
    }

    /// Cross-fades a character into `state`, from where its state machine runs on.
    pub fn enter(&mut self, entity: Entity, state: StateId, fade_seconds: f32) -> Result<(), Error> {
        let kind = self.kind_of(entity)?;
        if usize::from(state.0) >= kind.spec.states.len() {
            return Err(not_its_own("state", &kind.asset.name));
        }
        self.simulation.enter(entity, state, fade_seconds);
        Ok(())
    }

    fn kind_of(&self, entity: Entity) -> Result<&Kind, Error> {
        let mut query = self.world().query_one::<&Member>(entity).with::<(&Transform, &Playback)>();
        self.names(query.get().map_err(|_| not_a_character(entity))?.character()).kind()
    }

    /// The name of the state that a character is in, if it is in one.
    pub fn state(&self, entity: Entity) -> Option<&str> {
        let mut query = self.world().query_one::<(&Member, &StateMachine)>(entity);
        let (member, brain) = query.get().ok()?;
        self.kinds()[usize::from(member.kind)]
            .spec
            .states
            .get_index(brain.state.into())
            .map(|(name, _)| name.as_str())
    }

    /// The clip events of the last step, each exactly once.
    pub fn events(&self) -> &[Event] {
        &self.simulation.events
    }

    /// A joint's `world_from_joint`, at full detail and whatever the camera sees.
    pub fn socket(&self, entity: Entity, joint: JointId) -> Result<Affine3A, Error> {
        let Snapshot { kind, request, world_from_model } =
            self.snapshot(entity).ok_or_else(|| not_a_character(entity))?;
        if joint.0 >= kind.asset.anchors.len() {
            return Err(not_its_own("joint", &kind.asset.name));
        }
        Ok(world_from_model * kind.asset.model_from_node(&mut Poser::default(), &request, joint.0))
    }

    /// A character's skinning matrices, at full detail and whatever the camera sees.
    ///
    /// It poses that one character on the spot. For a whole crowd, read the [`frame`](Self::frame).
    pub fn palette(&self, entity: Entity) -> Result<Palette, Error> {
        let Snapshot { kind, request, world_from_model } =
            self.snapshot(entity).ok_or_else(|| not_a_character(entity))?;
        let texels = kind.asset.pose(&request);
        let entries = kind.asset.rig.palette.iter().zip(texels.as_chunks().0);
        let matrices = entries
            .map(|(entry, rows)| (JointId(kind.asset.joint_nodes[entry.joint]), PaletteEntry::matrix(rows)));
        Ok(Palette { world_from_model, model_from_mesh: matrices.collect() })
    }

    /// The seconds simulated so far.
    pub fn seconds(&self) -> f64 {
        self.simulation.seconds
    }

    /// What was wrong with the scene's files and was repaired, a sentence each.
    pub fn warnings(&self) -> &[String] {
        &self.warnings
    }
}

fn not_a_character(entity: Entity) -> Error {
    Error::new(ErrorKind::InvalidArgument, format!("entity {entity:?} is not a character"))
}

fn not_its_own(what: &str, character: &str) -> Error {
    Error::new(
        ErrorKind::InvalidArgument,
        format!("that {what} is of another kind of character than `{character}`"),
    )
}

/// One character's pose.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Palette {
    /// Its place, heading and scale.
    pub world_from_model: Affine3A,
    /// For each pair of a joint and an inverse bind matrix that moves a vertex: the joint, and their product.
    pub model_from_mesh: Vec<(JointId, Affine3A)>,
}
