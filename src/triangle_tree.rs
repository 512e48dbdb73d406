//! A bounding volume hierarchy over triangles, for casting rays and measuring distances.

use std::ops::Range;

use glam::Vec3;

const LEAF_TRIANGLES: usize = 4;

#[derive(Debug)]
pub struct TriangleTree {
    triangles: Vec<[Vec3; 3]>,
    /// The triangles' indices. Each node holds a range of them, and gives each half to a child.
    order: Vec<u32>,
    /// The children of node `n` are `2n + 1` and `2n + 2`.
    boxes: Vec<[Vec3; 2]>,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Hit {
    pub triangle: usize,
    /// In lengths of the ray's direction.
    pub distance: f32,
    /// The share of each corner.
    pub barycentric: Vec3,
}

impl TriangleTree {
    pub fn new(triangles: Vec<[Vec3; 3]>) -> Self {
        let leaves = triangles.len().div_ceil(LEAF_TRIANGLES).next_power_of_two();
        let mut tree = Self {
            order: (0..triangles.len() as u32).collect(),
            boxes: vec![[Vec3::ZERO; 2]; 2 * leaves],
            triangles,
        };
        let mut nodes = vec![(0, 0..tree.order.len())];
        while let Some((node, range)) = nodes.pop() {
            let order = &mut tree.order[range.clone()];
            tree.boxes[node] = bounds(order.iter().flat_map(|&index| tree.triangles[index as usize]));
            if order.len() > LEAF_TRIANGLES {
                // By the box itself, one long triangle would keep every split on the same axis.
                let center = |index: u32| tree.triangles[index as usize].iter().sum::<Vec3>();
                let [low, high] = bounds(order.iter().map(|&index| center(index)));
                let axis = (high - low).max_position();
                let along = |index: u32| center(index)[axis];
                order.select_nth_unstable_by(order.len() / 2, |&a, &b| along(a).total_cmp(&along(b)));
                nodes.extend(children(node, range));
            }
        }
        tree
    }

    pub fn triangles(&self) -> &[[Vec3; 3]] {
        &self.triangles
    }

    /// Where a ray crosses either side of a triangle, in no order. It gives up after a few hundred triangles, so that
    /// a ray from each of a heap of coincident ones does not take quadratic time.
    pub fn nearby_hits(
        &self,
        origin: Vec3,
        direction: Vec3,
        distances: Range<f32>,
    ) -> impl Iterator<Item = Hit> {
        const MAX_NODES: usize = 512;
        let visited = self.nodes_along(origin, direction, distances.clone()).take(MAX_NODES);
        let hits =
            visited.flatten().filter_map(move |&triangle| self.hit(triangle as usize, origin, direction));
        hits.filter(move |hit| distances.contains(&hit.distance))
    }

    /// The nearest place where a ray crosses either side of a triangle.
    pub fn first_hit(&self, origin: Vec3, direction: Vec3, max_distance: f32) -> Option<Hit> {
        let triangles = self.nodes_along(origin, direction, 0.0..max_distance).flatten();
        let hits = triangles.filter_map(|&triangle| self.hit(triangle as usize, origin, direction));
        hits.filter(|hit| (0.0..=max_distance).contains(&hit.distance))
            .min_by(|a, b| a.distance.total_cmp(&b.distance))
    }

    /// [`Self::first_hit`] for short rays that lie close together, in one search of the box around them.
    pub fn first_hits<const N: usize>(
        &self,
        origins: [Vec3; N],
        direction: Vec3,
        max_distance: f32,
    ) -> [Option<Hit>; N] {
        let [min, max] =
            bounds(origins.into_iter().flat_map(|origin| [origin, origin + direction * max_distance]));
        let overlaps = move |[low, high]: [Vec3; 2]| low.cmple(max).all() && high.cmpge(min).all();
        let mut nearest = [None; N];
        for triangle in self.nodes_where(overlaps).flatten().map(|&triangle| triangle as usize) {
            if !overlaps(bounds(self.triangles[triangle].into_iter())) {
                continue;
            }
            for (&origin, nearest) in origins.iter().zip(&mut nearest) {
                let reach = nearest.map_or(max_distance, |hit: Hit| hit.distance.next_down());
                let hit = self.hit(triangle, origin, direction);
                *nearest = hit.filter(|hit| (0.0..=reach).contains(&hit.distance)).or(*nearest);
            }
        }
        nearest
    }

    /// The distance to the nearest point of any triangle. Infinite if there are none.
    pub fn distance_to(&self, point: Vec3) -> f32 {
        let to_box = |node: usize| point.distance(point.max(self.boxes[node][0]).min(self.boxes[node][1]));
        let mut nearest = f32::INFINITY;
        let mut nodes = vec![(0, 0..self.order.len())];
        while let Some((node, range)) = nodes.pop() {
            if to_box(node) >= nearest {
                continue;
            }
            if range.len() <= LEAF_TRIANGLES {
                let triangles = self.order[range].iter().map(|&index| self.triangles[index as usize]);
                nearest =
                    triangles.map(|corners| distance_to_triangle(point, corners)).fold(nearest, f32::min);
            } else {
                // The nearer child is searched first, so that it can rule out the other.
                let mut children = children(node, range);
                children.sort_by(|a, b| to_box(b.0).total_cmp(&to_box(a.0)));
                nodes.extend(children);
            }
        }
        nearest
    }

    fn nodes_along(
        &self,
        origin: Vec3,
        direction: Vec3,
        distances: Range<f32>,
    ) -> impl Iterator<Item = &[u32]> {
        // A zero would give NaN for a ray that lies in a face of a box.
        let per_unit = direction.map(|it| if it == 0.0 { 1e-20 } else { it }).recip();
        self.nodes_where(move |bounds| {
            let [to_low, to_high] = bounds.map(|corner| (corner - origin) * per_unit);
            let entry = to_low.min(to_high).max_element().max(distances.start);
            entry <= to_low.max(to_high).min_element().min(distances.end) * (1.0 + 1e-6)
        })
    }

    /// For each node that is visited, the triangles to test. It descends into the boxes that `is_wanted`.
    fn nodes_where(&self, is_wanted: impl Fn([Vec3; 2]) -> bool) -> impl Iterator<Item = &[u32]> {
        // Node, start and end. A tree of 2³² triangles is 31 levels deep, and each level leaves one node waiting.
        let mut nodes = [[0, 0, self.order.len() as u32]; 32];
        let mut waiting = 1_usize;
        std::iter::from_fn(move || {
            waiting = waiting.checked_sub(1)?;
            let [node, start, end] = nodes[waiting].map(|number| number as usize);
            let range = start..end;
            let is_entered = is_wanted(self.boxes[node]);
            if is_entered && range.len() <= LEAF_TRIANGLES {
                return Some(&self.order[range]);
            }
            for (child, range) in children(node, range).into_iter().filter(|_| is_entered) {
                nodes[waiting] = [child, range.start, range.end].map(|number| number as u32);
                waiting += 1;
            }
            Some(&[][..])
        })
    }

    /// After Möller and Trumbore, "Fast, Minimum Storage Ray/Triangle Intersection" (1997).
    fn hit(&self, triangle: usize, origin: Vec3, direction: Vec3) -> Option<Hit> {
        let [a, b, c] = self.triangles[triangle];
        let normal = (b - a).cross(c - a);
        let across = (origin - a).cross(direction);
        let [v, w, distance] =
            (Vec3::new((c - a).dot(across), -(b - a).dot(across), (origin - a).dot(normal))
                / -direction.dot(normal))
            .to_array();
        (v >= 0.0 && w >= 0.0 && v + w <= 1.0).then(|| Hit {
            triangle,
            distance,
            barycentric: Vec3::new(1.0 - v - w, v, w),
        })
    }
}

fn bounds(points: impl Iterator<Item = Vec3>) -> [Vec3; 2] {
    points.fold([Vec3::MAX, Vec3::MIN], |[low, high], it| [low.min(it), high.max(it)])
}

fn distance_to_triangle(point: Vec3, [a, b, c]: [Vec3; 3]) -> f32 {
    let edges = [(a, b), (b, c), (c, a)];
    let normal = (b - a).cross(c - a).normalize_or_zero();
    if edges.iter().all(|&(from, to)| (to - from).cross(point - from).dot(normal) > 0.0) {
        return (point - a).dot(normal).abs();
    }
    let to_edge = |(from, to): (Vec3, Vec3)| {
        let along = (point - from).dot(to - from) / from.distance_squared(to).max(f32::MIN_POSITIVE);
        point.distance(from.lerp(to, along.clamp(0.0, 1.0)))
    };
    edges.map(to_edge).into_iter().fold(f32::INFINITY, f32::min)
}

fn children(node: usize, range: Range<usize>) -> [(usize, Range<usize>); 2] {
    let middle = range.start + range.len() / 2;
    [(2 * node + 1, range.start..middle), (2 * node + 2, middle..range.end)]
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::random::Random;

    #[test]
    fn the_nearest_point_may_be_on_a_face_an_edge_or_a_corner_of_any_triangle() {
        let triangle = |index: u8| {
            [Vec3::ZERO, Vec3::X, Vec3::Y].map(|corner| corner + Vec3::Z * f32::from(index) * 20.0)
        };
        let tree = TriangleTree::new((0..50).map(triangle).collect());
        let points = [[0.2, 0.2, 402.0], [0.5, -3.0, 24.0], [4.0, 0.0, 984.0]];
        assert_eq!(points.map(|point| tree.distance_to(point.into())), [2.0, 5.0, 5.0]);
        assert_eq!(TriangleTree::new(Vec::new()).distance_to(Vec3::ZERO), f32::INFINITY);
    }

    #[test]
    fn a_ray_finds_the_same_triangles_as_a_test_of_each() {
        let mut random = Random::new(1);
        let mut point = |size: f32| Vec3::from([(); 3].map(|()| random.between(-size, size)));
        let mut total = 0;
        for count in [0, 1, 5, 9, 200] {
            let triangle = |_| {
                let center = point(1.0);
                [(); 3].map(|()| center + point(0.4))
            };
            let tree = TriangleTree::new((0..count).map(triangle).collect());
            for _ in 0..100 {
                let (origin, direction) = (point(1.0), point(1.0));
                let mut found: Vec<Hit> = tree.nearby_hits(origin, direction, 0.1..2.0).collect();
                found.sort_by_key(|hit| hit.triangle);
                let each = (0..count).filter_map(|triangle| tree.hit(triangle, origin, direction));
                assert_eq!(found, Vec::from_iter(each.filter(|hit| (0.1..2.0).contains(&hit.distance))));
                let origins = [origin, origin + point(0.1), origin + point(0.1)];
                let firsts = origins.map(|origin| tree.first_hit(origin, direction, 0.7));
                assert_eq!(tree.first_hits(origins, direction, 0.7), firsts);
                for hit in found {
                    let [a, b, c] = tree.triangles[hit.triangle];
                    let on_triangle = glam::Mat3::from_cols(a, b, c) * hit.barycentric;
                    assert!(on_triangle.distance(origin + direction * hit.distance) < 1e-3);
                    total += 1;
                }
            }
        }
        assert!(total > 50);
    }
}
