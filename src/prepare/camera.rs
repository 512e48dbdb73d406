//! Throng's own camera.

use glam::camera::rh::proj::directx;
use glam::{Mat3, Mat4, Vec2, Vec3};

/// A perspective camera with Y up. For any other, give the engine a [`View`](crate::frame::View).
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct Camera {
    /// Where it is, in metres.
    pub position: Vec3,
    /// The point in the middle of the picture.
    pub look_at: Vec3,
    /// The vertical field of view, in degrees.
    pub fov: f32,
    /// The height of what lies below it. Only the copy that a frame is prepared for has one other than 0.
    pub(crate) ground_height: f32,
}

impl Default for Camera {
    fn default() -> Self {
        Self::new(Vec3::new(0.0, 2.0, 6.0), Vec3::Y)
    }
}

impl Camera {
    /// A camera with a field of view of 45 degrees.
    pub fn new(position: Vec3, look_at: Vec3) -> Self {
        Self { position, look_at, fov: 45.0, ground_height: 0.0 }
    }

    /// `world_from_view`: the camera's right, up and backward directions.
    pub(crate) fn axes(&self) -> Mat3 {
        let back = (self.position - self.look_at).normalize_or(Vec3::Z);
        let right = Vec3::Y.cross(back).normalize_or(Vec3::X);
        Mat3::from_cols(right, back.cross(right), back)
    }

    /// Half the picture's width and height at a depth of one metre.
    pub(crate) fn slopes(&self, [width, height]: [u32; 2]) -> Vec2 {
        Vec2::new(width as f32 / height as f32, 1.0) * (self.fov.to_radians() / 2.0).tan()
    }

    /// The pixels that a metre covers at a distance of one metre.
    pub(crate) fn focal_pixels(&self, size: [u32; 2]) -> f32 {
        size[1] as f32 / 2.0 / self.slopes(size).y
    }

    /// The distance to the near plane: as far as the subject allows, since GL keeps little depth precision.
    pub(crate) fn near(&self) -> f32 {
        (self.position.distance(self.look_at) * 0.02)
            .min((self.position.y - self.ground_height).abs().max(1.0) * 0.1)
            .max(1e-4)
    }

    /// Depth runs from 1 at the near plane to 0 at infinity.
    pub(crate) fn clip_from_offset(&self, [width, height]: [u32; 2]) -> Mat4 {
        let clip_from_view = directx::perspective_infinite_reverse(
            self.fov.to_radians(),
            width as f32 / height as f32,
            self.near(),
        );
        clip_from_view * Mat4::from_mat3(self.axes().transpose())
    }

    /// A camera that shows all of a box, from the front and above.
    pub(crate) fn framing([low, high]: [Vec3; 2], fov: f32, size: [u32; 2]) -> Self {
        const MARGIN: f32 = 1.06;
        let center = low.midpoint(high);
        let half = (high - low).max(Vec3::splat(1e-3)) / 2.0;
        // A wide crowd is seen from above, one character from about its own height.
        let flatness = 1.0 - half.y / half.max_element();
        let back = Vec3::new(0.38, 0.15 + 0.5 * flatness, 1.0).normalize();
        let camera = Self { fov, ..Self::new(center + back, center) };
        let view_from_offset = Self::new(back, Vec3::ZERO).axes().transpose();
        let slopes = camera.slopes(size) / MARGIN;
        let corners = (0..8)
            .map(|corner| half * Vec3::from([1, 2, 4].map(|bit| if corner & bit == 0 { -1.0 } else { 1.0 })));
        let distances = corners
            .map(|corner| view_from_offset * corner)
            .map(|v| v.z + (v.truncate().abs() / slopes).max_element());
        Self { position: center + back * distances.fold(0.0, f32::max), ..camera }
    }
}
