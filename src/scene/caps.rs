//! `[characters.NAME.caps]`: what a character would cost if its model had less in it.

use serde::Deserialize;

use super::forms::some_whole;

/// Upper limits, which loading cuts the character down to. One that it is already within changes nothing.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Deserialize)]
#[cfg_attr(feature = "cli", derive(schemars::JsonSchema))]
#[serde(default, deny_unknown_fields)]
pub struct Caps {
    /// Joints that are posed. Those that move the surface least follow their parents.
    #[serde(deserialize_with = "some_whole")]
    pub joints: Option<usize>,
    /// Triangles in the heaviest outfit.
    #[serde(deserialize_with = "some_whole")]
    pub triangles: Option<usize>,
    /// Joints that move one vertex.
    #[serde(deserialize_with = "some_whole")]
    pub influences: Option<usize>,
    /// Morphs. Those that move the surface least keep their default weight.
    #[serde(deserialize_with = "some_whole")]
    pub morphs: Option<usize>,
    /// Pixels along an image's side. A larger image is halved until it fits.
    #[serde(deserialize_with = "some_whole")]
    pub texture_size: Option<usize>,
    /// A level of detail, as `throng inspect` numbers them. Its joints, triangles, influences and morphs are the caps.
    #[serde(deserialize_with = "some_whole")]
    pub lod: Option<usize>,
}

impl Caps {
    /// The keys that cannot be 0, with their values.
    pub(super) fn positive(self) -> [(&'static str, Option<usize>); 4] {
        [
            ("joints", self.joints),
            ("triangles", self.triangles),
            ("influences", self.influences),
            ("texture_size", self.texture_size),
        ]
    }
}
