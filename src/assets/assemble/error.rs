use std::fmt;

use super::spelling::bare;
use crate::limits::Exceeded;
use crate::lookup::similarity;
use crate::model::{Bone, Side};

/// Why two models do not fit together. The message names no file; the caller knows those.
#[derive(Clone, Debug)]
pub enum AssembleError {
    /// No `what` (bone, mesh node, morph target or take) has this name.
    Unknown {
        what: &'static str,
        name: String,
        known: Vec<String>,
    },
    /// Several bones match one name. `bones` describes each with its parent.
    AmbiguousBone {
        name: String,
        bones: Vec<String>,
    },
    NoBoneMatches {
        theirs: Vec<String>,
        ours: Vec<String>,
    },
    /// The required humanoid bones that each side of a retarget lacks.
    UnmappedLimbs {
        in_file: Vec<Bone>,
        in_model: Vec<Bone>,
    },
    /// A clip's `trim` reaches past its end.
    TrimmedPastEnd {
        clip: String,
        duration: f32,
    },
    /// A part has no skin and hangs on no bone of the skeleton.
    NeedsSocket {
        bones: Vec<String>,
    },
    VertexCount {
        base: usize,
        shape: usize,
    },
    ShapeExists {
        name: String,
    },
    NoMesh,
    NoTakes,
    Limit(Exceeded),
}

impl fmt::Display for AssembleError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Unknown { what, name, known } => {
                write!(f, "there is no {what} `{name}`")?;
                if let Some(nearest) = nearest(name, known) {
                    write!(f, " (did you mean `{nearest}`?)")?;
                }
                write!(f, "; the {what}s are {}", list(known))
            }
            Self::AmbiguousBone { name, bones } => {
                write!(f, "the bone name `{name}` is ambiguous: it fits {}", bones.join(" and "))
            }
            Self::NoBoneMatches { theirs, ours } => {
                write!(
                    f,
                    "no bone matches the skeleton: this has {}; the skeleton has {}",
                    list(theirs),
                    list(ours)
                )
            }
            Self::UnmappedLimbs { in_file, in_model } => {
                f.write_str("retargeting would leave limbs still")?;
                for (place, missing, table) in
                    [("the file", in_file, "these clips"), ("the model", in_model, "the character")]
                {
                    if !missing.is_empty() {
                        write!(f, "; {place} has no {}: name them in `humanoid` of {table}", limbs(missing))?;
                    }
                }
                f.write_str(", or set `humanoid = false` to go by names alone")
            }
            Self::TrimmedPastEnd { clip, duration } => {
                write!(f, "`trim` reaches past the end of clip `{clip}`, which lasts {duration} s")
            }
            Self::NeedsSocket { bones } => write!(
                f,
                "the part has no skin and hangs on no bone of the skeleton, so it needs a socket; \
                 the bones are {}",
                list(bones)
            ),
            Self::VertexCount { base, shape } => write!(
                f,
                "the shape has {shape} vertices and the base has {base}; a shape lists the base's \
                 vertices in the same order"
            ),
            Self::ShapeExists { name } => write!(f, "the base already has a morph target called `{name}`"),
            Self::NoMesh => f.write_str("there is no mesh"),
            Self::NoTakes => f.write_str("there is no take with any keys"),
            Self::Limit(exceeded) => write!(f, "together they have {exceeded}"),
        }
    }
}

impl std::error::Error for AssembleError {}

impl From<Exceeded> for AssembleError {
    fn from(exceeded: Exceeded) -> Self {
        Self::Limit(exceeded)
    }
}

/// Lists names for a message. An ordinary skeleton fits in full; names beyond that are only counted.
pub fn list(names: &[String]) -> String {
    const MAX: usize = 80;
    let quoted: Vec<String> = names.iter().take(MAX).map(|name| format!("`{name}`")).collect();
    match names.len() {
        0 => "none".into(),
        1..=MAX => quoted.join(", "),
        count => format!("{} and {} more", quoted.join(", "), count - MAX),
    }
}

/// Such as `hips, left arm (leftUpperArm, leftLowerArm)`.
fn limbs(missing: &[Bone]) -> String {
    let limbs = Side::BOTH
        .into_iter()
        .flat_map(|side| [(side, "arm", Bone::arm(side)), (side, "leg", Bone::leg(side))]);
    let parts = limbs.filter_map(|(side, limb, bones)| {
        let bones: Vec<String> =
            bones.iter().filter(|bone| missing.contains(bone)).map(Bone::to_string).collect();
        let side = format!("{side:?}").to_lowercase();
        (!bones.is_empty()).then(|| format!("{side} {limb} ({})", bones.join(", ")))
    });
    let hips = missing.contains(&Bone::Hips).then(|| Bone::Hips.to_string());
    hips.into_iter().chain(parts).collect::<Vec<_>>().join(", ")
}

fn nearest<'a>(name: &str, known: &'a [String]) -> Option<&'a String> {
    let scored = known.iter().rev().map(|other| (similarity(bare(name), bare(other)), other));
    scored.filter(|pair| pair.0 > 0.75).max_by(|a, b| a.0.total_cmp(&b.0)).map(|pair| pair.1)
}
