//! The horse: a stout pony, saddled for the citizen's short legs.

mod body;
mod clips;
mod rig;

use throng::internal::model::Model;

use crate::kit::assembly::add_part;

pub fn horse() -> Model {
    let mut model = Model { clips: clips::clips(), ..rig::SKELETON.model() };
    add_part(&mut model, "Horse", &body::body(), &[]);
    model
}
