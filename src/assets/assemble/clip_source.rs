//! What a scene says about one file of clips.

use crate::model::{Humanoid, Model};

/// A file of clips and how to use it.
#[derive(Clone, Copy, Debug)]
pub struct ClipSource<'a> {
    pub model: &'a Model,
    /// What the clip is called. Several takes become `name/take`. `None` keeps the takes' own names.
    pub name: Option<&'a str>,
    /// The only take to use. `None` uses all of them.
    pub take: Option<&'a str>,
    /// Whether the rigs differ, so that the target must keep its own bone lengths. `None` retargets between humanoids
    /// if the names or the format show that they differ.
    pub retarget: Option<bool>,
    /// (source, target) names of bones that are called differently.
    pub bone_map: &'a [(String, String)],
    /// The file's humanoid bones. With `None`, bones are matched by name alone.
    pub humanoid: Option<&'a Humanoid>,
}
