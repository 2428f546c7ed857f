//! What steps need but events must not hold: files' contents and whole rule sets.

use std::cell::{OnceCell, RefCell};
use std::collections::HashMap;
use std::fs;
use std::io::Write;
use std::path::{Path, PathBuf};
use std::rc::Rc;

use super::{Backups, Content, Damage, private};

use crate::core::problem::Problem;
use crate::core::text;

/// What is put here stays in memory too, so that a dry run and an undo outlive a full disk.
pub struct Stash {
    folder: PathBuf,
    pub backups: Backups,
    in_memory: RefCell<HashMap<Content, Rc<[u8]>>>,
    failure: OnceCell<Problem>,
}

impl Stash {
    pub fn new(folder: PathBuf, backups: Backups) -> Self {
        Self {
            folder,
            backups,
            in_memory: RefCell::default(),
            failure: OnceCell::new(),
        }
    }

    /// For a view that is only looked at.
    pub fn unused() -> Self {
        Self::new("/nonexistent".into(), Backups::at("/nonexistent".into()))
    }

    pub fn state_folder(&self) -> &Path {
        self.folder.parent().unwrap_or(&self.folder)
    }

    pub fn path(&self, content: &Content) -> PathBuf {
        self.folder.join(content.short())
    }

    /// Keeps bytes for as long as this process runs.
    pub fn remember(&self, bytes: &[u8]) -> Content {
        let content = Content::of(bytes);
        self.in_memory
            .borrow_mut()
            .insert(content.clone(), bytes.into());
        content
    }

    pub fn recall(&self, content: &Content) -> Option<Rc<[u8]>> {
        self.in_memory.borrow().get(content).cloned()
    }

    pub fn put(&self, bytes: &[u8]) -> Content {
        let content = self.remember(bytes);
        let path = self.path(&content);
        if !fs::read(&path).is_ok_and(|stored| stored == bytes)
            && let Err(error) = private::write(&path, |file| file.write_all(bytes))
        {
            let problem = Problem::failed(
                super::Journal::UNWRITABLE,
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

    fn get(&self, content: &Content) -> Result<Rc<[u8]>, Problem> {
        if let Some(bytes) = self.recall(content) {
            return Ok(bytes);
        }
        let path = self.path(content);
        match fs::read(&path) {
            Ok(bytes) if Content::of(&bytes) == *content => Ok(bytes.into()),
            Ok(_) => Err(Damage::Altered.of(&path)),
            Err(_) => Err(Damage::Missing.of(&path)),
        }
    }

    pub fn text(&self, content: &Content) -> Result<String, Problem> {
        Ok(text::decode(&self.get(content)?))
    }
}
