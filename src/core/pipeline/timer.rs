//! The revert timer: arming it, and what it does when it runs out.

use std::ffi::OsString;
use std::path::PathBuf;
use std::time::{Duration, Instant};

use anyhow::Result;
use chrono::{TimeDelta, Utc};

use super::{Pipeline, Plan, recovery};
use crate::core::base::problem::{ErrorCode, Problem};
use crate::core::host::daemons::{boot, later};
use crate::core::host::system::session::Session;
use crate::core::host::system::signals::Stop;
use crate::core::host::system::user::User;
use crate::core::journal::{Journal, Operation, Outcome, Standing, Status, Ticket, Tickets};
use crate::core::store::{ChangeLock, StateFolder};
use crate::core::view::View;

/// The hidden subcommand that the timer runs.
const COMMAND: &str = "revert-timer";
/// What its undo is called in the journal.
pub const NAME: &str = "revert timer";
/// An undo waits this long for its turn, and then goes on without it.
const WAIT_FOR_TURN: Duration = Duration::from_secs(5);
const LOOK_EVERY: Duration = Duration::from_millis(200);
/// A timer that is this late hangs.
const OVERDUE: TimeDelta = TimeDelta::seconds(30);

fn unit(id: &str) -> String {
    format!("handrail-revert-{id}")
}

/// Does nothing for an operation without a revert time.
pub(super) fn arm(operation: &Operation, state: &StateFolder) -> Result<(), Problem> {
    let Some(delay) = operation
        .attempt
        .revert_at
        .and_then(|at| (at - operation.time).to_std().ok())
    else {
        return Ok(());
    };
    let tickets = Tickets::of(state);
    let id = &operation.id;
    let arguments: [OsString; 5] = [
        "--state-dir".into(),
        state.path().into(),
        COMMAND.into(),
        id.into(),
        delay.as_millis().to_string().into(),
    ];
    let issued = tickets.issue(&Ticket {
        state: state.clone(),
        operation: operation.clone(),
    });
    issued
        .map_err(Into::into)
        .and_then(|()| later::arm(&unit(id), delay, &arguments, &tickets.spare_program(id)))
        .and_then(|()| arm_for_reboot(operation, state))
        .map_err(|error| {
            Problem::failed(
                ErrorCode::TimerFailed,
                format!("the revert timer can't be started, so nothing was changed: {error:#}"),
            )
            .hint(format!(
                "check that {} has room, and that new processes can start",
                state.runtime_folder().display()
            ))
        })
}

/// A reboot ends the timer, but not a change to a file or to a unit's enablement.
fn arm_for_reboot(operation: &Operation, state: &StateFolder) -> Result<()> {
    let id = &operation.id;
    if operation
        .attempt
        .steps
        .iter()
        .any(|record| record.step.outlives_reboot())
        && later::is_systemds_host()
    {
        let program = later::trusted_program(&lasting_spare(id, state))?;
        boot::install(
            &boot_unit(id),
            &recovery::unit_text(&program, state, &["--timer", id]),
        )?;
    }
    Ok(())
}

fn boot_unit(id: &str) -> String {
    format!("handrail-recover-{id}.service")
}

fn lasting_spare(id: &str, state: &StateFolder) -> PathBuf {
    state.path().join(format!("{id}.boot-program"))
}

pub(super) fn disarm_for_reboot(id: &str, state: &StateFolder) {
    boot::remove(&boot_unit(id));
    let _ = std::fs::remove_file(lasting_spare(id, state));
}

pub(super) fn disarm(id: &str, state: &StateFolder) {
    disarm_for_reboot(id, state);
    let tickets = Tickets::of(state);
    if tickets.standing(id).is_some() {
        tickets.discard(id);
        later::disarm(&unit(id));
    }
}

/// What has become of a pending change's timer.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum TimerState {
    /// It is counting down, or undoing the change right now.
    Running,
    /// `keep` has stopped it, but could not put that on record.
    Stopped,
    /// It ran out, and its undo failed, was cut off, or could not be put on record.
    RanOut,
    /// A reboot has ended it, or it was killed, or it hangs.
    Lost,
}

impl TimerState {
    pub fn of(operation: &Operation, state: &StateFolder) -> Self {
        let tickets = Tickets::of(state);
        let id = &operation.id;
        let revert_at = tickets.deadline(id).or(operation.attempt.revert_at);
        let is_overdue = revert_at.is_some_and(|at| Utc::now() > at + OVERDUE);
        let is_being_armed =
            operation.status == Status::Running && Utc::now() < operation.time + OVERDUE;
        let is_alive = || tickets.is_attended(id) || later::is_armed(&unit(id));
        match tickets.standing(id) {
            Some(Standing::Pending) if is_being_armed => Self::Running,
            Some(Standing::Kept) => Self::Stopped,
            Some(_) if !is_overdue && is_alive() => Self::Running,
            Some(Standing::Expired) => Self::RanOut,
            Some(Standing::Pending) | None => Self::Lost,
        }
    }

    /// Whether nothing but `recover` or a rollback will settle the change.
    pub fn has_ended(self) -> bool {
        matches!(self, Self::RanOut | Self::Lost)
    }
}

/// By the clock too, since a timer that has run out first waits for its turn.
pub(super) fn require_time_left(operation: &Operation, state: &StateFolder) -> Result<(), Problem> {
    let Some(deadline) = operation.attempt.revert_at else {
        return Ok(());
    };
    let standing = Tickets::of(state).standing(&operation.id);
    if Utc::now() < deadline && standing == Some(Standing::Pending) {
        return Ok(());
    }
    let message = "the revert timer ran out while the change was being made";
    Err(Problem::failed(ErrorCode::TimerRanOut, message).hint("give --revert-after more time"))
}

/// For a timer that is a process of its own. Told to stop, it acts at once: a kill may come next.
pub fn run_detached(
    id: &str,
    delay: Duration,
    state: &StateFolder,
    stop: &Stop,
    starter: impl std::io::Write,
) -> Result<()> {
    stop.defer_signals();
    let tickets = Tickets::of(state);
    let started = Instant::now();
    let _attending = later::detach(starter, || tickets.attend(id))?;
    while tickets.standing(id) == Some(Standing::Pending)
        && !stop.is_asked()
        && started.elapsed() < delay
    {
        std::thread::sleep(delay.saturating_sub(started.elapsed()).min(LOOK_EVERY));
    }
    run_out(id, state, stop)
}

/// Undoes the operation unless it was kept. No prompt, blocker, setting or journal holds this up.
pub fn run_out(id: &str, state: &StateFolder, stop: &Stop) -> Result<()> {
    stop.defer_signals();
    let tickets = Tickets::of(state);
    let is_pending = || tickets.standing(id) == Some(Standing::Pending);
    while is_pending() && !stop.is_asked() && tickets.deadline(id).is_some_and(|at| at > Utc::now())
    {
        std::thread::sleep(LOOK_EVERY);
    }
    if !is_pending() {
        return Ok(());
    }
    let _turn = ChangeLock::take(state, WAIT_FOR_TURN, stop, || {});
    undo(id, NAME, state, stop).map(drop)
}

/// Undoes a pending operation in one called `name`, and gives that one's id. `None` if another has
/// claimed it.
pub(super) fn undo(
    id: &str,
    name: &str,
    state: &StateFolder,
    stop: &Stop,
) -> Result<Option<String>> {
    let tickets = Tickets::of(state);
    let Some(ticket) = tickets.claim(id, Standing::Expired) else {
        return Ok(None);
    };
    let mut journal = Journal::open_to_read(state).or_else(|_| Journal::empty())?;
    let pending = journal
        .operation(id)
        .unwrap_or_else(|_| as_if_applied(ticket.operation));
    let user = User {
        name: pending.attempt.user.clone(),
        ..User::invoking()
    };
    let pipeline = Pipeline::unattended(
        &ticket.state,
        user,
        pending.attempt.session_id.parse()?,
        stop,
    );
    let content_store = ticket.state.content_store();
    let mut plan = Plan::on(View::of(&pipeline.host, &content_store));
    journal.wait_for_programs_of(&pending);
    let renames = journal.renames_since(id).unwrap_or_default();
    // A rollback by hand may have been cut off halfway.
    match journal
        .unsettled()
        .unwrap_or_default()
        .iter()
        .find(|other| other.status == Status::Interrupted && other.attempt.undoes == [id])
    {
        Some(rollback) => plan.finish(rollback, &renames),
        None => {
            for operation in pending.pending_under(&journal).iter().chain([&pending]) {
                tickets
                    .command(&operation.id)
                    .iter()
                    .for_each(Session::stop);
                plan.undo(operation, &renames);
            }
        }
    }
    // The ticket stays until the undo is whole and on record, so that `keep` can't claim the
    // change.
    Ok(Some(pipeline.run_regardless(name, plan, &mut journal)?.id))
}

/// Undoing a step that never ran changes nothing.
fn as_if_applied(mut operation: Operation) -> Operation {
    operation
        .attempt
        .steps
        .iter_mut()
        .for_each(|record| record.outcome = Outcome::Applied);
    Operation {
        status: Status::Pending,
        ..operation
    }
}
