//! Extracts a clip's root motion from its bones, so that the character's entity can move instead.
//!
//! A cycle takes one even arc, which leaves all its sway in the clip. A take that strays from that arc, by starting,
//! stopping or turning, takes as few straight stretches as keep the body near its place, with their corners rounded.

use std::f32::consts::{PI, TAU};

use glam::{Vec3, Vec3Swizzles};

use super::carrier::{Carrier, replace_tracks};
use super::root_path::{Placement, RootMotion, chord_per_arc, rotated};
use crate::model::Model;

/// A translation below this fraction of the rig's size, or a yaw below this many radians, is not root motion
/// but a loop that does not quite close.
const MIN_MOTION: f32 = 0.005;
/// A yaw below this many radians is rounding.
const MIN_YAW: f32 = 1e-4;
/// A body may stray from one even arc by this fraction of the rig's size, or of a short clip's travel. It may stray
/// from a fitted path by the next.
const MAX_SWAY: f32 = 0.12;
const MAX_FITTED_SWAY: f32 = 0.05;
/// Radians that it may turn from the heading of a fitted path.
const MAX_FITTED_TWIST: f32 = 0.35;
/// In a clip of at most this many seconds, a turn there and back or a full spin is part of the move.
const MAX_MOVE_SECONDS: f32 = 2.5;
const SAMPLES_PER_SECOND: f32 = 60.0;
/// The corners of a fitted path are rounded over this many samples to either side.
const ROUNDING_SAMPLES: usize = 12;

/// Makes `clip` stay in place, and returns the motion that was removed. That is measured on the topmost bone that
/// travels. `None` if none does.
pub fn extract_root_motion(model: &mut Model, clip: usize) -> Option<RootMotion> {
    let carrier = Carrier::new(model, &model.clips[clip]);
    let (bone, motion) = carrier.trunk.iter().find_map(|&bone| Some((bone, measure(&carrier, bone)?)))?;
    let tracks =
        carrier.displace(bone, |time| motion.placement(time / carrier.duration).to_affine().inverse());
    replace_tracks(&mut model.clips[clip], tracks);
    Some(motion)
}

/// The places of `bone`, with its turn since the clip's start.
pub fn trail(carrier: &Carrier, bone: usize) -> Vec<Placement> {
    let steps = (carrier.duration * SAMPLES_PER_SECOND).ceil().max(1.0) as usize;
    carrier.follow(bone, carrier.rotation(bone, 0.0), steps)
}

/// The motion of the whole character that takes the start of `trail` to `now`.
pub fn carrying(trail: &[Placement], now: Placement) -> Placement {
    Placement { position: now.position - rotated(trail[0].position, now.yaw), yaw: now.yaw }
}

fn measure(carrier: &Carrier, bone: usize) -> Option<RootMotion> {
    let mut trail = trail(carrier, bone);
    let steps = trail.len() - 1;
    let progress = |step: usize| step as f32 / steps as f32;
    // An even arc through a revolution ends where it began, so revolutions stay in the clip.
    let whole = trail[steps].yaw;
    let yaw = if chord_per_arc(whole) < 0.15 { (whole + PI).rem_euclid(TAU) - PI } else { whole };
    let end =
        carrying(&trail, Placement { yaw: if yaw.abs() < MIN_YAW { 0.0 } else { yaw }, ..trail[steps] });
    let arc = RootMotion::arc(end);

    let stray = |(step, actual): (usize, &Placement)| {
        let on_arc = arc.placement(progress(step));
        actual.position.distance(on_arc.position + rotated(trail[0].position, on_arc.yaw))
    };
    let stride = if carrier.duration <= MAX_MOVE_SECONDS { end.position.length() } else { 0.0 };
    if trail.iter().enumerate().map(stray).all(|stray| stray <= MAX_SWAY * carrier.size.max(stride)) {
        let travels = end.position.length() > MIN_MOTION * carrier.size || end.yaw.abs() > MIN_MOTION;
        return (travels && carrier.duration > 0.0).then_some(arc);
    }
    if carrier.duration <= MAX_MOVE_SECONDS {
        trail.iter_mut().enumerate().for_each(|(step, placement)| placement.yaw = end.yaw * progress(step));
    }
    let units = Vec3::new(MAX_FITTED_SWAY * carrier.size, MAX_FITTED_SWAY * carrier.size, MAX_FITTED_TWIST);
    let units = units.max(Vec3::splat(1e-9));
    let points: Vec<Vec3> = trail.iter().map(|it| it.position.extend(it.yaw) / units).collect();
    let path = rounded(&straightened(&points)).into_iter().map(|point| point * units);
    let path: Vec<Placement> =
        path.map(|point| carrying(&trail, Placement { position: point.xy(), yaw: point.z })).collect();
    Some(RootMotion::through(&path))
}

/// `points`, moved by at most 1 onto few stretches of constant velocity. This is Douglas and Peucker's simplification,
/// with distances taken at equal times.
fn straightened(points: &[Vec3]) -> Vec<Vec3> {
    let mut fitted = points.to_vec();
    let mut stretches = vec![(0, points.len() - 1)];
    while let Some((first, last)) = stretches.pop() {
        let on_line =
            |step: usize| points[first].lerp(points[last], (step - first) as f32 / (last - first) as f32);
        let stray = |step: usize| on_line(step).distance(points[step]);
        match (first + 1..last)
            .max_by(|&a, &b| stray(a).total_cmp(&stray(b)))
            .filter(|&step| stray(step) > 1.0)
        {
            Some(corner) => stretches.extend([(first, corner), (corner, last)]),
            None => (first + 1..last).for_each(|step| fitted[step] = on_line(step)),
        }
    }
    fitted
}

/// A moving mean under a triangle. Its window shrinks at the ends, which therefore stay.
fn rounded(points: &[Vec3]) -> Vec<Vec3> {
    let mean = |step: usize| {
        let reach = ROUNDING_SAMPLES.min(step).min(points.len() - 1 - step);
        let weighted =
            |other: usize| (points[other] - points[step]) * (reach + 1 - other.abs_diff(step)) as f32;
        points[step] + (step - reach..=step + reach).map(weighted).sum::<Vec3>() / (reach + 1).pow(2) as f32
    };
    (0..points.len()).map(mean).collect()
}
