//! Plays one humanoid's motion on another, whatever their proportions, bone axes, units and hierarchies.
//!
//! Everything goes through each bone's *frame*: the rotation in model space from how that part of the body lies in a
//! T pose that faces +Z. [`calibrate`] finds each rig's frames from its geometry. The [`puppet`] takes the source's
//! frames and keeps its own lengths, and [`footing`] then puts its feet where the source's stand.

mod calibrate;
mod figure;
mod footing;
mod puppet;
#[cfg(test)]
mod tests;

use glam::{Affine3A, Quat, Vec3};

use self::calibrate::{Evidence, Frames};
use self::figure::Figure;
use self::footing::{Footing, Sole};
use self::puppet::Puppet;
use super::humanoid::{facing, trunk_axis};
use super::rest::Rest;
use crate::limits::{Exceeded, KEY_VALUES};
use crate::model::{Clip, Forward, Humanoid, Interpolation, Keys, Model, Pose, Track};

/// How many poses of a file's takes stand for them in calibration.
const MAX_CALIBRATION_POSES: usize = 480;
/// Keys that are further apart than this are joined by others at [`FILLING_RATE`] a second.
const MAX_KEY_GAP_SECONDS: f32 = 1.0 / 23.0;
const FILLING_RATE: f32 = 60.0;

pub struct Retargeter<'a> {
    source: Figure<'a>,
    source_frames: Frames,
    source_soles: [Sole; 2],
    puppet: Puppet<'a>,
    /// Target units per source unit: the ratio of the legs' lengths.
    pub scale: f32,
    /// With `scale`, this takes a source position to the target's space: floor to floor, and home to home.
    offset: Vec3,
    footing: Footing,
}

impl<'a> Retargeter<'a> {
    /// Both humanoids are complete, and the source is upright and faces +Z. `is_taken` names the nodes of the target
    /// that get their tracks by other means.
    pub fn new(
        (source, source_bones): (&'a Rest<'a>, &'a Humanoid),
        (target, target_bones): (&'a Rest<'a>, &'a Humanoid),
        takes: &[&Clip],
        is_taken: impl Fn(usize) -> bool,
    ) -> Self {
        let source = Figure::new(source, source_bones);
        let target = Figure::new(target, target_bones);
        let poses = calibration_poses(source.rest.model, takes);
        let evidence = Evidence::of(&source);
        let source_frames = Frames::new(&source, evidence, &poses);
        let target_frames = Frames::new(&target, Evidence::BindPose, &[]);
        let scale =
            Some(target.leg_length() / source.leg_length()).filter(|scale| scale.is_normal()).unwrap_or(1.0);

        let source_soles = Sole::both(&source, &source_frames, None);
        let target_soles =
            Sole::both(&target, &target_frames, Some(source_soles.map(|sole| sole.toes * scale)));
        let known_floor = footing::floor_at_rest(&source, evidence);
        let source_floor = known_floor.unwrap_or_else(|| footing::floor_of_poses(&source, &poses));
        let target_floor = footing::floor_at_rest(&target, Evidence::BindPose).unwrap_or_default();
        let source_home = if known_floor.is_some() { source.saved_pelvis() } else { Vec3::ZERO };
        let offset = target.saved_pelvis().with_y(target_floor) - source_home.with_y(source_floor) * scale;
        let footing = Footing::new(target_soles, target_floor, target.leg_length(), known_floor.is_none());
        let puppet = Puppet::new(target, &target_frames, &source, is_taken);
        Self { source, source_frames, source_soles, puppet, scale, offset, footing }
    }

    /// For each node of the target, whether it moves that node or needs it to stay at rest.
    pub fn governed_nodes(&self) -> Vec<bool> {
        self.puppet.governed_nodes()
    }

    /// The target's tracks for one of the source's takes.
    pub fn tracks(&self, take: &Clip) -> Result<Vec<Track>, Exceeded> {
        let keys = keys_of(take);
        KEY_VALUES.check(keys.times.len() * self.puppet.len() * 4)?;
        let offset = self.offset - self.stray_start(take) * self.scale;
        let follow = |time: f32| {
            let pose = placed(self.source.rest.model, take, time);
            let frame = |node| self.source_frames.in_pose(&pose, node);
            let in_target = |position: Vec3| position * self.scale + offset;
            let feet = [0, 1].map(|side| {
                let leg = &self.source.legs[side];
                in_target(self.source_soles[side].as_if_flat(leg.joints(&pose)[2], frame(leg.end_or_lower())))
            });
            (self.puppet.pose(frame, in_target(self.source.pelvis(&pose))), feet)
        };

        // The feet need the whole take. Poses are made twice, because a long take's would fill the memory.
        let steps = keys.samples.iter().map(|&time| {
            let (pose, source_feet) = follow(time);
            self.footing.step(&self.puppet, &pose, source_feet)
        });
        let shifts = self.footing.shifts(&keys.times, &steps.collect::<Vec<_>>());
        let poses = keys.samples.iter().zip(shifts).map(|(&time, shifts)| {
            let (mut pose, _) = follow(time);
            self.puppet.shift_feet(&mut pose, shifts);
            pose
        });
        Ok(self.puppet.tracks(&keys.times, poses))
    }

    /// A capture starts wherever its actor stood in the studio.
    fn stray_start(&self, take: &Clip) -> Vec3 {
        let start = self.source.pelvis(&placed(self.source.rest.model, take, 0.0)).with_y(0.0);
        let is_stray =
            self.source.rest.model.is_portable_motion && start.length() > 0.5 * self.source.leg_length();
        if is_stray { start } else { Vec3::ZERO }
    }
}

/// The rotation that stands a file of clips upright and turns it to +Z, where neither its format nor a bind pose
/// says how it lies. Any one pose may be that of a fall or a turn, so the saved pose and the motion must agree.
pub fn guess_orientation(model: &Model, humanoid: &Humanoid, takes: &[&Clip]) -> Quat {
    const MIN_AGREEMENT: f32 = 0.87;
    let saved = Pose::rest(model).model_from_nodes(model);
    let up = |pose: &Vec<Affine3A>| {
        let [hips, shoulders] = trunk_axis(humanoid, |node| pose[node].translation.into());
        (shoulders - hips).normalize_or_zero()
    };
    let mean_up = || calibration_poses(model, takes).iter().map(up).sum::<Vec3>().normalize_or_zero();
    // BVH does not say which way is up, and Blender writes it with Z.
    let is_z_up = model.is_portable_motion && up(&saved).z > MIN_AGREEMENT && mean_up().z > MIN_AGREEMENT;
    let upright = if is_z_up { Quat::from_rotation_arc(Vec3::Z, Vec3::Y) } else { Quat::IDENTITY };

    let ahead = |pose: &[Affine3A]| facing(humanoid, |node| upright * Vec3::from(pose[node].translation));
    let forward = Forward::nearest(ahead(&saved)).rotation();
    let agrees = |pose: &[Affine3A]| ahead(pose).dot(forward * Vec3::Z) > MIN_AGREEMENT;
    let starts_so = takes.iter().filter(|take| agrees(&placed(model, take, 0.0))).count() * 2 >= takes.len();
    if agrees(&saved) && starts_so { forward.inverse() * upright } else { upright }
}

fn placed(model: &Model, take: &Clip, time: f32) -> Vec<Affine3A> {
    Pose::sample(model, take, time).model_from_nodes(model)
}

/// Spread evenly over each take.
fn calibration_poses(model: &Model, takes: &[&Clip]) -> Vec<Vec<Affine3A>> {
    let each = (MAX_CALIBRATION_POSES / takes.len().max(1)).max(2);
    let times = |take: &Clip| {
        let duration = take.duration;
        let count = each.min(2 + (duration * FILLING_RATE) as usize);
        (0..count).map(move |step| duration * step as f32 / (count - 1) as f32)
    };
    let takes = takes.iter().take(MAX_CALIBRATION_POSES);
    takes.flat_map(|take| times(take).map(|time| placed(model, take, time))).collect()
}

/// The take's own keys, with more where they are far apart.
fn keys_of(take: &Clip) -> Keys {
    let tracks: Vec<&Track> = take.tracks.iter().filter(|track| track.property.is_transform()).collect();
    let own = Keys::with_times(&tracks, [0.0, take.duration].into_iter());
    let is_stepped = tracks.iter().all(|track| track.interpolation == Interpolation::Step);
    let gaps = own.times.windows(2).filter(|gap| gap[1] - gap[0] > MAX_KEY_GAP_SECONDS && !is_stepped);
    let filling = gaps.flat_map(|gap| {
        let count = ((gap[1] - gap[0]) * FILLING_RATE).ceil() as usize;
        (1..count).map(move |step| gap[0] + (gap[1] - gap[0]) * step as f32 / count as f32)
    });
    Keys::with_times(&tracks, filling.chain([0.0, take.duration]))
}
