//! A host's links, addresses, routes and routing rules, in the words that `ip` takes.

mod discarding;
mod entry;
mod listing;
mod maintained;
pub mod saved;

use std::collections::{BTreeMap, HashMap, VecDeque};
use std::net::IpAddr;

use indexmap::IndexSet;
use ipnet::IpNet;
use serde::{Deserialize, Serialize};

pub use self::entry::{Entry, Part};
pub use self::maintained::Since;

/// The network of one namespace.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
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

impl Layout {
    pub fn of(&self, part: Part) -> impl Iterator<Item = &Entry> {
        self.entries.iter().filter(move |entry| entry.part == part)
    }

    pub fn has_link(&self, name: &str) -> bool {
        self.of(Part::Link).any(|entry| entry.link == name)
    }

    pub fn is_ethernet(&self, link: &str) -> bool {
        self.of(Part::Setting)
            .any(|it| it.link == link && it.words.starts_with("address "))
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

    /// An entry can only be added after those of its rank. So from the first of a rank that differs,
    /// all go and come again.
    pub fn difference_to(&self, other: &Self) -> Difference {
        Difference {
            from: self.beyond(other),
            to: other.beyond(self),
        }
    }

    fn beyond<'l>(&'l self, other: &'l Self) -> Vec<Entry> {
        let mut queues = HashMap::<_, VecDeque<_>>::new();
        for entry in &other.entries {
            queues.entry(entry.rank()).or_default().push_back(entry);
        }
        let differs = |entry: &&'l Entry| match entry.rank() {
            None => !other.entries.contains(*entry),
            rank => {
                let queue = queues.entry(rank).or_default();
                let differs = queue.pop_front() != Some(entry);
                queue.truncate(if differs { 0 } else { queue.len() });
                differs
            }
        };
        self.entries.iter().filter(differs).cloned().collect()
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
            _ if is_deleted(entry.device()) => false,
            Some(setting) => !replaced.contains(&setting),
            None => !going.contains(entry),
        };
        let entries = self.entries.iter().filter(stays).chain(&difference.to);
        self.with_entries(entries.cloned().collect())
    }

    /// Without those addresses and routes.
    pub fn without(&self, lost: &[&Entry]) -> Self {
        let staying = self.entries.iter().filter(|entry| !lost.contains(entry));
        self.with_entries(staying.cloned().collect())
    }

    fn with_entries(&self, mut entries: IndexSet<Entry>) -> Self {
        entries.sort_by_key(|entry| entry.part);
        Self {
            entries,
            other_options: self.other_options.clone(),
        }
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use serde_json::Value;

    use super::*;

    fn lines(v4: &str, v6: &str) -> Vec<String> {
        let layout = Layout::parse("[]", [v4, v6]).unwrap();
        layout.entries.iter().map(Entry::adding).collect()
    }

    #[test]
    fn a_listing_becomes_the_lines_that_make_it_in_an_order_that_works() {
        let v4 = "default via 10.0.0.9 dev eth0 proto dhcp metric 100 linkdown
            10.0.0.0/24 dev eth0 proto kernel scope link src 10.0.0.1
            local 10.0.0.1 dev eth0 table local proto kernel scope host src 10.0.0.1
            100:\tfrom all iif gone [detached] lookup 7";
        let v6 =
            "default nhid 7 via fe80::1 dev eth0 proto ra metric 1024 expires 1700sec pref medium
            fe80::/64 dev eth0 proto kernel metric 256 pref medium";
        assert_eq!(
            lines(v4, v6),
            [
                "route append 10.0.0.0/24 dev eth0 proto kernel scope link src 10.0.0.1",
                "route append default via 10.0.0.9 dev eth0 proto dhcp metric 100",
                "route append default via fe80::1 dev eth0 proto ra metric 1024 pref medium expires 1700",
                "rule add pref 100 from all iif gone lookup 7",
            ]
        );
    }

    fn any_layout() -> impl Strategy<Value = Layout> {
        let link = (
            1400..1402,
            prop::bool::ANY,
            prop::collection::btree_set(1..4, 0..3),
        );
        prop::collection::btree_map("[abc]", link, 0..3).prop_map(|links| {
            let mut routes = String::new();
            let listed = Value::from_iter(links.iter().map(|(name, (mtu, is_up, hosts))| {
                routes.extend(
                    hosts
                        .iter()
                        .map(|host| format!("10.{host}.0.0/16 dev {name}\n")),
                );
                let address =
                    |host| serde_json::json!({"local": format!("10.0.0.{host}"), "prefixlen": 8});
                serde_json::json!({
                    "ifname": name,
                    "mtu": mtu,
                    "flags": Vec::from_iter(is_up.then_some("UP")),
                    "linkinfo": {"info_kind": "bridge"},
                    "addr_info": Value::from_iter(hosts.iter().map(address)),
                })
            }));
            Layout::parse(&listed.to_string(), [&routes, ""]).unwrap()
        })
    }

    proptest! {
        #![proptest_config(crate::core::seeded())]

        #[test]
        fn a_difference_leads_there_and_back(old in any_layout(), new in any_layout()) {
            let Difference { from, to } = old.difference_to(&new);
            let there = old.after(&old.difference_to(&new));
            prop_assert_eq!(&there.entries, &new.entries);
            prop_assert_eq!(there.after(&Difference { from: to, to: from }).entries, old.entries);
        }

        #[test]
        fn no_listing_makes_it_panic(words in prop::collection::vec("via|dev|expires|1:|nhid|\n|\\PC{0,3}", 0..9)) {
            let listing = words.join(" ");
            let layout = Layout::parse("[{}, {\"ifname\": \"a\"}]", [&listing, &listing]).unwrap();
            prop_assert!(layout.gateways().len() <= words.len());
        }
    }
}
