//! What a trace found.

use std::fmt;
use std::net::SocketAddr;

use serde::Serialize;

use super::logic::Condition;
use super::walk::At;
use crate::core::base::text::printable;
use crate::core::model::netfilter::ruleset::{Rule, Source};

/// What becomes of a connection as a whole, as the user is told it.
#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Verdict {
    Accept,
    Drop,
    Reject,
    Diverted,
    Unknown,
}

/// How a packet is lost: in silence, or with a refusal to its sender.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Fate {
    Drop,
    Reject,
}

/// What happened to a packet at one point on its path.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Effect<'f> {
    Accept,
    Lost(Fate),
    Return,
    Continue,
    Jump(&'f str),
    Nat(SocketAddr),
    /// Listed only because that rests on an assumption.
    NoMatch,
    /// Lost by no rule's verdict.
    Astray(&'static str),
}

impl fmt::Display for Effect<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Accept => f.write_str("accept"),
            Self::Lost(Fate::Drop) | Self::Astray(_) => f.write_str("drop"),
            Self::Lost(Fate::Reject) => f.write_str("reject"),
            Self::Return => f.write_str("return"),
            Self::Continue => f.write_str("continue"),
            Self::Jump(chain) => write!(f, "jump {}", printable(chain)),
            Self::Nat(to) if to.ip().is_unspecified() => {
                write!(f, "nat to this host, port {}", to.port())
            }
            Self::Nat(to) => write!(f, "nat to {to}"),
            Self::NoMatch => f.write_str("no match"),
        }
    }
}

/// One rule or policy that a packet met.
#[derive(Clone, Copy)]
pub struct Hit<'f> {
    pub packet: &'static str,
    pub from_client: bool,
    pub at: Option<At<'f>>,
    pub effect: Effect<'f>,
    pub(super) when: Condition,
}

impl<'f> Hit<'f> {
    /// `None` for a policy, and for what happens outside the rules.
    pub fn rule(&self) -> Option<&'f Rule> {
        Some(self.at?.rule?.1)
    }

    /// Whether it is at this very rule, and not at one like it.
    pub fn is_at(&self, rule: &Rule) -> bool {
        self.rule().is_some_and(|own| std::ptr::eq(own, rule))
    }

    /// Whether the packet gets here however the undecided matches turn out.
    pub fn is_certain(&self) -> bool {
        self.when == Condition::ALWAYS
    }

    /// Where and why, for rules that are not in force yet.
    pub fn foreseen(&self) -> String {
        match self.at {
            Some(at) if at.rule.is_none() && self.effect == Effect::Lost(Fate::Drop) => {
                format!("{at}: no rule matches, and the policy would be DROP")
            }
            _ => self.to_string(),
        }
    }

    /// The same, with the packet's name if that is none of the connection's own.
    pub fn explained(&self) -> String {
        if ["incoming ", "outgoing "]
            .iter()
            .any(|start| self.packet.starts_with(start))
        {
            format!("the {} is lost at {}", self.packet, self.foreseen())
        } else {
            self.foreseen()
        }
    }

    /// The rule, the policy or the cause.
    pub fn text(&self) -> String {
        match (self.rule(), self.effect) {
            (Some(rule), _) => rule.to_string(),
            (None, Effect::Astray(cause)) => cause.into(),
            (None, Effect::Accept) => "no rule matches, and the policy is ACCEPT".into(),
            (None, _) => "no rule matches, and the policy is DROP".into(),
        }
    }
}

impl fmt::Display for Hit<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.at {
            Some(at) => write!(f, "{at}: {}", self.text()),
            None => f.write_str(&self.text()),
        }
    }
}

impl At<'_> {
    pub(super) fn describe_doubt(&self, what: &str) -> String {
        match self.rule {
            Some((_, rule)) if what.starts_with("wh") => format!("{self}: {rule} ({what})"),
            Some((_, rule)) => format!("{self}: {rule}"),
            None => format!("{self}: {what}"),
        }
    }
}

impl fmt::Display for At<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        // iptables leaves the filter table unsaid.
        let table = if self.table.label == "filter" {
            String::new()
        } else {
            format!("{} ", self.table.label)
        };
        f.write_str(&printable(&format!("{table}{}", self.chain)))?;
        match self.rule {
            Some((number, rule)) => match (&rule.source, rule.handle) {
                (Source::Nft(_), Some(handle)) => write!(f, " rule {number} (handle {handle})"),
                _ => write!(f, " rule {number}"),
            },
            None => Ok(()),
        }
    }
}

/// The point at which a packet may be lost, and whether NAT had diverted it by then.
#[derive(Clone, Copy)]
pub struct Loss<'f> {
    pub hit: Hit<'f>,
    pub was_diverted: bool,
}

/// The rules that a connection met, where it may be lost, and which servers it may reach.
#[derive(Default)]
pub struct Trace<'f> {
    pub path: Vec<Hit<'f>>,
    pub(super) losses: Vec<Loss<'f>>,
    /// Each server that the connection may work with, and when it does.
    pub(super) served_by: Vec<(SocketAddr, Condition)>,
}

impl Trace<'_> {
    /// Where the connection is first lost, on any way.
    pub fn first_loss(&self) -> Option<Hit<'_>> {
        self.losses.first().map(|loss| loss.hit)
    }

    /// The rules that send its first packet on, translate it or accept it, in their order.
    pub fn deciding_rules(&self) -> impl Iterator<Item = &Hit<'_>> {
        let first = self.path.first().map(|hit| hit.packet);
        let own = self
            .path
            .iter()
            .filter(move |hit| Some(hit.packet) == first);
        own.filter(|hit| {
            matches!(
                hit.effect,
                Effect::Accept | Effect::Jump(_) | Effect::Nat(_)
            ) && hit.rule().is_some()
        })
    }

    pub fn servers(&self) -> impl Iterator<Item = SocketAddr> {
        self.served_by.iter().map(|&(server, _)| server)
    }
}

/// What a change does to a connection.
pub enum Impact<'f> {
    /// Whatever the undecided matches do, it works no worse than before.
    Harmless,
    Cut(Hit<'f>),
    /// That depends on these things, which can't be decided.
    MayCut(Vec<String>),
}
