//! Views, levels and draw lists, against one character at a time.

use std::collections::BTreeSet;

use super::*;
use crate::assets::CharacterAsset;
use crate::frame::Frame;

/// The sphere of `place` is in the camera's view, or its shadow in the slice of cascade `view - 1`.
fn is_needed(frame: &Frame, character: &CharacterAsset, place: Transform, view: usize) -> bool {
    let (scale, bounds) = (place.scale * character.scale, character.bounds);
    let center = place.position + Vec3::Y * (bounds.center_height + character.lift) * scale;
    let (radius, axes) = (bounds.radius_with(0.0) * scale, frame.camera.axes());
    let blur = |index: usize| if view == 0 { 0.0 } else { 4.0 * frame.cascades[index].texel };
    let fall = if view == 0 { 0.0 } else { center.y.abs() + radius };
    let shadow = center - frame.lighting.to_sun * (fall / frame.lighting.to_sun.y);
    let ends = [center, shadow].map(|end| axes.transpose() * (end - frame.camera.position));

    let slopes = frame.camera.slopes(frame.size);
    let sides = [1.0, -1.0].map(|side| [vec3(side, 0.0, slopes.x), vec3(0.0, side, slopes.y)]);
    let reach = radius + blur(frame.cascades.len() - 1);
    let is_inside = |normal: &Vec3| ends.iter().any(|end| end.dot(normal.normalize()) <= reach);
    let [near, far] = view.checked_sub(1).map_or([0.0, f32::INFINITY], |index| {
        [frame.cascades[index].near - blur(index), frame.cascades[index].far + blur(index)]
    });
    sides.as_flattened().iter().all(is_inside)
        && ends.iter().any(|end| radius - end.z > near)
        && ends.iter().any(|end| -radius - end.z < far)
}

#[test]
fn a_dressed_crowd_is_in_the_lists_that_each_of_its_characters_needs() {
    let scene = "camera = { position = [3, 2, 40], look_at = [0, 1, 0] }
        crowds = [{ count = 1003, size = [0.2, 2], layout = { shape = 'scatter', spacing = 4 } }]
        [characters.a]
        model = 'cast/citizen.glb'
        slots.body = 'cast/citizen.glb#Body'
        slots.hair = ['none', 'cast/citizen.glb#Hair_Short', 'cast/wardrobe.glb#Hair_Bun']
        slots.hat = ['none', { part = 'cast/wardrobe.glb#Hat_Cap', hides = 'hair' }]";
    for merge in [true, false] {
        let options = Options::default().size(320, 180).set(format!("render.merge={merge}"));
        let mut engine = Engine::from_toml(scene, scenes(), &options).unwrap();
        engine.step(STEP).unwrap();
        let (frame, character) = (&engine.frame, &engine.kinds()[0].character);
        let (wardrobe, error_slope) =
            (&character.wardrobe, engine.quality / frame.camera.focal_pixels(frame.size));
        assert_eq!(wardrobe.merged.is_empty(), !merge);

        // Each entry is a view, a part, a place, and in the camera's view a level.
        let (mut expected, mut found) = (BTreeSet::new(), Vec::new());
        for entity in engine.everyone() {
            let place: Transform = engine.read(entity);
            let center = place.position + Vec3::Y * character.bounds.center_height * place.scale;
            let distance = center.distance(frame.camera.position) / place.scale - character.bounds.radius;
            let level = character
                .lods
                .iter()
                .rposition(|level| level.error <= 0.88 * distance.max(0.0) * error_slope)
                .unwrap();
            let parts = wardrobe.shown_parts(wardrobe.shown(engine.read::<Outfit>(entity).0));
            for part in parts.filter(|&part| !character.submeshes(0, part).is_empty()) {
                let views =
                    (0..=frame.cascades.len()).filter(|&view| is_needed(frame, character, place, view));
                expected.extend(
                    views.map(|view| (view, part, place.position.x.to_bits(), (view == 0).then_some(level))),
                );
            }
        }
        for (view, draw) in
            frame.draws.iter().enumerate().flat_map(|(view, draws)| draws.iter().map(move |it| (view, it)))
        {
            let parts = match draw.piece.checked_sub(wardrobe.parts().count()) {
                Some(merged) => wardrobe.shown_parts(wardrobe.merged[merged]).collect(),
                None => vec![draw.piece],
            };
            for part in parts.into_iter().filter(|&part| !character.submeshes(0, part).is_empty()) {
                let instances = draw
                    .members
                    .clone()
                    .map(|member| frame.instances[frame.members[member as usize] as usize]);
                found.extend(
                    instances
                        .map(|it| (view, part, it.position[0].to_bits(), (view == 0).then_some(draw.level))),
                );
            }
        }
        found.sort_unstable();
        let levels: BTreeSet<_> = found.iter().filter_map(|entry| entry.3).collect();
        assert!(levels.len() >= 4 && frame.instances.len() < 600 && !frame.draws[4].is_empty());
        assert_eq!(found, Vec::from_iter(expected));
    }
}
