//! A level, ready to be drawn and walked on.

mod chunks;
mod flatten;

use std::sync::Arc;

use glam::{Affine3A, Vec3};

pub use self::chunks::Scenery;
pub use self::flatten::Flattened;
use crate::navigation::Ground;

/// Everything in it is in metres, in the world.
#[derive(Debug)]
pub struct WorldAsset {
    /// `None` for a level without triangles.
    pub scenery: Option<Arc<Scenery>>,
    pub ground: Arc<Ground>,
    pub landmarks: Vec<Landmark>,
}

/// A named node of the level.
#[derive(Clone, Debug)]
pub struct Landmark {
    pub name: String,
    pub world_from_node: Affine3A,
    /// The box around its meshes and those below it. Without any, it is around the node's cube from -1 to 1.
    pub bounds: [Vec3; 2],
}

/// The smallest box around `points`.
pub fn box_around(points: impl IntoIterator<Item = Vec3>) -> Option<[Vec3; 2]> {
    points.into_iter().map(|point| [point; 2]).reduce(|[a, b], [c, d]| [a.min(c), b.max(d)])
}
