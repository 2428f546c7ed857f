//! A host's links, addresses, routes and routing rules, in the words that `ip` takes.

use std::collections::BTreeMap;
use std::net::IpAddr;

use indexmap::IndexSet;
use ipnet::IpNet;
use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::core::base::text::is_among;

/// The kinds of link that `ip` can make again from its own listing, with the options that it lists
/// under the names that it takes.
const KINDS: &[(&str, &str)] = &[
    ("bridge", ""),
    ("dummy", ""),
    ("ifb", ""),
    ("veth", ""),
    ("bond", "mode miimon"),
    ("vlan", "protocol id"),
    ("macvlan", "mode"),
    ("ipvlan", "mode"),
    ("vrf", "table"),
];
const BRIDGE_SETTINGS: &str = "forward_delay hello_time max_age ageing_time stp_state priority \
    vlan_filtering mcast_snooping";
/// Parts of the names of what the kernel itself keeps changing in a bridge, a bond or their ports.
const MOVING: &str = "timer _id root topology state designated config_pending active perm_hwaddr \
    mii_status link_failure_count fdb_n_learned mcast_n_groups";
/// How the host's ends of containers' links are named. They come and go with their containers.
const CONTAINER_PORTS: [&str; 3] = ["veth", "cali", "lxc"];
const ROUTE_STATES: &str = "\\ linkdown dead offload trap rt_offload rt_trap rt_offload_failed \
    [detached] [unresolved]";

/// One thing that `ip` can add, remove or set.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Entry {
    pub part: Part,
    /// The link that it is, or belongs to. Empty for a route or a rule.
    pub link: String,
    pub words: String,
    pub is_v6: bool,
    /// The words for how long it has left. They don't count in a comparison.
    #[serde(default, skip_serializing_if = "String::is_empty")]
    lifetime: String,
}

/// What an entry is, in the order in which entries are added.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Part {
    /// Its words make it. There are none for a link that `ip` can't make.
    Link,
    Master,
    Setting,
    /// Up or down.
    State,
    Address,
    /// A route without a gateway.
    DirectRoute,
    Route,
    Rule,
}

impl Part {
    pub const ALL: [Self; 8] = [
        Self::Link,
        Self::Master,
        Self::Setting,
        Self::State,
        Self::Address,
        Self::DirectRoute,
        Self::Route,
        Self::Rule,
    ];
}

impl PartialEq for Entry {
    fn eq(&self, other: &Self) -> bool {
        self.identity() == other.identity()
    }
}

impl Eq for Entry {}

impl std::hash::Hash for Entry {
    fn hash<H: std::hash::Hasher>(&self, state: &mut H) {
        self.identity().hash(state);
    }
}

impl Entry {
    fn new(part: Part, link: &str, words: impl Into<String>) -> Self {
        Self {
            part,
            link: link.into(),
            words: words.into(),
            is_v6: false,
            lifetime: String::new(),
        }
    }

    fn identity(&self) -> (Part, &str, &str, bool) {
        (self.part, &self.link, &self.words, self.is_v6)
    }

    /// For what always has one value: which of a link's settings it is.
    pub fn setting(&self) -> Option<(Part, &str, &str)> {
        let name = match self.part {
            Part::Master | Part::State => "",
            Part::Setting if self.words.starts_with("alias ") => "alias",
            Part::Setting => self.words.rsplit_once(' ')?.0,
            _ => return None,
        };
        Some((self.part, &self.link, name))
    }

    /// The word that follows `name`.
    pub fn value(&self, name: &str) -> Option<&str> {
        self.words
            .split(' ')
            .skip_while(|word| *word != name)
            .nth(1)
    }

    /// A line for `ip -batch`.
    pub fn adding(&self) -> String {
        let Self { link, words, .. } = self;
        let lifetime = &self.lifetime;
        match self.part {
            Part::Link => format!("link add name {link} {words}"),
            Part::Master | Part::Setting | Part::State => format!("link set dev {link} {words}"),
            Part::Address => format!("address add {words}{lifetime} dev {link}"),
            Part::DirectRoute | Part::Route => format!("route append {words}{lifetime}"),
            Part::Rule => format!("rule add {words}"),
        }
    }

    /// `None` for a setting, which its next value replaces.
    pub fn removing(&self) -> Option<String> {
        let Self { link, words, .. } = self;
        Some(match self.part {
            Part::Link => format!("link delete dev {link}"),
            Part::Master | Part::Setting | Part::State => return None,
            Part::Address => format!("address delete {words} dev {link}"),
            Part::DirectRoute | Part::Route => format!("route delete {words}"),
            Part::Rule => format!("rule delete {words}"),
        })
    }
}

/// The network of one namespace.
#[derive(Clone, Debug, Default)]
pub struct Layout {
    pub entries: IndexSet<Entry>,
    /// For each link, the options that no entry holds.
    pub other_options: BTreeMap<String, String>,
}

/// The entries that go, and those that come.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Difference {
    pub from: Vec<Entry>,
    pub to: Vec<Entry>,
}

impl Difference {
    pub fn is_empty(&self) -> bool {
        self.from.is_empty() && self.to.is_empty()
    }

    /// What removes the entries that go, each with whether it is IPv6's.
    pub fn removals(&self) -> Vec<(bool, String)> {
        let going = self.from.iter().rev();
        Vec::from_iter(going.filter_map(|entry| Some((entry.is_v6, entry.removing()?))))
    }

    pub fn additions(&self, parts: &[Part]) -> Vec<(bool, String)> {
        let coming = self.to.iter().filter(|entry| parts.contains(&entry.part));
        coming.map(|entry| (entry.is_v6, entry.adding())).collect()
    }
}

fn word(value: &Value) -> Option<String> {
    match value {
        Value::String(text) => Some(text.clone()),
        Value::Number(number) => Some(number.to_string()),
        _ => None,
    }
}

/// ` name value` for each of the `names` that `object` has.
fn options(object: &Value, names: &str) -> String {
    let given = |name| Some(format!(" {name} {}", word(&object[name])?));
    names.split_whitespace().filter_map(given).collect()
}

impl Layout {
    /// From `ip -json -details address`, and the one-line listings of routes and rules for IPv4
    /// and for IPv6.
    pub fn parse(links: &str, routing: [&str; 2]) -> Result<Self, serde_json::Error> {
        let mut layout = Self::default();
        for link in serde_json::from_str::<Vec<Value>>(links)? {
            layout.add_link(&link);
        }
        for (listing, is_v6) in routing.into_iter().zip([false, true]) {
            let entries = listing.lines().filter_map(route_or_rule);
            let entries = entries.map(|entry| Entry { is_v6, ..entry });
            layout.entries.extend(entries);
        }
        layout.entries.sort_by_key(|entry| entry.part);
        Ok(layout)
    }

    fn add_link(&mut self, link: &Value) {
        let name = link["ifname"].as_str().unwrap_or_default();
        let kind = link["linkinfo"]["info_kind"].as_str().unwrap_or_default();
        let data = &link["linkinfo"]["info_data"];
        let addresses = link["addr_info"].as_array().into_iter().flatten();
        let addresses = Vec::from_iter(addresses.filter_map(|listed| address(name, listed)));
        let leads_elsewhere = link.get("link_netnsid").is_some();
        let is_a_port = CONTAINER_PORTS.iter().any(|start| name.starts_with(start));
        if name.is_empty() || leads_elsewhere && is_a_port && addresses.is_empty() {
            return;
        }
        let known = KINDS.iter().find(|(known, _)| *known == kind);
        let own_options = known.map_or("", |(_, names)| names);
        let making = match (known, link["link"].as_str()) {
            _ if leads_elsewhere => String::new(),
            (None, _) => String::new(),
            (_, Some(peer)) if kind == "veth" => format!("type veth peer name {peer}"),
            _ => format!(
                "{} type {kind}{}",
                options(link, "link"),
                options(data, own_options)
            ),
        };
        let has = |flag: &str| {
            link["flags"]
                .as_array()
                .is_some_and(|all| all.contains(&flag.into()))
        };
        let switch = |is_on| if is_on { "on" } else { "off" };
        let mut settings = vec![
            format!("promisc {}", switch(has("PROMISC"))),
            format!("arp {}", switch(!has("NOARP"))),
            format!("multicast {}", switch(has("MULTICAST"))),
            format!("txqueuelen {}", link["txqlen"].as_u64().unwrap_or(0)),
            format!("alias \"{}\"", link["ifalias"].as_str().unwrap_or_default()),
            options(link, "mtu"),
        ];
        settings.extend((link["link_type"] == "ether").then(|| options(link, "address")));
        let of_a_bridge = BRIDGE_SETTINGS.split(' ').filter(|_| kind == "bridge");
        let of_a_bridge = of_a_bridge.filter(|name| data.get(name).is_some());
        settings.extend(of_a_bridge.map(|name| format!("type bridge{}", options(data, name))));
        let master = word(&link["master"]).map_or("nomaster".into(), |its| format!("master {its}"));
        self.entries.extend([
            Entry::new(Part::Link, name, making.trim()),
            Entry::new(Part::Master, name, master),
            Entry::new(Part::State, name, if has("UP") { "up" } else { "down" }),
        ]);
        let settings = settings.iter();
        self.entries
            .extend(settings.map(|words| Entry::new(Part::Setting, name, words.trim())));
        self.entries.extend(addresses);

        let is_other = |(option, _): &(&String, &Value)| {
            !is_among(option, BRIDGE_SETTINGS)
                && !MOVING.split(' ').any(|part| option.contains(part))
        };
        let others = data.as_object().into_iter().flatten().filter(is_other);
        let others = others.map(|(option, value)| format!("{option} {value} "));
        let others = others.chain([options(link, "group")]).collect();
        self.other_options.insert(name.into(), others);
    }

    pub fn of(&self, part: Part) -> impl Iterator<Item = &Entry> {
        self.entries.iter().filter(move |entry| entry.part == part)
    }

    pub fn has_link(&self, name: &str) -> bool {
        self.of(Part::Link).any(|entry| entry.link == name)
    }

    /// Each with its link.
    pub fn addresses(&self) -> impl Iterator<Item = (&str, IpAddr)> {
        self.of(Part::Address).filter_map(|entry| {
            let address = entry.words.split([' ', '/']).next()?.parse().ok()?;
            Some((entry.link.as_str(), address))
        })
    }

    /// The networks that it has addresses in, each with its link.
    pub fn networks(&self) -> impl Iterator<Item = (&str, IpNet)> {
        self.of(Part::Address).filter_map(|entry| {
            Some((
                entry.link.as_str(),
                entry.words.split(' ').next()?.parse().ok()?,
            ))
        })
    }

    /// Each with its link.
    pub fn gateways(&self) -> IndexSet<(&str, IpAddr)> {
        let hops = self
            .of(Part::Route)
            .flat_map(|route| route.words.split("via ").skip(1));
        hops.filter_map(|hop| {
            let mut words = hop.split(' ').filter(|word| !word.starts_with("inet"));
            let gateway = words.next()?.parse().ok()?;
            Some((words.nth(1)?, gateway))
        })
        .collect()
    }

    pub fn difference_to(&self, other: &Self) -> Difference {
        Difference {
            from: self.entries.difference(&other.entries).cloned().collect(),
            to: other.entries.difference(&self.entries).cloned().collect(),
        }
    }

    /// As `difference` would leave it. A link takes all that belongs to it along.
    pub fn after(&self, difference: &Difference) -> Self {
        let going = IndexSet::<_>::from_iter(&difference.from);
        let replaced = IndexSet::<_>::from_iter(difference.to.iter().filter_map(Entry::setting));
        let is_deleted = |link: &str| {
            let is_it = |entry: &Entry| entry.part == Part::Link && entry.link == link;
            difference.from.iter().any(is_it)
        };
        let stays = |entry: &&Entry| match entry.setting() {
            _ if is_deleted(entry.value("dev").unwrap_or(&entry.link)) => false,
            Some(setting) => !replaced.contains(&setting),
            None => !going.contains(entry),
        };
        let entries = self.entries.iter().filter(stays).chain(&difference.to);
        let mut entries = IndexSet::from_iter(entries.cloned());
        entries.sort_by_key(|entry| entry.part);
        Self {
            entries,
            other_options: self.other_options.clone(),
        }
    }
}

/// `None` for one that the kernel makes and drops by itself.
fn address(link: &str, listed: &Value) -> Option<Entry> {
    let local = listed["local"].as_str()?;
    let is_v6 = listed["family"] == "inet6";
    let is_generated = local.contains("ff:fe")
        || listed["stable-privacy"] == true
        || listed["protocol"] == "kernel_ll";
    if is_v6 && listed["scope"] == "link" && is_generated || listed["temporary"] == true {
        return None;
    }
    let peer = word(&listed["address"]).map_or(String::new(), |peer| format!(" peer {peer}"));
    let mut words = format!("{local}{peer}/{}", listed["prefixlen"]);
    words += &options(listed, "metric broadcast");
    words.extend((listed["scope"] != "global").then(|| options(listed, "scope")));
    words.extend((listed["label"] != link).then(|| options(listed, "label")));
    let flags = ["nodad", "noprefixroute", "mngtmpaddr"].into_iter();
    words.extend(
        flags
            .filter(|flag| listed[flag] == true)
            .map(|flag| format!(" {flag}")),
    );
    let valid = &listed["valid_life_time"];
    let preferred = &listed["preferred_life_time"];
    let lifetime = format!(" valid_lft {valid} preferred_lft {preferred}");
    Some(Entry {
        is_v6,
        lifetime: String::from_iter((listed["dynamic"] == true).then_some(lifetime)),
        ..Entry::new(Part::Address, link, words)
    })
}

/// `None` for a route that the kernel makes and drops by itself.
fn route_or_rule(line: &str) -> Option<Entry> {
    let line = line.replace("lookup [l3mdev-table]", "l3mdev");
    let mut listed = line.split_whitespace();
    let mut words = Vec::new();
    let mut lifetime = String::new();
    while let Some(word) = listed.next() {
        match word {
            "expires" => lifetime = format!(" expires {}", listed.next()?.trim_end_matches("sec")),
            "nhid" | "error" => drop(listed.next()),
            _ if is_among(word, ROUTE_STATES) => {}
            _ => words.push(word),
        }
    }
    let first = *words.first()?;
    if let Some(priority) = first
        .strip_suffix(':')
        .filter(|it| it.parse::<u32>().is_ok())
    {
        let words = format!("pref {priority} {}", words[1..].join(" "));
        return Some(Entry::new(Part::Rule, "", words));
    }
    let words = words.join(" ");
    let is_automatic = is_among(
        first,
        "local broadcast anycast multicast fe80::/64 ff00::/8",
    );
    let part = if words.contains(" via ") {
        Part::Route
    } else {
        Part::DirectRoute
    };
    (!is_automatic || !words.contains(" proto kernel")).then(|| Entry {
        lifetime,
        ..Entry::new(part, "", words)
    })
}
