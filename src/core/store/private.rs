//! Making handrail's own folders and files: closed to others, whole or not at all, and synced.

use std::fs::{self, DirBuilder, File, Permissions};
use std::io;
use std::os::unix::fs::{DirBuilderExt, PermissionsExt};
use std::path::{Path, PathBuf};

use anyhow::Result;
use indexmap::IndexSet;
use tempfile::TempPath;

use crate::core::host::fs::trust;

pub const DRAFT: &str = ".draft";
const MOST_SYNCED_SINGLY: usize = 64;
const PRIVATE: u32 = 0o700;

pub fn make_folder(path: &Path, role: &str) -> Result<()> {
    let missing = path
        .ancestors()
        .take_while(|folder| !folder.exists())
        .count();
    DirBuilder::new()
        .recursive(true)
        .mode(PRIVATE)
        .create(path)?;
    // Checked now, since another user may have made it first, in /tmp.
    trust::require_root_only(path, role)?;
    // A folder with other things in it is not handrail's to close.
    if fs::read_dir(path)?.next().is_none() {
        fs::set_permissions(path, Permissions::from_mode(PRIVATE))?;
    }
    let parents = path.ancestors().skip(1).take(missing);
    Ok(parents
        .filter_map(|parent| File::open(parent).ok())
        .try_for_each(|parent| parent.sync_all())?)
}

pub fn write<T>(path: &Path, fill: impl FnOnce(&mut File) -> io::Result<T>) -> Result<T> {
    let mut batch = Batch::new(path.parent().unwrap_or(path), 1)?;
    let filled = batch.add(path.into(), fill)?;
    batch.commit()?;
    Ok(filled)
}

/// Files that get their names, in their order, only once all of them are on the disk.
pub struct Batch<'f> {
    /// Where the drafts are.
    folder: &'f Path,
    /// Whether one sync of the whole file system is quicker than one of each file.
    is_large: bool,
    drafts: Vec<(TempPath, PathBuf)>,
}

impl<'f> Batch<'f> {
    pub fn new(folder: &'f Path, expected: usize) -> Result<Self> {
        make_folder(folder, "folder")?;
        Ok(Self {
            folder,
            is_large: expected > MOST_SYNCED_SINGLY,
            drafts: Vec::new(),
        })
    }

    /// `path` is in a folder that exists, on the same file system.
    pub fn add<T>(
        &mut self,
        path: PathBuf,
        fill: impl FnOnce(&mut File) -> io::Result<T>,
    ) -> io::Result<T> {
        let mut draft = tempfile::Builder::new()
            .prefix(DRAFT)
            .tempfile_in(self.folder)?;
        let filled = fill(draft.as_file_mut())?;
        if !self.is_large {
            draft.as_file().sync_all()?;
        }
        self.drafts.push((draft.into_temp_path(), path));
        Ok(filled)
    }

    pub fn commit(self) -> io::Result<()> {
        if self.is_large {
            rustix::fs::syncfs(File::open(self.folder)?)?;
        }
        let mut folders = IndexSet::<PathBuf>::new();
        for (draft, path) in self.drafts {
            draft.persist(&path)?;
            folders.extend(path.parent().map(Into::into));
        }
        folders
            .iter()
            .try_for_each(|folder| File::open(folder)?.sync_all())
    }
}
