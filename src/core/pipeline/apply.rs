//! Applies and verifies a plan's steps: all of a group, or, after undoing, none of it.

use std::ops::Range;

use super::record::Record;
use super::{Operator, Plan, line_name, timer};
use crate::core::base::problem::{ErrorCode, Problem};
use crate::core::host::system::signals::Stop;
use crate::core::journal::{Event, Operation, Outcome, Status, StepRecord};
use crate::core::step::{self, Assessment, Renames, Step};
use crate::core::store::StateFolder;
use crate::core::view::View;

/// Carries out a confirmed plan on the host, and records what becomes of each step.
///
/// It assesses a step once more, applies it, and verifies it against a fresh view. If a step fails,
/// it undoes the earlier steps of that group.
pub struct Applier<'r, 'j, 'h> {
    record: &'r mut Record<'j>,
    /// The host as last read.
    live: View<'h>,
    state: &'r StateFolder,
    stop: &'r Stop,
    renames: Renames,
}

#[derive(Clone, Copy, PartialEq)]
enum Drift {
    Stops,
    Overwrites,
}

struct Stumble {
    problem: Problem,
    /// The step to undo, if it may have had an effect all the same.
    landed: Option<Box<Step>>,
}

impl AsRef<Problem> for Stumble {
    fn as_ref(&self) -> &Problem {
        &self.problem
    }
}

impl<'r, 'j, 'h> Applier<'r, 'j, 'h> {
    pub fn new(
        record: &'r mut Record<'j>,
        live: View<'h>,
        state: &'r StateFolder,
        stop: &'r Stop,
    ) -> Self {
        Self {
            record,
            live,
            state,
            stop,
            renames: Renames::new(),
        }
    }

    /// Returns the event that ends the operation. `last_check` sees the host after the last step.
    pub fn run(
        mut self,
        operator: &mut dyn Operator,
        last_check: impl FnOnce(&View) -> Result<(), Problem>,
    ) -> Event {
        let groups = self.record.operation.groups();
        let mut failure = None;
        let mut has_held = false;
        for group in groups {
            match self.apply_all(group.clone(), operator) {
                Ok(()) => has_held = true,
                Err(problem) => {
                    self.undo_all(group);
                    failure.get_or_insert(problem);
                }
            }
        }
        let in_time = timer::require_time_left(&self.record.operation, self.state);
        if has_held && let Err(problem) = in_time.and_then(|()| last_check(&self.live)) {
            self.undo_all(0..self.records().len());
            failure = Some(problem);
        }
        operator.progress(self.records().len(), self.records().len(), "");
        let Some(problem) = failure else {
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

        let is_partial = self
            .records()
            .iter()
            .any(|record| record.outcome.is_in_effect());
        let status = if is_partial {
            Status::Partial
        } else {
            Status::Failed
        };
        let mut stuck = Operation {
            status,
            ..self.record.operation.clone()
        };
        stuck
            .attempt
            .steps
            .retain(|record| record.outcome == Outcome::UndoFailed);
        let mut rest = Plan::on(self.live.fresh());
        rest.undo(&stuck, &self.renames);
        Event::Ended {
            status,
            error: Some(problem),
            left_to_do: rest.steps().map(|step| step.describe(&self.live)).collect(),
        }
    }

    /// For a plan that is itself an automatic undo: each step is tried, whatever happens to the
    /// others.
    pub fn run_regardless(mut self) -> Event {
        let mut error = None;
        let mut left_to_do = Vec::new();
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

    fn apply_all(
        &mut self,
        group: Range<usize>,
        operator: &mut dyn Operator,
    ) -> Result<(), Problem> {
        // Now, so that a full disk stops the change before any of it is made.
        self.records()[group.clone()]
            .iter()
            .try_for_each(|record| record.step.back_up(&self.live))?;
        for index in group {
            // No step starts before the one before it is on record.
            self.live.content_store.require_durable()?;
            self.record.save().map_err(|error| Problem::from(&error))?;
            self.stop.require_going_on("run the command again")?;
            timer::require_time_left(&self.record.operation, self.state)?;
            let StepRecord {
                step: planned,
                description,
                line,
                ..
            } = self.records()[index].clone();
            operator.progress(index, self.records().len(), &description.summary);
            match self.carry_out(planned.clone(), Drift::Stops) {
                Ok(Some(done)) => self.mark(index, done, Outcome::Applied),
                Ok(None) => self.mark(index, planned, Outcome::Skipped),
                Err(Stumble { problem, landed }) => {
                    let outcome = match landed.map(|step| self.undo(&step)) {
                        Some(false) => Outcome::UndoFailed,
                        _ if problem.code == ErrorCode::Unrepaired => Outcome::UndoFailed,
                        _ => Outcome::Failed,
                    };
                    self.mark_with(index, planned, outcome, Some(problem.message.clone()));
                    return Err(line
                        .iter()
                        .fold(problem, |problem, &line| problem.within(line_name(line))));
                }
            }
        }
        Ok(())
    }

    /// Nothing holds this up: not a signal, not the journal, not one of its own steps failing.
    fn undo_all(&mut self, group: Range<usize>) {
        for index in group.rev() {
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
        step::until_not_overtaken(|| self.try_once(step.clone(), drift))
    }

    fn try_once(&mut self, step: Step, drift: Drift) -> Result<Option<Step>, Stumble> {
        let assessed = match step.following(&self.renames).assess(&self.live) {
            Assessment::InEffect(_) => return Ok(None),
            Assessment::Gone(_) if drift == Drift::Overwrites => return Ok(None),
            Assessment::Needed(step) => Ok(step),
            Assessment::Drifted(step, _) if drift == Drift::Overwrites => Ok(step),
            Assessment::Drifted(_, how) => Err(Problem::failed(
                ErrorCode::Drift,
                format!(
                    "something else has just changed the host: {}",
                    how.lines().next().unwrap_or_default()
                ),
            )
            .hint("run the command again")),
            Assessment::Conflict(problem)
            | Assessment::Gone(problem)
            | Assessment::Unseen(problem) => Err(problem),
        };
        let assessed = assessed.and_then(|step| match step.back_up(&self.live) {
            Err(problem) if drift == Drift::Stops => Err(problem),
            _ => Ok(step),
        });
        let fresh = self.live.fresh();
        let before = std::mem::replace(&mut self.live, fresh);
        let step = assessed.map_err(|problem| Stumble {
            problem,
            landed: None,
        })?;
        if let Step::Iptables(step) = &step {
            self.live.follow(&before, step.at.tool, step.at.table);
        }
        let done = step
            .apply(&before)
            .and_then(|()| step.verify(&before, &self.live))
            .map_err(|problem| {
                let landed = match step.observed(&before, &self.live) {
                    _ if step::is_overtaken(&problem) => None,
                    Ok(None) => None,
                    // A rule is found again by the place where it really is.
                    Ok(Some(seen)) if seen.as_iptables().is_some() => Some(Box::new(seen)),
                    _ => Some(Box::new(step.clone())),
                };
                Stumble { problem, landed }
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
        self.mark_with(index, step, outcome, None);
    }

    fn mark_with(&mut self, index: usize, step: Step, outcome: Outcome, error: Option<String>) {
        let StepRecord {
            starts_group, line, ..
        } = self.records()[index];
        let record = Box::new(StepRecord {
            starts_group,
            line,
            error,
            ..StepRecord::new(step, outcome, &self.live)
        });
        self.record.add(Event::Stepped { index, record });
    }
}
