mod clips;
mod edits;
mod motion;
mod names;
mod parts;
mod shapes;
