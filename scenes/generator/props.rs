//! Things to hold. Each has its origin in the right hand, whose grip joint the clips keep level.

use glam::{Vec3, vec3};
use throng::internal::model::Model;

use crate::kit::assembly::add_part;
use crate::kit::curve::{arc, euler_rotation, sin, steps};
use crate::kit::occlusion::occluded;
use crate::kit::paint::{Finish, Paint};
use crate::kit::shape::{Shape, direction, squircle};
use crate::kit::textures::{HEART_FLAG, WAFFLE};

static WAFER: Finish = Finish::textured("wafer", 0xffffff, 0.8, WAFFLE);
static BUNTING: Finish = Finish::textured("flag", 0xffffff, 0.8, HEART_FLAG);
const PAPER: Paint = Paint::matte(0xfaf5ea);

pub fn props() -> Model {
    let mut model = Model::default();
    for (name, shape) in [("Cup", cup()), ("Bag", bag()), ("Flag", flag()), ("IceCream", ice_cream())] {
        add_part(&mut model, name, &occluded(shape, &[]), &[]);
    }
    model
}

fn cup() -> Shape {
    let profile = [
        (-0.07, 0.0),
        (-0.07, 0.038),
        (-0.03, 0.043),
        (0.045, 0.051),
        (0.08, 0.054),
        (0.084, 0.061),
        (0.108, 0.052),
        (0.108, 0.0),
    ];
    let cup = Shape::lathe(PAPER, 10, &profile).banded(Paint::matte(0x2f9c7c), [2]);
    cup.banded(Paint::matte(0x5a3a2c), 4..7).at(vec3(0.0, 0.0, 0.025))
}

fn bag() -> Shape {
    let card = Paint::matte(0xdfae6e);
    // Height, and the size of the outline there.
    let rows = [(-0.36, 0.0), (-0.36, 0.94), (-0.27, 0.97), (-0.2, 1.0), (-0.11, 1.0), (-0.16, 0.0)];
    let azimuths = [-140.0, -130.0, -50.0, -40.0, 40.0, 50.0, 130.0, 140.0, 220.0];
    let body = Shape::sheet(card, &azimuths, &rows, |azimuth, (y, size)| {
        squircle(direction(azimuth, 0.0), 8.0) * vec3(0.05, 0.0, 0.135) * size + Vec3::Y * y
    });
    let handle = |x: f32| {
        let path = move |t| arc([vec3(x, -0.12, -0.065), vec3(-x, 0.14, 0.0), vec3(x, -0.12, 0.065)], t);
        Shape::tube(PAPER, 3, &[0.0, 0.3, 0.5, 0.7, 1.0].map(|t| (t, 0.009)), path, |_| Vec3::X, 1.0)
    };
    let body = body.banded(Paint::matte(0xe8604c), [2]).banded(Paint::matte(0x8a6238), [4]);
    (body + handle(0.04) + handle(-0.04)).rotated(euler_rotation(0.0, 0.0, -5.0))
}

fn flag() -> Shape {
    let pole = Shape::lathe(Paint::matte(0xc99a5b), 5, &[(-0.09, 0.0), (-0.085, 0.011), (0.6, 0.009)]);
    let knob = Shape::ball(Paint::gloss(0xffd23f), 6, 3, Vec3::splat(0.02)).at(Vec3::Y * 0.61);
    // Two sheets back to back, which spares the flag a double-sided material.
    let face = |from: f32, to: f32, offset: f32| {
        Shape::sheet(BUNTING.paint(), &steps(from, to, 6), &[0.37, 0.58], |along, y| {
            vec3(along * 0.3, y - 0.03 * along * along, 0.022 * sin(along * 400.0) + offset)
        })
    };
    let cloth = (face(0.0, 1.0, 0.001) + face(1.0, 0.0, -0.001)).rotated(euler_rotation(0.0, 140.0, 0.0));
    (pole + knob + cloth).rotated(euler_rotation(16.0, 0.0, 14.0))
}

fn ice_cream() -> Shape {
    let cone = Shape::lathe(WAFER.paint(), 8, &[(-0.085, 0.0), (0.08, 0.048)]);
    let scoop = |color, y: f32, size: f32| {
        let profile = [(-0.5, 0.7), (-0.3, 1.06), (0.35, 0.94), (0.8, 0.56), (0.96, 0.0)];
        Shape::lathe(Paint::matte(color), 8, &profile).warped(|point| point * size + Vec3::Y * y)
    };
    (cone + scoop(0xf78fb0, 0.1, 0.056) + scoop(0xb4ecd0, 0.162, 0.047))
        .rotated(euler_rotation(16.0, 0.0, 4.0))
        .at(Vec3::Z * 0.02)
}
