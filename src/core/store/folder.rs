//! The private folder that holds the journal.

use std::path::{Path, PathBuf};

use anyhow::{Result, bail};
use serde::{Deserialize, Serialize};

use super::{Backups, ContentStore, private};
use crate::core::base::problem::Problem;
use crate::core::base::shell;
use crate::core::base::text::{self, quoted};
use crate::core::host::fs::{paths, trust};
use crate::core::host::system::user;

const ROOTS: &str = "/var/lib/handrail";
pub const ROOTS_RUNTIME: &str = "/run/handrail";
pub const BACKUPS_VARIABLE: &str = "HANDRAIL_BACKUP_DIR";

/// Where handrail keeps what outlasts a run: the journal, stored contents and backups.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct StateFolder {
    path: PathBuf,
    is_default: bool,
    backups: PathBuf,
}

impl StateFolder {
    /// Checks the folder without making it.
    pub fn locate(flag: Option<PathBuf>) -> Result<Self> {
        let chosen = flag.or_else(|| paths::from_variable("HANDRAIL_STATE_DIR"));
        let is_default = chosen.is_none();
        let default = || {
            if user::is_root() {
                Some(ROOTS.into())
            } else {
                Some(dirs::state_dir()?.join("handrail"))
            }
        };
        let Some(path) = chosen.or_else(default) else {
            bail!(
                Problem::invalid("there is no home folder to keep the journal in")
                    .hint("name a folder with --state-dir")
            );
        };
        let path = checked(&path, "state folder")?;
        let backups = checked(
            &paths::from_variable(BACKUPS_VARIABLE).unwrap_or_else(|| path.join("backups")),
            "backup folder",
        )?;
        Ok(Self {
            path,
            is_default,
            backups,
        })
    }

    pub fn path(&self) -> &Path {
        &self.path
    }

    /// Its path, unless that is the usual one.
    pub fn chosen(&self) -> Option<&Path> {
        (!self.is_default).then_some(&self.path)
    }

    /// How a command that needs this folder starts.
    pub fn command(&self) -> String {
        let handrail = if user::is_root() {
            "sudo handrail"
        } else {
            "handrail"
        };
        if self.is_default {
            handrail.into()
        } else {
            format!(
                "{handrail} --state-dir {}",
                shell::quote(&self.path.to_string_lossy())
            )
        }
    }

    /// For locks and tickets. Root's is elsewhere, since different journals still share the host.
    pub fn runtime_folder(&self) -> &Path {
        // A unit test shares no lock with the machine that it runs on.
        if user::is_root() && !cfg!(test) {
            Path::new(ROOTS_RUNTIME)
        } else {
            &self.path
        }
    }

    #[cfg(test)]
    pub fn for_test(path: &Path) -> Self {
        Self {
            path: path.into(),
            is_default: false,
            backups: path.join("backups"),
        }
    }

    pub fn backups(&self) -> Backups {
        Backups::at(self.backups.clone())
    }

    pub fn content_store(&self) -> ContentStore {
        ContentStore::new(self.path.join("contents"), self.backups())
    }

    pub fn create(&self) -> Result<()> {
        private::make_folder(&self.path, "state folder")
    }

    /// Root's state folder, if it exists and this user is looking elsewhere without having asked
    /// to.
    pub fn unreadable_root_folder(&self) -> Option<&'static str> {
        (self.is_default && !user::is_root() && Path::new(ROOTS).exists()).then_some(ROOTS)
    }
}

fn checked(path: &Path, role: &str) -> Result<PathBuf> {
    let shown = text::of_path(path);
    let nearest_existing = path.ancestors().find(|folder| folder.exists());
    if shown.contains(text::is_unprintable) || nearest_existing.is_some_and(|found| !found.is_dir())
    {
        bail!(
            Problem::invalid(format!("{} can't be the {role}", quoted(&shown)))
                .hint("name a folder, new or existing, with no control characters in its path")
        );
    }
    let path = std::path::absolute(path)?;
    trust::require_root_only(&path, role)?;
    Ok(path)
}
