//! Asks Docker's daemon over its socket.

use std::io::{Read, Write};
use std::os::unix::net::UnixStream;
use std::path::{Path, PathBuf};
use std::time::Duration;

use anyhow::{Context, Result, bail};
use ipnet::IpNet;
use serde::Deserialize;
use serde_json::Value;

use super::target;
use crate::core::base::problem::{ErrorCode, Problem};
use crate::core::base::text;
use crate::core::host::fs::files::{self, MIB};
use crate::core::host::fs::paths;
use crate::core::host::system::program::{Program, TARGETS_TIME_LIMIT};
use crate::core::host::system::user::User;

const LONGEST_ANSWER: u64 = 64 * MIB;

/// A container as Docker's list sums it up. [`Details`] describes one in full.
#[derive(Clone, Deserialize)]
#[serde(rename_all = "PascalCase")]
pub struct Container {
    names: Vec<String>,
    #[serde(default)]
    labels: Value,
    #[serde(default)]
    pub ports: Option<Vec<Port>>,
    #[serde(default)]
    state: String,
    #[serde(default)]
    host_config: Value,
    #[serde(default)]
    network_settings: Value,
}

/// A container's port, which the host may publish.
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
    containers(socket, "", patience)
}

fn containers(socket: &Path, query: &str, patience: Duration) -> Result<Vec<Container>> {
    let body = ask(socket, &format!("/containers/json{query}"), patience)?.unwrap_or_default();
    serde_json::from_str(&body).context("the daemon's answer is not a list of containers")
}

/// `None` if the daemon has no such thing.
fn ask(socket: &Path, path: &str, patience: Duration) -> Result<Option<String>> {
    let mut daemon = UnixStream::connect(socket)
        .with_context(|| format!("can't connect to {}", socket.display()))?;
    daemon.set_read_timeout(Some(patience))?;
    // HTTP/1.0, so that the answer is not chunked and ends with the connection.
    daemon.write_all(format!("GET {path} HTTP/1.0\r\nHost: docker\r\n\r\n").as_bytes())?;
    let mut answer = String::new();
    daemon
        .take(LONGEST_ANSWER)
        .read_to_string(&mut answer)
        .context("the daemon didn't answer")?;
    let (head, body) = answer
        .split_once("\r\n\r\n")
        .context("the daemon's answer is not HTTP")?;
    let status = head.lines().next().unwrap_or_default();
    match status.split(' ').nth(1) {
        Some("200") => Ok(Some(body.into())),
        Some("404") => Ok(None),
        _ => bail!("the daemon answered {}", text::quoted(status)),
    }
}

/// The socket that the docker command would use. `None` if only that command can find the daemon.
fn chosen_socket() -> Option<PathBuf> {
    let variable = |name| std::env::var(name).ok().filter(|value| !value.is_empty());
    match variable("DOCKER_HOST") {
        Some(address) => address.strip_prefix("unix://").map(Into::into),
        None => socket(&User::invoking()).filter(|_| {
            variable("DOCKER_CONTEXT")
                .or_else(current_context)
                .is_none_or(|context| context == "default")
        }),
    }
}

/// What `docker context use` has chosen.
fn current_context() -> Option<String> {
    let folder = paths::from_variable("DOCKER_CONFIG")
        .or_else(|| Some(dirs::home_dir()?.join(".docker")))?;
    let config: Value =
        serde_json::from_str(&files::read_text(&folder.join("config.json"), MIB).ok()??).ok()?;
    config["currentContext"]
        .as_str()
        .filter(|name| !name.is_empty())
        .map(Into::into)
}

fn unreachable(cause: impl std::fmt::Display) -> Problem {
    Problem::failed(
        ErrorCode::DockerUnreachable,
        format!("can't ask Docker: {cause:#}"),
    )
    .hint("check that its daemon runs, and that you are root or in the docker group")
}

/// One container, in full.
#[derive(Deserialize)]
#[serde(rename_all = "PascalCase")]
pub struct Details {
    pub id: String,
    name: String,
    pub state: State,
    pub host_config: HostConfig,
    network_settings: Value,
}

/// Whether a container runs, and the id of its first process on the host.
#[derive(Deserialize)]
#[serde(rename_all = "PascalCase")]
pub struct State {
    pub running: bool,
    pub pid: i32,
    #[serde(default)]
    pub started_at: String,
}

/// The part of a container's settings that says whose network it uses.
#[derive(Deserialize)]
#[serde(rename_all = "PascalCase")]
pub struct HostConfig {
    pub network_mode: String,
}

impl Details {
    pub fn name(&self) -> &str {
        self.name.trim_start_matches('/')
    }

    pub fn addresses(&self) -> Vec<IpNet> {
        let networks = self.network_settings["Networks"]
            .as_object()
            .into_iter()
            .flat_map(|networks| networks.values());
        let written = networks.flat_map(|network| {
            [
                ("IPAddress", "IPPrefixLen"),
                ("GlobalIPv6Address", "GlobalIPv6PrefixLen"),
            ]
            .map(|(address, length)| {
                format!(
                    "{}/{}",
                    network[address].as_str().unwrap_or_default(),
                    network[length]
                )
            })
        });
        written.filter_map(|net| net.parse().ok()).collect()
    }
}

/// Whether the daemon that says a container has this pid shares our processes.
pub fn is_on_this_host(pid: i32) -> bool {
    chosen_socket().is_some()
        && !Path::new("/.dockerenv").exists()
        && Path::new(&format!("/proc/{pid}")).exists()
}

/// By its name, or by 12 or more digits of its id: Docker would take `db` for the start of an id
/// too.
pub fn inspect(name: &str) -> Result<Details, Problem> {
    let answer = match chosen_socket() {
        Some(socket) => ask(
            &socket,
            &format!("/containers/{name}/json"),
            TARGETS_TIME_LIMIT,
        )
        .map_err(unreachable)?,
        None => match Program::docker()?.run([
            "container",
            "inspect",
            "--format",
            "{{json .}}",
            name,
        ])? {
            finished if finished.status.success() => Some(finished.stdout),
            finished if finished.stderr.contains("No such") => None,
            finished => return Err(unreachable(finished.complaint())),
        },
    };
    let found: Option<Details> = answer
        .map(|text| serde_json::from_str(&text))
        .transpose()
        .map_err(unreachable)?;
    found
        .filter(|found| found.name() == name || name.len() >= 12)
        .ok_or_else(|| {
            target::gone(
                format!("there is no container {name}"),
                "to see them: docker ps",
            )
        })
}

/// Why nobody can reach a container.
#[derive(Clone, Copy, PartialEq)]
pub enum Absence {
    /// Or paused.
    Stopped,
    Disconnected,
}

/// A container that has some labels.
pub struct Labelled {
    pub name: String,
    /// A paused one does.
    pub is_running: bool,
    pub absence: Option<Absence>,
}

impl Container {
    fn absence(&self) -> Option<Absence> {
        let mode = self.host_config["NetworkMode"]
            .as_str()
            .unwrap_or("default");
        let networks = self.network_settings["Networks"].as_object();
        let is_its_own = |(name, network): (&String, &Value)| {
            name == mode
                || mode == "default"
                || network["NetworkID"]
                    .as_str()
                    .is_some_and(|id| id.starts_with(mode))
        };
        if self.state != "running" {
            Some(Absence::Stopped)
        } else {
            let is_connected = mode.starts_with("container:")
                || networks.is_some_and(|all| all.iter().any(is_its_own));
            (!is_connected).then_some(Absence::Disconnected)
        }
    }
}

/// The containers that have all of the labels, each `KEY` or `KEY=VALUE`. One that has ended is left out if
/// it was a `docker compose run`.
pub fn labelled(labels: &[String]) -> Result<Vec<Labelled>, Problem> {
    let all = match chosen_socket() {
        Some(socket) => containers(&socket, "?all=1", TARGETS_TIME_LIMIT).map_err(unreachable)?,
        None => listed_by_command().map_err(unreachable)?,
    };
    let has = |container: &Container, label: &str| {
        let (key, wanted) = label
            .split_once('=')
            .map_or((label, None), |(key, value)| (key, Some(value)));
        container.labels[key]
            .as_str()
            .is_some_and(|value| wanted.is_none_or(|wanted| wanted == value))
    };
    let wanted = all
        .iter()
        .filter(|container| labels.iter().all(|label| has(container, label)));
    let found = wanted.filter_map(|container| {
        let is_running = text::is_among(&container.state, "running paused restarting");
        (is_running || !has(container, "com.docker.compose.oneoff=True")).then(|| Labelled {
            name: container.name().into(),
            is_running,
            absence: container.absence(),
        })
    });
    Ok(found.collect())
}

fn listed_by_command() -> Result<Vec<Container>> {
    const AS_IN_A_LIST: &str = r#"{"Names": [{{json .Name}}], "Labels": {{json .Config.Labels}},
        "State": {{json .State.Status}}, "HostConfig": {{json .HostConfig}},
        "NetworkSettings": {{json .NetworkSettings}}}"#;
    let docker = Program::docker()?;
    let ids = docker.output(["ps", "--all", "--quiet"])?;
    let words = ["container", "inspect", "--format", AS_IN_A_LIST].into_iter();
    // It fails if one has gone meanwhile, and lists the others.
    let listed = docker.run(words.chain(ids.lines()))?.stdout;
    Ok(serde_json::Deserializer::from_str(&listed)
        .into_iter()
        .collect::<Result<_, _>>()?)
}
