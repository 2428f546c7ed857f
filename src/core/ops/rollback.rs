//! Plans taking recorded operations back.

use anyhow::{Result, bail};

use super::{backup, readers};
use crate::core::base::problem::{ErrorCode, Problem};
use crate::core::base::text::printable;
use crate::core::journal::{Journal, Operation, Status, Typed};
use crate::core::pipeline::{Plan, Planner, Reach};
use crate::core::settings::SessionId;

/// A request to undo one recorded operation, or a session's, by their steps' inverses.
pub struct Rollback {
    pub of: Undone,
    /// Whether it keeps what others than handrail have changed since, rather than stop at that.
    pub merges: bool,
}

/// What a rollback takes back.
pub enum Undone {
    /// By its id, or the start of it.
    Operation(String),
    /// The same, and the number of one line of its plan file.
    Line(String, usize),
    /// By its id, or the start of it.
    Session(String),
    ThisSession(SessionId),
    Last(SessionId),
}

impl Planner for Rollback {
    fn name(&self) -> &'static str {
        match self.of {
            Undone::Operation(_) | Undone::Line(..) => "rollback operation",
            Undone::Session(_) | Undone::ThisSession(_) => "rollback session",
            Undone::Last(_) => "rollback last",
        }
    }

    fn reach(&self) -> Reach {
        Reach::AsRecorded
    }

    fn plan(&self, plan: &mut Plan, journal: &Journal) -> Result<()> {
        plan.merges_others = self.merges;
        let named = match &self.of {
            Undone::Operation(id) | Undone::Line(id, _) => vec![journal.find_operation(id)?],
            Undone::Session(id) => journal.undoable_in(&journal.find_session(id)?)?,
            Undone::ThisSession(session) => journal.undoable_in(session.as_str())?,
            Undone::Last(session) => journal
                .last_change_in(session.as_str())?
                .into_iter()
                .collect(),
        };
        let Some(oldest) = named.last() else {
            let which = if matches!(self.of, Undone::Session(_)) {
                "that"
            } else {
                "this"
            };
            plan.note(format!("{which} session has no change to undo"));
            if matches!(self.of, Undone::Last(_)) {
                plan.note(
                    "each shell is a session of its own; for the others' changes, see: handrail \
                     history",
                );
            }
            return Ok(());
        };
        let renames = journal.renames_since(&oldest.id)?;
        for operation in &named {
            if let Some(entry) = &operation.attempt.imported {
                let command = entry.rollback_command.as_ref().map_or(
                    "it came with no rollback command".into(),
                    |command| {
                        format!(
                            "read this, and run it yourself if you trust it: {}",
                            printable(command)
                        )
                    },
                );
                bail!(
                    Problem::invalid(format!(
                        "operation {} was imported, and handrail never runs an imported command",
                        operation.short_id()
                    ))
                    .hint(command)
                );
            }
            journal.wait_for_programs_of(operation);
            let obstacle = why_not(operation);
            plan.meaning
                .extend(obstacle.is_none().then(|| self.undoing(operation)));
            match (obstacle, &self.of) {
                (Some(reason), _) => {
                    plan.note(format!("operation {} {reason}", operation.short_id()))
                }
                (None, &Undone::Line(_, number)) => {
                    let line = only_line(informed(operation, journal)?, number)?;
                    plan.roll_back_part(&line, &renames, journal);
                }
                (None, _) => {
                    let staying = operation
                        .attempt
                        .configured
                        .iter()
                        .filter(|it| it.is_for_good);
                    plan.findings.warnings.extend(staying.map(|it| {
                        format!(
                            "{} stays as it is, since it is no FRR router",
                            printable(&it.device_name)
                        )
                    }));
                    let is_saving = |typed: &Typed| {
                        ["wr", "copy "].iter().any(|it| {
                            typed
                                .command
                                .trim()
                                .trim_start_matches("do ")
                                .starts_with(it)
                        })
                    };
                    let saved = operation
                        .attempt
                        .commands
                        .iter()
                        .filter(|typed| is_saving(typed));
                    plan.findings.warnings.extend(saved.map(|typed| {
                        format!(
                            "what {} has saved stays, so save again after this",
                            printable(&typed.device_name)
                        )
                    }));
                    let under = operation.pending_under(journal).into_iter();
                    for other in under.filter(|other| named.iter().all(|it| it.id != other.id)) {
                        plan.roll_back(&other, &renames, journal);
                    }
                    plan.roll_back(&informed(operation, journal)?, &renames, journal);
                }
            }
        }
        let mut steps = named.iter().flat_map(Operation::steps_in_effect);
        if steps.any(|step| step.rule_id().is_some())
            && let Some(fault) = journal.damaged_rename_since(&oldest.id)?
        {
            plan.findings.block(
                ErrorCode::DamagedRecord,
                format!("the record of a rule that was put back can't be trusted: {fault}"),
                "see `handrail history verify`; --force=damaged_record goes on without that \
                 record, and may miss the rule",
            );
        }
        if named
            .iter()
            .any(|operation| operation.attempt.name == backup::Restore::NAME)
        {
            readers::note_reloads(plan)?;
        }
        let is_of_any_file =
            |it: &Operation| ["edit", "guard", "firewall ufw"].contains(&&*it.attempt.name);
        if named.iter().any(is_of_any_file) {
            let later = journal.changes_after(&oldest.id)?;
            // What came later may rest on what this takes away.
            if later
                .iter()
                .any(|it| named.iter().all(|own| own.id != it.id))
            {
                readers::test_plan(plan)?;
            }
            readers::load_ufws_rules(plan)?;
        }
        Ok(())
    }
}

impl Rollback {
    /// Which operation it takes back, and whose that is.
    fn undoing(&self, operation: &Operation) -> String {
        let attempt = &operation.attempt;
        let part = match self.of {
            Undone::Line(_, number) => format!("line {number} of "),
            _ => String::new(),
        };
        format!(
            "undo {part}operation {} ({}), made by {} on {}",
            operation.short_id(),
            printable(attempt.origin.asked.as_ref().unwrap_or(&attempt.name)),
            printable(&attempt.user),
            operation
                .time
                .with_timezone(&chrono::Local)
                .format("%Y-%m-%d %H:%M:%S")
        )
    }
}

/// A rule that was deleted earlier and has come back is a neighbour that `operation` never saw.
fn informed(operation: &Operation, journal: &Journal) -> Result<Operation> {
    let mut informed = operation.clone();
    for earlier in journal.outlived_by(&operation.id)? {
        for step in earlier.steps_in_effect().iter().rev() {
            informed
                .attempt
                .steps
                .iter_mut()
                .for_each(|record| record.step.learn_from(step));
        }
    }
    Ok(informed)
}

fn only_line(mut operation: Operation, number: usize) -> Result<Operation> {
    let id = operation.short_id().to_owned();
    if matches!(operation.status, Status::Pending | Status::Interrupted) {
        let message = format!(
            "operation {id} is {}, and is undone only as a whole",
            operation.status.name()
        );
        bail!(Problem::invalid(message).hint("settle it first; see: handrail status"));
    }
    operation
        .attempt
        .steps
        .retain(|record| record.line == Some(number));
    if operation.attempt.steps.is_empty() {
        let message = format!("operation {id} has no step from line {number} of a plan file");
        bail!(
            Problem::invalid(message).hint(format!("to see its lines: handrail history show {id}"))
        );
    }
    Ok(operation)
}

fn why_not(operation: &Operation) -> Option<String> {
    match &operation.rolled_back_by {
        // Its status can't be trusted either, so the plan refuses it.
        _ if operation.is_damaged => None,
        Some(_) => Some("is already rolled back".into()),
        None if operation.has_no_undo() && !operation.attempt.commands.is_empty() => Some(
            "was for lab devices, where handrail can undo only changes to FRR's configuration"
                .into(),
        ),
        None if operation.has_no_undo() && operation.status.left_changes() => {
            Some("has nothing to undo".into())
        }
        None if operation.can_be_rolled_back() => None,
        None => Some(format!(
            "has nothing to undo: its status is {}",
            operation.status.name()
        )),
    }
}
