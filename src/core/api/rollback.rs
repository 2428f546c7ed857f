//! `rollback`: takes changes back.

use anyhow::Result;
use serde::Serialize;

use super::{ChangeResult, Context, Response, change};
use crate::core::base::problem::Exit;
use crate::core::journal::{Filter, Journal, SessionSummary, Status};
use crate::core::ops::rollback::{Rollback, Undone};

const RECENT_SESSIONS: u32 = 10;

/// What to take back. The start of an id will do.
pub enum Scope {
    /// With a number, only that line of its plan file.
    Operation(String, Option<usize>),
    /// `None` is the caller's own.
    Session(Option<String>),
    /// The newest change of the caller's session.
    Last,
}

/// How a rollback ended.
#[derive(Serialize)]
pub struct RolledBack {
    #[serde(flatten)]
    pub ending: ChangeResult,
    /// The other recent sessions, if the caller's own had nothing to undo.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub sessions: Option<Vec<SessionSummary>>,
}

impl Response for RolledBack {
    fn exit(&self) -> Exit {
        self.ending.exit()
    }
}

/// Undoes what `scope` names, as a change like any other.
pub fn rollback(context: &Context, scope: Scope, merges: bool) -> Result<RolledBack> {
    let folder = context.state_folder_to_search()?;
    let of = match scope {
        Scope::Operation(id, None) => Undone::Operation(id),
        Scope::Operation(id, Some(line)) => Undone::Line(id, line),
        Scope::Session(Some(id)) => Undone::Session(id),
        Scope::Session(None) => Undone::ThisSession(context.session()?),
        Scope::Last => Undone::Last(context.session()?),
    };
    let planner = Rollback { of, merges };
    let ending = change(context, &planner)?;

    // A new terminal is a new session, and the change to undo is often in the one before.
    let found_nothing = ending.change.status == Status::Unchanged && !ending.change.is_rollback();
    let mut sessions = None;
    if found_nothing && matches!(planner.of, Undone::ThisSession(_)) {
        let mut recent = Journal::open_to_read(&folder)?.sessions(&Filter {
            limit: Some(RECENT_SESSIONS + 1),
            since: None,
        })?;
        recent.retain(|session| session.session_id != ending.change.attempt.session_id);
        recent.truncate(RECENT_SESSIONS as usize);
        sessions = Some(recent);
    }
    Ok(RolledBack { ending, sessions })
}
