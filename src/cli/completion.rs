//! Answers a shell that asks what can come next, with real ids from the store.

use anyhow::Result;
use clap::CommandFactory;
use clap_complete::{ArgValueCandidates, CompleteEnv, CompletionCandidate};

use super::Cli;
use crate::core::api::Change;
use crate::core::base::text;
use crate::core::journal::{Filter, Journal, Operation};
use crate::core::pipeline::pending;
use crate::core::store::{Checkpoint, StateFolder};

/// The scripts in `completions/` set it.
pub const VARIABLE: &str = "HANDRAIL_COMPLETE";

const RECENT: Filter = Filter {
    limit: Some(200),
    since: None,
};

/// Ends the process, if a shell is asking.
pub fn answer_if_asked() {
    // A hidden flag is offered only when nothing else fits, so the global ones don't bury the ids.
    let hiding = |command: clap::Command| {
        command.mut_args(|it| {
            let is_a_flag = !it.is_positional();
            it.hide(is_a_flag)
        })
    };
    let quiet = move || {
        hiding(Cli::command())
            .mut_subcommand("rollback", |it| hiding(it).mut_subcommands(hiding))
            .disable_help_flag(true)
    };
    CompleteEnv::with_factory(quiet).var(VARIABLE).complete();
}

/// Each id, with a word on what it is.
type Ids = Vec<(String, String)>;

/// A store that can't be read offers nothing, since a completion has nowhere to complain.
fn offering(ids: fn(&StateFolder) -> Result<Ids>) -> ArgValueCandidates {
    ArgValueCandidates::new(move || {
        let words: Vec<_> = std::env::args_os()
            .flat_map(|word| {
                text::of_path(word.as_ref())
                    .splitn(2, '=')
                    .map(String::from)
                    .collect::<Vec<_>>()
            })
            .filter(|word| !word.is_empty())
            .collect();
        let named = words
            .windows(2)
            .rfind(|pair| pair[0] == "--state-dir")
            .map(|pair| pair[1].clone().into());
        let found = StateFolder::locate(named)
            .and_then(|state| ids(&state))
            .unwrap_or_default();
        found
            .into_iter()
            .map(|(id, about)| {
                CompletionCandidate::new(id).help(Some(text::printable(&about).into()))
            })
            .collect::<Vec<_>>()
    })
}

fn described(operation: Operation) -> (String, String) {
    let change = Change(operation);
    let about = format!("{}: {}", change.status.name(), change.gist());
    (change.short_id().into(), about)
}

pub fn operations() -> ArgValueCandidates {
    offering(|state| {
        let recent = Journal::open_to_read(state)?.operations(&RECENT)?;
        Ok(recent.into_iter().map(described).collect())
    })
}

pub fn undoable_operations() -> ArgValueCandidates {
    offering(|state| {
        let mut recent = Journal::open_to_read(state)?.operations(&RECENT)?;
        recent.retain(|operation| operation.can_be_rolled_back() && !operation.is_damaged);
        Ok(recent.into_iter().map(described).collect())
    })
}

pub fn pending_operations() -> ArgValueCandidates {
    offering(|state| {
        let all = pending::all(state)?.into_iter();
        Ok(all.map(|pending| described(pending.operation)).collect())
    })
}

pub fn sessions() -> ArgValueCandidates {
    offering(|state| {
        let sessions = Journal::open_to_read(state)?.sessions(&RECENT)?.into_iter();
        Ok(sessions
            .map(|session| {
                (
                    session.session_id,
                    format!("{}, {} to undo", session.user, session.undoable),
                )
            })
            .collect())
    })
}

pub fn backups() -> ArgValueCandidates {
    offering(|state| {
        Ok(state
            .backups()
            .all()?
            .0
            .iter()
            .map(|backup| {
                (
                    backup.slot.short_id().into(),
                    text::of_path(&backup.slot.original),
                )
            })
            .collect())
    })
}

pub fn checkpoints() -> ArgValueCandidates {
    offering(|state| {
        let (mut all, _) = state.content_store().checkpoints().all()?;
        all.retain(|checkpoint| checkpoint.name != Checkpoint::UNNAMED);
        Ok(all
            .into_iter()
            .map(|it| (it.name, it.targets.join(", ")))
            .collect())
    })
}
