//! Keeps one operation and its entries in the journal in step.

use anyhow::Result;

use super::{Plan, timer};
use crate::core::host::fs::writer;
use crate::core::journal::{Event, Journal, Operation, Status};
use crate::core::store::StateFolder;

/// An operation under way, with those of its events that the journal doesn't have yet.
///
/// An added event shows in the operation at once, and reaches the disk at the next save.
pub struct Record<'j> {
    journal: &'j mut Journal,
    pub operation: Operation,
    is_begun: bool,
    /// Each with the id of the operation that it is about.
    unsaved: Vec<(String, Event)>,
}

impl<'j> Record<'j> {
    pub fn new(journal: &'j mut Journal, operation: Operation) -> Self {
        Self {
            journal,
            operation,
            is_begun: false,
            unsaved: Vec::new(),
        }
    }

    pub fn add(&mut self, event: Event) {
        self.operation.take(event.clone());
        self.unsaved.push((self.operation.id.clone(), event));
    }

    /// For a task, whose work may add to the journal itself.
    pub fn journal(&mut self) -> &mut Journal {
        self.journal
    }

    /// Writes what is new in one synced transaction.
    pub fn save(&mut self) -> Result<()> {
        let events: Vec<_> = self
            .unsaved
            .iter()
            .map(|(id, event)| (id.as_str(), event))
            .collect();
        if !self.is_begun {
            self.journal.begin(&self.operation, &events)?;
        } else if !events.is_empty() {
            self.journal.append(&events)?;
        }
        self.is_begun = true;
        self.unsaved.clear();
        Ok(())
    }

    pub fn end(&mut self, ended: Event) -> Result<()> {
        self.add(ended);
        let saved_marks = self.mark_undone(self.fully_undone(), true);
        let finished = self.finished().into_iter().map(|id| {
            (
                id,
                Event::Finished {
                    by: self.operation.id.clone(),
                },
            )
        });
        self.unsaved.extend(finished);
        self.save().and(saved_marks)
    }

    /// Deals with what the interrupted operations in `plan` left besides their steps.
    pub fn clear_up_for(&mut self, plan: &Plan) {
        writer::remove_drafts_of(&plan.littered);
        plan.lost_ids
            .iter()
            .for_each(|&from| self.add(Event::Renamed { from, to: None }));
    }

    /// Ends the timers and heartbeats of the operations that this one, having ended, has settled.
    pub fn release(&self, state: &StateFolder) {
        for id in [self.fully_undone(), self.finished()].concat() {
            timer::disarm(&id, state);
            self.journal.forget_heartbeat(&id);
        }
    }

    fn took_effect(&self) -> bool {
        matches!(
            self.operation.status,
            Status::Applied | Status::Pending | Status::Unchanged
        ) && !self.operation.attempt.dry_run
    }

    fn fully_undone(&self) -> Vec<String> {
        let attempt = &self.operation.attempt;
        attempt
            .undoes
            .iter()
            .filter(|id| self.took_effect() && !attempt.unfinished.contains(id))
            .cloned()
            .collect()
    }

    fn finished(&self) -> Vec<String> {
        self.operation
            .attempt
            .finishes
            .iter()
            .filter(|_| self.took_effect())
            .cloned()
            .collect()
    }

    /// Taking back a rollback redoes what it took back, and so on down.
    fn mark_undone(&mut self, ids: Vec<String>, is_undone: bool) -> Result<()> {
        for id in ids {
            // An old one may have been pruned.
            if !self.journal.has(&id)? {
                continue;
            }
            let by = self.operation.id.clone();
            // The timer undoes a damaged one from its ticket, and that goes on record too.
            let undoes = self.journal.operation_or_stub(&id)?.attempt.undoes;
            self.unsaved.push((
                id,
                if is_undone {
                    Event::RolledBack { by }
                } else {
                    Event::Redone { by }
                },
            ));
            self.mark_undone(undoes, !is_undone)?;
        }
        Ok(())
    }
}
