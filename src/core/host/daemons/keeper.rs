//! What keeps a ban outside the firewall's rules, and the commands that make and lift one there.

use std::io::Read;
use std::net::IpAddr;
use std::path::Path;

use serde::{Deserialize, Serialize};

use super::fail2ban::Jail;
use crate::core::base::problem::{ErrorCode, Problem};
use crate::core::base::{shell, text};
use crate::core::host::Host;
use crate::core::host::fs::files::MIB;
use crate::core::host::fs::paths;
use crate::core::host::fs::root::Root;
use crate::core::host::net::{neighbours, recent};
use crate::core::host::system::program::Program;
use crate::core::model::firewalld::{Difference, Setting};
use crate::core::model::rewrite::Rewrite;

pub const LARGEST_LIST: u64 = 16 * MIB;
const WRITE: &str = r#"printf %s "$1" >"$2""#;

/// A daemon, a table of the kernel's or a container's file that holds a ban on one address.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Keeper {
    Jail(Jail),
    Firewalld {
        setting: Setting,
        /// What bans the rest of the setting's network once it is gone.
        rest: Vec<Setting>,
        is_permanent: bool,
    },
    RecentList {
        name: String,
        /// How often an address has to be on it.
        times: u32,
    },
    Neighbour {
        link: String,
        mac: String,
        state: String,
    },
    ContainersFile {
        path: String,
        lines: Rewrite,
    },
}

impl std::fmt::Display for Keeper {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.write_str(&text::printable(&match self {
            Self::Jail(jail) => format!("fail2ban's jail {}", jail.name),
            Self::Firewalld {
                setting,
                is_permanent: true,
                ..
            } => format!("firewalld's permanent {setting}"),
            Self::Firewalld { setting, .. } => format!("firewalld's {setting}"),
            Self::RecentList { name, .. } => format!("the recent list {name}"),
            Self::Neighbour { link, .. } => format!("the neighbours of {link}"),
            Self::ContainersFile { path, lines } => format!("{path} line {}", lines.place + 1),
        }))
    }
}

impl Keeper {
    /// A problem with the code `NotFound` says that the keeper itself is gone.
    pub fn holds(&self, address: IpAddr, host: &Host) -> Result<bool, Problem> {
        match self {
            Self::Jail(jail) => jail.holds(address, host),
            Self::Firewalld {
                setting,
                is_permanent,
                ..
            } => {
                let options = setting.options(true).unwrap_or_default().into_iter();
                let query = options.map(|word| word.replacen("--add-", "--query-", 1));
                let words = firewall_cmd(
                    *is_permanent,
                    [setting.scope.clone()].into_iter().chain(query),
                );
                let program = host.program(&words[0])?;
                let finished = program.run(&words[1..])?;
                // A zone or a set may be only in its runtime.
                if finished.stdout.trim() == "no"
                    || *is_permanent && finished.stderr.contains("INVALID_")
                {
                    return Ok(false);
                }
                program.output_of(finished).map(|_| true)
            }
            Self::RecentList { name, .. } => recent::sightings(name, address)
                .map(|all| !all.is_empty())
                .ok_or_else(|| Problem::failed(ErrorCode::NotFound, format!("{self} is gone"))),
            Self::Neighbour { link, mac, .. } => Ok(neighbours::all().iter().any(|it| {
                (it.address, &it.link, &it.mac.to_string()) == (address, link, mac)
                    && it.fixed_as().is_some()
            })),
            Self::ContainersFile { path, lines } => Ok(lines.bans_in(&host.containers_text(path)?)),
        }
    }

    /// The commands that make the ban, or lift it.
    fn orders(
        &self,
        address: IpAddr,
        bans: bool,
        host: &Host,
    ) -> Result<Vec<Vec<String>>, Problem> {
        let words = |all: &[&str]| Vec::from_iter(all.iter().map(|&word| word.to_owned()));
        let writing = |text: &str, path: &str| words(&["sh", "-c", WRITE, "sh", text, path]);
        Ok(match self {
            Self::Jail(jail) => vec![jail.order(address, bans)],
            Self::Firewalld {
                setting,
                rest,
                is_permanent,
            } => {
                let mut sides = [[setting.clone()].into(), rest.iter().cloned().collect()];
                sides.rotate_left(bans.into());
                let [removed, added] = sides;
                let commands = Difference { removed, added }.commands().into_iter();
                commands
                    .map(|options| firewall_cmd(*is_permanent, options))
                    .collect()
            }
            Self::RecentList { name, times } if bans => {
                vec![writing(&format!("+{address}"), &recent::path(name)); *times.max(&1) as usize]
            }
            Self::RecentList { name, .. } => {
                vec![writing(&format!("-{address}"), &recent::path(name))]
            }
            Self::Neighbour { link, mac, state } => {
                let verb = if bans { "replace" } else { "delete" };
                let address = address.to_string();
                vec![words(&[
                    "ip",
                    "neighbour",
                    verb,
                    &address,
                    "dev",
                    link,
                    "lladdr",
                    mac,
                    "nud",
                    state,
                ])]
            }
            Self::ContainersFile { path, lines } => {
                vec![writing(&lines.of(&host.containers_text(path)?, bans), path)]
            }
        })
    }

    /// Whether a container's own programs have to do it.
    fn is_inside(&self) -> bool {
        matches!(self, Self::Jail(_) | Self::ContainersFile { .. })
    }

    pub fn set(&self, address: IpAddr, bans: bool, host: &Host) -> Result<(), Problem> {
        self.orders(address, bans, host)?
            .iter()
            .try_for_each(|words| {
                if self.is_inside() {
                    host.ask_its_own(words).map(drop)
                } else {
                    host.run_command(words)
                }
            })
    }

    /// What [`Self::set`] does, for a shell.
    pub fn command(&self, address: IpAddr, bans: bool, host: &Host) -> String {
        let line = |words: Vec<String>| match host.container().filter(|_| self.is_inside()) {
            Some((name, _)) => format!("docker exec -u 0 {name} {}", shell::join(words)),
            None => host.command(words),
        };
        match self.orders(address, bans, host) {
            Ok(orders) => Vec::from_iter(orders.into_iter().map(line)).join(" && "),
            Err(problem) => format!("# {}", text::printable(&problem.message)),
        }
    }
}

fn firewall_cmd(is_permanent: bool, options: impl IntoIterator<Item = String>) -> Vec<String> {
    let start = ["firewall-cmd"]
        .into_iter()
        .chain(is_permanent.then_some("--permanent"));
    start.map(String::from).chain(options).collect()
}

impl Host {
    /// What a command prints. A container runs it itself, with no more than its own rights.
    pub(super) fn ask_its_own(&self, words: &[String]) -> Result<String, Problem> {
        let program = match self.container() {
            Some((_, id)) => Program::in_container(id, &words[0])?,
            None => self.program(&words[0])?,
        };
        program.output(&words[1..])
    }

    /// A container's file, with no link followed. Empty if it isn't there.
    pub fn containers_text(&self, path: &str) -> Result<String, Problem> {
        let Some(root) = self.container_root() else {
            let script = r#"! [ -e "$1" ] || cat "$1""#;
            return self.ask_its_own(&["sh", "-c", script, "sh", path].map(Into::into));
        };
        let mut bytes = Vec::new();
        let file = Root::at(&root).and_then(|root| root.open(Path::new(path)));
        match file.and_then(|file| file.take(LARGEST_LIST + 1).read_to_end(&mut bytes)) {
            Ok(length) if length as u64 > LARGEST_LIST => Err(Problem::failed(
                ErrorCode::Failed,
                format!("{path} is over the limit of 16 MiB"),
            )),
            Err(error) if error.kind() != std::io::ErrorKind::NotFound => {
                Err(paths::failure("read", Path::new(path), &error))
            }
            _ => Ok(text::decode(&bytes)),
        }
    }
}
