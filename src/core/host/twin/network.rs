//! A twin's links, addresses, routes and `net.` settings, in a network namespace of their own.

use std::fs::File;
use std::io::Read;
use std::path::Path;

use indexmap::IndexMap;
use walkdir::WalkDir;

use super::impossible;
use crate::core::base::problem::Problem;
use crate::core::base::text::{self, is_among};
use crate::core::host::net::scratch::Namespace;
use crate::core::host::net::{ip, network};
use crate::core::host::system::program::Program;
use crate::core::model::layout::{Entry, Layout, Part};
use crate::core::model::sysctl::{normal_key, path};

/// Secrets, what a link sets by itself, and old names whose reading the kernel logs.
const NOT_COPIED: &str = "stable_secret tcp_fastopen_key mtu base_reachable_time retrans_time";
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
    /// As it was listed once it was made.
    pub seeded: Layout,
    /// The name of each link's other end.
    pub(super) peers: IndexMap<String, String>,
    /// The settings that only the host's own namespace can set, with their values.
    pub(super) lacking: Vec<(String, String)>,
}

/// The `net.` settings of the calling thread's namespace that can be set, for the links of
/// `layout`. Those for all links come before those for one.
pub fn sysctls(layout: &Layout) -> IndexMap<String, String> {
    let is_general = |name: &str| is_among(name, "all default");
    let is_wanted = |entry: &walkdir::DirEntry| {
        let name = entry.file_name().to_string_lossy();
        let is_a_links = entry.depth() == 3 && entry.file_type().is_dir();
        !is_among(&name, NOT_COPIED) && (!is_a_links || is_general(&name) || layout.has_link(&name))
    };
    let walk = WalkDir::new("/proc/sys/net")
        .sort_by_key(move |entry| !is_general(&entry.file_name().to_string_lossy()));
    let files = walk.into_iter().filter_entry(is_wanted).flatten();
    let read = |entry: walkdir::DirEntry| {
        let name = entry.path().strip_prefix("/proc/sys").ok()?;
        Some((normal_key(&text::of_path(name)), opened(entry.path())?))
    };
    files.filter_map(read).collect()
}

/// `None` unless it can be both read and set.
fn opened(setting: &Path) -> Option<String> {
    let mut file = File::options().read(true).write(true).open(setting).ok()?;
    let mut value = [0; 4096];
    let length = file.read(&mut value).ok()?;
    Some(text::decode(&value[..length]).trim_end().into())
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
        sysctls: &IndexMap<String, String>,
        is_wired: bool,
    ) -> Result<Self, Problem> {
        let layout = if is_wired { &wired(layout) } else { layout };
        let mut copy = Self {
            inside: Namespace::new()?,
            outside: Namespace::new()?,
            seeded: Layout::default(),
            peers: IndexMap::new(),
            lacking: Vec::new(),
        };
        let mut whole = Layout::default().difference_to(layout);
        whole
            .to
            .retain(|entry| !BUILT_IN_RULES.contains(&entry.words.as_str()));
        let mut lines = copy.making_links(layout, is_wired);
        lines.extend(whole.additions(&[Part::Master, Part::Setting]));
        copy.inside.within(|| ip::run(&lines))??;
        copy.outside.within(|| copy.raise_peers())??;
        copy.inside.within(|| {
            let lacking = sysctls.iter().filter(|(key, value)| !adopt(key, value));
            copy.lacking = lacking
                .map(|(key, value)| (key.clone(), value.clone()))
                .collect();
            let mut lines = whole.additions(&Part::ALL[Part::State as usize..]);
            lines.sort_by_key(|(is_v6, _)| *is_v6);
            ip::run(&lines)?;
            copy.seeded = ip::layout()?;
            // The kernel's own routes and rules, where the host has deleted them.
            let mut surplus = copy.seeded.difference_to(layout);
            surplus
                .from
                .retain(|entry| entry.part > Part::Address && !layout.entries.contains(entry));
            if !surplus.from.is_empty() {
                ip::run(&surplus.removals())?;
                copy.seeded = ip::layout()?;
            }
            Ok::<_, Problem>(())
        })??;
        match layout
            .of(Part::Link)
            .find(|entry| !copy.seeded.has_link(&entry.link))
        {
            Some(entry) => Err(impossible(
                "veth links",
                format!("{} has no copy", entry.link),
            )),
            None => Ok(copy),
        }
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
    pub fn uplink(&self) -> Result<Vec<String>, Problem> {
        let pasta = text::of_path(Program::find("pasta")?.path());
        // With addresses of its own, pasta needs no default route, and only a link's name.
        let options = "--quiet --log-file /dev/null --config-net --no-map-gw --ns-ifname world \
            --runas 0 -t none -u none -T none -U none -a 169.254.200.2 -n 30 -g 169.254.200.1 \
            -a fd68:616e:6472::2 -g fe80::1 -M 02:68:61:6e:64:72 --netns-only --no-netns-quit -i";
        let link = self
            .seeded
            .addresses()
            .map(|(link, _)| link)
            .find(|link| *link != "lo");
        let words = [pasta]
            .into_iter()
            .chain(options.split(' ').map(Into::into));
        Ok(words.chain([link.unwrap_or("lo").into()]).collect())
    }
}

pub(super) fn set(key: &str, value: &str) {
    let _ = crate::core::host::system::sysctl::write(key, value);
}

/// Says whether the calling thread's namespace has such a setting of its own.
fn adopt(key: &str, value: &str) -> bool {
    // An address would be of no use for its first second.
    let value = if key.ends_with(".accept_dad") {
        "0"
    } else {
        value
    };
    let Some(now) = opened(&path(key)) else {
        return false;
    };
    if now != value {
        set(key, value);
    }
    true
}
