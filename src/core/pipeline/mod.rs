//! The one road for every change: plan, check, preview, confirm, record, apply, verify, undo.

mod apply;
mod check;
mod checkpoint;
mod handover;
pub mod live;
mod merge;
pub mod pending;
mod plan;
mod record;
pub mod recovery;
mod task;
#[cfg(test)]
mod tests;
pub mod timer;
mod unattended;
mod undo;

use std::time::Duration;

use anyhow::Result;

use self::apply::Applier;
use self::check::Checked;
pub use self::handover::{Handover, moved};
pub use self::plan::{Plan, line_name};
use self::record::Record;
pub use self::task::{Task, TaskSummary};
use crate::core::base::findings::{Findings, Force};
use crate::core::base::problem::{ErrorCode, Exit, Problem};
use crate::core::checks;
pub use crate::core::host::Host;
use crate::core::host::daemons::applications::ApplicationProbes;
use crate::core::host::net::target::TargetName;
use crate::core::host::system::session::Session;
use crate::core::host::system::signals::Stop;
use crate::core::host::system::user::User;
use crate::core::journal::{Event, Journal, Operation, Origin, Status, Tickets};
use crate::core::settings::{Protected, SessionId};
use crate::core::store::{ChangeLock, ContentStore, Disclosure, StateFolder};
use crate::core::twin::Streams;
use crate::core::view::View;

const WAIT_FOR_TURN: Duration = Duration::from_secs(300);

/// The request of one command, which knows how to turn itself into steps.
///
/// A planner asks the plan's view about the host and fills in the plan. It changes nothing.
pub trait Planner {
    /// The operation's name, as in `firewall add`.
    fn name(&self) -> &'static str;

    /// Pushes the steps that the request needs. Called again after the prompt.
    fn plan(&self, plan: &mut Plan, journal: &Journal) -> Result<()>;

    /// Whether planning has yet to run a command of the user's, which may take any time. If so it
    /// is planned once more, first of all, so that no lock is held meanwhile.
    fn runs_a_command(&self) -> bool {
        false
    }

    /// Whether another process would plan the same steps. New keys, or a second run of a command, differ.
    fn is_repeatable(&self) -> bool {
        true
    }

    /// Which targets it can work on.
    fn reach(&self) -> Reach {
        Reach::ThisHost
    }
}

/// What `--on` means to an operation.
pub enum Reach {
    ThisHost,
    AnyTarget,
    ItsOwnTargets,
    /// Where the operations that it undoes were made. `--on` can only agree.
    AsRecorded,
}

pub fn only_local(operation: &str) -> Problem {
    Problem::invalid(format!(
        "{operation}, as given, works only on the local host"
    ))
    .hint("--on takes changes to the live firewall, and to net.* sysctls without --persist")
}

/// The person or script at the other end.
pub trait Operator {
    /// Shows what is about to be done. Called again if that changes while the prompt is open.
    fn preview(&mut self, operation: &Operation, will_ask: bool);
    fn confirm(&mut self) -> Result<(), Problem>;
    fn tell(&mut self, message: &str);

    /// Before each step. Once they are over, well or badly, `done` is `total`.
    fn progress(&mut self, _done: usize, _total: usize, _next: &str) {}
}

/// For a pipeline that doesn't ask, and whose caller reports what came of it.
pub struct Silent;

impl Operator for Silent {
    fn preview(&mut self, _: &Operation, _: bool) {}

    fn confirm(&mut self) -> Result<(), Problem> {
        Err(Problem::new(
            Exit::NotConfirmed,
            ErrorCode::NoTerminal,
            "there is nobody to ask",
        ))
    }

    fn tell(&mut self, _: &str) {}
}

/// Runs planners and tasks, with the settings that the user chose for this run.
///
/// No other code runs a plan, so no command can skip the dry run, the checks, the prompt, the
/// journal or the undo.
pub struct Pipeline {
    pub host: Host,
    pub user: User,
    pub session: SessionId,
    pub origin: Origin,
    pub state: StateFolder,
    pub dry_run: bool,
    pub yes: bool,
    pub strict: bool,
    pub disclosure: Disclosure,
    pub handover: Option<Handover>,
    pub force: Force,
    pub protect: Vec<Protected>,
    pub revert_after: Option<Duration>,
    pub on: TargetName,
    pub stop: Stop,
    /// For a guarded command. `None` inside another program, which can start no twin.
    pub streams: Option<Streams>,
}

impl Pipeline {
    /// Bad input is an error. Every other way of ending is in the operation, and on record.
    pub fn run(&self, planner: &dyn Planner, operator: &mut dyn Operator) -> Result<Operation> {
        let mut journal = self.open_journal(operator)?;
        let content_store = self.state.content_store().showing(self.disclosure);
        let approved = self.take_over(&journal, &content_store)?;
        if planner.runs_a_command() && approved.is_none() {
            self.plan(planner, &journal, View::of(&self.host, &content_store))?;
        }
        let probes = ApplicationProbes::start(&self.host, &self.user);
        // With no prompt to wait for, the lock comes first and the host is read only once.
        let mut lock = (self.yes && !self.dry_run)
            .then(|| self.lock(operator))
            .transpose()?;
        let mut checked = self.plan_and_check(planner, &journal, &content_store, probes)?;

        while checked.ending.is_none() {
            self.stop.defer_signals();
            let is_approved = approved.as_ref().is_some_and(|it| checked.is_within(it));
            let will_ask = !self.yes && !checked.plan.only_adds && !is_approved;
            operator.preview(&checked.operation, will_ask);
            if lock.is_some() {
                break;
            }
            if will_ask && let Err(refusal) = operator.confirm() {
                checked.ending = Some(Event::ended(Status::Declined, Some(refusal)));
                break;
            }
            lock = Some(self.lock(operator)?);
            let is_as_confirmed;
            (checked, is_as_confirmed) =
                self.check_again(checked, planner, &journal, &content_store);
            if is_as_confirmed || checked.ending.is_some() {
                break;
            }
            lock = None;
            operator.tell(
                "the host changed while the prompt was open, and so did what the checks found",
            );
        }

        if self.stop_commands_under(&checked) {
            let probes = ApplicationProbes::start(&self.host, &self.user);
            checked = self.plan_and_check(planner, &journal, &content_store, probes)?;
        }
        self.hand_over(&checked)?;
        let operation = self.finish(checked, &mut journal, operator);
        drop(lock);
        operation
    }

    /// A command that runs on the host is stopped before it is undone. Says whether any was running.
    fn stop_commands_under(&self, checked: &Checked) -> bool {
        let tickets = Tickets::of(&self.state);
        let undone = checked
            .plan
            .undoes
            .iter()
            .filter(|_| self.takes_effect(checked.ending.as_ref()));
        let commands = Vec::from_iter(undone.filter_map(|id| tickets.command(id)));
        let was_running = commands.iter().any(Session::runs);
        commands.iter().for_each(Session::stop);
        was_running
    }

    fn takes_effect(&self, ending: Option<&Event>) -> bool {
        let is_unchanged = |ending: &Event| {
            matches!(
                ending,
                Event::Ended {
                    status: Status::Unchanged,
                    ..
                }
            )
        };
        !self.dry_run && ending.is_none_or(is_unchanged)
    }

    /// Plans afresh, and says whether the answer to `confirmed` covers the new plan.
    fn check_again<'h>(
        &'h self,
        confirmed: Checked<'h>,
        planner: &dyn Planner,
        journal: &Journal,
        content_store: &'h ContentStore,
    ) -> (Checked<'h>, bool) {
        match self.plan_and_check(
            planner,
            journal,
            content_store,
            ApplicationProbes::start(&self.host, &self.user),
        ) {
            Ok(checked) => {
                let is_covered = checked.is_within(&confirmed.operation);
                (checked, is_covered)
            }
            Err(error) => {
                let message =
                    format!("something else changed the host while the prompt was open: {error:#}");
                let drift = Problem::new(Exit::Blocked, ErrorCode::Drift, message)
                    .hint("run the command again");
                let mut confirmed = Checked {
                    ending: Some(Event::ended(Status::Blocked, Some(drift.clone()))),
                    ..confirmed
                };
                confirmed.operation.attempt.safety.blockers.push(drift);
                (confirmed, false)
            }
        }
    }

    fn finish(
        &self,
        checked: Checked,
        journal: &mut Journal,
        operator: &mut dyn Operator,
    ) -> Result<Operation> {
        let Checked {
            plan,
            operation,
            ending,
        } = checked;
        let id = operation.id.clone();
        let is_timed = operation.attempt.revert_at.is_some() && ending.is_none();
        let mut record = Record::new(journal, operation);
        if self.takes_effect(ending.as_ref()) {
            record.clear_up_for(&plan);
        }
        let ending = match ending {
            Some(ending) => {
                // A long plan's states and its record are both large, and need not be held together.
                drop(plan);
                ending
            }
            None => {
                let content_store = plan.before.content_store;
                content_store.start_saving();
                for (snapshot, checkpoint) in plan.snapshot.iter() {
                    snapshot.save(checkpoint, content_store)?;
                }
                record.save()?;
                match timer::arm(&record.operation, &self.state) {
                    Err(problem) => Event::ended(Status::Failed, Some(problem)),
                    Ok(()) => {
                        let name = record.operation.attempt.name.clone();
                        let proposal = self.proposal(&name, &plan);
                        Applier::new(&mut record, plan.before.clone(), &self.state, &self.stop)
                            .run(operator, |live| checks::run_again(&proposal, live))
                    }
                }
            }
        };
        // Not an error: the user must still learn what happened to the host.
        match record.end(ending) {
            Ok(()) => record.release(&self.state),
            Err(error) => operator.tell(&format!("how this ended is not on record: {error:#}")),
        }
        if is_timed && record.operation.status == Status::Failed {
            timer::disarm(&id, &self.state);
        }
        Ok(record.operation)
    }

    /// For a run that found nothing to plan, and so leaves no record.
    pub fn unrecorded(&self, name: &str) -> Operation {
        let content_store = ContentStore::unused();
        Operation {
            status: Status::Unchanged,
            ..self.operation(
                name,
                &Plan::on(View::of(&self.host, &content_store)),
                Findings::default(),
            )
        }
    }

    fn open_journal(&self, operator: &mut dyn Operator) -> Result<Journal> {
        Journal::open(&self.state).or_else(|error| {
            if !self.dry_run || Problem::from(&error).code != ErrorCode::JournalUnwritable {
                return Err(error);
            }
            operator.tell(&format!("this dry run is not recorded: {error:#}"));
            Journal::empty()
        })
    }

    fn lock(&self, operator: &mut dyn Operator) -> Result<ChangeLock> {
        ChangeLock::take(&self.state, WAIT_FOR_TURN, &self.stop, || {
            operator.tell("waiting for another handrail to finish")
        })
    }
}
