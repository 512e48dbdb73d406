//! Parts and props from any file, bound to one skeleton by bone name.

use std::collections::BTreeSet;

use glam::Affine3A;

use super::correspondence::{Correspondence, match_nodes};
use super::curves::inverse_or_identity;
use super::error::list;
use super::names::{Role, label};
use super::rebind::{Binds, BoundMesh, transform_vertices};
use super::rest::Rest;
use super::spelling::{bare, fits};
use super::{AssembleError, index_or_push, prune, weights};
use crate::limits;
use crate::model::{
    Clip, Influences, Joint, Mesh, Model, Node, Property, Skin, Track, Transform, blend_joints,
};

/// Some or all of the meshes of a file.
#[derive(Clone, Copy, Debug)]
pub struct PartSource<'a> {
    pub model: &'a Model,
    /// A node name, in which `*` matches any text. Naming a group selects the meshes in it. `None` selects
    /// all meshes.
    pub nodes: Option<&'a str>,
    pub socket: Option<Socket<'a>>,
}

/// Where a rigid prop is held.
#[derive(Clone, Copy, Debug)]
pub struct Socket<'a> {
    pub joint: &'a str,
    /// The part's space is the model space of its file. If a joint holds the part in that file, it is that
    /// joint's space.
    pub joint_from_part: Transform,
}

/// Builds a model that shows a whole wardrobe on one skeleton.
///
/// Every part becomes a skinned mesh, props too, so that parts share the body's palette entries.
pub struct PartAssembler {
    /// The model that parts are matched against: the one given, without its vertices, images and bone tracks.
    skeleton: Model,
    /// For each node of the skeleton, whether a clip has a transform track for it.
    animated: Vec<bool>,
    dressed: Model,
    binds: Binds,
}

impl PartAssembler {
    /// Hides the model's own meshes. Its nodes keep their indices.
    pub fn new(mut skeleton: Model) -> Self {
        let mut animated = vec![false; skeleton.nodes.len()];
        skeleton.materials = Vec::new();
        skeleton.images = Vec::new();
        skeleton.meshes.iter_mut().for_each(|mesh| mesh.primitives.clear());
        // The bone tracks are most of a model's memory, so they are moved and not copied.
        let clips = std::mem::take(&mut skeleton.clips);
        let mut dressed = skeleton.clone();
        let without_bones = |clip: &Clip| Clip {
            name: clip.name.clone(),
            duration: clip.duration,
            tracks: clip.tracks.iter().filter(|track| !track.property.is_transform()).cloned().collect(),
        };
        skeleton.clips = clips.iter().map(without_bones).collect();
        dressed.clips = clips;
        prune::hide_meshes(&mut dressed);
        for track in dressed.clips.iter().flat_map(|clip| &clip.tracks) {
            animated[track.node] = true;
        }
        let binds = Binds::new(&skeleton, skeleton.skins.iter().flat_map(|skin| &skin.joints));
        Self { binds, skeleton, animated, dressed }
    }

    /// Returns the new mesh nodes, in the order of the part's file.
    pub fn add_part(&mut self, part: &PartSource) -> Result<Vec<usize>, AssembleError> {
        let selected = select(part)?;
        let mut meshes: Vec<BoundMesh> =
            selected.iter().map(|&(node, mesh)| BoundMesh::new(part.model, node, mesh)).collect();
        let all_meshes = self.dressed.meshes.iter().chain(meshes.iter().map(|bound| &bound.mesh));
        let vertices =
            all_meshes.flat_map(|mesh| &mesh.primitives).map(|primitive| primitive.positions.len());
        limits::VERTICES.check(vertices.sum::<usize>())?;
        limits::NODES.check(self.dressed.nodes.len() + meshes.len())?;
        let warning = match &part.socket {
            Some(socket) => self.attach_to_socket(part.model, socket, &mut meshes)?,
            None => self.bind(part.model, &mut meshes)?,
        };
        if let Some(warning) = warning {
            index_or_push(&mut self.dressed.repairs, warning);
        }
        for path in &part.model.dependencies {
            index_or_push(&mut self.dressed.dependencies, path.clone());
        }
        self.copy_materials(part.model, &mut meshes);
        // A mesh that is asked for by name is worn, even if its file hides it.
        let is_named = part.nodes.is_some();
        let add =
            |((node, _), bound): ((usize, _), _)| self.add_node(&part.model.nodes[node], bound, is_named);
        Ok(selected.into_iter().zip(meshes).map(add).collect())
    }

    /// The skeleton and its clips with every part shown. Equal materials and images are shared.
    pub fn finish(mut self) -> Model {
        prune::share_materials(&mut self.dressed);
        self.dressed
    }

    /// Rebinds the joints of `meshes` from the nodes of `part` to those of the skeleton. Returns a warning,
    /// if any.
    fn bind(&self, part: &Model, meshes: &mut [BoundMesh]) -> Result<Option<String>, AssembleError> {
        let theirs = Rest::new(part);
        let ours = Rest::new(&self.skeleton);
        let mut needed = vec![false; part.nodes.len()];
        for joint in meshes.iter().flat_map(|bound| &bound.joints) {
            let holder = part.ancestors(joint.node).find(|&node| theirs.names.roles[node] != Role::Mesh);
            holder.inspect(|&holder| needed[holder] = true);
        }
        let mut matches = match_nodes(&theirs, &ours, &[], &needed)?;
        // If nothing is skinned or animated, a part needs no matching bone.
        let is_statue =
            self.skeleton.skins.is_empty() && part.skins.is_empty() && !self.animated.contains(&true);
        let related = is_statue || matches.iter().any(Option::is_some);
        // A match with a mesh node says nothing about where the part belongs, unless a clip moves that node.
        for found in &mut matches {
            found.take_if(|node| ours.names.roles[*node] == Role::Mesh && !self.animated[*node]);
        }
        let rigs = Correspondence::new(theirs, ours, &matches, false);
        let first_bone = rigs.pairs.iter().find(|pair| !rigs.is_container(pair));

        let mut extra = BTreeSet::new();
        for (number, bound) in meshes.iter_mut().enumerate() {
            for joint in &mut bound.joints {
                let mut pair = rigs.nearest_pair(joint.node);
                if rigs.source.names.roles[joint.node] == Role::Joint {
                    // A root bone that the skeleton lacks has no matched ancestor, so it follows the hips.
                    let bone = pair.filter(|pair| !rigs.is_container(pair)).or(first_bone);
                    pair = Some(bone.ok_or_else(|| rigs.no_match())?);
                    if matches[joint.node].is_none() {
                        extra.insert(label(part, joint.node));
                    }
                }
                let model_from_mesh = rigs.source.model_from_nodes[joint.node] * joint.joint_from_mesh;
                *joint = match pair {
                    Some(pair) => {
                        let bone_from_mesh =
                            bone_from_node(&rigs.source, pair.source, joint.node) * joint.joint_from_mesh;
                        Joint {
                            node: pair.target,
                            joint_from_mesh: pair.target_from_source() * bone_from_mesh,
                        }
                    }
                    // A mesh outside the rig stays where it is, bound to the node that `add_node` will create
                    // for it.
                    None if related => Joint {
                        node: self.dressed.nodes.len() + number,
                        joint_from_mesh: Affine3A::from_scale(glam::Vec3::splat(rigs.unit)) * model_from_mesh,
                    },
                    None if part.skins.is_empty() => {
                        return Err(AssembleError::NeedsSocket { bones: rigs.target.names.bones() });
                    }
                    None => return Err(rigs.no_match()),
                };
            }
        }
        let extra: Vec<String> = extra.into_iter().collect();
        Ok((!extra.is_empty()).then(|| {
            format!(
                "a part has bones that the skeleton lacks, which follow the nearest that it has: {}",
                list(&extra)
            )
        }))
    }

    /// Freezes `meshes` in their rest pose and binds them to the socket's joint. Returns a warning, if any.
    fn attach_to_socket(
        &self,
        part: &Model,
        socket: &Socket,
        meshes: &mut [BoundMesh],
    ) -> Result<Option<String>, AssembleError> {
        let theirs = Rest::new(part);
        let ours = Rest::new(&self.skeleton);
        let node = ours.names.require(socket.joint)?;
        let mut already_held = true;
        for bound in meshes {
            let holder = match bound.joints[..] {
                [only] if theirs.names.roles[only.node] == Role::Mesh => {
                    part.ancestors(only.node).find(|&node| theirs.names.roles[node] == Role::Joint)
                }
                _ => None,
            };
            already_held &= holder.is_some();
            let part_from_mesh = |joint: &Joint| match holder {
                Some(holder) => bone_from_node(&theirs, holder, joint.node),
                None => theirs.model_from_nodes[joint.node] * joint.joint_from_mesh,
            };
            let matrices: Vec<Affine3A> = bound.joints.iter().map(part_from_mesh).collect();
            for primitive in &mut bound.mesh.primitives {
                let rigid = vec![Influences::rigid(0); primitive.positions.len()];
                let influences = std::mem::replace(&mut primitive.influences, rigid);
                transform_vertices(primitive, |vertex| blend(&matrices, &influences[vertex]));
            }
            bound.joints = vec![Joint { node, joint_from_mesh: socket.joint_from_part.to_affine() }];
        }
        let scale = ours.scale(node);
        let size = scale * socket.joint_from_part.scale.abs().max_element();
        let far_from_one = |scale: f32| !(0.2..5.0).contains(&scale);
        Ok((!already_held && far_from_one(scale) && far_from_one(size)).then(|| {
            format!("joint `{}` has a scale of {scale:.4}, which a prop on it takes too", socket.joint)
        }))
    }

    fn copy_materials(&mut self, part: &Model, meshes: &mut [BoundMesh]) {
        let Model { materials, images, .. } = &mut self.dressed;
        let mut new_indices = vec![None; part.materials.len()];
        let primitives = meshes.iter_mut().flat_map(|bound| &mut bound.mesh.primitives);
        for index in primitives.filter_map(|primitive| primitive.material.as_mut()) {
            *index = *new_indices[*index].get_or_insert_with(|| {
                let mut material = part.materials[*index].clone();
                for map in material.all_maps_mut() {
                    map.image = index_or_push(images, part.images[map.image].clone());
                }
                index_or_push(materials, material)
            });
        }
    }

    fn add_node(&mut self, original: &Node, mut bound: BoundMesh, is_named: bool) -> usize {
        self.binds.adopt(&mut bound);
        let index = self.dressed.nodes.len();
        let twin =
            self.skeleton.mesh_nodes().find(|(_, node, _)| node.name == original.name).map(|found| found.0);
        let names = bound.mesh.target_names.iter().enumerate();
        let channels: Vec<_> =
            names.map(|(target, name)| weights::channels_named(&self.skeleton, name, target, twin)).collect();
        let default = |(channels, &own): (&Vec<weights::Channel>, &f32)| {
            channels.first().map_or(own, |body| self.skeleton.nodes[body.node].weights[body.target])
        };
        let defaults: Vec<f32> = channels.iter().zip(&original.weights).map(default).collect();
        let mut is_switched = false;
        for (clip, body) in self.dressed.clips.iter_mut().zip(&self.skeleton.clips) {
            let driven: Vec<_> =
                channels.iter().map(|channels| weights::first_driven(channels, body)).collect();
            clip.tracks.extend(weights::gather(body, &driven, &defaults, index));
            let switch = body
                .tracks
                .iter()
                .rfind(|track| (Some(track.node), track.property) == (twin, Property::Visibility));
            clip.tracks.extend(switch.map(|track| Track { node: index, ..track.clone() }));
            is_switched |= switch.is_some();
        }

        let name = original.name.clone();
        let is_hidden = original.is_hidden && (is_switched || !is_named);
        let mesh = Some(self.dressed.meshes.len());
        let skin = Some(self.dressed.skins.len());
        self.dressed.meshes.push(bound.mesh);
        self.dressed.skins.push(Skin { name: name.clone(), joints: bound.joints });
        self.dressed.nodes.push(Node {
            name,
            mesh,
            skin,
            weights: defaults,
            is_hidden,
            ..Default::default()
        });
        index
    }
}

/// The mesh nodes that `part` names, with their meshes.
fn select<'a>(part: &PartSource<'a>) -> Result<Vec<(usize, &'a Mesh)>, AssembleError> {
    let model = part.model;
    let all: Vec<_> = model.mesh_nodes().map(|(node, _, mesh)| (node, mesh)).collect();
    let pattern = match part.nodes {
        _ if all.is_empty() => return Err(AssembleError::NoMesh),
        None => return Ok(all),
        Some(pattern) => pattern,
    };
    let exactly = |node: usize| fits(pattern, &model.nodes[node].name);
    let loosely = |node: usize| exactly(node) || fits(pattern, bare(&model.nodes[node].name));
    let by_group = |node: usize| model.ancestors(node).any(loosely);
    let tests: [&dyn Fn(usize) -> bool; 3] = [&exactly, &loosely, &by_group];
    let selections = tests.map(|test| all.iter().copied().filter(|found| test(found.0)).collect::<Vec<_>>());
    selections.into_iter().find(|selection| !selection.is_empty()).ok_or_else(|| AssembleError::Unknown {
        what: "mesh node",
        name: pattern.into(),
        known: all.iter().map(|found| label(model, found.0)).collect(),
    })
}

/// The transform from `node` to `bone` in the rest pose. It multiplies along the hierarchy where possible,
/// with no inverse, so that the result is exactly the identity when `node` is `bone`.
fn bone_from_node(rest: &Rest, bone: usize, node: usize) -> Affine3A {
    if !rest.model.ancestors(node).any(|above| above == bone) {
        return inverse_or_identity(rest.model_from_nodes[bone]) * rest.model_from_nodes[node];
    }
    let path = rest.model.ancestors(node).take_while(|&above| above != bone);
    path.fold(Affine3A::IDENTITY, |below, node| rest.model.nodes[node].rest.to_affine() * below)
}

fn blend(matrices: &[Affine3A], influences: &Influences) -> Affine3A {
    blend_joints(influences.iter().map(|(joint, weight)| (matrices[joint], weight)), influences.dual_share)
}
