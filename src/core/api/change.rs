//! Sends a change or a task down the pipeline, with the caller at the other end.

use std::cell::Cell;

use anyhow::Result;
use serde::Serialize;

use super::{Caller, Change, Context, Preview, Response};
use crate::core::base::problem::{Exit, Problem};
use crate::core::journal::{Operation, Status};
use crate::core::model::cmdfilter::DeviceType;
use crate::core::ops::guard::Live;
use crate::core::pipeline::{Operator, Planner, Task, live};
use crate::core::store::StateFolder;

/// How a change ended.
#[derive(Serialize)]
pub struct ChangeResult {
    #[serde(flatten)]
    pub change: Change,
    /// Whose journal it is in.
    #[serde(skip)]
    pub state: StateFolder,
    /// The commands that the caller was last shown, if there was a preview.
    #[serde(skip)]
    previewed: Option<Vec<String>>,
}

impl ChangeResult {
    pub fn was_previewed(&self) -> bool {
        self.previewed.is_some()
    }

    /// Whether it got as far as running a command on the host itself.
    pub fn has_run_a_command(&self) -> bool {
        let attempt = &self.change.attempt;
        let is_armed = attempt.steps.iter().all(|step| step.outcome.is_in_effect());
        attempt.is_under_checkpoint && !attempt.guarded.is_empty() && is_armed
    }

    /// Rule numbers move when others change the chain while the prompt is open.
    pub fn is_as_previewed(&self) -> bool {
        self.previewed == Some(self.commands())
    }

    /// The command of each step, and that of its undo.
    pub fn commands(&self) -> Vec<String> {
        commands(&self.change)
    }
}

impl Response for ChangeResult {
    fn exit(&self) -> Exit {
        exit_for(self.change.status)
    }
}

/// Plans, checks, previews, confirms, records, applies and verifies what `planner` asks for.
///
/// Bad input is an error. Every other way of ending is in the result, and on record.
pub fn change(context: &Context, planner: &dyn Planner) -> Result<ChangeResult> {
    let pipeline = context.pipeline()?;
    let mut relay = Relay::new(context, Subject::Change);
    let operation = pipeline.run(planner, &mut relay)?;
    Ok(relay.result(operation, &pipeline.state))
}

/// Runs a command on the host itself, under a checkpoint and a timer.
pub fn change_live(context: &Context, words: Vec<String>) -> Result<ChangeResult> {
    let mut pipeline = context.pipeline()?;
    pipeline.revert_after.get_or_insert(live::USUAL_DELAY);
    let mut relay = Relay::new(context, Subject::Command);
    let planner = Live(words);
    let operation = pipeline.run_live(&planner, &planner.0, &mut relay)?;
    Ok(relay.result(operation, &pipeline.state))
}

/// How work on handrail's own store ended.
#[derive(Serialize)]
pub struct TaskResult<T> {
    #[serde(flatten)]
    pub ending: ChangeResult,
    /// What it did, or in a dry run would do. `None` after an error.
    #[serde(flatten)]
    pub work: Option<T>,
}

impl<T: Serialize> Response for TaskResult<T> {
    fn exit(&self) -> Exit {
        self.ending.exit()
    }
}

/// Like [`change`], for work that has no steps. `describe` says what came of it.
pub(super) fn task<C: Task, T>(
    context: &Context,
    mut task: C,
    describe: impl FnOnce(C, &StateFolder) -> T,
) -> Result<TaskResult<T>> {
    let pipeline = context.pipeline()?;
    let mut relay = Relay::new(context, Subject::Task);
    let operation = pipeline.run_task(&mut task, &mut relay)?;
    let has_worked = operation.error.is_none();
    Ok(TaskResult {
        work: has_worked.then(|| describe(task, &pipeline.state)),
        ending: relay.result(operation, &pipeline.state),
    })
}

pub(super) fn exit_for(status: Status) -> Exit {
    match status {
        Status::Previewed | Status::Applied | Status::Pending | Status::Unchanged => Exit::Done,
        Status::Blocked => Exit::Blocked,
        Status::Declined => Exit::NotConfirmed,
        Status::Running | Status::Interrupted | Status::Partial | Status::Failed => Exit::Failed,
    }
}

fn commands(operation: &Operation) -> Vec<String> {
    let mut commands = Vec::new();
    for step in &operation.attempt.steps {
        commands.push(step.description.command.clone());
        commands.extend(step.rollback_command.clone());
    }
    commands
}

/// What the caller is asked about.
pub(super) enum Subject<'s> {
    Change,
    /// One that is to run on the host itself.
    Command,
    Task,
    Scripts(&'s [super::cmdfilter::Script]),
}

/// Passes what the pipeline shows and asks on to the caller.
pub(super) struct Relay<'r> {
    caller: &'r dyn Caller,
    would_change: &'r Cell<bool>,
    subject: Subject<'r>,
    previewed: Option<Vec<String>>,
}

impl<'r> Relay<'r> {
    pub fn new(context: &'r Context<'r>, subject: Subject<'r>) -> Self {
        Self {
            caller: context.caller,
            would_change: &context.would_change,
            subject,
            previewed: None,
        }
    }

    pub fn result(self, operation: Operation, state: &StateFolder) -> ChangeResult {
        self.would_change.set(operation.status == Status::Previewed);
        ChangeResult {
            change: Change(operation),
            state: state.clone(),
            previewed: self.previewed,
        }
    }
}

impl Operator for Relay<'_> {
    fn preview(&mut self, operation: &Operation, will_ask: bool) {
        self.caller.preview(match self.subject {
            Subject::Change | Subject::Command => Preview::Change {
                operation,
                will_ask,
            },
            Subject::Task => Preview::Task(operation),
            Subject::Scripts(scripts) => Preview::Scripts(scripts),
        });
        self.previewed = Some(commands(operation));
    }

    fn confirm(&mut self) -> Result<(), Problem> {
        self.caller.confirm(match self.subject {
            Subject::Change => "Apply this change?",
            Subject::Command => "Run it for real?",
            Subject::Task => "Go on?",
            Subject::Scripts(all)
                if all.iter().all(|it| it.device_type == Some(DeviceType::Frr)) =>
            {
                "But for FRR's running configuration, handrail can't undo changes on a device. \
                 Send these commands?"
            }
            Subject::Scripts(_) => "handrail can't undo changes on a device. Send these commands?",
        })
    }

    fn tell(&mut self, message: &str) {
        self.caller.warning(message);
    }

    fn progress(&mut self, done: usize, total: usize, next: &str) {
        self.caller.step_progress(done, total, next);
    }
}
