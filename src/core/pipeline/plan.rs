//! A plan: steps, each fitted to the host as the ones before it would leave it.

use crate::core::problem::Problem;
use crate::core::safety::{BlockerCode, Safety};
use crate::core::step::{Fit, Renames, Step, Thing, View};
use crate::core::store::Operation;

pub struct Plan<'h> {
    pub(super) before: View<'h>,
    /// Each step, with the host as it would leave it.
    pub(super) stages: Vec<(Step, View<'h>)>,
    pub(super) notes: Vec<String>,
    /// What the planner itself has to warn of, block, or leave unchecked.
    pub safety: Safety,
    /// What the plan depends on without changing it.
    pub relies_on: Vec<Thing>,
    /// Whether it only adds a file, and so needs no asking.
    pub only_adds: bool,
    /// What keeps handrail from seeing the host. A dry run goes on in spite of it.
    pub(super) obstacle: Option<Problem>,
    pub(super) undoes: Vec<String>,
    pub(super) unfinished: Vec<String>,
}

impl<'h> Plan<'h> {
    pub(super) fn on(before: View<'h>) -> Self {
        Self {
            before,
            stages: Vec::new(),
            notes: Vec::new(),
            safety: Safety::default(),
            relies_on: Vec::new(),
            only_adds: false,
            obstacle: None,
            undoes: Vec::new(),
            unfinished: Vec::new(),
        }
    }

    /// The host as it would be after the steps so far.
    pub fn view(&self) -> &View<'h> {
        self.stages.last().map_or(&self.before, |(_, view)| view)
    }

    pub fn has_steps(&self) -> bool {
        !self.stages.is_empty()
    }

    pub(super) fn steps(&self) -> impl Iterator<Item = &Step> {
        self.stages.iter().map(|(step, _)| step)
    }

    pub fn note(&mut self, note: impl Into<String>) {
        self.notes.push(note.into());
    }

    /// Adds `step` unless it is already so, and returns it as fitted. Fails if it can't be done.
    pub fn push(&mut self, step: Step) -> Result<Option<&Step>, Problem> {
        match step.fit(self.view()) {
            Fit::Conflict(problem) => return Err(problem),
            Fit::InEffect(note) => {
                self.note(note);
                return Ok(None);
            }
            Fit::Needed(fitted) => self.push_fitted(fitted),
            Fit::Drifted(fitted, how) => {
                self.block_on_drift(&how, "to go on over that, use --force=drift");
                self.push_fitted(fitted);
            }
            Fit::Unseen(problem) => self.push_unseen(step, problem),
        }
        Ok(self.steps().last())
    }

    /// Adds a step that can be shown, but not checked or run, because of `obstacle`.
    pub fn push_unseen(&mut self, step: Step, obstacle: Problem) {
        self.obstacle.get_or_insert(obstacle);
        self.stages.push((step, self.view().clone()));
    }

    fn push_fitted(&mut self, step: Step) {
        let mut after = self.view().clone();
        step.predict(&mut after);
        self.stages.push((step, after));
    }

    fn block_on_drift(&mut self, how: &str, hint: &str) {
        self.safety.block(
            BlockerCode::DRIFT,
            format!("something else has changed the host: {how}"),
            hint,
        );
    }

    /// Adds the steps that take `operation` back, newest first.
    pub fn undo(&mut self, operation: &Operation, renames: &Renames) {
        let host = self.before.host;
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
        let mut is_whole = true;
        for inverse in operation
            .steps_in_effect()
            .iter()
            .rev()
            .flat_map(|step| step.inverse())
        {
            if let Err(conflict) = self.push(inverse.following(renames)) {
                self.block_on_drift(&conflict.message, "put that right and try again, or use --force=drift to do the rest without that step");
                is_whole = false;
            }
        }
        self.undoes.push(operation.id.clone());
        self.unfinished
            .extend((!is_whole).then(|| operation.id.clone()));
    }
}
