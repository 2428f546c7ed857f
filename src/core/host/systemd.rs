//! Asks systemd about units.

use std::path::Path;

use super::program::Program;
use crate::core::problem::Problem;

pub fn is_running() -> bool {
    Path::new("/run/systemd/system").is_dir()
}

pub fn is_installed() -> bool {
    Program::find("systemctl").is_ok()
}

/// `enabled`, `disabled`, `masked`, `static` and so on; empty if there is no such unit.
pub fn enablement(unit: &str) -> Result<String, Problem> {
    let said = Program::find("systemctl")?
        .run(["is-enabled", "--", unit])?
        .stdout;
    Ok(said
        .lines()
        .last()
        .unwrap_or_default()
        .replace("not-found", ""))
}

pub fn is_enabled(unit: &str) -> bool {
    enablement(unit).is_ok_and(|state| state == "enabled")
}

pub fn control(verb: &str, unit: &str) -> Result<(), Problem> {
    Program::find("systemctl")?
        .output([verb, "--", unit])
        .map(drop)
}
