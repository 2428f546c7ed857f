//! One rule of a wedge: what it looks up, and what it would be if it spared the source.

use std::net::IpAddr;
use std::rc::Rc;

use crate::core::model::netfilter::ports::MANY_PORTS;
use crate::core::model::netfilter::ruleset::{
    Data, Expr, Field, Firewall, Rule, Set, Side, Span, Statement, Table, Test, Verdict,
    address_value,
};

/// One rule's part in a wedge.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Culprit {
    pub(super) table: usize,
    pub(super) chain: usize,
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

    /// Whether the rule, or each jump that leads to it, is about a few ports.
    pub fn is_a_port_ban(self, firewall: &Firewall) -> bool {
        let (_, chain, rule) = self.locate(firewall);
        sees_few_ports(rule, chain, &firewall[self.table])
    }

    /// Whether it picks packets by who the client is: its address, its MAC address, or a list.
    pub(super) fn reads_its_client(self, firewall: &Firewall) -> bool {
        let lookups = lookups(self.locate(firewall).2);
        lookups
            .iter()
            .any(|(key, ..)| reads_client(key, self.side()))
            || self.names(firewall, |_| true)
    }

    /// Whether it names `source` by itself, and not as a part of a network.
    pub fn names_just(self, source: IpAddr, firewall: &Firewall) -> bool {
        self.names(firewall, |span| span == Span::only(address_value(source)))
    }

    /// Whether it lists the client's MAC address, or a span of addresses that `is_it`.
    fn names(self, firewall: &Firewall, is_it: impl Fn(Span) -> bool) -> bool {
        let rule = self.locate(firewall).2;
        let lists_it = |(key, set, negated): (&[Expr], &Set, bool)| {
            let part_lists_it = |at| {
                reads_client(&key[at..=at], self.side())
                    && set.elements.iter().any(|element| is_it(element.key[at]))
            };
            !negated && (reads_a_mac(key) || (0..key.len()).any(part_lists_it))
        };
        lookups(rule).into_iter().any(lists_it) || recent_lists(rule).next().is_some()
    }

    /// On a gateway: whether it parts one network from another, as the lab's design may.
    pub(super) fn is_a_segments_border(self, source: IpAddr, firewall: &Firewall) -> bool {
        let is_the_targets = |field| match field {
            Field::Address(side) => side != self.side(),
            Field::OutInterface => !self.by_destination,
            Field::InInterface => self.by_destination,
            _ => false,
        };
        let lookups = lookups(self.locate(firewall).2);
        let mut parts = lookups.iter().flat_map(|(key, ..)| *key);
        let names_both_ends = parts.any(|part| reads(part, &is_the_targets));
        !self.names_just(source, firewall) && (names_both_ends || !self.names(firewall, |_| true))
    }

    /// The `recent` list that it finds the client on, by its whole address, and how often.
    pub fn recent_list(self, firewall: &Firewall) -> Option<(&str, u32)> {
        let mut lists = recent_lists(self.locate(firewall).2);
        let (list, address, times) = lists.next()?;
        matches!(address, Expr::Field(_)).then_some((list, times))
    }

    /// The names of the sets and lists that it looks in.
    pub fn lists(self, firewall: &Firewall) -> Vec<&str> {
        lists_of(self.locate(firewall).2)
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

    pub(super) fn side(self) -> Side {
        if self.by_destination {
            Side::Destination
        } else {
            Side::Source
        }
    }

    /// Changes the rule so that it treats `source` as it treats the addresses that it doesn't name.
    pub(super) fn spare(self, source: IpAddr, firewall: &mut Firewall) {
        let is_source = Test::equals(Field::Address(self.side()), address_value(source));
        let chain = &mut Rc::make_mut(&mut firewall[self.table]).chains[self.chain];
        let rule = &mut chain.rules[self.index];
        rule.gate = None;
        let statements = &mut rule.statements;
        if !self.by_omission {
            let exception = Statement::Test(Test::Not(Box::new(is_source)));
            *statements = [&[exception], &statements[..]].concat().into();
            return;
        }
        for statement in Rc::make_mut(statements) {
            if let Statement::Test(test) = statement
                && omits(test, source, self.side())
            {
                *test = Test::Any(vec![is_source.clone(), test.clone()]);
            }
        }
    }
}

fn sees_few_ports(rule: &Rule, chain: &str, table: &Table) -> bool {
    let is_narrow = |(key, set, negated): (&[Expr], &Set, bool)| {
        let is_a_port = |part| reads(part, &|field| matches!(field, Field::Port(_)));
        key.iter().position(is_a_port).is_some_and(|at| {
            let spans = set.elements.iter().map(|element| element.key[at]);
            let widths = spans.map(|span| (span.1 - span.0).min(MANY_PORTS) + 1);
            !negated && widths.sum::<u128>() < MANY_PORTS
        })
    };
    let leads_here =
        |verdict: &Verdict| matches!(verdict, Verdict::Jump(to) | Verdict::Goto(to) if to == chain);
    let jumps_here = |statement: &Statement| match statement {
        Statement::Verdict(verdict) => leads_here(verdict),
        Statement::VerdictMap { map, .. } => map
            .elements
            .iter()
            .any(|element| matches!(&element.data, Data::Verdict(verdict) if leads_here(verdict))),
        _ => false,
    };
    let all_jumps_do = || {
        table.chains.iter().all(|(name, caller)| {
            let rules = caller.rules.iter();
            let mut jumps = rules.filter(|rule| rule.statements.iter().any(jumps_here));
            jumps.all(|jump| sees_few_ports(jump, name, table))
        })
    };
    lookups(rule).into_iter().any(is_narrow) || table.chains[chain].base.is_none() && all_jumps_do()
}

/// Each with the address that is looked for, and how often it has to be there.
fn recent_lists(rule: &Rule) -> impl Iterator<Item = (&str, &Expr, u32)> {
    rule.statements
        .iter()
        .filter_map(|statement| match statement {
            Statement::Test(Test::Seen {
                list,
                address,
                times,
                ..
            }) => Some((list.as_str(), address, *times)),
            _ => None,
        })
}

fn lists_of(rule: &Rule) -> Vec<&str> {
    let sets = lookups(rule)
        .into_iter()
        .filter_map(|(_, set, _)| set.name.as_deref());
    sets.chain(recent_lists(rule).map(|(list, ..)| list))
        .collect()
}

/// How many rules look in the set or the `recent` list of this name.
pub fn readers_of(list: &str, firewall: &Firewall) -> usize {
    let rules = firewall.iter().flat_map(|table| table.rules());
    rules.filter(|rule| lists_of(rule).contains(&list)).count()
}

fn reads_a_mac(key: &[Expr]) -> bool {
    key.iter()
        .any(|part| reads(part, &|field| field == Field::SenderMac))
}

/// Whether some rule goes by the sender's MAC address.
pub fn has_a_mac_rule(firewall: &Firewall) -> bool {
    let rules = firewall.iter().flat_map(|table| table.rules());
    rules.flat_map(lookups).any(|(key, ..)| reads_a_mac(key))
}

/// Each key that a rule looks up, with the set, and whether the test is negated.
pub(super) fn lookups(rule: &Rule) -> Vec<(&[Expr], &Set, bool)> {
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

pub(super) fn reads(expr: &Expr, is_wanted: &dyn Fn(Field) -> bool) -> bool {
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

pub(super) fn omits(test: &Test, source: IpAddr, side: Side) -> bool {
    lookups_of(test, false)
        .into_iter()
        .any(|(key, set, negated)| {
            negated && key.len() == 1 && reads_client(key, side) && has(set, source)
        })
}
