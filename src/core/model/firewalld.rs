//! What firewalld has in force, as the options of firewall-cmd that make it so.

use std::collections::BTreeSet;
use std::fmt;
use std::net::IpAddr;

use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::core::base::text::is_among;
use crate::core::model::netfilter::{self, numbers};

pub const FOLDER: &str = "/etc/firewalld";
pub const TARGET: &str = "target";
pub const DEFAULT_ZONE: &str = "default-zone";
pub const RICH_RULE: &str = "rich-rule";
pub const PANIC: &str = "panic";
pub const DIRECT: &str = "--direct";
/// A part of what a service stands for.
pub const SERVICE_PORT: &str = "service-port";
/// The kinds that come only by a reload, and that handrail can't bring back that way.
const LOADED: &str = "type priority ingress-priority egress-priority service-port log-denied";
/// Each key of a zone's or a policy's settings on D-Bus, with its kind.
const KINDS: [(&str, &str); 20] = [
    ("services", "service"),
    ("ports", "port"),
    ("source_ports", "source-port"),
    ("forward_ports", "forward-port"),
    ("protocols", "protocol"),
    ("icmp_blocks", "icmp-block"),
    ("icmp_block_inversion", "icmp-block-inversion"),
    ("masquerade", "masquerade"),
    ("forward", "forward"),
    ("interfaces", "interface"),
    ("sources", "source"),
    ("rules_str", "rich-rule"),
    ("rich_rules", "rich-rule"),
    ("ingress_zones", "ingress-zone"),
    ("egress_zones", "egress-zone"),
    ("disable", "disable"),
    ("target", TARGET),
    ("priority", "priority"),
    ("ingress_priority", "ingress-priority"),
    ("egress_priority", "egress-priority"),
];
/// For one command line.
const MOST_AT_ONCE: usize = 500;

/// One thing, such as a port of a zone.
#[derive(Clone, Debug, PartialEq, Eq, Hash, PartialOrd, Ord, Serialize, Deserialize)]
pub struct Setting {
    /// The option that says what it belongs to, as in `--zone=public`. Empty for the whole daemon.
    pub scope: String,
    /// As in `--add-KIND`.
    pub kind: String,
    /// Empty for a switch. Only a direct rule has several words.
    pub value: Vec<String>,
}

/// All of them.
pub type Settings = BTreeSet<Setting>;

/// What goes, and what comes.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Difference {
    pub removed: Settings,
    pub added: Settings,
}

impl Setting {
    pub fn new<S: AsRef<str>>(scope: &str, kind: &str, value: impl IntoIterator<Item = S>) -> Self {
        Self {
            scope: scope.into(),
            kind: kind.into(),
            value: value.into_iter().map(|word| word.as_ref().into()).collect(),
        }
    }

    /// Those of one zone or policy, from its dictionary.
    pub fn all_in<'v>(scope: &'v str, listed: &'v Value) -> impl Iterator<Item = Self> + 'v {
        KINDS.into_iter().flat_map(move |(key, kind)| {
            let one = |item: &Value| match &words_of(item)[..] {
                [port, protocol] => Self::new(scope, kind, [format!("{port}/{protocol}")]),
                [port, protocol, to_port, to_address] => {
                    let mut value = format!("port={port}:proto={protocol}");
                    let ends = [("toport", to_port), ("toaddr", to_address)].into_iter();
                    value.extend(
                        ends.filter(|(_, it)| !it.is_empty())
                            .map(|(name, it)| format!(":{name}={it}")),
                    );
                    Self::new(scope, kind, [value])
                }
                words => Self::new(scope, kind, words),
            };
            match &listed[key] {
                Value::Null | Value::Bool(false) => Vec::new(),
                Value::Array(items) => items.iter().map(one).collect(),
                item => vec![one(item)],
            }
        })
    }

    pub fn word(&self) -> &str {
        self.value.first().map_or("", String::as_str)
    }

    /// The options that add or remove it, without its scope. `None` if no option does.
    pub fn options(&self, adds: bool) -> Option<Vec<String>> {
        let option = format!("--{}-{}", if adds { "add" } else { "remove" }, self.kind);
        Some(match self.kind.as_str() {
            PANIC => vec![format!("--panic-{}", if adds { "on" } else { "off" })],
            DEFAULT_ZONE if adds => vec![format!("--set-default-zone={}", self.word())],
            DEFAULT_ZONE | TARGET => return None,
            kind if is_among(kind, LOADED) => return None,
            _ if self.scope == DIRECT || self.value.is_empty() => {
                [&[option], &self.value[..]].concat()
            }
            _ => vec![format!("{option}={}", self.word())],
        })
    }

    /// If it names the `address`, a network around it, or its `mac`: those that name all the others.
    pub fn sparing(&self, address: IpAddr, mac: Option<u128>) -> Option<Vec<Self>> {
        let named = match self.kind.as_str() {
            "source" | "entry" => self.word(),
            RICH_RULE => self
                .attribute("source address")
                .or(self.attribute("source mac"))?,
            _ => self
                .value
                .iter()
                .skip_while(|word| !is_among(word, "-s --source"))
                .nth(1)?,
        };
        if mac.is_some() && numbers::mac(named) == mac {
            return Some(Vec::new());
        }
        let pieces = netfilter::all_but(address, netfilter::network_around(address, named)?);
        let with = |piece: String| {
            Self::new(
                &self.scope,
                &self.kind,
                self.value
                    .iter()
                    .map(|word| word.replacen(named, &piece, 1)),
            )
        };
        Some(pieces.into_iter().map(with).collect())
    }

    /// Of a rich rule, as in `port port`.
    pub fn attribute(&self, name: &str) -> Option<&str> {
        self.word()
            .split_once(&format!(" {name}=\""))?
            .1
            .split('"')
            .next()
    }

    /// Whether its zone, policy or set exists for as long as it has this.
    fn defines_its_scope(&self) -> bool {
        is_among(&self.kind, "target type")
    }
}

/// Every text in a value of D-Bus's, however deep.
pub fn words_of(value: &Value) -> Vec<String> {
    match value {
        Value::Array(items) => items.iter().flat_map(words_of).collect(),
        other => Vec::from_iter(other.as_str().map(Into::into)),
    }
}

impl fmt::Display for Setting {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let own = [std::slice::from_ref(&self.kind), &self.value]
            .concat()
            .join(" ");
        match self.scope.trim_start_matches('-').split_once('=') {
            Some((noun, name)) => write!(f, "{own} of the {noun} {name}"),
            None => f.write_str(&own),
        }
    }
}

impl Difference {
    pub fn between(old: &Settings, new: &Settings) -> Self {
        Self {
            removed: old - new,
            added: new - old,
        }
    }

    pub fn is_empty(&self) -> bool {
        self.removed.is_empty() && self.added.is_empty()
    }

    /// The zone that it sends clients to, if it moves any.
    pub fn new_zone(&self) -> Option<&str> {
        self.added.iter().find_map(|it| match it.kind.as_str() {
            DEFAULT_ZONE => Some(it.word()),
            "interface" | "source" | TARGET => it.scope.strip_prefix("--zone="),
            _ => None,
        })
    }

    pub fn applied_to(&self, settings: &Settings) -> Settings {
        &(settings - &self.removed) | &self.added
    }

    /// The part that can be done and undone, and what is lost for good. A new zone stays after an
    /// undo, with nothing in it.
    pub fn reversible(old: &Settings, new: &Settings) -> (Self, Vec<Setting>) {
        let Self { removed, mut added } = Self::between(old, new);
        let has_scope = |all: &Settings, scope: &str| all.iter().any(|it| it.scope == scope);
        let gone = removed
            .iter()
            .filter(|it| it.defines_its_scope() && !has_scope(new, &it.scope));
        let gone = Vec::from_iter(gone.cloned());
        let is_loaded = |it: &&Setting| is_among(&it.kind, LOADED);
        let changed = removed.iter().chain(&added).filter(is_loaded);
        let changed = changed.filter(|it| has_scope(old, &it.scope) && has_scope(new, &it.scope));
        let lost = Vec::from_iter(changed.chain(&gone).cloned());
        let stays =
            |it: &&Setting| !is_loaded(it) && gone.iter().all(|other| other.scope != it.scope);
        let removed = removed.iter().filter(stays).cloned().collect();
        added.retain(|it| !is_loaded(&it) && (it.kind != TARGET || has_scope(old, &it.scope)));
        (Self { removed, added }, lost)
    }

    /// The arguments for firewall-cmd, a run at a time. They leave targets as they are.
    pub fn commands(&self) -> Vec<Vec<String>> {
        let mut commands = Vec::new();
        // In a panic it takes no other order, and a direct rule needs its chain.
        let rank = |it: &&Setting| (it.kind == PANIC, it.kind != "chain");
        for (settings, adds) in [(&self.removed, false), (&self.added, true)] {
            let mut settings = Vec::from_iter(settings);
            settings.sort_by_key(rank);
            if !adds {
                settings.reverse();
            }
            let go_together = |one: &&Setting, next: &&Setting| {
                (&one.scope, &one.kind) == (&next.scope, &next.kind) && one.scope != DIRECT
            };
            for alike in settings
                .chunk_by(go_together)
                .flat_map(|all| all.chunks(MOST_AT_ONCE))
            {
                let options =
                    Vec::from_iter(alike.iter().filter_map(|it| it.options(adds)).flatten());
                let scope = Some(alike[0].scope.clone()).filter(|it| !it.is_empty());
                commands.extend(
                    (!options.is_empty()).then(|| scope.into_iter().chain(options).collect()),
                );
            }
        }
        commands
    }
}

/// Whether `word` is that option, or as much of it as firewall-cmd would take for it.
pub fn is_option(word: &str, option: &str) -> bool {
    let name = word.split('=').next().unwrap_or_default();
    name.len() > "--".len() && option.starts_with(name)
}

/// Whether firewall-cmd, given these, has the daemon load its saved settings.
pub fn reloads(words: &[String]) -> bool {
    let options = [
        "--reload",
        "--complete-reload",
        "--set-log-denied",
        "--reset-to-defaults",
    ];
    words
        .iter()
        .any(|word| options.iter().any(|option| is_option(word, option)))
}
