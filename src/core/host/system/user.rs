//! Who is running handrail.

use std::path::PathBuf;

use nix::unistd::Uid;

use super::lineage::Lineage;
use super::process::Process;
use crate::core::base::problem::{ErrorCode, Problem};

pub fn is_root() -> bool {
    Uid::effective().is_root()
}

pub fn require_root(doing: &str) -> Result<(), Problem> {
    if is_root() {
        Ok(())
    } else {
        Err(needs_root(doing))
    }
}

pub fn needs_root(doing: &str) -> Problem {
    Problem::failed(ErrorCode::MissingRights, format!("{doing} needs root"))
        .hint("run the same command with sudo")
}

/// The words that sudo was given, if they start the server for an agent.
pub fn agents_sudo_command() -> Option<Vec<String>> {
    let line = std::env::var("SUDO_COMMAND").ok().filter(|_| is_root())?;
    let words = Vec::from_iter(line.split(' ').map(String::from));
    (words[0].ends_with("/handrail") && words.iter().any(|word| word == "mcp")).then_some(words)
}

/// Leaves this thread, and those that it starts, the rights of whoever ran sudo, or else nobody's.
pub fn give_up_root() -> std::io::Result<()> {
    use rustix::thread::{self, Gid, Uid};
    const NOBODY: u32 = 65534;
    if !is_root() {
        return Ok(());
    }
    let caller = User::behind_sudo().and_then(|user| user.account().ok());
    let ids = caller.map(|account| (account.uid.as_raw(), account.gid.as_raw()));
    let (uid, gid) = ids.filter(|(uid, _)| *uid != 0).unwrap_or((NOBODY, NOBODY));
    thread::set_thread_groups(&[])?;
    thread::set_thread_gid(Gid::from_raw(gid))?;
    Ok(thread::set_thread_uid(Uid::from_raw(uid))?)
}

/// The person for whom handrail acts, and whose name goes on the record.
#[derive(Clone, Debug)]
pub struct User {
    pub name: String,
    pub uid: u32,
    pub home: Option<PathBuf>,
}

impl User {
    /// The person at the keyboard: under sudo, the one who ran it.
    pub fn invoking() -> Self {
        Self::behind_sudo().unwrap_or_else(|| Self {
            home: dirs::home_dir(),
            ..Self::with_uid(Uid::effective().as_raw())
        })
    }

    pub fn behind_sudo() -> Option<Self> {
        let uid = std::env::var("SUDO_UID").ok()?.parse().ok()?;
        is_root().then(|| Self::with_uid(uid))
    }

    pub fn account(&self) -> Result<nix::unistd::User, Problem> {
        let found = nix::unistd::User::from_uid(Uid::from_raw(self.uid));
        let unknown = || {
            Problem::failed(
                ErrorCode::NotFound,
                format!("the user {} has no account", self.name),
            )
        };
        found.ok().flatten().ok_or_else(unknown)
    }

    /// Who logged in, however many times they have changed user since.
    pub fn logged_in(lineage: &Lineage) -> Option<Self> {
        let audited = std::fs::read_to_string("/proc/self/loginuid").ok();
        let audited = audited
            .and_then(|uid| uid.parse().ok())
            .filter(|uid| *uid != u32::MAX);
        let real_uid = |process: &Process| {
            let status = procfs::process::Process::new(process.pid)
                .ok()?
                .status()
                .ok()?;
            Some(status.ruid).filter(|uid| *uid != 0)
        };
        let outermost = || lineage.0.iter().rev().find_map(real_uid);
        audited.or_else(outermost).map(Self::with_uid)
    }

    fn with_uid(uid: u32) -> Self {
        match nix::unistd::User::from_uid(Uid::from_raw(uid)) {
            Ok(Some(account)) => Self {
                name: account.name,
                uid,
                home: Some(account.dir),
            },
            _ => Self {
                name: uid.to_string(),
                uid,
                home: None,
            },
        }
    }
}
