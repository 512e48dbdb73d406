//! Movement that needs more than a goal on the plane: routes, spots, pursuit, and keeping with a leader.
//!
//! A character's [`Errand`](super::Errand) comes from its crowd, its state or a program. A few times a second, [`guide`] turns it into
//! the velocity that the [`Mover`](super::Mover) prefers, and the steps between cost the same as for any walker.
//! What changes the world's structure, or what characters compete for, is left to [`orders`], on one thread.

mod destination;
mod guide;
mod orders;
mod pursuit;

pub use self::guide::Guide;
