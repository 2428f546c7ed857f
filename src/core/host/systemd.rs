//! Asks systemd about units.

use std::path::{Path, PathBuf};

use super::program::Program;
use crate::core::problem::Problem;

pub fn is_running() -> bool {
    Path::new("/run/systemd/system").is_dir()
}

/// Where an admin's own unit of this name goes.
pub fn unit_file(unit: &str) -> PathBuf {
    Path::new("/etc/systemd/system").join(unit)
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

/// Returns without waiting, as a unit that others wait for must.
pub fn start_soon(unit: &str) -> Result<(), Problem> {
    Program::find("systemctl")?
        .output(["start", "--no-block", "--", unit])
        .map(drop)
}

fn require_running() -> Result<(), Problem> {
    match is_running() {
        true => Ok(()),
        false => Err(
            Problem::failed("missing_program", "systemd is not running on this host")
                .hint("use this host's own service manager"),
        ),
    }
}

/// The words of all the `properties`, for all the `units`.
pub fn show(units: &[impl AsRef<str>], properties: &str) -> Result<Vec<String>, Problem> {
    require_running()?;
    let options = ["show", "--value", "--property", properties, "--"];
    let said = Program::find("systemctl")?
        .output(options.into_iter().chain(units.iter().map(AsRef::as_ref)))?;
    // A name with a backslash comes quoted.
    Ok(said
        .split_whitespace()
        .map(|word| {
            if word.starts_with('"') {
                word.trim_matches('"').replace("\\\\", "\\")
            } else {
                word.into()
            }
        })
        .collect())
}

pub fn is_active(unit: &str) -> Result<bool, Problem> {
    Ok(show(&[unit], "ActiveState")?
        .iter()
        .any(|state| ["active", "activating", "reloading", "refreshing"].contains(&state.as_str())))
}

/// `units`, and all that their `properties` lead to, by way of units that `qualifies`. Nearest first.
pub fn closure(
    units: Vec<String>,
    properties: &str,
    qualifies: impl Fn(&str) -> bool,
) -> Result<Vec<String>, Problem> {
    let (mut found, mut done) = (indexmap::IndexSet::<String>::from_iter(units), 0);
    while done < found.len() {
        let mut next = show(&Vec::from_iter(&found[done..]), properties)?;
        next.sort();
        next.dedup();
        next.retain(|unit| !found.contains(unit) && qualifies(unit));
        done = found.len();
        found.extend(next);
    }
    Ok(found.into_iter().collect())
}

/// The units that are enabled and disabled along with `unit`.
pub fn also_installed(unit: &str) -> Vec<String> {
    let text = Program::find("systemctl")
        .and_then(|systemctl| systemctl.output(["cat", "--", unit]))
        .unwrap_or_default();
    let lists = text
        .lines()
        .filter_map(|line| line.split_once('='))
        .filter(|(key, _)| key.trim() == "Also");
    lists
        .flat_map(|(_, list)| list.split_whitespace())
        .filter(|other| *other != unit && !other.contains('%'))
        .map(Into::into)
        .collect()
}

/// The service that a process runs in.
pub fn service_of(pid: i32) -> Option<String> {
    let groups = std::fs::read_to_string(format!("/proc/{pid}/cgroup")).ok()?;
    groups
        .split(['/', '\n'])
        .find(|part| part.ends_with(".service"))
        .map(Into::into)
}
