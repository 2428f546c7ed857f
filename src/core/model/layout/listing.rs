//! Reads `ip`'s listings.

use serde_json::Value;

use super::{Entry, Layout, Part};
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
            format!("allmulticast {}", switch(has("ALLMULTI"))),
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
        let others = others
            .chain([options(link, "group"), link["altnames"].to_string()])
            .collect();
        self.other_options.insert(name.into(), others);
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
    let is_retired = listed["deprecated"] == true && listed["dynamic"] != true;
    words.extend(is_retired.then_some(" preferred_lft 0"));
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
