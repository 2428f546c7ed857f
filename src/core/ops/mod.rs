//! Planners: one for each thing that a user can ask for.

pub mod firewall;
pub mod rollback;
