//! Warns of what a firewall change does to services, containers and the host's own connections.

mod services;

use std::collections::HashSet;
use std::net::SocketAddr;

use indexmap::{IndexMap, IndexSet};

use self::services::Services;
use super::vantage::{self, Kind, Vantage};
use super::{Check, Proposal, applications};
use crate::core::base::findings::Findings;
use crate::core::base::problem::Problem;
use crate::core::base::text;
use crate::core::model::netfilter::Family;
use crate::core::model::netfilter::iptables::Policy;
use crate::core::model::netfilter::numbers::{DNS, TCP, UDP};
use crate::core::model::netfilter::ruleset::{Field, Firewall, Rule, Side, Span};
use crate::core::model::netfilter::trace::{Connection, Impact, Tracer};
use crate::core::view::{App, HostNetwork, Resource, View};

/// Of the sources that the changed rules name.
const MOST_NAMED: usize = 16;
const BYPASSES_INPUT: &str =
    "would stay reachable from outside: Docker's published ports bypass INPUT, so filter them";

/// The firewall of one IP version, on either side of the change.
struct Change {
    family: Family,
    before: Firewall,
    after: Firewall,
    old_network: HostNetwork,
    network: HostNetwork,
    vantages: Vec<Vantage>,
}

#[derive(Clone, PartialEq, Eq, Hash)]
enum Shift {
    /// With the rule that does it.
    Closes(String),
    MayClose(String),
    Opens,
    MayOpen,
}

/// The check that warns of what a firewall change does to traffic other than the admin's.
pub struct ImpactOnOthers;

impl Check for ImpactOnOthers {
    fn run(&self, proposal: &Proposal, findings: &mut Findings) {
        let is_of_routing = |resource: &Resource| match resource {
            Resource::Network => true,
            Resource::Sysctl(key) => key.ends_with(".rp_filter"),
            _ => false,
        };
        let families = proposal.families_where(|stage, family| {
            stage.step.touches_firewall(family) || stage.step.resources().iter().any(is_of_routing)
        });
        if families.is_empty() || proposal.before.is_behind_exec() {
            return;
        }
        let mut own = Findings::default();
        let touched = judge(proposal.before, proposal.after(), &families, &mut own).unwrap_or_else(
            |problem| {
                own.unchecked
                    .push(format!("impact on other connections: {problem}"));
                HashSet::new()
            },
        );
        applications::warn_of(
            |app| touched.contains(&app) || !own.unchecked.is_empty(),
            proposal,
            findings,
        );
        findings.add(own);
    }
}

/// Gives the applications that the change may touch.
fn judge(
    before: &View,
    after: &View,
    families: &[Family],
    findings: &mut Findings,
) -> Result<HashSet<App>, Problem> {
    let change_of = |family| Change::between(before, after, family);
    let changes: Vec<_> = families
        .iter()
        .map(|&family| change_of(family))
        .collect::<Result<_, _>>()?;
    let unread: IndexSet<_> = changes
        .iter()
        .flat_map(|change| &change.after)
        .filter_map(|table| Some((&table.label, table.why_unread()?)))
        .collect();
    findings.unchecked.extend(
        unread
            .into_iter()
            .map(|(label, reason)| format!("the rules of {label}: {reason}")),
    );

    let services = Services::of(after, findings)?;
    let mut report = Report::default();
    let mut other_versions = IndexMap::new();
    let mut touched = HashSet::new();
    for service in &services.offered {
        let mut shifts = IndexMap::<Shift, Vec<&Vantage>>::new();
        let mut closed_to_many = HashSet::new();
        for change in &changes {
            for (vantage, shift) in change.shifts_of(service) {
                closed_to_many.extend(
                    (matches!(shift, Shift::Closes(_)) && vantage.kind == Kind::Many)
                        .then_some(change.family),
                );
                shifts.entry(shift).or_default().push(vantage);
            }
        }
        let losses = shifts
            .iter()
            .filter(|(shift, _)| matches!(shift, Shift::Closes(_) | Shift::MayClose(_)));
        for vantage in losses.flat_map(|(_, vantages)| vantages) {
            touched.extend(service.application(after));
            touched.extend(
                (vantage.is_within_host() && vantage.kind != Kind::Loopback).then_some(App::Docker),
            );
            // An editor's remote server is reached through loopback, on any port.
            touched.extend((vantage.kind == Kind::Loopback).then_some(App::VsCode));
        }
        let is_only_within_host = shifts
            .values()
            .flatten()
            .all(|vantage| vantage.is_within_host());
        for (shift, vantages) in shifts {
            report.add(
                shift.words(&places(&vantages)),
                services.name(service, after),
            );
        }
        let misses_it =
            |change: &Change| change.newly_refuses(service.port) && change.lets_many_reach(service);
        if service.container.is_some() && is_only_within_host && changes.iter().any(misses_it) {
            report.add(
                format!("{BYPASSES_INPUT} {}", after.place_to_filter_containers()),
                services.name(service, after),
            );
        } else if let [closed] = Vec::from_iter(closed_to_many)[..] {
            let open = closed.other();
            let other = other_versions
                .entry(open)
                .or_insert_with(|| change_of(open));
            if other
                .as_ref()
                .map_err(Problem::clone)?
                .lets_many_reach(service)
            {
                report.add(
                    format!("would stay open over {open}: this blocks only {closed}"),
                    services.name(service, after),
                );
            }
        }
    }
    findings.warnings.extend(
        report
            .0
            .into_iter()
            .map(|(fate, names)| format!("{} {fate}", text::list(names))),
    );
    for change in &changes {
        let so_far = findings.warnings.len();
        change.check_outbound(&services, findings);
        // Any of them may need the host's own connections.
        touched.extend(
            App::ALL
                .into_iter()
                .filter(|_| findings.warnings.len() > so_far),
        );
        change.check_containers(findings);
        // What passes between containers is not traced.
        touched.extend((!change.is_only_of_input()).then_some(App::Docker));
    }
    Ok(touched)
}

/// For each thing that happens, the services that it happens to.
#[derive(Default)]
struct Report(IndexMap<String, Vec<String>>);

impl Report {
    fn add(&mut self, fate: String, service: String) {
        self.0.entry(fate).or_default().push(service);
    }
}

impl Shift {
    fn words(&self, from: &str) -> String {
        match self {
            Self::Closes(cause) => format!("would become unreachable from {from}\n  {cause}"),
            Self::MayClose(doubts) => format!("might become unreachable from {from}\n  {doubts}"),
            Self::Opens => format!("would become newly reachable from {from}"),
            Self::MayOpen => format!("might become newly reachable from {from}"),
        }
    }
}

/// Single sources go without saying beside whole networks.
fn places(vantages: &[&Vantage]) -> String {
    let has_many = vantages.iter().any(|vantage| vantage.kind == Kind::Many);
    let shown = vantages
        .iter()
        .filter(|vantage| !has_many || vantage.kind != Kind::Named);
    text::list(shown.map(|vantage| &vantage.name).collect::<IndexSet<_>>())
}

impl Change {
    fn between(before: &View, after: &View, family: Family) -> Result<Self, Problem> {
        let old_network = before.network();
        let network = after.network();
        let before = before.firewall(family)?;
        let after = after.firewall(family)?;
        let [old, new] = [&before, &after]
            .map(|firewall| Vec::from_iter(firewall.iter().flat_map(|table| table.rules())));
        let prints = |rules: &[&Rule]| {
            rules
                .iter()
                .map(|rule| (rule.fingerprint, rule.twins_before))
                .collect::<HashSet<_>>()
        };
        let differing = &prints(&old) ^ &prints(&new);
        let sources = |rule: &&Rule| rule.spans_of(Field::Address(Side::Source), family);
        let changed = new
            .iter()
            .chain(&old)
            .filter(|rule| differing.contains(&(rule.fingerprint, rule.twins_before)));
        let named: IndexSet<Span> = changed.flat_map(sources).collect();
        let singled_out: Vec<Span> = old.iter().chain(&new).flat_map(sources).collect();
        let vantages = vantage::all(family, &old_network, &named, MOST_NAMED, &singled_out);
        Ok(Self {
            family,
            before,
            after,
            old_network,
            network,
            vantages,
        })
    }

    fn shifts_of<'c>(
        &'c self,
        service: &'c services::Service,
    ) -> impl Iterator<Item = (&'c Vantage, Shift)> {
        self.vantages
            .iter()
            .filter_map(|vantage| Some((vantage, self.shift(&service.connection_from(vantage)?)?)))
    }

    fn shift(&self, connection: &Connection) -> Option<Shift> {
        let mut tracer = Tracer::new(&self.old_network);
        let old = tracer.trace_afresh(&self.before, connection);
        tracer.move_to(&self.network);
        let new = tracer.trace_afresh(&self.after, connection);
        // A service is no longer reached when its clients are sent to another.
        let is_right = |server: SocketAddr| {
            old.servers().next().is_none() || old.servers().any(|was| was == server)
        };
        match (
            tracer.impact(&old, &new, is_right),
            tracer.impact(&new, &old, is_right),
        ) {
            (Impact::Cut(hit), _) => Some(Shift::Closes(hit.explained())),
            (Impact::MayCut(doubts), _) => Some(Shift::MayClose(doubts.join("\n  "))),
            (_, Impact::Cut(_)) => Some(Shift::Opens),
            (_, Impact::MayCut(_)) => Some(Shift::MayOpen),
            (Impact::Harmless, Impact::Harmless) => None,
        }
    }

    fn lets_many_reach(&self, service: &services::Service) -> bool {
        let many = self
            .vantages
            .iter()
            .filter(|vantage| vantage.kind == Kind::Many);
        many.filter_map(|vantage| service.connection_from(vantage))
            .any(|connection| {
                let mut tracer = Tracer::new(&self.network);
                let trace = tracer.trace_afresh(&self.after, &connection);
                tracer.is_working(&trace) != Some(false)
            })
    }

    /// Whether all that differs is in chains for what comes in to this host itself.
    fn is_only_of_input(&self) -> bool {
        let others = |firewall: &Firewall| {
            let chains = firewall.iter().flat_map(|table| &table.chains);
            let others = chains.filter(|(name, _)| {
                !name.to_lowercase().contains("input") && !name.contains("_IN_")
            });
            let summed_up = others.map(|(name, chain)| {
                let policy = chain
                    .base
                    .as_ref()
                    .map(|base| base.policy)
                    .filter(|it| *it != Policy::Accept);
                (
                    name.to_string(),
                    policy,
                    Vec::from_iter(chain.rules.iter().map(|rule| rule.fingerprint)),
                )
            });
            Vec::from_iter(
                summed_up.filter(|(_, policy, rules)| policy.is_some() || !rules.is_empty()),
            )
        };
        self.old_network.addresses().len() == self.network.addresses().len()
            && others(&self.before) == others(&self.after)
    }

    /// Whether a new rule is meant to keep packets for this host's own `port` out.
    fn newly_refuses(&self, port: u16) -> bool {
        let count = |firewall: &Firewall| {
            let chains = firewall
                .iter()
                .flat_map(|table| &table.chains)
                .filter(|(name, _)| name.to_lowercase().ends_with("input"));
            let names_it = |rule: &&Rule| {
                rule.spans_of(Field::Port(Side::Destination), self.family)
                    .iter()
                    .any(|span| span.covers(Span::only(port)))
            };
            chains
                .flat_map(|(_, chain)| &chain.rules)
                .filter(|rule| rule.refuses())
                .filter(names_it)
                .count()
        };
        count(&self.after) > count(&self.before)
    }

    /// A rule in DOCKER-USER that is meant for clients meets the replies to containers too.
    fn check_containers(&self, findings: &mut Findings) {
        let networks = self.vantages.iter().filter(|it| it.kind == Kind::Many);
        let (inner, outer): (Vec<&Vantage>, Vec<_>) = networks.partition(|it| it.is_within_host());
        let mut losses = IndexMap::<_, IndexSet<_>>::new();
        for (from, to) in inner
            .iter()
            .flat_map(|from| outer.iter().map(move |to| (from, to)))
        {
            for (protocol, port) in [(TCP, 443), (UDP, DNS)] {
                let connection =
                    Connection::from_client(protocol, from.client, (to.client, port).into());
                if let Some(Shift::Closes(cause)) = self.shift(&connection) {
                    losses
                        .entry((&from.name, cause))
                        .or_default()
                        .insert(&to.name);
                }
            }
        }
        findings
            .warnings
            .extend(losses.into_iter().map(|((from, cause), to)| {
                format!(
                    "the containers in {from} would get no replies from {}\n  {cause}",
                    text::list(to)
                )
            }));
    }

    fn check_outbound(&self, services: &Services, findings: &mut Findings) {
        let far = self
            .vantages
            .iter()
            .rfind(|vantage| vantage.kind == Kind::Many)
            .map(|vantage| vantage.client);
        let mut name_servers: Vec<_> = services
            .name_servers
            .iter()
            .copied()
            .filter(|&server| Family::of(server) == self.family)
            .collect();
        name_servers.extend(far.filter(|_| {
            services
                .name_servers
                .iter()
                .all(|server| server.is_loopback())
        }));

        let lookups = name_servers
            .into_iter()
            .map(|server| ("DNS lookups", UDP, SocketAddr::new(server, DNS)));
        let peers = services
            .peers
            .iter()
            .copied()
            .filter(|peer| Family::of(peer.ip()) == self.family);
        let connections = peers
            .chain(far.map(|far| SocketAddr::new(far, 443)))
            .map(|peer| ("outbound connections", TCP, peer));
        let mut losses = IndexMap::<_, Vec<String>>::new();
        for (what, protocol, peer) in lookups.chain(connections) {
            let Some(own) = self.network.path(peer.ip(), None, 0).own_address else {
                continue;
            };
            let named = (Some(peer.ip()) != far
                || services.peers.contains(&peer)
                || services.name_servers.contains(&peer.ip()))
            .then(|| peer.to_string());
            match self.shift(&Connection::from_client(protocol, own, peer)) {
                Some(Shift::Closes(cause)) => losses
                    .entry((what, "would", cause))
                    .or_default()
                    .extend(named),
                Some(Shift::MayClose(doubts)) => losses
                    .entry((what, "might", doubts))
                    .or_default()
                    .extend(named),
                _ => {}
            }
        }
        for ((what, would, cause), peers) in losses {
            let to = if peers.is_empty() {
                String::new()
            } else {
                format!(" (to {})", text::list(peers))
            };
            findings.warnings.push(format!(
                "this host's own {} {what}{to} {would} get no replies\n  {cause}",
                self.family
            ));
        }
    }
}
