pub mod avoid;
