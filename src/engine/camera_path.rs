//! A scene's camera over time.

use glam::Vec3;

use crate::crowd::{Kind, Plan};
use crate::prepare::Camera;
use crate::scene::Scene;

/// The camera at time 0, then at each waypoint, with its time in seconds.
#[derive(Default)]
pub struct CameraPath(Vec<(f32, Camera)>);

impl CameraPath {
    /// What the scene leaves out is chosen to frame the crowds of `plans`.
    pub fn new(scene: &Scene, plans: &[Plan], kinds: &[Kind], size: [u32; 2]) -> Self {
        let spec = &scene.description.camera;
        let boxes = plans.iter().filter(|plan| plan.count > 0).map(|plan| plan.world_box(&kinds[plan.kind]));
        let crowd = boxes
            .reduce(|[a, b], [c, d]| [a.min(c), b.max(d)])
            .unwrap_or([Vec3::new(-2.0, 0.0, -2.0), Vec3::splat(2.0)]);
        let mut camera = Camera::framing(crowd, spec.fov, size);
        let mut path = Vec::new();
        let waypoints =
            spec.path.iter().map(|waypoint| (waypoint.time, Some(waypoint.position), waypoint.look_at));
        for (time, position, look_at) in [(0.0, spec.position, spec.look_at)].into_iter().chain(waypoints) {
            camera.position = position.map_or(camera.position, |position| position.0.into());
            camera.look_at = look_at.map_or(camera.look_at, |look_at| look_at.0.into());
            path.push((time, camera));
        }
        Self(path)
    }

    pub fn start(&self) -> Camera {
        self.0[0].1
    }

    /// Follows a monotone Hermite curve: it starts and ends at rest, and overshoots no waypoint on any axis.
    pub fn at(&self, seconds: f32) -> Camera {
        let path = &self.0;
        let next = path.partition_point(|waypoint| waypoint.0 <= seconds).max(1);
        let Some(&(end, _)) = path.get(next) else { return path[next - 1].1 };
        let span = end - path[next - 1].0;
        let t = (seconds - path[next - 1].0) / span;
        let follow = |point: fn(&Camera) -> Vec3| {
            let velocity = |index: usize| match (index.checked_sub(1), path.get(index + 1)) {
                (Some(before), Some(after)) => {
                    let slope = |from: &(f32, Camera), to: &(f32, Camera)| {
                        (point(&to.1) - point(&from.1)) / (to.0 - from.0)
                    };
                    let arriving = slope(&path[before], &path[index]);
                    let leaving = slope(&path[index], after);
                    // Fritsch and Carlson's bound (1980), which is 0 where the two slopes differ in sign.
                    let min = 3.0 * arriving.max(leaving).min(Vec3::ZERO);
                    slope(&path[before], after).clamp(min, 3.0 * arriving.min(leaving).max(Vec3::ZERO))
                }
                _ => Vec3::ZERO,
            };
            let bend = (velocity(next - 1) * (1.0 - t) - velocity(next) * t) * span * t * (1.0 - t);
            point(&path[next - 1].1).lerp(point(&path[next].1), t * t * (3.0 - 2.0 * t)) + bend
        };
        Camera {
            position: follow(|camera| camera.position),
            look_at: follow(|camera| camera.look_at),
            ..path[0].1
        }
    }
}
