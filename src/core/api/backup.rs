//! `backup`: copies of files. To restore one is a change.

use std::path::{Path, PathBuf};

use anyhow::Result;
use chrono::{DateTime, Utc};
use serde::{Serialize, Serializer};

use super::change::task;
use super::{Context, Response, TaskResult, exit_of_check};
use crate::core::base::problem::{Exit, Problem};
use crate::core::host::fs::paths;
use crate::core::ops::backup::{self, Create, Inspection, Original, Prune};
use crate::core::store::{Backup, Backups, Content, Damage, Disclosure};

/// One backup.
#[derive(Serialize)]
pub struct BackupEntry {
    pub id: String,
    #[serde(serialize_with = "lossily")]
    pub original_path: PathBuf,
    /// Where the copy is.
    #[serde(serialize_with = "lossily")]
    pub backup_path: PathBuf,
    pub timestamp: DateTime<Utc>,
    pub size_bytes: u64,
    pub sha256: Content,
    /// Another tool made it, so the original's mode and owner are unknown.
    pub imported: bool,
    /// For a file in a backed-up folder: what restores all that were backed up with it.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub folder_id: Option<String>,
    /// The start of the id, as people type it.
    #[serde(skip)]
    pub short_id: String,
}

fn lossily<S: Serializer>(path: &Path, to: S) -> Result<S::Ok, S::Error> {
    to.serialize_str(&path.to_string_lossy())
}

fn entry(backup: &Backup, store: &Backups) -> BackupEntry {
    BackupEntry {
        id: backup.slot.id.clone(),
        original_path: backup.slot.original.clone(),
        backup_path: store.path(&backup.slot),
        timestamp: backup.slot.time,
        size_bytes: backup.size_bytes,
        sha256: backup.sha256.clone(),
        imported: backup.attributes.is_none(),
        folder_id: backup.set.as_ref().map(|set| set.id.clone()),
        short_id: backup.slot.short_id().into(),
    }
}

fn entries(backups: &[Backup], store: &Backups) -> Vec<BackupEntry> {
    backups.iter().map(|backup| entry(backup, store)).collect()
}

/// What `backup create` made.
#[derive(Serialize)]
pub struct Created {
    /// Empty in a dry run.
    pub backups: Vec<BackupEntry>,
    /// The files that it backs up, or would.
    #[serde(skip)]
    pub files: Vec<PathBuf>,
    /// Where the copies go.
    #[serde(skip)]
    pub folder: PathBuf,
}

/// Backs up files, and every file in folders.
pub fn create(context: &Context, paths: Vec<PathBuf>) -> Result<TaskResult<Created>> {
    task(context, Create::of(paths), |create, state| Created {
        backups: entries(&create.made, &state.backups()),
        files: create.files.into_iter().collect(),
        folder: state.backups().folder().into(),
    })
}

/// Backups, newest first.
#[derive(Serialize)]
pub struct Listing {
    pub backups: Vec<BackupEntry>,
}

impl Response for Listing {}

/// Lists all backups, or those of the file or folder at `path`.
pub fn list(context: &Context, path: Option<&Path>) -> Result<Listing> {
    let store = context.state_folder_to_search()?.backups();
    let (mut backups, damaged) = store.all()?;
    for problem in damaged {
        context.caller.warning(&problem.message);
    }
    if let Some(path) = path {
        let spellings = [std::path::absolute(path).ok(), paths::resolve(path).ok()];
        backups.retain(|backup| {
            let mut spellings = spellings.iter().flatten();
            spellings.any(|path| backup.slot.original.starts_with(path))
        });
    }
    Ok(Listing {
        backups: entries(&backups, &store),
    })
}

/// Whether the copies are sound.
#[derive(Serialize)]
pub struct Verified {
    pub intact: bool,
    pub backups: Vec<VerifiedBackup>,
    /// The records that can't be read. Each serialises as its message.
    #[serde(serialize_with = "super::messages")]
    pub faults: Vec<Problem>,
}

/// One backup, compared with its record and with its original.
#[derive(Serialize)]
pub struct VerifiedBackup {
    #[serde(flatten)]
    pub backup: BackupEntry,
    pub copy: Condition,
    pub original: Original,
}

/// The state of a copy.
#[derive(Clone, Copy, PartialEq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Condition {
    Ok,
    #[serde(untagged)]
    Unsound(Damage),
}

impl Response for Verified {
    fn exit(&self) -> Exit {
        exit_of_check(!self.intact)
    }
}

/// Checks all backups, or the one whose id starts with `id`.
pub fn verify(context: &Context, id: Option<&str>) -> Result<Verified> {
    let contents = context.state_folder_to_search()?.content_store();
    let (found, faults) = match id {
        Some(id) => (vec![contents.backups.find(id)?], Vec::new()),
        None => contents.backups.all()?,
    };
    let mut backups = Vec::new();
    for backup in &found {
        let Inspection { damage, original } = Inspection::of(backup, &contents);
        backups.push(VerifiedBackup {
            backup: entry(backup, &contents.backups),
            copy: damage.map_or(Condition::Ok, Condition::Unsound),
            original,
        });
    }
    Ok(Verified {
        intact: faults.is_empty() && backups.iter().all(|one| one.copy == Condition::Ok),
        backups,
        faults,
    })
}

/// How an original has changed since a backup.
#[derive(Serialize)]
pub struct Difference {
    pub backup: BackupEntry,
    pub changed: bool,
    pub diff: String,
}

impl Response for Difference {}

/// Compares the backup whose id starts with `id` with its original.
pub fn diff(context: &Context, id: &str) -> Result<Difference> {
    let contents = context.state_folder_to_search()?.content_store();
    // Naming the backup is asking to see it, unless an agent does.
    let contents = contents.showing(match context.options.disclosure {
        Disclosure::Public => Disclosure::Public,
        _ => Disclosure::All,
    });
    let found = contents.backups.find(id)?;
    let diff = backup::difference(&found, &contents)?;
    Ok(Difference {
        backup: entry(&found, &contents.backups),
        changed: !diff.is_empty(),
        diff,
    })
}

/// What `backup prune` deleted.
#[derive(Serialize)]
pub struct Pruned {
    pub pruned: Vec<BackupEntry>,
    /// How many stored contents went too.
    pub pruned_contents: usize,
    /// The ids of the operations whose rollback needed one of the backups.
    pub no_longer_undoable: Vec<String>,
    /// All of it, in words.
    #[serde(skip)]
    pub amount: String,
}

/// Deletes old backups, but for the newest `keep` of each file.
pub fn prune(
    context: &Context,
    older_than: DateTime<Utc>,
    keep: usize,
) -> Result<TaskResult<Pruned>> {
    let store = context.state_folder_to_search()?.backups();
    task(context, Prune::new(older_than, keep), |prune, _| Pruned {
        pruned: entries(prune.chosen(), &store),
        pruned_contents: prune.contents.len(),
        amount: prune.amount(),
        no_longer_undoable: prune.stranded.into_iter().map(|one| one.id).collect(),
    })
}
