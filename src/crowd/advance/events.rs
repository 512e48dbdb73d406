//! Clip events, from a task's rows to the entities that raised them.

use hecs::Entity;

use crate::crowd::playback::PhaseInterval;
use crate::crowd::{EventId, Repeat};

/// A clip passed a time that its scene marked.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Event {
    /// Who was playing it.
    pub entity: Entity,
    /// Which event it is, among those of that character's kind.
    pub id: EventId,
}

/// The events of one task. Its memory is reused from step to step.
#[derive(Default)]
pub struct TaskEvents {
    raised: Vec<RaisedEvent>,
    pub events: Vec<Event>,
}

struct RaisedEvent {
    /// In the task's chunk.
    row: usize,
    /// How far into the step it came, from 0 to 1.
    time: f64,
    id: EventId,
}

impl TaskEvents {
    /// Raises each of a clip's `events`, once for every time that `interval` crossed it.
    #[inline]
    pub fn raise(&mut self, events: &[(u32, EventId)], repeat: Repeat, interval: PhaseInterval, row: usize) {
        for &(progress, id) in events {
            interval.crossings(progress, repeat).for_each(|into| {
                self.raised.push(RaisedEvent { row, time: into as f64 / interval.delta.abs() as f64, id });
            });
        }
    }

    /// Orders the events that were raised, and finds each one's entity among those of the chunk.
    pub fn resolve(&mut self, entities: impl Iterator<Item = Entity>) {
        self.raised.sort_by(|a, b| a.row.cmp(&b.row).then(a.time.total_cmp(&b.time)));
        let Some(last) = self.raised.last() else { return };
        // Reading them all in order is faster than missing the cache for a few in every hundred.
        let mut by_row = vec![Entity::DANGLING; last.row + 1];
        by_row.iter_mut().zip(entities).for_each(|(out, entity)| *out = entity);
        self.events
            .extend(self.raised.iter().map(|raised| Event { entity: by_row[raised.row], id: raised.id }));
        self.raised.clear();
    }
}
