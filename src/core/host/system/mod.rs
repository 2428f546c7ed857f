//! Programs, processes, users and kernel settings.

pub mod child;
pub mod lineage;
pub mod platform;
pub mod process;
pub mod program;
pub mod seccomp;
pub mod session;
pub mod signals;
pub mod sysctl;
pub mod user;
