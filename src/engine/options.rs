//! Settings from a program or the command line that override a scene's keys.

use std::sync::Arc;

use crate::assets::Cache;
use crate::error::{Error, ErrorKind};
use crate::limits;
use crate::progress::Progress;
use crate::scene::{Override, Shortcuts};

/// How to run a scene. These settings take precedence over its file.
///
/// Engines that are loaded with the same options, or with clones of them, share their assets: a load bakes only
/// what no living engine has baked from the same files and keys. The options themselves hold no assets.
#[derive(Clone, Debug)]
#[must_use]
pub struct Options {
    pub(crate) count: Option<u64>,
    /// 0 means one thread for each core.
    pub(crate) threads: usize,
    pub(crate) seed: Option<u64>,
    pub(crate) size: [u32; 2],
    pub(crate) no_shortcuts: bool,
    pub(crate) no_cull: bool,
    /// Whether to bake levels of detail, which a still pose does not need.
    pub(crate) simplify: bool,
    pub(crate) overrides: Vec<String>,
    pub(crate) cache: Arc<Cache>,
    pub(crate) progress: Progress,
}

impl Default for Options {
    fn default() -> Self {
        Self {
            count: None,
            threads: 0,
            seed: None,
            size: [1920, 1080],
            no_shortcuts: false,
            no_cull: false,
            simplify: true,
            overrides: Vec::new(),
            cache: Arc::default(),
            progress: Progress::default(),
        }
    }
}

impl Options {
    /// Sets the total number of characters, shared among the crowds in proportion.
    pub fn count(self, count: u64) -> Self {
        Self { count: Some(count), ..self }
    }

    /// Sets the number of worker threads. The default is one for each core.
    pub fn threads(self, threads: usize) -> Self {
        Self { threads, ..self }
    }

    /// Overrides the scene's `seed`.
    pub fn seed(self, seed: u64) -> Self {
        Self { seed: Some(seed), ..self }
    }

    /// Sets the viewport size in pixels, which culling and LOD selection use. The default is 1920 by 1080.
    pub fn size(self, width: u32, height: u32) -> Self {
        Self { size: [width, height], ..self }
    }

    /// Gives every character its own full pose in every step.
    pub fn no_shortcuts(self) -> Self {
        Self { no_shortcuts: true, ..self }
    }

    /// Overrides one key of the scene, as in `render.quality=2` or `crowds.0.play=Run`.
    pub fn set(mut self, key_and_value: impl Into<String>) -> Self {
        self.overrides.push(key_and_value.into());
        self
    }

    pub(super) fn parsed_overrides(&self) -> Result<Vec<Override>, Error> {
        self.overrides
            .iter()
            .map(|text| text.parse().map_err(|cause| Error::new(ErrorKind::InvalidScene, cause)))
            .collect()
    }

    pub(super) fn shortcuts(&self, scene: Shortcuts) -> Shortcuts {
        if self.no_shortcuts {
            Shortcuts::NONE
        } else {
            Shortcuts { cull: scene.cull && !self.no_cull, ..scene }
        }
    }

    pub(super) fn check(&self) -> Result<(), Error> {
        limits::THREADS.check(self.threads)?;
        limits::CHARACTERS.check(self.count.unwrap_or(0))?;
        self.size.into_iter().try_for_each(|side| limits::PICTURE_SIDE.check(side))?;
        if self.size.contains(&0) {
            Err(Error::new(ErrorKind::InvalidArgument, "a picture needs at least one pixel"))
        } else {
            Ok(())
        }
    }
}
