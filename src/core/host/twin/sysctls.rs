//! Copies the `net.` settings from one network namespace to another.

use std::ffi::CString;
use std::os::fd::{AsFd, BorrowedFd};

use indexmap::IndexMap;
use rustix::fs::{CWD, Dir, Mode, OFlags, openat};

use crate::core::base::text::{self, is_among};
use crate::core::host::system::sysctl;
use crate::core::model::layout::Layout;

/// Secrets, what a link sets by itself, and old names whose reading the kernel logs.
const NOT_COPIED: &str = "stable_secret tcp_fastopen_key mtu base_reachable_time retrans_time";
const FOR_ALL_LINKS: &str = "all default";

/// By key.
pub type Sysctls = IndexMap<String, String>;

/// Those of the calling thread's namespace that can be set, for the links of `layout`.
pub fn read(layout: &Layout) -> Sysctls {
    let mut all = Sysctls::new();
    visit_all(layout, |key, value| {
        drop(all.insert(key.into(), value.into()))
    });
    all
}

/// Sets them in the calling thread's namespace, and gives those that it has none of its own of.
pub fn adopt(mut wanted: Sysctls, layout: &Layout) -> Sysctls {
    visit_all(layout, |key, now| {
        // Or an address would be of no use for its first second.
        let is_a_wait = key.ends_with(".accept_dad");
        let value = wanted
            .swap_remove(key)
            .map(|value| if is_a_wait { "0".into() } else { value });
        value
            .iter()
            .filter(|value| *value != now)
            .for_each(|value| set(key, value));
    });
    wanted
}

pub fn set(key: &str, value: &str) {
    let _ = sysctl::write(key, value);
}

fn visit_all(layout: &Layout, mut each: impl FnMut(&str, &str)) {
    let _ = visit(CWD, c"/proc/sys/net".into(), "net", layout, &mut each);
}

/// By way of each folder's descriptor, since a path here is slow to walk. The settings for all links
/// come before those for one, which they may change.
fn visit(
    parent: BorrowedFd,
    folder: CString,
    key: &str,
    layout: &Layout,
    each: &mut impl FnMut(&str, &str),
) -> rustix::io::Result<()> {
    let folder = openat(
        parent,
        folder,
        OFlags::DIRECTORY | OFlags::CLOEXEC,
        Mode::empty(),
    )?;
    let entries = Dir::read_from(&folder)?.flatten();
    let mut entries =
        Vec::from_iter(entries.map(|it| (text::decode(it.file_name().to_bytes()), it)));
    entries.sort_by_key(|(name, _)| !is_among(name, FOR_ALL_LINKS));
    let is_of_links = key.ends_with(".conf") || key.ends_with(".neigh");
    let mut value = [0; 4096];
    for (name, entry) in entries {
        let is_copied = !is_of_links || is_among(&name, FOR_ALL_LINKS) || layout.has_link(&name);
        if !is_copied || is_among(&name, ". ..") || is_among(&name, NOT_COPIED) {
            continue;
        }
        let key = [key, &name.replace('.', "/")].join(".");
        if entry.file_type().is_dir() {
            let _ = visit(folder.as_fd(), entry.file_name().into(), &key, layout, each);
        } else if let Ok(file) = openat(
            &folder,
            entry.file_name(),
            OFlags::RDWR | OFlags::CLOEXEC,
            Mode::empty(),
        ) && let Ok(length) = rustix::io::read(file, &mut value[..])
        {
            each(&key, text::decode(&value[..length]).trim_end());
        }
    }
    Ok(())
}
