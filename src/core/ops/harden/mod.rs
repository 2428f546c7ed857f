//! The operations that harden a host.

pub mod auditd;
mod banner;
mod bootloader;
mod coredump;
mod cron;
pub mod permissions;
mod sandbox;
mod service;
mod sysctl;
mod tmp;
pub mod umask;

pub use self::banner::Banner;
pub use self::bootloader::{Bootloader, Parameter};
pub use self::coredump::Coredump;
pub use self::cron::{Cron, LISTS as CRON_LISTS};
pub use self::sandbox::{Level, Sandbox};
pub use self::service::{Service, UnitName};
pub use self::sysctl::{Setting, Sysctl};
pub use self::tmp::Tmp;
