//! The atlas pages for one UV set of a merged class of materials.

use glam::{UVec2, Vec2, Vec3, Vec4};

use super::chart::{Chart, PADDING};
use super::{SourcePrimitive, paint};
use crate::assets::atlas::shelves::{self, Layout};
use crate::model::{AlphaMode, Image, Map, MapKind, Material, Primitive};

/// The pages for one UV set. All kinds of map in an atlas share one layout.
pub struct Atlas {
    uv_set: usize,
    kinds: Vec<MapKind>,
    nearest: bool,
    page_side: u32,
    charts: Vec<Chart>,
    layouts: Vec<Layout>,
}

impl Atlas {
    /// Divides the kinds of map between two atlases. A kind goes to the second atlas if some primitive gives
    /// it different UVs from that primitive's first map, as is common for baked occlusion.
    pub fn for_class(sources: &[SourcePrimitive], page_side: u32) -> [Self; 2] {
        let follows_first = |source: &SourcePrimitive, kind: MapKind| {
            let uvs = |map: &Map| &source.primitive.uv_sets[map.uv_set];
            let first = source.material.maps.iter().flatten().next();
            source.material.map(kind).zip(first).is_none_or(|(map, first)| uvs(map) == uvs(first))
        };
        let (first, second) = MapKind::ALL
            .into_iter()
            .partition(|&kind| sources.iter().all(|source| follows_first(source, kind)));
        let nearest = sources.iter().flat_map(|source| source.material.all_maps()).all(|map| map.nearest);
        [(0, first), (1, second)].map(|(uv_set, kinds)| Self {
            uv_set,
            kinds,
            nearest,
            page_side,
            charts: Vec::new(),
            layouts: Vec::new(),
        })
    }

    /// Adds `source` to both `atlases`, and returns its chart index in each. The primitive's UVs are converted
    /// to the charts' texture space. On failure nothing has changed, and the error says why.
    pub fn add(
        atlases: &mut [Self; 2],
        source: &mut SourcePrimitive,
        images: &[Image],
    ) -> Result<[usize; 2], &'static str> {
        let subsets = atlases.each_ref().map(|atlas| atlas.material_subset(&source.material));
        let [first, second] = subsets.each_ref().map(|subset| uvs_for(subset, &source.primitive));
        let mut primitive = Primitive { uv_sets: [first?, second?], ..source.primitive.clone() };
        let [first, second] = atlases.each_ref().map(|&Self { uv_set, nearest, page_side, .. }| {
            Chart::new(subsets[uv_set].clone(), &mut primitive, uv_set, images, nearest, page_side)
        });
        let charts = [(0, first?), (1, second?)];
        source.primitive = primitive;
        Ok(charts.map(|(set, chart)| chart.insert_into(&mut atlases[set].charts, atlases[set].page_side)))
    }

    /// Lays out and paints the pages. Returns a material for each page, with this atlas's maps and factors.
    pub fn paint(&mut self, images: &mut Vec<Image>) -> Vec<Material> {
        let cells: Vec<(usize, UVec2)> = self.charts.iter().map(Chart::cell_size).enumerate().collect();
        let side = cells.iter().map(|cell| cell.1.max_element()).fold(self.page_side, u32::max);
        (self.layouts, _) = shelves::arrange(cells, side.next_multiple_of(PADDING), PADDING);
        let sampler = Map { uv_set: self.uv_set, nearest: self.nearest, ..Map::new(0) };
        self.layouts.iter().map(|layout| paint::material(layout, &self.charts, sampler, images)).collect()
    }

    /// Converts `points` from a chart's texture space to UVs on its page. Returns the page's index.
    pub fn remap(&self, chart: usize, points: &mut [Vec2]) -> usize {
        let corner_in = |layout: &Layout| layout.corners.iter().find(|it| it.0 == chart).map(|it| it.1);
        let found =
            self.layouts.iter().enumerate().find_map(|(page, layout)| Some((page, corner_in(layout)?)));
        let (page, corner) = found.expect("a page is as large as the largest cell");
        for point in points {
            *point =
                (corner.as_vec2() + self.charts[chart].texel_of(*point)) / self.layouts[page].size.as_vec2();
        }
        page
    }

    /// The maps and factors of `material` that belong in this atlas. The other atlas's factors are set to
    /// zero.
    fn material_subset(&self, material: &Material) -> Material {
        let has = |kind| self.kinds.contains(&kind);
        let mut subset = Material { name: String::new(), base_color: Vec4::ONE, ..material.clone() };
        subset.maps = MapKind::ALL.map(|kind| material.map(kind).copied().filter(|_| has(kind)));
        subset.opacity_map.take_if(|_| !has(MapKind::BaseColor));
        if !has(MapKind::MetalRough) {
            subset.metallic = 0.0;
            subset.roughness = 0.0;
        }
        if !has(MapKind::Emissive) {
            subset.emissive = Vec3::ZERO;
        }
        if let AlphaMode::Mask { cutoff } = &mut subset.alpha {
            // Scaling vertex alpha can reproduce any cutoff except zero, which shows everything. So charts
            // differ only in whether their cutoff is zero.
            *cutoff = if *cutoff > 0.0 { 1.0 } else { 0.0 };
        }
        subset
    }
}

/// The UVs that all maps of `material` share, or zeros if there are none.
fn uvs_for(material: &Material, primitive: &Primitive) -> Result<Vec<Vec2>, &'static str> {
    let mut sets = material.all_maps().map(|map| &primitive.uv_sets[map.uv_set]);
    let mut uvs = sets.next().cloned().unwrap_or_default();
    if sets.any(|other| *other != uvs) {
        return Err("its maps are spread over the UV sets unlike those of the others");
    }
    uvs.resize(primitive.positions.len(), Vec2::ZERO);
    Ok(uvs)
}
