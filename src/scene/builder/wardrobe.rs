//! Builders for wardrobe parts and authored levels of detail.

use std::path::Path;

use glam::Vec3;

use super::fields::{Fields, list, path_text};

/// One option of a wardrobe [`slot`](super::CharacterBuilder::slot): skinned meshes, a rigid prop or nothing.
#[derive(Clone, Debug)]
pub struct PartBuilder {
    file: String,
    pub(super) fields: Fields,
}

impl PartBuilder {
    /// All the meshes of `file`.
    #[must_use]
    pub fn new(file: impl AsRef<Path>) -> Self {
        let file = path_text(file);
        Self { fields: Fields::with("part", file.as_str()), file }
    }

    /// The option of wearing nothing in the slot. Outfits call it `none`.
    #[must_use]
    pub fn none() -> Self {
        Self::new("none")
    }

    /// Takes only the meshes of the node `name`, in which `*` matches any text.
    #[must_use]
    pub fn node(mut self, name: impl Into<String>) -> Self {
        self.fields.set("part", format!("{}#{}", self.file, name.into()));
        self
    }

    /// What outfits and programs call the option. Default: the node's name, or else the file's.
    #[must_use]
    pub fn name(mut self, name: impl Into<String>) -> Self {
        self.fields.set("name", name.into());
        self
    }

    /// How often the option is picked, relative to the slot's other options. At 0, it is worn only on
    /// request, as by a named outfit. Default: 1.
    #[must_use]
    pub fn weight(mut self, weight: f32) -> Self {
        self.fields.set("weight", weight);
        self
    }

    /// Adds a slot that is empty while this part is worn.
    #[must_use]
    pub fn hides(mut self, slot: impl Into<String>) -> Self {
        self.fields.push("hides", slot.into());
        self
    }

    /// Attaches the part to `joint` as a rigid prop.
    #[must_use]
    pub fn socket(mut self, joint: impl Into<String>) -> Self {
        self.fields.set("socket", joint.into());
        self
    }

    /// The prop's translation in the space of its [`socket`](Self::socket) joint, in that joint's units.
    #[must_use]
    pub fn offset(mut self, offset: Vec3) -> Self {
        self.fields.set("offset", list(offset.to_array()));
        self
    }

    /// The prop's rotation in the space of its [`socket`](Self::socket) joint, as Euler angles in degrees:
    /// about X, then Y, then Z.
    #[must_use]
    pub fn rotation_degrees(mut self, angles: Vec3) -> Self {
        self.fields.set("rotation", list(angles.to_array()));
        self
    }

    /// Scales a prop that has a [`socket`](Self::socket) by `factor`, which is above 0. Default: 1.
    #[must_use]
    pub fn scale(mut self, factor: f32) -> Self {
        self.fields.set("scale", factor);
        self
    }

    /// Adds a morph target (blend shape) from `file`, a whole mesh in the vertex order of the part's file.
    #[must_use]
    pub fn shape(mut self, name: impl Into<String>, file: impl AsRef<Path>) -> Self {
        self.fields.insert("shapes", name, path_text(file));
        self
    }

    /// Adds an authored level of detail, in place of the automatic ones.
    #[must_use]
    pub fn lod(mut self, lod: LodBuilder) -> Self {
        self.fields.push("lods", lod.fields);
        self
    }
}

/// An authored level of detail (LOD) of a character or of a wardrobe part.
#[derive(Clone, Debug)]
pub struct LodBuilder {
    file: String,
    pub(super) fields: Fields,
}

impl LodBuilder {
    /// All the meshes of `file`. `error_metres`, which is above 0, is the farthest that they lie from the
    /// full mesh.
    #[must_use]
    pub fn new(file: impl AsRef<Path>, error_metres: f32) -> Self {
        let file = path_text(file);
        let mut fields = Fields::with("part", file.as_str());
        fields.set("error", error_metres);
        Self { file, fields }
    }

    /// Takes only the meshes of the node `name`, in which `*` matches any text.
    #[must_use]
    pub fn node(mut self, name: impl Into<String>) -> Self {
        self.fields.set("part", format!("{}#{}", self.file, name.into()));
        self
    }
}
