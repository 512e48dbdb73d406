//! Capitals for signs, drawn as strokes.

use glam::{Vec2, Vec3, vec2};

use crate::kit::paint::Paint;
use crate::kit::shape::Shape;
use crate::kit::solids::{about, block, polygon};

/// A letter is 4 units wide and 6 high.
const ADVANCE: f32 = 5.8;
const HALF_STROKE: f32 = 0.5;

/// Strokes are parted by spaces. Each is a run of points, and each point is an x digit and a y digit.
fn strokes(letter: char) -> &'static str {
    match letter {
        'A' => "000416364440 0242",
        'B' => "00063645443303 3342413000",
        'C' => "4536160501103041",
        'E' => "46060040 0333",
        'G' => "45361605011030414323",
        'H' => "0006 4046 0343",
        'I' => "2026 1636 1030",
        'K' => "0006 46130313 1340",
        'L' => "060040",
        'N' => "00064046",
        'O' => "100105163645413010",
        'R' => "00063645443303 2340",
        'S' => "453616050413334241301001",
        'T' => "0646 2620",
        'W' => "0610233046",
        ' ' => "",
        _ => panic!("no strokes for {letter:?}"),
    }
}

/// A line of `height` metres, centred on the origin and facing +Z.
pub fn text(paint: Paint, words: &str, height: f32) -> Shape {
    let middle = vec2((words.len() - 1) as f32 * ADVANCE + 4.0, 6.0) / 2.0;
    let mut line = Shape::default();
    for (index, letter) in words.chars().enumerate() {
        let point =
            |&[x, y]: &[u8; 2]| vec2(f32::from(x - b'0') + index as f32 * ADVANCE, f32::from(y - b'0'));
        for stroke in strokes(letter).split(' ') {
            let points: Vec<Vec2> = stroke.as_bytes().as_chunks().0.iter().map(point).collect();
            line = line + points.windows(2).map(|ends| bar(paint, ends[0], ends[1])).sum();
        }
    }
    line.warped(|at| (at - middle.extend(0.0)) * height / 7.0)
}

/// A board centred on the origin, with `words` on both faces.
pub fn sign(board: Paint, ink: Paint, words: &str, height: f32) -> Shape {
    let half_width = height * (0.25 + 0.25 * words.len() as f32);
    let face = text(ink, words, height * 0.6).at(Vec3::Z * 0.08);
    block(board, about(half_width), about(height / 2.0), about(0.06)) + face.around(2)
}

fn bar(paint: Paint, from: Vec2, to: Vec2) -> Shape {
    let along = (to - from).normalize() * HALF_STROKE;
    let [from, to] = [from - along * 0.6, to + along * 0.6];
    let side = along.perp();
    polygon(paint, [from - side, to - side, to + side, from + side].map(|corner| corner.extend(0.0)))
}
