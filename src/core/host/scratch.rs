//! Scratch namespaces, in which a change is rehearsed without touching the host.

use std::io::Write;

use nix::sched::{CloneFlags, unshare};

use super::program::Program;
use super::{Host, network};
use crate::core::netfilter::snapshot::Loader;
use crate::core::problem::Problem;
use crate::core::text;

pub const UNAVAILABLE: &str = "no_scratch_namespace";

/// Runs `work`, and every program that it starts, in a new and empty network namespace.
pub fn run<T: Send>(work: impl FnOnce() -> T + Send) -> Result<T, Problem> {
    if super::target::exec_container().is_some() {
        return Err(unavailable("the container is reached by docker exec"));
    }
    std::thread::scope(|scope| {
        let thread = scope.spawn(|| {
            unshare(CloneFlags::CLONE_NEWNET)
                .map(|()| work())
                .map_err(unavailable)
        });
        thread
            .join()
            .unwrap_or_else(|panic| std::panic::resume_unwind(panic))
    })
}

pub(super) fn unavailable(error: impl std::fmt::Display) -> Problem {
    Problem::failed(
        UNAVAILABLE,
        format!("the change can't be rehearsed in a scratch namespace: {error}"),
    )
    .hint("that needs root, and in a container the SYS_ADMIN capability")
}

impl Host {
    /// Like [`run`], with the host's interfaces and ipsets standing there empty.
    pub fn in_scratch_copy<T: Send>(&self, work: impl FnOnce() -> T + Send) -> Result<T, Problem> {
        let interfaces = network::interface_names();
        let ipsets = self.read_ipsets().unwrap_or_default();
        run(|| {
            interfaces
                .iter()
                .for_each(|name| network::add_stand_in(name));
            for definition in ipsets.lines().filter(|line| line.starts_with("create ")) {
                // If this fails, so does the rule that needs the set, and says why.
                let _ = Program::find("ipset").and_then(|ipset| ipset.run(definition.split(' ')));
            }
            work()
        })
    }

    /// The program that loads a script, and the words before the script's path.
    pub fn loader_command(&self, loader: Loader) -> Vec<String> {
        match loader {
            Loader::Nft => vec!["nft".into(), "-f".into()],
            Loader::Iptables(tool) => vec![
                format!("{}-restore", self.iptables_name(tool)),
                "-w".into(),
                "30".into(),
            ],
        }
    }

    pub fn load(&self, loader: Loader, script: &str) -> Result<(), Problem> {
        if self.is_behind_exec() {
            return Err(unavailable("the container is reached by docker exec"));
        }
        let failed = super::paths::temporary_file_failure;
        let mut file = tempfile::NamedTempFile::new().map_err(failed)?;
        file.write_all(&text::encode(script)).map_err(failed)?;
        self.run_command(
            &[
                self.loader_command(loader),
                vec![file.path().to_string_lossy().into()],
            ]
            .concat(),
        )
    }

    /// Runs a program by its name and arguments.
    pub fn run_command(&self, words: &[String]) -> Result<(), Problem> {
        let (name, arguments) = words
            .split_first()
            .ok_or_else(|| Problem::failed("failed", "the command is empty"))?;
        Program::find(name)?.output(arguments).map(drop)
    }
}
