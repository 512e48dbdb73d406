//! The vertex stage of a renderer, on the CPU. It uses only the public frame and asset, which shows that
//! they are enough to draw a crowd.

use std::sync::LazyLock;

use throng::asset::{CharacterAsset, Vertex};
use throng::frame::Draw;

use crate::*;

/// One character in the main view of the last frame.
pub struct Drawn<'a> {
    engine: &'a Engine,
    entity: Entity,
    /// The draws that include the character. They all have the same LOD.
    draws: Vec<Draw<'a>>,
    palette: Vec<Affine3A>,
    morph_weights: &'a [f32],
    pub world_from_model: Affine3A,
}

/// The vertices that the triangles of one mesh use, in the order of the vertex buffer.
pub fn vertex_indices(asset: &CharacterAsset, lod: usize, mesh: usize) -> Vec<usize> {
    let mut used = Vec::new();
    for submesh in &asset.lods().nth(lod).unwrap().meshes[mesh] {
        let indices = asset.indices().skip(submesh.indices.start as usize).take(submesh.indices.len());
        used.extend(indices.map(|index| index as usize));
    }
    used.sort_unstable();
    used.dedup();
    used
}

impl<'a> Drawn<'a> {
    #[track_caller]
    pub fn new(engine: &'a Engine, entity: Entity) -> Self {
        let frame = engine.frame();
        let instance = frame.entity_ids().position(|id| id == entity.id()).expect("an instance") as u32;
        let world_from_model = frame.instances()[instance as usize].world_from_model();
        assert_eq!(world_from_model.translation.xz(), engine.read::<Transform>(entity).position.xz());

        let draws: Vec<Draw> = frame.draws().filter(|draw| draw.instances.contains(&instance)).collect();
        let pose = frame.pose(&draws[0], instance);
        let palette = pose.palette().collect();
        Self { engine, entity, draws, palette, morph_weights: pose.morph_weights(), world_from_model }
    }

    /// The palette and the morph weights, to compare exactly.
    pub fn pose(&self) -> (Vec<Affine3A>, Vec<f32>) {
        (self.palette.clone(), self.morph_weights.to_vec())
    }

    /// The morphed and skinned vertices in model space, draw by draw.
    pub fn vertices(&self) -> Vec<Vec3> {
        let asset = self.engine.asset(self.draws[0].character).unwrap();
        let used: Vec<usize> =
            self.draws.iter().flat_map(|draw| vertex_indices(asset, draw.lod, draw.mesh)).collect();
        let vertices: Vec<Vertex> = asset.vertices().take(used.iter().max().unwrap() + 1).collect();
        used.into_iter().map(|index| self.deform(&vertices[index])).collect()
    }

    fn deform(&self, vertex: &Vertex) -> Vec3 {
        let deltas =
            vertex.morph_deltas.iter().map(|delta| delta.position * self.morph_weights[delta.channel]);
        let morphed = vertex.position + deltas.sum::<Vec3>();
        let influences = vertex.palette_indices.into_iter().zip(vertex.weights);
        influences
            .map(|(entry, weight)| self.palette[usize::from(entry)].transform_point3(morphed) * weight)
            .sum()
    }

    pub fn world_vertices(&self) -> Vec<Vec3> {
        self.vertices().into_iter().map(|vertex| self.world_from_model.transform_point3(vertex)).collect()
    }

    /// A joint's transform, from the frame's palette and the inverse bind matrix in the character's `model`.
    pub fn world_from_joint_of(&self, model: &Model, name: &str) -> Affine3A {
        let id = self.engine.names(self.draws[0].character).joint(name).unwrap();
        let entries = self.engine.palette(self.entity).unwrap().model_from_mesh;
        let entry = entries.iter().position(|(joint, _)| *joint == id).unwrap();
        let joint = model.skins[0].joints.iter().find(|joint| joint.node == bone(model, name)).unwrap();
        self.world_from_model * self.palette[entry] * joint.joint_from_mesh.inverse()
    }

    /// The transform of one of the [`actor`]'s joints.
    pub fn world_from_joint(&self, name: &str) -> Affine3A {
        static MODEL: LazyLock<Model> = LazyLock::new(actor);
        self.world_from_joint_of(&MODEL, name)
    }

    /// The world position of one of the [`actor`]'s joints.
    pub fn joint(&self, name: &str) -> Vec3 {
        self.world_from_joint(name).translation.into()
    }

    /// Asserts that every vertex is where the plain evaluator puts it.
    #[track_caller]
    pub fn assert_pose(&self, model: &Model, pose: &Pose) {
        assert_close(&self.vertices(), &positions(pose.deform(model)));
    }
}
