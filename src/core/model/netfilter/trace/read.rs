//! Reads a packet's fields, and judges tests on them.

use std::net::IpAddr;
use std::time::Duration;

use super::Phase;
use super::logic::Condition;
use super::network::Route;
use super::packet::{Interface, State, Tracking, Value};
use super::walk::{At, Walk};
use crate::core::model::netfilter::is_link_local;
use crate::core::model::netfilter::numbers::{self, PSH, SYN, TCP};
use crate::core::model::netfilter::ruleset::{
    BitOp, Data, Element, Expr, Field, Rule, Set, Side, Span, Test, address_value, hash,
};

const V4_UNICAST: &[Span] = &[
    Span(1 << 24, (127 << 24) - 1),
    Span(128 << 24, (224 << 24) - 1),
];
const V6_UNICAST: &[Span] = &[Span(0x2000 << 112, (0xfe00 << 112) - 1)];
/// IPv4's "don't fragment" may be set; the bits of a fragment are not.
const WHOLE_PACKET: &[Span] = &[Span(0, 0), Span(0x4000, 0x4000)];
/// Systems start a packet with 64 or 128, and no usual path takes more than 32 of those.
const USUAL_HOP_LIMITS: &[Span] = &[Span(32, 128)];
const NOT_LOOPBACK: &[Span] = &[
    Span(0, numbers::LOOPBACK as u128 - 1),
    Span(numbers::LOOPBACK as u128 + 1, u16::MAX as u128),
];

/// Why a test came out as it did, where that is an assumption.
const FIRST_CONNECTION: &str = "judged for a first, well-behaved connection";

/// `None` for "it may or may not".
pub(super) fn matches(element: &Element, key: &[Value]) -> Option<bool> {
    let mut is_sure = true;
    for (&span, value) in element.key.iter().zip(key) {
        match *value {
            Value::Known(value) if span.covers(Span::only(value)) => {}
            Value::Unknown { within, .. } if within.iter().any(|&part| span.meets(part)) => {
                is_sure &= within.iter().all(|&part| span.covers(part));
            }
            _ => return Some(false),
        }
    }
    is_sure.then_some(true)
}

impl Walk<'_, '_, '_> {
    /// Whether the rule's gate shows that the packet can't match it. `last_read` saves reading one
    /// field again for each rule of a list.
    pub(super) fn is_kept_out(
        &self,
        rule: &Rule,
        state: &State,
        last_read: &mut Option<(Field, Value)>,
    ) -> bool {
        let Some((field, passing)) = rule.gate else {
            return false;
        };
        last_read.take_if(|(read, _)| *read != field);
        let (_, value) = last_read.get_or_insert_with(|| (field, self.field(field, state)));
        matches!(*value, Value::Known(value) if !passing.covers(Span::only(value)))
    }

    pub(super) fn judge(&mut self, test: &Test, state: &State, at: &mut At) -> Condition {
        match test {
            Test::In { key, set, negated } => {
                let is_member = match &key[..] {
                    [only] => self.look_up(&[self.value(only, state)], set, state, at),
                    parts => self.look_up(&self.values(parts, state), set, state, at),
                };
                match is_member {
                    Some(is_member) if *negated => self.tracer.logic.not(is_member),
                    Some(is_member) => is_member,
                    None => Condition::NEVER,
                }
            }
            Test::Not(test) => {
                let holds = self.judge(test, state, at);
                self.tracer.logic.not(holds)
            }
            Test::All(tests) => tests.iter().fold(Condition::ALWAYS, |all, test| {
                let holds = if all.is_possible() {
                    self.judge(test, state, at)
                } else {
                    all
                };
                self.tracer.logic.and(all, holds)
            }),
            Test::Any(tests) => tests.iter().fold(Condition::NEVER, |any, test| {
                let holds = if any == Condition::ALWAYS {
                    any
                } else {
                    self.judge(test, state, at)
                };
                self.tracer.logic.or(any, holds)
            }),
            Test::UnderRate if self.role.is_bulk => {
                self.doubt_of_rule("whether a busy connection stays under its rate", state, at)
            }
            Test::OnlyConnection
                if self.connection.is_busy && self.connection.phase == Phase::New =>
            {
                self.doubt_of_rule("whether the client has another connection open", state, at)
            }
            Test::UnderRate | Test::UnderCount | Test::OnlyConnection => {
                at.assumption = Some(FIRST_CONNECTION);
                Condition::ALWAYS
            }
            Test::Seen {
                list,
                address,
                times,
                within,
            } => self.seen(
                list,
                self.value(address, state),
                (*times, *within),
                state,
                at,
            ),
            Test::Undecidable(words) => self.doubt_of_rule(words, state, at),
        }
    }

    /// A doubt that each rule, and each packet that meets it, has for itself.
    pub(super) fn doubt_of_rule(&mut self, what: &str, state: &State, at: &At) -> Condition {
        let rule = at
            .rule
            .map(|(_, rule)| (rule.fingerprint, rule.twins_before));
        let whose = at
            .rule
            .is_some()
            .then_some((at.chain, rule, self.role, state.packet.tuple));
        self.tracer.doubt(hash((what, &at.table.label, whose)), || {
            at.describe_doubt(what)
        })
    }

    /// `None` when the packet has no such key.
    fn look_up(&mut self, key: &[Value], set: &Set, state: &State, at: &At) -> Option<Condition> {
        if key.contains(&Value::Absent) {
            return None;
        }
        if let Some(memory) = state
            .memories
            .iter()
            .find(|memory| Some(&memory.list) == set.name.as_ref() && memory.key == key)
        {
            return Some((memory.times > 0).into());
        }
        let mut may_be_either = [false; 2];
        let is_later = self.tracer.is_later;
        let mut lasting = set.elements.iter().filter(|it| !(is_later && it.expires));
        let surely = lasting.find(|element| {
            let outcome = matches(element, key);
            may_be_either[usize::from(element.data != Data::NoMember)] |= outcome.is_none();
            outcome == Some(true)
        });
        self.tracer.has_met_an_expiry |= surely.is_some_and(|element| element.expires);
        let is_member = surely.is_some_and(|element| element.data != Data::NoMember);
        Some(if may_be_either[usize::from(!is_member)] {
            self.tracer
                .doubt(hash((key, set)), || at.describe_doubt(""))
        } else {
            is_member.into()
        })
    }

    fn seen(
        &mut self,
        list: &str,
        address: Value,
        (times, within): (u32, Option<Duration>),
        state: &State,
        at: &mut At,
    ) -> Condition {
        let memory = state
            .memories
            .iter()
            .find(|memory| memory.list == list && memory.key == [address]);
        if memory.is_some_and(|memory| memory.times >= times.max(1)) {
            return Condition::ALWAYS;
        }
        let sightings = || {
            let address = address.known().map(|value| self.family.address(value));
            address.map_or(Vec::new(), |it| self.tracer.network.sightings(list, it))
        };
        let is_in_doubt = if self.tracer.is_now {
            let counts = |age: &&Duration| within.is_none_or(|within| **age <= within);
            let earlier = sightings().iter().filter(counts).count() as u32;
            if earlier + memory.map_or(0, |memory| memory.times) >= times.max(1) {
                return Condition::ALWAYS;
            }
            false
        } else {
            times <= 1 && !sightings().is_empty()
        };
        if is_in_doubt || memory.is_some_and(|memory| memory.is_endless) {
            return self.doubt_of_rule(&format!("what the list {list} holds"), state, at);
        }
        at.assumption = Some(FIRST_CONNECTION);
        Condition::NEVER
    }

    pub(super) fn values(&self, exprs: &[Expr], state: &State) -> Vec<Value> {
        exprs.iter().map(|expr| self.value(expr, state)).collect()
    }

    pub(super) fn value(&self, expr: &Expr, state: &State) -> Value {
        match expr {
            Expr::Field(field) => self.field(*field, state),
            Expr::Number(number) => Value::Known(*number),
            Expr::Absent => Value::Absent,
            Expr::Within(field, value, inner)
                if self.field(*field, state) == Value::Known(*value) =>
            {
                self.value(inner, state)
            }
            Expr::Within(..) => Value::Absent,
            Expr::Bits(left, op, right) => {
                combine(self.value(left, state), *op, self.value(right, state))
            }
            Expr::Mapped(key, map, part) => {
                let key = self.values(key, state);
                let first = map
                    .elements
                    .iter()
                    .map(|element| (matches(element, &key), &element.data))
                    .find(|(hit, _)| *hit != Some(false));
                match first {
                    Some((Some(true), Data::Values(values))) => values
                        .get(*part)
                        .map_or(Value::Absent, |&value| Value::Known(value)),
                    Some(_) => Value::unknown((key, map, part)),
                    None => Value::Absent,
                }
            }
        }
    }

    pub(super) fn field(&self, field: Field, state: &State) -> Value {
        let packet = &state.packet;
        let role = self.role;
        let protocol = self.connection.protocol;
        let known = |number: u8| Value::Known(number.into());
        let given = |has: bool, value: Value| if has { value } else { Value::Absent };
        let somewhere = |within| Value::Unknown {
            id: hash((field, role)),
            within,
        };
        let of_entry = |read: &dyn Fn(&super::Tracked, bool) -> Value| {
            state
                .tracked()
                .map_or(Value::Absent, |(entry, is_reply)| read(entry, is_reply))
        };
        let address = |side| packet.tuple.end(side).ip();
        let mark = |counts: bool| if counts { packet.mark } else { known(0) };
        let is_sent_from_here = packet.came_in == Interface::None;
        let is_looped = packet.came_in.name() == Some("lo");

        match field {
            Field::InInterface => packet.came_in.value(),
            Field::OutInterface => packet.goes_out.value(),
            Field::InInterfaceType => self.type_of(&packet.came_in),
            Field::OutInterfaceType => self.type_of(&packet.goes_out),
            Field::Mark => packet.mark,
            Field::SenderMac if is_looped || is_sent_from_here => Value::Absent,
            Field::SenderMac => match self.tracer.clients_mac.filter(|_| role.from_client) {
                Some(mac) => Value::Known(mac),
                None => Value::unknown((field, role.from_client)),
            },
            Field::IpVersion if self.is_arp => known(0),
            _ if self.is_arp => Value::Absent,

            Field::IpVersion => known(self.family.version()),
            Field::Protocol => known(protocol),
            Field::Address(side) => address_or_unknown(address(side)),
            Field::NatAddress => address_or_unknown(address(self.hook.nat_side())),
            Field::Port(side) => given(
                role.icmp_type.is_none(),
                Value::Known(packet.tuple.end(side).port().into()),
            ),
            Field::RawPort(side) => match (role.icmp_type, side) {
                (None, _) => self.field(Field::Port(side), state),
                (Some(kind), Side::Source) => Value::Known(u128::from(kind) << 8),
                // Its checksum.
                (Some(_), Side::Destination) => somewhere(&[Span(0, 65535)]),
            },
            Field::TcpFlags => given(protocol == TCP, known(role.tcp_flags)),
            Field::TcpMss => given(role.tcp_flags & SYN != 0, somewhere(&[Span(536, 65495)])),
            Field::IcmpType => role.icmp_type.map_or(Value::Absent, known),
            Field::IcmpCode => given(role.icmp_type.is_some(), known(0)),
            Field::FragmentBits => somewhere(WHOLE_PACKET),
            Field::Length if protocol == TCP && role.tcp_flags & PSH == 0 => {
                somewhere(&[Span(40, 120)])
            }
            Field::Length => somewhere(&[Span(29, 65535)]),
            Field::HopLimit if role.icmp_type.is_some() => known(255),
            Field::HopLimit => somewhere(USUAL_HOP_LIMITS),
            Field::PacketType => known(if packet.tuple.destination.ip().is_multicast() {
                2
            } else {
                0
            }),
            Field::SocketUser if !is_sent_from_here || role.icmp_type.is_some() => Value::Absent,
            Field::SocketUser => self
                .connection
                .user
                .map_or(Value::unknown(field), |uid| Value::Known(uid.into())),
            Field::AddressType(side) => {
                known(match self.tracer.network.route(address(side), None, 0) {
                    _ if address(side).is_multicast() => numbers::MULTICAST,
                    Route::Local => numbers::LOCAL,
                    Route::Broadcast => numbers::BROADCAST,
                    Route::Via(_) | Route::Nowhere => numbers::UNICAST,
                })
            }
            Field::AddressTypeOnArrival(side) => {
                let is_its =
                    |name| self.tracer.network.address_on(name, self.family) == Some(address(side));
                match self.field(Field::AddressType(side), state) {
                    kind if kind != known(numbers::LOCAL)
                        || packet.came_in.name().is_none_or(is_its) =>
                    {
                        kind
                    }
                    _ => somewhere(&[Span(numbers::UNICAST as u128, numbers::LOCAL as u128)]),
                }
            }
            Field::RouteTo { side, by_mark } => {
                self.interface_to(address(side), mark(by_mark)).value()
            }
            Field::CameByRouteTo { side, by_mark } => {
                // A link-local address is behind whichever interface it came from.
                let is_on_link = is_link_local(address(side));
                let is_by_route = is_looped
                    || is_on_link
                    || self.interface_to(address(side), mark(by_mark)) == packet.came_in;
                if is_by_route {
                    packet.came_in.value()
                } else {
                    known(0)
                }
            }
            Field::Bridged => known(
                [&packet.came_in, &packet.goes_out]
                    .into_iter()
                    .any(|interface| self.is_bridge(interface))
                    .into(),
            ),
            Field::Ipsec if self.tracer.network.has_ipsec() => Value::Unknown {
                id: hash(field),
                within: &[Span(0, 1)],
            },
            Field::Ipsec => known(0),

            Field::CtState => known(match packet.tracking {
                Tracking::NotYet | Tracking::Claimed | Tracking::Invalid => numbers::INVALID,
                Tracking::Untracked => numbers::UNTRACKED,
                Tracking::Tracked { is_new: true, .. } => numbers::NEW,
                Tracking::Tracked { .. } => numbers::ESTABLISHED,
            }),
            Field::CtStatus => of_entry(&|entry, _| known(entry.status_bits())),
            Field::CtDirection => of_entry(&|_, is_reply| known(is_reply.into())),
            Field::CtMark => of_entry(&|entry, _| entry.mark),
            Field::CtAddress { reply, side } => of_entry(&|entry, _| {
                address_or_unknown(
                    if reply { entry.reply } else { entry.original }
                        .end(side)
                        .ip(),
                )
            }),
            Field::CtPort { reply, side } => of_entry(&|entry, _| {
                Value::Known(
                    if reply { entry.reply } else { entry.original }
                        .end(side)
                        .port()
                        .into(),
                )
            }),
        }
    }

    pub(super) fn interface_to(&self, address: IpAddr, mark: Value) -> Interface {
        match self.tracer.network.route(
            address,
            self.own_address,
            mark.known().map_or(0, |mark| mark as u32),
        ) {
            Route::Local => Interface::Named("lo".into()),
            Route::Via(Some(name)) => Interface::Named(name),
            Route::Via(None) | Route::Broadcast => Interface::Towards(address),
            Route::Nowhere => Interface::None,
        }
    }

    fn type_of(&self, interface: &Interface) -> Value {
        let known = match interface.name() {
            _ if *interface == Interface::None => return Value::Absent,
            Some("lo") => Some(numbers::LOOPBACK),
            name => name.and_then(|name| self.tracer.network.interface_type(name)),
        };
        let unknown = Value::Unknown {
            id: hash(("type", interface.value())),
            within: NOT_LOOPBACK,
        };
        known.map_or(unknown, |number| Value::Known(number.into()))
    }

    pub(super) fn is_bridge(&self, interface: &Interface) -> bool {
        interface
            .name()
            .is_some_and(|name| self.tracer.network.is_bridge(name))
    }
}

fn address_or_unknown(address: IpAddr) -> Value {
    if address.is_unspecified() {
        Value::Unknown {
            id: hash("the host's address"),
            within: if address.is_ipv4() {
                V4_UNICAST
            } else {
                V6_UNICAST
            },
        }
    } else {
        Value::Known(address_value(address))
    }
}

fn combine(left: Value, op: BitOp, right: Value) -> Value {
    let apply = |left: u128, right: u128| match op {
        BitOp::And => left & right,
        BitOp::Or => left | right,
        BitOp::Xor => left ^ right,
        BitOp::ShiftLeft => (left << right.min(32)) & u128::from(u32::MAX),
        BitOp::ShiftRight => left >> right.min(127),
    };
    match (left, right) {
        (Value::Absent, _) | (_, Value::Absent) => Value::Absent,
        (Value::Known(left), Value::Known(right)) => Value::Known(apply(left, right)),
        (_, Value::Known(0)) if op == BitOp::And => Value::Known(0),
        // Masking often hides the little that isn't known.
        (
            Value::Unknown {
                within: [first, rest @ ..],
                ..
            },
            Value::Known(right),
        ) if first.0 == first.1
            && rest
                .iter()
                .all(|span| span.0 == span.1 && apply(span.0, right) == apply(first.0, right)) =>
        {
            Value::Known(apply(first.0, right))
        }
        _ => Value::unknown((left, op, right)),
    }
}
