//! The character that the user has selected: what the HUD shows of it, and the edits that it offers.

use glam::{Vec2, Vec3};
use hecs::Entity;

use crate::assets::{CharacterAsset, OutfitChoices};
use crate::crowd::{
    ClipId, Member, MorphId, MorphWeights, Mover, Outfit, Playback, Snapshot, StateId, Transform,
};
use crate::engine::Engine;
use crate::random::Random;

/// The selected character's current state.
pub struct Selected<'a> {
    pub id: u32,
    pub asset: &'a CharacterAsset,
    /// The names of the kind's states. `state` indexes the current one.
    pub states: Vec<&'a str>,
    pub state: Option<usize>,
    /// The clip that is playing or fading in. `None` for the rest pose.
    pub clip: Option<usize>,
    /// The name and weight of each clip in the pose, including clips that are fading out.
    pub clips: Vec<(&'a str, f32)>,
    /// The name and weight of each active layer.
    pub layers: Vec<(&'a str, f32)>,
    /// The ground speed, in metres per second.
    pub speed: f32,
    pub lod: usize,
    /// Each morph's overriding weight, if it has one.
    pub morphs: Vec<Option<f32>>,
    /// `None` if the wardrobe offers no choice.
    pub outfit: Option<OutfitChoices>,
    /// In world space: the centre of the rest pose's box, and the centre of that box's top face.
    pub center: Vec3,
    pub top: Vec3,
    /// The diagonal of the rest pose's box, in metres.
    pub size: f32,
}

/// A change to the selected character. Indices refer to the lists of the character's kind.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Edit {
    /// Leaves the state machine, stops walking, and plays this clip in place.
    Clip(usize),
    /// Enters this state, and continues the state machine from there.
    State(usize),
    /// Overrides a morph's weight, or with `None` removes the override.
    Morph(usize, Option<f32>),
    Outfit(OutfitChoices),
}

/// `None` if `entity` has despawned.
pub fn selected(engine: &Engine, entity: Entity) -> Option<Selected<'_>> {
    let Snapshot { kind, request, world_from_model } = engine.snapshot(entity)?;
    type Extras<'a> = (Option<&'a Mover>, Option<&'a MorphWeights>, Option<&'a Outfit>);
    let mut query = engine.world().query_one::<(&Member, &Transform, &Playback, Extras)>(entity);
    let (member, transform, playback, (mover, overrides, outfit)) = query.get().ok()?;

    let asset = &*kind.asset;
    let clip_name = |index: usize| asset.clips.get(index).map_or("(rest)", |clip| &clip.name);
    let layer_name = |index: usize| kind.spec.layers.get_index(index).map_or("", |(name, _)| name);
    let [min, max] = asset.bounds.rest;
    let middle = min.midpoint(max);
    Some(Selected {
        id: member.id(),
        asset,
        states: kind.spec.states.keys().map(String::as_str).collect(),
        state: engine.state(entity).and_then(|name| kind.spec.states.get_index_of(name)),
        clip: Some(playback.clip().index()).filter(|&clip| clip < asset.clips.len()),
        clips: request.clips.iter().map(|sample| (clip_name(sample.index), sample.weight)).collect(),
        layers: request.layers.iter().map(|sample| (layer_name(sample.index), sample.weight)).collect(),
        speed: mover.map_or(Vec2::ZERO, Mover::velocity).length(),
        lod: engine.lod(entity)?,
        morphs: (0..asset.morphs.len()).map(|morph| overrides?.get(MorphId(morph))).collect(),
        outfit: outfit.map(|outfit| outfit.0),
        center: world_from_model.transform_point3(middle),
        top: world_from_model.transform_point3(middle.with_y(max.y)),
        size: asset.bounds.size() * asset.scale * transform.scale.abs(),
    })
}

/// The character with this [`Member::id`], if it exists.
pub fn entity_with_id(engine: &Engine, id: u32) -> Option<Entity> {
    let mut query = engine.world().query::<(Entity, &Member)>();
    query.iter().find(|(_, member)| member.id() == id).map(|(entity, _)| entity)
}

/// Does nothing if `entity` has despawned.
pub fn apply_edit(engine: &mut Engine, entity: Entity, edit: Edit, fade_seconds: f32) {
    match edit {
        Edit::Clip(clip) => {
            _ = engine.play(entity, Playback::new(ClipId(clip as u16)), fade_seconds);
            if let Ok(mover) = engine.world_mut().query_one_mut::<&mut Mover>(entity) {
                mover.pace = 0.0;
            }
        }
        Edit::State(state) => _ = engine.enter(entity, StateId(state as u16), fade_seconds),
        Edit::Morph(morph, weight) => {
            let overrides = engine.world_mut().query_one_mut::<&mut MorphWeights>(entity);
            let mut overrides = overrides.map(std::mem::take).unwrap_or_default();
            match weight {
                Some(weight) => overrides.set(MorphId(morph), weight),
                None => overrides.release(MorphId(morph)),
            }
            _ = engine.world_mut().insert_one(entity, overrides);
        }
        Edit::Outfit(choices) => {
            if let Ok(outfit) = engine.world_mut().query_one_mut::<&mut Outfit>(entity) {
                outfit.0 = choices;
            }
        }
    }
}

/// Picks a different random outfit for `only`, or for every character. `round` seeds the choice.
pub fn change_outfits(engine: &mut Engine, only: Option<Entity>, round: u64) {
    /// Limits the retries, because the wardrobe's weights may allow no other outfit.
    const MAX_ATTEMPTS: usize = 64;
    let random = Random::new(engine.seed()).fork(!round);
    for (entity, member, outfit) in &mut engine.world().query::<(Entity, &Member, &mut Outfit)>() {
        if only.is_none_or(|only| only == entity) {
            let mut random = random.fork(member.id().into());
            let wardrobe = &engine.assets()[usize::from(member.kind)].wardrobe;
            let mut candidates = (0..MAX_ATTEMPTS).map(|_| wardrobe.draw(|| random.unit()));
            outfit.0 = candidates.find(|candidate| *candidate != outfit.0).unwrap_or(outfit.0);
        }
    }
}

/// The distinct names of the joints that skin any character's vertices.
pub fn joint_names(engine: &Engine) -> impl Iterator<Item = &str> {
    let names = engine.assets().iter().flat_map(|asset| {
        asset.rig.palette.iter().map(|entry| asset.node_names.names[asset.joint_nodes[entry.joint]].as_str())
    });
    names.filter(|name| !name.is_empty()).collect::<indexmap::IndexSet<_>>().into_iter()
}
