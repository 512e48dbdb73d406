//! The camera and the shadow cascades, as tests on spheres.

use glam::{Vec3, Vec4};

use crate::frame::{Frame, MOST_CASCADES};

/// A point's distances outside the four sides of the view, and its depth along it.
#[derive(Clone, Copy)]
struct Bearing {
    outside: Vec4,
    depth: f32,
}

pub struct Eye {
    pub position: Vec3,
    /// The x, y and z of the four sides' outward normals.
    sides: [Vec4; 3],
    forward: Vec3,
    /// How a shadow's bearing changes for each metre that it falls.
    shadow_per_metre: Bearing,
    /// For each cascade, the depths that it serves, widened by what its filter reads.
    nears: Vec4,
    fars: Vec4,
    /// The widest of those filters, in metres.
    blur: f32,
}

impl Eye {
    pub fn new(frame: &Frame) -> Self {
        let (axes, slopes) = (frame.camera.axes(), frame.camera.slopes(frame.size));
        let (right, up, forward) = (axes.x_axis, axes.y_axis, -axes.z_axis);
        let normals = [(right, slopes.x), (-right, slopes.x), (up, slopes.y), (-up, slopes.y)]
            .map(|(across, slope)| (across - forward * slope).normalize());
        let mut eye = Self {
            position: frame.camera.position,
            sides: [0, 1, 2].map(|axis| normals.map(|normal| normal[axis]).into()),
            forward,
            shadow_per_metre: Bearing { outside: Vec4::ZERO, depth: 0.0 },
            nears: Vec4::INFINITY,
            fars: Vec4::NEG_INFINITY,
            blur: 0.0,
        };
        eye.shadow_per_metre = eye.bearing(-frame.lighting.to_sun / frame.lighting.to_sun.y);
        for (index, cascade) in frame.cascades.iter().enumerate().take(MOST_CASCADES) {
            eye.blur = 4.0 * cascade.texel;
            (eye.nears[index], eye.fars[index]) = (cascade.near - eye.blur, cascade.far + eye.blur);
        }
        eye
    }

    #[inline]
    fn bearing(&self, offset: Vec3) -> Bearing {
        let [x, y, z] = self.sides;
        Bearing { outside: x * offset.x + y * offset.y + z * offset.z, depth: self.forward.dot(offset) }
    }

    /// A bit for the camera and for each cascade that needs a sphere whose centre is at `offset` from
    /// the eye and `height` above the ground.
    #[inline]
    pub fn views(&self, offset: Vec3, radius: f32, height: f32) -> u32 {
        let Bearing { outside, depth } = self.bearing(offset);
        let is_seen = outside.cmple(Vec4::splat(radius)).all() & (depth >= -radius);

        // A cascade needs a caster whose shadow, on its way to the ground, enters its slice of the view.
        let (fall, shadow) = (height.abs() + radius, self.shadow_per_metre);
        let enters = (outside + shadow.outside.min(Vec4::ZERO) * fall).cmple(Vec4::splat(radius + self.blur));
        let nearest = Vec4::splat(depth - radius + shadow.depth.min(0.0) * fall);
        let farthest = Vec4::splat(depth + radius + shadow.depth.max(0.0) * fall);
        let cascades = (farthest.cmpgt(self.nears) & nearest.cmplt(self.fars)).bitmask();
        u32::from(is_seen) | if enters.all() { cascades << 1 } else { 0 }
    }
}
