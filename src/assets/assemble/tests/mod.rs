mod clips;
mod dresser;
mod motion;
mod names;
mod shapes;
