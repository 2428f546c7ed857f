//! Asks Docker's daemon over its socket.

use std::io::{Read, Write};
use std::os::unix::net::UnixStream;
use std::path::{Path, PathBuf};
use std::time::Duration;

use anyhow::{Context, Result, ensure};
use serde::Deserialize;

use super::files::MIB;
use super::user::User;
use crate::core::text;

const LONGEST_ANSWER: u64 = 64 * MIB;

#[derive(Clone, Deserialize)]
#[serde(rename_all = "PascalCase")]
pub struct Container {
    names: Vec<String>,
    #[serde(default)]
    pub ports: Option<Vec<Port>>,
}

#[derive(Clone, Deserialize)]
pub struct Port {
    /// With `published`, where the host offers it.
    #[serde(rename = "IP")]
    pub address: Option<String>,
    #[serde(rename = "PublicPort")]
    pub published: Option<u16>,
    #[serde(rename = "Type")]
    pub protocol: String,
}

impl Container {
    pub fn name(&self) -> &str {
        // The others are link aliases, like /web/db.
        let own = self
            .names
            .iter()
            .map(|name| name.trim_start_matches('/'))
            .find(|name| !name.contains('/'));
        own.unwrap_or("unnamed")
    }
}

/// The system's socket, else that of `user`'s rootless daemon.
pub fn socket(user: &User) -> Option<PathBuf> {
    let places = [
        "/var/run/docker.sock".into(),
        "/run/docker.sock".into(),
        format!("/run/user/{}/docker.sock", user.uid),
    ];
    places
        .into_iter()
        .map(PathBuf::from)
        .find(|path| path.exists())
}

pub fn running_containers(socket: &Path, patience: Duration) -> Result<Vec<Container>> {
    let mut daemon = UnixStream::connect(socket)
        .with_context(|| format!("can't connect to {}", socket.display()))?;
    daemon.set_read_timeout(Some(patience))?;
    // HTTP/1.0, so that the answer is not chunked and ends with the connection.
    daemon.write_all(b"GET /containers/json HTTP/1.0\r\nHost: docker\r\n\r\n")?;
    let mut answer = String::new();
    daemon
        .take(LONGEST_ANSWER)
        .read_to_string(&mut answer)
        .context("the daemon didn't answer")?;
    let (head, body) = answer
        .split_once("\r\n\r\n")
        .context("the daemon's answer is not HTTP")?;
    let status = head.lines().next().unwrap_or_default();
    ensure!(
        status.split(' ').nth(1) == Some("200"),
        "the daemon answered {}",
        text::quoted(status)
    );
    serde_json::from_str(body).context("the daemon's answer is not a list of containers")
}
