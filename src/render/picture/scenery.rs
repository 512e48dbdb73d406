//! Draws a level through a crowd pass of its own, as one character whose parts are the chunks in view.

use std::sync::Arc;

use crate::animation::PoseRequest;
use crate::assets::world::Scenery;
use crate::error::Error;
use crate::prepare::impostors::Impostors;
use crate::prepare::{Counts, DebugView, DrawRange, Frame, Instance, MAX_VIEWS, PaletteRegion};
use crate::render::{CrowdPass, Gpu, Light, PassOptions};
use crate::scene::Shortcuts;

pub struct SceneryPass {
    pub pass: CrowdPass,
    pub scenery: Arc<Scenery>,
    casts_shadows: bool,
    palette: PaletteRegion,
    no_impostors: Impostors,
}

impl SceneryPass {
    pub fn new(
        gpu: &Gpu,
        scenery: &Arc<Scenery>,
        options: PassOptions,
        casts_shadows: bool,
    ) -> Result<Self, Error> {
        let assets = std::slice::from_ref(&scenery.asset);
        Ok(Self {
            pass: CrowdPass::new(&gpu.device, &gpu.queue, assets, options)?,
            scenery: Arc::clone(scenery),
            casts_shadows,
            palette: PaletteRegion::new(0, scenery.asset.pose(&PoseRequest::default())),
            no_impostors: Impostors::new(assets),
        })
    }

    /// Culls the chunks for the views of the crowd's frame.
    pub fn upload(&mut self, crowd: Frame, light: &Light) -> Result<(), Error> {
        let Scenery { asset, origin, chunks, .. } = &*self.scenery;
        let mut near_to_far: Vec<usize> = (0..chunks.len()).collect();
        let eye = crowd.view.eye;
        near_to_far.sort_by_cached_key(|&chunk| {
            eye.max(chunks[chunk][0]).min(chunks[chunk][1]).distance(eye).to_bits()
        });

        let mut draws: [Vec<DrawRange>; MAX_VIEWS] = Default::default();
        let mut counts = Counts::default();
        let view_count = if self.casts_shadows { 1 + crowd.shadow_count() } else { 1 };
        for mesh in near_to_far {
            let views = if crowd.shortcuts.cull { crowd.view.views_of_box(chunks[mesh]) } else { u32::MAX };
            for (view, draws) in
                draws[..view_count].iter_mut().enumerate().filter(|(view, _)| views >> view & 1 != 0)
            {
                let place = draws.len() as u32;
                draws.push(DrawRange { kind: 0, lod: 0, mesh, instances: place..place + 1 });
                let counts = if view == 0 { &mut counts.main } else { &mut counts.shadows };
                for submesh in asset.submeshes(0, mesh) {
                    counts.draw_calls += 1;
                    counts.triangles += submesh.indices.len() / 3;
                    counts.vertices += submesh.vertices;
                }
            }
        }
        let frame = Frame {
            assets: std::slice::from_ref(asset),
            view: crowd.view,
            debug_view: if *crowd.debug_view == DebugView::Normals {
                crowd.debug_view
            } else {
                &DebugView::Shaded
            },
            instances: &[Instance { position: origin.to_array(), facing: [0.0, 1.0], ..Instance::default() }],
            regions: std::slice::from_ref(&self.palette),
            instance_indices: &vec![0; chunks.len()],
            draws: draws.each_ref().map(Vec::as_slice),
            impostors: &self.no_impostors,
            gpu_culling: None,
            results: &[],
            shortcuts: Shortcuts::NONE,
            counts: &counts,
        };
        self.pass.upload(frame, light)
    }
}
