//! Runs a command in a twin, and reads what it did there.

use std::net::{IpAddr, SocketAddr};
use std::os::unix::process::ExitStatusExt;
use std::path::Path;
use std::process::ExitStatus;

use super::{Purpose, Rehearsal, Requests, Rules, Streams, Twin, files};
use crate::core::base::problem::{ErrorCode, Problem};
use crate::core::base::text::{self, printable};
use crate::core::host::fs::files::MIB;
use crate::core::host::net::{ip, sockets};
use crate::core::host::system::program::Finished;
use crate::core::host::system::sysctl;
use crate::core::host::twin::{Attendant, Job, Network, Reply, Report};
use crate::core::model::layout::{Difference, Entry, Layout, Part};
use crate::core::model::netfilter::Family;
use crate::core::model::netfilter::numbers::{DNS, TCP};
use crate::core::model::netfilter::saved_sets::SavedSets;
use crate::core::model::netfilter::snapshot::Snapshot;
use crate::core::model::sysctl::reads_as;
use crate::core::step::files::FilesStep;
use crate::core::view::View;

pub(super) const RESOLVERS: &str = "/etc/resolv.conf";

/// A command for a twin.
pub struct Command {
    pub words: Vec<String>,
    /// Whether it may reach the world.
    pub is_online: bool,
}

/// What a command did to a twin. The new contents of its files last for as long as this does.
pub struct Capture {
    /// Why it is not to be applied, if the command has failed.
    pub failure: Option<Problem>,
    /// How it ended, with its output if that was kept. `None` if it could not be started.
    pub finished: Option<Finished>,
    /// What it did that can't be carried over, each as in "it …".
    pub unrehearsed: Vec<String>,
    pub warnings: Vec<String>,
    pub files: FilesStep,
    /// The files and settings that the host has changed too, meanwhile.
    pub drifted: Vec<String>,
    /// The tables as they were, and what became of them.
    pub rules: Option<(Snapshot, Rehearsal<()>)>,
    /// Before and after.
    pub sets: [SavedSets; 2],
    pub network: Difference,
    /// In the order of their writing.
    pub sysctls: Vec<(String, String)>,
    pub services: Requests,
    twin: Twin,
}

/// A command that is running.
struct Run<'r, 'h> {
    twin: &'r Twin,
    view: &'r View<'h>,
    requests: Requests,
    /// The twin's network as the command found it. Most never look, and are spared the firewall.
    start: Option<Result<(Rules, Layout), Problem>>,
}

impl Attendant for Run<'_, '_> {
    fn services(&mut self, words: &[String]) -> Reply {
        self.requests
            .answer(words, &self.twin.stage.root, self.view)
    }

    fn before_network(&mut self) {
        let Self { twin, view, .. } = self;
        let load = || {
            Ok((
                twin.load_rules(view)?,
                twin.network.inside.within(ip::layout)??,
            ))
        };
        self.start.get_or_insert_with(load);
    }
}

impl Command {
    pub fn run(&self, view: &View, streams: Streams) -> Result<Capture, Problem> {
        let purpose = if self.is_online {
            Purpose::CommandOnline
        } else {
            Purpose::Command
        };
        let mut twin = Twin::of(view, purpose)?;
        let requests = Requests::install(&mut twin, view)?;
        let uplink = if self.is_online {
            twin.go_online(view)?
        } else {
            Vec::new()
        };
        let job = Job {
            words: self.words.clone(),
            streams,
            is_watched: true,
            uplink,
        };
        let mut run = Run {
            twin: &twin,
            view,
            requests,
            start: None,
        };
        // iptables-legacy-save looks for tables before it opens a socket.
        if Family::ALL
            .into_iter()
            .any(|family| view.host.has_legacy_tables(family))
        {
            run.before_network();
        }
        let mut running = twin.stage.start(job, &twin.network)?;
        let report = running.finish(&mut run)?;
        let finished = report
            .unstarted
            .is_none()
            .then(|| running.finished(&report));
        drop(running);
        let services = run.requests;
        let start = run.start.transpose()?;

        let mut capture = Capture {
            failure: self.failure(&report, &twin, view),
            finished,
            unrehearsed: report.unrehearsed.iter().cloned().collect(),
            warnings: Vec::new(),
            files: FilesStep::default(),
            drifted: Vec::new(),
            rules: None,
            sets: Default::default(),
            network: Difference::default(),
            sysctls: report.sysctls.clone(),
            services,
            twin,
        };
        capture
            .unrehearsed
            .extend(capture.services.unrehearsed.clone());
        capture.name_connections(&report, self.is_online, view);
        if report.has_brought_handles && view.loses_handles()? {
            let numbering =
                "gives nft a handle, and a twin has others; look it up inside the command";
            capture.unrehearsed.push(numbering.into());
        }
        if capture.failure.is_some() {
            return Ok(capture);
        }
        let found = files::capture(&capture.twin, &report.touched, view)?;
        capture.files = found.step;
        capture.drifted = found
            .drifted
            .iter()
            .map(|path| text::shown_path(path))
            .collect();
        for (key, _) in &report.sysctls {
            let first = capture
                .twin
                .network
                .original
                .get(key)
                .or(report.first_values.get(key));
            let now = sysctl::read(key).ok();
            let has_moved = first
                .zip(now)
                .is_some_and(|(first, now)| !reads_as(first, &now));
            capture.drifted.extend(has_moved.then(|| printable(key)));
        }
        capture.unrehearsed.extend(found.unrehearsed);
        if let Some((rules, layout)) = start {
            let inside = &capture.twin.network.inside;
            let tables = rules.changes(view, inside, ())?;
            capture.rules = Some((rules.present, tables));
            let sets = [
                view.saved_ipsets().map(|sets| sets.to_string()),
                inside.within(|| view.host.read_ipsets())?,
            ];
            capture.sets = sets.map(|saved| SavedSets::parse(&saved.unwrap_or_default()));
            capture.read_network(&layout, view)?;
        }
        Ok(capture)
    }

    fn failure(&self, report: &Report, twin: &Twin, view: &View) -> Option<Problem> {
        let program = printable(&self.words[0]);
        let failed = |message: String| Problem::failed(ErrorCode::CommandFailed, message);
        if twin.stage.is_full() {
            let most = twin.stage.most_bytes / MIB;
            let message =
                format!("{program} wrote more than a twin holds: {most} MiB, or 200,000 files");
            return Some(
                failed(message).hint("nothing was applied; split the work into smaller commands"),
            );
        }
        if let Some(why) = &report.unstarted {
            let hint =
                "give a program and its arguments; for a pipe or a builtin: guard -- sh -c '…'";
            return Some(failed(format!("{program} could not be started: {why}")).hint(hint));
        }
        let status = ExitStatus::from_raw(report.status?);
        let has_knocked = report
            .addresses
            .keys()
            .any(|to| to.port() == DNS || !is_own(to, view));
        let hint = if has_knocked && !self.is_online {
            "it tried the network, which a twin lacks; to let it out, add --network"
        } else {
            "it ran only in a twin, so the host is as it was"
        };
        let message = format!("{program} failed ({status}), and nothing was applied");
        (!status.success()).then(|| failed(message).hint(hint))
    }
}

fn is_own(server: &SocketAddr, view: &View) -> bool {
    let address = server.ip();
    let is_on_a_link = || {
        view.network()
            .addresses()
            .iter()
            .any(|own| own.net.addr() == address)
    };
    address.is_loopback() || address.is_unspecified() || is_on_a_link()
}

impl Twin {
    /// Gives the command that makes the last link.
    fn go_online(&mut self, view: &View) -> Result<Vec<String>, Problem> {
        self.network.route_to_the_world(&*view.layout()?)?;
        let all = view.name_servers();
        let (own, others): (Vec<IpAddr>, Vec<IpAddr>) =
            all.iter().partition(|&&it| is_own(&(it, DNS).into(), view));
        // A resolver on the host itself is out of reach, so those behind it are asked.
        if !own.is_empty() {
            self.rewrite(Path::new(RESOLVERS), view, |old| {
                let rest = old
                    .split_inclusive('\n')
                    .filter(|line| !line.starts_with("nameserver"));
                let servers = others.iter().map(|server| format!("nameserver {server}\n"));
                servers.chain(rest.map(Into::into)).collect()
            })?;
        }
        self.network.uplink(&*view.layout()?)
    }
}

impl Capture {
    fn name_connections(&mut self, report: &Report, is_online: bool, view: &View) {
        let mut abroad = Vec::new();
        let tried = report.addresses.iter().filter(|(to, _)| to.port() != DNS);
        for (server, program) in tried {
            let mut listeners = view.listeners(TCP).into_iter().flatten();
            if !is_own(server, view) {
                abroad.push(server.to_string());
            } else if listeners.any(|it| it.local.port() == server.port() && it.serves(server.ip()))
            {
                self.unrehearsed
                    .push(format!("talks to a daemon at {server} ({program})"));
            }
        }
        for (name, program) in &report.abstract_sockets {
            let talks = || format!("talks to a daemon at {} ({program})", printable(name));
            self.unrehearsed.extend(sockets::is_bound(name).then(talks));
        }
        if !is_online && !abroad.is_empty() {
            self.warnings.push(format!(
                "the command tried to reach {}, and a twin has no network; if it needs that, add --network",
                text::few(abroad.into_iter(), 3)
            ));
        }
    }

    fn read_network(&mut self, seeded: &Layout, view: &View) -> Result<(), Problem> {
        let inside = &self.twin.network.inside;
        let (now, others) = inside.within(|| (ip::layout(), ip::other_things()))?;
        let now = now?;
        let host = view.layout()?;
        self.unrehearsed
            .extend(others.iter().map(|thing| format!("sets up {thing}")));
        let mut difference = seeded.difference_to(&now);
        // A link that goes has to come back as the host has it, and not as its stand-in was.
        let deleted = difference
            .from
            .iter()
            .filter(|entry| entry.part == Part::Link);
        let deleted = Vec::from_iter(deleted.map(|entry| entry.link.clone()));
        difference
            .from
            .retain(|entry| !deleted.contains(&entry.link));
        let real = host
            .entries
            .iter()
            .filter(|entry| deleted.contains(&entry.link));
        difference.from.extend(real.cloned());
        difference.from.sort_by_key(|entry| entry.part);
        let is_unmakeable = |entry: &&Entry| entry.part == Part::Link && entry.words.is_empty();
        let mut odd = Vec::from_iter(
            difference
                .from
                .iter()
                .chain(&difference.to)
                .filter(is_unmakeable)
                .map(|it| it.link.clone()),
        );
        // What a new link's listing doesn't tell shows in a copy that is made from that listing.
        let has_new_links = difference.to.iter().any(|entry| entry.part == Part::Link);
        let remake = || Network::copy(&now, &[], false)?.inside.within(ip::layout)?;
        let remade = has_new_links.then(remake).transpose()?.unwrap_or_default();
        for (link, options) in &now.other_options {
            let expected = seeded
                .other_options
                .get(link)
                .or(remade.other_options.get(link));
            odd.extend((expected != Some(options) && !odd.contains(link)).then(|| link.clone()));
        }
        let changes = |link: &String| {
            format!(
                "changes the link {} in a way that handrail can't repeat",
                printable(link)
            )
        };
        self.unrehearsed.extend(odd.iter().map(changes));
        self.network = difference;
        Ok(())
    }
}
