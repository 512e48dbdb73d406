//! Scenes from their text to the palettes in a frame, against the plain evaluator and closed forms.

mod constraints;
mod culling;
mod documents;
mod events;
mod files;
mod gaits;
mod layers;
mod library;
mod limits;
mod movement;
mod oddities;
mod playback;
mod spawning;
mod states;
mod studio;
mod text;
mod wardrobe;

use glam::{Affine3A, Quat, Vec2, Vec3, Vec3Swizzles, vec2, vec3};
use hecs::Entity;

use self::studio::*;
use super::{Engine, Options};
use crate::assets::assemble::fixtures::{self, BIPED, Biped, bone};
use crate::crowd::{Member, Mover, Outfit, Playback, Transform};
use crate::model::{Model, Pose};
