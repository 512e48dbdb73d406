//! Measures how fast the ground must move under an in-place clip for the feet not to slide.
//!
//! A foot rolls from heel to toe, so none of its bones is still for long, but the vertices that touch the
//! ground are. The result is the most common speed among those vertices, because a planted sole has more of
//! them than a dragging toe or the tip of a sword.

use glam::Vec3;

use super::median;
use crate::model::{Clip, Mesh, Model, Pose, Primitive};

const STEPS: usize = 120;
/// The number of poses in which the whole model is searched for its soles.
const SEARCH_STEPS: usize = 12;
/// About how many vertices are followed.
const PROBES: usize = 1024;
/// A vertex belongs to a sole if it comes this near to the ground, as a fraction of the model's height.
const SOLE_HEIGHT: f32 = 0.02;
/// A vertex counts as planted while it is in this lowest fraction of its own range of heights.
const PLANTED: f32 = 0.15;
/// A speed below this, in model heights a second, counts as standing still.
const STANDING: f32 = 0.03;

/// Model units a second at which planted feet move along -Z: zero for an idle, negative for walking
/// backward. Feet are found by how they move, so any number of legs will do.
pub fn ground_speed(model: &Model, clip: usize) -> f32 {
    let clip = &model.clips[clip];
    if clip.duration <= 0.0 {
        return 0.0;
    }
    let coarse = paths(model, clip, SEARCH_STEPS);
    // The ground is the median of each pose's lowest point. The minimum would be wrong, because weapons and
    // toes dip through the ground.
    let lowest_at = |step: usize| coarse.iter().map(|path| path[step].y).fold(f32::MAX, f32::min);
    let ground = median((0..SEARCH_STEPS).map(lowest_at).collect()).unwrap_or(0.0);
    let height = bounds(coarse.iter().flatten()).1.y - ground;
    let is_sole = |path: &Vec<Vec3>| bounds(path).0.y <= ground + SOLE_HEIGHT * height;
    let soles = thinned(model, &coarse.iter().map(is_sole).collect::<Vec<_>>());

    let mut speeds = Vec::new();
    for path in paths(&soles, clip, STEPS).into_iter().filter(is_sole) {
        let (low, high) = bounds(&path);
        let ceiling = low.y + (PLANTED * (high.y - low.y)).max(1e-3 * height);
        let planted = path.windows(2).filter(|pair| pair[0].y.max(pair[1].y) <= ceiling);
        speeds.extend(planted.map(|pair| (pair[0].z - pair[1].z) * STEPS as f32 / clip.duration));
    }
    commonest(speeds).filter(|speed| speed.abs() > STANDING * height).unwrap_or(0.0)
}

/// The middle of the narrowest range that holds half of `values`.
fn commonest(mut values: Vec<f32>) -> Option<f32> {
    values.sort_by(f32::total_cmp);
    let width = |half: &[f32]| half[half.len() - 1] - half[0];
    let narrowest = values.windows(values.len() / 2 + 1).min_by(|a, b| width(a).total_cmp(&width(b)))?;
    Some(narrowest[narrowest.len() / 2])
}

/// Each vertex's position at `steps + 1` evenly spaced times. A model without a mesh gives its nodes'
/// positions.
fn paths(model: &Model, clip: &Clip, steps: usize) -> Vec<Vec<Vec3>> {
    let mut paths = Vec::new();
    for step in 0..=steps {
        let pose = Pose::sample(model, clip, clip.duration * step as f32 / steps as f32);
        let mut points: Vec<Vec3> = pose.deform(model).into_iter().flat_map(|it| it.positions).collect();
        if points.is_empty() {
            points.extend(pose.model_from_nodes(model).iter().map(|it| Vec3::from(it.translation)));
        }
        paths.resize(points.len(), Vec::new());
        paths.iter_mut().zip(points).for_each(|(path, point)| path.push(point));
    }
    paths
}

/// A copy of the nodes and skins of `model`, whose meshes hold only an even sample of the `wanted` vertices.
fn thinned(model: &Model, wanted: &[bool]) -> Model {
    let every = wanted.iter().filter(|&&wanted| wanted).count().div_ceil(PROBES);
    let mut wanted = wanted.iter();
    let mut counter = (0..every).cycle();
    let mut thin = |primitive: &Primitive| {
        let mut kept = Primitive::default();
        for (vertex, (position, &wanted)) in primitive.positions.iter().zip(&mut wanted).enumerate() {
            if wanted && counter.next() == Some(0) {
                kept.positions.push(*position);
                kept.influences.extend(primitive.influences.get(vertex));
            }
        }
        kept
    };
    let mut thinned = Model { nodes: model.nodes.clone(), skins: model.skins.clone(), ..Default::default() };
    for (node, _, mesh) in model.mesh_nodes() {
        thinned.nodes[node].mesh = Some(thinned.meshes.len());
        thinned
            .meshes
            .push(Mesh { primitives: mesh.primitives.iter().map(&mut thin).collect(), ..Default::default() });
    }
    thinned
}

fn bounds<'a>(points: impl IntoIterator<Item = &'a Vec3>) -> (Vec3, Vec3) {
    points.into_iter().fold((Vec3::MAX, Vec3::MIN), |(low, high), &point| (low.min(point), high.max(point)))
}
