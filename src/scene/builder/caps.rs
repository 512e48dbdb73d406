//! Caps on what a character's model holds.

use super::fields::Fields;

/// Upper limits that loading cuts a character down to, to learn what a lighter model would cost. It is
/// `[characters.NAME.caps]` of a scene file.
#[derive(Clone, Debug, Default)]
pub struct CapsBuilder(pub(super) Fields);

impl CapsBuilder {
    /// No caps.
    #[must_use]
    pub fn new() -> Self {
        Self::default()
    }

    /// The joints that are posed. Those that move the surface least follow their parents.
    #[must_use]
    pub fn joints(self, count: u32) -> Self {
        self.with("joints", count)
    }

    /// The triangles in the heaviest outfit.
    #[must_use]
    pub fn triangles(self, count: u32) -> Self {
        self.with("triangles", count)
    }

    /// The joints that move one vertex.
    #[must_use]
    pub fn influences(self, count: u32) -> Self {
        self.with("influences", count)
    }

    /// The morphs. Those that move the surface least keep their default weight, and setting them does nothing.
    #[must_use]
    pub fn morphs(self, count: u32) -> Self {
        self.with("morphs", count)
    }

    /// The longer side of an image. A larger image is halved until it fits.
    #[must_use]
    pub fn texture_size(self, pixels: u32) -> Self {
        self.with("texture_size", pixels)
    }

    /// Takes the joints, triangles, influences and morphs of one of the uncapped character's
    /// [`lods`](crate::asset::CharacterAsset::lods) as caps.
    #[must_use]
    pub fn lod(self, level: u32) -> Self {
        self.with("lod", level)
    }

    fn with(mut self, key: &str, value: u32) -> Self {
        self.0.set(key, value);
        self
    }
}
