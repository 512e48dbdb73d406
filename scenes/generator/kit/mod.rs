//! Modelling and animation tools that know nothing of any one character.

pub mod assembly;
pub mod creases;
pub mod curve;
pub mod occlusion;
pub mod paint;
pub mod posture;
pub mod recording;
pub mod shape;
pub mod skeleton;
pub mod solids;
pub mod stride;
pub mod textures;
