//! The levels, and the buildings, plants and furniture that they share.
//!
//! The engine finds walkable ground from the triangles. So risers are at most 0.18 m, gates are at least 0.9 m
//! wide, headroom is 2.2 m, and whatever people must walk round is at least 0.44 m high.

mod camp;
mod furniture;
mod hills;
mod houses;
mod landmarks;
mod lettering;
mod level;
mod palette;
mod pitch;
mod plants;
mod plaza;
mod railway;
mod stadium;
mod stairs;
mod station;
mod ticket_hall;

pub use hills::hills;
pub use plaza::plaza;
pub use stadium::stadium;
pub use station::station;
