//! Files into playable, immutable, shared data: one [`CharacterAsset`] for each kind of character.
//!
//! [`load`] reads the files that a scene names, and [`assemble`] joins each character's files into one
//! model. [`bake`] then packs that model for play: a rig and clips for the SIMD kernel, one vertex buffer,
//! sparse morph deltas, texture atlases, levels of detail (LODs) and bounds. The asset keeps no model.
//!
//! Kinds and loads share all that they have in common, through a [`Cache`].

pub mod assemble;
pub mod atlas;
mod bake;
mod bones;
pub mod builtin;
mod cache;
mod caps;
mod character;
mod clip_role;
mod clips;
pub mod description;
mod error_bounds;
mod footprint;
mod geometry;
mod input;
mod legs;
mod load;
mod lod;
mod morphs;
#[cfg(test)]
pub mod random_model;
#[cfg(test)]
mod rigid_tests;
pub mod shading;
mod shared;
mod sharing;
mod skeleton;
#[cfg(test)]
mod tests;
mod vertex;
mod wardrobe;
pub mod world;

pub use bake::{bake, clip_names, rest_box};
pub use cache::Cache;
pub use character::{Bounds, CharacterAsset, ClipInfo, pages_of};
pub use clip_role::ClipRole;
pub use geometry::{Alpha, BlendLayer, Geometry, MaterialClass, Submesh};
pub use input::{BakeInput, LayerPlan, LimbPlan, Tint};
pub use legs::{Leg, Legs};
pub use load::{LoadSettings, LoadedWorld, Prototype, bake_keys, load};
pub use lod::{ImpostorPlan, Lod, MAX_LODS};
#[cfg(feature = "render")]
pub use lod::{impostors, map_at};
pub use morphs::{Channels, Morph};
pub use shared::SharedPalettes;
pub use skeleton::Anchor;
pub use vertex::{Texel, Vertex};
pub use wardrobe::{OutfitChoices, PartPlan, TintChoices, Wardrobe, WardrobeOption, WardrobeSlot};
