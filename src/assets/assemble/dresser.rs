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
use crate::model::{Image, Influences, Joint, Mesh, Model, Node, Property, Skin, Transform};

/// Some or all of the meshes of a file.
#[derive(Clone, Copy, Debug)]
pub struct PartSource<'a> {
    pub model: &'a Model,
    /// A node name, in which `*` stands for any text. A group means the meshes in it; `None`, all.
    pub nodes: Option<&'a str>,
    pub socket: Option<Socket<'a>>,
}

/// Where a rigid prop is held.
#[derive(Clone, Copy, Debug)]
pub struct Socket<'a> {
    pub joint: &'a str,
    /// The part's space is its file's, or that of the joint which holds it in its file.
    pub joint_from_part: Transform,
}

/// Builds a model that shows a whole wardrobe on one skeleton.
///
/// Every part becomes a skinned mesh, props too, so that they share the body's palette slots.
pub struct Dresser {
    /// What parts are matched against: the model as given, less its vertices, images and bone tracks.
    skeleton: Model,
    /// For each node of the skeleton, whether a clip has a transform track for it.
    animated: Vec<bool>,
    dressed: Model,
    binds: Binds,
}

impl Dresser {
    /// The model's own meshes stop being shown. Its nodes keep their indices.
    pub fn new(mut skeleton: Model) -> Self {
        let mut animated = vec![false; skeleton.nodes.len()];
        (skeleton.materials, skeleton.images) = Default::default();
        skeleton.meshes.iter_mut().for_each(|mesh| mesh.primitives.clear());
        let mut dressed = skeleton.clone();
        prune::hide_meshes(&mut dressed);
        for track in dressed.clips.iter().flat_map(|clip| &clip.tracks) {
            animated[track.node] = true;
        }
        for clip in &mut skeleton.clips {
            clip.tracks.retain(|track| track.property == Property::Weights);
        }
        let binds = Binds::new(&skeleton, skeleton.skins.iter().flat_map(|skin| &skin.joints));
        Self { binds, skeleton, animated, dressed }
    }

    /// Returns the new mesh nodes, in the order of the part's file.
    pub fn add_part(&mut self, part: &PartSource) -> Result<Vec<usize>, AssembleError> {
        let selected = select(part)?;
        let mut pieces: Vec<BoundMesh> =
            selected.iter().map(|&(node, mesh)| BoundMesh::new(part.model, node, mesh)).collect();
        let meshes = self.dressed.meshes.iter().chain(pieces.iter().map(|piece| &piece.mesh));
        let vertices = meshes.flat_map(|mesh| &mesh.primitives).map(|primitive| primitive.positions.len());
        limits::VERTICES.check(vertices.sum::<usize>())?;
        limits::NODES.check(self.dressed.nodes.len() + pieces.len())?;
        let warning = match &part.socket {
            Some(socket) => self.hold(part.model, socket, &mut pieces)?,
            None => self.bind(part.model, &mut pieces)?,
        };
        if let Some(warning) = warning {
            index_or_push(&mut self.dressed.repairs, warning);
        }
        for path in &part.model.dependencies {
            index_or_push(&mut self.dressed.dependencies, path.clone());
        }
        self.copy_materials(part.model, &mut pieces);
        let add = |((node, _), piece): ((usize, _), _)| self.add_node(&part.model.nodes[node], piece);
        Ok(selected.into_iter().zip(pieces).map(add).collect())
    }

    /// The skeleton and its clips with every part shown. Equal materials and images are shared.
    pub fn finish(mut self) -> Model {
        prune::share_materials(&mut self.dressed);
        self.dressed
    }

    /// Moves the pieces' joints from the nodes of `part` to the skeleton's. Returns a warning, if any.
    fn bind(&self, part: &Model, pieces: &mut [BoundMesh]) -> Result<Option<String>, AssembleError> {
        let (theirs, ours) = (Rest::new(part), Rest::new(&self.skeleton));
        let mut needed = vec![false; part.nodes.len()];
        for joint in pieces.iter().flat_map(|piece| &piece.joints) {
            let holder = part.ancestors(joint.node).find(|&node| theirs.names.roles[node] != Role::Mesh);
            holder.inspect(|&holder| needed[holder] = true);
        }
        let mut matches = match_nodes(&theirs, &ours, &[], &needed)?;
        // Where nothing moves, there is nothing to be bound to.
        let is_statue =
            self.skeleton.skins.is_empty() && part.skins.is_empty() && !self.animated.contains(&true);
        let related = is_statue || matches.iter().any(Option::is_some);
        // A namesake of a mesh says nothing of where the part belongs, unless clips move it.
        for found in &mut matches {
            found.take_if(|node| ours.names.roles[*node] == Role::Mesh && !self.animated[*node]);
        }
        let rigs = Correspondence::new(theirs, ours, &matches, false);
        let first_bone = rigs.pairs.iter().find(|pair| !rigs.is_container(pair));

        let mut extra = BTreeSet::new();
        for (number, piece) in pieces.iter_mut().enumerate() {
            for joint in &mut piece.joints {
                let mut pair = rigs.nearest_pair(joint.node);
                if rigs.source.names.roles[joint.node] == Role::Joint {
                    // A root that the skeleton lacks has no matched ancestor, and goes with the hips.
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
                    // Scenery beside the rig stays where it is, on the node about to be made for it.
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

    /// Freezes the pieces at rest and puts them on the socket's joint. Returns a warning, if any.
    fn hold(
        &self,
        part: &Model,
        socket: &Socket,
        pieces: &mut [BoundMesh],
    ) -> Result<Option<String>, AssembleError> {
        let (theirs, ours) = (Rest::new(part), Rest::new(&self.skeleton));
        let node = ours.names.require(socket.joint)?;
        let mut already_held = true;
        for piece in pieces {
            let holder = match piece.joints[..] {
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
            let matrices: Vec<Affine3A> = piece.joints.iter().map(part_from_mesh).collect();
            for primitive in &mut piece.mesh.primitives {
                let rigid = vec![Influences::rigid(0); primitive.positions.len()];
                let influences = std::mem::replace(&mut primitive.influences, rigid);
                transform_vertices(primitive, |vertex| blend(&matrices, &influences[vertex]));
            }
            piece.joints = vec![Joint { node, joint_from_mesh: socket.joint_from_part.to_affine() }];
        }
        let scale = ours.scale(node);
        let size = scale * socket.joint_from_part.scale.abs().max_element();
        let far_from_one = |scale: f32| !(0.2..5.0).contains(&scale);
        Ok((!already_held && far_from_one(scale) && far_from_one(size)).then(|| {
            format!("joint `{}` has a scale of {scale:.4}, which a prop on it takes too", socket.joint)
        }))
    }

    fn copy_materials(&mut self, part: &Model, pieces: &mut [BoundMesh]) {
        let Model { materials, images, .. } = &mut self.dressed;
        let mut places = vec![None; part.materials.len()];
        let primitives = pieces.iter_mut().flat_map(|piece| &mut piece.mesh.primitives);
        for index in primitives.filter_map(|primitive| primitive.material.as_mut()) {
            *index = *places[*index].get_or_insert_with(|| {
                let mut material = part.materials[*index].clone();
                for map in material.all_maps_mut() {
                    map.image = copy_image(images, &part.images[map.image]);
                }
                index_or_push(materials, material)
            });
        }
    }

    fn add_node(&mut self, original: &Node, mut piece: BoundMesh) -> usize {
        self.binds.adopt(&mut piece);
        let index = self.dressed.nodes.len();
        let twin =
            self.skeleton.mesh_nodes().find(|(_, node, _)| node.name == original.name).map(|found| found.0);
        let names = piece.mesh.target_names.iter().enumerate();
        let channels: Vec<_> =
            names.map(|(target, name)| weights::channels_named(&self.skeleton, name, target, twin)).collect();
        let default = |(channels, &own): (&Vec<weights::Channel>, &f32)| {
            channels.first().map_or(own, |body| self.skeleton.nodes[body.node].weights[body.target])
        };
        let defaults: Vec<f32> = channels.iter().zip(&original.weights).map(default).collect();
        for (clip, body) in self.dressed.clips.iter_mut().zip(&self.skeleton.clips) {
            let driven: Vec<_> =
                channels.iter().map(|channels| weights::first_driven(channels, body)).collect();
            clip.tracks.extend(weights::gather(body, &driven, &defaults, index));
        }

        let name = original.name.clone();
        let (mesh, skin) = (Some(self.dressed.meshes.len()), Some(self.dressed.skins.len()));
        self.dressed.meshes.push(piece.mesh);
        self.dressed.skins.push(Skin { name: name.clone(), joints: piece.joints });
        self.dressed.nodes.push(Node { name, mesh, skin, weights: defaults, ..Default::default() });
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

/// At rest. Along the hierarchy where it can be, so that a bone is exactly where it is itself.
fn bone_from_node(rest: &Rest, bone: usize, node: usize) -> Affine3A {
    if !rest.model.ancestors(node).any(|above| above == bone) {
        return inverse_or_identity(rest.model_from_nodes[bone]) * rest.model_from_nodes[node];
    }
    let path = rest.model.ancestors(node).take_while(|&above| above != bone);
    path.fold(Affine3A::IDENTITY, |below, node| rest.model.nodes[node].rest.to_affine() * below)
}

fn blend(matrices: &[Affine3A], influences: &Influences) -> Affine3A {
    influences.iter().fold(Affine3A::ZERO, |sum, (joint, weight)| Affine3A {
        matrix3: sum.matrix3 + matrices[joint].matrix3 * weight,
        translation: sum.translation + matrices[joint].translation * weight,
    })
}

fn copy_image(images: &mut Vec<Image>, image: &Image) -> usize {
    // Unlike `index_or_push`, this copies the pixels only if they are new.
    images.iter().position(|other| other == image).unwrap_or_else(|| {
        images.push(image.clone());
        images.len() - 1
    })
}
