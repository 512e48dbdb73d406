//! The dog's clips.

use glam::{Quat, Vec3, vec3};
use throng::internal::model::Clip;

use super::rig::{CHEST, EAR, EAR_TIP, FRONT_PAW, HEAD, HIND_PAW, NECK, SKELETON, SPINE, TAIL, TAIL_TIP};
use crate::kit::curve::{eased, euler_rotation, wave};
use crate::kit::posture::Posture;
use crate::kit::recording::Timing;
use crate::kit::skeleton::{HIPS, Joint, Side};
use crate::kit::stride::{Pivots, RUN_SPEED, Stride, WALK_SPEED};

/// Short legs touch the ground for only a few frames at 30 a second, so these gaits need twice as many keys.
const TROT: Stride = Stride {
    timing: Timing { frames: 26, keys_per_second: 60.0 },
    speed: WALK_SPEED,
    flat: 0.04,
    heel_off: 0.36,
    toe_off: 0.46,
    lead: 0.115,
    landing_pitch: 0.0,
    leaving_pitch: 22.0,
    lift: 0.055,
    peak: 0.5,
};

const GALLOP: Stride = Stride {
    timing: Timing { frames: 20, keys_per_second: 60.0 },
    speed: RUN_SPEED,
    heel_off: 0.17,
    toe_off: 0.25,
    lead: 0.12,
    lift: 0.09,
    ..TROT
};

const PAW: Pivots = Pivots { heel: vec3(0.0, -0.05, -0.03), ball: vec3(0.0, -0.05, 0.06) };
const PAWS: [(Side, Joint); 4] =
    [(Side::Left, FRONT_PAW), (Side::Right, FRONT_PAW), (Side::Left, HIND_PAW), (Side::Right, HIND_PAW)];
/// The phase at which each of [`PAWS`] lands.
const TROT_LANDINGS: [f32; 4] = [0.0, 0.5, 0.5, 0.0];
const GALLOP_LANDINGS: [f32; 4] = [0.0, 0.1, 0.5, 0.6];

pub fn clips() -> Vec<Clip> {
    vec![
        Timing::frames(90).cycle("Idle", idle),
        TROT.timing.cycle("Walk", trot),
        GALLOP.timing.cycle("Run", gallop),
        Timing::frames(90).cycle("Sit", sit),
    ]
}

/// A posture with its back set. The orientations are in model space.
fn trunk(shift: Vec3, hips: Quat, chest: Quat, head: Quat) -> Posture {
    let mut posture = Posture { shift, ..Posture::rest(&SKELETON) };
    for (joint, orientation) in [
        (HIPS, hips),
        (SPINE, hips.slerp(chest, 0.5)),
        (CHEST, chest),
        (NECK, chest.slerp(head, 0.5)),
        (HEAD, head),
    ] {
        posture.orient(joint, orientation);
    }
    posture
}

/// `swing(lag)` is the sideways angle. The tip trails the root.
fn wag(posture: &mut Posture, pitch: f32, swing: impl Fn(f32) -> f32) {
    posture.rotations[TAIL] = euler_rotation(pitch, -0.5 * swing(0.0), swing(0.0));
    posture.rotations[TAIL_TIP] = euler_rotation(0.0, 0.0, swing(0.16));
}

/// `lift(lag)` is the outward angle, and `sweep` blows the ears back.
fn flap(posture: &mut Posture, sweep: f32, lift: impl Fn(f32) -> f32) {
    for side in Side::BOTH {
        posture.rotations[SKELETON.on(side, EAR)] = side.rotation(euler_rotation(sweep, 0.0, lift(0.0)));
        posture.rotations[SKELETON.on(side, EAR_TIP)] =
            side.rotation(euler_rotation(sweep * 0.4, 0.0, lift(0.15)));
    }
}

/// `offset` is from the paw's rest position. It is given for the left side, and mirrored for the right.
fn set_paw(posture: &mut Posture, (side, paw): (Side, Joint), offset: Vec3, pitch: f32) {
    // A hind knee points out as far as its paw is set out.
    let pole = if paw == FRONT_PAW { Vec3::NEG_Z } else { vec3(offset.x * 14.0 * side.sign(), 0.4, 1.0) };
    posture.two_bone_ik(SKELETON.on(side, paw), side.point(SKELETON.position(paw) + offset), pole);
    posture.orient(SKELETON.on(side, paw), euler_rotation(pitch, 0.0, 0.0));
}

fn step(mut posture: Posture, stride: &Stride, landings: [f32; 4], phase: f32) -> Posture {
    for (paw, landing) in PAWS.into_iter().zip(landings) {
        let footfall = stride.footfall(PAW, phase - landing);
        set_paw(&mut posture, paw, footfall.offset, footfall.pitch);
    }
    posture
}

/// Looks one way and then the other, with its head cocked.
fn curious(phase: f32) -> Quat {
    let look = eased(&[(0.05, 0.0), (0.17, 1.0), (0.42, 0.9), (0.56, -0.8), (0.8, -0.7), (0.95, 0.0)], phase);
    euler_rotation(-6.0 + 1.2 * wave(phase * 9.0, 0.2), 16.0 * look, -13.0 * look)
}

fn idle(phase: f32) -> Posture {
    let wiggle = 2.0 * wave(phase * 7.0, 0.4);
    let shift = Vec3::Y * (-0.001 + 0.002 * wave(phase * 9.0, 0.0));
    let mut posture = trunk(
        shift,
        euler_rotation(0.0, wiggle, 0.0),
        euler_rotation(0.0, -0.5 * wiggle, 0.0),
        curious(phase),
    );
    wag(&mut posture, 0.0, |lag| 24.0 * wave(phase * 7.0, lag));
    flap(&mut posture, 0.0, |lag| 3.0 + 2.0 * wave(phase * 9.0, 0.3 + lag));
    PAWS.into_iter().for_each(|paw| set_paw(&mut posture, paw, Vec3::ZERO, 0.0));
    posture
}

fn sit(phase: f32) -> Posture {
    let pant = 0.6 * wave(phase * 9.0, 0.0);
    let mut posture = trunk(
        vec3(0.0, -0.222, 0.045),
        euler_rotation(-52.0, 0.0, 0.0),
        euler_rotation(-34.0 + pant, 0.0, 0.0),
        curious(phase),
    );
    wag(&mut posture, 14.0, |lag| 20.0 * wave(phase * 6.0, lag));
    flap(&mut posture, 0.0, |lag| 3.0 + 2.0 * wave(phase * 9.0, 0.3 + lag));
    for paw in PAWS {
        let offset = if paw.1 == FRONT_PAW { vec3(-0.015, 0.0, 0.0) } else { vec3(0.06, 0.0, 0.19) };
        set_paw(&mut posture, paw, offset, 0.0);
    }
    posture
}

fn trot(phase: f32) -> Posture {
    let bounce = |lag: f32| wave(phase * 2.0, 0.55 + lag);
    let mut posture = trunk(
        Vec3::Y * (-0.024 + 0.007 * bounce(0.0)),
        euler_rotation(0.0, 4.0 * wave(phase, 0.0), -2.5 * wave(phase, 0.25)),
        euler_rotation(0.0, -4.0 * wave(phase, 0.0), 2.5 * wave(phase, 0.25)),
        euler_rotation(-3.0 - 2.5 * bounce(0.15), 0.0, 2.0 * wave(phase, 0.4)),
    );
    wag(&mut posture, 0.0, |lag| 18.0 * wave(phase, 0.2 + lag));
    flap(&mut posture, 6.0, |lag| 9.0 + 8.0 * bounce(0.25 + lag));
    step(posture, &TROT, TROT_LANDINGS, phase)
}

fn gallop(phase: f32) -> Posture {
    // The nose dips over the front paws, and the back rounds as the hind ones come under it.
    let rock = 7.0 * wave(phase, 0.17);
    let arch = 9.0 * wave(phase, 0.42);
    let mut posture = trunk(
        Vec3::Y * (-0.036 + 0.022 * wave(phase, 0.12)),
        euler_rotation(rock - arch, 0.0, 0.0),
        euler_rotation(rock + arch, 0.0, 0.0),
        euler_rotation(2.0 + 5.0 * wave(phase, 0.35), 0.0, 0.0),
    );
    wag(&mut posture, -32.0 + 14.0 * wave(phase, 0.4), |lag| 7.0 * wave(phase, lag));
    flap(&mut posture, 34.0, |lag| 24.0 + 15.0 * wave(phase, 0.1 + lag));
    step(posture, &GALLOP, GALLOP_LANDINGS, phase)
}
