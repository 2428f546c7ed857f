//! Reports on a host or a file. None of them changes anything.

pub mod addons;
pub mod compliance;
pub mod differences;
pub mod doctor;
pub mod drift;
pub mod trace;
