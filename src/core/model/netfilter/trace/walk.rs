//! Takes a packet through a chain, by every way that the undecided matches leave open.

use std::net::{IpAddr, SocketAddr};

use super::logic::Condition;
use super::outcome::{Effect, Fate, Hit, Loss, Trace};
use super::packet::{Memory, Role, State, Tracking, Value};
use super::read::matches;
use super::{Connection, Tracer};
use crate::core::model::netfilter::Family;
use crate::core::model::netfilter::iptables::Policy;
use crate::core::model::netfilter::ruleset::{
    Base, Chain, Data, Expr, Firewall, Hook, Register, Rule, Set, Side, Statement, Table, Verdict,
    hash,
};

/// Limits far beyond any real rule set. Past one, the answer is unknown.
const DEEPEST_JUMP: usize = 64;
const MOST_WAYS: usize = 256;
const MOST_RULES_MET: usize = 20_000_000;

/// The packet as it is if `when` holds.
#[derive(Clone)]
pub struct Way {
    pub state: State,
    pub when: Condition,
}

/// One connection's trace in progress.
pub struct Walk<'t, 'n, 'f> {
    pub tracer: &'t mut Tracer<'n>,
    pub firewall: &'f Firewall,
    pub connection: &'t Connection,
    pub family: Family,
    /// The connection's end on this host, if it has one.
    pub own_address: Option<IpAddr>,
    pub role: Role,
    pub hook: Hook,
    pub is_arp: bool,
    pub trace: Trace<'f>,
    pub rules_met: usize,
    /// The chains that have jumped, and wait for a return.
    pub callers: Vec<&'f str>,
}

/// A place in the rules.
#[derive(Clone, Copy)]
pub struct At<'f> {
    pub table: &'f Table,
    pub chain: &'f str,
    /// With its number. `None` is the chain itself, and its policy.
    pub rule: Option<(usize, &'f Rule)>,
    pub assumption: Option<&'static str>,
}

/// Where the ways through a rule or a chain lead.
#[derive(Default)]
struct Exits {
    next: Vec<Way>,
    returned: Vec<Way>,
    accepted: Vec<Way>,
}

impl<'f> Walk<'_, '_, 'f> {
    /// Returns the ways on which the chain lets the packet go on.
    pub(super) fn base_chain(
        &mut self,
        mut at: At<'f>,
        chain: &'f Chain,
        base: &Base,
        ways: Vec<Way>,
    ) -> Vec<Way> {
        let mut called = Vec::new();
        let mut passed = Vec::new();
        for mut way in ways {
            for test in &base.conditions {
                let holds = self.judge(test, &way.state, &mut at);
                passed.extend(self.split_off(&mut way, holds));
            }
            called.extend(way.when.is_possible().then_some(way));
        }
        let exits = self.chain(at, chain, called, 0);
        passed.extend(exits.accepted);
        for way in exits.returned {
            match base.policy {
                Policy::Accept => {
                    self.note(at, &way, Effect::Accept);
                    passed.push(way);
                }
                Policy::Drop => self.lose(at, &way, Fate::Drop),
            }
        }
        self.merged(passed)
    }

    /// Falling off the chain's end counts as returning.
    fn chain(&mut self, at: At<'f>, chain: &'f Chain, mut ways: Vec<Way>, depth: usize) -> Exits {
        let mut exits = Exits::default();
        self.rules_met += chain.rules.len();
        // The kernel refuses a loop, but a file may hold one.
        self.callers.truncate(depth);
        if depth > DEEPEST_JUMP
            || self.rules_met > MOST_RULES_MET
            || self.callers.contains(&at.chain)
        {
            self.tracer.logic.give_up();
        }
        self.callers.push(at.chain);
        let mut last_read = None;
        let runs = chain.shortcuts.through(&chain.rules);
        let mut number = 0;
        let mut last_field = None;
        while let Some(rule) = chain.rules.get(number) {
            if ways.is_empty() || self.tracer.logic.is_exhausted() {
                break;
            }
            let field = rule.gate.map(|(field, _)| field);
            if std::mem::replace(&mut last_field, field) != field
                && let Some(run) = runs.and_then(|runs| runs.get(&number))
                && let [way] = &ways[..]
                && matches!(self.field(run.field, &way.state), Value::Known(value) if !run.has_a_rule_for(value))
            {
                number += run.length;
                continue;
            }
            number += 1;
            if let [way] = &ways[..]
                && self.is_kept_out(rule, &way.state, &mut last_read)
            {
                continue;
            }
            // This rule may change the packet.
            last_read = None;
            for way in ways.drain(..) {
                self.rule(
                    At {
                        rule: Some((number, rule)),
                        assumption: None,
                        ..at
                    },
                    rule,
                    way,
                    depth,
                    &mut exits,
                );
            }
            std::mem::swap(&mut ways, &mut exits.next);
            ways = self.merged(ways);
        }
        exits.returned.extend(ways);
        Exits {
            next: Vec::new(),
            returned: self.merged(exits.returned),
            accepted: self.merged(exits.accepted),
        }
    }

    fn rule(
        &mut self,
        mut at: At<'f>,
        rule: &'f Rule,
        mut way: Way,
        depth: usize,
        exits: &mut Exits,
    ) {
        // Tests that need no splitting come first, so that a doubt is followed only if it matters.
        let mut holds = Condition::ALWAYS;
        for statement in rule.statements.iter() {
            if let Statement::Test(test) = statement {
                let this = self.judge(test, &way.state, &mut at);
                holds = self.tracer.logic.and(holds, this);
                if holds.is_possible() {
                    continue;
                }
            }
            if !self.tracer.logic.and(way.when, holds).is_possible() {
                if at.assumption.is_some() && rule.has_effect() {
                    self.note(at, &way, Effect::NoMatch);
                }
                return exits.next.push(way);
            }
            exits
                .next
                .extend(self.split_off(&mut way, std::mem::replace(&mut holds, Condition::ALWAYS)));
            match statement {
                Statement::Verdict(verdict) => return self.verdict(at, verdict, way, depth, exits),
                Statement::VerdictMap { key, map } => {
                    return self.verdict_map(at, key, map, way, depth, exits);
                }
                Statement::Nat { address, ports } => {
                    let to = self.nat(address.as_ref(), ports.as_ref(), &mut way.state);
                    self.note(at, &way, Effect::Nat(to));
                    return exits.accepted.push(way);
                }
                other => self.act(other, &mut way.state, rule),
            }
        }
        let matched = Way {
            when: self.tracer.logic.and(way.when, holds),
            state: way.state,
        };
        if matched.when.is_possible() {
            self.note(at, &matched, Effect::Continue);
        }
        exits.next.push(Way {
            when: way.when,
            ..matched
        });
    }

    fn verdict(
        &mut self,
        at: At<'f>,
        verdict: &'f Verdict,
        mut way: Way,
        depth: usize,
        exits: &mut Exits,
    ) {
        let (effect, exit) = match verdict {
            Verdict::Drop => return self.lose(at, &way, Fate::Drop),
            Verdict::Reject => return self.lose(at, &way, Fate::Reject),
            Verdict::Accept => (Effect::Accept, &mut exits.accepted),
            Verdict::Return => (Effect::Return, &mut exits.returned),
            Verdict::Continue => (Effect::Continue, &mut exits.next),
            Verdict::Jump(name) | Verdict::Goto(name) if at.table.chains.contains_key(name) => {
                self.note(at, &way, Effect::Jump(name));
                let inner = self.chain(
                    At { chain: name, ..at },
                    &at.table.chains[name],
                    vec![way],
                    depth + 1,
                );
                exits.accepted.extend(inner.accepted);
                let back = if matches!(verdict, Verdict::Jump(_)) {
                    &mut exits.next
                } else {
                    &mut exits.returned
                };
                return back.extend(inner.returned);
            }
            Verdict::Opaque(words) | Verdict::Jump(words) | Verdict::Goto(words) => {
                let survives = self.doubt_of_rule(words, &way.state, &at);
                if let Some(dropped) = self.split_off(&mut way, survives) {
                    self.lose(at, &dropped, Fate::Drop);
                }
                let goes_on = self.doubt_of_rule(&format!("{words} "), &way.state, &at);
                exits.accepted.extend(self.split_off(&mut way, goes_on));
                return exits.next.extend(way.when.is_possible().then_some(way));
            }
        };
        self.note(at, &way, effect);
        exit.push(way);
    }

    fn verdict_map(
        &mut self,
        at: At<'f>,
        key: &[Expr],
        map: &'f Set,
        way: Way,
        depth: usize,
        exits: &mut Exits,
    ) {
        let key = self.values(key, &way.state);
        let mut rest = Some(way);
        for element in &map.elements {
            let (Data::Verdict(verdict), hit @ (Some(true) | None)) =
                (&element.data, matches(element, &key))
            else {
                continue;
            };
            let Some(mut way) = rest else { return };
            let is_hit = hit.map_or_else(
                || {
                    self.tracer
                        .doubt(hash((&key, &element.key)), || at.describe_doubt(""))
                },
                Into::into,
            );
            rest = self.split_off(&mut way, is_hit);
            if way.when.is_possible() {
                self.verdict(at, verdict, way, depth, exits);
            }
        }
        exits.next.extend(rest);
    }

    fn act(&self, statement: &Statement, state: &mut State, rule: &Rule) {
        match statement {
            Statement::NoTrack if state.packet.tracking == Tracking::NotYet => {
                state.packet.tracking = Tracking::Untracked
            }
            Statement::Track if state.packet.tracking == Tracking::NotYet => {
                state.packet.tracking = Tracking::Claimed
            }
            Statement::Assign(register, expr) => {
                let value = expr
                    .as_ref()
                    .map_or(Value::unknown((rule.fingerprint, self.role)), |expr| {
                        self.value(expr, state)
                    });
                let is_tracked = state.tracked().is_some();
                match (register, &mut state.entry) {
                    _ if value == Value::Absent => {}
                    (Register::Mark, _) => state.packet.mark = value,
                    (Register::CtMark, Some(entry)) if is_tracked => entry.mark = value,
                    (Register::CtMark, _) => {}
                }
            }
            Statement::Remember { list, key } | Statement::Forget { list, key } => {
                let key = self.values(key, state);
                let old = state
                    .memories
                    .iter()
                    .position(|memory| memory.list == *list && memory.key == key);
                let (times, is_endless) = old
                    .map(|index| state.memories.remove(index))
                    .map_or((0, false), |old| (old.times, old.is_endless));
                let adds = matches!(statement, Statement::Remember { .. });
                state.memories.push(Memory {
                    list: list.clone(),
                    key,
                    times: if adds { times + 1 } else { 0 },
                    is_endless: adds && (is_endless || self.role.is_bulk),
                });
            }
            _ => {}
        }
    }

    /// Notes the translation in the packet's entry, and gives the new end.
    fn nat(
        &self,
        address: Option<&Expr>,
        ports: Option<&(Expr, Expr)>,
        state: &mut State,
    ) -> SocketAddr {
        let side = self.hook.nat_side();
        let old = state.packet.tuple.end(side);
        let unknown = self.family.address(0);
        let own = || match (self.hook, &state.packet) {
            (Hook::Output, _) => Some(self.family.loopback()),
            (Hook::Prerouting, packet) => packet
                .came_in
                .name()
                .and_then(|name| self.tracer.network.address_on(name, self.family))
                .or(Some(old.ip())),
            (_, packet) => self
                .tracer
                .network
                .address_on(packet.goes_out.name()?, self.family),
        };
        let number = |expr| self.value(expr, state).known();
        let address: Option<IpAddr> = address.map_or_else(own, |expr| {
            number(expr).map(|value| self.family.address(value))
        });
        let port = match ports.map(|(low, high)| number(low).zip(number(high))) {
            Some(Some((low, high))) if !(low..=high).contains(&old.port().into()) => low as u16,
            Some(None) => 0,
            _ => old.port(),
        };
        let new = SocketAddr::new(address.unwrap_or(unknown), port);
        if let Some(entry) = &mut state.entry {
            *entry.reply.end_mut(if side == Side::Source {
                Side::Destination
            } else {
                Side::Source
            }) = new;
        }
        state.packet.is_translated = true;
        new
    }

    /// Narrows `way` to where `condition` holds, and returns the rest of it.
    pub(super) fn split_off(&mut self, way: &mut Way, condition: Condition) -> Option<Way> {
        let rest = self.tracer.logic.unless(way.when, condition);
        way.when = self.tracer.logic.and(way.when, condition);
        rest.is_possible().then(|| Way {
            state: way.state.clone(),
            when: rest,
        })
    }

    /// Joins the ways that have come to the same state.
    pub(super) fn merged(&mut self, ways: Vec<Way>) -> Vec<Way> {
        if ways.len() < 2 {
            return ways;
        }
        let mut distinct: Vec<Way> = Vec::new();
        for way in ways {
            match distinct.iter_mut().find(|other| other.state == way.state) {
                Some(same) => same.when = self.tracer.logic.or(same.when, way.when),
                None => distinct.push(way),
            }
        }
        if distinct.len() > MOST_WAYS {
            self.tracer.logic.give_up();
            distinct.clear();
        }
        distinct
    }

    fn note(&mut self, at: At<'f>, way: &Way, effect: Effect<'f>) {
        self.trace.path.push(Hit {
            packet: self.role.name,
            from_client: self.role.from_client,
            at: Some(at),
            effect,
            when: way.when,
        });
    }

    fn lose(&mut self, at: At<'f>, way: &Way, fate: Fate) {
        self.lose_to(Some(at), Effect::Lost(fate), way);
    }

    pub(super) fn lose_to(&mut self, at: Option<At<'f>>, effect: Effect<'f>, way: &Way) {
        let hit = Hit {
            packet: self.role.name,
            from_client: self.role.from_client,
            at,
            effect,
            when: way.when,
        };
        let was_diverted = way
            .state
            .entry
            .as_ref()
            .is_some_and(|entry| entry.original.destination != entry.reply.source);
        self.trace.path.push(hit);
        self.trace.losses.push(Loss { hit, was_diverted });
    }
}
