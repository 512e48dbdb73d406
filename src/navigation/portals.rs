//! Links patches that touch, and finds the islands.

use glam::Vec2;
use rayon::prelude::*;

use super::patches::Patch;
use super::{Cell, Portal, Relief, Walker};

/// One side of a patch, in columns.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
struct Edge {
    /// The axis that crosses it, and where it lies on that axis.
    line: (u8, i32),
    span: [i32; 2],
    is_max_side: bool,
    cell: u32,
}

/// The cells, their portals, and the area of each island.
pub fn link(patches: &[Patch], walker: Walker) -> (Vec<Cell>, Vec<Portal>, Vec<f32>) {
    let cells = patches.iter().map(|&Patch { min, max, height, slope, relief, bump }| {
        let [min, max] = [min, max].map(|corner| corner.as_vec2() * walker.column());
        Cell { min, max, height, slope, relief, bump, island: u32::MAX, portals: 0..0 }
    });
    let mut cells: Vec<Cell> = cells.collect();
    let mut links = links(patches, &cells, walker);
    links.par_sort_unstable_by_key(|(cell, portal)| (*cell, portal.to));
    let mut first = 0;
    for of_cell in links.chunk_by(|a, b| a.0 == b.0) {
        let cell = of_cell[0].0 as usize;
        let steps = of_cell.iter().map(|&(_, Portal { to, .. })| {
            let (own, other) = (&cells[cell], &cells[to as usize]);
            let point = own.min.max(other.min).midpoint(own.max.min(other.max));
            // The planes of smooth cells need not meet, though their ground does.
            let is_smooth = own.relief == Relief::Smooth || other.relief == Relief::Smooth;
            let step = if is_smooth { 0.0 } else { (own.height_at(point) - other.height_at(point)).abs() };
            step.max(patches[to as usize].bump)
        });
        cells[cell].bump = steps.fold(cells[cell].bump, f32::max);
        cells[cell].portals = first..first + of_cell.len() as u32;
        first += of_cell.len() as u32;
    }
    let portals: Vec<Portal> = links.iter().map(|link| link.1).collect();
    let areas = number_islands(&mut cells, &portals);
    (cells, portals, areas)
}

fn links(patches: &[Patch], cells: &[Cell], walker: Walker) -> Vec<(u32, Portal)> {
    let edges = patches.iter().zip(0..).flat_map(|(patch, cell)| {
        [(0, false), (0, true), (1, false), (1, true)].map(|(axis, is_max_side): (usize, bool)| Edge {
            line: (axis as u8, if is_max_side { patch.max[axis] } else { patch.min[axis] }),
            span: [patch.min[1 - axis], patch.max[1 - axis]],
            is_max_side,
            cell,
        })
    });
    let mut edges: Vec<Edge> = edges.collect();
    edges.par_sort_unstable();
    let mut links = Vec::new();
    for (index, edge) in edges.iter().enumerate() {
        let overlapping =
            edges[index + 1..].iter().take_while(|it| it.line == edge.line && it.span[0] < edge.span[1]);
        for other in overlapping.filter(|other| other.is_max_side != edge.is_max_side) {
            let (axis, line) = edge.line;
            let span =
                [other.span[0], edge.span[1].min(other.span[1])].map(|end| end as f32 * walker.column());
            let mut middle = Vec2::splat(span[0].midpoint(span[1]));
            middle[usize::from(axis)] = line as f32 * walker.column();
            let [a, b] = [edge, other].map(|it| cells[it.cell as usize].height_at(middle));
            if (a - b).abs() <= walker.height / 2.0 {
                links.extend([(edge, other), (other, edge)].map(|(from, to)| {
                    (from.cell, Portal { to: to.cell, side: 2 * axis + u8::from(from.is_max_side), span })
                }));
            }
        }
    }
    links
}

/// Returns the islands' areas, which descend with their numbers.
fn number_islands(cells: &mut [Cell], portals: &[Portal]) -> Vec<f32> {
    let mut islands: Vec<(f64, usize)> = Vec::new();
    for start in 0..cells.len() {
        let mut area = 0.0;
        let mut pending = vec![start];
        while let Some(cell) = pending.pop().map(|index| &mut cells[index]) {
            if cell.island == u32::MAX {
                cell.island = islands.len() as u32;
                area += (cell.max - cell.min).as_dvec2().element_product();
                pending.extend(cell.portals.clone().map(|portal| portals[portal as usize].to as usize));
            }
        }
        if area > 0.0 {
            islands.push((area, islands.len()));
        }
    }
    islands.sort_by(|a, b| b.0.total_cmp(&a.0));
    let mut ranks = vec![0; islands.len()];
    islands.iter().zip(0..).for_each(|(island, rank)| ranks[island.1] = rank);
    cells.iter_mut().for_each(|cell| cell.island = ranks[cell.island as usize]);
    islands.iter().map(|island| island.0 as f32).collect()
}
