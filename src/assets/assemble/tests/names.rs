use crate::assets::assemble::find_bone;
use crate::assets::assemble::fixtures::*;
use crate::assets::assemble::spelling::fits;

#[test]
fn bones_are_found_whatever_the_prefix() {
    for prefix in ["", "mixamorig1:", "Armature|", "scene|rig:", "mixamorig_", "mixamorig"] {
        let model = Biped { prefix, ..BIPED }.build();
        assert_eq!((bone(&model, "head"), bone(&model, "mixamorig:spine")), (3, 2), "{prefix}");
    }
}

#[test]
fn an_exact_name_wins_and_a_tie_is_an_error() {
    let mut model = BIPED.build();
    model.nodes[2].name = "a:neck".into();
    model.nodes[3].name = "b:neck".into();
    assert_eq!(bone(&model, "b:neck"), 3);
    assert_eq!(
        find_bone(&model, "neck").unwrap_err().to_string(),
        "the bone name `neck` is ambiguous: it fits `a:neck` under `hips` and `b:neck` under `a:neck`"
    );
}

#[test]
fn a_bone_wins_over_a_mesh_of_its_name() {
    let mut model = Biped { prefix: "rig:", ..BIPED }.build();
    add_prop(&mut model, "head", Some(3), askew(), triangle());
    assert_eq!(bone(&model, "head"), 3);
}

#[test]
fn an_unknown_bone_gets_a_suggestion_and_the_list() {
    let message = find_bone(&BIPED.build(), "Hand_r").unwrap_err().to_string();
    let start =
        "there is no bone `Hand_r` (did you mean `hand.r`?); the bones are `Armature`, `hips`, `spine`";
    assert!(message.starts_with(start) && !message.contains("body"), "{message}");
}

#[test]
fn a_star_stands_for_any_text() {
    for pattern in ["*", "Knight_Arm*", "*Left", "K*_*m*t", "Knight_ArmLeft", "**Arm**"] {
        assert!(fits(pattern, "Knight_ArmLeft"), "{pattern}");
    }
    for pattern in ["", "Knight", "*Right", "*Left*Arm*", "Knight_Arm*ArmLeft"] {
        assert!(!fits(pattern, "Knight_ArmLeft"), "{pattern}");
    }
}
