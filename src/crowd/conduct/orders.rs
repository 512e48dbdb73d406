//! What is done to characters one at a time: new errands, the effects of states, and claims to spots.

use glam::{Vec2, Vec3};
use hecs::Entity;

use crate::crowd::character_factory::{RandomStream, WALKING_SPEED};
use crate::crowd::company::{Companion, Rider};
use crate::crowd::errand::{Conduct, Cue, Errand, Seat, Stage};
use crate::crowd::footing::{Footing, Stance};
use crate::crowd::graph::StateMove;
use crate::crowd::mover::Response;
use crate::crowd::notice::Target;
use crate::crowd::parallel::filter_map;
use crate::crowd::{
    LookAt, Member, Mover, Parameters, PersonalSpace, Reach, Simulation, StateMachine, Transform,
};

/// Each claim looks at every spot of its sets, so a rush is spread over several steps.
const MAX_CLAIMS_PER_STEP: usize = 64;

impl Simulation {
    /// Gives `entity` a new errand, and whatever components it lacks for that. It gives up its spot or its saddle,
    /// unless it is only to be fixed.
    pub fn assign(&mut self, entity: Entity, errand: Errand) {
        let Ok((&member, &transform)) = self.world.query_one_mut::<(&Member, &Transform)>(entity) else {
            return;
        };
        if !self.world.satisfies::<(&Conduct, &Mover)>(entity) {
            let habit = member.wander_random(self.random).stream(RandomStream::Habit).unit();
            self.insert_if_missing(entity, Mover::towards(transform.ground(), WALKING_SPEED.low));
            _ = self.world.insert(entity, (Conduct::new(habit), Cue::NOW));
            self.insert_if_missing(entity, Seat::default());
        }
        type Parts<'a> = (
            &'a mut Conduct,
            &'a mut Cue,
            &'a mut Mover,
            &'a mut Seat,
            Option<&'a mut Footing>,
            Option<&'a mut Response>,
        );
        let Ok((conduct, cue, mover, seat, footing, response)) = self.world.query_one_mut::<Parts>(entity)
        else {
            return;
        };
        let (was_riding, rides) =
            (matches!(conduct.errand, Errand::Ride(_)), matches!(errand, Errand::Ride(_)));
        let is_lifted = was_riding || matches!(conduct.stage, Stage::Seated | Stage::Rising { .. });
        if matches!(errand, Errand::Fixed) && is_lifted {
            conduct.errand = if was_riding { conduct.errand.clone() } else { errand };
            return cue.wake();
        }
        conduct.stage = match (conduct.stage, footing) {
            (_, footing) if rides => {
                footing.into_iter().for_each(|footing| footing.stance = Stance::Lifted);
                Stage::Travelling
            }
            _ if was_riding => Stage::Rising { to: beside_mount(self.venue.ground.as_deref(), &transform) },
            (Stage::Seated, Some(footing)) => Stage::Rising { to: footing.position() },
            (Stage::Rising { to }, _) => Stage::Rising { to },
            (_, Some(footing)) if matches!(errand, Errand::Fixed) => {
                footing.settle();
                Stage::Travelling
            }
            _ => Stage::Travelling,
        };
        conduct.last_spot = seat.0.take().or(conduct.last_spot);
        conduct.route = Vec::new();
        conduct.errand = errand;
        conduct.direct(mover);
        *cue = Cue::NOW;
        response
            .filter(|_| mover.is(Mover::FIXED))
            .into_iter()
            .for_each(|response| *response = Response::default());
        if rides != was_riding {
            _ = self.world.remove_one::<Rider>(entity);
            _ = rides.then(|| self.world.insert_one(entity, Rider::default()));
            self.update_radius(entity);
        }
    }

    /// Applies the state that `entity` has just entered.
    pub(in crate::crowd) fn apply_state(&mut self, entity: Entity) {
        type Parts<'a> = (
            &'a Member,
            &'a StateMachine,
            Option<&'a mut Parameters>,
            Option<&'a Companion>,
            Option<&'a Rider>,
        );
        let Ok((&member, state_machine, parameters, companion, rider)) =
            self.world.query_one_mut::<Parts>(entity)
        else {
            return;
        };
        let kinds = std::sync::Arc::clone(&self.kinds);
        let kind = &kinds[usize::from(member.kind)];
        let effects = &kind.states[usize::from(state_machine.state)].effects;
        if effects.despawns {
            return self.despawn(entity);
        }
        if let Some(parameters) = parameters {
            effects.parameters.iter().for_each(|&(index, value)| parameters.0[index] = value);
        }
        let of_crowd = &self.plans[usize::from(member.crowd)].errand;
        let errand = match &effects.movement {
            StateMove::Keep => None,
            StateMove::Own(errand) => Some(errand.clone()),
            StateMove::Crowds if rider.is_some() => None,
            // One that has dismounted stays on foot.
            StateMove::Crowds if matches!(of_crowd, Errand::Ride(_)) => Some(Errand::Own),
            StateMove::Crowds if companion.is_some_and(|it| it.leader.is_some()) => Some(Errand::Follow),
            StateMove::Crowds => Some(of_crowd.clone()),
        };
        errand.into_iter().for_each(|errand| self.assign(entity, errand));
        if kind.changes_radius {
            self.update_radius(entity);
        }
        if let Ok((conduct, cue)) = self.world.query_one_mut::<(&mut Conduct, &mut Cue)>(entity) {
            conduct.faces_target = effects.faces;
            cue.wake();
        }
        if effects.looks {
            self.insert_if_missing(entity, LookAt::UNUSED);
        }
        if effects.limbs != 0 {
            self.insert_if_missing(entity, Reach::default());
        }
        if let Ok(target) = self.world.query_one_mut::<&mut Target>(entity) {
            (target.is_looked_at, target.limbs) = (effects.looks, effects.limbs);
        }
    }

    /// Gives `entity` the radius of its state, or else of its crowd. A rider has none.
    fn update_radius(&mut self, entity: Entity) {
        type Parts<'a> =
            (&'a Member, Option<&'a StateMachine>, Option<&'a Rider>, Option<&'a mut PersonalSpace>);
        let Ok((member, state_machine, rider, space)) = self.world.query_one_mut::<Parts>(entity) else {
            return;
        };
        let states = &self.kinds[usize::from(member.kind)].states;
        let of_state = state_machine.and_then(|it| states[usize::from(it.state)].effects.radius);
        let radius =
            of_state.unwrap_or(self.plans[usize::from(member.crowd)].spec.radius).filter(|_| rider.is_none());
        match (space, radius) {
            (Some(space), Some(radius)) => space.radius = radius,
            (None, Some(radius)) => _ = self.world.insert_one(entity, PersonalSpace::new(radius)),
            (Some(_), None) => _ = self.world.remove_one::<PersonalSpace>(entity),
            (None, None) => {}
        }
    }

    /// Lets go of those whose mover a program has given a goal.
    pub(in crate::crowd) fn release_user_controlled(&mut self) {
        let taken = filter_map(
            "orders",
            &self.world,
            &mut self.world.query::<(Entity, &Conduct, &Mover)>(),
            |(entity, conduct, mover)| {
                let is_busy = !matches!(conduct.errand, Errand::Own) || conduct.stage != Stage::Travelling;
                (is_busy && mover.is(Mover::USER_CONTROLLED)).then_some(entity)
            },
        );
        taken.into_iter().flatten().for_each(|entity| self.assign(entity, Errand::Own));
    }

    /// Despawns those who have left, sets down riders who have lost their mounts, and hands out spots.
    pub(in crate::crowd) fn give_orders(&mut self, seconds: f32) {
        let is_due = |(entity, cue): (Entity, &Cue)| (*cue == Cue::ORDERS).then_some(entity);
        let due = filter_map("orders", &self.world, &mut self.world.query::<(Entity, &Cue)>(), is_due);
        let mut waiting = Vec::new();
        for entity in due.into_iter().flatten() {
            let Ok((conduct, mover)) = self.world.query_one_mut::<(&mut Conduct, &mut Mover)>(entity) else {
                continue;
            };
            match &mut conduct.stage {
                Stage::Gone => self.despawn(entity),
                Stage::Waiting { seconds: waited } => {
                    mover.goal = if *waited > 0.0 { Vec2::ZERO } else { mover.goal };
                    *waited += seconds;
                    waiting.push((*waited, entity));
                }
                _ => self.assign(entity, Errand::Follow),
            }
        }
        waiting.sort_by(|a, b| b.0.total_cmp(&a.0));
        self.hand_out_spots(waiting.into_iter().map(|(_, entity)| entity).collect());
    }

    fn hand_out_spots(&mut self, waiting: Vec<Entity>) {
        let Some(ground) = self.venue.ground.as_ref().filter(|_| !waiting.is_empty()) else { return };
        let spots = &self.venue.spots;
        let mut is_taken = vec![false; spots.len()];
        self.world
            .query_mut::<&Seat>()
            .into_iter()
            .filter_map(|seat| seat.0)
            .for_each(|spot| is_taken[spot as usize] = true);
        // Destinations with an island, where a search has found nothing.
        let mut full = Vec::new();
        let mut claims = 0;
        for entity in waiting {
            type Parts<'a> = (&'a mut Conduct, &'a mut Cue, &'a mut Seat, &'a Footing);
            let Ok((conduct, cue, seat, footing)) = self.world.query_one_mut::<Parts>(entity) else {
                continue;
            };
            let Errand::Go(destination, _) = &conduct.errand else { continue };
            let island = ground.cell(footing.location.cell).island;
            let search = (std::sync::Arc::as_ptr(destination), island);
            if claims == MAX_CLAIMS_PER_STEP || full.contains(&search) {
                continue;
            }
            let free = destination.spot_sets.iter().flat_map(Clone::clone).filter(|&spot| {
                !is_taken[spot]
                    && spots[spot].approach.is_some_and(|at| ground.cell(at.cell).island == island)
            });
            // Another floor is further than it looks.
            let distance = |&spot: &usize| {
                ((spots[spot].position - footing.position()) * Vec3::new(1.0, 4.0, 1.0)).length()
            };
            let Some(spot) =
                free.min_by_key(|spot| (Some(*spot as u32) == conduct.last_spot, distance(spot).to_bits()))
            else {
                full.push(search);
                continue;
            };
            is_taken[spot] = true;
            (seat.0, conduct.stage, *cue) = (Some(spot as u32), Stage::Approaching, Cue::NOW);
            claims += 1;
        }
    }
}

/// The ground to the left of a rider.
fn beside_mount(ground: Option<&crate::navigation::Ground>, rider: &Transform) -> Vec3 {
    let aside = rider.world_from_character() * Vec3::X * 0.8 * rider.scale;
    let Some(ground) = ground else { return (rider.position + aside).with_y(0.0) };
    let below = Footing::near(ground, rider);
    let beside = below.standing().map(|at| ground.walk(at, at.point + Vec2::new(aside.x, aside.z)).0);
    beside.map_or(below.position(), |at| ground.position(at))
}
