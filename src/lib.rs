//! Throng animates and draws very large crowds of skinned, morphing, individually dressed characters.
//!
//! ```
//! use throng::glam::Vec3;
//! use throng::{Engine, Options, Playback, Transform};
//!
//! let mut engine = Engine::load("plaza", &Options::default().count(0))?;
//! let citizen = engine.character("citizen")?;
//! let names = engine.names(citizen);
//! let (cheer, hand) = (names.clip("Cheer")?, names.joint("LeftHand")?);
//!
//! let fan = engine.spawn(citizen, Transform::at(Vec3::ZERO))?;
//! engine.play(fan, Playback::new(cheer), 0.2)?;
//! engine.step(0.5)?;
//! assert!(engine.socket(fan, hand)?.translation.y > 1.0);
//! # Ok::<(), throng::Error>(())
//! ```
//!
//! # From a file to a pixel
//!
//! 1. **Import.** A glTF, FBX, COLLADA, OBJ or BVH file becomes a plain model (`import`, `model`).
//! 2. **Assets.** The models that a scene or a [`CharacterBuilder`] names are joined and baked into one
//!    [`CharacterAsset`](asset::CharacterAsset) for each kind of character, and a level into walkable ground
//!    (`scene`, `assets`, `navigation`).
//! 3. **Simulate.** Each character is one [`hecs`] entity. [`Engine::simulate`] runs the stages `think`,
//!    `advance` and `steer`, which never look at a camera (`crowd`).
//! 4. **Prepare.** For one view, [`Engine::prepare`] runs `cull` and `pose`. They fill a
//!    [`Frame`](frame::Frame) with instances, palettes, morph weights and draw lists (`prepare`, `animation`).
//! 5. **Draw.** `draw::CrowdPass` uploads the frame, and skins it in a `wgpu` render pass (`render`).
//!
//! [`Engine::step`] is 3 and 4 together. The names in brackets are the folders of the source.
//!
//! # Features
//!
//! All are on by default. With none, the crate loads glTF, OBJ and BVH, simulates and poses.
//!
//! | Feature | Adds |
//! |---|---|
//! | `fbx`, `collada` | Those formats |
//! | `puffin` | Profiler scopes for every stage and task |
//! | `render` | The `draw` module, and `wgpu` |
//! | `cli` | The `throng` executable, without a window |
//! | `viewer` | The executable's window |

#![deny(unsafe_code)]
#![warn(missing_docs)]
#![cfg_attr(
    not(feature = "viewer"),
    allow(dead_code, unused_imports, reason = "the core has helpers that only the executable calls")
)]

mod animation;
mod assets;
#[cfg(feature = "cli")]
mod cli;
mod crowd;
mod digest;
mod engine;
mod error;
mod export;
mod format;
mod gather;
mod import;
mod limits;
mod lookup;
#[cfg(feature = "cli")]
mod measure;
mod memory;
#[expect(missing_docs, reason = "only `internal` exposes it")]
mod model;
mod navigation;
#[cfg(feature = "cli")]
mod output;
mod prepare;
mod profile;
mod progress;
mod random;
#[cfg(feature = "render")]
mod render;
mod scene;
mod simd;
mod text;
mod triangle_tree;
#[cfg(feature = "viewer")]
mod viewer;

pub use crowd::{
    Blend, CharacterId, ClipId, Event, EventId, JointId, LayerId, Layers, LimbId, LookAt, Member, MorphId,
    MorphWeights, Mover, Outfit, ParameterId, Parameters, PartId, PersonalSpace, Playback, Reach, Repeat,
    StateId, Transform,
};
pub use engine::{Engine, Names, Options, Palette};
pub use error::{Error, ErrorKind};
pub use prepare::Camera;
pub use scene::{
    CapsBuilder, CharacterBuilder, ClipsBuilder, Forward, LayerBuilder, LimbBuilder, LodBuilder,
    LookAtBuilder, PartBuilder, SenseBuilder, SignalBuilder, Skinning, StateBuilder, Then, TransitionBuilder,
};
#[cfg(feature = "render")]
pub use wgpu;
pub use {glam, hecs};

/// What a renderer reads once: each kind of character's meshes, levels of detail, materials and atlases.
pub mod asset {
    pub use crate::assets::CharacterAsset;
    pub use crate::assets::description::{AtlasPage, Lod, Material, MorphDelta, Submesh, TextureMap, Vertex};
    pub use crate::model::Wrap;
}

/// What a renderer reads in every frame, and the view that it asks for.
pub mod frame {
    pub use crate::prepare::{Draw, Frame, Instance, PaletteRegion, Pose, View};
}

/// Drawing a crowd into a program's own `wgpu` render passes.
#[cfg(feature = "render")]
pub mod draw {
    pub use crate::render::{CrowdPass, Light, PassOptions};
}

/// Runs the manual's Rust examples as doctests.
#[cfg(all(doctest, feature = "render"))]
#[doc = include_str!("../docs/library.md")]
struct Manual;

/// For this package's own binary, tests, benchmarks and cast generator. It is no part of the API, and may
/// change in any release.
#[doc(hidden)]
pub mod internal {
    #[cfg(feature = "cli")]
    pub use crate::cli::main;

    pub mod model {
        pub use crate::export::glb;
        pub use crate::model::*;
    }
}
