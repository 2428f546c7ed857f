//! ufw's files, and what it says.

use std::path::PathBuf;

use crate::core::base::problem::Problem;
use crate::core::host::system::program::Finished;

/// Says whether it is enabled.
pub const SWITCH: &str = "/etc/ufw/ufw.conf";
pub const DEFAULTS: &str = "/etc/default/ufw";
/// The files that its commands write.
pub const FILES: [&str; 6] = [
    "/etc/ufw/after.rules",
    "/etc/ufw/after6.rules",
    "/etc/ufw/user.rules",
    "/etc/ufw/user6.rules",
    SWITCH,
    DEFAULTS,
];
/// The admin's own scripts, which it runs when it starts and stops.
pub const HOOKS: [&str; 2] = ["/etc/ufw/before.init", "/etc/ufw/after.init"];

/// ufw's files, each as its path and its bytes.
pub type Contents = Vec<(PathBuf, Vec<u8>)>;

/// What it printed, or its refusal.
pub fn said(finished: Finished) -> Result<String, Problem> {
    if !finished.status.success() {
        let cause = if finished.stdout.contains("Usage:") {
            "it doesn't understand these words".into()
        } else {
            finished.complaint()
        };
        return Err(Problem::invalid(format!(
            "ufw refuses this: {}",
            cause.trim_start_matches("ERROR: ")
        ))
        .hint("man ufw has its syntax"));
    }
    Ok(finished.stdout)
}
