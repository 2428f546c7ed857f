//! The namespaces and processes that a twin is made of.
//!
//! [`Stage`] is its files, and [`Network`] its links. A command runs on the two under a first
//! process of its own, which watches its system calls and talks with handrail over a socket.

mod devices;
pub mod init;
mod messages;
mod network;
mod outside;
mod run;
pub mod ssh;
mod stage;
mod sysctls;
mod watch;

pub use self::messages::{Reply, Report, Touch};
pub use self::network::Network;
pub use self::outside::Client;
pub use self::run::{Attendant, Job, Running, Streams};
pub use self::stage::{Layer, Stage};
use crate::core::base::problem::{ErrorCode, Problem};
use crate::core::host::system::user;

/// Where handrail keeps its own things inside a twin.
pub const OWN: &str = "/dev/.handrail";

/// Says why there is no twin. `lacking` is what the failed call would have needed.
fn impossible(lacking: &str, error: impl std::fmt::Display) -> Problem {
    if !user::is_root() {
        return user::needs_root("making a twin of this host");
    }
    let message = format!("no twin of this host can be made, for want of {lacking}: {error}");
    Problem::failed(ErrorCode::NoScratchNamespace, message).hint(
        "a twin needs Linux 5.8 with overlayfs and veth; a container needs the capabilities \
         SYS_ADMIN and NET_ADMIN, and no profile that forbids mount",
    )
}
