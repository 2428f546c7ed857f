//! `handrail rollback`

use clap::{Args, Subcommand};

use crate::cli::completion;
use crate::cli::request::Request;
use crate::cli::ui::{Output, Render, tables};
use crate::core::api::rollback::{self, RolledBack};

/// Take changes back
#[derive(Args)]
#[command(
    after_help = "A rollback is a change like any other: it is previewed, confirmed and \
        recorded.\n\n`rollback ID` is short for `rollback operation ID`.\n\nExample:\n  sudo handrail rollback session"
)]
pub struct Rollback {
    #[command(subcommand)]
    scope: Scope,
    /// Keep what has since been changed by hand too, where that doesn't conflict
    #[arg(long, global = true)]
    merge: bool,
}

#[derive(Subcommand)]
enum Scope {
    /// Undo one operation, and keep later ones; naming a rollback redoes what it undid
    #[command(after_help = "Example:\n  sudo handrail rollback operation 3f2a9c1e")]
    Operation {
        /// The operation's id from `history`, or the start of it
        #[arg(add = completion::undoable_operations())]
        id: String,
        /// Of a plan file's operation, only what this line did
        #[arg(long, value_name = "N")]
        line: Option<usize>,
    },
    /// Undo every change of a session, newest first
    #[command(after_help = "Examples:\n  sudo handrail rollback session\n  \
            sudo handrail rollback session 9b1c")]
    Session {
        /// The session's id from `history sessions`, or the start of it [default: this one]
        #[arg(add = completion::sessions())]
        id: Option<String>,
    },
    /// Undo this session's newest change; a second run changes nothing more
    #[command(after_help = "Example:\n  sudo handrail rollback last")]
    Last,
}

impl Rollback {
    pub fn request(self) -> Request {
        let scope = match self.scope {
            Scope::Operation { id, line } => rollback::Scope::Operation(id, line),
            Scope::Session { id } => rollback::Scope::Session(id),
            Scope::Last => rollback::Scope::Last,
        };
        Request::call(move |context| rollback::rollback(context, scope, self.merge))
    }
}

impl Render for RolledBack {
    fn remarks_before(&self, out: &Output) {
        out.show_part(&self.ending);
    }

    fn text(&self) -> String {
        let Some(recent) = self.sessions.as_ref().filter(|all| !all.is_empty()) else {
            return String::new();
        };
        format!(
            "\nRecent sessions:\n{}\n\nTo undo one: {} rollback session ID",
            tables::sessions(recent, &self.ending.change.attempt.session_id),
            self.ending.state.command()
        )
    }
}
