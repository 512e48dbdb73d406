//! Keeps a character on the walkable ground, and out of its walls.

use glam::{BVec2, Vec2, Vec3};

use super::Transform;
use crate::navigation::{Ground, Location, Surface};

/// The rate, in 1/s, at which the body catches up with a step in the ground.
const EASING_RATE: f32 = 14.0;
/// How far from the ground, in walker heights, a character that is set down is still brought onto it.
const MAX_SNAP_HEIGHTS: f32 = 2.0;

#[derive(Clone, Copy, Debug)]
pub struct Footing {
    pub location: Location,
    /// Its height is that at `location`.
    surface: Surface,
    /// How far the body is above the surface, having just stepped down or up.
    lag: f32,
    /// That of its cell.
    pub bump: f32,
    pub stance: Stance,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Stance {
    Standing,
    /// In a seat or a saddle. `location` is where it will stand again.
    Lifted,
    /// No ground is near, so nothing holds it.
    Lost,
}

impl Footing {
    /// For a character that has yet to be [set down](Self::catch_up).
    pub const LOST: Self = Self {
        location: Location { cell: 0, point: Vec2::NAN },
        surface: Surface { height: 0.0, slope: Vec2::ZERO, valid: [Vec2::NAN; 2] },
        lag: 0.0,
        bump: 0.0,
        stance: Stance::Lost,
    };

    pub fn on(ground: &Ground, location: Location) -> Self {
        let bump = ground.cell(location.cell).bump;
        Self { location, surface: ground.surface(location), lag: 0.0, bump, stance: Stance::Standing }
    }

    /// On the ground nearest to a position that a program or a mount left it at.
    pub fn near(ground: &Ground, transform: &Transform) -> Self {
        let point = transform.ground();
        let position = Vec3::new(point.x, transform.position.y, point.y);
        match ground.nearest(position, MAX_SNAP_HEIGHTS * ground.walker().height, |_| true) {
            Some(location) => Self::on(ground, location),
            None => {
                let surface = Surface { height: position.y, slope: Vec2::ZERO, valid: [point; 2] };
                Self { location: Location { cell: 0, point }, surface, ..Self::LOST }
            }
        }
    }

    /// For a character at `position`, in a seat. Without ground near, it will stand where it sat.
    pub fn lifted(mut self, position: Vec3) -> Self {
        if self.stance == Stance::Lost {
            (self.location.point, self.surface.height) = (Vec2::new(position.x, position.z), position.y);
        }
        Self { stance: Stance::Lifted, ..self }
    }

    /// Sets a character that a program has moved on the nearest ground.
    pub fn catch_up(&mut self, ground: &Ground, transform: &mut Transform) {
        if self.stance != Stance::Lifted && transform.position != self.position() {
            *self = Self::near(ground, transform);
            transform.position = self.position();
        }
    }

    #[inline]
    pub fn position(&self) -> Vec3 {
        Vec3::new(self.location.point.x, self.surface.height + self.lag, self.location.point.y)
    }

    /// Its location, while it stands on the ground.
    #[inline]
    pub fn standing(&self) -> Option<Location> {
        (self.stance == Stance::Standing).then_some(self.location)
    }

    /// The rise of the ground under it for each metre along x and z.
    pub fn slope(&self) -> Vec2 {
        self.surface.slope
    }

    /// About how far the ground is from the level of its feet, within `reach` metres.
    #[inline]
    pub fn unevenness(&self, reach: f32) -> f32 {
        if self.stance == Stance::Standing { self.bump + self.surface.slope.length() * reach } else { 0.0 }
    }

    /// Ends the lag, for a body that must not move again.
    pub fn settle(&mut self) {
        self.lag = 0.0;
    }

    /// The share of a lag that is left after `seconds`.
    pub fn easing(seconds: f32) -> f32 {
        (-EASING_RATE * seconds).exp()
    }

    /// Follows a move of `transform` as far as walls allow, and sets it on the ground. Returns the axes that were blocked.
    #[inline]
    pub fn follow(&mut self, ground: &Ground, transform: &mut Transform, easing: f32) -> BVec2 {
        let target = Vec2::new(transform.position.x, transform.position.z);
        let is_near = target.cmpge(self.surface.valid[0]).all() && target.cmple(self.surface.valid[1]).all();
        if is_near && self.stance == Stance::Standing && self.lag == 0.0 {
            self.surface.height += self.surface.slope.dot(target - self.location.point);
            self.location.point = target;
            transform.position.y = self.surface.height;
            return BVec2::FALSE;
        }
        self.follow_far(ground, transform, easing, is_near)
    }

    fn follow_far(
        &mut self,
        ground: &Ground,
        transform: &mut Transform,
        easing: f32,
        is_near: bool,
    ) -> BVec2 {
        let target = transform.ground();
        let mut blocked = BVec2::FALSE;
        match self.stance {
            Stance::Lifted => return blocked,
            Stance::Lost if ground.floors_at(target).next().is_none() => self.location.point = target,
            Stance::Lost => *self = Self::near(ground, transform),
            _ if is_near => {
                self.surface.height += self.surface.slope.dot(target - self.location.point);
                self.location.point = target;
            }
            _ => {
                let location;
                (location, blocked) = ground.slide(self.location, target);
                let body_height =
                    self.position().y + self.surface.slope.dot(location.point - self.location.point);
                *self = Self::on(ground, location);
                let max_lag = ground.walker().step * 0.6;
                self.lag = (body_height - self.surface.height).clamp(-max_lag, max_lag);
            }
        }
        self.lag = if self.lag.abs() > 1e-3 { self.lag * easing } else { 0.0 };
        transform.position = self.position();
        blocked
    }
}
