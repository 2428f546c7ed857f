//! The list of checkpoints: a small record of each, which names its stored contents.

use std::fs;
use std::io::{ErrorKind, Write};
use std::path::{Path, PathBuf};

use chrono::{DateTime, Utc};
use serde::{Deserialize, Serialize};

use super::{Content, ContentStore, private};
use crate::core::base::problem::{ErrorCode, Exit, Problem};
use crate::core::base::text::quoted;
use crate::core::host::fs::paths;

/// A stored snapshot, and what it is known by.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Checkpoint {
    pub name: String,
    pub time: DateTime<Utc>,
    pub user: String,
    pub targets: Vec<String>,
    /// The folders and files that it has besides the usual ones.
    pub paths: Vec<String>,
    pub files: usize,
    pub snapshot: Content,
    /// The archives that have its files' contents. Most are shared with earlier checkpoints.
    pub packs: Vec<Content>,
}

impl Checkpoint {
    /// The latest of `guard --live`, which is kept only so that the next can share its archives. No
    /// user can give this name.
    pub const UNNAMED: &str = "_live";
}

/// The folder of the records.
pub struct Checkpoints(PathBuf);

impl ContentStore {
    pub fn checkpoints(&self) -> Checkpoints {
        Checkpoints(self.state_folder().join("checkpoints"))
    }
}

fn read(path: &Path) -> Result<Checkpoint, Problem> {
    let bytes = fs::read(path).map_err(|error| paths::failure("read", path, &error))?;
    serde_json::from_slice(&bytes).map_err(|_| {
        let message = format!("the checkpoint's record {} is damaged", path.display());
        Problem::new(Exit::Blocked, ErrorCode::DamagedBackup, message)
            .hint("restore it from a copy, or remove it with: handrail checkpoint delete NAME")
    })
}

impl Checkpoints {
    fn path(&self, name: &str) -> PathBuf {
        self.0.join(format!("{name}.json"))
    }

    pub fn has(&self, name: &str) -> bool {
        self.path(name).exists()
    }

    pub fn require(&self, name: &str) -> Result<(), Problem> {
        let missing = || {
            Problem::new(
                Exit::BadInput,
                ErrorCode::NotFound,
                format!("there is no checkpoint {}", quoted(name)),
            )
            .hint("to see them: sudo handrail checkpoint list")
        };
        self.has(name).then_some(()).ok_or_else(missing)
    }

    pub fn find(&self, name: &str) -> Result<Checkpoint, Problem> {
        self.require(name)?;
        read(&self.path(name))
    }

    /// Newest first, and the records that can't be read.
    pub fn all(&self) -> Result<(Vec<Checkpoint>, Vec<Problem>), Problem> {
        let entries = match fs::read_dir(&self.0) {
            Err(error) if error.kind() == ErrorKind::NotFound => return Ok(Default::default()),
            entries => entries.map_err(|error| paths::failure("read", &self.0, &error))?,
        };
        let mut sound = Vec::new();
        let mut damaged = Vec::new();
        let paths = entries.flatten().map(|entry| entry.path());
        for path in paths.filter(|path| path.extension().is_some_and(|end| end == "json")) {
            match read(&path) {
                Ok(checkpoint) => sound.push(checkpoint),
                Err(problem) => damaged.push(problem),
            }
        }
        sound.sort_by_key(|checkpoint| std::cmp::Reverse(checkpoint.time));
        Ok((sound, damaged))
    }

    pub fn add(&self, checkpoint: &Checkpoint) -> Result<(), Problem> {
        let path = self.path(&checkpoint.name);
        let written = private::write(&path, |file| {
            file.write_all(&serde_json::to_vec(checkpoint)?)
        });
        written.map_err(|error| {
            Problem::failed(
                ErrorCode::BackupFailed,
                format!("can't write {}: {error:#}", path.display()),
            )
            .hint("check the state folder's free space, or name another with --state-dir")
        })
    }

    pub fn remove(&self, name: &str) -> Result<(), Problem> {
        let path = self.path(name);
        fs::remove_file(&path).map_err(|error| paths::failure("remove", &path, &error))
    }
}
