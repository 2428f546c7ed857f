//! The choices that hold for one run: from flags, the environment, sudo's caller and the config.

mod config;
mod dry_run;
mod protected;
mod session;

use anyhow::{Context, Result};

pub use self::config::Config;
pub use self::dry_run::DryRun;
pub use self::protected::Protected;
pub use self::session::SessionId;
use crate::core::base::problem::Problem;
use crate::core::host::system::lineage::Lineage;
use crate::core::host::system::user;

/// The environments that sudo stripped: its own process still holds its caller's.
fn callers_environments(lineage: &Lineage) -> Result<Vec<Environment>> {
    let sudos = lineage.sudos().filter(|_| user::is_root());
    sudos
        .map(|sudo| {
            sudo.environment()
                .map(Environment)
                .context("can't read the environment that sudo was given")
        })
        .collect()
}

/// The first of `names` that is set: for this process, or else for a sudo in its `lineage`.
pub fn variable(names: &[&str], lineage: Option<&Lineage>) -> Option<String> {
    let callers = lineage.and_then(|lineage| callers_environments(lineage).ok());
    let mut all = [Environment::own()]
        .into_iter()
        .chain(callers.unwrap_or_default());
    all.find_map(|environment| {
        names
            .iter()
            .find_map(|name| environment.get(name).map(Into::into))
    })
}

struct Environment(Vec<(String, String)>);

impl Environment {
    fn own() -> Self {
        let text = |word: std::ffi::OsString| word.to_string_lossy().into_owned();
        Self(
            std::env::vars_os()
                .map(|(name, value)| (text(name), text(value)))
                .collect(),
        )
    }

    /// An empty variable counts as unset.
    fn get(&self, name: &str) -> Option<&str> {
        self.0
            .iter()
            .find(|(key, _)| key == name)
            .map(|(_, value)| value.trim())
            .filter(|value| !value.is_empty())
    }
}

fn truth(value: &str, source: &str) -> Result<bool, Problem> {
    match value.trim().to_ascii_lowercase().as_str() {
        "1" | "true" | "yes" | "on" => Ok(true),
        "0" | "false" | "no" | "off" => Ok(false),
        _ => Err(Problem::invalid(format!(
            "{source} is {}, which is neither true nor false",
            crate::core::base::text::quoted(value)
        ))
        .hint("set it to true or false (1, yes and on, or 0, no and off, do too)")),
    }
}
