//! The private folder that holds the journal.

use std::fs::{self, DirBuilder, Permissions};
use std::os::unix::fs::{DirBuilderExt, PermissionsExt};
use std::path::{Path, PathBuf};

use anyhow::{Result, bail};
use serde::{Deserialize, Serialize};

use super::Stash;
use crate::core::host::{trust, user};
use crate::core::problem::Problem;
use crate::core::shell;
use crate::core::text::{self, quoted};

const ROOTS: &str = "/var/lib/handrail";
const ROOTS_RUNTIME: &str = "/run/handrail";
const PRIVATE: u32 = 0o700;

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct StateFolder {
    path: PathBuf,
    is_default: bool,
}

impl StateFolder {
    /// Checks the folder without making it.
    pub fn locate(flag: Option<PathBuf>) -> Result<Self> {
        let chosen = flag.or_else(|| {
            std::env::var_os("HANDRAIL_STATE_DIR")
                .filter(|path| !path.is_empty())
                .map(Into::into)
        });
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
        let shown = text::decode(path.as_os_str().as_encoded_bytes());
        let nearest_existing = path.ancestors().find(|folder| folder.exists());
        if shown.contains(text::is_unprintable)
            || nearest_existing.is_some_and(|found| !found.is_dir())
        {
            bail!(
                Problem::invalid(format!("{} can't be the state folder", quoted(&shown)))
                    .hint("name a folder, new or existing, with no control characters in its path")
            );
        }
        let path = std::path::absolute(path)?;
        trust::require_root_only(&path, "state folder")?;
        Ok(Self { path, is_default })
    }

    pub fn path(&self) -> &Path {
        &self.path
    }

    /// How a command that needs this folder starts.
    pub fn command(&self) -> String {
        let handrail = if user::is_root() {
            "sudo handrail"
        } else {
            "handrail"
        };
        match self.is_default {
            true => handrail.into(),
            false => format!(
                "{handrail} --state-dir {}",
                shell::quote(&self.path.to_string_lossy())
            ),
        }
    }

    /// For locks and tickets. Root's is elsewhere, since different journals still share the host.
    pub fn runtime_folder(&self) -> &Path {
        if user::is_root() {
            Path::new(ROOTS_RUNTIME)
        } else {
            &self.path
        }
    }

    pub fn stash(&self) -> Stash {
        Stash::new(self.path.join("contents"))
    }

    pub(super) fn create(&self) -> Result<()> {
        DirBuilder::new()
            .recursive(true)
            .mode(PRIVATE)
            .create(&self.path)?;
        // Again, since another user may have made it first, in /tmp.
        trust::require_root_only(&self.path, "state folder")?;
        // A folder with other things in it is not handrail's to close.
        if fs::read_dir(&self.path)?.next().is_none() {
            fs::set_permissions(&self.path, Permissions::from_mode(PRIVATE))?;
        }
        Ok(())
    }

    /// Root's state folder, if it exists and this user is looking elsewhere without having asked to.
    pub fn unreadable_root_folder(&self) -> Option<&'static str> {
        (self.is_default && !user::is_root() && Path::new(ROOTS).exists()).then_some(ROOTS)
    }
}
