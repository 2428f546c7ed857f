//! Keeps one operation and its entries in the journal in step.

use anyhow::Result;

use crate::core::store::{Event, Journal, Operation, Status};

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

    /// Writes what is new in one synced transaction.
    pub fn save(&mut self) -> Result<()> {
        let events: Vec<_> = self
            .unsaved
            .iter()
            .map(|(id, event)| (id.as_str(), event))
            .collect();
        match self.is_begun {
            true if events.is_empty() => {}
            true => self.journal.append(&events)?,
            false => self.journal.begin(&self.operation, &events)?,
        }
        self.is_begun = true;
        self.unsaved.clear();
        Ok(())
    }

    pub fn end(&mut self, ended: Event) -> Result<()> {
        self.add(ended);
        let saved_marks = self.mark_undone(self.fully_undone(), true);
        self.save().and(saved_marks)
    }

    /// The operations that this one, having ended, has wholly taken back.
    pub fn fully_undone(&self) -> Vec<String> {
        let Operation {
            attempt, status, ..
        } = &self.operation;
        let took_effect = matches!(
            status,
            Status::Applied | Status::Pending | Status::Unchanged
        ) && !attempt.dry_run;
        attempt
            .undoes
            .iter()
            .filter(|id| took_effect && !attempt.unfinished.contains(id))
            .cloned()
            .collect()
    }

    /// Taking back a rollback redoes what it took back, and so on down.
    fn mark_undone(&mut self, ids: Vec<String>, is_undone: bool) -> Result<()> {
        for id in ids {
            let by = self.operation.id.clone();
            let undoes = self.journal.operation(&id)?.attempt.undoes;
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
