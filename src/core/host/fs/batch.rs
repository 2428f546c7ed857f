//! Changes many files at once. All are drafted, and on disk, before the first takes its place.

use std::collections::{BTreeSet, HashMap};
use std::fs::File;
use std::io::{self, ErrorKind};
use std::os::fd::OwnedFd;
use std::path::{Path, PathBuf};

use rustix::fs::{AtFlags, FileType, Gid, Mode, OFlags, Timespec, Timestamps, Uid, openat};
use rustix::io::Errno;

use super::attributes::Attributes;
use super::root::{Found, Root, path_of};
use super::{paths, writer};
use crate::core::base::problem::Problem;

/// Past this many, syncing their whole file systems is quicker than syncing each.
const MOST_SINGLE_SYNCS: usize = 64;

/// Writes a file's contents.
pub type Fill<'f> = Box<dyn Fn(&mut File) -> io::Result<()> + 'f>;

/// What a path is to be.
pub enum Make<'m> {
    /// A folder that still holds something stays.
    Nothing,
    /// What it is, with these attributes.
    Same(&'m Attributes),
    Folder(&'m Attributes),
    /// With the time of its last change, in nanoseconds since 1970.
    File(Fill<'m>, &'m Attributes, i64),
    /// The same, written over the file that is there, so that it stays the same file.
    Rewritten(Fill<'m>, &'m Attributes, i64),
    /// Another name of the file at this path, as the batch leaves that.
    HardLink(PathBuf),
    Link(PathBuf, &'m Attributes),
    /// A FIFO, a socket or a device, with the device's number.
    Special(FileType, u64, &'m Attributes),
}

struct Batch<'b> {
    root: &'b Root,
    /// By the path that each is to take.
    drafts: HashMap<&'b Path, PathBuf>,
    /// Those whose place a folder has to give up first.
    held_back: BTreeSet<&'b Path>,
}

impl Root {
    /// `edits` are sorted by path. Unless `is_durable`, nothing is synced.
    pub fn edit(&self, edits: &[(&Path, Make)], is_durable: bool) -> Result<(), Problem> {
        let mut batch = Batch {
            root: self,
            drafts: HashMap::new(),
            held_back: BTreeSet::new(),
        };
        let failed = |path: &Path, error| paths::failure("change", path, &error);
        let is_hard_link = |(_, make): &&(&Path, Make)| matches!(make, Make::HardLink(_));
        let (hard_links, others): (Vec<_>, Vec<_>) = edits.iter().partition(is_hard_link);
        for (path, make) in others.into_iter().chain(hard_links) {
            batch
                .draft(path, make)
                .map_err(|error| failed(path, error))?;
        }
        if is_durable {
            self.sync(batch.drafts.values().map(PathBuf::as_path).collect())?;
        }
        // What comes goes before what leaves, so that a library is never missing for a moment.
        let is_removal = |(_, make): &&(&Path, Make)| matches!(make, Make::Nothing);
        let (removals, others): (Vec<_>, Vec<_>) = edits.iter().partition(is_removal);
        let (late, early): (Vec<_>, Vec<_>) = others
            .into_iter()
            .partition(|(path, _)| batch.held_back.contains(path));
        let removals = removals.into_iter().rev();
        for (path, make) in early.into_iter().chain(removals).chain(late) {
            batch
                .settle(path, make)
                .map_err(|error| failed(path, error))?;
        }
        let with_its_folder = edits.iter().flat_map(|(path, _)| path.ancestors().take(2));
        if is_durable {
            self.sync(with_its_folder.collect())?;
        }
        Ok(())
    }

    fn sync(&self, all: BTreeSet<&Path>) -> Result<(), Problem> {
        let is_many = all.len() > MOST_SINGLE_SYNCS;
        let folders = all.iter().filter_map(|path| path.parent());
        let all = if is_many {
            folders.collect()
        } else {
            all.clone()
        };
        let mut file_systems = BTreeSet::new();
        for path in all {
            let mut sync = || match self.find(path)? {
                Some(found) if !found.kind.is_file() && !found.kind.is_dir() => Ok(()),
                Some(_) if !is_many => self.open_as_it_is(path)?.sync_all(),
                Some(found) if file_systems.insert(found.inode.0) => {
                    Ok(rustix::fs::syncfs(self.open_as_it_is(path)?)?)
                }
                _ => Ok(()),
            };
            sync().map_err(|error| paths::failure("write", path, &error))?;
        }
        Ok(())
    }

    fn open_as_it_is(&self, path: &Path) -> io::Result<File> {
        let (folder, name) = self.place_of(path)?;
        let flags = OFlags::RDONLY | OFlags::NOFOLLOW | OFlags::NONBLOCK | OFlags::CLOEXEC;
        Ok(openat(folder, name, flags, Mode::empty())?.into())
    }

    /// Adds to the end of a file, as its own writer would.
    pub fn append(&self, path: &Path, fill: Fill) -> Result<(), Problem> {
        let append = || {
            let (folder, name) = self.place_of(path)?;
            let file = paths::open_in(&folder, name, OFlags::WRONLY | OFlags::APPEND)?;
            file.map_or(Ok(()), |mut file| fill(&mut file))
        };
        append().map_err(|error| paths::failure("write", path, &error))
    }

    fn remove(&self, path: &Path) -> io::Result<()> {
        let (folder, name) = self.place_of(path)?;
        match rustix::fs::unlinkat(&folder, name, AtFlags::empty()) {
            Err(Errno::ISDIR) => Ok(rustix::fs::unlinkat(&folder, name, AtFlags::REMOVEDIR)?),
            other => Ok(other?),
        }
    }
}

impl<'b> Batch<'b> {
    /// Makes folders outright, since drafts go in them.
    fn draft(&mut self, path: &'b Path, make: &Make) -> io::Result<()> {
        if matches!(make, Make::Nothing | Make::Same(_) | Make::Rewritten(..)) {
            return Ok(());
        }
        let present = self.root.find(path)?;
        let is_folder = present.as_ref().is_some_and(|found| found.kind.is_dir());
        let (folder, name) = self.root.place_of(path)?;
        let draft = writer::new_draft(name);
        let drafted = path.with_file_name(&draft);
        let private = Mode::from_raw_mode(0o600);
        match make {
            Make::Folder(_) if is_folder => return Ok(()),
            Make::Folder(attributes) => {
                if present.is_some() {
                    self.root.remove(path)?;
                }
                rustix::fs::mkdirat(&folder, name, Mode::RWXU)?;
                return attributes.put_on(&self.root.open_as_it_is(path)?);
            }
            // Nothing can take the place of a file that is mounted by itself.
            Make::File(..) if matches!(present, Some(Found { is_mount: true, .. })) => {
                return Ok(());
            }
            _ => self.drafts.insert(path, drafted.clone()),
        };
        self.held_back.extend(is_folder.then_some(path));
        match make {
            Make::File(fill, attributes, modified) => {
                let flags = OFlags::WRONLY | OFlags::CREATE | OFlags::EXCL | OFlags::CLOEXEC;
                let file = openat(&folder, &draft, flags, private)?;
                write(file.into(), fill, attributes, *modified)
            }
            Make::HardLink(first) => {
                let first = self.drafts.get(first.as_path()).unwrap_or(first);
                let (its_folder, its_name) = self.root.place_of(first)?;
                let flags = AtFlags::empty();
                Ok(rustix::fs::linkat(
                    its_folder, its_name, &folder, &draft, flags,
                )?)
            }
            Make::Link(target, attributes) => {
                rustix::fs::symlinkat(target, &folder, &draft)?;
                set_owner(&folder, &draft, attributes)
            }
            Make::Special(kind, device, attributes) => {
                rustix::fs::mknodat(&folder, &draft, *kind, private, *device)?;
                if kind.is_fifo() {
                    return attributes.put_on(&self.root.open_as_it_is(&drafted)?);
                }
                set_owner(&folder, &draft, attributes)?;
                // By way of a descriptor, since chmod would follow a link that is swapped in.
                let flags = OFlags::PATH | OFlags::NOFOLLOW | OFlags::CLOEXEC;
                let node = openat(&folder, &draft, flags, Mode::empty())?;
                let mode = Mode::from_raw_mode(attributes.mode);
                Ok(rustix::fs::chmod(path_of(&node), mode)?)
            }
            Make::Nothing | Make::Same(_) | Make::Folder(_) | Make::Rewritten(..) => Ok(()),
        }
    }

    fn settle(&mut self, path: &Path, make: &Make) -> io::Result<()> {
        if let Some(draft) = self.drafts.get(path) {
            if self.held_back.contains(path) {
                self.root.remove(path)?;
            }
            let (folder, name) = self.root.place_of(path)?;
            let draft = draft.file_name().unwrap_or_default();
            rustix::fs::renameat(&folder, draft, &folder, name)?;
            // A rename onto another name of the same file leaves the draft where it is.
            if !matches!(make, Make::HardLink(_)) {
                self.drafts.remove(path);
            }
            return Ok(());
        }
        match make {
            Make::Same(attributes) | Make::Folder(attributes) => {
                attributes.put_on(&self.root.open_as_it_is(path)?)
            }
            Make::File(fill, attributes, modified)
            | Make::Rewritten(fill, attributes, modified) => {
                let (folder, name) = self.root.place_of(path)?;
                let file = paths::open_in(&folder, name, OFlags::WRONLY)?.ok_or(Errno::NOENT)?;
                file.set_len(0)?;
                write(file, fill, attributes, *modified)
            }
            _ => self.root.remove(path).or_else(|error| match error.kind() {
                ErrorKind::NotFound | ErrorKind::DirectoryNotEmpty => Ok(()),
                _ => Err(error),
            }),
        }
    }
}

impl Drop for Batch<'_> {
    fn drop(&mut self) {
        for draft in self.drafts.values() {
            let _ = self.root.remove(draft);
        }
    }
}

fn write(mut file: File, fill: &Fill, attributes: &Attributes, modified: i64) -> io::Result<()> {
    fill(&mut file)?;
    attributes.put_on(&file)?;
    let time = Timespec {
        tv_sec: modified.div_euclid(1_000_000_000),
        tv_nsec: modified.rem_euclid(1_000_000_000) as _,
    };
    let times = Timestamps {
        last_access: time,
        last_modification: time,
    };
    Ok(rustix::fs::futimens(&file, &times)?)
}

fn set_owner(folder: &OwnedFd, name: &str, attributes: &Attributes) -> io::Result<()> {
    let user = Some(Uid::from_raw(attributes.uid));
    let group = Some(Gid::from_raw(attributes.gid));
    let flags = AtFlags::SYMLINK_NOFOLLOW;
    Ok(rustix::fs::chownat(folder, name, user, group, flags)?)
}
