//! Loading and posing the small files that the importers' tests write.

use std::io::Cursor;
use std::path::Path;

use glam::Vec3;

use super::from_bytes;
use crate::model::{Model, Pose};

#[track_caller]
pub fn load(name: impl AsRef<Path>, bytes: impl AsRef<[u8]>) -> Model {
    from_bytes(name.as_ref(), bytes.as_ref()).unwrap_or_else(|error| panic!("{error}"))
}

#[track_caller]
pub fn assert_refused(name: &str, bytes: impl AsRef<[u8]>, message: &str) {
    let Err(error) = from_bytes(Path::new(name), bytes.as_ref()) else { panic!("loaded despite: {message}") };
    let error = error.to_string();
    assert!(error.starts_with(name) && error.contains(message), "expected \"{message}\" in: {error}");
}

#[track_caller]
pub fn assert_repaired(model: &Model, words: &str) {
    assert!(
        model.repairs.iter().any(|repair| repair.contains(words)),
        "no \"{words}\" in {:?}",
        model.repairs
    );
}

/// The positions and normals of every shown vertex, at `(clip, seconds)` or else at rest.
pub fn posed(model: &Model, clip_time: Option<(usize, f32)>) -> (Vec<Vec3>, Vec<Vec3>) {
    let sample = |(clip, time)| Pose::sample(model, &model.clips[clip], time);
    let primitives = clip_time.map_or_else(|| Pose::rest(model), sample).deform(model);
    primitives.into_iter().flat_map(|posed| posed.positions.into_iter().zip(posed.normals)).unzip()
}

#[track_caller]
pub fn assert_near(found: &[Vec3], expected: &[[f32; 3]]) {
    let near = |(found, expected): (&Vec3, &[f32; 3])| found.distance(Vec3::from(*expected)) < 5e-4;
    let all_near = found.len() == expected.len() && found.iter().zip(expected).all(near);
    assert!(all_near, "found {found:?}, expected {expected:?}");
}

/// A PNG file of one row.
pub fn png(pixels: &[[u8; 4]]) -> Vec<u8> {
    let image = image::RgbaImage::from_raw(pixels.len() as u32, 1, pixels.concat()).unwrap();
    let mut file = Cursor::new(Vec::new());
    image.write_to(&mut file, image::ImageFormat::Png).unwrap();
    file.into_inner()
}
