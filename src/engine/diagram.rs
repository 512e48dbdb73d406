//! The navigation view: walkable ground, places, spots and routes, as scenery that lies over the level.

use std::sync::Arc;

use glam::{Vec2, Vec3, Vec3Swizzles, vec3};

use super::Engine;
use crate::assets::world::{Flattened, Scenery, box_around};
use crate::error::{Error, ErrorKind};
use crate::model::{Material, Primitive};
use crate::navigation::{Ground, Piece, Relief};

const LARGEST_ISLAND: Vec3 = vec3(0.05, 0.42, 0.5);
const OTHER_ISLANDS: Vec3 = vec3(0.3, 0.26, 0.3);
const PLACE: Vec3 = vec3(0.9, 0.65, 0.08);
const SPOT: Vec3 = vec3(0.85, 0.1, 0.5);
const ROUTE: Vec3 = Vec3::ONE;

impl Engine {
    pub(super) fn draw_diagram(&self) -> Result<Option<Arc<Scenery>>, Error> {
        let no_world = || {
            Error::new(
                ErrorKind::InvalidArgument,
                "the navigation view needs a scene with a [world] or [places]",
            )
        };
        let (world, venue) = (self.world_asset().ok_or_else(no_world)?, self.venue());
        let ground = &*world.ground;
        let mut sketch =
            Sketch { ground, unit: ground.walker().radius / 10.0, surface: Primitive::default() };

        // The open ground has no end, so it is drawn only around what else there is.
        let corners =
            world.scenery.iter().map(|it| it.bounds).chain(venue.places.values().map(|place| place.bounds()));
        let [min, max] = box_around(corners.flatten().chain(venue.spots.iter().map(|spot| spot.position)))
            .unwrap_or_default();
        let margin = 4.0 * ground.walker().height;
        for (cell, index) in ground.cells().iter().zip(0..) {
            let piece = Piece {
                cell: index,
                min: cell.min.max(min.xz() - margin),
                max: cell.max.min(max.xz() + margin),
            };
            sketch.add_piece(piece, 1.0, if cell.island == 0 { LARGEST_ISLAND } else { OTHER_ISLANDS });
        }
        venue
            .places
            .values()
            .flat_map(|place| &place.region.pieces)
            .for_each(|&piece| sketch.add_piece(piece, 2.0, PLACE));
        for spot in &venue.spots {
            let corners =
                [spot.facing * 8.0, spot.facing.perp() * 5.0, -spot.facing * 2.0, spot.facing.perp() * -5.0];
            sketch.add_quad(corners.map(|it| spot.position + vec3(it.x, 3.0, it.y) * sketch.unit), SPOT);
        }
        for route in self.simulation.sample_routes() {
            for &[from, to] in route.array_windows() {
                let aside = (to - from).cross(Vec3::Y).normalize_or_zero() * sketch.unit;
                let [from, to] = [from, to].map(|end| end + Vec3::Y * ground.walker().step / 2.0);
                sketch.add_quad([from - aside, from + aside, to + aside, to - aside], ROUTE);
            }
        }
        let mut diagram = Flattened::default();
        diagram.surfaces.push(Primitive { material: Some(0), ..sketch.surface });
        diagram.materials.push(Material { unlit: true, double_sided: true, ..Material::default() });
        Ok(Scenery::bake("navigation", diagram, false)?.map(|(scenery, _)| Arc::new(scenery)))
    }
}

struct Sketch<'a> {
    ground: &'a Ground,
    /// The width of a line, and the gap between layers, in metres.
    unit: f32,
    surface: Primitive,
}

impl Sketch<'_> {
    fn add_piece(&mut self, Piece { cell, min, max }: Piece, layer: f32, color: Vec3) {
        let cell = self.ground.cell(cell);
        // A gap shows where cells meet.
        let [min, max] = [min + self.unit / 4.0, max - self.unit / 4.0];
        let lift = layer * self.unit
            + if cell.relief == Relief::Level { 0.0 } else { self.ground.walker().step / 4.0 };
        if min.cmplt(max).all() {
            let corners = [min, Vec2::new(min.x, max.y), max, Vec2::new(max.x, min.y)];
            self.add_quad(corners.map(|it| vec3(it.x, cell.height_at(it) + lift, it.y)), color);
        }
    }

    fn add_quad(&mut self, corners: [Vec3; 4], color: Vec3) {
        let first = self.surface.positions.len() as u32;
        self.surface.positions.extend(corners);
        self.surface.normals.extend([Vec3::Y; 4]);
        self.surface.colors.extend([color.extend(1.0); 4]);
        self.surface.indices.extend([0, 1, 2, 0, 2, 3].map(|corner| first + corner));
    }
}
