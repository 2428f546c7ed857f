//! Steps: the plain data that every change is made of. Each kind has a file for all that it does.

pub mod iptables;
mod view;

use std::collections::HashMap;

use serde::{Deserialize, Serialize};

use self::iptables::IptablesStep;
pub use self::view::View;
use crate::core::host::Host;
use crate::core::netfilter::iptables::RuleId;
use crate::core::problem::Problem;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(tag = "kind", rename_all = "snake_case")]
pub enum Step {
    Iptables(IptablesStep),
}

/// How a step stands to one state of the host.
pub enum Fit {
    /// Still to do. This is the step as it has to be done in that state.
    Needed(Step),
    /// Already so; the text says how that is known.
    InEffect(String),
    /// It can't be done in that state.
    Conflict(Problem),
    /// The state can't be read.
    Unseen(Problem),
}

/// A step in words.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Description {
    pub summary: String,
    pub command: String,
    /// The thing that it changes.
    pub target: String,
    pub before: Option<String>,
    pub after: Option<String>,
}

/// The kernel gives a rule a new id when it is put back; these lead from old ids to new.
pub type Renames = HashMap<RuleId, Option<RuleId>>;

impl Step {
    pub fn describe(&self, host: &Host) -> Description {
        match self {
            Self::Iptables(step) => step.describe(host),
        }
    }

    /// The word by which the safeguards know what this step touches.
    pub fn subject(&self) -> &'static str {
        match self {
            Self::Iptables(_) => "firewall",
        }
    }

    /// `None` when what the step replaces could not be read.
    pub fn inverse(&self) -> Option<Self> {
        match self {
            Self::Iptables(step) => step.inverse().map(Self::Iptables),
        }
    }

    pub fn fit(&self, view: &View) -> Fit {
        match self {
            Self::Iptables(step) => step.fit(view),
        }
    }

    /// Makes `view` show the host as this step would leave it.
    pub fn predict(&self, view: &mut View) {
        match self {
            Self::Iptables(step) => step.predict(view),
        }
    }

    pub fn apply(&self, host: &Host) -> Result<(), Problem> {
        match self {
            Self::Iptables(step) => step.apply(host),
        }
    }

    /// Checks that the host went from `before` to `after` as it should, and gives the step as done.
    pub fn verify(&self, before: &View, after: &View) -> Result<Self, Problem> {
        match self {
            Self::Iptables(step) => step.verify(before, after).map(Self::Iptables),
        }
    }

    /// Whether what this step touches is known to be the same in both views.
    pub fn is_untouched(&self, before: &View, after: &View) -> bool {
        match self {
            Self::Iptables(step) => step.is_untouched(before, after),
        }
    }

    pub fn rule_id(&self) -> Option<RuleId> {
        match self {
            Self::Iptables(step) => step.rule()?.entry.id,
        }
    }

    /// The step, with its rule known by the id that it has now.
    pub fn following(mut self, renames: &Renames) -> Self {
        let Self::Iptables(step) = &mut self;
        if let Some(rule) = step.rule_mut() {
            // Bounded, since a rule can never have more new ids than there are renames.
            for _ in 0..renames.len() {
                let Some(new) = rule.entry.id.as_ref().and_then(|id| renames.get(id)) else {
                    break;
                };
                rule.entry.id = *new;
            }
        }
        self
    }
}
