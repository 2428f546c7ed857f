//! Plans what confines containers.

mod apparmor;
mod rootless;
mod seccomp;

pub use self::apparmor::AppArmor;
pub use self::rootless::Rootless;
pub use self::seccomp::{Seccomp, SystemCall};
