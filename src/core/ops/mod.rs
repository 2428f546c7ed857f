//! Planners and tasks: one for each thing that a user can ask for.

pub mod access;
pub mod addon;
pub mod backup;
pub mod boot_unit;
pub mod checkpoint;
pub mod cmdfilter;
pub mod container;
mod contents;
pub mod continuity;
pub mod edit;
pub mod firewall;
pub mod guard;
pub mod harden;
pub mod history;
pub mod import;
pub mod network;
pub mod pam;
pub mod plan_file;
mod readers;
pub mod rollback;
pub mod schedule;
