//! The path of one foot through a gait, on ground that runs backward under the body.

use std::f32::consts::PI;

use glam::{Vec3, Vec4};

use super::curve::{ease, euler_rotation, hermite};
use super::recording::Timing;

/// Metres a second.
pub const WALK_SPEED: f32 = 1.3;
pub const RUN_SPEED: f32 = 3.2;

/// Phase 0 is the moment at which the foot lands.
pub struct Stride {
    pub timing: Timing,
    pub speed: f32,
    /// The phases at which the sole comes flat, the heel rises and the toes leave the ground.
    pub flat: f32,
    pub heel_off: f32,
    pub toe_off: f32,
    /// How far ahead of its rest the foot lands.
    pub lead: f32,
    /// Toes up on landing, and heel up on leaving.
    pub landing_pitch: f32,
    pub leaving_pitch: f32,
    /// The height of the swing, and how far through the swing it peaks.
    pub lift: f32,
    pub peak: f32,
}

/// The points that a foot rolls over, relative to its ankle.
#[derive(Clone, Copy)]
pub struct Pivots {
    pub heel: Vec3,
    pub ball: Vec3,
}

pub struct Footfall {
    /// The ankle's offset from its rest position.
    pub offset: Vec3,
    /// The foot's pitch. Positive lifts the heel.
    pub pitch: f32,
    /// The toes' pitch. They stay flat for as long as they bear weight.
    pub toe_pitch: f32,
}

impl Stride {
    pub fn footfall(&self, pivots: Pivots, phase: f32) -> Footfall {
        let phase = phase.rem_euclid(1.0);
        let swung = (phase - self.toe_off) / (1.0 - self.toe_off);
        let ankle = if swung <= 0.0 { self.planted(pivots, phase) } else { self.swinging(pivots, swung) };
        let toe_pitch = if phase < self.flat { ankle.w } else { ankle.w * ease(0.05, 0.7, swung) };
        Footfall { offset: ankle.truncate(), pitch: ankle.w, toe_pitch }
    }

    /// The ankle's offset, with the pitch in `w`.
    fn planted(&self, pivots: Pivots, phase: f32) -> Vec4 {
        let landing = (1.0 - phase / self.flat).max(0.0);
        let leaving = ((phase - self.heel_off) / (self.toe_off - self.heel_off)).max(0.0);
        let pitch = self.leaving_pitch * leaving.powf(1.7) - self.landing_pitch * landing.powf(1.5);
        let pivot = if pitch < 0.0 { pivots.heel } else { pivots.ball };
        let ground = self.lead - self.speed * self.timing.seconds() * phase;
        (Vec3::Z * ground + pivot - euler_rotation(pitch, 0.0, 0.0) * pivot).extend(pitch)
    }

    fn swinging(&self, pivots: Pivots, swung: f32) -> Vec4 {
        const STEP: f32 = 1e-3;
        // The foot leaves the ground at its planted speed. It lands at only a part of that speed, or else the
        // leg would overreach.
        const LANDING_SLOPE: Vec4 = Vec4::new(0.0, 0.0, 0.55, 0.3);
        const LEAVING_SLOPE: Vec4 = Vec4::new(0.0, 0.6, 1.0, 0.6);
        let end = |phase: f32, share: Vec4| {
            let place = self.planted(pivots, phase);
            [place, (self.planted(pivots, phase + STEP) - place) * share * ((1.0 - self.toe_off) / STEP)]
        };
        let arch = (swung.powf(0.5_f32.ln() / self.peak.ln()) * PI).sin().max(0.0).powf(1.5);
        hermite(end(self.toe_off, LEAVING_SLOPE), end(0.0, LANDING_SLOPE), swung) + Vec4::Y * self.lift * arch
    }
}
