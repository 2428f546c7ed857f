//! Reads a stopped call's arguments out of its process.

use std::fs::{self, File};
use std::os::unix::fs::FileExt;
use std::path::{Path, PathBuf};

use nix::libc;
use rustix::fs::{Mode, OFlags, StatVfsMountFlags};

use super::calls::PathAt;
use crate::core::base::text;
use crate::core::host::fs::root::path_of;
use crate::core::host::system::process::Process;
use crate::core::host::system::seccomp::Call;

impl Call {
    pub(super) fn bytes(&self, argument: usize, most: usize) -> Vec<u8> {
        self.memory(self.arguments[argument], most)
    }

    pub(super) fn memory(&self, address: u64, most: usize) -> Vec<u8> {
        let mut bytes = vec![0; most];
        let memory = File::open(format!("/proc/{}/mem", self.thread));
        let length = memory.and_then(|it| it.read_at(&mut bytes, address));
        bytes.truncate(length.unwrap_or(0));
        bytes
    }

    pub(super) fn path(&self, at: PathAt) -> PathBuf {
        let (PathAt::Plain(index) | PathAt::InFolder(index)) = at;
        up_to_nul(&self.bytes(index, libc::PATH_MAX as usize))
    }

    /// The path as this process can open it.
    pub(super) fn reaching(&self, path: &Path, at: PathAt) -> PathBuf {
        let start = match at {
            _ if path.is_absolute() => "root".into(),
            PathAt::InFolder(index) if self.arguments[index - 1] as i32 != libc::AT_FDCWD => {
                format!("fd/{}", self.arguments[index - 1] as i32)
            }
            _ => "cwd".into(),
        };
        let start = PathBuf::from(format!("/proc/{}/{start}", self.thread));
        start.join(path.strip_prefix("/").unwrap_or(path))
    }

    pub(super) fn is_on_tcp(&self) -> bool {
        let socket = format!("/proc/{}/fd/{}", self.thread, self.arguments[0] as i32);
        let mut name = [0; 32];
        rustix::fs::getxattr(socket, "system.sockprotoname", &mut name[..]).is_ok()
            && name.starts_with(b"TCP")
    }

    pub(super) fn caller(&self) -> Process {
        Process::with_pid(self.thread).unwrap_or_default()
    }
}

pub(super) fn up_to_nul(bytes: &[u8]) -> PathBuf {
    let bytes = bytes.split(|&byte| byte == 0).next().unwrap_or_default();
    text::to_path(&text::decode(bytes))
}

/// With its links followed, but for the last unless it `follows`. Also whether it is read-only.
pub(super) fn located(path: &Path, follows: bool) -> Option<(PathBuf, bool)> {
    let open = |path: &Path| rustix::fs::open(path, OFlags::PATH | OFlags::CLOEXEC, Mode::empty());
    let (found, name) = match follows.then(|| open(path)) {
        Some(Ok(found)) => (found, None),
        _ => (open(path.parent()?).ok()?, path.file_name()),
    };
    let mut real = fs::read_link(path_of(&found)).ok()?;
    real.extend(name);
    let flags = rustix::fs::fstatvfs(&found).ok()?.f_flag;
    Some((real, flags.contains(StatVfsMountFlags::RDONLY)))
}
