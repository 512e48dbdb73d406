//! Shadow cascades, fitted to the camera alone so that they do not depend on who is culled.
//!
//! Each covers a sphere around its slice of the view and moves by whole texels, so shadows hold
//! still while the camera moves and turns.

use glam::{DVec3, Mat3, Mat4, Vec3};

use super::Camera;

/// By default, shadows end where the largest character covers this many pixels.
const MIN_CASTER_PIXELS: f32 = 8.0;

#[derive(Clone, Copy, Debug)]
pub struct Cascade {
    /// Depth runs from 1 at the sun to 0.
    pub clip_from_offset: Mat4,
    /// The range of depth along the camera's axis that it serves, in metres.
    pub near: f32,
    pub far: f32,
    /// The side of a texel, in metres.
    pub texel: f32,
}

/// The sun, the shadow maps and the casters that cascades are fitted for.
#[derive(Clone, Copy, Debug)]
pub struct CascadeSettings {
    /// A unit vector.
    pub to_sun: Vec3,
    pub count: usize,
    /// Texels along a cascade's side.
    pub resolution: u32,
    /// How far from the camera shadows reach. `None`: to where a character is a few pixels tall.
    pub distance: Option<f32>,
    /// The height of the lowest surface that can take a shadow.
    pub floor: f32,
    /// How far above that the level or a character reaches, in metres.
    pub max_caster_height: f32,
    /// The diagonal of the largest character, in metres.
    pub max_caster_size: f32,
}

pub fn fit_cascades(camera: &Camera, size: [u32; 2], shadows: &CascadeSettings) -> Vec<Cascade> {
    let &CascadeSettings { to_sun, max_caster_height: tallest, max_caster_size: largest, .. } = shadows;
    // Casters and receivers lie only at the depths where the view passes between the ground and `tallest`.
    let axes = camera.axes();
    let slopes = camera.slopes(size);
    let [steepest, shallowest] = [1.0, -1.0].map(|edge| axes.z_axis.y + edge * axes.y_axis.y * slopes.y);
    let eye_height = camera.position.y - shadows.floor;
    let first = if eye_height > tallest { (eye_height - tallest) / steepest.max(0.0) } else { 0.0 };
    let last = if shallowest > 0.0 { eye_height.max(0.0) / shallowest + tallest } else { f32::INFINITY };
    let reach = shadows.distance.unwrap_or(largest * camera.focal_pixels(size) / MIN_CASTER_PIXELS);
    // The last cascade fades out towards its end, which should lie past all that is seen.
    let near = in_steps(first, f32::floor);
    let far = in_steps(last * 1.25, f32::ceil).min(reach);
    if near >= far {
        return Vec::new();
    }

    let start = near.max((largest * 2.0).min(far / 8.0));
    let right = to_sun.any_orthonormal_vector();
    let light_from_world = Mat3::from_cols(right, to_sun.cross(right), to_sun).transpose();
    let split = |index: usize| start * (far / start).powf(index as f32 / shadows.count as f32);
    let cascades = (0..shadows.count).map(|index| {
        let near = if index == 0 { near } else { split(index) };
        let far = split(index + 1);
        // The smallest sphere around the slice, with a margin for snapping and filtering.
        let depth = ((near + far) / 2.0 * (1.0 + slopes.length_squared())).min(far);
        let radius = (far - depth).hypot(far * slopes.length()) * (1.0 + 8.0 / shadows.resolution as f32);
        let texel = 2.0 * radius / shadows.resolution as f32;

        // Snapped to whole texels in double precision, since the eye may be far from the origin.
        let eye = light_from_world.as_dmat3() * camera.position.as_dvec3();
        let center = eye + (light_from_world * axes.z_axis * -depth).as_dvec3();
        let snapped: DVec3 = (center / f64::from(texel)).round() * f64::from(texel);
        // Casters between the sphere and the sun count too.
        let half_depth = radius + tallest / to_sun.y;
        let clip_from_light = Mat4::from_translation(Vec3::Z * 0.5)
            * Mat4::from_scale(Vec3::new(radius, radius, 2.0 * half_depth).recip())
            * Mat4::from_translation((eye - snapped).as_vec3());
        Cascade { clip_from_offset: clip_from_light * Mat4::from_mat3(light_from_world), near, far, texel }
    });
    cascades.collect()
}

/// Rounds to a power of √2, so that a cascade's size seldom changes.
fn in_steps(value: f32, round: fn(f32) -> f32) -> f32 {
    (round(value.log2() * 2.0) / 2.0).exp2()
}
