//! Reports, profiles and sweeps.
