//! Applies and verifies a plan's steps: all of them, or, after undoing, none.

use super::Plan;
use super::record::Record;
use crate::core::host::signals;
use crate::core::problem::Problem;
use crate::core::step::{Fit, Renames, Step, View};
use crate::core::store::{Event, Outcome, Status, StepRecord};

pub struct Applier<'r, 'j, 'h> {
    record: &'r mut Record<'j>,
    /// The host as last read.
    live: View<'h>,
    renames: Renames,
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

    /// Returns the event that ends the operation.
    pub fn run(mut self) -> Event {
        let Err(problem) = self.apply_all() else {
            return Event::ended(Status::Applied, None);
        };
        self.undo_all();

        let mut rest = Plan::on(View::of(self.live.host));
        rest.undo_steps(self.records(), &self.renames);
        let is_partial = self
            .records()
            .iter()
            .any(|record| record.outcome.is_in_effect());
        Event::Ended {
            status: if is_partial {
                Status::Partial
            } else {
                Status::Failed
            },
            error: Some(problem),
            left_to_do: rest
                .steps
                .iter()
                .map(|step| step.describe(self.live.host))
                .collect(),
        }
    }

    fn records(&self) -> &[StepRecord] {
        &self.record.operation.attempt.steps
    }

    fn apply_all(&mut self) -> Result<(), Problem> {
        for index in 0..self.records().len() {
            // No step starts before the one before it is on record.
            self.record.save().map_err(|error| Problem::from(&error))?;
            if signals::asked_to_stop() {
                return Err(Problem::failed("interrupted", "handrail was told to stop")
                    .hint("run the command again"));
            }
            let planned = self.records()[index].step.clone();
            match self.carry_out(planned.clone()) {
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
        step.inverse()
            .is_some_and(|inverse| self.carry_out(inverse).is_ok())
    }

    /// The step as it was done, or `None` if it was already so.
    fn carry_out(&mut self, step: Step) -> Result<Option<Step>, Stumble> {
        let step = match step.following(&self.renames).fit(&self.live) {
            Fit::Needed(step) => step,
            Fit::InEffect(_) => return Ok(None),
            Fit::Conflict(problem) | Fit::Unseen(problem) => {
                self.live = View::of(self.live.host);
                return Err(Stumble {
                    problem,
                    may_have_landed: false,
                });
            }
        };
        let host = self.live.host;
        let applied = step.apply(host);
        let before = std::mem::replace(&mut self.live, View::of(host));
        let done = applied
            .and_then(|()| step.verify(&before, &self.live))
            .map_err(|problem| Stumble {
                problem,
                may_have_landed: !step.is_untouched(&before, &self.live),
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
        let record = Box::new(StepRecord::new(step, outcome, self.live.host));
        self.record.add(Event::Stepped { index, record });
    }
}
