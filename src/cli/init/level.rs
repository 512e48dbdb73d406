//! A new scene for a level: the level at its own size, with a crowd of the built-in cast that crosses it.

use std::path::Path;

use glam::{Vec3, Vec3Swizzles};

use super::template::{listing, quoted};
use crate::assets::builtin;
use crate::assets::world::box_around;
use crate::engine::{Engine, Options};
use crate::format::visible;
use crate::model::Model;
use crate::navigation::{Field, Ground, Location, Piece, Relief};

/// A model without a rig is a level if it has this much ground in one piece, in square metres.
const MIN_AREA: f32 = 15.0;
/// A statue or an animal in centimetres has as much. But a level is built of level floors, or else is as flat as a landscape.
const MIN_LEVEL_SHARE: f32 = 0.2;
const MAX_LANDSCAPE_HEIGHT_PER_WIDTH: f32 = 0.3;
/// Half the side of the two places, in metres.
const PLACE_REACH: f32 = 3.0;
const SQUARE_METRES_EACH: f32 = 6.0;
const MAX_COUNT: f32 = 2000.0;

/// `None` if `model` is no level. The scene will name it as `file`, and lie in `folder`.
pub fn scene(model: &Model, name: &str, file: &str, folder: &Path, options: &Options) -> Option<String> {
    let size = crate::assets::rest_box(model).map(|[min, max]| max - min)?;
    let has_morphs = model.meshes.iter().any(|mesh| !mesh.target_names.is_empty());
    if !model.skins.is_empty() || has_morphs || size.y > size.xz().max_element() {
        return None;
    }
    let head = format!(
        "# A crowd in {}. Metres, seconds and degrees; Y is up; paths are relative to this file.\n\
         # `throng inspect` gives its areas, and `--view navigation` shows where one can walk.\n\
         version = 1\nseed = 1\n\n[world]\nmodel = {}\n\
         # It is {:.1} by {:.1} m, and {:.1} m high. For a file in centimetres, write 0.01.\nscale = 1.0\n\
         walker = {{ radius = 0.25 }}\n\n\
         [characters.citizen]\nmodel = {}\ngaits.stride = [\"Idle\", \"Walk\", \"Run\"]\n\
         tints.top = [\"#e8604c\", \"#f0b23c\", \"#3f9c84\", \"#2f6fb8\"]\n",
        visible(name),
        quoted(file),
        size.x,
        size.z,
        size.y,
        quoted(&builtin::clips_path().to_string_lossy()),
    );
    let (engine, _) =
        Engine::parse(&head, folder, &Options { simplify: false, ..options.clone() }, false).ok()?;
    let world = engine.world_asset()?;
    let area = Some(world.ground.island_areas()[0]).filter(|&area| area >= MIN_AREA)?;
    let floors = world.ground.cells().iter().filter(|cell| cell.island == 0 && cell.relief == Relief::Level);
    let is_built =
        floors.map(|cell| (cell.max - cell.min).element_product()).sum::<f32>() >= MIN_LEVEL_SHARE * area;
    if !is_built && size.y > MAX_LANDSCAPE_HEIGHT_PER_WIDTH * size.xz().min_element() {
        return None;
    }
    let nodes: Vec<&String> = world.landmarks.iter().map(|landmark| &landmark.name).take(40).collect();
    Some(head + &crowd(&world.ground, area, &listing("Its first nodes", nodes)))
}

/// The places and the crowd, on the largest island.
fn crowd(ground: &Ground, area: f32, nodes: &str) -> String {
    let cells = || (0..).zip(ground.cells()).filter(|(_, cell)| cell.island == 0);
    let centers = || cells().map(|(cell, it)| Location { cell, point: it.center() });
    let farthest_from = |start: Location| {
        let field = Field::towards(ground, [&Piece::at(start)]);
        centers().max_by_key(|&at| field.metres(at).map(f32::to_bits)).unwrap_or(start)
    };
    let near_end = farthest_from(centers().next().expect("an island has a cell"));
    let [near_end, far_end] = [near_end, farthest_from(near_end)].map(|end| ground.position(end));
    let corners = cells()
        .flat_map(|(_, cell)| [cell.min, cell.max].map(|it| Vec3::new(it.x, cell.height_at(it), it.y)));
    let [min, max] = box_around(corners).unwrap_or_default();
    let reach = PLACE_REACH.min(near_end.distance(far_end) / 8.0);
    let place =
        |name: &str, [min, max]: [Vec3; 2]| format!("{name} = {{ min = {min:.1}, max = {max:.1} }}\n");
    let around = |center: Vec3| [-1.0, 1.0].map(|side| center + Vec3::new(reach, 1.0, reach) * side);
    let count = (area / SQUARE_METRES_EACH).min(MAX_COUNT) as u32;
    format!(
        "\n# Each is the walkable ground in a box, or in a node of the level.\n{nodes}[places]\n{}{}{}\n\
         [[crowds]]\ncount = {count}\nlayout = {{ place = \"floor\" }}\nplay = \"stride\"\nradius = 0.25\n\
         move = {{ kind = \"wander\", speed = [1.0, 1.4] }}\n\n\
         [[crowds]]\ncount = {count}\nlayout = {{ place = \"near_end\" }}\nemit = {{ rate = 0.7 }}\nplay = \"stride\"\nradius = 0.25\n\
         move = {{ kind = \"goto\", to = \"far_end\", then = \"leave\", speed = [1.1, 1.5] }}\n",
        place("floor", [min - 0.5, max + 0.5]),
        place("near_end", around(near_end)),
        place("far_end", around(far_end)),
    )
}
