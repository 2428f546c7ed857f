//! Sees a command's system calls before the kernel does, and notes what can't be carried over.
//!
//! It is there to name things. The namespaces, and the rights that the command lacks, are what keep
//! them from the host.

mod arguments;
pub mod calls;
mod connections;
mod decoys;
mod handles;

use std::collections::{HashMap, HashSet};
use std::fs;
use std::os::unix::fs::{FileTypeExt, MetadataExt};
use std::path::{Path, PathBuf};
use std::sync::Once;
use std::time::SystemTime;

use indexmap::IndexSet;
use nix::libc;
use nix::unistd::{Pid, getpgid};

use self::arguments::located;
use self::calls::{Meaning, PathAt};
pub use self::decoys::Decoys;
use super::OWN;
use super::messages::{self, Order, Question, Report, Touch};
use crate::core::base::text::{self, printable, shown_path};
use crate::core::host::daemons::systemd;
use crate::core::host::fs::mounts::bind;
use crate::core::host::system::seccomp::{Answer, Call};
use crate::core::host::system::sysctl;
use crate::core::model::sysctl::normal_key;

const HOST_NAME: &str = "kernel.hostname";

/// What has been seen of one command.
pub struct Watch {
    pub decoys: Decoys,
    report: Report,
    meanings: HashMap<i32, Meaning>,
    sealed: Vec<PathBuf>,
    has_uplink: bool,
    network: Once,
    /// Whether it has had nft list the twin's own.
    has_seen_handles: bool,
    /// The processes of nft's that may have been given one.
    nft_runs: HashSet<i32>,
    began: SystemTime,
    host_name: String,
    sysctls: IndexSet<String>,
    /// The paths that weren't there when the command first came to them.
    made: HashSet<PathBuf>,
    /// The host's processes that it has told to end.
    ended: HashSet<i32>,
}

impl Watch {
    pub fn new(order: &Order) -> Self {
        let sealed = order.sealed.iter().map(|point| text::to_path(point));
        Self {
            decoys: Decoys::default(),
            report: Report::default(),
            meanings: calls::meanings(),
            sealed: sealed
                .chain(["/dev", "/proc", "/sys"].map(Into::into))
                .collect(),
            has_uplink: !order.uplink.is_empty(),
            has_seen_handles: false,
            nft_runs: HashSet::new(),
            network: Once::new(),
            began: SystemTime::now(),
            host_name: sysctl::read(HOST_NAME).unwrap_or_default(),
            sysctls: IndexSet::new(),
            made: HashSet::new(),
            ended: HashSet::new(),
        }
    }

    pub fn report(&mut self) -> Report {
        let is_renamed = sysctl::read(HOST_NAME).is_ok_and(|name| name != self.host_name);
        self.sysctls.extend(is_renamed.then(|| HOST_NAME.into()));
        let with_value = |key: &String| {
            // One that can only be written is an order, such as to drop the caches.
            Some((key.clone(), sysctl::read(key).ok()?.trim().into()))
        };
        Report {
            sysctls: self.sysctls.iter().filter_map(with_value).collect(),
            ..std::mem::take(&mut self.report)
        }
    }

    pub fn name(&mut self, what: String) {
        self.report.unrehearsed.insert(what);
    }

    fn wait_for_network(&self) {
        self.network
            .call_once(|| _ = messages::ask::<()>(&Question::Network));
    }

    fn name_of_caller(&mut self, call: &Call, what: &str) {
        self.name(format!("{what} ({})", printable(&call.caller().name)));
    }

    pub fn judge(&mut self, call: &Call) -> Answer {
        match self.meanings.get(&call.number).copied() {
            Some(Meaning::Opens(at)) => self.opens(call, at),
            Some(Meaning::Changes(at)) => self.changes(call, at, Touch::InPlace),
            Some(Meaning::Parts(all)) => {
                all.iter()
                    .for_each(|&at| _ = self.changes(call, at, Touch::Parted));
                Answer::GoOn
            }
            Some(Meaning::Runs) => self.runs(call),
            Some(Meaning::Signals) => self.signals(call),
            Some(Meaning::Connects) => self.connects(call),
            Some(Meaning::MakesASocket) => self.makes_a_socket(call),
            Some(Meaning::Sends) => self.sends(call),
            Some(Meaning::Refused(what)) => {
                self.name_of_caller(call, what);
                Answer::Fail(libc::EPERM)
            }
            Some(Meaning::Absent) | None => Answer::Fail(libc::ENOSYS),
        }
    }

    fn opens(&mut self, call: &Call, at: PathAt) -> Answer {
        let (PathAt::Plain(index) | PathAt::InFolder(index)) = at;
        let flags = call.arguments[index + 1] as i32;
        if flags & (libc::O_WRONLY | libc::O_RDWR | libc::O_CREAT) != 0 {
            return self.changes(call, at, Touch::InPlace);
        }
        if call.thread != 1 && call.path(at) == Path::new("/proc") {
            let _ = self.decoys.start();
        }
        Answer::GoOn
    }

    fn changes(&mut self, call: &Call, at: PathAt, touch: Touch) -> Answer {
        let given = call.path(at);
        // The kernel would tell the host's audit log of a login.
        if given.starts_with("/proc") && given.ends_with("loginuid") {
            return Answer::Fail(libc::ENOENT);
        }
        let is_its_own = [
            "/proc/self",
            "/proc/thread-self",
            "/dev/fd",
            "/dev/stdout",
            "/dev/stderr",
        ];
        let reaching = call.reaching(&given, at);
        let located = located(&reaching, touch == Touch::InPlace);
        let is_its_own = is_its_own.iter().any(|start| given.starts_with(start));
        let Some((path, is_read_only)) = located.filter(|_| !is_its_own) else {
            return Answer::GoOn;
        };
        let found = path.symlink_metadata().ok();
        let kind = found.as_ref().map(fs::Metadata::file_type);
        let settings = ["/proc/sys".into(), format!("{OWN}/sysctl"), OWN.into()];
        if let Some(name) = settings.iter().find_map(|top| path.strip_prefix(top).ok()) {
            if kind.is_some_and(|kind| kind.is_file()) {
                self.sets(normal_key(&text::of_path(name)), &path, is_read_only);
            }
            return Answer::GoOn;
        }
        let process = path
            .strip_prefix("/proc")
            .ok()
            .and_then(|rest| rest.iter().next()?.to_str()?.parse().ok());
        if process.is_some_and(|pid| self.decoys.has(pid)) {
            self.name_of_caller(call, &format!("writes to {}", shown_path(&path)));
        }
        let is_old = |found: &fs::Metadata| {
            let since = self
                .began
                .duration_since(SystemTime::UNIX_EPOCH)
                .unwrap_or_default();
            found.ctime() < since.as_secs().cast_signed() && !self.made.contains(&path)
        };
        let opens = matches!(self.meanings.get(&call.number), Some(Meaning::Opens(_)));
        if opens && kind.is_some_and(|kind| kind.is_fifo()) && found.as_ref().is_some_and(is_old) {
            self.name_of_caller(call, &format!("writes to the pipe {}", shown_path(&path)));
            return Answer::Fail(libc::ENXIO);
        }
        let is_no_change =
            touch == Touch::InPlace && kind.is_some_and(|it| it.is_dir() || it.is_char_device());
        let is_sealed = self.sealed.iter().any(|point| path.starts_with(point));
        if is_read_only
            && is_sealed
            && !is_no_change
            && (found.is_some() || touch == Touch::InPlace)
        {
            let what = format!(
                "writes to {}, of which no twin has a copy",
                shown_path(&path)
            );
            self.name_of_caller(call, &what);
        }
        if found.is_none() {
            self.made.insert(path);
        } else if !self.made.contains(&path) {
            let known = self
                .report
                .touched
                .entry(text::of_path(&path))
                .or_insert(touch);
            *known = if touch == Touch::Parted {
                touch
            } else {
                *known
            };
        }
        Answer::GoOn
    }

    /// One that is the whole machine's is covered with a plain file, which takes the write.
    fn sets(&mut self, key: String, path: &Path, is_read_only: bool) {
        let can_be_set = path.metadata().is_ok_and(|found| found.mode() & 0o200 != 0);
        if is_read_only && can_be_set {
            let copy = Path::new(OWN).join("sysctl").join(key.replace('/', "."));
            let Ok(value) = fs::read(path) else {
                return self.name(format!("writes to {key}, which is an order to the kernel"));
            };
            self.report
                .first_values
                .insert(key.clone(), text::decode(&value));
            let _ = fs::write(&copy, value).and_then(|()| bind(&copy, path));
        }
        if can_be_set {
            self.wait_for_network();
            self.sysctls.shift_remove(&key);
            self.sysctls.insert(key);
        }
    }

    /// Under systemd, an init script passes its work on to `systemctl`.
    fn runs(&mut self, call: &Call) -> Answer {
        let program = call.path(PathAt::Plain(0));
        if program.starts_with("/etc/init.d") && !systemd::is_running() {
            self.name(format!("runs the init script {}", shown_path(&program)));
        }
        Answer::GoOn
    }

    fn signals(&mut self, call: &Call) -> Answer {
        let [pid, signal] = [0, 1].map(|index| call.arguments[index] as i32);
        // Its group began outside the twin, and has handrail and its caller in it.
        let is_in_an_outer_group =
            getpgid(Some(Pid::from_raw(call.thread))) == Ok(Pid::from_raw(0));
        let whom = match pid {
            0 if is_in_an_outer_group => Some("its whole process group".into()),
            0 => None,
            -1 => Some("every process".into()),
            _ if self.ended.contains(&pid) => return Answer::Fail(libc::ESRCH),
            _ => self
                .decoys
                .name_of(pid.abs())
                .map(|name| format!("{} (process {pid})", printable(&name))),
        };
        let Some(whom) = whom else {
            return Answer::GoOn;
        };
        if signal != 0 {
            self.name(format!("sends signal {signal} to {whom}"));
        }
        // Whoever waits for it to end must not wait for ever.
        if pid > 1 && [libc::SIGTERM, libc::SIGKILL, libc::SIGQUIT, libc::SIGINT].contains(&signal)
        {
            self.ended.insert(pid);
            if self.decoys.has(pid) {
                return Answer::GoOn;
            }
        }
        Answer::Pretend
    }
}
