//! A level in the making: meshes that nodes share, and the marker nodes that scenes refer to.

use std::collections::HashMap;

use glam::{Vec2, Vec3, vec2, vec3};
use throng::internal::model::{Model, Node, Transform};

use super::palette::TEXTURE_METRES;
use crate::kit::assembly::add_mesh;
use crate::kit::curve::euler_rotation;
use crate::kit::shape::{Shape, Vertex};
use crate::kit::solids::Span;

/// A point on the floor, and the direction in which something faces there.
#[derive(Clone, Copy)]
pub struct Site {
    pub position: Vec3,
    /// From +Z toward +X.
    pub yaw: f32,
}

impl Site {
    pub const ORIGIN: Self = Self::on_ground(0.0, 0.0, 0.0);

    pub const fn on_ground(x: f32, z: f32, yaw: f32) -> Self {
        Self { position: vec3(x, 0.0, z), yaw }
    }

    /// Moved by `offset` along its own axes.
    pub fn moved(self, offset: Vec3) -> Self {
        Self { position: self.position + euler_rotation(0.0, self.yaw, 0.0) * offset, ..self }
    }

    pub fn turned(self, yaw: f32) -> Self {
        Self { yaw: self.yaw + yaw, ..self }
    }
}

/// A mesh that any number of nodes show.
#[derive(Clone, Copy)]
pub struct Piece(usize);

#[derive(Default)]
pub struct Level {
    pub model: Model,
    /// How many nodes have been numbered under each name.
    counts: HashMap<String, usize>,
}

impl Level {
    pub fn piece(&mut self, name: &str, shape: Shape) -> Piece {
        Piece(add_mesh(&mut self.model, name, &shape.creased().mapped(planar_uv), &[]))
    }

    /// Shows a shape once, where it was modelled.
    pub fn add(&mut self, name: &str, shape: Shape) {
        let piece = self.piece(name, shape);
        self.put(piece, Site::ORIGIN);
    }

    pub fn put(&mut self, piece: Piece, site: Site) {
        self.put_scaled(piece, site, 1.0);
    }

    pub fn put_scaled(&mut self, Piece(mesh): Piece, site: Site, scale: f32) {
        // In lower case, so that a pattern for markers, such as `Bench*`, matches no mesh.
        let name = self.numbered(&self.model.meshes[mesh].name.to_lowercase());
        self.node(name, Some(mesh), site, Vec3::splat(scale));
    }

    /// Marks the ground within a metre of height `y`. The node's cube from -1 to 1 encloses it.
    pub fn place(&mut self, name: &str, x: Span, y: f32, z: Span) {
        let low = vec3(x.start, y - 1.0, z.start);
        let high = vec3(x.end, y + 1.0, z.end);
        self.node(name.into(), None, Site { position: low.midpoint(high), yaw: 0.0 }, (high - low) / 2.0);
    }

    /// Marks where one character goes.
    pub fn spot(&mut self, name: &str, site: Site) {
        self.row(name, site, 2.0);
    }

    /// Marks a row of characters, which the node's X from -1 to 1 spans.
    pub fn row(&mut self, name: &str, middle: Site, length: f32) {
        let name = self.numbered(name);
        self.node(name, None, middle, vec3(length / 2.0, 1.0, 1.0));
    }

    fn numbered(&mut self, name: &str) -> String {
        let count = self.counts.entry(name.into()).or_default();
        *count += 1;
        format!("{name}{count}")
    }

    fn node(&mut self, name: String, mesh: Option<usize>, site: Site, scale: Vec3) {
        // Whole millimetres keep the file's text short.
        let rounded = |value: Vec3| (value * 1000.0).round() / 1000.0;
        let rotation = euler_rotation(0.0, site.yaw.rem_euclid(360.0), 0.0);
        let rest = Transform { translation: rounded(site.position), rotation, scale: rounded(scale) };
        self.model.nodes.push(Node { name, mesh, rest, ..Default::default() });
    }
}

/// Lays textures on ground from above, and on walls and roofs with their courses level.
fn planar_uv(vertex: &Vertex) -> Vec2 {
    let normal = vertex.normal.unwrap_or(Vec3::Y);
    let at = vertex.position / TEXTURE_METRES;
    if normal.y.abs() > 0.9 {
        return vec2(at.x, at.z);
    }
    let across = Vec3::Y.cross(normal).normalize();
    vec2(at.dot(across), at.dot(across.cross(normal)))
}
