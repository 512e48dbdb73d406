//! The painted detail. Cloth and hair are near-white greys, since tints multiply them.

use glam::{Vec2, Vec3, Vec4, vec2, vec3};

use super::curve::{bump, ease, mix, noise, wave};
use super::paint::{Texture, srgb};

pub const CHEEKS: Texture = Texture { name: "cheeks", side: 128, texel: cheeks };
pub const STRANDS: Texture = Texture { name: "strands", side: 64, texel: strands };
pub const CHECK: Texture = Texture { name: "check", side: 64, texel: check };
pub const CANVAS: Texture = Texture { name: "canvas", side: 64, texel: canvas };
pub const RIBS: Texture = Texture { name: "ribs", side: 64, texel: ribs };
pub const KNIT: Texture = Texture { name: "knit", side: 64, texel: |uv| grey(0.86 + 0.14 * yarn_height(uv)) };
pub const KNIT_NORMALS: Texture = Texture { name: "knit normals", side: 64, texel: knit_normals };
pub const DENIM: Texture = Texture { name: "denim", side: 128, texel: denim };
pub const CREASE: Texture = Texture { name: "crease", side: 64, texel: crease };
pub const PLEATS: Texture = Texture { name: "pleats", side: 64, texel: pleats };
pub const PANELS: Texture = Texture { name: "panels", side: 128, texel: panels };
pub const STRAW: Texture = Texture { name: "straw", side: 64, texel: straw };
pub const STRAW_BRIM: Texture = Texture { name: "straw brim", side: 128, texel: straw_brim };
pub const WAFFLE: Texture = Texture { name: "waffle", side: 64, texel: waffle };
pub const HEART_FLAG: Texture = Texture { name: "flag", side: 64, texel: heart_flag };
pub const COAT: Texture = Texture { name: "coat", side: 64, texel: coat };

pub fn grey(value: f32) -> Vec4 {
    Vec3::splat(value).extend(1.0)
}

/// A thin line at every whole `x`.
pub fn lines(x: f32, width: f32) -> f32 {
    bump(0.0, width, past_whole(x))
}

/// Noise that repeats over UV 0 to 1, on a grid of `across` by `down` cells.
pub fn speckle(uv: Vec2, across: f32, down: f32) -> f32 {
    noise((uv.x * across) as i32, (uv.y * down) as i32)
}

/// The head unwrapped by azimuth and elevation, with a blush under each eye.
fn cheeks(uv: Vec2) -> Vec4 {
    let from_cheek = vec2((uv.x - 0.5).abs() * 360.0 - 37.0, (90.0 - uv.y * 180.0 + 23.0) * 1.35);
    mix(Vec3::ONE, vec3(1.0, 0.83, 0.83), ease(17.0, 3.0, from_cheek.length())).extend(1.0)
}

fn strands(uv: Vec2) -> Vec4 {
    let strand = uv.x * 6.0 + 0.1 * wave(uv.y, 0.0);
    grey(1.0 - 0.13 * lines(strand, 0.3) * noise((strand.round() as i32).rem_euclid(6), 7) - 0.04 * uv.y)
}

fn check(uv: Vec2) -> Vec4 {
    let stripe = |x: f32| 0.09 * ease(0.24, 0.2, (x - 0.5).abs()) + 0.05 * lines(x, 0.05);
    grey(1.0 - stripe(uv.x) - stripe(uv.y))
}

fn canvas(uv: Vec2) -> Vec4 {
    grey(1.0 - 0.025 * speckle(uv, 64.0, 16.0) - 0.025 * speckle(uv, 16.0, 64.0))
}

fn ribs(uv: Vec2) -> Vec4 {
    grey(0.94 + 0.06 * wave(uv.x * 4.0, 0.0))
}

/// Two columns of V-shaped stitches, three to a column.
fn yarn_height(uv: Vec2) -> f32 {
    let across = ((uv.x * 2.0).rem_euclid(1.0) - 0.5).abs() * 2.0;
    let column = (1.0 - (across * 2.0 - 1.0).powi(2)).mul_add(0.7, 0.3 * (1.0 - across));
    column * (0.75 + 0.25 * wave(uv.y * 3.0 + across * 0.8, 0.0))
}

fn knit_normals(uv: Vec2) -> Vec4 {
    const RELIEF: f32 = 2.2;
    let rise = |step: Vec2| (yarn_height(uv + step / 128.0) - yarn_height(uv - step / 128.0)) * RELIEF;
    // V runs down the image, and green points up it.
    (vec3(-rise(Vec2::X), rise(Vec2::Y), 1.0).normalize() * 0.5 + 0.5).extend(1.0)
}

/// One leg, with its front in the middle: faded at the thigh, with side seams and a back pocket.
fn denim(uv: Vec2) -> Vec4 {
    let fade = bump(0.5, 0.22, uv.x) * bump(0.42, 0.4, uv.y);
    let seams = bump(0.75, 0.014, uv.x) + bump(0.25, 0.014, uv.x);
    let from_pocket = (vec2(past_whole(uv.x - 0.94), uv.y - 0.17).abs() - vec2(0.075, 0.065)).max_element();
    let pocket = bump(0.0, 0.014, from_pocket);
    grey(0.9 + 0.1 * fade - 0.15 * seams - 0.18 * pocket - 0.04 * speckle(uv, 128.0, 48.0))
}

/// How far `x` is past the nearest whole number.
fn past_whole(x: f32) -> f32 {
    x - x.round()
}

/// One leg, pressed down its front and back.
fn crease(uv: Vec2) -> Vec4 {
    let pressed = lines(uv.x * 2.0, 0.05) * ease(0.15, 0.3, uv.y);
    grey(0.93 + 0.07 * pressed - 0.1 * lines(uv.x + 0.25, 0.02) - 0.03 * speckle(uv, 64.0, 64.0))
}

fn pleats(uv: Vec2) -> Vec4 {
    grey(1.0 - 0.13 * uv.x * uv.x - 0.02 * speckle(uv, 32.0, 64.0))
}

fn panels(uv: Vec2) -> Vec4 {
    grey(1.0 - 0.2 * lines(uv.x * 6.0, 0.06) - 0.03 * speckle(uv, 128.0, 64.0))
}

fn straw(uv: Vec2) -> Vec4 {
    let weave = wave(uv.x * 2.0, 0.25) * wave(uv.y * 2.0, 0.25);
    mix(srgb(0xd2a957), srgb(0xf5dc96), ease(-0.9, 0.5, weave)).extend(1.0)
}

/// A slice of the brim, with its rim at the top: a row of eyelets and a scalloped edge.
fn straw_brim(uv: Vec2) -> Vec4 {
    let across = past_whole(uv.x * 2.0);
    let eyelet = vec2(across * 0.42, uv.y - 0.3).length() < 0.075;
    let past_edge = uv.y < 0.02 + 0.45 * across * across;
    straw(uv * 3.0).with_w(if eyelet || past_edge { 0.0 } else { 1.0 })
}

fn waffle(uv: Vec2) -> Vec4 {
    let grooves = lines(uv.x * 6.0 + uv.y * 4.0, 0.2).max(lines(uv.x * 6.0 - uv.y * 4.0, 0.2));
    mix(srgb(0xe9b768), srgb(0xb97d38), grooves).extend(1.0)
}

fn heart_flag(uv: Vec2) -> Vec4 {
    let from_middle = (uv - vec2(0.5, 0.56)) * vec2(1.4, -1.0);
    let heart = vec2(from_middle.x, from_middle.y * 1.15 - 0.5 * (from_middle.x.abs() * 0.3).sqrt() + 0.04);
    let field = mix(srgb(0xffd23f), srgb(0xfff6e6), ease(0.39, 0.41, (uv.y - 0.5).abs()));
    mix(field, srgb(0xe8435a), ease(0.29, 0.27, heart.length())).extend(1.0)
}

fn coat(uv: Vec2) -> Vec4 {
    grey(1.0 - 0.035 * speckle(uv, 64.0, 12.0))
}
