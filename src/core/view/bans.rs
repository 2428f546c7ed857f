//! The bans that a view has outside its firewall's rules.

use std::net::IpAddr;

use super::{BanAction, Keeper, Part, Reading, View};
use crate::core::base::problem::Problem;
use crate::core::host::daemons::fail2ban;
use crate::core::host::daemons::keeper::LARGEST_LIST;

/// What a view has read of them.
#[derive(Clone, Default)]
pub(super) struct Bans {
    held: Part<String, bool>,
    jailed: Part<IpAddr, Vec<BanAction>>,
    containers_files: Part<String, String>,
}

fn key(keeper: &Keeper, address: IpAddr) -> String {
    match keeper {
        // One setting may stand for several addresses.
        Keeper::Firewalld { .. } => keeper.to_string(),
        _ => format!("{keeper} {address}"),
    }
}

impl View<'_> {
    pub fn holds_ban(&self, keeper: &Keeper, address: IpAddr) -> Result<bool, Problem> {
        match keeper {
            Keeper::ContainersFile { path, lines } => Ok(lines.bans_in(&self.own_text(path)?)),
            _ => {
                let read = || keeper.holds(address, &self.host);
                Ok(*self.ask(&self.bans.held, key(keeper, address), read)?)
            }
        }
    }

    pub fn predict_ban(&mut self, keeper: &Keeper, address: IpAddr, bans: bool) {
        self.bans.held.predict(key(keeper, address), bans);
        match keeper {
            Keeper::ContainersFile { path, lines } => {
                if let Ok(text) = self.own_text(path) {
                    self.bans
                        .containers_files
                        .predict(path.clone(), lines.of(&text, bans));
                }
            }
            Keeper::Firewalld {
                setting,
                rest,
                is_permanent,
            } => {
                let mut settings = self
                    .firewalld_settings()
                    .map(std::rc::Rc::unwrap_or_clone)
                    .unwrap_or_default();
                for (setting, is_there) in
                    rest.iter().map(|it| (it, !bans)).chain([(setting, bans)])
                {
                    let alone = Keeper::Firewalld {
                        setting: setting.clone(),
                        rest: Vec::new(),
                        is_permanent: *is_permanent,
                    };
                    self.bans.held.predict(key(&alone, address), is_there);
                    settings.remove(setting);
                    settings.extend(is_there.then(|| setting.clone()));
                }
                if !is_permanent {
                    self.predict_firewalld(settings);
                }
            }
            _ => {}
        }
    }

    /// What fail2ban has done to the address, before any step.
    pub fn jailed(&self, address: IpAddr) -> Reading<Vec<BanAction>> {
        self.ask(&self.bans.jailed, address, || {
            fail2ban::actions_on(address, &self.host)
        })
    }

    /// Whether it has files of its own. A network namespace has the local host's.
    pub fn is_a_container(&self) -> bool {
        self.host.container().is_some()
    }

    /// A file as the target's own programs see it. Empty if it isn't there.
    pub fn own_text(&self, path: &str) -> Result<String, Problem> {
        if !self.is_a_container() {
            return Ok(self
                .saved_text(path.as_ref(), LARGEST_LIST)?
                .unwrap_or_default());
        }
        let read = || self.host.containers_text(path);
        Ok(self
            .ask(&self.bans.containers_files, path.into(), read)?
            .to_string())
    }

    /// The name of a program that holds the socket, and whether it has loaded libwrap. This is slow.
    pub fn wrapped_holder(&self, inode: u32) -> Option<(String, bool)> {
        self.host.wrapped_holder(inode)
    }
}
