//! `checkpoint`: stored states of this host or of a lab. To restore one is a change.

use std::path::PathBuf;

use anyhow::{Result, bail};
use chrono::{DateTime, Utc};
use serde::Serialize;

use super::change::task;
use super::{ChangeResult, Context, Response, TaskResult, change, exit_of_check};
use crate::core::base::name::Name;
use crate::core::base::problem::{Exit, Problem};
use crate::core::host::Host;
use crate::core::host::system::user::{self, User};
use crate::core::inspect::differences::{self, Difference};
use crate::core::ops::checkpoint::{Create, Delete};
use crate::core::snapshot::{Extent, Scope, Snapshot};
use crate::core::store::Checkpoint;
use crate::core::view::{TargetName, View};

/// What to record.
pub struct CreateRequest {
    pub name: Name,
    /// With none here, in `labels` or in the options, the local host.
    pub targets: Vec<TargetName>,
    /// The running containers that have all these labels are targets too.
    pub labels: Vec<String>,
    pub paths: Vec<PathBuf>,
}

/// One checkpoint.
#[derive(Serialize)]
pub struct Entry {
    pub name: String,
    pub timestamp: DateTime<Utc>,
    pub user: String,
    pub targets: Vec<String>,
    /// What it has besides `/etc` and the keys.
    pub paths: Vec<String>,
    pub files: usize,
}

impl From<Checkpoint> for Entry {
    fn from(it: Checkpoint) -> Self {
        Self {
            name: it.name,
            timestamp: it.time,
            user: it.user,
            targets: it.targets,
            paths: it.paths,
            files: it.files,
        }
    }
}

/// What `checkpoint create` recorded, or would.
#[derive(Serialize)]
pub struct Recorded {
    pub checkpoint: Option<Entry>,
}

/// How `checkpoint create` ended.
#[derive(Serialize)]
#[serde(untagged)]
pub enum Created {
    Plain(TaskResult<Recorded>),
    /// With a timer, which makes it a pending change.
    Armed(ChangeResult),
}

impl Response for Created {
    fn exit(&self) -> Exit {
        match self {
            Self::Plain(result) => result.exit(),
            Self::Armed(result) => result.exit(),
        }
    }
}

/// Records a checkpoint. With a timer, all goes back to it unless that is kept.
pub fn create(context: &Context, request: CreateRequest) -> Result<Created> {
    let mut targets = context.targets(&request.targets, &request.labels)?;
    targets.extend(targets.is_empty().then_some(TargetName::Local));
    if !request.paths.is_empty() && !targets.contains(&TargetName::Local) {
        bail!(
            Problem::invalid(
                "--path is for this host's files, and of other targets only the network is recorded"
            )
            .hint("name local as a target too, or leave out --path")
        );
    }
    let create = Create {
        name: request.name,
        scope: Scope {
            targets: targets.into_iter().collect(),
            paths: request.paths,
        },
        user: User::invoking().name,
        taken: None,
    };
    if context.options.revert_after.is_some() {
        return Ok(Created::Armed(change(context, &create)?));
    }
    Ok(Created::Plain(task(context, create, |create, _| {
        Recorded {
            checkpoint: create.taken.map(|(_, checkpoint, _)| checkpoint.into()),
        }
    })?))
}

/// Checkpoints, newest first.
#[derive(Serialize)]
pub struct Listing {
    pub checkpoints: Vec<Entry>,
}

impl Response for Listing {}

/// Lists the checkpoints, and warns of those that can't be read.
pub fn list(context: &Context) -> Result<Listing> {
    let (mut all, damaged) = context
        .state_folder_to_search()?
        .content_store()
        .checkpoints()
        .all()?;
    all.retain(|checkpoint| checkpoint.name != Checkpoint::UNNAMED);
    damaged
        .iter()
        .for_each(|problem| context.caller.warning(&problem.message));
    Ok(Listing {
        checkpoints: all.into_iter().map(Into::into).collect(),
    })
}

/// What has changed since a checkpoint.
#[derive(Serialize)]
pub struct Compared {
    pub checkpoint: Entry,
    /// Also true if something can't be compared.
    pub changed: bool,
    pub differences: Vec<Difference>,
    /// What differs or may differ, and no restore puts back.
    pub unchecked: Vec<String>,
    /// What is left alone on purpose.
    pub notes: Vec<String>,
}

impl Response for Compared {
    fn exit(&self) -> Exit {
        exit_of_check(self.changed)
    }
}

/// Compares a checkpoint's targets with it.
pub fn diff(context: &Context, name: &Name) -> Result<Compared> {
    user::require_root("a checkpoint")?;
    let content_store = context
        .state_folder()?
        .content_store()
        .showing(context.options.disclosure);
    let checkpoint = content_store.checkpoints().find(name.as_str())?;
    let view = View::of(&Host::local(), &content_store);
    let way = Snapshot::way_back(&checkpoint, Extent::Whole, &view)?;
    let differences = differences::of(&way, &view)?;
    Ok(Compared {
        checkpoint: checkpoint.into(),
        changed: !differences.is_empty() || !way.gaps.is_empty(),
        differences,
        unchecked: way.gaps,
        notes: way.notes,
    })
}

/// What `checkpoint delete` deleted.
#[derive(Serialize)]
pub struct Deleted {
    pub deleted: String,
    /// How many stored contents went with it.
    pub pruned_contents: usize,
}

/// Deletes a checkpoint. A timer that counts on it keeps what it needs.
pub fn delete(context: &Context, name: Name) -> Result<TaskResult<Deleted>> {
    context.state_folder_to_search()?;
    task(
        context,
        Delete {
            name,
            contents: Vec::new(),
        },
        |delete, _| Deleted {
            deleted: delete.name.to_string(),
            pruned_contents: delete.contents.len(),
        },
    )
}
