//! The changes that wait for `keep`.

use anyhow::{Result, bail};
use chrono::SubsecRound;

use super::Pipeline;
use super::check::BY_HAND;
use super::timer::{self, TimerState};
use crate::core::base::problem::{ErrorCode, Exit, Problem};
use crate::core::base::text::{self, quoted};
use crate::core::host::Host;
use crate::core::journal::{Event, Journal, Operation, Standing, Status, Tickets};
use crate::core::step::service::Verb;
use crate::core::step::{Assessment, Step};
use crate::core::store::StateFolder;
use crate::core::view::View;

/// A change that is in force, and that its timer will undo unless the user keeps it.
pub struct Pending {
    pub operation: Operation,
    /// Whose journal it is in.
    pub state: StateFolder,
    pub timer: TimerState,
}

/// All that have a timer on this host, and all that this journal knows of. Oldest first.
pub fn all(state: &StateFolder) -> Result<Vec<Pending>> {
    let with_timer = |mut operation: Operation, state: StateFolder| {
        let postponed = Tickets::of(&state).deadline(&operation.id);
        operation.attempt.revert_at = postponed
            .map(|at| at.trunc_subsecs(3))
            .or(operation.attempt.revert_at);
        Pending {
            timer: TimerState::of(&operation, &state),
            operation,
            state,
        }
    };
    let ticketed = Tickets::of(state).open().into_iter().map(|ticket| {
        let recorded = Journal::open_to_read(&ticket.state)
            .and_then(|journal| journal.operation(&ticket.operation.id));
        with_timer(recorded.unwrap_or(ticket.operation), ticket.state)
    });
    let mut pending: Vec<_> = ticketed.collect();
    for operation in Journal::open_to_read(state)?.unsettled()? {
        let is_listed = pending
            .iter()
            .any(|listed| listed.operation.id == operation.id);
        if operation.status == Status::Pending && !is_listed {
            pending.push(with_timer(operation, state.clone()));
        }
    }
    pending.sort_by_key(|pending| pending.operation.time);
    Ok(pending)
}

/// The one whose id starts with `prefix`, or the only one.
pub fn find(prefix: Option<&str>, state: &StateFolder) -> Result<Pending> {
    let mut found = all(state)?;
    let start = prefix.unwrap_or_default().trim().to_ascii_lowercase();
    found.retain(|pending| {
        pending.operation.id.starts_with(&start) && prefix.is_none_or(|_| !start.is_empty())
    });
    if found.len() > 1 {
        let ids = text::list(found.iter().map(|pending| pending.operation.short_id()));
        bail!(
            Problem::new(
                Exit::BadInput,
                ErrorCode::AmbiguousId,
                format!("operations {ids} are pending")
            )
            .hint("name one by its id")
        );
    }
    match found.pop() {
        Some(pending) => Ok(pending),
        None => bail!(why_none(prefix, &Journal::open_to_read(state)?)?),
    }
}

fn why_none(prefix: Option<&str>, journal: &Journal) -> Result<Problem> {
    let operation = match prefix {
        Some(prefix) => Some(journal.find_operation(prefix)?),
        None => journal.newest_if_timed()?,
    };
    let undoer = operation
        .as_ref()
        .and_then(|operation| journal.operation(operation.rolled_back_by.as_ref()?).ok());
    let message = match (operation, prefix) {
        (Some(operation), _) if undoer.is_some_and(|undoer| undoer.attempt.name == timer::NAME) => {
            return Ok(too_late(&operation));
        }
        (Some(operation), Some(_)) if operation.rolled_back_by.is_some() => format!(
            "operation {} is not pending: it was rolled back",
            operation.short_id()
        ),
        (Some(operation), Some(prefix)) => format!(
            "operation {} is not pending: it is {}",
            quoted(prefix),
            operation.status.name()
        ),
        _ => "nothing is pending".into(),
    };
    Ok(Problem::failed(ErrorCode::NothingPending, message)
        .hint("only a change made with --revert-after waits for keep; see: handrail history"))
}

fn too_late(operation: &Operation) -> Problem {
    Problem::failed(
        ErrorCode::TooLate,
        format!(
            "nothing is pending: the timer came first, and operation {} is undone",
            operation.short_id()
        ),
    )
    .hint("make the change again, with a longer --revert-after")
}

impl Pending {
    /// Stops the timer, unless that has run out. Also says what of the change is no longer as it
    /// was left.
    pub fn keep(mut self, pipeline: &Pipeline) -> Result<(Operation, Vec<String>)> {
        let tickets = Tickets::of(&self.state);
        let id = self.operation.id.clone();
        if self.operation.status != Status::Pending {
            let message = format!(
                "operation {} has not been applied in full, so it can't be kept",
                self.operation.short_id()
            );
            bail!(
                Problem::failed(ErrorCode::NotApplied, message)
                    .hint("if it is still running, wait for it; if not, its timer will undo it")
            );
        }
        if tickets.command(&id).is_some_and(|command| command.runs()) {
            let message = format!(
                "the command of operation {} is still running",
                self.operation.short_id()
            );
            bail!(
                Problem::failed(ErrorCode::NotApplied, message)
                    .hint("wait for it; a rollback stops it")
            );
        }
        let mut journal = Journal::open(&self.state)?;
        let found = self.find_steps();
        found
            .iter()
            .for_each(|found| self.operation.take(found.clone()));
        let (is_in_effect, losses) = self.read_back(&journal, pipeline)?;
        let is_in_effect = is_in_effect || found.is_some();
        if !is_in_effect || tickets.claim(&id, Standing::Kept).is_none() {
            // In this order: the timer's ticket goes only once the undo is on record.
            let has_expired = tickets.standing(&id) == Some(Standing::Expired);
            if journal.operation(&id)?.rolled_back_by.is_some() {
                bail!(too_late(&self.operation));
            }
            if has_expired {
                bail!(self.ran_out());
            }
        }
        if !is_in_effect {
            let id = self.operation.short_id();
            let message = format!("nothing of operation {id} is in effect, so it can't be kept");
            let handrail = self.state.command();
            let hint = format!("close it with: {handrail} rollback operation {id}");
            bail!(Problem::failed(ErrorCode::NotApplied, message).hint(hint));
        }
        let kept = Event::Kept {
            user: pipeline.user.name.clone(),
        };
        let events = found
            .iter()
            .chain([&kept])
            .map(|event| (id.as_str(), event));
        journal
            .append(&Vec::from_iter(events))
            .map_err(|error| error.context("the timer is stopped, but that is not on record"))?;
        timer::disarm(&id, &self.state);
        self.operation.take(kept);
        Ok((self.operation, losses))
    }

    /// Whether any of it is still in effect, and what of it is not. It asks the undo, step by step.
    /// Fails if a new login would.
    fn read_back(&self, journal: &Journal, pipeline: &Pipeline) -> Result<(bool, Vec<String>)> {
        let host = Host::local();
        let is_elsewhere = self.operation.boot_id == host.boot_id()
            && self.operation.attempt.namespace != host.namespace();
        if is_elsewhere {
            return Ok((true, Vec::new()));
        }
        let content_store = self.state.content_store();
        let live = View::of(&host, &content_store);
        let mut view = live.clone();
        let renames = journal.renames_since(&self.operation.id)?;
        let mut is_in_effect = false;
        let mut losses = Vec::new();
        for done in self.operation.steps_in_effect().iter().rev() {
            // A restart leaves no trace, and a folder stays for as long as it holds files.
            let cannot_tell = match done {
                _ if done.inverse().is_empty() => true,
                Step::Service(step) => matches!(step.verb, Verb::Start | Verb::Restart),
                other => matches!(other, Step::Folder(_)),
            };
            let mut is_gone = !cannot_tell;
            let mut has_drifted = false;
            for undo in done.inverse() {
                let assessment = undo.following(&renames).assess(&view);
                is_gone &= matches!(assessment, Assessment::InEffect(_) | Assessment::Gone(_));
                has_drifted |= matches!(assessment, Assessment::Drifted(..));
                if let Assessment::Needed(step) | Assessment::Drifted(step, _) = assessment {
                    step.predict(&mut view);
                }
            }
            is_in_effect |= !is_gone;
            let is_lost = is_gone || has_drifted;
            losses.extend(is_lost.then(|| done.describe(&view).summary));
        }
        losses.reverse();
        // The connection that runs `keep` may be an old one, which proves nothing.
        if (is_in_effect || self.operation.attempt.had_way_in)
            && !pipeline.force.passes(ErrorCode::Lockout)
            && let Some(refusal) = pipeline.new_login(
                &self.operation,
                self.operation.steps_in_effect(),
                view,
                &live,
            )
        {
            let id = self.operation.short_id();
            let way_out = refusal.hint.as_deref().filter(|hint| *hint == BY_HAND);
            let way_out = way_out.unwrap_or("let the timer undo it, or roll it back now");
            let hint = format!("{way_out}; if you have another way in, use --force=lockout");
            bail!(
                refusal
                    .within(format!(
                        "operation {id} is still pending, since a new login would fail"
                    ))
                    .hint(hint)
            );
        }
        Ok((is_in_effect, losses))
    }

    /// For a checkpoint: what was done under it. Keeping that must not hang on reading it.
    fn find_steps(&self) -> Option<Event> {
        let step = self.operation.checkpoint()?;
        let content_store = self.state.content_store();
        let found = self
            .operation
            .find_steps(&step.checkpoint, &View::of(&Host::local(), &content_store));
        Some(found.unwrap_or_else(|error| Event::Found {
            steps: Vec::new(),
            notes: vec![format!(
                "what was done under it is not on record: {error:#}"
            )],
            revert_at: self.operation.attempt.revert_at,
        }))
    }

    fn ran_out(&self) -> Problem {
        let id = self.operation.short_id();
        let message = format!("the timer came first, and set about undoing operation {id}");
        let handrail = self.state.command();
        let hint = format!("if {handrail} status still lists it, run: {handrail} recover");
        Problem::failed(ErrorCode::TooLate, message).hint(hint)
    }
}
