//! `handrail rollback`

use anyhow::Result;
use clap::{Args, Subcommand};

use super::global::Global;
use super::output::Output;
use super::{change, history, json};
use crate::core::ops::rollback;
use crate::core::problem::Exit;
use crate::core::store::{Filter, Journal, Status};

const RECENT_SESSIONS: u32 = 10;

/// Take changes back
#[derive(Args)]
#[command(
    after_help = "A rollback is a change like any other: it is previewed, confirmed and recorded.\n\nExample:\n  sudo handrail rollback session"
)]
pub struct Rollback {
    #[command(subcommand)]
    scope: Scope,
}

#[derive(Subcommand)]
enum Scope {
    /// Undo one operation; naming a rollback redoes what it undid
    #[command(after_help = "Example:\n  sudo handrail rollback operation 3f2a9c1e")]
    Operation {
        /// The operation's id from `history`, or the start of it
        #[arg(add = super::completion::undoable_operations())]
        id: String,
    },
    /// Undo every change of a session, newest first
    #[command(
        after_help = "Examples:\n  sudo handrail rollback session\n  sudo handrail rollback session 9b1c"
    )]
    Session {
        /// The session's id from `history sessions`, or the start of it [default: this one]
        #[arg(add = super::completion::sessions())]
        id: Option<String>,
    },
    /// Undo this session's newest change; a second run changes nothing more
    #[command(after_help = "Example:\n  sudo handrail rollback last")]
    Last,
}

impl Rollback {
    pub fn run(self, global: &Global, out: &Output) -> Result<Exit> {
        let folder = global.state_folder()?;
        out.mention_roots_journal(&folder);
        let rollback = match self.scope {
            Scope::Operation { id } => rollback::Rollback::Operation(id),
            Scope::Session { id: Some(id) } => rollback::Rollback::Session(id),
            Scope::Session { id: None } => rollback::Rollback::ThisSession(global.session()?),
            Scope::Last => rollback::Rollback::Last(global.session()?),
        };
        let operation = change::attempt(&rollback, global, out)?;
        let mut report = json::change(&operation);

        // A new terminal is a new session, and the change to undo is often in the one before.
        let found_nothing = operation.status == Status::Unchanged && !operation.is_rollback();
        if found_nothing && matches!(rollback, rollback::Rollback::ThisSession(_)) {
            let mut recent = Journal::open_to_read(&folder)?.sessions(&Filter {
                limit: Some(RECENT_SESSIONS + 1),
                since: None,
            })?;
            recent.retain(|session| session.session_id != operation.attempt.session_id);
            recent.truncate(RECENT_SESSIONS as usize);
            if !recent.is_empty() {
                let table = history::sessions_table(&recent, &operation.attempt.session_id);
                out.say(&format!(
                    "\nRecent sessions:\n{table}\n\nTo undo one: {} rollback session ID",
                    folder.command()
                ));
            }
            report["sessions"] = serde_json::to_value(recent)?;
        }
        out.result(|| report, String::new);
        Ok(change::exit_for(operation.status))
    }
}
