//! Kernel settings, under /proc/sys.

use std::ffi::CString;
use std::io;
use std::os::fd::{AsFd, BorrowedFd};
use std::path::PathBuf;

use rustix::fs::{CWD, Dir, Mode, OFlags, openat};

use crate::core::base::text::{self, is_among};
use crate::core::model::sysctl as model;
use crate::core::model::sysctl::{normal_key, path};

/// Secrets, what a link sets by itself, what acts when it is read, and old names whose reading the
/// kernel logs.
const NOT_VISITED: &str = "stable_secret tcp_fastopen_key mtu stat_refresh binfmt_misc base_reachable_time \
    retrans_time";
const FOR_ALL_LINKS: &str = "all default";

/// Gives `each` the key and value of every setting in the group `top` that can be set. The settings
/// for all links come before those for one, which they may change.
pub fn visit_writable(
    top: &str,
    has_link: impl Fn(&str) -> bool,
    mut each: impl FnMut(&str, &str),
) {
    let folder = CString::new(format!("/proc/sys/{top}")).unwrap_or_default();
    let _ = visit(CWD, folder, top, &has_link, &mut each);
}

pub fn like(pattern: &str) -> Vec<String> {
    let can_be_set = |path: &PathBuf| {
        let name = path.file_name().unwrap_or_default().to_string_lossy();
        let is_secret = name.ends_with("_key") || is_among(&name, NOT_VISITED);
        !is_secret
            && path
                .metadata()
                .is_ok_and(|found| found.is_file() && !found.permissions().readonly())
    };
    let mut paths = vec![PathBuf::from("/")];
    for part in model::path(pattern).iter().skip(1) {
        let part = wildmatch::WildMatch::new(&part.to_string_lossy());
        let entries = paths
            .iter()
            .flat_map(|folder| folder.read_dir().into_iter().flatten().flatten());
        paths = entries
            .filter(|it| part.matches(&it.file_name().to_string_lossy()))
            .map(|it| it.path())
            .collect();
    }
    paths.sort();
    let key = |path: PathBuf| model::normal_key(&path.to_string_lossy()["/proc/sys/".len()..]);
    paths.into_iter().filter(can_be_set).map(key).collect()
}

/// By way of each folder's descriptor, since a path here is slow to walk.
fn visit(
    parent: BorrowedFd,
    folder: CString,
    key: &str,
    has_link: &impl Fn(&str) -> bool,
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
        let is_wanted = !is_of_links || is_among(&name, FOR_ALL_LINKS) || has_link(&name);
        if !is_wanted || is_among(&name, ". ..") || is_among(&name, NOT_VISITED) {
            continue;
        }
        let key = [key, &name.replace('.', "/")].join(".");
        if entry.file_type().is_dir() {
            let _ = visit(
                folder.as_fd(),
                entry.file_name().into(),
                &key,
                has_link,
                each,
            );
        } else if let Ok(file) = openat(
            &folder,
            entry.file_name(),
            OFlags::RDWR | OFlags::CLOEXEC,
            Mode::empty(),
        ) && let Ok(length) = rustix::io::read(file, &mut value[..])
        {
            each(
                &key,
                &text::decode(&value[..length]).trim_end().replace('\t', " "),
            );
        }
    }
    Ok(())
}

/// With a space between the numbers of a list.
pub fn read(key: &str) -> io::Result<String> {
    Ok(std::fs::read_to_string(path(key))?
        .trim_end_matches('\n')
        .replace('\t', " "))
}

pub fn may_write(key: &str) -> io::Result<()> {
    std::fs::File::options()
        .write(true)
        .open(path(key))
        .map(drop)
}

/// Of such a pair, setting one makes the other 0.
pub fn rival(key: &str) -> Option<&'static str> {
    const PAIRS: [[&str; 2]; 3] = [
        ["vm.dirty_bytes", "vm.dirty_ratio"],
        ["vm.dirty_background_bytes", "vm.dirty_background_ratio"],
        ["vm.overcommit_kbytes", "vm.overcommit_ratio"],
    ];
    PAIRS
        .iter()
        .find_map(|pair| Some(pair[1 - pair.iter().position(|own| *own == key)?]))
}

/// The other settings that the kernel changes when `key` changes to `value`.
pub fn also_set(key: &str, value: &str) -> Vec<(String, String)> {
    let mut others = Vec::new();
    let (version, name) = match key.split('.').collect::<Vec<_>>()[..] {
        ["net", "ipv4", "ip_forward"] | ["net", "ipv4", "conf", "all", "forwarding"] => {
            ("ipv4", "forwarding")
        }
        [
            "net",
            "ipv6",
            "conf",
            "all",
            name
            @ ("forwarding" | "disable_ipv6" | "addr_gen_mode" | "ignore_routes_with_linkdown"),
        ] => ("ipv6", name),
        _ => {
            return rival(key)
                .map(|rival| (rival.into(), "0".into()))
                .into_iter()
                .collect();
        }
    };
    let interfaces = std::fs::read_dir(format!("/proc/sys/net/{version}/conf"))
        .into_iter()
        .flatten()
        .flatten();
    others.extend(interfaces.map(|entry| {
        (
            normal_key(&format!(
                "net/{version}/conf/{}/{name}",
                entry.file_name().display()
            )),
            value.to_owned(),
        )
    }));
    if version == "ipv4" {
        others.push(("net.ipv4.ip_forward".into(), value.into()));
        others.push((
            "net.ipv4.conf.all.accept_redirects".into(),
            u8::from(value == "0").to_string(),
        ));
    }
    others.retain(|(other, _)| other != key);
    others.sort();
    others
}

/// The files that set kernel settings at boot, in the order that they are read. `coming` are
/// files that count as there.
pub fn boot_files<'p>(coming: impl Iterator<Item = &'p PathBuf>) -> Vec<PathBuf> {
    let coming: Vec<_> = coming.collect();
    let mut by_name = std::collections::BTreeMap::new();
    for root in ["/etc", "/run", "/usr/local/lib", "/usr/lib", "/lib"] {
        for entry in std::fs::read_dir(format!("{root}/sysctl.d"))
            .into_iter()
            .flatten()
            .flatten()
        {
            by_name.entry(entry.file_name()).or_insert(entry.path());
        }
        let folder = PathBuf::from(format!("{root}/sysctl.d"));
        for &path in coming.iter().filter(|path| path.parent() == Some(&folder)) {
            let name = path.file_name().unwrap_or_default();
            by_name.entry(name.into()).or_insert(path.clone());
        }
    }
    let dropped_in = by_name
        .into_values()
        .filter(|path| path.extension().is_some_and(|end| end == "conf"));
    dropped_in.chain(["/etc/sysctl.conf".into()]).collect()
}

pub fn write(key: &str, value: &str) -> io::Result<()> {
    std::fs::write(path(key), format!("{value}\n"))
}

pub fn kernel_parameters() -> Vec<String> {
    procfs::cmdline().unwrap_or_default()
}
