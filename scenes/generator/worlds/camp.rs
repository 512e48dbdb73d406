//! What stands about the battlefield. Each thing reaches below y = 0, so that it meets sloping ground.

use glam::{Vec3, vec2, vec3};

use super::furniture::flagpole;
use super::houses::arch;
use super::palette::SLATE;
use crate::kit::curve::{cos, ease, mix, noise, smooth_noise};
use crate::kit::paint::Paint;
use crate::kit::shape::{Shape, direction};
use crate::kit::solids::{about, block};

const CANVAS: Paint = Paint::matte(0xf3e6c8);

/// A round, striped pavilion with its door toward +Z.
pub fn tent(stripe: Paint) -> Shape {
    let profile = [(-1.0, 3.3), (2.3, 3.0), (2.1, 3.3), (2.5, 3.3), (3.5, 1.5), (5.2, 0.0)];
    let gore = |paint, from: f32| {
        Shape::sheet(paint, &[from, from + 22.5], &profile, |azimuth, (y, radius)| {
            direction(azimuth, 0.0) * radius + Vec3::Y * y
        })
        .banded(CANVAS, [0])
        .banded(stripe, [2])
    };
    let door = arch(SLATE, 0.6, 2.5, 0.0).warped(|at| vec3(at.x, at.y - 0.5, 3.25 - 0.09 * at.y));
    (gore(stripe, -11.25) + gore(CANVAS, 11.25)).around(8) + door + flagpole(stripe, 2.4).at(Vec3::Y * 5.1)
}

/// A boulder with a smaller one beside it, and moss on top.
pub fn rocks() -> Shape {
    let boulder = |size: f32| {
        Shape::ball(Paint::matte(0xaaa79f), 7, 4, vec3(1.3, 1.0, 1.05))
            .warped(|at| {
                at * size * mix(0.75, 1.2, smooth_noise(vec2(at.x + at.y + 7.0, at.z - at.y + size) * 1.7))
            })
            .flat()
    };
    let pair = boulder(1.0).at(Vec3::Y * 0.35) + boulder(0.6).turned(70.0).at(vec3(1.4, 0.25, 0.6));
    pair.tinted(|at| mix(vec3(0.62, 0.7, 0.55), Vec3::ONE, ease(0.0, 1.0, at.y)))
}

/// A round keep, laid stone by stone, with battlements on one side and a breach on the other.
pub fn ruined_tower() -> Shape {
    const RADIUS: f32 = 5.5;
    const STONES: i32 = 16;
    const COURSES: i32 = 19;
    const COURSE: f32 = 1.1;
    let stone = |paint| block(paint, about(1.14), 0.0..COURSE, -1.3..0.0);
    let mut tower = Shape::default();
    for course in 0..COURSES {
        for index in 0..STONES {
            let azimuth = (index as f32 + 0.5 * (course % 2) as f32) * 360.0 / STONES as f32;
            let standing = mix(COURSES as f32 + 1.0, 7.0, ease(-0.3, 0.95, cos(azimuth - 50.0)));
            let is_opening =
                index % 4 == 0 && [8, 9, 14, 15].contains(&course) || index == 0 && (2..5).contains(&course);
            let is_crenel = course == COURSES - 1 && index % 2 == 0;
            if course as f32 > standing || is_opening || is_crenel {
                continue;
            }
            let is_mossy = noise(index + 20, course) * COURSES as f32 > 9.0 + 1.4 * course as f32;
            let laid = stone(Paint::matte(if is_mossy { 0x8fa86a } else { 0xcfc5b2 }))
                .shaded(|_| mix(0.68, 1.0, noise(index, course + 1)));
            let corbel = if course >= COURSES - 3 { 0.3 } else { 0.12 * noise(course, index) };
            tower = tower + laid.at(vec3(0.0, COURSE * (course - 2) as f32, RADIUS + corbel)).turned(azimuth);
        }
    }
    let rubble = (0..12).map(|index| {
        let out = direction(10.0 + 90.0 * noise(index, 3), 0.0) * mix(8.0, 15.0, noise(index + 30, 4));
        stone(Paint::matte(0xbdb4a2))
            .warped(|at| at.with_y(at.y * 1.6 - 1.1))
            .turned(360.0 * noise(index, 6))
            .at(out)
    });
    tower + rubble.sum()
}
