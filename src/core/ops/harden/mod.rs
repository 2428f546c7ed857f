//! The operations that harden a host.

mod service;
mod sysctl;

pub use self::service::{Service, UnitName};
pub use self::sysctl::{Setting, Sysctl};
