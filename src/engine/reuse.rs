//! For commands that load a scene many times, so that they bake only what changes.

use std::path::Path;
use std::sync::Arc;

use super::{Engine, Options, source};
use crate::assets::{self, CharacterAsset, LoadedWorld, Prototype};
use crate::digest::Digest;
use crate::error::Error;

/// Keeps an engine's assets for the next load, without its crowd or its threads.
#[derive(Default)]
pub struct Baked {
    _assets: Vec<Arc<CharacterAsset>>,
    _prototypes: Vec<Arc<Prototype>>,
    _level: Option<Arc<LoadedWorld>>,
}

impl Engine {
    pub(crate) fn baked(&self) -> Baked {
        Baked {
            _assets: self.assets.clone(),
            _prototypes: self.prototypes.clone(),
            _level: self.level.clone(),
        }
    }

    /// `options`, for loads that share this engine's assets.
    pub(crate) fn share_with(&self, options: Options) -> Options {
        Options { cache: Arc::clone(&self.cache), ..options }
    }
}

/// Loads with equal keys bake the same. It reads only the scene.
pub fn bake_keys(path: &Path, options: &Options) -> Result<Vec<Digest>, Error> {
    let scene = source::read_scene(path, &options.parsed_overrides()?)?;
    Ok(assets::bake_keys(&scene, options.simplify))
}
