//! A twin's files: an overlay on each of the host's mounts, in a mount namespace of its own.

use std::collections::BTreeMap;
use std::fs::{self, File};
use std::io;
use std::os::fd::OwnedFd;
use std::path::{Path, PathBuf};
use std::rc::Rc;

use nix::mount::MsFlags;
use nix::sched::{CloneFlags, unshare};
use procfs::Current;
use rustix::fs::{Mode, OFlags, XattrFlags};

use super::{devices, impossible};
use crate::core::base::parallel;
use crate::core::base::problem::Problem;
use crate::core::base::text::is_among;
use crate::core::host::fs::attributes::Attributes;
use crate::core::host::fs::files::MIB;
use crate::core::host::fs::mounts::{self, Mount, bind, mount, seal};
use crate::core::host::fs::root::{Root, path_of, shared_path_of};
use crate::core::host::system::program::Program;

/// The most that a twin may write, unless half of the free memory is less.
const MOST_BYTES: u64 = 4096 * MIB;
const MOST_FILES: u64 = 200_000;
const LARGEST_MOUNTED_FILE: u64 = 16 * MIB;

/// Where the twin's own memory is mounted in its namespace. Every host has this folder, and a twin
/// gets a new one.
pub(super) const SCRATCH: &str = "/sys";
/// Its root, in there.
pub(super) const TOP: &str = "/sys/root";
const LAYERS: &str = "/sys/layers";

/// The kernel's own. What is written to them is no file.
const NOT_OF_FILES: &str = "proc sysfs autofs cgroup cgroup2 devpts devtmpfs mqueue hugetlbfs bpf nsfs \
    binfmt_misc rpc_pipefs debugfs tracefs securityfs configfs efivarfs fuse.lxcfs";
/// The mounts in these are running containers'.
const OF_CONTAINERS: [&str; 6] = [
    "/var/lib/docker/",
    "/var/lib/containers/",
    "/var/lib/kubelet/",
    "/run/docker/",
    "/run/containerd/",
    "/run/k3s/",
];

/// The files of a twin. They last for as long as this does.
pub struct Stage {
    pub root: Rc<Root>,
    pub layers: Vec<Layer>,
    /// Each bind mount that shares another's layer, with the path that its files have there.
    pub aliases: Vec<(PathBuf, PathBuf)>,
    /// The mounts that can be written on the host, and not here.
    pub(super) sealed: Vec<PathBuf>,
    /// By the clock that stamps files, in nanoseconds since 1970.
    pub began: i64,
    pub has_user_attributes: bool,
    pub most_bytes: u64,
    pub(super) held: Held,
}

/// What keeps a stage alive.
pub(super) struct Held {
    pub namespace: File,
    scratch: OwnedFd,
    layers: OwnedFd,
    _terminal: Option<File>,
}

/// One of the host's writable mounts.
pub struct Layer {
    pub point: PathBuf,
    /// What has been written over it. `None` for a single file, which the twin has a copy of.
    pub upper: Option<Root>,
}

#[derive(Default)]
struct Built {
    layers: Vec<Layer>,
    aliases: Vec<(PathBuf, PathBuf)>,
    sealed: Vec<PathBuf>,
}

fn handle(path: impl AsRef<Path>) -> io::Result<OwnedFd> {
    let flags = OFlags::PATH | OFlags::CLOEXEC;
    Ok(rustix::fs::open(path.as_ref(), flags, Mode::empty())?)
}

pub(super) fn inside(path: impl AsRef<Path>) -> PathBuf {
    Path::new(TOP).join(path.as_ref().strip_prefix("/").unwrap_or(path.as_ref()))
}

impl Stage {
    /// Builds it while `other` work is done. `wants_user_attributes` makes it slower before Linux
    /// 6.6.
    pub fn build_beside<T>(
        wants_user_attributes: bool,
        other: impl FnOnce() -> Result<T, Problem>,
    ) -> Result<(Self, T), Problem> {
        let free = procfs::Meminfo::current()
            .ok()
            .and_then(|it| it.mem_available);
        let most_bytes = free.map_or(MOST_BYTES, |free| MOST_BYTES.min(free / 2));
        let mut mounts = mounts::all()?;
        // It needs a layer even where it is only a folder of /dev, which the twin makes anew.
        mounts.insert(
            0,
            Mount {
                point: "/dev/shm".into(),
                ..Mount::default()
            },
        );
        let work = || {
            unshare(CloneFlags::CLONE_NEWNS)
                .map_err(|error| impossible("the capability SYS_ADMIN", error))?;
            build(&mounts, most_bytes, wants_user_attributes)
                .map_err(|error| impossible("the right to mount overlays", error))
        };
        let (built, other) = std::thread::scope(|scope| {
            let thread = scope.spawn(work);
            let other = other();
            (parallel::result_of(thread), other)
        });
        let (root, built, held) = built?;
        let stamped = Root::at(&path_of(&held.scratch)).and_then(|it| it.find("/".as_ref()));
        let stage = Self {
            root: root.into(),
            layers: built.layers,
            aliases: built.aliases,
            sealed: built.sealed,
            began: stamped.ok().flatten().map_or(0, |found| found.changed),
            has_user_attributes: takes_user_attributes(&path_of(&held.layers)),
            most_bytes,
            held,
        };
        Ok((stage, other?))
    }

    /// A path in the twin's own memory, for this process and the programs that it runs.
    pub fn scratch(&self, name: &str) -> PathBuf {
        Path::new(&shared_path_of(&self.held.scratch)).join(name)
    }

    pub fn is_full(&self) -> bool {
        [&self.held.scratch, &self.held.layers]
            .into_iter()
            .any(|folder| {
                let room = rustix::fs::fstatvfs(folder);
                room.is_ok_and(|room| room.f_bavail * room.f_bsize < MIB || room.f_ffree == 0)
            })
    }
}

fn takes_user_attributes(folder: &Path) -> bool {
    rustix::fs::setxattr(folder, "user.handrail", b"", XattrFlags::empty()).is_ok()
}

fn build(
    mounts: &[Mount],
    most_bytes: u64,
    wants_user_attributes: bool,
) -> io::Result<(Root, Built, Held)> {
    mount("", "/", "", MsFlags::MS_REC | MsFlags::MS_PRIVATE, "")?;
    // Opened before the scratch covers any. Of two at one place, the later is seen.
    let by_point = BTreeMap::from_iter(mounts.iter().map(|mount| (&mount.point, mount)));
    let opened = by_point
        .into_values()
        .filter_map(|mount| Some((mount, handle(&mount.point).ok()?)));
    let is_made_anew = |mount: &Mount| {
        let is_in = |folder| mount.point.starts_with(folder);
        is_in("/proc") || is_in("/sys") || is_in("/dev") && !is_in("/dev/shm")
    };
    let mut opened = Vec::from_iter(opened.filter(|(mount, _)| !is_made_anew(mount)));
    let size = format!("mode=755,size={most_bytes},nr_inodes={MOST_FILES}");
    mount("handrail", SCRATCH, "tmpfs", MsFlags::empty(), &size)?;
    for folder in [TOP, LAYERS] {
        fs::create_dir(folder)?;
    }
    if wants_user_attributes && !takes_user_attributes(LAYERS.as_ref()) {
        // Without it the twin still works, and says that it has no such attributes.
        let _ = mount_image(most_bytes);
    }
    let mut built = Built::default();
    let mut overlays = Vec::new();
    // The widest view of each file system first, so that its bind mounts can share its overlay.
    opened.sort_by_key(|(mount, _)| mount.shows.1.iter().count());
    let mut sources = BTreeMap::new();
    for (number, (mount, lower)) in opened.iter().enumerate() {
        let source = built.share(mount, &overlays, &opened).map(Ok).or_else(|| {
            let folder = Path::new(LAYERS).join(number.to_string());
            let made = is_to_be_overlaid(mount).then(|| overlay(&path_of(lower), &folder))?;
            Some(made.map(|(merged, upper)| {
                built.layers.push(Layer {
                    point: mount.point.clone(),
                    upper,
                });
                overlays.push((*mount, merged.clone()));
                merged
            }))
        });
        let source = match source {
            Some(Err(error)) if mount.point == Path::new("/") => return Err(error),
            other => other.and_then(Result::ok),
        };
        sources.insert(&mount.point, (mount, lower, source));
    }
    let mut terminal = None;
    for (point, (mount, lower, source)) in sources {
        built.place(mount, &path_of(lower), source)?;
        if point == Path::new("/") {
            terminal = devices::make()?;
        }
    }
    let held = Held {
        namespace: File::open("/proc/thread-self/ns/mnt")?,
        scratch: handle(SCRATCH)?,
        layers: handle(LAYERS)?,
        _terminal: terminal,
    };
    Ok((Root::at(TOP.as_ref())?, built, held))
}

/// Before Linux 6.6, tmpfs takes no `user.` attributes. An ext4 image in it does.
fn mount_image(most_bytes: u64) -> anyhow::Result<()> {
    let image = format!("{SCRATCH}/image");
    File::create(&image)?.set_len(most_bytes - 2 * LARGEST_MOUNTED_FILE.min(most_bytes / 8))?;
    let options =
        format!("-q -b 4096 -m 0 -N {MOST_FILES} -O ^has_journal,^resize_inode,sparse_super2");
    let more = ["-E", "lazy_itable_init=1,nodiscard,num_backup_sb=0", &image];
    Program::find("mkfs.ext4")?.output(options.split(' ').chain(more))?;
    Program::find("mount")?.output([
        "-n",
        "-t",
        "ext4",
        "-o",
        "loop,noinit_itable",
        &image,
        LAYERS,
    ])?;
    Ok(())
}

impl Mount {
    fn has(&self, flag: &str) -> bool {
        self.flags
            .iter()
            .chain(&self.options)
            .any(|own| own == flag)
    }

    fn is_a_containers(&self) -> bool {
        OF_CONTAINERS
            .iter()
            .any(|top| self.point.to_string_lossy().starts_with(top))
    }
}

fn is_to_be_overlaid(mount: &Mount) -> bool {
    !mount.has("ro") && !mount.is_a_containers() && !is_among(&mount.file_system, NOT_OF_FILES)
}

impl Built {
    /// For a bind mount of what can also be reached by another path: that, in its overlay.
    fn share(
        &mut self,
        its: &Mount,
        overlays: &[(&Mount, PathBuf)],
        all: &[(&Mount, OwnedFd)],
    ) -> Option<PathBuf> {
        let (device, shown) = &its.shows;
        let mut wider = overlays
            .iter()
            .filter(|(other, _)| other.shows.0 == *device && !its.is_a_containers());
        wider.find_map(|(other, merged)| {
            let within = shown.strip_prefix(&other.shows.1).ok()?;
            let [origin, source] =
                [&other.point, merged].map(|top| PathBuf::from_iter(top.iter().chain(within)));
            let points = all.iter().map(|(mount, _)| &mount.point);
            let holder = points.filter(|point| origin.starts_with(point)).max()?;
            (*holder == other.point && source.exists()).then(|| {
                self.aliases.push((its.point.clone(), origin));
                source
            })
        })
    }

    /// Puts the twin's `copy` of a mount in its place, or else the `real` one, read-only.
    fn place(&mut self, its: &Mount, real: &Path, copy: Option<PathBuf>) -> io::Result<()> {
        let place = inside(&its.point);
        let mut flags = MsFlags::MS_NODEV;
        flags.set(MsFlags::MS_NOSUID, its.has("nosuid"));
        flags.set(MsFlags::MS_NOEXEC, its.has("noexec"));
        flags.set(MsFlags::MS_RDONLY, its.has("ro"));
        if let Some(copy) = copy {
            bind(&copy, &place)?;
            return mount(
                "",
                &place,
                "none",
                MsFlags::MS_REMOUNT | MsFlags::MS_BIND | flags,
                "",
            );
        }
        self.sealed
            .extend((!its.has("ro")).then(|| its.point.clone()));
        if its.file_system == "autofs" {
            // Looking into it would mount something on the host.
            return mount("handrail", &place, "tmpfs", MsFlags::MS_RDONLY, "mode=755");
        }
        // One that can't be bound, such as another namespace, leaves an empty place.
        bind(real, &place).map_or(Ok(()), |()| seal(&place, flags))
    }
}

/// Gives where it is mounted, and its upper layer. A single file is copied instead.
fn overlay(lower: &Path, folder: &Path) -> io::Result<(PathBuf, Option<Root>)> {
    let found = fs::metadata(lower)?;
    if !found.is_dir() && (!found.is_file() || found.len() > LARGEST_MOUNTED_FILE) {
        return Err(io::ErrorKind::Unsupported.into());
    }
    let attributes = Attributes::of(&File::open(lower)?)?;
    let [upper, work, merged] = ["upper", "work", "merged"].map(|name| folder.join(name));
    fs::create_dir_all(&work)?;
    if found.is_file() {
        fs::copy(lower, &upper)?;
        attributes.put_on(&File::open(&upper)?)?;
        return Ok((upper, None));
    }
    fs::create_dir(&upper)?;
    fs::create_dir(&merged)?;
    attributes.put_on(&File::open(&upper)?)?;
    let [lower, shown, work] = [lower, &upper, &work].map(Path::display);
    // With these, renaming a folder or changing a mode copies nothing.
    let options = format!(
        "lowerdir={lower},upperdir={shown},workdir={work},redirect_dir=on,metacopy=on,index=off"
    );
    mount("handrail", &merged, "overlay", MsFlags::MS_NODEV, &options)?;
    Ok((merged, Some(Root::at(&upper)?)))
}
