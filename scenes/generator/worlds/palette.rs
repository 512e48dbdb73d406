//! The levels' materials and colours. Textures are near-white greys, which vertex colours multiply.

use glam::{Vec2, Vec4, vec2};

use crate::kit::curve::{ease, mix, noise};
use crate::kit::paint::{Finish, Paint, Texture, srgb};
use crate::kit::textures::{grey, lines, speckle};

/// The side of the square that every texture covers.
pub const TEXTURE_METRES: f32 = 4.0;

static FLAGSTONES: Finish = surface("paving", 256, |uv| bond(uv, vec2(4.0, 6.0), 0.035, 0.08));
static MASONRY: Finish = surface("masonry", 128, |uv| bond(uv, vec2(5.0, 10.0), 0.1, 0.1));
static ROOF_TILES: Finish = surface("roof", 128, roof_tiles);
static BLADES: Finish = surface("grass", 128, blades);

static DAISIES: Finish = surface("meadow", 256, meadow);

/// The one surface with a colour of its own, [`MEADOW_COLOR`], so that its flowers can be paler than its grass.
pub const MEADOW: Paint = DAISIES.paint();
pub const MEADOW_COLOR: u32 = 0xc4d074;

pub const STONE: Paint = Paint::matte(0xe9dfcb);
pub const WHITE: Paint = Paint::matte(0xfbf6ea);
pub const WOOD: Paint = Paint::matte(0xc08a52);
pub const DARK_WOOD: Paint = Paint::matte(0x7a5238);
pub const IRON: Paint = Paint::matte(0x2f4f4c);
pub const SLATE: Paint = Paint::matte(0x39414f);
pub const STEEL: Paint = Paint::matte(0xb4bdc7);
pub const GLASS: Paint = Paint::gloss(0x5d8bb0);
pub const GOLD: Paint = Paint::gloss(0xf2c14e);

pub const RED: Paint = Paint::matte(0xe2564a);
pub const YELLOW: Paint = Paint::matte(0xf5bd45);
pub const TEAL: Paint = Paint::matte(0x36a08f);
pub const BLUE: Paint = Paint::matte(0x3b78c2);
pub const PINK: Paint = Paint::matte(0xf28fae);
pub const FESTIVE: [Paint; 5] = [RED, YELLOW, TEAL, PINK, BLUE];

pub const fn paving(color: u32) -> Paint {
    Paint { finish: &FLAGSTONES, color }
}

pub const fn masonry(color: u32) -> Paint {
    Paint { finish: &MASONRY, color }
}

pub const fn roofing(color: u32) -> Paint {
    Paint { finish: &ROOF_TILES, color }
}

pub const fn grass(color: u32) -> Paint {
    Paint { finish: &BLADES, color }
}

const fn surface(name: &'static str, side: u32, texel: fn(Vec2) -> Vec4) -> Finish {
    Finish::textured(name, 0xffffff, 0.9, Texture { name, side, texel })
}

/// Coordinates in stones, with every other course shifted by half a stone, and that stone's random tone.
fn courses(uv: Vec2, stones: Vec2) -> (Vec2, f32) {
    let course = (uv.y * stones.y).floor();
    let at = uv * stones + Vec2::X * 0.5 * (course % 2.0);
    (at, noise((at.x % stones.x) as i32 + 11, course as i32 + 5))
}

/// `joint` is a share of a course's height, and `variety` is how far stones differ in tone.
fn bond(uv: Vec2, stones: Vec2, joint: f32, variety: f32) -> Vec4 {
    let (at, tone) = courses(uv, stones);
    let mortar = lines(at.y, joint).max(lines(at.x, joint * stones.x / stones.y));
    grey(1.0 - variety * tone - 0.2 * mortar)
}

fn roof_tiles(uv: Vec2) -> Vec4 {
    let (at, tone) = courses(uv, Vec2::splat(8.0));
    let scallop = at.y.fract() + 1.2 * (at.x.fract() - 0.5).powi(2);
    grey(mix(0.86, 1.0, scallop.min(1.0)) - 0.08 * tone - 0.2 * ease(0.88, 1.0, scallop))
}

fn blades(uv: Vec2) -> Vec4 {
    let tufts = |cells: f32, shift: f32| speckle((uv + shift).fract(), cells, cells);
    grey(1.0 - 0.07 * tufts(128.0, 0.0) - 0.04 * tufts(43.0, 0.3) - 0.025 * tufts(19.0, 0.7))
}

fn meadow(uv: Vec2) -> Vec4 {
    const CELLS: f32 = 14.0;
    // Each cell of a grid has one thing at a random point: a daisy, a buttercup or, mostly, a dark tuft.
    let cell = (uv * CELLS).as_ivec2();
    let random = |draw: i32| noise(cell.x + 31 * draw, cell.y + 57 * draw);
    let from_thing = (uv * CELLS).fract() - 0.3 - 0.4 * vec2(random(1), random(2));
    let (color, radius) = match random(3) {
        ..0.07 => (0xffffff, 0.17),
        ..0.12 => (0xffe95c, 0.15),
        _ => (0xa6b85e, 0.32 * random(4)),
    };
    blades(uv)
        * mix(srgb(MEADOW_COLOR), srgb(color), ease(radius + 0.01, radius * 0.5, from_thing.length()))
            .extend(1.0)
}
