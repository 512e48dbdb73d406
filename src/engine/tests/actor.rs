//! The character that most tests of whole scenes play. `tests/library` includes this file too.

use glam::{Quat, Vec3, vec3};

use super::fixtures::{self, BIPED, Biped, bone};
use crate::model::{Clip, Model};

/// A biped with the morphs `blink` and `jaw`, and the clips `dance` (1 s, travels, opens the jaw), `sway`
/// (2 s), `bow` (0.5 s, upper body), `wink` (1 s, blinks) and `stride` (1 s, 2 m along +Z).
pub fn actor() -> Model {
    let mut model = Biped { axes: 0.7, ..BIPED }.dancing();
    let body = model.nodes.len() - 1;
    fixtures::add_target(&mut model, body, "blink", 6, 0.0);
    fixtures::add_target(&mut model, body, "jaw", 7, 0.0);
    model.clips[0].tracks.push(fixtures::weights(body, &[0.0, 1.0], &[0.0, 0.0, 0.0, 0.8]));

    let swing = |node: usize, seconds: f32, angles: [f32; 3]| {
        let axis = vec3(2.0, node as f32 - 4.0, -1.0).normalize();
        let keys = angles.map(|angle| model.nodes[node].rest.rotation * Quat::from_axis_angle(axis, angle));
        fixtures::rotations(node, &[0.0, seconds / 2.0, seconds], &keys)
    };
    let sway = (1..body).map(|node| swing(node, 2.0, [-0.3, 0.4, -0.3])).collect();
    let bow =
        ["spine", "arm.l", "forearm.l", "arm.r"].map(|name| swing(bone(&model, name), 0.5, [0.2, 0.7, 1.0]));
    let wink = fixtures::weights(body, &[0.0, 0.5, 1.0], &[0.0, 0.0, 1.0, 0.0, 0.0, 0.0]);
    let hips = [Vec3::Y, vec3(0.1, 1.1, 0.8), vec3(0.0, 1.0, 2.0)];
    let stride = fixtures::translations(1, &[0.0, 0.5, 1.0], &hips);
    let clips = [
        ("sway", 2.0, sway),
        ("bow", 0.5, bow.into()),
        ("wink", 1.0, vec![wink]),
        ("stride", 1.0, vec![stride]),
    ];
    model.clips.extend(clips.map(|(name, duration, tracks)| Clip { name: name.into(), duration, tracks }));
    model
}
