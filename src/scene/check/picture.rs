//! The rules of `[camera]` and `[render]`.

use super::{At, Checked, NOT_NEGATIVE, POSITIVE, SHARE};
use crate::scene::{CameraSpec, RenderSpec};

pub fn camera(at: &At, spec: &CameraSpec) -> Checked {
    at.range("fov", spec.fov, 0.1..=170.0)?;
    at.require(
        "look_at",
        spec.position.is_none() || spec.position != spec.look_at,
        "the camera looks at its own position",
    )?;
    let mut earlier = 0.0;
    for (index, waypoint) in spec.path.iter().enumerate() {
        let cause = format!("a waypoint's `time` must be after {earlier}");
        at.enter("path").enter(index).require(
            "time",
            POSITIVE.contains(&(waypoint.time - earlier)),
            cause,
        )?;
        earlier = waypoint.time;
    }
    Ok(())
}

pub fn render(at: &At, spec: &RenderSpec) -> Checked {
    at.require(
        "msaa",
        matches!(spec.msaa, 1 | 2 | 4 | 8),
        format!("`msaa` is {}, and must be 1, 2, 4 or 8", spec.msaa),
    )?;
    at.range("quality", spec.quality, POSITIVE)?;
    at.range("budget_ms", spec.budget_ms, POSITIVE)?;
    at.range("exposure", spec.exposure, POSITIVE)?;
    at.enter("sun").range("elevation", spec.sun.0.map(|sun| sun.elevation), 2.0..=90.0)?;
    at.enter("sun").range("intensity", spec.sun.0.map(|sun| sun.intensity), NOT_NEGATIVE)?;
    if let Some(shadows) = spec.shadows.0 {
        at.enter("shadows").range("cascades", shadows.cascades as f32, 1.0..=4.0)?;
        at.enter("shadows").range("resolution", shadows.resolution as f32, 64.0..=8192.0)?;
        at.enter("shadows").range("distance", shadows.distance, POSITIVE)?;
    }
    at.enter("ambient").range("intensity", spec.ambient.0.map(|ambient| ambient.intensity), NOT_NEGATIVE)?;
    at.enter("sky").range("clouds", spec.sky.0.map(|sky| sky.clouds), SHARE)?;
    at.enter("haze").range("distance", spec.haze.0.and_then(|haze| haze.distance), POSITIVE)?;
    at.enter("ground").range("tile", spec.ground.0.and_then(|ground| ground.tile), POSITIVE)
}
