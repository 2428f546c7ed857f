//! A connection as the packets that it takes, in order.

use std::net::{IpAddr, Ipv6Addr, SocketAddr};

use super::logic::Condition;
use super::outcome::{Effect, Fate, Trace};
use super::packet::{Interface, Packet, Role, State, Tracked, Tracking, Tuple, Value};
use super::walk::{Walk, Way};
use super::{Route, Tracer};
use crate::core::model::netfilter::Family;
use crate::core::model::netfilter::numbers::{self, ACK, PSH, SYN, TCP};
use crate::core::model::netfilter::ruleset::{Firewall, Hook, hash};

/// The traffic between a client and a server that a trace follows.
#[derive(Clone, Debug, PartialEq)]
pub struct Connection {
    pub protocol: u8,
    /// From the client to the server, as the client sends it.
    pub tuple: Tuple,
    pub phase: Phase,
    /// Where the client's packets come in, if not by the route back to it.
    pub interface: Option<String>,
    /// The owner of the socket on this host.
    pub user: Option<u32>,
    /// Whether it carries more than a first exchange, so that rate limits may bite.
    pub is_busy: bool,
}

/// How far along a connection is, which decides the packets that are traced for it.
#[derive(Clone, Debug, PartialEq)]
#[expect(clippy::large_enum_variant, reason = "a plan has only a few")]
pub enum Phase {
    New,
    /// Under way: as the server's socket sees it, and with its conntrack entry if it has one.
    Open {
        served: Tuple,
        entry: Option<Tracked>,
    },
    /// Not a connection: how the client and this host, on one link, learn each other's MAC address.
    FindingNeighbour,
    /// One packet that stays on its link, and gets no reply that conntrack would know.
    Alone(Role),
}

const fn role(name: &'static str, from_client: bool, tcp_flags: u8) -> Role {
    Role {
        name,
        from_client,
        tcp_flags,
        icmp_type: None,
        is_bulk: false,
    }
}

const CLIENT_FIRST: &str = "whether the client sends something before the server does, since \
    conntrack hasn't seen this connection yet";
const HANDSHAKE: [Role; 2] = [role("request", true, SYN), role("reply", false, SYN | ACK)];
const CLIENT_TALKS: [Role; 2] = [
    role("client's ACK", true, ACK),
    role("client's data", true, PSH | ACK),
];
const SERVER_TALKS: [Role; 2] = [
    role("server's ACK", false, ACK),
    role("server's data", false, PSH | ACK),
];
const DATAGRAMS: [Role; 2] = [role("request", true, 0), role("reply", false, 0)];

impl Connection {
    /// In the range that Linux, Windows and macOS all take a client's port from.
    pub const CLIENT_PORT: u16 = 54321;

    pub fn from_client(protocol: u8, client: IpAddr, server: SocketAddr) -> Self {
        Self::new(protocol, (client, Self::CLIENT_PORT).into(), server)
    }

    pub fn new(protocol: u8, source: SocketAddr, destination: SocketAddr) -> Self {
        Self {
            protocol,
            tuple: Tuple {
                source,
                destination,
            },
            phase: Phase::New,
            interface: None,
            user: None,
            is_busy: false,
        }
    }

    pub fn finding(neighbour: IpAddr, own: IpAddr, interface: &str) -> Self {
        let plain = Self::new(numbers::ICMPV6, (neighbour, 0).into(), (own, 0).into());
        Self {
            phase: Phase::FindingNeighbour,
            interface: Some(interface.into()),
            ..plain
        }
    }

    pub fn router_advertisement(router: IpAddr, interface: &str) -> Self {
        let all_nodes = Ipv6Addr::new(0xff02, 0, 0, 0, 0, 0, 0, 1);
        Self {
            phase: Phase::Alone(Role {
                icmp_type: Some(numbers::ROUTER_ADVERTISEMENT),
                ..role("incoming router advertisement", true, 0)
            }),
            ..Self::finding(router, all_nodes.into(), interface)
        }
    }

    /// The two packets that renew a lease, between link-local addresses.
    pub fn dhcp6(own: IpAddr, server: IpAddr, interface: &str) -> [Self; 2] {
        let client = SocketAddr::new(own, numbers::DHCP6_CLIENT);
        let all_servers = Ipv6Addr::new(0xff02, 0, 0, 0, 0, 0, 1, 2);
        let [server, all_servers] =
            [server, all_servers.into()].map(|it| SocketAddr::new(it, numbers::DHCP6_SERVER));
        let datagram = |name, from, to| Self {
            phase: Phase::Alone(role(name, true, 0)),
            interface: Some(interface.into()),
            ..Self::new(numbers::UDP, from, to)
        };
        [
            datagram("outgoing DHCPv6 request", client, all_servers),
            datagram("incoming DHCPv6 reply", server, client),
        ]
    }

    pub fn family(&self) -> Family {
        Family::of(self.tuple.source.ip())
    }

    /// The order that its packets surely come in, then any other that may save it.
    fn scripts(&self) -> Vec<Vec<Role>> {
        let [client, server] = [CLIENT_TALKS, SERVER_TALKS].map(|roles| {
            roles.map(|role| Role {
                is_bulk: self.is_busy,
                ..role
            })
        });
        match &self.phase {
            Phase::FindingNeighbour => vec![self.neighbour_script()],
            Phase::Alone(role) => vec![vec![*role]],
            _ if self.protocol != TCP => vec![DATAGRAMS.into()],
            Phase::New => vec![[HANDSHAKE, client, server].concat()],
            Phase::Open { entry: Some(_), .. } => vec![[client, server].concat()],
            // Conntrack takes it up from the first packet that passes. The server has handrail's
            // output to send, but the client may stay silent.
            Phase::Open { entry: None, .. } => vec![
                [&server[1..], &client, &server].concat(),
                [&client[1..], &server, &client].concat(),
            ],
        }
    }

    fn neighbour_script(&self) -> Vec<Role> {
        let ask = numbers::NEIGHBOUR_SOLICITATION;
        let tell = numbers::NEIGHBOUR_ADVERTISEMENT;
        let messages: &[_] = match self.family() {
            Family::V4 => &[("incoming ARP", true, ask), ("outgoing ARP", false, tell)],
            Family::V6 => &[
                ("incoming neighbour solicitation", true, ask),
                ("outgoing neighbour advertisement", false, tell),
                ("outgoing neighbour solicitation", false, ask),
                ("incoming neighbour advertisement", true, tell),
            ],
        };
        messages
            .iter()
            .map(|&(name, from_client, kind)| Role {
                icmp_type: Some(kind),
                ..role(name, from_client, 0)
            })
            .collect()
    }
}

impl Tracer<'_> {
    /// Like [`Self::trace`], for two ends that have yet to find each other's MAC address.
    pub fn trace_afresh<'f>(
        &mut self,
        firewall: &'f Firewall,
        connection: &Connection,
    ) -> Trace<'f> {
        let mut trace = self.trace(firewall, connection);
        let Some(finding) = self
            .finding_for(connection)
            .filter(|it| !self.network.is_fixed_neighbour(it.tuple.source.ip()))
        else {
            return trace;
        };
        let mut found = self.trace(firewall, &finding);
        let is_found = self.works(&found, |_| true);
        if is_found != Condition::ALWAYS && !trace.served_by.is_empty() {
            for (_, when) in &mut trace.served_by {
                *when = self.logic.and(*when, is_found);
            }
            // The client hears nothing of a refusal.
            for loss in &mut found.losses {
                loss.hit.effect = Effect::Lost(Fate::Drop);
            }
            trace.path.extend(found.path);
            trace.losses.extend(found.losses);
        }
        trace
    }

    /// The neighbour finding that a connection to or from this host needs.
    pub fn finding_for(&self, connection: &Connection) -> Option<Connection> {
        let ends = [
            connection.tuple.source.ip(),
            connection.tuple.destination.ip(),
        ];
        let [peer, own] = match ends.map(|end| self.network.route(end, None, 0) == Route::Local) {
            [false, true] => ends,
            [true, false] => [ends[1], ends[0]],
            _ => return None,
        };
        let interface = connection.interface.as_deref();
        self.network.neighbour_finding(peer, own, interface)
    }

    pub fn trace<'f>(&mut self, firewall: &'f Firewall, connection: &Connection) -> Trace<'f> {
        let family = connection.family();
        let tuple = connection.tuple;
        let (served, entry) = match &connection.phase {
            Phase::New => (None, None),
            Phase::Open { served, entry } => (Some(*served), entry.clone()),
            Phase::FindingNeighbour | Phase::Alone(_) => (Some(tuple), None),
        };
        let packet = Packet {
            tuple,
            came_in: Interface::None,
            goes_out: Interface::None,
            mark: Value::Absent,
            tracking: Tracking::NotYet,
            is_translated: false,
        };
        let start = Way {
            state: State {
                packet,
                entry,
                memories: Vec::new(),
                served,
            },
            when: Condition::ALWAYS,
        };

        let is_arp = connection.phase == Phase::FindingNeighbour && family == Family::V4;
        let role = DATAGRAMS[0];
        let hook = Hook::Ingress;
        let own_address = [tuple.destination.ip(), tuple.source.ip()]
            .into_iter()
            .find(|&end| self.network.route(end, None, 0) == Route::Local);
        let mut walk = Walk {
            tracer: self,
            firewall,
            connection,
            family,
            own_address,
            role,
            hook,
            is_arp,
            trace: Trace::default(),
            rules_met: 0,
            callers: Vec::new(),
        };
        for (number, script) in connection.scripts().into_iter().enumerate() {
            let when = match number {
                0 => Condition::ALWAYS,
                _ => walk
                    .tracer
                    .doubt(hash(CLIENT_FIRST), || CLIENT_FIRST.into()),
            };
            let start = Way {
                when,
                ..start.clone()
            };
            let ways = script
                .into_iter()
                .fold(vec![start], |ways, role| walk.exchange(role, ways));
            walk.trace.served_by.extend(
                ways.iter()
                    .filter_map(|way| Some((way.state.served?.destination, way.when))),
            );
        }
        walk.trace
    }
}

impl Walk<'_, '_, '_> {
    /// Sends one packet on each way, and returns those on which its receiver takes it.
    fn exchange(&mut self, role: Role, ways: Vec<Way>) -> Vec<Way> {
        self.role = role;
        let connection = self.connection;
        let link = connection.interface.as_deref();
        let mut taken = Vec::new();
        for way in ways {
            let answer = way
                .state
                .served
                .map(Tuple::reversed)
                .filter(|_| !role.from_client);
            let mut sent = answer.unwrap_or(connection.tuple);
            if let (Some(numbers::NEIGHBOUR_SOLICITATION), IpAddr::V6(sought)) =
                (role.icmp_type, sent.destination.ip())
            {
                sent.destination.set_ip(solicited_node(sought).into());
            }
            for mut way in self.send(way, sent, link) {
                let arrived = way.state.packet.tuple;
                let expected = if role.from_client {
                    *way.state.served.get_or_insert(arrived)
                } else {
                    connection.tuple.reversed()
                };
                if arrived == expected || role.icmp_type.is_some() {
                    // What differed about this packet alone must not keep ways apart.
                    way.state.packet.mark = Value::Absent;
                    taken.push(way);
                } else {
                    self.lose_to(
                        None,
                        Effect::Astray("NAT treats it otherwise than the packets before it"),
                        &way,
                    );
                }
            }
        }
        self.merged(taken)
    }
}

/// The multicast group in which an IPv6 address is asked for.
pub fn solicited_node(address: Ipv6Addr) -> Ipv6Addr {
    Ipv6Addr::from_bits(
        Ipv6Addr::new(0xff02, 0, 0, 0, 0, 1, 0xff00, 0).to_bits() | address.to_bits() & 0xff_ffff,
    )
}
