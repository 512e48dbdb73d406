//! Pastel town houses with shops below. Each has its front at z = 0, facing +Z.

use glam::{Vec3, vec3};

use super::furniture::awning;
use super::level::{Level, Piece, Site};
use super::palette::{BLUE, DARK_WOOD, FESTIVE, GLASS, RED, STONE, TEAL, WHITE, masonry, roofing};
use super::plants::DARK_LEAVES;
use crate::kit::curve::{cos, ease, mix, noise, sin, steps};
use crate::kit::paint::Paint;
use crate::kit::shape::Shape;
use crate::kit::solids::{about, block, pane, polygon, prism};

pub const HOUSE_WIDTH: f32 = 9.0;
const DEPTH: f32 = 10.0;
const SHOP_HEIGHT: f32 = 3.9;
const STOREY: f32 = 2.9;
const BAYS: [f32; 3] = [-2.8, 0.0, 2.8];

#[derive(Clone, Copy)]
enum Roof {
    Gable,
    SteppedGable,
    Dormers,
}

/// Wall colour, roof colour, shutters, storeys above the shop, and the roof.
const DESIGNS: [(u32, u32, Paint, usize, Roof); 9] = [
    (0xf6c9a0, 0xcf6a4a, TEAL, 2, Roof::Gable),
    (0xa9d3c5, 0x6c7c96, WHITE, 2, Roof::Dormers),
    (0xf3aea6, 0xb85a48, WHITE, 3, Roof::SteppedGable),
    (0xf8e096, 0xd97c4e, BLUE, 1, Roof::Dormers),
    (0xaccbe8, 0xcf6a4a, WHITE, 3, Roof::Gable),
    (0xf7eedb, 0xb85a48, RED, 2, Roof::Dormers),
    (0xcdb9e2, 0x6c7c96, WHITE, 2, Roof::SteppedGable),
    (0xee9d78, 0x8a5a4c, TEAL, 3, Roof::Dormers),
    (0xc6dc9f, 0xd97c4e, DARK_WOOD, 1, Roof::Gable),
];

/// Lays out terraces from a few designs.
pub struct Houses {
    designs: Vec<Piece>,
    built: i32,
    last_design: usize,
}

impl Houses {
    /// `variety` is the number of designs, each of which adds to the file.
    pub fn new(level: &mut Level, variety: usize) -> Self {
        let designs = (0..variety).map(|design| level.piece("House", house(design))).collect();
        Self { designs, built: 0, last_design: 0 }
    }

    /// `count` houses side by side, with the middle of their fronts at `middle`. Neighbours always differ.
    pub fn terrace(&mut self, level: &mut Level, middle: Site, count: usize) {
        for index in 0..count {
            self.built += 1;
            let skipped = (noise(self.built, 9) * 2.5) as usize;
            self.last_design = (self.last_design + 1 + skipped) % self.designs.len();
            let along = (index as f32 - (count - 1) as f32 / 2.0) * HOUSE_WIDTH;
            let setback = 0.5 * noise(self.built, 4);
            level.put(self.designs[self.last_design], middle.moved(vec3(along, 0.0, -setback)));
        }
    }
}

/// A window with its sill at the origin. The glass is lighter above, as if it showed the sky.
pub fn window(half_width: f32, height: f32) -> Shape {
    let glass = pane(GLASS, about(half_width), 0.0..height, 0.05).shaded(|at| mix(0.45, 1.0, at.y / height));
    let bars = pane(WHITE, about(0.04), 0.0..height, 0.07)
        + pane(WHITE, about(half_width), height * 0.62..height * 0.62 + 0.07, 0.07);
    pane(WHITE, about(half_width + 0.13), -0.13..height + 0.13, 0.03) + glass + bars
}

/// A round-headed panel that stands on the X axis and faces +Z.
pub fn arch(paint: Paint, half_width: f32, height: f32, z: f32) -> Shape {
    let segments = if half_width > 3.0 { 24 } else { 8 };
    let head = steps(0.0, 180.0, segments)
        .into_iter()
        .map(|at| vec3(cos(at) * half_width, height + (sin(at) - 1.0) * half_width, z));
    polygon(paint, [vec3(-half_width, 0.0, z), vec3(half_width, 0.0, z)].into_iter().chain(head))
}

pub fn arched_window(half_width: f32, height: f32) -> Shape {
    let glass = arch(GLASS, half_width, height, 0.08).shaded(|at| mix(0.45, 1.0, at.y / height));
    let transom = |y: f32| pane(WHITE, about(half_width), y..y + 0.1, 0.12);
    let bars =
        pane(WHITE, about(0.05), 0.0..height, 0.12) + transom(height - half_width) + transom(height * 0.33);
    arch(WHITE, half_width + 0.22, height + 0.44, 0.04).at(Vec3::Y * -0.22) + glass + bars
}

/// A roof with its ridge along Z and its eaves at y = 0, and the gables under it.
pub fn pitched_roof(tiles: Paint, wall: Paint, half_width: f32, rise: f32, half_length: f32) -> Shape {
    let gables = prism(wall, &[(-half_width, 0.0), (half_width, 0.0), (0.0, rise)], about(half_length));
    let eaves = (half_width + 0.35, -0.35 * rise / half_width);
    let layer = |paint, low: f32, high: f32, overhang: f32| {
        let outline =
            [(eaves.0, eaves.1 + low), (eaves.0, eaves.1 + high), (0.0, rise + high), (0.0, rise + low)];
        prism(paint, &outline, about(half_length + overhang)).without(|at| at.x == 0.0)
    };
    gables + (layer(WHITE, 0.0, 0.2, 0.25) + layer(tiles, 0.2, 0.36, 0.35)).mirrored()
}

fn house(design: usize) -> Shape {
    let (wall, tiles, shutter, storeys, roof) = DESIGNS[design];
    let wall = Paint::matte(wall);
    let accent = FESTIVE[design * 2 % FESTIVE.len()];
    let half = HOUSE_WIDTH / 2.0;
    let height = SHOP_HEIGHT + STOREY * storeys as f32;
    let walls = block(wall, about(half), 0.0..height, -DEPTH..0.0)
        .shaded(|at| mix(0.8, 1.0, ease(0.0, height, at.y)));
    let course = |y: f32| block(WHITE, about(half), y - 0.22..y, 0.0..0.14).without(|at| at.z == 0.0);
    let storey = |index: usize| {
        let shutters = pane(shutter, 0.72..1.18, -0.05..1.6, 0.06).mirrored();
        let sill = if index == 0 { window_box(accent) } else { Shape::default() };
        let front = (window(0.55, 1.55) + shutters + sill).along_x(BAYS);
        let plain = window(0.55, 1.55).along_x([-2.2, 2.2]);
        let others = [(90.0, half), (180.0, DEPTH / 2.0), (270.0, half)]
            .map(|(yaw, out)| plain.clone().at(Vec3::Z * out).turned(yaw).at(Vec3::Z * -DEPTH / 2.0));
        (front + others.into_iter().sum()).at(Vec3::Y * (SHOP_HEIGHT + 0.7 + STOREY * index as f32))
    };
    let top = top(roof, roofing(tiles), wall).at(Vec3::Y * height);
    walls + course(SHOP_HEIGHT) + course(height) + shop(accent) + (0..storeys).map(storey).sum() + top
}

fn window_box(flowers: Paint) -> Shape {
    let trough = block(DARK_LEAVES, about(0.7), -0.3..0.02, 0.0..0.3).without(|at| at.z == 0.0);
    let bloom = polygon(flowers, [Vec3::NEG_Y, Vec3::X, Vec3::Y, Vec3::NEG_X].map(|corner| corner * 0.17));
    trough + bloom.at(Vec3::Z * 0.32).along_x([-0.48, -0.16, 0.16, 0.48])
}

fn shop(accent: Paint) -> Shape {
    let plinth = block(masonry(0xd9cdb8), about(HOUSE_WIDTH / 2.0), 0.0..0.6, 0.0..0.06);
    let door = arch(STONE, 0.85, 2.85, 0.08)
        + arch(accent, 0.65, 2.65, 0.11)
        + arch(GLASS, 0.36, 1.0, 0.14).at(Vec3::Y * 1.35);
    let display = window(1.05, 1.8).along_x([-1.2, 1.2]).at(Vec3::Y * 0.85);
    plinth
        + door.at(Vec3::X * 2.8)
        + (display + awning(accent, 2.6, 1.5, 0.8).at(Vec3::Y * 3.5)).at(Vec3::X * -1.3)
}

/// All that lies above the walls, whose top is y = 0.
fn top(roof: Roof, tiles: Paint, wall: Paint) -> Shape {
    let half = HOUSE_WIDTH / 2.0;
    let middle = Vec3::Z * -DEPTH / 2.0;
    let chimney = block(masonry(0xc9805f), 2.0..2.9, 0.5..5.0, -6.6..-5.8)
        + block(STONE, 1.9..3.0, 5.0..5.2, -6.7..-5.7);
    let attic = arched_window(0.5, 1.5).at(Vec3::Y * 0.8);
    chimney
        + match roof {
            Roof::Gable => pitched_roof(tiles, wall, half, 4.6, DEPTH / 2.0).at(middle) + attic,
            Roof::SteppedGable => {
                let step = |index: usize| {
                    let reach = half - 0.9 * index as f32;
                    let top = 1.1 * (index + 1) as f32;
                    block(wall, about(reach), top - 1.1..top, -0.6..0.0)
                        + block(WHITE, reach - 0.95..reach + 0.08, top..top + 0.14, -0.68..0.08).mirrored()
                };
                pitched_roof(tiles, wall, half - 0.3, 4.4, DEPTH / 2.0 - 0.5).at(middle)
                    + (0..5).map(step).sum()
                    + attic
            }
            Roof::Dormers => {
                let cap = pitched_roof(tiles, wall, 0.75, 0.6, 1.3).at(vec3(0.0, 2.1, -2.1));
                let dormer = block(wall, about(0.75), 0.5..2.1, -3.0..-0.8)
                    + cap
                    + window(0.42, 0.8).at(vec3(0.0, 1.2, -0.8));
                pitched_roof(tiles, wall, DEPTH / 2.0, 3.9, half - 0.3).turned(90.0).at(middle)
                    + dormer.along_x([-2.0, 2.0])
            }
        }
}
