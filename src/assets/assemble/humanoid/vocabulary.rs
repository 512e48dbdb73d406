//! What the name of a node says, in the conventions of the common rigs.

use crate::assets::assemble::spelling::bare;
use crate::model::{Finger, Side};

/// A part of the body, as far as its name tells. Some words mean another bone in each convention.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Term {
    Hips,
    /// The hips, or with a side the upper leg.
    Hip,
    Neck,
    Head,
    Clavicle,
    /// The clavicle, or the upper arm if nothing else is.
    Shoulder,
    UpperArm,
    Arm,
    LowerArm,
    Wrist,
    Hand,
    UpperLeg,
    /// The lower leg, or the upper if another node is the lower.
    Leg,
    LowerLeg,
    Foot,
    Toes,
    Finger(Finger),
}

/// The spellings of each term, with their words joined.
const TERMS: [(Term, &[&str]); 21] = [
    (Term::Hips, &["hips", "pelvis"]),
    (Term::Hip, &["hip"]),
    (Term::Neck, &["neck", "lowerneck", "upperneck"]),
    (Term::Head, &["head"]),
    (Term::Clavicle, &["clavicle", "collar", "collarbone", "clav"]),
    (Term::Shoulder, &["shoulder", "shldr"]),
    (Term::UpperArm, &["upperarm", "uparm", "armupper", "humerus"]),
    (Term::Arm, &["arm"]),
    (Term::LowerArm, &["forearm", "lowerarm", "lowarm", "loarm", "armlower", "elbow", "radius"]),
    (Term::Wrist, &["wrist"]),
    (Term::Hand, &["hand"]),
    (Term::UpperLeg, &["thigh", "upperleg", "upleg", "legupper", "femur"]),
    (Term::Leg, &["leg"]),
    (Term::LowerLeg, &["shin", "calf", "lowerleg", "lowleg", "loleg", "leglower", "knee", "tibia"]),
    (Term::Foot, &["foot", "ankle"]),
    (Term::Toes, &["toe", "toes", "toebase", "ball"]),
    (Term::Finger(Finger::Thumb), &["thumb"]),
    (Term::Finger(Finger::Index), &["index"]),
    (Term::Finger(Finger::Middle), &["middle", "mid"]),
    (Term::Finger(Finger::Ring), &["ring"]),
    (Term::Finger(Finger::Little), &["little", "pinky", "pinkie"]),
];

/// Words of the nodes that animators grab, and of those that only watch the rig.
const CONTROLS: [&str; 16] = [
    "ik",
    "fk",
    "ctrl",
    "ctl",
    "control",
    "pole",
    "target",
    "mch",
    "org",
    "tweak",
    "vis",
    "camera",
    "cam",
    "light",
    "marker",
    "footsteps",
];
/// Words of the nodes that lie in or beside a limb, and are named after it.
const HELPERS: [&str; 16] = [
    "twist",
    "roll",
    "helper",
    "corrective",
    "share",
    "end",
    "nub",
    "tip",
    "top",
    "socket",
    "slot",
    "grip",
    "weapon",
    "prop",
    "palm",
    "scale",
];

#[derive(Clone, Debug, Default)]
pub struct Name {
    pub side: Option<Side>,
    /// `None` for a control or a helper too.
    pub term: Option<Term>,
    /// How many of its words say something else. The plainest name is the bone, and the others are its helpers.
    pub other_words: usize,
    pub is_control: bool,
    /// Whether it lies in the palm, before the joints of a finger.
    pub is_metacarpal: bool,
}

impl Name {
    pub fn parse(name: &str) -> Self {
        let mut side = None;
        let mut words: Vec<String> = Vec::new();
        for word in split(bare(name)) {
            match strip_side(&word) {
                Some((found, rest)) => {
                    side = Some(found);
                    words.extend((!rest.is_empty()).then(|| rest.to_owned()));
                }
                None => words.push(word),
            }
        }
        // 3ds Max's Biped numbers the fingers, from `Finger0` for the thumb.
        let numbered = words.windows(2).find(|pair| pair[0] == "finger").and_then(|pair| {
            let digit = pair[1].chars().next()?.to_digit(10).filter(|_| pair[1].len() <= 2)?;
            Some((Term::Finger(*Finger::ALL.get(digit as usize)?), 1))
        });
        // Rigify marks the bones that deform with `DEF`.
        words.retain(|word| word != "def" && !word.starts_with(|letter: char| letter.is_ascii_digit()));

        let has = |list: &[&str]| words.iter().any(|word| list.contains(&word.as_str()));
        let spans = [2, 1].into_iter().flat_map(|len| words.windows(len));
        let terms = spans.filter_map(|span| Some((term_of(&span.concat())?, span.len())));
        // `LeftHandIndex1` is a finger, and `LeftForeArm` is no `Arm`.
        let best = terms.min_by_key(|&(term, len)| (!matches!(term, Term::Finger(_)), 2 - len)).or(numbered);
        Self {
            side,
            term: best.filter(|_| !has(&CONTROLS) && !has(&HELPERS)).map(|best| best.0),
            other_words: words.len() - best.map_or(0, |best| best.1),
            is_control: has(&CONTROLS),
            is_metacarpal: has(&["metacarpal", "carpal"]),
        }
    }
}

/// Whether a node of this name is made to hold a prop.
#[cfg(feature = "cli")]
pub fn is_socket(name: &str) -> bool {
    split(bare(name))
        .iter()
        .any(|word| ["socket", "slot", "grip", "weapon", "prop"].iter().any(|end| word.ends_with(end)))
}

fn term_of(word: &str) -> Option<Term> {
    TERMS.iter().find(|(_, spellings)| spellings.contains(&word)).map(|entry| entry.0)
}

/// The side of a word that is one, or that has one glued to a term as `lfemur` has, and the rest of the word.
fn strip_side(word: &str) -> Option<(Side, &str)> {
    let prefixes = [("left", Side::Left), ("right", Side::Right), ("l", Side::Left), ("r", Side::Right)];
    prefixes.into_iter().find_map(|(prefix, side)| {
        let rest = word.strip_prefix(prefix)?;
        (rest.is_empty() || term_of(rest).is_some()).then_some((side, rest))
    })
}

/// In lower case. `LHipJoint_01` gives `l`, `hip`, `joint` and `01`.
fn split(name: &str) -> Vec<String> {
    let letters: Vec<char> = name.chars().collect();
    let mut words = vec![String::new()];
    for (index, &letter) in letters.iter().enumerate() {
        let before = index.checked_sub(1).map_or(' ', |before| letters[before]);
        let is_before_lower = letters.get(index + 1).is_some_and(|next| next.is_lowercase());
        let starts_word = letter.is_uppercase() && (before.is_lowercase() || is_before_lower);
        if starts_word || !letter.is_alphanumeric() || letter.is_numeric() != before.is_numeric() {
            words.push(String::new());
        }
        if let Some(word) = words.last_mut().filter(|_| letter.is_alphanumeric()) {
            word.extend(letter.to_lowercase());
        }
    }
    words.retain(|word| !word.is_empty());
    words
}
