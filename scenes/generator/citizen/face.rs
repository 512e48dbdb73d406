//! Eyes, brows and mouth. A morph target is the same face built again with another expression.

use glam::{Vec3, vec2, vec3};
use throng::internal::model::Clip;

use super::hair::HAIR;
use super::head::{stroke, surface};
use super::rig::{HEAD, SKELETON};
use crate::kit::curve::{bump, cos, ease, mix, sin, steps};
use crate::kit::paint::Paint;
use crate::kit::shape::Shape;
use crate::kit::skeleton::Side;

pub const EYE_AZIMUTH: f32 = 22.5;
pub const EYE_ELEVATION: f32 = -4.0;
const MOUTH_ELEVATION: f32 = -30.0;

const PUPIL: Paint = Paint::gloss(0x2a1c20);
const GLINT: Paint = Paint::matte(0xffffff);
const THROAT: Paint = Paint::matte(0x5c1f27);
const TONGUE: Paint = Paint::matte(0xe2707a);
const TEETH: Paint = Paint::matte(0xfffaf0);

/// A clip of the body, and what the face does at each of its phases.
pub type Performance = (Clip, fn(f32) -> Expression);

#[derive(Clone, Copy)]
pub struct Expression {
    pub blink: f32,
    pub smile: f32,
    pub frown: f32,
    pub jaw_open: f32,
}

impl Expression {
    pub const NEUTRAL: Self = Self { blink: 0.0, smile: 0.0, frown: 0.0, jaw_open: 0.0 };
    pub const TARGETS: [(&str, Self); 4] = [
        ("blink", Self { blink: 1.0, ..Self::NEUTRAL }),
        ("smile", Self { smile: 1.0, ..Self::NEUTRAL }),
        ("frown", Self { frown: 1.0, ..Self::NEUTRAL }),
        ("jawOpen", Self { jaw_open: 1.0, ..Self::NEUTRAL }),
    ];

    /// In the order of [`Self::TARGETS`].
    pub fn weights(self) -> [f32; 4] {
        [self.blink, self.smile, self.frown, self.jaw_open]
    }
}

/// Puts the features on `head`, and moves its cheeks and chin with them.
pub fn face(head: Shape, expression: Expression) -> Shape {
    let eyes: Shape = Side::BOTH.into_iter().map(|side| eye(side, expression)).sum();
    let features = eyes + brow(expression).paired(&SKELETON) + mouth(expression);
    (head + features.on(HEAD)).warped(|position| {
        let chin = ease(1.33, 1.22, position.y) * ease(0.0, 0.15, position.z);
        let cheek = bump(0.0, 0.09, position.with_x(position.x.abs()).distance(surface(42.0, -24.0, 0.0)));
        let raised = vec3(position.x.signum() * 0.006, 0.006, 0.004);
        position + Vec3::NEG_Y * 0.02 * chin * expression.jaw_open + raised * cheek * expression.smile
    })
}

/// The eyes are not mirror images, since both catch the light on the same side.
fn eye(side: Side, Expression { blink, smile, .. }: Expression) -> Shape {
    // Maps a unit disc onto the head. A shut eye is a lash line that curves downward.
    let place = |x: f32, y: f32, lift: f32| {
        let open = vec2(x * 7.8, y * 10.6);
        let shut = vec2(x * 8.6, y * 1.9 - 5.0 + 3.6 * x * x);
        let point = mix(open, shut, blink);
        surface(EYE_AZIMUTH * side.sign() + point.x, EYE_ELEVATION + point.y + 1.2 * smile, lift)
    };
    let rings = [(1.0, -0.002), (0.8, 0.004), (0.0, 0.007)];
    let pupil = Shape::loft(PUPIL, 12, &rings, |angle, (radius, lift)| {
        place(cos(angle) * radius, sin(angle) * radius, lift * (1.0 - 0.3 * blink) + 0.002 * blink)
    });
    let glint = Shape::loft(GLINT, 6, &[1.0, 0.0], |angle, radius| {
        let size = radius * (1.0 - 0.9 * blink);
        place(-0.24 + cos(angle) * 0.33 * size, 0.38 + sin(angle) * 0.25 * size, 0.008 - 0.009 * blink)
    });
    pupil + glint
}

fn brow(Expression { blink, smile, frown, jaw_open }: Expression) -> Shape {
    let raise = 2.0 * smile + 1.5 * jaw_open - 1.5 * blink;
    let points = [
        vec3(12.5 - 2.5 * frown, 16.5 + raise - 8.0 * frown, 0.003),
        vec3(23.0, 20.5 + raise * 1.3 - 6.0 * frown, 0.004),
        vec3(33.0, 13.0 + raise + 2.5 * frown, 0.002),
    ];
    let rings = [(0.0, 0.0), (0.08, 0.01), (0.5, 0.0115), (0.9, 0.008), (1.0, 0.0)];
    stroke(HAIR.toned(205), 4, &rings, 0.6, points)
}

/// Layers of strips. At rest the teeth and tongue hide behind the line of the lips.
fn mouth(Expression { smile, frown, jaw_open, .. }: Expression) -> Shape {
    const LINE: f32 = 2.3;
    let half_width = 13.0 + 4.0 * smile - 2.0 * frown - 1.5 * jaw_open;
    let curl = 4.4 + 0.2 * smile - 8.4 * frown - 2.2 * jaw_open;
    let middle = MOUTH_ELEVATION + 3.2 * smile + 1.5 * jaw_open + 2.0 * frown;
    // A strip spans a share of the width, and two depths below the top of the upper lip.
    let strip = |paint, share: f32, depths: [f32; 2], lift| {
        Shape::sheet(paint, &steps(-share, share, 8), &depths, |across, depth| {
            let x = sin(across * 90.0);
            let fullness = cos(across * 90.0).max(0.0).powf(0.8);
            let elevation = middle + curl * x * x - depth.min(LINE) * mix(0.55, 1.0, fullness);
            surface(x * half_width, elevation - (depth - LINE).max(0.0) * fullness, lift)
        })
    };
    let gap = LINE + 8.5 * smile + 9.0 * jaw_open;
    let line = strip(THROAT, 1.0, [LINE, 0.0], 0.004);
    let throat = strip(THROAT, 1.0, [gap, LINE / 2.0], 0.002);
    let teeth = strip(TEETH, 0.6, [LINE + 2.2 * smile + 0.7 * jaw_open, LINE / 2.0], 0.003);
    let tongue = strip(TONGUE, 0.45, [gap - 0.7, gap - 1.0 - 2.6 * smile - 3.4 * jaw_open], 0.003);
    line + throat + teeth + tongue
}
