//! What entering a state does besides playing its clips.

use super::GraphNames;
use crate::crowd::Venue;
use crate::crowd::errand::Errand;
use crate::lookup::find;
use crate::scene::{Form, Key, Scene, SceneError, StateMoveKind, StateSpec};

#[derive(Debug)]
pub enum StateMove {
    Keep,
    /// Back to what its crowd does.
    Crowds,
    Own(Errand),
}

#[derive(Debug)]
pub struct Effects {
    pub movement: StateMove,
    /// `None` for its crowd's.
    pub radius: Option<Option<f32>>,
    pub parameters: Vec<(usize, f32)>,
    pub faces: bool,
    pub looks: bool,
    /// A bit for each limb that reaches for the target.
    pub limbs: u8,
    pub despawns: bool,
}

impl Effects {
    pub fn new(
        scene: &Scene,
        key: &Key,
        names: GraphNames,
        venue: &Venue,
        spec: &StateSpec,
    ) -> Result<Self, SceneError> {
        let movement = match &spec.movement {
            None => StateMove::Keep,
            Some(Form::Scalar(true)) => StateMove::Crowds,
            Some(Form::Scalar(false)) => StateMove::Own(Errand::Fixed),
            Some(Form::Array(never)) => match *never {},
            Some(Form::Table(movement)) => StateMove::Own(match movement.kind {
                StateMoveKind::Chase => Errand::Chase(movement.distance.unwrap_or(1.0)),
                StateMoveKind::Flee => Errand::Flee(movement.distance.unwrap_or(20.0)),
                StateMoveKind::Goto => {
                    let destination = venue.destination(&movement.to);
                    Errand::Go(
                        destination.map_err(|cause| scene.error(&key.join("move").join("to"), cause))?,
                        movement.then.unwrap_or_default(),
                    )
                }
            }),
        };
        let parameters = spec.set.iter().map(|(name, &value)| {
            let parameter = find("parameter", name, names.spec.parameters.keys());
            Ok((parameter.map_err(|cause| scene.error(&key.join("set").join(name), cause))?, value))
        });
        let limbs = spec.reach.iter().try_fold(0, |bits, name| {
            let limb = find("limb", name, names.spec.ik.keys());
            Ok(bits | 1 << limb.map_err(|cause| scene.error(&key.join("reach").join(name), cause))?)
        })?;
        if spec.look && names.spec.look_at.is_none() {
            return Err(scene
                .error(&key.join("look"), "the character has no `look_at` that names the joints to turn"));
        }
        Ok(Self {
            movement,
            radius: spec.radius.map(|radius| radius.0),
            parameters: parameters.collect::<Result<_, SceneError>>()?,
            faces: spec.face,
            looks: spec.look,
            limbs,
            despawns: spec.despawn,
        })
    }

    /// Whether a character needs a mover and a conduct for it.
    pub fn steers(&self) -> bool {
        self.faces || !matches!(self.movement, StateMove::Keep)
    }

    pub fn attends(&self) -> bool {
        self.looks || self.limbs != 0
    }

    pub fn does_anything(&self) -> bool {
        self.steers()
            || self.attends()
            || self.radius.is_some()
            || !self.parameters.is_empty()
            || self.despawns
    }
}
