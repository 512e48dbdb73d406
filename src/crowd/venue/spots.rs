//! Seats, counters and standing places.

use glam::{Vec2, Vec3, Vec3Swizzles};
use rayon::prelude::*;

use crate::ErrorKind;
use crate::assets::world::WorldAsset;
use crate::limits;
use crate::navigation::{Cell, Ground, Location};
use crate::scene::{Key, Scene, SceneError, SpotsSpec};

const DEFAULT_SPACING: f32 = 0.6;

#[derive(Clone, Copy, Debug)]
pub struct Spot {
    /// It need not be walkable: a seat is not.
    pub position: Vec3,
    pub facing: Vec2,
    /// The ground from which it is taken, if any is near.
    pub approach: Option<Location>,
}

/// A line of spots. A single spot is a row of no length.
struct Row {
    ends: [Vec3; 2],
    facing: Vec2,
}

/// `earlier` counts the spots of the sets before this one.
pub fn of(
    scene: &Scene,
    key: &Key,
    spec: &SpotsSpec,
    world: &WorldAsset,
    earlier: usize,
) -> Result<Vec<Spot>, SceneError> {
    let check = |count: u64| {
        let checked = limits::SPOTS.check(count.saturating_add(earlier as u64));
        checked.map_err(|exceeded| scene.error(key, exceeded).with_kind(ErrorKind::LimitExceeded))
    };
    check(spec.rows.iter().map(|rows| u64::from(rows.count.unwrap_or(1))).sum())?;
    let heading = |degrees: f32| Vec2::from(degrees.to_radians().sin_cos());
    let singles =
        spec.at.iter().map(|spot| Row { ends: [spot.position.0.into(); 2], facing: heading(spot.facing) });
    let mut rows: Vec<Row> = singles.collect();
    for pattern in &spec.rows {
        let step = pattern.step.map_or(Vec3::ZERO, |step| step.0.into());
        rows.extend((0..pattern.count.unwrap_or(1)).map(|row| Row {
            ends: [pattern.from, pattern.to].map(|end| Vec3::from(end.0) + step * row as f32),
            facing: heading(pattern.facing),
        }));
    }
    for name in spec.nodes.iter() {
        let half = if spec.spacing.is_some() { Vec3::X } else { Vec3::ZERO };
        rows.extend(super::landmarks(scene, &key.join("nodes").join(name), world, name)?.iter().map(
            |node| Row {
                ends: [-half, half].map(|end| node.world_from_node.transform_point3(end)),
                facing: node.world_from_node.matrix3.z_axis.xz().normalize_or(Vec2::Y),
            },
        ));
    }

    let spacing = spec.spacing.unwrap_or(DEFAULT_SPACING);
    // The margin lets a row of 6 m hold eleven spots of 0.6 m, however that is rounded.
    let gaps = |row: &Row| (row.ends[0].distance(row.ends[1]) / spacing + 1e-3) as u32;
    check(rows.iter().map(|row| u64::from(gaps(row)) + 1).sum())?;
    let spots = rows.par_iter().flat_map_iter(|row| {
        let (middle, step) =
            (row.ends[0].midpoint(row.ends[1]), (row.ends[1] - row.ends[0]).normalize_or_zero() * spacing);
        (0..=gaps(row)).map(move |index| {
            let position = middle + step * (index as f32 - gaps(row) as f32 / 2.0);
            Spot { position, facing: row.facing, approach: approach(&world.ground, position, row.facing) }
        })
    });
    Ok(spots.collect())
}

/// The spot itself if one can stand there, and otherwise the ground in front of it.
fn approach(ground: &Ground, position: Vec3, facing: Vec2) -> Option<Location> {
    let walker = ground.walker();
    // The top of a bench is walkable too, but leads nowhere.
    let leads_on =
        |cell: &Cell| cell.island == 0 || ground.island_areas()[cell.island as usize] > walker.height.powi(2);
    let is_underfoot = |at: &Location| {
        let cell = ground.cell(at.cell);
        leads_on(cell) && (cell.height_at(at.point) - position.y).abs() <= walker.step
    };
    let in_front = position + Vec3::new(facing.x, 0.0, facing.y) * walker.radius;
    ground
        .floors_at(position.xz())
        .find(is_underfoot)
        .or_else(|| ground.nearest(in_front, walker.height, leads_on))
}
