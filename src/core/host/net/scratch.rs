//! Scratch namespaces, in which a change is rehearsed without touching the host.

use std::fs::File;

use nix::sched::{CloneFlags, setns, unshare};

use crate::core::base::parallel;
use crate::core::base::problem::{ErrorCode, Problem};
use crate::core::host::fs::root::shared_path_of;

const OWN: &str = "/proc/thread-self/ns/net";

/// A network namespace, which lasts for as long as this does.
pub struct Namespace(File);

/// Takes the thread back to its network namespace when it is dropped.
pub(super) struct WayBack(File);

pub(super) fn enter(namespace: &File) -> std::io::Result<WayBack> {
    let own = File::open(OWN)?;
    // Tried first, since in a user namespace a thread can leave and not come back.
    setns(&own, CloneFlags::CLONE_NEWNET)?;
    setns(namespace, CloneFlags::CLONE_NEWNET)?;
    Ok(WayBack(own))
}

impl Drop for WayBack {
    fn drop(&mut self) {
        setns(&self.0, CloneFlags::CLONE_NEWNET)
            .expect("going on in the wrong namespace would change the wrong firewall");
    }
}

impl Namespace {
    /// It is empty.
    pub fn new() -> Result<Self, Problem> {
        let make = || {
            unshare(CloneFlags::CLONE_NEWNET).map_err(unavailable)?;
            File::open(OWN).map(Self).map_err(unavailable)
        };
        std::thread::scope(|scope| parallel::result_of(scope.spawn(make)))
    }

    /// Runs `work`, and every program that it starts, in there.
    pub fn within<T>(&self, work: impl FnOnce() -> T) -> Result<T, Problem> {
        let _way_back = enter(&self.0).map_err(unavailable)?;
        Ok(work())
    }

    /// For other programs to open.
    pub fn path(&self) -> String {
        shared_path_of(&self.0)
    }
}

/// Runs `work` in a new and empty namespace.
pub fn run<T>(work: impl FnOnce() -> T) -> Result<T, Problem> {
    Namespace::new()?.within(work)
}

pub fn unavailable(error: impl std::fmt::Display) -> Problem {
    Problem::failed(
        ErrorCode::NoScratchNamespace,
        format!("the change can't be rehearsed in a scratch namespace: {error}"),
    )
    .hint("that needs root, and in a container the SYS_ADMIN capability")
}
