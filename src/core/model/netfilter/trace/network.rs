//! What a trace needs to know of the host, besides its rules.

use std::net::IpAddr;
use std::time::Duration;

use super::{Connection, Tuple};
use crate::core::model::netfilter::{Family, numbers};

/// Where the host would send a packet for some address.
#[derive(Clone, Debug, PartialEq)]
pub enum Route {
    /// The address is the host's own.
    Local,
    Broadcast,
    /// By this interface, or by one that isn't known.
    Via(Option<String>),
    Nowhere,
}

/// The defaults describe an ordinary host.
pub trait Network {
    /// `from` is an address of the host's own.
    fn route(&self, to: IpAddr, from: Option<IpAddr>, mark: u32) -> Route;

    /// The address that NAT takes for an interface's own.
    fn address_on(&self, interface: &str, family: Family) -> Option<IpAddr>;

    fn forwards(&self, _: Family) -> bool {
        true
    }

    /// Whether conntrack takes up a TCP connection whose start it didn't see.
    fn picks_up_connections(&self) -> bool {
        true
    }

    fn is_bridge(&self, _interface: &str) -> bool {
        false
    }

    /// See [`numbers::INTERFACE_TYPES`]. Without a kernel to ask, its name may tell.
    fn interface_type(&self, interface: &str) -> Option<u16> {
        let starts = ["eth", "en", "wl", "br", "bond"];
        let is_ethernet = starts.iter().any(|start| interface.starts_with(start));
        is_ethernet.then_some(numbers::ETHERNET)
    }

    /// Whether a route or a routing rule throws this packet away.
    fn discards(&self, _protocol: u8, _: Tuple, _mark: u32) -> bool {
        false
    }

    /// Whether `rp_filter` refuses a packet that came in by this interface.
    fn refuses_source(&self, _: Tuple, _interface: &str) -> bool {
        false
    }

    /// The exchange by which the host and its next hop towards `peer` find each other, if they have
    /// to.
    fn neighbour_finding(
        &self,
        peer: IpAddr,
        own: IpAddr,
        interface: Option<&str>,
    ) -> Option<Connection>;

    /// Whether the host has been told this neighbour's MAC address, and so never asks for it.
    fn is_fixed_neighbour(&self, _: IpAddr) -> bool {
        false
    }

    fn has_ipsec(&self) -> bool {
        false
    }

    /// How long ago a `recent` list saw the address, for each time that it remembers.
    fn sightings(&self, _list: &str, _: IpAddr) -> Vec<Duration> {
        Vec::new()
    }
}

/// For a rule set from a file: `local` is the host's, and `peer` is behind `interface`.
pub struct AssumedNetwork {
    pub local: IpAddr,
    pub peer: IpAddr,
    pub interface: Option<String>,
}

impl Network for AssumedNetwork {
    fn route(&self, to: IpAddr, _: Option<IpAddr>, _: u32) -> Route {
        match to {
            _ if to == self.local || to.is_loopback() => Route::Local,
            _ if to == self.peer && self.interface.as_deref() == Some("lo") => Route::Local,
            _ if to == self.peer => Route::Via(self.interface.clone()),
            IpAddr::V4(v4) if v4.is_broadcast() => Route::Broadcast,
            _ => Route::Via(None),
        }
    }

    fn address_on(&self, interface: &str, _: Family) -> Option<IpAddr> {
        (Some(interface) == self.interface.as_deref()).then_some(self.local)
    }

    fn neighbour_finding(&self, peer: IpAddr, own: IpAddr, _: Option<&str>) -> Option<Connection> {
        let interface = self.interface.as_deref().unwrap_or("eth0");
        let has_neighbours = self.interface_type(interface).is_some() && !peer.is_loopback();
        has_neighbours.then(|| Connection::finding(peer, own, interface))
    }

    /// A file doesn't say, so a trace only notes what becomes of the finding.
    fn is_fixed_neighbour(&self, _: IpAddr) -> bool {
        true
    }
}
