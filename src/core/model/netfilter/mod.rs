//! Models of the kernel's packet filter. They do no I/O.

pub mod compile;
pub mod delta;
pub mod file;
pub mod ipset;
pub mod iptables;
pub mod nft;
pub mod numbers;
pub mod opening;
pub mod ports;
mod read_back;
pub mod ruleset;
pub mod saved_sets;
pub mod snapshot;
pub mod statement;
pub mod trace;
pub mod wedge;

use std::net::{IpAddr, Ipv4Addr, Ipv6Addr};

use serde::{Deserialize, Serialize};

/// The version of IP that a rule or an address belongs to.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord, Serialize, Deserialize)]
pub enum Family {
    #[serde(rename = "ipv4")]
    V4,
    #[serde(rename = "ipv6")]
    V6,
}

impl Family {
    pub const ALL: [Self; 2] = [Self::V4, Self::V6];

    pub fn v6_if(ipv6: bool) -> Self {
        if ipv6 { Self::V6 } else { Self::V4 }
    }

    pub fn other(self) -> Self {
        Self::v6_if(self == Self::V4)
    }

    pub fn version(self) -> u8 {
        if self == Self::V4 { 4 } else { 6 }
    }

    /// The address with this number.
    pub fn address(self, value: u128) -> IpAddr {
        match self {
            Self::V4 => Ipv4Addr::from_bits(value as u32).into(),
            Self::V6 => Ipv6Addr::from_bits(value).into(),
        }
    }

    pub fn loopback(self) -> IpAddr {
        if self == Self::V4 {
            Ipv4Addr::LOCALHOST.into()
        } else {
            Ipv6Addr::LOCALHOST.into()
        }
    }

    pub fn of(address: IpAddr) -> Self {
        if address.is_ipv4() {
            Self::V4
        } else {
            Self::V6
        }
    }
}

impl std::fmt::Display for Family {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.write_str(match self {
            Self::V4 => "IPv4",
            Self::V6 => "IPv6",
        })
    }
}

pub fn is_link_local(address: IpAddr) -> bool {
    matches!(address, IpAddr::V6(v6) if v6.is_unicast_link_local())
}

/// How the chains of `network segment` are named.
pub const SEGMENT: &str = "segment-";

/// A bare address is a network of one.
pub fn network(text: &str) -> Option<ipnet::IpNet> {
    text.trim()
        .parse()
        .ok()
        .or_else(|| text.trim().parse::<IpAddr>().ok().map(Into::into))
}

/// The networks that together hold all of `whole` but `address`, each as [`network`] reads it.
pub fn all_but(address: IpAddr, whole: ipnet::IpNet) -> Vec<String> {
    let other_half = |length| {
        let parent = ipnet::IpNet::new(address, length).ok()?.trunc();
        let mut halves = parent.subnets(length + 1).ok()?;
        halves.find(|half| !half.contains(&address))
    };
    let pieces = (whole.prefix_len()..whole.max_prefix_len()).filter_map(other_half);
    // The kernel's tools list a network of one as its address.
    let written = |piece: ipnet::IpNet| {
        if piece.prefix_len() == piece.max_prefix_len() {
            piece.addr().to_string()
        } else {
            piece.to_string()
        }
    };
    pieces.map(written).collect()
}

/// The network that `text` names, if that has `address` and is not the whole Internet.
pub fn network_around(address: IpAddr, text: &str) -> Option<ipnet::IpNet> {
    network(text).filter(|net| net.contains(&address) && net.prefix_len() > 0)
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    proptest! {
        #![proptest_config(crate::core::seeded())]

        #[test]
        fn a_network_without_one_address_has_each_other_once(spared: u8, length in 24u8..=32) {
            let host = |last| IpAddr::from([10, 0, 0, last]);
            let whole = ipnet::IpNet::new(host(spared), length).unwrap();
            let pieces = all_but(host(spared), whole);
            for other in (0..=255).map(host) {
                let holders = pieces.iter().filter(|it| network_around(other, it).is_some());
                let is_left = whole.contains(&other) && other != host(spared);
                prop_assert_eq!(holders.count(), usize::from(is_left));
            }
        }
    }
}
