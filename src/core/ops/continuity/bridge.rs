//! A host's network as a packet meets it that only crosses one of its bridges.

use std::net::IpAddr;
use std::time::Duration;

use crate::core::model::netfilter::Family;
use crate::core::model::netfilter::trace::{Connection, Network, Route};
use crate::core::view::HostNetwork;

/// With `br_netfilter`, such a packet passes FORWARD with the bridge as both of its interfaces.
pub struct Bridge {
    pub name: String,
    pub network: HostNetwork,
}

impl Network for Bridge {
    fn route(&self, to: IpAddr, _: Option<IpAddr>, _: u32) -> Route {
        match self.network.route(to, None, 0) {
            Route::Local => Route::Local,
            _ => Route::Via(Some(self.name.clone())),
        }
    }

    fn address_on(&self, interface: &str, family: Family) -> Option<IpAddr> {
        self.network.address_on(interface, family)
    }

    fn is_bridge(&self, interface: &str) -> bool {
        interface == self.name
    }

    fn neighbour_finding(&self, _: IpAddr, _: IpAddr, _: Option<&str>) -> Option<Connection> {
        None
    }

    fn sightings(&self, list: &str, address: IpAddr) -> Vec<Duration> {
        self.network.sightings(list, address)
    }
}
