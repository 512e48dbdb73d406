//! Models into a character that is ready to play.
