//! Cuts a clip down, and closes it into a loop.

use glam::{Quat, Vec2, Vec3Swizzles};

use super::AssembleError;
use super::carrier::{Carrier, replace_tracks};
use super::curves::moves;
use super::rest::Rest;
use super::root_motion::{carrying, trail};
use super::root_path::{Placement, RootMotion, rotated};
use crate::model::{Clip, Interpolation, Keys, Model, Property, Track};

/// The difference between a loop's ends is spread over this many seconds before its end.
const CLOSING_SECONDS: f32 = 1.0;
/// A loop that turns by fewer radians than this goes straight.
const MIN_LOOP_TURN: f32 = 0.35;
/// Radians between where a body faces and where it goes, within which it walks forward.
const MAX_SIDLE: f32 = 0.5;
/// A body that starts turned by more radians than this has turned round, and is not just standing at an angle.
const MAX_STANCE: f32 = 0.8;
/// Fractions of the rig's size: a body that starts further than this from home has walked away.
const MAX_SWAY: f32 = 0.15;

/// Keeps the seconds from `start` to `end`, or to the clip's own end, and brings them [home](bring_home).
pub fn trim(model: &mut Model, clip: usize, start: f32, end: Option<f32>) -> Result<(), AssembleError> {
    /// Durations are shown to a millisecond.
    const SLACK_SECONDS: f32 = 1e-3;
    let Clip { name, duration, tracks } = &mut model.clips[clip];
    if start >= *duration || end.is_some_and(|end| end > *duration + SLACK_SECONDS) {
        return Err(AssembleError::TrimmedPastEnd { clip: name.clone(), duration: *duration });
    }
    let end = end.map_or(*duration, |end| end.min(*duration));
    for track in tracks {
        *track = resampled(track, [start, end], &[], |_, _| {});
        track.times.iter_mut().for_each(|time| *time -= start);
    }
    *duration = end - start;
    bring_home(model, clip);
    Ok(())
}

/// Makes the clip end in the pose that it starts in. It keeps its travel.
pub fn close_loop(model: &mut Model, clip: usize) {
    let carrier = Carrier::new(model, &model.clips[clip]);
    let duration = carrier.duration;
    let Some(&hips) = carrier.trunk.last().filter(|_| duration > 0.0) else {
        return close_tracks(&mut model.clips[clip]);
    };
    let trail = trail(&carrier, hips);
    let end = trail[trail.len() - 1];
    let turns = (MIN_LOOP_TURN..std::f32::consts::PI).contains(&end.yaw.abs());
    let end = carrying(&trail, Placement { yaw: if turns { end.yaw } else { 0.0 }, ..end });
    let travels = turns || end.position.length() > MAX_SWAY * carrier.size;
    let motion = RootMotion::arc(if travels { end } else { Placement::default() });

    let in_place = carrier.displace(hips, |time| motion.placement(time / duration).to_affine().inverse());
    replace_tracks(&mut model.clips[clip], in_place);
    close_tracks(&mut model.clips[clip]);
    let on_its_way = Carrier::new(model, &model.clips[clip])
        .displace(hips, |time| motion.placement(time / duration).to_affine());
    replace_tracks(&mut model.clips[clip], on_its_way);
    bring_home(model, clip);
}

fn close_tracks(clip: &mut Clip) {
    let duration = clip.duration;
    let from = (duration - CLOSING_SECONDS).max(0.0);
    let closing: Vec<f32> = (0..16).map(|step| from + (duration - from) * step as f32 / 16.0).collect();
    let curves =
        clip.tracks.iter_mut().filter(|track| track.interpolation != Interpolation::Step && moves(track));
    for track in curves.filter(|_| duration > 0.0) {
        let [first, last] = [0.0, duration].map(|time| value_at(track, time));
        let is_rotation = track.property == Property::Rotation;
        let extra_times = if track.times.len() < closing.len() { &closing[..] } else { &closing[..1] };
        *track = resampled(track, [0.0, duration], extra_times, |time, value| {
            let share = ((time - from) / (duration - from)).max(0.0);
            if is_rotation {
                let gap = Quat::from_slice(&last).inverse() * Quat::from_slice(&first);
                (Quat::from_slice(value) * Quat::IDENTITY.slerp(gap, share))
                    .normalize()
                    .write_to_slice(value);
            } else {
                value
                    .iter_mut()
                    .zip(first.iter().zip(&last))
                    .for_each(|(value, (first, last))| *value += (first - last) * share);
            }
        });
    }
}

/// A piece of a long take starts wherever the actor had got to. This moves it to where the model stands, and turns
/// it to face forward, or exactly so that it walks forward.
fn bring_home(model: &mut Model, clip: usize) {
    let carrier = Carrier::new(model, &model.clips[clip]);
    let Some(&hips) = carrier.trunk.last() else { return };
    let rest = Rest::as_bound(model);
    let home = Rest::new(model).position(hips).xz();
    // The first second shows the heading, without the twist of a single step.
    let steps = (carrier.duration * 10.0).ceil().max(10.0) as usize;
    let trail = &carrier.follow(hips, rest.rotations[hips], steps)[..=10];
    let faces = trail.iter().map(|placement| placement.yaw).sum::<f32>() / trail.len() as f32;
    let travel = rotated(trail[10].position - trail[0].position, -faces);
    let sidle = travel.x.atan2(travel.y);
    let yaw = match travel.length() > MAX_SWAY * carrier.size && sidle.abs() < MAX_SIDLE {
        true => -faces - sidle,
        false if faces.abs() > MAX_STANCE => -faces,
        false => 0.0,
    };
    let shift = home - rotated(trail[0].position, yaw);
    let position = if shift.length() > MAX_SWAY * carrier.size { shift } else { Vec2::ZERO };
    let homeward = Placement { position, yaw };
    if homeward != Placement::default() {
        let tracks = carrier.displace(hips, |_| homeward.to_affine());
        replace_tracks(&mut model.clips[clip], tracks);
    }
}

/// How long nothing moves at the start of a clip, if that is long enough to be a mistake.
pub fn long_lead_in(clip: &Clip) -> Option<f32> {
    const MIN_SECONDS: f32 = 2.0;
    const MIN_SHARE: f32 = 0.25;
    /// A capture of someone who stands still stays within this: radians, and a share of a track's range.
    const STILL_RADIANS: f32 = 0.05;
    const STILL_SHARE: f32 = 0.02;
    let starts_to_move = |track: &Track| {
        let from_first = |key: usize| match track.property {
            Property::Rotation => {
                Quat::from_slice(track.key(key)).angle_between(Quat::from_slice(track.key(0)))
            }
            _ => track.key(key).iter().zip(track.key(0)).map(|(a, b)| (a - b).abs()).sum(),
        };
        let keys = 0..track.times.len();
        let rounding = 1e-4 * track.key(0).iter().map(|number| number.abs()).sum::<f32>();
        let still = match track.property {
            Property::Rotation => STILL_RADIANS,
            _ => (STILL_SHARE * keys.clone().map(from_first).fold(0.0, f32::max)).max(rounding),
        };
        keys.skip(1).find(|&key| from_first(key) > still).map(|key| track.times[key - 1])
    };
    // A face may well rest for seconds between two blinks.
    let moves_bones = clip.tracks.iter().any(|track| track.property.is_transform() && moves(track));
    let tracks = clip.tracks.iter().filter(|_| moves_bones && clip.duration > MIN_SECONDS);
    let lead_in = tracks.filter_map(starts_to_move).reduce(f32::min)?;
    (lead_in > MIN_SECONDS.max(MIN_SHARE * clip.duration)).then_some(lead_in)
}

fn value_at(track: &Track, time: f32) -> Vec<f32> {
    let mut value = vec![0.0; track.width()];
    track.sample(time, &mut value);
    if track.property == Property::Rotation {
        track.sample_rotation(time).write_to_slice(&mut value);
    }
    value
}

/// The track from `start` to `end`, with keys at those times and at `extra_times`, each changed by `alter`.
fn resampled(
    track: &Track,
    [start, end]: [f32; 2],
    extra_times: &[f32],
    alter: impl Fn(f32, &mut [f32]),
) -> Track {
    let is_spline = track.interpolation == Interpolation::CubicSpline;
    let fine = if is_spline { Keys::new(&[], end).times } else { Vec::new() };
    let keys =
        Keys::with_times(&[track], fine.into_iter().chain([start, end]).chain(extra_times.iter().copied()));
    let interpolation = if is_spline { Interpolation::Linear } else { track.interpolation };
    let mut result = Track { interpolation, times: Vec::new(), values: Vec::new(), ..*track };
    for (&time, &sample) in
        keys.times.iter().zip(&keys.samples).filter(|(time, _)| (start..=end).contains(*time))
    {
        let mut value = value_at(track, sample);
        alter(time, &mut value);
        result.times.push(time);
        result.values.append(&mut value);
    }
    result
}
