//! Runs a command on the host itself, under a checkpoint whose timer is already armed.
//!
//! While the command runs, this process keeps putting the timer off. So if it dies, the timer runs out
//! in its usual time, stops the command, and goes back to the checkpoint.

use std::sync::mpsc::{self, RecvTimeoutError};
use std::time::{Duration, Instant};

use anyhow::Result;
use chrono::{SubsecRound, Utc};

use super::check::BY_HAND;
use super::{Operator, Pipeline, Planner, WAIT_FOR_TURN, timer};
use crate::core::base::problem::{ErrorCode, Exit, Problem};
use crate::core::base::text::printable;
use crate::core::host::system::program::Program;
use crate::core::host::system::session::{Running, Session};
use crate::core::host::system::signals::Stop;
use crate::core::journal::{Event, Journal, Operation, Standing, Status, Tickets};
use crate::core::snapshot::{Extent, Snapshot, WayBack};
use crate::core::step::Step;
use crate::core::store::{ChangeLock, Checkpoint};
use crate::core::twin::Streams;
use crate::core::view::View;

pub const USUAL_DELAY: Duration = Duration::from_secs(300);
/// A command counts as hung after this many times the timer's delay.
const PATIENCE: u32 = 10;
const BEAT: Duration = Duration::from_millis(250);
/// `netplan apply` and its like return before a daemon has done the work.
const STILL_FOR: Duration = Duration::from_millis(500);
const SETTLES_WITHIN: Duration = Duration::from_secs(15);

/// A command under its checkpoint.
struct Run<'r, 'h> {
    pipeline: &'r Pipeline,
    operation: Operation,
    checkpoint: Checkpoint,
    delay: Duration,
    /// Knows the admin's connection, which the command may cut.
    before: View<'h>,
}

impl Pipeline {
    /// `planner` pushes the checkpoint, and `words` are the command.
    pub fn run_live(
        &self,
        planner: &dyn Planner,
        words: &[String],
        operator: &mut dyn Operator,
    ) -> Result<Operation> {
        let setsid = Program::find("setsid")?;
        let operation = self.run(planner, operator)?;
        let armed = operation
            .checkpoint()
            .filter(|_| operation.status == Status::Pending);
        let Some((step, delay)) = armed.zip(self.revert_after) else {
            return Ok(operation);
        };
        let content_store = self.state.content_store().showing(self.disclosure);
        let before = View::of(&self.host, &content_store);
        let tickets = Tickets::of(&self.state);
        let id = operation.id.clone();
        let mut run = Run {
            pipeline: self,
            checkpoint: step.checkpoint.clone(),
            operation,
            delay,
            before,
        };

        let (running, ended) = mpsc::channel::<()>();
        let (_turn, fault) = std::thread::scope(|scope| {
            scope.spawn(|| {
                let ended = ended;
                let limit = Instant::now() + delay * PATIENCE + WAIT_FOR_TURN;
                while Instant::now() < limit && tickets.standing(&id) == Some(Standing::Pending) {
                    let _ = tickets.postpone(&id, delay + BEAT);
                    if ended.recv_timeout(BEAT) != Err(RecvTimeoutError::Timeout) {
                        break;
                    }
                }
            });
            let _running = running;
            run.before.note_sessions();
            let fault = run.supervise(&setsid, words).err();
            // Neither a signal nor another handrail may keep the difference off the record.
            let turn = ChangeLock::take(&self.state, WAIT_FOR_TURN, &Stop::never(), || {});
            (turn, fault.or_else(|| run.record_and_try().err()))
        });
        run.end(fault)
    }
}

impl Run<'_, '_> {
    fn tickets(&self) -> Tickets {
        Tickets::of(&self.pipeline.state)
    }

    fn supervise(&self, setsid: &Program, words: &[String]) -> Result<(), Problem> {
        let program = printable(&words[0]);
        let failed =
            |fate: String| Problem::failed(ErrorCode::CommandFailed, format!("{program} {fate}"));
        let has_stdout = self.pipeline.streams == Some(Streams::Users);
        let mut running = Running::start(setsid.path(), words, has_stdout)
            .map_err(|error| failed(format!("could not be started: {error}")))?;
        let session = running.session();
        let started = Instant::now();
        let mut looked = Instant::now();
        let noted = self.tickets().note_command(&self.operation.id, &session);
        let fault = loop {
            match running.status() {
                Some(status) if status.success() => return Ok(()),
                Some(status) => break failed(format!("failed ({status})")),
                None => std::thread::sleep(Duration::from_millis(10)),
            }
            if let Err(error) = &noted {
                break failed(format!(
                    "was stopped, since no timer could find it: {error}"
                ));
            }
            if self.pipeline.stop.is_asked_outright() {
                break failed("was stopped, since handrail was told to stop".into());
            }
            if started.elapsed() > self.delay * PATIENCE {
                let limit = humantime::format_duration(self.delay * PATIENCE);
                break failed(format!(
                    "was stopped, since it was still running after {limit}"
                ))
                .hint(format!(
                    "a command may run for {PATIENCE} times as long as --revert-after says"
                ));
            }
            if looked.elapsed() > self.delay {
                let now = self.before.fresh();
                let way = Snapshot::way_back(&self.checkpoint, Extent::Whole, &now);
                if let Some(lockout) = way
                    .ok()
                    .and_then(|way| self.lockout(way.reversed(), way.view, &now))
                {
                    break lockout.within(format!("{program} was stopped while it still ran"));
                }
                looked = Instant::now();
            }
        };
        session.stop();
        running.status();
        Err(fault)
    }

    /// Why a new login would fail after the `done` steps, which lead from `undone` to `now`.
    fn lockout<'h>(&self, done: Vec<Step>, undone: View<'h>, now: &View<'h>) -> Option<Problem> {
        if self.pipeline.force.passes(ErrorCode::Lockout) {
            return None;
        }
        let has_sshd = |view: &View| view.sshd().is_running() || view.sshd_is_socket_activated();
        let refusal = if self.before.sshd().is_running() && !has_sshd(now) {
            Some(Problem::new(
                Exit::Blocked,
                ErrorCode::Lockout,
                "after this sshd no longer ran",
            ))
        } else {
            self.pipeline.new_login(
                &self.operation,
                done,
                undone.with_sessions_of(&self.before),
                now,
            )
        };
        refusal.map(|it| match it.hint.as_deref() {
            Some(BY_HAND) => it,
            _ => it.hint("if you have another way in, use --force=lockout; the timer still runs"),
        })
    }

    /// Puts the difference on record, and fails if that has shut the admin out.
    fn record_and_try(&mut self) -> Result<(), Problem> {
        let settling = Instant::now();
        let layout = || {
            self.before
                .fresh()
                .layout()
                .map(|it| it.entries.clone())
                .ok()
        };
        let mut last = layout();
        while settling.elapsed() < SETTLES_WITHIN {
            std::thread::sleep(STILL_FOR);
            if std::mem::replace(&mut last, layout()) == last {
                break;
            }
        }
        let now = self.before.fresh();
        let way = Snapshot::way_back(&self.checkpoint, Extent::Whole, &now)?;
        let command = self.tickets().command(&self.operation.id);
        // Otherwise its effect may be yet to come, and so the checkpoint stays in the place of steps.
        if !way.steps.is_empty() && command.is_none_or(|it| !it.lingers()) {
            self.record(&way, &now)
                .map_err(|error| Problem::from(&error))?;
        }
        let gaps = way
            .gaps
            .iter()
            .map(|gap| format!("no undo covers this: {gap}"));
        self.operation.attempt.safety.unchecked.extend(gaps);
        self.lockout(way.reversed(), way.view, &now)
            .map_or(Ok(()), Err)
    }

    fn record(&mut self, way: &WayBack, now: &View) -> Result<()> {
        if self.tickets().standing(&self.operation.id) != Some(Standing::Pending) {
            return Ok(());
        }
        self.operation.attempt.revert_at = Some(Utc::now().trunc_subsecs(3) + self.delay);
        self.append(self.operation.found_on(way, now)?)
    }

    fn append(&mut self, event: Event) -> Result<()> {
        let appended = Journal::open(&self.pipeline.state)?.append(&[(&self.operation.id, &event)]);
        self.operation.take(event);
        appended
    }

    /// Undoes it at once if there is a `fault`.
    fn end(mut self, fault: Option<Problem>) -> Result<Operation> {
        let state = &self.pipeline.state;
        let id = self.operation.id.clone();
        let is_pending = self.tickets().standing(&id) == Some(Standing::Pending);
        let gone = || Problem::failed(ErrorCode::TooLate, "a rollback or the timer came first");
        let Some(fault) = fault.or((!is_pending).then(gone)) else {
            self.operation.attempt.revert_at =
                self.tickets().deadline(&id).map(|at| at.trunc_subsecs(3));
            return Ok(self.operation);
        };
        if is_pending && self.operation.checkpoint().is_some() {
            self.tickets().command(&id).iter().for_each(Session::stop);
            // Without it the undo goes by the checkpoint.
            let now = self.before.fresh();
            if let Ok(way) = Snapshot::way_back(&self.checkpoint, Extent::Whole, &now) {
                let _ = self.record(&way, &now);
            }
        }
        // It then stays pending, and `status` and `recover` know of it.
        let undo = timer::undo(&id, "rollback operation", state, &self.pipeline.stop);
        self.operation.rolled_back_by =
            undo.map_err(|error| error.context(format!("{fault}; and its undo failed")))?;
        let status = if fault.exit == Exit::Blocked {
            Status::Blocked
        } else {
            Status::Failed
        };
        self.operation
            .attempt
            .safety
            .blockers
            .extend((status == Status::Blocked).then(|| fault.clone()));
        self.append(Event::ended(status, Some(fault)))?;
        Ok(self.operation)
    }
}
