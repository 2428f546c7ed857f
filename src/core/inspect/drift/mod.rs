//! Finds the kept changes that no longer hold.
//!
//! Each step makes claims, such as that a rule is there or that a line is gone. Of the claims about one
//! thing, only the newest counts.

mod claims;
mod files;

use std::collections::HashSet;

use anyhow::Result;
use indexmap::IndexSet;

use self::claims::Claims;
use crate::core::base::problem::ErrorCode;
use crate::core::journal::{Journal, Operation, Status};
use crate::core::store::StateFolder;
use crate::core::view::View;

/// What has become of the kept changes.
#[derive(Default)]
pub struct Report {
    pub checked: usize,
    /// Newest first, each with what no longer holds of it.
    pub drifted: Vec<(Operation, Vec<String>)>,
    pub unchecked: Vec<String>,
}

/// A whole rollback only cancels its operation, and leaves what came before that to hold again.
fn only_cancels(operation: &Operation, journal: &Journal) -> bool {
    let attempt = &operation.attempt;
    let is_a_checkpoint = |id: &String| {
        journal
            .operation(id)
            .is_ok_and(|it| it.attempt.is_under_checkpoint)
    };
    operation.is_rollback()
        && attempt.unfinished.is_empty()
        && !attempt.undoes.iter().any(is_a_checkpoint)
}

impl Report {
    pub fn of(journal: &Journal, state: &StateFolder, view: &View) -> Result<Self> {
        let mut report = Self::default();
        let mut claims = Claims::default();
        let mut replaced = HashSet::new();
        // What was done under a checkpoint includes handrail's own changes, which may be undone alone.
        let mut cancelled = HashSet::new();
        for id in journal.that_left_changes()? {
            let operation = journal.operation_or_stub(&id)?;
            let short_id = operation.short_id();
            report.unchecked.extend(
                operation
                    .attempt
                    .notes
                    .iter()
                    .filter(|_| operation.is_damaged)
                    .cloned(),
            );
            let is_elsewhere = operation.boot_id == view.boot_id()
                && operation.attempt.namespace != view.host.namespace();
            if operation.rolled_back_by.is_some() || operation.has_no_undo() || operation.is_damaged
            {
                continue;
            }
            if is_elsewhere {
                report.unchecked.push(format!(
                    "operation {short_id} was made in another network namespace"
                ));
                continue;
            }
            let is_kept = !operation.is_rollback()
                && matches!(operation.status, Status::Applied | Status::Partial);
            let only_cancels = only_cancels(&operation, journal);
            // One for each operation, so that their contents don't add up in memory.
            let content_store = state.content_store();
            let mut lost = Vec::new();
            for step in operation.steps_in_effect().iter().rev() {
                let own = claims.of(step, &content_store, view);
                let is_replaced = |thing: &String| {
                    replaced.contains(thing)
                        || operation.attempt.is_under_checkpoint && cancelled.contains(thing)
                };
                let standing = own
                    .iter()
                    .filter(|it| is_kept && !it.things.iter().chain(&it.whole).any(is_replaced));
                for claim in standing.rev() {
                    match &claim.loss {
                        Ok(loss) => lost.extend(loss.clone()),
                        // Its rules went with it.
                        Err(problem) if problem.code == ErrorCode::NoSuchTarget => {}
                        Err(problem) => report
                            .unchecked
                            .push(format!("operation {short_id}: {problem}")),
                    }
                }
                let things = own.into_iter().flat_map(|claim| claim.things);
                if only_cancels {
                    cancelled.extend(things)
                } else {
                    replaced.extend(things)
                }
            }
            let lost = Vec::from_iter(IndexSet::<_>::from_iter(lost.into_iter().rev()));
            report.unchecked.dedup();
            report.checked += usize::from(is_kept);
            report
                .drifted
                .extend((!lost.is_empty()).then_some((operation, lost)));
        }
        Ok(report)
    }
}
