//! What stands on the station's concourse. Each thing has its floor at y = 0, and faces +Z.

use glam::{Vec3, vec3};

use super::furniture::{awning, clock};
use super::houses::{arch, arched_window, window};
use super::lettering::{sign, text};
use super::palette::{BLUE, RED, SLATE, STEEL, STONE, TEAL, WHITE, WOOD, YELLOW, masonry};
use crate::kit::curve::{cos, noise, sin, steps};
use crate::kit::paint::Paint;
use crate::kit::shape::Shape;
use crate::kit::solids::{about, block, floor, pane, prism};

pub const BRICK: Paint = masonry(0xdb9672);
pub const GATE_HALF_WIDTH: f32 = 0.17;
pub const BOOTH_WIDTH: f32 = 3.0;
pub const BOOTH_DEPTH: f32 = 2.2;

/// The cabinet between two lanes.
pub fn gate() -> Shape {
    let cabinet = block(STEEL, about(GATE_HALF_WIDTH), 0.0..0.85, about(0.75));
    let lid = block(BLUE, about(GATE_HALF_WIDTH), 0.85..0.95, about(0.8));
    let end = floor(YELLOW, about(0.1), 0.96, 0.45..0.68)
        + pane(Paint::gloss(0x5fe08a), about(0.09), 0.55..0.73, 0.76);
    cabinet + lid + end.around(2)
}

/// A ticket window, with its back at z = 0.
pub fn booth() -> Shape {
    let half = BOOTH_WIDTH / 2.0;
    let walls = block(TEAL, about(half), 0.0..3.2, 0.0..BOOTH_DEPTH)
        + block(WHITE, about(half), 3.2..3.4, 0.0..BOOTH_DEPTH + 0.1);
    let counter = block(WOOD, about(1.1), 0.8..0.9, 0.0..0.3);
    let front =
        window(0.9, 1.25).at(Vec3::Y * 1.05) + counter + awning(YELLOW, 1.3, 0.7, 0.4).at(Vec3::Y * 3.05);
    walls + front.at(Vec3::Z * BOOTH_DEPTH)
}

/// The one wall that the cut-away keeps, with its face at z = 0.
pub fn back_wall(half_width: f32) -> Shape {
    const HEIGHT: f32 = 9.0;
    let wall = block(BRICK, about(half_width), 0.0..HEIGHT, -0.8..0.0)
        + block(STONE, about(half_width + 0.2), HEIGHT..HEIGHT + 0.5, -1.0..0.3);
    let pilaster = block(STONE, about(0.4), 0.0..HEIGHT, 0.0..0.25);
    let bays = pilaster.along_x(steps(9.6, half_width - 0.4, 5))
        + arched_window(1.6, 3.3).at(Vec3::Y * 5.0).along_x(steps(12.6, half_width - 3.4, 4));
    let vault = steps(0.0, 180.0, 24).into_iter().map(|angle| (9.2 * cos(angle), 7.5 + 9.2 * sin(angle)));
    let gable: Vec<_> = [(-9.2, 0.0), (9.2, 0.0)].into_iter().chain(vault).collect();
    let centre = prism(STONE, &gable, -1.1..0.32) + arch(BRICK, 8.5, 16.0, 0.36);
    let name = text(WHITE, "THRONG CENTRAL", 1.15).at(vec3(0.0, 9.3, 0.42));
    let tickets = sign(RED, WHITE, "TICKETS", 1.0).at(vec3(18.6, 4.0, 1.9));
    wall + bays.mirrored()
        + centre
        + clock(2.1).at(vec3(0.0, 12.9, 0.4))
        + name
        + departures().at(vec3(0.0, 3.4, 0.4))
        + tickets.along_x([0.0, -37.2])
}

/// A board of times and destinations, too far off to read.
fn departures() -> Shape {
    let entry = |index: i32| {
        let x = if index % 2 == 0 { -6.0 } else { 0.3 };
        let y = 0.4 + 0.62 * (index / 2) as f32;
        let dash = |paint, from: f32, to: f32| pane(paint, x + from..x + to, y..y + 0.3, 0.23);
        dash(YELLOW, 0.0, 0.9)
            + dash(WHITE, 1.2, 2.8 + 1.8 * noise(index, 2))
            + dash(if index % 5 == 3 { RED } else { TEAL }, 5.0, 5.6)
    };
    block(SLATE, about(6.5), 0.01..4.2, 0.0..0.2) + (0..12).map(entry).sum()
}
