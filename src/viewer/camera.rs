//! How the pointer, the keys and a followed character move the camera.
//!
//! Pointer movements are in units of the picture's height, with x to the right and y down.

use std::f32::consts::{FRAC_PI_2, PI};

use glam::{Vec2, Vec3};

use crate::prepare::Camera;

/// Just short of straight up or down, where the picture would spin.
const MAX_ELEVATION: f32 = FRAC_PI_2 - 0.02;
/// The limits on the distance from the camera to its look-at point, in metres.
const MIN_DISTANCE: f32 = 0.01;
const MAX_DISTANCE: f32 = 100_000.0;
/// The factor by which one notch of the wheel changes the distance or the speed.
pub const NOTCH: f32 = 1.18;

/// Orbits the camera around its look-at point, as if the pointer were dragging the scene.
pub fn orbit(camera: Camera, drag: Vec2) -> Camera {
    let offset = rotated(camera.position - camera.look_at, Vec2::new(-drag.x, drag.y) * PI);
    Camera { position: camera.look_at + offset, ..camera }
}

/// Rotates the camera in place, in the direction of the drag.
pub fn look_around(camera: Camera, drag: Vec2) -> Camera {
    let offset = rotated(camera.look_at - camera.position, -drag * 2.0 * camera.fov.to_radians());
    Camera { look_at: camera.position + offset, ..camera }
}

/// Pans the camera so that points at the depth of `look_at` stay under the pointer.
pub fn pan(camera: Camera, drag: Vec2) -> Camera {
    let height_in_metres = 2.0 * distance(camera) * (camera.fov.to_radians() / 2.0).tan();
    moved(camera, camera.axes() * Vec3::new(-drag.x, drag.y, 0.0) * height_in_metres)
}

pub fn zoom(camera: Camera, notches: f32) -> Camera {
    at_distance(camera, distance(camera) * NOTCH.powf(-notches))
}

/// Moves the camera by `metres`: x to the camera's right, y up in the world, and z forward.
pub fn fly(camera: Camera, metres: Vec3) -> Camera {
    let axes = camera.axes();
    moved(camera, axes.x_axis * metres.x + Vec3::Y * metres.y - axes.z_axis * metres.z)
}

pub fn distance(camera: Camera) -> f32 {
    camera.position.distance(camera.look_at)
}

fn at_distance(camera: Camera, metres: f32) -> Camera {
    // Far from the origin, a smaller offset would be lost in rounding, and the direction with it.
    let min_distance = MIN_DISTANCE.max(camera.look_at.length() * 1e-4).min(MAX_DISTANCE);
    Camera {
        position: camera.look_at + camera.axes().z_axis * metres.clamp(min_distance, MAX_DISTANCE),
        ..camera
    }
}

fn moved(camera: Camera, by: Vec3) -> Camera {
    Camera { position: camera.position + by, look_at: camera.look_at + by, ..camera }
}

/// `offset` with `radians` added to its heading and its elevation.
fn rotated(offset: Vec3, radians: Vec2) -> Vec3 {
    let heading = offset.x.atan2(offset.z) + radians.x;
    let elevation =
        (offset.y.atan2(offset.x.hypot(offset.z)) + radians.y).clamp(-MAX_ELEVATION, MAX_ELEVATION);
    let horizontal = elevation.cos();
    Vec3::new(heading.sin() * horizontal, elevation.sin(), heading.cos() * horizontal)
        * offset.length().max(MIN_DISTANCE)
}

/// Eases the camera towards a character, then matches the character's movement exactly, so that the character
/// stays steady in the picture.
#[derive(Clone, Copy, Debug)]
pub struct FollowCamera {
    /// Where the character was in the last frame.
    center: Vec3,
    /// The distance that the camera is easing to. `None` once it is reached or the user zooms.
    pub approach: Option<f32>,
}

impl FollowCamera {
    /// The rate of exponential smoothing: `exp(-SMOOTHING_RATE)` of the distance remains after one second.
    const SMOOTHING_RATE: f32 = 6.0;
    /// The minimum downward angle on arrival, in radians, so that the camera sees over neighbouring
    /// characters.
    const MIN_ELEVATION: f32 = 0.4;

    /// Starts following a character of `size` metres, which will fill about half the picture's height.
    pub fn new(camera: Camera, center: Vec3, size: f32) -> Self {
        let framed = size / (camera.fov.to_radians() / 2.0).tan();
        Self { center, approach: Some(framed.min(camera.position.distance(center))) }
    }

    pub fn step(&mut self, camera: Camera, center: Vec3, seconds: f32) -> Camera {
        let ease = 1.0 - (-Self::SMOOTHING_RATE * seconds).exp();
        let mut camera = moved(camera, center - std::mem::replace(&mut self.center, center));
        camera.look_at = camera.look_at.lerp(center, ease);
        let Some(goal) = self.approach else { return camera };
        let remaining = distance(camera) - goal;
        if remaining.abs().max(camera.look_at.distance(center)) < goal * 0.002 {
            self.approach = None;
        }
        let rise = (Self::MIN_ELEVATION - camera.axes().z_axis.y.clamp(-1.0, 1.0).asin()).max(0.0) * ease;
        at_distance(orbit(camera, Vec2::Y * rise / PI), goal + remaining * (1.0 - ease))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn start() -> Camera {
        Camera::new(Vec3::new(1.0, 2.0, 10.0), Vec3::new(1.0, 2.0, 0.0))
    }

    #[track_caller]
    fn assert_near(actual: Vec3, expected: [f32; 3]) {
        assert!(actual.abs_diff_eq(expected.into(), 1e-3), "{actual} is not {expected:?}");
    }

    #[test]
    fn dragging_right_orbits_to_the_left_and_looks_to_the_right() {
        let orbited = orbit(start(), Vec2::new(0.5, 0.0));
        assert_near(orbited.position, [-9.0, 2.0, 0.0]);
        assert_eq!(orbited.look_at, start().look_at);
        let rotated = look_around(start(), Vec2::new(1.0, 0.0));
        assert_near(rotated.look_at, [11.0, 2.0, 10.0]);
        assert_eq!(rotated.position, start().position);
    }

    #[test]
    fn no_drag_tips_the_camera_over() {
        for drag in [Vec2::Y * 5.0, Vec2::Y * -5.0] {
            for camera in [orbit(start(), drag), look_around(start(), drag)] {
                assert_near(camera.axes().x_axis, [1.0, 0.0, 0.0]);
                assert!((camera.axes().z_axis.y - drag.y.signum()).abs() < 1e-3);
                assert!((distance(camera) - 10.0).abs() < 1e-3);
            }
        }
    }

    #[test]
    fn panning_keeps_the_scene_under_the_pointer() {
        let camera = pan(start(), Vec2::new(0.25, 0.125));
        let in_clip = camera.clip_from_offset([600, 600]).project_point3(start().look_at - camera.position);
        assert_near(in_clip.with_z(0.0), [0.5, -0.25, 0.0]);
    }

    #[test]
    fn zooming_is_reversible_and_never_loses_the_direction() {
        assert!(distance(zoom(start(), 3.0)) < 7.0);
        assert_near(zoom(zoom(start(), 3.0), -3.0).position, [1.0, 2.0, 10.0]);
        let far_out = Camera::new(Vec3::new(9000.0, 3.0, 9004.0), Vec3::new(9000.0, 0.0, 9000.0));
        for notches in [1e4, -1e4] {
            assert_near(zoom(far_out, notches).axes().z_axis, [0.0, 0.6, 0.8]);
        }
    }

    #[test]
    fn flying_goes_where_it_looks_but_rises_straight_up() {
        let camera = Camera::new(Vec3::new(0.0, 3.0, 4.0), Vec3::ZERO);
        assert_near(fly(camera, Vec3::Z * 5.0).position, [0.0; 3]);
        assert_near(fly(camera, Vec3::new(1.0, 2.0, 0.0)).look_at, [1.0, 2.0, 0.0]);
    }

    #[test]
    fn a_follower_frames_a_runner_at_any_frame_rate() {
        for frames in [30, 720] {
            let mut center = Vec3::new(5.0, 1.0, -40.0);
            let mut camera = start();
            let mut follow_camera = FollowCamera::new(start(), center, 2.0);
            for _ in 0..frames {
                center.x += 9.0 / frames as f32;
                camera = follow_camera.step(camera, center, 3.0 / frames as f32);
            }
            assert_near(camera.look_at, center.into());
            assert!((distance(camera) - 4.83).abs() < 0.03, "{}", distance(camera));
            assert_eq!(follow_camera.approach, None);
            assert!(camera.position.y > 2.5, "it sees over heads from {}", camera.position);
        }
    }
}
