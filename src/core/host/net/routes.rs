//! Asks the kernel what it would do with a packet.

use std::net::IpAddr;

use ipnet::IpNet;
use nix::libc;

use super::netlink::{self, Request, attribute};
use crate::core::model::netfilter::Family;
use crate::core::model::netfilter::trace::{Route, Tuple};

// From linux/rtnetlink.h and linux/fib_rules.h.
const GET_ROUTE: u16 = 26;
const GET_RULE: u16 = 34;
/// The size for routes and for rules.
const HEADER: usize = 12;
const DESTINATION: u16 = 1;
const SOURCE: u16 = 2;
const ARRIVAL: u16 = 3;
const INTERFACE: u16 = 4;
const GATEWAY: u16 = 5;
const PREFERRED_SOURCE: u16 = 7;
const MARK: u16 = 16;
const PROTOCOL: u16 = 27;
const SOURCE_PORT: u16 = 28;
const DESTINATION_PORT: u16 = 29;
const UNREACHABLE_RULE: u8 = 7;

/// The kernel's answer to "how would I send there?".
#[derive(Clone)]
pub struct Onward {
    pub route: Route,
    pub gateway: Option<IpAddr>,
    pub own_address: Option<IpAddr>,
}

pub fn interface_name(index: u32) -> Option<String> {
    let name = nix::net::if_::if_indextoname(index).ok()?;
    name.into_string().ok().filter(|name| !name.is_empty())
}

fn request(kind: u16, start: &[u8]) -> Request {
    let mut payload = start.to_vec();
    payload.resize(HEADER, 0);
    Request {
        protocol: None,
        kind,
        payload,
    }
}

fn lookup(to: IpAddr, from: Option<IpAddr>, mark: u32) -> Request {
    let bits = IpNet::from(to).max_prefix_len();
    let family = netlink::family_number(Family::of(to));
    let request = request(GET_ROUTE, &[family, bits, from.map_or(0, |_| bits)])
        .attribute(DESTINATION, &netlink::octets(to))
        .attribute(MARK, &mark.to_ne_bytes());
    match from {
        Some(from) => request.attribute(SOURCE, &netlink::octets(from)),
        None => request,
    }
}

pub fn path(to: IpAddr, from: Option<IpAddr>, mark: u32) -> Option<Onward> {
    let answer = lookup(to, from, mark).ask().ok()?;
    let (header, attributes) = answer.split_at_checked(HEADER)?;
    let address = |kind| netlink::address(attribute(attributes, kind)?);
    let route = match header[7] {
        libc::RTN_LOCAL => Route::Local,
        libc::RTN_BROADCAST => Route::Broadcast,
        libc::RTN_UNICAST | libc::RTN_MULTICAST => Route::Via(interface_name(u32::from_ne_bytes(
            attribute(attributes, INTERFACE)?.try_into().ok()?,
        ))),
        _ => Route::Nowhere,
    };
    Some(Onward {
        route,
        gateway: address(GATEWAY),
        own_address: from.or(address(PREFERRED_SOURCE)),
    })
}

/// Whether a route or a rule says to throw the packet away, which is more than having no route.
pub fn discards(protocol: u8, tuple: Tuple, from: Option<IpAddr>, mark: u32) -> bool {
    let to = tuple.destination.ip();
    let answer = lookup(to, from, mark)
        .attribute(PROTOCOL, &[protocol])
        .attribute(SOURCE_PORT, &tuple.source.port().to_be_bytes())
        .attribute(DESTINATION_PORT, &tuple.destination.port().to_be_bytes())
        .ask();
    match answer.err().and_then(|error| error.raw_os_error()) {
        // For blackhole, unreachable and prohibit.
        Some(libc::EINVAL | libc::EHOSTUNREACH | libc::EACCES) => true,
        // An unreachable rule answers as the lack of a route does.
        Some(libc::ENETUNREACH) => has_unreachable_rule(to),
        _ => false,
    }
}

/// Whether it finds no use for a packet that comes in by `interface`.
pub fn refuses_arrival(from: IpAddr, to: IpAddr, interface: &str) -> bool {
    nix::net::if_::if_nametoindex(interface).is_ok_and(|index| {
        let question = lookup(to, Some(from), 0).attribute(ARRIVAL, &index.to_ne_bytes());
        question.ask().is_err()
    })
}

fn has_unreachable_rule(to: IpAddr) -> bool {
    let covers = |rule: &[u8]| {
        let (header, attributes) = rule.split_at_checked(HEADER)?;
        let start = attribute(attributes, DESTINATION).and_then(netlink::address);
        let net = IpNet::new(start.unwrap_or(to), header[1]).ok()?;
        Some(header[7] == UNREACHABLE_RULE && net.contains(&to))
    };
    let mut has_one = false;
    let rules = request(GET_RULE, &[netlink::family_number(Family::of(to))]);
    rules
        .dump(|rule| has_one |= covers(rule) == Some(true))
        .is_ok()
        && has_one
}
