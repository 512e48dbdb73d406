//! The largest inputs that Throng accepts. An input past a limit is refused, with its value and the limit.

use std::fmt;

/// A named upper bound.
#[derive(Clone, Copy, Debug)]
pub struct Limit {
    what: &'static str,
    pub max: u64,
}

pub const FILE_BYTES: Limit = Limit::new("bytes in a file", 1 << 30);
pub const BUFFER_BYTES: Limit = Limit::new("bytes in a glTF model's buffers or image files", 1 << 30);
pub const JSON_VALUES: Limit = Limit::new("values in a glTF model's JSON", 5_000_000);
pub const ACCESSOR_NUMBERS: Limit = Limit::new("numbers read from a glTF model's accessors", 400_000_000);
pub const SCENE_BYTES: Limit = Limit::new("bytes in a scene file", 16 << 20);
pub const NODES: Limit = Limit::new("nodes in a model", 65_535);
pub const JOINTS: Limit = Limit::new("joints in a character", 16_384);
pub const VERTICES: Limit = Limit::new("vertices in a model", 5_000_000);
pub const COORDINATE: Limit = Limit::new("units in a coordinate of a model at rest", 1_000_000_000_000);
pub const TRIANGLES: Limit = Limit::new("triangles in a model", 20_000_000);
pub const CONCAVE_CORNERS: Limit = Limit::new("corners in a concave polygon", 16_384);
pub const SELF_INTERSECTING_CORNERS: Limit = Limit::new("corners in a polygon that crosses itself", 256);
#[cfg(feature = "collada")]
pub const XML_NODES: Limit = Limit::new("elements and texts in an XML file", 8_000_000);
#[cfg(feature = "collada")]
pub const XML_ATTRIBUTES: Limit = Limit::new("attributes on an XML element", 256);
#[cfg(feature = "fbx")]
pub const FBX_BYTES: Limit = Limit::new("bytes of memory to unpack an FBX file", 3 << 30);
pub const MORPH_TARGETS: Limit = Limit::new("morph targets in a mesh", 1_024);
pub const MORPH_DELTAS: Limit = Limit::new("morph deltas in a model", 32_000_000);
pub const KEY_VALUES: Limit = Limit::new("key values in a model's clips", 128_000_000);
pub const CLIP_SECONDS: Limit = Limit::new("seconds in a clip", 3_600);
pub const IMAGES: Limit = Limit::new("images in a model", 4_096);
pub const IMAGE_SIDE: Limit = Limit::new("pixels along an image's side", 16_384);
pub const IMAGE_PIXELS: Limit = Limit::new("pixels in a model's images", 1 << 29);
pub const NESTING: Limit = Limit::new("levels of nesting", 256);
pub const MATERIALS: Limit = Limit::new("materials in a character", 65_535);
pub const CHARACTERS: Limit = Limit::new("characters in a scene", 10_000_000);
pub const SLOTS: Limit = Limit::new("slots in a wardrobe", 16);
pub const SLOT_OPTIONS: Limit = Limit::new("options in a slot", 255);
pub const TINTS: Limit = Limit::new("tints of a character", 8);
pub const TINT_COLORS: Limit = Limit::new("colours in a tint", 16);
pub const BLENDED_CLIPS: Limit = Limit::new("clips in a blend", 8);
pub const LAYERS: Limit = Limit::new("layers of a character", 4);
pub const LIMBS: Limit = Limit::new("IK limbs of a character", 4);
pub const PARAMETERS: Limit = Limit::new("parameters of a character", 4);
/// Kinds of character, crowds, clips, states and events each have 16-bit indices.
pub const NAMED_ITEMS: Limit = Limit::new("entries in one list", 65_535);
/// A column is 0.4 of the walker's radius wide.
pub const GROUND_COLUMNS: Limit = Limit::new("columns from the origin to a level's edge", 1 << 20);
pub const GROUND_TILES: Limit = Limit::new("tiles of walkable ground", 1_000_000);
pub const GROUND_TRIANGLES: Limit = Limit::new("triangles in all tiles of walkable ground", 40_000_000);
pub const GROUND_CELLS: Limit = Limit::new("cells of walkable ground", 8_000_000);
pub const PLACES: Limit = Limit::new("places and sets of spots", 1_024);
pub const SPOTS: Limit = Limit::new("spots in a scene", 1_000_000);
pub const SENSES: Limit = Limit::new("senses of a character", 8);
pub const INHERITED_VALUES: Limit = Limit::new("values that a scene's characters inherit", 2_000_000);
pub const PICTURE_SIDE: Limit = Limit::new("pixels along a picture's side", 16_384);
/// In all of a frame's views. Windows resets a GPU that cannot be pre-empted for two seconds.
pub const FRAME_TRIANGLES: Limit = Limit::new("triangles drawn in a frame", 1_000_000_000);
pub const THREADS: Limit = Limit::new("threads", 1_024);

/// Influences kept per vertex. Weaker ones are dropped with a warning.
pub const INFLUENCES: usize = 8;

impl Limit {
    const fn new(what: &'static str, max: u64) -> Self {
        Self { what, max }
    }

    pub fn check(self, value: impl TryInto<u64>) -> Result<(), Exceeded> {
        let value = value.try_into().unwrap_or(u64::MAX);
        if value <= self.max { Ok(()) } else { Err(Exceeded { limit: self, value }) }
    }
}

/// A value past its [`Limit`].
#[derive(Clone, Copy, Debug)]
pub struct Exceeded {
    limit: Limit,
    value: u64,
}

impl fmt::Display for Exceeded {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Limit { what, max } = self.limit;
        match self.value {
            // The real value did not fit in 64 bits.
            u64::MAX => write!(f, "too many {what}; the limit is {max}"),
            value => write!(f, "{value} {what}; the limit is {max}"),
        }
    }
}

impl std::error::Error for Exceeded {}

#[cfg(test)]
mod tests {
    #[test]
    fn the_manual_states_every_limit() {
        let manual = include_str!("../docs/limits.md").to_lowercase().replace(',', "");
        let mut declared = 0;
        for line in include_str!("limits.rs").lines().filter(|line| line.contains(" = Limit::new(\"")) {
            let (what, max) = line.split_once("(\"").and_then(|(_, rest)| rest.split_once("\", ")).unwrap();
            let terms = max
                .trim_end_matches(");")
                .split(" << ")
                .map(|term| term.replace('_', "").parse::<u64>().unwrap());
            let row = format!(
                "| {} | {} |",
                what.to_lowercase(),
                terms.reduce(|value, shift| value << shift).unwrap()
            );
            assert!(manual.contains(&row), "docs/limits.md lacks `{row}`");
            declared += 1;
        }
        assert_eq!(manual.matches("\n| ").count(), 1 + declared);
    }
}
