//! Fighting with sword and shield, on foot and in the saddle.
//!
//! Angles that curves interpolate are vectors of `(pitch, yaw, roll)`.

use glam::{Vec3, vec3};

use super::face::{Expression, Performance};
use super::posing::{Arm, set_arm, set_foot, trunk};
use super::rig::{CHEST, FOOT, GRIP, HAND, LOWER_ARM, SKELETON, model_from_hand};
use crate::kit::curve::{Value, bump, ease, eased, euler_rotation, mix, rotation_of, wave};
use crate::kit::posture::{Posture, frame};
use crate::kit::recording::Timing;
use crate::kit::skeleton::Side;
use crate::kit::stride::Footfall;

/// The pose above the legs. `hips`, `chest`, `head` and `blade` are angles in model space.
#[derive(Clone, Copy)]
struct Stance {
    shift: Vec3,
    hips: Vec3,
    chest: Vec3,
    head: Vec3,
    /// Where the right wrist would be if the chest were at rest.
    wrist: Vec3,
    blade: Vec3,
    shield: Arm,
}

const GUARD: Stance = Stance {
    shift: vec3(0.0, -0.065, 0.0),
    hips: vec3(4.0, -22.0, 0.0),
    chest: vec3(7.0, -16.0, 0.0),
    head: vec3(2.0, 0.0, 0.0),
    wrist: vec3(-0.33, 0.92, 0.23),
    blade: vec3(20.0, 0.0, 4.0),
    shield: Arm { swing: 28.0, spread: 20.0, twist: -38.0, elbow: 74.0, palm: 0.0, wrist: 0.0 },
};

const WOUND_UP: Stance = Stance {
    shift: vec3(-0.02, -0.04, -0.06),
    hips: vec3(-2.0, -32.0, 0.0),
    chest: vec3(-9.0, -38.0, -7.0),
    head: vec3(-4.0, -6.0, -7.0),
    wrist: vec3(-0.44, 1.33, 0.07),
    blade: vec3(-62.0, 0.0, 12.0),
    ..GUARD
};

const STRUCK: Stance = Stance {
    shift: vec3(0.02, -0.11, 0.08),
    hips: vec3(10.0, 4.0, 0.0),
    chest: vec3(15.0, 20.0, 0.0),
    head: vec3(6.0, 4.0, 0.0),
    wrist: vec3(-0.32, 1.07, 0.29),
    blade: vec3(62.0, 18.0, 0.0),
    shield: Arm { swing: 0.0, spread: 34.0, twist: -20.0, ..GUARD.shield },
};

/// The weapon goes up wide of the helmet.
const BRANDISHING: Stance = Stance {
    shift: vec3(0.0, -0.025, 0.0),
    hips: vec3(-1.0, -16.0, 0.0),
    chest: vec3(-7.0, -8.0, -9.0),
    head: vec3(-13.0, 0.0, -6.0),
    wrist: vec3(-0.46, 1.42, 0.12),
    blade: vec3(4.0, 0.0, 8.0),
    shield: Arm { spread: 30.0, twist: -20.0, ..GUARD.shield },
};

const RECOILING: Stance = Stance {
    shift: vec3(0.0, -0.085, -0.12),
    hips: vec3(-6.0, -22.0, 0.0),
    chest: vec3(-17.0, -24.0, 5.0),
    head: vec3(-20.0, -18.0, 8.0),
    wrist: vec3(-0.47, 0.98, 0.16),
    blade: vec3(-8.0, 0.0, 28.0),
    shield: Arm { swing: 14.0, spread: 24.0, twist: -28.0, ..GUARD.shield },
};

const SLUMPED: Stance = Stance {
    shift: vec3(0.0, -0.56, -0.14),
    hips: vec3(-42.0, -6.0, 0.0),
    chest: vec3(-30.0, -6.0, 0.0),
    head: vec3(-12.0, 0.0, 0.0),
    wrist: vec3(-0.5, 1.1, 0.2),
    blade: vec3(-20.0, 0.0, 40.0),
    shield: Arm { swing: 30.0, spread: 55.0, twist: -50.0, elbow: 40.0, ..GUARD.shield },
};

/// Weapons and the shield lie flat, and the shield shows its colour to the sky.
const LYING: Stance = Stance {
    shift: vec3(0.0, -0.61, -0.04),
    hips: vec3(-88.0, 0.0, 0.0),
    chest: vec3(-86.0, 0.0, 0.0),
    head: vec3(-78.0, 0.0, 16.0),
    wrist: vec3(-0.54, 0.98, -0.06),
    blade: vec3(-101.0, 0.0, 6.0),
    shield: Arm { swing: -14.0, spread: 58.0, twist: -88.0, elbow: 20.0, ..GUARD.shield },
};

/// The origin is the saddle's seat.
const RIDING: Stance = Stance {
    shift: vec3(0.0, -0.615, 0.0),
    hips: Vec3::ZERO,
    chest: vec3(5.0, 0.0, 0.0),
    shield: Arm { swing: 10.0, spread: 22.0, twist: -6.0, ..GUARD.shield },
    ..GUARD
};

const RIDING_WOUND_UP: Stance =
    Stance { shift: RIDING.shift, hips: vec3(-2.0, -8.0, 0.0), shield: RIDING.shield, ..WOUND_UP };

/// The blow passes to the right of the horse's head, down to a soldier on foot.
const RIDING_STRUCK: Stance = Stance {
    hips: vec3(10.0, 0.0, 7.0),
    chest: vec3(24.0, 6.0, 17.0),
    head: vec3(14.0, -18.0, 8.0),
    wrist: vec3(-0.42, 1.0, 0.3),
    blade: vec3(92.0, -16.0, 0.0),
    ..RIDING
};

/// The phase of a strike at which the blow lands.
const BLOW: f32 = 0.5;
/// Each ankle's offset from rest, given for the left side, and its splay. The left foot leads.
const FOOTING: [(Side, Vec3, f32); 2] =
    [(Side::Left, vec3(0.04, 0.0, 0.17), 2.0), (Side::Right, vec3(0.07, 0.0, -0.16), 38.0)];

const GRIM: Expression = Expression { frown: 0.8, ..Expression::NEUTRAL };

pub fn clips() -> Vec<Performance> {
    let ride_strike = |phase| astride(swing([RIDING, RIDING_WOUND_UP, RIDING_STRUCK], phase));
    vec![
        (Timing::frames(48).cycle("Guard", |phase| stand(sway(GUARD, phase).posture(), 0.0, 0.0)), |_| GRIM),
        (Timing::frames(27).cycle("Strike", strike), yell),
        (Timing::frames(15).cycle("Hit", hit), wince),
        (Timing::frames(39).one_way("Fall", fall), faint),
        (Timing::frames(48).cycle("Ride", |phase| astride(ride(phase).posture())), |_| GRIM),
        (Timing::frames(27).cycle("RideStrike", ride_strike), yell),
        (Timing::frames(72).cycle("Rally", rally), yell),
    ]
}

impl Stance {
    fn posture(self) -> Posture {
        let mut posture =
            trunk(self.shift, rotation_of(self.hips), rotation_of(self.chest), rotation_of(self.head));
        set_arm(&mut posture, Side::Left, self.shield);
        wield(&mut posture, self.wrist, self.blade);
        posture
    }
}

/// The posture at `phase` along `(phase, stance)` keys. The head and the blade trail the body.
fn pose(keys: &[(f32, Stance)], phase: f32) -> Posture {
    fn along<T: Value>(keys: &[(f32, Stance)], phase: f32, control: fn(&Stance) -> T) -> T {
        eased(&keys.iter().map(|(at, stance)| (*at, control(stance))).collect::<Vec<_>>(), phase)
    }
    let trailing = phase - 0.03 * bump(0.5, 0.5, phase);
    let stance = Stance {
        shift: along(keys, phase, |key| key.shift),
        hips: along(keys, phase, |key| key.hips),
        chest: along(keys, phase, |key| key.chest),
        head: along(keys, trailing, |key| key.head),
        wrist: along(keys, phase, |key| key.wrist),
        blade: along(keys, trailing, |key| key.blade),
        shield: along(keys, phase, |key| key.shield),
    };
    stance.posture()
}

/// Reaches for `wrist` with the right arm, and turns the hand so that its thumb lies along the blade.
fn wield(posture: &mut Posture, wrist: Vec3, blade: Vec3) {
    let side = Side::Right;
    let [elbow, hand, grip] = [LOWER_ARM, HAND, GRIP].map(|joint| SKELETON.on(side, joint));
    let pole = posture.orientation(CHEST) * vec3(-0.5, -1.0, -0.5);
    posture.two_bone_ik(hand, posture.carry(CHEST, wrist), pole);
    let thumb = side.point(rotation_of(blade) * Vec3::Y);
    let forearm = side.point(posture.position(hand) - posture.position(elbow)).normalize();
    // A wrist cannot bend square to a blade that is nearly in line with the forearm.
    let fingers = forearm - 0.6 * forearm.project_onto(thumb);
    posture.orient(hand, side.rotation(frame(fingers, fingers.cross(thumb)) * model_from_hand().inverse()));
    posture.orient(grip, rotation_of(blade));
}

/// The leading foot is `step` ahead of its place, and `lift` off the ground.
fn stand(mut posture: Posture, step: f32, lift: f32) -> Posture {
    for (side, place, splay) in FOOTING {
        let offset = if side == Side::Left { place + vec3(0.0, lift, step) } else { place };
        set_foot(&mut posture, side, &Footfall { offset, pitch: 0.0, toe_pitch: 0.0 }, splay);
    }
    posture
}

fn astride(mut posture: Posture) -> Posture {
    for side in Side::BOTH {
        let foot = SKELETON.on(side, FOOT);
        posture.two_bone_ik(foot, side.point(vec3(0.39, -0.33, 0.12)), side.point(vec3(0.8, 0.5, 0.7)));
        posture.orient(foot, side.rotation(euler_rotation(-8.0, 18.0, 0.0)));
    }
    posture
}

/// Bobs on its knees and circles the blade. At phase 0 it is `stance` itself.
fn sway(stance: Stance, phase: f32) -> Stance {
    let rock = wave(phase, 0.25);
    let bob = wave(phase * 2.0, 0.25);
    Stance {
        shift: stance.shift + vec3(0.012 * rock, 0.012 * bob, 0.02 * rock),
        chest: stance.chest + vec3(-1.5 * bob, 3.0 * rock, 0.0),
        head: stance.head + vec3(bob, 0.0, 2.0 * rock),
        blade: stance.blade + vec3(5.0 * rock, 0.0, 3.0 * bob),
        ..stance
    }
}

/// The horse gives the bounce, through its saddle.
fn ride(phase: f32) -> Stance {
    Stance { shift: RIDING.shift, ..sway(RIDING, phase) }
}

fn swing([ready, wound_up, struck]: [Stance; 3], phase: f32) -> Posture {
    pose(&[(0.0, ready), (0.32, wound_up), (BLOW, struck), (0.62, struck), (1.0, ready)], phase)
}

fn strike(phase: f32) -> Posture {
    let step = 0.14 * (ease(0.28, BLOW, phase) - ease(0.7, 0.96, phase));
    let lift = 0.06 * bump(0.39, 0.11, phase) + 0.04 * bump(0.83, 0.13, phase);
    stand(swing([GUARD, WOUND_UP, STRUCK], phase), step, lift)
}

/// Thrusts its weapon into the air three times.
fn rally(phase: f32) -> Posture {
    let cocked = Stance {
        shift: GUARD.shift,
        wrist: vec3(-0.44, 1.18, 0.16),
        head: vec3(-5.0, 0.0, -3.0),
        ..BRANDISHING
    };
    let keys = [
        (0.0, GUARD),
        (0.2, BRANDISHING),
        (0.33, cocked),
        (0.43, BRANDISHING),
        (0.56, cocked),
        (0.66, BRANDISHING),
        (0.76, BRANDISHING),
        (1.0, GUARD),
    ];
    stand(pose(&keys, phase), 0.0, 0.0)
}

fn hit(phase: f32) -> Posture {
    stand(pose(&[(0.0, GUARD), (0.25, RECOILING), (1.0, GUARD)], phase), 0.0, 0.0)
}

/// The feet fly forward as it drops onto its back, so that the body lies across the origin.
fn fall(phase: f32) -> Posture {
    let keys = [(0.0, GUARD), (0.14, RECOILING), (0.46, SLUMPED), (0.66, LYING)];
    let mut posture = pose(&keys, phase);
    posture.shift.y += 0.035 * bump(0.74, 0.1, phase);
    let down = ease(0.16, 0.56, phase);
    let kick = 0.16 * bump(0.4, 0.24, phase) + 0.2 * bump(0.68, 0.2, phase);
    for (side, place, splay) in FOOTING {
        let foot = SKELETON.on(side, FOOT);
        let sprawled = vec3(0.22, 0.09, 0.56 + 0.02 * side.sign());
        let ankle = mix(SKELETON.position(FOOT) + place, sprawled, down) + Vec3::Y * kick;
        let turned = side.rotation(euler_rotation(-70.0 * down, mix(splay, 24.0, down), 0.0));
        posture.two_bone_ik(foot, side.point(ankle), turned * Vec3::Z);
        posture.orient(foot, turned);
    }
    posture
}

fn yell(phase: f32) -> Expression {
    Expression { jaw_open: eased(&[(0.1, 0.0), (0.35, 1.0), (0.65, 1.0), (0.95, 0.0)], phase), ..GRIM }
}

fn wince(phase: f32) -> Expression {
    let pain = eased(&[(0.0, 0.0), (0.15, 1.0), (0.55, 1.0), (1.0, 0.0)], phase);
    Expression { blink: pain, jaw_open: 0.6 * pain, ..GRIM }
}

/// Cries out, and lies with its eyes shut.
fn faint(phase: f32) -> Expression {
    Expression {
        blink: ease(0.4, 0.62, phase),
        frown: GRIM.frown * ease(0.9, 0.6, phase),
        jaw_open: eased(&[(0.0, 0.0), (0.14, 1.0), (0.5, 0.9), (0.9, 0.2)], phase),
        ..GRIM
    }
}
