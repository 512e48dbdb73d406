//! A town square. Its south side (+Z) is open, and so are the 12 m round the origin.

use glam::{Vec3, vec3};
use throng::internal::model::Model;

use super::furniture::{Bench, LAMP_HOOK_HEIGHT, bunting, flagpole, lamp_post, stall};
use super::houses::{HOUSE_WIDTH, Houses};
use super::landmarks::{HALL_DEPTH, HALL_HALF_WIDTH, bandstand, fountain, town_hall};
use super::level::{Level, Site};
use super::palette::{FESTIVE, STONE, masonry, paving};
use super::plants::{BLOSSOM, DARK_LEAVES, LEAVES, bush, planter, tree};
use super::stairs::{fence, flight};
use crate::kit::curve::{mix, noise, steps};
use crate::kit::shape::{Shape, direction};
use crate::kit::solids::{about, block, floor, polygon};

/// From the origin to the house fronts.
const HALF_SIDE: f32 = 85.0;
const FOUNTAIN: Site = Site::on_ground(0.0, -24.0, 0.0);
const BANDSTAND: Site = Site::on_ground(-22.0, -23.0, 22.5);
const TERRACE_HEIGHT: f32 = 2.1;
/// The z of the terrace's front edge, and of the town hall's.
const TERRACE_FRONT: f32 = -64.0;
const HALL_FRONT: f32 = -78.0;

pub fn plaza() -> Model {
    let mut level = Level::default();
    level.add("Paving", pavement());
    level.add("Terrace", terrace());
    for (name, shape, site) in [("Fountain", fountain(), FOUNTAIN), ("Bandstand", bandstand(), BANDSTAND)] {
        let piece = level.piece(name, shape);
        level.put(piece, site);
    }
    level.add("TownHall", town_hall().at(vec3(0.0, TERRACE_HEIGHT, HALL_FRONT)));
    streets(&mut level);
    trees_and_benches(&mut level);
    lamps(&mut level);
    market(&mut level);
    level.place("Square", about(HALF_SIDE - 2.0), 0.0, about(HALF_SIDE - 2.0));
    level.place("Terrace", about(24.0), TERRACE_HEIGHT, HALL_FRONT + 5.0..TERRACE_FRONT - 1.0);
    level.place("Market", 14.0..42.0, 0.0, -42.0..-14.0);
    level.model
}

/// Pale flagstones in a grid of darker bands, with inlays round the fountain and at the origin.
fn pavement() -> Shape {
    const REACH: f32 = 108.0;
    const INLAY_HEIGHT: f32 = 0.008;
    let [pale, band, brick] = [0xdccfbd, 0xb9aa9c, 0xd6a488].map(paving);
    let lines = steps(-REACH, REACH, 9).into_iter().flat_map(|line| [line, line + 1.0]);
    let edges: Vec<f32> = lines.map(|edge| edge - 0.5).collect();
    let mut ground = Shape::default();
    for (column, x) in edges.windows(2).enumerate() {
        for (row, z) in edges.windows(2).enumerate() {
            let paint = if column % 2 == 0 || row % 2 == 0 { band } else { pale };
            let tone = mix(0.94, 1.0, noise(column as i32, row as i32));
            ground = ground + floor(paint, x[0]..x[1], 0.0, z[0]..z[1]).shaded(|_| tone);
        }
    }
    let ring = |paint, outer: f32, inner: f32| Shape::lathe(paint, 48, &[(0.0, outer), (0.0, inner)]);
    let round_fountain = ring(band, 10.6, 10.0) + ring(brick, 10.0, 7.0) + ring(band, 7.0, 6.6);
    let ray = |reach: f32| {
        let half = |paint, corners: [Vec3; 2]| polygon(paint, [Vec3::ZERO, corners[0], corners[1]]);
        let [left, right] = [-22.5, 22.5].map(|azimuth| direction(azimuth, 0.0) * 1.7);
        (half(brick, [left, Vec3::Z * reach]) + half(paving(0x93a5ab), [Vec3::Z * reach, right])).around(4)
    };
    let compass = ray(6.0) + ray(3.8).turned(45.0) + ring(band, 6.6, 6.2);
    ground + (round_fountain.at(FOUNTAIN.position) + compass).at(Vec3::Y * INLAY_HEIGHT)
}

fn terrace() -> Shape {
    const HALF_STEPS: f32 = 15.0;
    let half = HALL_HALF_WIDTH + 5.0;
    let back = HALL_FRONT - HALL_DEPTH - 1.0;
    let wall = masonry(0xe3d5bb);
    let podium = block(wall, about(half), 0.0..TERRACE_HEIGHT, back..TERRACE_FRONT).without(|at| at.y > 0.0)
        + floor(paving(0xe6d9c2), about(half), TERRACE_HEIGHT, back..TERRACE_FRONT);
    let edge = [(HALF_STEPS, TERRACE_FRONT - 0.1), (half - 0.1, TERRACE_FRONT - 0.1), (half - 0.1, back)];
    let pier = block(wall, HALF_STEPS..HALF_STEPS + 2.0, 0.0..TERRACE_HEIGHT, 0.0..5.4)
        + (planter(0.95) + bush().at(Vec3::Y * 0.5)).at(vec3(HALF_STEPS + 1.0, TERRACE_HEIGHT, 4.3));
    let steps = flight(STONE, about(HALF_STEPS), TERRACE_HEIGHT, 5.4) + pier.mirrored();
    let flags = [-24.0, -19.0, 19.0, 24.0].into_iter().zip(FESTIVE);
    let flags: Shape = flags.map(|(x, cloth)| flagpole(cloth, 8.0).at(vec3(x, TERRACE_HEIGHT, -1.2))).sum();
    podium + fence(STONE, TERRACE_HEIGHT, &edge).mirrored() + (steps + flags).at(Vec3::Z * TERRACE_FRONT)
}

/// Terraces on three sides, parted by streets at least 12 m wide.
fn streets(level: &mut Level) {
    let mut houses = Houses::new(level, 9);
    for side in [-1.0, 1.0] {
        houses.terrace(
            level,
            Site::on_ground(side * (HALF_SIDE - 2.0 * HOUSE_WIDTH + 2.0), -HALF_SIDE, 0.0),
            6,
        );
        for z in [-52.0, 3.0, 58.0] {
            houses.terrace(
                level,
                Site::on_ground(side * HALF_SIDE, z, side * -90.0),
                if z == 3.0 { 4 } else { 5 },
            );
        }
        // These close the view down the streets beside the town hall.
        houses.terrace(level, Site::on_ground(side * 36.0, -108.0, 0.0), 3);
    }
}

fn trees_and_benches(level: &mut Level) {
    let bench = Bench::new(level);
    let bed = level.piece("Planter", planter(1.3));
    let [green, dark, blossom] =
        [LEAVES, DARK_LEAVES, BLOSSOM].map(|leaves| level.piece("Tree", tree(leaves, 9, 12)));
    let near = [
        (-15.5, -3.0, blossom),
        (13.0, -11.0, green),
        (-13.0, -38.0, green),
        (11.0, -40.0, blossom),
        (-19.0, 11.0, green),
        (19.0, 11.0, blossom),
    ];
    let avenues = [-70.0, -46.0, 46.0, 70.0].into_iter().flat_map(|x: f32| {
        let rows = steps(-60.0, 72.0, 6).into_iter().enumerate();
        rows.map(move |(row, z)| (x, z, [green, dark, green, blossom][(row + x.abs() as usize / 23) % 4]))
    });
    for (index, (x, z, crown)) in (0..).zip(near.into_iter().chain(avenues)) {
        let site = Site::on_ground(x, z, 0.0);
        level.put(bed, site);
        level.put_scaled(crown, site.turned(360.0 * noise(index, 1)), mix(1.0, 1.3, noise(index, 2)));
        let yaw = if x.abs() < 20.0 { 0.0 } else { 90.0 };
        for yaw in [yaw, yaw + 180.0] {
            bench.put(level, site.turned(yaw).moved(Vec3::Z * 2.15));
        }
    }
    for azimuth in [45.0, 90.0, 135.0, 225.0, 270.0, 315.0] {
        bench.put(level, FOUNTAIN.turned(azimuth).moved(Vec3::Z * 8.8).turned(180.0));
    }
    for azimuth in steps(0.0, 300.0, 5) {
        bench.put(level, FOUNTAIN.turned(azimuth).moved(Vec3::Z * 5.85));
    }
}

/// A ring of lamps round the fountain and an avenue up to the steps, both hung with flags, and a loose grid.
fn lamps(level: &mut Level) {
    let lamp = level.piece("Lamp", lamp_post());
    let ring: Vec<Site> = steps(30.0, 330.0, 5)
        .into_iter()
        .map(|azimuth| FOUNTAIN.turned(azimuth).moved(Vec3::Z * 11.5))
        .collect();
    let avenue = |x: f32| [-45.0, -56.0].map(|z| Site::on_ground(x, z, 0.0));
    let hook = |site: Site| site.position.with_y(LAMP_HOOK_HEIGHT);
    let [west, east] = [avenue(-8.0), avenue(8.0)];
    let strings = ring.windows(2).map(|pair| (pair[0], pair[1])).chain(west.into_iter().zip(east));
    level.add("Bunting", strings.map(|(from, to)| bunting(hook(from), hook(to))).sum());
    let grid = [-60.0, -36.0, 36.0, 60.0]
        .into_iter()
        .flat_map(|x| [-60.0, -12.0, 12.0, 36.0, 60.0].map(|z| Site::on_ground(x, z, 0.0)));
    for site in ring.into_iter().chain(west).chain(east).chain(grid) {
        level.put(lamp, site);
    }
}

fn market(level: &mut Level) {
    let stalls: Vec<_> =
        (0..).zip(&FESTIVE[..4]).map(|(seed, &stripe)| level.piece("Stall", stall(stripe, seed))).collect();
    let east = [-19.0, -28.0, -37.0].into_iter().flat_map(|z| [18.0, 25.0, 32.0].map(|x| (x, z)));
    let west = [-22.0, -29.0, -36.0].map(|x| (x, -42.0));
    for (index, (x, z)) in east.chain(west).enumerate() {
        let site = Site::on_ground(x, z, mix(-6.0, 6.0, noise(index as i32, 5)));
        level.put(stalls[index % stalls.len()], site);
        for x in [-0.8, 0.8] {
            level.spot("Shopper", site.moved(vec3(x, 0.0, 1.45)).turned(180.0));
        }
    }
}
