//! How far the GPU's skinned vertices are from the CPU's.

use crate::engine::Engine;
use crate::error::Error;
use crate::model::PosedPrimitive;
use crate::render::Gpu;

/// Where in each clip to sample. It is no simple fraction, so that it falls between keys.
const PHASE: f32 = 0.37;

/// The largest distance in millimetres, for the scene's first character at rest and in each of its clips.
/// The engine is left with that character alone.
pub fn max_error_mm(engine: &mut Engine, gpu: &Gpu) -> Result<f32, Error> {
    let still = engine.still(None)?;
    let in_clips =
        still.asset.clips.iter().enumerate().map(|(index, clip)| Some((index, clip.duration * PHASE)));
    let mut max_metres = 0.0_f32;
    for at in in_clips.chain([None]) {
        max_metres = max_metres.max(max_distance(&still.pose(at), &still.pose_on(gpu, at)?));
    }
    Ok(max_metres * 1e3)
}

/// Infinite if a position is not a number, which `f32::max` would pass over.
fn max_distance(a: &[PosedPrimitive], b: &[PosedPrimitive]) -> f32 {
    let pairs = a.iter().zip(b).flat_map(|(a, b)| a.positions.iter().zip(&b.positions));
    let distances = pairs.map(|(a, b)| a.distance(*b));
    distances.map(|distance| if distance.is_nan() { f32::INFINITY } else { distance }).fold(0.0, f32::max)
}

#[cfg(test)]
mod tests {
    use glam::Vec3;

    use super::*;

    #[test]
    fn the_worst_vertex_decides_and_one_that_is_no_number_is_the_worst() {
        let mesh = |last| {
            [PosedPrimitive { node: 0, primitive: 0, positions: vec![Vec3::X, last], normals: Vec::new() }]
        };
        assert_eq!(max_distance(&mesh(Vec3::ZERO), &mesh(Vec3::new(0.0, 3.0, 4.0))), 5.0);
        assert_eq!(max_distance(&mesh(Vec3::ZERO), &mesh(Vec3::NAN)), f32::INFINITY);
    }
}
