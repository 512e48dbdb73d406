//! The `heavy` and `slim` morphs: one warp of space, which body and clothes all go through.

use glam::{Vec3, vec3};

use super::rig::{
    CHEST, HEAD, LOWER_ARM, LOWER_LEG, NECK, SHOULDER, SKELETON, SPINE, UPPER_ARM, UPPER_LEG, WRIST,
    arm_axis, distance_down_arm, leg_axis,
};
use crate::kit::assembly::Target;
use crate::kit::curve::{bump, ease};
use crate::kit::shape::Shape;
use crate::kit::skeleton::{HIPS, Joint, Side};

pub const BUILDS: [(&str, f32); 2] = [("heavy", 1.0), ("slim", -0.6)];

pub fn targets(shape: &Shape) -> [Target; 2] {
    BUILDS.map(|(name, amount)| {
        let mut built = shape.clone();
        for vertex in &mut built.vertices {
            let at_rest = vertex.position;
            for (joint, weight) in vertex.influences.iter() {
                let side = if SKELETON.position(joint).x < 0.0 { Side::Right } else { Side::Left };
                vertex.position +=
                    side.point(heavy_offset(SKELETON.on(side, joint), side.point(at_rest))) * weight * amount;
            }
        }
        (name, built)
    })
}

/// The displacement that a heavy build gives to a point that follows a middle or left joint.
fn heavy_offset(joint: Joint, position: Vec3) -> Vec3 {
    let Vec3 { x, y, z } = position;
    match joint {
        HIPS | SPINE | CHEST | SHOULDER => {
            let girth = bump(0.83, 0.42, y);
            vec3(x * 0.24, 0.0, z * if z > 0.0 { 0.56 } else { 0.26 }) * girth
        }
        UPPER_ARM | LOWER_ARM => {
            let distance = distance_down_arm(position);
            (position - arm_axis(distance)) * 0.2 * ease(WRIST + 0.05, 0.15, distance)
        }
        UPPER_LEG | LOWER_LEG => {
            ((position - leg_axis(y)) * 0.22 + Vec3::X * 0.016 * ease(0.4, 0.65, y)) * ease(0.2, 0.55, y)
        }
        NECK | HEAD => vec3(x * 0.09, 0.0, z.max(0.0) * 0.04) * bump(1.26, 0.14, y),
        _ => Vec3::ZERO,
    }
}
