//! Picking: finds the character under the pointer by ray casting.

use glam::{Affine3A, Vec2, Vec3};
use hecs::Entity;

use crate::crowd::{Member, MorphWeights, Outfit, Snapshot, Transform};
use crate::engine::Engine;

/// A character whose diagonal on screen is shorter than this is hard to click, so its bounding box is tested
/// instead of its triangles.
const SMALL_PIXELS: f32 = 48.0;

#[derive(Clone, Copy)]
struct Ray {
    origin: Vec3,
    direction: Vec3,
}

/// The nearest character at `pixel`, which counts from the top left corner of the picture.
pub fn pick(engine: &Engine, pixel: Vec2) -> Option<Entity> {
    let camera = engine.camera();
    let size = engine.size();
    let from_center = pixel - picture_center(size);
    let focal = camera.focal_pixels(size);
    let direction = (camera.axes() * Vec3::new(from_center.x, -from_center.y, -focal)).normalize();
    let ray = Ray { origin: camera.position, direction };

    let mut query = engine.world().query::<(Entity, &Member, &Transform, Option<&MorphWeights>)>();
    let spheres = query.iter().filter_map(|(entity, member, transform, morphs)| {
        let asset = &*engine.assets()[usize::from(member.kind)];
        let bounds = &asset.bounds;
        let scale = transform.scale.abs() * asset.scale;
        let center = transform.position + Vec3::Y * (bounds.center_height + asset.lift) * scale;
        let entry = ray
            .intersect_sphere(center, bounds.radius_with(morphs.map_or(0.0, |morphs| morphs.peak)) * scale)?;
        Some((entry, entity, bounds.size() * scale * focal < SMALL_PIXELS * entry))
    });
    let mut spheres: Vec<(f32, Entity, bool)> = spheres.collect();
    spheres.sort_by(|a, b| a.0.total_cmp(&b.0));

    let on_level = engine
        .world_asset()
        .and_then(|it| it.ground.triangles().first_hit(ray.origin, ray.direction, f32::MAX));
    let mut nearest = on_level.map_or(f32::INFINITY, |hit| hit.distance);
    let mut picked = None;
    for (entry, entity, is_small) in spheres {
        if entry > nearest {
            break;
        }
        if let Some(distance) = hit(engine, ray, entity, is_small).filter(|&distance| distance < nearest) {
            nearest = distance;
            picked = Some(entity);
        }
    }
    picked
}

/// Projects a world-space point to a pixel. `None` if the point is behind the camera.
pub fn pixel_of(engine: &Engine, point: Vec3) -> Option<Vec2> {
    let camera = engine.camera();
    let size = engine.size();
    let in_view = camera.axes().transpose() * (point - camera.position);
    let slope = Vec2::new(-in_view.x, in_view.y) / in_view.z;
    (in_view.z < 0.0).then(|| picture_center(size) + slope * camera.focal_pixels(size))
}

/// The distance along `ray` to the character, in its current pose and outfit.
fn hit(engine: &Engine, ray: Ray, entity: Entity, is_small: bool) -> Option<f32> {
    let Snapshot { kind, request, world_from_model } = engine.snapshot(entity)?;
    let asset = &*kind.asset;
    let ray = ray.transformed(world_from_model.inverse());
    if is_small {
        return ray.intersect_box(asset.bounds.rest);
    }
    let skinned = asset.skin(&asset.pose(&request));
    let wardrobe = &asset.wardrobe;
    let outfit = engine.world().get::<&Outfit>(entity).map(|outfit| outfit.0).unwrap_or_default();
    let submeshes = wardrobe.shown_parts(wardrobe.shown(outfit)).flat_map(|part| asset.submeshes(0, part));
    let triangles = submeshes.flat_map(|submesh| {
        asset.geometry.indices[submesh.indices.start as usize..submesh.indices.end as usize].as_chunks().0
    });
    triangles
        .filter_map(|corners| ray.intersect_triangle(corners.map(|corner| skinned[corner as usize][0])))
        .min_by(f32::total_cmp)
}

fn picture_center([width, height]: [u32; 2]) -> Vec2 {
    Vec2::new(width as f32, height as f32) / 2.0
}

impl Ray {
    /// The direction keeps its scale, so distances along the ray mean the same in both spaces.
    fn transformed(self, by: Affine3A) -> Self {
        Self { origin: by.transform_point3(self.origin), direction: by.transform_vector3(self.direction) }
    }

    /// The distance at which the ray enters the sphere, or 0 from inside. The direction must have unit
    /// length.
    fn intersect_sphere(self, center: Vec3, radius: f32) -> Option<f32> {
        let along = (center - self.origin).dot(self.direction);
        let aside = center - self.origin - self.direction * along;
        let half_chord_squared =
            Some(radius * radius - aside.length_squared()).filter(|&half| half >= 0.0)?;
        let half_chord = half_chord_squared.sqrt();
        (along + half_chord >= 0.0).then_some((along - half_chord).max(0.0))
    }

    fn intersect_box(self, corners: [Vec3; 2]) -> Option<f32> {
        let [a, b] = corners.map(|corner| (corner - self.origin) / self.direction);
        let entry = a.min(b).max_element().max(0.0);
        let exit = a.max(b).min_element();
        (entry <= exit).then_some(entry)
    }

    /// Hits both faces (Möller and Trumbore, "Fast, Minimum Storage Ray/Triangle Intersection", 1997).
    fn intersect_triangle(self, [a, b, c]: [Vec3; 3]) -> Option<f32> {
        let to_b = b - a;
        let to_c = c - a;
        let to_origin = self.origin - a;
        let p = self.direction.cross(to_c);
        let q = to_origin.cross(to_b);
        let solution = Vec3::new(to_c.dot(q), to_origin.dot(p), self.direction.dot(q)) / to_b.dot(p);
        let [distance, u, v] = solution.to_array();
        (distance >= 0.0 && u >= 0.0 && v >= 0.0 && u + v <= 1.0).then_some(distance)
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::engine::Options;
    use crate::prepare::Camera;

    /// Citizens at `positions`, seen from +Z at the height of their chests.
    fn engine_with<const N: usize>(positions: [Vec3; N]) -> (Engine, [Entity; N]) {
        let scene = "characters.citizen.model = 'cast/citizen.glb'";
        let options = Options { simplify: false, ..Options::default().size(800, 600) };
        let mut engine = Engine::from_toml(scene, "(built-in)", &options).unwrap();
        engine.set_camera(Camera::new(Vec3::new(0.0, 1.1, 5.0), Vec3::new(0.0, 1.1, 0.0)));
        let citizen = engine.character("citizen").unwrap();
        let entities = positions.map(|position| engine.spawn(citizen, Transform::at(position)).unwrap());
        (engine, entities)
    }

    fn pick_at(engine: &Engine, point: [f32; 3]) -> Option<Entity> {
        pick(engine, pixel_of(engine, point.into()).unwrap())
    }

    #[test]
    fn pixels_count_from_the_top_left() {
        let (engine, []) = engine_with([]);
        let half_height = 5.0 * 22.5_f32.to_radians().tan();
        let corner = pixel_of(&engine, Vec3::new(-half_height * 4.0 / 3.0, 1.1 + half_height, 0.0)).unwrap();
        assert!(corner.length() < 0.01, "{corner}");
        assert_eq!(pixel_of(&engine, Vec3::new(0.0, 1.1, 6.0)), None);
    }

    #[test]
    fn the_nearest_is_picked_and_never_one_behind_the_camera() {
        let (engine, [_, near, _, aside]) =
            engine_with([Vec3::Z * -3.0, Vec3::ZERO, Vec3::Z * 5.6, Vec3::X * 2.0]);
        assert_eq!(pick_at(&engine, [0.0, 1.1, 0.0]), Some(near));
        assert_eq!(pick_at(&engine, [2.0, 1.1, 0.0]), Some(aside));
        assert_eq!(pick_at(&engine, [-2.0, 1.1, 0.0]), None);
    }

    #[test]
    fn a_click_beside_a_head_reaches_the_character_behind() {
        let (engine, [_, far]) = engine_with([Vec3::ZERO, Vec3::new(0.6, 0.6, -3.0)]);
        assert_eq!(pick_at(&engine, [0.6, 1.7, -3.0]), Some(far));
    }

    #[test]
    fn a_distant_character_is_picked_by_its_box() {
        let (engine, [far]) = engine_with([Vec3::Z * -200.0]);
        assert_eq!(pick_at(&engine, [0.0, 0.2, -200.0]), Some(far));
        assert_eq!(pick_at(&engine, [0.0, 2.3, -200.0]), None);
    }
}
