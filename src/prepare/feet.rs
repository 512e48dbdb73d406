//! Fits a finished pose to stairs and slopes.
//!
//! Few characters are both near and on uneven ground, so this works on their palettes one at a time, and the posing
//! kernel knows nothing of it.

use glam::{Affine3A, Quat, Vec2, Vec3, Vec3Swizzles};

use crate::animation::{Cell, SkeletonLod};
use crate::assets::{CharacterAsset, Leg, Legs};
use crate::crowd::{Characters, Footing, Transform};
use crate::navigation::Ground;

/// A foot that its clip lifts by this share of the leg's length is in its swing.
const SWING_LIFT: f32 = 0.1;
/// From the ankle to the ball of the foot, as a share of the leg's length.
const FOOT_LENGTH: f32 = 0.16;
/// A foot is moved by at most this share of the leg's length.
const MAX_RISE: f32 = 0.55;
/// Ground counts as even within this many times the error of the LOD, which is about two pixels, and within this share of
/// the character's height.
const MIN_ERRORS: f32 = 4.0;
const MIN_SHARE: f32 = 0.01;
const MAX_PITCH_RADIANS: f32 = 0.7;

/// For each of [`Legs::PARTS`], the rotation and then the translation that move it in the model's space.
pub type Fit = [(Quat, Vec3); Legs::PARTS];

/// Whether fitting a character to the ground would show at a LOD.
#[inline]
pub fn shows(asset: &CharacterAsset, lod: usize, footing: &Footing, transform: &Transform) -> bool {
    let (scale, size) = (transform.scale.abs() * asset.scale, asset.bounds.rest[1] - asset.bounds.rest[0]);
    let least = (MIN_ERRORS * asset.lods[lod].error).max(MIN_SHARE * size.y) * scale;
    lod < asset.first_impostor_lod() && footing.unevenness((size.y / 6.0).max(size.z / 3.0) * scale) > least
}

/// How the character in `row` must move from a `pose` at `lod`, if that shows.
pub fn fit(
    ground: &Ground,
    asset: &CharacterAsset,
    chunk: &Characters,
    row: usize,
    (lod, pose): (usize, &[Cell]),
) -> Option<Fit> {
    let (transform, skeleton) = (&chunk.transforms[row], &asset.lods[lod].skeleton);
    let footing = chunk.footings.get(row).filter(|footing| shows(asset, lod, footing, transform))?;
    let scale = transform.scale * asset.scale;
    let has_steps = footing.bump > MIN_SHARE * (asset.bounds.rest[1].y - asset.bounds.rest[0].y) * scale;
    let terrain = Terrain { ground, transform, scale, slope: footing.slope(), has_steps };
    let fit = match asset.legs.as_ref()? {
        Legs::Two { legs, .. }
            if legs.iter().all(|leg| leg.entries.iter().all(|&entry| entry < skeleton.palette_len)) =>
        {
            on_two_legs(&terrain, legs, |entry| skeleton.format.matrix(pose, entry))
        }
        Legs::Two { .. } => return None,
        &Legs::Four { wheelbase } => [on_four_legs(&terrain, wheelbase, asset.bounds.rest); Legs::PARTS],
    };
    fit.iter().all(|(rotation, translation)| rotation.is_finite() && translation.is_finite()).then_some(fit)
}

pub fn apply(fit: &Fit, legs: &Legs, skeleton: &SkeletonLod, pose: &mut [Cell]) {
    (0..skeleton.palette_len)
        .for_each(|entry| skeleton.format.move_entry(pose, entry, fit[legs.part_of_entry(entry)]));
}

/// The ground around a character, in its model's units and axes. Heights count from the ground that clips assume.
struct Terrain<'a> {
    ground: &'a Ground,
    transform: &'a Transform,
    scale: f32,
    /// Under the body. Without steps, it holds under the feet too.
    slope: Vec2,
    has_steps: bool,
}

impl Terrain<'_> {
    /// The height and the normal at some distances ahead of `point`. Beyond a ledge, they are those under the body.
    fn ahead_of<const N: usize>(&self, point: Vec3, distances: [f32; N]) -> [(f32, Vec3); N] {
        let (body, world_from_character) = (self.transform.position, self.transform.world_from_character());
        let offsets =
            distances.map(|it| world_from_character * (point.with_y(0.0) + Vec3::Z * it) * self.scale);
        let planes = if self.has_steps {
            self.ground.footholds(offsets.map(|it| body + it)).map(|it| it.unwrap_or((body.y, Vec2::ZERO)))
        } else {
            offsets.map(|it| (body.y + self.slope.dot(it.xz()), self.slope))
        };
        planes.map(|(height, slope)| {
            let normal = world_from_character.transpose() * Vec3::new(-slope.x, 1.0, -slope.y).normalize();
            ((height - body.y) / self.scale, normal)
        })
    }
}

/// A mean over a stretch turns stairs into a ramp.
fn mean_height(samples: &[(f32, Vec3)]) -> f32 {
    samples.iter().map(|(height, _)| height).sum::<f32>() / samples.len() as f32
}

fn on_two_legs(terrain: &Terrain, legs: &[Leg; 2], matrix: impl Fn(usize) -> Affine3A) -> Fit {
    let stances = legs.each_ref().map(|leg| {
        let [upper, lower] = leg.entries.map(&matrix);
        let [hip, knee, ankle] = leg.joints_in_mesh;
        let joints =
            [upper.transform_point3(hip), lower.transform_point3(knee), lower.transform_point3(ankle)];
        let (rise, normal) = if terrain.has_steps {
            let foot = FOOT_LENGTH * leg.length;
            let samples = terrain.ahead_of(joints[2], [0.0, 0.5, 1.0, 1.5, 2.0].map(|feet| feet * foot));
            let [(under_ankle, normal), _, (under_toes, _), ..] = samples;
            // Toes that would be inside a step stand on it.
            let planted = under_ankle.max(under_toes + foot * normal.z / normal.y);
            let swing = ((joints[2].y - leg.ankle_height) / (SWING_LIFT * leg.length)).clamp(0.0, 1.0);
            (planted + (mean_height(&samples) - planted) * swing, normal)
        } else {
            terrain.ahead_of(joints[2], [0.0])[0]
        };
        (joints, rise.clamp(-MAX_RISE * leg.length, MAX_RISE * leg.length), normal)
    });
    // The pelvis sinks to the lower foot, so no leg has to be longer than in its clip.
    let shift = Vec3::Y * stances[0].1.min(stances[1].1);
    let mut fit = [(Quat::IDENTITY, shift); Legs::PARTS];
    for (parts, ([hip, knee, ankle], rise, normal)) in fit[1..].as_chunks_mut::<3>().0.iter_mut().zip(stances)
    {
        let [new_hip, goal] = [hip + shift, ankle + Vec3::Y * rise];
        let new_knee = bent_knee([hip, knee, ankle], new_hip, goal);
        let new_ankle = new_knee + (goal - new_knee).normalize() * knee.distance(ankle);
        let carry = |[from, to]: [Vec3; 2], rotation: Quat| (rotation, to - rotation * from);
        let arc = |from: Vec3, to: Vec3| {
            // No bone turns as far as half a revolution, where this would have no axis.
            Quat::from_vec4(
                from.cross(to).extend((from.length_squared() * to.length_squared()).sqrt() + from.dot(to)),
            )
            .normalize()
        };
        *parts = [
            carry([hip, new_hip], arc(knee - hip, new_knee - new_hip)),
            carry([knee, new_knee], arc(ankle - knee, new_ankle - new_knee)),
            carry([ankle, new_ankle], arc(Vec3::Y, normal)),
        ];
    }
    fit
}

/// Where the knee of a leg goes when its ends move. It keeps to the side that it bent to, or else goes forward.
fn bent_knee([hip, knee, ankle]: [Vec3; 3], new_hip: Vec3, goal: Vec3) -> Vec3 {
    let (thigh, shin) = (hip.distance(knee), knee.distance(ankle));
    let axis = (goal - new_hip).normalize();
    let span = new_hip.distance(goal).min(thigh + shin);
    let along = ((thigh * thigh - shin * shin + span * span) / (2.0 * span)).min(thigh);
    let bend = (knee - hip).reject_from(ankle - hip) + Vec3::Z * 1e-3 * thigh;
    new_hip
        + axis * along
        + bend.reject_from_normalized(axis).normalize_or(Vec3::Z)
            * (thigh * thigh - along * along).max(0.0).sqrt()
}

/// The whole body pitches about its back, so a rider stays over the saddle.
fn on_four_legs(terrain: &Terrain, wheelbase: f32, [min, max]: [Vec3; 2]) -> (Quat, Vec3) {
    let [front, hind] = [wheelbase, -wheelbase].map(|end| {
        if terrain.has_steps {
            mean_height(&terrain.ahead_of(Vec3::ZERO, [0.1, 0.3, 0.5, 0.7, 0.9].map(|it| it * end)))
        } else {
            mean_height(&terrain.ahead_of(Vec3::ZERO, [0.5 * end]))
        }
    });
    let pitch =
        Quat::from_rotation_x((hind - front).atan2(wheelbase).clamp(-MAX_PITCH_RADIANS, MAX_PITCH_RADIANS));
    let pivot = Vec3::Y * (min.y + 0.6 * (max.y - min.y));
    (pitch, pivot - pitch * pivot)
}
