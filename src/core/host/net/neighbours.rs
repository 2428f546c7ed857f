//! The MAC addresses of the machines on the host's links: as it has them, and as they say themselves.

use std::net::{IpAddr, Ipv6Addr};
use std::os::fd::AsRawFd;
use std::time::{Duration, Instant};

use rustix::net::sockopt::{Timeout, set_socket_timeout};
use rustix::net::{AddressFamily, RecvFlags, SendFlags, SocketFlags, SocketType, eth};

use super::netlink::{self, Request, attribute};
use super::routes::interface_name;
use crate::core::model::netfilter::numbers::{
    ICMPV6, NEIGHBOUR_ADVERTISEMENT, NEIGHBOUR_SOLICITATION,
};
use crate::core::model::netfilter::trace::solicited_node;

// From linux/rtnetlink.h and linux/neighbour.h.
const GET_NEIGHBOUR: u16 = 30;
const HEADER: usize = 12;
const ADDRESS: u16 = 1;
const MAC: u16 = 2;
const NO_ARP: u16 = 0x40;
const PERMANENT: u16 = 0x80;

const ARP: [u8; 2] = [0x08, 0x06];
const IPV6: [u8; 2] = [0x86, 0xdd];
const ANSWERS_WITHIN: Duration = Duration::from_millis(300);

/// An Ethernet address.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Mac([u8; 6]);

impl Mac {
    /// As rules compare it.
    pub fn number(self) -> u128 {
        self.0
            .iter()
            .fold(0, |number, &byte| number << 8 | u128::from(byte))
    }
}

impl std::fmt::Display for Mac {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.write_str(&self.0.map(|byte| format!("{byte:02x}")).join(":"))
    }
}

/// An entry of the kernel's table.
#[derive(Clone)]
pub struct Neighbour {
    pub address: IpAddr,
    pub link: String,
    pub mac: Mac,
    state: u16,
}

impl Neighbour {
    pub fn is_permanent(&self) -> bool {
        self.state & PERMANENT != 0
    }

    /// If the kernel never asks for it again, `ip`'s word for its state.
    pub fn fixed_as(&self) -> Option<&'static str> {
        let states = [(PERMANENT, "permanent"), (NO_ARP, "noarp")].into_iter();
        states
            .filter(|(bit, _)| self.state & bit != 0)
            .map(|(_, name)| name)
            .next()
    }
}

/// Those of the calling thread's namespace.
pub fn all() -> Vec<Neighbour> {
    let read = |neighbour: &[u8]| {
        let (header, attributes) = neighbour.split_at_checked(HEADER)?;
        Some(Neighbour {
            address: netlink::address(attribute(attributes, ADDRESS)?)?,
            mac: Mac(attribute(attributes, MAC)?.try_into().ok()?),
            link: interface_name(u32::from_ne_bytes(*header[4..].first_chunk()?))?,
            state: u16::from_ne_bytes([header[8], header[9]]),
        })
    };
    let request = Request {
        protocol: None,
        kind: GET_NEIGHBOUR,
        payload: vec![0; HEADER],
    };
    let mut all = Vec::new();
    let _ = request.dump(|neighbour| all.extend(read(neighbour)));
    all
}

/// Asks `link` who has `sought`, as the kernel would from the address `own`, which may be unspecified.
pub fn ask(link: &str, own: IpAddr, sought: IpAddr) -> Option<Mac> {
    let mut addresses = nix::ifaddrs::getifaddrs()
        .ok()?
        .filter(|it| it.interface_name == link);
    let device = addresses.find_map(|it| it.address?.as_link_addr().copied())?;
    let own_mac = device.addr()?;
    let (protocol, question) = match (own, sought) {
        (IpAddr::V6(own), IpAddr::V6(sought)) => (eth::IPV6, solicitation(own_mac, own, sought)),
        _ => (eth::ARP, arp_request(own_mac, own, sought)),
    };
    let socket = rustix::net::socket_with(
        AddressFamily::PACKET,
        SocketType::RAW,
        SocketFlags::CLOEXEC,
        Some(protocol),
    )
    .ok()?;
    nix::sys::socket::bind(socket.as_raw_fd(), &device).ok()?;
    rustix::net::send(&socket, &question, SendFlags::empty()).ok()?;
    let deadline = Instant::now() + ANSWERS_WITHIN;
    loop {
        let left = deadline.checked_duration_since(Instant::now())?;
        set_socket_timeout(&socket, Timeout::Recv, Some(left)).ok()?;
        let mut frame = [0; 128];
        rustix::net::recv(&socket, &mut frame[..], RecvFlags::empty()).ok()?;
        let is_the_answer = match sought {
            IpAddr::V4(sought) => frame[20..22] == [0, 2] && frame[28..32] == sought.octets(),
            IpAddr::V6(sought) => {
                [frame[20], frame[54]] == [ICMPV6, NEIGHBOUR_ADVERTISEMENT]
                    && frame[62..78] == sought.octets()
            }
        };
        if is_the_answer {
            return frame[6..].first_chunk().copied().map(Mac);
        }
    }
}

/// RFC 826.
fn arp_request(own_mac: [u8; 6], own: IpAddr, sought: IpAddr) -> Vec<u8> {
    let request_for_ipv4 = [0, 1, 0x08, 0x00, 6, 4, 0, 1];
    let [own, sought] = [own, sought].map(netlink::octets);
    [
        &[0xff; 6][..],
        &own_mac,
        &ARP,
        &request_for_ipv4,
        &own_mac,
        &own,
        &[0; 6],
        &sought,
    ]
    .concat()
}

/// RFC 4861, section 4.3.
fn solicitation(own_mac: [u8; 6], own: Ipv6Addr, sought: Ipv6Addr) -> Vec<u8> {
    let group = solicited_node(sought).octets();
    let mut message = [
        &[NEIGHBOUR_SOLICITATION, 0, 0, 0, 0, 0, 0, 0][..],
        &sought.octets(),
    ]
    .concat();
    if !own.is_unspecified() {
        message.extend([1, 1].into_iter().chain(own_mac));
    }
    let length = message.len() as u8;
    let ends = [own.octets(), group].concat();
    let summed = [&ends[..], &[0, length, 0, ICMPV6], &message].concat();
    let words = summed
        .chunks(2)
        .map(|pair| u32::from(u16::from_be_bytes([pair[0], pair[1]])));
    // In ones' complement, a carry comes round again.
    let checksum = !((words.sum::<u32>() % 0xffff) as u16);
    message[2..4].copy_from_slice(&checksum.to_be_bytes());
    let header = [0x60, 0, 0, 0, 0, length, ICMPV6, 255];
    [
        &[0x33, 0x33],
        &group[12..],
        &own_mac,
        &IPV6,
        &header,
        &ends,
        &message,
    ]
    .concat()
}
