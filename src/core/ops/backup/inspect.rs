//! Compares a backup with its copy, and with its original.

use anyhow::Result;
use serde::Serialize;

use crate::core::host::attributes::Attributes;
use crate::core::host::paths;
use crate::core::problem::Problem;
use crate::core::step::file::{self, Held, Version};
use crate::core::store::{Backup, Damage, Stash};

#[derive(Clone, Copy, PartialEq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Original {
    Unchanged,
    Changed,
    Missing,
    /// It can't be read, or the backup was imported and only claims to be of it.
    Unknown,
}

pub struct Inspection {
    pub damage: Option<Damage>,
    pub original: Original,
}

impl Inspection {
    pub fn of(backup: &Backup, stash: &Stash) -> Self {
        // A stash of its own, so that no original stays in memory.
        let original = match original_of(backup, &Stash::unused()) {
            Err(_) => Original::Unknown,
            Ok(None) => Original::Missing,
            Ok(Some(held))
                if held.content == backup.sha256
                    && Some(&held.attributes) == backup.attributes.as_ref() =>
            {
                Original::Unchanged
            }
            Ok(Some(_)) => Original::Changed,
        };
        Self {
            damage: stash
                .backups
                .check(&stash.backups.path(&backup.slot), &backup.sha256)
                .err(),
            original,
        }
    }
}

fn original_of(backup: &Backup, stash: &Stash) -> Result<Option<Held>, Problem> {
    if backup.attributes.is_none() {
        let message = format!(
            "backup {} was imported, so its original path is not trusted",
            backup.slot.short_id()
        );
        return Err(Problem::invalid(message)
            .hint("to compare it with a file: handrail --dry-run backup restore ID --to PATH"));
    }
    let path = &backup.slot.original;
    Held::read(
        &paths::resolve_again(path).map_err(|error| paths::failure("read", path, &error))?,
        stash,
    )
}

/// The backup as a state of a file, provided that its copy is sound. An imported one takes `otherwise`.
pub(super) fn sound_version(
    backup: &Backup,
    otherwise: Option<&Held>,
    stash: &Stash,
) -> Result<Version, Problem> {
    let copy = stash.backups.path(&backup.slot);
    stash
        .backups
        .check(&copy, &backup.sha256)
        .map_err(|damage| damage.of(&copy))?;
    let attributes = backup
        .attributes
        .as_ref()
        .or(otherwise.map(|held| &held.attributes))
        .cloned()
        .unwrap_or_else(|| Attributes::for_new_file(0o600));
    Ok(Version {
        held: Held {
            content: backup.sha256.clone(),
            size: backup.size_bytes,
            attributes,
        },
        copy,
    })
}

/// What has become of the original since. Empty if nothing has.
pub fn difference(backup: &Backup, stash: &Stash) -> Result<String> {
    let (then, now) = (
        sound_version(backup, None, stash)?,
        original_of(backup, stash)?,
    );
    Ok(file::difference(
        &backup.slot.original,
        [("backup", Some(then.loaded(stash))), ("now", now.as_ref())],
        stash,
    ))
}
