//! Shelf packing. Rectangles are placed tallest first, each into the first gap that holds it: beside a
//! shelf's last rectangle, or below a short one.
//!
//! All rectangles are known beforehand, so every page width can be tried. Corner coordinates are sums of side
//! lengths, so they keep whatever alignment the sides have.

use std::cmp::Reverse;

use glam::UVec2;

/// One page.
#[derive(Clone, Debug)]
pub struct Layout {
    pub size: UVec2,
    /// Each cell's id and top left corner.
    pub corners: Vec<(usize, UVec2)>,
}

/// Lays `(id, size)` cells on pages whose sides are multiples of `step` and at most `page_side`, each
/// as small as its cells allow. Also returns the ids of cells that no page can hold.
pub fn arrange(mut cells: Vec<(usize, UVec2)>, page_side: u32, step: u32) -> (Vec<Layout>, Vec<usize>) {
    let side = page_side / step * step;
    let oversized = cells.extract_if(.., |cell| cell.1.max_element() > side).map(|cell| cell.0).collect();
    cells.sort_by_key(|&(_, size)| Reverse((size.y, size.x)));
    let mut layouts = Vec::new();
    while !cells.is_empty() {
        let mut fullest = Shelves::new(UVec2::splat(side));
        let taken: Vec<_> = cells.extract_if(.., |cell| fullest.place(cell.1).is_some()).collect();
        let widths = (step..=side).step_by(step as usize);
        let trials = widths.filter_map(|width| lay_out(&taken, UVec2::new(width, side), step));
        layouts
            .extend(trials.min_by_key(|it| (it.size.as_u64vec2().element_product(), it.size.max_element())));
    }
    (layouts, oversized)
}

fn lay_out(cells: &[(usize, UVec2)], room: UVec2, step: u32) -> Option<Layout> {
    let mut shelves = Shelves::new(room);
    let corners = cells.iter().map(|&(id, size)| Some((id, shelves.place(size)?))).collect::<Option<_>>()?;
    Some(Layout { size: UVec2::new(room.x, shelves.height.next_multiple_of(step)), corners })
}

struct Shelves {
    room: UVec2,
    height: u32,
    /// The corner and size of each free space: to the right of a shelf's last cell, or below a cell that is
    /// shorter than its shelf.
    gaps: Vec<(UVec2, UVec2)>,
}

impl Shelves {
    fn new(room: UVec2) -> Self {
        Self { room, height: 0, gaps: Vec::new() }
    }

    fn place(&mut self, size: UVec2) -> Option<UVec2> {
        let gap = self.gaps.iter().position(|gap| size.cmple(gap.1).all()).or_else(|| {
            (size.x <= self.room.x && self.height + size.y <= self.room.y).then(|| {
                self.gaps.push((UVec2::new(0, self.height), self.room.with_y(size.y)));
                self.height += size.y;
                self.gaps.len() - 1
            })
        })?;
        let (corner, space) = self.gaps[gap];
        self.gaps[gap] = (corner + size.with_y(0), space - size.with_y(0));
        if size.y < space.y {
            self.gaps.insert(gap, (corner + size.with_x(0), size.with_y(space.y - size.y)));
        }
        Some(corner)
    }
}
