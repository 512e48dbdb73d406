//! A scene's camera and light, with the defaults that depend on its crowd.

use glam::Vec3;

use crate::crowd::{Kind, Plan};
use crate::frame::{Camera, Lighting, Shadows};
use crate::scene::{Color, Scene};

/// What the background is where the scene has no sky.
const PLAIN_BACKGROUND: Vec3 = Vec3::new(0.05, 0.055, 0.065);

/// The scene's characters at their largest, in metres.
#[derive(Clone, Copy, Default)]
pub struct Largest {
    /// The diagonal at rest.
    pub size: f32,
    /// The top at rest.
    pub height: f32,
    /// The highest that any pose reaches.
    pub reach: f32,
}

pub fn largest(plans: &[Plan], kinds: &[Kind]) -> Largest {
    let scales = plans
        .iter()
        .map(|plan| (plan.kind, plan.largest_scale()))
        .chain((0..kinds.len()).map(|kind| (kind, 1.0)));
    scales.fold(Largest::default(), |largest, (kind, scale)| {
        let character = &kinds[kind].character;
        let (bounds, scale) = (&character.bounds, scale * character.scale);
        Largest {
            size: largest.size.max(bounds.size() * scale),
            height: largest.height.max((bounds.rest[1].y + character.lift) * scale),
            reach: largest
                .reach
                .max((bounds.center_height + character.lift + bounds.radius + bounds.morph_reach) * scale),
        }
    })
}

/// The camera at time 0, then at each waypoint.
pub fn camera_path(scene: &Scene, plans: &[Plan], kinds: &[Kind], size: [u32; 2]) -> Vec<(f32, Camera)> {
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
    path
}

/// Shifts a camera's path so that it starts by looking at the largest crowd, if it would look past it.
pub fn keep_in_view(path: &mut [(f32, Camera)], plans: &[Plan], kinds: &[Kind]) {
    let Some(plan) = plans.iter().max_by_key(|plan| plan.count) else { return };
    let ([least, most], look_at) = (plan.world_box(&kinds[plan.kind]), path[0].1.look_at);
    let shift = (look_at.clamp(least, most) - look_at).with_y(0.0);
    for (_, camera) in path {
        camera.position += shift;
        camera.look_at += shift;
    }
}

/// A Hermite curve through the waypoints, which starts and ends at rest, and on no axis swings past one.
pub fn camera_at(path: &[(f32, Camera)], seconds: f32) -> Camera {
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
                let (arriving, leaving) = (slope(&path[before], &path[index]), slope(&path[index], after));
                // Fritsch and Carlson's bound (1980), which is 0 where the two differ in sign.
                let least = 3.0 * arriving.max(leaving).min(Vec3::ZERO);
                slope(&path[before], after).clamp(least, 3.0 * arriving.min(leaving).max(Vec3::ZERO))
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

pub fn lighting(scene: &Scene, camera: &Camera, largest: Largest) -> Lighting {
    let render = &scene.description.render;
    let linear = |color: Color| Vec3::from(color.linear());
    let sun = render.sun.0.unwrap_or_default();
    let ((sin_azimuth, cos_azimuth), (height, level)) =
        (sun.azimuth.to_radians().sin_cos(), sun.elevation.to_radians().sin_cos());
    let usual_haze = (camera.position.distance(camera.look_at) * 7.0).max(largest.size * 130.0);
    let usual_tile = (largest.height.max(largest.size / 3.0) / 2.0).log2().round().exp2();
    Lighting {
        to_sun: Vec3::new(sin_azimuth * level, height, cos_azimuth * level),
        sun: render.sun.0.map_or(Vec3::ZERO, |sun| linear(sun.color) * sun.intensity),
        ambient_sky: render.ambient.0.map_or(Vec3::ZERO, |ambient| linear(ambient.sky) * ambient.intensity),
        ambient_ground: render
            .ambient
            .0
            .map_or(Vec3::ZERO, |ambient| linear(ambient.ground) * ambient.intensity),
        zenith: render.sky.0.map_or(PLAIN_BACKGROUND, |sky| linear(sky.zenith)),
        horizon: render.sky.0.map_or(PLAIN_BACKGROUND, |sky| linear(sky.horizon)),
        clouds: render.sky.0.map_or(0.0, |sky| sky.clouds),
        haze_distance: render.haze.0.map_or(f32::INFINITY, |haze| haze.distance.unwrap_or(usual_haze)),
        ground: render.ground.0.map(|ground| (linear(ground.color), ground.tile.unwrap_or(usual_tile))),
        shadows: render.shadows.0.filter(|_| render.sun.0.is_some()).map(|shadows| Shadows {
            cascades: shadows.cascades as usize,
            resolution: shadows.resolution,
            distance: shadows.distance,
        }),
        exposure: render.exposure,
        tone_mapping: render.tone_mapping,
    }
}
