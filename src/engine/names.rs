//! Resolves the names in a scene and its models to the ids that components take.

use crate::crowd::{
    Blend, ClipId, EventId, JointId, Kind, LayerId, LimbId, MorphId, Outfit, ParameterId, PartId, StateId,
};
use crate::error::{Error, ErrorKind};
use crate::lookup::find;

/// The names of one kind of character. An unknown name gives an error that suggests the nearest.
///
/// An id is an index within its kind. On another kind, the id refers to that kind's item with the same index,
/// if there is one.
#[derive(Clone, Copy)]
pub struct Names<'a>(pub(super) Option<&'a Kind>);

impl std::fmt::Debug for Names<'_> {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_tuple("Names").field(&self.0.map(|kind| &kind.asset.name)).finish()
    }
}

pub fn unknown_name(cause: impl std::fmt::Display) -> Error {
    Error::new(ErrorKind::UnknownName, cause)
}

impl<'a> Names<'a> {
    pub(super) fn kind(self) -> Result<&'a Kind, Error> {
        self.0.ok_or_else(|| {
            Error::new(ErrorKind::InvalidArgument, "that kind of character is of another engine")
        })
    }

    /// Looks up a clip. An unnamed clip is named by its index.
    pub fn clip(self, name: &str) -> Result<ClipId, Error> {
        self.kind()?.clips.find(name).map_err(unknown_name)
    }

    /// Looks up a morph target. An unnamed target is named by its index.
    pub fn morph(self, name: &str) -> Result<MorphId, Error> {
        self.kind()?.morph(name).map_err(unknown_name)
    }

    /// Any node of the model. A prefix such as `mixamorig:` may be left out.
    pub fn joint(self, name: &str) -> Result<JointId, Error> {
        self.kind()?.asset.node_names.require(name).map(JointId).map_err(unknown_name)
    }

    /// One of the kind's `gaits`: a 1D blend space over ground speed. Added to a character as a component,
    /// the blend follows the speed of the character's [`Mover`](crate::Mover).
    pub fn gait(self, name: &str) -> Result<Blend, Error> {
        self.kind()?.gait(name).map_err(unknown_name)
    }

    /// One of the kind's `states`.
    pub fn state(self, name: &str) -> Result<StateId, Error> {
        find("state", name, self.kind()?.spec.states.keys())
            .map(|index| StateId(index as u16))
            .map_err(unknown_name)
    }

    /// One of the kind's `layers`.
    pub fn layer(self, name: &str) -> Result<LayerId, Error> {
        find("layer", name, self.kind()?.spec.layers.keys()).map(LayerId).map_err(unknown_name)
    }

    /// One of the kind's `ik` limbs.
    pub fn limb(self, name: &str) -> Result<LimbId, Error> {
        find("limb", name, self.kind()?.spec.ik.keys()).map(LimbId).map_err(unknown_name)
    }

    /// One of the kind's `parameters`.
    pub fn parameter(self, name: &str) -> Result<ParameterId, Error> {
        find("parameter", name, self.kind()?.spec.parameters.keys()).map(ParameterId).map_err(unknown_name)
    }

    /// One of the `events` of the kind's clips.
    pub fn event(self, name: &str) -> Result<EventId, Error> {
        find("event", name, self.kind()?.clips.event_names.iter())
            .map(|index| EventId(index as u16))
            .map_err(unknown_name)
    }

    /// One of the kind's named `outfits`.
    pub fn outfit(self, name: &str) -> Result<Outfit, Error> {
        let named = &self.kind()?.asset.wardrobe.named;
        find("outfit", name, named.iter().map(|outfit| &outfit.0))
            .map(|index| Outfit(named[index].1))
            .map_err(unknown_name)
    }

    /// An option of one of the kind's wardrobe `slots`.
    pub fn part(self, slot: &str, option: &str) -> Result<PartId, Error> {
        let slots = &self.kind()?.asset.wardrobe.slots;
        let slot = find("slot", slot, slots.iter().map(|slot| &slot.name)).map_err(unknown_name)?;
        let option = find("option", option, slots[slot].options.iter().map(|option| &option.name))
            .map_err(unknown_name)?;
        Ok(PartId([slot as u8, option as u8]))
    }
}
