//! A [`Model`](crate::model::Model) into a file, one format a module.
