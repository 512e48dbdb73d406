//! The dog: a second species, on a skeleton of its own.

mod body;
mod clips;
mod rig;

use throng::internal::model::Model;

use crate::kit::assembly::add_part;

pub fn dog() -> Model {
    let mut model = rig::SKELETON.model();
    add_part(&mut model, "Dog", &body::body(), &[]);
    model.clips = clips::clips();
    model
}
