//! A program's orders to one character: play this, or enter that state.

use hecs::{Component, Entity};

use super::newcomer::Stream;
use super::playback::Fade;
use super::state_machine::{Body, BodyParts, StateMachine};
use super::*;

impl Simulation {
    /// Cross-fades `entity` to `playback`, and takes it out of its state machine.
    pub fn play(&mut self, entity: Entity, playback: Playback, fade_seconds: f32) {
        self.provide(entity, Fade::default());
        _ = self.world.remove_one::<StateMachine>(entity);
        if let Ok((member, parts)) = self.world.query_one_mut::<(&Member, BodyParts)>(entity) {
            let (kind, mut body) = (&self.kinds[usize::from(member.kind)], Body::from(parts));
            body.play(kind, playback, Blend::default(), fade_seconds);
            body.set_manner(kind, &[], 1.0, fade_seconds);
        }
    }

    /// Cross-fades `entity` into `state`, from where its state machine runs on.
    pub fn enter(&mut self, entity: Entity, state: StateId, fade_seconds: f32) {
        let Ok(&member) = self.world.query_one_mut::<&Member>(entity) else { return };
        let random = self.random.stream(Stream::Play).fork(member.id.into()).fork(self.seconds.to_bits());
        self.provide(entity, StateMachine::new(1.0, random));
        self.provide(entity, Fade::default());
        if self.kinds[usize::from(member.kind)].states.iter().any(|state| state.play.blends()) {
            self.provide(entity, Blend::default());
        }
        if let Ok((state_machine, parts)) = self.world.query_one_mut::<(&mut StateMachine, BodyParts)>(entity)
        {
            state_machine.enter(
                &self.kinds[usize::from(member.kind)],
                state.0,
                &mut parts.into(),
                fade_seconds,
            );
        }
    }

    /// Gives `entity` the `component` unless it has one.
    fn provide<C: Component>(&mut self, entity: Entity, component: C) {
        if !self.world.satisfies::<&C>(entity) {
            _ = self.world.insert_one(entity, component);
        }
    }
}
