//! A roofless station. Tracks run along Z, under a concourse whose stairs go down to both platforms and both
//! streets. Fences close the platforms, so that every way to a street leads through the gates.

use glam::{Vec3, vec3};
use throng::internal::model::Model;

use super::furniture::{Bench, lamp_post};
use super::houses::{Houses, arched_window};
use super::landmarks::column;
use super::lettering::sign;
use super::level::{Level, Site};
use super::palette::{BLUE, IRON, RED, STONE, TEAL, WHITE, YELLOW, grass, paving};
use super::plants::{BLOSSOM, LEAVES, bush, planter, tree};
use super::railway::{BALLAST, CAR_HALF_WIDTH, CAR_LENGTH, TRACK_LENGTH, cab, car, track};
use super::stairs::{fence, staircase};
use super::ticket_hall::{BOOTH_DEPTH, BOOTH_WIDTH, BRICK, GATE_HALF_WIDTH, back_wall, booth, gate};
use crate::kit::curve::steps;
use crate::kit::paint::Paint;
use crate::kit::shape::Shape;
use crate::kit::solids::{Span, about, block, floor};

const UPSTAIRS: f32 = 5.0;
/// The concourse's half width, and the z of its back and front.
const HALF_WIDTH: f32 = 40.0;
const BACK: f32 = -32.0;
const FRONT: f32 = -8.0;
const GATE_LINE: f32 = -16.0;
const GATE_LANES: usize = 20;
const LANE_WIDTH: f32 = 1.0;
/// The east platform. The west half of the station mirrors the east.
const PLATFORM: Span = 4.5..21.5;
const PLATFORM_MIDDLE: f32 = (PLATFORM.start + PLATFORM.end) / 2.0;
const PLATFORM_END: f32 = 36.0;
const HALF_STAIRS: f32 = 4.5;
const TRAIN_X: f32 = PLATFORM.end + CAR_HALF_WIDTH;
const TRAIN: Span = -7.0..-7.0 + 3.0 * CAR_LENGTH;
/// The z of the stairs to the streets.
const EXIT: Span = -29.0..-20.0;
const STREET: Span = 54.0..66.0;

pub fn station() -> Model {
    let mut level = Level::default();
    level.add("Ground", ground().mirrored());
    level.add("Deck", deck().mirrored());
    level.add("Wall", back_wall(HALF_WIDTH).at(vec3(0.0, UPSTAIRS, BACK)));
    trains(&mut level);
    stairs_and_signs(&mut level);
    gates_and_counters(&mut level);
    furnish(&mut level);

    let doors = TRAIN.start + 1.0..TRAIN.end - 1.0;
    let strip = PLATFORM.end - 3.0..PLATFORM.end - 0.4;
    for (name, x, z) in
        [("TrainB", strip.clone(), doors.clone()), ("TrainA", -strip.end..-strip.start, doors)]
    {
        level.place(name, x, 0.0, z);
    }
    level.place("StreetWest", -STREET.end + 2.0..-STREET.start - 4.0, 0.0, -34.0..-14.0);
    level.place("StreetEast", STREET.start + 4.0..STREET.end - 2.0, 0.0, -34.0..-14.0);
    level.place("Concourse", about(HALF_WIDTH - 2.0), UPSTAIRS, BACK + 4.0..GATE_LINE - 2.0);
    level.model
}

/// The east half of the lower floor.
fn ground() -> Shape {
    const LAWN: Span = 25.0..HALF_WIDTH;
    let Span { start: inner, end: outer } = PLATFORM;
    let strip = |paint, x: Span| floor(paint, x, 0.0, BACK..PLATFORM_END);
    let edge = |x: f32| strip(YELLOW, x..x + 0.3);
    let platform = strip(STONE, inner..inner + 0.7)
        + edge(inner + 0.7)
        + strip(paving(0xd8d0c4), inner + 1.0..outer - 1.0)
        + edge(outer - 1.0)
        + strip(STONE, outer - 0.7..outer);
    let [far, near] = [-74.0, 80.0];
    let lawn = |x: Span, z: Span| floor(grass(0x93bf62), x, 0.0, z);
    let outside = lawn(inner..outer, PLATFORM_END..near)
        + lawn(inner..outer, far..BACK)
        + floor(BALLAST, 0.0..inner, 0.0, far..near)
        + lawn(outer..LAWN.end, far..near)
        + floor(paving(0xdccfbd), LAWN.end..STREET.end + 12.0, 0.0, far..near);
    let rim = [
        (outer, TRAIN.start + 0.4),
        (outer, BACK),
        (inner, BACK),
        (inner, PLATFORM_END),
        (outer, PLATFORM_END),
        (outer, TRAIN.end - 0.4),
    ];
    platform
        + outside
        + fence(STONE, 0.0, &rim)
        + fence(BRICK, 0.0, &[(LAWN.start + 0.5, FRONT), (LAWN.start + 0.5, PLATFORM_END + 16.0)])
}

/// The east half of the upper floor, and what holds it up.
fn deck() -> Shape {
    const UNDERSIDE: f32 = UPSTAIRS - 0.7;
    let slab = block(TEAL, 0.0..HALF_WIDTH, UNDERSIDE..UPSTAIRS, BACK - 0.8..FRONT)
        .without(|at| at.y == UPSTAIRS || at.x == 0.0);
    let band = |color, z: Span| floor(paving(color), 0.0..HALF_WIDTH, UPSTAIRS, z);
    let top = band(0xeadcc3, BACK..GATE_LINE - 1.5)
        + band(0xd6a488, GATE_LINE - 1.5..GATE_LINE + 1.5)
        + band(0xd8d0c4, GATE_LINE + 1.5..FRONT);
    let wing = block(BRICK, 26.0..HALF_WIDTH, 0.0..UNDERSIDE, BACK - 0.8..FRONT - 0.1)
        + arched_window(1.1, 2.8).at(vec3(0.0, 0.9, FRONT - 0.1)).along_x([29.0, 33.0, 37.0])
        + block(BRICK, PLATFORM, 0.0..UNDERSIDE, BACK - 0.8..BACK);
    let columns = [FRONT - 0.7, -20.0]
        .map(|z| column(0.35, UNDERSIDE).at(Vec3::Z * z).along_x([PLATFORM.start + 0.3, PLATFORM.end - 0.6]));
    let front = FRONT - 0.1;
    let side = HALF_WIDTH - 0.1;
    let gates_end = GATE_LANES as f32 / 2.0 * (LANE_WIDTH + 2.0 * GATE_HALF_WIDTH);
    let railings = [
        &[(0.0, front), (PLATFORM_MIDDLE - HALF_STAIRS, front)][..],
        &[(PLATFORM_MIDDLE + HALF_STAIRS, front), (side, front), (side, EXIT.end)],
        &[(side, EXIT.start), (side, BACK)],
        &[(gates_end, GATE_LINE), (side, GATE_LINE)],
    ];
    slab + top
        + wing
        + columns.into_iter().chain(railings.map(|corners| fence(STONE, UPSTAIRS, corners))).sum()
}

fn trains(level: &mut Level) {
    let track = level.piece("Track", track());
    for x in [-TRAIN_X, -2.2, 2.2, TRAIN_X] {
        for index in -5..6 {
            level.put(track, Site::on_ground(x, 3.0 + TRACK_LENGTH * index as f32, 90.0));
        }
    }
    for (x, livery) in [(-TRAIN_X, RED), (TRAIN_X, BLUE)] {
        let [car, cab] =
            [("Car", car(livery)), ("Cab", cab(livery))].map(|(name, shape)| level.piece(name, shape));
        let sites = [0.5, 1.5, 2.5].map(|cars| Site::on_ground(x, TRAIN.start + cars * CAR_LENGTH, -90.0));
        sites.into_iter().for_each(|site| level.put(car, site));
        level.put(cab, sites[0].turned(180.0));
        level.put(cab, sites[2]);
    }
}

/// A sign that two posts hold over stairs.
fn gantry(board: Paint, words: &str) -> Shape {
    let post = block(IRON, HALF_STAIRS - 0.07..HALF_STAIRS + 0.07, 0.0..3.5, about(0.07));
    let beam = block(IRON, about(HALF_STAIRS), 3.38..3.5, about(0.04));
    post.mirrored() + beam + sign(board, WHITE, words, 1.2).at(Vec3::Y * 3.45)
}

fn stairs_and_signs(level: &mut Level) {
    let stairs = level.piece("Stairs", staircase(STONE, HALF_STAIRS, UPSTAIRS));
    let exit = (EXIT.start + EXIT.end) / 2.0;
    for (site, board, words) in [
        (Site::on_ground(-PLATFORM_MIDDLE, FRONT, 0.0), RED, "A"),
        (Site::on_ground(PLATFORM_MIDDLE, FRONT, 0.0), BLUE, "B"),
        (Site::on_ground(-HALF_WIDTH, exit, -90.0), TEAL, "WEST"),
        (Site::on_ground(HALF_WIDTH, exit, 90.0), TEAL, "EAST"),
    ] {
        level.put(stairs, site);
        let sign = level.piece("Sign", gantry(board, words));
        level.put(sign, site.moved(vec3(0.0, UPSTAIRS, -0.1)));
    }
}

fn upstairs(x: f32, z: f32, yaw: f32) -> Site {
    Site { position: vec3(x, UPSTAIRS, z), yaw }
}

fn gates_and_counters(level: &mut Level) {
    let gate = level.piece("Gate", gate());
    for index in 0..=GATE_LANES {
        let lanes = index as f32 - GATE_LANES as f32 / 2.0;
        level.put(gate, upstairs(lanes * (LANE_WIDTH + 2.0 * GATE_HALF_WIDTH), GATE_LINE, 0.0));
    }
    let booth = level.piece("Booth", booth());
    for index in [-8.2, -7.2, -6.2, -5.2, -4.2, 4.2, 5.2, 6.2, 7.2, 8.2] {
        let site = upstairs(index * BOOTH_WIDTH, BACK, 0.0);
        level.put(booth, site);
        level.spot("Counter", site.moved(Vec3::Z * (BOOTH_DEPTH + 0.75)).turned(180.0));
    }
}

fn furnish(level: &mut Level) {
    let bench = Bench::new(level);
    let lamp = level.piece("Lamp", lamp_post());
    let flowers = level.piece("Planter", planter(0.9) + bush().at(Vec3::Y * 0.45));
    let trees = [LEAVES, BLOSSOM].map(|leaves| level.piece("Tree", tree(leaves, 9, 12)));
    let mut houses = Houses::new(level, 7);
    for side in [-1.0, 1.0] {
        for z in [14.0, 22.0, 30.0] {
            let site = Site::on_ground(side * (PLATFORM.start + 5.0), z, 90.0);
            for site in [site, site.turned(180.0)] {
                bench.put(level, site.moved(Vec3::Z * 0.78));
            }
            level.put(lamp, site.moved(Vec3::X * 2.3));
            level.put(flowers, site.moved(Vec3::X * -2.7));
        }
        for x in [22.0, 27.0, 32.0] {
            bench.put(level, upstairs(side * x, GATE_LINE - 0.95, 180.0));
            bench.put(level, upstairs(side * x, GATE_LINE + 0.95, 0.0));
        }
        bench.put(level, upstairs(side * 3.0, BACK + 1.25, 0.0));
        for (x, z) in [(7.5, BACK + 1.4), (30.0, BACK + 1.3), (38.3, FRONT - 1.7), (38.3, GATE_LINE - 1.4)] {
            level.put(flowers, upstairs(side * x, z, 0.0));
        }
        for (index, z) in steps(2.0, 62.0, 5).into_iter().chain([-42.0, -54.0]).enumerate() {
            level.put_scaled(
                trees[index % 3 / 2],
                Site::on_ground(side * (32.0 + 5.0 * (index % 2) as f32), z, z * 17.0),
                1.25,
            );
            level.put(lamp, Site::on_ground(side * 44.0, z, 0.0));
        }
        houses.terrace(level, Site::on_ground(side * STREET.end, -6.0, side * -90.0), 13);
        houses.terrace(level, Site::on_ground(side * 46.0, -66.0, 0.0), 4);
    }
}
