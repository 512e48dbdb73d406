//! Measures how fast the ground must move under an in-place clip for the feet not to slide.
//!
//! A foot rolls from heel to toe, so none of its bones is still for long, but the vertices that touch the
//! ground are. The result is the most common speed among those vertices, because a planted sole has more of
//! them than a dragging toe.

use glam::Vec3;

use super::median;
use crate::model::{Bone, Clip, Mesh, Model, Pose, Primitive, Side};

const STEPS: usize = 120;
/// The number of poses in which the soles are searched for.
const SEARCH_STEPS: usize = 12;
/// About how many vertices are searched, and how many are then followed.
const CANDIDATES: usize = 16_384;
const PROBES: usize = 1024;
/// A vertex belongs to a sole if it comes this near to the ground, as a fraction of the model's height.
const SOLE_HEIGHT: f32 = 0.02;
/// A vertex counts as planted while it is in this lowest fraction of its own range of heights.
const PLANTED: f32 = 0.15;
/// A speed below this, in model heights a second, counts as standing still.
const STANDING: f32 = 0.03;

/// The vertices of a model that may be its soles.
pub struct Feet {
    /// The model's nodes, with only an even sample of those vertices.
    model: Model,
    /// Of the body.
    height: f32,
}

impl Feet {
    /// A humanoid's are the vertices of its feet. Other feet are found by how they move, so any number of legs will do.
    pub fn new(model: &Model) -> Self {
        let at_rest = Pose::rest(model);
        let subtree = |node: usize| -> Vec<bool> {
            let mut is_below = vec![false; model.nodes.len()];
            for index in model.parents_first() {
                is_below[index] =
                    index == node || model.nodes[index].parent.is_some_and(|parent| is_below[parent]);
            }
            is_below
        };
        // The nodes that a vertex follows most, and whether its mesh bends. A prop's does not.
        let mut owners = Vec::new();
        for (index, node, mesh) in model.mesh_nodes() {
            let first = owners.len();
            for primitive in &mesh.primitives {
                let skin = node
                    .skin
                    .filter(|_| !primitive.influences.is_empty())
                    .map(|skin| &model.skins[skin].joints);
                let owner = |vertex: usize| {
                    skin.map_or(index, |joints| {
                        joints[usize::from(primitive.influences[vertex].joints[0])].node
                    })
                };
                owners.extend((0..primitive.positions.len()).map(|vertex| (owner(vertex), false)));
            }
            let bends = owners[first..].windows(2).any(|pair| pair[0] != pair[1]);
            owners[first..].iter_mut().for_each(|owner| owner.1 = bends);
        }

        let placed = at_rest.model_from_nodes(model);
        let points: Vec<Vec3> = at_rest.deform(model).into_iter().flat_map(|it| it.positions).collect();
        let joints =
            bounds(&owners.iter().map(|owner| placed[owner.0].translation.into()).collect::<Vec<_>>());
        let bending = bounds(points.iter().zip(&owners).filter(|(_, owner)| owner.1).map(|(point, _)| point));
        let bends_to_the_ground = bending.0.y <= joints.0.y + 0.1 * (joints.1.y - joints.0.y);
        let is_body: Vec<bool> = owners.iter().map(|owner| owner.1 || !bends_to_the_ground).collect();
        let body =
            bounds(points.iter().zip(&is_body).filter(|(_, is_body)| **is_body).map(|(point, _)| point));

        let ends = Side::BOTH
            .map(|side| Bone::leg(side).into_iter().rev().find_map(|bone| model.humanoid.get(bone)));
        let feet: Vec<Vec<bool>> = ends.into_iter().flatten().map(subtree).collect();
        let is_foot: Vec<bool> = owners.iter().map(|owner| feet.iter().any(|foot| foot[owner.0])).collect();
        let has_feet = model.humanoid.is_complete() && is_foot.contains(&true);
        let bones = bounds(&placed.iter().map(|matrix| matrix.translation.into()).collect::<Vec<_>>());
        let (low, high) = if points.is_empty() { bones } else { body };
        Self {
            model: thinned(model, if has_feet { &is_foot } else { &is_body }, CANDIDATES),
            height: high.y - low.y,
        }
    }

    /// Model units a second at which planted feet move along -Z: zero for an idle, negative for walking backward.
    pub fn ground_speed(&self, clip: &Clip) -> f32 {
        if clip.duration > 0.0 { ground_speed(&self.model, self.height, clip) } else { 0.0 }
    }
}

fn ground_speed(model: &Model, height: f32, clip: &Clip) -> f32 {
    let coarse = paths(model, clip, SEARCH_STEPS);
    // The ground is the median of each pose's lowest point. The minimum would be wrong, because toes dip through
    // the ground.
    let lowest_at = |step: usize| coarse.iter().map(|path| path[step].y).fold(f32::MAX, f32::min);
    let ground = median((0..SEARCH_STEPS).map(lowest_at).collect()).unwrap_or(0.0);
    let is_sole = |path: &Vec<Vec3>| bounds(path).0.y <= ground + SOLE_HEIGHT * height;
    let soles = thinned(model, &coarse.iter().map(is_sole).collect::<Vec<_>>(), PROBES);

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

/// A copy of the nodes and skins of `model`, whose meshes hold only an even sample of about `count` of the
/// `wanted` vertices.
fn thinned(model: &Model, wanted: &[bool], count: usize) -> Model {
    let every = wanted.iter().filter(|&&wanted| wanted).count().div_ceil(count);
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
