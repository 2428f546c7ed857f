//! `history`: what the journal holds.

use anyhow::Result;
use chrono::{DateTime, Utc};
use serde::Serialize;

use super::change::task;
use super::{Change, Context, Response, TaskResult, exit_of_check};
use crate::core::base::problem::{ErrorCode, Exit, Problem};
use crate::core::base::text;
use crate::core::journal::{
    Configured, Entry, Filter, Journal, Outcome, Search, SessionSummary, Verification,
};
use crate::core::ops::history::Prune;
use crate::core::store::StateFolder;

/// Operations, newest first.
#[derive(Serialize)]
pub struct Operations {
    pub operations: Vec<Change>,
}

impl Response for Operations {}

/// Lists what was done, and what was only tried.
pub fn list(context: &Context, filter: &Filter, search: &Search) -> Result<Operations> {
    let operations = journal(context)?.search(filter, search)?;
    Ok(Operations {
        operations: operations.into_iter().map(Change).collect(),
    })
}

/// One operation in full.
#[derive(Serialize)]
pub struct Details {
    #[serde(flatten)]
    pub change: Change,
    /// Of the lab devices that it has configured.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub configurations: Vec<KeptConfiguration>,
    /// Whose journal it is in.
    #[serde(skip)]
    pub state: StateFolder,
}

/// The files that hold a device's configuration from before a run and from after it.
#[derive(Serialize)]
pub struct KeptConfiguration {
    pub device_name: String,
    pub before: String,
    pub after: String,
    pub diff: Option<String>,
}

impl Response for Details {}

/// Finds the operation whose id starts with `id`.
pub fn show(context: &Context, id: &str) -> Result<Details> {
    let state = context.state_folder_to_search()?;
    let journal = Journal::open_to_read(&state)?;
    let mut operation = if id.trim().eq_ignore_ascii_case("last") {
        let newest = journal
            .search(
                &Filter {
                    limit: Some(1),
                    since: None,
                },
                &Search::default(),
            )?
            .pop();
        newest.ok_or_else(|| {
            Problem::new(
                Exit::BadInput,
                ErrorCode::NotFound,
                "no operation is on record",
            )
            .hint("if the change was made with sudo, run this with sudo too")
        })?
    } else {
        journal.find_operation(id)?
    };
    let content_store = state.content_store().showing(context.options.disclosure);
    // The store has the contents only of what was carried out.
    for record in operation
        .attempt
        .steps
        .iter_mut()
        .filter(|it| it.outcome != Outcome::NotRun)
    {
        record
            .step
            .flattened()
            .iter()
            .for_each(|step| step.recall(&content_store));
        record.diff = record.step.diff(&content_store);
    }
    let configuration = |kept: &Configured| KeptConfiguration {
        device_name: kept.device_name.clone(),
        before: text::of_path(&content_store.path(&kept.listings.before)),
        after: text::of_path(&content_store.path(&kept.listings.after)),
        diff: kept.listings.diff(&kept.device_name, &content_store),
    };
    Ok(Details {
        configurations: operation
            .attempt
            .configured
            .iter()
            .map(configuration)
            .collect(),
        change: Change(operation),
        state,
    })
}

/// Sessions, the last active first.
#[derive(Serialize)]
pub struct Sessions {
    pub sessions: Vec<SessionSummary>,
    /// The caller's own.
    pub session_id: String,
}

impl Response for Sessions {}

/// Lists the sessions, and how much of each can be undone.
pub fn sessions(context: &Context, filter: &Filter) -> Result<Sessions> {
    Ok(Sessions {
        sessions: journal(context)?.sessions(filter)?,
        session_id: context.session()?.as_str().into(),
    })
}

/// Whether any record has been edited or taken out.
#[derive(Serialize)]
pub struct Integrity {
    pub intact: bool,
    /// How many events the journal holds.
    pub events: usize,
    /// How many more were pruned.
    pub dropped: u64,
    /// The newest event's, to keep elsewhere.
    pub hash: Option<String>,
    pub faults: Vec<String>,
    /// Why the journal can't be read at all.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub error: Option<Problem>,
}

impl Response for Integrity {
    fn exit(&self) -> Exit {
        exit_of_check(!self.intact)
    }
}

/// Follows the chain of hashes. `expected` is the start of one that must be in it.
pub fn verify(context: &Context, expected: Option<&str>) -> Result<Integrity> {
    let mut error = None;
    let found = match journal(context).and_then(|journal| journal.verify(expected)) {
        Ok(found) => found,
        // Too damaged to be read is a finding like any other.
        Err(cause) if Problem::from(&cause).code == ErrorCode::JournalDamaged => Verification {
            faults: vec![error.insert(Problem::from(&cause)).message.clone()],
            ..Verification::default()
        },
        Err(cause) => return Err(cause),
    };
    Ok(Integrity {
        intact: found.faults.is_empty(),
        events: found.events,
        dropped: found.dropped,
        hash: (found.head.seq > 0).then_some(found.head.hash),
        faults: found.faults,
        error,
    })
}

/// The journal in the form of defense-mcp-server's changelog.
#[derive(Serialize)]
pub struct Changelog {
    pub version: u32,
    /// Oldest first.
    pub entries: Vec<Entry>,
}

impl Response for Changelog {}

/// Gives the operations as a changelog, and warns of those that are too damaged for it.
pub fn export(context: &Context, filter: &Filter, search: &Search) -> Result<Changelog> {
    let mut sound = list(context, filter, search)?.operations;
    for stub in sound.extract_if(.., |change| change.is_damaged) {
        let warning = format!("left out, since {}", stub.gist());
        context.caller.warning(&warning);
    }
    Ok(Changelog {
        version: 1,
        entries: sound.iter().rev().flat_map(|one| one.entries()).collect(),
    })
}

/// What `history prune` dropped.
#[derive(Serialize)]
pub struct Dropped {
    /// The operations' ids, oldest first.
    pub pruned: Vec<String>,
    /// How many stored contents went with them.
    pub pruned_contents: usize,
    /// Those of the operations that could still have been rolled back.
    pub no_longer_undoable: Vec<String>,
    /// All of it, in words.
    #[serde(skip)]
    pub amount: String,
}

/// Drops old operations for good, except those that are not settled.
pub fn prune(context: &Context, older_than: DateTime<Utc>) -> Result<TaskResult<Dropped>> {
    context.state_folder_to_search()?;
    task(context, Prune::new(older_than), |prune, _| Dropped {
        pruned: prune.chosen().into(),
        pruned_contents: prune.contents.len(),
        amount: prune.amount(),
        no_longer_undoable: prune.stranded,
    })
}

fn journal(context: &Context) -> Result<Journal> {
    Journal::open_to_read(&context.state_folder_to_search()?)
}
