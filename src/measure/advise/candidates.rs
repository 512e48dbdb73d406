//! The changes worth trying on a scene. Each is a list of overrides, so `bench --set` can repeat it.

use std::collections::HashSet;

use serde::Serialize;

use crate::assets::CharacterAsset;
use crate::crowd::Kind;
use crate::engine::Engine;
use crate::format::plural;
use crate::measure::Report;
use crate::scene::{CullTechnique, Description, Override, PoseTechnique};

/// With more kinds than this, each change is tried on all of them at once.
const MAX_KINDS_APART: usize = 3;
/// The level that is forced on a kind that has so many.
const FORCED_LOD: usize = 2;
/// Smaller images cost too little to be worth a trial.
const MIN_TEXTURE_SIDE: u32 = 128;

#[derive(Clone, Debug)]
pub struct Candidate {
    pub name: String,
    pub set: Vec<String>,
    /// Candidates with the same subject exclude each other.
    pub subject: String,
    pub cost: Cost,
}

/// What a change gives up, in words, by where that can be measured.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Cost {
    Nothing,
    /// It shows in the characters' shapes, and so in the picture too.
    Shape(&'static str),
    Picture(&'static str),
}

#[derive(Debug, Serialize)]
pub struct NotTried {
    pub name: String,
    pub why: String,
}

#[derive(Default)]
pub struct Candidates {
    pub list: Vec<Candidate>,
    pub not_tried: Vec<NotTried>,
}

/// The kind that kind `index` is `like`, through any others, or else itself. A key of that one reaches them all, so
/// they can only be changed together.
fn family(scene: &Description, index: usize) -> &str {
    let (name, _) = scene.characters.get_index(index).expect("a kind of the scene");
    std::iter::successors(Some(name), |&name| scene.characters[name].like.as_ref()).last().unwrap_or(name)
}

impl Candidates {
    /// `baseline` is a run of `engine`'s scene, which says what settings are in force.
    pub fn new(engine: &Engine, baseline: &Report) -> Self {
        let mut candidates = Self::default();
        let scene = engine.scene();
        let crowds = &scene.description.crowds;
        let is_used = |kind: usize| (0..crowds.len()).any(|crowd| scene.character_of(crowd) == kind);
        let kinds = engine.kinds().iter().enumerate().filter(|&(index, _)| is_used(index));
        let kinds =
            Vec::from_iter(kinds.map(|(index, kind)| (index, kind, family(&scene.description, index))));
        let families = HashSet::<&str>::from_iter(kinds.iter().map(|&(.., family)| family));
        for (index, kind, family) in kinds {
            let mut own = Self::default();
            own.add_caps(&kind.asset, baseline.settings.render);
            own.add_layers(engine, index, kind);
            candidates.add_of_kind(own, if families.len() <= MAX_KINDS_APART { family } else { "all kinds" });
        }
        candidates.add_behaviour(&scene.description);
        candidates.add_shortcuts(engine);
        candidates.add_picture(baseline);
        candidates.add_techniques(baseline);
        candidates
    }

    fn add(
        &mut self,
        subject: &str,
        name: impl Into<String>,
        set: impl IntoIterator<Item = String>,
        cost: Cost,
    ) {
        let set = Vec::from_iter(set);
        if !set.is_empty() {
            self.list.push(Candidate { name: name.into(), set, subject: subject.into(), cost });
        }
    }

    /// For a change that only a GPU would notice.
    fn add_if_drawn(&mut self, is_drawn: bool, subject: &str, name: &str, set: String, cost: Cost) {
        if is_drawn {
            self.add(subject, name, [set], cost);
        } else {
            self.not_tried.push(NotTried { name: name.into(), why: "nothing was drawn".into() });
        }
    }

    /// Takes over the candidates of one kind. They join the same ones of other kinds in `group`.
    fn add_of_kind(&mut self, own: Self, group: &str) {
        let named = |name: &str| format!("{group}: {name}");
        for Candidate { name, set, subject, cost } in own.list {
            match self.list.iter_mut().find(|other| other.name == named(&name)) {
                Some(other) => other.set.extend(set),
                None => self.add(&named(&subject), named(&name), set, cost),
            }
        }
        for NotTried { name, why } in own.not_tried {
            if self.not_tried.iter().all(|other| other.name != named(&name)) {
                self.not_tried.push(NotTried { name: named(&name), why });
            }
        }
    }

    fn add_caps(&mut self, asset: &CharacterAsset, is_drawn: bool) {
        let key = |cap: &str, value: usize| {
            format!("characters.{}.caps.{cap}={value}", Override::step(&asset.name))
        };
        let full = &asset.lods[0];
        let morphs = asset.morphs.iter().filter(|morph| morph.moves()).count();
        // Each cap with the count that it cuts, the fewest that is worth keeping, and the quarters to keep.
        let shares = [
            ("joints", full.skeleton.joints, 4, [3, 2], "small joints follow their parents"),
            ("triangles", full.max_triangles, 100, [2, 1], "detail of the surface"),
            ("morphs", morphs, 0, [1, 0], "faces and builds"),
        ];
        for (cap, count, fewest, quarters, loses) in shares {
            for quarters in quarters {
                let kept = count * quarters / 4;
                if count > 0 && kept >= fewest && (kept > 0 || quarters == 0) {
                    let share = ["no", "a quarter of the", "half of the", "three quarters of the"][quarters];
                    self.add(cap, format!("{share} {cap}"), [key(cap, kept)], Cost::Shape(loses));
                }
            }
        }
        for kept in [2, 1].into_iter().filter(|&kept| kept < full.influences) {
            let name = format!("{} for each vertex", plural(kept, "influence"));
            self.add("influences", name, [key("influences", kept)], Cost::Shape("smooth bends"));
        }
        if asset.lods.len() > FORCED_LOD + 1 {
            let name = format!("level of detail {FORCED_LOD} at best");
            self.add("lod", name, [key("lod", FORCED_LOD)], Cost::Shape("detail from close by"));
        }
        let side = asset.textures.largest_image_side();
        if side >= MIN_TEXTURE_SIDE {
            let set = key("texture_size", side as usize / 4);
            let cost = Cost::Picture("sharp textures from close by");
            self.add_if_drawn(is_drawn, "textures", "textures a quarter as wide", set, cost);
        }
    }

    /// A layer costs nothing at a weight of 0, which the layer, any state and any crowd may raise.
    fn add_layers(&mut self, engine: &Engine, index: usize, kind: &Kind) {
        let scene = engine.scene();
        let character = format!("characters.{}", Override::step(&kind.asset.name));
        for (name, layer) in &kind.spec.layers {
            let step = Override::step(name);
            let own = (layer.weight > 0.0).then(|| format!("{character}.layers.{step}.weight=0"));
            let states = kind.spec.states.iter().filter(|(_, state)| state.layers.contains_key(name));
            let states = states.flat_map(|(state_name, state)| {
                let table = format!("{character}.states.{}.layers", Override::step(state_name));
                // A kind that is `like` another inherits this table only if it gives no key of it.
                let weights =
                    state.layers.iter().filter(|&(other, _)| other == name || kind.spec.like.is_some());
                weights.map(move |(other, &weight)| {
                    format!("{table}.{}={}", Override::step(other), if other == name { 0.0 } else { weight })
                })
            });
            let crowds = scene.description.crowds.iter().enumerate();
            let crowds = crowds.filter(|(crowd, spec)| {
                scene.character_of(*crowd) == index && spec.layers.contains_key(name)
            });
            let set = own
                .into_iter()
                .chain(states)
                .chain(crowds.map(|(crowd, _)| format!("crowds.{crowd}.layers.{step}=0")));
            self.add(
                &format!("layer {name}"),
                format!("no layer {name}"),
                set,
                Cost::Shape("that layer's motion"),
            );
        }
    }

    fn add_behaviour(&mut self, scene: &Description) {
        let crowds = || scene.crowds.iter().enumerate();
        let radii = crowds()
            .filter(|(_, spec)| spec.radius.is_some())
            .map(|(crowd, _)| format!("crowds.{crowd}.radius=false"));
        self.add("avoidance", "no avoidance", radii, Cost::Picture("characters walk through each other"));
        let gazes = crowds()
            .filter(|(_, spec)| spec.look_at.is_some())
            .map(|(crowd, _)| format!("crowds.{crowd}.look_at=false"));
        self.add("gazes", "no gazes", gazes, Cost::Shape("heads no longer turn"));
    }

    fn add_shortcuts(&mut self, engine: &Engine) {
        let tuning = engine.tuning();
        let shortcuts = tuning.shortcuts;
        let within_quality = Cost::Picture("errors within `quality`");
        let all = [
            ("cull", shortcuts.cull, Cost::Nothing),
            ("occlusion", shortcuts.occlusion, Cost::Nothing),
            ("lod", shortcuts.lod, within_quality),
            ("throttle", shortcuts.throttle, within_quality),
            ("share", shortcuts.share, within_quality),
        ];
        // No key can switch on what a flag has switched off.
        let is_as_written = shortcuts == engine.scene().description.shortcuts;
        for (name, _, cost) in all.into_iter().filter(|&(_, is_on, _)| is_as_written && !is_on) {
            self.add(name, format!("the shortcut {name}"), [format!("shortcuts.{name}=true")], cost);
        }
        for factor in
            [2.0, 4.0].into_iter().filter(|_| shortcuts.lod || shortcuts.throttle || shortcuts.share)
        {
            let pixels = tuning.quality * factor;
            let cost = Cost::Picture("distant characters are coarser, and posed less often");
            self.add(
                "quality",
                format!("an error of {pixels} pixels"),
                [format!("render.quality={pixels}")],
                cost,
            );
        }
    }

    fn add_picture(&mut self, baseline: &Report) {
        let settings = &baseline.settings;
        if settings.shadow_cascades > 2 {
            let cost = Cost::Picture("sharp shadows");
            self.add("shadows", "2 shadow cascades", ["render.shadows.cascades=2".into()], cost);
        }
        if settings.shadow_cascades > 0 {
            self.add("shadows", "no shadows", ["render.shadows=false".into()], Cost::Picture("all shadows"));
        }
        if settings.msaa > 1 {
            self.add_if_drawn(
                settings.render,
                "msaa",
                "no MSAA",
                "render.msaa=1".into(),
                Cost::Picture("smooth edges"),
            );
        }
    }

    fn add_techniques(&mut self, baseline: &Report) {
        let settings = &baseline.settings;
        for pose in PoseTechnique::ALL.into_iter().filter(|&pose| pose != settings.pipeline.pose) {
            let (name, cost) = match pose {
                PoseTechnique::Cpu => ("poses on the CPU", Cost::Nothing),
                PoseTechnique::Gpu => ("poses on the GPU", Cost::Nothing),
                PoseTechnique::Baked => {
                    ("baked poses", Cost::Shape("blends, fades, layers, look-at, IK and morphs"))
                }
            };
            let can_run = settings.render || pose != PoseTechnique::Gpu;
            self.add_if_drawn(can_run, "pose", name, format!("pipeline.pose={}", pose.name()), cost);
        }
        let (name, cull) = match settings.pipeline.cull {
            CullTechnique::Gpu => ("culling on the CPU", CullTechnique::Cpu),
            _ => ("culling on the GPU", CullTechnique::Gpu),
        };
        self.add_if_drawn(
            settings.render,
            "culling",
            name,
            format!("pipeline.cull={}", cull.name()),
            Cost::Nothing,
        );
    }
}
