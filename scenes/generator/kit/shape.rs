//! Triangle surfaces, and the lofts that everything is modelled from.

use std::collections::HashMap;
use std::ops::Add;

use glam::{Quat, Vec2, Vec3, vec2, vec3};
use throng::internal::model::{Influences, smooth_normals};

use super::curve::{cos, sin, steps};
use super::paint::Paint;
use super::skeleton::{Joint, Skeleton};

/// Vertices closer than this, in metres, shade as one.
const WELD_DISTANCE: f32 = 1e-4;

#[derive(Clone, Copy)]
pub struct Vertex {
    pub position: Vec3,
    pub uv: Vec2,
    /// Multiplies the colour of its faces.
    pub shade: Vec3,
    /// Replaces the smooth normal. Only [`Shape::creased`] sets it, and no warp updates it.
    pub normal: Option<Vec3>,
    pub influences: Influences,
}

impl Vertex {
    pub fn new(position: Vec3, uv: Vec2) -> Self {
        Self { position, uv, shade: Vec3::ONE, normal: None, influences: Influences::default() }
    }
}

#[derive(Clone, Copy)]
pub struct Face {
    pub corners: [usize; 3],
    pub paint: Paint,
    /// The strip of its sheet that the face lies in: band 0 joins rows 0 and 1.
    pub band: usize,
    /// Whether [`Shape::creased`] makes all of its edges hard.
    pub is_flat: bool,
}

/// Shapes are joined with `+`.
#[derive(Clone, Default)]
pub struct Shape {
    pub vertices: Vec<Vertex>,
    pub faces: Vec<Face>,
}

impl Shape {
    /// A grid of points. Seen from outside, columns run to the right and rows run up.
    pub fn sheet<C: Copy, R: Copy>(
        paint: Paint,
        columns: &[C],
        rows: &[R],
        point: impl Fn(C, R) -> Vec3,
    ) -> Self {
        let mut sheet = Self::default();
        for (across, &column) in columns.iter().enumerate() {
            let positions: Vec<Vec3> = rows.iter().map(|&row| point(column, row)).collect();
            let length: f32 = positions.windows(2).map(|pair| pair[0].distance(pair[1])).sum();
            let mut covered = 0.0;
            for (up, &position) in positions.iter().enumerate() {
                covered += position.distance(positions[up.saturating_sub(1)]);
                let uv = vec2(
                    across as f32 / (columns.len() - 1) as f32,
                    1.0 - covered / length.max(WELD_DISTANCE),
                );
                sheet.vertices.push(Vertex::new(position, uv));
            }
        }
        for across in 0..columns.len() - 1 {
            for band in 0..rows.len() - 1 {
                let a = across * rows.len() + band;
                let b = (across + 1) * rows.len() + band;
                // Diagonals mirror about the middle column, so that a symmetric sheet shades symmetrically.
                let halves = if across < columns.len() / 2 {
                    [[a, b, a + 1], [b, b + 1, a + 1]]
                } else {
                    [[a, b, b + 1], [a, b + 1, a + 1]]
                };
                sheet.faces.extend(halves.map(|corners| Face { corners, paint, band, is_flat: false }));
            }
        }
        sheet
    }

    /// A sheet closed on itself. `point` takes an azimuth: 0 in front, 90 on +X, the seam at ±180.
    pub fn loft<R: Copy>(paint: Paint, sides: usize, rows: &[R], point: impl Fn(f32, R) -> Vec3) -> Self {
        Self::sheet(paint, &steps(-180.0, 180.0, sides), rows, point)
    }

    /// A profile of `(y, radius)`, from the bottom up, spun about Y.
    pub fn lathe(paint: Paint, sides: usize, profile: &[(f32, f32)]) -> Self {
        Self::loft(paint, sides, profile, |azimuth, (y, radius)| {
            direction(azimuth, 0.0) * radius + Vec3::Y * y
        })
    }

    pub fn ball(paint: Paint, sides: usize, bands: usize, radii: Vec3) -> Self {
        Self::loft(paint, sides, &steps(-90.0, 90.0, bands), |azimuth, elevation| {
            direction(azimuth, elevation) * radii
        })
    }

    /// The half of a ball that faces +Z.
    pub fn dome(paint: Paint, sides: usize, bands: usize, radii: Vec3) -> Self {
        Self::loft(paint, sides, &steps(0.0, 90.0, bands), |azimuth, elevation| {
            let upright = direction(azimuth, elevation);
            vec3(upright.x, -upright.z, upright.y) * radii
        })
    }

    /// Rings of `(t, radius)` along `path(t)`. Each is scaled by `depth` toward `front(centre)`.
    pub fn tube(
        paint: Paint,
        sides: usize,
        rings: &[(f32, f32)],
        path: impl Fn(f32) -> Vec3,
        front: impl Fn(Vec3) -> Vec3,
        depth: f32,
    ) -> Self {
        Self::loft(paint, sides, rings, |azimuth, (t, radius)| {
            let centre = path(t);
            let along = (path(t + 0.01) - path(t - 0.01)).normalize();
            let x = along.cross(front(centre)).normalize();
            centre + (x * sin(azimuth) + x.cross(along) * cos(azimuth) * depth) * radius
        })
    }

    /// A straight, open-ended stick.
    pub fn rod(paint: Paint, sides: usize, radius: f32, from: Vec3, to: Vec3) -> Self {
        let front = (to - from).normalize().any_orthonormal_vector();
        Self::tube(paint, sides, &[(0.0, radius), (1.0, radius)], |t| from.lerp(to, t), |_| front, 1.0)
    }

    pub fn warped(mut self, warp: impl Fn(Vec3) -> Vec3) -> Self {
        self.vertices.iter_mut().for_each(|vertex| vertex.position = warp(vertex.position));
        self
    }

    pub fn at(self, offset: Vec3) -> Self {
        self.warped(|position| position + offset)
    }

    pub fn rotated(self, rotation: Quat) -> Self {
        self.warped(|position| rotation * position)
    }

    pub fn mapped(mut self, uv: impl Fn(&Vertex) -> Vec2) -> Self {
        self.vertices.iter_mut().for_each(|vertex| vertex.uv = uv(vertex));
        self
    }

    /// Repeats the texture so many times around and along.
    pub fn tiled(self, around: f32, along: f32) -> Self {
        self.mapped(|vertex| vertex.uv * vec2(around, along))
    }

    pub fn shaded(self, shade: impl Fn(Vec3) -> f32) -> Self {
        self.tinted(|position| Vec3::splat(shade(position)))
    }

    /// Multiplies each vertex by a linear colour.
    pub fn tinted(mut self, tint: impl Fn(Vec3) -> Vec3) -> Self {
        self.vertices.iter_mut().for_each(|vertex| vertex.shade *= tint(vertex.position));
        self
    }

    pub fn banded(mut self, paint: Paint, bands: impl IntoIterator<Item = usize>) -> Self {
        for band in bands {
            self.faces.iter_mut().filter(|face| face.band == band).for_each(|face| face.paint = paint);
        }
        self
    }

    /// Paints the quads whose centres pass the test.
    pub fn patched(mut self, paint: Paint, covers: impl Fn(Vec3) -> bool) -> Self {
        for quad in self.faces.chunks_mut(2) {
            let corners = quad.iter().flat_map(|face| face.corners);
            if covers(corners.map(|corner| self.vertices[corner].position).sum::<Vec3>() / 6.0) {
                quad.iter_mut().for_each(|face| face.paint = paint);
            }
        }
        self
    }

    /// Drops the faces whose corners all pass the test.
    pub fn without(mut self, hidden: impl Fn(Vec3) -> bool) -> Self {
        self.faces.retain(|face| !face.corners.iter().all(|&corner| hidden(self.vertices[corner].position)));
        self
    }

    /// Keeps the faces whose corners all pass the test.
    pub fn only(mut self, shown: impl Fn(Vec3) -> bool) -> Self {
        self.faces.retain(|face| face.corners.iter().all(|&corner| shown(self.vertices[corner].position)));
        self
    }

    pub fn skinned(mut self, weights: impl Fn(Vec3) -> Vec<(Joint, f32)>) -> Self {
        for vertex in &mut self.vertices {
            let mut pairs = weights(vertex.position);
            pairs.sort_by(|a, b| b.1.total_cmp(&a.1));
            let strongest = pairs.into_iter().filter(|pair| pair.1 > 0.01).take(4);
            vertex.influences =
                Influences::from_pairs(strongest.map(|(joint, weight)| (joint as u16, weight)))
                    .expect("weights sum to 1");
        }
        self
    }

    pub fn is_skinned(&self) -> bool {
        self.vertices.iter().any(|vertex| vertex.influences.iter().next().is_some())
    }

    pub fn on(self, joint: Joint) -> Self {
        self.skinned(|_| vec![(joint, 1.0)])
    }

    /// This left-hand shape and its mirror image, which follows the joints of the right.
    pub fn paired(self, skeleton: &Skeleton) -> Self {
        let mut right = self.clone().warped(|position| position * vec3(-1.0, 1.0, 1.0));
        right.faces.iter_mut().for_each(|face| face.corners.reverse());
        for joint in right.vertices.iter_mut().flat_map(|vertex| &mut vertex.influences.joints) {
            *joint = skeleton.opposite(usize::from(*joint)) as u16;
        }
        self + right
    }

    /// For each vertex, the first one in the same place. Creased vertices must also shade alike.
    pub fn welds(&self) -> Vec<usize> {
        let mut cells: HashMap<_, usize> = HashMap::new();
        let mut weld = |(index, vertex): (usize, &Vertex)| {
            // The odd offset keeps round coordinates away from the walls of the cells.
            let cell = (vertex.position / WELD_DISTANCE + 0.371).floor().as_ivec3();
            let shading = vertex
                .normal
                .map(|normal| [normal, vertex.shade].map(|value| (value * 255.0).round().as_ivec3()));
            *cells.entry((cell, shading)).or_insert(index)
        };
        self.vertices.iter().enumerate().map(&mut weld).collect()
    }

    /// Smooth normals, shared across `welds`.
    pub fn normals(&self, welds: &[usize]) -> Vec<Vec3> {
        let positions: Vec<Vec3> = self.vertices.iter().map(|vertex| vertex.position).collect();
        let corners = self.faces.iter().flat_map(|face| face.corners);
        let normals =
            smooth_normals(&positions, &corners.map(|corner| welds[corner] as u32).collect::<Vec<_>>());
        welds.iter().map(|&weld| self.vertices[weld].normal.unwrap_or(normals[weld])).collect()
    }
}

impl Add for Shape {
    type Output = Self;

    fn add(mut self, other: Self) -> Self {
        let first = self.vertices.len();
        self.vertices.extend(other.vertices);
        let shifted = |face: Face| Face { corners: face.corners.map(|corner| corner + first), ..face };
        self.faces.extend(other.faces.into_iter().map(shifted));
        self
    }
}

impl std::iter::Sum for Shape {
    fn sum<I: Iterator<Item = Self>>(shapes: I) -> Self {
        shapes.fold(Self::default(), Add::add)
    }
}

pub fn direction(azimuth: f32, elevation: f32) -> Vec3 {
    vec3(sin(azimuth) * cos(elevation), sin(elevation), cos(azimuth) * cos(elevation))
}

/// The point along `direction` on a unit ball that an `exponent` above 2 swells toward a cube.
pub fn squircle(direction: Vec3, exponent: f32) -> Vec3 {
    direction / direction.abs().powf(exponent).element_sum().powf(exponent.recip())
}
