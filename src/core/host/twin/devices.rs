//! A twin's `/dev`: no disks, no clock, and no terminal but the caller's own.

use std::fs::{self, File, Permissions};
use std::io;
use std::os::unix::fs::{PermissionsExt, symlink};
use std::path::{Path, PathBuf};

use nix::mount::MsFlags;
use rustix::fs::{Mode, OFlags};

use super::OWN;
use super::stage::{SCRATCH, inside};
use crate::core::host::fs::mounts::{bind, mount, seal};

const HARMLESS: [&str; 6] = ["null", "zero", "full", "random", "urandom", "tty"];
const LINKS: [(&str, &str); 5] = [
    ("ptmx", "pts/ptmx"),
    ("fd", "/proc/self/fd"),
    ("stdin", "fd/0"),
    ("stdout", "fd/1"),
    ("stderr", "fd/2"),
];

/// It is read-only in the twin, and handrail reaches it as `dev` in the scratch. Gives what has to
/// stay open.
pub fn make() -> io::Result<Option<File>> {
    let own = |path: &Path| Path::new(SCRATCH).join(path.strip_prefix("/").unwrap_or(path));
    let [copies, settings] = ["sysctl", "net"].map(|name| format!("{OWN}/{name}"));
    for folder in ["/dev", "/dev/pts", "/dev/shm", OWN, &copies, &settings].map(Path::new) {
        fs::create_dir(own(folder))?;
        fs::set_permissions(own(folder), Permissions::from_mode(0o755))?;
    }
    for (name, target) in LINKS {
        symlink(target, own("/dev".as_ref()).join(name))?;
    }
    bind(&own("/dev".as_ref()), &inside("/dev"))?;
    seal(&inside("/dev"), MsFlags::empty())?;
    let options = "newinstance,ptmxmode=666,gid=5,mode=620";
    mount(
        "devpts",
        inside("/dev/pts"),
        "devpts",
        MsFlags::empty(),
        options,
    )?;

    let mut held = Vec::new();
    let terminal = terminal();
    let devices = HARMLESS.map(|name| Path::new("/dev").join(name));
    for device in devices.iter().chain(&terminal).filter(|it| it.exists()) {
        // Nothing can be made in devpts but by opening terminals, until the name comes up.
        while device.starts_with("/dev/pts") && !inside(device).exists() {
            let flags = OFlags::RDWR | OFlags::NOCTTY | OFlags::CLOEXEC;
            let opened = rustix::fs::open(inside("/dev/pts/ptmx"), flags, Mode::empty())?;
            held.push(File::from(opened));
        }
        if !inside(device).exists() {
            File::create(own(device))?;
        }
        bind(device, &inside(device))?;
        // The device still takes writes, and its owner and mode stay as they are.
        seal(&inside(device), MsFlags::empty())?;
    }
    let programs = [
        ("handrail", std::env::current_exe().ok()),
        ("systemctl", Some("/bin/systemctl".into())),
    ];
    for (name, program) in programs {
        if let Some(program) = program.filter(|it| it.is_file()) {
            let place = Path::new(OWN).join(name);
            File::create(own(&place))?;
            bind(&program, &inside(&place))?;
            seal(&inside(&place), MsFlags::empty())?;
        }
    }
    Ok(held.pop())
}

fn terminal() -> Option<PathBuf> {
    let mut streams = (0..3).flat_map(|number| fs::read_link(format!("/proc/self/fd/{number}")));
    let names = ["/dev/pts/", "/dev/tty", "/dev/hvc", "/dev/console"];
    streams.find(|path| {
        names
            .iter()
            .any(|name| path.to_string_lossy().starts_with(name))
    })
}
