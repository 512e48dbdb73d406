//! The character that the user has selected: what the HUD shows of it, and the edits that it offers.

use glam::{Vec2, Vec3};
use hecs::Entity;

use crate::assets::{CharacterAsset, OutfitChoices};
use crate::crowd::{
    ClipId, Member, MorphId, MorphWeights, Mover, Outfit, Playback, Snapshot, StateId, Transform,
};
use crate::engine::Engine;
use crate::random::Random;

/// A character at this moment.
pub struct Selected<'a> {
    pub id: u32,
    pub character: &'a CharacterAsset,
    /// Its kind's states, and the one that it is in.
    pub states: Vec<&'a str>,
    pub state: Option<usize>,
    /// The clip that it plays or is fading to, unless it is at rest.
    pub clip: Option<usize>,
    /// The name and weight of each clip that shows, those that are fading out included.
    pub clips: Vec<(&'a str, f32)>,
    /// The same for each layer that shows.
    pub layers: Vec<(&'a str, f32)>,
    /// Over the ground, in metres a second.
    pub speed: f32,
    pub level: usize,
    /// The weight that each morph is held at.
    pub morphs: Vec<Option<f32>>,
    /// `None` if its wardrobe leaves no choice.
    pub outfit: Option<OutfitChoices>,
    /// In the world: the middle of its rest pose, and the point above that at the height of its top.
    pub center: Vec3,
    pub top: Vec3,
    /// The diagonal of its rest pose, in metres.
    pub size: f32,
}

/// Indices are those of the character's own lists.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Edit {
    /// It leaves its state machine and stops walking, to play this clip on the spot.
    Clip(usize),
    /// Its state machine runs on from this state.
    State(usize),
    /// Holds a morph at a weight, or gives it back to the clips.
    Morph(usize, Option<f32>),
    Outfit(OutfitChoices),
}

/// `None` if `entity` has despawned.
pub fn selected(engine: &Engine, entity: Entity) -> Option<Selected<'_>> {
    let Snapshot { kind, request, world_from_model } = engine.snapshot(entity)?;
    type Extras<'a> = (Option<&'a Mover>, Option<&'a MorphWeights>, Option<&'a Outfit>);
    let mut query = engine.world().query_one::<(&Member, &Transform, &Playback, Extras)>(entity);
    let (member, transform, playback, (mover, held, outfit)) = query.get().ok()?;

    let character = &*kind.asset;
    let clip_name = |index: usize| character.clips.get(index).map_or("(rest)", |clip| &clip.name);
    let layer_name = |index: usize| kind.spec.layers.get_index(index).map_or("", |(name, _)| name);
    let [low, high] = character.bounds.rest;
    let middle = low.midpoint(high);
    Some(Selected {
        id: member.id(),
        character,
        states: kind.spec.states.keys().map(String::as_str).collect(),
        state: engine.state(entity).and_then(|name| kind.spec.states.get_index_of(name)),
        clip: Some(playback.clip().index()).filter(|&clip| clip < character.clips.len()),
        clips: request.clips.iter().map(|sample| (clip_name(sample.index), sample.weight)).collect(),
        layers: request.layers.iter().map(|sample| (layer_name(sample.index), sample.weight)).collect(),
        speed: mover.map_or(Vec2::ZERO, Mover::velocity).length(),
        level: engine.lod(entity)?,
        morphs: (0..character.morphs.len()).map(|morph| held?.get(MorphId(morph))).collect(),
        outfit: outfit.map(|outfit| outfit.0),
        center: world_from_model.transform_point3(middle),
        top: world_from_model.transform_point3(middle.with_y(high.y)),
        size: character.bounds.size() * character.scale * transform.scale.abs(),
    })
}

/// The character with this [`Member::id`], if it is there.
pub fn entity_with_id(engine: &Engine, id: u32) -> Option<Entity> {
    let mut query = engine.world().query::<(Entity, &Member)>();
    query.iter().find(|(_, member)| member.id() == id).map(|(entity, _)| entity)
}

/// Does nothing if `entity` has despawned.
pub fn apply_edit(engine: &mut Engine, entity: Entity, change: Edit, fade_seconds: f32) {
    match change {
        Edit::Clip(clip) => {
            _ = engine.play(entity, Playback::new(ClipId(clip as u16)), fade_seconds);
            if let Ok(mover) = engine.world_mut().query_one_mut::<&mut Mover>(entity) {
                mover.pace = 0.0;
            }
        }
        Edit::State(state) => _ = engine.enter(entity, StateId(state as u16), fade_seconds),
        Edit::Morph(morph, weight) => {
            let held = engine.world_mut().query_one_mut::<&mut MorphWeights>(entity);
            let mut held = held.map(std::mem::take).unwrap_or_default();
            match weight {
                Some(weight) => held.set(MorphId(morph), weight),
                None => held.release(MorphId(morph)),
            }
            _ = engine.world_mut().insert_one(entity, held);
        }
        Edit::Outfit(choices) => {
            if let Ok(outfit) = engine.world_mut().query_one_mut::<&mut Outfit>(entity) {
                outfit.0 = choices;
            }
        }
    }
}

/// Draws new clothes for `only`, or for everyone. Each `round` gives others.
pub fn change_clothes(engine: &mut Engine, only: Option<Entity>, round: u64) {
    /// The wardrobe's weights may leave nothing else to draw.
    const MAX_DRAWS: usize = 64;
    let random = Random::new(engine.seed()).fork(!round);
    for (entity, member, outfit) in &mut engine.world().query::<(Entity, &Member, &mut Outfit)>() {
        if only.is_none_or(|only| only == entity) {
            let mut random = random.fork(member.id().into());
            let wardrobe = &engine.assets()[usize::from(member.kind)].wardrobe;
            let mut draws = (0..MAX_DRAWS).map(|_| wardrobe.draw(|| random.unit()));
            outfit.0 = draws.find(|drawn| *drawn != outfit.0).unwrap_or(outfit.0);
        }
    }
}

/// The names of the joints that move some character's vertices, each once.
pub fn joint_names(engine: &Engine) -> impl Iterator<Item = &str> {
    let names = engine.assets().iter().flat_map(|asset| {
        asset.rig.palette.iter().map(|entry| asset.node_names.names[asset.joint_nodes[entry.joint]].as_str())
    });
    names.filter(|name| !name.is_empty()).collect::<indexmap::IndexSet<_>>().into_iter()
}
