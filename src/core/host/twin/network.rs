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
/// A stand-in's index differs from its peer's, or the kernel takes a second to see its carrier.
const FIRST_INDEX: usize = 1000;

/// A copy of a network. Each link that is real hardware on the host is one end of a veth pair here.
pub struct Network {
    pub inside: Namespace,
    /// Has the other ends, and nothing else.
    pub outside: Namespace,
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

impl Network {
    /// If it `is_wired`, each link but a bridge leads outside. If not, those that `ip` can make are
    /// of their own kind.
    pub fn copy(
        layout: &Layout,
        sysctls: &IndexMap<String, String>,
        is_wired: bool,
    ) -> Result<Self, Problem> {
        let mut copy = Self {
            inside: Namespace::new()?,
            outside: Namespace::new()?,
            peers: IndexMap::new(),
            lacking: Vec::new(),
        };
        let mut links = Vec::from_iter(layout.of(Part::Link).filter(|it| it.link != "lo"));
        links.sort_by_key(|entry| !entry.words.is_empty());
        let mut making = Vec::new();
        for (number, Entry { link, words, .. }) in links.iter().enumerate() {
            let is_a_bridge = words.starts_with("type bridge");
            if is_a_bridge || !is_wired && !words.is_empty() {
                making.push((false, links[number].adding()));
            }
            // Of no effect if the line before has worked.
            let peer = format!("end{number}");
            let index = FIRST_INDEX + number;
            let outside = copy.outside.path();
            let pair = format!("type veth peer name {peer} netns {outside}");
            making.push((false, format!("link add name {link} index {index} {pair}")));
            copy.peers
                .extend((!is_a_bridge).then(|| (link.clone(), peer)));
        }
        let raising = copy
            .peers
            .values()
            .map(|peer| (false, format!("link set dev {peer} up")));
        let raising = Vec::from_iter(raising);
        let [settings, rest] = [&Part::ALL[1..3], &Part::ALL[3..]]
            .map(|parts| Layout::default().difference_to(layout).additions(parts));
        copy.inside
            .within(|| ip::run(&[making, settings].concat()))??;
        copy.outside.within(|| {
            set("net.ipv6.conf.all.accept_dad", "0");
            copy.peers
                .values()
                .for_each(|peer| set(&format!("net.ipv6.conf.{peer}.accept_dad"), "0"));
            ip::run(&raising)
        })??;
        copy.lacking = copy.inside.within(|| {
            let lacking = sysctls.iter().filter(|(key, value)| !adopt(key, value));
            let lacking = lacking
                .map(|(key, value)| (key.clone(), value.clone()))
                .collect();
            let (v6, v4): (Vec<_>, Vec<_>) = rest.into_iter().partition(|(is_v6, _)| *is_v6);
            ip::run(&[v4, v6].concat())?;
            let made = network::interface_names();
            match links.iter().find(|entry| !made.contains(&entry.link)) {
                Some(entry) => Err(impossible(
                    "veth links",
                    format!("{} has no copy", entry.link),
                )),
                None => Ok(lacking),
            }
        })??;
        Ok(copy)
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
        let options = "--quiet --config-net --no-map-gw --ns-ifname world --runas 0 --netns-only \
            -t none -u none -T none -U none --netns";
        let words = [pasta]
            .into_iter()
            .chain(options.split(' ').map(Into::into));
        Ok(words.chain([self.outside.path()]).collect())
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
