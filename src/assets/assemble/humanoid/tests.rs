use std::path::Path;

use super::*;
use crate::assets::assemble::test_rigs::{STYLES, TestRig, saved_at};

fn cast(name: &str) -> Model {
    crate::import::load(&Path::new(env!("CARGO_MANIFEST_DIR")).join("scenes/cast").join(name)).unwrap()
}

#[test]
fn every_bone_and_the_facing_are_found_in_every_naming_style() {
    for seed in 0..20 * STYLES.len() as u64 {
        let rig = TestRig::new(seed);
        let found = find_humanoid(&rig.model, &[]);
        assert_eq!(found, rig.bones, "seed {seed}");
        assert_eq!(find_forward(&rig.model, &found), Some(rig.forward), "seed {seed}");
    }
}

#[test]
fn the_limbs_are_found_in_a_file_without_a_skin_that_was_saved_in_mid_stride() {
    for seed in 0..5 * STYLES.len() as u64 {
        let rig = TestRig::new(seed);
        let found = find_humanoid(&saved_at(rig.walking(), 0.3), &[]);
        assert!(
            Bone::required().all(|bone| found.get(bone) == rig.bones.get(bone)),
            "seed {seed}: {found:?}"
        );
    }
}

#[test]
fn corrections_overrule_what_is_found() {
    let rig = TestRig::new(0);
    let neck = rig.bones.get(Bone::Neck);
    let found = find_humanoid(&rig.model, &[(Bone::Head, neck), (Bone::Toes(Side::Left), None)]);
    assert_eq!(
        [Bone::Head, Bone::Neck, Bone::Toes(Side::Left)].map(|bone| found.get(bone)),
        [neck, None, None]
    );
    assert!(found.is_complete());
}

#[test]
fn the_citizen_is_a_humanoid_and_the_dog_is_not() {
    assert!(find_humanoid(&cast("citizen.glb"), &[]).is_complete());
    let dog = cast("dog.glb");
    let found = find_humanoid(&dog, &[]);
    assert!(!found.is_complete() && find_forward(&dog, &found).is_none());
}
