//! A battlefield: a shallow valley along z = 0, with a wooded ridge and a camp behind each army.

use glam::{Vec2, Vec2Swizzles, Vec3, Vec3Swizzles, vec2};
use throng::internal::model::Model;

use super::camp::{rocks, ruined_tower, tent};
use super::level::{Level, Site};
use super::palette::{BLUE, MEADOW, MEADOW_COLOR, RED};
use super::plants::{AUTUMN, DARK_LEAVES, LEAVES, bush, fir, tree};
use crate::kit::curve::{bump, ease, mix, noise, pick, smooth_noise, steps};
use crate::kit::paint::linear_rgb;
use crate::kit::shape::Shape;

const HALF_SIDE: f32 = 350.0;
const CELLS: usize = 112;
/// Nothing stands within this x and z of the origin.
const HALF_FIELD: Vec2 = vec2(280.0, 128.0);
const TOWER: Vec2 = vec2(-70.0, -178.0);
const CAMPS: [Vec2; 2] = [vec2(45.0, -160.0), vec2(-30.0, 160.0)];

pub fn hills() -> Model {
    let mut level = Level::default();
    let lines = steps(-HALF_SIDE, HALF_SIDE, CELLS);
    let ground = Shape::sheet(MEADOW, &lines, &lines, |x, z| site(vec2(x, -z), 0.0).position);
    level.add("Ground", ground.tinted(|at| color(at) / linear_rgb(MEADOW_COLOR)));
    let tower = level.piece("Tower", ruined_tower());
    level.put(tower, site(TOWER, 40.0));
    camps(&mut level);
    woods(&mut level);
    level.model
}

/// From 0 to 1, in patches about `size` metres across. Each `layer` is another pattern, on a grid at another angle.
fn patches(at: Vec2, size: f32, layer: f32) -> f32 {
    smooth_noise(Vec2::from_angle(0.5 + layer).rotate(at) / size + 100.0 + 17.0 * layer)
}

fn height(at: Vec2) -> f32 {
    let ridges = 16.0 * ease(0.0, 180.0, at.y.abs());
    let rolling = 15.0 * patches(at, 100.0, 0.0) + 4.0 * patches(at, 42.0, 1.0);
    let knoll = 4.0 * bump(0.0, 70.0, at.distance(TOWER));
    let rim = at.abs().map(|out| ease(HALF_SIDE, HALF_SIDE - 185.0, out)).element_product();
    (ridges + rolling + knoll) * rim
}

fn site(at: Vec2, yaw: f32) -> Site {
    Site { position: at.extend(height(at)).xzy(), yaw }
}

/// How thickly trees grow, from 0 to 1.
fn woodland(at: Vec2) -> f32 {
    let clearing =
        CAMPS.into_iter().chain([TOWER]).map(|centre| at.distance(centre)).fold(f32::MAX, f32::min);
    let beyond_field = ease(0.0, 25.0, (at.abs() - HALF_FIELD).max_element());
    (0.06 + 0.94 * ease(0.5, 0.68, patches(at, 60.0, 2.0))) * beyond_field * ease(32.0, 42.0, clearing)
}

/// Lush and dry grass, darker under trees, and worn to earth in the camps. It is one green at the rim.
fn color(position: Vec3) -> Vec3 {
    let at = position.xz();
    let [meadow, lush, dry, shaded, earth] =
        [0x8dbb58, 0x6aa850, 0xbcc468, 0x588f4c, 0xc2a571].map(linear_rgb);
    let dryness = 0.6 * patches(at, 55.0, 3.0) + 0.4 * patches(at, 16.0, 4.0);
    let turf = mix(mix(lush, meadow, ease(0.2, 0.48, dryness)), dry, ease(0.52, 0.85, dryness));
    let worn = CAMPS.map(|camp| ease(24.0, 6.0, at.distance(camp))).into_iter().sum();
    // Gentle slopes barely differ in the sun, so hollows are darkened to show the relief.
    let around = [Vec2::X, Vec2::Y, Vec2::NEG_X, Vec2::NEG_Y].map(|way| height(at + way * 25.0));
    let hollow = ease(-0.8, 1.4, around.iter().sum::<f32>() / 4.0 - position.y);
    let inland = mix(mix(turf, shaded, 0.7 * woodland(at)), earth, worn) * mix(1.0, 0.7, hollow);
    mix(meadow, inland, ease(HALF_SIDE, HALF_SIDE - 40.0, at.abs().max_element()))
}

/// A ring of tents that face a larger one.
fn camps(level: &mut Level) {
    for (centre, stripe) in CAMPS.into_iter().zip([RED, BLUE]) {
        let tent = level.piece("Tent", tent(stripe));
        level.put_scaled(tent, site(centre, if centre.y < 0.0 { 0.0 } else { 180.0 }), 1.7);
        for index in 0..11 {
            let azimuth = 360.0 / 11.0 * index as f32;
            let outward = Vec2::from_angle(azimuth.to_radians()).yx() * mix(17.0, 25.0, noise(index, 7));
            level.put(tent, site(centre + outward, azimuth + 180.0));
        }
    }
}

/// Trees, bushes and rocks, on a jittered grid.
fn woods(level: &mut Level) {
    const SPACING: f32 = 13.0;
    let [light, dark, autumn] =
        [LEAVES, DARK_LEAVES, AUTUMN].map(|leaves| level.piece("Tree", tree(leaves, 7, 6)));
    let [fir, bush, rocks] =
        [("Fir", fir()), ("Bush", bush()), ("Rocks", rocks())].map(|(name, shape)| level.piece(name, shape));
    let reach = (HALF_SIDE / SPACING) as i32 - 2;
    for (column, row) in (-reach..=reach).flat_map(|column| (-reach..=reach).map(move |row| (column, row))) {
        let cell = column * 101 + row;
        let at = (vec2(column as f32, row as f32) + vec2(noise(cell, 1), noise(cell, 2)) * 0.8) * SPACING;
        let luck = noise(cell, 3);
        let density = woodland(at);
        let piece = if luck < density * 0.68 {
            pick(&[fir, fir, fir, fir, fir, fir, light, dark, light, autumn], cell, 4)
        } else if luck > 0.93 && density > 0.03 {
            pick(&[bush, rocks, rocks], cell, 4)
        } else {
            continue;
        };
        level.put_scaled(piece, site(at, 360.0 * noise(cell, 5)), mix(1.3, 2.1, noise(cell, 6)));
    }
}
