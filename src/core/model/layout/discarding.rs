//! The routes and routing rules that may throw one address's packets away.

use std::net::IpAddr;

use super::{Difference, Entry, Layout, Part};
use crate::core::base::text::is_among;
use crate::core::model::netfilter;

const DISCARDING: &str = "blackhole unreachable prohibit";

impl Entry {
    /// The word for the network around `address` that it leads to, or that a rule has after `end`.
    fn naming(&self, address: IpAddr, end: &str) -> Option<&str> {
        let named = match self.part {
            Part::Rule if !self.words.contains(" not ") => self.value(end)?,
            Part::Route | Part::DirectRoute if end == "to" => self
                .words
                .split(' ')
                .find(|word| !is_among(word, DISCARDING))?,
            _ => return None,
        };
        netfilter::network_around(address, named).map(|_| named)
    }

    fn discards(&self) -> bool {
        let is_looped =
            self.device() == "lo" || self.value("via").is_some_and(|it| it.starts_with("127."));
        is_looped || self.words.split(' ').any(|word| is_among(word, DISCARDING))
    }

    /// Whether it is about `address` and no other.
    pub fn names_just(&self, address: IpAddr) -> bool {
        let mut named = ["to", "from"]
            .into_iter()
            .filter_map(|end| self.naming(address, end));
        named.any(|word| netfilter::network(word) == Some(address.into()))
    }
}

impl Layout {
    /// Those that single `address` out. `end` is `to` for what goes there, and `from` for what comes.
    pub fn suspects(&self, address: IpAddr, end: &str) -> Vec<Entry> {
        let leads_to_a_discard = |rule: &Entry| {
            let in_its_table = |route: &&Entry| {
                route.value("table").is_some() && route.value("table") == rule.value("lookup")
            };
            self.entries
                .iter()
                .filter(in_its_table)
                .any(Entry::discards)
        };
        let is_one = |entry: &&Entry| {
            entry.naming(address, end).is_some()
                && entry.value("sport").or(entry.value("dport")).is_none()
                && (entry.discards() || entry.part == Part::Rule && leads_to_a_discard(entry))
        };
        self.entries.iter().filter(is_one).cloned().collect()
    }

    /// What has `entry` pass over `address`, and treat the rest of its network as before.
    pub fn sparing(&self, address: IpAddr, entry: &Entry) -> Difference {
        let named = entry
            .naming(address, "to")
            .or(entry.naming(address, "from"));
        let pieces = named
            .and_then(netfilter::network)
            .map(|net| netfilter::all_but(address, net));
        let with = |piece: String| {
            let words = entry
                .words
                .split(' ')
                .map(|word| if Some(word) == named { &piece } else { word });
            Entry {
                words: Vec::from_iter(words).join(" "),
                ..entry.clone()
            }
        };
        // A route for just such a piece has had those packets all along.
        let is_free = |piece: &Entry| {
            let place = |it: &Entry| {
                it.rank()
                    .map(|(_, _, [to, table, _])| [to, table].map(|it| it.map(String::from)))
            };
            piece.part == Part::Rule || self.entries.iter().all(|it| place(it) != place(piece))
        };
        Difference {
            from: vec![entry.clone()],
            to: pieces
                .into_iter()
                .flatten()
                .map(with)
                .filter(is_free)
                .collect(),
        }
    }
}
