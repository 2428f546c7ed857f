//! Whether anyone but root could change or replace a file or folder.

use std::fs;
use std::io::ErrorKind;
use std::os::unix::fs::MetadataExt;
use std::path::{Component, Path, PathBuf};

use anyhow::{Context, Result, bail};

use super::paths::MOST_LINKS;
use crate::core::base::problem::{ErrorCode, Exit, Problem};
use crate::core::host::system::user;

const WRITABLE_BY_OTHERS: u32 = 0o022;
const STICKY: u32 = 0o1000;

/// When running as root, refuses `path` unless root alone controls it and the whole way to it.
/// The part of it that doesn't exist yet passes.
pub fn require_root_only(path: &Path, role: &str) -> Result<()> {
    if !user::is_root() {
        return Ok(());
    }
    let weak_spot =
        weak_spot(path).with_context(|| format!("can't examine the {role} {}", path.display()))?;
    if let Some((spot, fault)) = weak_spot {
        let message = format!(
            "another user could tamper with the {role} {}: {} {fault}",
            path.display(),
            spot.display()
        );
        let hint = format!(
            "use a {role} that only root can change, or fix that with chown and chmod go-w"
        );
        bail!(Problem::new(Exit::BadInput, ErrorCode::UntrustedPath, message).hint(hint));
    }
    Ok(())
}

/// Whether anybody may read what is at `path`. The part of it that doesn't exist yet passes.
pub fn is_public(path: &Path) -> bool {
    let path = fs::canonicalize(path).unwrap_or_else(|_| path.into());
    let mut existing = path.ancestors().filter_map(|part| fs::metadata(part).ok());
    existing.all(|found| found.mode() & if found.is_dir() { 0o001 } else { 0o004 } != 0)
}

/// Walks the path as the kernel would, since a link on the way is as good as what it points to.
fn weak_spot(path: &Path) -> Result<Option<(PathBuf, &'static str)>> {
    let mut reached = PathBuf::new();
    let mut ahead = std::path::absolute(path)?;
    let mut links = 0;
    loop {
        let mut components = ahead.components();
        let Some(next) = components.next() else {
            return Ok(None);
        };
        let rest = components.as_path().to_owned();
        match next {
            Component::ParentDir => {
                reached.pop();
            }
            other => reached.push(other),
        }
        let found = match fs::symlink_metadata(&reached) {
            Ok(found) => found,
            Err(error) if error.kind() == ErrorKind::NotFound => return Ok(None),
            Err(error) => return Err(error.into()),
        };
        if found.uid() != 0 {
            return Ok(Some((reached, "is not owned by root")));
        }
        if found.is_symlink() {
            links += 1;
            anyhow::ensure!(links <= MOST_LINKS, "its links form a loop");
            ahead = fs::read_link(&reached)?.join(rest);
            reached.pop();
            continue;
        }
        // In a sticky folder others can add entries of their own, but can't replace root's.
        let only_passed_through = found.mode() & STICKY != 0 && rest.components().next().is_some();
        if found.mode() & WRITABLE_BY_OTHERS != 0 && !only_passed_through {
            return Ok(Some((reached, "can be written by others")));
        }
        ahead = rest;
    }
}
