//! What the citizen does on a seat that is 0.45 m high, with its front edge 0.25 m behind the origin.

use glam::{Quat, Vec3, vec3};

use super::face::{Expression, Performance};
use super::gestures::{blink, clap, raising, talk, talking_face};
use super::posing::{Arm, set_arm, set_foot, trunk};
use super::rig::{SKELETON, TOES};
use crate::kit::curve::{bump, eased, euler_rotation, mix, wave};
use crate::kit::posture::Posture;
use crate::kit::recording::Timing;
use crate::kit::skeleton::Side;
use crate::kit::stride::Footfall;

/// The hips' shift from standing. Short thighs reach only a little way onto the seat.
const ON_SEAT: Vec3 = vec3(0.0, -0.175, -0.36);
/// Short shins reach the floor only with the heels up by this angle.
const HEELS_UP: f32 = 20.0;
const SPLAY: f32 = 10.0;
const ON_THIGH: Arm = Arm { swing: 17.0, spread: 15.0, twist: -16.0, elbow: 40.0, palm: -58.0, wrist: 0.0 };

pub fn clips() -> Vec<Performance> {
    vec![
        (Timing::frames(120).cycle("Sit", sit), blink),
        (Timing::frames(48).cycle("SitClap", |phase| seat(clap(phase))), clapping_face),
        (Timing::frames(120).cycle("SitTalk", |phase| seat(talk(phase))), talking_face),
        (Timing::frames(54).cycle("Ola", ola), ola_face),
    ]
}

/// Puts a standing gesture on the seat, where the hips cannot sway.
fn seat(standing: Posture) -> Posture {
    plant(Posture { shift: ON_SEAT, ..standing }, |_| HEELS_UP)
}

/// Keeps the balls of the feet in one place, with each heel raised by `pitch`.
fn plant(mut posture: Posture, pitch: impl Fn(Side) -> f32) -> Posture {
    let ball = SKELETON.offset(TOES);
    for side in Side::BOTH {
        let pitch = pitch(side);
        let offset = vec3(0.025, 0.0, -0.06) + ball - euler_rotation(pitch, 0.0, 0.0) * ball;
        set_foot(&mut posture, side, &Footfall { offset, pitch, toe_pitch: 0.0 }, SPLAY);
    }
    posture
}

/// Breathes, looks round and jiggles a heel. At phase 0 it sits square.
fn sit(phase: f32) -> Posture {
    let breath = wave(phase * 2.0, 0.25);
    let glance =
        eased(&[(0.06, 0.0), (0.2, -16.0), (0.4, -13.0), (0.55, 15.0), (0.8, 11.0), (0.94, 0.0)], phase);
    let mut posture = trunk(
        ON_SEAT,
        Quat::IDENTITY,
        euler_rotation(-1.5 * breath, 0.2 * glance, -1.5 * wave(phase, 0.25)),
        euler_rotation(-breath, glance, -0.2 * glance),
    );
    for side in Side::BOTH {
        set_arm(&mut posture, side, Arm { elbow: ON_THIGH.elbow - 2.0 * breath, ..ON_THIGH });
    }
    let jiggle = 9.0 * bump(0.6, 0.3, phase) * wave(phase * 8.0, 0.0);
    plant(posture, |side| HEELS_UP + if side == Side::Left { jiggle } else { 0.0 })
}

/// Leans over its feet, springs up with its arms raised, and sits down again.
fn ola(phase: f32) -> Posture {
    let lean = |lag: f32| bump(0.19, 0.19, phase - lag) + 0.8 * bump(0.8, 0.17, phase - lag);
    let rise = |lag: f32| eased(&[(0.1, 0.0), (0.4, 1.0), (0.6, 1.0), (0.92, 0.0)], phase - lag);
    let mut posture = trunk(
        mix(ON_SEAT, vec3(0.0, 0.038, -0.03), rise(0.0)),
        euler_rotation(20.0 * lean(0.0) - 2.0 * rise(0.0), 0.0, 0.0),
        euler_rotation(28.0 * lean(0.01) - 8.0 * rise(0.02), 0.0, 0.0),
        euler_rotation(12.0 * lean(0.03) - 13.0 * rise(0.05), 0.0, 0.0),
    );
    for side in Side::BOTH {
        set_arm(&mut posture, side, raising(ON_THIGH, rise(0.02), 0.0));
    }
    plant(posture, |_| HEELS_UP - 14.0 * lean(0.0) + 6.0 * rise(0.0))
}

fn clapping_face(phase: f32) -> Expression {
    Expression {
        smile: 0.75 + 0.15 * wave(phase, 0.3),
        jaw_open: 0.3 * bump(0.4, 0.3, phase),
        ..Expression::NEUTRAL
    }
}

fn ola_face(phase: f32) -> Expression {
    Expression { smile: 0.9 * bump(0.5, 0.5, phase), jaw_open: bump(0.5, 0.32, phase), ..Expression::NEUTRAL }
}
