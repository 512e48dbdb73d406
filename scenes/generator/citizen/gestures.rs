//! What the citizen does while standing, and its face tracks.

use glam::{Vec3, vec3};
use throng::internal::model::Clip;

use super::face::Expression;
use super::physique::BUILDS;
use super::posing::{Arm, level_grip, set_arm, set_foot, trunk};
use super::rig::{CHEST, HAND, SKELETON, TOES, model_from_hand};
use crate::kit::curve::{bump, ease, eased, euler_rotation, mix, wave};
use crate::kit::posture::{Posture, frame};
use crate::kit::recording::Timing;
use crate::kit::skeleton::Side;
use crate::kit::stride::Footfall;

/// A name, a length in frames, and what body and face do at each phase.
type Gesture = (&'static str, usize, Option<fn(f32) -> Posture>, Option<fn(f32) -> Expression>);

const GESTURES: [Gesture; 8] = [
    ("Idle", 120, Some(idle), None),
    ("Wave", 42, Some(greet), Some(greeting_face)),
    ("Cheer", 40, Some(cheer), Some(cheering_face)),
    ("Clap", 48, Some(clap), None),
    ("Talk", 120, Some(talk), Some(talking_face)),
    ("Ola", 48, Some(ola), None),
    ("Blink", 120, None, Some(blink)),
    ("Chatter", 90, None, Some(chatter)),
];

/// Arms up in a V, wide of the head and of any hat.
const RAISED: Arm = Arm { swing: -16.0, spread: 130.0, twist: 74.0, elbow: 12.0, palm: 8.0, wrist: 0.0 };
/// How far the feet turn out.
const SPLAY: f32 = 9.0;
/// The offset of the hips' height from rest when standing at ease.
const SLOUCH: f32 = -0.001;

/// `body` is the node whose morphs the face tracks drive.
pub fn clips(body: usize) -> Vec<Clip> {
    let record = |(name, frames, posture, face): Gesture| {
        let timing = Timing::frames(frames);
        let mut tracks = posture.map_or(Vec::new(), |posture| timing.body(posture));
        tracks.extend(face.map(|face| {
            timing.weights(body, |phase| {
                face(phase.fract()).weights().into_iter().chain(BUILDS.map(|_| 0.0)).collect()
            })
        }));
        timing.clip(name, tracks)
    };
    GESTURES.map(record).into()
}

/// Plants both feet in the stance that all gestures share, with the heels raised by `pitch` and then lifted by `hop`.
fn stand(mut posture: Posture, pitch: f32, hop: f32) -> Posture {
    let ball = SKELETON.offset(TOES);
    let roll = euler_rotation(0.0, SPLAY, 0.0) * (ball - euler_rotation(pitch, 0.0, 0.0) * ball);
    let footfall =
        Footfall { offset: vec3(0.016, hop, 0.0) + roll, pitch, toe_pitch: pitch * ease(0.0, 0.06, hop) };
    for side in Side::BOTH {
        set_foot(&mut posture, side, &footfall, SPLAY);
    }
    posture
}

/// Two breaths, a shift of weight to each side, and a look round. At phase 0 it stands square.
fn idle(phase: f32) -> Posture {
    let lean = wave(phase, 0.25);
    let breath = wave(phase * 2.0, 0.25);
    let glance =
        eased(&[(0.08, 0.0), (0.2, 14.0), (0.42, 11.0), (0.56, -12.0), (0.78, -9.0), (0.92, 0.0)], phase);
    let mut posture = trunk(
        vec3(0.022 * lean, SLOUCH - 0.004 * lean * lean, 0.0),
        euler_rotation(0.0, 2.0 * lean, 2.2 * lean),
        euler_rotation(-1.4 * breath, 0.2 * glance, -1.6 * lean),
        euler_rotation(-0.8 * breath, glance, -2.0 * lean),
    );
    for side in Side::BOTH {
        let arm = Arm::at_ease(side);
        let spread = arm.spread + 1.2 * breath;
        let elbow = arm.elbow + 2.5 * breath;
        set_arm(
            &mut posture,
            side,
            Arm { spread, elbow, swing: arm.swing + 2.0 * lean * side.sign(), ..arm },
        );
    }
    stand(posture, 0.0, 0.0)
}

fn greet(phase: f32) -> Posture {
    let flap = |lag: f32| wave(phase * 3.0, lag);
    let mut posture = trunk(
        vec3(-0.012 + 0.005 * wave(phase, 0.0), SLOUCH - 0.004 + 0.002 * flap(0.2), 0.0),
        euler_rotation(0.0, 0.0, -1.5),
        euler_rotation(-2.0, 2.0, 4.5 + 0.9 * flap(0.1)),
        euler_rotation(-3.0, 3.0, 7.0 + 2.0 * wave(phase, 0.2)),
    );
    let arm = Arm {
        swing: -14.0,
        spread: 109.0 + 4.0 * flap(-0.08),
        twist: 90.0,
        elbow: 36.0 + 14.0 * flap(0.0),
        palm: -4.0,
        wrist: -4.0 + 18.0 * flap(0.16),
    };
    set_arm(&mut posture, Side::Left, arm);
    set_arm(&mut posture, Side::Right, Arm { elbow: Arm::CARRYING.elbow + 2.0 * flap(0.3), ..Arm::CARRYING });
    stand(posture, 0.0, 0.0)
}

/// Two hops, punching the air with each.
fn cheer(phase: f32) -> Posture {
    let spring = |lag: f32| wave(phase * 2.0, 0.5 + lag);
    let height = -0.005 + 0.08 * spring(0.0);
    let mut posture = trunk(
        vec3(0.0, height, -0.012 * (1.0 - spring(0.0))),
        euler_rotation(4.0 - 5.0 * spring(0.0), 0.0, 0.0),
        euler_rotation(-1.0 - 7.0 * spring(0.05), 5.0 * wave(phase, 0.25), 3.0 * wave(phase, 0.3)),
        euler_rotation(-8.0 - 6.0 * spring(0.14), 4.0 * wave(phase, 0.32), 4.0 * wave(phase, 0.38)),
    );
    let cocked = Arm { swing: -10.0, spread: 84.0, twist: 88.0, elbow: 70.0, ..RAISED };
    for side in Side::BOTH {
        let arm = mix(cocked, RAISED, 0.5 + 0.5 * spring(0.02 + 0.02 * side.sign()));
        set_arm(&mut posture, side, Arm { wrist: -10.0 * spring(0.25), ..arm });
    }
    stand(posture, 26.0 * ease(-0.025, 0.045, height), (height - 0.035).max(0.0) * 1.15)
}

pub fn clap(phase: f32) -> Posture {
    /// From the middle to each wrist when the palms touch.
    const TOUCHING: f32 = 0.042;
    let beat = (phase * 4.0).fract();
    // The hands part slowly and come together fast.
    let apart = (beat.powf(1.25) * std::f32::consts::PI).sin();
    let mut posture = trunk(
        vec3(0.012 * wave(phase, 0.25), SLOUCH - 0.006 - 0.006 * wave(beat, 0.08), 0.0),
        euler_rotation(0.0, 0.0, 1.2 * wave(phase, 0.25)),
        euler_rotation(0.5 + 1.2 * wave(beat, 0.1), 3.0 * wave(phase, 0.3), -1.5 * wave(phase, 0.3)),
        euler_rotation(-4.0 + 1.8 * wave(beat, 0.22), 4.0 * wave(phase, 0.36), -3.0 * wave(phase, 0.38)),
    );
    for side in Side::BOTH {
        let hand = SKELETON.on(side, HAND);
        let chest = posture.orientation(CHEST);
        let wrist = vec3(TOUCHING + 0.125 * apart, 0.985 - 0.01 * apart, 0.3 - 0.012 * apart);
        posture.two_bone_ik(
            hand,
            posture.carry(CHEST, side.point(wrist)),
            chest * side.point(vec3(0.8, -1.0, -0.2)),
        );
        let palm = frame(vec3(-0.06 + 0.3 * apart, 0.62, 0.78), Vec3::NEG_X) * model_from_hand().inverse();
        posture.orient(hand, chest * side.rotation(palm));
        level_grip(&mut posture, side);
    }
    stand(posture, 0.0, 0.0)
}

/// Makes a point with the left hand, shrugs with both, and nods along.
pub fn talk(phase: f32) -> Posture {
    let point = |lag: f32| eased(&[(0.02, 0.0), (0.13, 1.0), (0.42, 1.0), (0.54, 0.0)], phase - lag);
    let shrug = |lag: f32| eased(&[(0.48, 0.0), (0.62, 1.0), (0.76, 0.9), (0.93, 0.0)], phase - lag);
    let beat = |lag: f32| wave(phase * 8.0, lag) * point(0.02);
    let lean = wave(phase, 0.25);
    let mut posture = trunk(
        vec3(0.016 * lean, SLOUCH - 0.003, 0.008 * point(0.0)),
        euler_rotation(0.0, -3.0 * point(0.0), 1.6 * lean),
        euler_rotation(3.5 * point(0.0) - 3.5 * shrug(0.0) + 0.7 * beat(0.1), -7.0 * point(0.0), -1.5 * lean),
        euler_rotation(
            2.6 * beat(0.2) - 4.0 * shrug(0.03),
            5.0 * wave(phase * 2.0, 0.3),
            8.0 * shrug(0.03) - 3.0 * point(0.03),
        ),
    );
    let ready = Arm { elbow: 56.0, palm: 10.0, ..Arm::CARRYING };
    let open = Arm { swing: 6.0, spread: 27.0, twist: 42.0, elbow: 92.0, palm: 62.0, wrist: -12.0 };
    let pointing = Arm {
        swing: 20.0,
        spread: 20.0,
        twist: 10.0,
        elbow: 76.0 - 13.0 * beat(0.0),
        palm: 38.0,
        wrist: -12.0 * beat(0.15),
    };
    set_arm(&mut posture, Side::Left, mix(mix(ready, pointing, point(0.0)), open, shrug(0.0)));
    set_arm(
        &mut posture,
        Side::Right,
        mix(Arm { elbow: 56.0 + 3.0 * beat(0.2), ..ready }, open, 0.8 * shrug(0.015)),
    );
    stand(posture, 0.0, 0.0)
}

/// One person's part in a stadium wave. Its first and last poses are the first pose of [`idle`].
fn ola(phase: f32) -> Posture {
    let dip = |lag: f32| bump(0.19, 0.19, phase - lag) + 0.3 * bump(0.84, 0.12, phase - lag);
    let rise = |lag: f32| eased(&[(0.2, 0.0), (0.43, 1.0), (0.58, 1.0), (0.88, 0.0)], phase - lag);
    let mut posture = trunk(
        vec3(0.0, SLOUCH - 0.13 * dip(0.0) + 0.045 * rise(0.0), -0.05 * dip(0.0) + 0.02 * rise(0.0)),
        euler_rotation(16.0 * dip(0.0) - 2.0 * rise(0.0), 0.0, 0.0),
        euler_rotation(24.0 * dip(0.01) - 8.0 * rise(0.02), 0.0, 0.0),
        euler_rotation(12.0 * dip(0.035) - 13.0 * rise(0.05), 0.0, 0.0),
    );
    for side in Side::BOTH {
        set_arm(&mut posture, side, raising(Arm::at_ease(side), rise(0.02), 14.0 * dip(0.0)));
    }
    stand(posture, 26.0 * rise(0.0), 0.0)
}

/// An arm that is `up` of the way from `low` to overhead, and swung back by `backswing`.
pub fn raising(low: Arm, up: f32, backswing: f32) -> Arm {
    let mut arm = mix(low, RAISED, up);
    // The hands pass in front of the body on their way.
    let passing = 4.0 * up * (1.0 - up);
    arm.swing += 34.0 * passing - backswing;
    arm.spread -= 14.0 * passing;
    arm.elbow += 38.0 * passing;
    arm
}

/// Eyelids that shut over two frames from `start` and open over four, in a clip of 120 frames.
fn lids(start: f32, phase: f32) -> f32 {
    eased(&[(0.0, 0.0), (2.0, 1.0), (3.0, 1.0), (7.0, 0.0)], (phase - start) * 120.0)
}

pub fn blink(phase: f32) -> Expression {
    Expression { blink: lids(0.2, phase) + lids(0.75, phase), ..Expression::NEUTRAL }
}

fn greeting_face(phase: f32) -> Expression {
    Expression {
        smile: 0.9 + 0.1 * wave(phase, 0.3),
        jaw_open: 0.35 * bump(0.35, 0.3, phase),
        ..Expression::NEUTRAL
    }
}

fn cheering_face(phase: f32) -> Expression {
    Expression { smile: 0.9, jaw_open: 0.65 + 0.3 * wave(phase * 2.0, 0.55), ..Expression::NEUTRAL }
}

/// Syllables of uneven size, with a pause for breath at the end.
fn speech(syllables: f32, phase: f32) -> Expression {
    let loudness = (0.58 + 0.24 * wave(phase * 5.0, 0.2)) * ease(0.0, 0.04, phase) * ease(0.93, 0.85, phase);
    let jaw_open = loudness * (0.5 - 0.5 * wave(phase * syllables + 0.15 * wave(phase * 3.0, 0.0), 0.0));
    Expression { smile: 0.35 + 0.25 * wave(phase, 0.9), jaw_open, ..Expression::NEUTRAL }
}

fn chatter(phase: f32) -> Expression {
    speech(12.0, phase)
}

pub fn talking_face(phase: f32) -> Expression {
    Expression { blink: lids(0.5, phase), frown: 0.3 * bump(0.3, 0.15, phase), ..speech(16.0, phase) }
}
