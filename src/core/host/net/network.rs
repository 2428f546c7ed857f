//! The host's addresses, interfaces and routes.

use std::cell::{OnceCell, RefCell};
use std::collections::HashMap;
use std::net::IpAddr;
use std::rc::Rc;
use std::time::Duration;

use ipnet::IpNet;
use nix::net::if_::InterfaceFlags;
use nix::sys::socket::SockaddrStorage;

use super::neighbours::{self, Mac, Neighbour};
use super::netlink::{self, Request, attribute};
use super::recent;
use super::routes::{self, Onward};
use super::scratch::Namespace;
use crate::core::host::system::sysctl;
use crate::core::model::netfilter::trace::{Connection, Network, Route, Tuple};
use crate::core::model::netfilter::{Family, is_link_local};

// From linux/rtnetlink.h, linux/if_link.h and linux/xfrm.h.
const NEW_LINK: u16 = 16;
const GET_LINK: u16 = 18;
const LINK_HEADER: usize = 16;
const LINK_NAME: u16 = 3;
const LINK_PEER: u16 = 5;
const LINK_MASTER: u16 = 10;
const LINK_INFO: u16 = 18;
const LINK_KIND: u16 = 1;
const GET_IPSEC_POLICY: u16 = 21;

/// One of the host's own addresses, with its network and the interface that has it.
pub struct Address {
    pub interface: String,
    pub net: IpNet,
    /// Whether its link uses ARP or neighbour discovery.
    pub has_neighbours: bool,
}

/// The address by which the host would talk to a peer, and whether the route there is assumed.
pub struct Facing {
    pub own: IpAddr,
    pub is_assumed: bool,
}

type Question = (IpAddr, Option<IpAddr>, u32);

/// A host's addresses and routes. Its clones share what the kernel has answered.
#[derive(Clone, Default)]
pub struct HostNetwork {
    known: Rc<Answers>,
    settings: Settings,
}

/// The kernel settings that a trace depends on.
#[derive(Clone, Default)]
pub struct Settings {
    /// For IPv4 and IPv6.
    pub forwards: [bool; 2],
    pub picks_up_connections: bool,
    /// By key, where they differ from the kernel's.
    pub rp_filter: HashMap<String, String>,
    pub skips_rp_filter: bool,
}

#[derive(Clone, Copy, Default)]
struct Link {
    kind: Option<u16>,
    is_bridge: bool,
    is_veth: bool,
    /// Its own index and its peer's.
    ends: Option<Cable>,
    master: Option<u32>,
}

/// A pair of virtual links, by the index that each end has in its own namespace.
#[derive(Clone, Copy, PartialEq)]
pub struct Cable(u32, u32);

#[derive(Default)]
struct Answers {
    namespaces: Option<[Namespace; 2]>,
    addresses: OnceCell<Vec<Address>>,
    paths: RefCell<HashMap<Question, Onward>>,
    discards: RefCell<HashMap<(u8, Tuple, u32), bool>>,
    links: RefCell<HashMap<String, Link>>,
    neighbours: OnceCell<Vec<Neighbour>>,
    has_ipsec: OnceCell<bool>,
    /// Addresses to treat as reachable where there is no route to them, each with its interface.
    assumed: RefCell<HashMap<IpAddr, Option<String>>>,
    /// For a made-up host, the way to everywhere.
    only_path: Option<Onward>,
}

pub fn interface_names() -> Vec<String> {
    let all = nix::net::if_::if_nameindex();
    all.iter()
        .flatten()
        .map(|interface| interface.name().to_string_lossy().into())
        .collect()
}

/// Makes an interface that leads nowhere, so that rules can name it.
pub fn add_stand_in(name: &str) {
    let create = |kind: &&str| {
        link_request(NEW_LINK, name)
            .attribute(LINK_INFO, &netlink::encoded(LINK_KIND, kind.as_bytes()))
            .create()
            .is_ok()
    };
    // A kernel need not have both. With neither, the rule that names it says so.
    let _ = ["dummy", "bridge"].iter().any(create);
}

fn link_request(kind: u16, name: &str) -> Request {
    Request {
        protocol: None,
        kind,
        payload: vec![0; LINK_HEADER],
    }
    .attribute(LINK_NAME, format!("{name}\0").as_bytes())
}

impl HostNetwork {
    /// That of the first namespace. The second has the other ends of its links.
    pub fn of(namespaces: [Namespace; 2]) -> Self {
        let known = Answers {
            namespaces: Some(namespaces),
            ..Answers::default()
        };
        Self {
            known: known.into(),
            ..Self::default()
        }
    }

    pub fn with_settings(&self, settings: Settings) -> Self {
        Self {
            known: self.known.clone(),
            settings,
        }
    }

    pub fn with_rp_filter(mut self, counts: bool) -> Self {
        self.settings.skips_rp_filter = !counts;
        self
    }

    /// Asks the kernel in its namespace.
    fn there<T>(&self, ask: impl Fn() -> T) -> T {
        let namespace = self.known.namespaces.as_ref();
        namespace
            .and_then(|[it, _]| it.within(&ask).ok())
            .unwrap_or_else(ask)
    }

    pub fn is_veth(&self, name: &str) -> bool {
        self.link(name).is_veth
    }

    pub fn cable(&self, name: &str) -> Option<Cable> {
        self.link(name).ends
    }

    /// The bridge that the far end of another namespace's cable is a port of.
    pub fn bridge_at(&self, Cable(near, far): Cable) -> Option<String> {
        let port = self.link(&routes::interface_name(far)?);
        let master = port
            .master
            .filter(|_| port.ends == Some(Cable(far, near)))?;
        routes::interface_name(master).filter(|name| self.is_bridge(name))
    }

    pub fn neighbours(&self) -> impl Iterator<Item = &Neighbour> {
        self.known.neighbours.get_or_init(neighbours::all).iter()
    }

    /// What a neighbour's MAC address really is. Unless the kernel has learnt it, `link` is asked.
    pub fn mac_of(&self, address: IpAddr, link: &str) -> Option<Mac> {
        let is_learnt =
            |it: &&Neighbour| it.address == address && it.link == link && it.fixed_as().is_none();
        let family = Family::of(address);
        let own = self.address_on(link, family).unwrap_or(family.address(0));
        let learnt = self.neighbours().find(is_learnt).map(|it| it.mac);
        learnt.or_else(|| neighbours::ask(link, own, address))
    }

    /// Whether routing finds no use for a packet that comes in by `link`.
    pub fn refuses_arrival(&self, from: IpAddr, to: IpAddr, link: &str) -> bool {
        self.there(|| routes::refuses_arrival(from, to, link))
    }

    fn link(&self, name: &str) -> Link {
        let read = || {
            let answer = link_request(GET_LINK, name).ask().ok()?;
            let (header, attributes) = answer.split_at_checked(LINK_HEADER)?;
            let kind =
                attribute(attributes, LINK_INFO).and_then(|it| netlink::string(it, LINK_KIND));
            let index = |bytes: &[u8]| Some(u32::from_ne_bytes(*bytes.first_chunk()?));
            let peer = attribute(attributes, LINK_PEER).and_then(index);
            Some(Link {
                ends: index(&header[4..])
                    .zip(peer)
                    .map(|(own, peer)| Cable(own, peer)),
                master: attribute(attributes, LINK_MASTER).and_then(index),
                kind: Some(u16::from_ne_bytes([header[2], header[3]])),
                is_bridge: kind.as_deref() == Some("bridge"),
                is_veth: kind.as_deref() == Some("veth"),
            })
        };
        let mut known = self.known.links.borrow_mut();
        *known
            .entry(name.into())
            .or_insert_with(|| self.there(read).unwrap_or_default())
    }

    /// A made-up host's, with `net` on eth0.
    #[cfg(test)]
    pub fn on_one_link(net: IpNet) -> Self {
        let address = Address {
            interface: "eth0".into(),
            net,
            has_neighbours: true,
        };
        let known = Answers {
            addresses: vec![address].into(),
            has_ipsec: false.into(),
            only_path: Some(Onward {
                route: Route::Via(Some("eth0".into())),
                gateway: None,
                own_address: Some(net.addr()),
            }),
            ..Answers::default()
        };
        Self {
            known: known.into(),
            ..Self::default()
        }
    }

    /// Those of the interfaces that are up.
    pub fn addresses(&self) -> &[Address] {
        let ip = |address: Option<SockaddrStorage>| {
            let address = address?;
            address
                .as_sockaddr_in()
                .map(|v4| IpAddr::from(v4.ip()))
                .or(address.as_sockaddr_in6().map(|v6| v6.ip().into()))
        };
        self.known.addresses.get_or_init(|| {
            let all = self
                .there(nix::ifaddrs::getifaddrs)
                .into_iter()
                .flatten()
                .filter(|found| found.flags.contains(InterfaceFlags::IFF_UP));
            let without_neighbours = InterfaceFlags::IFF_NOARP
                | InterfaceFlags::IFF_LOOPBACK
                | InterfaceFlags::IFF_POINTOPOINT;
            let read = all.filter_map(|found| {
                Some(Address {
                    net: IpNet::with_netmask(ip(found.address)?, ip(found.netmask)?).ok()?,
                    has_neighbours: !found.flags.intersects(without_neighbours),
                    // An alias is listed as eth0:1.
                    interface: found.interface_name.split(':').next()?.into(),
                })
            });
            read.collect()
        })
    }

    /// The host's address that `peer` would connect to, if it came in by `interface` or by its
    /// route. Where there is no route to it, one is assumed from here on, and `is_assumed` says so.
    pub fn facing(&self, peer: IpAddr, interface: Option<&str>) -> Facing {
        let family = Family::of(peer);
        let routed = self.path(peer, None, 0);
        let is_assumed = self.route(peer, None, 0) == Route::Nowhere
            || self.known.assumed.borrow().contains_key(&peer);
        let usable = self
            .addresses()
            .iter()
            .filter(|own| Family::of(own.net.addr()) == family && !own.net.addr().is_loopback());
        let first = usable
            .min_by_key(|own| is_link_local(own.net.addr()))
            .map(|own| own.interface.as_str());
        let interface = interface.or(first.filter(|_| is_assumed));
        if is_assumed {
            self.known
                .assumed
                .borrow_mut()
                .insert(peer, interface.map(Into::into));
        }
        let is_routed_so =
            interface.is_none_or(|name| routed.route == Route::Via(Some(name.into())));
        let own = routed
            .own_address
            .filter(|_| is_routed_so)
            .or_else(|| self.address_on(interface?, family))
            .or(routed.own_address);
        Facing {
            own: own.unwrap_or(family.address(0)),
            is_assumed,
        }
    }

    pub fn path(&self, to: IpAddr, from: Option<IpAddr>, mark: u32) -> Onward {
        if let Some(path) = &self.known.only_path {
            return path.clone();
        }
        let nowhere = Onward {
            route: Route::Nowhere,
            gateway: None,
            own_address: None,
        };
        self.known
            .paths
            .borrow_mut()
            .entry((to, from, mark))
            .or_insert_with(|| {
                self.there(|| routes::path(to, from, mark))
                    .unwrap_or(nowhere)
            })
            .clone()
    }
}

impl Network for HostNetwork {
    fn route(&self, to: IpAddr, from: Option<IpAddr>, mark: u32) -> Route {
        if to.is_unspecified()
            || to.is_loopback()
            || self.addresses().iter().any(|own| own.net.addr() == to)
        {
            return Route::Local;
        }
        // These can't be a source for just any destination.
        let from = from
            .filter(|&from| !from.is_loopback() && !from.is_unspecified() && !is_link_local(from));
        match (
            self.path(to, from, mark).route,
            self.known.assumed.borrow().get(&to),
        ) {
            (Route::Nowhere, Some(interface)) => Route::Via(interface.clone()),
            (route, _) => route,
        }
    }

    fn address_on(&self, interface: &str, family: Family) -> Option<IpAddr> {
        let on_it = self
            .addresses()
            .iter()
            .filter(|own| own.interface == interface)
            .map(|own| own.net.addr());
        on_it
            .filter(|&address| Family::of(address) == family)
            .min_by_key(|&address| is_link_local(address))
    }

    fn forwards(&self, family: Family) -> bool {
        self.settings.forwards[family as usize]
    }

    fn picks_up_connections(&self) -> bool {
        self.settings.picks_up_connections
    }

    fn is_bridge(&self, interface: &str) -> bool {
        self.link(interface).is_bridge
    }

    fn interface_type(&self, interface: &str) -> Option<u16> {
        self.link(interface).kind
    }

    fn discards(&self, protocol: u8, tuple: Tuple, mark: u32) -> bool {
        let is_own = |end: &IpAddr| self.addresses().iter().any(|own| own.net.addr() == *end);
        if self.known.only_path.is_some()
            || self.route(tuple.destination.ip(), None, 0) == Route::Local
        {
            return false;
        }
        let from = Some(tuple.source.ip())
            .filter(|it| is_own(it) && !it.is_loopback() && !is_link_local(*it));
        let mut known = self.known.discards.borrow_mut();
        *known
            .entry((protocol, tuple, mark))
            .or_insert_with(|| self.there(|| routes::discards(protocol, tuple, from, mark)))
    }

    fn refuses_source(&self, tuple: Tuple, interface: &str) -> bool {
        const STRICT: u8 = 1;
        let own =
            Some(tuple.destination.ip()).filter(|it| self.route(*it, None, 0) == Route::Local);
        let mode = |name: &str| {
            let key = format!("net.ipv4.conf.{}.rp_filter", name.replace('.', "/"));
            let value = self.settings.rp_filter.get(&key).cloned();
            value
                .or_else(|| sysctl::read(&key).ok())?
                .parse::<u8>()
                .ok()
        };
        let leaves_elsewhere = || match self.route(tuple.source.ip(), own, 0) {
            Route::Via(Some(back)) => back != interface,
            _ => false,
        };
        !self.settings.skips_rp_filter
            && tuple.source.is_ipv4()
            && leaves_elsewhere()
            && mode("all").max(mode(interface)) == Some(STRICT)
    }

    fn neighbour_finding(
        &self,
        peer: IpAddr,
        own: IpAddr,
        interface: Option<&str>,
    ) -> Option<Connection> {
        let onward = self.path(
            peer,
            Some(own).filter(|&own| !is_link_local(own) && !own.is_unspecified()),
            0,
        );
        let Route::Via(routed) = &onward.route else {
            return None;
        };
        let interface = interface.or(routed.as_deref())?;
        let has_neighbours = self
            .addresses()
            .iter()
            .any(|address| address.interface == interface && address.has_neighbours);
        has_neighbours.then(|| Connection::finding(onward.gateway.unwrap_or(peer), own, interface))
    }

    fn is_fixed_neighbour(&self, address: IpAddr) -> bool {
        self.neighbours()
            .any(|it| it.address == address && it.is_permanent())
    }

    fn has_ipsec(&self) -> bool {
        *self.known.has_ipsec.get_or_init(|| {
            let mut has_policy = false;
            let request = Request {
                protocol: Some(rustix::net::netlink::XFRM),
                kind: GET_IPSEC_POLICY,
                payload: Vec::new(),
            };
            request.dump(|_| has_policy = true).is_ok() && has_policy
        })
    }

    fn sightings(&self, list: &str, address: IpAddr) -> Vec<Duration> {
        recent::sightings(list, address).unwrap_or_default()
    }
}

/// The keys that a `*` in `pattern` stands for: `all`, `default`, and each interface that has an
/// address. A container's end of a bridge has none, and is soon gone.
pub fn sysctls_of_each_interface(pattern: &str) -> Vec<String> {
    let Some((group, name)) = pattern.split_once(".*.") else {
        return vec![pattern.into()];
    };
    let network = HostNetwork::default();
    let addressed = network
        .addresses()
        .iter()
        .filter(|own| !own.net.addr().is_loopback() && !is_link_local(own.net.addr()));
    let interfaces =
        std::collections::BTreeSet::from_iter(addressed.map(|own| own.interface.replace('.', "/")));
    // `default` goes last: setting it changes the interfaces that are still unset, and so hides
    // what they were.
    ["all".into()]
        .into_iter()
        .chain(interfaces)
        .chain(["default".into()])
        .map(|interface| format!("{group}.{interface}.{name}"))
        .collect()
}
