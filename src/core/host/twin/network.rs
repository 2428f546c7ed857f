//! A twin's links, addresses, routes and `net.` settings, in a network namespace of their own.

use std::collections::HashSet;

use indexmap::IndexMap;
use ipnet::IpNet;

use super::impossible;
use super::sysctls::{self, Sysctls, set};
use crate::core::base::parallel;
use crate::core::base::problem::Problem;
use crate::core::base::text;
use crate::core::host::net::scratch::Namespace;
use crate::core::host::net::{ip, network};
use crate::core::host::system::program::Program;
use crate::core::model::layout::{Difference, Entry, Layout, Part};

/// A new namespace has these, and would take them a second time.
const BUILT_IN_RULES: [&str; 3] = [
    "pref 0 from all lookup local",
    "pref 32766 from all lookup main",
    "pref 32767 from all lookup default",
];
/// A stand-in's index differs from its peer's, or the kernel takes a second to see its carrier.
const FIRST_INDEX: usize = 1000;

/// A copy of a network. Each link that is real hardware on the host is one end of a veth pair here.
pub struct Network {
    pub inside: Namespace,
    /// Has the other ends, and nothing else.
    pub outside: Namespace,
    /// The host's `net.` settings when it was made.
    pub original: Sysctls,
    /// The name of each link's other end.
    pub(super) peers: IndexMap<String, String>,
    /// The settings that only the host's own namespace can set, with their values.
    pub(super) lacking: Vec<(String, String)>,
}

/// Without what would keep a stand-in from carrying packets: spanning tree, which shuts a bridge's
/// ports for half a minute, and a tunnel's lack of neighbours.
fn wired(layout: &Layout) -> Layout {
    let mut wired = layout.clone();
    wired.entries.retain(|entry| match entry.words.as_str() {
        "arp off" | "multicast off" => layout.is_ethernet(&entry.link),
        _ => entry.value("stp_state").is_none(),
    });
    wired
}

impl Network {
    /// If it `is_wired`, each link but a bridge leads outside. If not, those that `ip` can make are
    /// of their own kind.
    pub fn copy(
        layout: &Layout,
        foreseen: &[(String, String)],
        is_wired: bool,
    ) -> Result<Self, Problem> {
        let layout = if is_wired { &wired(layout) } else { layout };
        let mut whole = Layout::default().difference_to(layout);
        whole
            .to
            .retain(|entry| !BUILT_IN_RULES.contains(&entry.words.as_str()));
        let mut copy = std::thread::scope(|scope| {
            let reading = scope.spawn(|| sysctls::read(layout));
            let links = Self::with_links(layout, &whole, is_wired);
            let original = parallel::result_of(reading);
            links.map(|links| Self { original, ..links })
        })?;
        let mut wanted = copy.original.clone();
        wanted.extend(foreseen.iter().cloned());
        let inside = || {
            let lacking = sysctls::adopt(wanted, layout);
            ip::run(&whole.additions(&Part::ALL[Part::State as usize..]))?;
            remove_surplus(layout)?;
            let made = network::interface_names();
            match layout
                .of(Part::Link)
                .find(|entry| !made.contains(&entry.link))
            {
                Some(entry) => Err(impossible(
                    "veth links",
                    format!("{} has no copy", entry.link),
                )),
                None => Ok(lacking.into_iter().collect()),
            }
        };
        copy.lacking = std::thread::scope(|scope| {
            let outside = scope.spawn(|| copy.outside.within(|| copy.raise_peers())?);
            let lacking = copy.inside.within(inside)?;
            parallel::result_of(outside).and(lacking)
        })?;
        Ok(copy)
    }

    fn with_links(layout: &Layout, whole: &Difference, is_wired: bool) -> Result<Self, Problem> {
        let mut copy = Self {
            inside: Namespace::new()?,
            outside: Namespace::new()?,
            original: IndexMap::new(),
            peers: IndexMap::new(),
            lacking: Vec::new(),
        };
        let mut lines = copy.making_links(layout, is_wired);
        lines.extend(whole.additions(&[Part::Master, Part::Setting]));
        copy.inside.within(|| ip::run(&lines))??;
        Ok(copy)
    }

    fn making_links(&mut self, layout: &Layout, is_wired: bool) -> Vec<(bool, String)> {
        let mut links = Vec::from_iter(layout.of(Part::Link).filter(|it| it.link != "lo"));
        // Hardware first, since others are made on it.
        links.sort_by_key(|entry| !entry.words.is_empty());
        let outside = self.outside.path();
        let mut lines = Vec::new();
        for (number, entry) in links.into_iter().enumerate() {
            let Entry { link, words, .. } = entry;
            let is_a_bridge = words.starts_with("type bridge");
            if is_a_bridge || !is_wired && !words.is_empty() {
                lines.push((false, entry.adding()));
            }
            // Of no effect if the line before has worked.
            let peer = format!("end{number}");
            let index = FIRST_INDEX + number;
            let pair = format!("type veth peer name {peer} netns {outside}");
            lines.push((false, format!("link add name {link} index {index} {pair}")));
            self.peers
                .extend((!is_a_bridge).then(|| (link.clone(), peer)));
        }
        lines
    }

    fn raise_peers(&self) -> Result<String, Problem> {
        let raising = self.peers.values().map(|peer| {
            set(&format!("net.ipv6.conf.{peer}.accept_dad"), "0");
            (false, format!("link set dev {peer} up"))
        });
        ip::run(&Vec::from_iter(raising))
    }

    /// For rules to name: only the links, as ends that lead nowhere. This needs no `ip`.
    pub fn of_names(names: &[String]) -> Result<Namespace, Problem> {
        let namespace = Namespace::new()?;
        namespace.within(|| names.iter().for_each(|name| network::add_stand_in(name)))?;
        Ok(namespace)
    }

    /// What connects the outside to the world: nothing is forwarded in, and the host's own
    /// addresses and loopback are out of reach.
    pub fn uplink(&self, layout: &Layout) -> Result<Vec<String>, Problem> {
        let pasta = text::of_path(Program::find("pasta")?.path());
        // With addresses of its own, pasta needs no default route, and only a link's name.
        let options = "--quiet --log-file /dev/null --config-net --no-map-gw --ns-ifname world \
            --runas 0 -t none -u none -T none -U none -a 169.254.200.2 -n 30 -g 169.254.200.1 \
            -a fd68:616e:6472::2 -g fe80::1 -M 02:68:61:6e:64:72 --netns-only --no-netns-quit -i";
        let link = layout
            .addresses()
            .map(|(link, _)| link)
            .find(|link| *link != "lo");
        let words = [pasta]
            .into_iter()
            .chain(options.split(' ').map(Into::into));
        Ok(words.chain([link.unwrap_or("lo").into()]).collect())
    }
}

/// Removes the kernel's own routes and rules, if the host has deleted any.
fn remove_surplus(layout: &Layout) -> Result<(), Problem> {
    let routes = layout
        .of(Part::DirectRoute)
        .filter(|it| it.value("proto") == Some("kernel"));
    let routed = HashSet::<_>::from_iter(
        routes.filter_map(|it| Some((it.value("dev")?, it.words.split(' ').next()?.parse().ok()?))),
    );
    let is_routed = |(link, net): (&str, IpNet)| {
        let is_down = layout
            .of(Part::State)
            .any(|it| it.link == link && it.words == "down");
        routed.contains(&(link, net.trunc()))
            || is_down
            || net.addr().is_loopback()
            || net.prefix_len() == net.max_prefix_len()
    };
    let rules = layout
        .of(Part::Rule)
        .filter(|it| BUILT_IN_RULES.contains(&it.words.as_str()));
    // IPv6 has no rule for the table `default`.
    if layout.networks().all(is_routed) && rules.count() == 2 * BUILT_IN_RULES.len() - 1 {
        return Ok(());
    }
    let mut surplus = ip::layout()?.difference_to(layout);
    surplus
        .from
        .retain(|entry| entry.part > Part::Address && !layout.entries.contains(entry));
    ip::run(&surplus.removals()).map(drop)
}
