//! A character as avoidance sees it.

use glam::Vec2;

/// A disc on the ground, as (x, z), in metres and seconds. Every value is finite, and the radius is not negative.
#[derive(Clone, Copy, Debug, Default)]
#[repr(C)] // A group loads it as two runs of four words.
pub struct Agent {
    pub position: Vec2,
    pub velocity: Vec2,
    pub preferred_velocity: Vec2,
    pub radius: f32,
    /// Bits of [`Traits`]. The upper half is the caller's.
    pub traits: u32,
}

/// The bits of [`Agent::traits`].
pub struct Traits;

impl Traits {
    /// It is this agent's turn to react. The others are only there to be seen.
    pub const DUE: u32 = 1;
    /// It gives way when it is pressed.
    pub const MOVABLE: u32 = 2;
    /// It wants to move. A standing agent leaves the dodging to those who do.
    pub const WALKS: u32 = 4;
    /// It wants to walk but hardly moves. Standing agents make way only for such an agent, because making way
    /// for every passer-by would keep a crowd shuffling.
    pub const HELD_UP: u32 = 8;
    /// While it walks, it does so as a [`pedestrian`](super::pedestrian).
    pub const PEDESTRIAN: u32 = 16;
    /// The bits from here up to the caller's hold its height, in eighths of a walker's. They wrap around.
    pub const HEIGHT_SHIFT: u32 = 5;
    pub const HEIGHTS: u32 = 1 << 11;
    /// Agents that are this many eighths apart are on different floors.
    pub const FLOOR_EIGHTHS: u32 = 7;

    /// Below this share of its preferred speed, an agent is held up.
    pub const HELD_UP_SHARE: f32 = 0.15;

    pub fn of_height(walker_heights: f32) -> u32 {
        (((walker_heights * 8.0).round() as i32).cast_unsigned() % Self::HEIGHTS) << Self::HEIGHT_SHIFT
    }
}

impl Agent {
    #[inline(always)]
    pub fn is(&self, traits: u32) -> bool {
        self.traits & traits != 0
    }
}

/// Agents of every size and speed, some standing and some immovable, strewn over a square with overlaps.
#[cfg(test)]
pub fn motley(count: usize, side: f32, seed: u64) -> Vec<Agent> {
    let mut random = crate::random::Random::new(seed);
    let agent = |index| {
        let speed = if index % 7 == 0 { 0.0 } else { 0.3 + 5.7 * random.unit().powi(3) };
        let preferred_speed = if index % 5 == 0 { 0.0 } else { speed };
        let [position, velocity] =
            [side, 2.0 * speed].map(|side| (Vec2::new(random.unit(), random.unit()) - 0.5) * side);
        let is_held_up = velocity.length() < Traits::HELD_UP_SHARE * preferred_speed;
        let traits = [
            (speed > 0.0, Traits::MOVABLE),
            (preferred_speed > 0.0, Traits::WALKS),
            (is_held_up, Traits::HELD_UP),
        ];
        Agent {
            position,
            velocity,
            preferred_velocity: Vec2::from_angle(std::f32::consts::TAU * random.unit()) * preferred_speed,
            radius: 0.1 + 1.9 * random.unit().powi(6),
            traits: traits.iter().filter(|entry| entry.0).fold(Traits::DUE, |all, entry| all | entry.1),
        }
    };
    (0..count).map(agent).collect()
}
