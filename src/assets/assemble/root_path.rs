//! The path that a clip's root motion takes a character along: even arcs of equal duration.

use std::sync::Arc;

use glam::{Affine3A, Quat, Vec2, Vec3, Vec3Swizzles};

/// A place and a heading on the ground.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Placement {
    /// X and Z.
    pub position: Vec2,
    /// Radians about +Y.
    pub yaw: f32,
}

impl Placement {
    pub fn to_affine(self) -> Affine3A {
        let translation = Vec3::new(self.position.x, 0.0, self.position.y);
        Affine3A::from_rotation_translation(Quat::from_rotation_y(self.yaw), translation)
    }

    /// The [`RootMotion::travel`] of the even arc from here to `end`.
    fn arc_to(self, end: Self) -> Vec3 {
        let turn = end.yaw - self.yaw;
        (rotated(end.position - self.position, -self.yaw - turn / 2.0) / chord_per_arc(turn)).extend(turn)
    }

    fn after(self, travel: Vec3) -> Self {
        let chord = rotated(travel.xy(), self.yaw + travel.z / 2.0) * chord_per_arc(travel.z);
        Self { position: self.position + chord, yaw: self.yaw + travel.z }
    }
}

#[derive(Clone, Debug, PartialEq)]
pub struct RootMotion {
    /// At the ends of the arcs: where the character is, and its travel so far. The first is at the origin.
    knots: Arc<[(Placement, Vec3)]>,
}

impl RootMotion {
    /// `placements` are evenly spaced in time, from the clip's start to its end.
    pub fn through(placements: &[Placement]) -> Self {
        let mut travel = Vec3::ZERO;
        let later = placements.windows(2).map(|arc| {
            travel += arc[0].arc_to(arc[1]);
            (arc[1], travel)
        });
        Self { knots: [(placements[0], Vec3::ZERO)].into_iter().chain(later).collect() }
    }

    pub fn arc(end: Placement) -> Self {
        Self::through(&[Placement::default(), end])
    }

    /// The knot before `progress`, and the travel since that knot.
    fn locate(&self, progress: f64) -> ((Placement, Vec3), Vec3) {
        let arcs = self.knots.len() - 1;
        let arc = ((progress * arcs as f64) as usize).min(arcs - 1);
        let share = (progress * arcs as f64 - arc as f64) as f32;
        (self.knots[arc], (self.knots[arc + 1].1 - self.knots[arc].1) * share)
    }

    /// Relative to the clip's start, at a `progress` from 0 to 1.
    pub fn placement(&self, progress: f32) -> Placement {
        let ((start, _), travel) = self.locate(progress.clamp(0.0, 1.0).into());
        start.after(travel)
    }

    /// What an odometer on the character counts over `cycles` of the clip that end at `progress`: model units along
    /// its own X and Z, and then radians about Y.
    pub fn travel(&self, progress: f32, cycles: f32) -> Vec3 {
        let whole = self.knots[self.knots.len() - 1].1;
        if self.knots.len() == 2 {
            return whole * cycles;
        }
        let start = f64::from(progress) - f64::from(cycles);
        let [((_, before), from), ((_, after), to)] =
            [start.rem_euclid(1.0), progress.into()].map(|it| self.locate(it));
        (after - before) + (to - from) - whole * start.floor() as f32
    }
}

pub fn chord_per_arc(yaw: f32) -> f32 {
    if yaw == 0.0 { 1.0 } else { (yaw / 2.0).sin() / (yaw / 2.0) }
}

/// An (X, Z) vector rotated about +Y.
pub fn rotated(vector: Vec2, angle: f32) -> Vec2 {
    Vec2::from_angle(-angle).rotate(vector)
}
