//! Trees, bushes and flowers, as plump as the cast's curls.

use glam::{Vec3, vec3};

use super::palette::{DARK_WOOD, FESTIVE, STONE};
use crate::kit::curve::{ease, mix, noise};
use crate::kit::paint::Paint;
use crate::kit::shape::{Shape, direction};

pub const LEAVES: Paint = Paint::matte(0x7fba4e);
pub const DARK_LEAVES: Paint = Paint::matte(0x55a05a);
pub const BLOSSOM: Paint = Paint::matte(0xf7b3c6);
pub const AUTUMN: Paint = Paint::matte(0xeeae45);

/// Darker and bluer below, where leaves shade each other.
fn sunlit(foliage: Shape, bottom: f32, top: f32) -> Shape {
    foliage.tinted(|at| mix(vec3(0.5, 0.56, 0.66), Vec3::ONE, ease(bottom, top, at.y)))
}

/// A ball of `radius` amid `count` smaller ones, less the faces that are buried in it.
fn clump(leaves: Paint, sides: usize, radius: f32, count: i32) -> Shape {
    let ball = |radius: f32| Shape::ball(leaves, sides, sides * 2 / 3, vec3(1.0, 0.88, 1.0) * radius);
    let lobes = (0..count).map(|lobe| {
        let outward = direction(137.5 * lobe as f32, mix(-26.0, 70.0, lobe as f32 / count as f32));
        let size = mix(1.4, 1.8, noise(lobe, 3)) / (count as f32).sqrt().max(2.4);
        ball(radius * size).shaded(|_| mix(0.84, 1.0, noise(lobe, 5))).at(outward * radius * 0.82)
    });
    ball(radius) + lobes.sum::<Shape>().without(|at| at.length() < radius * 0.85)
}

/// About 6 m tall. Its crown has so many `lobes`, each with so many `sides`.
pub fn tree(leaves: Paint, sides: usize, lobes: i32) -> Shape {
    let trunk = Shape::lathe(DARK_WOOD, 7, &[(-0.4, 0.42), (0.5, 0.24), (2.2, 0.19), (3.4, 0.26)]);
    trunk + sunlit(clump(leaves, sides, 1.75, lobes), -1.6, 1.2).at(Vec3::Y * 4.4)
}

pub fn fir() -> Shape {
    let trunk = Shape::lathe(DARK_WOOD, 6, &[(-0.4, 0.36), (2.6, 0.22)]);
    let tier = |(y, radius): (f32, f32)| {
        let cone = Shape::lathe(Paint::matte(0x3f8f62), 8, &[(0.1, 0.0), (0.0, radius), (radius * 1.5, 0.0)]);
        sunlit(cone, -0.8, radius).at(Vec3::Y * y)
    };
    trunk + [(2.3, 2.3), (4.0, 1.8), (5.6, 1.3)].into_iter().map(tier).sum()
}

pub fn bush() -> Shape {
    sunlit(clump(DARK_LEAVES, 9, 0.6, 5), -0.6, 0.6).at(Vec3::Y * 0.4)
}

/// A round, raised bed of flowers.
pub fn planter(radius: f32) -> Shape {
    let profile = [(0.0, radius), (0.55, radius), (0.55, radius - 0.18), (0.5, radius - 0.18), (0.68, 0.0)];
    let bed = Shape::lathe(STONE, 14, &profile).banded(DARK_LEAVES, [3]);
    let flowers = (0..15).map(|flower| {
        let out = (radius - 0.32) * mix(0.6, 1.0, noise(flower, 1));
        Shape::ball(FESTIVE[[0, 1, 3][flower as usize % 3]], 6, 3, vec3(0.12, 0.09, 0.12)).at(direction(
            24.0 * flower as f32,
            0.0,
        ) * out
            + Vec3::Y * 0.64)
    });
    bed + flowers.sum()
}
