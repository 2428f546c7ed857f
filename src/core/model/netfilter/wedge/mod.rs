//! Finds the rules that single out one source, and leave it no TCP connection.
//!
//! For each kind of connection it asks which rules would have to spare the source for that
//! connection to work. Those that every connection needs spared are the ban. The others, such as a
//! ban on one port, are defence that stays.

mod culprit;
mod probes;

use std::collections::BTreeSet;
use std::net::IpAddr;

use self::culprit::omits;
pub use self::culprit::{Culprit, has_a_mac_rule, readers_of};
pub use self::probes::Reach;
use super::numbers::TCP;
use super::ruleset::{Firewall, Statement};
use super::trace::{Connection, Effect, Hit, Network, Route};

struct Failure {
    /// The rules that caught the connection by its client, the last first.
    suspects: Vec<Culprit>,
    /// Where it was lost.
    end: Option<String>,
    /// The rule that it was lost at, if not a policy.
    dropper: Option<Culprit>,
}

/// A search of one firewall for the rules that shut one source out.
pub struct Search<'s> {
    pub firewall: &'s Firewall,
    pub network: &'s dyn Network,
    pub source: IpAddr,
    /// This host's address, as the source sees it.
    pub own: IpAddr,
    /// If this host is a gateway, the target's address behind it.
    pub onward: Option<IpAddr>,
    /// The TCP ports that this host serves, if it is the target.
    pub listening: &'s [u16],
    /// The MAC address that the source's packets come from, if that is known.
    pub mac: Option<u128>,
}

impl Search<'_> {
    /// Empty if some TCP connection may work, or if none would for any other source either.
    pub fn wedge(&self) -> BTreeSet<Culprit> {
        if self.network.route(self.source, None, 0) == Route::Local {
            return BTreeSet::new();
        }
        let all = self.connections();
        let mut ban = self.ban_on(all.iter(), &all);
        let is_wide = |culprit: &Culprit| !culprit.is_a_port_ban(self.firewall);
        // What a port ban stops is no evidence either way.
        let is_evidence = |connection: &&Connection| {
            let dropper = self
                .failure(self.firewall, connection)
                .and_then(|it| it.dropper);
            dropper.as_ref().is_none_or(is_wide)
        };
        let tcp = all.iter().filter(|it| it.protocol == TCP);
        let on_tcp = self.ban_on(tcp.clone().filter(is_evidence), &all);
        ban.extend(on_tcp.into_iter().filter(is_wide));
        // An open port where nothing listens is no way in. A jump may be to the source's own zone.
        let served = tcp.filter(|it| self.listening.contains(&it.tuple.destination.port()));
        let on_services = self.ban_on(served.filter(is_evidence), &all).into_iter();
        ban.extend(on_services.filter(|it| is_wide(it) && it.locate(self.firewall).2.refuses()));
        ban
    }

    /// The rules that stop each of the `tried` connections, which are among `all`.
    fn ban_on<'c>(
        &self,
        tried: impl Iterator<Item = &'c Connection>,
        all: &[Connection],
    ) -> BTreeSet<Culprit> {
        let mut failing = Vec::new();
        for connection in tried {
            let (mut tracer, trace) = self.trace(self.firewall, connection);
            if tracer.is_served(&trace, |server| self.is_the_target(server)) != Some(false) {
                return BTreeSet::new();
            }
            failing.push(connection);
        }
        let omitters = self.omitters();
        let needs: Vec<_> = failing
            .iter()
            .filter_map(|connection| self.to_spare(connection, &omitters))
            // NAT gives such a one to another machine.
            .filter(|need| !need.is_empty())
            .collect();
        let common = needs
            .iter()
            .cloned()
            .reduce(|all, one| &all & &one)
            .unwrap_or_default();
        let found = if needs.contains(&common) {
            common
        } else {
            // No one rule does it, as when TCP and UDP are each banned by their own.
            let all: BTreeSet<_> = needs.into_iter().flatten().collect();
            let wide: BTreeSet<_> = all
                .iter()
                .copied()
                .filter(|culprit| !culprit.is_a_port_ban(self.firewall))
                .collect();
            if wide.is_empty() { all } else { wide }
        };
        found
            .clone()
            .into_iter()
            .fold(found, |ban, culprit| self.narrowed(ban, culprit, all))
    }

    fn sparing<'c>(&self, culprits: impl IntoIterator<Item = &'c Culprit>) -> Firewall {
        let mut firewall = self.firewall.clone();
        culprits
            .into_iter()
            .for_each(|culprit| culprit.spare(self.source, &mut firewall));
        firewall
    }

    /// A jump or a mark may lead to port bans too. Then it is the rule that drops which has to
    /// spare the source.
    fn narrowed(
        &self,
        ban: BTreeSet<Culprit>,
        culprit: Culprit,
        connections: &[Connection],
    ) -> BTreeSet<Culprit> {
        if culprit.by_omission || culprit.locate(self.firewall).2.refuses() {
            return ban;
        }
        let open = |ban: &BTreeSet<Culprit>| {
            let firewall = self.sparing(ban);
            BTreeSet::from_iter(
                (0..connections.len())
                    .filter(|&at| self.failure(&firewall, &connections[at]).is_none()),
            )
        };
        let others = &ban - &[culprit].into();
        let firewall = self.sparing(&others);
        let all_open = open(&ban);
        let droppers: BTreeSet<_> = connections
            .iter()
            .filter_map(|connection| self.failure(&firewall, connection)?.dropper)
            .filter(|dropper| !dropper.is_a_port_ban(self.firewall))
            .collect();
        let narrow = &others | &droppers;
        let still_open = open(&narrow);
        if !still_open.is_empty()
            && still_open.len() < all_open.len()
            && still_open.is_subset(&all_open)
        {
            narrow
        } else {
            ban
        }
    }

    /// The rules that must spare the source for `connection` to work. `None` if that isn't enough.
    fn to_spare(&self, connection: &Connection, omitters: &[Culprit]) -> Option<BTreeSet<Culprit>> {
        let mut spared = Vec::new();
        let mut doubtful = Vec::new();
        let mut firewall = self.firewall.clone();
        let mut failure = self.failure(&firewall, connection);
        while let Some(Failure { suspects, end, .. }) = failure {
            let next = suspects
                .into_iter()
                .chain(omitters.iter().copied())
                .find(|suspect| !spared.contains(suspect))?;
            next.spare(self.source, &mut firewall);
            spared.push(next);
            failure = self.failure(&firewall, connection);
            doubtful.extend(
                failure
                    .as_ref()
                    .is_some_and(|still| still.end == end)
                    .then_some(next),
            );
        }
        // One whose sparing made no difference may only have been on the way.
        for innocent in doubtful {
            if self
                .failure(
                    &self.sparing(spared.iter().filter(|&&other| other != innocent)),
                    connection,
                )
                .is_none()
            {
                spared.retain(|&other| other != innocent);
            }
        }
        Some(spared.into_iter().collect())
    }

    /// `None` if the connection may work.
    fn failure(&self, firewall: &Firewall, connection: &Connection) -> Option<Failure> {
        let (mut tracer, trace) = self.trace(firewall, connection);
        let culprit = |hit: &Hit| {
            let at = hit.at?;
            let (number, _) = at.rule.filter(|(_, rule)| {
                rule.has_effect() && !matches!(hit.effect, Effect::Accept | Effect::NoMatch)
            })?;
            let table = firewall
                .iter()
                .position(|table| std::ptr::eq(&**table, at.table))?;
            Some(Culprit {
                table,
                chain: at.table.chains.get_index_of(at.chain)?,
                index: number - 1,
                by_destination: !hit.from_client,
                by_omission: false,
            })
        };
        let is_suspect = |culprit: &Culprit| {
            culprit.reads_its_client(self.firewall)
                && !(self.onward.is_some()
                    && culprit.is_a_segments_border(self.source, self.firewall))
        };
        let is_right = |server| self.onward.is_none() || self.is_the_target(server);
        (tracer.is_served(&trace, is_right) == Some(false)).then(|| Failure {
            suspects: trace
                .path
                .iter()
                .rev()
                .filter_map(culprit)
                .filter(is_suspect)
                .collect(),
            end: trace.path.last().map(ToString::to_string),
            dropper: trace.path.last().and_then(culprit),
        })
    }

    fn omitters(&self) -> Vec<Culprit> {
        let mut found = Vec::new();
        let tables = self.firewall.iter().filter(|_| self.onward.is_none());
        for (table, chains) in tables.map(|table| &table.chains).enumerate() {
            for (chain, rules) in chains.values().map(|chain| &chain.rules).enumerate() {
                for (index, rule) in rules.iter().enumerate().filter(|(_, rule)| !rule.refuses()) {
                    let both = [false, true].map(|by_destination| Culprit {
                        table,
                        chain,
                        index,
                        by_destination,
                        by_omission: true,
                    });
                    let is_omitted = |culprit: &Culprit| {
                        rule.statements.iter().any(|statement| match statement {
                            Statement::Test(test) => omits(test, self.source, culprit.side()),
                            _ => false,
                        })
                    };
                    found.extend(both.into_iter().filter(is_omitted));
                }
            }
        }
        found
    }
}
