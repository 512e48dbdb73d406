mod clips;
mod motion;
mod names;
mod parts;
mod shapes;
