//! Biovision hierarchy (BVH) motion capture: a skeleton and one take. It has no units, so its numbers are kept.

mod hierarchy;
#[cfg(test)]
mod tests;
mod words;

use std::path::Path;

use glam::{Quat, Vec3};

use self::hierarchy::{Channel, Joint};
use self::words::Words;
use super::dcc::{Builder, parse_number};
use super::error::{Context, ReadError};
use crate::limits::{CLIP_SECONDS, KEY_VALUES};
use crate::memory;
use crate::model::{Clip, Model, Property, Track};

pub fn read(path: &Path, bytes: &[u8]) -> Result<Model, ReadError> {
    let mut builder = Builder::new(path);
    let text = builder.decode("the file", bytes)?;
    let mut words = Words::new(&text);
    let header =
        hierarchy::read(&mut words, &mut builder).and_then(|joints| Ok((joints, read_timing(&mut words)?)));
    let (joints, (frames, frame_seconds)) = header.with_context(|| format!("line {}", words.line()))?;

    let channels: usize = joints.iter().map(|joint| joint.channels.len()).sum();
    let mut tracks: Vec<[Option<Track>; 2]> = joints.iter().map(Joint::empty_tracks).collect();
    let numbers_per_frame: usize = tracks
        .iter()
        .map(|[translation, rotation]| 3 * translation.iter().len() + 4 * rotation.iter().len())
        .sum();
    KEY_VALUES.check(frames.saturating_mul(numbers_per_frame.max(1)))?;
    memory::require("reading its frames", (2 * frames * numbers_per_frame * size_of::<f32>()) as u64)?;
    let time_of = |frame: usize| (frame as f64 * frame_seconds) as f32;
    let duration = time_of(frames.saturating_sub(1));
    CLIP_SECONDS.check(duration.ceil() as u64)?;

    let mut values = Vec::with_capacity(channels);
    for frame in 0..frames {
        let read = read_frame(&mut words, channels, &mut values);
        read.with_context(|| format!("line {}, frame {} of {frames}", words.line(), frame + 1))?;
        let mut values = values.iter().copied();
        for (joint, tracks) in joints.iter().zip(&mut tracks) {
            let (translation, rotation) = joint.pose(&mut values);
            for (track, key) in tracks.iter_mut().zip([&translation.to_array()[..], &rotation.to_array()]) {
                if let Some(track) = track {
                    track.times.push(time_of(frame));
                    track.values.extend(key);
                }
            }
        }
    }
    if words.next().is_some() {
        let cause = format!("there are more numbers than its {frames} frames of {channels} channels need");
        return Err(ReadError::new(cause).inside(format!("line {}", words.line())));
    }

    let tracks = tracks.into_iter().flatten().flatten().filter(|track| !track.times.is_empty()).collect();
    let name = path.file_stem().unwrap_or_default().to_string_lossy().into_owned();
    Ok(Model { clips: vec![Clip { name, duration, tracks }], is_portable_motion: true, ..builder.model })
}

/// The number of frames, and the seconds from one to the next.
fn read_timing(words: &mut Words) -> Result<(usize, f64), ReadError> {
    words.expect("Frames")?;
    let frames = words.count()?;
    words.expect("Frame")?;
    words.expect("Time")?;
    let word = words.require("the time of a frame")?;
    let seconds =
        word.parse().ok().filter(|seconds: &f64| seconds.is_finite() && (*seconds > 0.0 || frames <= 1));
    let not_a_time = || ReadError::new(format_args!("the frame time \"{word:.40}\" is not a number above 0"));
    Ok((frames, seconds.ok_or_else(not_a_time)?))
}

fn read_frame(words: &mut Words, channels: usize, values: &mut Vec<f32>) -> Result<(), ReadError> {
    values.clear();
    for _ in 0..channels {
        values.push(parse_number(words.require("a number")?)?);
    }
    // A frame that ends within a line has taken numbers of the next frame, or left some of its own.
    if channels == 0 || words.is_at_line_end() {
        Ok(())
    } else {
        Err(ReadError::new(format_args!(
            "the frame does not have one number for each of the {channels} channels"
        )))
    }
}

impl Joint {
    /// For its translation and its rotation, if it has channels for them.
    fn empty_tracks(&self) -> [Option<Track>; 2] {
        [(Property::Translation, false), (Property::Rotation, true)].map(|(property, is_rotation)| {
            let is_keyed = self.channels.iter().any(|channel| channel.is_rotation == is_rotation);
            is_keyed.then(|| Track::linear(self.node, property, Vec::new(), Vec::new()))
        })
    }

    /// A position channel replaces the offset along its axis. Rotations are in degrees, outermost first.
    fn pose(&self, values: &mut impl Iterator<Item = f32>) -> (Vec3, Quat) {
        let mut translation = self.offset;
        let mut rotation = Quat::IDENTITY;
        for (&Channel { axis, is_rotation }, value) in self.channels.iter().zip(values) {
            if is_rotation {
                rotation *= Quat::from_axis_angle(Vec3::AXES[axis], value.to_radians());
            } else {
                translation[axis] = value;
            }
        }
        (translation, rotation.normalize())
    }
}
