//! Applies and verifies a plan's steps: all of them, or, after undoing, none.

use super::Plan;
use super::record::Record;
use crate::core::host::signals;
use crate::core::problem::Problem;
use crate::core::step::{Fit, Renames, Step, View};
use crate::core::store::{Event, Operation, Outcome, Status, StepRecord};

pub struct Applier<'r, 'j, 'h> {
    record: &'r mut Record<'j>,
    /// The host as last read.
    live: View<'h>,
    renames: Renames,
}

#[derive(Clone, Copy, PartialEq)]
enum Drift {
    Stops,
    Overwrites,
}

struct Stumble {
    problem: Problem,
    /// Whether the step may have had an effect all the same.
    may_have_landed: bool,
}

impl<'r, 'j, 'h> Applier<'r, 'j, 'h> {
    pub fn new(record: &'r mut Record<'j>, live: View<'h>) -> Self {
        Self {
            record,
            live,
            renames: Renames::new(),
        }
    }

    /// Returns the event that ends the operation. `last_check` sees the host after the last step.
    pub fn run(mut self, last_check: impl FnOnce(&View) -> Result<(), Problem>) -> Event {
        let Err(problem) = self.apply_all().and_then(|()| last_check(&self.live)) else {
            let is_pending = self.record.operation.attempt.revert_at.is_some();
            return Event::ended(
                if is_pending {
                    Status::Pending
                } else {
                    Status::Applied
                },
                None,
            );
        };
        self.undo_all();

        let is_partial = self
            .records()
            .iter()
            .any(|record| record.outcome.is_in_effect());
        let status = if is_partial {
            Status::Partial
        } else {
            Status::Failed
        };
        let mut rest = Plan::on(self.live.fresh());
        rest.undo(
            &Operation {
                status,
                ..self.record.operation.clone()
            },
            &self.renames,
        );
        Event::Ended {
            status,
            error: Some(problem),
            left_to_do: rest.steps().map(|step| step.describe(&self.live)).collect(),
        }
    }

    /// For a plan that is itself an automatic undo: each step is tried, whatever happens to the others.
    pub fn run_regardless(mut self) -> Event {
        let (mut error, mut left_to_do) = (None, Vec::new());
        for index in 0..self.records().len() {
            let _ = self.record.save();
            let planned = self.records()[index].step.clone();
            match self.carry_out(planned.clone(), Drift::Overwrites) {
                Ok(Some(done)) => self.mark(index, done, Outcome::Applied),
                Ok(None) => self.mark(index, planned, Outcome::Skipped),
                Err(stumble) => {
                    error.get_or_insert(stumble.problem);
                    left_to_do.push(planned.describe(&self.live));
                    self.mark(index, planned, Outcome::Failed);
                }
            }
        }
        let status = match &error {
            None => Status::Applied,
            Some(_) if left_to_do.len() < self.records().len() => Status::Partial,
            Some(_) => Status::Failed,
        };
        Event::Ended {
            status,
            error,
            left_to_do,
        }
    }

    fn records(&self) -> &[StepRecord] {
        &self.record.operation.attempt.steps
    }

    fn apply_all(&mut self) -> Result<(), Problem> {
        // Now, so that a full disk stops the change before any of it is made.
        self.records()
            .iter()
            .try_for_each(|record| record.step.back_up(&self.live))?;
        for index in 0..self.records().len() {
            // No step starts before the one before it is on record.
            self.live.stash.require_durable()?;
            self.record.save().map_err(|error| Problem::from(&error))?;
            if signals::asked_to_stop() {
                return Err(Problem::failed("interrupted", "handrail was told to stop")
                    .hint("run the command again"));
            }
            let planned = self.records()[index].step.clone();
            match self.carry_out(planned.clone(), Drift::Stops) {
                Ok(Some(done)) => self.mark(index, done, Outcome::Applied),
                Ok(None) => self.mark(index, planned, Outcome::Skipped),
                Err(Stumble {
                    problem,
                    may_have_landed,
                }) => {
                    let is_clean = !may_have_landed || self.undo(&planned);
                    self.mark(
                        index,
                        planned,
                        if is_clean {
                            Outcome::Failed
                        } else {
                            Outcome::UndoFailed
                        },
                    );
                    return Err(problem);
                }
            }
        }
        Ok(())
    }

    /// Nothing holds this up: not a signal, not the journal, not one of its own steps failing.
    fn undo_all(&mut self) {
        for index in (0..self.records().len()).rev() {
            let StepRecord { step, outcome, .. } = self.records()[index].clone();
            if outcome == Outcome::Applied {
                let outcome = if self.undo(&step) {
                    Outcome::Undone
                } else {
                    Outcome::UndoFailed
                };
                self.mark(index, step, outcome);
                let _ = self.record.save();
            }
        }
    }

    fn undo(&mut self, step: &Step) -> bool {
        let inverse = step.inverse();
        let failures = inverse
            .iter()
            .filter(|&step| self.carry_out(step.clone(), Drift::Overwrites).is_err())
            .count();
        !inverse.is_empty() && failures == 0
    }

    /// The step as it was done, or `None` if it was already so.
    fn carry_out(&mut self, step: Step, drift: Drift) -> Result<Option<Step>, Stumble> {
        let fitted = match step.following(&self.renames).fit(&self.live) {
            Fit::InEffect(_) => return Ok(None),
            Fit::Gone(_) if drift == Drift::Overwrites => return Ok(None),
            Fit::Needed(step) => Ok(step),
            Fit::Drifted(step, _) if drift == Drift::Overwrites => Ok(step),
            Fit::Drifted(_, how) => Err(Problem::failed(
                "drift",
                format!(
                    "something else has just changed the host: {}",
                    how.lines().next().unwrap_or_default()
                ),
            )
            .hint("run the command again")),
            Fit::Conflict(problem) | Fit::Gone(problem) | Fit::Unseen(problem) => Err(problem),
        };
        let fitted = fitted.and_then(|step| match step.back_up(&self.live) {
            Err(problem) if drift == Drift::Stops => Err(problem),
            _ => Ok(step),
        });
        let fresh = self.live.fresh();
        let before = std::mem::replace(&mut self.live, fresh);
        let step = fitted.map_err(|problem| Stumble {
            problem,
            may_have_landed: false,
        })?;
        let done = step
            .apply(&before)
            .and_then(|()| step.verify(&before, &self.live))
            .map_err(|problem| Stumble {
                problem,
                may_have_landed: step.observed(&before, &self.live) != Ok(None),
            })?;

        if let Some(from) = step.rule_id().filter(|&id| Some(id) != done.rule_id()) {
            self.renames.insert(from, done.rule_id());
            self.record.add(Event::Renamed {
                from,
                to: done.rule_id(),
            });
        }
        Ok(Some(done))
    }

    fn mark(&mut self, index: usize, step: Step, outcome: Outcome) {
        let record = Box::new(StepRecord::new(step, outcome, &self.live));
        self.record.add(Event::Stepped { index, record });
    }
}
