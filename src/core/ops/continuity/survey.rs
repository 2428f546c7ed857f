//! Finds all that shuts one source out on one host: the target itself, or a gateway on the way.

use std::net::{IpAddr, SocketAddr};

use super::bridge::Bridge;
use crate::core::base::problem::Problem;
use crate::core::model::layout::{Entry, Layout};
use crate::core::model::netfilter::Family;
use crate::core::model::netfilter::numbers::TCP;
use crate::core::model::netfilter::ruleset::{Firewall, Layer};
use crate::core::model::netfilter::trace::{Connection, Network, Route};
use crate::core::model::netfilter::wedge::{self, Culprit, Reach, Search};
use crate::core::model::wrappers::{self, Access};
use crate::core::view::{Cable, Mac, Neighbour, Socket, View};

/// A source's way into one host, or through it.
#[derive(Clone, PartialEq)]
pub struct Passage {
    pub source: IpAddr,
    /// If the host is a gateway, the target's address.
    pub onward: Option<IpAddr>,
    /// The host's bridge that joins the two, if it doesn't route between them.
    pub bridge: Option<String>,
}

/// What lies next on the way back to the source.
#[derive(Clone, Copy)]
pub enum Hop {
    Gateway(IpAddr),
    /// The source is on the link that this is.
    Cable(Cable),
}

/// One part of a wedge.
pub enum Barrier {
    Rule(Culprit),
    /// A route or a routing rule.
    Routing(Entry),
    /// A fixed entry with a MAC address that is not the neighbour's.
    Neighbour(Neighbour),
    Wrapper(wrappers::Entry),
}

/// What one host does to one source.
pub struct Survey {
    pub passage: Passage,
    pub firewall: Firewall,
    pub barriers: Vec<Barrier>,
    /// The host's address, as the source sees it.
    pub own: IpAddr,
    pub hop: Option<Hop>,
    /// The source's own MAC address, if that has been needed.
    pub sources_mac: Option<Mac>,
    /// That of the source, or of the gateway that it comes through.
    senders_mac: Option<Mac>,
    /// As it would be without the barriers.
    network: Box<dyn Network>,
    listening: Vec<u16>,
    wrappers: Vec<wrappers::Entry>,
    has_route: bool,
    /// What can't be decided, and would stop every connection.
    unknowns: Vec<String>,
}

impl Survey {
    pub fn of(view: &View, passage: &Passage) -> Result<Self, Problem> {
        let source = passage.source;
        let is_routed = !view.is_behind_exec() && passage.bridge.is_none();
        let mut unknowns = Vec::new();
        let mut spared = view.clone();
        let routing = if is_routed {
            spare_routing(passage, &mut spared, &mut unknowns)?
        } else {
            Vec::new()
        };
        let (network, own) = spared.network_facing(source);
        let is_here = network.route(source, None, 0) == Route::Local;
        let listeners = passage
            .onward
            .is_none()
            .then(|| view.listeners(TCP).ok())
            .flatten();
        let listeners = listeners.into_iter().flatten().filter(|it| it.serves(own));
        let mut survey = Self {
            passage: passage.clone(),
            firewall: view.firewall(Family::of(source))?,
            barriers: routing.into_iter().map(Barrier::Routing).collect(),
            own,
            hop: None,
            sources_mac: None,
            senders_mac: None,
            network,
            listening: listeners.map(|it| it.local.port()).collect(),
            wrappers: Vec::new(),
            has_route: true,
            unknowns,
        };
        if let Some(name) = &passage.bridge {
            survey.look_at_bridge(name, view);
        } else if is_routed && !is_here {
            survey.look_at_link(view, &spared);
        }
        if passage.onward.is_none() && is_routed && !is_here {
            survey.look_at_wrappers(view);
        }
        let culprits = survey.search().wedge();
        survey
            .barriers
            .extend(culprits.into_iter().map(Barrier::Rule));
        Ok(survey)
    }

    fn search(&self) -> Search<'_> {
        Search {
            firewall: &self.firewall,
            network: &*self.network,
            source: self.passage.source,
            own: self.own,
            onward: self.passage.onward,
            listening: &self.listening,
            mac: self.senders_mac.map(Mac::number),
        }
    }

    fn look_at_bridge(&mut self, name: &str, view: &View) {
        let network = view.network();
        if wedge::has_a_mac_rule(&self.firewall) {
            self.sources_mac = network.mac_of(self.passage.source, name);
            self.senders_mac = self.sources_mac;
        }
        let of_bridges = self
            .firewall
            .iter()
            .filter(|it| it.layer == Layer::Bridge && it.rules().next().is_some());
        self.unknowns
            .extend(of_bridges.map(|table| format!("the table {}", table.label)));
        let sysctl = if self.own.is_ipv4() {
            "net.bridge.bridge-nf-call-iptables"
        } else {
            "net.bridge.bridge-nf-call-ip6tables"
        };
        if !view.sysctl(sysctl).is_ok_and(|value| value == "1") {
            self.firewall.clear();
        }
        self.network = Box::new(Bridge {
            name: name.into(),
            network,
        });
    }

    fn look_at_link(&mut self, view: &View, spared: &View) {
        let source = self.passage.source;
        let live = view.network();
        let path = spared.network().path(source, None, 0);
        let Route::Via(Some(link)) = &path.route else {
            self.has_route = false;
            return;
        };
        self.hop = path
            .gateway
            .map(Hop::Gateway)
            .or(live.cable(link).map(Hop::Cable));
        let mut own_networks = live
            .addresses()
            .iter()
            .filter(|it| it.net.contains(&source))
            .peekable();
        if own_networks.peek().is_some()
            && (path.gateway.is_some() || own_networks.all(|it| it.interface != *link))
        {
            let by = path
                .gateway
                .map_or(link.clone(), |gateway| gateway.to_string());
            self.unknowns.push(format!(
                "a route to it by {by}, though it is on one of the host's own networks"
            ));
        }
        if self
            .network
            .neighbour_finding(source, self.own, None)
            .is_none()
        {
            return;
        }
        let next = path.gateway.unwrap_or(source);
        let fixed = live
            .neighbours()
            .find(|it| it.address == next && it.link == *link && it.fixed_as().is_some());
        if fixed.is_some() || wedge::has_a_mac_rule(&self.firewall) {
            self.senders_mac = live.mac_of(next, link);
            self.sources_mac = self.senders_mac.filter(|_| next == source);
        }
        match (fixed, self.senders_mac) {
            (Some(entry), Some(real)) if entry.mac != real => {
                self.barriers.push(Barrier::Neighbour(entry.clone()))
            }
            (Some(entry), None) => self.unknowns.push(format!(
                "the fixed MAC address {} of {next}, which doesn't answer",
                entry.mac
            )),
            _ => {}
        }
    }

    fn look_at_wrappers(&mut self, view: &View) {
        let source = self.passage.source;
        match wrappers::FILES.map(|path| view.own_text(path)) {
            [Ok(allow), Ok(deny)] => self.wrappers = wrappers::parse([&allow, &deny]),
            [Err(problem), _] | [_, Err(problem)] => self.unknowns.push(problem.message),
        }
        // A namespace has the host's files, and only its services can tell whether they count there.
        let counts = || {
            let mut listeners = view.listeners(TCP).unwrap_or_default().into_iter();
            view.is_local()
                || view.is_a_container()
                || listeners.any(|it| uses_wrappers(&it, view).1 != Some(false))
        };
        match wrappers::access(&self.wrappers, None, source) {
            Access::Denied(_) if counts() => {
                let bans = self
                    .wrappers
                    .iter()
                    .filter(|entry| entry.singles_out(source));
                self.barriers.extend(bans.cloned().map(Barrier::Wrapper));
            }
            Access::Unknown(entry) if counts() => self.unknowns.push(entry.to_string()),
            _ => {}
        }
    }

    /// Where it is, and after a colon what it is.
    pub fn text(&self, barrier: &Barrier) -> String {
        match barrier {
            Barrier::Rule(culprit) => {
                let (table, chain, rule) = culprit.locate(&self.firewall);
                format!("{table} {chain} rule {}: {rule}", culprit.index + 1)
            }
            Barrier::Routing(entry) => format!("routing: {entry}"),
            Barrier::Neighbour(Neighbour {
                address, link, mac, ..
            }) => format!("neighbours of {link}: {address} is not at {mac}"),
            Barrier::Wrapper(entry) => entry.to_string(),
        }
    }

    /// A port ban stays, and so does what others depend on as much.
    pub fn is_liftable(&self, barrier: &Barrier) -> bool {
        match barrier {
            Barrier::Rule(culprit) => !culprit.is_a_port_ban(&self.firewall),
            Barrier::Neighbour(entry) => entry.address == self.passage.source,
            Barrier::Routing(_) | Barrier::Wrapper(_) => true,
        }
    }

    /// The rules that have to spare the source, in their order.
    pub fn culprits(&self) -> impl DoubleEndedIterator<Item = Culprit> {
        self.barriers.iter().filter_map(|barrier| match barrier {
            Barrier::Rule(culprit) if self.is_liftable(barrier) => Some(*culprit),
            _ => None,
        })
    }

    /// What may be shutting the source out, and can't be decided.
    pub fn doubts(&self) -> Vec<String> {
        let of_a_rule = self
            .barriers
            .is_empty()
            .then(|| self.search().doubt())
            .flatten();
        self.unknowns.iter().cloned().chain(of_a_rule).collect()
    }

    /// What the host's network and firewall do to a connection.
    pub fn reach(&self, protocol: u8, service: SocketAddr) -> Reach {
        let is_total =
            |barrier: &&Barrier| matches!(barrier, Barrier::Routing(_) | Barrier::Neighbour(_));
        let on_the_link = match (self.barriers.iter().find(is_total), self.unknowns.first()) {
            (Some(barrier), _) => Reach::No(self.text(barrier)),
            _ if !self.has_route => Reach::No("there is no route back".into()),
            (None, Some(unknown)) => Reach::Unknown(unknown.clone()),
            (None, None) => Reach::Yes,
        };
        on_the_link.and(|| self.search().reach(protocol, service))
    }

    /// What a service itself does to the source, going by `hosts.allow` and `hosts.deny`.
    pub fn welcome(&self, service: &Socket, view: &View) -> Reach {
        if self.wrappers.is_empty() {
            return Reach::Yes;
        }
        let (name, uses_them) = uses_wrappers(service, view);
        let daemon = Some((name.as_str(), service.local.port()));
        match (
            wrappers::access(&self.wrappers, daemon, self.passage.source),
            uses_them,
        ) {
            (Access::Granted, _) | (_, Some(false)) => Reach::Yes,
            (Access::Denied(entry), Some(true)) => Reach::No(entry.to_string()),
            (Access::Denied(entry) | Access::Unknown(entry), _) => {
                Reach::Unknown(entry.to_string())
            }
        }
    }
}

/// The service's name, and whether it asks libwrap. Most that load it do so only if told to.
fn uses_wrappers(service: &Socket, view: &View) -> (String, Option<bool>) {
    let Some((name, has_loaded_it)) = view.wrapped_holder(service.inode) else {
        return (String::new(), None);
    };
    let uses_them = match (name.as_str(), has_loaded_it) {
        ("sshd", true) => Some(true),
        // These leave it to the program that they start for each client.
        ("sshd" | "systemd" | "inetd", false) | (_, true) => None,
        (_, false) => Some(false),
    };
    (name, uses_them)
}

/// Gives the routes and rules that throw the source's packets away, and takes them out of `view`.
fn spare_routing(
    passage: &Passage,
    view: &mut View,
    unknowns: &mut Vec<String>,
) -> Result<Vec<Entry>, Problem> {
    let source = passage.source;
    let live = view.clone();
    let without = |entries: &[Entry], layout: &Layout| {
        let mut spared = live.clone();
        spared.predict_layout(layout.without(&Vec::from_iter(entries)));
        spared
    };
    let mut found = Vec::new();
    if discards_replies(passage, view) {
        let layout = view.layout()?;
        found = layout.suspects(source, "to");
        // A wide route may lie behind a narrower one that works.
        for suspect in found.clone() {
            let others = Vec::from_iter(found.iter().filter(|it| **it != suspect).cloned());
            if !others.is_empty() && !discards_replies(passage, &without(&others, &layout)) {
                found = others;
            }
        }
        *view = without(&found, &layout);
        if discards_replies(passage, view) {
            unknowns.push("a route or a routing rule that discards the replies".into());
        }
    }
    let network = view.network();
    let server = passage.onward.unwrap_or(network.facing(source, None).own);
    if let Route::Via(Some(link)) = network.path(source, None, 0).route
        && live.network().refuses_arrival(source, server, &link)
    {
        found.extend(live.layout()?.suspects(source, "from"));
    }
    Ok(found)
}

/// A rule may be about one port, so two are tried.
fn discards_replies(passage: &Passage, view: &View) -> bool {
    let network = view.network();
    let path = network.path(passage.source, None, 0);
    let server = passage
        .onward
        .or(path.own_address)
        .unwrap_or_else(|| network.facing(passage.source, None).own);
    let is_discarded = |port| {
        let request = Connection::from_client(TCP, passage.source, (server, port).into());
        network.discards(TCP, request.tuple.reversed(), 0)
    };
    path.route == Route::Via(Some("lo".into())) || [22, 40_000].into_iter().all(is_discarded)
}
