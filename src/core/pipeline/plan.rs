//! A plan: steps, each fitted to the host as the ones before it would leave it.

use crate::core::problem::Problem;
use crate::core::safety::{BlockerCode, Safety};
use crate::core::step::{Fit, Renames, Step, View};
use crate::core::store::{Operation, StepRecord};

pub struct Plan<'h> {
    pub(super) before: View<'h>,
    after: View<'h>,
    pub(super) steps: Vec<Step>,
    pub(super) notes: Vec<String>,
    /// What the planner itself has to warn of, block, or leave unchecked.
    pub safety: Safety,
    /// What keeps handrail from seeing the host. A dry run goes on in spite of it.
    pub(super) obstacle: Option<Problem>,
    pub(super) undoes: Vec<String>,
}

impl<'h> Plan<'h> {
    pub(super) fn on(view: View<'h>) -> Self {
        Self {
            after: view.clone(),
            before: view,
            steps: Vec::new(),
            notes: Vec::new(),
            safety: Safety::default(),
            obstacle: None,
            undoes: Vec::new(),
        }
    }

    /// The host as it would be after the steps so far.
    pub fn view(&self) -> &View<'h> {
        &self.after
    }

    pub fn note(&mut self, note: impl Into<String>) {
        self.notes.push(note.into());
    }

    /// Adds `step` unless it is already so, and returns it as fitted. Fails if it can't be done.
    pub fn push(&mut self, step: Step) -> Result<Option<&Step>, Problem> {
        match step.fit(&self.after) {
            Fit::Conflict(problem) => return Err(problem),
            Fit::InEffect(note) => {
                self.note(note);
                return Ok(None);
            }
            Fit::Needed(fitted) => {
                fitted.predict(&mut self.after);
                self.steps.push(fitted);
            }
            Fit::Unseen(problem) => {
                self.obstacle.get_or_insert(problem);
                self.steps.push(step);
            }
        }
        Ok(self.steps.last())
    }

    /// Adds a step that was worked out earlier. If it no longer fits, the host has drifted.
    pub(super) fn push_earlier(&mut self, step: Step) {
        if let Err(conflict) = self.push(step) {
            let hint = "put that right and try again, or use --force=drift to do the rest without that step";
            self.safety.block(
                BlockerCode::DRIFT,
                format!("something else has changed the host: {conflict}"),
                hint,
            );
        }
    }

    /// Adds the steps that take `operation` back, newest first.
    pub fn undo(&mut self, operation: &Operation, renames: &Renames) {
        let host = self.after.host;
        if operation.boot_id == host.boot_id() && operation.attempt.namespace != host.namespace() {
            let message = format!(
                "operation {} was made in another network namespace",
                operation.short_id()
            );
            let hint =
                "roll it back from there, or use --force=other_namespace to do it to this one";
            self.safety
                .block(BlockerCode::OTHER_NAMESPACE, message, hint);
        }
        self.undo_steps(&operation.attempt.steps, renames);
        self.undoes.push(operation.id.clone());
    }

    pub(super) fn undo_steps(&mut self, records: &[StepRecord], renames: &Renames) {
        let in_effect = records
            .iter()
            .rev()
            .filter(|record| record.outcome.is_in_effect());
        for inverse in in_effect.filter_map(|record| record.step.inverse()) {
            self.push_earlier(inverse.following(renames));
        }
    }

    /// The same plan, for the host as it is now.
    pub(super) fn refitted(self) -> Self {
        let Self {
            before,
            steps,
            notes,
            safety,
            undoes,
            ..
        } = self;
        let mut plan = Self {
            notes,
            safety,
            undoes,
            ..Self::on(View::of(before.host))
        };
        steps.into_iter().for_each(|step| plan.push_earlier(step));
        plan
    }
}
