//! The horse's clips.

use glam::{Vec3, vec3};
use throng::internal::model::Clip;

use super::rig::{FRONT_HOOF, HEAD, HIND_HOOF, NECK, SKELETON, TAIL, TAIL_TIP};
use crate::kit::curve::{bump, ease, eased, euler_rotation, rotation_of, wave};
use crate::kit::posture::Posture;
use crate::kit::recording::Timing;
use crate::kit::skeleton::{HIPS, Joint, Side};
use crate::kit::stride::{Pivots, Stride};

const WALK: Stride = Stride {
    timing: Timing { frames: 44, keys_per_second: 60.0 },
    speed: 1.5,
    flat: 0.04,
    heel_off: 0.42,
    toe_off: 0.56,
    lead: 0.27,
    landing_pitch: 4.0,
    leaving_pitch: 34.0,
    lift: 0.1,
    peak: 0.45,
};

const GALLOP: Stride = Stride {
    timing: Timing { frames: 30, keys_per_second: 60.0 },
    speed: 6.0,
    flat: 0.02,
    heel_off: 0.17,
    toe_off: 0.235,
    lead: 0.33,
    lift: 0.26,
    ..WALK
};

const HOOF: Pivots = Pivots { heel: vec3(0.0, -0.12, -0.09), ball: vec3(0.0, -0.12, 0.09) };
/// Each hoof, with the phases at which it lands in a walk and in a gallop.
const HOOVES: [(Side, Joint, [f32; 2]); 4] = [
    (Side::Left, HIND_HOOF, [0.0, 0.0]),
    (Side::Left, FRONT_HOOF, [0.25, 0.3]),
    (Side::Right, HIND_HOOF, [0.5, 0.1]),
    (Side::Right, FRONT_HOOF, [0.75, 0.433]),
];

pub fn clips() -> Vec<Clip> {
    vec![
        Timing::frames(120).cycle("Idle", idle),
        WALK.timing.cycle("Walk", walk),
        GALLOP.timing.cycle("Gallop", gallop),
        Timing::frames(45).one_way("Fall", fall),
    ]
}

/// A posture without its legs. Each vector is `(pitch, yaw, roll)` from the joint's parent.
fn carriage(shift: Vec3, [back, neck, head, tail, tail_tip]: [Vec3; 5]) -> Posture {
    let mut posture = Posture { shift, ..Posture::rest(&SKELETON) };
    for (joint, angles) in [(HIPS, back), (NECK, neck), (HEAD, head), (TAIL, tail), (TAIL_TIP, tail_tip)] {
        posture.rotations[joint] = rotation_of(angles);
    }
    posture
}

/// The direction in which a leg's middle joint points: knees forward, and hocks back.
fn pole(hoof: Joint) -> Vec3 {
    if hoof == FRONT_HOOF { Vec3::Z } else { Vec3::NEG_Z }
}

fn set_hoof(posture: &mut Posture, side: Side, hoof: Joint, offset: Vec3, pitch: f32) {
    let joint = SKELETON.on(side, hoof);
    posture.two_bone_ik(joint, SKELETON.position(joint) + offset, pole(hoof));
    posture.orient(joint, euler_rotation(pitch, 0.0, 0.0));
}

/// `gait` picks the landings in [`HOOVES`].
fn step(mut posture: Posture, stride: &Stride, gait: usize, phase: f32) -> Posture {
    for (side, hoof, landings) in HOOVES {
        let footfall = stride.footfall(HOOF, phase - landings[gait]);
        set_hoof(&mut posture, side, hoof, footfall.offset, footfall.pitch);
    }
    posture
}

/// Looks about, tosses its head and swishes its tail.
fn idle(phase: f32) -> Posture {
    let look = eased(&[(0.05, 0.0), (0.2, 1.0), (0.4, 0.8), (0.55, -0.7), (0.8, -0.6), (0.95, 0.0)], phase);
    let toss = bump(0.68, 0.14, phase) * wave(phase * 7.0, 0.0);
    let swish = |lag: f32| 16.0 * wave(phase * 3.0, 0.25 + lag);
    let mut posture = carriage(
        Vec3::Y * (-0.004 + 0.003 * wave(phase * 2.0, 0.25)),
        [
            Vec3::ZERO,
            vec3(3.0 * look * look + 4.0 * toss, 9.0 * look, 0.0),
            vec3(7.0 * toss, 10.0 * look, 0.0),
            vec3(0.0, swish(0.0), 0.0),
            vec3(0.0, 0.0, -swish(0.15)),
        ],
    );
    for (side, hoof, _) in HOOVES {
        set_hoof(&mut posture, side, hoof, Vec3::ZERO, 0.0);
    }
    posture
}

fn walk(phase: f32) -> Posture {
    let nod = |lag: f32| wave(phase * 2.0, 0.7 + lag);
    let posture = carriage(
        Vec3::Y * (-0.04 + 0.005 * wave(phase * 2.0, 0.3)),
        [
            vec3(1.2 * wave(phase * 2.0, 0.55), 1.5 * wave(phase, 0.0), 1.5 * wave(phase, 0.3)),
            vec3(7.0 + 3.5 * nod(0.0), -1.5 * wave(phase, 0.0), 0.0),
            vec3(-3.0 + 2.5 * nod(0.15), 0.0, 0.0),
            vec3(6.0, 10.0 * wave(phase, 0.2), 0.0),
            vec3(4.0, 0.0, -10.0 * wave(phase, 0.35)),
        ],
    );
    step(posture, &WALK, 0, phase)
}

/// The back rocks from the hind hooves onto the front ones, and then all four leave the ground.
fn gallop(phase: f32) -> Posture {
    let rock = |lag: f32| wave(phase, 0.58 + lag);
    let posture = carriage(
        Vec3::Y * (-0.05 + 0.04 * wave(phase, 0.83)),
        [
            vec3(5.5 * rock(0.0), 0.0, 0.0),
            vec3(17.0 + 6.0 * rock(0.0), 0.0, 0.0),
            vec3(-18.0 - 5.0 * rock(0.1), 0.0, 0.0),
            vec3(36.0 + 10.0 * rock(0.15), 0.0, 0.0),
            vec3(26.0 + 16.0 * rock(0.3), 0.0, 0.0),
        ],
    );
    step(posture, &GALLOP, 1, phase)
}

/// Throws up its head, buckles at the knees and rolls onto its right side.
fn fall(phase: f32) -> Posture {
    let start = bump(0.14, 0.14, phase);
    let buckled = ease(0.14, 0.5, phase);
    let rolled = ease(0.34, 0.72, phase);
    let limp = ease(0.55, 0.92, phase);
    let drop = -0.3 * buckled - 0.31 * rolled + 0.03 * bump(0.78, 0.08, phase);
    let mut posture = carriage(
        vec3(-0.15 * rolled, drop, 0.0),
        [
            vec3(-5.0 * start + 12.0 * buckled * (1.0 - rolled), 0.0, 88.0 * rolled),
            vec3(-18.0 * start + 24.0 * limp, 0.0, -16.0 * rolled + 25.0 * limp),
            vec3(-14.0 * start - 16.0 * limp, 0.0, 0.0),
            vec3(20.0 * buckled, 26.0 * limp, 0.0),
            Vec3::ZERO,
        ],
    );
    for (side, hoof, _) in HOOVES {
        let joint = SKELETON.on(side, hoof);
        let at_rest = SKELETON.position(joint);
        // The upper legs droop across the lower ones.
        let sprawled = posture.carry(HIPS, at_rest + vec3(0.0, 0.1, 0.14 * side.sign()));
        let lying = sprawled.with_y(sprawled.y.clamp(0.12, 0.2));
        let back = posture.orientation(HIPS);
        posture.two_bone_ik(joint, at_rest.lerp(lying, rolled), back * pole(hoof));
        posture.orient(joint, euler_rotation(0.0, 0.0, 88.0 * rolled));
    }
    posture
}
