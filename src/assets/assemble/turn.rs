//! Turns a whole model, with its clips.

use glam::{Quat, Vec3};

use crate::model::{Forward, Model, Property};

/// Turns a model that faces `forward` in its file to +Z.
pub fn face_forward(model: &mut Model, forward: Forward) {
    model.forward = Some(forward);
    turn(model, forward.rotation().inverse());
}

/// About the model's origin. No node is added.
pub fn turn(model: &mut Model, rotation: Quat) {
    if rotation.w.abs() == 1.0 {
        return;
    }
    for root in model.nodes.iter_mut().filter(|node| node.parent.is_none()) {
        root.rest.translation = rotation * root.rest.translation;
        root.rest.rotation = (rotation * root.rest.rotation).normalize();
    }
    let tracks = model.clips.iter_mut().flat_map(|clip| &mut clip.tracks);
    for track in tracks.filter(|track| model.nodes[track.node].parent.is_none()) {
        // Both are linear, so they serve the tangents of a spline too.
        match track.property {
            Property::Translation => {
                track.values.chunks_mut(3).for_each(|it| (rotation * Vec3::from_slice(it)).write_to_slice(it))
            }
            Property::Rotation => {
                track.values.chunks_mut(4).for_each(|it| (rotation * Quat::from_slice(it)).write_to_slice(it))
            }
            _ => {}
        }
    }
}
