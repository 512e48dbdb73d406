//! The citizen, and the wardrobe, arms and clips that fit it.

mod arms;
mod body;
mod combat;
mod face;
mod gaits;
mod gestures;
mod hair;
mod hats;
mod head;
mod legwear;
mod physique;
mod posing;
mod rig;
mod seated;
mod shoes;
mod tops;

use throng::internal::model::Model;

use crate::kit::assembly::{Target, add_part};
use crate::kit::occlusion::occluded;
use crate::kit::recording::Timing;
use crate::kit::shape::Shape;
use face::{Expression, Performance};
use rig::SKELETON;

type Garment = (&'static str, fn() -> Shape);

const DEFAULT_OUTFIT: [Garment; 4] = [
    ("Hair_Short", hair::short),
    ("Top_Shirt", tops::shirt),
    ("Legs_Jeans", legwear::jeans),
    ("Shoes_Sneakers", shoes::sneakers),
];

const WARDROBE: [Garment; 16] = [
    ("Hair_Long", hair::long),
    ("Hair_Bun", hair::bun),
    ("Hair_Curly", hair::curly),
    ("Hat_Cap", hats::cap),
    ("Hat_Straw", hats::straw_hat),
    ("Hat_Beanie", hats::beanie),
    ("Top_Sweater", tops::sweater),
    ("Top_Jacket", tops::jacket),
    ("Top_Hoodie", tops::hoodie),
    ("Top_Stripes", tops::stripes),
    ("Legs_Shorts", legwear::shorts),
    ("Legs_Skirt", legwear::skirt),
    ("Legs_Trousers", legwear::trousers),
    ("Shoes_Boots", shoes::boots),
    ("Shoes_Loafers", shoes::loafers),
    ("Glasses", hats::glasses),
];

pub fn citizen() -> Model {
    let mut model = SKELETON.model();
    let head = occluded(head::head(), &[]);
    let limbs = occluded(body::limbs(), &[&head]);
    let with = |expression| face::face(head.clone(), expression) + limbs.clone();
    let neutral = with(Expression::NEUTRAL);
    let expressions = Expression::TARGETS.map(|(name, expression)| (name, with(expression)));
    let targets: Vec<Target> = expressions.into_iter().chain(physique::targets(&neutral)).collect();
    let body = add_part(&mut model, "Body", &neutral, &targets);
    dress(&mut model, &DEFAULT_OUTFIT);
    model.clips = [gestures::clips(body), gaits::clips()].concat();
    model
}

pub fn wardrobe() -> Model {
    let mut model = SKELETON.model();
    dress(&mut model, &WARDROBE);
    model
}

pub fn seated() -> Model {
    clip_file(seated::clips())
}

pub fn combat() -> Model {
    clip_file(combat::clips())
}

/// The skeleton with the bare features of a face, whose morphs the clips drive as they will the citizen's.
fn clip_file(performances: Vec<Performance>) -> Model {
    let mut model = SKELETON.model();
    let features = |expression| face::face(Shape::default(), expression);
    let targets = Expression::TARGETS.map(|(name, expression)| (name, features(expression)));
    let node = add_part(&mut model, "Face", &features(Expression::NEUTRAL), &targets);
    for (mut clip, face) in performances {
        let timing = Timing::frames(clip.tracks[0].times.len() - 1);
        clip.tracks.push(timing.weights(node, |phase| face(phase).weights().into()));
        model.clips.push(clip);
    }
    model
}

pub fn arms() -> Model {
    let mut model = SKELETON.model();
    let head = head::head();
    for (name, worn) in [("Helmet", arms::helmet()), ("Tabard", arms::tabard())] {
        add_part(&mut model, name, &occluded(worn, &[&head]), &[]);
    }
    for (name, held) in [
        ("Sword", arms::sword()),
        ("Spear", arms::spear()),
        ("Banner", arms::banner()),
        ("Shield", arms::shield()),
    ] {
        add_part(&mut model, name, &held, &[]);
    }
    model
}

fn dress(model: &mut Model, garments: &[Garment]) {
    let head = head::head();
    let top = tops::stripes();
    for (name, garment) in garments {
        // Legwear is shaded by a top, and everything else by the head.
        let above = if name.starts_with("Legs") { &top } else { &head };
        let shape = occluded(garment(), &[above]);
        add_part(model, name, &shape, &physique::targets(&shape));
    }
}
