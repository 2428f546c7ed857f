//! The only code that touches a machine: its programs, processes, sockets and files.

pub mod daemons;
pub mod fs;
pub mod net;
pub mod system;
pub mod twin;

use std::collections::HashMap;
use std::os::unix::fs::MetadataExt;
use std::sync::{Arc, Mutex, OnceLock, PoisonError};

use rustix::thread::CapabilitySet;

use self::net::target;
use self::system::program::{Program, TARGETS_TIME_LIMIT};
use self::system::user;
use crate::core::base::problem::{ErrorCode, Problem};
use crate::core::model::netfilter::iptables::Backend;

/// The machine whose firewall and sockets an operation is about.
#[derive(Clone, Debug)]
pub struct Host {
    boot_id: String,
    namespace: u64,
    away: Option<Arc<target::Away>>,
    /// For each IP version. A change asks a dozen times, and each answer follows a chain of links.
    backends: Arc<[OnceLock<Backend>; 2]>,
    versions: Arc<Mutex<Versions>>,
}

/// What each container's program says to `--version`, or why it can't be run. Asking is slow.
type Versions = HashMap<(String, String), Result<String, Problem>>;

impl Host {
    pub fn local() -> Self {
        Self {
            boot_id: boot_id(),
            away: None,
            backends: Arc::default(),
            versions: Arc::default(),
            namespace: std::fs::metadata("/proc/thread-self/ns/net")
                .map_or(0, |namespace| namespace.ino()),
        }
    }

    pub fn boot_id(&self) -> &str {
        &self.boot_id
    }

    /// The inode of its network namespace.
    pub fn namespace(&self) -> u64 {
        self.namespace
    }

    /// A program that works on this host: the local one, unless only `docker exec` reaches it.
    pub fn program(&self, name: &str) -> Result<Program, Problem> {
        match self.exec_container() {
            Some(container) => self
                .version_of(name)
                .and_then(|_| Program::in_container(container, name)),
            None if self.away.is_some() => Ok(Program::find(name)?.within(TARGETS_TIME_LIMIT)),
            None => Program::find(name),
        }
    }

    fn version_of(&self, name: &str) -> Result<String, Problem> {
        let Some(container) = self.exec_container() else {
            return Program::find(name)?.output(["--version"]);
        };
        let key = (container.into(), name.into());
        let versions = || self.versions.lock().unwrap_or_else(PoisonError::into_inner);
        if let Some(known) = versions().get(&key) {
            return known.clone();
        }
        let finished = Program::in_container(container, name)?.run(["--version"])?;
        let version = match finished.status.code() {
            Some(126 | 127) => Err(Problem::failed(
                ErrorCode::MissingProgram,
                format!("the container has no {name}"),
            )
            .hint("as root on the Docker host, handrail needs none in it")),
            _ if finished.stderr.contains("daemon") => {
                let message = format!("docker exec failed: {}", finished.complaint());
                return Err(Problem::failed(ErrorCode::ProgramFailed, message));
            }
            _ => Ok(finished.stdout),
        };
        versions().insert(key, version.clone());
        version
    }

    pub fn require_network_rights(&self) -> Result<(), Problem> {
        let capabilities = rustix::thread::capabilities(None);
        let has_them =
            capabilities.is_ok_and(|sets| sets.effective.contains(CapabilitySet::NET_ADMIN));
        if has_them || self.is_behind_exec() {
            Ok(())
        } else {
            Err(self.missing_network_rights())
        }
    }

    fn missing_network_rights(&self) -> Problem {
        let (needed, hint) = if user::is_root() || self.is_behind_exec() {
            (
                "the NET_ADMIN capability",
                "in a container, start it with --cap-add NET_ADMIN",
            )
        } else {
            ("root", "run the same command with sudo")
        };
        let message = format!("reading or changing the firewall needs {needed}");
        Problem::failed(ErrorCode::MissingRights, message).hint(hint)
    }
}

pub fn boot_id() -> String {
    procfs::sys::kernel::random::boot_id().unwrap_or_default()
}

pub fn uptime() -> std::time::Duration {
    let uptime = <procfs::Uptime as procfs::Current>::current();
    uptime.map(|it| it.uptime_duration()).unwrap_or_default()
}
