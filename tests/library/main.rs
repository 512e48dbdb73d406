//! The library, as a program sees it: scenes from their text to the frame, checked against the plain
//! evaluator and closed forms. One crate, so that it links once.
//!
//! `throng::internal` serves only to write input files and as the reference evaluator.

mod absurd_values;
mod assets;
mod builders;
mod constraints;
mod documents;
#[cfg(feature = "render")]
mod embedding;
mod errors;
mod events;
mod files;
mod frame;
mod gaits;
mod generated;
mod guarantees;
mod humanoids;
mod layers;
mod limits;
mod movement;
mod playback;
mod reactions;
mod released;
mod scene_text;
mod spawning;
mod stages;
mod states;
mod support;
mod wardrobe;
mod worlds;

use std::path::Path;

use glam::{Affine3A, Quat, Vec2, Vec3, Vec3Swizzles, vec2, vec3};
use hecs::Entity;
use throng::{
    Blend, Camera, Engine, Error, ErrorKind, Layers, LookAt, Member, MorphWeights, Mover, Options, Outfit,
    Parameters, PersonalSpace, Playback, Reach, Repeat, Transform,
};
// The files that `support` includes from `src` expect this at `crate::model`.
use throng::internal::model;

use self::model::{Model, Pose};
use self::support::*;
