//! The SSH connections to this host, and which of them handrail is running under.

use std::collections::HashSet;
use std::io;
use std::net::{IpAddr, SocketAddr};
use std::os::unix::fs::MetadataExt;

use super::sockets::{Role, Socket};
use crate::core::base::text::printable;
use crate::core::host::Host;
use crate::core::host::system::lineage::{Lineage, MULTIPLEXERS, SCHEDULERS, SSH_SERVERS};
use crate::core::host::system::process::Process;
use crate::core::model::netfilter::numbers::TCP;
use crate::core::model::netfilter::trace::Tuple;

const MULTIPLEXER_CLIENTS: &[&str] = &["tmux: client", "screen"];

/// Whether an SSH connection is the one that handrail is running under.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Whose {
    Yours,
    /// handrail's own can't be told from the others.
    MaybeYours,
    SomeoneElses,
}

/// One open SSH connection to this host, and who is on it.
pub struct Login {
    pub socket: Socket,
    pub user: Option<String>,
    pub whose: Whose,
    /// The server's processes that hold the socket.
    pub holders: Vec<i32>,
}

impl Login {
    /// sshd puts that in its title: `sshd: alice@pts/0`, or `sshd: alice@notty`.
    pub fn has_terminal(&self) -> bool {
        let mut servers = self
            .holders
            .iter()
            .filter_map(|&pid| Process::with_pid(pid));
        servers.any(|server| server.arguments.concat().contains("@pts/"))
    }
}

#[cfg(test)]
impl Login {
    pub fn own(socket: Socket, user: &str) -> Self {
        Self {
            socket,
            user: Some(user.into()),
            whose: Whose::Yours,
            holders: Vec::new(),
        }
    }
}

/// The SSH connections to a host.
#[derive(Default)]
pub struct Logins {
    pub all: Vec<Login>,
    /// The connection that started a job which has outlived it.
    pub departed: Option<Tuple>,
}

impl Logins {
    /// The connections that are or may be handrail's own, each with its user.
    pub fn own(&self) -> impl Iterator<Item = (Tuple, Option<&str>)> {
        let open = self
            .all
            .iter()
            .filter(|login| login.whose != Whose::SomeoneElses);
        let open = open.map(|login| (login.socket.tuple(), login.user.as_deref()));
        open.chain(self.departed.map(|connection| (connection, None)))
    }
}

/// Where a process's input comes from.
enum Origin {
    Server(i32),
    /// No server is above it, but its environment names a connection.
    Named(Tuple),
    /// It may be any login's.
    Unclear,
}

impl Host {
    pub fn logins(&self) -> io::Result<Logins> {
        let processes = Process::all_by_name()?;
        let own =
            Process::with_pid(std::process::id().cast_signed()).ok_or(io::ErrorKind::NotFound)?;
        let lineage = Lineage::from_parent(own.parent);
        let origins = origins(&own, &lineage, &processes, &mut HashSet::new());
        let (all, unreadable) = self.connections_of(
            processes
                .iter()
                .filter(|process| SSH_SERVERS.contains(&process.name.as_str())),
        )?;

        let mut logins = Logins {
            all,
            departed: None,
        };
        let is_deserted = logins.all.is_empty();
        let mut is_unclear = false;
        for origin in origins {
            let is_it = |login: &&mut Login| match origin {
                Origin::Server(pid) => login.holders.contains(&pid),
                Origin::Named(tuple) => {
                    (login.socket.remote, login.socket.local) == (tuple.source, tuple.destination)
                }
                Origin::Unclear => false,
            };
            match (logins.all.iter_mut().find(is_it), origin) {
                (Some(login), _) => {
                    login.whose = Whose::Yours;
                    // A hop from this very host came in by one of the others.
                    is_unclear |= login.socket.remote.ip() == login.socket.local.ip()
                        || login.socket.remote.ip().is_loopback();
                }
                (None, Origin::Server(pid)) if unreadable.contains(&pid) => {
                    return Err(io::Error::other("the SSH server's sockets can't be read"));
                }
                (None, Origin::Server(_)) => logins.departed = named_connection(&own, &lineage),
                (None, Origin::Named(tuple)) => (logins.departed, is_unclear) = (Some(tuple), true),
                (None, Origin::Unclear) if is_deserted => {
                    logins.departed = named_connection(&own, &lineage)
                }
                (None, Origin::Unclear) => is_unclear = true,
            }
        }
        for login in logins
            .all
            .iter_mut()
            .filter(|login| is_unclear && login.whose != Whose::Yours)
        {
            login.whose = Whose::MaybeYours;
        }
        Ok(logins)
    }

    /// Also gives the servers whose descriptors are closed to this process.
    fn connections_of<'p>(
        &self,
        servers: impl Iterator<Item = &'p Process>,
    ) -> io::Result<(Vec<Login>, Vec<i32>)> {
        let servers: Vec<_> = servers.collect();
        let connected = if servers.is_empty() {
            Vec::new()
        } else {
            self.sockets(TCP, Role::Connected)
                .map_err(io::Error::other)?
        };
        let mut logins = Vec::<Login>::new();
        let mut unreadable = Vec::new();
        for server in &servers {
            // An unprivileged child's descriptors may be closed; its parent holds the same socket.
            let parent = servers.iter().find(|other| other.pid == server.parent);
            let Ok(inodes) = server
                .sockets()
                .or_else(|error| parent.map_or(Err(error), |parent| parent.sockets()))
            else {
                unreadable.push(server.pid);
                continue;
            };
            // Its first is the client's; later ones are forwarded ports.
            let Some(socket) = inodes
                .iter()
                .find_map(|&inode| connected.iter().find(|socket| socket.inode == inode))
            else {
                continue;
            };
            match logins.iter_mut().find(|login| login.socket == *socket) {
                Some(login) => login.holders.push(server.pid),
                None => logins.push(Login {
                    socket: socket.clone(),
                    user: user_of(server),
                    whose: Whose::SomeoneElses,
                    holders: vec![server.pid],
                }),
            }
        }
        Ok((logins, unreadable))
    }
}

/// None at a console or under cron; several when a multiplexer has several clients.
fn origins(
    process: &Process,
    lineage: &Lineage,
    all: &[Process],
    seen: &mut HashSet<i32>,
) -> Vec<Origin> {
    let top = lineage.0.last().unwrap_or(process);
    match top.name.as_str() {
        name if SSH_SERVERS.contains(&name) => vec![Origin::Server(top.pid)],
        name if SCHEDULERS.contains(&name) => Vec::new(),
        // Its environment is from whoever started it, so ask who is attached now.
        name if MULTIPLEXERS.contains(&name) && top.pid != process.pid => {
            if !seen.insert(top.pid) {
                return Vec::new();
            }
            let files = top.open_files().unwrap_or_default();
            let terminals: Vec<_> = files
                .iter()
                .filter(|file| file.starts_with("/dev"))
                .filter_map(|file| Some(file.metadata().ok()?.rdev()))
                .collect();
            let is_client = |other: &&Process| {
                MULTIPLEXER_CLIENTS.contains(&other.name.as_str())
                    && other.pid != top.pid
                    && terminals.contains(&other.terminal)
            };
            let clients: Vec<_> = all.iter().filter(is_client).collect();
            if clients.is_empty() {
                vec![Origin::Unclear]
            } else {
                clients
                    .into_iter()
                    .flat_map(|client| {
                        origins(client, &Lineage::from_parent(client.parent), all, seen)
                    })
                    .collect()
            }
        }
        _ => named_connection(process, lineage)
            .map(Origin::Named)
            .or_else(|| left_a_login(process, lineage, all))
            .into_iter()
            .collect(),
    }
}

/// For a job that has lost both its parents and its environment, as under `sudo -b`.
fn left_a_login(process: &Process, lineage: &Lineage, all: &[Process]) -> Option<Origin> {
    let audit_session = |process: &Process| {
        std::fs::read_to_string(format!("/proc/{}/sessionid", process.pid))
            .ok()?
            .parse::<i32>()
            .ok()
    };
    let own_session = audit_session(process);
    let mut servers = all
        .iter()
        .filter(|other| SSH_SERVERS.contains(&other.name.as_str()));
    let by_session =
        servers.rfind(|server| own_session.is_some() && audit_session(server) == own_session);
    let lost_its_sudo = process
        .environment()
        .is_ok_and(|all| all.iter().any(|(name, _)| name == "SUDO_UID"))
        && lineage.sudos().next().is_none();
    by_session
        .map(|server| Origin::Server(server.pid))
        .or(lost_its_sudo.then_some(Origin::Unclear))
}

/// What `SSH_CONNECTION` says, in the process or above it.
fn named_connection(process: &Process, lineage: &Lineage) -> Option<Tuple> {
    let mut variables = std::iter::once(process)
        .chain(&lineage.0)
        .flat_map(|process| process.environment().unwrap_or_default());
    let (_, value) = variables.find(|(name, _)| name == "SSH_CONNECTION")?;
    let mut words = value.split_whitespace();
    let mut end = || {
        let address: IpAddr = words.next()?.split('%').next()?.parse().ok()?;
        Some(SocketAddr::new(
            address.to_canonical(),
            words.next()?.parse().ok()?,
        ))
    };
    Some(Tuple {
        source: end()?,
        destination: end()?,
    })
}

/// sshd puts it in its title: `sshd: alice@pts/0`, `sshd: alice [priv]`.
fn user_of(server: &Process) -> Option<String> {
    let title = Process::with_pid(server.pid)?.arguments.join(" ");
    let words = title.split_once(": ")?.1;
    let is_monitor = title.trim_end().ends_with(']');
    // A directory's names hold an @ of their own.
    let name = if is_monitor {
        words.split(' ').next()?
    } else {
        words.rsplit_once('@').map_or(words, |(name, _)| name)
    };
    (!name.starts_with('[')).then(|| printable(name))
}
