//! The connections that a source might try, and what becomes of each.

use std::net::SocketAddr;

use indexmap::IndexSet;

use super::Search;
use super::culprit::{lookups, reads};
use crate::core::model::netfilter::numbers::{TCP, UDP};
use crate::core::model::netfilter::ruleset::{Field, Firewall, Rule, Statement};
use crate::core::model::netfilter::trace::{Connection, Route, Trace, Tracer};

/// Tried besides those that rules name.
const USUAL_PORTS: [u16; 4] = [22, 53, 80, 40_000];
const MOST_PORTS: usize = 2_000;

/// Whether a source gets through to a service.
#[derive(Clone, Debug, PartialEq)]
pub enum Reach {
    Yes,
    /// With what it depends on.
    Unknown(String),
    /// With what stops it.
    No(String),
}

impl Reach {
    /// For a connection that has to get past `next` as well.
    pub fn and(self, next: impl FnOnce() -> Self) -> Self {
        match self {
            Self::No(_) => self,
            Self::Yes => next(),
            Self::Unknown(_) => Some(next())
                .filter(|it| matches!(it, Self::No(_)))
                .unwrap_or(self),
        }
    }
}

/// The first of each stretch of ports that the rules treat alike.
fn ports_named_in<'r>(rules: impl Iterator<Item = &'r Rule>) -> impl Iterator<Item = u16> {
    let is_port = |field| matches!(field, Field::Port(_) | Field::CtPort { .. });
    let mut ports = IndexSet::new();
    for (key, set, _) in rules.flat_map(lookups) {
        for at in (0..key.len()).filter(|&at| reads(&key[at], &is_port)) {
            let spans = set.elements.iter().map(|element| element.key[at]);
            ports.extend(spans.flat_map(|span| [span.0, span.1.saturating_add(1)]));
        }
    }
    let ports = ports
        .into_iter()
        .filter_map(|port| u16::try_from(port).ok());
    ports.filter(|&port| port > 0).take(MOST_PORTS)
}

impl Search<'_> {
    /// What becomes of a connection to one of the target's services.
    pub fn reach(&self, protocol: u8, service: SocketAddr) -> Reach {
        let mut first = None;
        let published = std::iter::once_with(|| self.published()).flatten();
        for dialled in [service].into_iter().chain(published) {
            let connection = Connection::from_client(protocol, self.source, dialled);
            let (mut tracer, trace) = self.trace(self.firewall, &connection);
            let loss = || match trace.first_loss() {
                Some(loss) => loss.to_string(),
                None => "NAT sends it to another server".into(),
            };
            // NAT to the interface's own address has it as unspecified.
            let is_it = |server: SocketAddr| {
                server == service || server.ip().is_unspecified() && server.port() == service.port()
            };
            match tracer.is_served(&trace, is_it) {
                Some(true) => return Reach::Yes,
                Some(false) => _ = first.get_or_insert_with(|| Reach::No(loss())),
                None => first = Some(Reach::Unknown(loss())),
            }
        }
        first.expect("the service itself was tried")
    }

    /// Where no TCP connection surely works, a rule that may be what shuts the source out.
    pub fn doubt(&self) -> Option<String> {
        let mut doubt = None;
        for connection in self
            .connections()
            .into_iter()
            .filter(|it| it.protocol == TCP)
        {
            let busy = Connection {
                is_busy: true,
                ..connection
            };
            let (mut tracer, trace) = self.trace(self.firewall, &busy);
            match tracer.is_served(&trace, |server| self.is_the_target(server)) {
                Some(true) => return None,
                Some(false) => {}
                None => doubt = doubt.or(trace.first_loss().map(|loss| loss.to_string())),
            }
        }
        doubt
    }

    pub(super) fn trace<'f>(
        &self,
        firewall: &'f Firewall,
        connection: &Connection,
    ) -> (Tracer<'_>, Trace<'f>) {
        let mut tracer = Tracer::new(self.network);
        tracer.is_now = true;
        tracer.clients_mac = self.mac;
        let trace = tracer.trace_afresh(firewall, connection);
        (tracer, trace)
    }

    pub(super) fn is_the_target(&self, server: SocketAddr) -> bool {
        match self.onward {
            Some(target) => server.ip() == target,
            None => self.network.route(server.ip(), None, 0) == Route::Local,
        }
    }

    /// On a gateway, its own ports that NAT may send on to the target.
    fn published(&self) -> Vec<SocketAddr> {
        let translates = |rule: &&Rule| {
            rule.statements
                .iter()
                .any(|it| matches!(it, Statement::Nat { .. }))
        };
        let tables = self.firewall.iter().filter(|_| self.onward.is_some());
        let rules = tables.flat_map(|table| table.rules()).filter(translates);
        ports_named_in(rules)
            .map(|port| (self.own, port).into())
            .collect()
    }

    /// One for each protocol and each stretch of ports.
    pub(super) fn connections(&self) -> Vec<Connection> {
        let named = ports_named_in(self.firewall.iter().flat_map(|table| table.rules()));
        let known = self.listening.iter().copied().chain(USUAL_PORTS);
        let ports = IndexSet::<u16>::from_iter(known.chain(named)).into_iter();
        let target = self.onward.unwrap_or(self.own);
        let servers = ports
            .map(|port| (target, port).into())
            .chain(self.published());
        let both = |server| {
            [TCP, UDP].map(|protocol| Connection::from_client(protocol, self.source, server))
        };
        servers.flat_map(both).collect()
    }
}
