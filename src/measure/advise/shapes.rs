//! The surfaces of a few of a scene's characters, and how far a change moves them.

use std::collections::BTreeMap;

use glam::Vec3;
use hecs::Entity;

use crate::animation::{PoseRequest, Sample};
use crate::crowd::{Member, Outfit};
use crate::engine::Engine;
use crate::random::Random;
use crate::scene::PoseTechnique;
use crate::triangle_tree::TriangleTree;

/// The characters to sample, shared among the kinds.
const SAMPLES: usize = 32;

/// By the character's id. Scenes with the same characters sample the same ones.
pub struct Shapes(BTreeMap<u32, Shape>);

/// One character at full detail, in metres from its origin.
struct Shape {
    positions: Vec<Vec3>,
    /// Of the triangles that it wears.
    indices: Vec<u32>,
}

impl Shapes {
    pub fn sample(engine: &Engine) -> Self {
        let mut of_kinds = vec![Vec::new(); engine.kinds().len()];
        for (entity, member) in engine.world().query::<(Entity, &Member)>().iter() {
            of_kinds[usize::from(member.kind)].push((member.id, entity));
        }
        let quota = SAMPLES.div_ceil(of_kinds.len());
        let chosen = of_kinds.into_iter().flat_map(|mut members| {
            members.sort_by_cached_key(|&(id, _)| Random::new(id.into()).bits());
            members.into_iter().take(quota)
        });
        Self(chosen.filter_map(|(id, entity)| Some((id, Shape::new(engine, entity)?))).collect())
    }

    /// The farthest that any of these surfaces is from its counterpart, in millimetres. `None` if they have no
    /// character in common.
    pub fn distance_mm(&self, changed: &Self) -> Option<f32> {
        let metres = self.0.iter().filter_map(|(id, shape)| Some(shape.distance_to(changed.0.get(id)?)));
        metres.filter(|metres| metres.is_finite()).reduce(f32::max).map(|metres| metres * 1e3)
    }
}

impl Shape {
    fn new(engine: &Engine, entity: Entity) -> Option<Self> {
        let snapshot = engine.snapshot(entity)?;
        let asset = &snapshot.kind.asset;
        let request = match engine.pose_in_force() {
            PoseTechnique::Baked => heaviest_clip(&snapshot.request),
            PoseTechnique::Cpu | PoseTechnique::Gpu => snapshot.request,
        };
        let skinned = asset.skin(&asset.pose(&request));
        let outfit = engine.world().get::<&Outfit>(entity).map(|outfit| outfit.0).unwrap_or_default();
        let parts = asset.wardrobe.shown_parts(asset.wardrobe.shown(outfit));
        let ranges = parts.flat_map(|part| asset.submeshes(0, part)).map(|submesh| &submesh.indices);
        let indices =
            ranges.flat_map(|range| &asset.geometry.indices[range.start as usize..range.end as usize]);
        Some(Self {
            positions: skinned.into_iter().map(|[position, _]| position * asset.scale).collect(),
            indices: indices.copied().collect(),
        })
    }

    /// Vertex by vertex if both have the same mesh, and otherwise from each vertex to the other's surface.
    fn distance_to(&self, other: &Self) -> f32 {
        let mut used = self.indices.clone();
        used.sort_unstable();
        used.dedup();
        let vertices = used.into_iter().map(|vertex| vertex as usize);
        if (self.positions.len(), self.indices.len()) == (other.positions.len(), other.indices.len()) {
            return vertices
                .map(|vertex| self.positions[vertex].distance(other.positions[vertex]))
                .fold(0.0, f32::max);
        }
        let triangles = other.indices.as_chunks().0.iter();
        let tree = TriangleTree::new(
            triangles.map(|corners| corners.map(|it| other.positions[it as usize])).collect(),
        );
        vertices.map(|vertex| tree.distance_to(self.positions[vertex])).fold(0.0, f32::max)
    }
}

/// All that a baked palette shows of `request`.
fn heaviest_clip(request: &PoseRequest) -> PoseRequest {
    let heaviest = request.clips.iter().max_by(|a, b| a.weight.total_cmp(&b.weight));
    PoseRequest {
        clips: Vec::from_iter(heaviest.map(|&clip| Sample { weight: 1.0, ..clip })),
        ..Default::default()
    }
}
