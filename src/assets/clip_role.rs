//! What a clip is for, as far as its name tells.

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum ClipRole {
    Idle,
    Walk,
    Run,
    /// A death or a fall, which no crowd plays unless it is asked to.
    End,
}

impl ClipRole {
    /// Slowest first.
    pub const GAIT: [Self; 3] = [Self::Idle, Self::Walk, Self::Run];

    pub fn of(name: &str) -> Option<Self> {
        let roles: [(Self, &[&str]); 4] = [
            (Self::End, &["death", "dead", "die", "dying", "fall"]),
            (Self::Idle, &["idle"]),
            (Self::Walk, &["walk"]),
            (Self::Run, &["run", "jog"]),
        ];
        let lower = name.to_ascii_lowercase();
        // `DrunkSway` is no run, and `Soldier` no death.
        let starts_word = |at: usize| {
            let before = name[..at].chars().next_back();
            before.is_none_or(|it| {
                !it.is_alphabetic() || (it.is_lowercase() && name[at..].starts_with(char::is_uppercase))
            })
        };
        let has = |word: &&str| lower.match_indices(word).any(|(at, _)| starts_word(at));
        roles.into_iter().find(|(_, words)| words.iter().any(has)).map(|entry| entry.0)
    }

    /// The one of `clips`, given as `(index, name)`, that has this role and the plainest name.
    pub fn find<'a>(self, clips: impl Iterator<Item = (usize, &'a str)>) -> Option<usize> {
        let fitting = clips.filter(|(_, name)| Self::of(name) == Some(self));
        fitting.min_by_key(|(_, name)| name.len()).map(|clip| clip.0)
    }
}

#[cfg(test)]
mod tests {
    use super::ClipRole::{self, *};

    #[test]
    fn a_role_is_a_word_of_the_name() {
        let names = ["Armature|WALK", "fastRun", "Death_Idle", "DrunkSway", "Soldier_idle", "é"];
        assert_eq!(names.map(ClipRole::of), [Some(Walk), Some(Run), Some(End), None, Some(Idle), None]);
        assert_eq!(Walk.find(["Walking_Backwards", "Run", "Walking_A"].into_iter().enumerate()), Some(2));
    }
}
