//! The atlas pages that one UV set of a merged class indexes.

use glam::{UVec2, Vec2, Vec3, Vec4};

use super::swatch::{PADDING, Swatch};
use super::{Piece, paint};
use crate::assets::atlas::shelves::{self, Layout};
use crate::model::{AlphaMode, Image, Map, MapKind, Material, Primitive};

/// All of a sheet's kinds of map share one layout.
pub struct Sheet {
    uv_set: usize,
    kinds: Vec<MapKind>,
    nearest: bool,
    page_side: u32,
    swatches: Vec<Swatch>,
    layouts: Vec<Layout>,
}

impl Sheet {
    /// The second sheet has the kinds that some piece lays out unlike its first map, as baked occlusion
    /// often is. The first has the rest.
    pub fn for_class(pieces: &[Piece], page_side: u32) -> [Self; 2] {
        let follows_first = |piece: &Piece, kind: MapKind| {
            let uvs = |map: &Map| &piece.primitive.uv_sets[map.uv_set];
            let first = piece.material.maps.iter().flatten().next();
            piece.material.map(kind).zip(first).is_none_or(|(map, first)| uvs(map) == uvs(first))
        };
        let (first, second) =
            MapKind::ALL.into_iter().partition(|&kind| pieces.iter().all(|piece| follows_first(piece, kind)));
        let nearest = pieces.iter().flat_map(|piece| piece.material.all_maps()).all(|map| map.nearest);
        [(0, first), (1, second)].map(|(uv_set, kinds)| Self {
            uv_set,
            kinds,
            nearest,
            page_side,
            swatches: Vec::new(),
            layouts: Vec::new(),
        })
    }

    /// Makes room for `piece` on both `sheets`, and returns its swatch on each. Its UVs become points of
    /// their planes. On failure nothing has changed, and the error says why.
    pub fn add(
        sheets: &mut [Self; 2],
        piece: &mut Piece,
        images: &[Image],
    ) -> Result<[usize; 2], &'static str> {
        let shares = sheets.each_ref().map(|sheet| sheet.share_of(&piece.material));
        let [first, second] = shares.each_ref().map(|share| uvs_for(share, &piece.primitive));
        let mut primitive = Primitive { uv_sets: [first?, second?], ..piece.primitive.clone() };
        let [first, second] = sheets.each_ref().map(|&Self { uv_set, nearest, page_side, .. }| {
            Swatch::new(shares[uv_set].clone(), &mut primitive, uv_set, images, nearest, page_side)
        });
        let swatches = [(0, first?), (1, second?)];
        piece.primitive = primitive;
        Ok(swatches.map(|(set, swatch)| swatch.join(&mut sheets[set].swatches, sheets[set].page_side)))
    }

    /// Lays out and paints the pages. Returns a material for each, with the sheet's maps and factors.
    pub fn paint(&mut self, images: &mut Vec<Image>) -> Vec<Material> {
        let cells: Vec<(usize, UVec2)> = self.swatches.iter().map(Swatch::cell_size).enumerate().collect();
        let side = cells.iter().map(|cell| cell.1.max_element()).fold(self.page_side, u32::max);
        (self.layouts, _) = shelves::arrange(cells, side.next_multiple_of(PADDING), PADDING);
        let sampler = Map { uv_set: self.uv_set, nearest: self.nearest, ..Map::new(0) };
        self.layouts.iter().map(|layout| paint::material(layout, &self.swatches, sampler, images)).collect()
    }

    /// Takes points of a swatch's plane to the UVs of its page, and returns that page.
    pub fn remap(&self, swatch: usize, points: &mut [Vec2]) -> usize {
        let corner_in = |layout: &Layout| layout.corners.iter().find(|it| it.0 == swatch).map(|it| it.1);
        let found =
            self.layouts.iter().enumerate().find_map(|(page, layout)| Some((page, corner_in(layout)?)));
        let (page, corner) = found.expect("a page is as large as the largest cell");
        for point in points {
            *point = (corner.as_vec2() + self.swatches[swatch].texel_of(*point))
                / self.layouts[page].size.as_vec2();
        }
        page
    }

    /// What this sheet has to show of `material`. Factors that it leaves to others are zero.
    fn share_of(&self, material: &Material) -> Material {
        let has = |kind| self.kinds.contains(&kind);
        let mut share = Material { name: String::new(), base_color: Vec4::ONE, ..material.clone() };
        share.maps = MapKind::ALL.map(|kind| material.map(kind).copied().filter(|_| has(kind)));
        share.opacity_map.take_if(|_| !has(MapKind::BaseColor));
        if !has(MapKind::MetalRough) {
            (share.metallic, share.roughness) = (0.0, 0.0);
        }
        if !has(MapKind::Emissive) {
            share.emissive = Vec3::ZERO;
        }
        if let AlphaMode::Mask { cutoff } = &mut share.alpha {
            // Only a cutoff of zero, which shows everything, cannot be had by dimming vertices.
            *cutoff = if *cutoff > 0.0 { 1.0 } else { 0.0 };
        }
        share
    }
}

/// The UVs that all maps of `material` use; zeros where there are none.
fn uvs_for(material: &Material, primitive: &Primitive) -> Result<Vec<Vec2>, &'static str> {
    let mut sets = material.all_maps().map(|map| &primitive.uv_sets[map.uv_set]);
    let mut uvs = sets.next().cloned().unwrap_or_default();
    if sets.any(|other| *other != uvs) {
        return Err("its maps are spread over the UV sets unlike those of the others");
    }
    uvs.resize(primitive.positions.len(), Vec2::ZERO);
    Ok(uvs)
}
