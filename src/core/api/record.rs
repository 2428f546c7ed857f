//! An operation in the form that every command gives it in.

use std::ops::Deref;

use chrono::{DateTime, Utc};
use serde::{Serialize, Serializer};
use serde_json::Value;

use super::Response;
use super::safeguard::SafetyResult;
use crate::core::base::problem::Problem;
use crate::core::journal::{Entry, Operation, Origin, Outcome, Status, StepRecord, Typed};

/// One operation, just made or from the journal. It serialises as [`ChangeFields`].
pub struct Change(pub Operation);

impl Change {
    /// What it does, in one line.
    pub fn gist(&self) -> String {
        let note = || self.attempt.notes.first().cloned().unwrap_or_default();
        match &self.attempt.steps[..] {
            _ if self.attempt.name == "guard" => self.attempt.guarded.concat(),
            [_, _, ..] if self.attempt.name == "apply" && self.attempt.origin.asked.is_some() => {
                self.attempt.origin.asked.clone().unwrap_or_default()
            }
            [] if self.attempt.is_under_checkpoint => "nothing that the checkpoint covers".into(),
            [] => note(),
            _ if !self.attempt.commands.is_empty() => note(),
            [only] => only.description.summary.clone(),
            [first, rest @ ..] => {
                format!("{} (and {} more)", first.description.summary, rest.len())
            }
        }
    }
}

impl Deref for Change {
    type Target = Operation;

    fn deref(&self) -> &Operation {
        &self.0
    }
}

impl Response for Change {}

impl Serialize for Change {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        ChangeFields::of(self).serialize(serializer)
    }
}

/// What a script learns of an operation. The journal's own form is private, and holds more.
#[derive(Serialize)]
struct ChangeFields<'o> {
    operation_id: &'o str,
    session_id: &'o str,
    /// The command's name, as in `firewall add`.
    operation: &'o str,
    status: Status,
    /// Who ran it, looking through sudo.
    user: &'o str,
    #[serde(flatten)]
    origin: &'o Origin,
    timestamp: DateTime<Utc>,
    dry_run: bool,
    steps: Vec<StepFields<'o>>,
    safety: SafetyResult,
    /// The codes of the blockers that it went past.
    forced: &'o [String],
    /// What is worth knowing, such as why a step was not needed.
    notes: &'o [String],
    /// The ids of the operations that it takes back.
    undoes: &'o [String],
    /// When it is undone, unless it is kept.
    revert_at: Option<DateTime<Utc>>,
    /// The id of the rollback that took it back.
    rolled_back_by: Option<&'o str>,
    /// After a failed undo, the steps that finish it.
    left_to_do: Vec<Remaining<'o>>,
    #[serde(skip_serializing_if = "Option::is_none")]
    imported: Option<Imported<'o>>,
    /// Whether its record can't be read in full.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    damaged: bool,
    /// What it had for devices' consoles.
    #[serde(skip_serializing_if = "<[_]>::is_empty")]
    commands: &'o [Typed],
    /// The commands that it rehearsed on a twin.
    #[serde(skip_serializing_if = "<[_]>::is_empty")]
    guarded: &'o [String],
    /// What those come to, for people.
    #[serde(skip_serializing_if = "<[_]>::is_empty")]
    meaning: &'o [String],
    #[serde(skip_serializing_if = "Option::is_none")]
    error: Option<&'o Problem>,
}

impl<'o> ChangeFields<'o> {
    fn of(operation: &'o Operation) -> Self {
        let attempt = &operation.attempt;
        let left_to_do = operation.left_to_do.iter().map(|step| Remaining {
            summary: &step.summary,
            command: &step.command,
        });
        Self {
            operation_id: &operation.id,
            session_id: &attempt.session_id,
            operation: &attempt.name,
            status: operation.status,
            user: &attempt.user,
            origin: &attempt.origin,
            timestamp: operation.time,
            dry_run: attempt.dry_run,
            steps: attempt.steps.iter().map(StepFields::of).collect(),
            safety: SafetyResult::from(&attempt.safety),
            forced: &attempt.forced,
            notes: &attempt.notes,
            undoes: &attempt.undoes,
            revert_at: attempt.revert_at,
            rolled_back_by: operation.rolled_back_by.as_deref(),
            left_to_do: left_to_do.collect(),
            imported: attempt.imported.as_ref().map(Imported::of),
            damaged: operation.is_damaged,
            commands: &attempt.commands,
            guarded: &attempt.guarded,
            meaning: &attempt.meaning,
            error: operation.error.as_ref(),
        }
    }
}

/// One step of a change. What could not be read is `None`.
#[derive(Serialize)]
struct StepFields<'o> {
    summary: &'o str,
    /// The shell command that does the same.
    command: &'o str,
    rollback_command: Option<&'o str>,
    /// What it changes, such as a file or a chain.
    target: &'o str,
    before: Option<&'o str>,
    after: Option<&'o str>,
    outcome: Outcome,
    /// Of an operation on record, only `history show` gives it.
    diff: Option<&'o str>,
    /// The line of the plan file that it comes from.
    line: Option<usize>,
}

impl<'o> StepFields<'o> {
    fn of(record: &'o StepRecord) -> Self {
        let step = &record.description;
        Self {
            summary: &step.summary,
            command: &step.command,
            rollback_command: record.rollback_command.as_deref(),
            target: &step.target,
            before: step.before.as_deref(),
            after: step.after.as_deref(),
            outcome: record.outcome,
            diff: record.diff.as_deref(),
            line: record.line,
        }
    }
}

/// A step that an undo did not get done.
#[derive(Serialize)]
struct Remaining<'o> {
    summary: &'o str,
    command: &'o str,
}

/// The fields of an entry in another tool's changelog.
#[derive(Serialize)]
struct Imported<'o> {
    tool: Option<&'o str>,
    action: Option<&'o str>,
    target: Option<&'o str>,
    before: &'o Value,
    after: &'o Value,
    /// handrail never runs it.
    rollback_command: Option<&'o str>,
    backup_path: Option<&'o str>,
}

impl<'o> Imported<'o> {
    fn of(entry: &'o Entry) -> Self {
        Self {
            tool: entry.tool.as_deref(),
            action: entry.action.as_deref(),
            target: entry.target.as_deref(),
            before: &entry.before,
            after: &entry.after,
            rollback_command: entry.rollback_command.as_deref(),
            backup_path: entry.backup_path.as_deref(),
        }
    }
}
