//! A [`CharacterAsset`] as other renderers read it.
//!
//! These types are copies made on request, so the packed formats behind them are free to change.

use std::ops::Range;

use glam::{Affine2, Vec2, Vec3, Vec4};

use super::CharacterAsset;
use super::atlas::{PageKind, Placement};
use crate::limits::INFLUENCES;
use crate::model::{AlphaMode, MapKind, Wrap};

/// One level of detail (LOD) of a kind of character.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Lod {
    /// How far its surface may be from the full mesh, in model units.
    pub error: f32,
    /// How many matrices its palette has.
    pub palette_len: usize,
    /// How many morph weights its pose has. Coarse LODs have none.
    pub morph_channels: usize,
    /// The most palette entries that move one of its vertices.
    pub max_influences: usize,
    /// Each part of the wardrobe, then each merged outfit. A [`Draw`](crate::frame::Draw) names one of them.
    pub meshes: Vec<Vec<Submesh>>,
}

/// Triangles that one draw call can draw. Their vertices may still differ in material.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Submesh {
    /// A range of [`CharacterAsset::indices`]: a triangle list, with counter-clockwise front faces.
    pub indices: Range<u32>,
    /// Whether fragments below their material's cutoff are discarded.
    pub is_masked: bool,
    /// Whether it is alpha-blended.
    pub is_blended: bool,
    /// Whether back faces are drawn.
    pub double_sided: bool,
    /// False for distant LODs, whose textures are baked into their vertex colours.
    pub is_textured: bool,
}

/// One vertex in the bind pose.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Vertex {
    /// In mesh space, which palette matrices take to model space.
    pub position: Vec3,
    /// A unit vector in mesh space.
    pub normal: Vec3,
    /// A unit vector in mesh space, with the bitangent's sign in `w`.
    pub tangent: Vec4,
    /// Both sets of texture coordinates.
    pub uvs: [Vec2; 2],
    /// Linear RGBA. It includes the material's base colour factor, unless a tint replaces that.
    pub color: Vec4,
    /// The tint that multiplies `color`: see [`CharacterAsset::tint_colors`].
    pub tint: Option<usize>,
    /// An index into [`CharacterAsset::materials`].
    pub material: usize,
    /// The palette entries that move it.
    pub palette_indices: [u16; INFLUENCES],
    /// The weight of each entry, strongest first. They sum to 1.
    pub weights: [f32; INFLUENCES],
    /// How its palette entries are blended: from 0 for linear blend skinning to 1 for dual quaternions.
    pub dual_quaternion_share: f32,
    /// The morph targets that move it, which apply before skinning.
    pub morph_deltas: Vec<MorphDelta>,
}

/// What one morph channel adds to a vertex at weight 1, in mesh space.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct MorphDelta {
    /// An index into [`Pose::morph_weights`](crate::frame::Pose::morph_weights).
    pub channel: usize,
    /// Added to the position.
    pub position: Vec3,
    /// Added to the normal.
    pub normal: Vec3,
    /// Added to the tangent.
    pub tangent: Vec3,
}

/// A glTF metallic-roughness material. Its base colour factor is in [`Vertex::color`].
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Material {
    /// As in the model file. May be empty.
    pub name: String,
    /// From 0 to 1.
    pub metallic: f32,
    /// From 0 to 1.
    pub roughness: f32,
    /// Linear RGB.
    pub emissive: Vec3,
    /// A factor on the normal map's X and Y.
    pub normal_scale: f32,
    /// How much of the occlusion map applies, from 0 to 1.
    pub occlusion_strength: f32,
    /// For a masked material, the alpha below which a fragment is discarded.
    pub alpha_cutoff: Option<f32>,
    /// Whether it shows its base colour without lighting.
    pub unlit: bool,
    /// sRGB, with linear alpha.
    pub base_color_map: Option<TextureMap>,
    /// Tangent space, with green up.
    pub normal_map: Option<TextureMap>,
    /// Roughness in green, and metalness in blue.
    pub metal_rough_map: Option<TextureMap>,
    /// Occlusion in red.
    pub occlusion_map: Option<TextureMap>,
    /// sRGB.
    pub emissive_map: Option<TextureMap>,
}

/// An image in an atlas page. Sample the page at `offset + size * wrap(image_from_uv * uv)`.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct TextureMap {
    /// An index into [`CharacterAsset::atlas_pages`].
    pub page: usize,
    /// The image's top left corner, in the page's texture coordinates.
    pub offset: Vec2,
    /// The image's size, in the page's texture coordinates.
    pub size: Vec2,
    /// An index into [`Vertex::uvs`].
    pub uv_set: usize,
    /// The material's texture transform.
    pub image_from_uv: Affine2,
    /// Along U and V.
    pub wrap: [Wrap; 2],
    /// Whether to magnify without filtering.
    pub nearest: bool,
}

/// A texture that holds one or several images.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct AtlasPage<'a> {
    /// Of mip 0, in pixels.
    pub width: u32,
    /// Of mip 0, in pixels.
    pub height: u32,
    /// Whether its colours are sRGB-encoded. Otherwise they are linear data.
    pub is_srgb: bool,
    /// RGBA pixels, row by row from the top. A page of several images has only the mips that keep them apart.
    pub mips: Vec<&'a [[u8; 4]]>,
}

impl CharacterAsset {
    /// Its name in the scene.
    pub fn name(&self) -> &str {
        &self.name
    }

    /// Its levels of detail, finest first.
    pub fn lods(&self) -> impl ExactSizeIterator<Item = Lod> {
        let submesh = |submesh: &super::Submesh| Submesh {
            indices: submesh.indices.clone(),
            is_masked: submesh.class.alpha == super::Alpha::Mask,
            is_blended: submesh.class.alpha == super::Alpha::Blend,
            double_sided: submesh.class.double_sided,
            is_textured: submesh.class.binding.is_some(),
        };
        self.lods.iter().map(move |lod| Lod {
            error: lod.error,
            palette_len: lod.skeleton.palette_len,
            morph_channels: lod.skeleton.morph_channels,
            max_influences: lod.influences,
            meshes: lod.meshes.iter().map(|mesh| mesh.iter().map(submesh).collect()).collect(),
        })
    }

    /// The one vertex buffer of all its meshes and LODs.
    pub fn vertices(&self) -> impl ExactSizeIterator<Item = Vertex> {
        self.geometry.vertices.iter().map(|packed| Vertex {
            position: packed.position.into(),
            normal: super::Vertex::unpack_direction(packed.normal).truncate(),
            tangent: super::Vertex::unpack_direction(packed.tangent),
            uvs: bytemuck::cast(packed.uvs),
            color: packed.linear_color(),
            tint: packed.tint(),
            material: packed.material.into(),
            palette_indices: packed.palette_indices,
            weights: packed.weights.map(|weight| f32::from(weight) / f32::from(u16::MAX)),
            dual_quaternion_share: packed.dual_share(),
            morph_deltas: packed.morph_deltas(&self.geometry.deltas),
        })
    }

    /// The one index buffer of all its meshes and LODs.
    pub fn indices(&self) -> impl ExactSizeIterator<Item = u32> {
        self.geometry.indices.iter().copied()
    }

    /// The materials of all its parts.
    pub fn materials(&self) -> impl ExactSizeIterator<Item = Material> {
        self.materials.iter().zip(&self.textures.materials).map(|(material, placed)| {
            let map = |kind: MapKind| placed.maps[kind as usize].map(texture_map);
            Material {
                name: material.name.clone(),
                metallic: material.metallic,
                roughness: material.roughness,
                emissive: material.emissive,
                normal_scale: material.normal_scale,
                occlusion_strength: material.occlusion_strength,
                alpha_cutoff: if let AlphaMode::Mask { cutoff } = material.alpha {
                    Some(cutoff)
                } else {
                    None
                },
                unlit: material.unlit,
                base_color_map: map(MapKind::BaseColor),
                normal_map: map(MapKind::Normal),
                metal_rough_map: map(MapKind::MetalRough),
                occlusion_map: map(MapKind::Occlusion),
                emissive_map: map(MapKind::Emissive),
            }
        })
    }

    /// The textures that its materials read. A page may also hold images of other kinds.
    ///
    /// A page is decoded when it is first asked for, and from then on takes 5⅓ bytes for each pixel. Kinds
    /// that share a page give slices with the same address.
    pub fn atlas_pages(&self) -> impl ExactSizeIterator<Item = AtlasPage<'_>> {
        self.textures.pages.iter().map(|page| AtlasPage {
            width: page.width,
            height: page.height,
            is_srgb: page.kind == PageKind::Color,
            mips: page.mips().iter().map(Vec::as_slice).collect(),
        })
    }

    /// For each tint, its colours in linear RGB. [`Instance::tint`](crate::frame::Instance::tint) picks one.
    pub fn tint_colors(&self) -> impl ExactSizeIterator<Item = &[Vec3]> {
        self.tints.iter().map(|tint| tint.colors.as_slice())
    }
}

fn texture_map(Placement { map, page, offset, size, .. }: Placement) -> TextureMap {
    TextureMap {
        page,
        offset,
        size,
        uv_set: map.uv_set,
        image_from_uv: map.image_from_uv,
        wrap: map.wrap,
        nearest: map.nearest,
    }
}
