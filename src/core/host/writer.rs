//! Reads and replaces whole files as root: atomically, and never through another user's link.

use std::collections::BTreeMap;
use std::ffi::OsStr;
use std::fs::{self, File};
use std::io::{self, ErrorKind};
use std::os::fd::OwnedFd;
use std::os::unix::fs::{MetadataExt, PermissionsExt, fchown};
use std::path::{Component, Path, PathBuf};

use rustix::fs::{AtFlags, CWD, Mode, OFlags, XattrFlags, openat};
use serde::{Deserialize, Serialize};

use crate::core::text;

const MOST_LINKS: usize = 40;
/// The kernel's limit on a list of attribute names, and on one value.
const LARGEST_XATTR: usize = 1 << 16;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Attributes {
    pub mode: u32,
    pub uid: u32,
    pub gid: u32,
    /// ACLs and security labels are among them.
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    pub extended: BTreeMap<String, Vec<u8>>,
}

impl Attributes {
    pub fn for_new_file(mode: u32) -> Self {
        Self {
            mode,
            uid: nix::unistd::geteuid().as_raw(),
            gid: nix::unistd::getegid().as_raw(),
            extended: BTreeMap::new(),
        }
    }

    pub fn of(file: &File) -> io::Result<Self> {
        let (found, mut buffer) = (file.metadata()?, vec![0; LARGEST_XATTR]);
        let length = rustix::fs::flistxattr(file, &mut buffer[..]).unwrap_or(0);
        let names: Vec<_> = buffer[..length]
            .split(|&byte| byte == 0)
            .filter(|name| !name.is_empty())
            .map(Vec::from)
            .collect();
        let mut extended = BTreeMap::new();
        for name in names {
            let length = rustix::fs::fgetxattr(file, &name[..], &mut buffer[..])?;
            extended.insert(text::decode(&name), buffer[..length].to_vec());
        }
        Ok(Self {
            mode: found.mode() & 0o7777,
            uid: found.uid(),
            gid: found.gid(),
            extended,
        })
    }

    fn put_on(&self, file: &File) -> io::Result<()> {
        // A change of owner clears set-id bits and capabilities, so it goes first.
        fchown(file, Some(self.uid), Some(self.gid))?;
        // What the security module gave a new file is its to decide.
        let present = Self::of(file)?.extended;
        for name in present
            .keys()
            .filter(|name| !self.extended.contains_key(*name) && *name != "security.selinux")
        {
            rustix::fs::fremovexattr(file, &text::encode(name)[..])?;
        }
        for (name, value) in self
            .extended
            .iter()
            .filter(|&(name, value)| present.get(name) != Some(value))
        {
            rustix::fs::fsetxattr(file, &text::encode(name)[..], value, XattrFlags::empty())?;
        }
        file.set_permissions(fs::Permissions::from_mode(self.mode))
    }
}

/// The path with its links followed, so that a link stays a link. The file need not exist.
/// Another user's link is followed only to what that user owns.
pub fn resolve(path: &Path) -> io::Result<PathBuf> {
    let (mut reached, mut ahead) = (PathBuf::new(), std::path::absolute(path)?);
    let mut link_owners = Vec::new();
    while let Some(next) = ahead.components().next() {
        let rest: PathBuf = ahead.components().skip(1).collect();
        match next {
            Component::ParentDir => drop(reached.pop()),
            other => reached.push(other),
        }
        ahead = match fs::symlink_metadata(&reached) {
            Ok(_) if link_owners.len() > MOST_LINKS => {
                return Err(io::Error::other("its links form a loop"));
            }
            Ok(found) if found.is_symlink() => {
                link_owners.push(found.uid());
                let target = fs::read_link(&reached)?;
                reached.pop();
                target.join(rest)
            }
            _ => rest,
        };
    }
    let owner = reached
        .ancestors()
        .find_map(|existing| fs::symlink_metadata(existing).ok())
        .map(|found| found.uid());
    if link_owners
        .iter()
        .any(|&uid| uid != 0 && uid != nix::unistd::geteuid().as_raw() && Some(uid) != owner)
    {
        return Err(io::Error::other(format!(
            "another user's link leads from it to {}",
            reached.display()
        )));
    }
    Ok(reached)
}

/// Opens the folder of a resolved path. A link swapped in since it was resolved is refused.
fn folder_of(path: &Path) -> io::Result<(OwnedFd, &OsStr)> {
    let (parent, name) = path
        .parent()
        .zip(path.file_name())
        .ok_or(ErrorKind::IsADirectory)?;
    let flags = OFlags::PATH | OFlags::DIRECTORY | OFlags::NOFOLLOW | OFlags::CLOEXEC;
    let folder = parent
        .iter()
        .try_fold(openat(CWD, "/", flags, Mode::empty())?, |folder, part| {
            openat(folder, part, flags, Mode::empty())
        })?;
    Ok((folder, name))
}

fn open_in(folder: &OwnedFd, name: &OsStr, access: OFlags) -> io::Result<Option<File>> {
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

pub fn replace(
    resolved: &Path,
    content: &mut (impl io::Read + io::Seek),
    attributes: &Attributes,
) -> io::Result<()> {
    let (folder, name) = folder_of(resolved)?;
    let mut fill = |mut file: File| {
        content.rewind()?;
        let length = io::copy(content, &mut file)?;
        file.set_len(length)?;
        attributes.put_on(&file)?;
        file.sync_all()
    };
    // A rename would part a hard link from its other names, and can't replace a bind mount.
    let has_other_names = open_in(&folder, name, OFlags::RDONLY)?
        .is_some_and(|file| file.metadata().is_ok_and(|found| found.nlink() > 1));
    if !has_other_names {
        let draft = format!(".handrail-{}", uuid::Uuid::new_v4());
        let flags = OFlags::WRONLY | OFlags::CREATE | OFlags::EXCL | OFlags::CLOEXEC;
        let file =
            openat(&folder, &draft, flags, Mode::from_raw_mode(0o600)).map_err(io::Error::from);
        match file
            .and_then(|file| fill(file.into()))
            .and_then(|()| Ok(rustix::fs::renameat(&folder, &draft, &folder, name)?))
        {
            Ok(()) => return sync(&folder),
            Err(error) => {
                let _ = rustix::fs::unlinkat(&folder, &draft, AtFlags::empty());
                if !matches!(
                    error.kind(),
                    ErrorKind::ResourceBusy | ErrorKind::ReadOnlyFilesystem
                ) {
                    return Err(error);
                }
            }
        }
    }
    fill(open_in(&folder, name, OFlags::WRONLY)?.ok_or(ErrorKind::ReadOnlyFilesystem)?)
}

pub fn remove(resolved: &Path) -> io::Result<()> {
    let (folder, name) = folder_of(resolved)?;
    rustix::fs::unlinkat(&folder, name, AtFlags::empty())?;
    sync(&folder)
}

fn sync(folder: &OwnedFd) -> io::Result<()> {
    Ok(rustix::fs::fsync(openat(
        folder,
        ".",
        OFlags::RDONLY | OFlags::CLOEXEC,
        Mode::empty(),
    )?)?)
}
