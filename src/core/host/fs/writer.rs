//! Replaces, makes and removes files and folders: atomically where that can be, and synced.

use std::collections::{HashMap, HashSet};
use std::ffi::OsStr;
use std::fs::File;
use std::io::{self, ErrorKind};
use std::os::fd::OwnedFd;
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};

use rustix::fs::{AtFlags, Mode, OFlags, RenameFlags, StatxAttributes, StatxFlags, openat};
use sha2::{Digest, Sha256};

use super::attributes::Attributes;
use super::paths::{self, folder_of, open_in};
use crate::core::base::text;
use crate::core::host::system::sysctl;

const DRAFT: &str = ".handrail-";

/// A rename would part a hard link from its other names, and can't replace a bind mount.
pub fn must_write_in_place(resolved: &Path) -> bool {
    let found = paths::open(resolved)
        .ok()
        .flatten()
        .and_then(|file| rustix::fs::statx(file, "", AtFlags::EMPTY_PATH, StatxFlags::NLINK).ok());
    found.is_some_and(|found| {
        found.stx_nlink > 1 || found.stx_attributes.contains(StatxAttributes::MOUNT_ROOT)
    })
}

/// `content` writes the new bytes, and says how many.
pub fn replace(
    resolved: &Path,
    content: impl Fn(&mut File) -> io::Result<u64>,
    attributes: &Attributes,
) -> io::Result<()> {
    let (folder, name) = folder_of(resolved)?;
    let fill = |mut file: File| {
        let length = content(&mut file)?;
        file.set_len(length)?;
        attributes.put_on(&file)?;
        file.sync_all()
    };
    if !must_write_in_place(resolved) {
        let draft = new_draft(name);
        let flags = OFlags::WRONLY | OFlags::CREATE | OFlags::EXCL | OFlags::CLOEXEC;
        let written = (|| {
            fill(openat(&folder, &draft, flags, Mode::from_raw_mode(0o600))?.into())?;
            io::Result::Ok(rustix::fs::renameat(&folder, &draft, &folder, name)?)
        })();
        let Err(error) = written else {
            return sync(&folder);
        };
        let _ = rustix::fs::unlinkat(&folder, &draft, AtFlags::empty());
        // An old kernel shows a bind mount only so.
        if !matches!(
            error.kind(),
            ErrorKind::ResourceBusy | ErrorKind::ReadOnlyFilesystem
        ) {
            return Err(error);
        }
    }
    let file = open_in(&folder, name, OFlags::WRONLY)?.ok_or(ErrorKind::ReadOnlyFilesystem)?;
    if may_be_planted(&file, &folder)? {
        return Err(planted());
    }
    fill(file)
}

fn may_be_planted(file: &File, folder: &OwnedFd) -> io::Result<bool> {
    let file = file.metadata()?;
    let folder = rustix::fs::fstat(folder)?;
    let is_anothers = ![0, file.uid(), nix::unistd::geteuid().as_raw()].contains(&folder.st_uid);
    let is_shared = folder.st_mode & 0o022 != 0
        && sysctl::read("fs.protected_hardlinks").is_ok_and(|value| value == "0");
    Ok(file.nlink() > 1 && (is_anothers || is_shared))
}

pub fn remove(resolved: &Path) -> io::Result<()> {
    let (folder, name) = folder_of(resolved)?;
    rustix::fs::unlinkat(&folder, name, AtFlags::empty())?;
    sync(&folder)
}

pub fn make_folder(resolved: &Path, attributes: &Attributes) -> io::Result<()> {
    let (parent, name) = folder_of(resolved)?;
    let draft = new_draft(name);
    rustix::fs::mkdirat(&parent, &draft, Mode::from_raw_mode(0o700))?;
    let made = (|| {
        let flags = OFlags::RDONLY | OFlags::DIRECTORY | OFlags::NOFOLLOW | OFlags::CLOEXEC;
        attributes.put_on(&openat(&parent, &draft, flags, Mode::empty())?.into())?;
        // Not every file system has the flag.
        rustix::fs::renameat_with(&parent, &draft, &parent, name, RenameFlags::NOREPLACE).or_else(
            |error| match error {
                rustix::io::Errno::INVAL => rustix::fs::renameat(&parent, &draft, &parent, name),
                other => Err(other),
            },
        )?;
        sync(&parent)
    })();
    made.inspect_err(|_| _ = rustix::fs::unlinkat(&parent, &draft, AtFlags::REMOVEDIR))
}

pub fn remove_folder(resolved: &Path) -> io::Result<()> {
    let (parent, name) = folder_of(resolved)?;
    rustix::fs::unlinkat(&parent, name, AtFlags::REMOVEDIR)?;
    sync(&parent)
}

pub fn is_draft(name: &OsStr) -> bool {
    name.as_encoded_bytes().starts_with(DRAFT.as_bytes())
}

/// Removes what writes that were cut off left beside their files.
pub fn remove_drafts_of(resolved: &[PathBuf]) {
    let mut by_folder = HashMap::<_, HashSet<_>>::new();
    for path in resolved {
        let prefixes = by_folder.entry(path.with_file_name("")).or_default();
        prefixes.extend(path.file_name().map(draft_prefix));
    }
    for (folder, prefixes) in by_folder {
        for entry in std::fs::read_dir(folder).into_iter().flatten().flatten() {
            let path = entry.path();
            let name = entry.file_name();
            let prefix = name.to_str().and_then(|name| name.get(..DRAFT.len() + 9));
            if prefix.is_some_and(|prefix| prefixes.contains(prefix))
                && let Ok((folder, draft)) = folder_of(&path)
            {
                let _ = rustix::fs::unlinkat(&folder, draft, AtFlags::empty())
                    .or_else(|_| rustix::fs::unlinkat(&folder, draft, AtFlags::REMOVEDIR));
            }
        }
    }
}

fn draft_prefix(name: &OsStr) -> String {
    format!(
        "{DRAFT}{}-",
        text::hex(&Sha256::digest(name.as_encoded_bytes())[..4])
    )
}

pub(super) fn new_draft(name: &OsStr) -> String {
    format!("{}{}", draft_prefix(name), uuid::Uuid::new_v4())
}

fn sync(folder: &OwnedFd) -> io::Result<()> {
    Ok(rustix::fs::fsync(openat(
        folder,
        ".",
        OFlags::RDONLY | OFlags::CLOEXEC,
        Mode::empty(),
    )?)?)
}

pub fn set_attributes(resolved: &Path, attributes: &Attributes) -> io::Result<()> {
    let file = paths::open_either(resolved)?.ok_or(ErrorKind::NotFound)?;
    if file.metadata()?.is_file() && may_be_planted(&file, &folder_of(resolved)?.0)? {
        return Err(planted());
    }
    attributes.put_on(&file)
}

fn planted() -> io::Error {
    io::Error::other("it is a hard link that another user may have put there")
}
