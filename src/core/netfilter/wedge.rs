//! Finds the rules that single out one source, and leave it no connection at all.
//!
//! For each kind of connection it asks which rules would have to spare the source for that
//! connection to work. Those that every connection needs spared are the ban. The others, such as a
//! ban on one port, are defence that stays.

use std::collections::BTreeSet;
use std::net::IpAddr;
use std::rc::Rc;

use super::numbers::{TCP, UDP};
use super::ruleset::{
    Expr, Field, Firewall, Rule, Set, Side, Span, Statement, Test, address_value,
};
use super::trace::{Connection, Effect, Hit, Network, Route, Tracer};

/// Tried besides those that rules name.
const USUAL_PORTS: [u128; 4] = [22, 53, 80, 40_000];
const MOST_PORTS: usize = 2_000;
/// A rule about fewer ports than this is a port ban, and is never lifted.
const MANY_PORTS: u128 = 1_024;

/// One rule's part in a wedge.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Culprit {
    table: usize,
    chain: usize,
    pub index: usize,
    /// Whether it catches the source's replies, by their destination.
    pub by_destination: bool,
    /// Whether it does its harm by leaving the source out, as `! -s SOURCE -j ACCEPT` does.
    pub by_omission: bool,
}

impl Culprit {
    /// The label of its table, the name of its chain, and the rule.
    pub fn locate(self, firewall: &Firewall) -> (&str, &str, &Rule) {
        let table = &firewall[self.table];
        let (name, chain) = table
            .chains
            .get_index(self.chain)
            .expect("it was found in this firewall");
        (&table.label, name, &chain.rules[self.index])
    }

    pub fn is_a_port_ban(self, firewall: &Firewall) -> bool {
        let is_narrow = |(key, set, negated): (&[Expr], &Set, bool)| {
            let Some(at) = key
                .iter()
                .position(|part| reads(part, &|field| matches!(field, Field::Port(_))))
            else {
                return false;
            };
            !negated
                && set
                    .elements
                    .iter()
                    .map(|element| (element.key[at].1 - element.key[at].0).min(MANY_PORTS) + 1)
                    .sum::<u128>()
                    < MANY_PORTS
        };
        lookups(self.locate(firewall).2).into_iter().any(is_narrow)
    }

    /// The named sets that the rule looks in.
    pub fn sets(self, firewall: &Firewall) -> Vec<&str> {
        lookups(self.locate(firewall).2)
            .into_iter()
            .filter_map(|(_, set, _)| set.name.as_deref())
            .collect()
    }

    /// False if a set that it looks the client up in doesn't have `source`.
    pub fn may_catch(self, source: IpAddr, firewall: &Firewall) -> bool {
        let lacks_it = |(key, set, negated): (&[Expr], &Set, bool)| {
            !negated && key.len() == 1 && reads_client(key, self.side()) && !has(set, source)
        };
        !lookups(self.locate(firewall).2).into_iter().any(lacks_it)
    }

    /// Whether a named set has an element that stands for `source` and for no other address.
    pub fn has_element_for(self, source: IpAddr, firewall: &Firewall) -> bool {
        let is_whole = |part: &Expr| {
            !matches!(part, Expr::Bits(..))
                && !matches!(part, Expr::Within(_, _, inner) if matches!(**inner, Expr::Bits(..)))
        };
        let is_its_own = |set: &Set| {
            set.name.is_some()
                && set
                    .elements
                    .iter()
                    .any(|element| element.key == [Span::only(address_value(source))])
        };
        lookups(self.locate(firewall).2)
            .into_iter()
            .any(|(key, set, _)| key.iter().all(is_whole) && is_its_own(set))
    }

    fn side(self) -> Side {
        if self.by_destination {
            Side::Destination
        } else {
            Side::Source
        }
    }

    /// Changes the rule so that it treats `source` as it treats the addresses that it doesn't name.
    fn spare(self, source: IpAddr, firewall: &mut Firewall) {
        let is_source = Test::equals(Field::Address(self.side()), address_value(source));
        let statements = &mut Rc::make_mut(&mut firewall[self.table]).chains[self.chain].rules
            [self.index]
            .statements;
        if !self.by_omission {
            return statements.insert(0, Statement::Test(Test::Not(Box::new(is_source))));
        }
        for statement in statements {
            if let Statement::Test(test) = statement
                && omits(test, source, self.side())
            {
                *test = Test::Any(vec![is_source.clone(), test.clone()]);
            }
        }
    }
}

/// How many rules look in the named set.
pub fn readers_of(set: &str, firewall: &Firewall) -> usize {
    let rules = firewall.iter().flat_map(|table| table.rules());
    rules
        .filter(|rule| {
            lookups(rule)
                .iter()
                .any(|(_, own, _)| own.name.as_deref() == Some(set))
        })
        .count()
}

/// Each key that a rule looks up, with the set, and whether the test is negated.
fn lookups(rule: &Rule) -> Vec<(&[Expr], &Set, bool)> {
    rule.statements
        .iter()
        .flat_map(|statement| match statement {
            Statement::Test(test) => lookups_of(test, false),
            Statement::VerdictMap { key, map } => vec![(&key[..], &**map, false)],
            Statement::Assign(_, Some(Expr::Mapped(key, map, _))) => {
                vec![(&key[..], &**map, false)]
            }
            _ => Vec::new(),
        })
        .collect()
}

fn lookups_of(test: &Test, is_negated: bool) -> Vec<(&[Expr], &Set, bool)> {
    match test {
        Test::In { key, set, negated } => vec![(key, set, *negated != is_negated)],
        Test::Not(inner) => lookups_of(inner, !is_negated),
        Test::All(tests) | Test::Any(tests) => tests
            .iter()
            .flat_map(|test| lookups_of(test, is_negated))
            .collect(),
        _ => Vec::new(),
    }
}

fn reads(expr: &Expr, is_wanted: &dyn Fn(Field) -> bool) -> bool {
    match expr {
        Expr::Field(field) => is_wanted(*field),
        Expr::Bits(inner, ..) | Expr::Within(_, _, inner) => reads(inner, is_wanted),
        Expr::Mapped(key, ..) => key.iter().any(|part| reads(part, is_wanted)),
        Expr::Number(_) | Expr::Absent => false,
    }
}

/// Whether the key has the client's address, in a packet that carries that on `side`.
fn reads_client(key: &[Expr], side: Side) -> bool {
    let is_clients = |field| match field {
        Field::Address(own) => own == side,
        Field::CtAddress { reply, side } => reply == (side == Side::Destination),
        _ => false,
    };
    key.iter().any(|part| reads(part, &is_clients))
}

fn has(set: &Set, address: IpAddr) -> bool {
    set.elements
        .iter()
        .any(|element| element.key[0].covers(Span::only(address_value(address))))
}

fn omits(test: &Test, source: IpAddr, side: Side) -> bool {
    lookups_of(test, false)
        .into_iter()
        .any(|(key, set, negated)| {
            negated && key.len() == 1 && reads_client(key, side) && has(set, source)
        })
}

struct Failure {
    /// The rules that caught the connection by its client, the last first.
    suspects: Vec<Culprit>,
    /// Where it was lost.
    end: Option<String>,
    /// The rule that it was lost at, if not a policy.
    dropper: Option<Culprit>,
}

pub struct Search<'s> {
    pub firewall: &'s Firewall,
    pub network: &'s dyn Network,
    pub source: IpAddr,
    /// The target's address, as the source sees it.
    pub own: IpAddr,
}

impl Search<'_> {
    /// Empty if some connection may work, or if none would for any other source either.
    pub fn wedge(&self) -> BTreeSet<Culprit> {
        let connections = self.connections();
        let is_here = self.network.route(self.source, None, 0) == Route::Local;
        if is_here
            || connections
                .iter()
                .any(|connection| self.failure(self.firewall, connection).is_none())
        {
            return BTreeSet::new();
        }
        let omitters = self.omitters();
        let needs: Vec<_> = connections
            .iter()
            .filter_map(|connection| self.to_spare(connection, &omitters))
            .collect();
        let common = needs
            .iter()
            .cloned()
            .reduce(|all, one| &all & &one)
            .unwrap_or_default();
        let found = match needs.contains(&common) {
            true => common,
            // No one rule does it, as when TCP and UDP are each banned by their own.
            false => {
                let all: BTreeSet<_> = needs.into_iter().flatten().collect();
                let wide: BTreeSet<_> = all
                    .iter()
                    .copied()
                    .filter(|culprit| !culprit.is_a_port_ban(self.firewall))
                    .collect();
                if wide.is_empty() { all } else { wide }
            }
        };
        found.clone().into_iter().fold(found, |ban, culprit| {
            self.narrowed(ban, culprit, &connections)
        })
    }

    /// Where no connection surely works, a rule that may be what shuts the source out.
    pub fn doubt(&self) -> Option<String> {
        let mut doubt = None;
        for connection in self.connections() {
            let mut tracer = Tracer::new(self.network);
            let trace = tracer.trace(
                self.firewall,
                &Connection {
                    is_busy: true,
                    ..connection
                },
            );
            match tracer.is_working(&trace) {
                Some(true) => return None,
                Some(false) => {}
                None => doubt = doubt.or(trace.first_loss().map(|loss| loss.to_string())),
            }
        }
        doubt
    }

    fn sparing<'c>(&self, culprits: impl IntoIterator<Item = &'c Culprit>) -> Firewall {
        let mut firewall = self.firewall.clone();
        culprits
            .into_iter()
            .for_each(|culprit| culprit.spare(self.source, &mut firewall));
        firewall
    }

    /// A jump or a mark may lead to port bans too. Then it is the rule that drops which has to spare the source.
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
        let (firewall, all_open) = (self.sparing(&others), open(&ban));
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

    /// One for each stretch of ports that the rules treat alike.
    fn connections(&self) -> Vec<Connection> {
        let is_port = |field| matches!(field, Field::Port(_) | Field::CtPort { .. });
        let mut ports = indexmap::IndexSet::from(USUAL_PORTS);
        for (key, set, _) in self
            .firewall
            .iter()
            .flat_map(|table| table.rules())
            .flat_map(lookups)
        {
            for at in (0..key.len()).filter(|&at| reads(&key[at], &is_port)) {
                ports.extend(
                    set.elements.iter().flat_map(|element| {
                        [element.key[at].0, element.key[at].1.saturating_add(1)]
                    }),
                );
            }
        }
        let ports = ports
            .into_iter()
            .filter_map(|port| u16::try_from(port).ok())
            .filter(|&port| port > 0)
            .take(MOST_PORTS);
        let both = |port| {
            [TCP, UDP].map(|protocol| {
                Connection::new(
                    protocol,
                    (self.source, Connection::CLIENT_PORT).into(),
                    (self.own, port).into(),
                )
            })
        };
        ports.flat_map(both).collect()
    }

    /// The rules that must spare the source for `connection` to work. `None` if that isn't enough.
    fn to_spare(&self, connection: &Connection, omitters: &[Culprit]) -> Option<BTreeSet<Culprit>> {
        let (mut spared, mut doubtful, mut firewall) =
            (Vec::new(), Vec::new(), self.firewall.clone());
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
        let mut tracer = Tracer::new(self.network);
        let trace = tracer.trace(firewall, connection);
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
        let reads_its_client = |culprit: &Culprit| {
            lookups(culprit.locate(firewall).2)
                .iter()
                .any(|(key, ..)| reads_client(key, culprit.side()))
        };
        (tracer.is_working(&trace) == Some(false)).then(|| Failure {
            suspects: trace
                .path
                .iter()
                .rev()
                .filter_map(culprit)
                .filter(reads_its_client)
                .collect(),
            end: trace.path.last().map(ToString::to_string),
            dropper: trace.path.last().and_then(culprit),
        })
    }

    fn omitters(&self) -> Vec<Culprit> {
        let mut found = Vec::new();
        for (table, chains) in self.firewall.iter().map(|table| &table.chains).enumerate() {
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
                        rule.statements.iter().any(|statement| matches!(statement, Statement::Test(test) if omits(test, self.source, culprit.side())))
                    };
                    found.extend(both.into_iter().filter(is_omitted));
                }
            }
        }
        found
    }
}
