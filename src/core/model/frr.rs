//! FRR's running configuration, and the lines that lead from one state of it to another.

use indexmap::IndexMap;

use crate::core::base::secrets::sealed;
use crate::core::base::text::{self, is_among};

const VERSION: &str = "frr version ";
const HOSTNAME: &str = "hostname ";

/// The headings of the blocks around a line, and then the line.
type Place = Vec<String>;

/// Its lines in their order, each by its place with the secrets sealed.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Configuration(IndexMap<Place, Place>);

/// One line to type, in configuration mode.
#[derive(Debug, PartialEq)]
pub struct Order {
    /// The headings that lead to where it belongs.
    pub block: Vec<String>,
    pub line: String,
}

/// Whether this is a listing of FRR's.
pub fn has_listed(text: &str) -> bool {
    text.lines().take(10).any(|line| line.starts_with(VERSION))
}

impl Order {
    fn at(place: &[String], line: impl FnOnce(&str) -> String) -> Self {
        let (own, block) = place.split_last().expect("a place has its line");
        Self {
            block: block.into(),
            line: line(own),
        }
    }

    /// Some `no` forms take no value, so each is a word shorter than the last.
    pub fn spellings(&self) -> impl Iterator<Item = String> {
        let words = Vec::from_iter(self.line.split(' '));
        let fewest = match words[..] {
            // With fewer it would remove the neighbour.
            ["no", "neighbor", ..] => 4,
            ["no", ..] => 2,
            _ => words.len(),
        };
        (fewest.min(words.len())..=words.len())
            .rev()
            .map(move |length| words[..length].join(" "))
    }
}

impl std::fmt::Display for Order {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        self.block
            .iter()
            .try_for_each(|heading| write!(f, "{heading}; "))?;
        f.write_str(&self.line)
    }
}

impl Configuration {
    pub fn parse(text: &str) -> Self {
        let says_something = |line: &String| {
            let is_closing = is_among(line, "end exit") || line.starts_with("exit-");
            !(line.is_empty() || line.starts_with('!') || line.starts_with(VERSION) || is_closing)
        };
        let places = text::nested_lines(text)
            .map(|lines| Place::from_iter(lines.iter().map(|line| line.trim().into())));
        let places = places.filter(|place| place.iter().all(says_something));
        Self(
            places
                .map(|place| (place.iter().map(|line| sealed(line)).collect(), place))
                .collect(),
        )
    }

    /// The places that `other` lacks.
    fn beyond<'c>(
        &'c self,
        other: &'c Self,
    ) -> impl DoubleEndedIterator<Item = (&'c Place, &'c Place)> {
        self.0.iter().filter(|(key, _)| !other.0.contains_key(*key))
    }

    /// With the change from `old` to `new` made to it, and all else as it is.
    pub fn changed(&self, old: &Self, new: &Self) -> Self {
        let has_gone = |key: &[String]| old.0.contains_key(key) && !new.0.contains_key(key);
        let replaced = self.replacing(old, new);
        let stays = |(key, _): &(&Place, &Place)| {
            !replaced.contains(key) && !(1..=key.len()).any(|length| has_gone(&key[..length]))
        };
        let coming = new.beyond(old).flat_map(|(key, _)| {
            (1..=key.len()).filter_map(|length| new.0.get_key_value(&key[..length]))
        });
        let mut all = IndexMap::<Place, Place>::new();
        for (key, place) in self.0.iter().filter(stays).chain(coming) {
            // In `new`, a heading may be sealed.
            let depth = key.len() - 1;
            let block = all.get(&key[..depth]).map_or(&[][..], Vec::as_slice);
            let place = [block, &place[depth..]].concat();
            all.entry(key.clone()).or_insert(place);
        }
        Self(all)
    }

    /// Its lines that give a third value to a setting which has one in `old` and another in `new`.
    fn replacing<'c>(&'c self, old: &'c Self, new: &'c Self) -> Vec<&'c Place> {
        let shared_words = |one: &Place, other: &Place| {
            let depth = one.len() - 1;
            let is_beside = other.len() == one.len() && one[..depth] == other[..depth];
            let pairs = one[depth].split(' ').zip(other[other.len() - 1].split(' '));
            pairs.take_while(|(a, b)| is_beside && a == b).count()
        };
        let others = Vec::from_iter(
            self.beyond(old)
                .map(|(key, _)| key)
                .filter(|key| !new.0.contains_key(*key)),
        );
        let mut found = Vec::new();
        for (gone, _) in old
            .beyond(new)
            .filter(|(key, _)| !others.is_empty() && !self.0.contains_key(*key))
        {
            let name = new
                .beyond(old)
                .map(|(coming, _)| shared_words(gone, coming))
                .max();
            let name = name.filter(|&words| words > 0);
            found.extend(
                others
                    .iter()
                    .filter(|other| name.is_some_and(|words| shared_words(gone, other) >= words)),
            );
        }
        found
    }

    /// A line of someone else's that the change from `old` to `new` would lose, or another router's name.
    pub fn in_the_way(&self, old: &Self, new: &Self) -> Option<String> {
        let wanted = self.changed(old, new);
        let mut others = self
            .beyond(old)
            .map(|(key, _)| key)
            .filter(|key| !new.0.contains_key(*key));
        let found = others.find(|key| !wanted.0.contains_key(*key) || key[0].starts_with(HOSTNAME));
        found.map(|key| key.join("; "))
    }

    /// Not every block can be removed whole. `line_by_line` empties those that go.
    pub fn orders_for(&self, wanted: &Self, line_by_line: bool) -> Vec<Order> {
        let is_outermost =
            |key: &[String]| key.len() == 1 || wanted.0.contains_key(&key[..key.len() - 1]);
        let going = self
            .beyond(wanted)
            .rev()
            .filter(|(key, _)| line_by_line || is_outermost(key));
        // Without a name, its prompt would be "(null)".
        let name = wanted
            .0
            .values()
            .map(|place| &place[0])
            .rfind(|line| line.starts_with(HOSTNAME));
        let opposite = |line: &str| match (line.strip_prefix("no "), name) {
            (_, Some(name)) if line.starts_with(HOSTNAME) => name.clone(),
            (Some(plain), _) => plain.into(),
            (None, _) => format!("no {line}"),
        };
        let removals = going.map(|(_, place)| Order::at(place, opposite));
        let additions = wanted
            .beyond(self)
            .map(|(_, place)| Order::at(place, str::to_owned));
        removals.chain(additions).collect()
    }

    /// As FRR would list it, but for its closing lines.
    pub fn text(&self) -> String {
        let mut blocks = IndexMap::<&[String], Vec<&Place>>::new();
        for key in self.0.keys() {
            blocks.entry(&key[..key.len() - 1]).or_default().push(key);
        }
        let mut waiting = Vec::from_iter(blocks.get(&[][..]).into_iter().flatten().rev());
        let mut text = String::new();
        while let Some(&key) = waiting.pop() {
            text += &format!(
                "{:depth$}{}\n",
                "",
                self.0[key][key.len() - 1],
                depth = key.len() - 1
            );
            waiting.extend(blocks.get(&key[..]).into_iter().flatten().rev());
        }
        text
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    const OLD: &str = "frr version 8.4\nhostname A\nno ip forwarding\n!\ninterface lo\n \
        description a\nexit\nend\n";
    const NEW: &str = "hostname A\nhostname B\ninterface lo\n description b\nexit\nrouter bgp \
        1\n address-family ipv4 unicast\n  network 1.0.0.0/8\n exit-address-family\n";

    #[test]
    fn the_way_back_removes_before_it_adds() {
        let orders = Configuration::parse(NEW).orders_for(&Configuration::parse(OLD), false);
        assert_eq!(
            Vec::from_iter(orders.iter().map(Order::to_string)),
            [
                "no router bgp 1",
                "interface lo; no description b",
                "hostname A",
                "no ip forwarding",
                "interface lo; description a"
            ]
        );
    }

    #[test]
    fn what_others_have_done_since_is_kept_or_named() {
        let [old, new] = [OLD, NEW].map(Configuration::parse);
        for (now, expected) in [
            (format!("{NEW}ip route 2.0.0.0/8 blackhole"), None),
            (
                format!("{NEW} bgp router-id 1.1.1.1"),
                Some("router bgp 1; bgp router-id 1.1.1.1"),
            ),
            (
                NEW.replace("description b", "description c"),
                Some("interface lo; description c"),
            ),
            (NEW.replace("hostname B", "hostname Z"), Some("hostname Z")),
        ] {
            assert_eq!(
                Configuration::parse(&now).in_the_way(&new, &old).as_deref(),
                expected
            );
        }
    }

    proptest! {
        #![proptest_config(crate::core::seeded())]

        #[test]
        fn a_change_leads_there_and_back(texts in prop::array::uniform2("( {0,2}(a|b|no \
            c|password [xy])\n){0,8}")) {
            let [old, new] = texts.map(|text| Configuration::parse(&text));
            let there = old.changed(&old, &new);
            prop_assert!(there.orders_for(&new, true).is_empty());
            prop_assert_eq!(Configuration::parse(&there.changed(&new, &old).text()), old);
        }
    }
}
