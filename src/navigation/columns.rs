//! Finds where a walker can stand in a smallest tile, one narrow column at a time.

use glam::{DVec2, DVec3, IVec2, Vec3};

use super::Walker;
use super::tile::{LEAF, Tile};

/// A floor is judged by its neighbours three times over, so this many columns around a tile count.
pub const BORDER: i32 = 3;
const SIDE: i32 = LEAF + 2 * BORDER;
const BESIDE: [IVec2; 4] = [IVec2::X, IVec2::Y, IVec2::NEG_X, IVec2::NEG_Y];
const DIAGONAL: [IVec2; 4] = [IVec2::ONE, IVec2::NEG_ONE, IVec2::new(1, -1), IVec2::new(-1, 1)];

/// The heights that one triangle takes within a column.
#[derive(Clone, Copy)]
pub struct Span {
    bottom: f32,
    top: f32,
    is_steep: bool,
}

impl Span {
    pub fn of_floor(height: f32) -> Self {
        Self { bottom: height, top: height, is_steep: false }
    }
}

/// A top with headroom.
#[derive(Clone, Copy)]
pub struct Floor {
    pub height: f32,
    standing: Standing,
}

/// Each implies those before it.
#[derive(Clone, Copy, PartialEq, PartialOrd)]
enum Standing {
    Steep,
    /// Steep, but within a step of a gentle floor beside it, as a slanted riser is.
    Riser,
    Gentle,
    /// All eight columns around it have a floor within a step.
    Inner,
    /// The four columns beside it are inner. A walker's centre may be here.
    Clear,
}

/// The floors of a column, from the top down.
pub fn floors_among(spans: &mut [Span], walker: Walker) -> impl Iterator<Item = Floor> {
    spans.sort_unstable_by(|a, b| b.top.total_cmp(&a.top));
    let mut ceiling = f32::INFINITY;
    let spans = &*spans;
    spans.iter().enumerate().filter_map(move |(index, span)| {
        let headroom = ceiling - span.top;
        ceiling = ceiling.min(span.bottom);
        // A kerb without a top, or a slanted tread, stands on the floor just below it.
        let mut within_a_step = spans[index..].iter().take_while(|below| span.top - below.top <= walker.step);
        (headroom >= walker.height).then(|| Floor {
            height: span.top,
            standing: if within_a_step.all(|it| it.is_steep) { Standing::Steep } else { Standing::Gentle },
        })
    })
}

/// Memory that is reused from tile to tile.
#[derive(Default)]
pub struct Columns {
    spans: Vec<Vec<Span>>,
    floors: Vec<Vec<Floor>>,
    clear: Vec<Vec<f32>>,
}

impl Columns {
    /// For each column of `tile`, row by row, the heights at which a walker's centre may stand. Each triangle comes
    /// with whether it is steep. `is_open` adds a floor at a height of 0.
    pub fn floors(
        &mut self,
        tile: Tile,
        triangles: impl Iterator<Item = ([Vec3; 3], bool)>,
        walker: Walker,
        is_open: bool,
    ) -> &mut [Vec<f32>] {
        self.spans.resize((SIDE * SIDE) as usize, Vec::new());
        self.floors.resize((SIDE * SIDE) as usize, Vec::new());
        self.clear.resize((LEAF * LEAF) as usize, Vec::new());
        let column = f64::from(walker.column());
        let origin = (tile.min - BORDER).as_dvec2();
        for (corners, is_steep) in triangles {
            let corners = corners.map(|it| it.as_dvec3());
            let corners =
                corners.map(|it| DVec3::new(it.x / column - origin.x, it.y, it.z / column - origin.y));
            self.rasterise(corners, is_steep);
        }
        for (spans, floors) in self.spans.iter_mut().zip(&mut self.floors) {
            spans.extend(is_open.then_some(Span::of_floor(0.0)));
            floors.clear();
            floors.extend(floors_among(spans, walker));
            spans.clear();
        }
        self.erode(walker.step);
        for (at, heights) in square(BORDER).zip(&mut self.clear) {
            heights.clear();
            let clear = self.floors[index(at)].iter().filter(|floor| floor.standing == Standing::Clear);
            heights.extend(clear.map(|floor| floor.height));
        }
        &mut self.clear
    }

    fn erode(&mut self, step: f32) {
        use Standing::*;
        for (inset, granted) in (1..).zip([Riser, Inner, Clear]) {
            for at in square(inset) {
                for number in 0..self.floors[index(at)].len() {
                    let floor = self.floors[index(at)][number];
                    let has = |least: Standing, offset: &IVec2| {
                        let mut floors = self.floors[index(at + offset)].iter();
                        floors.any(|it| it.standing >= least && (it.height - floor.height).abs() <= step)
                    };
                    let is_granted = match granted {
                        Riser => floor.standing == Steep && BESIDE.iter().any(|it| has(Gentle, it)),
                        Inner => {
                            floor.standing >= Riser && BESIDE.iter().chain(&DIAGONAL).all(|it| has(Riser, it))
                        }
                        _ => floor.standing == Inner && BESIDE.iter().all(|it| has(Inner, it)),
                    };
                    if is_granted {
                        self.floors[index(at)][number].standing = granted;
                    }
                }
            }
        }
    }

    /// Adds a span to every column that a triangle touches. X and z count columns.
    fn rasterise(&mut self, corners: [DVec3; 3], is_steep: bool) {
        let [a, b, c] = corners;
        for row in columns_between(a.z.min(b.z).min(c.z), a.z.max(b.z).max(c.z)) {
            // The part of the triangle within the row is convex, so its outline has the extremes of every column.
            let mut heights = RowHeights([[f64::INFINITY, f64::NEG_INFINITY]; SIDE as usize]);
            let bounds = [f64::from(row), f64::from(row + 1)];
            let mut cuts: [Option<DVec2>; 2] = [None; 2];
            for (from, to) in [(a, b), (b, c), (c, a)].map(|(a, b)| if a.z <= b.z { (a, b) } else { (b, a) })
            {
                if to.z < bounds[0] || from.z > bounds[1] {
                    continue;
                }
                let at = |z: f64| from.lerp(to, (z - from.z) / (to.z - from.z)).truncate();
                let ends = [
                    if from.z < bounds[0] { at(bounds[0]) } else { from.truncate() },
                    if to.z > bounds[1] { at(bounds[1]) } else { to.truncate() },
                ];
                heights.add(ends[0], ends[1]);
                for (side, is_on_bound) in [from.z <= bounds[0], to.z >= bounds[1]].into_iter().enumerate() {
                    if is_on_bound && let Some(earlier) = cuts[side].replace(ends[side]) {
                        heights.add(earlier, ends[side]);
                    }
                }
            }
            for (spans, [bottom, top]) in self.spans[(row * SIDE) as usize..].iter_mut().zip(heights.0) {
                if bottom <= top {
                    spans.push(Span { bottom: bottom as f32, top: top as f32, is_steep });
                }
            }
        }
    }
}

/// The lowest and the highest point in each column of a row.
struct RowHeights([[f64; 2]; SIDE as usize]);

impl RowHeights {
    /// Adds a segment between two points of x and height.
    fn add(&mut self, a: DVec2, b: DVec2) {
        let (left, right) = if a.x <= b.x { (a, b) } else { (b, a) };
        let slope = (right.y - left.y) / (right.x - left.x);
        for column in columns_between(left.x, right.x) {
            let [start, end] = [f64::from(column), f64::from(column + 1)];
            let first = if start > left.x { left.y + slope * (start - left.x) } else { left.y };
            let last = if end < right.x { left.y + slope * (end - left.x) } else { right.y };
            let [bottom, top] = &mut self.0[column as usize];
            (*bottom, *top) = (bottom.min(first.min(last)), top.max(first.max(last)));
        }
    }
}

fn columns_between(low: f64, high: f64) -> std::ops::Range<i32> {
    (low.floor() as i32).max(0)..(high.floor() as i32).min(SIDE - 1) + 1
}

/// The columns that lie at least `inset` from the outside of the border, row by row.
fn square(inset: i32) -> impl Iterator<Item = IVec2> {
    (inset..SIDE - inset).flat_map(move |z| (inset..SIDE - inset).map(move |x| IVec2::new(x, z)))
}

fn index(at: IVec2) -> usize {
    (at.y * SIDE + at.x) as usize
}
