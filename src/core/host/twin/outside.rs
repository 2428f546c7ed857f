//! What lies beyond a twin's links: a client with the host's own gateways, or a router to the world.

use std::net::IpAddr;

use super::Network;
use super::sysctls::set;
use crate::core::base::problem::Problem;
use crate::core::host::net::ip;
use crate::core::model::layout::{Layout, Part};
use crate::core::model::netfilter::{Family, is_link_local};

/// Someone who connects to the host.
#[derive(Clone, Debug, PartialEq)]
pub struct Client {
    pub address: IpAddr,
    /// The host's address that it connects to.
    pub server: IpAddr,
    /// The link that it comes in by.
    pub link: String,
    /// The host's link on which it is a neighbour, if it is behind no gateway.
    pub home: Option<String>,
}

fn owning(address: IpAddr, device: &str) -> (bool, String) {
    let at_once = if address.is_ipv6() { " nodad" } else { "" };
    let prefix = if is_link_local(address) && address.is_ipv6() {
        "/64"
    } else {
        ""
    };
    (
        false,
        format!("address add {address}{prefix} dev {device}{at_once}"),
    )
}

/// A route to the twin's `address` over `link`, whose other end is `peer`.
fn routing(address: IpAddr, link: &str, peer: &str, layout: &Layout) -> (bool, String) {
    let on_it = layout
        .addresses()
        .filter(|(its, own)| *its == link && Family::of(*own) == Family::of(address));
    let hop = on_it.map(|(_, own)| own).max_by_key(|own| *own == address);
    let via = hop
        .filter(|hop| *hop != address)
        .map(|hop| format!(" via {hop} onlink"));
    (
        false,
        format!(
            "route replace {address} dev {peer}{}",
            via.unwrap_or_default()
        ),
    )
}

impl Network {
    /// The other end of `link`, or for a bridge that of one of its ports.
    pub fn peer_of(&self, link: &str, layout: &Layout) -> Option<&str> {
        let ports = layout
            .of(Part::Master)
            .filter(|entry| entry.value("master") == Some(link));
        let mut candidates = [link]
            .into_iter()
            .chain(ports.map(|entry| entry.link.as_str()));
        candidates
            .find_map(|link| self.peers.get(link))
            .map(String::as_str)
    }

    fn gateways(&self, layout: &Layout) -> Vec<(bool, String)> {
        let all = layout.gateways().into_iter();
        all.filter_map(|(link, gateway)| Some(owning(gateway, self.peer_of(link, layout)?)))
            .collect()
    }

    /// Puts `client` outside. `layout` is the host's before any change, since that is what the
    /// world around it fits.
    pub fn admit(&self, client: &Client, layout: &Layout) -> Result<(), Problem> {
        let mut lines = vec![(false, "link set dev lo up".into())];
        let home = client
            .home
            .as_ref()
            .and_then(|link| self.peer_of(link, layout));
        lines.push(owning(client.address, home.unwrap_or("lo")));
        lines.extend(self.gateways(layout));
        let peer = self.peer_of(&client.link, layout);
        lines.extend(peer.map(|peer| routing(client.server, &client.link, peer, layout)));
        self.outside.within(|| {
            // Each address answers on its own link alone, as separate machines would.
            set("net.ipv4.conf.all.arp_ignore", "1");
            set("net.ipv4.conf.all.arp_announce", "2");
            self.accept_any_source();
            // So that a dropped connection takes three seconds to fail, however slow the host.
            set("net.ipv4.tcp_syn_retries", "1");
            set("net.ipv4.tcp_syn_linear_timeouts", "0");
            ip::run(&lines).map(drop)
        })?
    }

    fn accept_any_source(&self) {
        for name in self
            .peers
            .values()
            .map(String::as_str)
            .chain(["all", "default"])
        {
            set(&format!("net.ipv4.conf.{name}.rp_filter"), "0");
        }
    }

    /// Has the outside answer for all of the twin's neighbours, and pass their packets on.
    pub fn route_to_the_world(&self, layout: &Layout) -> Result<(), Problem> {
        let mut lines = self.gateways(layout);
        lines.retain(|(_, line)| line.ends_with("nodad"));
        // So nothing that is sent to one of the host's own addresses ever leaves.
        let own = layout.addresses().filter(|(_, own)| !own.is_loopback());
        lines.extend(own.map(|(link, own)| match self.peer_of(link, layout) {
            Some(peer) => routing(own, link, peer, layout),
            None => (false, format!("route add unreachable {own}")),
        }));
        self.outside.within(|| {
            set("net.ipv4.ip_forward", "1");
            set("net.ipv6.conf.all.forwarding", "1");
            set("net.ipv4.conf.all.proxy_arp", "1");
            for peer in self.peers.values() {
                set(&format!("net.ipv4.neigh.{peer}.proxy_delay"), "0");
            }
            self.accept_any_source();
            ip::run(&lines).map(drop)
        })?
    }
}
