//! Commands from a program to one character: play a clip, or enter a state.

use hecs::{Component, Entity};

use super::alarm::Alarm;
use super::character_factory::RandomStream;
use super::fade::Fade;
use super::state_machine::{Animator, AnimatorQuery, StateMachine};
use super::{Blend, Member, Playback, Simulation, StateId, Target};

impl Simulation {
    /// Cross-fades `entity` to `playback`, and takes it out of its state machine.
    pub fn play(&mut self, entity: Entity, playback: Playback, fade_seconds: f32) {
        self.note_outside_access();
        self.insert_if_missing(entity, Fade::default());
        _ = self.world.remove::<(StateMachine, Alarm)>(entity);
        if let Ok((member, components)) = self.world.query_one_mut::<(&Member, AnimatorQuery)>(entity) {
            let kind = &self.kinds[usize::from(member.kind)];
            let mut animator = Animator::from(components);
            animator.play(kind, playback, Blend::default(), fade_seconds);
            animator.set_layers_and_pace(kind, &[], 1.0, fade_seconds);
        }
    }

    /// Cross-fades `entity` into `state`. Its state machine continues from there.
    pub fn enter(&mut self, entity: Entity, state: StateId, fade_seconds: f32) {
        let Ok(&member) = self.world.query_one_mut::<&Member>(entity) else { return };
        self.note_outside_access();
        let random =
            self.random.stream(RandomStream::Play).fork(member.id.into()).fork(self.seconds.to_bits());
        self.insert_if_missing(entity, StateMachine::new(1.0, random));
        _ = self.world.insert_one(entity, Alarm::RINGING);
        self.insert_if_missing(entity, Fade::default());
        if self.kinds[usize::from(member.kind)].states.iter().any(|state| state.play.has_blend()) {
            self.insert_if_missing(entity, Blend::default());
        }
        if !self.kinds[usize::from(member.kind)].senses.is_empty() {
            self.insert_if_missing(entity, Target::default());
        }
        if let Ok((state_machine, components)) =
            self.world.query_one_mut::<(&mut StateMachine, AnimatorQuery)>(entity)
        {
            state_machine.enter(
                &self.kinds[usize::from(member.kind)],
                state.0,
                &mut components.into(),
                fade_seconds,
                self.seconds,
            );
        }
    }

    /// Adds `component` unless `entity` already has a component of that type.
    pub(super) fn insert_if_missing<C: Component>(&mut self, entity: Entity, component: C) {
        if !self.world.satisfies::<&C>(entity) {
            _ = self.world.insert_one(entity, component);
        }
    }
}
