//! Changes that are made by other hands, and are known only by their difference to a checkpoint.

use anyhow::Result;

use super::Plan;
use crate::core::base::problem::Problem;
use crate::core::host::fs::paths;
use crate::core::journal::{Event, Journal, Operation, Outcome, Status, StepRecord};
use crate::core::snapshot::{Extent, Scope, Snapshot, WayBack};
use crate::core::step::Step;
use crate::core::step::checkpoint::CheckpointStep;
use crate::core::step::files::Change;
use crate::core::store::{Checkpoint, LARGEST_IN_MEMORY, Slot};
use crate::core::view::{Node, View};

/// Each backup is synced by itself, while someone may be locked out.
const MOST_LISTED: usize = 1000;

impl Plan<'_> {
    /// Adds the step that stands for whatever is done from now on, as by `command`.
    pub fn push_checkpoint(
        &mut self,
        name: &str,
        scope: &Scope,
        command: Option<String>,
    ) -> Result<(), Problem> {
        let content_store = self.before.content_store;
        let snapshot = Snapshot::take(scope, content_store)?;
        let checkpoint = snapshot.as_checkpoint(name, &self.user, content_store)?;
        self.findings.warnings.extend_from_slice(&snapshot.warnings);
        self.push_assessed(Step::Checkpoint(CheckpointStep {
            checkpoint: checkpoint.clone(),
            command,
            is_undo: false,
        }));
        self.snapshot = Some((snapshot, checkpoint));
        Ok(())
    }

    /// Adds the steps that lead back to a checkpoint. Says whether those are all that it takes.
    pub fn go_back_to(&mut self, checkpoint: &Checkpoint) -> Result<bool, Problem> {
        let way = Snapshot::way_back(checkpoint, self.extent, self.view())?;
        self.notes.extend(way.notes);
        self.findings.warnings.extend(way.warnings);
        self.findings
            .unchecked
            .extend(way.gaps.iter().map(|gap| format!("not put back: {gap}")));
        way.steps
            .into_iter()
            .for_each(|step| self.push_assessed(step));
        Ok(way.gaps.is_empty())
    }

    /// So that single files can be had back. The step's own archive has them all, whatever fails here.
    pub(super) fn back_up_handiwork(&self) {
        let steps = self
            .steps()
            .flat_map(Step::flattened)
            .filter(|_| self.undoes_handiwork);
        let changes = steps.flat_map(|step| match step {
            Step::Files(files) => files.changes(),
            _ => &[],
        });
        let is_quick = |node: &Node| {
            node.file_state()
                .is_some_and(|it| it.size <= LARGEST_IN_MEMORY)
        };
        let overwritten = changes.filter(|change| change.from.as_ref().is_some_and(is_quick));
        for Change { path, .. } in overwritten.take(MOST_LISTED) {
            if let Ok(Some(file)) = paths::open(path) {
                let _ = self
                    .before
                    .content_store
                    .backups
                    .make(Slot::new(path), &file);
            }
        }
    }
}

impl Operation {
    /// For as long as what was done under it is not on record.
    pub fn checkpoint(&self) -> Option<&CheckpointStep> {
        self.attempt.steps.first()?.step.as_checkpoint()
    }

    /// The pending changes that were made under its checkpoint, newest first. Left to their own timers,
    /// they would bring back what they found.
    pub fn pending_under(&self, journal: &Journal) -> Vec<Operation> {
        let all = self.checkpoint().and_then(|_| journal.unsettled().ok());
        let is_under =
            |other: &Operation| other.time > self.time && other.status == Status::Pending;
        all.into_iter().flatten().filter(is_under).collect()
    }

    /// Reads what has been done since its checkpoint.
    pub(super) fn find_steps(&self, checkpoint: &Checkpoint, view: &View) -> Result<Event> {
        self.found_on(&Snapshot::way_back(checkpoint, Extent::Whole, view)?, view)
    }

    /// Takes the `way` back to its checkpoint as what has been done since, and stores all that it takes
    /// to undo that.
    pub(super) fn found_on(&self, way: &WayBack, view: &View) -> Result<Event> {
        let content_store = view.content_store;
        content_store.start_saving();
        let done = way.reversed();
        way.steps.iter().try_for_each(|step| step.back_up(view))?;
        for step in done.iter().flat_map(Step::flattened) {
            if let Step::Files(files) = step {
                files.save_old_contents(content_store)?;
            }
        }
        content_store.require_durable()?;
        let steps = done
            .into_iter()
            .map(|step| StepRecord::new(step, Outcome::Applied, view));
        Ok(Event::Found {
            steps: steps.collect(),
            notes: way.notes.clone(),
            revert_at: self.attempt.revert_at,
        })
    }
}
