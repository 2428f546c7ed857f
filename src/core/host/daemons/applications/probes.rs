//! How each application is detected.

use std::path::{Path, PathBuf};
use std::sync::OnceLock;
use std::time::Duration;

use anyhow::{Context, Result, anyhow};

use super::{App, Sighting};
use crate::core::base::text::{count, printable};
use crate::core::host::Host;
use crate::core::host::fs::files::{self, MIB};
use crate::core::host::net::docker;
use crate::core::host::net::sockets::Role;
use crate::core::host::system::process::Process;
use crate::core::host::system::user::User;
use crate::core::model::addon;
use crate::core::model::netfilter::numbers::TCP;

pub const TIME_LIMIT: Duration = Duration::from_secs(1);

const VS_CODE: &[&str] = &[
    "code",
    "code-insiders",
    "code-oss",
    "codium",
    "code-server",
    "code-tunnel",
];
const VS_CODE_SERVER_FOLDERS: &[&str] = &[
    "/.vscode-server/",
    "/.vscode-server-insiders/",
    "/.vscode/cli/servers/",
];
pub const DATABASES: &[(u16, &str)] = &[
    (5432, "PostgreSQL"),
    (3306, "MySQL/MariaDB"),
    (27017, "MongoDB"),
    (6379, "Redis"),
];
pub const WEB_SERVERS: &[&str] = &["nginx", "apache2", "httpd"];
const MOST_CONTAINER_NAMES: usize = 5;

/// What the probes look at.
pub struct Scene {
    host: Host,
    user: User,
    processes: OnceLock<std::io::Result<Vec<Process>>>,
    pub containers: OnceLock<Vec<docker::Container>>,
}

/// What a probe has seen so far; it keeps that even if it then fails.
type Signs = Vec<String>;

impl Scene {
    pub fn new(host: Host, user: User) -> Self {
        Self {
            host,
            user,
            processes: OnceLock::new(),
            containers: OnceLock::new(),
        }
    }

    /// `first_sign` hears of an application before the slow questions about it are asked.
    pub fn probe(&self, app: App, first_sign: impl Fn(&str)) -> Sighting {
        let mut signs = Signs::new();
        let result = match app {
            App::VsCode => self.vs_code(&mut signs),
            App::Docker => self.docker(&mut signs, first_sign),
            App::McpServers => self.mcp_servers(&mut signs),
            App::Databases => self.databases(&mut signs),
            App::WebServers => self.web_servers(&mut signs),
        };
        let signs = (!signs.is_empty()).then(|| printable(&signs.join(", ")));
        Sighting {
            signs,
            failure: result.err().map(|error| printable(&format!("{error:#}"))),
        }
    }

    fn processes(&self) -> Result<&[Process]> {
        self.processes
            .get_or_init(Process::all)
            .as_deref()
            .map_err(|error| anyhow!("can't list processes: {error}"))
    }

    fn vs_code(&self, signs: &mut Signs) -> Result<()> {
        let processes = self.processes()?;
        let sockets = std::fs::read_dir(format!("/run/user/{}", self.user.uid))
            .into_iter()
            .flatten()
            .flatten();
        let sockets = sockets
            .filter(|entry| {
                entry
                    .file_name()
                    .as_encoded_bytes()
                    .starts_with(b"vscode-ipc-")
            })
            .count();
        let seen = [
            (
                processes.iter().any(|process| is_one_of(process, VS_CODE)),
                "its process runs".into(),
            ),
            (
                processes.iter().any(is_vs_code_server),
                "its remote server runs".into(),
            ),
            (
                self.user
                    .home
                    .as_ref()
                    .is_some_and(|home| home.join(".vscode").exists()),
                "~/.vscode exists".into(),
            ),
            (sockets > 0, count(sockets, "IPC socket")),
        ];
        signs.extend(
            seen.into_iter()
                .filter_map(|(seen, sign)| seen.then_some(sign)),
        );
        Ok(())
    }

    fn docker(&self, signs: &mut Signs, first_sign: impl Fn(&str)) -> Result<()> {
        let Some(socket) = docker::socket(&self.user) else {
            return Ok(());
        };
        signs.push("its socket exists".into());
        first_sign(&signs[0]);

        let containers = docker::running_containers(&socket, 2 * TIME_LIMIT)?;
        let containers = self.containers.get_or_init(|| containers);
        let mut names: Vec<_> = containers.iter().map(docker::Container::name).collect();
        names.sort_unstable();
        let running = format!("{} running", count(names.len(), "container"));
        *signs = vec![match names.len() {
            0 => running,
            1..=MOST_CONTAINER_NAMES => format!("{running}: {}", names.join(", ")),
            all => format!(
                "{running}: {} and {} more",
                names[..MOST_CONTAINER_NAMES].join(", "),
                all - MOST_CONTAINER_NAMES
            ),
        }];
        Ok(())
    }

    fn mcp_servers(&self, signs: &mut Signs) -> Result<()> {
        let folders = std::env::current_dir()
            .into_iter()
            .chain(self.user.home.clone());
        let mut files: Vec<PathBuf> = folders
            .filter_map(|folder| folder.join(".mcp.json").canonicalize().ok())
            .collect();
        files.dedup();
        let listed: Vec<_> = files
            .iter()
            .map(|file| servers_in(file).with_context(|| format!("can't read {}", file.display())))
            .collect();

        let configured: usize = listed.iter().flatten().sum();
        let running = self
            .processes()?
            .iter()
            .filter(|process| is_mcp_server(process))
            .count();
        let counts = [(configured, "configured"), (running, "running")];
        signs.extend(
            counts
                .iter()
                .filter(|(number, _)| *number > 0)
                .map(|(number, how)| format!("{number} {how}")),
        );
        listed.into_iter().try_for_each(|listed| listed.map(drop))
    }

    fn databases(&self, signs: &mut Signs) -> Result<()> {
        let listeners = self.host.sockets(TCP, Role::Listening)?;
        let ports: Vec<_> = listeners.iter().map(|socket| socket.local.port()).collect();
        let listening = DATABASES.iter().filter(|(port, _)| ports.contains(port));
        signs.extend(listening.map(|(port, name)| format!("{name} on {port}")));
        Ok(())
    }

    fn web_servers(&self, signs: &mut Signs) -> Result<()> {
        let processes = self.processes()?;
        let running = WEB_SERVERS
            .iter()
            .filter(|&name| processes.iter().any(|process| is_one_of(process, &[name])));
        signs.extend(running.map(|&name| name.into()));
        Ok(())
    }
}

fn servers_in(file: &Path) -> Result<usize> {
    let text = files::read_text(file, 16 * MIB)?.unwrap_or_default();
    Ok(addon::read(&text)?.len())
}

fn is_one_of(process: &Process, names: &[&str]) -> bool {
    names.contains(&process.name.as_str()) || names.contains(&process.program())
}

fn is_node_or_python(process: &Process) -> bool {
    let is_one = |name: &str| {
        matches!(
            name.trim_end_matches(|c: char| c.is_ascii_digit() || c == '.'),
            "node" | "nodejs" | "python"
        )
    };
    is_one(&process.name) || is_one(process.program())
}

fn is_mcp_server(process: &Process) -> bool {
    is_node_or_python(process)
        && process
            .arguments
            .iter()
            .skip(1)
            .any(|argument| argument.to_lowercase().contains("mcp"))
}

/// The program or its script lives in the server's folder. An editor open on a file there doesn't.
fn is_vs_code_server(process: &Process) -> bool {
    let mut paths = process
        .arguments
        .iter()
        .take(if is_node_or_python(process) { 2 } else { 1 });
    paths.any(|path| {
        VS_CODE_SERVER_FOLDERS
            .iter()
            .any(|folder| path.contains(folder))
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    fn process(name: &str, command: &str) -> Process {
        Process {
            name: name.into(),
            arguments: command.split(' ').map(Into::into).collect(),
            ..Default::default()
        }
    }

    #[test]
    fn a_process_is_known_by_its_program_and_not_by_its_arguments() {
        assert!(is_one_of(
            &process("nginx", "nginx: master process"),
            WEB_SERVERS
        ));
        assert!(!is_one_of(&process("vim", "vim nginx.conf"), WEB_SERVERS));
        assert!(!is_one_of(
            &process("unicode", "/usr/bin/unicode code"),
            VS_CODE
        ));
        assert!(is_vs_code_server(&process(
            "node",
            "/home/a/.vscode-server/bin/1/node out/server-main.js"
        )));
        assert!(!is_vs_code_server(&process(
            "less",
            "less /home/a/.vscode-server/log"
        )));
    }

    #[test]
    fn an_mcp_server_is_node_or_python_with_mcp_in_its_arguments() {
        assert!(is_mcp_server(&process(
            "MainThread",
            "node /opt/MCP/index.js"
        )));
        assert!(is_mcp_server(&process(
            "mcp-server-git",
            "/opt/env/bin/python3.12 /opt/env/bin/mcp-server-git"
        )));
        assert!(!is_mcp_server(&process("vim", "vim mcp.py")));
        assert!(!is_mcp_server(&process(
            "node_exporter",
            "node_exporter --mcp"
        )));
    }
}
