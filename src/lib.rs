//! Throng animates and draws very large crowds of skinned, morphing, individually dressed characters.
//!
//! The library runs a scene with no window and no GPU. Each character is one [`hecs`] entity, and
//! [`Engine::step`] takes all of them through `think`, `advance`, `steer`, `cull` and `pose`.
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

#![deny(unsafe_code)]
#![warn(missing_docs)]

mod animation;
mod assets;
mod cli;
mod crowd;
mod engine;
#[expect(dead_code, reason = "the engine does not return it yet")]
mod error;
mod export;
mod format;
mod frame;
mod import;
mod limits;
mod lookup;
mod measure;
#[expect(missing_docs, reason = "only `internal` exposes it")]
mod model;
mod output;
mod random;
mod render;
mod scene;
mod text;
mod viewer;

pub use crowd::{
    Blend, CharacterId, ClipId, Event, EventId, JointId, LayerId, Layers, LimbId, LookAt, Member, MorphId,
    MorphWeights, Mover, Outfit, ParameterId, Parameters, PartId, PersonalSpace, Playback, Reach, Repeat,
    StateId, Transform,
};
pub use engine::{Engine, Error, Names, Options, Palette};
pub use frame::Camera;
pub use scene::{
    CharacterBuilder, ClipsBuilder, LayerBuilder, LimbBuilder, LodBuilder, LookAtBuilder, PartBuilder,
    StateBuilder, TransitionBuilder,
};
pub use {glam, hecs};

/// Runs the manual's Rust examples as doctests.
#[cfg(doctest)]
#[doc = include_str!("../docs/library.md")]
struct Manual;

/// For this package's own binary, benchmarks and cast generator. It is no part of the API, and may
/// change in any release.
#[doc(hidden)]
pub mod internal {
    pub use crate::cli::main;

    pub mod model {
        pub use crate::export::glb;
        pub use crate::model::*;
    }
}
