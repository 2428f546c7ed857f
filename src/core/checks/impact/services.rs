//! What this host offers, and what it depends on.

use std::net::{IpAddr, Ipv4Addr, SocketAddr};

use indexmap::{IndexMap, IndexSet};

use crate::core::base::findings::Findings;
use crate::core::base::problem::Problem;
use crate::core::base::text::printable;
use crate::core::checks::vantage::{Kind, Vantage};
use crate::core::model::netfilter::Family;
use crate::core::model::netfilter::numbers::{self, DHCP_CLIENT, DHCP6_CLIENT, TCP, UDP};
use crate::core::model::netfilter::trace::Connection;
use crate::core::view::{App, View};

const MOST_SERVICES: usize = 512;
const MOST_PEERS: usize = 32;

/// A port that this host, or one of its containers, offers to clients.
pub struct Service {
    pub protocol: u8,
    pub port: u16,
    pub container: Option<String>,
    /// Those that it listens on; an unspecified one is all of that IP version.
    addresses: Vec<IpAddr>,
    inode: u32,
    user: Option<u32>,
}

/// The traffic that a firewall change could disturb: what the host offers, and what it uses.
pub struct Services {
    pub offered: Vec<Service>,
    pub name_servers: Vec<IpAddr>,
    /// The servers that this host has connections open to.
    pub peers: IndexSet<SocketAddr>,
}

impl Services {
    pub fn of(view: &View, findings: &mut Findings) -> Result<Self, Problem> {
        let containers = view.containers();
        let mut offered = IndexMap::new();
        for (container, port) in containers.iter().flat_map(|container| {
            container
                .ports
                .iter()
                .flatten()
                .map(move |port| (container, port))
        }) {
            if let Some((protocol, published)) =
                numbers::transport_named(&port.protocol).zip(port.published)
            {
                let service = offered
                    .entry((protocol, published))
                    .or_insert_with(|| Service::new(protocol, published, 0, None));
                service.container = Some(printable(container.name()));
                service.addresses.extend(
                    port.address
                        .as_ref()
                        .and_then(|address| address.parse::<IpAddr>().ok()),
                );
            }
        }
        // Not every kernel can list UDP sockets.
        let udp = view.listeners(UDP).unwrap_or_else(|problem| {
            findings
                .unchecked
                .push(format!("impact on UDP services: {problem}"));
            Vec::new()
        });
        // A DHCP client serves nobody. What its replies need is the check on leases'.
        let udp = udp
            .into_iter()
            .filter(|it| ![DHCP_CLIENT, DHCP6_CLIENT].contains(&it.local.port()));
        for socket in view.listeners(TCP)?.into_iter().chain(udp) {
            let protocol = socket.protocol;
            let port = socket.local.port();
            let service = offered
                .entry((protocol, port))
                .or_insert_with(|| Service::new(protocol, port, socket.inode, Some(socket.user)));
            service.addresses.push(socket.local.ip());
            service.addresses.extend(
                (socket.is_dual && socket.local.ip().is_unspecified())
                    .then_some(IpAddr::from(Ipv4Addr::UNSPECIFIED)),
            );
        }

        let connections = view.connections(TCP)?;
        let outbound = connections.iter().filter(|socket| {
            !offered.contains_key(&(TCP, socket.local.port())) && !socket.remote.ip().is_loopback()
        });
        let mut peers: IndexSet<_> = outbound.map(|socket| socket.remote).collect();
        peers.sort();
        peers.truncate(MOST_PEERS);
        offered.sort_keys();
        if offered.len() > MOST_SERVICES {
            findings.unchecked.push(format!(
                "impact on {} listening ports beyond the first {MOST_SERVICES}",
                offered.len() - MOST_SERVICES
            ));
        }
        Ok(Self {
            offered: offered.into_values().take(MOST_SERVICES).collect(),
            name_servers: view.name_servers(),
            peers,
        })
    }

    pub fn name(&self, service: &Service, view: &View) -> String {
        let port = format!(
            "{}/{}",
            service.port,
            numbers::transport_name(service.protocol)
        );
        match &service.container {
            Some(container) => format!("container {container} (published port {port})"),
            None => match view.holder_of(service.inode) {
                Some(program) => format!("{program} (port {port})"),
                None => format!("the service on port {port}"),
            },
        }
    }
}

impl Service {
    fn new(protocol: u8, port: u16, inode: u32, user: Option<u32>) -> Self {
        Self {
            protocol,
            port,
            container: None,
            addresses: Vec::new(),
            inode,
            user,
        }
    }

    pub fn application(&self, view: &View) -> Option<App> {
        if self.container.is_some() {
            return Some(App::Docker);
        }
        App::behind(self.port, &view.holder_of(self.inode).unwrap_or_default())
    }

    /// `None` if it doesn't listen where that client could reach it.
    pub fn connection_from(&self, vantage: &Vantage) -> Option<Connection> {
        let mut usable = self
            .addresses
            .iter()
            .copied()
            .filter(|&address| Family::of(address) == Family::of(vantage.client));
        let address = match vantage.kind {
            _ if usable
                .clone()
                .any(|address| address.is_unspecified() || address == vantage.own) =>
            {
                vantage.own
            }
            Kind::Loopback => usable.find(IpAddr::is_loopback)?,
            Kind::Many | Kind::Named => {
                usable.find(|address| !address.is_loopback() && !address.is_multicast())?
            }
        };
        let connection =
            Connection::from_client(self.protocol, vantage.client, (address, self.port).into());
        Some(Connection {
            interface: vantage.interface.clone(),
            user: self.user,
            ..connection
        })
    }
}
