//! The changes that wait for `keep`.

use anyhow::{Result, bail};

use super::timer;
use crate::core::host::user::User;
use crate::core::problem::{Exit, Problem};
use crate::core::store::{Event, Journal, Operation, Standing, StateFolder, Status, Tickets};
use crate::core::text::{self, quoted};

pub struct Pending {
    pub operation: Operation,
    /// Whose journal it is in.
    pub state: StateFolder,
    /// A reboot ends every timer, and so does an undo that failed.
    pub has_timer: bool,
}

/// All that have a timer on this host, and all that this journal knows of. Oldest first.
pub fn all(state: &StateFolder) -> Result<Vec<Pending>> {
    let tickets = Tickets::of(state);
    let timed = tickets.open().into_iter().map(|ticket| {
        let recorded = Journal::open_to_read(&ticket.state)
            .and_then(|journal| journal.operation(&ticket.operation.id));
        Pending {
            operation: recorded.unwrap_or(ticket.operation),
            state: ticket.state,
            has_timer: true,
        }
    });
    let mut pending: Vec<_> = timed.collect();
    for operation in Journal::open_to_read(state)?.unsettled()? {
        if operation.status == Status::Pending
            && !pending
                .iter()
                .any(|timed| timed.operation.id == operation.id)
        {
            pending.push(Pending {
                has_timer: tickets.standing(&operation.id).is_some(),
                operation,
                state: state.clone(),
            });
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
                "ambiguous_id",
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
    Ok(Problem::failed("nothing_pending", message)
        .hint("only a change made with --revert-after waits for keep; see: handrail history"))
}

fn too_late(operation: &Operation) -> Problem {
    Problem::failed(
        "too_late",
        format!(
            "nothing is pending: the timer came first, and operation {} is undone",
            operation.short_id()
        ),
    )
    .hint("make the change again, with a longer --revert-after")
}

impl Pending {
    /// Stops the timer, unless that has run out.
    pub fn keep(mut self, user: &User) -> Result<Operation> {
        let (tickets, id) = (Tickets::of(&self.state), self.operation.id.clone());
        if self.operation.status != Status::Pending {
            let message = format!(
                "operation {} has not been applied in full, so it can't be kept",
                self.operation.short_id()
            );
            bail!(
                Problem::failed("not_applied", message)
                    .hint("if it is still running, wait for it; if not, its timer will undo it")
            );
        }
        let mut journal = Journal::open(&self.state)?;
        if tickets.claim(&id, Standing::Kept).is_none() {
            // In this order: the timer's ticket goes only once the undo is on record.
            let has_expired = tickets.standing(&id) == Some(Standing::Expired);
            if has_expired || journal.operation(&id)?.rolled_back_by.is_some() {
                bail!(too_late(&self.operation));
            }
        }
        let kept = Event::Kept {
            user: user.name.clone(),
        };
        journal
            .append(&[(&id, &kept)])
            .map_err(|error| error.context("the timer is stopped, but that is not on record"))?;
        timer::disarm(&id, &self.state);
        self.operation.take(kept);
        Ok(self.operation)
    }
}
