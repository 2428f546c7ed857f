//! Asks a target's fail2ban whom it has banned, and how.

use std::net::IpAddr;
use std::os::unix::fs::MetadataExt;

use serde::{Deserialize, Serialize};

use crate::core::base::problem::{ErrorCode, Problem};
use crate::core::host::Host;
use crate::core::host::system::process::Process;

const SERVER: &str = "fail2ban-server";

/// One of fail2ban's jails.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Jail {
    pub name: String,
    /// Its server's, if that isn't the configured one.
    socket: Option<String>,
}

/// One of the things that a jail does to ban an address.
pub struct BanAction {
    pub jail: Jail,
    /// What its chains, sets and lists are named for.
    pub name: String,
    pub command: String,
}

impl Jail {
    /// The command that bans the address or lifts its ban.
    pub fn order(&self, address: IpAddr, bans: bool) -> Vec<String> {
        let verb = if bans { "banip" } else { "unbanip" };
        self.client(&["set", &self.name, verb, &address.to_string()])
    }

    pub fn holds(&self, address: IpAddr, host: &Host) -> Result<bool, Problem> {
        let answer = self.ask(&["get", &self.name, "banned", &address.to_string()], host)?;
        Ok(answer == "1")
    }

    fn client(&self, words: &[&str]) -> Vec<String> {
        let socket = self.socket.iter().flat_map(|socket| ["-s", socket]);
        let all = ["fail2ban-client"]
            .into_iter()
            .chain(socket)
            .chain(words.iter().copied());
        all.map(Into::into).collect()
    }

    fn ask(&self, words: &[&str], host: &Host) -> Result<String, Problem> {
        Ok(host.ask_its_own(&self.client(words))?.trim().into())
    }
}

/// What each jail that holds `address` has done to it. None, if no fail2ban guards that network.
pub fn actions_on(address: IpAddr, host: &Host) -> Result<Vec<BanAction>, Problem> {
    let Some(server) = server_of(host)? else {
        return Ok(Vec::new());
    };
    // As Python prints a list of lists.
    let names = server.ask(&["banned", &address.to_string()], host)?;
    let mut actions = Vec::new();
    for name in names.split('\'').skip(1).step_by(2) {
        let jail = Jail {
            name: name.into(),
            ..server.clone()
        };
        let listed = jail.ask(&["get", name, "actions"], host)?;
        for action in listed.lines().skip(1).flat_map(|line| line.split(", ")) {
            // An action in Python has neither.
            let [its_name, command] = ["name", "actionban"].map(|property| {
                jail.ask(&["get", name, "action", action, property], host)
                    .unwrap_or_default()
            });
            actions.push(BanAction {
                jail: jail.clone(),
                name: its_name,
                command,
            });
        }
    }
    Ok(actions)
}

/// As a jail with no name.
fn server_of(host: &Host) -> Result<Option<Jail>, Problem> {
    let usual = Jail {
        name: String::new(),
        socket: None,
    };
    if host.is_behind_exec() {
        return Ok(host.program("fail2ban-client").is_ok().then_some(usual));
    }
    let identity = |path: String| std::fs::metadata(path).ok().map(|it| (it.dev(), it.ino()));
    let guards_it = |process: &Process| {
        process.name == SERVER
            && identity(format!("/proc/{}/ns/net", process.pid))
                .is_some_and(|(_, inode)| inode == host.namespace())
    };
    let servers = Vec::from_iter(
        Process::all_by_name()
            .unwrap_or_default()
            .into_iter()
            .filter(guards_it),
    );
    if servers.is_empty() || host.container().is_some() {
        return Ok((!servers.is_empty()).then_some(usual));
    }
    // The client unpickles what it is told, so it may only talk to a server of root's on this host.
    let is_trusted = |process: &&Process| {
        let status = procfs::process::Process::new(process.pid).and_then(|it| it.status());
        status.is_ok_and(|it| it.ruid == 0)
            && identity(format!("/proc/{}/root", process.pid)) == identity("/".into())
    };
    let server = servers
        .iter()
        .find(is_trusted)
        .and_then(|it| Process::with_pid(it.pid));
    let server = server.ok_or_else(|| {
        Problem::failed(
            ErrorCode::Failed,
            "it runs in a container, or as another user",
        )
    })?;
    let socket = server
        .arguments
        .into_iter()
        .skip_while(|word| word != "-s")
        .nth(1);
    Ok(Some(Jail { socket, ..usual }))
}
