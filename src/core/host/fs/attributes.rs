//! A file's mode, owner and extended attributes.

use std::collections::BTreeMap;
use std::fs::{self, File};
use std::io;
use std::os::unix::fs::{MetadataExt, PermissionsExt, fchown};
use std::path::Path;

use rustix::fs::XattrFlags;
use serde::{Deserialize, Serialize};

use crate::core::base::text;

pub const CAPABILITIES: &str = "security.capability";
const LABEL: &str = "security.selinux";

/// The kernel's limit on a list of attribute names, and on one value.
const LARGEST_XATTR: usize = 1 << 16;

/// What handrail keeps and restores of a file or folder besides its contents.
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

    /// Without the extended ones, since the kernel changes an ACL along with the mode.
    pub fn basics(&self) -> (u32, u32, u32) {
        (self.mode, self.uid, self.gid)
    }

    /// Whether they are all that is `wanted`. A security module may have added its own.
    pub fn fulfil(&self, wanted: &Self) -> bool {
        // The kernel keeps an ACL in step with the mode, so its bytes may differ from those given.
        let has = |(name, value): (&String, &Vec<u8>)| {
            let own = self.extended.get(name);
            own == Some(value) || name.starts_with("system.")
        };
        self.basics() == wanted.basics() && wanted.extended.iter().all(has)
    }

    /// Whether they are those `wanted` and no others, but for a label that SELinux has added.
    pub fn are_like(&self, wanted: &Self) -> bool {
        let counts =
            |(name, _): &(&String, _)| *name != LABEL || wanted.extended.contains_key(LABEL);
        self.basics() == wanted.basics() && self.extended.iter().filter(counts).eq(&wanted.extended)
    }

    pub fn of(file: &File) -> io::Result<Self> {
        let found = file.metadata()?;
        let extended = extended(
            |names| rustix::fs::flistxattr(file, names),
            |name, value| rustix::fs::fgetxattr(file, name, value),
        )?;
        Ok(Self {
            mode: found.mode() & 0o7777,
            uid: found.uid(),
            gid: found.gid(),
            extended,
        })
    }

    pub fn put_on(&self, file: &File) -> io::Result<()> {
        // A change of owner clears set-id bits and capabilities, so it goes first.
        fchown(file, Some(self.uid), Some(self.gid))?;
        // What the security module gave a new file is its to decide.
        let present = Self::of(file)?.extended;
        for name in present
            .keys()
            .filter(|name| !self.extended.contains_key(*name) && *name != LABEL)
        {
            rustix::fs::fremovexattr(file, &text::encode(name)[..])?;
        }
        // In reverse, since an ACL may take away the right to set the `user.` ones.
        for (name, value) in self
            .extended
            .iter()
            .rev()
            .filter(|&(name, value)| present.get(name) != Some(value))
        {
            rustix::fs::fsetxattr(file, &text::encode(name)[..], value, XattrFlags::empty())?;
        }
        file.set_permissions(fs::Permissions::from_mode(self.mode))
    }
}

/// The extended attributes of what is at `path`, without opening it.
pub fn extended_at(path: &Path) -> io::Result<BTreeMap<String, Vec<u8>>> {
    extended(
        |names| rustix::fs::llistxattr(path, names),
        |name, value| rustix::fs::lgetxattr(path, name, value),
    )
}

fn extended(
    list: impl Fn(&mut [u8]) -> rustix::io::Result<usize>,
    get: impl Fn(&[u8], &mut [u8]) -> rustix::io::Result<usize>,
) -> io::Result<BTreeMap<String, Vec<u8>>> {
    let mut extended = BTreeMap::new();
    // Most have none, and need no buffer.
    if list(&mut [0]) != Err(rustix::io::Errno::RANGE) {
        return Ok(extended);
    }
    let mut buffer = vec![0; LARGEST_XATTR];
    let length = list(&mut buffer)?;
    let names = buffer[..length].to_vec();
    for name in names
        .split(|&byte| byte == 0)
        .filter(|name| !name.is_empty())
    {
        let length = get(name, &mut buffer)?;
        extended.insert(text::decode(name), buffer[..length].to_vec());
    }
    Ok(extended)
}

impl std::fmt::Display for Attributes {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(f, "mode {:o}, owner {}:{}", self.mode, self.uid, self.gid)?;
        self.extended
            .keys()
            .try_for_each(|name| write!(f, ", {name}"))
    }
}
