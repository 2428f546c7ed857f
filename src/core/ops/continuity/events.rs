//! What an audit reports, and the file that it appends that to.

use std::fs::{self, File};
use std::io::Write;
use std::net::IpAddr;
use std::os::unix::fs::{FileExt, OpenOptionsExt};
use std::path::Path;

use chrono::{SecondsFormat, Utc};
use serde::Serialize;

use crate::core::base::problem::{ErrorCode, Problem};
use crate::core::host::fs::paths;

const FILE_NAME: &str = "continuity-events.jsonl";

/// What became of one ban, or of a target that could not be read.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct Event {
    /// UTC, in RFC 3339.
    pub timestamp: String,
    /// As in `docker:web`.
    pub target: String,
    pub source_ip: Option<IpAddr>,
    pub rule_text: Option<String>,
    pub action: Action,
    pub error: Option<String>,
}

/// The kinds of [`Event`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "SCREAMING_SNAKE_CASE")]
#[non_exhaustive]
pub enum Action {
    Reverted,
    RevertFailed,
    WouldRevert,
    AuditFailed,
    /// This and the next two go only into the events file.
    WedgeRemains,
    TargetStopped,
    TargetDisconnected,
}

/// The rules, routes and the like that leave a whitelisted source no TCP connection.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct Wedge {
    pub target: String,
    pub source_ip: IpAddr,
    pub rules: Vec<String>,
}

/// Whether one source gets through to one service.
#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct Reachability {
    pub source_ip: IpAddr,
    pub target: String,
    pub protocol: &'static str,
    pub address: IpAddr,
    pub port: u16,
    /// `None` if that can't be decided.
    pub reachable: Option<bool>,
    /// What stops it, or what it depends on.
    pub why: Option<String>,
}

impl Event {
    /// Whether it tells of the same, at whatever time.
    pub(super) fn is_like(&self, other: &Self) -> bool {
        (self.action, &self.target, self.source_ip, &self.rule_text)
            == (
                other.action,
                &other.target,
                other.source_ip,
                &other.rule_text,
            )
    }

    pub(super) fn now(
        target: impl ToString,
        ban: Option<(IpAddr, String)>,
        action: Action,
        error: Option<String>,
    ) -> Self {
        let (source_ip, rule_text) = ban.unzip();
        Self {
            timestamp: Utc::now().to_rfc3339_opts(SecondsFormat::Millis, true),
            target: target.to_string(),
            source_ip,
            rule_text,
            action,
            error,
        }
    }
}

pub(super) fn append(events: &[Event], folder: &Path) -> Result<(), Problem> {
    let path = folder.join(FILE_NAME);
    let written = (|| {
        fs::create_dir_all(paths::resolve(folder)?)?;
        let flags = nix::libc::O_NOFOLLOW | nix::libc::O_NONBLOCK;
        let mut file = File::options()
            .read(true)
            .append(true)
            .create(true)
            .custom_flags(flags)
            .open(paths::resolve(&path)?)?;
        file.lock()?;
        // A line that was cut off must not swallow the next.
        let length = file.metadata()?.len();
        let mut last = [b'\n'];
        if length > 0 {
            file.read_exact_at(&mut last, length - 1)?;
        }
        let mut lines = if last == [b'\n'] {
            Vec::new()
        } else {
            vec![b'\n']
        };
        for event in events {
            serde_json::to_writer(&mut lines, event)?;
            lines.push(b'\n');
        }
        file.write_all(&lines)?;
        file.sync_all()
    })();
    written.map_err(|error| {
        Problem::failed(
            ErrorCode::EventsUnwritten,
            format!("can't write the events to {}: {error}", path.display()),
        )
        .hint("check that folder's rights and free space")
    })
}
