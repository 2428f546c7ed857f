//! What steps need but events must not hold: files' contents and whole rule sets.

use std::collections::HashMap;
use std::fs::{self, DirBuilder, File};
use std::io::{self, Write};
use std::os::unix::fs::DirBuilderExt;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, OnceLock};

use serde::{Deserialize, Serialize};
use sha2::{Digest, Sha256};

use crate::core::problem::Problem;
use crate::core::text;

/// Some bytes, known by their SHA-256.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Content(String);

impl Content {
    pub fn of(bytes: &[u8]) -> Self {
        Self(text::hex(&Sha256::digest(bytes)))
    }

    pub fn short(&self) -> &str {
        self.0.get(..16).unwrap_or(&self.0)
    }
}

/// What is put here stays in memory too, so that a dry run and an undo outlive a full disk.
pub struct Stash {
    folder: PathBuf,
    in_memory: Mutex<HashMap<Content, Arc<[u8]>>>,
    failure: OnceLock<Problem>,
}

impl Stash {
    pub fn new(folder: PathBuf) -> Self {
        Self {
            folder,
            in_memory: Mutex::default(),
            failure: OnceLock::new(),
        }
    }

    /// For a view that is only looked at.
    pub fn unused() -> Self {
        Self::new("/nonexistent".into())
    }

    pub fn path(&self, content: &Content) -> PathBuf {
        self.folder.join(content.short())
    }

    pub fn put(&self, bytes: &[u8]) -> Content {
        let content = Content::of(bytes);
        let path = self.path(&content);
        let is_new = self
            .memory()
            .insert(content.clone(), bytes.into())
            .is_none();
        if is_new
            && !fs::read(&path).is_ok_and(|stored| stored == bytes)
            && let Err(error) = self.write(&path, bytes)
        {
            let problem = Problem::failed(
                "journal_unwritable",
                format!("can't write {}: {error}", path.display()),
            );
            let _ = self.failure.set(problem.hint(
                "check the folder's rights and free space, or name another with --state-dir",
            ));
        }
        content
    }

    pub fn put_text(&self, text: &str) -> Content {
        self.put(&text::encode(text))
    }

    /// Fails unless all that was put here is safely on disk.
    pub fn require_durable(&self) -> Result<(), Problem> {
        self.failure.get().cloned().map_or(Ok(()), Err)
    }

    pub fn get(&self, content: &Content) -> Result<Arc<[u8]>, Problem> {
        if let Some(bytes) = self.memory().get(content) {
            return Ok(bytes.clone());
        }
        let path = self.path(content);
        let cause = match fs::read(&path) {
            Ok(bytes) if Content::of(&bytes) == *content => return Ok(bytes.into()),
            Ok(_) => "it has been altered".into(),
            Err(error) => error.to_string(),
        };
        Err(Problem::failed(
            "copy_damaged",
            format!("the saved copy {} can't be used: {cause}", path.display()),
        )
        .hint("put it back from a backup of the state folder"))
    }

    pub fn text(&self, content: &Content) -> Result<String, Problem> {
        Ok(text::decode(&self.get(content)?))
    }

    fn memory(&self) -> std::sync::MutexGuard<'_, HashMap<Content, Arc<[u8]>>> {
        self.in_memory
            .lock()
            .unwrap_or_else(std::sync::PoisonError::into_inner)
    }

    fn write(&self, path: &Path, bytes: &[u8]) -> io::Result<()> {
        DirBuilder::new()
            .recursive(true)
            .mode(0o700)
            .create(&self.folder)?;
        let mut draft = tempfile::NamedTempFile::new_in(&self.folder)?;
        draft.write_all(bytes)?;
        draft.as_file().sync_all()?;
        draft.persist(path)?;
        self.folder
            .ancestors()
            .take(2)
            .try_for_each(|folder| File::open(folder)?.sync_all())
    }
}
