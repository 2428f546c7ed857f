//! Has a daemon read its files again, by a command of its own.

use std::collections::HashSet;
use std::time::{Duration, Instant};

use serde::{Deserialize, Serialize};

use crate::core::base::problem::{ErrorCode, Problem};
use crate::core::host::Host;
use crate::core::host::system::process::Process;

const RENEWS_WITHIN: Duration = Duration::from_secs(10);
/// The kernel keeps no more of a process's name.
const LONGEST_NAME: usize = 15;

/// How to reload one daemon.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Reload {
    pub name: String,
    pub words: Vec<String>,
    /// If it has one, the command is run only while such a process runs.
    pub process: Option<String>,
    /// Whether it answers with new processes, which shows that it took the files.
    pub has_workers: bool,
}

/// The host's own of that name, without those in containers.
pub fn processes(name: &str) -> HashSet<i32> {
    let name = name.get(..LONGEST_NAME).unwrap_or(name);
    let namespace = |pid: &str| std::fs::read_link(format!("/proc/{pid}/ns/pid")).ok();
    let all = Process::all_by_name().unwrap_or_default().into_iter();
    let named = all
        .filter(|process| process.name == name)
        .map(|process| process.pid);
    named
        .filter(|pid| namespace(&pid.to_string()) == namespace("self"))
        .collect()
}

impl Reload {
    pub fn run(&self, host: &Host) -> Result<(), Problem> {
        let old = self.process.as_deref().map(processes);
        if old.as_ref().is_some_and(HashSet::is_empty) {
            return Ok(());
        }
        host.run_command(&self.words)?;
        let watched = self
            .process
            .as_deref()
            .zip(old)
            .filter(|_| self.has_workers);
        let Some((process, old)) = watched else {
            return Ok(());
        };
        let started = Instant::now();
        while started.elapsed() < RENEWS_WITHIN {
            if !processes(process).is_subset(&old) {
                return Ok(());
            }
            std::thread::sleep(Duration::from_millis(20));
        }
        let fate = if processes(process).is_empty() {
            "has ended at the reload, and needs starting again"
        } else {
            "was reloaded, and goes on with its old configuration"
        };
        let message = format!("{} {fate}", self.name);
        Err(Problem::failed(ErrorCode::VerificationFailed, message)
            .hint("its error log says why; a port that is in use is a common cause"))
    }
}
