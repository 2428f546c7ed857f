//! The kernel's audit rules, by way of auditctl.

use super::program::Program;
use super::user;
use crate::core::audit::Rule;
use crate::core::problem::Problem;

fn ask(option: &str) -> Result<String, Problem> {
    let auditctl = Program::find("auditctl")?;
    user::require_root("reading the audit rules")?;
    auditctl.output([option]).map_err(|problem| {
        problem.hint("audit rules belong to the whole machine, so a container can't reach them")
    })
}

/// One a line, in the order that the kernel tries them.
pub fn listing() -> Result<String, Problem> {
    Ok(ask("-l")?
        .lines()
        .filter(|line| line.starts_with('-'))
        .map(|line| format!("{line}\n"))
        .collect())
}

pub struct Status {
    /// Whether the rules are locked until the next boot.
    pub is_immutable: bool,
    pub is_enabled: bool,
    pub has_daemon: bool,
}

pub fn status() -> Result<Status, Problem> {
    let said = ask("-s")?;
    let says = |wanted| said.lines().any(|line| line == wanted);
    Ok(Status {
        is_immutable: says("enabled 2"),
        is_enabled: !says("enabled 0"),
        has_daemon: !says("pid 0"),
    })
}

pub fn run(rule: &Rule, words: &[String]) -> Result<(), Problem> {
    let auditctl = Program::find("auditctl")?;
    // A watch is on a file or on a folder, by what was there when it was added. -W goes by what is there now.
    let otherwise = rule
        .deleting_in_full()
        .into_iter()
        .filter(|_| words[0] == "-W");
    let done = otherwise.fold(auditctl.output(words), |done, words| {
        done.or_else(|problem| auditctl.output(words).map_err(|_| problem))
    });
    done.map(drop)
        .map_err(|problem| problem.within(rule).hint("see: man audit.rules"))
}
