//! The programs that handrail is inside a twin: its first process, and a stand-in for `systemctl`.

use std::collections::BTreeSet;
use std::fs::{self, File};
use std::io::{self, Read};
use std::os::unix::fs::MetadataExt;
use std::os::unix::net::UnixStream;
use std::os::unix::process::CommandExt;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError, mpsc};
use std::time::{Duration, Instant};

use nix::mount::{MntFlags, MsFlags, umount2};
use nix::sched::{CloneFlags, setns, unshare};
use rustix::process::{Pid, WaitOptions};
use rustix::thread::CapabilitySet;

use super::OWN;
use super::messages::{self, CONTROL, Order, Question, Reply, Report};
use super::stage::{SCRATCH, TOP, inside};
use super::watch::{Decoys, Watch, calls};
use crate::core::base::text;
use crate::core::host::fs::mounts::{bind, mount, seal};
use crate::core::host::system::process::Process;
use crate::core::host::system::seccomp::Calls;
use crate::core::model::sysctl;

/// What a command leaves behind has this long to end by itself.
const GRACE: Duration = Duration::from_secs(1);

/// The rights over what no namespace divides.
const OVER_THE_MACHINE: CapabilitySet = CapabilitySet::SYS_BOOT
    .union(CapabilitySet::SYS_MODULE)
    .union(CapabilitySet::SYS_TIME)
    .union(CapabilitySet::SYS_RAWIO)
    .union(CapabilitySet::SYS_PACCT)
    .union(CapabilitySet::SYS_TTY_CONFIG)
    .union(CapabilitySet::MKNOD)
    .union(CapabilitySet::MAC_ADMIN)
    .union(CapabilitySet::AUDIT_CONTROL)
    .union(CapabilitySet::WAKE_ALARM);

fn locked(watch: &Mutex<Watch>) -> MutexGuard<'_, Watch> {
    watch.lock().unwrap_or_else(PoisonError::into_inner)
}

/// Runs the order, and reports. Only an error returns.
pub fn run() -> io::Result<()> {
    if std::process::id() != 1 {
        return Err(io::Error::other("only handrail starts this, in a twin"));
    }
    let line = Arc::new(UnixStream::connect(format!("{SCRATCH}{OWN}/{CONTROL}"))?);
    messages::send(&line, &Question::Order)?;
    let order: Order = messages::receive(&line)?;
    let watch = Arc::new(Mutex::new(Watch::new(&order)));
    let end = {
        let line = line.clone();
        let watch = watch.clone();
        move |ending: &dyn Fn(&mut Report)| -> ! {
            let mut watch = locked(&watch);
            let mut report = watch.report();
            ending(&mut report);
            let _ = messages::send(&line, &report);
            std::process::exit(0)
        }
    };
    let end_early = end.clone();
    let entered = enter(&order);
    // After the namespaces, which a process with threads can't change.
    std::thread::spawn(move || {
        // It ends when handrail does, however that ends.
        let _ = (&*line).read(&mut [0]);
        end_early(&|_| ())
    });
    let outcome = entered.and_then(|decoys| {
        locked(&watch).decoys = decoys;
        supervise(&order, &watch)
    });
    let is_alone = others().is_empty();
    end(&|report| match &outcome {
        Ok(Ok(status)) => (report.status, report.is_alone) = (Some(*status), is_alone),
        Ok(Err(error)) => report.unstarted = Some(error.to_string()),
        Err(error) => report.breakdown = Some(error.to_string()),
    })
}

fn enter(order: &Order) -> io::Result<Decoys> {
    unshare(CloneFlags::CLONE_NEWNS | CloneFlags::CLONE_NEWUTS | CloneFlags::CLONE_NEWIPC)?;
    if let [program, arguments @ ..] = &order.uplink[..] {
        connect(
            Command::new(program).args(arguments),
            order.outside.as_ref(),
        )?;
    }
    setns(File::open(&order.network)?, CloneFlags::CLONE_NEWNET)?;
    let plain = MsFlags::MS_NOSUID | MsFlags::MS_NODEV | MsFlags::MS_NOEXEC;
    mount(
        "sysfs",
        inside("/sys"),
        "sysfs",
        plain | MsFlags::MS_RDONLY,
        "",
    )?;
    mount("proc", inside("/proc"), "proc", plain, "")?;
    let last_pid = File::options()
        .write(true)
        .open(inside("/proc/sys/kernel/ns_last_pid"));
    // The watch writes copies of settings here.
    let own = inside(OWN);
    bind(
        &Path::new(SCRATCH).join(&OWN[1..]).join("sysctl"),
        &own.join("sysctl"),
    )?;
    bind(&inside("/proc/sys/net"), &own.join("net"))?;
    // All that isn't a process's own is the whole machine's.
    for entry in fs::read_dir(inside("/proc"))?.flatten() {
        let is_a_process = entry.file_name().to_string_lossy().parse::<u32>().is_ok();
        let can_be_written =
            |found: fs::Metadata| found.is_dir() || found.is_file() && found.mode() & 0o222 != 0;
        if !is_a_process && entry.metadata().is_ok_and(can_be_written) {
            bind(&entry.path(), &entry.path())?;
            seal(&entry.path(), plain)?;
        }
    }
    std::env::set_current_dir(TOP)?;
    rustix::process::pivot_root(".", ".")?;
    umount2(".", MntFlags::MNT_DETACH)?;
    std::env::set_current_dir("/")?;
    mount_net_settings(&order.lacking)?;
    Ok(Decoys::new(last_pid.ok(), order.last_pid))
}

/// pasta stays in the host's network, and goes into the background once it is ready. It is started
/// from here so that it ends with the twin.
fn connect(pasta: &mut Command, outside: &Path) -> io::Result<()> {
    let said = Path::new(SCRATCH).join("uplink");
    // Where its AppArmor profile has it look. This /run is neither the host's nor the twin's.
    let namespace = Path::new("/run/user/0/netns/outside");
    mount("handrail", "/run", "tmpfs", MsFlags::empty(), "")?;
    fs::create_dir_all(namespace.with_file_name(""))?;
    File::create(namespace)?;
    bind(outside, namespace)?;
    pasta
        .arg("--netns")
        .arg(namespace)
        .stdin(Stdio::null())
        .stdout(Stdio::null());
    if pasta.stderr(File::create(&said)?).status()?.success() {
        return Ok(());
    }
    let complaint = fs::read_to_string(said)?;
    Err(io::Error::other(format!("pasta: {}", complaint.trim())))
}

/// Makes `/proc/sys/net` writable, with a plain file for each setting that a new namespace lacks.
fn mount_net_settings(lacking: &[(String, String)]) -> io::Result<()> {
    let [real, shown] = [OWN, "/proc/sys"].map(Path::new);
    if lacking.is_empty() {
        return bind(&real.join("net"), &shown.join("net"));
    }
    let copies = Path::new(OWN).join("sysctl");
    let mut folders = BTreeSet::new();
    for (key, value) in lacking {
        let path = PathBuf::from_iter(sysctl::path(key).iter().skip(3));
        folders.extend(path.ancestors().skip(1).map(PathBuf::from));
        fs::create_dir_all(copies.join(&path).with_file_name(""))?;
        fs::write(copies.join(path), format!("{value}\n"))?;
    }
    bind(&copies.join("net"), &shown.join("net"))?;
    // Mounted, since sysctl refuses a link that leads out of /proc/sys.
    for folder in folders.iter().filter(|folder| folder.starts_with("net")) {
        for entry in fs::read_dir(real.join(folder))
            .into_iter()
            .flatten()
            .flatten()
        {
            let place = shown.join(folder).join(entry.file_name());
            let made = if entry.file_type()?.is_dir() {
                fs::create_dir(&place)
            } else {
                File::create_new(&place).map(drop)
            };
            // One that is there already is a copy, or holds some.
            if made.is_ok() {
                bind(&entry.path(), &place)?;
            }
        }
    }
    Ok(())
}

/// Gives the command's status, or why it could not be started.
fn supervise(order: &Order, watch: &Arc<Mutex<Watch>>) -> io::Result<io::Result<i32>> {
    let own = Vec::from_iter(others().iter().map(|process| process.pid));
    let (tell, told) = mpsc::channel::<Calls>();
    let watcher = watch.clone();
    std::thread::spawn(move || {
        let Ok(calls) = told.recv() else { return };
        for call in std::iter::repeat_with(|| calls.next()).flatten() {
            calls.answer(&call, locked(&watcher).judge(&call));
        }
    });
    // Rights and filters are each thread's own, so the watch keeps its rights.
    for capability in OVER_THE_MACHINE {
        rustix::thread::remove_capability_from_bounding_set(capability)?;
    }
    if order.is_watched {
        let stopped = Calls::stop(&calls::stops());
        let _ = tell.send(stopped.map_err(|error| io::Error::other(format!("seccomp: {error}")))?);
    }
    let mut words = order.words.iter().map(|word| text::to_path(word));
    let mut command = Command::new(words.next().unwrap_or_default());
    let started = std::env::set_current_dir(text::to_path(&order.folder));
    let child = match started.and_then(|()| command.args(words).spawn()) {
        Ok(child) => Pid::from_child(&child),
        Err(error) => return Ok(Err(error)),
    };
    let status = loop {
        match rustix::process::wait(WaitOptions::empty()) {
            Ok(Some((pid, status))) if pid == child => break status.as_raw(),
            Ok(_) | Err(rustix::io::Errno::INTR) => {}
            Err(error) => return Err(error.into()),
        }
    };
    let ended = Instant::now();
    loop {
        while matches!(rustix::process::wait(WaitOptions::NOHANG), Ok(Some(_))) {}
        let mut left = others();
        left.retain(|it| !own.contains(&it.pid) && !locked(watch).decoys.has(it.pid));
        if left.is_empty() || ended.elapsed() > GRACE {
            for process in left {
                locked(watch).name(format!("leaves {} running", text::printable(&process.name)));
            }
            return Ok(Ok(status));
        }
        std::thread::sleep(Duration::from_millis(10));
    }
}

fn others() -> Vec<Process> {
    let mut all = Process::all_by_name().unwrap_or_default();
    all.retain(|process| process.pid != 1);
    all
}

/// Stands in for `systemctl` or `service`. `words` start with the name that it was called by.
pub fn stand_in(words: Vec<String>) -> io::Result<Reply> {
    let real = |arguments: &[String]| {
        let mut real = Command::new(format!("{OWN}/systemctl"));
        real.arg0("systemctl").env("SYSTEMD_OFFLINE", "1");
        real.args(arguments.iter().map(|word| text::to_path(word)))
            .exec()
    };
    match messages::ask::<Reply>(&Question::Services(words)) {
        Ok(Reply {
            offline: Some(arguments),
            ..
        }) => Err(real(&arguments)),
        other => other,
    }
}
