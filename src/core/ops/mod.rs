//! Planners and chores: one for each thing that a user can ask for.

pub mod access;
pub mod addon;
pub mod backup;
pub mod boot_unit;
pub mod cmdfilter;
pub mod continuity;
pub mod firewall;
pub mod harden;
pub mod import;
pub mod pam;
pub mod rollback;
