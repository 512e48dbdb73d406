use glam::Vec3;

use crate::import::from_bytes;
use crate::import::mutation::survives_damage;
use crate::import::testing::{assert_near, assert_refused, load};
use crate::model::{Model, Pose};

const ARM: &str = "HIERARCHY
ROOT rig:upper arm
{
\tOFFSET 7 8 9
\tCHANNELS 5 Xposition Zposition Zrotation Xrotation Yrotation
\tJOINT elbow
\t{
\t\tOFFSET 1 0 0
\t\tCHANNELS 2 Yrotation Zrotation
\t\tEnd Site
\t\t{
\t\t\tOFFSET 2 0 0
\t\t}
\t}
}
MOTION
Frames: 2
Frame Time: .5
0 0 0 0 0 0 0
1 2 90 90 0 90 0
";

fn joints_at(model: &Model, time: f32) -> Vec<Vec3> {
    let placed = Pose::sample(model, &model.clips[0], time).model_from_nodes(model);
    placed.iter().map(|matrix| matrix.translation.into()).collect()
}

#[test]
fn positions_replace_offsets_and_rotations_apply_in_the_listed_order() {
    let model = load("wave.bvh", ARM);
    assert!(model.nodes.iter().map(|node| &node.name).eq(["rig:upper arm", "elbow", "elbow_end"]));
    assert_eq!((model.clips[0].name.as_str(), model.clips[0].duration), ("wave", 0.5));
    assert_near(&joints_at(&model, 0.0), &[[0., 8., 0.], [1., 8., 0.], [3., 8., 0.]]);
    // The elbow takes +X to -Z, the root's X takes that to +Y, and its Z takes that to -X.
    assert_near(&joints_at(&model, 0.5), &[[1., 8., 2.], [1., 9., 2.], [-1., 9., 2.]]);
}

#[test]
fn a_file_reads_the_same_however_it_was_saved() {
    let utf16 = format!("\u{FEFF}{ARM}").encode_utf16().flat_map(u16::to_le_bytes).collect();
    let texts = [
        ARM.replace('\n', "\r\n") + "\r\n\u{1A}",
        ARM.replace('\n', "\r"),
        ARM.replace('\n', " \t\n\n"),
        ARM.replace("\n{", "{").replace("\n\t{", " {"),
        ARM.replace("Frames: ", "FRAMES:").replace("Time:", "time :").replace("rotation", "ROTATION"),
        ARM.trim_end().to_owned(),
    ];
    for bytes in texts.map(String::into_bytes).into_iter().chain([utf16]) {
        assert_eq!(format!("{:?}", load("a.bvh", bytes)), format!("{:?}", load("a.bvh", ARM)));
    }
}

#[test]
fn every_truncation_is_refused() {
    for end in 0..ARM.trim_end().len() {
        assert!(from_bytes("a.bvh".as_ref(), &ARM.as_bytes()[..end]).is_err(), "cut at {end}");
    }
}

#[test]
fn a_mistake_is_refused_with_its_line() {
    for (from, to, message) in [
        ("Frames: 2", "Frames: 3", "line 20, frame 3 of 3: the file is cut short"),
        ("Frames: 2", "Frames: 1", "line 20: there are more numbers than its 1 frames"),
        (
            "0 0 0 0 0 0 0",
            "0 0 0 0 0 0",
            "frame 1 of 2: the frame does not have one number for each of the 7",
        ),
        ("1 2 90", "1 2,5 90", "line 20, frame 2 of 2: \"2,5\" is not a finite number"),
        (".5", "0", "line 18: the frame time \"0\" is not a number above 0"),
        ("2 Yrotation", "2 Wrotation", "line 9: \"Wrotation\" is not a channel"),
        ("CHANNELS 2", "CHANNELS 9", "line 9: a joint has one list of at most six channels"),
        ("}\nMOTION", "MOTION", "line 15: \"MOTION\" is out of place"),
    ] {
        assert_refused("a.bvh", ARM.replace(from, to), message);
    }
}

#[test]
fn limits_are_checked_before_any_frame_is_read() {
    assert_refused("a.bvh", ARM.replace("Frames: 2", "Frames: 99999999999"), "key values");
    assert_refused("a.bvh", ARM.replace(".5", "3601"), "3601 seconds in a clip");
    assert_refused(
        "a.bvh",
        format!("HIERARCHY ROOT a {{{}", "JOINT b {".repeat(256)),
        "257 levels of nesting",
    );
    assert_refused("a.bvh", format!("HIERARCHY ROOT a {{{}", "JOINT b {}".repeat(16_384)), "16385 joints");
}

#[test]
fn damage_never_causes_a_panic() {
    survives_damage("a.bvh", ARM.as_bytes());
}
