//! iptables' matches. `None` anywhere here means "not understood".

use std::net::IpAddr;

use ipnet::IpNet;

use super::{Block, Clause, Compiler};
use crate::core::model::netfilter::Family;
use crate::core::model::netfilter::numbers::{self, Names, named, named_or_number, number};
use crate::core::model::netfilter::ports::{Ports, Services};
use crate::core::model::netfilter::ruleset::Side::{self, Destination, Source};
use crate::core::model::netfilter::ruleset::{
    BitOp, Expr, Field, Span, Statement, Test, address_value, interface_span,
};

/// Matches for headers and relations that an ordinary packet doesn't have.
const NEVER_MATCH: &[&str] = &[
    "rt", "frag", "hbh", "dst", "ah", "esp", "mh", "srh", "ipcomp",
];
/// Matches whose options each make a test of their own.
const OPTION_BY_OPTION: &[&str] = &[
    "tcp",
    "udp",
    "sctp",
    "dccp",
    "icmp",
    "icmp6",
    "multiport",
    "state",
    "iprange",
    "mark",
    "addrtype",
    "pkttype",
    "mac",
    "length",
    "ttl",
    "hl",
    "tcpmss",
    "owner",
    "helper",
];

impl Compiler<'_> {
    pub(super) fn free_standing(&self, clause: Clause) -> Option<Test> {
        let value = clause.value();
        let test = match (clause.option, clause.values) {
            ("-s", [_]) => self.networks(Field::Address(Source), value)?,
            ("-d", [_]) => self.networks(Field::Address(Destination), value)?,
            ("-i", [_]) => interface(Field::InInterface, value),
            ("-o", [_]) => interface(Field::OutInterface, value),
            ("-p", [_]) => match named_or_number(numbers::PROTOCOLS, value)? {
                0 => Test::ALWAYS,
                protocol => Test::equals(Field::Protocol, protocol),
            },
            ("-f", []) => Test::NEVER,
            ("-c" | "-4" | "-6", _) => Test::ALWAYS,
            ("--sport", [_]) => self.ports(Field::Port(Source), value)?,
            ("--dport", [_]) => self.ports(Field::Port(Destination), value)?,
            ("--syn", []) => tcp_flags("FIN,SYN,RST,ACK", "SYN")?,
            ("--tcp-flags", [mask, set]) => tcp_flags(mask, set)?,
            // No ICMP for IPv4 is ever traced, so its types need not be told apart.
            ("--icmp-type", [_]) => Test::equals(Field::Protocol, numbers::ICMP),
            ("--icmpv6-type", [_]) => {
                let (kind, code) = value
                    .split_once('/')
                    .map_or((value, None), |(kind, code)| (kind, Some(code)));
                let kind = Test::equals(
                    Field::IcmpType,
                    named_or_number(numbers::ICMPV6_TYPES, kind)?,
                );
                match code {
                    Some(code) => {
                        Test::All(vec![kind, Test::equals(Field::IcmpCode, number(code)?)])
                    }
                    None => kind,
                }
            }
            _ => return None,
        };
        Some(test.negated_if(clause.negated))
    }

    pub(super) fn extension(&self, block: &Block) -> Option<Vec<Statement>> {
        let tests = match block.head.value() {
            "recent" => return self.recent(block),
            name if OPTION_BY_OPTION.contains(&name) => block
                .options
                .iter()
                .map(|&clause| self.option(clause))
                .collect::<Option<_>>()?,
            name if NEVER_MATCH.contains(&name) => vec![Test::NEVER],
            "comment" | "nfacct" if block.options.len() == 1 => vec![],
            "conntrack" => self.conntrack(block)?,
            _ => vec![self.whole_match(block)?],
        };
        Some(tests.into_iter().map(Statement::Test).collect())
    }

    fn option(&self, clause: Clause) -> Option<Test> {
        let value = clause.value();
        // These turn true, when negated, for packets that lack what they ask about.
        let outright = |test: Test| {
            Some(if clause.negated {
                Test::Not(Box::new(test))
            } else {
                test
            })
        };
        let test = match clause.option {
            "--sports" => self.ports(Field::Port(Source), value)?,
            "--dports" => self.ports(Field::Port(Destination), value)?,
            "--ports" => Test::Any(vec![
                self.ports(Field::Port(Source), value)?,
                self.ports(Field::Port(Destination), value)?,
            ]),
            "--state" | "--ctstate" => ct_state(value)?,
            "--src-range" => self.address_range(Source, value)?,
            "--dst-range" => self.address_range(Destination, value)?,
            "--mark" => masked(Field::Mark, value)?,
            "--src-type" => self.address_types(Source, value)?,
            "--dst-type" => self.address_types(Destination, value)?,
            "--pkt-type" => Test::equals(Field::PacketType, named(numbers::PACKET_TYPES, value)?),
            "--mac-source" => Test::equals(Field::SenderMac, numbers::mac(value)?),
            "--length" => Test::among(Field::Length, [span(value, ':')?]),
            "--ttl-eq" | "--hl-eq" => Test::equals(Field::HopLimit, number(value)?),
            "--ttl-gt" | "--hl-gt" => Test::among(
                Field::HopLimit,
                [Span(number(value)?.saturating_add(1), 255)],
            ),
            "--ttl-lt" | "--hl-lt" => {
                Test::among(Field::HopLimit, [Span(0, number(value)?.checked_sub(1)?)])
            }
            "--mss" => return outright(Test::among(Field::TcpMss, [span(value, ':')?])),
            "--uid-owner" => return outright(Test::among(Field::SocketUser, [span(value, '-')?])),
            // Only a connection that another one announced has a helper to match.
            "--helper" => Test::NEVER,
            _ => return None,
        };
        Some(test.negated_if(clause.negated))
    }

    fn conntrack(&self, block: &Block) -> Option<Vec<Test>> {
        let test = |clause: Clause| {
            let value = clause.value();
            let tuple = |prefix| {
                clause
                    .option
                    .strip_prefix(prefix)
                    .map(|rest| (prefix == "--ctrepl", rest))
            };
            let test = match (clause.option, tuple("--ctorig").or(tuple("--ctrepl"))) {
                ("--ctstate", _) => return self.option(clause),
                ("--ctproto", _) => {
                    Test::equals(Field::Protocol, named_or_number(numbers::PROTOCOLS, value)?)
                }
                ("--ctdir", _) => {
                    Test::equals(Field::CtDirection, named(numbers::CT_DIRECTIONS, value)?)
                }
                ("--ctstatus", _) => {
                    Test::has_any_bit(Field::CtStatus, bits(numbers::CT_STATUSES, value)?)
                }
                (_, Some((reply, "src"))) => self.networks(
                    Field::CtAddress {
                        reply,
                        side: Source,
                    },
                    value,
                )?,
                (_, Some((reply, "dst"))) => self.networks(
                    Field::CtAddress {
                        reply,
                        side: Destination,
                    },
                    value,
                )?,
                (_, Some((reply, "srcport"))) => self.ports(
                    Field::CtPort {
                        reply,
                        side: Source,
                    },
                    value,
                )?,
                (_, Some((reply, "dstport"))) => self.ports(
                    Field::CtPort {
                        reply,
                        side: Destination,
                    },
                    value,
                )?,
                _ => return None,
            };
            // For a packet with no connection, the kernel goes by --ctstate alone, or else says no.
            let is_tracked = Test::among(Field::CtDirection, [Span::ALL]);
            Some(match block.option("--ctstate") {
                Some(_) => Test::Any(vec![
                    Test::Not(Box::new(is_tracked)),
                    test.negated_if(clause.negated),
                ]),
                None => Test::All(vec![is_tracked, test.negated_if(clause.negated)]),
            })
        };
        block.options.iter().map(|&clause| test(clause)).collect()
    }

    fn whole_match(&self, block: &Block) -> Option<Test> {
        let has = |option| block.option(option).is_some();
        let only = |prefix: &str| {
            block
                .options
                .iter()
                .all(|clause| clause.option.starts_with(prefix))
        };
        Some(match block.head.value() {
            "limit" if only("--limit") => Test::UnderRate,
            "hashlimit" if only("--hashlimit") => Test::UnderRate.negated_if(
                has("--hashlimit-above") != block.options.iter().any(|clause| clause.negated),
            ),
            "quota" if only("--quota") => {
                Test::under_quota().negated_if(block.option("--quota")?.negated)
            }
            "connlimit" if only("--connlimit") => {
                let limit = block
                    .option("--connlimit-above")
                    .or(block.option("--connlimit-upto"))?;
                Test::at_most_connections(number(limit.value())?)
                    .negated_if(has("--connlimit-above") != limit.negated)
            }
            "connmark" if only("--mark") => masked(Field::CtMark, block.value("--mark")?)?
                .negated_if(block.option("--mark")?.negated),
            "set" if block.options.len() == 1 => {
                let clause = block.option("--match-set").or(block.option("--set"))?;
                let [name, which] = clause.values else {
                    return None;
                };
                let test = self.ipsets?.test(name, &sides(which)?, self.family)?;
                if clause.negated {
                    Test::Not(Box::new(test))
                } else {
                    test
                }
            }
            "rpfilter" => {
                let side = Source;
                let by_mark = has("--validmark");
                let field = if has("--loose") {
                    Field::RouteTo { side, by_mark }
                } else {
                    Field::CameByRouteTo { side, by_mark }
                };
                Test::equals(field, 0u8).negated_if(!has("--invert"))
            }
            "policy" => {
                let in_the_clear = Test::constant(block.value("--pol") == Some("none"));
                undecidable_where(Field::Ipsec, block, in_the_clear)
            }
            "physdev" => undecidable_where(
                Field::Bridged,
                block,
                Test::constant(block.options.iter().all(|clause| clause.negated)),
            ),
            _ => return None,
        })
    }

    fn recent(&self, block: &Block) -> Option<Vec<Statement>> {
        let list = block.value("--name").unwrap_or("DEFAULT").to_owned();
        let address = Expr::from(Field::Address(if block.option("--rdest").is_some() {
            Destination
        } else {
            Source
        }));
        let mask = block.value("--mask").and_then(|mask| self.address(mask));
        let address = match mask.filter(|&mask| mask != self.family.address(u128::MAX)) {
            Some(mask) => address.bits(BitOp::And, address_value(mask)),
            None => address,
        };
        let seconds = block.value("--seconds").and_then(|it| it.parse().ok());
        let action = ["--set", "--rcheck", "--update", "--remove"]
            .iter()
            .find_map(|name| block.option(name))?;
        let times = block
            .value("--hitcount")
            .map_or(Some(1), |count| count.parse().ok())?;
        let seen = Statement::Test(
            Test::Seen {
                list: list.clone(),
                address: address.clone(),
                times,
                within: seconds.map(std::time::Duration::from_secs),
            }
            .negated_if(action.negated),
        );
        let key = vec![address];
        Some(match (action.option, action.negated) {
            ("--set", negated) => vec![
                Statement::Remember { list, key },
                Statement::Test(Test::constant(!negated)),
            ],
            ("--update", false) => vec![seen, Statement::Remember { list, key }],
            ("--remove", false) => vec![seen, Statement::Forget { list, key }],
            _ => vec![seen],
        })
    }

    pub(super) fn address(&self, text: &str) -> Option<IpAddr> {
        text.parse()
            .ok()
            .filter(|&address| Family::of(address) == self.family)
    }

    fn networks(&self, field: Field, list: &str) -> Option<Test> {
        let one = |text: &str| {
            let Some((address, mask)) = text.split_once('/') else {
                return Some(Test::equals(field, address_value(self.address(text)?)));
            };
            if mask == "0" {
                return Some(Test::ALWAYS);
            }
            let address = self.address(address)?;
            let long_mask = self.address(mask);
            let network = long_mask.map_or_else(
                || IpNet::new(address, mask.parse().ok()?).ok(),
                |mask| IpNet::with_netmask(address, mask).ok(),
            );
            Some(match network {
                Some(network) => Test::among(field, [network.into()]),
                None => {
                    let mask = address_value(long_mask?);
                    Test::equals(
                        Expr::from(field).bits(BitOp::And, mask),
                        address_value(address) & mask,
                    )
                }
            })
        };
        if list.contains(',') {
            list.split(',')
                .map(one)
                .collect::<Option<_>>()
                .map(Test::Any)
        } else {
            one(list)
        }
    }

    fn address_range(&self, side: Side, range: &str) -> Option<Test> {
        let (low, high) = range.split_once('-').unwrap_or((range, range));
        Some(Test::among(
            Field::Address(side),
            [Span(
                address_value(self.address(low)?),
                address_value(self.address(high)?),
            )],
        ))
    }

    fn address_types(&self, side: Side, list: &str) -> Option<Test> {
        let types: Vec<_> = list
            .split(',')
            .map(|name| named(numbers::ADDRESS_TYPES, name))
            .collect::<Option<_>>()?;
        let types = match (self.family, &types[..]) {
            // IPv6's UNICAST goes by the address's form, and its lists are not alternatives.
            (Family::V6, &[only]) if only == numbers::UNICAST.into() => {
                vec![only, numbers::LOCAL.into()]
            }
            (Family::V6, [_, _, ..]) => return None,
            _ => types,
        };
        Some(Test::among(
            Field::AddressType(side),
            types.into_iter().map(Span::only),
        ))
    }

    fn ports(&self, field: Field, list: &str) -> Option<Test> {
        let none = Services::default();
        let parse = |protocol| Ports::parse(list, protocol, self.services.unwrap_or(&none)).ok();
        let ports = parse("tcp").or_else(|| parse("udp"))?;
        Some(Test::among(
            field,
            ports
                .0
                .iter()
                .map(|range| Span((*range.start()).into(), (*range.end()).into())),
        ))
    }
}

/// `otherwise`, except in packets that have `field` set.
fn undecidable_where(field: Field, block: &Block, otherwise: Test) -> Test {
    let when = |value: u8, test| Test::All(vec![Test::equals(field, value), test]);
    Test::Any(vec![
        when(0, otherwise),
        when(1, Test::Undecidable(block.words())),
    ])
}

fn interface(field: Field, name: &str) -> Test {
    Test::among(
        field,
        [interface_span(
            name.strip_suffix('+').unwrap_or(name),
            name.ends_with('+'),
        )],
    )
}

fn bits(names: Names, list: &str) -> Option<u128> {
    list.split(',')
        .try_fold(0, |all, name| Some(all | named_or_number(names, name)?))
}

fn tcp_flags(mask: &str, set: &str) -> Option<Test> {
    let looked_at = Expr::from(Field::TcpFlags).bits(BitOp::And, bits(numbers::TCP_FLAGS, mask)?);
    Some(Test::equals(looked_at, bits(numbers::TCP_FLAGS, set)?))
}

fn ct_state(list: &str) -> Option<Test> {
    let (nat, states): (Vec<_>, Vec<_>) = list
        .split(',')
        .partition(|name| name.to_ascii_uppercase().ends_with("NAT"));
    let states: Vec<_> = states
        .iter()
        .map(|name| named(numbers::CT_STATES, name).map(Span::only))
        .collect::<Option<_>>()?;
    let states = Test::among(Field::CtState, states);
    if nat.is_empty() {
        return Some(states);
    }
    Some(Test::Any(vec![
        states,
        Test::has_any_bit(Field::CtStatus, bits(numbers::CT_STATUSES, &nat.join(","))?),
    ]))
}

/// `VALUE` or `VALUE/MASK`.
pub(super) fn value_and_mask(text: &str) -> Option<(u128, u128)> {
    let (value, mask) = text.split_once('/').unwrap_or((text, "0xffffffff"));
    Some((number(value)?, number(mask)?))
}

fn masked(field: Field, text: &str) -> Option<Test> {
    let (value, mask) = value_and_mask(text)?;
    Some(Test::equals(
        Expr::from(field).bits(BitOp::And, mask),
        value,
    ))
}

pub(super) fn span(text: &str, separator: char) -> Option<Span> {
    let (low, high) = text.split_once(separator).unwrap_or((text, text));
    let end = |text: &str, open| {
        if text.is_empty() {
            Some(open)
        } else {
            number(text)
        }
    };
    Some(Span(end(low, 0)?, end(high, u16::MAX.into())?))
}

pub(super) fn sides(list: &str) -> Option<Vec<Side>> {
    let side = |name| {
        [("src", Source), ("dst", Destination)]
            .into_iter()
            .find(|&(known, _)| known == name)
            .map(|(_, side)| side)
    };
    list.split(',').map(side).collect()
}
