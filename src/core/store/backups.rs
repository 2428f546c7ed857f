//! The backup folder: a plain copy of each file, and a record of it in `records`.

use std::cell::RefCell;
use std::collections::HashSet;
use std::fmt::Display;
use std::fs::{self, File};
use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::time::Duration;

use anyhow::Result;
use chrono::{DateTime, SubsecRound, Utc};
use serde::{Deserialize, Serialize};

use super::Content;
use super::private::{self, Batch};
use crate::core::base::problem::{ErrorCode, Exit, Problem};
use crate::core::base::text::{self, any_path};
use crate::core::host::fs::attributes::Attributes;
use crate::core::host::fs::paths;

const RECORDS: &str = "records";
const LONGEST_NAME: usize = 180;

/// The id and the place of a backup, which a plan names before it is made.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Slot {
    pub id: String,
    #[serde(rename = "timestamp")]
    pub time: DateTime<Utc>,
    #[serde(rename = "original_path", with = "any_path")]
    pub original: PathBuf,
}

/// The record of one copy of a file: what it takes to check the copy, and to restore it.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Backup {
    #[serde(flatten)]
    pub slot: Slot,
    pub size_bytes: u64,
    pub sha256: Content,
    /// `None` for an imported one, whose original path is only a claim too.
    pub attributes: Option<Attributes>,
    /// Those of the folders above the original, nearest first.
    pub parents: Vec<Attributes>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub set: Option<Set>,
}

/// The backups that were made of one folder at one time.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Set {
    pub id: String,
    #[serde(with = "any_path")]
    pub folder: PathBuf,
    /// How many there were, so that one which has been pruned is missed.
    pub files: usize,
}

/// Why a stored copy can't be restored from.
#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Damage {
    Missing,
    #[serde(rename = "damaged")]
    Altered,
}

impl Damage {
    pub fn of(self, copy: &Path) -> Problem {
        let fault = if self == Self::Missing {
            "is missing, or was pruned"
        } else {
            "is damaged"
        };
        Problem::new(
            Exit::Blocked,
            ErrorCode::DamagedBackup,
            format!("the saved copy {} {fault}", copy.display()),
        )
        .hint("to find a sound one: handrail backup verify")
    }
}

impl Slot {
    pub fn new(original: &Path) -> Self {
        Self {
            id: uuid::Uuid::new_v4().to_string(),
            time: Utc::now().trunc_subsecs(3),
            original: original.into(),
        }
    }

    /// Enough of the id to type.
    pub fn short_id(&self) -> &str {
        if uuid::Uuid::try_parse(&self.id).is_ok() {
            &self.id[..8]
        } else {
            &self.id
        }
    }

    fn file_name(&self) -> String {
        let original = self
            .original
            .file_name()
            .unwrap_or_default()
            .to_string_lossy()
            .replace(text::is_unprintable, "_");
        let name = original
            .char_indices()
            .take_while(|&(at, _)| at < LONGEST_NAME)
            .map(|(_, c)| c)
            .collect::<String>();
        format!(
            "{}-{}-{name}",
            self.time.format("%Y%m%dT%H%M%S%.3fZ"),
            self.short_id()
        )
    }
}

/// The folder of backups, through which they are made, found and checked.
pub struct Backups {
    folder: PathBuf,
    /// So that planning again names the same backups.
    reserved: RefCell<Vec<(Slot, Content, Attributes)>>,
    /// The copies that have been read and found sound.
    sound: RefCell<HashSet<PathBuf>>,
}

impl Backups {
    pub fn at(folder: PathBuf) -> Self {
        Self {
            folder,
            reserved: RefCell::default(),
            sound: RefCell::default(),
        }
    }

    pub fn folder(&self) -> &Path {
        &self.folder
    }

    pub fn path(&self, slot: &Slot) -> PathBuf {
        self.folder.join(slot.file_name())
    }

    fn record_path(&self, id: &str) -> PathBuf {
        self.folder
            .join(RECORDS)
            .join(format!("{}.json", id.to_ascii_lowercase()))
    }

    pub fn reserve(&self, original: &Path, content: &Content, attributes: &Attributes) -> Slot {
        let mut reserved = self.reserved.borrow_mut();
        let earlier = reserved.iter().find(|other| {
            (&*other.0.original, &other.1, &other.2) == (original, content, attributes)
        });
        earlier.map(|(slot, ..)| slot.clone()).unwrap_or_else(|| {
            let slot = Slot::new(original);
            reserved.push((slot.clone(), content.clone(), attributes.clone()));
            slot
        })
    }

    pub fn has(&self, id: &str) -> bool {
        self.record_path(id).exists()
    }

    /// Backs up the slot's original, which is open as `file`.
    pub fn make(&self, slot: Slot, file: &File) -> Result<Backup, Problem> {
        let mut making = self.start_making(1, slot.original.display())?;
        making.add(slot, file, None)?;
        Ok(making.finish()?.remove(0))
    }

    /// Takes in a copy that another program made.
    pub fn adopt(&self, slot: Slot, copy: &File) -> Result<Backup, Problem> {
        let mut making = self.start_making(1, slot.original.display())?;
        making.store(slot, copy, None, Vec::new(), None)?;
        Ok(making.finish()?.remove(0))
    }

    /// For about `count` backups, which are made together or not at all.
    pub fn start_making(&self, count: usize, what: impl Display) -> Result<Making<'_>, Problem> {
        let batch = Batch::new(&self.folder, count).and_then(|batch| {
            private::make_folder(&self.folder.join(RECORDS), "folder").map(|()| batch)
        });
        Ok(Making {
            backups: self,
            batch: batch.map_err(|error| self.failure(what, error))?,
            made: Vec::new(),
            last_parents: Default::default(),
        })
    }

    fn failure(&self, what: impl Display, error: impl Into<anyhow::Error>) -> Problem {
        let message = format!(
            "can't back up {what} in {}: {:#}",
            self.folder.display(),
            error.into()
        );
        Problem::failed(ErrorCode::BackupFailed, message).hint(
            "check that folder's rights and free space, or name another with HANDRAIL_BACKUP_DIR",
        )
    }

    /// Reads all of a copy, unless that has been done.
    pub fn check(&self, copy: &Path, content: &Content) -> Result<(), Damage> {
        if self.sound.borrow().contains(copy) {
            return Ok(());
        }
        let file = open_copy(copy)?;
        if !Content::copy(copy, &file, &mut io::sink()).is_ok_and(|(found, _)| found == *content) {
            return Err(Damage::Altered);
        }
        self.sound.borrow_mut().insert(copy.into());
        Ok(())
    }

    fn ids(&self) -> Result<Vec<String>, Problem> {
        let folder = self.folder.join(RECORDS);
        match fs::read_dir(&folder) {
            Ok(entries) => Ok(entries
                .flatten()
                .filter_map(|entry| Some(entry.file_name().to_str()?.strip_suffix(".json")?.into()))
                .collect()),
            Err(error) if error.kind() == io::ErrorKind::NotFound => Ok(Vec::new()),
            Err(error) => Err(paths::failure("read", &folder, &error)),
        }
    }

    fn read(&self, id: &str) -> Result<Backup, Problem> {
        let path = self.record_path(id);
        let backup = fs::read(&path)
            .ok()
            .and_then(|bytes| serde_json::from_slice::<Backup>(&bytes).ok());
        backup
            .filter(|backup| backup.slot.id.eq_ignore_ascii_case(id))
            .ok_or_else(|| {
                Problem::new(
                    Exit::Blocked,
                    ErrorCode::DamagedBackup,
                    format!("the backup record {} is damaged", path.display()),
                )
                .hint(
                    "its copy may still be sound: look for the start of its id in the backup \
                     folder",
                )
            })
    }

    /// Newest first, and the records that can't be read.
    pub fn all(&self) -> Result<(Vec<Backup>, Vec<Problem>), Problem> {
        let mut backups = Vec::new();
        let mut damaged = Vec::new();
        for id in self.ids()? {
            match self.read(&id) {
                Ok(backup) => backups.push(backup),
                Err(problem) => damaged.extend(self.has(&id).then_some(problem)),
            }
        }
        backups
            .sort_by(|a, b| (b.slot.time, &b.slot.original).cmp(&(a.slot.time, &a.slot.original)));
        Ok((backups, damaged))
    }

    pub fn find(&self, prefix: &str) -> Result<Backup> {
        let listing = "handrail backup list, with a path for one file's";
        let id = super::id::complete(
            &prefix.trim().to_ascii_lowercase(),
            self.ids()?,
            "backup",
            listing,
        )?;
        Ok(self.read(&id)?)
    }

    /// The copy goes first, so that one which is cut off is still listed, and is pruned next time.
    pub fn remove(&self, slot: &Slot) -> Result<(), Problem> {
        [self.path(slot), self.record_path(&slot.id)]
            .iter()
            .try_for_each(|path| match fs::remove_file(path) {
                Err(error) if error.kind() != io::ErrorKind::NotFound => {
                    Err(paths::failure("remove", path, &error))
                }
                _ => Ok(()),
            })
    }

    /// Removes the halves of copies that were cut off, a day ago or more.
    pub fn sweep(&self) {
        let is_old = |entry: &fs::DirEntry| {
            let age = entry
                .metadata()
                .and_then(|found| found.modified())
                .ok()
                .and_then(|time| time.elapsed().ok());
            age > Some(Duration::from_secs(24 * 3600))
        };
        let entries = fs::read_dir(&self.folder).into_iter().flatten().flatten();
        for draft in entries
            .filter(|entry| {
                entry
                    .file_name()
                    .to_string_lossy()
                    .starts_with(private::DRAFT)
            })
            .filter(is_old)
        {
            let _ = fs::remove_file(draft.path());
        }
    }
}

/// Backups that are being made. None is there before [`Self::finish`].
pub struct Making<'b> {
    backups: &'b Backups,
    batch: Batch<'b>,
    made: Vec<Backup>,
    /// The last file's folder, with its attributes and those of the folders above it.
    last_parents: (PathBuf, Vec<Attributes>),
}

impl Making<'_> {
    pub fn add(&mut self, slot: Slot, file: &File, set: Option<Set>) -> Result<(), Problem> {
        let folder = slot.original.parent().unwrap_or(&slot.original);
        if self.last_parents.0 != folder {
            let of_folder = |folder| Attributes::of(&paths::open_folder(folder).ok()??).ok();
            self.last_parents = (
                folder.into(),
                folder.ancestors().map_while(of_folder).collect(),
            );
        }
        let attributes =
            Attributes::of(file).map_err(|error| paths::failure("read", &slot.original, &error))?;
        self.store(
            slot,
            file,
            Some(attributes),
            self.last_parents.1.clone(),
            set,
        )
    }

    fn store(
        &mut self,
        slot: Slot,
        file: &File,
        attributes: Option<Attributes>,
        parents: Vec<Attributes>,
        set: Option<Set>,
    ) -> Result<(), Problem> {
        let backups = self.backups;
        let original = slot.original.clone();
        let failed = |error| backups.failure(original.display(), error);
        let copied = self.batch.add(backups.path(&slot), |copy| {
            Content::copy(&original, file, copy)
        });
        let (sha256, size_bytes) = copied.map_err(failed)?;
        let backup = Backup {
            slot,
            size_bytes,
            sha256,
            attributes,
            parents,
            set,
        };
        let record = backups.record_path(&backup.slot.id);
        self.batch
            .add(record, |file| file.write_all(&serde_json::to_vec(&backup)?))
            .map_err(failed)?;
        self.made.push(backup);
        Ok(())
    }

    pub fn finish(self) -> Result<Vec<Backup>, Problem> {
        if let Err(error) = self.batch.commit() {
            self.made
                .iter()
                .for_each(|backup| _ = self.backups.remove(&backup.slot));
            return Err(self
                .backups
                .failure(text::count(self.made.len(), "file"), error));
        }
        Ok(self.made)
    }
}

pub fn open_copy(copy: &Path) -> Result<File, Damage> {
    match paths::resolve(copy).and_then(|path| paths::open(&path)) {
        Ok(file) => file.ok_or(Damage::Missing),
        Err(_) => Err(Damage::Altered),
    }
}
