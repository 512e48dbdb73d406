//! Walk, run and march. Each starts as the left foot lands, and the right lands at phase 0.5.

use glam::{Vec3, vec3};
use throng::internal::model::Clip;

use super::posing::{Arm, set_arm, set_foot, trunk};
use super::rig::{FOOT, SKELETON, TOES};
use super::shoes::HEEL;
use crate::kit::curve::{euler_rotation, wave};
use crate::kit::posture::Posture;
use crate::kit::recording::Timing;
use crate::kit::skeleton::Side;
use crate::kit::stride::{Pivots, RUN_SPEED, Stride, WALK_SPEED};

const WALK: Stride = Stride {
    timing: Timing::frames(26),
    speed: WALK_SPEED,
    flat: 0.1,
    heel_off: 0.31,
    toe_off: 0.58,
    lead: 0.255,
    landing_pitch: 22.0,
    leaving_pitch: 48.0,
    lift: 0.042,
    peak: 0.42,
};

const RUN: Stride = Stride {
    timing: Timing::frames(18),
    speed: RUN_SPEED,
    flat: 0.055,
    heel_off: 0.167,
    toe_off: 0.335,
    lead: 0.245,
    landing_pitch: 10.0,
    leaving_pitch: 52.0,
    lift: 0.17,
    peak: 0.42,
};

const MARCH: Stride =
    Stride { toe_off: 0.54, landing_pitch: 14.0, leaving_pitch: 38.0, lift: 0.17, peak: 0.6, ..WALK };

pub fn clips() -> Vec<Clip> {
    let record = |name, stride: &Stride, upper_body: fn(f32) -> Posture| {
        stride.timing.cycle(name, |phase| step(upper_body(phase), stride, phase))
    };
    vec![record("Walk", &WALK, walk), record("Run", &RUN, run), record("March", &MARCH, march)]
}

/// Each side with its phase. The right side is half a cycle from the left.
fn sides(phase: f32) -> [(Side, f32); 2] {
    [(Side::Left, phase), (Side::Right, phase + 0.5)]
}

fn step(mut posture: Posture, stride: &Stride, phase: f32) -> Posture {
    let pivots = Pivots { heel: vec3(0.0, -SKELETON.position(FOOT).y, HEEL), ball: SKELETON.offset(TOES) };
    for (side, phase) in sides(phase) {
        set_foot(&mut posture, side, &stride.footfall(pivots, phase), 0.0);
    }
    posture
}

fn walk(phase: f32) -> Posture {
    let bob = |lag: f32| wave(phase * 2.0, 0.55 + lag);
    let mut posture = trunk(
        vec3(0.016 * wave(phase, 0.28), -0.0232 + 0.016 * bob(0.0), 0.0),
        euler_rotation(2.0, -7.0 * wave(phase, 0.0), 3.0 * wave(phase, 0.2)),
        euler_rotation(3.5 - 1.2 * bob(0.1), 7.0 * wave(phase, 0.03), -1.8 * wave(phase, 0.28)),
        euler_rotation(-1.0 - 1.4 * bob(0.22), 1.5 * wave(phase, 0.1), -1.4 * wave(phase, 0.38)),
    );
    for (side, phase) in sides(phase) {
        // Forearm and hand trail the upper arm.
        let forward = |lag: f32| wave(phase, 0.52 + lag) * if side == Side::Left { 1.0 } else { 0.72 };
        let arm = Arm::at_ease(side);
        let swing = arm.swing + 27.0 * forward(0.0);
        let elbow = arm.elbow + 5.0 + 14.0 * forward(0.09);
        set_arm(&mut posture, side, Arm { swing, elbow, wrist: arm.wrist + 8.0 * forward(0.18), ..arm });
    }
    posture
}

fn run(phase: f32) -> Posture {
    let bob = |lag: f32| wave(phase * 2.0, 0.8 + lag);
    let mut posture = trunk(
        vec3(0.01 * wave(phase, 0.18), -0.04 + 0.03 * bob(0.0), 0.0),
        euler_rotation(9.0, -9.0 * wave(phase, 0.92), 3.0 * wave(phase, 0.15)),
        euler_rotation(14.0 - 2.5 * bob(0.08), 14.0 * wave(phase, 0.93), -2.0 * wave(phase, 0.18)),
        euler_rotation(3.0 - 2.5 * bob(0.2), 3.0 * wave(phase, 0.0), -1.5 * wave(phase, 0.28)),
    );
    for (side, phase) in sides(phase) {
        let forward = |lag: f32| wave(phase, 0.42 + lag);
        let arm = Arm {
            swing: -6.0 + 44.0 * forward(0.0),
            spread: 25.0 - 4.0 * forward(0.0),
            twist: 2.0 - 8.0 * forward(0.0),
            elbow: 80.0 + 16.0 * forward(0.07),
            palm: 0.0,
            wrist: 9.0 * forward(0.16),
        };
        set_arm(&mut posture, side, arm);
    }
    posture
}

fn march(phase: f32) -> Posture {
    let mut posture = trunk(
        Vec3::Y * (-0.0245 + 0.019 * wave(phase * 2.0, 0.54)) + Vec3::X * 0.008 * wave(phase, 0.26),
        euler_rotation(0.0, -4.0 * wave(phase, 0.0), 1.5 * wave(phase, 0.25)),
        euler_rotation(-4.0, 3.0 * wave(phase, 0.0), 0.0),
        euler_rotation(-6.0, 0.0, 0.0),
    );
    for (side, phase) in sides(phase) {
        // Steeper than a sine, so that the arm snaps through and holds at either end.
        let forward = (1.4 * wave(phase, 0.48)).tanh();
        let arm =
            Arm { swing: 14.0 + 56.0 * forward, spread: 18.0, twist: 0.0, elbow: 8.0, palm: 0.0, wrist: 0.0 };
        set_arm(&mut posture, side, arm);
    }
    posture
}
