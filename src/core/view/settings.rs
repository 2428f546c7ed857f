//! A view's kernel settings and mounts.

use std::io::ErrorKind;
use std::path::{Path, PathBuf};

use indexmap::IndexMap;

use super::{Resource, View};
use crate::core::base::problem::{ErrorCode, Problem};
use crate::core::host::fs::mounts::{self, Mount};
use crate::core::host::system::{sysctl, user};

impl View<'_> {
    pub fn sysctl(&self, key: &str) -> Result<String, Problem> {
        if self.is_behind_exec() {
            let message = "a container's kernel settings can't be changed through docker exec";
            return Err(Problem::failed(ErrorCode::MissingRights, message)
                .hint("run handrail as root on the Docker host"));
        }
        let read = || sysctl::read(&self.sysctl_like(key)).map_err(|error| unreadable(key, &error));
        self.value(Resource::Sysctl(key.into()), "value", read)
    }

    /// A link that is yet to be made will start with the default. Where that isn't shown, lo has it.
    fn sysctl_like(&self, key: &str) -> String {
        match key.split('.').collect::<Vec<_>>()[..] {
            ["net", version, group, link, name] if self.foresees_link(&link.replace('/', ".")) => {
                let of = |link| format!("net.{version}.{group}.{link}.{name}");
                Some(of("default"))
                    .filter(|key| self.has_sysctl(key))
                    .unwrap_or_else(|| of("lo"))
            }
            _ => key.into(),
        }
    }

    /// All that can be set in the `groups`, such as `net`, with their values.
    pub fn writable_sysctls(&self, groups: &[&str]) -> Result<IndexMap<String, String>, Problem> {
        let layout = self.layout()?;
        let mut all = IndexMap::new();
        for group in groups {
            let add = |key: &str, value: &str| drop(all.insert(key.into(), value.into()));
            sysctl::visit_writable(group, |link| layout.has_link(link), add);
        }
        all.extend(self.foreseen_sysctls());
        Ok(all)
    }

    /// The settings that the steps so far change, with their values.
    pub fn foreseen_sysctls(&self) -> impl Iterator<Item = (String, String)> {
        self.values
            .predictions()
            .filter_map(|((resource, _), value)| match resource {
                Resource::Sysctl(key) => Some((key.clone(), value.clone())),
                _ => None,
            })
    }

    pub fn enforces_selinux(&self) -> bool {
        std::fs::read("/sys/fs/selinux/enforce").is_ok_and(|mode| mode.starts_with(b"1"))
    }

    /// The kernel changes some others along with it.
    pub fn predict_sysctl(&mut self, key: &str, value: &str) {
        self.predict_value(Resource::Sysctl(key.into()), "value", value);
        for (key, value) in self.sysctls_set_along_with(key, value) {
            self.predict_value(Resource::Sysctl(key), "value", &value);
        }
    }

    pub fn sysctls_set_along_with(&self, key: &str, value: &str) -> Vec<(String, String)> {
        sysctl::also_set(key, value)
    }

    /// The keys that can be set, that are no secrets, and that fit `pattern` part by part.
    pub fn sysctls_like(&self, pattern: &str) -> Vec<String> {
        sysctl::like(pattern)
    }

    pub fn require_writable_sysctl(&self, key: &str) -> Result<(), Problem> {
        sysctl::may_write(&self.sysctl_like(key)).map_err(|error| {
            if error.kind() == ErrorKind::PermissionDenied && !user::is_root() {
                return user::needs_root(&format!("setting {key}"));
            }
            Problem::failed(ErrorCode::MissingRights, format!("{key} is read-only here")).hint(
                "some settings are so everywhere; in a container, most can be set only on its host",
            )
        })
    }

    /// Whether this kernel has the setting, which then all of its namespaces do.
    pub fn has_sysctl(&self, key: &str) -> bool {
        sysctl::read(key).is_ok()
    }

    /// The files that set kernel settings at boot, in the order that they are read.
    pub fn sysctl_boot_files(&self) -> Vec<PathBuf> {
        sysctl::boot_files(self.foreseen_files())
    }

    /// Later ones cover earlier ones. A step changes only their flags, and predicts those itself.
    pub fn mounts(&self) -> Result<Vec<Mount>, Problem> {
        mounts::all()
    }

    /// Whether what an entry of fstab mounts is there now. An image file has to be there too.
    pub fn has_disk(&self, source: &str) -> bool {
        let source = source.replace('"', "").replace("\\040", " ");
        let found = || self.host.program("findfs")?.output([&source]);
        if source.starts_with('/') {
            self.exists(&source)
        } else {
            found().is_ok()
        }
    }

    /// The mount that `folder` is on.
    pub fn mount_holding(&self, folder: &Path) -> Result<Option<Mount>, Problem> {
        mounts::holding(folder)
    }
}

fn unreadable(key: &str, error: &std::io::Error) -> Problem {
    match error.kind() {
        ErrorKind::NotFound | ErrorKind::NotADirectory => {
            Problem::invalid(format!("this kernel has no setting {key}"))
                .hint("to see those that it has: sysctl -a")
        }
        ErrorKind::IsADirectory => Problem::invalid(format!("{key} is a group of settings"))
            .hint(format!("to see them: sysctl {key}")),
        ErrorKind::PermissionDenied if !user::is_root() => {
            user::needs_root(&format!("reading {key}"))
        }
        _ => Problem::invalid(format!(
            "{key} can't be read, so a change to it could not be undone: {error}"
        ))
        .hint("set it with sysctl -w"),
    }
}
