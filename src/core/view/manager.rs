//! The tools that run a host's firewall, and that load its rules at boot.

use std::path::Path;

use super::{ACTIVITY, RUNNING, Resource, STOPPED, View};
use crate::core::base::problem::Problem;
use crate::core::base::tree::Tree;
use crate::core::host::daemons::ufw;
use crate::core::host::system::platform::{BootFile, PLATFORMS, Platform};
use crate::core::host::system::process::Process;
use crate::core::model::netfilter::Family;
use crate::core::model::sysctl;

/// A tool that keeps firewall rules across a reboot.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum FirewallManager {
    Ufw,
    Firewalld,
    /// nft's own unit, which loads one file.
    Nftables,
    /// The distribution's unit for saved iptables rules.
    Iptables(Family),
    /// The same for saved ipsets.
    Ipset,
}

impl FirewallManager {
    pub const FIREWALLD_UNIT: &str = "firewalld.service";

    pub fn name(self) -> &'static str {
        match self {
            Self::Ufw => "ufw",
            Self::Firewalld => "firewalld",
            Self::Nftables => "nftables",
            Self::Iptables(_) => "iptables",
            Self::Ipset => "ipset",
        }
    }

    /// How to make a change that it keeps.
    pub fn lasting_command(self) -> &'static str {
        match self {
            Self::Ufw => "handrail firewall ufw",
            Self::Firewalld => "firewall-cmd --permanent",
            Self::Nftables | Self::Iptables(_) | Self::Ipset => "handrail firewall persist",
        }
    }

    /// The error for a host that lacks it.
    pub fn missing(self) -> Problem {
        let (whose, package) = match self {
            Self::Iptables(_) => ("iptables'", "iptables-persistent"),
            Self::Ipset => ("ipset's", "ipset-persistent"),
            Self::Nftables => ("nftables'", "nftables"),
            Self::Ufw => ("ufw's", "ufw"),
            Self::Firewalld => ("firewalld's", "firewalld"),
        };
        let message = format!("nothing on this host loads {whose} rules at boot");
        Problem::missing_package(message, package)
    }

    /// Where each platform has it save rules. ufw and firewalld keep settings instead.
    fn boot_files(self) -> impl Iterator<Item = &'static BootFile> {
        PLATFORMS.iter().filter_map(move |platform| match self {
            Self::Iptables(family) => Some(&platform.iptables[family as usize]),
            Self::Nftables => Some(&platform.nftables),
            Self::Ipset => platform.ipsets.as_ref(),
            Self::Ufw | Self::Firewalld => None,
        })
    }
}

impl View<'_> {
    /// `None` for a distribution that the table doesn't have.
    pub fn platform(&self) -> Option<&'static Platform> {
        PLATFORMS.iter().find(|platform| self.exists(platform.sign))
    }

    /// The one that makes this host's rules from its own settings, and may drop any others.
    pub fn firewall_manager(&self) -> Option<FirewallManager> {
        let is_on = |value: String| value.eq_ignore_ascii_case("yes");
        if !self.is_local() {
            None
        } else if self.variable(ufw::SWITCH, "ENABLED").is_some_and(is_on) {
            Some(FirewallManager::Ufw)
        } else {
            self.runs_firewalld().then_some(FirewallManager::Firewalld)
        }
    }

    /// The file that `manager` loads at boot, if it is installed.
    pub fn boot_file(&self, manager: FirewallManager) -> Option<&'static BootFile> {
        manager
            .boot_files()
            .find(|file| self.exists(file.installed_if))
    }

    /// Where rules have been saved for `manager`, installed or not.
    pub fn saved_rules(&self, manager: FirewallManager) -> Option<&'static Path> {
        let mut paths = manager.boot_files().map(|file| Path::new(file.rules));
        paths.find(|path| self.exists(path))
    }

    /// The kernel settings that ufw makes each time it starts.
    pub fn ufw_sysctls(&self) -> Vec<(String, String)> {
        let text = self
            .variable(ufw::DEFAULTS, "IPT_SYSCTL")
            .and_then(|path| self.saved_text(path.as_ref(), 1 << 20).ok()?);
        sysctl::settings(&text.unwrap_or_default()).collect()
    }

    /// The admin's own scripts that ufw runs when it starts and stops.
    pub fn ufw_hooks(&self) -> Vec<&'static str> {
        let hooks = ufw::HOOKS.into_iter();
        hooks.filter(|hook| self.is_program(hook)).collect()
    }

    /// By its process, since it may run without systemd.
    fn runs_firewalld(&self) -> bool {
        let unit = Resource::Service(FirewallManager::FIREWALLD_UNIT.into());
        if let Some(foreseen) = self.values.prediction(&(unit.clone(), ACTIVITY)) {
            return foreseen == RUNNING;
        }
        let state = self.value(unit, "process", || {
            let is_it = |process: &Process| process.name == "firewalld";
            let runs = self.exists("/etc/firewalld")
                && Process::all_by_name().is_ok_and(|all| all.iter().any(is_it));
            Ok(if runs { RUNNING } else { STOPPED }.into())
        });
        state.is_ok_and(|state| state == RUNNING)
    }
}
