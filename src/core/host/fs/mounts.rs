//! What is mounted where, and testing an fstab.

use std::io;
use std::path::{Path, PathBuf};

use nix::mount::MsFlags;

use crate::core::base::problem::{ErrorCode, Problem};
use crate::core::base::text;
use crate::core::host::system::program::Program;

/// A file system as it is mounted at one folder.
#[derive(Default)]
pub struct Mount {
    pub point: PathBuf,
    pub file_system: String,
    /// Those of this mount alone, such as `noexec`.
    pub flags: Vec<String>,
    /// Those of its file system, such as `size=64m`.
    pub options: Vec<String>,
    /// Which file system it is, and which folder or file of that it shows.
    pub shows: (String, PathBuf),
    /// Whether it only shows the folder that it covers.
    pub is_self_bind: bool,
}

/// Later ones cover earlier ones.
pub fn all() -> Result<Vec<Mount>, Problem> {
    let table = procfs::process::Process::myself().and_then(|own| own.mountinfo());
    let table = table
        .map_err(|error| {
            Problem::failed(ErrorCode::Failed, format!("can't list the mounts: {error}"))
        })?
        .0;
    let words = |options: &std::collections::HashMap<String, Option<String>>| {
        let mut words: Vec<_> = options
            .iter()
            .map(|(key, value)| {
                value
                    .as_ref()
                    .map_or(key.clone(), |value| format!("{key}={value}"))
            })
            .collect();
        words.sort();
        words
    };
    let mounts = table.iter().map(|mount| {
        let parent = table
            .iter()
            .find(|other| other.mnt_id == mount.pid && other.majmin == mount.majmin);
        let covered = parent.and_then(|parent| {
            Some(
                Path::new(&parent.root)
                    .join(mount.mount_point.strip_prefix(&parent.mount_point).ok()?),
            )
        });
        Mount {
            point: unescaped(&mount.mount_point),
            shows: (mount.majmin.clone(), unescaped(mount.root.as_ref())),
            file_system: mount.fs_type.clone(),
            flags: words(&mount.mount_options),
            options: words(&mount.super_options),
            is_self_bind: covered.is_some_and(|covered| covered == Path::new(&mount.root)),
        }
    });
    Ok(mounts.collect())
}

/// The kernel lists a space, a tab, a line break and a backslash in octal.
fn unescaped(listed: &Path) -> PathBuf {
    let escapes = [
        (r"\040", " "),
        (r"\011", "\t"),
        (r"\012", "\n"),
        (r"\134", r"\"),
    ];
    let unescape = |path: String, (escape, plain): (&str, &str)| path.replace(escape, plain);
    text::to_path(&escapes.into_iter().fold(text::of_path(listed), unescape))
}

/// Only for a mount namespace of handrail's own, as are the next two.
pub fn mount(
    source: impl AsRef<Path>,
    place: impl AsRef<Path>,
    file_system: &str,
    flags: MsFlags,
    options: &str,
) -> io::Result<()> {
    let place = place.as_ref();
    let mounted = nix::mount::mount(
        Some(source.as_ref()),
        place,
        Some(file_system),
        flags,
        Some(options),
    );
    mounted.map_err(|error| {
        io::Error::other(format!(
            "mount {file_system} at {}: {error}",
            place.display()
        ))
    })
}

pub fn bind(source: &Path, place: &Path) -> io::Result<()> {
    mount(source, place, "none", MsFlags::MS_BIND, "")
}

/// Makes a bind mount read-only, and leaves the file system as it is.
pub fn seal(place: &Path, flags: MsFlags) -> io::Result<()> {
    let sealing = MsFlags::MS_REMOUNT | MsFlags::MS_BIND | MsFlags::MS_RDONLY;
    mount("", place, "none", sealing | flags, "")
}

/// The mount that `folder` is on.
pub fn holding(folder: &Path) -> Result<Option<Mount>, Problem> {
    Ok(all()?
        .into_iter()
        .filter(|mount| folder.starts_with(&mount.point))
        .max_by_key(|mount| mount.point.components().count()))
}

/// What `findmnt --verify` holds against the text of an fstab, if anything.
pub fn fault_in(fstab: &str) -> Result<Option<String>, Problem> {
    let finished =
        Program::find("findmnt")?
            .fed(fstab)
            .run(["--verify", "--tab-file", "/dev/stdin"])?;
    let errors: Vec<_> = finished
        .stdout
        .lines()
        .filter_map(|line| line.trim().strip_prefix("[E] "))
        .collect();
    Ok((!finished.status.success()).then(|| {
        if errors.is_empty() {
            finished.complaint().replace("/dev/stdin: ", "")
        } else {
            errors.join("; ")
        }
    }))
}
