//! Makes a twin of one state, starts its sshd, and knocks.

use std::collections::{BTreeSet, HashMap};
use std::net::SocketAddr;
use std::path::PathBuf;
use std::sync::LazyLock;
use std::time::{Duration, Instant};

use indexmap::IndexSet;
use regex::Regex;

use super::{Visitor, Way, ways};
use crate::core::base::problem::{ErrorCode, Problem};
use crate::core::base::{parallel, shell, text};
use crate::core::host::net::network::HostNetwork;
use crate::core::host::net::sockets::Role;
use crate::core::host::system::program::Finished;
use crate::core::host::system::user;
use crate::core::host::twin::ssh::Knock;
use crate::core::host::twin::{Client, Job, Report, Running, Streams};
use crate::core::model::accounts::{PASSWD, SHADOW};
use crate::core::model::netfilter::is_link_local;
use crate::core::model::netfilter::numbers::{DNS, TCP};
use crate::core::model::sshd::stand_in::{self, PASSWORD};
use crate::core::twin::{Purpose, Twin};
use crate::core::view::{Attributes, Node, Shape, View};

const LISTENS_WITHIN: Duration = Duration::from_secs(20);
/// Fewer than sshd's usual `MaxStartups`.
const MOST_AT_ONCE: usize = 8;
const MOST_WORDS: usize = 5;
const GREETING: &str = "handrail-is-in";
const FAREWELL: &str = "handrail-is-through";
/// systemd makes it for as long as sshd runs.
const SSHDS_FOLDER: &str = "/run/sshd";
/// Parts of the lines that say nothing of why a login fails.
const CHATTER: [&str; 10] = [
    "Permanently added",
    "Server listening",
    "Accepted ",
    "session opened",
    "session closed",
    "isconnect",
    "Connection closed by",
    "Connection to ",
    "unable to resolve host",
    "pam_env(",
];

/// How far a login gets.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Reach {
    Nothing,
    Shell,
    /// By a command, though a login shell would end before it gave a prompt.
    Root,
    Everything,
}

/// What came of one way in, from one client. Both are given by their indexes.
pub struct Outcome {
    pub way: usize,
    pub client: usize,
    pub reach: Reach,
    /// What sshd, PAM, sudo and ssh said.
    pub words: Vec<String>,
    /// What the login needed that the twin lacks.
    pub doubt: Option<String>,
    /// Why a success here may be none on the host.
    pub unseen: Option<String>,
}

/// All of a visitor's ways in, tried on one state.
pub struct Visit<'v, 'h> {
    pub view: &'v View<'h>,
    /// The state that the world outside fits.
    pub before: &'v View<'h>,
    pub visitor: &'v Visitor,
    pub ways: &'v [Way],
}

impl Visit<'_, '_> {
    pub fn run(&self) -> Result<Vec<Outcome>, Problem> {
        let each = (0..self.visitor.clients.len()).map(|client| self.from(client));
        Ok(each
            .collect::<Result<Vec<_>, _>>()?
            .into_iter()
            .flatten()
            .collect())
    }

    fn from(&self, index: usize) -> Result<Vec<Outcome>, Problem> {
        let client = &self.visitor.clients[index];
        let mut twin = Twin::of(self.view, Purpose::Login)?;
        let rules = twin.load_rules(self.view)?;
        let layout = self.before.layout()?;
        twin.network.admit(client, &layout)?;
        let keys = self.put_stand_ins(&mut twin)?;
        let log = twin.stage.keep_log()?;
        let mut sshd = twin.stage.start(self.sshd()?, &twin.network)?;
        let mut said = Vec::new();
        let report = match self.wait_for(&mut sshd, &twin)? {
            Ok(ports) => {
                for port in ports {
                    said = self.knock(client, port, &keys, &twin, &mut sshd)?;
                    if said.iter().any(|it| read(it).0 != Reach::Nothing) {
                        break;
                    }
                }
                sshd.stop()?
            }
            Err(report) => report,
        };
        let mut words = Vec::from_iter(
            sshd.said()[1]
                .lines()
                .map(|line| format!("sshd: {}", line.trim_start_matches("sshd: "))),
        );
        words.extend(
            report
                .unstarted
                .iter()
                .map(|why| format!("sshd can't be started: {why}")),
        );
        drop(sshd);
        words.extend(log.lines());

        let path = |network: HostNetwork| network.path(client.address, None, 0).gateway;
        let gateway = twin
            .network
            .inside
            .within(|| path(HostNetwork::default()))?;
        let new_gateway = gateway.filter(|_| gateway != path(self.before.network()));
        let new_gateway = new_gateway
            .map(|it| format!("your answers would go by way of {it}, which no twin can ask"));
        let inexact = rules
            .inexact()
            .first()
            .map(|table| format!("the table {table} can't be copied exactly"));
        let doubt = new_gateway
            .clone()
            .or(inexact)
            .or_else(|| outside_service(&report));
        let outcome = |way| {
            let (reach, own) = said.get(way).map_or((Reach::Nothing, Vec::new()), read);
            // sudo says the same to the user as to the log.
            let logged = words
                .iter()
                .filter(|_| reach == Reach::Nothing || own.is_empty());
            let all = IndexSet::<_>::from_iter(logged.chain(&own).filter_map(|line| tidied(line)));
            Outcome {
                way,
                client: index,
                reach,
                words: all.into_iter().take(MOST_WORDS).collect(),
                doubt: doubt.clone(),
                unseen: new_gateway.clone(),
            }
        };
        Ok((0..self.ways.len()).map(outcome).collect())
    }

    /// Wherever a key or a hash still is. Gives each way's private key.
    fn put_stand_ins(&self, twin: &mut Twin) -> Result<Vec<Option<PathBuf>>, Problem> {
        let view = self.view;
        let mut keys = Vec::new();
        let mut swaps = HashMap::<PathBuf, Vec<_>>::new();
        for (number, way) in self.ways.iter().enumerate() {
            let made = way
                .key
                .as_ref()
                .map(|key| twin.stage.make_key(&format!("key{number}"), key.kind));
            let made = made.transpose()?;
            if let Some((key, (_, public))) = way.key.as_ref().zip(made.as_ref()) {
                for file in ways::key_files(&way.user, self.visitor, view) {
                    let file = view.resolve("read", &file).unwrap_or(file);
                    swaps
                        .entry(file)
                        .or_default()
                        .push((&key.text, public.clone()));
                }
            }
            keys.push(made.map(|(private, _)| private));
        }
        for (file, swaps) in swaps {
            let swap = |text: String, (key, public): &(&String, String)| {
                stand_in::with_key(&text, key, public)
            };
            twin.rewrite(&file, view, |text| swaps.iter().fold(text.into(), swap))?;
        }
        // With `rootpw`, sudo asks for root's.
        let users = self
            .visitor
            .users
            .iter()
            .map(String::as_str)
            .chain(["root"]);
        for file in [SHADOW, PASSWD] {
            let swap = |text: String, user| stand_in::with_password(user, &text);
            twin.rewrite(file.as_ref(), view, |text| {
                users.clone().fold(text.into(), swap)
            })?;
        }
        if view.runs_systemd() && !view.exists(SSHDS_FOLDER) {
            let folder = Node::new(Shape::Folder, Attributes::for_new_file(0o755));
            twin.disguise(vec![(SSHDS_FOLDER.into(), Some(folder))], view)?;
        }
        Ok(keys)
    }

    fn sshd(&self) -> Result<Job, Problem> {
        let mut words = vec![
            text::of_path(&self.before.program(self.before.sshd().program())?),
            "-D".into(),
        ];
        let [old, new] = [self.before, self.view].map(View::sshds_saved_options);
        if old == new {
            words.extend(self.view.sshd().options());
        } else {
            words.extend(new);
        }
        let ports = self.view.sshds_socket_ports().into_iter().flatten();
        words.extend(ports.map(|port| format!("-p{port}")));
        // One way's failure must not be held against the next.
        let settings = ways::settings(&self.ways[0].user, self.visitor, self.before);
        let has_penalties = settings.is_some_and(|its| !its.all("persourcepenalties").is_empty());
        words.extend(has_penalties.then(|| "-oPerSourcePenalties=no".into()));
        Ok(Job {
            words,
            streams: Streams::Kept,
            is_watched: true,
            uplink: Vec::new(),
        })
    }

    /// The ports to knock at: the admin's own, or any once sshd has left that. Or else the report of its end.
    fn wait_for(
        &self,
        sshd: &mut Running,
        twin: &Twin,
    ) -> Result<Result<Vec<u16>, Report>, Problem> {
        let served = self.visitor.served.destination;
        let started = Instant::now();
        let mut first_seen = None;
        let present = self.before.sshd_ports(served.ip());
        let has_moved = !present.is_empty() && !present.contains(&served.port());
        while started.elapsed() < LISTENS_WITHIN {
            if let Some(report) = sshd.serve(Duration::from_millis(1), &mut ())? {
                return Ok(Err(report));
            }
            let listeners = twin
                .network
                .inside
                .within(|| self.view.host.sockets(TCP, Role::Listening))??;
            let ports = listeners
                .iter()
                .filter(|it| it.serves(served.ip()))
                .map(|it| it.local.port());
            if !has_moved && ports.clone().any(|port| port == served.port()) {
                return Ok(Ok(vec![self.visitor.sent.destination.port()]));
            }
            // It opens its sockets one by one.
            if !listeners.is_empty()
                && first_seen.get_or_insert_with(Instant::now).elapsed() > LISTENS_WITHIN / 100
            {
                let mut ports = BTreeSet::from_iter(ports);
                ports.extend(ports.is_empty().then_some(served.port()));
                return Ok(Ok(ports.into_iter().collect()));
            }
        }
        Err(Problem::failed(
            ErrorCode::Failed,
            "the twin's sshd neither listens nor ends",
        ))
    }

    /// At a console, it stops at the first that gets through.
    fn knock(
        &self,
        client: &Client,
        port: u16,
        keys: &[Option<PathBuf>],
        twin: &Twin,
        sshd: &mut Running,
    ) -> Result<Vec<Result<Finished, Problem>>, Problem> {
        self.before.program("ssh")?;
        let askpass = twin.stage.make_askpass()?;
        let layout = self.before.layout()?;
        let peer = twin.network.peer_of(&client.link, &layout);
        let zone = peer.filter(|_| client.server.is_ipv6() && is_link_local(client.server));
        let knocks = Vec::from_iter(self.ways.iter().zip(keys).map(|(way, key)| {
            let is_root =
                matches!(self.view.account(&way.user), Ok(Some(account)) if account.uid == 0);
            // By a pipe, since on a terminal sudo would wait for a second try.
            let sudo = match [&way.user, "root"].map(|user| ways::hash_of(user, self.view)) {
                _ if is_root || !self.visitor.needs_root => String::new(),
                [None, None] => "sudo -n ".into(),
                _ => format!("echo {PASSWORD} | sudo -S -p '' "),
            };
            // An agent's account may well be allowed its server and nothing else.
            let or_the_server = user::agents_sudo_command().filter(|_| !sudo.is_empty());
            let or_the_server = or_the_server
                .map(|words| format!(" || ({sudo}-l {} >/dev/null && echo 0)", shell::join(words)));
            let profile = if self.visitor.has_terminal {
                format!("$SHELL -lc 'echo {FAREWELL}' </dev/null")
            } else {
                format!("echo {FAREWELL}")
            };
            let settings = ways::settings(&way.user, self.visitor, self.view);
            let methods = settings
                .as_ref()
                .and_then(|its| its.get("authenticationmethods"));
            Knock {
                user: way.user.clone(),
                from: client.address,
                to: zone.map_or(client.server.to_string(), |zone| {
                    format!("{}%{zone}", client.server)
                }),
                port,
                key: key.clone(),
                has_password: methods
                    .is_some_and(|lists| lists.split(' ').all(|list| list.contains(','))),
                has_terminal: self.visitor.has_terminal,
                command: format!(
                    "echo {GREETING}; {sudo}id -u{}; {profile}",
                    or_the_server.unwrap_or_default()
                ),
            }
        }));
        let place = if client.link == "lo" {
            &twin.network.inside
        } else {
            &twin.network.outside
        };
        let (first, rest) = knocks.split_at(usize::from(
            !self.visitor.is_remote && self.visitor.needs_root,
        ));
        let mut said = Vec::new();
        for batch in [first].into_iter().chain(rest.chunks(MOST_AT_ONCE)) {
            std::thread::scope(|scope| {
                let askpass = &askpass;
                let start =
                    |knock| scope.spawn(move || place.within(|| Knock::run(knock, askpass))?);
                let threads = Vec::from_iter(batch.iter().map(start));
                while !threads.iter().all(|thread| thread.is_finished()) {
                    sshd.serve(Duration::from_millis(2), &mut ())?;
                }
                said.extend(threads.into_iter().map(parallel::result_of));
                Ok::<_, Problem>(())
            })?;
            let is_enough = self.visitor.needs_root
                && !self.visitor.is_remote
                && !std::ptr::eq(self.view, self.before);
            if is_enough && said.iter().any(|it| read(it).0 == Reach::Everything) {
                break;
            }
        }
        Ok(said)
    }
}

fn read(said: &Result<Finished, Problem>) -> (Reach, Vec<String>) {
    let finished = match said {
        Ok(finished) => finished,
        Err(problem) => return (Reach::Nothing, vec![problem.message.clone()]),
    };
    let output = Vec::from_iter(finished.stdout.lines().map(str::trim));
    let greeting = output.iter().position(|line| line.ends_with(GREETING));
    let after = &output[greeting.map_or(0, |at| at + 1)..];
    let reach = match greeting {
        Some(_) if after.contains(&"0") && after.iter().any(|it| it.ends_with(FAREWELL)) => {
            Reach::Everything
        }
        Some(_) if after.contains(&"0") => Reach::Root,
        Some(_) => Reach::Shell,
        None => Reach::Nothing,
    };
    let lines = after
        .iter()
        .copied()
        .filter(|line| *line != "0" && !line.ends_with(FAREWELL))
        .chain(finished.stderr.lines());
    let signed = |line: &str| match reach {
        Reach::Shell if !line.is_empty() && !line.contains("sudo:") => format!("sudo: {line}"),
        _ => line.into(),
    };
    (reach, lines.map(signed).collect())
}

/// Without what differs from one run to the next. `None` for a line that is of no use.
fn tidied(line: &str) -> Option<String> {
    static PASSING: LazyLock<Regex> = LazyLock::new(|| {
        let pattern =
            r"^<\d+>\w+ +\d+ [\d:]+ |\[\d+\]|( from \S+)? port \d{5}\b( ssh2)?| \[preauth\]";
        Regex::new(pattern).expect("the pattern is valid")
    });
    let is_chatter = CHATTER.iter().any(|part| line.contains(part));
    let line = text::printable(PASSING.replace_all(line, "").trim());
    Some(line).filter(|line| !line.is_empty() && !is_chatter)
}

/// A daemon or a server that the login tried, other than for logging or a host's name.
fn outside_service(report: &Report) -> Option<String> {
    let is_of_use = |server: &&SocketAddr| server.port() != DNS;
    let server = report
        .addresses
        .keys()
        .find(is_of_use)
        .map(|server| format!("connects to {server}"));
    let directory = report
        .lookups
        .iter()
        .find(|path| !path.starts_with("/run/systemd"));
    let directory = directory.map(|path| format!("asks {path}"));
    let need = server.or(directory).or(report
        .unrehearsed
        .iter()
        .find(|what| !what.starts_with("leaves"))
        .cloned())?;
    Some(format!("the login {need}"))
}
