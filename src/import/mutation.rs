//! Seeded mutations of a valid file, for the tests of every importer.

use std::ops::Range;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::path::Path;

use super::from_bytes;
use crate::model::Pose;
use crate::random::Random;

const NUMBERS: [&str; 12] =
    ["0", "1", "2", "3", "7", "-1", "0.5", "255", "65536", "4294967295", "18446744073709551615", "1e39"];
const WORDS: [u32; 7] = [0, 1, 0xFFFF, 0x7FFF_FFFF, u32::MAX, 0x7F80_0000, 0x7F7F_FFFF];

/// Panics unless the intact file loads, and each truncated or mutated copy either loads and poses, or is
/// refused with an error that names the file.
pub fn survives_damage(name: &str, bytes: &[u8]) {
    from_bytes(Path::new(name), bytes).expect("the intact file loads");
    let mut refused = 0;
    for (damage, copy) in damaged_copies(bytes) {
        match catch_unwind(AssertUnwindSafe(|| load_and_pose(name, &copy))) {
            Ok(loaded) => refused += usize::from(!loaded),
            Err(_) => panic!("{name} caused a panic with {damage}"),
        }
    }
    assert!(refused > 0, "no damage to {name} was noticed");
}

/// Copies of `bytes` that are truncated, or have one byte, 32-bit word or decimal number changed. Each copy
/// comes with a description of its damage.
pub fn damaged_copies(bytes: &[u8]) -> impl Iterator<Item = (String, Vec<u8>)> + '_ {
    let cuts = (0..bytes.len()).step_by(bytes.len().div_ceil(300));
    let cuts = cuts.map(|end| (format!("a cut at byte {end}"), bytes[..end].to_vec()));
    let numbers = number_spans(bytes);
    let mut random = Random::new(0x5EED);
    let edits = (0..1500).map(move |round| {
        let at = random.below(bytes.len());
        let (span, patch) = match round % 4 {
            0 | 1 if !numbers.is_empty() => {
                let span = numbers[random.below(numbers.len())].clone();
                // A shorter number is padded to the old width, so that a binary container's lengths stay
                // valid.
                let number = format!("{:1$}", NUMBERS[random.below(NUMBERS.len())], span.len());
                (span, number.into_bytes())
            }
            2 => {
                let start = at & !3;
                let word = WORDS[random.below(WORDS.len())];
                (start..bytes.len().min(start + 4), word.to_le_bytes().to_vec())
            }
            _ => (at..at + 1, vec![random.below(256) as u8]),
        };
        let copy = [&bytes[..span.start], &patch, &bytes[span.end..]].concat();
        (format!("bytes {span:?} set to \"{}\"", patch.escape_ascii()), copy)
    });
    cuts.chain(edits)
}

fn load_and_pose(name: &str, bytes: &[u8]) -> bool {
    let model = match from_bytes(Path::new(name), bytes) {
        Ok(model) => model,
        Err(error) => {
            assert!(error.to_string().contains(name));
            return false;
        }
    };
    let clips = model.clips.iter().map(|clip| Pose::sample(&model, clip, clip.duration * 0.4));
    for posed in clips.chain([Pose::rest(&model)]).flat_map(|pose| pose.deform(&model)) {
        assert_eq!(posed.positions.len(), posed.normals.len());
    }
    true
}

fn number_spans(bytes: &[u8]) -> Vec<Range<usize>> {
    let is_numeric = |byte: &u8| byte.is_ascii_digit() || b".-".contains(byte);
    let mut spans = Vec::new();
    let mut start = 0;
    for run in bytes.chunk_by(|a, b| is_numeric(a) == is_numeric(b)) {
        let in_a_word = start > 0 && bytes[start - 1].is_ascii_alphabetic();
        if run.iter().any(u8::is_ascii_digit) && !in_a_word {
            spans.push(start..start + run.len());
        }
        start += run.len();
    }
    spans
}
