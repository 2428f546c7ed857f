//! The system calls that a twin's watch is asked about, and what each is.

use std::collections::HashMap;

use nix::libc::{self, O_CREAT, O_DIRECTORY, O_RDWR, O_WRONLY};
use syscalls::Sysno;

use crate::core::host::system::seccomp::When;

/// What a call does. A number is the index of an argument.
#[derive(Clone, Copy)]
pub enum Meaning {
    /// Opens the path, with the flags that follow it.
    Opens(PathAt),
    Changes(PathAt),
    /// Takes these names away from their files.
    Parts(&'static [PathAt]),
    Runs,
    Signals,
    Connects,
    MakesASocket,
    Sends,
    /// What no twin can hold, as in "it …".
    Refused(&'static str),
    /// A newer way to do one of the others. Programs fall back on that.
    Absent,
}

/// Where a call has a path.
#[derive(Clone, Copy)]
pub enum PathAt {
    Plain(usize),
    /// It comes after the descriptor of its folder.
    InFolder(usize),
}

use Meaning::{
    Absent, Changes, Connects, MakesASocket, Opens, Parts, Refused, Runs, Sends, Signals,
};
use PathAt::{InFolder, Plain};
use When::{Always, HasAnyOf, Is};

const OF_INTEREST: i32 = O_WRONLY | O_RDWR | O_CREAT | O_DIRECTORY;
const FLAGS: Meaning = Refused("sets a file's flags, as chattr does");
/// FS_IOC_FSSETXATTR, from linux/fs.h.
const SET_FILE_ATTRIBUTES: u32 = 0x401c_5820;
const KERNEL_LOG: Meaning = Refused("changes the kernel's log");

/// By their names, with spaces between. An architecture need not have them all.
const CALLS: &[(&str, When, Meaning)] = &[
    ("open", HasAnyOf(1, OF_INTEREST), Opens(Plain(0))),
    ("openat", HasAnyOf(2, OF_INTEREST), Opens(InFolder(1))),
    (
        "creat truncate mkdir mknod chmod chown lchown setxattr lsetxattr removexattr lremovexattr",
        Always,
        Changes(Plain(0)),
    ),
    (
        "mkdirat mknodat fchmodat fchmodat2 fchownat",
        Always,
        Changes(InFolder(1)),
    ),
    ("symlink link", Always, Changes(Plain(1))),
    ("symlinkat", Always, Changes(InFolder(2))),
    ("linkat", Always, Changes(InFolder(3))),
    ("unlink rmdir", Always, Parts(&[Plain(0)])),
    ("unlinkat", Always, Parts(&[InFolder(1)])),
    ("rename", Always, Parts(&[Plain(0), Plain(1)])),
    (
        "renameat renameat2",
        Always,
        Parts(&[InFolder(1), InFolder(3)]),
    ),
    ("execve", Always, Runs),
    ("kill rt_sigqueueinfo", Always, Signals),
    ("connect", Always, Connects),
    ("socket", Always, MakesASocket),
    ("sendmsg", Always, Sends),
    (
        "mount umount2 pivot_root move_mount mount_setattr",
        Always,
        Refused("mounts or unmounts a file system"),
    ),
    (
        "reboot kexec_load kexec_file_load",
        Always,
        Refused("reboots or halts the machine"),
    ),
    (
        "init_module finit_module delete_module",
        Always,
        Refused("loads or unloads a kernel module"),
    ),
    (
        "settimeofday clock_settime clock_settime64",
        Always,
        Refused("sets the clock"),
    ),
    ("swapon swapoff", Always, Refused("turns swap on or off")),
    ("setns", Always, Refused("enters another namespace")),
    // BPF_PROG_ATTACH, from linux/bpf.h.
    ("bpf", Is(0, 8), Refused("attaches a BPF program")),
    ("ioctl", Is(1, libc::FS_IOC_SETFLAGS as u32), FLAGS),
    ("ioctl", Is(1, SET_FILE_ATTRIBUTES), FLAGS),
    // The actions of syslog(2) that clear the log, or set the console's level.
    ("syslog", Is(0, 4), KERNEL_LOG),
    ("syslog", Is(0, 5), KERNEL_LOG),
    ("syslog", Is(0, 6), KERNEL_LOG),
    ("syslog", Is(0, 7), KERNEL_LOG),
    ("syslog", Is(0, 8), KERNEL_LOG),
    (
        "openat2 io_uring_setup fsopen fspick open_tree pidfd_open pidfd_send_signal setxattrat",
        Always,
        Absent,
    ),
];

fn all() -> impl Iterator<Item = (i32, When, Meaning)> {
    CALLS.iter().flat_map(|&(names, when, meaning)| {
        let known = names
            .split(' ')
            .filter_map(|name| name.parse::<Sysno>().ok());
        known.map(move |call| (call.id(), when, meaning))
    })
}

pub fn stops() -> Vec<(i32, When)> {
    all().map(|(number, when, _)| (number, when)).collect()
}

pub fn meanings() -> HashMap<i32, Meaning> {
    all()
        .map(|(number, _, meaning)| (number, meaning))
        .collect()
}
