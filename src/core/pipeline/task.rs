//! Work on handrail's own store, or on a device's console.
//! It is not planned as steps, but has the same dry run, prompt and record as a change.

use anyhow::{Result, bail};

use super::record::Record;
use super::{Operator, Pipeline, Plan};
use crate::core::base::problem::{ErrorCode, Problem};
use crate::core::host::net::target::TargetName;
use crate::core::journal::{Attempt, Event, Journal, Operation, Status};
use crate::core::store::{ContentStore, StateFolder};
use crate::core::view::View;

/// Work that can't be put as steps, such as pruning backups or typing at a device's console.
///
/// The pipeline has it `look` first. It has it `work` only if there is something to do, and this is
/// no dry run.
pub trait Task {
    /// The operation's name, as in `backup prune`.
    fn name(&self) -> &'static str;

    /// Works out what there is to do. Called again after a prompt.
    fn look(&mut self, journal: &Journal, state: &StateFolder) -> Result<TaskSummary>;

    /// Does what the last look found to do.
    fn work(&mut self, journal: &mut Journal, state: &StateFolder) -> Result<()>;

    /// Whether it has to be confirmed.
    fn asks(&self) -> bool {
        false
    }

    /// Whether it has to wait for changes, and they for it.
    fn takes_a_turn(&self) -> bool {
        true
    }

    /// Whether `--on` is its own to make sense of.
    fn has_own_targets(&self) -> bool {
        false
    }

    /// Whether it is the way out of a full disk, and so goes ahead even if it can't be recorded.
    fn frees_space(&self) -> bool {
        false
    }

    /// Adds to the record what it is about to do. That is all there is, should it be cut off.
    fn announce(&self, _: &mut Attempt) {}

    /// Adds to the record what only the task knows, and has the last word on how it ended.
    fn conclude(&self, _: &mut Attempt, ending: Event) -> Event {
        ending
    }
}

/// What a task found when it looked, for the preview and the record.
pub struct TaskSummary {
    pub has_work: bool,
    /// What it would do, or why there is nothing to.
    pub summary: String,
    pub warnings: Vec<String>,
}

impl Pipeline {
    pub fn run_task(&self, task: &mut dyn Task, operator: &mut dyn Operator) -> Result<Operation> {
        if self.revert_after.is_some() {
            bail!(
                Problem::invalid(format!("{} has no undo for a timer to run", task.name()))
                    .hint("leave out --revert-after")
            );
        }
        if self.on != TargetName::Local && !task.has_own_targets() {
            bail!(super::only_local(task.name()));
        }
        let mut journal = self.open_journal(operator)?;
        let approved = self.approved(&journal)?;
        if task.asks() && !self.yes && !self.dry_run && approved.is_none() {
            let (operation, has_work) = self.look_at(task, &journal)?;
            if has_work {
                operator.preview(&operation, true);
                if let Err(refusal) = operator.confirm() {
                    let ending = Event::ended(Status::Declined, Some(refusal));
                    return end_without_work(task, &mut journal, operation, ending);
                }
            }
        }

        let _turn = (task.takes_a_turn() && !self.dry_run)
            .then(|| self.lock(operator))
            .transpose()?;
        let (operation, has_work) = self.look_at(task, &journal)?;
        if approved.is_some_and(|it| it.attempt.notes.first() != operation.attempt.notes.first()) {
            let ending = Event::ended(
                Status::Blocked,
                Some(super::moved("there is other work to do now")),
            );
            return end_without_work(task, &mut journal, operation, ending);
        }
        if has_work && !self.dry_run {
            return self.work_on_record(task, &mut journal, operation, operator);
        }
        let status = if has_work {
            Status::Previewed
        } else {
            Status::Unchanged
        };
        end_without_work(task, &mut journal, operation, Event::ended(status, None))
    }

    fn work_on_record(
        &self,
        task: &mut dyn Task,
        journal: &mut Journal,
        mut operation: Operation,
        operator: &mut dyn Operator,
    ) -> Result<Operation> {
        task.announce(&mut operation.attempt);
        let mut record = Record::new(journal, operation);
        if let Err(error) = record.save() {
            if !task.frees_space() || Problem::from(&error).code != ErrorCode::JournalUnwritable {
                return Err(error);
            }
            operator.tell(&format!("this is recorded only once it is done: {error:#}"));
        }
        let ending = match task.work(record.journal(), &self.state) {
            Ok(()) => Event::ended(Status::Applied, None),
            Err(error) => Event::ended(Status::Failed, Some(Problem::from(&error))),
        };
        let mut concluded = record.operation.attempt.clone();
        let ending = task.conclude(&mut concluded, ending);
        if concluded != record.operation.attempt {
            record.add(Event::Reported {
                notes: concluded.notes,
                commands: concluded.commands,
                configured: concluded.configured,
                steps: concluded.steps,
            });
        }
        end(record, ending)
    }

    fn look_at(&self, task: &mut dyn Task, journal: &Journal) -> Result<(Operation, bool)> {
        let summary = task.look(journal, &self.state)?;
        let content_store = ContentStore::unused();
        let mut plan = Plan::on(View::of(&self.host, &content_store));
        plan.note(summary.summary);
        plan.findings.warnings = summary.warnings;
        Ok((
            self.operation(task.name(), &plan, plan.findings.clone()),
            summary.has_work,
        ))
    }
}

fn end_without_work(
    task: &dyn Task,
    journal: &mut Journal,
    mut operation: Operation,
    ending: Event,
) -> Result<Operation> {
    let ending = task.conclude(&mut operation.attempt, ending);
    end(Record::new(journal, operation), ending)
}

fn end(mut record: Record, ending: Event) -> Result<Operation> {
    match record.end(ending) {
        Err(error) if record.operation.status == Status::Applied => {
            Err(error.context("this was done, but how it ended is not on record"))
        }
        Err(error) if record.operation.error.is_none() => Err(error),
        _ => Ok(record.operation),
    }
}
