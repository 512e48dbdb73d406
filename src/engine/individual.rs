//! One character as a person would describe it, and the changes that one can make to it.

use glam::{Vec2, Vec3};
use hecs::Entity;

use super::Engine;
use crate::assets::{CharacterAsset, OutfitChoices};
use crate::crowd::{ClipId, Member, MorphId, MorphWeights, Mover, Outfit, Playback, StateId, Transform};
use crate::random::Random;

/// A character at this moment.
pub struct Individual<'a> {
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
pub enum Change {
    /// It leaves its state machine and stops walking, to play this clip on the spot.
    Clip(usize),
    /// Its state machine runs on from this state.
    State(usize),
    /// Holds a morph at a weight, or gives it back to the clips.
    Morph(usize, Option<f32>),
    Outfit(OutfitChoices),
}

impl Engine {
    /// `None` if `entity` has despawned.
    pub(crate) fn individual(&self, entity: Entity) -> Option<Individual<'_>> {
        let (kind, request, world_from_model) = self.crowds.request(entity)?;
        type Extras<'a> = (Option<&'a Mover>, Option<&'a MorphWeights>, Option<&'a Outfit>);
        let mut query = self.world().query_one::<(&Member, &Transform, &Playback, Extras)>(entity);
        let (member, transform, playback, (mover, held, outfit)) = query.get().ok()?;

        let character = &*kind.character;
        let clip_name = |index: usize| character.clips.get(index).map_or("(rest)", |clip| &clip.name);
        let layer_name = |index: usize| kind.spec.layers.get_index(index).map_or("", |(name, _)| name);
        let [low, high] = character.bounds.rest;
        let middle = low.midpoint(high);
        Some(Individual {
            id: member.id(),
            character,
            states: kind.spec.states.keys().map(String::as_str).collect(),
            state: self.state(entity).and_then(|name| kind.spec.states.get_index_of(name)),
            clip: Some(playback.clip().index()).filter(|&clip| clip < character.clips.len()),
            clips: request.clips.iter().map(|sample| (clip_name(sample.index), sample.weight)).collect(),
            layers: request.layers.iter().map(|sample| (layer_name(sample.index), sample.weight)).collect(),
            speed: mover.map_or(Vec2::ZERO, Mover::velocity).length(),
            level: self.crowds.level(entity)?,
            morphs: (0..character.morphs.len()).map(|morph| held?.get(MorphId(morph))).collect(),
            outfit: outfit.map(|outfit| outfit.0),
            center: world_from_model.transform_point3(middle),
            top: world_from_model.transform_point3(middle.with_y(high.y)),
            size: character.bounds.size() * character.scale * transform.scale.abs(),
        })
    }

    /// The character with this [`Member::id`], if it is there.
    pub(crate) fn entity_with_id(&self, id: u32) -> Option<Entity> {
        let mut query = self.world().query::<(Entity, &Member)>();
        query.iter().find(|(_, member)| member.id() == id).map(|(entity, _)| entity)
    }

    /// Does nothing if `entity` has despawned.
    pub(crate) fn change(&mut self, entity: Entity, change: Change, fade_seconds: f32) {
        let world = &mut self.crowds.world;
        match change {
            Change::Clip(clip) => {
                _ = self.play(entity, Playback::new(ClipId(clip as u16)), fade_seconds);
                if let Ok(mover) = self.crowds.world.query_one_mut::<&mut Mover>(entity) {
                    mover.pace = 0.0;
                }
            }
            Change::State(state) => _ = self.enter(entity, StateId(state as u16), fade_seconds),
            Change::Morph(morph, weight) => {
                let held = world.query_one_mut::<&mut MorphWeights>(entity);
                let mut held = held.map(std::mem::take).unwrap_or_default();
                match weight {
                    Some(weight) => held.set(MorphId(morph), weight),
                    None => held.release(MorphId(morph)),
                }
                _ = world.insert_one(entity, held);
            }
            Change::Outfit(choices) => {
                if let Ok(outfit) = world.query_one_mut::<&mut Outfit>(entity) {
                    outfit.0 = choices;
                }
            }
        }
    }

    /// Draws new clothes for `only`, or for everyone. Each `round` gives others.
    pub(crate) fn change_clothes(&mut self, only: Option<Entity>, round: u64) {
        /// The wardrobe's weights may leave nothing else to draw.
        const MAX_DRAWS: usize = 64;
        let (random, crowds) = (Random::new(self.seed).fork(!round), &mut self.crowds);
        for (entity, member, outfit) in crowds.world.query_mut::<(Entity, &Member, &mut Outfit)>() {
            if only.is_none_or(|only| only == entity) {
                let mut random = random.fork(member.id().into());
                let wardrobe = &crowds.kinds[usize::from(member.kind)].character.wardrobe;
                let mut draws = (0..MAX_DRAWS).map(|_| wardrobe.draw(|| random.unit()));
                outfit.0 = draws.find(|drawn| *drawn != outfit.0).unwrap_or(outfit.0);
            }
        }
    }

    /// The names of the joints that move some character's vertices, each once.
    pub(crate) fn joint_names(&self) -> impl Iterator<Item = &str> {
        let names = self.kinds().iter().flat_map(|kind| {
            let CharacterAsset { rig, model, joint_nodes, .. } = &*kind.character;
            rig.palette.iter().map(|slot| model.nodes[joint_nodes[slot.joint]].name.as_str())
        });
        names.filter(|name| !name.is_empty()).collect::<indexmap::IndexSet<_>>().into_iter()
    }
}
