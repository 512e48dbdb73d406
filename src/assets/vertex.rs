//! The one vertex format, its sparse morph deltas, and the CPU twin of `shaders/shared/deform.wgsl`.

use bytemuck::{Pod, Zeroable};
use glam::{Affine3A, Vec3, Vec4};

use super::description::MorphDelta;
use crate::animation::{Cell, Rig, SkeletonLod, cells};
use crate::limits::INFLUENCES;
use crate::model::{Delta, Influences, blend_joints, transform_normal};

/// One texel of a data texture.
pub type Texel = [u32; 4];

#[derive(Clone, Copy, Debug, Default, Pod, Zeroable)]
#[repr(C)]
pub struct Vertex {
    pub position: [f32; 3],
    /// The fourth number is the [dual share](Self::dual_share).
    pub normal: [i16; 4],
    pub tangent: [i16; 4],
    /// Both UV sets.
    pub uvs: [f32; 4],
    /// The linear colour, multiplied by the material's base colour unless a tint replaces the base colour.
    pub color: [u16; 4],
    pub palette_indices: [u16; INFLUENCES],
    /// Strongest first; they sum to exactly `u16::MAX`.
    pub weights: [u16; INFLUENCES],
    /// The texel at which the vertex's morph deltas start, or 0 if it has none.
    pub deltas: u32,
    pub material: u16,
    /// The low byte is the tint's index plus one, or 0 for no tint. The next bit is [`Vertex::UNLIT`].
    pub flags: u16,
}

impl Vertex {
    pub const UNLIT: u16 = 1 << 8;
    /// The largest magnitude of a tangent delta's components, which are stored in ten bits each.
    pub const TANGENT_RANGE: f32 = 2.0;

    pub fn pack_direction(direction: Vec3, w: f32) -> [i16; 4] {
        (direction.normalize_or(Vec3::Y).extend(w) * f32::from(i16::MAX))
            .round()
            .to_array()
            .map(|number| number as i16)
    }

    pub fn unpack_direction(packed: [i16; 4]) -> Vec4 {
        Vec4::from(packed.map(f32::from)) / f32::from(i16::MAX)
    }

    pub fn set_color(&mut self, color: Vec4) {
        self.color = (color * f32::from(u16::MAX)).round().to_array().map(|number| number as u16);
    }

    pub fn linear_color(&self) -> Vec4 {
        Vec4::from(self.color.map(f32::from)) / f32::from(u16::MAX)
    }

    /// The index of the tint that replaces its material's base colour.
    pub fn tint(&self) -> Option<usize> {
        usize::from(self.flags % Self::UNLIT).checked_sub(1)
    }

    /// From 0 for linear blend skinning to 1 for dual-quaternion skinning.
    pub fn dual_share(&self) -> f32 {
        Self::unpack_direction(self.normal).w
    }

    pub fn set_normal(&mut self, normal: Vec3) {
        self.normal = Self::pack_direction(normal, self.dual_share());
    }

    pub fn set_influences(&mut self, influences: Influences) {
        // With one joint, both kinds of skinning are the same.
        let dual_share = if influences.weights[1] > 0.0 { influences.dual_share } else { 0.0 };
        self.normal[3] = (dual_share * f32::from(i16::MAX)).round() as i16;
        self.palette_indices = influences.joints;
        self.weights = influences.weights.map(|weight| (weight * f32::from(u16::MAX)).round() as u16);
        self.weights[0] = u16::MAX - self.weights[1..].iter().sum::<u16>();
    }

    /// The `(palette index, weight)` pairs with a weight above 0.
    pub fn influences(&self) -> impl Iterator<Item = (usize, f32)> + Clone + use<> {
        let pairs = self.palette_indices.into_iter().zip(self.weights).take_while(|pair| pair.1 > 0);
        pairs.map(|(palette_index, weight)| (palette_index.into(), f32::from(weight) / f32::from(u16::MAX)))
    }

    /// The blend of the vertex's palette matrices.
    pub fn model_from_mesh(&self, palette: impl Fn(usize) -> Affine3A) -> Affine3A {
        blend_joints(self.influences().map(|(entry, weight)| (palette(entry), weight)), self.dual_share())
    }

    /// Appends the vertex's `(channel, delta)` pairs to `table`. The pairs must be sorted by channel.
    ///
    /// Channels are grouped by 32. Each group with a delta gets a header texel: the group's index, a bit mask
    /// of the channels present, and whether another header follows. Two texels for each delta follow the
    /// header. The shader ANDs the mask with the instance's mask of active channels, and so reads only the
    /// deltas that move this vertex and have a weight.
    pub fn set_deltas(&mut self, deltas: &[(usize, Delta)], table: &mut Vec<Texel>) {
        self.deltas = if deltas.is_empty() { 0 } else { table.len() as u32 };
        let mut words = deltas.chunk_by(|a, b| a.0 / 32 == b.0 / 32).peekable();
        while let Some(word) = words.next() {
            let present = word.iter().fold(0, |bits, (channel, _)| bits | 1 << (channel % 32));
            table.push([(word[0].0 / 32) as u32, present, words.peek().is_some().into(), 0]);
            for (_, delta) in word {
                let steps =
                    (delta.tangent / Self::TANGENT_RANGE).clamp(Vec3::NEG_ONE, Vec3::ONE) * 511.0 + 512.0;
                let [x, y, z] = steps.round().as_uvec3().to_array();
                let [position, normal] =
                    [delta.position, delta.normal].map(|v| v.to_array().map(f32::to_bits));
                table.push([position[0], position[1], position[2], x | y << 10 | z << 20]);
                table.push([normal[0], normal[1], normal[2], 0]);
            }
        }
    }

    /// Reads back what [`Self::set_deltas`] stored.
    pub fn morph_deltas(&self, table: &[Texel]) -> Vec<MorphDelta> {
        let mut deltas = Vec::new();
        let mut next_header = (self.deltas != 0).then_some(self.deltas as usize);
        while let Some(header) = next_header {
            let [word, present, has_more, _] = table[header];
            let channels = (0..32).filter(|bit| present >> bit & 1 != 0).map(|bit| word as usize * 32 + bit);
            for (channel, &[first, second]) in channels.zip(table[header + 1..].as_chunks().0) {
                let tangent_steps = Vec3::from([0, 10, 20].map(|shift| (first[3] >> shift & 1023) as f32));
                deltas.push(MorphDelta {
                    channel,
                    position: Vec4::from(first.map(f32::from_bits)).truncate(),
                    normal: Vec4::from(second.map(f32::from_bits)).truncate(),
                    tangent: (tangent_steps - 512.0) * (Self::TANGENT_RANGE / 511.0),
                });
            }
            next_header = (has_more != 0).then_some(header + 1 + 2 * present.count_ones() as usize);
        }
        deltas
    }

    /// The position and normal after applying the morph channels whose bits are set in `active`.
    pub fn morph(&self, table: &[Texel], active: &[u32], weights: &[f32]) -> [Vec3; 2] {
        let mut position = Vec3::from(self.position);
        let mut normal = Self::unpack_direction(self.normal).truncate();
        let is_active =
            |channel: usize| active.get(channel / 32).is_some_and(|bits| bits >> (channel % 32) & 1 != 0);
        for delta in self.morph_deltas(table).into_iter().filter(|delta| is_active(delta.channel)) {
            position += delta.position * weights[delta.channel];
            normal += delta.normal * weights[delta.channel];
        }
        [position, normal]
    }

    /// The morphed and skinned position and normal in model space, for one character's `pose`.
    pub fn deform(&self, table: &[Texel], skeleton_lod: &SkeletonLod, pose: &[Cell]) -> [Vec3; 2] {
        let (palette, morphs) = pose.split_at(skeleton_lod.palette_texels());
        let (active, weights) = morphs.split_at(skeleton_lod.mask_texels());
        let [position, normal] = self.morph(table, bytemuck::cast_slice(active), weights.as_flattened());
        let model_from_mesh = self.model_from_mesh(|entry| skeleton_lod.format.matrix(palette, entry));
        [model_from_mesh.transform_point3(position), transform_normal(model_from_mesh.matrix3, normal)]
    }
}

/// The arguments of [`Vertex::morph`] that give the rest pose: every channel's bit, and its default weight.
pub fn default_morphs(rig: &Rig) -> (Vec<u32>, &[f32]) {
    let weights = cells(&rig.rest[rig.layout.rotations + rig.layout.vectors..]).as_flattened();
    (vec![u32::MAX; weights.len().div_ceil(32)], weights)
}

/// A vertex in the reference pose, which is where meshes are simplified and painted.
#[derive(Clone, Copy)]
pub struct Point {
    pub vertex: Vertex,
    pub position: Vec3,
    pub normal: Vec3,
    /// What the default morph weights add to `position`.
    pub default_morph: Vec3,
}
