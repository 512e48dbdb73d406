//! The only validation of a [`Model`]. A model that passes can be indexed and evaluated without further
//! checks.

#[cfg(test)]
mod tests;

use std::fmt;

use glam::{Vec3, Vec4};

use super::{AlphaMode, Clip, Image, Influences, Material, Mesh, Model, Node, Pose, Primitive, Property};
use super::{Skin, Track};
use crate::limits::{self, Exceeded};

/// How far a unit length, or a sum of weights, may lie from 1.
const SLACK: f32 = 1e-3;

/// The first rule that a model breaks, and where.
#[derive(Clone, Debug)]
pub struct Invalid {
    /// Innermost first.
    places: Vec<String>,
    cause: String,
    /// True if the rule is one of the [`limits`].
    pub exceeds_limit: bool,
}

impl fmt::Display for Invalid {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        for (depth, place) in self.places.iter().enumerate().rev() {
            write!(f, "{place}{} ", if depth == 0 { ':' } else { ',' })?;
        }
        f.write_str(&self.cause)
    }
}

impl std::error::Error for Invalid {}

impl From<Exceeded> for Invalid {
    fn from(exceeded: Exceeded) -> Self {
        Self { places: Vec::new(), cause: exceeded.to_string(), exceeds_limit: true }
    }
}

type Checked = Result<(), Invalid>;

macro_rules! require {
    ($condition:expr, $($cause:tt)+) => {
        let holds: bool = $condition;
        if !holds {
            return Err(Invalid { places: Vec::new(), cause: format!($($cause)+), exceeds_limit: false });
        }
    };
}

impl Model {
    /// Checks every index, length, number and limit, in time proportional to the model's size.
    pub fn validate(&self) -> Checked {
        limits::NODES.check(self.nodes.len())?;
        limits::MATERIALS.check(self.materials.len())?;
        limits::IMAGES.check(self.images.len())?;
        limits::IMAGE_PIXELS.check(self.images.iter().map(|image| image.pixels.count()).sum::<usize>())?;
        let tracks = self.clips.iter().flat_map(|clip| &clip.tracks);
        limits::KEY_VALUES.check(tracks.map(|track| track.values.len()).sum::<usize>())?;

        each("image", &self.images, check_image)?;
        each("material", &self.materials, |material| self.check_material(material))?;
        each("mesh", &self.meshes, |mesh| self.check_mesh(mesh))?;
        each("skin", &self.skins, |skin| self.check_skin(skin))?;
        let sizes: Vec<MeshSize> = self.meshes.iter().map(MeshSize::of).collect();
        each("node", &self.nodes, |node| self.check_node(node, &sizes))?;
        self.check_hierarchy()?;
        for (bone, node) in self.humanoid.iter() {
            require!(
                node < self.nodes.len(),
                "the humanoid bone {bone} is node {node}, which does not exist"
            );
        }
        each("clip", &self.clips, |clip| self.check_clip(clip))?;

        // A mesh costs memory once as stored, and again for each node that shows it.
        check_totals(sizes.iter())?;
        check_totals(self.nodes.iter().filter_map(|node| Some(&sizes[node.mesh?])))
    }

    fn check_material(&self, material: &Material) -> Checked {
        let Material { metallic, roughness, normal_scale, occlusion_strength, .. } = *material;
        let cutoff = if let AlphaMode::Mask { cutoff } = material.alpha { cutoff } else { 0.0 };
        require!(
            material.base_color.is_finite()
                && material.emissive.is_finite()
                && all_finite(&[metallic, roughness, normal_scale, occlusion_strength, cutoff]),
            "a factor is not a finite number"
        );
        for map in material.all_maps() {
            exists("image", map.image, self.images.len())?;
            exists("UV set", map.uv_set, 2)?;
            require!(map.image_from_uv.is_finite(), "a texture transform is not finite");
        }
        Ok(())
    }

    fn check_mesh(&self, mesh: &Mesh) -> Checked {
        limits::MORPH_TARGETS.check(mesh.target_names.len())?;
        limits::VERTICES.check(mesh.source_vertex_count.unwrap_or(0))?;
        each("in-between channel", &mesh.in_betweens, |channel| {
            let stops = &channel.stops;
            require!(!stops.is_empty(), "there are no shapes");
            require!(stops.is_sorted_by(|a, b| a.0 < b.0), "the weights of its shapes do not rise");
            each("shape", stops, |&(weight, target)| {
                require!(weight.is_normal(), "it shows in full at a weight of {weight}");
                exists("morph target", target, mesh.target_names.len())
            })
        })?;
        each("primitive", &mesh.primitives, |primitive| {
            primitive.material.map_or(Ok(()), |index| exists("material", index, self.materials.len()))?;
            check_vertices(primitive, mesh.source_vertex_count)?;
            check_targets(primitive, mesh.target_names.len())
        })
    }

    fn check_skin(&self, skin: &Skin) -> Checked {
        limits::JOINTS.check(skin.joints.len())?;
        each("joint", &skin.joints, |joint| {
            require!(joint.joint_from_mesh.is_finite(), "the inverse bind matrix is not finite");
            exists("node", joint.node, self.nodes.len())
        })
    }

    fn check_node(&self, node: &Node, sizes: &[MeshSize]) -> Checked {
        node.parent.map_or(Ok(()), |parent| exists("parent", parent, self.nodes.len()))?;
        node.mesh.map_or(Ok(()), |mesh| exists("mesh", mesh, self.meshes.len()))?;
        node.skin.map_or(Ok(()), |skin| exists("skin", skin, self.skins.len()))?;
        let rest = node.rest;
        require!(rest.translation.is_finite() && rest.scale.is_finite(), "the transform is not finite");
        require!(is_one(rest.rotation.length()), "the rotation {} is not of unit length", rest.rotation);

        let weights = &node.weights;
        let targets = node.mesh.map_or(0, |m| self.meshes[m].target_names.len());
        require!(weights.len() == targets, "{} morph weights for {targets} targets", weights.len());
        require!(all_finite(weights), "a morph weight is not a finite number");
        if let (Some(mesh), Some(skin)) = (node.mesh, node.skin) {
            let needed = sizes[mesh].joints;
            let joints = self.skins[skin].joints.len();
            require!(needed <= joints, "mesh {mesh} uses joint {}, but skin {skin} has {joints}", needed - 1);
        }
        Ok(())
    }

    fn check_hierarchy(&self) -> Checked {
        let mut rooted = vec![false; self.nodes.len()];
        self.parents_first().into_iter().for_each(|node| rooted[node] = true);
        each("node", rooted, |rooted| {
            require!(rooted, "its parents form a cycle");
            Ok(())
        })?;
        each("node", Pose::rest(self).model_from_nodes(self), |model_from_node| {
            require!(model_from_node.is_finite(), "its transform overflows when combined with its parents'");
            Ok(())
        })
    }

    fn check_clip(&self, clip: &Clip) -> Checked {
        require!(clip.duration >= 0.0, "the duration is {}", clip.duration);
        limits::CLIP_SECONDS.check(clip.duration.ceil() as u64)?;
        each("track", &clip.tracks, |track| self.check_track(track))
    }

    fn check_track(&self, track: &Track) -> Checked {
        exists("node", track.node, self.nodes.len())?;
        let keys = track.times.len();
        require!(keys > 0, "there are no keys");
        let width = match track.property {
            Property::Translation | Property::Scale => 3,
            Property::Rotation => 4,
            Property::Visibility => 1,
            Property::Weights => self.nodes[track.node].weights.len(),
        };
        require!(width > 0, "node {} has no morph targets to animate", track.node);
        let found = track.values.len();
        let needed = keys * width * track.values_per_key();
        require!(found == needed, "{found} numbers, where {keys} keys need {needed}");

        let rows = track.values.chunks_exact(needed / keys);
        each("key", track.times.iter().zip(rows).enumerate(), |(key, (&time, row))| {
            require!(time.is_finite() && all_finite(row), "the time or the value is not a finite number");
            limits::CLIP_SECONDS.check(time.abs().ceil() as u64)?;
            let before = track.times[key.saturating_sub(1)];
            require!(before <= time, "time runs backwards, from {before} to {time}");
            require!(
                track.property != Property::Rotation || is_one(Vec4::from_slice(track.key(key)).length()),
                "the rotation is not of unit length"
            );
            Ok(())
        })
    }
}

fn check_image(image: &Image) -> Checked {
    let width = image.width;
    let height = image.height;
    let pixels = image.pixels.count();
    limits::IMAGE_SIDE.check(width.max(height))?;
    require!(pixels > 0 && pixels == (width * height) as usize, "{pixels} pixels for {width} x {height}");
    Ok(())
}

fn check_vertices(primitive: &Primitive, source_vertex_count: Option<usize>) -> Checked {
    let Primitive { positions, normals, tangents, uv_sets, colors, influences, indices, .. } = primitive;
    let count = positions.len();
    attribute("position", positions, count, "finite", |position| position.is_finite())?;
    attribute("normal", normals, count, "of unit length", |normal| is_one(normal.length()))?;
    attribute("tangent", tangents, count, "finite", |tangent| tangent.is_finite())?;
    attribute("colour", colors, count, "finite", |color| color.is_finite())?;
    attribute("weight list", influences, count, "falling to a sum of 1", is_normalised)?;
    for uvs in uv_sets {
        attribute("UV", uvs, count, "finite", |uv| uv.is_finite())?;
    }
    if let Some(listed) = source_vertex_count {
        let sources = &primitive.source_vertices;
        require!(sources.len() == count, "{} source indices for {count} vertices", sources.len());
        each("vertex", sources, |&source| exists("source vertex", source as usize, listed))?;
    }
    require!(indices.len().is_multiple_of(3), "{} indices do not make whole triangles", indices.len());
    each("index", indices, |&index| exists("vertex", index as usize, count))
}

fn attribute<T>(name: &str, values: &[T], count: usize, rule: &str, holds: impl Fn(&T) -> bool) -> Checked {
    require!(values.is_empty() || values.len() == count, "{} {name}s for {count} vertices", values.len());
    each("vertex", values, |value| {
        require!(holds(value), "the {name} is not {rule}");
        Ok(())
    })
}

fn is_normalised(influences: &Influences) -> bool {
    let Influences { joints, weights, dual_share } = influences;
    (0.0..=1.0).contains(dual_share)
        && weights.is_sorted_by(|a, b| a >= b)
        && is_one(weights.iter().sum())
        && joints.iter().zip(weights).all(|(&joint, &weight)| weight > 0.0 || (joint, weight) == (0, 0.0))
}

fn check_targets(primitive: &Primitive, count: usize) -> Checked {
    let found = primitive.targets.len();
    require!(found == count, "{found} morph targets, where the mesh has {count}");
    each("morph target", &primitive.targets, |deltas| {
        require!(deltas.is_sorted_by(|a, b| a.vertex < b.vertex), "its vertices are not in rising order");
        for delta in deltas {
            exists("vertex", delta.vertex as usize, primitive.positions.len())?;
            let finite = [delta.position, delta.normal, delta.tangent].into_iter().all(Vec3::is_finite);
            require!(finite, "the offset of vertex {} is not finite", delta.vertex);
        }
        Ok(())
    })
}

/// What one use of a mesh costs, and how many joints its skin needs.
#[derive(Default)]
struct MeshSize {
    vertices: usize,
    triangles: usize,
    deltas: usize,
    joints: usize,
}

impl MeshSize {
    fn of(mesh: &Mesh) -> Self {
        let mut size = Self::default();
        for primitive in &mesh.primitives {
            // Empty primitives and targets count as one, since each must still be visited.
            size.vertices += primitive.positions.len().max(1);
            size.deltas += primitive.targets.iter().map(|deltas| deltas.len().max(1)).sum::<usize>();
            size.triangles += primitive.indices.len() / 3;
            let joints = primitive.influences.iter().flat_map(|influences| influences.joints);
            size.joints = size.joints.max(joints.max().map_or(0, |last| usize::from(last) + 1));
        }
        size
    }
}

fn check_totals<'a>(sizes: impl Iterator<Item = &'a MeshSize> + Clone) -> Checked {
    let total = |part: fn(&MeshSize) -> usize| sizes.clone().map(part).sum::<usize>();
    limits::VERTICES.check(total(|size| size.vertices))?;
    limits::TRIANGLES.check(total(|size| size.triangles))?;
    Ok(limits::MORPH_DELTAS.check(total(|size| size.deltas))?)
}

/// Checks every item, and names the one that fails.
fn each<T>(kind: &str, items: impl IntoIterator<Item = T>, check: impl Fn(T) -> Checked) -> Checked {
    items.into_iter().enumerate().try_for_each(|(index, item)| {
        check(item).map_err(|mut invalid| {
            invalid.places.push(format!("{kind} {index}"));
            invalid
        })
    })
}

fn exists(kind: &str, index: usize, count: usize) -> Checked {
    require!(index < count, "{kind} {index} does not exist; there are {count}");
    Ok(())
}

fn is_one(value: f32) -> bool {
    (value - 1.0).abs() <= SLACK
}

fn all_finite(values: &[f32]) -> bool {
    values.iter().all(|value| value.is_finite())
}
