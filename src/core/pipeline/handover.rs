//! A preview that one process makes, and another applies once it is approved.
//!
//! The second plans afresh, and goes on only if that comes to the same steps. What can't be planned
//! twice is taken from the preview's record, and assessed against the host as it is by then.

use std::path::PathBuf;

use anyhow::{Context, Result};

use super::check::Checked;
use super::{Pipeline, Plan, Planner};
use crate::core::base::problem::{ErrorCode, Exit, Problem};
use crate::core::journal::{Event, Journal, Operation, Status};
use crate::core::store::ContentStore;

/// Which preview a run makes or follows.
#[derive(Clone)]
pub struct Handover {
    /// The file for the contents that only the preview has.
    pub contents: PathBuf,
    /// The preview's operation. `None` for the run that makes it.
    pub approved: Option<String>,
}

/// The blocker for a change that is no longer what was approved.
pub fn moved(how: &str) -> Problem {
    let message = format!("the host has changed since the preview: {how}");
    Problem::new(Exit::Blocked, ErrorCode::Drift, message)
        .hint("nothing was applied; preview it again")
}

impl Pipeline {
    pub fn approved_id(&self) -> Option<&str> {
        self.handover.as_ref()?.approved.as_deref()
    }

    pub(super) fn approved(&self, journal: &Journal) -> Result<Option<Operation>> {
        self.approved_id()
            .map(|id| journal.operation(id))
            .transpose()
    }

    pub(super) fn hand_over(&self, checked: &Checked) -> Result<()> {
        let is_previewed = matches!(
            checked.ending,
            Some(Event::Ended {
                status: Status::Previewed,
                ..
            })
        );
        match &self.handover {
            Some(Handover {
                contents,
                approved: None,
            }) if is_previewed && !checked.plan.is_repeatable => {
                let saved = checked.plan.before.content_store.set_aside(contents);
                saved.context("the preview can't wait under /run, so run the command in a terminal")
            }
            _ => Ok(()),
        }
    }

    /// Gives the preview that this run follows, and has its contents at hand.
    pub(super) fn take_over(
        &self,
        journal: &Journal,
        content_store: &ContentStore,
    ) -> Result<Option<Operation>> {
        if let Some(handover) = self.handover.as_ref().filter(|it| it.contents.exists()) {
            content_store.take_up(&handover.contents)?;
        }
        self.approved(journal)
    }

    /// What could be planned for the preview, and can't be now, is not the request's fault.
    pub(super) fn blame_the_host(&self, error: anyhow::Error) -> anyhow::Error {
        match self.approved_id() {
            Some(_) => moved(&format!("{error:#}")).into(),
            None => error,
        }
    }

    /// New findings block it too, unless there is someone to ask about them.
    pub(super) fn hold_to(&self, approved: &Operation, operation: &mut Operation) {
        let (now, then) = (&mut operation.attempt, &approved.attempt);
        // Not by their commands, which name backups by the time.
        let [steps, shown] = [&now.steps, &then.steps].map(|all| {
            let all = all.iter().map(|step| &step.description);
            all.map(|step| (&step.summary, &step.target, &step.before, &step.after))
        });
        let how = if !steps.eq(shown) || now.undoes != then.undoes {
            "it would take other steps now"
        } else if self.yes && !now.safety.is_within(&then.safety) {
            "the checks find more now"
        } else {
            return;
        };
        now.safety.blockers.insert(0, moved(how));
    }
}

impl Plan<'_> {
    /// Has `planner` fill it in, for the whole request or for that `line` of a plan file.
    pub fn have_planned(
        &mut self,
        planner: &dyn Planner,
        line: Option<usize>,
        journal: &Journal,
    ) -> Result<()> {
        self.is_repeatable &= planner.is_repeatable();
        let Some(approved) = self.approved.clone().filter(|_| !planner.is_repeatable()) else {
            return planner.plan(self, journal);
        };
        for record in approved
            .attempt
            .steps
            .iter()
            .filter(|record| record.line == line)
        {
            self.push(record.step.clone())?;
        }
        Ok(())
    }

    /// Adds what the planners that were not asked again had said for the preview.
    pub(super) fn recall_rehearsals(&mut self) {
        if let Some(approved) = self.approved.clone().filter(|_| !self.is_repeatable) {
            let then = &approved.attempt;
            self.findings.add(then.safety.clone());
            self.is_beyond_models |= !then.guarded.is_empty();
            self.guarded.clone_from(&then.guarded);
            self.meaning.clone_from(&then.meaning);
        }
    }
}
