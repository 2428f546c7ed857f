//! The folders in which an agent's previews wait for approval.

use std::fs;
use std::io::Write;
use std::path::{Path, PathBuf};
use std::time::Duration;

use anyhow::{Result, bail};

use super::{StateFolder, private};
use crate::core::base::problem::{ErrorCode, Exit, Problem};
use crate::core::base::text::quoted;
use crate::core::host::fs::trust;

const LONGEST_WAIT: Duration = Duration::from_secs(15 * 60);
/// A folder in use is spared for this long, since a rehearsal has no time limit.
const LONGEST_USE: Duration = Duration::from_secs(24 * 3600);
const IN_USE: &str = ".in-use-";

/// The folder of one request. One that is in use is removed when it is dropped.
pub struct Waiting {
    path: PathBuf,
    is_ours: bool,
}

impl Waiting {
    /// An empty one, which nobody finds before it is [left](Self::leave).
    pub fn new(state: &StateFolder) -> Result<Self> {
        let path = unused_path(&all(state));
        private::make_folder(&path, "folder for previews")?;
        Ok(Self {
            path,
            is_ours: true,
        })
    }

    /// Takes on one that another process has [let go](Self::let_go).
    pub fn adopt(path: PathBuf) -> Result<Self> {
        let is_in_use = path
            .file_name()
            .is_some_and(|name| name.to_string_lossy().starts_with(IN_USE));
        anyhow::ensure!(is_in_use, "{} holds no request", path.display());
        trust::require_root_only(&path, "folder for previews")?;
        Ok(Self {
            path,
            is_ours: true,
        })
    }

    pub fn let_go(mut self) {
        self.is_ours = false;
    }

    pub fn path(&self) -> &Path {
        &self.path
    }

    pub fn write(&self, name: &str, bytes: &[u8]) -> Result<()> {
        private::write(&self.path.join(name), |file| file.write_all(bytes))
    }

    /// Lets it wait under `id`, in the place of any other.
    pub fn leave(self, id: &str) -> Result<()> {
        let path = self.path.with_file_name(id);
        let _ = fs::remove_dir_all(&path);
        fs::File::open(&self.path)?.set_modified(std::time::SystemTime::now())?;
        Ok(fs::rename(&self.path, path)?)
    }

    /// The one whose id starts with `start`.
    pub fn find(start: &str, state: &StateFolder) -> Result<Self> {
        let wanted = start.trim().to_ascii_lowercase();
        let mut found = Self::clear_out(state);
        found.retain(|id| !wanted.is_empty() && id.starts_with(&wanted));
        match &found[..] {
            [id] => Ok(Self {
                path: all(state).join(id),
                is_ours: false,
            }),
            [] => bail!(gone(start)),
            _ => bail!(
                Problem::new(
                    Exit::BadInput,
                    ErrorCode::AmbiguousId,
                    format!("more than one id starts with {}", quoted(start))
                )
                .hint("give more of it")
            ),
        }
    }

    pub fn id(&self) -> String {
        self.path
            .file_name()
            .unwrap_or_default()
            .to_string_lossy()
            .into()
    }

    /// Ends its wait. Of all who try, one succeeds.
    pub fn take(self) -> Result<Self, Problem> {
        let path = unused_path(self.path.parent().unwrap_or(&self.path));
        if has_expired(&self.path, LONGEST_WAIT) || fs::rename(&self.path, &path).is_err() {
            return Err(gone(&self.id()));
        }
        Ok(Self {
            path,
            is_ours: true,
        })
    }

    /// Removes those whose time is up, and gives the ids of the rest.
    pub fn clear_out(state: &StateFolder) -> Vec<String> {
        let mut ids = Vec::new();
        for entry in fs::read_dir(all(state)).into_iter().flatten().flatten() {
            let name = entry.file_name().to_string_lossy().into_owned();
            let is_in_use = name.starts_with(IN_USE);
            if has_expired(
                &entry.path(),
                if is_in_use { LONGEST_USE } else { LONGEST_WAIT },
            ) {
                let _ = fs::remove_dir_all(entry.path());
            } else if !is_in_use {
                ids.push(name);
            }
        }
        ids
    }
}

impl Drop for Waiting {
    fn drop(&mut self) {
        if self.is_ours {
            let _ = fs::remove_dir_all(&self.path);
        }
    }
}

fn all(state: &StateFolder) -> PathBuf {
    state.runtime_folder().join("previews")
}

fn unused_path(folder: &Path) -> PathBuf {
    folder.join(format!("{IN_USE}{}", uuid::Uuid::new_v4()))
}

/// One from the future has too, since the clock was set back.
fn has_expired(folder: &Path, limit: Duration) -> bool {
    let made = fs::metadata(folder).and_then(|found| found.modified());
    !made.is_ok_and(|made| made.elapsed().is_ok_and(|age| age <= limit))
}

fn gone(id: &str) -> Problem {
    let message = format!(
        "no preview waits under {}: it was blocked, has been used, or is more than 15 minutes old",
        quoted(id)
    );
    Problem::new(Exit::BadInput, ErrorCode::NotFound, message).hint(
        "`history` shows whether it was applied; unless a person has refused it, preview it again",
    )
}
