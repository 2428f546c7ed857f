//! An operation on record: the events that the journal holds, and the state that they add up to.

use std::collections::BTreeMap;
use std::net::IpAddr;
use std::ops::Range;

use chrono::{DateTime, Utc};
use serde::{Deserialize, Serialize};

use super::{Configured, Entry, Typed};
use crate::core::base::findings::Findings;
use crate::core::base::problem::Problem;
use crate::core::model::netfilter::iptables::RuleId;
use crate::core::step::{Description, Step};
use crate::core::view::{Resource, View};

/// Where an operation stands: still running, or how it ended.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Status {
    Running,
    /// It has no end on record, and its process is gone. Worked out on reading, never stored.
    Interrupted,
    Previewed,
    Applied,
    /// Applied, and to be undone unless it is kept.
    Pending,
    Unchanged,
    Blocked,
    Declined,
    Partial,
    Failed,
}

impl Status {
    pub const ALL: [Self; 10] = [
        Self::Running,
        Self::Interrupted,
        Self::Previewed,
        Self::Applied,
        Self::Pending,
        Self::Unchanged,
        Self::Blocked,
        Self::Declined,
        Self::Partial,
        Self::Failed,
    ];

    pub fn name(self) -> &'static str {
        match self {
            Self::Running => "running",
            Self::Interrupted => "interrupted",
            Self::Previewed => "previewed",
            Self::Applied => "applied",
            Self::Pending => "pending",
            Self::Unchanged => "unchanged",
            Self::Blocked => "blocked",
            Self::Declined => "declined",
            Self::Partial => "partial",
            Self::Failed => "failed",
        }
    }

    /// Whether an operation that ended so left something to roll back.
    pub fn left_changes(self) -> bool {
        matches!(
            self,
            Self::Applied | Self::Pending | Self::Partial | Self::Interrupted
        )
    }
}

/// What became of one step of an operation.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Outcome {
    #[default]
    NotRun,
    Applied,
    /// It was already so when its turn came.
    Skipped,
    Failed,
    /// Applied, then taken back because the operation failed.
    Undone,
    /// Applied, and it could not be taken back.
    UndoFailed,
}

impl Outcome {
    pub fn name(self) -> &'static str {
        match self {
            Self::NotRun => "not run",
            Self::Applied => "applied",
            Self::Skipped => "skipped",
            Self::Failed => "failed",
            Self::Undone => "undone",
            Self::UndoFailed => "undo failed",
        }
    }

    pub fn is_in_effect(self) -> bool {
        matches!(self, Self::Applied | Self::UndoFailed)
    }
}

/// A step as the journal keeps it: the data to undo it by, its words, and what became of it.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct StepRecord {
    #[serde(flatten)]
    pub description: Description,
    pub rollback_command: Option<String>,
    pub outcome: Outcome,
    pub step: Step,
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub starts_group: bool,
    /// The line of the plan file that it comes from.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub line: Option<usize>,
    /// Why it failed.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub error: Option<String>,
    /// Only for showing: contents stay out of the journal.
    #[serde(skip)]
    pub diff: Option<String>,
}

impl StepRecord {
    pub fn new(step: Step, outcome: Outcome, view: &View) -> Self {
        let undoing: Vec<_> = step
            .inverse()
            .iter()
            .map(|inverse| inverse.describe(view).command)
            .collect();
        Self {
            description: step.describe(view),
            rollback_command: (!undoing.is_empty()).then(|| undoing.join(" && ")),
            outcome,
            diff: step.diff(view.content_store),
            starts_group: false,
            line: None,
            error: None,
            step,
        }
    }
}

/// All that is known of an operation before its first step.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Attempt {
    pub name: String,
    pub session_id: String,
    pub user: String,
    /// The inode of the network namespace that it was made in.
    pub namespace: u64,
    pub dry_run: bool,
    pub steps: Vec<StepRecord>,
    pub safety: Findings,
    /// The codes of the blockers that `--force` went past.
    pub forced: Vec<String>,
    /// What is worth knowing and is no warning, such as why a step is not needed.
    pub notes: Vec<String>,
    /// For a rollback, the operations that it takes back.
    pub undoes: Vec<String>,
    /// Those of them that it takes back only in part.
    pub unfinished: Vec<String>,
    /// When it is undone, unless it is kept.
    pub revert_at: Option<DateTime<Utc>>,
    /// For a recovery, the interrupted undos that it completes.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub finishes: Vec<String>,
    /// Another tool's entry, as it came. It has no steps, so nothing of it can be run.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub imported: Option<Entry>,
    /// For devices' consoles. Only what they came to on an FRR router is a step.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub commands: Vec<Typed>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub configured: Vec<Configured>,
    /// The commands that were rehearsed on a twin, without their secrets.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub guarded: Vec<String>,
    /// What their steps come to. Each line goes on from "Would".
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub meaning: Vec<String>,
    /// Only for showing: the commands of a plan file, by their lines.
    #[serde(skip)]
    pub lines: BTreeMap<usize, String>,
    /// Whether it began with a checkpoint, and its steps are what others did under that.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub is_under_checkpoint: bool,
    /// Whether its user's trial login worked when that checkpoint was taken.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub had_way_in: bool,
    #[serde(flatten)]
    pub origin: Origin,
}

/// Who asked for an operation, in which words, and why.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Origin {
    /// The command line, without its global flags and its secrets.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub asked: Option<String>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub reason: Option<String>,
    /// The account that logged in, before any sudo or su.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub login: Option<String>,
    /// The address of its SSH client.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub client: Option<IpAddr>,
    /// The MCP client that asked for it, by its own account.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub agent: Option<String>,
}

/// One entry in the journal, which says that something happened to an operation.
///
/// A later event adds to the earlier ones instead of rewriting them. Together they make up an
/// [`Operation`].
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(tag = "event", rename_all = "snake_case")]
pub enum Event {
    Begun(Box<Attempt>),
    /// A step as it was really done, or as it failed.
    Stepped {
        index: usize,
        record: Box<StepRecord>,
    },
    /// A rule was put back, and has a new id.
    Renamed {
        from: RuleId,
        to: Option<RuleId>,
    },
    /// What a task found out by doing its work. It replaces what the task began with.
    Reported {
        notes: Vec<String>,
        commands: Vec<Typed>,
        #[serde(default, skip_serializing_if = "Vec::is_empty")]
        configured: Vec<Configured>,
        #[serde(default, skip_serializing_if = "Vec::is_empty")]
        steps: Vec<StepRecord>,
    },
    /// What was done under its checkpoint. These steps take the place of the one that stood for them.
    Found {
        steps: Vec<StepRecord>,
        notes: Vec<String>,
        revert_at: Option<DateTime<Utc>>,
    },
    /// Old operations were dropped. These are the first and last `seq` of every gap in the chain.
    Pruned {
        gaps: Vec<(i64, i64)>,
    },
    Ended {
        status: Status,
        error: Option<Problem>,
        left_to_do: Vec<Description>,
    },
    Kept {
        user: String,
    },
    RolledBack {
        by: String,
    },
    Redone {
        by: String,
    },
    /// It was interrupted, and another did the rest of it.
    Finished {
        by: String,
    },
}

impl Event {
    pub(super) fn kind(&self) -> &'static str {
        match self {
            Self::Begun(_) => "begun",
            Self::Stepped { .. } => "stepped",
            Self::Renamed { .. } => "renamed",
            Self::Reported { .. } => "reported",
            Self::Found { .. } => "found",
            Self::Pruned { .. } => "pruned",
            Self::Ended { .. } => "ended",
            Self::Kept { .. } => "kept",
            Self::RolledBack { .. } => "rolled_back",
            Self::Redone { .. } => "redone",
            Self::Finished { .. } => "finished",
        }
    }

    pub fn ended(status: Status, error: Option<Problem>) -> Self {
        Self::Ended {
            status,
            error,
            left_to_do: Vec::new(),
        }
    }
}

/// One run of a command: what it set out to do, and where its events have left it.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Operation {
    pub id: String,
    pub time: DateTime<Utc>,
    pub boot_id: String,
    pub attempt: Attempt,
    pub status: Status,
    pub error: Option<Problem>,
    /// After a failed undo, the steps that would finish it.
    pub left_to_do: Vec<Description>,
    pub rolled_back_by: Option<String>,
    /// Its events don't fit the chain, so this holds only what the index says, and a note on why.
    #[serde(skip)]
    pub is_damaged: bool,
}

impl Operation {
    pub fn new(id: String, time: DateTime<Utc>, boot_id: String, attempt: Attempt) -> Self {
        Self {
            id,
            time,
            boot_id,
            attempt,
            status: Status::Running,
            error: None,
            left_to_do: Vec::new(),
            rolled_back_by: None,
            is_damaged: false,
        }
    }

    /// Enough of the id to type.
    pub fn short_id(&self) -> &str {
        self.id.split('-').next().unwrap_or(&self.id)
    }

    /// What was asked, as far as that is on record.
    pub fn asked(&self) -> &str {
        self.attempt
            .origin
            .asked
            .as_ref()
            .unwrap_or(&self.attempt.name)
    }

    /// The steps' indexes, a range for each group. Most operations are one group.
    pub fn groups(&self) -> Vec<Range<usize>> {
        let mut end = 0;
        let groups = self.attempt.steps.chunk_by(|_, next| !next.starts_group);
        groups
            .map(|group| {
                end += group.len();
                end - group.len()..end
            })
            .collect()
    }

    pub fn is_rollback(&self) -> bool {
        !self.attempt.undoes.is_empty()
    }

    /// Whether it has no steps, and so no undo, as with a backup.
    pub fn has_no_undo(&self) -> bool {
        self.attempt.steps.is_empty() && !self.is_damaged
    }

    pub fn can_be_rolled_back(&self) -> bool {
        self.status.left_changes() && self.rolled_back_by.is_none() && !self.has_no_undo()
    }

    pub fn resources(&self) -> impl Iterator<Item = Resource> {
        self.attempt
            .steps
            .iter()
            .flat_map(|record| record.step.resources())
    }

    /// The step that it may have been in the middle of, or have done without recording it.
    pub fn step_in_doubt(&self) -> Option<&Step> {
        let records = &self.attempt.steps;
        let has_no_end = matches!(self.status, Status::Running | Status::Interrupted);
        let is_next = |&index: &usize| {
            let follows_a_success = index == 0
                || matches!(
                    records[index - 1].outcome,
                    Outcome::Applied | Outcome::Skipped
                );
            records[index].outcome == Outcome::NotRun
                && (follows_a_success || records[index].starts_group)
        };
        (0..records.len())
            .find(is_next)
            .filter(|_| has_no_end)
            .map(|index| &records[index].step)
    }

    /// The steps that may have left something to undo, oldest first.
    pub fn steps_in_effect(&self) -> Vec<Step> {
        let done = self
            .attempt
            .steps
            .iter()
            .filter(|record| record.outcome.is_in_effect());
        done.map(|record| &record.step)
            .chain(self.step_in_doubt())
            .cloned()
            .collect()
    }

    /// The steps that take it back, in order.
    pub fn inverse(&self) -> Vec<Step> {
        self.steps_in_effect()
            .iter()
            .rev()
            .flat_map(|step| step.inverse())
            .collect()
    }

    pub fn take(&mut self, event: Event) {
        match event {
            Event::Begun(_) | Event::Renamed { .. } | Event::Pruned { .. } => {}
            Event::Reported {
                notes,
                commands,
                configured,
                steps,
            } => {
                self.attempt.configured = configured;
                self.attempt.steps = steps;
                self.attempt.notes = notes;
                self.attempt.commands = commands;
            }
            Event::Found {
                steps,
                notes,
                revert_at,
            } => {
                self.attempt.steps = steps;
                self.attempt.notes.extend(notes);
                self.attempt.revert_at = revert_at;
            }
            Event::Stepped { index, record } => {
                if let Some(slot) = self.attempt.steps.get_mut(index) {
                    *slot = *record;
                }
            }
            Event::Ended {
                status,
                error,
                left_to_do,
            } => (self.status, self.error, self.left_to_do) = (status, error, left_to_do),
            Event::Kept { .. } => self.settle(),
            Event::Finished { .. } => self.status = Status::Applied,
            Event::RolledBack { by } => {
                self.settle();
                self.rolled_back_by = Some(by);
            }
            Event::Redone { .. } => self.rolled_back_by = None,
        }
    }

    fn settle(&mut self) {
        if self.status == Status::Pending {
            self.status = Status::Applied;
        }
    }
}
