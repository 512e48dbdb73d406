//! Gazes in SIMD lanes, against where they must end up.

use glam::{Vec3, vec3};

use crate::crowd::steer::{Bodies, Followers};
use crate::{Engine, Options};

const SCENE: &str = "
    characters.a = { model = 'cast/citizen.glb', look_at.joints = 'Head' }
    [[crowds]]
    count = 150
    size = [0.5, 2]
    facing = [0, 360]
    look_at = { targets = [[3, 2, 1], [-50, 0, 9]], weight = 0.8, every = 99 }
    [[crowds]]
    count = 29
    facing = [0, 360]
    look_at = { every = 99 }";

#[test]
fn at_every_simd_level_a_gaze_settles_on_its_target_or_ahead() {
    for level in crate::simd::levels() {
        let options = Options { simplify: false, ..Options::default().threads(1) };
        let engine = Engine::from_toml(SCENE, "(built-in)", &options).unwrap();
        let followers = Followers {
            ground: None,
            spots: &[],
            kinds: engine.kinds(),
            plans: engine.plans(),
            seconds: 0.1,
        };
        let kind = &engine.kinds()[0];
        let [mut on_target, mut given_up, mut glances] = [0; 3];
        Bodies::with_chunks(engine.world(), |chunks| {
            for chunk in chunks.iter_mut().filter(|chunk| !chunk.gazes.is_empty()) {
                (0..40).for_each(|_| followers.follow(level, chunk, 0..chunk.members.len()));
                for ((look, transform), member) in
                    chunk.looks.iter().zip(&*chunk.transforms).zip(chunk.members)
                {
                    let eyes = transform.position.with_y(kind.asset.eye_height * transform.scale);
                    let in_character =
                        |point: Vec3| transform.world_from_character().transpose() * (point - eyes);
                    let found = in_character(look.target);
                    if member.crowd == 1 {
                        assert!(
                            found.z > 0.7 * found.x.abs()
                                && (found.length() - 10.0).abs() < 1e-3
                                && look.weight > 0.999
                        );
                        glances += 1;
                        continue;
                    }
                    let targets = [vec3(3.0, 2.0, 1.0), vec3(-50.0, 0.0, 9.0)].map(in_character);
                    let target =
                        targets.into_iter().find(|it| (it.length() - found.length()).abs() < 1e-3).unwrap();
                    assert!(
                        found.normalize().abs_diff_eq(target.with_z(target.z.max(0.0)).normalize(), 1e-4)
                    );
                    let weight = 0.8 * (target.normalize().z * 2.5 + 1.0).clamp(0.0, 1.0);
                    assert!((look.weight - weight).abs() < 1e-4);
                    on_target += usize::from(target.z > 0.0);
                    given_up += usize::from(weight == 0.0);
                }
            }
        });
        assert!(on_target > 20 && given_up > 20 && glances == 29, "{on_target} {given_up} {glances}");
    }
}
