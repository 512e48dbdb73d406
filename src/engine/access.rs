//! What a program can ask of a running scene, and do to it.

use glam::Affine3A;
use hecs::{Entity, World};

use super::{Engine, Error};
use crate::animation::{Poser, Slot};
use crate::bake::assemble::find_bone;
use crate::crowd::*;
use crate::frame::Camera;
use crate::scene::find;

impl Engine {
    /// One entity for each character. A program may add entities and components of its own.
    pub fn world(&self) -> &World {
        &self.crowds.world
    }

    /// To write components, and to despawn.
    pub fn world_mut(&mut self) -> &mut World {
        &mut self.crowds.world
    }

    /// The scene's `[characters.NAME]`.
    pub fn character(&self, name: &str) -> Result<CharacterId, Error> {
        let index = find("character", name, self.scene.description.characters.keys()).map_err(Error::new)?;
        Ok(CharacterId(index as u16))
    }

    /// Looks up the clips, morphs, joints and other names of one kind of character.
    ///
    /// # Panics
    /// If `character` is of an engine with more kinds than this one.
    pub fn names(&self, character: CharacterId) -> Names<'_> {
        Names(&self.kinds()[usize::from(character.0)])
    }

    /// A new character, with an outfit and tints from the seed. It starts in its kind's first state,
    /// or without states plays its first clip that moves.
    ///
    /// # Panics
    /// If `character` is of an engine with more kinds than this one.
    pub fn spawn(&mut self, character: CharacterId, transform: Transform) -> Entity {
        self.crowds.spawn(self.scene.description.crowds.len() + usize::from(character.0), Some(transform))
    }

    /// Cross-fades a character to `playback`, and takes it out of its state machine.
    pub fn play(&mut self, entity: Entity, playback: Playback, fade_seconds: f32) -> Result<(), Error> {
        self.crowds.play(entity, playback, fade_seconds).map_err(|_| not_a_character(entity))
    }

    /// The name of the state that a character is in, if it is in one.
    pub fn state(&self, entity: Entity) -> Option<&str> {
        let mut query = self.world().query_one::<(&Member, &Brain)>(entity);
        let (member, brain) = query.get().ok()?;
        self.kinds()[usize::from(member.kind)]
            .spec
            .states
            .get_index(brain.state.into())
            .map(|(name, _)| name.as_str())
    }

    /// The clip events of the last step, each exactly once.
    pub fn events(&self) -> &[Event] {
        &self.crowds.events
    }

    /// A joint's `world_from_joint`, at full detail and whatever the camera sees.
    pub fn socket(&self, entity: Entity, joint: JointId) -> Result<Affine3A, Error> {
        let (kind, recipe, world_from_model) =
            self.crowds.recipe(entity).ok_or_else(|| not_a_character(entity))?;
        if joint.0 >= kind.character.anchors.len() {
            return Err(Error::new(format!("that joint is not one of `{}`", kind.character.name)));
        }
        Ok(world_from_model * kind.character.model_from_node(&mut Poser::default(), &recipe, joint.0))
    }

    /// A character's skinning matrices, at full detail and whatever the camera sees.
    pub fn palette(&self, entity: Entity) -> Result<Palette, Error> {
        let (kind, recipe, world_from_model) =
            self.crowds.recipe(entity).ok_or_else(|| not_a_character(entity))?;
        let (character, texels) = (&kind.character, kind.character.pose(&recipe));
        let slots = character.rig.slots.iter().zip(texels.as_chunks().0);
        let slots =
            slots.map(|(slot, rows)| (JointId(character.joint_nodes[slot.joint]), Slot::matrix(rows)));
        Ok(Palette { world_from_model, model_from_mesh: slots.collect() })
    }

    /// The seconds simulated so far.
    pub fn seconds(&self) -> f64 {
        self.crowds.seconds
    }

    /// The camera that culling and levels of detail are chosen for.
    pub fn camera(&self) -> Camera {
        self.frame.camera
    }

    /// Puts the camera there, and off the scene's path.
    pub fn set_camera(&mut self, camera: Camera) {
        (self.frame.camera, self.follows_path) = (camera, false);
    }

    /// What was wrong with the scene's files and was repaired, a sentence each.
    pub fn warnings(&self) -> &[String] {
        &self.warnings
    }
}

fn not_a_character(entity: Entity) -> Error {
    Error::new(format!("entity {entity:?} is not a character"))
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

/// The names of one kind of character. An unknown name gives an error that suggests the nearest.
#[derive(Clone, Copy)]
pub struct Names<'a>(&'a Kind);

impl Names<'_> {
    /// A clip without a name goes by its index.
    pub fn clip(self, name: &str) -> Result<ClipId, Error> {
        self.0.clip(name).map_err(Error::new)
    }

    /// A morph target without a name goes by its index.
    pub fn morph(self, name: &str) -> Result<MorphId, Error> {
        self.0.morph(name).map_err(Error::new)
    }

    /// Any node of the model. A prefix such as `mixamorig:` may be left out.
    pub fn joint(self, name: &str) -> Result<JointId, Error> {
        find_bone(&self.0.character.model, name).map(JointId).map_err(Error::new)
    }

    /// One of its `layers`.
    pub fn layer(self, name: &str) -> Result<LayerId, Error> {
        find("layer", name, self.0.spec.layers.keys()).map(LayerId).map_err(Error::new)
    }

    /// One of its `ik` limbs.
    pub fn limb(self, name: &str) -> Result<LimbId, Error> {
        find("limb", name, self.0.spec.ik.keys()).map(LimbId).map_err(Error::new)
    }

    /// One of its `parameters`.
    pub fn parameter(self, name: &str) -> Result<ParameterId, Error> {
        find("parameter", name, self.0.spec.parameters.keys()).map(ParameterId).map_err(Error::new)
    }

    /// One of the `events` of its clips.
    pub fn event(self, name: &str) -> Result<EventId, Error> {
        find("event", name, self.0.event_names.iter()).map(|index| EventId(index as u16)).map_err(Error::new)
    }

    /// One of its named `outfits`.
    pub fn outfit(self, name: &str) -> Result<Outfit, Error> {
        let named = &self.0.character.wardrobe.named;
        find("outfit", name, named.iter().map(|outfit| &outfit.0))
            .map(|index| Outfit(named[index].1))
            .map_err(Error::new)
    }

    /// An option of one of its `slots`.
    pub fn part(self, slot: &str, option: &str) -> Result<PartId, Error> {
        let slots = &self.0.character.wardrobe.slots;
        let slot = find("slot", slot, slots.iter().map(|slot| &slot.name)).map_err(Error::new)?;
        let option = find("option", option, slots[slot].options.iter().map(|option| &option.name))
            .map_err(Error::new)?;
        Ok(PartId([slot as u8, option as u8]))
    }
}
