//! Flat-faced shapes, for things that are built and not grown.

use std::ops::Range;

use glam::{Vec2, Vec3, vec3};

use super::curve::euler_rotation;
use super::paint::Paint;
use super::shape::{Face, Shape, Vertex};

pub type Span = Range<f32>;

/// From `-half` to `half`.
pub fn about(half: f32) -> Span {
    -half..half
}

/// A convex polygon, with its corners anticlockwise as seen from outside.
pub fn polygon(paint: Paint, corners: impl IntoIterator<Item = Vec3>) -> Shape {
    let vertices: Vec<_> = corners.into_iter().map(|corner| Vertex::new(corner, Vec2::ZERO)).collect();
    let fan =
        (2..vertices.len()).map(|last| Face { corners: [0, last - 1, last], paint, band: 0, is_flat: true });
    Shape { faces: fan.collect(), vertices }
}

/// A rectangle that faces +Z.
pub fn pane(paint: Paint, x: Span, y: Span, z: f32) -> Shape {
    let corners = [(x.start, y.start), (x.end, y.start), (x.end, y.end), (x.start, y.end)];
    polygon(paint, corners.map(|(x, y)| vec3(x, y, z)))
}

/// A rectangle that faces up.
pub fn floor(paint: Paint, x: Span, y: f32, z: Span) -> Shape {
    pane(paint, x, -z.end..-z.start, y).warped(|at| vec3(at.x, at.z, -at.y))
}

/// A convex outline of `(x, y)`, anticlockwise as seen from +Z, drawn out along Z.
pub fn prism(paint: Paint, outline: &[(f32, f32)], z: Span) -> Shape {
    let ring = |z: f32| outline.iter().map(move |&(x, y)| vec3(x, y, z));
    let sides = ring(z.end)
        .zip(ring(z.end).cycle().skip(1))
        .map(|(from, to)| polygon(paint, [from, from.with_z(z.start), to.with_z(z.start), to]));
    sides.sum::<Shape>() + polygon(paint, ring(z.end)) + polygon(paint, ring(z.start).rev())
}

/// A box. It has no underside if it stands at y = 0.
pub fn block(paint: Paint, x: Span, y: Span, z: Span) -> Shape {
    let outline = [(x.start, y.start), (x.end, y.start), (x.end, y.end), (x.start, y.end)];
    prism(paint, &outline, z).without(|at| at.y == 0.0)
}

/// Four sides, from a profile of `(y, half width)`.
pub fn spire(paint: Paint, profile: &[(f32, f32)]) -> Shape {
    let corners: Vec<_> = profile.iter().map(|&(y, half)| (y, half * std::f32::consts::SQRT_2)).collect();
    Shape::lathe(paint, 4, &corners).turned(45.0).flat()
}

impl Shape {
    pub fn flat(mut self) -> Self {
        self.faces.iter_mut().for_each(|face| face.is_flat = true);
        self
    }

    /// Rotated about Y, from +Z toward +X.
    pub fn turned(self, yaw: f32) -> Self {
        self.rotated(euler_rotation(0.0, yaw, 0.0))
    }

    /// Copies at each of `offsets` along X.
    pub fn along_x(self, offsets: impl IntoIterator<Item = f32>) -> Self {
        offsets.into_iter().map(|x| self.clone().at(Vec3::X * x)).sum()
    }

    /// `count` copies, spread evenly about Y.
    pub fn around(self, count: usize) -> Self {
        (0..count).map(|copy| self.clone().turned(360.0 * copy as f32 / count as f32)).sum()
    }

    /// With its mirror image across x = 0.
    pub fn mirrored(self) -> Self {
        self.clone() + self.warped(|at| at.with_x(-at.x)).inside_out()
    }

    /// With a back to each face, which spares thin things a double-sided material.
    pub fn two_sided(self) -> Self {
        self.clone() + self.inside_out()
    }

    fn inside_out(mut self) -> Self {
        self.faces.iter_mut().for_each(|face| face.corners.reverse());
        self
    }
}
