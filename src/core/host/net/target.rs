//! Other network namespaces and containers: naming them, reaching them, and working in them.
//!
//! A target is reached either by entering its network namespace with one thread, or by `docker
//! exec`.

use std::fmt;
use std::fs::File;
use std::io::{self, ErrorKind};
use std::os::unix::fs::MetadataExt;
use std::path::PathBuf;
use std::str::FromStr;
use std::sync::Arc;

use ipnet::IpNet;
use serde::{Deserialize, Serialize};

use super::docker;
use super::scratch;
use crate::core::base::problem::{ErrorCode, Problem};
use crate::core::base::shell;
use crate::core::base::text::{self, quoted};
use crate::core::host::Host;
use crate::core::host::system::user;
use crate::core::model::netfilter::ruleset::hash;

/// A target as the user names it with `--on`, before it has been looked up.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum TargetName {
    Local,
    Netns(String),
    Docker(String),
}

impl FromStr for TargetName {
    type Err = Problem;

    fn from_str(given: &str) -> Result<Self, Problem> {
        let is_name = |name: &str| {
            let is_plain = |c: char| c.is_ascii_alphanumeric() || "_.-".contains(c);
            name.len() < 256
                && name.starts_with(|c: char| c.is_ascii_alphanumeric() || c == '_')
                && name.chars().all(is_plain)
        };
        let (kind, name) = given.trim().split_once(':').unwrap_or(("", given.trim()));
        match kind.to_ascii_lowercase().as_str() {
            "" if name.eq_ignore_ascii_case("local") => Ok(Self::Local),
            "" | "docker" if is_name(name) => Ok(Self::Docker(name.into())),
            "netns" if is_name(name) => Ok(Self::Netns(name.into())),
            _ => Err(
                Problem::invalid(format!("{} is not a target", quoted(given)))
                    .hint("write docker:NAME, netns:NAME or local"),
            ),
        }
    }
}

impl fmt::Display for TargetName {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Local => f.write_str("local"),
            Self::Netns(name) => write!(f, "netns:{name}"),
            Self::Docker(name) => write!(f, "docker:{name}"),
        }
    }
}

/// One life of a target. A new one under the same name is another.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Target {
    pub name: TargetName,
    life: String,
}

/// A target other than the local host, with the way to run commands in it.
#[derive(Debug)]
pub struct Away {
    target: Target,
    way: Way,
    /// What a user would type in front of a command, to run it there.
    prefix: String,
}

#[derive(Debug)]
enum Way {
    /// With the id of a container's first process.
    Namespace(File, Option<i32>),
    /// With the container's addresses.
    Exec(Vec<IpNet>),
}

pub fn gone(message: String, hint: &str) -> Problem {
    Problem::failed(ErrorCode::NoSuchTarget, message).hint(hint)
}

impl Host {
    /// The local host itself, if the target shares its network.
    pub fn reach(&self, name: &TargetName) -> Result<Self, Problem> {
        match name {
            TargetName::Local => Ok(self.clone()),
            TargetName::Netns(netns) => self.reach_netns(netns),
            TargetName::Docker(container) => self.reach_container(&docker::inspect(container)?),
        }
    }

    pub fn reach_again(&self, target: &Target) -> Result<Self, Problem> {
        let host = match &target.name {
            TargetName::Docker(_) => {
                docker::inspect(&target.life).and_then(|container| self.reach_container(&container))
            }
            name => self.reach(name),
        };
        match host {
            Ok(host) if host.target().is_some_and(|found| found.life == target.life) => Ok(host),
            Err(problem) if problem.code != ErrorCode::NoSuchTarget => Err(problem),
            _ => Err(gone(
                format!("{} has been stopped, removed or made anew", target.name),
                "its rules went with it",
            )),
        }
    }

    fn reach_netns(&self, name: &str) -> Result<Self, Problem> {
        let opened =
            File::open(format!("/run/netns/{name}")).and_then(|file| Ok((file.metadata()?, file)));
        let (found, file) = opened.map_err(|error| match error.kind() {
            ErrorKind::NotFound => gone(
                format!("there is no network namespace {name}"),
                "to see them: ip netns list",
            ),
            _ => unenterable(&error),
        })?;
        // Inode numbers are used again, so the time that it was named goes with it.
        let life = format!(
            "{} {} {}.{}",
            self.boot_id,
            found.ino(),
            found.ctime(),
            found.ctime_nsec()
        );
        let target = Target {
            name: TargetName::Netns(name.into()),
            life,
        };
        Ok(self.away(
            found.ino(),
            Away {
                target,
                way: Way::Namespace(file, None),
                prefix: format!("sudo ip netns exec {name}"),
            },
        ))
    }

    fn reach_container(&self, container: &docker::Details) -> Result<Self, Problem> {
        let name = container.name();
        let pid = container.state.pid;
        if !container.state.running || pid == 0 {
            return Err(gone(
                format!("the container {name} is not running"),
                "start it, or leave it out",
            ));
        }
        let target = Target {
            name: TargetName::Docker(name.into()),
            life: container.id.clone(),
        };
        let opened = File::open(format!("/proc/{pid}/ns/net"))
            .and_then(|file| Ok((file.metadata()?.ino(), file)));
        // The daemon's pid means nothing if it runs on another machine, or outside our container.
        let is_its = |file| {
            std::fs::read_to_string(format!("/proc/{pid}/{file}"))
                .is_ok_and(|text| text.contains(&container.id))
        };
        match opened
            .ok()
            .filter(|_| user::is_root() && (is_its("cgroup") || is_its("mountinfo")))
        {
            Some((inode, file)) => Ok(self.away(
                inode,
                Away {
                    target,
                    way: Way::Namespace(file, Some(pid)),
                    prefix: format!("sudo nsenter --net=/proc/{pid}/ns/net"),
                },
            )),
            None if container.host_config.network_mode != "host" => {
                let host = self.away(
                    hash(&container.id),
                    Away {
                        target,
                        way: Way::Exec(container.addresses()),
                        prefix: format!("docker exec -u 0 {name}"),
                    },
                );
                host.program("iptables")?;
                Ok(host)
            }
            None if docker::is_on_this_host(pid) => Ok(self.clone()),
            None => Err(Problem::failed(
                ErrorCode::OtherHost,
                format!("the container {name} is on its Docker host's own network"),
            )
            .hint("run handrail on that host, where it can check for a lockout")),
        }
    }

    fn away(&self, namespace: u64, away: Away) -> Self {
        if namespace == self.namespace {
            self.clone()
        } else {
            Self {
                boot_id: self.boot_id.clone(),
                namespace,
                away: Some(Arc::new(away)),
                backends: Arc::default(),
                versions: self.versions.clone(),
            }
        }
    }

    /// `None` for the local host.
    pub fn target(&self) -> Option<&Target> {
        self.away.as_ref().map(|away| &away.target)
    }

    pub fn name(&self) -> TargetName {
        self.target()
            .map_or(TargetName::Local, |target| target.name.clone())
    }

    /// Whether only its programs can be asked, and not its kernel.
    pub fn is_behind_exec(&self) -> bool {
        self.away
            .as_ref()
            .is_some_and(|away| matches!(away.way, Way::Exec(_)))
    }

    /// The line that runs `words` on this host.
    pub fn command<S: AsRef<str>>(&self, words: impl IntoIterator<Item = S>) -> String {
        format!(
            "{} {}",
            self.away.as_ref().map_or("sudo", |away| &away.prefix),
            shell::join(words)
        )
    }

    /// Runs `work` with this thread in the target's network namespace, if that can be entered.
    pub fn within<T>(&self, work: impl FnOnce() -> T) -> Result<T, Problem> {
        let Some(Way::Namespace(file, _)) = self.away.as_ref().map(|away| &away.way) else {
            return Ok(work());
        };
        let _way_back = scratch::enter(file).map_err(|error| unenterable(&error))?;
        Ok(work())
    }

    /// The id of its container, if only `docker exec` reaches it.
    pub fn exec_container(&self) -> Option<&str> {
        let target = self.target().filter(|_| self.is_behind_exec())?;
        Some(&target.life)
    }

    /// For a container: where its own files are, if they can be read from here.
    pub fn container_root(&self) -> Option<PathBuf> {
        match self.away.as_ref()?.way {
            Way::Namespace(_, Some(pid)) => Some(format!("/proc/{pid}/root").into()),
            _ => None,
        }
    }

    /// For a container, its name and its id.
    pub fn container(&self) -> Option<(&str, &str)> {
        let Target {
            name: TargetName::Docker(name),
            life,
        } = self.target()?
        else {
            return None;
        };
        Some((name, life))
    }

    /// For a container: when it was last started, and the addresses that Docker gave it.
    pub fn container_start(&self) -> Result<Option<(String, Vec<IpNet>)>, Problem> {
        let details = self
            .container()
            .map(|(_, id)| docker::inspect(id))
            .transpose()?;
        Ok(details.map(|it| (it.state.started_at.clone(), it.addresses())))
    }

    /// Its addresses, if only `docker exec` reaches it.
    pub fn addresses_from_docker(&self) -> Option<&[IpNet]> {
        match &self.away.as_ref()?.way {
            Way::Exec(addresses) => Some(addresses),
            Way::Namespace(..) => None,
        }
    }
}

fn unenterable(error: &io::Error) -> Problem {
    match error.kind() {
        ErrorKind::PermissionDenied if !user::is_root() => {
            user::needs_root("entering a network namespace")
        }
        _ => Problem::failed(
            ErrorCode::Failed,
            format!(
                "can't enter the network namespace: {}",
                text::printable(&error.to_string())
            ),
        )
        .hint("that needs the SYS_ADMIN capability"),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_target_is_a_kind_and_a_plain_name() {
        for (given, name) in [
            ("web", "docker:web"),
            (" Docker:local ", "docker:local"),
            ("netns:a-1", "netns:a-1"),
            ("LOCAL", "local"),
        ] {
            assert_eq!(given.parse::<TargetName>().unwrap().to_string(), name);
        }
        for bad in [
            "",
            "docker:",
            "netns:../x",
            "netns:..",
            "-x",
            "ssh:a",
            "a b",
            "a/json?x",
            "a;b",
        ] {
            assert!(bad.parse::<TargetName>().is_err(), "{bad}");
        }
    }
}
