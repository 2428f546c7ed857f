//! One language for rules, whichever program wrote them. iptables and nftables both compile to it.

mod relation;
mod set;
mod shortcuts;
mod statement;

use std::collections::HashMap;
use std::fmt;
use std::hash::{DefaultHasher, Hash, Hasher};
use std::rc::Rc;

use indexmap::IndexMap;

pub use self::set::{Data, Element, Set, Span, address_value, interface_span, interface_value};
pub use self::shortcuts::Shortcuts;
pub use self::statement::{BitOp, Expr, Field, Register, Side, Statement, Test, Verdict};
use super::{Family, iptables, nft};

/// Every table that the kernel would consult.
pub type Firewall = Vec<Rc<Table>>;

/// A compiled table, whose chains can jump to one another by name.
#[derive(Clone, Debug)]
pub struct Table {
    /// As its own program names it: `filter`, `inet firewalld`.
    pub label: String,
    pub layer: Layer,
    pub chains: IndexMap<String, Chain>,
}

/// Which packets a table sees.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Layer {
    Ip(Family),
    /// Both IP versions.
    Inet,
    Device,
    Bridge,
    Arp,
}

/// A point on a packet's way through the kernel at which chains are run.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Hook {
    Ingress,
    Prerouting,
    Input,
    Forward,
    Output,
    Postrouting,
    Egress,
}

impl Hook {
    pub fn named(name: &str) -> Option<Self> {
        Some(match name.to_ascii_lowercase().as_str() {
            "ingress" => Self::Ingress,
            "prerouting" => Self::Prerouting,
            "input" => Self::Input,
            "forward" => Self::Forward,
            "output" => Self::Output,
            "postrouting" => Self::Postrouting,
            "egress" => Self::Egress,
            _ => return None,
        })
    }

    /// The end of a packet that NAT rewrites here.
    pub fn nat_side(self) -> Side {
        if matches!(self, Self::Prerouting | Self::Output) {
            Side::Destination
        } else {
            Side::Source
        }
    }
}

/// Compiled rules in order, which run at a hook or when another chain jumps to them.
#[derive(Clone, Debug, Default)]
pub struct Chain {
    pub base: Option<Base>,
    pub rules: Vec<Rule>,
    pub shortcuts: Shortcuts,
}

/// Where the kernel calls a chain.
#[derive(Clone, Debug)]
pub struct Base {
    pub hook: Hook,
    pub priority: i32,
    pub is_nat: bool,
    pub policy: iptables::Policy,
    /// It is called only when all of these hold.
    pub conditions: Vec<Test>,
}

/// A compiled rule: what it tests and does, and what it was compiled from.
#[derive(Clone, Debug)]
pub struct Rule {
    /// Run in order, until a test fails or a verdict is reached.
    pub statements: Rc<[Statement]>,
    /// A field that it tests before it does or doubts anything, and the values that can pass. With
    /// this, a trace gets past most of a long list of bans without looking into them.
    pub gate: Option<(Field, Span)>,
    pub source: Source,
    /// The kernel's number for it, if it is in nf_tables.
    pub handle: Option<u64>,
    /// The same for rules that do the same, however they were spelled.
    pub fingerprint: u64,
    /// How many rules before it in its chain have that fingerprint.
    pub twins_before: u32,
}

/// What a compiled rule was made from, kept so that it can be shown as it was written.
#[derive(Clone, Debug)]
pub enum Source {
    Iptables(iptables::Rule),
    Nft(Rc<serde_json::Value>),
    /// It stands for a table that could not be read, for this reason.
    Unread(String),
}

impl Table {
    /// A table that may mark or drop any packet.
    pub fn unread(label: &str, reason: &str) -> Self {
        let statements = vec![
            Statement::Assign(Register::Mark, None),
            Statement::Verdict(Verdict::Opaque(reason.into())),
        ];
        let rule = Rule::new(statements, Source::Unread(reason.into()), None);
        let chains =
            [("prerouting", Hook::Prerouting), ("output", Hook::Output)].map(|(name, hook)| {
                let base = Base {
                    hook,
                    priority: i32::MIN,
                    is_nat: false,
                    policy: Default::default(),
                    conditions: Vec::new(),
                };
                (name.into(), Chain::new(Some(base), vec![rule.clone()]))
            });
        Self {
            label: label.into(),
            layer: Layer::Inet,
            chains: chains.into(),
        }
    }

    pub fn rules(&self) -> impl Iterator<Item = &Rule> {
        self.chains.values().flat_map(|chain| &chain.rules)
    }

    pub fn why_unread(&self) -> Option<&str> {
        match &self.rules().next()?.source {
            Source::Unread(reason) => Some(reason),
            _ => None,
        }
    }
}

impl Chain {
    pub fn new(base: Option<Base>, mut rules: Vec<Rule>) -> Self {
        let mut seen = HashMap::with_capacity(rules.len());
        for rule in &mut rules {
            let count = seen.entry(rule.fingerprint).or_insert(0);
            rule.twins_before = *count;
            *count += 1;
        }
        Self {
            base,
            rules,
            shortcuts: Shortcuts::default(),
        }
    }
}

impl Rule {
    pub fn new(statements: Vec<Statement>, source: Source, handle: Option<u64>) -> Self {
        let fingerprint = statements.iter().map(hash).fold(0, u64::wrapping_add);
        Self {
            gate: relation::gate(&statements),
            statements: statements.into(),
            source,
            handle,
            fingerprint,
            twins_before: 0,
        }
    }

    /// Whether nft lists a part of it that only iptables can spell out.
    pub fn has_iptables_part(&self) -> bool {
        let Source::Nft(statements) = &self.source else {
            return false;
        };
        let mut statements = statements.as_array().into_iter().flatten();
        statements.any(|statement| statement.get("xt").is_some())
    }

    /// Whether it can do more to a packet than count or log it.
    pub fn has_effect(&self) -> bool {
        self.statements
            .iter()
            .any(|statement| !matches!(statement, Statement::Test(_)))
    }
}

impl fmt::Display for Rule {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match &self.source {
            Source::Iptables(rule) => rule.fmt(f),
            Source::Nft(rule) => f.write_str(&nft::rule_text(rule)),
            Source::Unread(reason) => write!(f, "its rules can't be read: {reason}"),
        }
    }
}

pub fn hash(value: impl Hash) -> u64 {
    let mut hasher = DefaultHasher::new();
    value.hash(&mut hasher);
    hasher.finish()
}
