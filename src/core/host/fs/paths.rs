//! Finds and opens files as root, never by way of another user's link.

use std::ffi::OsStr;
use std::fs::{self, File};
use std::io::{self, ErrorKind};
use std::os::fd::OwnedFd;
use std::os::unix::fs::MetadataExt;
use std::path::{Component, Path, PathBuf};

use rustix::fs::{AtFlags, CWD, Mode, OFlags, openat};

use crate::core::base::problem::{ErrorCode, Problem};
use crate::core::base::text;
use crate::core::host::system::user;

pub const MOST_LINKS: usize = 40;

/// The path with its links followed, so that a link stays a link. The file need not exist.
/// Another user's link is followed only to what that user owns.
pub fn resolve(path: &Path) -> io::Result<PathBuf> {
    resolve_among(path, |_| None)
}

/// The same, where `foreseen` may say of a path whether it would be a link, and where to.
pub fn resolve_among(
    path: &Path,
    foreseen: impl Fn(&Path) -> Option<Option<PathBuf>>,
) -> io::Result<PathBuf> {
    follow(
        path,
        |link_owner, owner| owner == Some(link_owner),
        foreseen,
    )
}

/// For a path that had no link in it once. Any link of another user's has been swapped in since.
pub fn resolve_again(path: &Path) -> io::Result<PathBuf> {
    follow(path, |_, _| false, |_| None)
}

fn follow(
    path: &Path,
    may_lead: fn(u32, Option<u32>) -> bool,
    foreseen: impl Fn(&Path) -> Option<Option<PathBuf>>,
) -> io::Result<PathBuf> {
    let mut reached = PathBuf::new();
    let mut ahead = std::path::absolute(path)?;
    let mut link_owners = Vec::new();
    while let Some(next) = ahead.components().next() {
        let rest: PathBuf = ahead.components().skip(1).collect();
        match next {
            Component::ParentDir => {
                reached.pop();
            }
            other => reached.push(other),
        }
        let link = match (foreseen(&reached), fs::symlink_metadata(&reached)) {
            (Some(target), _) => target.map(|target| (target, 0)),
            (_, Ok(found)) if found.is_symlink() => Some((fs::read_link(&reached)?, found.uid())),
            _ => None,
        };
        ahead = match link {
            Some(_) if link_owners.len() > MOST_LINKS => {
                return Err(io::Error::other("its links form a loop"));
            }
            Some((target, owner)) => {
                link_owners.push(owner);
                reached.pop();
                target.join(rest)
            }
            None => rest,
        };
    }
    let owner = reached
        .ancestors()
        .find_map(|existing| fs::symlink_metadata(existing).ok())
        .map(|found| found.uid());
    if link_owners
        .iter()
        .any(|&uid| uid != 0 && uid != nix::unistd::geteuid().as_raw() && !may_lead(uid, owner))
    {
        return Err(io::Error::other(format!(
            "another user's link leads from it to {}",
            reached.display()
        )));
    }
    Ok(reached)
}

/// Opens the folder of a resolved path. A link swapped in since it was resolved is refused.
pub fn folder_of(path: &Path) -> io::Result<(OwnedFd, &OsStr)> {
    let (parent, name) = path
        .parent()
        .zip(path.file_name())
        .ok_or(ErrorKind::IsADirectory)?;
    Ok((descend(parent)?, name))
}

fn descend(resolved: &Path) -> io::Result<OwnedFd> {
    let flags = OFlags::PATH | OFlags::DIRECTORY | OFlags::NOFOLLOW | OFlags::CLOEXEC;
    let root = openat(CWD, "/", flags, Mode::empty())?;
    Ok(resolved.iter().try_fold(root, |folder, part| {
        openat(folder, part, flags, Mode::empty())
    })?)
}

pub fn open_in(folder: &OwnedFd, name: &OsStr, access: OFlags) -> io::Result<Option<File>> {
    // Looked at first, since merely opening a device can do things.
    let found = match rustix::fs::statat(folder, name, AtFlags::SYMLINK_NOFOLLOW) {
        Err(rustix::io::Errno::NOENT) => return Ok(None),
        found => found?,
    };
    let not_regular = || io::Error::other("it is not a regular file");
    if !rustix::fs::FileType::from_raw_mode(found.st_mode).is_file() {
        return Err(not_regular());
    }
    let file = File::from(openat(
        folder,
        name,
        access | OFlags::NOFOLLOW | OFlags::NONBLOCK | OFlags::CLOEXEC,
        Mode::empty(),
    )?);
    if file.metadata()?.is_file() {
        Ok(Some(file))
    } else {
        Err(not_regular())
    }
}

/// `None` if there is no such file.
pub fn open(resolved: &Path) -> io::Result<Option<File>> {
    match folder_of(resolved) {
        Err(error) if error.kind() == ErrorKind::NotFound => Ok(None),
        found => found.and_then(|(folder, name)| open_in(&folder, name, OFlags::RDONLY)),
    }
}

/// `None` if there is no such folder.
pub fn open_folder(resolved: &Path) -> io::Result<Option<File>> {
    let flags = OFlags::RDONLY | OFlags::DIRECTORY | OFlags::CLOEXEC;
    match descend(resolved).and_then(|folder| Ok(openat(folder, ".", flags, Mode::empty())?)) {
        Err(error) if error.kind() == ErrorKind::NotFound => Ok(None),
        opened => Ok(Some(opened?.into())),
    }
}

/// The path in an environment variable. An empty one is unset.
pub fn from_variable(name: &str) -> Option<PathBuf> {
    std::env::var_os(name)
        .filter(|path| !path.is_empty())
        .map(Into::into)
}

pub fn temporary_file_failure(error: io::Error) -> Problem {
    Problem::failed(
        ErrorCode::Failed,
        format!("can't write a temporary file: {error}"),
    )
}

/// Says why a file couldn't be read or written.
pub fn failure(verb: &str, path: &Path, error: &io::Error) -> Problem {
    let message = format!("can't {verb} {}: {error}", text::shown_path(path));
    let failed = |hint| Problem::failed(ErrorCode::Failed, &message).hint(hint);
    match error.kind() {
        ErrorKind::PermissionDenied if user::is_root() => {
            failed("it may be immutable; see: lsattr")
        }
        ErrorKind::PermissionDenied => Problem::failed(ErrorCode::MissingRights, message)
            .hint("run the same command with sudo"),
        ErrorKind::StorageFull | ErrorKind::QuotaExceeded => failed("make room on that disk"),
        ErrorKind::ReadOnlyFilesystem => failed("remount that file system for writing"),
        ErrorKind::Other
        | ErrorKind::IsADirectory
        | ErrorKind::NotADirectory
        | ErrorKind::NotFound => {
            Problem::invalid(message).hint("name an ordinary file, by its real path")
        }
        _ => Problem::failed(ErrorCode::Failed, message),
    }
}

/// A file or a folder. `None` if there is neither.
pub fn open_either(resolved: &Path) -> io::Result<Option<File>> {
    if resolved
        .symlink_metadata()
        .is_ok_and(|found| found.is_dir())
    {
        open_folder(resolved)
    } else {
        open(resolved)
    }
}
