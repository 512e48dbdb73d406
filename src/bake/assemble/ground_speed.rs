//! How fast the ground must pass under an in-place clip for its feet not to slide.

use glam::Vec3;

use super::median;
use super::rebind::BoundMesh;
use crate::model::{Model, Pose};

const STEPS: usize = 120;
/// A foot comes this near to the ground, as a share of the rig's height.
const FOOT_HEIGHT: f32 = 0.12;
/// A foot is planted in this lowest share of its own rise.
const PLANTED: f32 = 0.15;
/// Slower than this, in heights of the rig a second, is shuffling on the spot.
const STANDING: f32 = 0.05;

/// Model units a second at which planted feet move along -Z: zero for an idle, negative for walking
/// backward. Feet are found by how they move, so any number of legs will do.
pub fn ground_speed(model: &Model, clip: usize) -> f32 {
    let clip = &model.clips[clip];
    let bones = bones(model);
    if clip.duration <= 0.0 || bones.is_empty() {
        return 0.0;
    }
    let step = clip.duration / STEPS as f32;
    let mut paths: Vec<Vec<Vec3>> = vec![Vec::new(); bones.len()];
    for frame in 0..=STEPS {
        let model_from_nodes = Pose::sample(model, clip, frame as f32 * step).model_from_nodes(model);
        for (path, &bone) in paths.iter_mut().zip(&bones) {
            path.push(model_from_nodes[bone].translation.into());
        }
    }
    let (lowest, highest) = bounds(paths.iter().flatten());
    let height = highest.y - lowest.y;
    paths.retain(|path| bounds(path).0.y <= lowest.y + FOOT_HEIGHT * height);
    // Roots, tails and hems are low too, but do not stride.
    let stride = |path: &Vec<Vec3>| bounds(path).1.z - bounds(path).0.z;
    let longest = paths.iter().map(stride).fold(0.0, f32::max);
    paths.retain(|path| stride(path) >= 0.5 * longest);

    let mut speeds = Vec::new();
    for path in &paths {
        let (low, high) = bounds(path);
        let planted =
            path.windows(2).filter(|pair| pair[0].y.max(pair[1].y) <= low.y + PLANTED * (high.y - low.y));
        speeds.extend(planted.map(|pair| (pair[0].z - pair[1].z) / step));
    }
    median(speeds).filter(|speed| speed.abs() > STANDING * height).unwrap_or(0.0)
}

/// The nodes that move vertices, which leaves out IK controls; all nodes where there is no mesh.
fn bones(model: &Model) -> Vec<usize> {
    let joints = model.mesh_nodes().flat_map(|(node, _, mesh)| BoundMesh::new(model, node, mesh).joints);
    let mut bones: Vec<usize> = joints.map(|joint| joint.node).collect();
    bones.sort_unstable();
    bones.dedup();
    if bones.is_empty() { (0..model.nodes.len()).collect() } else { bones }
}

fn bounds<'a>(points: impl IntoIterator<Item = &'a Vec3>) -> (Vec3, Vec3) {
    points.into_iter().fold((Vec3::MAX, Vec3::MIN), |(low, high), &point| (low.min(point), high.max(point)))
}
